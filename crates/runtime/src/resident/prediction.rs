//! Simulated ranks. The host runs each loop alone, and the real directory plans the transfers, but
//! they only advance clocks. A share takes its part of the loop's measured time; the host's planning
//! and serial code take as long as they really do.

use super::cuts::Layout;
use super::directory::HOST;
use super::ledger::Reading;
use super::orders::Runner;
use super::phase::{Phase, Transfer};
use super::sample;
use crate::environment::complain;
use crate::pool::simulator::{Costs, NANOSECOND};
use crate::ranks::speed::Speed;
use crate::stats::{self, Event, Quotient};
use alloc::vec;
use alloc::vec::Vec;

const SECOND: u64 = 1_000_000_000 * NANOSECOND;
/// What it takes a rank to send or receive any message.
const HANDLING: u64 = 200 * NANOSECOND;

/// Times are in picoseconds.
pub struct Prediction {
    costs: Costs,
    sample_cycles: Option<i64>,
    clocks: Vec<u64>,
    /// The time used up to here has been accounted for.
    settled: u64,
    /// The loop that is being planned, and how long all of it took.
    measured: Option<(Layout, u64)>,
    /// The sum of those times.
    worked: u128,
}

/// This thread's own, so that a busy machine changes little.
fn time_used() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the clock exists, so the call fills in the time.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * SECOND + time.tv_nsec as u64 * NANOSECOND
}

impl Prediction {
    pub fn new(ranks: usize) -> Self {
        Self {
            costs: Costs::from_environment(),
            sample_cycles: sample::cycles(),
            clocks: vec![0; ranks],
            settled: time_used(),
            measured: None,
            worked: 0,
        }
    }

    pub fn reading(&mut self) -> Reading {
        self.clocks[HOST] += self.lap();
        let [now, worked] = [self.clocks[HOST].into(), self.worked];
        let [now, worked] = [now, worked].map(|it| (it / u128::from(NANOSECOND)) as i64);
        Reading { now, worked }
    }

    pub fn speed(&self) -> Speed {
        const MEGABYTE: u64 = 1_000_000;
        Speed {
            latency_nanoseconds: self.costs.latency / NANOSECOND,
            bytes_per_microsecond: MEGABYTE * 1000 * NANOSECOND
                / self.costs.of_bytes(MEGABYTE as usize),
        }
    }

    fn lap(&mut self) -> u64 {
        let before = core::mem::replace(&mut self.settled, time_used());
        self.settled - before
    }

    /// Runs the loop, after `open` has made its pages accessible.
    pub fn measure(&mut self, layout: Layout, runner: &mut Runner, open: impl FnOnce()) {
        let Layout { code, bounds, .. } = layout;
        self.clocks[HOST] += self.lap();
        open();
        let time = if let Some(cycles) = self.sample_cycles {
            // The first run faults in the pages that a real rank would have had.
            let share = sample::of(&layout, cycles);
            runner.run_interior(share);
            self.lap();
            runner.run_interior(share);
            scaled(self.lap(), sweeps_of(&layout), code.effort(share, bounds.busy)[0])
        } else {
            self.lap();
            runner.run_whole(code.padded(bounds.whole));
            self.lap()
        };
        (self.measured, self.worked) = (Some((layout, time)), self.worked + u128::from(time));
    }

    pub fn carry_out(&mut self, phase: &Phase) {
        self.clocks[HOST] += self.lap();
        let mut has_orders = vec![false; self.clocks.len()];
        let ends = phase.transfers.iter().flat_map(|it| [it.from, it.to]);
        ends.chain(phase.tasks.iter().map(|it| it.rank)).for_each(|it| has_orders[it] = true);
        for rank in (HOST + 1..has_orders.len()).filter(|&it| has_orders[it]) {
            self.clocks[HOST] += HANDLING;
            self.clocks[rank] = self.clocks[rank].max(self.clocks[HOST] + self.costs.latency);
        }
        (0..phase.times).for_each(|_| self.carry_out_once(phase));
        self.lap();
    }

    fn carry_out_once(&mut self, phase: &Phase) {
        let (stages, halos) = phase.stages();
        stages.for_each(|it| self.clocks = self.arrivals(it));
        let halos = self.arrivals(halos);
        let Some((layout, whole)) = self.measured else { return };
        for task in &phase.tasks {
            let effort = layout.code.effort(task.share, layout.bounds.busy);
            let [interior, edges] = effort.map(|it| scaled(whole, it, sweeps_of(&layout)));
            self.clocks[task.rank] =
                (self.clocks[task.rank] + interior).max(halos[task.rank]) + edges;
        }
    }

    /// When each rank has sent and received its part. It does each one message at a time.
    fn arrivals(&self, transfers: &[Transfer]) -> Vec<u64> {
        let (mut sent, mut received) = (self.clocks.clone(), self.clocks.clone());
        for message in transfers.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to)) {
            let (from, to) = (message[0].from, message[0].to);
            let bytes: usize = message.iter().map(|it| it.span.bytes()).sum();
            stats::count(Event::Message);
            stats::add(Event::Byte, bytes as u64);
            let time = HANDLING + self.costs.of_bytes(bytes);
            received[to] = received[to].max(sent[from] + self.costs.latency) + time;
            sent[from] += time;
        }
        sent.into_iter().zip(received).map(|(sent, received)| sent.max(received)).collect()
    }

    /// The host asks each element for its results, and takes them in.
    pub fn conclude(&mut self) {
        if let Some((Layout { ranks: ranks @ 2.., .. }, _)) = self.measured.take() {
            let last = self.clocks.iter().max().copied().unwrap_or(0);
            self.clocks[HOST] = last + 2 * (self.costs.latency + (ranks as u64 - 1) * HANDLING);
        }
    }

    pub fn report(&mut self) {
        let seconds = Quotient::<6>(self.clocks[HOST] + self.lap(), SECOND);
        let (ranks, caveat) = (self.clocks.len(), ", from samples, so the results are meaningless");
        let caveat = if self.sample_cycles.is_some() { caveat } else { "" };
        complain(format_args!("simulated {ranks} ranks: {seconds} virtual seconds{caveat}"));
    }
}

/// Over one row each.
fn sweeps_of(layout: &Layout) -> i64 {
    layout.bounds.busy.length() * layout.bounds.whole.steps.length()
}

fn scaled(time: u64, times: i64, over: i64) -> u64 {
    (u128::from(time) * times as u128 / over.max(1) as u128) as u64
}
