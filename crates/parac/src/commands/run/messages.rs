//! What a build prints, kept so that it can be shown again.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::Command;
use std::ptr::{null, null_mut};
use std::{mem, thread};

use rustix::io::{FdFlags, fcntl_setfd};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Messages {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Messages {
    /// What a command prints while `run` runs it.
    pub fn of<T>(
        mut command: Command,
        run: impl FnOnce(Command) -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        let (stdout, to_stdout) = pipe()?;
        // Compilers colour their messages only for a terminal.
        let (stderr, to_stderr) = if io::stderr().is_terminal() { terminal() } else { pipe() }?;
        command.stdout(to_stdout).stderr(to_stderr);
        let (stdout, stderr) = (drain(stdout)?, drain(stderr)?);
        let result = run(command)?;
        let [stdout, stderr] = [stdout, stderr].map(|it| it.join().unwrap_or_default());
        Ok((Self { stdout, stderr }, result))
    }

    pub fn show(&self) {
        // The program is to run even if nobody can read these.
        io::stdout().write_all(&self.stdout).and_then(|()| io::stdout().flush()).ok();
        io::stderr().write_all(&self.stderr).ok();
    }
}

fn drain(source: OwnedFd) -> io::Result<thread::JoinHandle<Vec<u8>>> {
    thread::Builder::new().spawn(|| {
        let mut bytes = Vec::new();
        // A terminal ends with an error.
        File::from(source).read_to_end(&mut bytes).ok();
        bytes
    })
}

fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

/// The ends of a pseudo-terminal that changes no byte.
fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let (mut reader, mut writer) = (0, 0);
    // SAFETY: the settings hold only integers, each pointer is valid or may be null, and the
    // descriptors are new.
    let ends = unsafe {
        let mut settings = mem::zeroed();
        libc::tcgetattr(libc::STDERR_FILENO, &mut settings);
        libc::cfmakeraw(&mut settings);
        if libc::openpty(&mut reader, &mut writer, null_mut(), &settings, null()) != 0 {
            return Err(io::Error::last_os_error());
        }
        [reader, writer].map(|it| OwnedFd::from_raw_fd(it))
    };
    ends.iter().try_for_each(|it| fcntl_setfd(it, FdFlags::CLOEXEC))?;
    Ok(ends.into())
}
