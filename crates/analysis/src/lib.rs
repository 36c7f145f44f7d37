//! What is true of a program? Nothing here changes it.

pub mod liveness;
