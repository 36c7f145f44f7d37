//! Tries parac on as many random programs as asked.

use std::num::NonZero;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use parac_generator::{Build, Choice, Examiner, Nest, Report, Techniques, program};

/// Compare parac's builds of random programs with gcc's, and shrink those that differ.
#[derive(Parser)]
struct Options {
    /// Where the programs come from
    #[arg(value_enum, default_value_t = Source::Nests)]
    source: Source,
    /// The first program's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try
    #[arg(long, default_value = "100")]
    count: NonZero<u64>,
    /// Nests in each C file
    #[arg(long, default_value = "20")]
    batch: NonZero<usize>,
    /// Files to try at once
    #[arg(long, default_value = "1")]
    jobs: NonZero<usize>,
    /// Count techniques in one file of so many, since `explain` repeats parac's analysis
    #[arg(long, value_name = "FILES", default_value = "10")]
    explain_every: NonZero<u64>,
    /// How many smaller forms of a failing nest to try
    #[arg(long, default_value_t = 100)]
    shrink_steps: usize,
    /// The folder in which each failing program is saved as SEED.c
    #[arg(long, value_name = "FOLDER", default_value = "target/failures")]
    failures: PathBuf,
    /// The parac to try [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    parac: Option<PathBuf>,
    /// Run on 2 and 3 MPI ranks instead of threads
    #[arg(long)]
    ranks: bool,
    /// Only print the nests, as one C program
    #[arg(long)]
    print: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Source {
    Nests,
    Csmith,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let end = options.seed.checked_add(options.count.get()).context("the seed is too large")?;
    if options.print {
        ensure!(options.source == Source::Nests, "`csmith --seed SEED` prints csmith's programs");
        print!("{}", program(&nests(options.seed..end)));
        return Ok(ExitCode::SUCCESS);
    }
    let beside = env::current_exe()?.with_file_name("parac");
    let parac = path::absolute(options.parac.as_ref().unwrap_or(&beside))?;
    ensure!(parac.is_file(), "there is no {}; build it, or give --parac", parac.display());
    let report = options.examine_all(&parac, options.seed..end);
    println!("{report}");
    let passed = report.failures.is_empty() && report.errors.is_empty();
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn nests(seeds: Range<u64>) -> Vec<Nest> {
    seeds.map(Nest::from_seed).collect()
}

impl Options {
    fn programs_per_file(&self) -> usize {
        if self.source == Source::Nests { self.batch.get() } else { 1 }
    }

    fn examine_all(&self, parac: &Path, seeds: Range<u64>) -> Report {
        let (step, end) = (self.programs_per_file(), seeds.end);
        let files =
            seeds.step_by(step).map(|first| first..first.saturating_add(step as u64).min(end));
        let files = Mutex::new(files);
        let next = || files.lock().expect("no job panics while it takes a file").next();
        let job = || {
            let mut own = Report::default();
            while let Some(seeds) = next() {
                // One file that cannot be tried must not cost a long run its report.
                match self.examine(parac, seeds.clone()) {
                    Ok(report) => own.merge(report),
                    Err(error) => own.errors.push(format!("seeds {seeds:?}: {error:#}")),
                }
                eprintln!("seeds {seeds:?} are done");
            }
            own
        };
        let mut all = Report::default();
        thread::scope(|scope| {
            let jobs: Vec<_> = (0..self.jobs.get()).map(|_| scope.spawn(job)).collect();
            jobs.into_iter().for_each(|job| all.merge(job.join().expect("a job does not panic")));
        });
        all
    }

    /// Tries one file, and saves what fails at once.
    fn examine(&self, parac: &Path, seeds: Range<u64>) -> Result<Report> {
        let file = (seeds.start - self.seed) / self.programs_per_file() as u64;
        let is_explained = file.is_multiple_of(self.explain_every.get());
        let techniques = if is_explained { Techniques::Counted } else { Techniques::Ignored };
        let build = Build { on_ranks: self.ranks, ..Build::from_seed(seeds.start) };
        let examiner = Examiner { parac, build, shrink_steps: self.shrink_steps, techniques };
        let report = match self.source {
            Source::Nests => examiner.nests(&nests(seeds)),
            Source::Csmith => {
                let build = Build { choice: Choice::Forced, ..build };
                Examiner { build, ..examiner }.csmith(seeds.start)
            }
        }?;
        for failure in &report.failures {
            let path = self.failures.join(format!("{}.c", failure.seed));
            println!("{}: {}", path.display(), failure.summary());
            (fs::create_dir_all(&self.failures)
                .and_then(|()| fs::write(&path, failure.to_string())))
            .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(report)
    }
}
