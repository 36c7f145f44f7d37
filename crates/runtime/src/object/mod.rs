//! Objects that move, after MAPPLE's heap management. See `docs/objects.md`.
//!
//! The protocol is all in `manager`. Each thread of each rank, or each simulated element, has one
//! manager in its `station`, and a task that works the manager's `shift`. Their batches go through
//! `process::transport`.

mod abi;
mod archive;
mod balance;
mod file;
pub mod layout;
mod manager;
mod methods;
mod operations;
pub mod quiets;
pub mod shift;
pub mod station;

pub use manager::id::Number;
pub use operations::{enrol, may_be_running};
