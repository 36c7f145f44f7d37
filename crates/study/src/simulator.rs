//! Builds a program for the simulator once, and runs it many times.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::design::{Dispatch, ELEMENTS, Placement, Program};

/// The root of the source tree that this was built from.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub printed: String,
    /// Of virtual time.
    pub microseconds: f64,
    pub speed_up: f64,
    /// The share of the charged work that was done on element 0.
    pub share_at_home: f64,
    pub goals: f64,
    pub dispatched: f64,
    pub suspensions: f64,
}

pub struct Executable {
    folder: TempDir,
}

impl Executable {
    pub fn build(parac: &Path, program: Program) -> Result<Self> {
        let built = Self { folder: tempfile::tempdir().context("cannot make a temporary folder")? };
        let sources = repository().join("bench/study");
        let mut command = Command::new(parac);
        command
            .args(["cc", "-O2", "-fparac-simulate"])
            .arg(sources.join(program.file_stem()).with_extension("parac"))
            .arg("-o")
            .arg(built.path());
        output_of(&mut command).with_context(|| format!("cannot build {program:?}"))?;
        Ok(built)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("program")
    }

    pub fn run(&self, placement: Placement, dispatch: Dispatch, seed: u32) -> Result<Run> {
        let stats_path = self.folder.path().join("stats.json");
        let mut command = Command::new(self.path());
        // The caller's own settings must not change the simulator's costs.
        command
            .env_clear()
            .arg(placement.name())
            .env("PARAC_SIMULATE", ELEMENTS.to_string())
            .env("PARAC_SEED", seed.to_string())
            .env("PARAC_STATS", &stats_path);
        match dispatch {
            Dispatch::Steal => command.env("PARAC_DISPATCH", "steal"),
            Dispatch::Fixed { policy, percent } => command
                .env("PARAC_DISPATCH", policy.name())
                .env("PARAC_DISPATCH_RATE", (f64::from(percent) / 100.0).to_string()),
        };
        let printed = output_of(&mut command)?;
        let stats = fs::read(&stats_path).context("the run wrote no statistics")?;
        let stats: Value = serde_json::from_slice(&stats).context("cannot read the statistics")?;
        let number = |key| {
            let value = stats.pointer(&format!("/{key}")).and_then(Value::as_f64);
            value.with_context(|| format!("no statistic `{key}`"))
        };
        Ok(Run {
            printed,
            microseconds: number("virtual_seconds")? * 1e6,
            speed_up: number("speed_up")?,
            share_at_home: number("busy/0")? / number("speed_up")?,
            goals: number("goals")?,
            dispatched: number("dispatched")?,
            suspensions: number("suspensions")?,
        })
    }
}

pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {name}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} failed ({}):\n{errors}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
