//! PARAC's constructs, one a file. Each joins a structure of `protocol` to a task that can wait.

#[macro_use]
mod abi;
pub mod barrier;
pub mod creation;
pub mod interrupt;
pub mod join;
pub mod lock;
pub mod message;
pub mod parallel_for;
pub mod region;
pub mod sluice;
pub mod transport;
