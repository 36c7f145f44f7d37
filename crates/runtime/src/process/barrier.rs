//! `parac_barrier`. A processor's first call belongs to the first round and its second to the
//! second, even when two of its processes make them.

use super::interrupt;
use crate::distant::{self, coherence, deputy};
use crate::goal::dispatch::Elements;
use crate::pool::simulator;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::list::lend;
use crate::{ranks, sanitizer};
use core::ptr;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Of one processor.
#[derive(Default)]
pub struct Rounds {
    entered: AtomicU64,
    /// At least this many are over, which it can thus know without looking at the shared count.
    passed: AtomicU64,
}

impl Rounds {
    /// Gives the round that this arrival belongs to.
    pub fn enter(&self) -> u64 {
        self.entered.fetch_add(1, Relaxed)
    }
}

pub fn pass(site: Site) {
    let task = Task::current();
    let place = task.place.get();
    let (barrier, size) = (&place.region.barrier.0, place.region.size);
    if place.region.join().is_none() || size == 0 {
        return interrupt::poll(task);
    }
    if ranks::is_element() && place.region.spread.get().is_some() {
        return distant::barrier::pass(task, site);
    }
    coherence::release_here();
    let wait_for = |goal: u64| {
        while !task.linger(|| barrier.arrivals() >= goal) {
            let waiter = task.waiter();
            // SAFETY: if it is kept, it is waited for.
            if barrier.enlist(goal, unsafe { lend(&waiter) }) {
                task.wait(&waiter, Reason::Barrier { barrier, goal, of: size }, site);
            }
        }
    };
    let rounds = &place.region.station(place.processor, &task.scheduler.heap).rounds;
    let round = rounds.enter();
    if rounds.passed.load(Acquire) < round {
        wait_for(round * u64::from(size));
    }
    // One who is late to leave a round must not seem to follow those who have entered the next.
    let key = ptr::from_ref(barrier).cast::<u64>().wrapping_add(round as usize % 2);
    let goal = (round + 1) * u64::from(size);
    sanitizer::release(key);
    match barrier.arrive(goal) {
        true => deputy::attend(),
        false => wait_for(goal),
    }
    coherence::acquire();
    sanitizer::acquire(key);
    // On a network, arrivals combine in a tree.
    simulator::running().inspect(|it| it.stall(size.min(it.count()).ilog2(), 0));
    rounds.passed.store(round + 1, Release);
    interrupt::poll(task);
}
