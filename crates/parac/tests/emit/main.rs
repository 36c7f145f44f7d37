//! Regions built by hand, spelled in C, and run against the text that they replace.

mod fixture;
mod interface;
mod statements;
mod vectors;
