//! Comparing parac's build of one C file with the serial build.
//!
//! The first oracle is gcc at `-O0`, which costs little. A difference from it counts only if the
//! sanitizers pass the program, and gcc with parac's own flags differs too.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::Build;

/// What every build takes. The folder is where Debian keeps csmith's headers.
const INPUT: [&str; 4] = ["-w", "-I/usr/include/csmith", "program.c", "-lm"];
const SANITIZERS: [&str; 2] = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
/// MPICH's, by Debian's names. Open MPI adds its own words to a failing program's.
const MPICC: &str = "mpicc.mpich";
const LAUNCHER: &str = "mpiexec.mpich";
/// A serial run that takes longer is skipped.
const SERIAL_SECONDS: u32 = 3;
/// Only a hang comes near these.
const RUN_SECONDS: u32 = 30;
const BUILD_SECONDS: u32 = 300;
/// The status of `timeout` when it ends its command.
const TIMED_OUT: i32 = 124;

pub enum Outcome {
    /// With the number of times that transformed code ran.
    Same(u64),
    Differs(String),
    TooSlow,
    /// With what a sanitizer said.
    Undefined(String),
}

/// A loop that parac transformed.
pub struct Site {
    pub function: String,
    pub techniques: BTreeSet<String>,
}

pub struct Trial<'a> {
    parac: &'a Path,
    build: Build,
    folder: TempDir,
}

impl<'a> Trial<'a> {
    pub fn new(parac: &'a Path, build: Build, source: &str) -> Result<Self> {
        let trial = Self { parac, build, folder: TempDir::new()? };
        fs::write(trial.folder.path().join("program.c"), source)?;
        trial.gcc("quick", &[])?;
        Ok(trial)
    }

    /// An error is a fault of parac's.
    pub fn compile(&self) -> Result<()> {
        let mut parac = self.command(self.parac, BUILD_SECONDS);
        parac.arg("cc").args(self.build.flags()).args(INPUT).args(["-o", "parallel"]);
        succeed(parac.env("PARAC_MPICC", MPICC)).context("the build").map(drop)
    }

    pub fn run(&self, argument: &str) -> Result<Outcome> {
        let quick = self.command("./quick", SERIAL_SECONDS).arg(argument).output()?;
        if quick.status.code() == Some(TIMED_OUT) {
            return Ok(Outcome::TooSlow);
        }
        let (stats, mut entries) = (self.folder.path().join("stats.json"), 0);
        let (sharers, counter) = match self.build.on_ranks {
            true => ("ranks", "distributed_regions"),
            false => ("threads", "guards_passed"),
        };
        for (count, bytes) in self.build.runs() {
            let mut command = self.shared_by(*count);
            command.arg(argument).env("PARAC_STATS", &stats);
            let actual = command.env("PARAC_VECTOR_BYTES", bytes.to_string()).output()?;
            if actual != quick || actual.status.code().is_none() {
                if let Some(report) = self.sanitize(argument)? {
                    return Ok(Outcome::Undefined(report));
                }
                self.gcc("serial", &self.build.serial_flags())?;
                let expected = self.command("./serial", RUN_SECONDS).arg(argument).output()?;
                if actual != expected {
                    let setting = format!("{count} {sharers}, PARAC_VECTOR_BYTES={bytes}");
                    return Ok(Outcome::Differs(format!(
                        "{setting}: {}",
                        difference(&expected, &actual)
                    )));
                }
            }
            let counts: Value = serde_json::from_slice(&fs::read(&stats).context("PARAC_STATS")?)?;
            fs::remove_file(&stats)?;
            entries += counts[counter].as_u64().with_context(|| format!("no `{counter}`"))?;
        }
        Ok(Outcome::Same(entries))
    }

    /// Runs parac's build on so many threads or ranks.
    fn shared_by(&self, count: u32) -> Command {
        let program = if self.build.on_ranks { LAUNCHER } else { "./parallel" };
        let mut command = self.command(program, RUN_SECONDS);
        match self.build.on_ranks {
            true => command.args(["-n", &count.to_string(), "./parallel"]),
            false => command.env("PARAC_THREADS", count.to_string()),
        };
        command
    }

    /// What the sanitizers find wrong with the program.
    pub fn sanitize(&self, argument: &str) -> Result<Option<String>> {
        self.gcc("sanitized", &SANITIZERS)?;
        let mut command = self.command("./sanitized", RUN_SECONDS);
        // A jump may pass a `free`.
        let output = command.arg(argument).env("ASAN_OPTIONS", "detect_leaks=0").output()?;
        let is_report = |line: &&str| line.contains("runtime error") || line.contains("Sanitizer");
        let report =
            String::from_utf8_lossy(&output.stderr).lines().find(is_report).map(String::from);
        Ok(report.or_else(|| output.status.code().is_none().then(|| output.status.to_string())))
    }

    pub fn sites(&self) -> Result<Vec<Site>> {
        let mut parac = self.command(self.parac, BUILD_SECONDS);
        parac.args(["explain", "--json"]).args(self.build.flags()).args(INPUT);
        let plan: Value = serde_json::from_slice(&succeed(&mut parac).context("parac explain")?)?;
        let site = |site: &Value| {
            // The list stands alone, or in "…, in a nest with LIST: the obstacle".
            let list =
                site["reason"].as_str()?.split(':').next()?.rsplit("in a nest with ").next()?;
            let techniques = list.split(", ").map(String::from).collect();
            Some(Site { function: site["function"].as_str()?.into(), techniques })
        };
        let sites = plan["sites"].as_array().context("parac explain gave no sites")?.iter();
        Ok(sites
            .filter(|it| it["parallel"] == true || it["vector"] == true)
            .filter_map(site)
            .collect())
    }

    /// Builds `name`, unless it exists.
    fn gcc(&self, name: &str, flags: &[&str]) -> Result<()> {
        if !self.folder.path().join(name).exists() {
            let mut gcc = self.command("gcc", BUILD_SECONDS);
            succeed(gcc.args(flags).args(INPUT).args(["-o", name])).context("gcc")?;
        }
        Ok(())
    }

    fn command(&self, program: impl AsRef<OsStr>, seconds: u32) -> Command {
        let mut command = Command::new("timeout");
        command.arg("--verbose").arg(seconds.to_string()).arg(program).current_dir(&self.folder);
        command
    }
}

/// The standard output of a command that must not fail.
pub fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let output =
        command.output().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}: {complaint:.2000}", output.status);
    Ok(output.stdout)
}

fn difference(expected: &Output, actual: &Output) -> String {
    let lines = |output: &Output| {
        let text =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
        text.lines().map(String::from).chain([output.status.to_string()]).collect::<Vec<_>>()
    };
    match lines(expected).into_iter().zip(lines(actual)).find(|(right, wrong)| right != wrong) {
        Some((right, wrong)) => format!("`{wrong}` instead of `{right}`"),
        None => "the same lines, divided differently between the streams".into(),
    }
}
