//! Whether a schedule pays on the ranks. It has an account, as a loop has. Times are in nanoseconds.

use super::leg::Leg;
use super::needs::Usage;
use super::{Journey, Tasks, members};
use crate::machine::Fact;
use crate::ranks::speed;
use crate::resident::cost::{CYCLES_PER_NANOSECOND, GUARDING, PLANNING, time_of};
use crate::resident::directory::HOST;
use crate::resident::host;
use crate::resident::spans::Spans;
use crate::statements::MOST_TASKS;

/// That of the longest chain among some statements, or of their even part on some threads.
fn time(journey: &Journey, tasks: Tasks, threads: i64) -> i64 {
    let (mut ends, mut all) = ([0_i64; MOST_TASKS], 0_i64);
    for task in members(tasks) {
        let own = journey.cycles(task) / CYCLES_PER_NANOSECOND;
        let start = members(journey.itinerary.turn(task).waits).map(|it| ends[it]).max();
        ends[task] = start.unwrap_or(0).saturating_add(own);
        all = all.saturating_add(own);
    }
    ends.into_iter().fold(all / threads, i64::max)
}

fn spans(leg: &Leg, tasks: Tasks, passes: fn(Usage) -> bool) -> Spans {
    leg.items_of(tasks).filter(|it| passes(it.usage)).map(|it| it.span).collect()
}

/// The bytes that pass from rank to rank within a leg, wherever the data was before.
fn passed(leg: &Leg) -> usize {
    let mut bytes = 0;
    for (at, phase) in leg.phases.iter().enumerate() {
        for (rank, &tasks) in phase {
            let others = leg.phases[..at].iter().flatten().filter(|it| it.0 != rank);
            let written = spans(leg, others.fold(0, |all, it| all | it.1), |it| it == Usage::Write);
            bytes += spans(leg, tasks, |_| true).and(&written).bytes();
        }
    }
    bytes
}

/// `threads` are those that it would have on the host. Only its first leg is known before it runs,
/// so all else counts as serial.
pub(super) fn pays(journey: &Journey, threads: i64) -> bool {
    let (all, own_threads) = (journey.open(), Fact::Threads.get());
    let alone = time(journey, all, threads.clamp(1, own_threads));
    if alone - time(journey, all, i64::MAX) <= GUARDING {
        return false;
    }
    let (leg, speed) = (Leg::next(journey), speed::measured());
    let round_trip = 2 * speed.latency_nanoseconds as i64;
    let phases = leg.phases.iter().map(|shares| {
        let slowest = shares.values().map(|&it| time(journey, it, own_threads)).max();
        slowest.unwrap_or(0).saturating_add(round_trip + shares.len() as i64 * PLANNING)
    });
    let rest = time(journey, all & !leg.tasks, 1);
    let extra = round_trip + GUARDING + time_of(passed(&leg), speed);
    let saving = alone - phases.chain([extra]).fold(rest, i64::saturating_add);
    let lacking = |rank, tasks| {
        let spans = spans(&leg, tasks, |_| true);
        host::with(|it| it.lacking_bytes(rank, &spans)).unwrap_or(0)
    };
    // What the host fetches for one run, the next will want back.
    let gain = saving + 2 * time_of(lacking(HOST, leg.tasks), speed);
    let moved = || leg.phases.iter().flatten().map(|(&rank, &tasks)| lacking(rank, tasks)).sum();
    gain > 0 && journey.itinerary.history.approves(gain - time_of(moved(), speed), saving)
}
