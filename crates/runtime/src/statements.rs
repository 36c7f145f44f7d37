//! The statements of a schedule, each after those that it waits for.
//!
//! A free participant takes the first statement of the list that is ready. Every statement waits
//! only for earlier ones of the source, so the earliest unfinished one is always ready or running.
//! The caller stays until all are taken, so none is left to a worker that never came.
//!
//! One that starts before an earlier one is past its checks may never end, since a check may be what
//! bounds it. So such a statement comes last, and never holds up a caller that an earlier one needs.
//!
//! A statement that is about to end the program first waits for all earlier ones, and runs those
//! that nobody has taken. So the first failure in serial order is the one that shows.

use crate::pool::team::Team;
use crate::{errno, sanitizer};
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64, AtomicUsize};
use rustix::thread::{Timespec, nanosleep};

const LOOKS_BEFORE_NAPS: u32 = 256;
const NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000 };
pub const MOST_TASKS: usize = u64::BITS as usize;

#[repr(C)]
pub struct Turn {
    pub task: u64,
    /// A bit for each task that must have ended.
    pub waits: u64,
    is_on_caller: u64,
    /// A bit for each that must be past its checks.
    trusts: u64,
    last_check: u64,
}

impl Turn {
    pub fn may_fail(&self) -> bool {
        self.last_check != 0
    }
}

struct Schedule<'a> {
    turns: &'a [Turn],
    body: &'a (dyn Fn(usize, u64) + Sync),
    taken: AtomicU64,
    checked: AtomicU64,
    ended: AtomicU64,
    errno_on_entry: i32,
    /// What each task that has ended left in `errno`.
    errnos: [AtomicI32; MOST_TASKS],
}

/// The schedule that has the team, the thread in each of its tasks, and a bit for each such task.
static RUNNING: AtomicPtr<Schedule> = AtomicPtr::new(ptr::null_mut());
static RUNNERS: [AtomicUsize; MOST_TASKS] = [const { AtomicUsize::new(0) }; MOST_TASKS];
static UNDER_WAY: AtomicU64 = AtomicU64::new(0);

/// Calls `body(worker, task)` for each turn, and leaves `errno` as their own order would.
pub fn run(turns: &[Turn], threads: u64, body: impl Fn(usize, u64) + Sync) {
    let may_recover = turns.iter().any(Turn::may_fail) && catches_abort();
    let Some(team) = (threads > 1 && !may_recover).then(Team::try_take).flatten() else {
        return (0..turns.len() as u64).for_each(|task| body(0, task));
    };
    let (taken, checked, ended) = Default::default();
    let (errno_on_entry, errnos) = (errno::get(), [const { AtomicI32::new(0) }; MOST_TASKS]);
    let schedule = Schedule { turns, body: &body, taken, checked, ended, errno_on_entry, errnos };
    RUNNING.store(ptr::from_ref(&schedule).cast_mut().cast(), Relaxed);
    team.run(threads as usize, &|worker| {
        schedule.serve(worker, |it| worker == 0 || it.is_on_caller == 0);
    });
    errno::set(schedule.errno_before(turns.len()));
}

/// A handler might jump out of a failed `assert`, which only the calling thread can do.
fn catches_abort() -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: the call only fills in `action`, of which all zeros are a valid value.
    unsafe {
        libc::sigaction(libc::SIGABRT, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction != libc::SIG_DFL
    }
}

fn this_thread() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// Lends out the schedule and the task that this thread is in, if there is one. Of several, the
/// earliest is the innermost.
fn with_own_task(visit: impl FnOnce(&Schedule, usize)) {
    let mut tasks = UNDER_WAY.load(Relaxed);
    while tasks != 0 {
        let task = tasks.trailing_zeros() as usize;
        if RUNNERS[task].load(Relaxed) == this_thread() {
            // SAFETY: only this thread writes its name there, for as long as it is in that task of
            // the running schedule, which outlasts its tasks.
            return visit(unsafe { &*RUNNING.load(Relaxed) }, task);
        }
        tasks &= tasks - 1;
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parac_checked_3(last_check: u64) {
    with_own_task(|schedule, task| {
        if schedule.turns.iter().any(|it| (it.task, it.last_check) == (task as u64, last_check)) {
            schedule.checked.fetch_or(1 << task, Relaxed);
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn __parac_failing_3() {
    with_own_task(|schedule, task| {
        let (own_errno, earlier) = (errno::get(), (1 << task) - 1);
        // No statement tells one worker from another.
        schedule.serve(0, |it| it.task < task as u64);
        await_some(|| (schedule.ended.load(Acquire) & earlier == earlier).then_some(()));
        sanitizer::acquire(&schedule.ended);
        errno::set(if own_errno == 0 { schedule.errno_before(task) } else { own_errno });
    });
}

fn await_some<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let mut looks = 0_u32;
    loop {
        match look() {
            Some(found) => return found,
            None if looks < LOOKS_BEFORE_NAPS => rustix::thread::sched_yield(),
            None => _ = nanosleep(&NAP),
        }
        looks = looks.saturating_add(1);
    }
}

impl Schedule<'_> {
    /// Runs tasks of the chosen turns until all of those are taken.
    fn serve(&self, worker: usize, is_chosen: impl Fn(&Turn) -> bool) {
        while let Some(task) = self.take(&is_chosen) {
            let (at, bit) = (task as usize, 1 << task);
            RUNNERS[at].store(this_thread(), Relaxed);
            UNDER_WAY.fetch_or(bit, Relaxed);
            errno::set(0);
            (self.body)(worker, task);
            self.errnos[at].store(errno::get(), Relaxed);
            UNDER_WAY.fetch_and(!bit, Relaxed);
            RUNNERS[at].store(0, Relaxed);
            sanitizer::release(&self.ended);
            self.ended.fetch_or(bit, Release);
        }
    }

    fn take(&self, is_chosen: impl Fn(&Turn) -> bool) -> Option<u64> {
        await_some(|| {
            let (taken, ended) = (self.taken.load(Relaxed), self.ended.load(Acquire));
            let checked = self.checked.load(Relaxed) | ended;
            let is_open = |it: &&Turn| taken >> it.task & 1 == 0 && is_chosen(it);
            let mut open = self.turns.iter().filter(is_open).peekable();
            if open.peek().is_none() {
                return Some(None);
            }
            let in_doubt =
                self.turns.iter().filter(|it| it.may_fail() && checked >> it.task & 1 == 0);
            let first_doubt = in_doubt.map(|it| it.task).min().unwrap_or(u64::MAX);
            let own = open.clone().filter(|it| it.is_on_caller != 0);
            let last_allowed = own.map(|it| it.task.max(first_doubt)).min().unwrap_or(u64::MAX);
            let ready = open.filter(|it| it.waits & !ended == 0 && it.trusts & !checked == 0);
            let allowed = ready.filter(|it| it.task <= last_allowed);
            // What only the caller can run comes first, since others may wait for it.
            let task = allowed.min_by_key(|it| (it.task > first_doubt, it.is_on_caller == 0))?.task;
            let is_first = self.taken.fetch_or(1 << task, Relaxed) >> task & 1 == 0;
            sanitizer::acquire(&self.ended);
            is_first.then_some(Some(task))
        })
    }

    /// As the tasks before this one left it. They must have ended.
    fn errno_before(&self, task: usize) -> i32 {
        let left = self.errnos[..task].iter().map(|it| it.load(Relaxed));
        left.rev().find(|&it| it != 0).unwrap_or(self.errno_on_entry)
    }
}
