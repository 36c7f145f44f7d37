//! From lines to statements, and from statements to the blocks of each program unit.

pub mod blocks;
pub mod expr;
pub mod keywords;
pub mod lines;
pub mod substitution;
pub mod text;
pub mod tree;
pub mod units;
