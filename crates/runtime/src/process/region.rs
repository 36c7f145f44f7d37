//! `parallel(n) { … }`: a set of processors, and what each of them owns.

use super::creation::Processor;
use super::interrupt::{self, Handler, Interrupts};
use super::join::Join;
use super::{barrier, message};
use crate::distant::{self, region::Spread};
use crate::failure::fail;
use crate::heap::{self, Heap};
use crate::machine::Fact;
use crate::pool::scheduler::Scheduler;
use crate::pool::task::{Reason, Task};
use crate::pool::{roster, simulator, team};
use crate::protocol::barrier::Barrier;
use crate::protocol::identity::Site;
use crate::protocol::list::{Link, List, linked};
use crate::protocol::mailbox::Mailbox;
use crate::protocol::spin::{Padded, Spin};
use crate::stats::{self, Event};
use crate::{ranks, sanitizer};
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// Processors are numbered with `int`s.
const MOST_PROCESSORS: i64 = i32::MAX as i64;
/// More processors than this are mapped, so that only those in use take memory.
const MOST_ON_THE_HEAP: u32 = 512;

/// Where a task is, as `parac_self`, its mailbox and its interrupts see it.
#[derive(Clone, Copy)]
pub struct Place {
    pub region: &'static Region,
    pub processor: u32,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The code between the braces, which stands in for processor 0.
    Opener,
    Process,
}

/// The parts of a processor that most never use.
#[repr(C)]
pub struct Station {
    pub mailbox: Mailbox,
    pub rounds: Padded<barrier::Rounds>,
    pub interrupts: Interrupts,
    link: Link,
    number: u32,
}
linked!(Station);

pub struct Region {
    pub size: u32,
    processors: *const Processor,
    pub host: &'static Scheduler,
    pub opener: &'static Scheduler,
    pub crew: Crew,
    /// Its processors start with the opener's handler.
    pub handler: Option<Handler>,
    /// Set before it has a process, if its processors are on several ranks.
    pub spread: Cell<Option<&'static Spread>>,
    stations: Spin<List<Station>>,
    pub barrier: Padded<Barrier>,
    /// None for the region in which a host is when it is in no `parallel`.
    opening: Padded<Option<Opening>>,
}

struct Opening {
    join: Join,
    outer: Place,
    site: Site,
}

/// `struct __parac_parallel`, which is less aligned than a region.
#[repr(transparent)]
pub struct Storage(MaybeUninit<[usize; 64]>);

const _: () = assert!(size_of::<Region>() + align_of::<Region>() <= size_of::<Storage>());

impl Storage {
    fn region(storage: *mut Self) -> *mut Region {
        storage.map_addr(|it| it.next_multiple_of(align_of::<Region>())).cast()
    }
}

/// The threads over which a construct spreads its processes: its host, and the first workers.
#[derive(Clone, Copy)]
pub struct Crew {
    pub size: u32,
    /// The opener's own thread comes first.
    first: u32,
}

impl Crew {
    /// Each call needs a `Crew::dismiss` when the processes have finished.
    pub fn gather(task: &Task, wanted: u64) -> Self {
        stats::count(Event::ParallelRegion);
        Self::muster(task, wanted)
    }

    /// Like `gather`, for work that is no region.
    pub fn muster(task: &Task, wanted: u64) -> Self {
        let host = &task.host.host;
        if task.is_thread() {
            crate::resident::release();
            host.depth.store(host.depth.load(Relaxed) + 1, Relaxed);
        }
        let threads = Fact::Threads.get() as u64;
        // The opener keeps running, so even one processor is worth a second thread.
        let workers = wanted.min(threads - 1) as usize;
        let is_short = !host.has_workers.load(Relaxed) || team::workers() < workers;
        if workers > 0 && is_short && team::enlist(workers) && task.is_thread() {
            host.has_workers.store(true, Relaxed);
        }
        let first = roster::number_of(task.scheduler).unwrap_or(0) as u32;
        Self { first, ..Self::present(task.host) }
    }

    /// Those that have started.
    pub fn present(host: &Scheduler) -> Self {
        let size = if host.host.has_workers.load(Relaxed) { team::workers() as u32 + 1 } else { 1 };
        Self { size, first: 0 }
    }

    pub fn dismiss(task: &Task) {
        if task.is_thread() {
            let depth = &task.host.host.depth;
            depth.store(depth.load(Relaxed) - 1, Relaxed);
        }
    }

    pub fn member(self, index: u32, host: &'static Scheduler) -> &'static Scheduler {
        match (self.first + index) % self.size {
            0 => host,
            worker => roster::numbered(worker as usize),
        }
    }
}

pub fn begin(storage: &mut Storage, size: i64, site: Site) {
    let task = Task::current();
    if !(0..=MOST_PROCESSORS).contains(&size) {
        let who = task.owner.who;
        fail(format_args!(
            "{site}: parallel({size}) is out of range in {who}: \
             there may be 0 to {MOST_PROCESSORS} processors"
        ));
    }
    let outer = task.place.get();
    let crew = Crew::gather(task, size as u64);
    let opening = Opening { join: Join::new(task), outer, site };
    let (handler, region) = (interrupt::handler_at(outer), Storage::region(storage));
    // SAFETY: the storage has room, and stays in place until `end`.
    let region = sanitizer::unseen(|| unsafe {
        region.write(Region::new(
            size as u32,
            &task.scheduler.heap,
            task.scheduler,
            task.host,
            crew,
        ));
        ((*region).handler, (*region).opening.0) = (handler, Some(opening));
        &*region
    });
    task.place.set(Place { region, processor: 0, role: Role::Opener });
}

/// # Safety
/// The storage must have been through `begin`, in this task.
pub unsafe fn end(storage: *mut Storage) {
    // SAFETY: as above.
    let (task, region) = (Task::current(), unsafe { &*Storage::region(storage) });
    let Some(opening) = &*region.opening else { return };
    task.place.set(opening.outer);
    interrupt::notice(task);
    opening.join.wait(task, Reason::Processes, opening.site);
    if region.spread.get().is_some() {
        distant::region::close(region);
    }
    Crew::dismiss(task);
    region.clear();
}

/// The processors outside any `parallel`.
pub fn processing_elements() -> u32 {
    let real = || if ranks::are_on() { ranks::count() } else { Fact::Threads.get() as u32 };
    simulator::elements().unwrap_or_else(real)
}

impl Region {
    fn new(
        size: u32,
        heap: &Heap,
        opener: &'static Scheduler,
        host: &'static Scheduler,
        crew: Crew,
    ) -> Self {
        // The opener needs a processor 0, even if there are none.
        let bytes = size.max(1) as usize * size_of::<Processor>();
        let processors = if size > MOST_ON_THE_HEAP {
            heap::map(bytes)
        } else {
            let block = heap.allocate(bytes, align_of::<Processor>());
            // SAFETY: the block has this size. A new processor is all zeros.
            unsafe { block.write_bytes(0, bytes) };
            block
        };
        Self {
            size,
            processors: processors.cast(),
            host,
            opener,
            crew,
            handler: None,
            spread: Cell::new(None),
            stations: Spin::new(List::EMPTY),
            barrier: Padded(Barrier::new()),
            opening: Padded(None),
        }
    }

    pub fn outermost(host: &'static Scheduler) -> Place {
        let size = processing_elements();
        let crew = Crew { size: 1, first: 0 };
        let region =
            sanitizer::unseen(|| host.heap.keep(Self::new(size, &host.heap, host, host, crew)));
        Place { region, processor: 0, role: Role::Opener }
    }

    /// Stands for another rank's `parallel`. Nobody waits for its processes.
    pub fn replica(size: u32, main: &'static Task, heap: &Heap) -> &'static Self {
        let mut region = Self::new(size, heap, main.host, main.host, Crew::present(main.host));
        let outer =
            Place { region: distant::region::outermost(), processor: 0, role: Role::Opener };
        region.opening.0 = Some(Opening { join: Join::new(main), outer, site: Site::UNKNOWN });
        heap.keep(region)
    }

    /// # Safety
    /// It must come from `outermost` or `replica`, and not be used again.
    pub unsafe fn discard(region: *const Self) {
        // SAFETY: as above.
        unsafe {
            (*region).clear();
            heap::discard(region);
        }
    }

    /// None outside `parallel`.
    pub fn join(&self) -> Option<&Join> {
        self.opening.as_ref().map(|opening| &opening.join)
    }

    pub fn outermost_around(&'static self) -> &'static Self {
        self.opening.as_ref().map_or(self, |it| it.outer.region.outermost_around())
    }

    /// Ends the run unless the region has this processor.
    pub fn checked(&self, number: i64, action: &str, task: &Task, site: Site) -> u32 {
        if !(0..self.size.into()).contains(&number) {
            let (who, size) = (task.owner.who, self.size);
            let limit = if self.join().is_some() { "its parallel has" } else { "there are only" };
            fail(format_args!(
                "{site}: processor {number} is out of range: {who} {action} it, \
                 but {limit} {size} processors, numbered from 0"
            ));
        }
        number as u32
    }

    pub fn processor(&self, number: u32) -> &Processor {
        assert!(number < self.size.max(1));
        // SAFETY: `new` made this many.
        unsafe { &*self.processors.add(number as usize) }
    }

    /// Neighbours share a thread, since they tend to wait for each other and to share data.
    pub fn home_of(&self, processor: u32) -> &'static Scheduler {
        let index = u64::from(processor) * u64::from(self.crew.size.min(self.size));
        self.crew.member((index / u64::from(self.size)) as u32, self.host)
    }

    pub fn existing_station(&self, number: u32) -> Option<&'static Station> {
        // SAFETY: a station is complete before it is stored, and lasts as long as the region's tasks.
        unsafe { self.processor(number).station.load(Acquire).as_ref() }
    }

    pub fn station(&self, number: u32, heap: &Heap) -> &'static Station {
        self.existing_station(number).unwrap_or_else(|| self.add_station(number, heap))
    }

    #[cold]
    fn add_station(&self, number: u32, heap: &Heap) -> &'static Station {
        let station = sanitizer::unseen(|| {
            heap.keep(Station {
                mailbox: Mailbox::new(),
                rounds: Padded(barrier::Rounds::default()),
                interrupts: Interrupts::new(self.handler),
                link: Link::default(),
                number,
            })
        });
        let (slot, new) = (&self.processor(number).station, ptr::from_ref(station).cast_mut());
        match slot.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire) {
            Ok(_) => self.stations.lock().push(station),
            // SAFETY: another thread's station came first, so nothing knows this one.
            Err(_) => unsafe { heap::discard(station) },
        }
        self.station(number, heap)
    }

    /// Reports the messages that are left. No process of the region may be running.
    pub fn empty_mailboxes(&self) {
        let mut stations = self.stations.lock().take();
        stations.iter().for_each(|station| message::abandon(&station.mailbox, station.number));
        self.stations.lock().append(stations.take());
    }

    fn clear(&self) {
        self.empty_mailboxes();
        // SAFETY: the region allocated all of these, and its processes have finished.
        unsafe {
            for station in self.stations.lock().take().drain() {
                station.interrupts.clear();
                heap::discard(station);
            }
            if self.size > MOST_ON_THE_HEAP {
                let bytes = self.size as usize * size_of::<Processor>();
                let _ = rustix::mm::munmap(self.processors.cast_mut().cast(), bytes);
            } else {
                heap::discard(self.processors);
            }
        }
    }
}
