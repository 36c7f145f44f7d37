//! `parac run`: builds a program and becomes it.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

use crate::backend::words;
use crate::cleanup::{exit_code, supervise};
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

pub fn run(typed: &[OsString], arguments: &[OsString], options: &Options) -> Result<u8> {
    let mut session = super::open_program(typed)?;
    session.line.simulated |= options.simulate.is_some();
    session.line.mpi |= options.ranks.is_some();
    let name = super::program_name(&session);
    let path = session.back_end.fresh_path("program")?;
    session.line.append(words!["-o", &path])?;
    let status = link(&session)?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    if let Some(ranks @ 2..) = options.ranks {
        let mut launch =
            mpi::launch(&session.back_end, ranks, &[], &name, &words![path, ..arguments])?;
        let status = supervise(&mut launch, |mut launcher| launcher.wait());
        return Ok(exit_code(status.map_err(mpi::cannot_launch)?));
    }
    // The open file outlives the temporary folder, so no process has to stay behind to remove it,
    // and signals, input and the exit status are the program's own.
    let program = File::open(&path)?;
    drop(session);
    let path = format!("/proc/self/fd/{}", program.as_raw_fd());
    let elements = options.simulate.map(|count| ("PARAC_SIMULATE", count.to_string()));
    Err(Command::new(path).arg0(name).args(arguments).envs(elements).exec())
        .context("cannot start the program")
}
