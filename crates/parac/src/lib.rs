//! What did the user ask for? Flags, files, processes and the terminal. This crate decides nothing
//! about a loop.

pub mod runtime;
