//! `parac_interrupt` and `parac_on_interrupt`.
//!
//! An interrupt waits in its processor's queue. Its sender wakes the processor's waiting tasks by
//! their alarms, and raises the attention of the thread that runs the processor. A loop tests only one
//! global word, the number of threads whose attention is raised, which is nearly always zero.
//! A task that starts or resumes looks at the queue itself, so an idle thread can lower its attention.

use super::region::{Place, Role};
use super::transport::{self, Address};
use crate::distant::coherence;
use crate::failure::fail;
use crate::heap::{self, Heap};
use crate::pool::task::Task;
use crate::protocol::identity::Site;
use crate::protocol::inbox::Waiter;
use crate::protocol::list::{Link, List, lend, linked};
use crate::protocol::spin::{Padded, Spin};
use crate::{errno, sanitizer};
use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI32};

pub type Handler = extern "C" fn(i32);

#[unsafe(export_name = "__parac_attention_3")]
static RAISED: Padded<AtomicI32> = Padded(AtomicI32::new(0));

pub struct Attention(AtomicBool);

impl Attention {
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(SeqCst)
    }

    fn raise(&self) {
        if !self.0.swap(true, SeqCst) {
            RAISED.fetch_add(1, Relaxed);
        }
    }

    /// Whether it was raised.
    pub fn lower(&self) -> bool {
        let was_raised = self.0.load(Relaxed) && self.0.swap(false, SeqCst);
        if was_raised {
            RAISED.fetch_sub(1, Relaxed);
        }
        was_raised
    }
}

struct Interrupt {
    link: Link,
    code: i32,
}
linked!(Interrupt);

/// Of one processor.
pub struct Interrupts(Spin<State>);

struct State {
    handler: Option<Handler>,
    /// Processor 0 is both the opener and its processes. The handler is for the one that set it.
    audience: Role,
    pending: List<Interrupt>,
    /// Handlers do not nest.
    is_handling: bool,
    alarms: List<Alarm>,
}

impl State {
    fn is_due(&self, role: Role) -> bool {
        !self.pending.is_empty()
            && self.handler.is_some()
            && !self.is_handling
            && self.audience == role
    }

    fn ring_alarms(&mut self) {
        for alarm in self.alarms.take().drain() {
            alarm.has_rung.set(true);
            alarm.waiter.wake();
        }
    }
}

impl Interrupts {
    pub fn new(handler: Option<Handler>) -> Self {
        let (pending, alarms, audience) = (List::EMPTY, List::EMPTY, Role::Process);
        Self(Spin::new(State { handler, audience, pending, is_handling: false, alarms }))
    }

    pub fn clear(&self) {
        // SAFETY: `deliver` allocated each, and the queue was its only user.
        self.0.lock().pending.take().drain().for_each(|it| unsafe { heap::discard(it) });
    }
}

fn of(task: &Task) -> &'static Interrupts {
    let place = task.place.get();
    &place.region.station(place.processor, &task.scheduler.heap).interrupts
}

fn existing(place: Place) -> Option<&'static Interrupts> {
    place.region.existing_station(place.processor).map(|station| &station.interrupts)
}

pub fn handler_at(place: Place) -> Option<Handler> {
    existing(place).map_or(place.region.handler, |interrupts| interrupts.0.lock().handler)
}

pub fn set_handler(handler: Option<Handler>) {
    let task = Task::current();
    let Place { region, processor, .. } = task.place.get();
    if let Some(rank) = region.abroad(processor) {
        fail(format_args!(
            "{} cannot handle the interrupts of processor {processor}, which is on rank {rank}, since \
             it cannot go there; `parac explain -fparac-mpi` says why",
            task.owner.who
        ));
    }
    let mut state = of(task).0.lock();
    (state.handler, state.audience) = (handler, task.place.get().role);
    if state.is_due(state.audience) {
        state.ring_alarms();
        task.scheduler.attention.raise();
    }
}

pub fn send(to: i32, code: i32, site: Site) {
    let task = Task::current();
    let region = task.place.get().region;
    let processor = region.checked(to.into(), "interrupts", task, site);
    transport::send_interrupt(Address { region, processor }, code, &task.scheduler.heap);
}

pub(super) fn deliver(at: Address, interrupts: &Interrupts, code: i32, heap: &Heap) {
    let interrupt = heap.keep(Interrupt { link: Link::default(), code });
    sanitizer::release(interrupt);
    let mut state = interrupts.0.lock();
    state.pending.push(interrupt);
    if state.handler.is_none() {
        return;
    }
    state.ring_alarms();
    let audience = state.audience;
    drop(state);
    let thread = match audience {
        Role::Opener => Some(at.region.opener),
        Role::Process => at.region.processor(at.processor).thread(),
    };
    if let Some(thread) = thread {
        thread.attention.raise();
        thread.inbox.bell.ring();
    }
}

/// For a task that has just come to its place: makes its next poll run any handler that is due.
pub fn notice(task: &Task) {
    let place = task.place.get();
    if existing(place).is_some_and(|interrupts| interrupts.0.lock().is_due(place.role)) {
        task.scheduler.attention.raise();
    }
}

pub fn poll(task: &Task) {
    if task.scheduler.attention.lower() {
        handle(task);
    }
}

#[cold]
fn handle(task: &Task) {
    let place = task.place.get();
    let Some(interrupts) = existing(place) else { return };
    let mut state = interrupts.0.lock();
    while state.is_due(place.role)
        && let (Some(handler), Some(interrupt)) = (state.handler, state.pending.pop())
    {
        state.is_handling = true;
        drop(state);
        sanitizer::acquire(interrupt);
        coherence::acquire();
        errno::preserving(|| handler(interrupt.code));
        // SAFETY: `deliver` allocated it, and it has left the queue.
        unsafe { heap::discard(interrupt) };
        state = interrupts.0.lock();
        state.is_handling = false;
    }
}

/// Wakes a waiting task when its processor is interrupted.
pub struct Alarm {
    link: Link,
    waiter: Waiter,
    has_rung: Cell<bool>,
}
linked!(Alarm);

impl Alarm {
    /// Sleeps, or else runs the handlers that are due.
    pub fn sleep_or_handle(task: &Task, sleep: impl FnOnce()) {
        let alarm =
            Self { link: Link::default(), waiter: task.waiter(), has_rung: Cell::new(false) };
        // SAFETY: below, it is either removed or waited for.
        let (interrupts, alarm) = (of(task), unsafe { lend(&alarm) });
        let mut state = interrupts.0.lock();
        if state.is_due(task.place.get().role) {
            drop(state);
            return handle(task);
        }
        state.alarms.push(alarm);
        drop(state);
        sleep();
        let mut state = interrupts.0.lock();
        if !alarm.has_rung.get() {
            return state.alarms.remove(alarm);
        }
        drop(state);
        // It was put in the inbox under the lock.
        task.scheduler.collect_woken();
    }
}
