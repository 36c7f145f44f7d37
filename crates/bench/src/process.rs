//! Running one command under a time limit, and measuring it.

use std::fs;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;
use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
}

impl Finished {
    /// One line on why the command failed.
    pub fn complaint(&self) -> String {
        let text = String::from_utf8_lossy(&self.stderr);
        match text.lines().find(|line| line.contains("error")).or(text.lines().next()) {
            Some(line) => format!("{}: {line:.200}", self.status),
            None => self.status.to_string(),
        }
    }
}

/// Gives `None` if the command had to be stopped. If it leads a process group, all of that stops.
pub fn run(command: &mut Command, limit_seconds: u32) -> Result<Option<Finished>> {
    // Files, since the reader of a pipe would compete with the program for a core.
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
    let cpu_before = children_cpu_seconds()?;
    let start = Instant::now();
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let Some(status) = child.wait_timeout(Duration::from_secs(limit_seconds.into()))? else {
        if killpg(Pid::from_raw(child.id().try_into()?), Signal::SIGKILL).is_err() {
            child.kill()?;
        }
        child.wait()?;
        return Ok(None);
    };
    let wall_seconds = start.elapsed().as_secs_f64();
    let cpu_seconds = children_cpu_seconds()? - cpu_before;
    let (stdout, stderr) = (fs::read(stdout)?, fs::read(stderr)?);
    Ok(Some(Finished { status, stdout, stderr, wall_seconds, cpu_seconds }))
}

fn children_cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
