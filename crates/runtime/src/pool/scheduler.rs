//! One thread's processes, and the order in which it runs them.
//!
//! The scheduler runs on the thread's own stack: all the time on a worker, and on a host while the
//! program waits. It works in rounds: each task that was ready, then one new process. Tasks that
//! have yielded get a turn when there is nothing else, and now and then in any case.

use super::crowding::Preemptions;
use super::idle::{Idleness, LONGEST_BUSY_STARVATION, Moment, Rest};
use super::roster::{self, Host};
use super::simulator;
use super::stack::Spares;
use super::task::{Parked, Task};
use crate::goal::agenda::Agenda;
use crate::goal::watch::Watch;
use crate::heap::Heap;
use crate::process::creation::Process;
use crate::process::interrupt::Attention;
use crate::protocol::inbox::{Inbox, Queue};
use crate::protocol::list::List;
use crate::protocol::spin::{Padded, Spin};
use core::cell::{Cell, RefCell};
use core::{mem, ptr};

/// Rounds between the turns of tasks that were working, which must finish as fast as new ones start.
const ROUNDS_PER_TURN: usize = 64;
/// Rounds between the turns of the others that have yielded, besides one for each of them.
const ROUNDS_PER_SWEEP: usize = 4096;

/// The cells, and allocation from the heap, are for its own thread only.
#[repr(C)]
pub struct Scheduler {
    pub inbox: Inbox,
    /// New processes that this thread should run, but that an idle one may take.
    pub offers: Queue<Process>,
    pub attention: Attention,
    /// New processes whose processor already has a process here.
    pub pinned: Queue<Process>,
    pub rest: Padded<Rest>,
    pub host: Padded<Host>,
    pub heap: Heap,
    pub agenda: Padded<Agenda>,
    pub watch: Padded<Watch>,
    pub(super) parked: Spin<List<Parked>>,
    /// None while the scheduler itself runs, or a share of another thread's loop.
    pub(super) current: Cell<Option<&'static Task>>,
    /// Its tasks, but for those that only wait for the processes that they have created.
    pub(super) load: Cell<usize>,
    pub(super) spares: RefCell<Spares>,
    /// The latest loop that this thread has heard of.
    pub(super) last_job: Cell<u64>,
    pub(super) preemptions: Cell<Preemptions>,
    /// The thread from which this one took a process that is still running.
    pub(super) creditor: Cell<Option<&'static Scheduler>>,
    offers_first: Cell<bool>,
    lines: RefCell<Lines>,
}

// SAFETY: other threads use only its atomics, queues and locks.
unsafe impl Sync for Scheduler {}

struct Lines {
    this_round: List<Task>,
    ready: List<Task>,
    working: List<Task>,
    yielded: List<Task>,
    yielded_count: usize,
    rounds_since_sweep: usize,
    has_tried_to_start: bool,
    has_started: bool,
    /// Whether anything but a fruitless look at a flag has happened since the last sweep.
    has_progressed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Yield {
    /// In the middle of a loop that does work.
    Working,
    /// It has got somewhere, and should now stand back.
    Pausing,
    /// It has looked at a flag in vain.
    Spinning,
}

impl Scheduler {
    pub const fn new() -> Self {
        Self {
            inbox: Inbox::new(),
            offers: Queue::new(),
            attention: Attention::new(),
            pinned: Queue::new(),
            rest: Padded(Rest::new()),
            host: Padded(Host::new()),
            heap: Heap::new(),
            agenda: Padded(Agenda::new()),
            watch: Padded(Watch::new()),
            parked: Spin::new(List::EMPTY),
            current: Cell::new(None),
            load: Cell::new(0),
            spares: RefCell::new(Spares::new()),
            last_job: Cell::new(0),
            preemptions: Cell::new(Preemptions::NEVER_COUNTED),
            creditor: Cell::new(None),
            offers_first: Cell::new(false),
            lines: RefCell::new(Lines {
                this_round: List::EMPTY,
                ready: List::EMPTY,
                working: List::EMPTY,
                yielded: List::EMPTY,
                yielded_count: 0,
                rounds_since_sweep: 0,
                has_tried_to_start: false,
                has_started: false,
                has_progressed: false,
            }),
        }
    }

    pub fn is_host(&self) -> bool {
        roster::number_of(self).is_none_or(|number| number == 0)
    }

    pub fn has_mail(&self) -> bool {
        self.inbox.woken.is_filled() || self.has_unstarted()
    }

    fn has_unstarted(&self) -> bool {
        self.offers.is_filled() || self.pinned.is_filled() || self.agenda.is_filled()
    }

    /// Whether the running task would keep another from running.
    pub fn has_other_work(&self) -> bool {
        let lines = self.lines.borrow();
        let all = [&lines.this_round, &lines.ready, &lines.working, &lines.yielded];
        !all.into_iter().all(List::is_empty) || self.has_mail() || simulator::running().is_some()
    }

    /// Each sweep thus runs in the opposite order to the last. A chain of processes that each spin
    /// for a neighbour takes two sweeps, whichever way it points.
    pub(super) fn defer(&self, task: &'static Task, why: Yield) {
        if let Some(simulator) = simulator::running() {
            return simulator.defer(task, why);
        }
        let mut lines = self.lines.borrow_mut();
        if why == Yield::Working {
            lines.working.push_front(task);
        } else {
            lines.yielded.push_front(task);
            lines.yielded_count += 1;
        }
        lines.has_progressed |= why != Yield::Spinning;
    }

    pub fn collect_woken(&self) {
        for waiter in self.inbox.woken.take().drain() {
            waiter.arrived.set(true);
            // SAFETY: `Task::waiter` made it, for a task of this thread that has not yet left its wait.
            let task = unsafe { &*waiter.owner.cast::<Task>() };
            if task.is_parked.replace(false) {
                match simulator::running() {
                    Some(simulator) => simulator.wake(task),
                    None => self.lines.borrow_mut().ready.push(task),
                }
            }
        }
    }

    /// Returns when it is the turn of the thread's own stack, or when a worker is dismissed.
    pub(super) fn run(&'static self) {
        if let Some(simulator) = simulator::running() {
            return simulator.run();
        }
        let (mut idleness, mut starved_since) = (Idleness::default(), None);
        loop {
            let next = self.lines.borrow_mut().this_round.pop();
            match next {
                Some(task) if task.is_thread() => return,
                Some(task) => _ = task.resume(),
                None if self.may_start() && self.start_next(&idleness, &mut starved_since) => {
                    self.lines.borrow_mut().has_started = true;
                    idleness = Idleness::default();
                }
                None if self.next_round() => idleness = Idleness::default(),
                None => {
                    let has_spinners = !self.lines.borrow().yielded.is_empty();
                    let must_look_again = has_spinners || starved_since.is_some();
                    let go_on = match must_look_again {
                        true => self.nap(&mut idleness, starved_since),
                        false => self.idle(&mut idleness),
                    };
                    if go_on.is_break() {
                        return;
                    }
                    self.lines.borrow_mut().sweep();
                }
            }
        }
    }

    fn may_start(&self) -> bool {
        !mem::replace(&mut self.lines.borrow_mut().has_tried_to_start, true)
    }

    /// Whether the thread has anything to do but to look at flags again.
    fn next_round(&self) -> bool {
        crate::ranks::poll();
        self.collect_woken();
        let lines = &mut *self.lines.borrow_mut();
        lines.has_tried_to_start = false;
        lines.this_round = lines.ready.take();
        lines.rounds_since_sweep += 1;
        let is_busy = mem::take(&mut lines.has_started) || !lines.this_round.is_empty();
        lines.has_progressed |= is_busy;
        let has_progressed = lines.has_progressed;
        if is_busy && lines.rounds_since_sweep > ROUNDS_PER_SWEEP + lines.yielded_count
            || !is_busy && has_progressed
        {
            lines.sweep();
        } else if lines.rounds_since_sweep.is_multiple_of(ROUNDS_PER_TURN) {
            lines.this_round.append(lines.working.take());
        }
        is_busy || has_progressed
    }

    fn start_next(&'static self, idleness: &Idleness, starved_since: &mut Option<Moment>) -> bool {
        let has_own = self.has_unstarted();
        if !has_own && !self.may_steal(idleness) {
            *starved_since = None;
            return false;
        }
        let stack = self.spares.borrow_mut().take();
        let Some(stack) = stack else {
            *starved_since = has_own.then(|| starved_since.unwrap_or_else(Moment::now));
            self.endure(*starved_since, LONGEST_BUSY_STARVATION);
            return false;
        };
        *starved_since = None;
        let Some(process) = self.next_process(idleness) else {
            self.spares.borrow_mut().give(stack);
            return false;
        };
        if !self.is_host() && roster::current().is_none() {
            roster::attach(self);
        }
        Task::start(self, process, stack);
        true
    }

    /// The two queues take turns, so that a process that keeps creating successors starves nobody.
    fn next_process(&'static self, idleness: &Idleness) -> Option<&'static Process> {
        let pinned = || self.pinned.pop_if(|_| true);
        let offered = || self.next_offer().inspect(|process| process.bind(self));
        let own = match self.offers_first.replace(!self.offers_first.get()) {
            true => offered().or_else(pinned),
            false => pinned().or_else(offered),
        };
        own.or_else(|| self.agenda.take_newest())
            .or_else(|| self.steal(idleness).inspect(|process| process.bind(self)))
            .or_else(|| self.steal_goal())
    }

    pub fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Lines {
    fn sweep(&mut self) {
        self.this_round.append(self.working.take());
        self.this_round.append(self.yielded.take());
        (self.yielded_count, self.rounds_since_sweep, self.has_progressed) = (0, 0, false);
    }
}
