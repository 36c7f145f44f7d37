//! Running a program without side effects, and telling real differences between runs from noise.

mod comparison;
mod input;
mod noise;
mod sandbox;

pub use comparison::{Comparison, excerpt};
pub use sandbox::{Clock, Run, Sandbox};
