//! `processor(k) { … }`: a process from its creation to its end.
//!
//! A processor with no processes belongs to no thread. Its first process is offered to a thread, and
//! whichever starts it gets the processor's later processes too, in order, until none is left. A
//! thread runs one task at a time, so nothing more is needed to keep them apart.

use super::join::Join;
use super::parallel_for::Iterations;
use super::region::{self, Place, Region, Role};
use crate::distant::{self, coherence};
use crate::failure::fail;
use crate::goal::group::Goal;
use crate::heap::Heap;
use crate::object::shift;
use crate::object::station::Station;
use crate::pool::scheduler::{Scheduler, Yield};
use crate::pool::simulator;
use crate::pool::task::Task;
use crate::protocol::identity::{Site, Who};
use crate::protocol::list::{Link, List, linked};
use crate::protocol::locks::Owner;
use crate::protocol::spin::Spin;
use crate::{errno, float, heap, sanitizer};
use core::alloc::Layout;
use core::sync::atomic::AtomicPtr;
use core::{ptr, slice};

/// After this many processes a creator lets its thread run some, so that they do not pile up.
const BATCH: u32 = 1024;
/// A process counts as one more for each time that it has this many bytes.
const BYTES_PER_COUNT: usize = 16 << 10;

pub type Body = extern "C" fn(*mut u8);

/// All zeros when new.
pub struct Processor {
    line: Spin<Line>,
    pub station: AtomicPtr<region::Station>,
}

struct Line {
    unfinished: usize,
    thread: Option<&'static Scheduler>,
    /// Those that came after the first, while it was still on offer.
    behind: List<Process>,
}

impl Processor {
    pub fn thread(&self) -> Option<&'static Scheduler> {
        self.line.lock().thread
    }
}

pub struct Process {
    link: Link,
    pub site: Site,
    pub float: float::Environment,
    work: Work,
}
linked!(Process);

pub enum Work {
    /// The copied variables follow the process in its block.
    Body {
        region: &'static Region,
        processor: u32,
        body: Body,
        variables: *mut u8,
    },
    Iterations(Iterations),
    Goal(Goal),
    Shift(&'static Station),
}

/// # Safety
/// `variables` must have the layout's size, and `body` must accept a copy of them.
pub unsafe fn create(number: i64, body: Body, variables: *const u8, layout: Layout, site: Site) {
    let task = Task::current();
    let region = task.place.get().region;
    if region.join().is_none() {
        fail(format_args!("{site}: processor({number}) is outside any parallel"));
    }
    let processor = region.checked(number, "creates a process on", task, site);
    if distant::process::is_distant(region, processor) {
        // SAFETY: a spread region's processes are lowered PARAC, whose environments are slots.
        return unsafe {
            let slots = slice::from_raw_parts(variables.cast(), layout.size() / size_of::<usize>());
            distant::process::create(region, processor, body, slots, site)
        };
    }
    let work = |variables| Work::Body { region, processor, body, variables };
    // SAFETY: as above.
    let process = unsafe { Process::made_by(task, variables, layout, site, work) };
    submit(process, region, processor);
    pace(task, layout.size());
}

pub fn submit(process: &'static Process, region: &Region, processor: u32) {
    let mut line = region.processor(processor).line.lock();
    line.unfinished += 1;
    match line.thread {
        Some(thread) => pin(process, thread),
        None if line.unfinished > 1 => line.behind.push(process),
        None => {
            drop(line);
            region.home_of(processor).offer(process);
        }
    }
}

pub fn pin(process: &'static Process, thread: &Scheduler) {
    if thread.pinned.push(process) {
        thread.inbox.bell.ring();
    }
}

fn pace(creator: &'static Task, bytes: usize) {
    let count =
        creator.created.get() + 1 + (bytes / BYTES_PER_COUNT).min(BATCH as usize / 64) as u32;
    creator.created.set(if count < BATCH { count } else { 0 });
    if count >= BATCH {
        creator.as_bystander(|| creator.let_others_run(Yield::Pausing));
    }
}

impl Process {
    /// # Safety
    /// As for `new`.
    #[inline]
    pub unsafe fn made_by(
        creator: &Task,
        variables: *const u8,
        layout: Layout,
        site: Site,
        work: impl FnOnce(*mut u8) -> Work,
    ) -> &'static Self {
        coherence::release_here();
        let (heap, float) = (&creator.scheduler.heap, float::Environment::with_all_flags());
        // SAFETY: as above.
        unsafe { Self::new(heap, float, variables, layout, site, work) }
    }

    /// `work` gets the address of the copy. The process counts in its join until `finish`.
    ///
    /// # Safety
    /// `variables` must have the layout's size.
    pub unsafe fn new(
        heap: &Heap,
        float: float::Environment,
        variables: *const u8,
        layout: Layout,
        site: Site,
        work: impl FnOnce(*mut u8) -> Work,
    ) -> &'static Self {
        let offset = size_of::<Self>().next_multiple_of(layout.align());
        let alignment = layout.align().max(align_of::<Self>());
        let block = heap.allocate(offset + layout.size(), alignment);
        let work = work(block.wrapping_add(offset));
        // SAFETY: the block has room for both, and lasts until `finish`.
        let process = unsafe {
            if layout.size() > 0 {
                ptr::copy_nonoverlapping(variables, block.add(offset), layout.size());
            }
            block.cast::<Self>().write(Self { link: Link::default(), site, float, work });
            &*block.cast::<Self>()
        };
        process.join().inspect(|join| join.add());
        sanitizer::release(process);
        process
    }

    pub fn goal(&self) -> Option<Goal> {
        if let Work::Goal(goal) = self.work { Some(goal) } else { None }
    }

    /// How many stacks of goals it descends from.
    pub fn depth(&self) -> u32 {
        self.goal().map_or(0, |goal| goal.group.depth)
    }

    pub(super) fn offer_iterations(iterations: Iterations, creator: &Task, to: &Scheduler) {
        let (site, float) = (iterations.of.site, iterations.of.float);
        let process =
            Self { link: Link::default(), site, float, work: Work::Iterations(iterations) };
        let process = creator.scheduler.heap.keep(process);
        process.join().inspect(|join| join.add());
        to.offer(process);
    }

    pub fn place(&self) -> Place {
        match self.work {
            Work::Body { region, processor, .. } => {
                Place { region, processor, role: Role::Process }
            }
            Work::Iterations(iterations) => iterations.of.place,
            Work::Goal(goal) => goal.place(),
            Work::Shift(station) => shift::place(station),
        }
    }

    pub fn owner(&self) -> Owner {
        let (processor, site) = (self.place().processor, self.site);
        match self.work {
            Work::Body { .. } => {
                Owner { who: Who::Process { processor, created: site }, principal: None }
            }
            Work::Shift(_) => Owner { who: Who::Method { element: processor }, principal: None },
            Work::Goal(_) => Owner { who: Who::Goal { spawned: site }, principal: None },
            Work::Iterations(iterations) => Owner {
                who: Who::Iteration { processor, of: site },
                principal: Some(iterations.of.caller),
            },
        }
    }

    /// The one that it occupies. Iterations, goals and shifts occupy none.
    pub fn processor(&self) -> Option<&'static Processor> {
        match self.work {
            Work::Body { region, processor, .. } => Some(region.processor(processor)),
            Work::Iterations(_) | Work::Goal(_) | Work::Shift(_) => None,
        }
    }

    fn join(&self) -> Option<&'static Join> {
        match self.work {
            Work::Body { region, .. } => region.join(),
            Work::Iterations(iterations) => Some(&iterations.of.join),
            Work::Goal(goal) => Some(&goal.group.join),
            Work::Shift(_) => None,
        }
    }

    pub fn may_run_on(&self, thread: &Scheduler) -> bool {
        thread.serves(self.place().region.host)
    }

    /// Gives the processor of an offered process to the thread that is about to start it.
    pub fn bind(&self, thread: &'static Scheduler) {
        if let Some(processor) = self.processor() {
            let mut line = processor.line.lock();
            line.thread = Some(thread);
            line.behind.take().drain().for_each(|process| pin(process, thread));
        }
    }

    pub fn run(&self, task: &'static Task) {
        self.float.install();
        errno::set(0);
        match self.work {
            Work::Body { body, variables, .. } => {
                sanitizer::acquire(self);
                body(variables);
            }
            Work::Iterations(iterations) => iterations.run(task),
            Work::Shift(station) => shift::work(station, task),
            Work::Goal(goal) => {
                sanitizer::acquire(self);
                goal.run(task);
            }
        }
        simulator::keep_order();
        coherence::release_here();
        self.join().inspect(|join| join.hand_back(self.float));
    }

    /// For its thread, once nothing is on its stack. The join comes last: it may free the region.
    pub fn finish(process: &'static Self) {
        let join = process.join();
        if let Some(processor) = process.processor() {
            let mut line = processor.line.lock();
            line.unfinished -= 1;
            if line.unfinished == 0 {
                line.thread = None;
            }
        }
        // SAFETY: it came from a heap, and its task is gone.
        unsafe { heap::discard(process) };
        join.inspect(|join| join.finish());
    }
}
