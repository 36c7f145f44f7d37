//! What is run, and what each run gives.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::simulator::{output_of, repository};

pub const SIZES: [u32; 2] = [10_000, 1_000_000];
pub const ELEMENTS: [u32; 8] = [1, 2, 4, 6, 8, 16, 32, 64];
pub const RANKS: u32 = 8;
/// The steps of `examples/oo1.parac`, each of which ends in a quiet.
pub const STEPS: [&str; 6] =
    ["Load", "Traversal, cold", "Traversal, warm", "Lookup, cold", "Lookup, warm", "Insertion"];
pub const COLD_TRAVERSAL: usize = 1;
pub const WARM_TRAVERSAL: usize = 2;
const STATE_SIZES: [u32; 3] = [8, 16, 100];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheme {
    Home,
    Creation,
    Broadcast,
    /// Broadcast, with one message for each call.
    Paper,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Network {
    Fast,
    Slow,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Machine {
    Ranks,
    Simulated(Network, u32),
}

#[derive(Clone, Copy)]
pub struct Step {
    pub seconds: f64,
    pub messages: f64,
    pub bytes: f64,
}

pub struct Results {
    steps: BTreeMap<(u32, Machine, Scheme), Vec<Step>>,
    /// The highest value of each name that `bench/objects/costs.c` prints.
    pub costs: BTreeMap<String, f64>,
}

impl Scheme {
    pub const ALL: [Self; 4] = [Self::Home, Self::Creation, Self::Broadcast, Self::Paper];

    pub fn name(self) -> &'static str {
        if self == Self::Paper { "the paper's" } else { self.lookup() }
    }

    fn lookup(self) -> &'static str {
        match self {
            Self::Home => "home",
            Self::Creation => "creation",
            Self::Broadcast | Self::Paper => "broadcast",
        }
    }
}

impl Network {
    pub const ALL: [Self; 2] = [Self::Fast, Self::Slow];

    pub fn name(self) -> &'static str {
        if self == Self::Fast { "fast" } else { "slow" }
    }

    /// Both join the slow processors of the paper's time.
    fn settings(self) -> [(&'static str, &'static str); 4] {
        let [latency, bandwidth, dispatch] =
            if self == Self::Fast { ["1000", "100", "1000"] } else { ["500000", "1", "100000"] };
        [
            ("PARAC_SIMULATE_CLOCK", "25"),
            ("PARAC_SIMULATE_LATENCY", latency),
            ("PARAC_SIMULATE_BANDWIDTH", bandwidth),
            ("PARAC_SIMULATE_DISPATCH", dispatch),
        ]
    }
}

struct Bench<'a> {
    parac: &'a Path,
    folder: tempfile::TempDir,
}

impl Bench<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn build(&self, name: &str, source: &str, flags: &[&str]) -> Result<()> {
        let mut command = Command::new(self.parac);
        command.args(["cc", "-O2"]).args(flags).arg(repository().join(source));
        output_of(command.arg("-o").arg(self.path(name))).map(drop)
    }

    /// Gives what it prints, and its steps. The first run for a size saves the database.
    fn run(&self, size: u32, machine: Machine, scheme: Scheme) -> Result<(String, Vec<Step>)> {
        let mut command = match machine {
            Machine::Ranks => {
                let mut launcher =
                    Command::new(std::env::var_os("PARAC_MPIRUN").unwrap_or("mpiexec".into()));
                launcher.args(["-n", &RANKS.to_string()]).arg(self.path("on_ranks"));
                launcher.env("PARAC_THREADS", "1");
                launcher
            }
            Machine::Simulated(network, elements) => {
                let mut program = Command::new(self.path("simulated"));
                program
                    .env_clear()
                    .envs(network.settings())
                    .env("PARAC_SIMULATE", elements.to_string());
                program
            }
        };
        command.arg(size.to_string()).arg(self.path(&format!("parts-{size}")));
        command.env("PARAC_LOOKUP", scheme.lookup()).env("PARAC_STATS", self.path("stats"));
        let printed = output_of(
            command.env("PARAC_COMBINE", if scheme == Scheme::Paper { "0" } else { "1" }),
        )?;
        let stats: Value = serde_json::from_slice(&fs::read(self.path("stats"))?)?;
        let quiets = stats["quiets"].as_array().context("the statistics list no quiets")?;
        let step = |pair: &[Value]| {
            let growth = |key| Some(pair[1][key].as_f64()? - pair[0][key].as_f64()?);
            Some(Step {
                seconds: growth("seconds")?,
                messages: growth("messages")?,
                bytes: growth("bytes")?,
            })
        };
        let steps: Option<_> = quiets.windows(2).take(STEPS.len()).map(step).collect();
        Ok((printed, steps.context("a quiet lacks a figure")?))
    }

    /// The median of each figure. A simulation repeats exactly.
    fn typical(
        &self,
        size: u32,
        machine: Machine,
        scheme: Scheme,
        expected: &str,
    ) -> Result<Vec<Step>> {
        let repeats = match machine {
            Machine::Ranks if size == SIZES[0] => 7,
            Machine::Ranks => 3,
            Machine::Simulated(..) => 1,
        };
        let runs =
            (0..repeats).map(|_| self.run(size, machine, scheme)).collect::<Result<Vec<_>>>()?;
        ensure!(runs.iter().all(|it| it.0 == expected), "{} gives another result", scheme.name());
        let median = |step: usize, figure: fn(&Step) -> f64| {
            let mut values: Vec<_> = runs.iter().map(|it| figure(&it.1[step])).collect();
            *values.select_nth_unstable_by(repeats / 2, f64::total_cmp).1
        };
        let step = |step| Step {
            seconds: median(step, |it| it.seconds),
            messages: median(step, |it| it.messages),
            bytes: median(step, |it| it.bytes),
        };
        Ok((0..STEPS.len()).map(step).collect())
    }

    fn costs(&self) -> Result<BTreeMap<String, f64>> {
        let mut costs = BTreeMap::<String, f64>::new();
        for size in STATE_SIZES.map(Some).into_iter().chain([None]) {
            let mut command = Command::new(self.path("costs"));
            command.env_clear().env("PARAC_THREADS", "1").args(size.map(|it| it.to_string()));
            for line in output_of(&mut command)?.lines() {
                let (name, value) = line.split_once(' ').context("a cost has no name")?;
                let highest = costs.entry(name.into()).or_default();
                *highest = highest.max(value.parse()?);
            }
        }
        Ok(costs)
    }
}

impl Results {
    pub fn measure(parac: &Path) -> Result<Self> {
        const OO1: &str = "examples/oo1.parac";
        let bench =
            Bench { parac, folder: tempfile::tempdir().context("cannot make a temporary folder")? };
        bench.build("on_ranks", OO1, &["-fparac-mpi"])?;
        bench.build("simulated", OO1, &["-fparac-simulate"])?;
        bench.build("costs", "bench/objects/costs.c", &[])?;
        let simulated =
            Network::ALL.iter().flat_map(|&it| ELEMENTS.map(|n| Machine::Simulated(it, n)));
        let mut results = Self { steps: BTreeMap::new(), costs: bench.costs()? };
        for size in SIZES {
            let (expected, _) =
                bench.run(size, Machine::Simulated(Network::Fast, 1), Scheme::Home)?;
            for machine in [Machine::Ranks].into_iter().chain(simulated.clone()) {
                for scheme in Scheme::ALL {
                    results.steps.insert(
                        (size, machine, scheme),
                        bench.typical(size, machine, scheme, &expected)?,
                    );
                }
            }
        }
        Ok(results)
    }

    pub fn of(&self, size: u32, machine: Machine, scheme: Scheme) -> &[Step] {
        &self.steps[&(size, machine, scheme)]
    }
}
