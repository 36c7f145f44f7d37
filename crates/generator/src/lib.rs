//! Seeded random loop nests in C, free of undefined behaviour, and the means to compare parac's
//! builds of them with the serial build and to shrink one that differs.

mod builder;
mod freeform;
mod harness;
mod kernel;
mod layout;
mod nest;
mod random;
mod shapes;
mod shrink;
mod trial;

pub use harness::program;
pub use nest::Nest;
pub use shrink::shrink;
pub use trial::{Failure, Findings, examine};
