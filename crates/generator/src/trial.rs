//! Comparing parac's builds of some nests with the serial build.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::{Nest, program, shrink};

const FLAGS: [&str; 2] = ["-O2", "-ffp-contract=off"];
const FORCE: &str = "-fparac-force";
const MODES: [&[&str]; 2] = [&["cc", FORCE], &["cc"]];
const THREADS: [u32; 3] = [1, 2, 5];
const VECTOR_BYTES: [u32; 3] = [16, 32, 64];
/// Only a hang comes near it.
const LIMIT_SECONDS: &str = "300";

#[derive(Default)]
pub struct Findings {
    /// The nests that got threads or lanes when parac was forced.
    pub transformed: usize,
    pub failure: Option<Failure>,
}

/// The first fault met, with the smallest program found that shows it.
pub struct Failure {
    nests: Vec<Nest>,
    mode: &'static [&'static str],
    symptom: String,
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let seeds: Vec<_> = self.nests.iter().map(|nest| nest.seed.to_string()).collect();
        let command = [self.mode, &FLAGS].concat().join(" ");
        writeln!(f, "seed {} fails with `parac {command}`: {}", seeds.join(", "), self.symptom)?;
        write!(f, "\n{}", program(&self.nests))
    }
}

/// Tries the nests together, in one C file. An error means that the trial itself could not run.
pub fn examine(parac: &Path, nests: &[Nest]) -> Result<Findings> {
    let trial = Trial::new(parac, nests)?;
    let failure = MODES.into_iter().find_map(|mode| {
        let symptom = format!("{:#}", trial.compare(mode).err()?);
        Some(minimize(parac, Failure { nests: nests.to_vec(), mode, symptom }))
    });
    let transformed = match trial.transformed_functions() {
        Ok(names) => nests.iter().filter(|nest| names.contains(&nest.name())).count(),
        Err(_) if failure.is_some() => 0,
        Err(error) => return Err(error),
    };
    Ok(Findings { transformed, failure })
}

fn minimize(parac: &Path, mut failure: Failure) -> Failure {
    let mut fails = |nests: &[Nest]| {
        let error = Trial::new(parac, nests).ok().and_then(|t| t.compare(failure.mode).err());
        error.map(|error| failure.symptom = format!("{error:#}")).is_some()
    };
    let mut nests = &failure.nests[..];
    while nests.len() > 1 {
        let (left, right) = nests.split_at(nests.len() / 2);
        match [left, right].into_iter().find(|half| fails(half)) {
            Some(half) => nests = half,
            None => break,
        }
    }
    failure.nests = match nests {
        [nest] => vec![shrink(nest.clone(), |nest| fails(std::slice::from_ref(nest)))],
        several => several.to_vec(),
    };
    failure
}

struct Trial<'a> {
    parac: &'a Path,
    folder: TempDir,
    expected: String,
}

impl<'a> Trial<'a> {
    fn new(parac: &'a Path, nests: &[Nest]) -> Result<Self> {
        let mut trial = Self { parac, folder: TempDir::new()?, expected: String::new() };
        fs::write(trial.folder.path().join("nests.c"), program(nests))?;
        output(trial.command("gcc").args(FLAGS).args(["nests.c", "-o", "serial"]))
            .context("gcc")?;
        trial.expected = output(&mut trial.command("./serial")).context("the serial build")?;
        Ok(trial)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--verbose", LIMIT_SECONDS]).arg(program.as_ref()).current_dir(&self.folder);
        command
    }

    fn compare(&self, mode: &[&str]) -> Result<()> {
        output(self.command(self.parac).args(mode).args(FLAGS).args(["nests.c", "-o", "parallel"]))
            .context("the build")?;
        for threads in THREADS {
            for bytes in VECTOR_BYTES {
                let setting = format!("PARAC_THREADS={threads} PARAC_VECTOR_BYTES={bytes}");
                let mut command = self.command("./parallel");
                command.env("PARAC_THREADS", threads.to_string());
                command.env("PARAC_VECTOR_BYTES", bytes.to_string());
                let actual = output(&mut command).context(setting.clone())?;
                if let Some((right, wrong)) =
                    self.expected.lines().zip(actual.lines()).find(|(right, wrong)| right != wrong)
                {
                    bail!("{setting}: printed `{wrong}` instead of `{right}`");
                }
                ensure!(actual == self.expected, "{setting}: printed too few or too many lines");
            }
        }
        Ok(())
    }

    fn transformed_functions(&self) -> Result<BTreeSet<String>> {
        let mut command = self.command(self.parac);
        let json = output(command.args(["explain", "nests.c", "--json", FORCE]).args(FLAGS));
        let plan: serde_json::Value = serde_json::from_str(&json.context("parac explain")?)?;
        let sites = plan["sites"].as_array().context("parac explain gave no sites")?;
        Ok((sites.iter())
            .filter(|site| site["parallel"] == true || site["vector"] == true)
            .filter_map(|site| site["function"].as_str().map(String::from))
            .collect())
    }
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot start `timeout`")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}\n{complaint:.2000}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
