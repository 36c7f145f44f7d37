//! A stack that is running the program's code, and how it waits: a started process, or a host.

use super::gate::{self, Caller};
use super::roster;
use super::scheduler::{Scheduler, Yield};
use super::simulator;
use super::stack::{Frames, Stack};
use crate::failure::fail;
use crate::goal::dispatch::Elements;
use crate::object::shift::Shift;
use crate::process::creation::{Process, Processor};
use crate::process::interrupt::{self, Alarm};
use crate::process::parallel_for::Iterations;
use crate::process::region::{Place, Region};
use crate::protocol::barrier::Barrier;
use crate::protocol::identity::{Site, Who};
use crate::protocol::inbox::Waiter;
use crate::protocol::list::{Link, lend, linked};
use crate::protocol::locks::{Name, Owner};
use crate::sanitizer::{self, Fiber};
use crate::stats::{self, Event};
use crate::{errno, float, heap};
use core::cell::{Cell, UnsafeCell};
use core::hint::spin_loop;
use core::ptr;
use corosensei::{Coroutine, CoroutineResult, Yielder};

/// How often a task looks before it enlists for a wake: a few times the cost of doing so.
const LINGER_SPINS: u32 = 200;

/// The cells are for the task's own thread, which never changes.
pub struct Task {
    link: Link,
    pub scheduler: &'static Scheduler,
    /// The thread from which it descends.
    pub host: &'static Scheduler,
    pub owner: Owner,
    /// The simulated element on which it runs.
    pub element: u32,
    /// How many stacks of goals it descends from.
    pub depth: u32,
    pub place: Cell<Place>,
    /// Iterations that it has claimed, and must pass on before it waits.
    pub iterations: Cell<Option<Iterations>>,
    /// How many processes it has created.
    pub created: Cell<u32>,
    pub locks_taken: Cell<u32>,
    /// Set in a task that runs methods.
    pub shift: Cell<Option<&'static Shift>>,
    pub(super) is_parked: Cell<bool>,
    /// None for a host, which runs on its thread's own stack.
    context: Option<Context>,
}
linked!(Task);

struct Context {
    process: &'static Process,
    stack: &'static Stack,
    fiber: Fiber,
    coroutine: UnsafeCell<Coroutine<(), (), (), Frames>>,
    yielder: Cell<*const Yielder<(), ()>>,
}

pub enum Reason {
    Message {
        id: i64,
    },
    Lock(&'static [Name]),
    Sluice,
    Cell,
    Goals,
    Calls,
    Barrier {
        barrier: &'static Barrier,
        goal: u64,
        of: u32,
    },
    DistantBarrier,
    Processes,
    Iterations,
    /// Of an element's main thread.
    Orders,
}

/// A wait, as the report of a deadlock shows it.
pub struct Parked {
    link: Link,
    pub task: &'static Task,
    pub reason: Reason,
    pub site: Site,
}
linked!(Parked);

impl Scheduler {
    pub(super) fn adopt_thread(&'static self) -> &'static Task {
        simulator::start(self);
        self.watch.start_afresh();
        let (owner, place) = (Owner { who: Who::Main, principal: None }, Region::outermost(self));
        let task = self.heap.keep(Task::new(self, self, owner, place, None));
        self.current.set(Some(task));
        self.load.set(1);
        self.rest.set_busy();
        task
    }

    pub(super) fn disown_thread(&self) {
        if let Some(task) = self.current.take() {
            // SAFETY: `adopt_thread` made both, and the thread is exiting with no `parallel` open.
            unsafe {
                Region::discard(task.place.get().region);
                heap::discard(task);
            }
        }
        self.attention.lower();
    }
}

impl Task {
    fn new(
        scheduler: &'static Scheduler,
        host: &'static Scheduler,
        owner: Owner,
        place: Place,
        context: Option<Context>,
    ) -> Self {
        let (link, iterations, created, locks_taken, shift, is_parked) = Default::default();
        let place = Cell::new(place);
        Self {
            link,
            scheduler,
            host,
            owner,
            element: simulator::running().map_or(0, Elements::here),
            depth: context.as_ref().map_or(0, |context| context.process.depth()),
            place,
            iterations,
            created,
            locks_taken,
            shift,
            is_parked,
            context,
        }
    }

    /// None on a thread that has not run PARAC, or that is helping with another's loop.
    pub fn running() -> Option<&'static Self> {
        roster::current()?.current.get()
    }

    /// Like `running`, but makes the thread a host if it is new to PARAC.
    pub fn own() -> Option<&'static Self> {
        roster::current().map_or_else(|| Some(roster::admit()), |it| it.current.get())
    }

    /// The start of an operation that other tasks could notice.
    pub fn current() -> &'static Self {
        simulator::keep_order();
        Self::own().unwrap_or_else(|| {
            fail(format_args!("PARAC was used in a signal handler or in an automatic loop"))
        })
    }

    /// The running task, or the one with whose loop this thread is helping.
    pub fn acting() -> Option<Caller> {
        let task = Self::running().or_else(|| simulator::elements().and_then(|_| Self::own()));
        task.map(Self::as_caller).or_else(gate::employer)
    }

    pub(super) fn as_caller(&'static self) -> Caller {
        Caller { owner: &self.owner, place: self.place.get() }
    }

    pub fn keeps_others_waiting(&self) -> bool {
        self.iterations.get().is_some() || self.scheduler.has_other_work()
    }

    pub fn is_thread(&self) -> bool {
        self.context.is_none()
    }

    /// Returns whether it has finished already.
    #[inline(never)]
    pub(super) fn start(
        on: &'static Scheduler,
        process: &'static Process,
        stack: &'static Stack,
    ) -> bool {
        let (task, frames) = stack.split::<Self>();
        let coroutine = Coroutine::with_stack(frames, move |yielder: &Yielder<(), ()>, ()| {
            // SAFETY: it is written below, before the first switch.
            let task = unsafe { &*task };
            task.context.as_ref().inspect(|context| context.yielder.set(yielder));
            task.take_processor();
            process.run(task);
            task.leave_processor();
        });
        let (coroutine, yielder) = (UnsafeCell::new(coroutine), Cell::new(ptr::null()));
        let context = Context { process, stack, fiber: Fiber::new(), coroutine, yielder };
        let place = process.place();
        on.load.set(on.load.get() + 1);
        // SAFETY: `split` left room, which is this task's until `resume` gives the stack back.
        unsafe {
            let new = Self::new(on, place.region.host, process.owner(), place, Some(context));
            sanitizer::unseen(|| task.write(new));
            (*task).resume()
        }
    }

    /// Runs a process until it waits or finishes, and returns whether it has finished.
    #[inline(never)]
    pub(super) fn resume(&'static self) -> bool {
        let (scheduler, Some(context)) = (self.scheduler, &self.context) else { return false };
        scheduler.rest.set_busy();
        scheduler.current.set(Some(self));
        // SAFETY: only this function uses the coroutine, and never from inside it.
        let result = context.fiber.during(|| unsafe { (*context.coroutine.get()).resume(()) });
        scheduler.current.set(None);
        if let CoroutineResult::Return(()) = result {
            let Context { process, stack, fiber, .. } = *context;
            // SAFETY: the process has finished.
            unsafe { fiber.destroy() };
            scheduler.spares.borrow_mut().give(stack);
            scheduler.load.set(scheduler.load.get() - 1);
            Process::finish(process);
        }
        result == CoroutineResult::Return(())
    }

    fn take_processor(&self) {
        self.sanitized_processor().inspect(|&it| sanitizer::acquire(it));
        interrupt::notice(self);
    }

    fn leave_processor(&self) {
        self.sanitized_processor().inspect(|&it| sanitizer::release(it));
    }

    /// The processes of a processor run one at a time, so the sanitizer must see them in order.
    fn sanitized_processor(&self) -> Option<&Processor> {
        self.context.as_ref().filter(|_| sanitizer::is_on())?.process.processor()
    }

    /// Gives the thread to the scheduler, in one of whose lines the task must be, or be expected.
    fn suspend(&'static self) {
        if let Some(iterations) = self.iterations.take() {
            iterations.pass_on(self);
        }
        match self.shift.get() {
            Some(shift) => shift.set_aside(&|| self.switch_away()),
            None => self.switch_away(),
        }
    }

    pub(super) fn switch_away(&'static self) {
        let environment = float::Environment::with_all_flags();
        self.leave_processor();
        let switch = || match &self.context {
            // SAFETY: the yielder lives as long as the coroutine, and this is running on it.
            Some(context) => unsafe { (*context.yielder.get()).suspend(()) },
            None => {
                self.scheduler.current.set(None);
                self.scheduler.run();
                self.scheduler.current.set(Some(self));
                self.scheduler.rest.set_busy();
            }
        };
        self.scheduler.watch.set_aside(|| errno::preserving(switch));
        environment.install();
        self.take_processor();
    }

    pub fn let_others_run(&'static self, why: Yield) {
        self.scheduler.defer(self, why);
        self.suspend();
    }

    /// While a task waits only for its own processes, its thread is free to take on any of them.
    pub fn as_bystander(&self, wait: impl FnOnce()) {
        let load = &self.scheduler.load;
        load.set(load.get() - 1);
        wait();
        load.set(load.get() + 1);
    }

    /// Spins briefly, unless the thread has better to do. Returns whether the wait is over.
    pub fn linger(&self, mut is_over: impl FnMut() -> bool) -> bool {
        for _ in 0..LINGER_SPINS {
            if is_over() {
                return true;
            }
            if self.scheduler.has_other_work() {
                break;
            }
            spin_loop();
            crate::ranks::poll();
        }
        false
    }

    /// Once it is enlisted anywhere, it must stay in place until `wait` has returned.
    pub fn waiter(&self) -> Waiter {
        Waiter::new(&self.scheduler.inbox, ptr::from_ref(self).cast())
    }

    /// Returns when the waiter has been woken, and runs interrupt handlers meanwhile.
    pub fn wait(&'static self, waiter: &Waiter, reason: Reason, site: Site) {
        let parked = Parked { link: Link::default(), task: self, reason, site };
        // SAFETY: it is removed below.
        let parked = unsafe { lend(&parked) };
        self.scheduler.parked.lock().push(parked);
        stats::count(Event::Suspension);
        while !waiter.arrived.replace(false) {
            Alarm::sleep_or_handle(self, || {
                self.is_parked.set(true);
                self.suspend();
            });
        }
        self.scheduler.parked.lock().remove(parked);
    }
}
