//! The figures of `docs/objects.md`: OO1 on real ranks and in the simulator, and an object's costs.

mod plot;
mod runs;
mod tables;

use std::path::Path;

use anyhow::Result;

use crate::page::rewrite;
use runs::Results;

pub fn update(parac: &Path, docs: &Path) -> Result<()> {
    let results = Results::measure(parac)?;
    let parts = [
        ("targets", tables::targets(&results)),
        ("ranks", tables::on_ranks(&results)),
        ("simulated", tables::simulated(&results)),
    ];
    parts.iter().for_each(|part| println!("{}", part.1));
    rewrite(&docs.join("objects.md"), &parts, &[(docs.join("objects.svg"), plot::times(&results)?)])
}
