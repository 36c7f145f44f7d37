//! Tries parac on as many random nests as asked.

use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use parac_generator::{Nest, examine, program};

/// Compare parac's builds of random loop nests with gcc's, and shrink those that differ.
#[derive(Parser)]
struct Options {
    /// The first nest's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many nests to try
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// Nests in each C file; one failure is reported for a file
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    batch: u64,
    /// The parac to try [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    parac: Option<PathBuf>,
    /// Only print the nests, as one C program
    #[arg(long)]
    print: bool,
}

fn main() -> Result<ExitCode> {
    let Options { seed, count, batch, parac, print } = Options::parse();
    let end = seed.checked_add(count).context("the seed is too large")?;
    if print {
        print!("{}", program(&(seed..end).map(Nest::from_seed).collect::<Vec<_>>()));
        return Ok(ExitCode::SUCCESS);
    }
    let parac = path::absolute(parac.unwrap_or(std::env::current_exe()?.with_file_name("parac")))?;
    ensure!(parac.is_file(), "there is no {}; build it, or give --parac", parac.display());
    let (mut transformed, mut failures) = (0, 0);
    for first in (seed..end).step_by(batch as usize) {
        let seeds = first..first.saturating_add(batch).min(end);
        let nests: Vec<_> = seeds.clone().map(Nest::from_seed).collect();
        let findings = examine(&parac, &nests).with_context(|| format!("seeds {seeds:?}"))?;
        eprintln!("seeds {seeds:?}: {} transformed", findings.transformed);
        transformed += findings.transformed as u64;
        if let Some(failure) = findings.failure {
            println!("{failure}");
            failures += 1;
        }
    }
    let percent = 100 * transformed / count;
    println!("{count} nests, {transformed} transformed ({percent}%), {failures} failures");
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
