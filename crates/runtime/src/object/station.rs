//! A manager on its thread: where its batches arrive, and how they leave.
//!
//! Only tasks of that thread, or of that simulated element, use the manager, and none switches while it
//! does. So it needs no lock. Whoever gives it work sees to it that a shift is on.

use super::layout::{self, Layout};
use super::manager::id::Number;
use super::manager::wire::{Deed, Question};
use super::manager::{Event, Fault, Manager};
use super::methods::Methods;
use crate::failure::fail;
use crate::heap::Heap;
use crate::pool::task::{Reason, Task};
use crate::process::creation::{self, Process, Work};
use crate::process::{sluice, transport};
use crate::protocol::identity::Site;
use crate::protocol::sluice::Sluice;
use crate::protocol::spin::{Padded, Spin};
use crate::{ranks, sanitizer};
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, UnsafeCell};
use core::mem;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed};

pub struct Station {
    pub number: Number,
    door: Padded<Door>,
    /// Made by its own thread, when it is first needed.
    desk: UnsafeCell<Option<Box<Desk>>>,
}

/// The flags change only under the lock.
struct Door {
    batches: Spin<Vec<Vec<u8>>>,
    has_batches: AtomicBool,
    /// Whether a shift is on, or about to start. Only a shift clears it.
    is_attended: AtomicBool,
}

pub struct Desk {
    pub manager: Manager,
    pub methods: Methods,
    questions: Vec<(u32, Rc<Reply>)>,
    arrived: Vec<Vec<u8>>,
    /// What the program has sent since it last let the shift work, in bytes.
    pub backlog: usize,
    pub placed: u32,
}

#[derive(Default)]
struct Reply {
    given: Sluice,
    bytes: Cell<Vec<u8>>,
}

/// For any thread, and for a handler.
pub fn arrive(at: Number, batch: Vec<u8>, heap: &Heap) {
    let layout = layout::existing().unwrap();
    let station = &layout.stations[layout.index_of(at)];
    let mut batches = station.door.batches.lock();
    sanitizer::acquire(station);
    batches.push(batch);
    sanitizer::release(station);
    station.door.has_batches.store(true, Relaxed);
    let was_attended = station.door.is_attended.swap(true, Relaxed);
    drop(batches);
    if !was_attended {
        station.start_shift(heap);
    }
}

impl Station {
    pub fn new(number: Number) -> Self {
        let (has_batches, is_attended) = Default::default();
        let door = Padded(Door { batches: Spin::new(Vec::new()), has_batches, is_attended });
        Self { number, door, desk: UnsafeCell::new(None) }
    }

    /// For a task of its own thread. The action must not wait, or run the program's code.
    #[inline(always)]
    pub fn with<T>(&self, action: impl FnOnce(&mut Desk) -> T) -> T {
        // SAFETY: as above, so this is the only reference.
        let desk = unsafe { &mut *self.desk.get() };
        action(desk.get_or_insert_with(|| Desk::new(self.number)))
    }

    /// After a task of its own thread has used the manager.
    #[inline(always)]
    pub fn follow_up(&'static self, task: &Task) {
        if self.with(|desk| desk.manager.has_outgoing()) {
            self.send_off(task);
        }
        if !self.door.is_attended.load(Relaxed) {
            self.call_shift(&task.scheduler.heap);
        }
        sanitizer::release(self);
    }

    #[cold]
    pub fn call_shift(&'static self, heap: &Heap) {
        let batches = self.door.batches.lock();
        let was_attended = self.door.is_attended.swap(true, Relaxed);
        drop(batches);
        if !was_attended {
            self.start_shift(heap);
        }
    }

    pub fn start_shift(&'static self, heap: &Heap) {
        let (layout, nothing) = (layout::existing().unwrap(), core::alloc::Layout::new::<()>());
        let (float, work) = (layout.terms.float, |_| Work::Shift(self));
        // SAFETY: there are no variables.
        let shift =
            unsafe { Process::new(heap, float, core::ptr::null(), nothing, Site::UNKNOWN, work) };
        creation::pin(shift, layout.thread_of(self.number));
    }

    #[inline]
    pub fn has_batches(&self) -> bool {
        self.door.has_batches.load(Acquire)
    }

    pub fn take_batches(&self) {
        self.with(|Desk { manager, arrived, .. }| {
            let mut batches = self.door.batches.lock();
            sanitizer::acquire(self);
            self.door.has_batches.store(false, Relaxed);
            mem::swap(&mut *batches, arrived);
            drop(batches);
            // SAFETY: the transport keeps each sender's batches in order.
            arrived.drain(..).for_each(|batch| unsafe { manager.receive(batch) });
            sanitizer::release(self);
        });
    }

    /// For a shift that has nothing to do. Says whether it may end.
    pub fn try_to_close(&self) -> bool {
        let batches = self.door.batches.lock();
        self.door.is_attended.store(!batches.is_empty(), Relaxed);
        batches.is_empty()
    }

    #[inline(never)]
    pub fn send_off(&self, task: &Task) {
        let layout = layout::existing().unwrap();
        while let Some((to, batch)) = self.with(|desk| desk.manager.take_outgoing()) {
            transport::send_batch(layout.rank_of(to), to, batch, &task.scheduler.heap);
            // The batches are combined already, or are not to be.
            ranks::poll();
        }
    }

    pub fn ask(
        &'static self,
        to: Number,
        question: Question,
        task: &'static Task,
        site: Site,
    ) -> Vec<u8> {
        let reply = Rc::new(Reply::default());
        self.with(|desk| desk.questions.push((desk.manager.ask(to, question), reply.clone())));
        self.follow_up(task);
        sluice::wait_until_open(&reply.given, task, Reason::Calls, site);
        reply.bytes.take()
    }

    #[inline]
    pub fn attend_to_events(&self, layout: &Layout) {
        while let Some(event) = self.with(|desk| desk.manager.take_event()) {
            match event {
                Event::Answer { ticket, bytes } => self.hand_over(ticket, bytes),
                Event::Fault(fault) => report(&fault, layout),
            }
        }
    }

    #[cold]
    fn hand_over(&self, ticket: u32, bytes: Vec<u8>) {
        let reply = self.with(|Desk { questions, .. }| {
            questions.swap_remove(questions.iter().position(|it| it.0 == ticket).unwrap()).1
        });
        reply.bytes.set(bytes);
        sanitizer::release(&reply.given);
        reply.given.open();
    }
}

impl Desk {
    #[cold]
    fn new(number: Number) -> Box<Self> {
        let layout = layout::existing().unwrap();
        let manager = Manager::new(number, layout.managers(), layout.terms.settings);
        let (methods, questions, arrived, backlog, placed) = Default::default();
        Box::new(Self { manager, methods, questions, arrived, backlog, placed })
    }
}

#[cold]
fn report(fault: &Fault, layout: &Layout) -> ! {
    match *fault {
        Fault::Missing(letter) => {
            let (site, id) = (layout.site(letter.source), letter.target);
            let deed = match letter.deed {
                Deed::Move => "move",
                Deed::Delete => "delete",
                Deed::Call | Deed::Create | Deed::Probe => "call",
            };
            fail(format_args!(
                "{site}: cannot {deed} object {id}: it was deleted, or its id is unknown"
            ))
        }
        Fault::Full => fail(format_args!("out of memory: one thread has too many objects")),
        Fault::Restless(id) => fail(format_args!("object {id} has moved {} times", u32::MAX - 1)),
        Fault::InUse => fail(format_args!("parac_load cannot replace objects that are in use")),
    }
}
