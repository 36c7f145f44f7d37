//! The normalizer, from C source.

mod cases;
mod equivalence;
mod machine;
mod programs;
mod source;
