//! Which loops of the user's own file can be marked as parallel, and how does it then read?
//!
//! [`Program::places`] lists the loops, the runs of statements that can go to several processors,
//! and the recursions, each with its verdict and its edits to the source.
//! [`Program::write`] applies those of any chosen places, and [`Program::preview`] shows one.
//! The proofs are those of `normalize`, `analysis`, `rules` and `recursion`.

mod answers;
mod comment;
mod edit;
mod expansion;
mod folding;
mod guard;
mod independence;
mod inert;
mod lines;
mod loop_text;
mod omissions;
mod openmp;
mod parac;
mod place;
mod program;
mod prologue;
mod recursions;
mod schedules;
mod source;
mod spelling;
mod survey;
mod tables;
mod tail;
mod turns;
mod variables;

pub use edit::{Edit, Part};
pub use inert::openmp_pragmas;
pub use place::{Kind, Place, Target, Verdict};
pub use program::{Input, LINE_PROBE, Program};
pub use prologue::Definition;
