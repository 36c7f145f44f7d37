//! A `parallel` whose processors are spread over the ranks. Each of those has a replica of it, with
//! the mailboxes and the processes of its own processors. The host's is the one that is joined.

use super::call::{self, Ticket};
use super::coherence::{self, Scope};
use super::original::{self, Key};
use super::plan::{Datum, Plan};
use super::records::Records;
use super::{main_thread, may_send_work, mirror};
use crate::check;
use crate::heap::Heap;
use crate::pool::task::Task;
use crate::process::creation::Body;
use crate::process::region::Region;
use crate::protocol::spin::Spin;
use crate::ranks::{self, Arrival, HOST, Message, Once};
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr, slice};

/// That in which `main` starts.
const OUTERMOST: u32 = 0;

pub struct Spread {
    pub(super) id: u32,
    /// The processors that have a process which cannot leave the host.
    pinned: Vec<u32>,
    /// What it has mirrored. A handler of interrupts outlives its process, so they stay to the end.
    mirrors: Spin<BTreeMap<(Key, *const Datum), *mut u8>>,
}

type Early = Box<dyn FnOnce(&'static Region, &Heap)>;

struct Regions {
    open: BTreeMap<u32, &'static Region>,
    latest: u32,
    /// What other elements have sent to regions of which the host's word has yet to come.
    early: Vec<(u32, Early)>,
    /// Closed, but a thread may still be finishing their last process.
    closed: Vec<&'static Region>,
}

static REGIONS: Spin<Regions> = Spin::new(Regions {
    open: BTreeMap::new(),
    latest: OUTERMOST,
    early: Vec::new(),
    closed: Vec::new(),
});
/// That of the last message, which spares the next one a search. Only handlers use it.
static RECENT: AtomicPtr<Region> = AtomicPtr::new(ptr::null_mut());
static MAIN: Once<&'static Task> = Once::new();

pub(super) fn start(main: &'static Task) {
    MAIN.set(main);
    REGIONS.lock().add(OUTERMOST, main.place.get().region, Vec::new());
}

pub fn outermost() -> &'static Region {
    REGIONS.lock().open[&OUTERMOST]
}

pub(super) fn is_open(id: u32) -> bool {
    REGIONS.lock().open.contains_key(&id)
}

/// A region of this size for work that comes from another rank.
pub(super) fn replica(size: u32, heap: &Heap) -> &'static Region {
    Region::replica(size, MAIN.get(), heap)
}

impl Regions {
    fn add(&mut self, id: u32, region: &'static Region, pinned: Vec<u32>) {
        let spread = Spread { id, pinned, mirrors: Spin::new(BTreeMap::new()) };
        region.spread.set(Some(Box::leak(Box::new(spread))));
        self.open.insert(id, region);
        self.latest = id;
    }

    /// No other handler may be running.
    fn remove(&mut self, id: u32) -> &'static Region {
        RECENT.store(ptr::null_mut(), Relaxed);
        self.open.remove(&id).unwrap()
    }
}

impl Region {
    /// The rank of a processor, unless it is this one.
    #[inline]
    pub fn abroad(&self, processor: u32) -> Option<u32> {
        let spread = self.spread.get()?;
        let home =
            if spread.pinned.contains(&processor) { HOST } else { processor % ranks::count() };
        Some(home).filter(|&home| home != ranks::rank())
    }

    fn elements(&self) -> core::ops::Range<u32> {
        1..self.size.min(ranks::count())
    }

    pub(super) fn mirror(&self, key: Key, datum: &'static Datum) -> *mut u8 {
        let mut mirrors = self.spread.get().unwrap().mirrors.lock();
        *mirrors.entry((key, datum)).or_insert_with(|| mirror::take(key, datum))
    }

    fn take_spread(&self) -> Option<Box<Spread>> {
        // SAFETY: `add` leaked it, and the region is out of the table and has no process left.
        self.spread.take().map(|spread| unsafe { Box::from_raw(ptr::from_ref(spread).cast_mut()) })
    }
}

/// A message for a region, on a rank that has some of its processors.
pub(super) trait Regional: Copy + 'static {
    /// As `Message::arrive`. It is not called once the region is closed.
    fn reach(self, region: &'static Region, arrival: Arrival);
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Addressed<M> {
    region: u32,
    message: M,
}

#[inline]
pub(super) fn tell(to: u32, scope: Scope, region: &Region, message: impl Regional, tail: &[u8]) {
    let region = region.spread.get().unwrap().id;
    coherence::tell(to, scope, Addressed { region, message }, tail);
}

impl<M: Regional> Message for Addressed<M> {
    #[inline]
    fn arrive(self, arrival: Arrival) {
        let (id, message) = (self.region, self.message);
        // SAFETY: a region is taken from there before it is freed, while no handler runs.
        let recent = unsafe { RECENT.load(Relaxed).as_ref() };
        if let Some(region) = recent.filter(|it| it.spread.get().is_some_and(|it| it.id == id)) {
            return message.reach(region, arrival);
        }
        let mut regions = REGIONS.lock();
        if let Some(&region) = regions.open.get(&id) {
            drop(regions);
            RECENT.store(ptr::from_ref(region).cast_mut(), Relaxed);
            message.reach(region, arrival);
        } else if id.wrapping_sub(regions.latest).cast_signed() > 0 {
            let (from, tail) = (arrival.from, arrival.tail.to_vec());
            let later: Early = Box::new(move |region, heap| {
                message.reach(region, Arrival { from, tail: &tail, heap })
            });
            regions.early.push((id, later));
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_place_on_ranks_3(
    bodies: *const Body,
    count: usize,
    pinned: *const i64,
    pins: usize,
) {
    let task = Task::current();
    // SAFETY: both lists have these lengths.
    let (bodies, pinned) =
        unsafe { (slice::from_raw_parts(bodies, count), slice::from_raw_parts(pinned, pins)) };
    let region = task.place.get().region;
    // Nothing says what an inherited handler touches.
    let may_spread = !ranks::is_element() && may_send_work(task) && region.handler.is_none();
    if may_spread && region.size > 1 && bodies.iter().all(|&body| Plan::of(body).is_some()) {
        open(region, pinned.iter().filter_map(|&it| it.try_into().ok()).collect());
    }
}

/// Its tail has the pinned processors.
#[derive(Clone, Copy)]
struct Open {
    id: u32,
    size: u32,
}

fn open(region: &'static Region, pinned: Vec<u32>) {
    let mut records = Records::new();
    pinned.iter().for_each(|&processor| records.push(processor, &[]));
    let mut regions = REGIONS.lock();
    if regions.open.is_empty() {
        return;
    }
    let id = regions.latest.wrapping_add(1).max(OUTERMOST + 1);
    regions.add(id, region, pinned);
    region
        .elements()
        .for_each(|it| ranks::send(it, Open { id, size: region.size }, &records.bytes));
}

impl Message for Open {
    fn arrive(self, arrival: Arrival) {
        // SAFETY: that is what `open` sends.
        let pinned = unsafe { Records::<u32>::read(arrival.tail) }.map(|it| it.0).collect();
        let (region, mut regions) = (replica(self.size, arrival.heap), REGIONS.lock());
        regions.add(self.id, region, pinned);
        let early: Vec<_> = regions.early.extract_if(.., |it| it.0 == self.id).collect();
        drop(regions);
        early.into_iter().for_each(|(_, deliver)| deliver(region, arrival.heap));
    }
}

/// With a ticket if the host waits to hear of messages that were never received.
#[derive(Clone, Copy)]
struct Close(u32, Option<Ticket<()>>);

/// On the host, when all of its processes have finished.
#[cold]
pub fn close(region: &Region) {
    let Some(id) = region.spread.get().map(|it| it.id).filter(|_| ranks::are_on()) else { return };
    for element in region.elements() {
        match check::is_on() {
            true => _ = call::ask(element, |it| ranks::send(element, Close(id, Some(it)), &[])),
            false => ranks::send(element, Close(id, None), &[]),
        }
    }
    check::heed_elements();
    ranks::exclusively(|| {
        REGIONS.lock().remove(id);
        original::forget(id);
    });
    region.take_spread();
}

impl Message for Close {
    fn arrive(self, _: Arrival) {
        let mut regions = REGIONS.lock();
        let (region, mut closed) = (regions.remove(self.0), mem::take(&mut regions.closed));
        drop(regions);
        region.empty_mailboxes();
        region.take_spread().unwrap().mirrors.lock().keys().for_each(|it| mirror::give_up(it.0));
        closed.push(region);
        for region in closed.extract_if(.., |it| it.join().is_some_and(|join| join.is_idle())) {
            // SAFETY: it has no process, and no message finds it.
            unsafe { Region::discard(region) };
        }
        REGIONS.lock().closed = closed;
        self.1.inspect(|ticket| ticket.answer((), &[]));
    }
}

/// On an element, as the run ends.
pub fn abandon_messages() {
    let outermost = REGIONS.lock().open.get(&OUTERMOST).copied();
    if let Some(region) = outermost.filter(|_| check::is_on() && !main_thread().rest.is_busy()) {
        ranks::exclusively(|| region.empty_mailboxes());
    }
}
