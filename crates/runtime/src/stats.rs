//! `PARAC_STATS=FILE`: counts that are written as JSON at exit.

use crate::environment::{complain, variable};
use crate::failure::has_failed;
use crate::machine::Fact;
use crate::pool::idle::Moment;
use crate::pool::{roster, simulator};
use crate::ranks::ending;
use arrayvec::ArrayVec;
use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::fmt::{self, Display, Formatter, Write};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicU64};
use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

const PATH_MAX: usize = libc::PATH_MAX as usize;

pub enum Event {
    ParallelRegion,
    GuardPassed,
    GuardFailed,
    Goal,
    /// A goal that went to another element than its spawner's.
    Dispatch,
    Suspension,
    Message,
    Byte,
    /// In nanoseconds, like the next.
    Work,
    CriticalPath,
    Job,
    Task,
    ChainedTask,
    DistributedRegion,
    RemoteShare,
}

const EVENTS: usize = Event::RemoteShare as usize + 1;
pub type Counts = [u64; EVENTS];

/// No ordering is needed: a count is only a count, and the rest is set before the program starts.
struct Stats {
    /// The process that writes the file, which its forked children do not. 0 if none is wanted.
    process: AtomicI32,
    counts: [AtomicU64; EVENTS],
    started: AtomicU64,
    /// Absolute, since the program may change its directory, and ended by a zero.
    path: UnsafeCell<ArrayVec<u8, PATH_MAX>>,
}

// SAFETY: `path` is written once, by the first constructor, and read only by destructors.
unsafe impl Sync for Stats {}

/// Exported, so that the copies of the runtime in a program and its libraries share it.
#[unsafe(export_name = "__parac_stats_3")]
static STATS: Stats = Stats {
    process: AtomicI32::new(0),
    counts: [const { AtomicU64::new(0) }; EVENTS],
    started: AtomicU64::new(0),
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
    STATS.started.store(Moment::now().nanoseconds(), Relaxed);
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

pub fn counts() -> Counts {
    STATS.counts.each_ref().map(|count| count.load(Relaxed))
}

/// Takes in those of an element.
pub fn add_all(counts: Counts) {
    STATS.counts.iter().zip(counts).for_each(|(total, count)| _ = total.fetch_add(count, Relaxed));
}

/// For messages that are not the program's doing, while it sends none.
pub fn without_traffic<T>(action: impl FnOnce() -> T) -> T {
    let (before, result) = (counts(), action());
    for event in [Event::Message as usize, Event::Byte as usize] {
        STATS.counts[event].store(before[event], Relaxed);
    }
    result
}

/// At exit. The elements hand in their counts as they end.
pub fn write() {
    ending::end();
    simulator::finished().filter(|_| !has_failed()).inspect(|simulator| simulator.report());
    let process = STATS.process.load(Relaxed);
    if process == 0 || process != crate::pool::thread::process_id() {
        return;
    }
    // SAFETY: `start` has finished with it.
    let path = unsafe { &*STATS.path.get() };
    if let Err(error) = save(path) {
        // SAFETY: `strerror` returns a C string for any number.
        let cause = unsafe { CStr::from_ptr(libc::strerror(error.raw_os_error())) };
        let cause = cause.to_bytes().escape_ascii();
        complain(format_args!("cannot write the file that PARAC_STATS names: {cause}"));
    }
}

fn save(path: &[u8]) -> Result<(), Errno> {
    let path = CStr::from_bytes_with_nul(path).map_err(|_| Errno::INVAL)?;
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::CLOEXEC;
    let descriptor = rustix::fs::open(path, flags, Mode::from_raw_mode(0o666))?;
    let mut file = File { descriptor, outcome: Ok(()) };
    let _ = json(&mut file);
    file.outcome
}

struct File {
    descriptor: OwnedFd,
    outcome: Result<(), Errno>,
}

impl Write for File {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.outcome = rustix::io::write(&self.descriptor, text.as_bytes()).map(drop);
        self.outcome.map_err(|_| fmt::Error)
    }
}

/// Shown with this many decimals, or as 0 if the divisor is 0. Floating point would add its tables
/// to every program.
pub struct Quotient<const DECIMALS: usize>(pub u64, pub u64);

impl<const DECIMALS: usize> Display for Quotient<DECIMALS> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let scale = 10_u64.pow(DECIMALS as u32);
        let scaled = (u128::from(self.0) * u128::from(scale)).checked_div(self.1.into());
        let scaled = scaled.unwrap_or(0) as u64;
        write!(out, "{}.{:0DECIMALS$}", scaled / scale, scaled % scale)
    }
}

#[cold]
fn json(out: &mut File) -> fmt::Result {
    let counted = |event: Event| STATS.counts[event as usize].load(Relaxed) as i64;
    let entries = [
        ("threads", Fact::Threads.get()),
        ("ranks", ending::total_ranks().into()),
        ("parallel_regions", counted(Event::ParallelRegion)),
        ("vector_bytes", Fact::VectorBytes.get()),
        ("guards_passed", counted(Event::GuardPassed)),
        ("guards_failed", counted(Event::GuardFailed)),
        ("work_ns", counted(Event::Work)),
        ("critical_path_ns", counted(Event::CriticalPath)),
        ("jobs", counted(Event::Job)),
        ("tasks", counted(Event::Task)),
        ("longest_chain", counted(Event::ChainedTask)),
        ("goals", counted(Event::Goal)),
        ("dispatched", counted(Event::Dispatch)),
        ("suspensions", counted(Event::Suspension)),
        ("distributed_regions", counted(Event::DistributedRegion)),
        ("remote_shares", counted(Event::RemoteShare)),
        ("messages", counted(Event::Message)),
        ("bytes", counted(Event::Byte)),
    ];
    out.write_str("{")?;
    entries.into_iter().try_for_each(|(key, value)| write!(out, "\"{key}\": {value}, "))?;
    crate::object::quiets::write(out)?;
    if let Some(simulator) = simulator::running() {
        write!(out, "\"virtual_seconds\": {}, ", simulator.seconds())?;
        write!(out, "\"speed_up\": {}, ", simulator.speed_up())?;
        write!(out, "\"utilization\": {}, ", simulator.utilization())?;
        return end_with_shares(out, &mut simulator.busy_shares());
    }
    let now = Moment::now();
    let whole = now.nanoseconds() - STATS.started.load(Relaxed);
    let busy = |thread| Quotient(roster::numbered(thread).rest.busy_nanoseconds(now), whole);
    end_with_shares(out, &mut (0..Fact::Threads.get() as usize).map(busy))
}

fn end_with_shares(out: &mut File, shares: &mut dyn Iterator<Item = Quotient<4>>) -> fmt::Result {
    for (index, share) in shares.enumerate() {
        write!(out, "{}{share}", if index == 0 { "\"busy\": [" } else { ", " })?;
    }
    out.write_str("]}\n")
}
