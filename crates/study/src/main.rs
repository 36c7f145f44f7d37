//! The command that runs the study.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use parac_study::page;
use parac_study::results::Results;
use parac_study::simulator::repository;

/// Compare the dispatch policies in the simulator, and rewrite the tables and plots of
/// docs/study.md.
#[derive(Parser)]
struct Options {
    /// The parac that builds the programs
    #[arg(long, value_name = "PATH", default_value = "parac")]
    parac: PathBuf,
}

fn main() -> Result<()> {
    let results = Results::measure(&Options::parse().parac)?;
    page::update(&repository().join("docs"), &results)
}
