//! Finding that no rank can ever go on.
//!
//! A host that has nothing to do asks each element whether it has nothing either, and how many
//! messages it has sent and received. Only a message can end such a rest. So if two rounds in a row
//! find all at rest, with the same totals and as many received as sent, none was on its way between.

use super::{call, deputy, process};
use crate::environment::complain;
use crate::pool::deadlock;
use crate::protocol::spin::Spin;
use crate::ranks::{self, Arrival, HOST, Message, ending};
use alloc::string::String;
use core::fmt::Write;
use core::sync::atomic::AtomicI64;
use core::sync::atomic::Ordering::Relaxed;

/// The waits of this many elements are listed.
const MOST_LISTED: usize = 16;

/// The courier and MPI's.
static OWN_THREADS: AtomicI64 = AtomicI64::new(0);

#[derive(Clone, Copy, PartialEq)]
struct Tally {
    sent: u64,
    received: u64,
    is_at_rest: bool,
    /// Whether someone waits for what another thread of the host's program could bring about.
    has_hope: bool,
}

struct Rounds {
    missing: u32,
    /// The host's part of the current one.
    own: Option<Tally>,
    current: Option<Tally>,
    previous: Option<Tally>,
}

static ROUNDS: Spin<Rounds> =
    Spin::new(Rounds { missing: 0, own: None, current: None, previous: None });

pub(super) fn start() {
    OWN_THREADS.store(deadlock::threads_in_process().map_or(0, |all| all - 1), Relaxed);
}

pub fn own_threads() -> i64 {
    if ranks::are_on() { OWN_THREADS.load(Relaxed) } else { 0 }
}

impl Tally {
    /// No handler may be running but the caller.
    fn take() -> Self {
        let is_at_rest =
            !process::has_unreported() && !deputy::any_is_woken() && deadlock::is_at_rest();
        let (sent, received) = ranks::traffic();
        Self { sent, received, is_at_rest, has_hope: deadlock::awaits_outsiders() }
    }
}

#[derive(Clone, Copy)]
struct Count;

impl Message for Count {
    const IS_ASIDE: bool = true;
    fn arrive(self, _: Arrival) {
        ranks::send(HOST, Tally::take(), &[]);
    }
}

impl Message for Tally {
    const IS_ASIDE: bool = true;
    fn arrive(self, _: Arrival) {
        let mut rounds = ROUNDS.lock();
        rounds.missing -= 1;
        rounds.current = rounds.current.map(|sum| Self {
            sent: sum.sent + self.sent,
            received: sum.received + self.received,
            is_at_rest: sum.is_at_rest && self.is_at_rest,
            has_hope: sum.has_hope || self.has_hope,
        });
    }
}

/// For a host that is at rest, and calls it now and then: whether the elements are for good too.
pub fn is_deadlock(has_other_threads: bool) -> bool {
    if !ranks::are_on() || ending::is_exiting() {
        return !ending::is_exiting();
    }
    let (own, mut rounds) = (ranks::exclusively(Tally::take), ROUNDS.lock());
    if rounds.missing > 0 {
        return false;
    }
    let is_final =
        |it: Tally| it.is_at_rest && it.sent == it.received && !(it.has_hope && has_other_threads);
    if rounds.current.is_some_and(is_final)
        && rounds.current == rounds.previous
        && rounds.own == Some(own)
    {
        return true;
    }
    let (missing, previous) = (ranks::count() - 1, rounds.current);
    *rounds = Rounds { missing, own: Some(own), current: Some(own), previous };
    drop(rounds);
    ranks::elements().for_each(|element| ranks::send(element, Count, &[]));
    false
}

#[derive(Clone, Copy)]
struct Describe(call::Ticket<()>);

impl Message for Describe {
    fn arrive(self, _: Arrival) {
        let mut lines = String::new();
        deadlock::list_waits(super::main_thread(), &mut |line| _ = writeln!(lines, "{line}"));
        self.0.answer((), lines.as_bytes());
    }
}

pub fn list_waits_of_elements() {
    let ask = |it| (it, call::ask(it, |ticket| ranks::send(it, Describe(ticket), &[])).1);
    for (element, lines) in
        ranks::elements().map(ask).filter(|it| !it.1.is_empty()).take(MOST_LISTED)
    {
        for line in str::from_utf8(&lines).unwrap_or_default().lines() {
            complain(format_args!("rank {element}: {line}"));
        }
    }
}
