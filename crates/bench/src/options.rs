//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::thread;

use clap::{Parser, ValueEnum};

/// Time C programs built by parac against the same programs built by other compilers.
///
/// Prints a Markdown table. Exits 1 if a parac build fails or prints something else than the
/// serial build.
#[derive(Parser)]
pub struct Options {
    /// C programs, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Take only the programs with these names
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Leave out the programs, folders and peers with these names
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub skip: Vec<String>,

    /// Another compiler; it is given sources, flags and `-o OUTPUT`
    #[arg(long, value_name = "NAME=COMMAND")]
    pub peer: Vec<Named<Words>>,
    /// Other programs that do the same work, in files of the same names; outputs are not compared
    #[arg(long, value_name = "NAME=FOLDER")]
    pub rival: Vec<Named<PathBuf>>,
    /// The parac to time [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    pub parac: Option<PathBuf>,
    /// parac's builds
    #[arg(long, value_delimiter = ',', default_value = "plain,native")]
    pub builds: Vec<ParacBuild>,

    /// Arguments for every program
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    pub args: Words,
    /// Compiler flags for every build
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    pub flags: Words,
    /// A further source file for every build
    #[arg(long, value_name = "FILE")]
    pub source: Vec<PathBuf>,
    /// Compiler flags for the timed builds only; outputs are then checked on separate builds
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub time_flags: Option<Words>,
    /// Compiler flags for separate builds, on which outputs are checked
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub check_flags: Option<Words>,
    /// Programs print their own seconds on standard output, and their results on standard error
    #[arg(long)]
    pub self_timed: bool,

    /// Threads for every build
    #[arg(long, value_name = "N", default_value_t = cores())]
    pub threads: NonZeroUsize,
    /// The most runs of each build; the fastest counts
    #[arg(long, value_name = "N", default_value = "5")]
    pub rounds: NonZeroUsize,
    /// Stop repeating a build once its runs have taken this long
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    pub budget: u32,
    /// The limit on one run, or one compilation
    #[arg(long, value_name = "SECONDS", default_value_t = 180)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,

    /// Draw each folder's mean speed-ups into this SVG file
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// Keep the peers' results in this file
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Take the peers' results from this file, where source, command, arguments and threads match
    #[arg(long, value_name = "FILE")]
    pub reuse: Option<PathBuf>,
}

fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ParacBuild {
    /// -O2
    Plain,
    /// -O3 -march=native
    Native,
    /// The translation to PARAC, with -O2 -fno-parac-auto
    Parac,
    /// The translation to OpenMP, with gcc -O2 -fopenmp
    Openmp,
}

/// Words, split and unquoted as a shell would, with nothing expanded.
#[derive(Clone)]
pub struct Words(pub Vec<String>);

impl FromStr for Words {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        shlex::split(text).map(Self).ok_or("a quotation is not closed")
    }
}

#[derive(Clone)]
pub struct Named<T> {
    pub name: String,
    pub value: T,
}

impl<T: FromStr<Err: ToString>> FromStr for Named<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text
            .split_once('=')
            .filter(|(name, value)| !name.is_empty() && !value.trim().is_empty())
            .ok_or("expected a name, `=` and a value")?;
        let value = value.parse().map_err(|error: T::Err| error.to_string())?;
        Ok(Self { name: name.into(), value })
    }
}
