//! Finds all that a build depends on: each path that any of its processes asks the kernel about,
//! found or not. That needs no knowledge of how a compiler or a linker searches.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, io};

use bstr::ByteSlice;
use libc::c_long;
use rustix::process::{Pid, Signal, kill_process};

use super::interception::{Call, intercept};
use super::sighting::{Depth, Sighting};
use crate::installed;

/// Which arguments of a call name a path.
#[derive(Clone, Copy)]
enum Place {
    First,
    Second,
    /// The descriptor of a folder at this index, and then a path from there.
    At(usize),
}

#[derive(Clone, Copy)]
enum Act {
    Looks(Place),
    /// The next argument holds the flags.
    Opens(Place),
    Executes(Place),
    Changes(Place),
    Moves(Place, Place),
    Lists,
    Connects,
    /// It becomes a daemon.
    Detaches,
    Unknown,
}

use {Act::*, Place::*};

const CALLS: &[(c_long, Act)] = &[
    (libc::SYS_openat, Opens(At(0))),
    (libc::SYS_newfstatat, Looks(At(0))),
    (libc::SYS_statx, Looks(At(0))),
    (libc::SYS_faccessat, Looks(At(0))),
    (libc::SYS_faccessat2, Looks(At(0))),
    (libc::SYS_readlinkat, Looks(At(0))),
    (libc::SYS_chdir, Looks(First)),
    (libc::SYS_execve, Executes(First)),
    (libc::SYS_execveat, Executes(At(0))),
    (libc::SYS_getdents64, Lists),
    (libc::SYS_mkdirat, Changes(At(0))),
    (libc::SYS_mknodat, Changes(At(0))),
    (libc::SYS_unlinkat, Changes(At(0))),
    (libc::SYS_symlinkat, Unknown),
    (libc::SYS_truncate, Changes(First)),
    (libc::SYS_linkat, Moves(At(0), At(2))),
    (libc::SYS_renameat2, Moves(At(0), At(2))),
    (libc::SYS_connect, Connects),
    (libc::SYS_setsid, Detaches),
    (libc::SYS_openat2, Unknown),
    (libc::SYS_io_uring_setup, Unknown),
    (libc::SYS_chroot, Unknown),
    (libc::SYS_setns, Unknown),
    (libc::SYS_unshare, Unknown),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(c_long, Act)] = &[
    (libc::SYS_open, Opens(First)),
    (libc::SYS_stat, Looks(First)),
    (libc::SYS_lstat, Looks(First)),
    (libc::SYS_access, Looks(First)),
    (libc::SYS_readlink, Looks(First)),
    (libc::SYS_getdents, Lists),
    (libc::SYS_creat, Changes(First)),
    (libc::SYS_mkdir, Changes(First)),
    (libc::SYS_rmdir, Changes(First)),
    (libc::SYS_unlink, Changes(First)),
    (libc::SYS_rename, Moves(First, Second)),
    (libc::SYS_renameat, Moves(At(0), At(2))),
    (libc::SYS_link, Moves(First, Second)),
    (libc::SYS_symlink, Unknown),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(c_long, Act)] = &[];

/// What programs read there of themselves and of the machine, which the cache's key covers.
const KNOWN_IN_PROC: [&str; 13] = [
    "auxv",
    "cgroup",
    "cpuinfo",
    "exe",
    "filesystems",
    "limits",
    "maps",
    "meminfo",
    "mountinfo",
    "mounts",
    "stat",
    "statm",
    "status",
];

pub enum Dependences {
    Only(Vec<Sighting>),
    /// The build read the clock, a pipe or a socket, or left a file behind.
    Unrepeatable,
    /// It cannot work under observation, and has to be done again without.
    Disturbed,
}

/// `scratch` is the folder whose content the build makes itself.
pub fn observe(command: Command, scratch: &Path) -> io::Result<(ExitStatus, Dependences)> {
    let acts: HashMap<_, _> = CALLS.iter().chain(OLDER_CALLS).copied().collect();
    let cache = installed::cache().map_err(io::Error::other)?;
    let mut observer = Observer { scratch, cache, seen: HashMap::new(), verdict: None };
    let status = intercept(command, &Vec::from_iter(acts.keys().copied()), |call| {
        let act = call.number().and_then(|it| acts.get(&it));
        if observer.follow(call, *act.unwrap_or(&Unknown)).is_none() {
            observer.verdict.get_or_insert(Dependences::Unrepeatable);
        }
    })?;
    let sightings: Vec<_> = observer.seen.into_values().collect();
    let is_settled = sightings.iter().all(Sighting::still_holds);
    let usual = if is_settled { Dependences::Only(sightings) } else { Dependences::Unrepeatable };
    Ok((status, observer.verdict.unwrap_or(usual)))
}

struct Observer<'a> {
    scratch: &'a Path,
    cache: PathBuf,
    /// Not by `Path`, which takes `a/.` and `a/` for `a`.
    seen: HashMap<OsString, Sighting>,
    verdict: Option<Dependences>,
}

/// Each method gives None if the build cannot be repeated from its sightings.
impl Observer<'_> {
    fn follow(&mut self, call: &Call, act: Act) -> Option<()> {
        const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
        match act {
            Opens(place) if call.argument(place.index() + 1) as i32 & WRITING != 0 => {
                self.follow(call, Changes(place))
            }
            // libclang asks there for the names of files that it has opened.
            Looks(place) if place.path(call)?.is_some_and(|it| it.starts_with("/proc/self/fd")) => {
                Some(())
            }
            Looks(place) | Opens(place) => {
                place.path(call)?.map_or(Some(()), |path| self.read(&path, Depth::Stamp))
            }
            Executes(place) => self.execute(&place.path(call)??),
            Changes(place) => self.is_of_no_account(&place.path(call)??).then_some(()),
            Moves(from, to) => self.follow(call, Changes(from)).and(self.follow(call, Changes(to))),
            Lists => self.read(&call.path_of(call.argument(0) as i32).ok()?, Depth::Content),
            // The C library looks for a name service's socket, which is seldom there.
            Connects => {
                let family = call.text(call.argument(1)).ok()?;
                let path = call.text(call.argument(1) + 2).ok()?;
                (family == [libc::AF_UNIX as u8] && path.starts_with(b"/")).then_some(())?;
                self.read(OsStr::from_bytes(&path).as_ref(), Depth::Stamp)
            }
            // It would outlive the observer, without which its calls fail.
            Detaches => {
                self.verdict = Some(Dependences::Disturbed);
                kill_process(Pid::from_raw(call.thread())?, Signal::KILL).ok()
            }
            Unknown => None,
        }
    }

    fn is_of_no_account(&self, path: &Path) -> bool {
        let is_installed = |rest: &Path| rest.iter().next().is_none_or(installed::is_installed);
        let is_own = path.starts_with(self.scratch)
            || path.strip_prefix(&self.cache).is_ok_and(is_installed);
        let may_leave = path.components().any(|it| it == Component::ParentDir);
        (is_own && !may_leave) || path == "/dev/null" || path == "/dev/tty"
    }

    fn read(&mut self, path: &Path, depth: Depth) -> Option<()> {
        let is_known = self.seen.get(path.as_os_str()).is_some_and(|it| it.depth >= depth);
        if is_known || self.is_of_no_account(path) {
            return Some(());
        }
        if is_time_zone(path) || path.starts_with("/dev/fd") || path == "/dev/stdin" {
            return None;
        }
        if path.starts_with("/proc") || path.starts_with("/sys") {
            return describes_machine(path).then_some(());
        }
        if let Ok(kind) = fs::metadata(path).map(|it| it.file_type()) {
            (kind.is_file() || kind.is_dir()).then_some(())?;
        }
        let earlier = self.seen.insert(path.into(), Sighting::of(path, depth));
        earlier.is_none_or(|it| it.still_holds()).then_some(())
    }

    fn execute(&mut self, path: &Path) -> Option<()> {
        let changes_user = |it: fs::Metadata| it.mode() & (libc::S_ISUID | libc::S_ISGID) != 0;
        if fs::metadata(path).is_ok_and(changes_user) {
            self.verdict = Some(Dependences::Disturbed);
        }
        self.read(path, Depth::Stamp)?;
        // The kernel opens a script's interpreter with no further call.
        interpreter(path).map_or(Some(()), |it| self.read(&it, Depth::Stamp))
    }
}

impl Place {
    fn index(self) -> usize {
        match self {
            First => 0,
            Second => 1,
            At(folder) => folder + 1,
        }
    }

    /// None if it cannot be read, and an inner None if the call is about an open file.
    fn path(self, call: &Call) -> Option<Option<PathBuf>> {
        let path = PathBuf::from(OsString::from_vec(call.text(call.argument(self.index())).ok()?));
        if path.as_os_str().is_empty() || path.is_absolute() {
            return Some(path.is_absolute().then_some(path));
        }
        let folder =
            if let At(index) = self { call.argument(index) as i32 } else { libc::AT_FDCWD };
        Some(Some(call.path_of(folder).ok()?.join(path)))
    }
}

fn interpreter(program: &Path) -> Option<PathBuf> {
    let mut start = [0; 256];
    let count = io::Read::read(&mut fs::File::open(program).ok()?, &mut start).ok()?;
    let line = start[..count].strip_prefix(b"#!")?;
    Some(OsStr::from_bytes(line.fields_with(|it| it.is_ascii_whitespace()).next()?).into())
}

/// gcc and clang look up the zone only to expand `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
fn is_time_zone(path: &Path) -> bool {
    let setting = env::var_os("TZ").unwrap_or_default();
    let chosen = OsStr::from_bytes(setting.as_bytes().trim_start_with(|it| it == ':'));
    path.ends_with("localtime")
        || path.iter().any(|it| it == "zoneinfo")
        || env::var_os("TZDIR").is_some_and(|it| !it.is_empty() && path.starts_with(it))
        || (!chosen.is_empty() && path.ends_with(chosen))
}

/// Whether the C library would give the time with no look at a file.
pub fn hides_the_clock() -> bool {
    env::var_os("TZ").is_some_and(|it| it == ":")
}

/// For a path in `/proc` or `/sys`.
fn describes_machine(path: &Path) -> bool {
    let leads_to_files = path.iter().any(|it| ["cwd", "fd", "root"].iter().any(|name| it == *name));
    let is_known = path.starts_with("/sys")
        || path.starts_with("/proc/sys/vm")
        || KNOWN_IN_PROC.iter().any(|it| path.ends_with(it));
    !leads_to_files && (is_known || !path.is_file())
}
