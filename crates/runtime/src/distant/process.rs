//! A process on another rank than its creator's.
//!
//! Every creation passes through the host, before its creator's end does. So the host's count of
//! unfinished processes is exact, whatever is still on its way.

use super::coherence::{self, Scope};
use super::mirror::{self, Location};
use super::original::{Key, Origin};
use super::plan::{Plan, Use, alignment_of};
use super::records::Records;
use super::region::{self, Regional};
use crate::failure::fail;
use crate::heap::Heap;
use crate::pool::idle::Moment;
use crate::pool::task::Task;
use crate::process::creation::{self, Body, Process, Work};
use crate::process::join::Join;
use crate::process::region::Region;
use crate::protocol::identity::Site;
use crate::protocol::spin::Spin;
use crate::ranks::{self, Arrival, HOST, Message};
use crate::{check, errno, float};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::alloc::Layout;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use core::{mem, slice};

/// With more to compare than this, processes that end in a row are published together.
const PUBLISHED_AT_EACH_END: usize = 16 << 10;
/// A store to a common word publishes, though no synchronization may follow it. So the courier
/// publishes this often, unless that would take more than a fiftieth of its time.
const SHORTEST_PERIOD: Duration = Duration::from_millis(2);
const PERIOD_FACTOR: u32 = 50;

/// Its tail has the environment, and then the process's own copies.
#[derive(Clone, Copy)]
struct Creation {
    processor: u32,
    body: usize,
    slots: usize,
    site: Site,
    float: float::Environment,
    /// The host's.
    join: *const Join,
    has_checks: bool,
}

/// Its tail has an `End` for each.
#[derive(Clone, Copy)]
struct Ends;

#[derive(Clone, Copy)]
struct End {
    join: *const Join,
    flags: u32,
}

static UNREPORTED: Spin<Vec<End>> = Spin::new(Vec::new());

/// Whether a creation in this region is this module's business.
#[inline]
pub fn is_distant(region: &Region, processor: u32) -> bool {
    region.spread.get().is_some() && (ranks::is_element() || region.abroad(processor).is_some())
}

/// # Safety
/// The environment must be as the body's plan describes it. Its copies are freed.
pub unsafe fn create(
    region: &'static Region,
    processor: u32,
    body: Body,
    environment: &[usize],
    site: Site,
) {
    let (mut slots, mut tail) = (environment.to_vec(), Vec::new());
    let captured = || Plan::of(body).unwrap().data().iter().filter_map(|it| Some((it.slot()?, it)));
    for (slot, _) in captured().filter(|it| it.1.usage != Use::Copied && ranks::is_element()) {
        let Location::Captured(original) = mirror::locate(slots[slot]) else { unreachable!() };
        slots[slot] = original;
    }
    slots.iter().for_each(|slot| tail.extend_from_slice(&slot.to_ne_bytes()));
    for (slot, datum) in captured().filter(|it| it.1.usage == Use::Copied) {
        // SAFETY: as above.
        unsafe {
            tail.extend_from_slice(slice::from_raw_parts(
                slots[slot] as *const u8,
                datum.bytes(&slots),
            ));
            errno::preserving(|| libc::free(slots[slot] as *mut _));
        }
    }
    let (float, has_checks) = (float::Environment::with_all_flags(), check::is_on());
    let (body, slots, join) = (body as usize, slots.len(), core::ptr::null());
    let creation = Creation { processor, body, slots, site, float, join, has_checks };
    if ranks::is_element() {
        coherence::release_to_host();
        region::tell(HOST, Scope::All, region, creation, &tail);
        return coherence::note_errand();
    }
    creation.send_home(region, &tail);
}

impl Regional for Creation {
    fn reach(self, region: &'static Region, arrival: Arrival) {
        let creation =
            Self { body: arrival.address(self.body), site: arrival.site(self.site), ..self };
        match region.abroad(self.processor) {
            Some(_) => creation.send_home(region, arrival.tail),
            None => creation.start(region, arrival),
        }
    }
}

impl Creation {
    fn send_home(self, region: &'static Region, tail: &[u8]) {
        let (home, join) = (region.abroad(self.processor).unwrap(), region.join().unwrap());
        join.add();
        region::tell(home, Scope::All, region, Self { join, ..self }, tail);
    }

    fn start(self, region: &'static Region, Arrival { tail, heap, .. }: Arrival) {
        // SAFETY: it is the address of the same function on this rank.
        let body = unsafe { mem::transmute::<usize, Body>(self.body) };
        let (slots, mut copies) = tail.split_at(self.slots * size_of::<usize>());
        let mut slots: Vec<_> =
            slots.as_chunks().0.iter().map(|it| usize::from_ne_bytes(*it)).collect();
        for datum in Plan::of(body).unwrap().data() {
            let (bytes, id) = (datum.bytes(&slots), region.spread.get().unwrap().id);
            match (datum.slot(), datum.name()) {
                (Some(slot), _) if datum.usage == Use::Copied => {
                    slots[slot] = copy(copies.split_off(..bytes).unwrap(), slots[slot], self.site);
                }
                _ if !ranks::is_element() => {}
                (Some(slot), _) => {
                    let origin = Origin::Captured { region: id, address: slots[slot] };
                    slots[slot] = region.mirror(Key { origin, bytes }, datum).addr();
                }
                (None, name) => {
                    _ = region.mirror(Key { origin: Origin::Global(name.unwrap()), bytes }, datum)
                }
            }
        }
        if self.has_checks {
            check::turn_on();
        }
        let processor = self.processor;
        let work = |body, variables| Work::Body { region, processor, body, variables };
        let process = visitor(heap, self.float, self.site, work, move || {
            body(slots.as_mut_ptr().cast());
            if ranks::is_element() {
                report(End { join: self.join, flags: float::flags() & !self.float.flags() });
            }
        });
        creation::submit(process, region, processor);
    }
}

/// The process frees it.
fn copy(bytes: &[u8], original: usize, site: Site) -> usize {
    // SAFETY: the alignment is a power of two, and the block has room.
    unsafe {
        let block =
            errno::preserving(|| libc::memalign(alignment_of(original), bytes.len().max(1)));
        if block.is_null() {
            fail(format_args!("{site}: out of memory for a process's own copy of an array"));
        }
        block.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        block.expose_provenance()
    }
}

/// A process that first catches up with the rank that sent it.
pub(super) fn visitor(
    heap: &Heap,
    float: float::Environment,
    site: Site,
    work: impl FnOnce(Body, *mut u8) -> Work,
    run: impl FnOnce() + 'static,
) -> &'static Process {
    type Run = Box<dyn FnOnce()>;
    extern "C" fn begin(run: *mut u8) {
        coherence::catch_up(Scope::All);
        // SAFETY: it is the one copy of the box below.
        unsafe { run.cast::<Run>().read()() };
    }
    let run = mem::ManuallyDrop::<Run>::new(Box::new(run));
    let (variables, layout) = ((&raw const run).cast(), Layout::new::<Run>());
    // SAFETY: the layout is the box's.
    unsafe {
        Process::new(heap, float, variables, layout, site, |variables| work(begin, variables))
    }
}

fn report(end: End) {
    coherence::release_here();
    UNREPORTED.lock().push(end);
    let has_more = Task::running().is_some_and(|task| task.scheduler.has_other_work());
    if !(has_more && mirror::written_bytes() > PUBLISHED_AT_EACH_END) {
        super::call::wait_for(HOST, publish_and_report);
    }
}

pub(super) fn has_unreported() -> bool {
    !UNREPORTED.lock().is_empty()
}

/// The lock is held throughout, so that no process that has ended is ever in neither place.
fn publish_and_report() -> bool {
    let (mut unreported, mut ends) = (UNREPORTED.lock(), Records::new());
    if mirror::written_bytes() > 0 && !mirror::try_to_publish() {
        return false;
    }
    unreported.drain(..).for_each(|end| ends.push(end, &[]));
    if !ends.bytes.is_empty() {
        ranks::send(HOST, Ends, &ends.bytes);
    }
    true
}

pub(super) fn try_to_report() {
    if has_unreported() {
        publish_and_report();
    }
}

pub(super) fn publish_now_and_then() -> Option<Duration> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    if mirror::written_bytes() == 0 {
        NEXT.store(0, Relaxed);
        try_to_report();
        return None;
    }
    let now = Moment::now();
    let period = match NEXT.load(Relaxed) {
        0 => SHORTEST_PERIOD,
        next if next > now.nanoseconds() => {
            return Some(Duration::from_nanos(next - now.nanoseconds()));
        }
        _ => {
            publish_and_report();
            SHORTEST_PERIOD.max(now.elapsed() * PERIOD_FACTOR)
        }
    };
    NEXT.store(now.nanoseconds() + period.as_nanos() as u64, Relaxed);
    Some(period)
}

impl Message for Ends {
    fn arrive(self, arrival: Arrival) {
        // SAFETY: that is what is sent, and each join waits for its process.
        unsafe {
            for (End { join, flags }, _) in Records::read(arrival.tail) {
                (*join).raise(flags);
                (*join).finish();
            }
        }
    }
}
