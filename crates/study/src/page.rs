//! Writes the generated parts of `study.md`, and its plots.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::design::Placement;
use crate::results::Results;
use crate::{findings, markdown, plot, tables};

pub fn update(docs: &Path, results: &Results) -> Result<()> {
    let parts = [
        ("programs", tables::programs(results)),
        ("findings", findings::verdicts(results)),
        ("stealing", tables::stealing(results)),
        ("times", tables::times(results)),
    ];
    let plots = [
        (docs.join("study/unplaced.svg"), plot::times(results, Placement::Unplaced)?),
        (docs.join("study/placed.svg"), plot::times(results, Placement::Placed)?),
        (docs.join("study/low-rates.svg"), plot::low_rates(results)?),
    ];
    rewrite(&docs.join("study.md"), &parts, &plots)
}

/// Writes nothing until everything is ready.
pub(crate) fn rewrite(
    path: &Path,
    parts: &[(&str, String)],
    plots: &[(PathBuf, String)],
) -> Result<()> {
    let mut page =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    for (name, text) in parts {
        page = markdown::replace_part(&page, name, text)
            .with_context(|| format!("cannot update {}", path.display()))?;
    }
    for (path, text) in plots.iter().chain([&(path.into(), page)]) {
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
