//! Every run of the study, and the statistics over its seeds.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::design::{Case, Dispatch, Placement, Program, SEEDS};
use crate::simulator::{Executable, Run};

/// One run for each seed.
pub(crate) struct Sample(Vec<Run>);

impl Sample {
    pub fn printed(&self) -> &str {
        &self.0[0].printed
    }

    pub fn mean(&self, of: impl Fn(&Run) -> f64) -> f64 {
        self.0.iter().map(of).sum::<f64>() / self.0.len() as f64
    }

    pub fn time(&self) -> f64 {
        self.mean(|run| run.microseconds)
    }

    pub fn times(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|run| run.microseconds)
    }

    pub fn worst_time(&self) -> f64 {
        self.times().fold(0.0, f64::max)
    }

    /// The sample variance of the time.
    pub fn variance(&self) -> f64 {
        let mean = self.time();
        self.times().map(|time| (time - mean).powi(2)).sum::<f64>() / (self.0.len() - 1) as f64
    }
}

pub struct Results(BTreeMap<(Case, Dispatch), Sample>);

impl Results {
    /// Fails unless all runs of a program print the same.
    pub fn measure(parac: &Path) -> Result<Self> {
        let mut samples = BTreeMap::new();
        for program in Program::ALL {
            let executable = Executable::build(parac, program)?;
            let mut first_printed = None;
            for placement in Placement::ALL {
                let case = Case { program, placement };
                for dispatch in Dispatch::fixed().chain([Dispatch::Steal]) {
                    let runs = (1..=SEEDS).map(|seed| {
                        let name = || format!("{case}, {dispatch}, seed {seed}");
                        let run = executable.run(placement, dispatch, seed).with_context(name)?;
                        let printed = &run.printed;
                        let first = first_printed.get_or_insert_with(|| printed.clone());
                        ensure!(printed == first, "{} printed `{printed}`, not `{first}`", name());
                        Ok(run)
                    });
                    samples.insert((case, dispatch), Sample(runs.collect::<Result<_>>()?));
                }
            }
        }
        Ok(Self(samples))
    }

    pub(crate) fn sample(&self, case: Case, dispatch: Dispatch) -> &Sample {
        &self.0[&(case, dispatch)]
    }

    pub(crate) fn time(&self, case: Case, dispatch: Dispatch) -> f64 {
        self.sample(case, dispatch).time()
    }

    pub(crate) fn fastest(
        &self,
        case: Case,
        among: impl IntoIterator<Item = Dispatch>,
    ) -> Dispatch {
        let by_time = |a: &_, b: &_| self.time(case, *a).total_cmp(&self.time(case, *b));
        among.into_iter().min_by(by_time).expect("there is a dispatch to choose")
    }
}
