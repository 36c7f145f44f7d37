//! Trying a program from csmith.

use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::Examiner;
use crate::report::{Failure, Report};
use crate::trial::{Outcome, Trial, succeed};

/// The argument with which the program prints one checksum only.
const QUIET: &str = "0";

/// Any table of well-mixed words serves the checksum.
const FILL_TABLE: &str =
    "for (volatile unsigned at = 0; at < 256; at++) crc32_tab[at] = at * 2654435761u;";

impl Examiner<'_> {
    pub fn csmith(&self, seed: u64) -> Result<Report> {
        let Self { parac, build, .. } = *self;
        // csmith leaves a file in its folder.
        let (folder, mut csmith) = (TempDir::new()?, Command::new("csmith"));
        csmith.args(["--seed", &seed.to_string()]).current_dir(&folder);
        let text =
            succeed(&mut csmith).context("this needs the packages csmith and libcsmith-dev")?;
        // Otherwise each program would count as transformed, for the loop that fills this table.
        let source = String::from_utf8(text)?.replace("crc32_gentab();", FILL_TABLE);
        let (trial, mut report) = (Trial::new(parac, build, &source)?, Report::default());
        let outcome = match trial.compile() {
            Ok(()) => trial.run(QUIET)?,
            Err(error) => Outcome::Differs(format!("{error:#}")),
        };
        match outcome {
            Outcome::Same(entries) => {
                let sites = self.sites(&trial)?;
                let own = sites.iter().filter(|site| site.function != "crc32_gentab");
                report.count(build, "csmith", own, entries);
            }
            Outcome::Differs(symptom) => {
                report.failures.push(Failure { seed, build, symptom, source })
            }
            Outcome::TooSlow => report.too_slow += 1,
            Outcome::Undefined(why) => report.undefined.push(format!("seed {seed}: {why}")),
        }
        Ok(report)
    }
}
