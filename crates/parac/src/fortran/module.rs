//! The module `parac`. Only the user's own gfortran can write its `.mod` file, which goes in the cache.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::backend::{BackEnd, words};
use crate::cleanup::write_atomically;
use crate::flags::CommandLine;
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
