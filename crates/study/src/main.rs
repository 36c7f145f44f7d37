//! The command that runs the study.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use parac_study::results::Results;
use parac_study::simulator::repository;
use parac_study::{objects, page};

/// Compare the dispatch policies in the simulator, and rewrite the tables and plots of
/// docs/study.md.
#[derive(Parser)]
struct Options {
    /// The parac that builds the programs
    #[arg(long, value_name = "PATH", default_value = "parac")]
    parac: PathBuf,
    /// Measure objects instead, for docs/objects.md
    #[arg(long)]
    objects: bool,
}

fn main() -> Result<()> {
    let (options, docs) = (Options::parse(), repository().join("docs"));
    if options.objects {
        return objects::update(&options.parac, &docs);
    }
    page::update(&docs, &Results::measure(&options.parac)?)
}
