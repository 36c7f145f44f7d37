//! Builds programs with parac and with its peers, runs them in turn, checks what they print, and
//! reports each program's ratio to its best peer.

mod chart;
mod contender;
mod measure;
mod options;
mod process;
mod program;
mod report;
mod saved;

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use crate::contender::Role;
use crate::measure::Bench;
use crate::options::Options;
use crate::report::Row;
use crate::saved::Saved;

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("parac-bench: {error:#}");
        ExitCode::from(2)
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    let programs = program::find(options)?;
    let contenders = contender::line_up(options)?;
    let mut saved = options.reuse.as_deref().map(Saved::read).transpose()?.unwrap_or_default();
    let mut rows = Vec::new();
    for (index, program) in programs.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, programs.len(), program.path.display());
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let bench = Bench { options, program, folder: folder.path() };
        rows.push(Row { program, outcomes: bench.measure(&contenders, &mut saved) });
        if let Some(path) = &options.save {
            saved.write(path)?;
        }
    }
    print!("{}", report::render(options, &contenders, &rows));
    if let Some(path) = &options.chart {
        fs::write(path, chart::render(&contenders, &rows)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }

    let parac_is_right = rows
        .iter()
        .flat_map(|row| contenders.iter().zip(&row.outcomes))
        .filter(|(contender, _)| contender.role == Role::Parac)
        .all(|(_, outcome)| outcome.valid_seconds().is_some());
    Ok(if parac_is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
