//! Module files. Only the user's own gfortran can write that of `parac`, which goes in the cache.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use flate2::read::GzDecoder;

use crate::backend::{BackEnd, words};
use crate::cleanup::write_atomically;
use crate::flags::{CommandLine, Input};
use crate::installed::folder_with;

const SOURCE: &str = include_str!("support/parac.f90");
const FILE: &str = "parac.mod";

/// Lets the Fortran sources of a command use it. If that fails, gfortran says what they miss.
pub fn offer(back_end: &BackEnd, line: &mut CommandLine) -> Result<()> {
    if !back_end.is_fortran() || !line.inputs().any(super::is_source) {
        return Ok(());
    }
    folder(back_end).map_or(Ok(()), |folder| line.append(words!["-I", folder]))
}

fn folder(back_end: &BackEnd) -> Result<PathBuf> {
    let version = String::from_utf8(back_end.ask(&words!["-dumpfullversion"])?)?;
    let text = format!("! For gfortran {version}{SOURCE}");
    let folder = folder_with("parac.f90", text.as_bytes()).or_else(|_| {
        let file = back_end.fresh_file("parac.f90", text.as_bytes())?;
        file.parent().map(PathBuf::from).context("no folder")
    })?;
    if !folder.join(FILE).is_file() {
        let fresh = back_end.fresh_path(FILE)?;
        let own = fresh.parent().context("no folder")?;
        back_end.ask(&words!["-w", "-fsyntax-only", "-J", own, folder.join("parac.f90")])?;
        write_atomically(&folder.join(FILE), &fs::read(&fresh)?)?;
    }
    Ok(folder)
}

/// Most commands have gfortran write modules to the temporary folder, where it looks last. So a
/// file from an earlier build would give this source the old constants and interfaces.
pub fn refuse_outdated(back_end: &BackEnd, line: &CommandLine, input: &Input) -> Result<()> {
    // The first line names the source as it was typed.
    let definitions = |path: &Path| {
        let text = unpack(&fs::read(path).ok()?).unwrap_or_default();
        Some(Vec::from(text.split_once_str("\n").unwrap_or_default().1))
    };
    let folders = [vec![PathBuf::new()], super::flags::folders(line, input)].concat();
    let written = fs::read_dir(back_end.scratch.path())?.flatten().map(|it| it.path());
    for new in written.filter(|it| it.extension().is_some_and(|it| it == "mod" || it == "smod")) {
        let mut paths = folders.iter().map(|it| it.join(new.file_name().unwrap_or_default()));
        let Some(found) = paths.find(|it| it.is_file()) else { continue };
        ensure!(
            definitions(&found) == definitions(&new),
            "{} is out of date, and gfortran would take it for the module in the sources; delete it",
            found.display()
        );
    }
    Ok(())
}

pub fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    GzDecoder::new(packed).read_to_end(&mut text).ok().map(|_| text)
}
