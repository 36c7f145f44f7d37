//! The study of dispatch policies in `docs/study.md`: runs the programs of `bench/study` in the
//! simulator, judges the paper's findings, and writes the page's tables and plots.

pub mod design;
mod findings;
mod markdown;
pub mod page;
mod plot;
pub mod results;
pub mod simulator;
mod tables;
