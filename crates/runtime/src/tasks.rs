//! Independent iterations.
//!
//! The indexes are dealt into one contiguous share for each participant, the same at every call, so
//! that a loop inside a time loop finds its data in the same caches. A participant that has emptied
//! its own share takes from the others', which also covers those of workers that never came.

use crate::pool::team::{self, Team};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// A claim takes this fraction of what is left of a share: few claims, and a fine-grained end.
const CLAIM_DIVISOR: u64 = 32;

/// A few times what starting and ending a thread takes, so that a short program never does.
const CYCLES_BEFORE_WORKERS: u64 = 3_000_000;

/// False while the workers have another job. Racing callers may lose each other's work, which only delays the start.
pub fn pays_for_workers(cycles: u64) -> bool {
    static SO_FAR: AtomicU64 = AtomicU64::new(0);
    let before = SO_FAR.load(Relaxed);
    if before < CYCLES_BEFORE_WORKERS {
        SO_FAR.store(before + cycles, Relaxed);
    }
    before + cycles >= CYCLES_BEFORE_WORKERS && !team::is_busy()
}

/// Calls `body(worker, index)` for each index below `count`.
pub fn run(count: u64, threads: u64, body: impl Fn(usize, u64) + Sync + Copy) {
    for first in 0..count {
        let participants = threads.min(count - first);
        if participants > 1
            && let Some(team) = Team::try_take()
        {
            return share(team, participants, count - first, move |worker, index| {
                body(worker, first + index);
            });
        }
        body(0, first);
    }
}

fn share(mut team: Team, participants: u64, count: u64, body: impl Fn(usize, u64) + Sync) {
    let (shortest, longer) = (count / participants, count % participants);
    let claimed = team.counters(shortest + 1);
    let participants = participants as usize;
    team.run(participants, &move |worker| {
        for owner in (worker..participants).chain(0..worker) {
            let start = owner as u64 * shortest + longer.min(owner as u64);
            let length = shortest + u64::from((owner as u64) < longer);
            let claim_end = |from: u64| from + (length - from).div_ceil(CLAIM_DIVISOR);
            while let Some(from) = claimed.advance(owner, |at| (at < length).then(|| claim_end(at)))
            {
                (from..claim_end(from)).for_each(|offset| body(worker, start + offset));
            }
        }
    });
}
