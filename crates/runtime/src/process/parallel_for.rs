//! A `parallel_for` whose iterations may wait.
//!
//! One process for each thread claims runs of iterations. When an iteration has to wait, the rest of
//! its run passes to a new process. So only a waiting iteration costs a stack, and none holds up another.

use super::creation::Process;
use super::join::Join;
use super::region::{Crew, Place};
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::list::lend;
use crate::protocol::locks::Owner;
use crate::protocol::spin::Padded;
use crate::{float, sanitizer};
use core::ffi::c_void;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// A claim takes this fraction of a thread's share of what is left: few claims, and a fine end.
const CLAIM_DIVISOR: u64 = 8;

pub type Body = extern "C" fn(*mut c_void, i64);

pub struct Loop {
    count: u64,
    threads: u64,
    body: Body,
    context: *mut c_void,
    pub site: Site,
    pub place: Place,
    pub caller: &'static Owner,
    pub float: float::Environment,
    pub(super) join: Join,
    claimed: Padded<AtomicU64>,
}

/// The duty to run these iterations, and then to claim more.
#[derive(Clone, Copy)]
pub struct Iterations {
    pub of: &'static Loop,
    next: u64,
    end: u64,
}

pub fn run(count: u64, body: Body, context: *mut c_void, site: Site) {
    let task = Task::current();
    crate::distant::coherence::release_here();
    let crew = Crew::gather(task, count);
    let whole = Loop {
        count,
        threads: crew.size.into(),
        body,
        context,
        site,
        place: task.place.get(),
        caller: &task.owner,
        float: float::Environment::with_all_flags(),
        join: Join::new(task),
        claimed: Padded(AtomicU64::new(0)),
    };
    // SAFETY: the join below outlasts every process that has it.
    let of = unsafe { lend(&whole) };
    sanitizer::release(&of.claimed);
    for member in 0..count.min(of.threads) as u32 {
        let thread = crew.member(member, task.host);
        Process::offer_iterations(Iterations { of, next: 0, end: 0 }, task, thread);
    }
    of.join.wait(task, Reason::Iterations, site);
    Crew::dismiss(task);
}

impl Iterations {
    pub(super) fn run(self, task: &Task) {
        sanitizer::acquire(&self.of.claimed);
        task.iterations.set(Some(self));
        while let Some(run) = task.iterations.get().and_then(Self::or_more) {
            task.iterations.set(Some(Self { next: run.next + 1, ..run }));
            (run.of.body)(run.of.context, run.next as i64);
        }
    }

    fn or_more(self) -> Option<Self> {
        if self.next < self.end {
            return Some(self);
        }
        let Loop { count, threads, .. } = *self.of;
        let end_from = |start: u64| start + (count - start).div_ceil(threads * CLAIM_DIVISOR);
        let claim = |start| (start < count).then(|| end_from(start));
        let next = self.of.claimed.fetch_update(Relaxed, Relaxed, claim).ok()?;
        Some(Self { next, end: end_from(next), ..self })
    }

    pub fn pass_on(self, from: &Task) {
        if self.next < self.end || self.of.claimed.load(Relaxed) < self.of.count {
            Process::offer_iterations(self, from, from.scheduler);
        }
    }
}
