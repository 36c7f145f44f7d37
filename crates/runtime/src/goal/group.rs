//! `spawn` and `join`: the goals of one function call.
//!
//! The joiner runs on its own stack those that nobody has taken. That blocks nothing: it must wait for
//! them anyway, and if one waits, the thread starts the others on stacks of their own.

use super::agenda::Agenda;
use super::dispatch::{self, Elements, Policy, Threads};
use crate::distant::goal::{Range, Ranks};
use crate::distant::{self, coherence};
use crate::pool::scheduler::Yield;
use crate::pool::task::{Reason, Task};
use crate::pool::{roster, simulator};
use crate::process::creation::{Body, Process, Work};
use crate::process::join::Join;
use crate::process::region::{Crew, Place, Region, Role};
use crate::protocol::identity::Site;
use crate::protocol::list::{Link, List, linked};
use crate::stats::{self, Event};
use crate::{errno, float, sanitizer};
use core::alloc::Layout;
use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// After this many goals a spawner lets its thread run some, so that they do not pile up.
const BATCH: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Free,
    Placed(i64),
    /// It never waits, and shares the spawner's `errno`.
    Offered,
}

pub struct Call {
    pub body: Body,
    pub arguments: *const u8,
    pub layout: Layout,
}

/// `struct __parac_goals`.
#[repr(C)]
pub struct Storage {
    is_open: Cell<u64>,
    group: UnsafeCell<MaybeUninit<Group>>,
}

const _: () = assert!(size_of::<Storage>() <= size_of::<[u64; 24]>(), "see goals.h");

pub struct Group {
    link: Link,
    /// Belongs to the holder of the agenda's lock.
    pub(super) unstarted: Cell<List<Process>>,
    pub join: Join,
    pub spawner: &'static Task,
    /// The stacks from which its goals descend.
    pub depth: u32,
    crew: Crew,
    spawned: Cell<u64>,
    /// The last `errno` in serial order, below the number of the spawn that it follows.
    last_errno: AtomicU64,
}
linked!(Group);

/// What a goal's process is to do.
#[derive(Clone, Copy)]
pub struct Goal {
    pub group: &'static Group,
    region: &'static Region,
    processor: u32,
    pub route: Route,
    pub range: Range,
    /// Its place in the serial order, if it shares the spawner's `errno`.
    stamp: Option<u64>,
    pub body: Body,
    pub arguments: *mut u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Kept,
    Sent,
}

pub fn agenda_of(task: &Task) -> &'static Agenda {
    simulator::running().map_or(&task.scheduler.agenda, |it| it.agenda(task.element))
}

impl Storage {
    pub fn new() -> Self {
        Self { is_open: Cell::new(0), group: UnsafeCell::new(MaybeUninit::uninit()) }
    }

    fn group(&self) -> Option<&'static Group> {
        // SAFETY: `open` wrote it, and it stays in place until it has been joined.
        (self.is_open.get() != 0).then(|| unsafe { &*self.group.get().cast() })
    }

    fn open(&self, task: &'static Task) -> &'static Group {
        // Thieves start more workers as they find work, so a small run starts only one.
        let wanted = if dispatch::policy() == Policy::Steal { 1 } else { u64::MAX };
        let group = Group::new(task, Crew::muster(task, wanted));
        self.is_open.set(1);
        // SAFETY: no goal refers to the storage while it is closed.
        sanitizer::unseen(|| unsafe { (*self.group.get()).write(group) })
    }

    /// # Safety
    /// The body must accept a copy of the arguments, and the storage must stay until it is joined.
    pub unsafe fn spawn(&self, kind: Kind, call: Call, site: Site) {
        let task = Task::current();
        let group = self.group().unwrap_or_else(|| self.open(task));
        let number = group.spawned.replace(group.spawned.get() + 1);
        let Place { region, mut processor, .. } = task.place.get();
        let mut threads = Threads { crew: group.crew, host: task.host, own: task.scheduler };
        if let Kind::Placed(number) = kind {
            processor = region.checked(number, "spawns a goal on", task, site);
            threads.crew = Crew::muster(task, u64::MAX);
            Crew::dismiss(task);
        }
        let stamp = (kind == Kind::Offered).then(|| {
            group.note_errno(2 * number, errno::get());
            errno::set(0);
            2 * number + 1
        });
        stats::count(Event::Goal);
        let (range, body) = (distant::goal::range(call.body, task), call.body);
        let start = |elements: &dyn Elements, target: Option<u32>| {
            let route = target.map_or(Route::Kept, |_| Route::Sent);
            let work = |arguments| {
                Work::Goal(Goal { group, region, processor, route, range, stamp, body, arguments })
            };
            // SAFETY: as above.
            let goal = unsafe { Process::made_by(task, call.arguments, call.layout, site, work) };
            match target {
                Some(element) => {
                    stats::add(Event::Dispatch, (element != elements.here()).into());
                    elements.send(goal, element);
                }
                None => keep(task, group, goal, range),
            }
        };
        if range != Range::Here {
            coherence::release();
        }
        let rank = match (range, kind) {
            (Range::Here, _) => None,
            (_, Kind::Placed(_)) => distant::goal::home(region, processor),
            (Range::Anywhere, _) => target_by_policy(task, &Ranks),
            (Range::WithItsProcessor, _) => None,
        };
        match rank {
            Some(_) => start(&Ranks, rank),
            None => dispatch::with_elements(&threads, |elements| {
                let target = match kind {
                    Kind::Placed(_) if range == Range::Here => Some(processor % elements.count()),
                    Kind::Placed(_) => Some(processor / Ranks.count() % elements.count()),
                    Kind::Free | Kind::Offered => target_by_policy(task, elements),
                };
                start(elements, target);
            }),
        }
        if group.spawned.get().is_multiple_of(BATCH) {
            task.as_bystander(|| task.let_others_run(Yield::Pausing));
        }
    }

    pub fn join(&self, site: Site) {
        let Some(group) = self.group() else { return };
        let (task, agenda) = (group.spawner, agenda_of(group.spawner));
        task.scheduler.watch.with_room(|| {
            simulator::keep_order();
            while let Some(goal) = agenda.take_from(group) {
                let (environment, place) = (float::Environment::with_all_flags(), task.place.get());
                task.place.set(Place { role: place.role, ..goal.place() });
                errno::preserving(|| goal.run(task));
                task.place.set(place);
                environment.install();
                Process::finish(goal);
            }
        });
        simulator::keep_order();
        group.join.wait(task, Reason::Goals, site);
        Crew::dismiss(task);
        let last_errno = group.last_errno.load(Relaxed);
        if last_errno != 0 && errno::get() == 0 {
            errno::set(i32::from(last_errno as u16));
        }
        self.is_open.set(0);
    }
}

/// A sent goal needs a stack, and at a high rate a tree is searched breadth first. So goals stay at
/// home while many have started.
fn target_by_policy(task: &Task, elements: &dyn Elements) -> Option<u32> {
    let policy = dispatch::policy();
    let may_leave = policy != Policy::Steal && !crate::pool::stack::are_scarce();
    may_leave.then(|| policy.choose(elements, agenda_of(task).next_serial()))?
}

fn keep(task: &Task, group: &'static Group, goal: &'static Process, range: Range) {
    let was_empty = agenda_of(task).push(group, goal);
    if dispatch::policy() == Policy::Steal {
        match simulator::running() {
            Some(simulator) => simulator.invite_a_thief(task.element),
            None if was_empty => roster::wake_a_thief(),
            None => {}
        }
        if range == Range::Anywhere {
            distant::theft::feed();
        }
    }
}

impl Group {
    pub fn new(task: &'static Task, crew: Crew) -> Self {
        Self {
            link: Link::default(),
            unstarted: Cell::default(),
            join: Join::new(task),
            spawner: task,
            depth: task.depth + 1,
            crew,
            spawned: Cell::new(0),
            last_errno: AtomicU64::new(0),
        }
    }

    fn note_errno(&self, stamp: u64, errno: i32) {
        if errno != 0 {
            self.last_errno.fetch_max(stamp << u16::BITS | u64::from(errno as u16), Relaxed);
        }
    }
}

impl Goal {
    /// One that another rank has sent.
    pub fn visiting(
        group: &'static Group,
        region: &'static Region,
        processor: u32,
        body: Body,
        arguments: *mut u8,
    ) -> Self {
        Self {
            group,
            region,
            processor,
            route: Route::Sent,
            range: Range::Here,
            stamp: None,
            body,
            arguments,
        }
    }

    /// For one that has run on another rank.
    pub fn hand_back(&self, flags: u32, errno: i32) {
        self.group.join.raise(flags);
        self.stamp.inspect(|&stamp| self.group.note_errno(stamp, errno));
    }

    /// For one that another rank has stolen and returned.
    pub fn put_back(&self, record: &'static Process) {
        let thread = self.group.spawner.scheduler;
        thread.agenda.push(self.group, record);
        thread.inbox.bell.ring();
        roster::wake_a_thief();
    }

    pub fn place(&self) -> Place {
        Place { region: self.region, processor: self.processor, role: Role::Process }
    }

    pub fn run(&self, task: &Task) {
        if self.route == Route::Sent {
            agenda_of(task).inbound.fetch_sub(1, Relaxed);
        }
        (self.body)(self.arguments);
        self.stamp.inspect(|&stamp| self.group.note_errno(stamp, errno::get()));
    }
}
