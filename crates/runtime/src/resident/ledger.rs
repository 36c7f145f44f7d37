//! What the ranks have really saved, by the clock. Times are in nanoseconds.
//!
//! The cost model sees one loop at a time, so it misses loops that keep taking an array from each
//! other, and a busy node or network. When the losses exceed what moving the data out and home
//! could explain, the loops that ran meanwhile rest on the host, for longer each time.

use super::cost::{History, time_of};
use crate::ranks::speed::Speed;
use alloc::collections::BTreeMap;
use core::{mem, ptr};

/// A loss that is borne however small the arrays are.
const LEAST_LIMIT: i64 = 2_000_000;
/// It takes this many losses, so that one delay decides nothing.
const FEWEST_LOSSES: i64 = 3;
/// This part of the savings may be lost again.
const CREDIT_DIVISOR: i64 = 4;
/// The first rest lasts this many times the limit, and each is `REST_GROWTH` times the one before.
const FIRST_REST: i64 = 16;
const REST_GROWTH: i64 = 4;

/// The host's clock, and the time that all ranks have spent in shares.
#[derive(Clone, Copy)]
pub struct Reading {
    pub now: i64,
    pub worked: i64,
}

#[derive(Default)]
struct Rest {
    length: i64,
    until: i64,
}

/// Loops are known by the addresses of their histories.
#[derive(Default)]
pub struct Ledger {
    balance: i64,
    /// Those that have run since it was last above 0, each with the time to move its data.
    debtors: BTreeMap<usize, i64>,
    rests: BTreeMap<usize, Rest>,
}

fn key(history: &History) -> usize {
    ptr::from_ref(history).addr()
}

impl Ledger {
    /// Before a loop runs on the ranks.
    pub fn lend(&mut self, history: &History, bytes: usize, speed: Speed) {
        if self.balance > 0 {
            self.debtors.clear();
        }
        self.debtors.insert(key(history), time_of(bytes, speed));
    }

    /// After a loop, or a fetch for serial code.
    pub fn enter(&mut self, before: Reading, after: Reading) {
        if self.debtors.is_empty() {
            return;
        }
        let limit = LEAST_LIMIT + 2 * self.debtors.values().sum::<i64>();
        self.balance += match (after.worked - before.worked) - (after.now - before.now) {
            saving @ 0.. if self.balance > 0 => saving / CREDIT_DIVISOR,
            saving => saving.max(-limit / FEWEST_LOSSES - 1),
        };
        if self.balance < -limit {
            self.balance = 0;
            for debtor in mem::take(&mut self.debtors).into_keys() {
                let rest = self.rests.entry(debtor).or_default();
                rest.length = rest.length.saturating_mul(REST_GROWTH).max(FIRST_REST * limit);
                rest.until = after.now.saturating_add(rest.length);
            }
        }
    }

    /// Whether a run that would end at this time on the host is to stay there.
    pub fn is_resting(&self, history: &History, end: impl FnOnce() -> i64) -> bool {
        self.rests.get(&key(history)).is_some_and(|it| end() < it.until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: i64 = 1_000_000;

    /// The runs on the ranks among 10,000 steps of two loops that take 1 ms each on the host.
    fn tours(time_on_ranks: impl Fn(usize, usize) -> i64) -> usize {
        let speed = Speed { latency_nanoseconds: 1000, bytes_per_microsecond: 10_000 };
        let (loops, mut ledger) = ([History::new(), History::new()], Ledger::default());
        let (mut clock, mut tours) = (Reading { now: 0, worked: 0 }, 0);
        for (step, at) in (0..10_000).flat_map(|it| [(it, 0), (it, 1)]) {
            let before = clock;
            if ledger.is_resting(&loops[at], || clock.now + MILLISECOND) {
                clock.now += MILLISECOND;
                continue;
            }
            ledger.lend(&loops[at], 1 << 20, speed);
            clock.now += time_on_ranks(step, at);
            clock.worked += MILLISECOND;
            ledger.enter(before, clock);
            tours += 1;
        }
        tours
    }

    #[test]
    fn only_lasting_losses_keep_loops_on_the_host() {
        assert!(tours(|_, _| 2 * MILLISECOND) < 50);
        assert!(
            (10_000..12_000)
                .contains(&tours(|step, _| MILLISECOND * (1 + step / 5000 * 3) as i64 / 2))
        );
        // One loop makes up for the other.
        assert_eq!(tours(|_, at| [MILLISECOND / 2, MILLISECOND * 5 / 4][at]), 20_000);
        let with_delays = |step, _| if step % 100 == 0 { 9 * MILLISECOND } else { MILLISECOND / 2 };
        assert_eq!(tours(with_delays), 20_000);
    }
}
