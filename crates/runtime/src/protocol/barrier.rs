//! A barrier is a count of all arrivals so far. Round `r` is over when it reaches `(r + 1) * n`, so
//! nothing is reset, and passing costs one addition and a look at the same cache line.
//!
//! One who tires of looking sets the count's low bit, under the lock, and enlists if the round is
//! still not over. Both that and the last arrival change the one word, so one sees the other.

use super::inbox::Waiter;
use super::list::List;
use super::spin::Spin;
use crate::sync::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

const ENLISTED: u64 = 1;
const ARRIVAL: u64 = 2;

pub struct Barrier {
    count: AtomicU64,
    waiters: Spin<List<Waiter>>,
}

impl Barrier {
    pub const fn new() -> Self {
        Self { count: AtomicU64::new(0), waiters: Spin::new(List::EMPTY) }
    }

    pub fn arrivals(&self) -> u64 {
        self.count.load(Acquire) / ARRIVAL
    }

    /// `goal` ends this round, and the round before must be over. Returns whether this one now is.
    pub fn arrive(&self, goal: u64) -> bool {
        let before = self.count.fetch_add(ARRIVAL, AcqRel);
        let is_last = before / ARRIVAL + 1 == goal;
        if is_last && before & ENLISTED != 0 {
            let mut waiters = self.waiters.lock();
            self.count.fetch_and(!ENLISTED, Relaxed);
            let all = waiters.take();
            drop(waiters);
            all.drain().for_each(Waiter::wake);
        }
        is_last
    }

    /// Whether the waiter was kept. The end of any round wakes it, so it must then look again.
    pub fn enlist(&self, goal: u64, waiter: &'static Waiter) -> bool {
        let mut waiters = self.waiters.lock();
        let must_wait = self.count.fetch_or(ENLISTED, AcqRel) / ARRIVAL < goal;
        if must_wait {
            waiters.push(waiter);
        }
        must_wait
    }
}
