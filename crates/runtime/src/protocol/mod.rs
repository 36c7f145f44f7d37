//! The structures that threads share, each with the argument for why it works.
//!
//! They know nothing of stacks or schedulers: an operation either succeeds, or keeps a `Waiter` that
//! it will wake exactly once. They use only `crate::sync` and `crate::heap`, so that
//! `tests/protocols` can run these very files under a model checker.

pub mod barrier;
pub mod identity;
pub mod inbox;
pub mod limit;
pub mod list;
pub mod locks;
pub mod mailbox;
pub mod sluice;
pub mod spin;
mod table;
