//! `PARAC_SIMULATE=N`: the program on N virtual processing elements, in virtual time.
//!
//! One thread runs every task, with the real mailboxes, locks and policies. This module takes the
//! place of its scheduler's rounds, and runs whatever comes first in virtual time. A task's clock
//! advances by the cycles that it charges. Before each operation that others could notice, it stands
//! back until all earlier events have happened. Nothing depends on a real clock or an address.

mod calendar;
mod costs;
mod network;

use super::scheduler::{Scheduler, Yield};
use super::task::Task;
use super::{deadlock, roster};
use crate::environment::{complain, number, setting};
use crate::failure::fail;
use crate::goal::agenda::Agenda;
use crate::goal::dispatch::Elements;
use crate::heap;
use crate::object::{Number, station};
use crate::process::creation::Process;
use crate::process::transport::{self, Address, Packet};
use crate::protocol::list::{Link, List, linked};
use crate::stats::Quotient;
use alloc::vec::Vec;
use calendar::Calendar;
use core::cell::{Cell, RefCell};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI64, AtomicPtr, AtomicU64};
use core::{ptr, slice};
pub use costs::{Costs, NANOSECOND};

const MOST_ELEMENTS: i64 = 1 << 20;
/// A task that waits for a flag looks again after this long, or after the latency if that is longer.
const SHORTEST_LOOK: u64 = 100 * NANOSECOND;

/// Work that the running task has charged, and that its clock does not yet show.
#[unsafe(export_name = "__parac_cycles_3")]
static CYCLES: AtomicU64 = AtomicU64::new(0);
static RUNNING: AtomicPtr<Simulator> = AtomicPtr::new(ptr::null_mut());

pub struct Simulator {
    scheduler: &'static Scheduler,
    costs: Costs,
    elements: &'static [Element],
    calendar: Calendar<(u32, Event)>,
    /// The element on which something is happening, and its clock.
    here: Cell<u32>,
    now: Cell<u64>,
    idle: RefCell<List<Element>>,
    /// Whether the task that has just stopped keeps its element.
    is_standing_back: Cell<bool>,
}

struct Element {
    link: Link,
    number: u32,
    state: Cell<State>,
    ready: RefCell<List<Task>>,
    arrived: RefCell<List<Process>>,
    agenda: Agenda,
    sends_until: Cell<u64>,
    /// The time that the program has charged here.
    work: Cell<u64>,
}
linked!(Element);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Stealing,
    Running,
}

enum Event {
    /// The element is free to choose its next task.
    Turn,
    Continue(&'static Task),
    Ready(&'static Task),
    Start(&'static Process),
    Packet(Address, Packet),
    Batch(Vec<u8>),
    Request {
        thief: u32,
    },
}

/// How many elements the user has asked for.
pub fn elements() -> Option<u32> {
    const NONE: i64 = -1;
    static ELEMENTS: AtomicI64 = AtomicI64::new(0);
    #[cold]
    fn read() {
        let parse = |text: &[u8]| number(text).filter(|n| (1..=MOST_ELEMENTS).contains(n));
        let expected = format_args!("a number of elements from 1 to {MOST_ELEMENTS}");
        ELEMENTS.store(setting(c"PARAC_SIMULATE", expected, parse).unwrap_or(NONE), Relaxed);
    }
    if ELEMENTS.load(Relaxed) == 0 {
        read();
    }
    ELEMENTS.load(Relaxed).try_into().ok()
}

pub fn running() -> Option<&'static Simulator> {
    // SAFETY: it is never freed, and `start` lets only one thread have tasks.
    unsafe { RUNNING.load(Acquire).as_ref() }
}

/// For each thread that is new to PARAC.
#[cold]
pub(super) fn start(scheduler: &'static Scheduler) {
    let Some(count) = elements() else { return };
    if running().is_some() || roster::number_of(scheduler) != Some(0) {
        fail(format_args!("only one of the program's threads may use PARAC in a simulation"));
    }
    let first = heap::map(count as usize * size_of::<Element>()).cast::<Element>();
    // SAFETY: the pages have room, and are never unmapped.
    let elements = unsafe {
        (0..count).for_each(|number| first.add(number as usize).write(Element::new(number)));
        slice::from_raw_parts(first, count as usize)
    };
    let mut idle = List::EMPTY;
    elements[1..].iter().for_each(|element| idle.push(element));
    elements[0].state.set(State::Running);
    let simulator = scheduler.heap.keep(Simulator {
        scheduler,
        costs: Costs::from_environment(),
        elements,
        calendar: Calendar::new(),
        here: Cell::new(0),
        now: Cell::new(0),
        idle: RefCell::new(idle),
        is_standing_back: Cell::new(false),
    });
    RUNNING.store(ptr::from_ref(simulator).cast_mut(), Release);
}

/// Returns when everything that comes before the running task's present has happened.
#[inline]
pub fn keep_order() {
    running().inspect(|simulator| simulator.stand_back());
}

/// For work that the runtime does on the program's behalf.
pub fn charge(cycles: u64) {
    CYCLES.store(CYCLES.load(Relaxed) + cycles, Relaxed);
}

/// The simulation at the end of the run, even of a program that has only charged work.
pub fn finished() -> Option<&'static Simulator> {
    if CYCLES.load(Relaxed) > 0 && running().is_none() && elements().is_some() {
        Task::own();
    }
    running().inspect(|simulator| simulator.catch_up())
}

impl Element {
    fn new(number: u32) -> Self {
        let (link, ready, arrived, sends_until, work) = Default::default();
        let (state, agenda) = (Cell::new(State::Idle), Agenda::new());
        Self { link, number, state, ready, arrived, agenda, sends_until, work }
    }
}

impl Simulator {
    fn element(&self, number: u32) -> &'static Element {
        &self.elements[number as usize]
    }

    #[inline(never)]
    fn post(&self, time: u64, element: u32, event: Event) {
        self.calendar.post(time, (element, event), &self.scheduler.heap);
    }

    fn spend(&self, time: u64) {
        self.now.set(self.now.get() + time);
    }

    /// Sends off what the last operation left in the scheduler's queues, and counts the work since.
    #[inline(never)]
    fn catch_up(&self) {
        let scheduler = self.scheduler;
        scheduler.collect_woken();
        let offered = || scheduler.offers.pop_if(|_| true).inspect(|it| it.bind(scheduler));
        while let Some(process) = offered().or_else(|| scheduler.pinned.pop_if(|_| true)) {
            let home = process.processor().map(|_| process.place().processor % self.count());
            self.start_on(process, home.unwrap_or(self.here.get()));
        }
        let time = self.costs.of_cycles(CYCLES.swap(0, Relaxed));
        self.element(self.here.get()).work.update(|work| work + time);
        self.spend(time);
    }

    #[cold]
    fn stand_back(&self) {
        let task = Task::own().unwrap();
        self.catch_up();
        if self.calendar.has_event_before(self.now.get()) {
            self.post(self.now.get(), task.element, Event::Continue(task));
            self.is_standing_back.set(true);
            task.switch_away();
        }
    }

    pub(super) fn wake(&self, task: &'static Task) {
        self.transmit(task.element, 0, Event::Ready(task));
    }

    #[inline(never)]
    pub(super) fn defer(&self, task: &'static Task, why: Yield) {
        self.catch_up();
        let delay = if why == Yield::Working { 1 } else { self.costs.latency.max(SHORTEST_LOOK) };
        self.post(self.now.get() + self.costs.suspension + delay, task.element, Event::Ready(task));
    }

    /// Returns when it is the turn of the thread's own stack.
    #[inline(never)]
    pub(super) fn run(&self) {
        self.end_step(self.costs.suspension);
        loop {
            let (time, (number, event)) =
                self.calendar.pop().unwrap_or_else(|| deadlock::report(self.scheduler));
            self.now.set(time);
            self.here.set(number);
            let element = self.element(number);
            match event {
                Event::Continue(task) if task.is_thread() => return,
                Event::Continue(task) => self.step(|| task.resume()),
                Event::Turn => self.take_turn(element),
                Event::Ready(task) => {
                    element.ready.borrow_mut().push(task);
                    self.rouse(element);
                }
                Event::Start(process) => {
                    element.arrived.borrow_mut().push(process);
                    self.rouse(element);
                }
                Event::Packet(at, packet) => {
                    transport::arrive(at, packet, &self.scheduler.heap);
                    at.region.join().inspect(|join| join.finish());
                    self.catch_up();
                }
                Event::Batch(batch) => {
                    station::arrive(number as Number, batch, &self.scheduler.heap);
                    self.catch_up();
                }
                Event::Request { thief } => self.answer(thief),
            }
        }
    }

    fn step(&self, run: impl FnOnce() -> bool) {
        let has_finished = run();
        self.end_step(if has_finished { 0 } else { self.costs.suspension });
    }

    fn end_step(&self, cost: u64) {
        if !self.is_standing_back.take() {
            self.catch_up();
            self.post(self.now.get() + cost, self.here.get(), Event::Turn);
        }
    }

    fn rouse(&self, element: &'static Element) {
        if element.state.get() == State::Idle {
            self.idle.borrow_mut().remove(element);
            element.state.set(State::Running);
            self.post(self.now.get(), element.number, Event::Turn);
        }
    }

    fn take_turn(&self, element: &'static Element) {
        element.state.set(State::Running);
        if let Some(task) = element.ready.borrow_mut().pop() {
            let time = self.now.get() + self.costs.resumption;
            return self.post(time, element.number, Event::Continue(task));
        }
        let arrived = element.arrived.borrow_mut().pop();
        if let Some(process) = arrived.or_else(|| element.agenda.take_newest()) {
            let stack = self.scheduler.spares.borrow_mut().take();
            let stack = stack.unwrap_or_else(|| deadlock::no_stack_for(process.site));
            self.step(|| Task::start(self.scheduler, process, stack));
        } else if !self.try_to_steal() {
            element.state.set(State::Idle);
            self.idle.borrow_mut().push(element);
        }
    }

    /// The running task's clock.
    pub fn nanoseconds(&self) -> u64 {
        (self.now.get() + self.costs.of_cycles(CYCLES.load(Relaxed))) / NANOSECOND
    }

    pub fn seconds(&self) -> Quotient<12> {
        Quotient(self.now.get(), 1_000_000_000 * NANOSECOND)
    }

    /// Against one element that does the same work and nothing else.
    pub fn speed_up(&self) -> Quotient<4> {
        Quotient(self.elements.iter().map(|it| it.work.get()).sum(), self.now.get())
    }

    pub fn utilization(&self) -> Quotient<4> {
        Quotient(self.speed_up().0 / u64::from(self.count()), self.now.get())
    }

    pub fn busy_shares(&self) -> impl Iterator<Item = Quotient<4>> {
        self.elements.iter().map(|element| Quotient(element.work.get(), self.now.get()))
    }

    #[cold]
    pub fn report(&self) {
        let (count, seconds) = (self.count(), self.seconds());
        let (speed_up, utilization) = (self.speed_up(), self.utilization());
        complain(format_args!(
            "simulated {count} elements: {seconds} virtual seconds, \
             speed-up {speed_up}, utilization {utilization}"
        ));
    }
}
