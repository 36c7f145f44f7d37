//! The managers of a run, which are set up when the program first uses an object.

use super::manager::id::{MOST_MANAGERS, Number};
use super::manager::wire::Source;
use super::manager::{Lookup, Settings};
use super::station::Station;
use crate::environment::{number, setting};
use crate::failure::fail;
use crate::machine::Fact;
use crate::pool::scheduler::Scheduler;
use crate::pool::task::Task;
use crate::pool::{roster, simulator, team};
use crate::process::region::{Crew, Region};
use crate::protocol::identity::{Site, Text};
use crate::protocol::spin::Spin;
use crate::ranks::image::Name;
use crate::{distant, float, ranks};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

/// Each manager has some bytes for every other, and a simulation has them all in one process.
const MOST_SIMULATED: u32 = 4096;
const USUAL_SIGHTINGS: i64 = 65_536;
const MOST_SIGHTINGS: i64 = 1 << 30;
const LOOKUPS: [(&[u8], Lookup); 3] =
    [(b"home", Lookup::Home), (b"broadcast", Lookup::Broadcast), (b"creation", Lookup::Creation)];

/// What all ranks agree on.
#[derive(Clone, Copy)]
pub struct Terms {
    pub settings: Settings,
    pub float: float::Environment,
}

pub struct Layout {
    pub terms: Terms,
    /// For each rank, its first manager, and then the number of all.
    starts: Vec<u32>,
    is_on_ranks: bool,
    /// This rank's.
    pub stations: Vec<Station>,
    /// The processors outside any `parallel`, as which methods run.
    pub region: &'static Region,
}

static LAYOUT: AtomicPtr<Layout> = AtomicPtr::new(ptr::null_mut());

impl Terms {
    pub fn from_environment(float: float::Environment) -> Self {
        let named = |text: &[u8]| {
            LOOKUPS
                .iter()
                .position(|it| it.0.eq_ignore_ascii_case(text.trim_ascii()))?
                .try_into()
                .ok()
        };
        let lookup = setting(c"PARAC_LOOKUP", format_args!("home, broadcast or creation"), named);
        let sightings = setting(
            c"PARAC_LOOKUP_ENTRIES",
            format_args!("a number of entries from 1 to {MOST_SIGHTINGS}"),
            |text| number(text).filter(|it| (1..=MOST_SIGHTINGS).contains(it)),
        );
        let flag = |text: &[u8]| number(text).filter(|it| (0..=1).contains(it));
        let settings = Settings {
            lookup: LOOKUPS[lookup.unwrap_or(0) as usize].1,
            most_sightings: sightings.unwrap_or(USUAL_SIGHTINGS) as usize,
            combines: setting(c"PARAC_COMBINE", format_args!("0 or 1"), flag) != Some(0),
        };
        Self { settings, float: float.without_flags() }
    }
}

#[inline]
pub fn existing() -> Option<&'static Layout> {
    // SAFETY: `install` stores one that is complete, and never freed.
    unsafe { LAYOUT.load(Acquire).as_ref() }
}

/// Returns when every rank has its layout. Several tasks may do this at once.
#[cold]
pub fn open(task: &'static Task, site: Site) {
    let float = float::Environment::current();
    // This also lets the workers take the goals that methods spawn.
    Crew::muster(task, u64::MAX);
    Crew::dismiss(task);
    start_threads(task);
    if ranks::are_on() {
        distant::object::open(float, site);
    } else {
        let managers = simulator::elements().unwrap_or(Fact::Threads.get() as u32);
        if managers > MOST_SIMULATED {
            fail(format_args!("{site}: objects need at most {MOST_SIMULATED} simulated elements"));
        }
        install(
            Terms::from_environment(float),
            &[managers],
            task.place.get().region.outermost_around(),
        );
    }
}

/// Takes the number of managers on each rank. Only the first call counts.
pub fn install(terms: Terms, counts: &[u32], region: &'static Region) {
    static INSTALLING: Spin<()> = Spin::new(());
    let _only_one = INSTALLING.lock();
    if existing().is_some() {
        return;
    }
    let mut starts = alloc::vec![0];
    counts.iter().for_each(|count| starts.push(starts[starts.len() - 1] + count));
    let (is_on_ranks, stations) = (ranks::are_on(), Vec::new());
    let mut layout = Layout { terms, starts, is_on_ranks, stations, region };
    let own = layout.managers_of(ranks::rank());
    layout.stations = own.map(|number| Station::new(number as Number)).collect();
    LAYOUT.store(Box::into_raw(Box::new(layout)), Release);
}

pub fn check_size(counts: &[u32], site: Site) {
    if counts.iter().sum::<u32>() > MOST_MANAGERS {
        fail(format_args!("{site}: objects need at most {MOST_MANAGERS} threads on all ranks"));
    }
}

/// Every thread has a manager, so all must run.
pub fn start_threads(task: &Task) {
    const ATTEMPTS: u32 = 3;
    let (wanted, mut attempts) = (Fact::Threads.get() as usize - 1, 0);
    while team::workers() < wanted {
        if attempts == ATTEMPTS {
            fail(format_args!("the system refuses the threads for objects; lower PARAC_THREADS"));
        }
        Crew::muster(task, u64::MAX);
        Crew::dismiss(task);
        // A loop on another thread holds the team until it ends.
        attempts += u32::from(!team::is_busy());
    }
}

impl Layout {
    pub fn managers(&self) -> u32 {
        self.starts[self.starts.len() - 1]
    }

    fn managers_of(&self, rank: u32) -> Range<u32> {
        self.starts[rank as usize]..self.starts[rank as usize + 1]
    }

    pub fn rank_of(&self, manager: Number) -> u32 {
        self.starts.partition_point(|&it| it <= manager.into()) as u32 - 1
    }

    /// A manager's place among those of this rank.
    pub fn index_of(&self, manager: Number) -> usize {
        (u32::from(manager) - self.starts[ranks::rank() as usize]) as usize
    }

    pub fn thread_of(&self, manager: Number) -> &'static Scheduler {
        roster::numbered(if simulator::running().is_some() { 0 } else { self.index_of(manager) })
    }

    pub fn elements(&self) -> u32 {
        if self.is_on_ranks { self.starts.len() as u32 - 1 } else { self.managers() }
    }

    pub fn element_of(&self, manager: Number) -> u32 {
        if self.is_on_ranks { self.rank_of(manager) } else { manager.into() }
    }

    /// One of an element's managers, by any number.
    pub fn manager_on(&self, element: u32, choice: u32) -> Number {
        let all = if self.is_on_ranks { self.managers_of(element) } else { element..element + 1 };
        (all.start + choice % all.len() as u32) as Number
    }

    /// A function's or a literal's address, as all ranks know it. On ranks it is 0 for one in a
    /// shared library.
    #[inline]
    pub fn name(&self, address: usize) -> u64 {
        if self.is_on_ranks { Name::shortened(Name::of(address)).into() } else { address as u64 }
    }

    pub fn address(&self, name: u64) -> usize {
        match self.is_on_ranks {
            true => Name::lengthened(name as u32).map_or(0, Name::address),
            false => name as usize,
        }
    }

    #[inline]
    pub fn source(&self, Site { file, line }: Site) -> Source {
        Source { file: self.name(file.address()), line }
    }

    pub fn site(&self, Source { file, line }: Source) -> Site {
        // SAFETY: `source` named it, and all ranks have the same literals.
        Site { file: unsafe { Text::NONE.moved(|_| self.address(file)) }, line }
    }
}
