//! Every C file under `tests/programs` and `examples` is a test: parac's builds of it must do what
//! the serial build does, and what its comments expect. See docs/testing.md.

#[path = "../common/depth.rs"]
mod depth;
mod directives;
mod language;
mod ranks;

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use libtest_mimic::{Arguments, Trial};
use serde_json::Value;
use tempfile::TempDir;
use wait_timeout::ChildExt;
use walkdir::WalkDir;

use depth::is_sampled;
use directives::{Build, Directives};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const THREADS: [u32; 3] = [1, 2, 5];
/// Only there to end a hang, so far above any honest time on a busy machine.
const PATIENCE: Duration = Duration::from_secs(180);

fn main() -> Result<ExitCode> {
    let trial = |name: String, test: Box<dyn FnOnce() -> Result<()> + Send>| {
        Trial::test(name, || test().map_err(|error| format!("{error:#}").into()))
    };
    let own = Box::new(directives::test_that_wrong_expectations_fail);
    let mut trials = vec![trial("wrong_expectations_fail".into(), own)];
    trials.push(trial("ranks/open_mpi".into(), Box::new(ranks::test_with_open_mpi)));
    trials
        .push(trial("ranks/memory".into(), Box::new(ranks::test_that_no_rank_holds_a_whole_grid)));
    for folder in ["examples", "tests/programs"] {
        for entry in WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name() {
            let file = entry?.path().strip_prefix(ROOT)?.to_string_lossy().into_owned();
            if ranks::takes(&file) {
                let own = file.clone();
                trials.push(trial(
                    format!("ranks/{file}"),
                    Box::new(|| Program::open(own)?.test_on_ranks()),
                ));
            }
            if file.ends_with(".c") {
                trials.push(trial(file.clone(), Box::new(|| Program::open(file)?.test())));
            } else if file.ends_with(".parac") {
                trials.push(trial(file.clone(), Box::new(|| Program::open(file)?.test_language())));
            }
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

/// The vector widths that this machine can run.
fn widths() -> Vec<u32> {
    #[cfg(target_arch = "x86_64")]
    let wider = [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512vl")];
    #[cfg(not(target_arch = "x86_64"))]
    let wider = [false; 2];
    [16, 32, 64][..=wider.iter().filter(|&&has| has).count()].to_vec()
}

/// What makes parac emit code for this width alone.
fn flags_for(width: u32) -> &'static [&'static str] {
    match width {
        _ if cfg!(not(target_arch = "x86_64")) => &[],
        16 => &["-mno-avx2"],
        32 => &["-mavx2", "-mno-avx512f"],
        _ => &["-march=x86-64-v4"],
    }
}

struct Program {
    /// From the root of the repository.
    file: String,
    directives: Directives,
    folder: TempDir,
}

struct Outcome {
    status: ExitStatus,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Program {
    fn open(file: String) -> Result<Self> {
        let source = fs::read(Path::new(ROOT).join(&file))?;
        Ok(Self {
            file,
            directives: Directives::parse(&source.to_str_lossy())?,
            folder: TempDir::new()?,
        })
    }

    fn test(&self) -> Result<()> {
        let serial = self.build("serial", Command::new(back_end()))?;
        let small = self.directives.small.as_deref().unwrap_or_default();
        let expected = self.finish(self.run(&serial).args(small))?;
        for build in [Build::Normal, Build::Forced] {
            if !self.is_run(build) {
                self.check_loops(build, None)?;
                continue;
            }
            let (mut compiler, widths) = (parac("cc", build), self.widths(build));
            compiler.args(if let [only] = widths[..] { flags_for(only) } else { &[] });
            let program = self.build(&format!("{build:?}"), compiler)?;
            for threads in THREADS {
                for &width in &widths {
                    let stats =
                        self.compare(&program, threads, width, &expected).with_context(|| {
                            format!("{build:?} build, {threads} threads, {width}-byte vectors")
                        })?;
                    if (build, threads) == (Build::Forced, 2) {
                        self.directives.stats.iter().try_for_each(|stat| stat.check(&stats))?;
                    }
                }
            }
            if build == Build::Normal && self.directives.small.is_some() && is_sampled(&self.file) {
                let expected = self.finish(&mut self.run(&serial))?;
                let found = self.finish(&mut self.run(&program))?;
                found.must_equal(&expected).context("at full size")?;
            }
            self.check_loops(build, Some(&program))?;
        }
        Ok(())
    }

    /// A quick run has one build of most files: the normal one of what users would time.
    fn is_run(&self, build: Build) -> bool {
        let is_timed = self.file.starts_with("examples") || self.file.starts_with(ranks::WORKLOADS);
        let is_needed = match build {
            Build::Normal => is_timed,
            _ => !is_timed || !self.directives.stats.is_empty(),
        };
        is_needed || depth::is_thorough()
    }

    /// Each width costs the back end as much again, so most builds take one, and the files vary.
    fn widths(&self, build: Build) -> Vec<u32> {
        let all = widths();
        let names_its_own = self.directives.flags.iter().any(|it| it.starts_with("-m"));
        if names_its_own || self.file.starts_with("examples") || depth::is_thorough() {
            return all;
        }
        let turn = self.file.len() + usize::from(build == Build::Forced);
        vec![all[turn % all.len()]]
    }

    fn flags(&self) -> impl Iterator<Item = &str> {
        let own = self.directives.flags.iter().map(String::as_str);
        ["-O2", "-ffp-contract=off", &self.file].into_iter().chain(own).chain(["-lm"])
    }

    fn build(&self, name: &str, mut compiler: Command) -> Result<PathBuf> {
        let program = self.folder.path().join(name);
        let is_parac = compiler.get_program() == env!("CARGO_BIN_EXE_parac");
        let flags = self.flags().filter(|it| is_parac || !it.starts_with("-fparac"));
        compiler.current_dir(ROOT).args(flags).arg("-o").arg(&program);
        self.finish(&mut compiler)?.must_succeed().with_context(|| format!("{name} build"))?;
        Ok(program)
    }

    fn run(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        std::os::unix::process::CommandExt::arg0(&mut command, "program");
        command.current_dir(self.folder.path());
        command
    }

    /// Runs at the small size, and gives the run's statistics: null if it ended without any.
    fn compare(&self, program: &Path, threads: u32, width: u32, serial: &Outcome) -> Result<Value> {
        let stats = self.folder.path().join("stats.json");
        fs::write(&stats, "null")?;
        let mut run = self.run(program);
        run.args(self.directives.small.iter().flatten())
            .env("PARAC_THREADS", threads.to_string())
            .env("PARAC_VECTOR_BYTES", width.to_string())
            .env("PARAC_STATS", &stats);
        self.finish(&mut run)?.must_equal(serial)?;
        let stats: Value = serde_json::from_slice(&fs::read(stats)?)?;
        let as_asked = stats["threads"] == threads && stats["vector_bytes"] == width;
        ensure!(stats.is_null() || as_asked, "the run had other settings: {stats}");
        Ok(stats)
    }

    /// A program that has been built knows its report.
    fn check_loops(&self, build: Build, program: Option<&Path>) -> Result<()> {
        let expected: Vec<_> = self.directives.loops.iter().filter(|e| e.build == build).collect();
        if expected.is_empty() {
            return Ok(());
        }
        let mut explain = parac("explain", if program.is_some() { Build::Normal } else { build });
        explain.current_dir(ROOT).arg("--json");
        match program {
            Some(program) => explain.arg(program),
            None => explain.args(self.flags()),
        };
        let report = serde_json::from_slice(&self.finish(&mut explain)?.must_succeed()?)?;
        let failures = expected.iter().filter_map(|e| e.check(&report, &self.file).err());
        let failures: Vec<_> = failures.map(|failure| failure.to_string()).collect();
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }

    fn finish(&self, command: &mut Command) -> Result<Outcome> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.folder.path().join(name));
        command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let mut child = command.spawn().with_context(|| format!("{command:?}"))?;
        let Some(status) = child.wait_timeout(PATIENCE)? else {
            child.kill()?;
            child.wait()?;
            bail!("no end after {PATIENCE:?}: {command:?}");
        };
        Ok(Outcome { status, stdout: fs::read(stdout)?, stderr: fs::read(stderr)? })
    }
}

impl Outcome {
    fn must_succeed(self) -> Result<Vec<u8>> {
        ensure!(self.status.success(), "{}\n{}", self.status, self.stderr.as_bstr());
        Ok(self.stdout)
    }

    fn must_equal(&self, serial: &Self) -> Result<()> {
        let (found, expected) = (self.status, serial.status);
        ensure!(found == expected, "{found}, not {expected}\n{}", self.stderr.as_bstr());
        same_text("standard output", &self.stdout, &serial.stdout)?;
        same_text("standard error", &self.stderr, &serial.stderr)
    }
}

fn same_text(name: &str, found: &[u8], serial: &[u8]) -> Result<()> {
    let lines = || found.lines_with_terminator().zip(serial.lines_with_terminator());
    let at = lines().take_while(|(found, serial)| found == serial).count();
    let line = |text: &[u8]| text.lines().nth(at).unwrap_or(b"(no line)").as_bstr().to_string();
    ensure!(
        found == serial,
        "{name}, line {}\n  serial: {}\n  parac:  {}",
        at + 1,
        line(serial),
        line(found)
    );
    Ok(())
}

fn back_end() -> String {
    env::var("PARAC_CC").unwrap_or("gcc".into())
}

fn parac(command: &str, build: Build) -> Command {
    let mut parac = Command::new(env!("CARGO_BIN_EXE_parac"));
    parac.arg(command).args((build != Build::Normal).then_some("-fparac-force"));
    parac.args((build == Build::OnRanks).then_some("-fparac-mpi"));
    parac.env("PARAC_CC", back_end());
    parac
}
