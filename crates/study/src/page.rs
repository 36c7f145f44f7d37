//! Writes the generated parts of `study.md`, and its plots.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::design::Placement;
use crate::results::Results;
use crate::{findings, markdown, plot, tables};

/// Writes nothing until everything is ready.
pub fn update(docs: &Path, results: &Results) -> Result<()> {
    let path = docs.join("study.md");
    let mut page =
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    for (name, text) in [
        ("programs", tables::programs(results)),
        ("findings", findings::verdicts(results)),
        ("stealing", tables::stealing(results)),
        ("times", tables::times(results)),
    ] {
        page = markdown::replace_part(&page, name, &text)
            .with_context(|| format!("cannot update {}", path.display()))?;
    }
    for (path, text) in [
        (docs.join("study/unplaced.svg"), plot::times(results, Placement::Unplaced)?),
        (docs.join("study/placed.svg"), plot::times(results, Placement::Placed)?),
        (docs.join("study/low-rates.svg"), plot::low_rates(results)?),
        (path, page),
    ] {
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
