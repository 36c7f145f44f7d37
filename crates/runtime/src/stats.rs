//! `PARAC_STATS=FILE`: counts that are written as JSON at exit.

use crate::environment::{complain, variable};
use crate::machine::Fact;
use arrayvec::{ArrayString, ArrayVec};
use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::fmt::Write;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicU64};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

const PATH_MAX: usize = libc::PATH_MAX as usize;

pub enum Event {
    ParallelRegion,
    GuardPassed,
    GuardFailed,
    Suspension,
    Message,
    Byte,
    /// In nanoseconds, like the next.
    Work,
    CriticalPath,
}

/// No ordering is needed: a count is only a count, and the rest is set before the program starts.
struct Stats {
    /// The process that writes the file, which its forked children do not. 0 if none is wanted.
    process: AtomicI32,
    counts: [AtomicU64; 8],
    /// Absolute, since the program may change its directory, and ended by a zero.
    path: UnsafeCell<ArrayVec<u8, PATH_MAX>>,
}

// SAFETY: `path` is written once, by the first constructor, and read only by destructors.
unsafe impl Sync for Stats {}

/// Exported, so that the copies of the runtime in a program and its libraries share it.
#[unsafe(export_name = "__parac_stats_1")]
static STATS: Stats = Stats {
    process: AtomicI32::new(0),
    counts: [const { AtomicU64::new(0) }; 8],
    path: UnsafeCell::new(ArrayVec::new_const()),
};

pub fn start() {
    let Some(name) = variable(c"PARAC_STATS") else { return };
    if STATS.process.load(Relaxed) != 0 {
        return;
    }
    let Some(path) = absolute(name) else {
        return complain(format_args!("ignoring PARAC_STATS: its path is too long"));
    };
    // SAFETY: the loader runs constructors one at a time, and nothing has read the path yet.
    unsafe { *STATS.path.get() = path };
    STATS.process.store(crate::pool::thread::process_id(), Relaxed);
}

fn absolute(name: &[u8]) -> Option<ArrayVec<u8, PATH_MAX>> {
    let mut path = ArrayVec::new();
    let mut directory = [0_u8; PATH_MAX];
    if !name.starts_with(b"/") {
        // SAFETY: the buffer has this size.
        let find = || unsafe { libc::getcwd(directory.as_mut_ptr().cast(), PATH_MAX) };
        if !crate::errno::preserving(find).is_null() {
            path.extend(directory.into_iter().take_while(|&byte| byte != 0));
            path.try_push(b'/').ok()?;
        }
    }
    path.try_extend_from_slice(name).ok()?;
    path.try_push(0).ok()?;
    Some(path)
}

pub fn count(event: Event) {
    add(event, 1);
}

pub fn are_wanted() -> bool {
    STATS.process.load(Relaxed) != 0
}

pub fn add(event: Event, times: u64) {
    if are_wanted() {
        STATS.counts[event as usize].fetch_add(times, Relaxed);
    }
}

pub fn write() {
    let process = STATS.process.load(Relaxed);
    if process == 0 || process != crate::pool::thread::process_id() {
        return;
    }
    // SAFETY: `start` has finished with it.
    let path = unsafe { &*STATS.path.get() };
    if let Err(error) = save(path, json().as_bytes()) {
        // SAFETY: `strerror` returns a C string for any number.
        let cause = unsafe { CStr::from_ptr(libc::strerror(error.raw_os_error())) };
        let cause = cause.to_bytes().escape_ascii();
        complain(format_args!("cannot write the file that PARAC_STATS names: {cause}"));
    }
}

fn save(path: &[u8], text: &[u8]) -> Result<usize, Errno> {
    let path = CStr::from_bytes_with_nul(path).map_err(|_| Errno::INVAL)?;
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::CLOEXEC;
    rustix::io::write(rustix::fs::open(path, flags, Mode::from_raw_mode(0o666))?, text)
}

fn json() -> ArrayString<640> {
    let counted = |event: Event| STATS.counts[event as usize].load(Relaxed) as i64;
    let entries = [
        ("threads", Fact::Threads.get()),
        ("ranks", 1),
        ("parallel_regions", counted(Event::ParallelRegion)),
        ("vector_bytes", Fact::VectorBytes.get()),
        ("guards_passed", counted(Event::GuardPassed)),
        ("guards_failed", counted(Event::GuardFailed)),
        ("work_ns", counted(Event::Work)),
        ("critical_path_ns", counted(Event::CriticalPath)),
        ("goals", 0),
        ("dispatched", 0),
        ("suspensions", counted(Event::Suspension)),
        ("messages", counted(Event::Message)),
        ("bytes", counted(Event::Byte)),
    ];
    let mut text = ArrayString::new();
    for (key, value) in entries {
        let before = if text.is_empty() { "{" } else { ", " };
        let _ = write!(text, "{before}\"{key}\": {value}");
    }
    text.push_str("}\n");
    text
}
