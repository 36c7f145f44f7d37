//! The statements of a schedule, each after those that it waits for.
//!
//! A free participant takes the first statement of the list that is ready. Every statement waits
//! only for earlier ones of the source, so the earliest unfinished one is always ready or running.
//! The caller stays until all are taken, so none is left to a worker that never came.

use crate::errno::{self, Record};
use crate::pool::team::Team;
use crate::sanitizer;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use rustix::thread::{Timespec, nanosleep};

const LOOKS_BEFORE_NAPS: u32 = 256;
const NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000 };

#[repr(C)]
pub struct Turn {
    task: u64,
    /// A bit for each task that must have ended.
    waits: u64,
    is_on_caller: u64,
}

struct Schedule<'a> {
    turns: &'a [Turn],
    taken: AtomicU64,
    ended: AtomicU64,
    errno: Record,
}

// SAFETY: the record has a lock of its own.
unsafe impl Sync for Schedule<'_> {}

/// Calls `body(worker, task)` for each turn, and leaves `errno` as their own order would.
pub fn run(turns: &[Turn], threads: u64, body: impl Fn(usize, u64) + Sync) {
    let Some(team) = (threads > 1).then(Team::try_take).flatten() else {
        return (0..turns.len() as u64).for_each(|task| body(0, task));
    };
    let (taken, ended) = Default::default();
    let mut schedule = Schedule { turns, taken, ended, errno: Record::keep() };
    let shared = &schedule;
    team.run(threads as usize, &|worker| {
        while let Some(task) = shared.take(worker) {
            errno::set(0);
            body(worker, task);
            if errno::get() != 0 {
                shared.errno.report(&[task as i64]);
            }
            sanitizer::release(&shared.ended);
            shared.ended.fetch_or(1 << task, Release);
        }
    });
    schedule.errno.settle();
}

impl Schedule<'_> {
    /// Waits for a task. None when none is left that this participant may run.
    fn take(&self, worker: usize) -> Option<u64> {
        for looks in 0_u64.. {
            let (taken, ended) = (self.taken.load(Relaxed), self.ended.load(Acquire));
            let is_open =
                |it: &&Turn| taken >> it.task & 1 == 0 && (worker == 0 || it.is_on_caller == 0);
            let mut open = self.turns.iter().filter(is_open).peekable();
            open.peek()?;
            // What only the caller can run comes first, since others may wait for it.
            let ready =
                open.filter(|it| it.waits & !ended == 0).min_by_key(|it| it.is_on_caller == 0);
            match ready.map(|it| it.task) {
                Some(task) if self.taken.fetch_or(1 << task, Relaxed) >> task & 1 == 0 => {
                    sanitizer::acquire(&self.ended);
                    return Some(task);
                }
                Some(_) => {}
                None if looks < LOOKS_BEFORE_NAPS.into() => rustix::thread::sched_yield(),
                None => _ = nanosleep(&NAP),
            }
        }
        None
    }
}
