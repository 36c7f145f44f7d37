//! Everything that must not outlive parac: its temporary folder, its child processes and a
//! half-written file. A signal ends them all, then ends parac as it would have.

mod descendants;

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, mpsc};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use rustix::process::Pid;
use signal_hook::consts::{SIGABRT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// How the name of a file begins while it is being written.
pub const UNFINISHED_PREFIX: &str = ".parac-";
const WATCHER_STACK_BYTES: usize = 256 << 10;

struct Live {
    folders: Vec<PathBuf>,
    children: Vec<Pid>,
    /// Each with its version from before the command.
    outputs: Vec<(PathBuf, Option<Version>)>,
}

/// The signal thread takes this lock and keeps it, so nothing new starts once it cleans up.
fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> =
        Mutex::new(Live { folders: Vec::new(), children: Vec::new(), outputs: Vec::new() });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch_signals() {
    // A signal that the caller ignores, as `nohup` does, stays ignored for parac's children too.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    let fatal = [SIGABRT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];
    let watched = fatal.into_iter().filter(|signal| ignored & 1 << (signal - 1) == 0);
    // The thread comes first: if the system grants none, signals keep their usual effect.
    let (sender, receiver) = mpsc::channel::<Signals>();
    let watcher = thread::Builder::new().stack_size(WATCHER_STACK_BYTES).spawn(move || {
        let Some(signal) = receiver.recv().ok().and_then(|mut it| it.forever().next()) else {
            return;
        };
        let mut live = live();
        descendants::end(&live.children);
        live.discard_outputs();
        live.folders.iter().for_each(|folder| remove(folder));
        emulate_default_handler(signal).ok();
    });
    if let Ok(signals) = watcher.and_then(|_| Signals::new(watched)) {
        sender.send(signals).ok();
        delay_abort();
    }
}

/// `abort`, which is how a lack of memory ends parac, would leave the watcher no time.
#[allow(unsafe_code)]
fn delay_abort() {
    // SAFETY: sleeping is allowed in a handler.
    unsafe { signal_hook::low_level::register(SIGABRT, || thread::sleep(Duration::from_secs(5))) }
        .ok();
}

/// An inode, a length and the time of the last change.
type Version = (u64, u64, i64, i64);

fn version(path: &Path) -> Option<Version> {
    let file = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

impl Live {
    fn discard_outputs(&mut self) {
        for (path, before) in self.outputs.drain(..) {
            if version(&path).is_some_and(|now| Some(now) != before) {
                fs::remove_file(path).ok();
            }
        }
    }
}

/// The files that a command is making. Until it ends they may be cut short, or hold the stand-in
/// of a PARAC program, so a signal or a panic removes those that have changed.
pub struct Unfinished(());

impl Unfinished {
    pub fn new(outputs: Vec<PathBuf>) -> Self {
        live().outputs.extend(outputs.into_iter().map(|it| (it.clone(), version(&it))));
        Self(())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if thread::panicking() { live().discard_outputs() } else { live().outputs.clear() }
    }
}

/// A dying compiler may still add a file, so this tries a few times.
fn remove(folder: &Path) {
    for _ in 0..20 {
        if fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// A private temporary folder.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        static WATCHING: Once = Once::new();
        WATCHING.call_once(watch_signals);
        let mut live = live();
        let make = |parent: &Path| {
            let private = fs::Permissions::from_mode(0o700);
            let parent = parent.canonicalize()?;
            tempfile::Builder::new().prefix("parac-").permissions(private).tempdir_in(parent)
        };
        // Like gcc, put up with a TMPDIR that does not exist.
        let folder = make(&std::env::temp_dir()).or_else(|_| make(Path::new("/tmp")));
        let folder = folder.context("cannot make a temporary folder; set TMPDIR")?.keep();
        live.folders.push(folder.clone());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = live();
        remove(&self.0);
        live.folders.retain(|folder| *folder != self.0);
    }
}

/// Starts a process and has `wait` see it to its end.
pub fn supervise<T>(
    command: &mut Command,
    wait: impl FnOnce(Child) -> io::Result<T>,
) -> io::Result<T> {
    let child = {
        let mut live = live();
        let child = command.spawn()?;
        live.children.push(Pid::from_child(&child));
        child
    };
    let pid = Pid::from_child(&child);
    let result = wait(child);
    live().children.retain(|&child| child != pid);
    result
}

/// The number that a shell would report.
pub fn exit_code(status: ExitStatus) -> u8 {
    use std::os::unix::process::ExitStatusExt;
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Replaces a file in one step, keeping its permissions. A device or a pipe is just written to.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, bytes);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let _no_signal_meanwhile = live();
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED_PREFIX)
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(&path))
            .map_err(|error| io::Error::from(error.kind()))?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file_mut().write_all(bytes)?;
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
