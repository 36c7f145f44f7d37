//! Simulated ranks. The host runs each loop alone, and the real directory plans the transfers, but
//! they only advance clocks. A share takes its part of the loop's measured time; the host's planning
//! and serial code take as long as they really do.

use super::cuts::Layout;
use super::directory::HOST;
use super::phase::{Phase, Urgency};
use crate::environment::complain;
use crate::pool::simulator::{Costs, NANOSECOND};
use crate::ranks::speed::Speed;
use crate::stats::{self, Event, Quotient};
use alloc::vec;
use alloc::vec::Vec;

const SECOND: u64 = 1_000_000_000 * NANOSECOND;

/// Times are in picoseconds.
pub struct Prediction {
    costs: Costs,
    clocks: Vec<u64>,
    /// The time used up to here has been accounted for.
    settled: u64,
    /// The loop that is being planned, and how long all of it took.
    measured: Option<(Layout, u64)>,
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
            clocks: vec![0; ranks],
            settled: time_used(),
            measured: None,
        }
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

    pub fn measure(&mut self, layout: Layout, run: impl FnOnce()) {
        self.clocks[HOST] += self.lap();
        run();
        self.measured = Some((layout, self.lap()));
    }

    pub fn carry_out(&mut self, phase: &Phase) {
        self.clocks[HOST] += self.lap();
        let ordered = self.clocks[HOST] + self.costs.latency;
        self.clocks[1..].iter_mut().for_each(|it| *it = ordered.max(*it));
        self.clocks = self.arrivals(phase, Urgency::First);
        let halos = self.arrivals(phase, Urgency::ForEdges);
        for task in &phase.tasks {
            let Some((Layout { code, bounds, .. }, whole)) = self.measured else { break };
            let all = bounds.busy.length() as u128 * bounds.whole.steps.length() as u128;
            let [interior, edges] = code
                .effort(task.share, bounds.busy)
                .map(|it| (u128::from(whole) * it as u128 / all.max(1)) as u64);
            self.clocks[task.rank] =
                (self.clocks[task.rank] + interior).max(halos[task.rank]) + edges;
        }
        self.lap();
    }

    /// When each rank has sent and received its part. It sends one message at a time.
    fn arrivals(&self, phase: &Phase, urgency: Urgency) -> Vec<u64> {
        let (mut links, mut done) = (self.clocks.clone(), self.clocks.clone());
        let messages =
            phase.transfers.chunk_by(|a, b| (a.urgency, a.from, a.to) == (b.urgency, b.from, b.to));
        for message in messages.filter(|it| it[0].urgency == urgency) {
            let (from, to) = (message[0].from, message[0].to);
            let bytes: usize = message.iter().map(|it| it.span.bytes()).sum();
            stats::count(Event::Message);
            stats::add(Event::Byte, bytes as u64);
            links[from] += self.costs.of_bytes(bytes);
            done[from] = done[from].max(links[from]);
            done[to] = done[to].max(links[from] + self.costs.latency);
        }
        done
    }

    pub fn conclude(&mut self) {
        if self.measured.take().is_some() {
            let last = self.clocks.iter().max().copied().unwrap_or(0);
            self.clocks[HOST] = last + self.costs.latency;
        }
    }

    pub fn report(&mut self) {
        let seconds = Quotient::<6>(self.clocks[HOST] + self.lap(), SECOND);
        complain(format_args!("simulated {} ranks: {seconds} virtual seconds", self.clocks.len()));
    }
}
