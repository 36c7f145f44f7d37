//! The `parac` command.

fn main() {}
