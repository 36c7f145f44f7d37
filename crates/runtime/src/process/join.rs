//! Waiting for a number of processes that may still grow.

use crate::distant::coherence;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::inbox::Waiter;
use crate::protocol::list::lend;
use crate::{float, sanitizer};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicU32, AtomicUsize};

pub struct Join {
    /// The unfinished, and the one who will wait. Whoever takes it to zero has all their stores.
    pending: AtomicUsize,
    /// Floating-point flags that they raised.
    raised: AtomicU32,
    waiter: Waiter,
}

impl Join {
    pub fn new(task: &Task) -> Self {
        Self { pending: AtomicUsize::new(1), raised: AtomicU32::new(0), waiter: task.waiter() }
    }

    pub fn add(&self) {
        self.pending.fetch_add(1, Relaxed);
    }

    /// A process's last act on its own stack.
    pub fn hand_back(&self, inherited: float::Environment) {
        self.raise(float::flags() & !inherited.flags());
        sanitizer::release(self);
    }

    pub fn raise(&self, flags: u32) {
        if flags != 0 && flags & !self.raised.load(Relaxed) != 0 {
            self.raised.fetch_or(flags, Relaxed);
        }
    }

    /// For one that nobody waits for.
    pub fn is_idle(&self) -> bool {
        self.pending.load(Acquire) == 1
    }

    /// After this, the join may be gone.
    pub fn finish(&self) {
        if self.pending.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: the task is in `wait`, or on its way there.
            unsafe { lend(&self.waiter) }.wake();
        }
    }

    pub fn wait(&self, task: &'static Task, reason: Reason, site: Site) {
        if self.pending.load(Acquire) > 1 && self.pending.fetch_sub(1, AcqRel) > 1 {
            task.as_bystander(|| task.wait(&self.waiter, reason, site));
        }
        sanitizer::acquire(self);
        coherence::acquire();
        match self.raised.load(Relaxed) {
            0 => {}
            flags => float::raise(flags),
        }
    }
}
