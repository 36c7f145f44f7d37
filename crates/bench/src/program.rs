//! Finding the programs to time.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use crate::options::Options;

pub struct Program {
    pub name: String,
    /// The folder whose mean this program counts towards.
    pub group: String,
    pub path: PathBuf,
}

/// The programs that the options select, group by group.
pub fn find(options: &Options) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for root in &options.paths {
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !options.skip.contains(&stem(entry.path()))) {
            let entry = entry.with_context(|| format!("cannot search {}", root.display()))?;
            let path = entry.path();
            if entry.file_type().is_file() && path.extension() == Some(OsStr::new("c")) {
                // A folder's direct subfolders are its groups, however deep the programs lie.
                let group = path.ancestors().nth(entry.depth().saturating_sub(1).max(1));
                let group = group.map(stem).unwrap_or_default();
                programs.push(Program { name: stem(path), group, path: path.into() });
            }
        }
    }
    if let Some(name) = options.only.iter().find(|name| programs.iter().all(|p| p.name != **name)) {
        bail!("no program is named `{name}`");
    }
    programs.retain(|program| options.only.is_empty() || options.only.contains(&program.name));
    ensure!(!programs.is_empty(), "found no C program");
    programs.sort_by(|a, b| a.group.cmp(&b.group));
    Ok(programs)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The flags that a source file asks for in `// flags:` lines.
pub fn own_flags(path: &Path) -> Result<Vec<String>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| line.strip_prefix("// flags:"))
        .flat_map(str::split_whitespace)
        .map(String::from)
        .collect())
}
