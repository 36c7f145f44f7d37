//! How an idle rank gets goals under the policy `steal`.
//!
//! It asks each of its lifelines once, and the request stands until that has a goal to give. So idle
//! ranks send nothing. At the start, every rank counts as having asked. Among few ranks, each is every
//! other's lifeline. Among many, its lifelines are the host and its neighbours in a hypercube.

use super::goal::{self, Terms};
use crate::goal::theft::{ask_all_threads, surrender};
use crate::protocol::spin::Spin;
use crate::ranks::{self, Arrival, HOST, Message};
use crate::stats::{self, Event};
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::mem;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::time::Duration;

const FEW_RANKS: u32 = 16;
/// After a shorter goal a thief asks again only when it goes to sleep, since each costs its victim time.
const WORTHWHILE: Duration = Duration::from_micros(50);
const BETWEEN_REQUESTS: Duration = Duration::from_millis(1);

static HUNGRY: Spin<VecDeque<u32>> = Spin::new(VecDeque::new());
static ANY_IS_HUNGRY: AtomicBool = AtomicBool::new(false);
/// The lifelines that have answered.
static UNASKED: Spin<Vec<u32>> = Spin::new(Vec::new());
/// Whether asking for more goals is likely to bring some that can leave.
static HAS_OFFERED: AtomicBool = AtomicBool::new(false);
static IS_EAGER: AtomicBool = AtomicBool::new(false);

pub(super) fn start() {
    let (own, count) = (ranks::rank(), ranks::count());
    let is_lifeline = |&other: &u32| {
        other != own
            && (count <= FEW_RANKS || own.min(other) == HOST || (own ^ other).is_power_of_two())
    };
    HUNGRY.lock().extend((own..count).chain(0..own).filter(is_lifeline));
    ANY_IS_HUNGRY.store(true, SeqCst);
}

#[derive(Clone, Copy)]
struct Hungry;

impl Message for Hungry {
    fn arrive(self, arrival: Arrival) {
        let mut hungry = HUNGRY.lock();
        hungry.push_back(arrival.from);
        ANY_IS_HUNGRY.store(true, SeqCst);
        drop(hungry);
        give();
        ranks::call_courier();
    }
}

/// After a goal that may run anywhere has been kept.
pub fn feed() {
    HAS_OFFERED.store(true, Relaxed);
    give();
}

fn give() {
    while ANY_IS_HUNGRY.load(SeqCst) {
        let mut hungry = HUNGRY.lock();
        let Some((thief, goal)) = hungry.front().and_then(|&thief| Some((thief, surrender()?)))
        else {
            return;
        };
        hungry.pop_front();
        ANY_IS_HUNGRY.store(!hungry.is_empty(), SeqCst);
        drop(hungry);
        stats::count(Event::Dispatch);
        goal::ship(goal, thief, Terms::Stolen);
    }
}

/// For a recursion that has stopped making goals.
#[inline]
pub fn remind() {
    if HAS_OFFERED.load(Relaxed) && HAS_OFFERED.swap(false, Relaxed) && ANY_IS_HUNGRY.load(Relaxed)
    {
        ranks::call_courier();
    }
}

pub(super) fn keep_asking() -> Option<Duration> {
    (ANY_IS_HUNGRY.load(Relaxed) && ask_all_threads()).then_some(BETWEEN_REQUESTS)
}

pub(super) fn note_answer(from: u32) {
    UNASKED.lock().push(from);
}

pub(super) fn note_return() {
    stats::add(Event::Dispatch, 1_u64.wrapping_neg());
}

pub(super) fn note_duration(duration: Duration) {
    IS_EAGER.store(duration >= WORTHWHILE, Relaxed);
}

/// For a thread that has just found nothing to do.
#[inline]
pub fn ask_if_eager() {
    if IS_EAGER.load(Relaxed) {
        IS_EAGER.store(false, Relaxed);
        ask_for_work();
    }
}

pub(super) fn ask_for_work() {
    let unasked = mem::take(&mut *UNASKED.lock());
    unasked.into_iter().for_each(|lifeline| ranks::send(lifeline, Hungry, &[]));
}
