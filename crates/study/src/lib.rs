//! The study of dispatch policies in `docs/study.md`: runs the programs of `bench/study` in the
//! simulator, judges the paper's findings, and writes the page's tables and plots. `objects`
//! does the same for `docs/objects.md`.

pub mod design;
mod findings;
mod markdown;
pub mod objects;
pub mod page;
mod plot;
pub mod results;
pub mod simulator;
mod tables;
