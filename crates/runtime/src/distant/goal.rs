//! A goal on another rank than its spawner's. Its record stays behind, and counts in its join until
//! the result has come back.

use super::coherence::{self, Scope};
use super::original::{Key, Origin};
use super::plan::{Plan, StandIn};
use super::region::{self, Regional};
use super::{main_thread, may_send_work, mirror, process, theft};
use crate::goal::dispatch::{Elements, Threads};
use crate::goal::group::{Goal, Group};
use crate::pool::idle::Moment;
use crate::pool::stack;
use crate::pool::task::Task;
use crate::process::creation::{Body, Process, Work};
use crate::process::region::{Crew, Region};
use crate::protocol::identity::Site;
use crate::ranks::{self, Arrival, Message, Once};
use crate::{check, errno, float};
use alloc::vec::Vec;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, slice};

/// Nobody joins it.
static VISITORS: Once<Group> = Once::new();
/// For each rank, the goals that have gone there and not come back.
static AWAY: Once<Vec<AtomicUsize>> = Once::new();

pub(super) fn start(main: &'static Task) {
    VISITORS.set(Group::new(main, Crew::present(main.host)));
    AWAY.set((0..ranks::count()).map(|_| AtomicUsize::new(0)).collect());
}

/// Where a goal may run.
#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    Here,
    /// It uses its processor's mailbox, barrier or interrupts.
    WithItsProcessor,
    Anywhere,
}

#[inline]
pub fn range(body: Body, task: &Task) -> Range {
    if ranks::are_on() { range_on_ranks(body, task) } else { Range::Here }
}

fn range_on_ranks(body: Body, task: &Task) -> Range {
    match Plan::of(body).filter(|_| may_send_work(task)) {
        Some(plan) if !plan.is_attached() => Range::Anywhere,
        Some(_) if task.place.get().region.spread.get().is_some() => Range::WithItsProcessor,
        _ => Range::Here,
    }
}

/// The rank to which `spawn(k)` sends a goal that may leave, unless it is this one.
pub fn home(region: &Region, processor: u32) -> Option<u32> {
    match region.spread.get() {
        Some(_) => region.abroad(processor),
        None => Some(processor % ranks::count()).filter(|&rank| rank != ranks::rank()),
    }
}

/// Of the others' loads, a rank knows only the goals that it has sent them.
pub struct Ranks;

impl Elements for Ranks {
    fn count(&self) -> u32 {
        ranks::count()
    }

    fn here(&self) -> u32 {
        ranks::rank()
    }

    fn load(&self, element: u32) -> usize {
        AWAY.get()[element as usize].load(Relaxed)
    }

    fn send(&self, goal: &'static Process, element: u32) {
        ship(goal, element, Terms::Sent);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Terms {
    Sent,
    /// The thief may have found other work since it asked, and then returns it.
    Stolen,
}

/// Its tail has the call: the function, the address of the result if there is one, and the arguments.
#[derive(Clone, Copy)]
struct Visit {
    record: *const Process,
    body: usize,
    call: usize,
    /// Of its `parallel`, if it is in one.
    processors: Option<u32>,
    processor: u32,
    site: Site,
    float: float::Environment,
    terms: Terms,
    has_checks: bool,
}

/// Its tail is the result.
#[derive(Clone, Copy)]
struct Done {
    record: *const Process,
    flags: u32,
    errno: i32,
}

#[derive(Clone, Copy)]
struct Returned(*const Process);

/// Its spawner has released what it wrote.
pub(super) fn ship(record: &'static Process, to: u32, terms: Terms) {
    let (goal, place) = (record.goal().unwrap(), record.place());
    let plan = Plan::of(goal.body).unwrap();
    let visit = Visit {
        record,
        body: goal.body as usize,
        call: goal.arguments.addr(),
        processors: place.region.join().map(|_| place.region.size),
        processor: place.processor,
        site: record.site,
        float: record.float,
        terms,
        has_checks: check::is_on(),
    };
    // SAFETY: the plan gives the size of what was spawned.
    let call = unsafe { slice::from_raw_parts(goal.arguments, plan.call_bytes) };
    AWAY.get()[to as usize].fetch_add(1, Relaxed);
    match plan.is_attached() {
        true => region::tell(to, Scope::All, place.region, visit, call),
        false => coherence::tell(to, Scope::All, visit, call),
    }
}

impl Message for Visit {
    fn arrive(self, arrival: Arrival) {
        self.admit(None, arrival);
    }
}

impl Regional for Visit {
    fn reach(self, region: &'static Region, arrival: Arrival) {
        self.admit(Some(region), arrival);
    }
}

impl Visit {
    fn admit(self, attachment: Option<&'static Region>, arrival: Arrival) {
        let (from, host) = (arrival.from, main_thread());
        let threads = Threads { crew: Crew::present(host), host, own: host };
        let least_loaded = || (0..threads.count()).min_by_key(|&it| threads.load(it)).unwrap_or(0);
        let thread = least_loaded();
        if self.terms == Terms::Stolen {
            theft::note_answer(from);
            if threads.load(thread) > 0 || stack::are_scarce() {
                return ranks::send(from, Returned(self.record), &[]);
            }
        }
        if self.has_checks {
            check::turn_on();
        }
        let stand_in = self.processors.filter(|_| attachment.is_none());
        let stand_in = stand_in.map(|size| region::replica(size, arrival.heap));
        let region = attachment.or(stand_in).unwrap_or_else(region::outermost);
        let run = self.prepare(attachment, arrival);
        let work = |body, call| {
            Work::Goal(Goal::visiting(VISITORS.get(), region, self.processor, body, call))
        };
        let goal =
            process::visitor(arrival.heap, self.float, arrival.site(self.site), work, move || {
                run();
                // SAFETY: only this goal and those that it has joined knew it.
                stand_in.inspect(|&region| unsafe { Region::discard(region) });
            });
        threads.send(goal, thread);
        if threads.load(least_loaded()) == 0 {
            theft::ask_for_work();
        }
    }

    fn prepare(
        self,
        attachment: Option<&'static Region>,
        arrival: Arrival,
    ) -> impl FnOnce() + use<> {
        // SAFETY: it is the address of the same function on this rank.
        let body = unsafe { mem::transmute::<usize, Body>(arrival.address(self.body)) };
        let (plan, from) = (Plan::of(body).unwrap(), arrival.from);
        let call = StandIn::new(self.call, plan.call_bytes);
        let words = call.start.cast::<usize>();
        // SAFETY: the stand-in has room, and the call starts as said above.
        let result = unsafe {
            call.start.copy_from_nonoverlapping(arrival.tail.as_ptr(), plan.call_bytes);
            *words = arrival.address(*words);
            let original = (plan.result_bytes > 0).then(|| *words.add(1));
            let result = original.map(|original| StandIn::new(original, plan.result_bytes));
            result.inspect(|result| *words.add(1) = result.start.expose_provenance())
        };
        let mut taken = Vec::new();
        for datum in plan.data().iter().filter(|_| ranks::is_element()) {
            let key =
                Key { origin: Origin::Global(datum.name().unwrap()), bytes: datum.bytes(&[]) };
            match attachment {
                Some(region) => _ = region.mirror(key, datum),
                None => {
                    mirror::take(key, datum);
                    taken.push(key);
                }
            }
        }
        move || {
            let (call, start) = (call, Moment::now());
            body(call.start);
            let flags = float::flags() & !self.float.flags();
            let done = Done { record: self.record, flags, errno: errno::get() };
            theft::note_duration(start.elapsed());
            coherence::release_to(from);
            taken.into_iter().for_each(mirror::give_up);
            // SAFETY: the stand-in has this size.
            let bytes =
                |it: &StandIn| unsafe { slice::from_raw_parts(it.start, plan.result_bytes) };
            coherence::tell(from, Scope::Changing, done, result.as_ref().map_or(&[], bytes));
        }
    }
}

fn come_back(record: *const Process, from: u32) -> (&'static Process, Goal) {
    AWAY.get()[from as usize].fetch_sub(1, Relaxed);
    // SAFETY: the record is this rank's, and lasts until it is finished.
    let record = unsafe { &*record };
    (record, record.goal().unwrap())
}

impl Message for Done {
    fn arrive(self, Arrival { from, tail, .. }: Arrival) {
        let (record, goal) = come_back(self.record, from);
        if !tail.is_empty() {
            // SAFETY: the call's second word is the address of a result of this size.
            unsafe {
                (*goal.arguments.cast::<*mut u8>().add(1)).copy_from(tail.as_ptr(), tail.len())
            };
        }
        goal.hand_back(self.flags, self.errno);
        Process::finish(record);
    }
}

impl Message for Returned {
    fn arrive(self, arrival: Arrival) {
        let (record, goal) = come_back(self.0, arrival.from);
        theft::note_return();
        goal.put_back(record);
    }
}
