//! Runs a program so that it sees the user's files and changes none.
//!
//! The preloaded `shadow.c` sends its writes to a private layer, which afterwards holds exactly what
//! it wrote. Where the kernel has Landlock, a write that gets past the library is refused.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};
use wait_timeout::ChildExt;
use walkdir::WalkDir;

use super::input::SharedInput;
use crate::backend::{BackEnd, words};
use crate::cleanup::supervise;
use crate::concurrently;
use crate::link::mpi;

#[derive(Clone, Copy)]
pub enum Clock {
    True,
    /// As `clock.c` makes it. That can stretch a timed wait, so the run has a limit.
    Distorted {
        limit: Duration,
    },
}

/// What a run did to one path.
pub enum Change {
    /// The content is in this file.
    Written(PathBuf),
    Linked(PathBuf),
    Removed,
}

pub struct Run {
    pub status: ExitStatus,
    pub time: Duration,
    pub stdout: PathBuf,
    pub stderr: PathBuf,
    /// What the runtime wrote for `PARAC_STATS`, if anything.
    pub stats: PathBuf,
    pub changes: BTreeMap<PathBuf, Change>,
    /// Whether the kernel stood behind the preloaded library.
    pub enforced: bool,
}

pub struct Sandbox<'a> {
    back_end: &'a BackEnd,
    name: OsString,
    arguments: &'a [OsString],
    shadow_library: PathBuf,
    input: SharedInput,
    /// A program that must run with `PARAC_THREADS=1`.
    pub on_one_thread: Option<PathBuf>,
    /// A program that must run on this many ranks.
    pub on_ranks: Option<(PathBuf, u32)>,
}

impl<'a> Sandbox<'a> {
    pub fn new(back_end: &'a BackEnd, name: OsString, arguments: &'a [OsString]) -> Result<Self> {
        ensure!(
            !back_end.scratch.path().to_string_lossy().contains([' ', ':']),
            "LD_PRELOAD cannot name a folder with a blank or a colon; set TMPDIR to another"
        );
        let shadow_library = build_library(back_end, include_str!("shadow.c"))?;
        let input = SharedInput::new(&back_end.fresh_path("input")?).context("standard input")?;
        Ok(Self {
            back_end,
            name,
            arguments,
            shadow_library,
            input,
            on_one_thread: None,
            on_ranks: None,
        })
    }

    pub fn run(&mut self, program: &Path, clock: Clock) -> Result<Run> {
        // Every run has the same paths, in case it prints them.
        let stage = self.back_end.scratch.path().join("stage");
        fs::create_dir_all(stage.join("files"))?;
        fs::create_dir_all(stage.join("removed"))?;
        fs::hard_link(program, stage.join("program"))
            .or_else(|_| fs::copy(program, stage.join("program")).map(drop))?;
        let ranks = self.on_ranks.as_ref().filter(|it| it.0 == program).map(|it| it.1);
        let mut command = self.command(&stage, clock, ranks)?;
        if self.on_one_thread.as_deref() == Some(program) {
            command.env("PARAC_THREADS", "1");
        }

        // Landlock binds the calling thread and its children for good.
        let confined = || -> Result<_> {
            let enforced = forbid_writes_outside(&stage)?;
            let ended = supervise(&mut command, |child| wait(child, &mut self.input, clock));
            let ended = match ranks {
                Some(_) => ended.map_err(mpi::cannot_launch),
                None => ended.context("cannot run the program"),
            };
            Ok((enforced, ended?))
        };
        let (enforced, (status, time)) = concurrently::both(confined, || ()).0?;

        let kept = self.back_end.fresh_path("run")?;
        fs::rename(&stage, &kept)?;
        Ok(Run {
            status,
            time,
            stdout: kept.join("stdout"),
            stderr: kept.join("stderr"),
            stats: kept.join("stats"),
            changes: changes(&kept).context("cannot read what the program wrote")?,
            enforced,
        })
    }

    fn command(&mut self, stage: &Path, clock: Clock, ranks: Option<u32>) -> Result<Command> {
        let mut preload = words![&self.shadow_library];
        if let Clock::Distorted { .. } = clock {
            preload.push(build_library(self.back_end, include_str!("clock.c"))?.into());
        }
        preload.extend(env::var_os("LD_PRELOAD"));
        let asan = words!["verify_asan_link_order=0", ..env::var_os("ASAN_OPTIONS")];
        // Appending keeps the order when the program also opens `/dev/stdout`.
        let log = |name| File::options().create(true).append(true).open(stage.join(name));
        let mut variables = vec![
            ("LD_PRELOAD", preload.join(":".as_ref())),
            ("ASAN_OPTIONS", asan.join(":".as_ref())),
            ("PARAC_SHADOW", stage.into()),
            ("PARAC_STATS", stage.join("stats").into()),
        ];
        let mut command = Command::new(stage.join("program"));
        if let Some(ranks) = ranks {
            // MPI's own files go where they are allowed, and are not taken for the program's.
            let files = stage.join("mpi");
            fs::create_dir(&files)?;
            variables.push(("OMPI_MCA_btl_vader_backing_directory", files.clone().into()));
            let words = words![command.get_program(), ..self.arguments];
            command = mpi::launch(self.back_end, ranks, &variables, &self.name, &words)?;
            command
                .env("OMPI_MCA_orte_tmpdir_base", &files)
                .env("PRTE_MCA_prte_tmpdir_base", &files);
        } else {
            command.arg0(&self.name).args(self.arguments).envs(variables);
        }
        command.stdin(self.input.open()?).stdout(log("stdout")?).stderr(log("stderr")?);
        Ok(command)
    }
}

fn build_library(back_end: &BackEnd, c: &str) -> Result<PathBuf> {
    let source = back_end.fresh_file("preload.c", c.as_bytes())?;
    let library = source.with_extension("so");
    let words = words!["-w", "-shared", "-fPIC", source, "-o", &library, "-ldl"];
    back_end.ask(&words).context("cannot build the library that isolates the runs")?;
    Ok(library)
}

/// Says whether the kernel will enforce it.
fn forbid_writes_outside(stage: &Path) -> Result<bool> {
    let writes = AccessFs::from_write(ABI::V3);
    let status = Ruleset::default()
        .handle_access(writes)?
        .create()?
        .add_rules(path_beneath_rules([stage, Path::new("/dev"), Path::new("/proc")], writes))?
        .restrict_self()?;
    Ok(status.ruleset != RulesetStatus::NotEnforced)
}

fn wait(
    mut child: Child,
    input: &mut SharedInput,
    clock: Clock,
) -> io::Result<(ExitStatus, Duration)> {
    let start = Instant::now();
    let over = AtomicBool::new(false);
    let pipe = child.stdin.take();
    thread::scope(|scope| {
        let feeder = thread::Builder::new()
            .spawn_scoped(scope, || pipe.map_or(Ok(()), |pipe| input.feed(pipe, &over)))
            .map_err(|error| {
                child.kill().and_then(|()| child.wait()).ok();
                io::Error::new(error.kind(), format!("no thread for its input: {error}"))
            })?;
        if let Clock::Distorted { limit } = clock
            && !matches!(child.wait_timeout(limit), Ok(Some(_)))
        {
            child.kill().ok();
        }
        let ended = child.wait().map(|status| (status, start.elapsed()));
        over.store(true, Ordering::Relaxed);
        feeder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(ended)
    })
}

fn changes(layer: &Path) -> Result<BTreeMap<PathBuf, Change>> {
    let mut changes = BTreeMap::new();
    for name in ["removed", "files"] {
        let root = layer.join(name);
        for entry in WalkDir::new(&root) {
            let entry = entry?;
            let mut path = Path::new("/").join(entry.path().strip_prefix(&root)?);
            let change = match entry.file_type() {
                kind if kind.is_symlink() => Change::Linked(entry.path().read_link()?),
                kind if !kind.is_file() => continue,
                _ if name == "files" => Change::Written(entry.into_path()),
                _tombstone => {
                    path.pop();
                    Change::Removed
                }
            };
            changes.insert(path, change);
        }
    }
    Ok(changes)
}
