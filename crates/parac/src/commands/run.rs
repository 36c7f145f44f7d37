//! `parac run`: builds a program and becomes it.

mod cache;
mod interception;
mod messages;
mod observer;
mod reuse;
mod sighting;

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::backend::{BackEnd, Compiler, words};
use crate::cleanup::{Scratch, exit_code, supervise};
use crate::link::{link, mpi};

#[derive(clap::Args)]
pub struct Options {
    /// Run on this many MPI ranks of this machine; implies -fparac-mpi
    #[arg(short = 'n', value_name = "RANKS", value_parser = mpi::ranks(), conflicts_with = "simulate")]
    ranks: Option<u32>,
    /// Run on this many virtual processing elements, in virtual time
    #[arg(long, value_name = "PES", value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    simulate: Option<u32>,
}

/// The program's file, in a temporary folder.
const PROGRAM: &str = "program";

/// The program's name, or the exit code of a build that has said why it failed.
type Built = Result<OsString, u8>;

pub fn run(typed: &[OsString], arguments: &[OsString], options: &Options) -> Result<u8> {
    if let Some(folder) = reuse::order() {
        return reuse::deliver(build(typed, options, &folder)?, &folder);
    }
    let scratch = Scratch::new()?;
    let built = reuse::obtain(typed, options, scratch.path())?;
    let name = match built.map_or_else(|| build(typed, options, scratch.path()), Ok)? {
        Ok(name) => name,
        Err(code) => return Ok(code),
    };
    let path = scratch.path().join(PROGRAM);
    if let Some(ranks @ 2..) = options.ranks {
        let back_end = BackEnd::new(Compiler::from_environment()?)?;
        let mut launch = mpi::launch(&back_end, ranks, &[], &name, &words![path, ..arguments])?;
        let status = supervise(&mut launch, |mut launcher| launcher.wait());
        return Ok(exit_code(status.map_err(mpi::cannot_launch)?));
    }
    // The open file outlives the temporary folder, so no process has to stay behind to remove it,
    // and signals, input and the exit status are the program's own.
    let program = File::open(&path)?;
    drop(scratch);
    let path = format!("/proc/self/fd/{}", program.as_raw_fd());
    let elements = options.simulate.map(|count| ("PARAC_SIMULATE", count.to_string()));
    Err(Command::new(path).arg0(name).args(arguments).envs(elements).exec())
        .context("cannot start the program; TMPDIR must name a folder whose files may be executed")
}

fn build(typed: &[OsString], options: &Options, folder: &Path) -> Result<Built> {
    let mut session = super::open_program(typed)?;
    session.line.simulated |= options.simulate.is_some();
    session.line.mpi |= options.ranks.is_some();
    // The program runs only here, and its widest code would take half of the build's time.
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx512vl") {
        session.line.append(words!["-mno-avx512f"])?;
    }
    session.line.append(words!["-o", folder.join(PROGRAM)])?;
    let status = link(&session)?;
    Ok(if status.success() { Ok(super::program_name(&session)) } else { Err(exit_code(status)) })
}
