//! Seeded random loop nests in C, free of undefined behaviour, and the means to compare parac's
//! builds of them with the serial build and to shrink one that differs.

mod batch;
mod builder;
mod callee;
mod csmith;
mod element;
mod expression;
mod family;
mod features;
mod flags;
mod fortran;
mod freeform;
mod harness;
mod kernel;
mod layout;
mod nest;
mod random;
mod report;
mod shapes;
mod shrink;
mod statement;
mod stencils;
mod tables;
mod trial;
mod twists;

pub use batch::{Examiner, Techniques};
pub use family::Family;
pub use flags::{Build, Choice, Target};
pub use fortran::fortran_program;
pub use harness::program;
pub use nest::Nest;
pub use report::{Failure, Report, Share};
pub use trial::Trial;
