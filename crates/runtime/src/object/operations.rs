//! What the program asks of objects.

use super::layout::{self, Layout};
use super::manager::id::{Id, Number};
use super::manager::wire::{Deed, Letter, MOST_BYTES, Question};
use super::manager::{COORDINATOR, Sender, Tally};
use super::shift::STEP_CYCLES;
use super::station::Station;
use crate::failure::{self, fail};
use crate::pool::scheduler::Yield;
use crate::pool::task::Task;
use crate::pool::{roster, simulator, thread};
use crate::process::message::bytes;
use crate::protocol::identity::Site;
use crate::{errno, ranks, resident, sanitizer};
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicI32};

/// After this many bytes of calls the program lets its thread's manager work, and after this many of
/// new objects it waits for them to arrive. So neither piles up.
const CALLS_AT_A_TIME: usize = 64 << 10;
const CREATIONS_AT_A_TIME: usize = 512 << 10;

/// Whether this rank knows that every rank has its layout.
static IS_OPEN: AtomicBool = AtomicBool::new(false);
/// From the program's first word to its next quiet, unless other tasks are there to say more.
static IS_ACTIVE: AtomicBool = AtomicBool::new(false);
/// The process that has registered `finish`, or 0.
static PROCESS: AtomicI32 = AtomicI32::new(0);

pub fn may_be_running() -> bool {
    IS_ACTIVE.load(Relaxed)
}

/// Whoever asks, with the manager of their thread.
pub struct Client {
    task: &'static Task,
    pub layout: &'static Layout,
    pub station: &'static Station,
    sender: Sender,
    pub site: Site,
}

#[cold]
fn activate(task: &'static Task, site: Site) {
    if !IS_OPEN.load(Acquire) {
        errno::preserving(|| layout::open(task, site));
        IS_OPEN.store(true, Release);
    }
    if task.is_thread() {
        resident::release();
    }
    enrol();
}

/// Notes that methods may run. The host sees to it that they do before the program ends.
pub fn enrol() {
    IS_ACTIVE.store(true, Relaxed);
    let is_first = || PROCESS.compare_exchange(0, thread::process_id(), Relaxed, Relaxed).is_ok();
    if !ranks::is_element() && PROCESS.load(Relaxed) == 0 && is_first() {
        // SAFETY: the C library withdraws it when this code is unloaded.
        errno::preserving(|| unsafe { libc::atexit(finish) });
    }
}

/// An `exit` from a method, from a process or from an error does not wait.
extern "C" fn finish() {
    let is_main = |it: &Task| it.is_thread() && it.scheduler.is(roster::numbered(0));
    if Task::running().is_some_and(is_main)
        && !roster::may_have_other_tasks()
        && !failure::has_failed()
        && PROCESS.load(Relaxed) == thread::process_id()
        && (may_be_running() || ranks::are_on())
    {
        failure::note_exit();
        quiet(Site::AT_EXIT);
    }
}

impl Client {
    #[inline(always)]
    pub fn new(site: Site) -> Self {
        let task = Task::own().unwrap_or_else(Task::current);
        let (station, sender) = match task.shift.get() {
            Some(shift) => (shift.station, shift.sender()),
            None => (Self::station_of(task, site), Sender::Program),
        };
        Self { task, layout: layout::existing().unwrap(), station, sender, site }
    }

    #[inline(always)]
    fn station_of(task: &'static Task, site: Site) -> &'static Station {
        if !task.host.is(roster::numbered(0)) {
            fail(format_args!(
                "{site}: only the first of the program's threads to use PARAC may use objects"
            ));
        }
        if !(may_be_running() && IS_OPEN.load(Acquire)) {
            activate(task, site);
        }
        let thread = roster::number_of(task.scheduler).unwrap_or(0);
        let station = &layout::existing().unwrap().stations[thread + task.element as usize];
        sanitizer::acquire(station);
        station
    }

    /// For what waits for all methods, and so cannot be done by one.
    pub fn outside_methods(function: &str, site: Site) -> Self {
        let client = Self::new(site);
        if client.sender != Sender::Program {
            fail(format_args!(
                "{site}: a method cannot call {function}, which waits for all methods"
            ));
        }
        client
    }

    pub fn ask(&self, to: Number, question: Question) -> Vec<u8> {
        self.station.ask(to, question, self.task, self.site)
    }

    pub fn await_quiet(&self) -> Tally {
        // SAFETY: that is the question.
        unsafe { Tally::read(&self.ask(COORDINATOR, Question::Quiet)) }
    }

    /// After a quiet.
    pub fn conclude(&self) {
        if self.task.is_thread() && !roster::may_have_other_tasks() {
            IS_ACTIVE.store(false, Relaxed);
        }
    }

    pub fn all_managers(&self) -> impl Iterator<Item = Number> + use<> {
        (0..self.layout.managers()).map(|it| it as Number)
    }

    /// # Safety
    /// The data must have this size.
    #[inline(always)]
    unsafe fn bytes<'a>(&self, data: *const u8, size: usize) -> &'a [u8] {
        if size > MOST_BYTES || data.is_null() && size > 0 {
            refuse_bytes(size, self.site);
        }
        // SAFETY: as above.
        unsafe { bytes(data, size) }
    }

    #[inline(always)]
    fn method(&self, address: usize) -> u64 {
        match self.layout.name(address) {
            0 => refuse_method(address, self.site),
            name => name,
        }
    }

    fn manager_on(&self, element: i32, choice: u32) -> Number {
        let (site, elements) = (self.site, self.layout.elements());
        let Some(element) = u32::try_from(element).ok().filter(|&it| it < elements) else {
            fail(format_args!(
                "{site}: element {element} is out of range: there are {elements}, numbered from 0"
            ));
        };
        self.layout.manager_on(element, choice)
    }

    #[inline(always)]
    pub fn letter(&self, deed: Deed, id: Id, operand: u64) -> Letter {
        Letter::new(deed, id, operand, self.layout.source(self.site))
    }

    #[inline(never)]
    pub fn order(&self, letter: Letter) {
        self.send(letter, &[]);
    }

    #[inline(always)]
    fn send(&self, letter: Letter, bytes: &[u8]) {
        self.station.with(
            #[inline(always)]
            |desk| desk.manager.send(self.sender, letter, bytes),
        );
        if self.has_sent(bytes, CALLS_AT_A_TIME) {
            pause(self.task);
        }
    }

    /// Says whether the program has now sent this much since it last stood back.
    #[inline(always)]
    fn has_sent(&self, bytes: &[u8], limit: usize) -> bool {
        if simulator::running().is_some() {
            simulator::charge(STEP_CYCLES);
        }
        self.station.follow_up(self.task);
        self.sender == Sender::Program
            && self.station.with(|desk| {
                desk.backlog += size_of::<Letter>() + bytes.len();
                let is_due = desk.backlog >= limit;
                desk.backlog *= usize::from(!is_due);
                is_due
            })
    }

    fn create(&self, home: Option<Number>, kind: i32, state: &[u8]) -> Id {
        let id = self.station.with(|desk| desk.manager.create(home, kind, state));
        let id = id.unwrap_or_else(|| fail(format_args!("{}: the ids have run out", self.site)));
        if self.has_sent(state, CREATIONS_AT_A_TIME) {
            self.ask(self.station.number, Question::Settle);
        }
        id
    }
}

#[cold]
fn pause(task: &'static Task) {
    task.let_others_run(Yield::Pausing);
}

#[cold]
fn refuse_bytes(size: usize, site: Site) -> ! {
    if size > MOST_BYTES {
        fail(format_args!(
            "{site}: {size} bytes are too many for an object: the limit is {MOST_BYTES}"
        ));
    }
    fail(format_args!("{site}: the pointer is null, but the size is {size}"))
}

#[cold]
fn refuse_method(address: usize, site: Site) -> ! {
    let flaw = if address == 0 { "null" } else { "in a shared library, and cannot run on ranks" };
    fail(format_args!("{site}: the method is {flaw}"))
}

/// # Safety
/// The state must have this size, unless it is null.
pub unsafe fn new_on(
    element: Option<i32>,
    kind: i32,
    state: *const u8,
    size: usize,
    site: Site,
) -> Id {
    let client = Client::new(site);
    let home = element.map(|element| {
        let choice = client.station.with(|desk| {
            desk.placed = desk.placed.wrapping_add(1);
            desk.placed
        });
        client.manager_on(element, Id(choice.into()).digest() as u32)
    });
    if state.is_null() && size <= MOST_BYTES {
        return client.create(home, kind, &alloc::vec![0; size]);
    }
    // SAFETY: as above.
    client.create(home, kind, unsafe { client.bytes(state, size) })
}

/// # Safety
/// The arguments must have this size, and the method must accept them.
#[inline(always)]
pub unsafe fn call(id: Id, method: usize, arguments: *const u8, size: usize, site: Site) {
    let client = Client::new(site);
    let letter = client.letter(Deed::Call, id, client.method(method));
    // SAFETY: as above.
    client.send(letter, unsafe { client.bytes(arguments, size) });
}

/// # Safety
/// As for `call`.
pub unsafe fn each(kind: i32, method: usize, arguments: *const u8, size: usize, site: Site) {
    let client = Client::new(site);
    // SAFETY: as above.
    let (method, bytes) = (client.method(method), unsafe { client.bytes(arguments, size) });
    let source = client.layout.source(site);
    client.station.with(|desk| desk.manager.each(client.sender, kind, method, bytes, source));
    client.station.follow_up(client.task);
}

pub fn relocate(id: Id, element: i32, site: Site) {
    let client = Client::new(site);
    let manager = client.manager_on(element, id.digest() as u32);
    client.order(client.letter(Deed::Move, id, manager.into()));
}

pub fn delete(id: Id, site: Site) {
    let client = Client::new(site);
    client.order(client.letter(Deed::Delete, id, 0));
}

pub fn quiet(site: Site) {
    let client = Client::outside_methods("parac_quiet", site);
    super::quiets::note(client.await_quiet());
    client.conclude();
}
