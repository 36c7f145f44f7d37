//! Trying many nests in one C file, each in a process of its own.

use std::path::Path;
use std::slice;

use anyhow::Result;

use crate::report::{Failure, Report};
use crate::shrink::shrink;
use crate::trial::{Outcome, Site, Trial};
use crate::{Build, Nest, program};

pub struct Examiner<'a> {
    pub parac: &'a Path,
    pub build: Build,
    /// How many smaller forms of a failing nest to try.
    pub shrink_steps: usize,
    pub techniques: Techniques,
}

/// Whether to ask `explain` for them, which repeats all of parac's analysis.
#[derive(Clone, Copy, PartialEq)]
pub enum Techniques {
    Counted,
    Ignored,
}

impl Examiner<'_> {
    /// An error means that the trial itself could not run.
    pub fn nests(&self, nests: &[Nest]) -> Result<Report> {
        let trial = Trial::new(self.parac, self.build, &program(nests))?;
        let mut report = Report::default();
        if let Err(error) = trial.compile() {
            if nests.len() > 1 {
                for half in nests.chunks(nests.len().div_ceil(2)) {
                    report.merge(self.nests(half)?);
                }
            }
            if report.failures.is_empty() {
                report.failures.push(self.failure(&nests[0], nests, format!("{error:#}")));
            }
            return Ok(report);
        }
        let sites = self.sites(&trial)?;
        for nest in nests {
            match trial.run(&nest.name())? {
                Outcome::Same(entries) => {
                    // The name of each of a nest's functions ends in its seed.
                    let seed = nest.seed.to_string();
                    let own = sites.iter().filter(|site| {
                        site.function.rsplit(|it: char| !it.is_ascii_digit()).next() == Some(&seed)
                    });
                    report.count(self.build, &format!("{:?}", nest.family), own, entries);
                }
                Outcome::Differs(symptom) => {
                    report.failures.push(self.failure(nest, nests, symptom))
                }
                Outcome::TooSlow => report.too_slow += 1,
                Outcome::Undefined(why) => {
                    report.undefined.push(format!("seed {}: {why}", nest.seed))
                }
            }
        }
        Ok(report)
    }

    pub(crate) fn sites(&self, trial: &Trial) -> Result<Vec<Site>> {
        if self.techniques == Techniques::Counted { trial.sites() } else { Ok(Vec::new()) }
    }

    /// The suspect at its smallest, or the whole file if the suspect does not fail alone.
    fn failure(&self, suspect: &Nest, file: &[Nest], mut symptom: String) -> Failure {
        let mut steps = 0;
        let mut fails = |nest: &Nest| {
            steps += 1;
            let found = (steps <= self.shrink_steps).then(|| self.symptom(nest)).flatten();
            found.map(|found| symptom = found).is_some()
        };
        let source = match fails(suspect) {
            true => program(&[shrink(suspect.clone(), fails)]),
            false => program(file),
        };
        Failure { seed: suspect.seed, build: self.build, symptom, source }
    }

    fn symptom(&self, nest: &Nest) -> Option<String> {
        let trial = Trial::new(self.parac, self.build, &program(slice::from_ref(nest))).ok()?;
        if let Err(error) = trial.compile() {
            return Some(format!("{error:#}"));
        }
        match trial.run(&nest.name()).ok()? {
            Outcome::Differs(symptom) => Some(symptom),
            _ => None,
        }
    }
}
