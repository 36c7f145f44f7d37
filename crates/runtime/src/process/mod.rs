//! PARAC's constructs, one a file. Each joins a structure of `protocol` to a task that can wait.

mod abi;
mod barrier;
pub mod creation;
pub mod interrupt;
mod join;
pub mod lock;
pub mod message;
pub mod parallel_for;
pub mod region;
mod sluice;
mod transport;
