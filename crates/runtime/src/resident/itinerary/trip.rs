//! A leg as a loop, whose shares are sets of statements.
//!
//! A statement's callees are the user's own code, which knows nothing of the mirror. So an element
//! makes each pointer that they get or load its own, and exchanges the globals that they name with
//! their copies in the mirror. It undoes both afterwards.

use super::leg::Leg;
use super::needs::{Item, Usage};
use super::{Itinerary, Journey, Tasks, members};
use crate::errno::{self, Record};
use crate::machine::Fact;
use crate::protocol::spin::Spin;
use crate::ranks::{self, image};
use crate::resident::cuts::{Call, Loop, Range, Share, Work};
use crate::resident::mappings::each_mapping;
use crate::resident::reach::{self, Extents, Reach};
use crate::resident::spans::{Span, Spans};
use crate::resident::{host, mirror};
use crate::scratch::Reserved;
use crate::statements::{self, MOST_TASKS};
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicI32;
use core::sync::atomic::Ordering::Relaxed;
use core::{ptr, slice};

/// The loop's context. Its addresses are the host's.
#[repr(C)]
struct Trip {
    leg: *const Leg,
    itinerary: usize,
    context: Span,
    /// The items that an element must prepare.
    duties: Span,
    errnos: [AtomicI32; MOST_TASKS],
}

struct Code(Loop);
// SAFETY: its one pointer leads to constants.
unsafe impl Sync for Code {}

static CODE: Code = Code(Loop::of_blocks(size_of::<Trip>(), footprint, body, merge));

fn share_of(tasks: Tasks) -> Share {
    Share { steps: Range { from: 0, to: 1 }, rows: Range { from: 0, to: tasks as i64 } }
}

/// Gives what each statement left in `errno`, or None if the elements cannot take the leg.
pub(super) fn run(journey: &Journey, leg: &Leg) -> Option<[i32; MOST_TASKS]> {
    let itinerary = journey.itinerary;
    let duties = leg.items.iter().filter(|it| it.usage == Usage::Follow || it.is_named());
    let duties: Vec<_> = duties.copied().collect();
    let mut trip = Trip {
        leg,
        itinerary: ptr::from_ref(itinerary).expose_provenance(),
        context: Span::of(journey.context, itinerary.context_bytes),
        duties: Span::of(duties.as_ptr().expose_provenance(), size_of_val(&duties[..])),
        errnos: [const { AtomicI32::new(0) }; MOST_TASKS],
    };
    let work = Work { code: &CODE.0, context: (&raw mut trip).cast(), record: ptr::null() };
    let extents = Extents::of(&work.footprint(share_of(leg.tasks)));
    let phases = leg.phases.iter().map(|it| it.iter().map(|(&rank, &own)| (rank, share_of(own))));
    let phases: Vec<Vec<_>> = phases.map(Iterator::collect).collect();
    let debtor = (itinerary.is_forced == 0).then_some(&itinerary.history);
    host::try_to_run_phases(work, &phases, &extents, debtor)
        .then(|| trip.errnos.map(AtomicI32::into_inner))
}

extern "C" fn footprint(trip: *mut c_void, share: &Share, list: &mut Vec<Reach>) {
    // SAFETY: the host asks, while the leg lasts.
    let (trip, leg) = unsafe { (&*trip.cast::<Trip>(), &*(*trip.cast::<Trip>()).leg) };
    let usage = |it: &Item| match it.usage {
        Usage::Write => reach::Usage::Write,
        Usage::Read | Usage::Follow => reach::Usage::Read,
    };
    let items = leg.items_of(share.rows.to as Tasks);
    list.extend(items.map(|it| Reach::of_span(it.span, usage(it), it.is_certain)));
    let own = [trip.context, trip.duties].into_iter().filter(|it| it.bytes() > 0);
    list.extend(own.map(|it| Reach::of_span(it, reach::Usage::Read, false)));
}

extern "C" fn merge(trip: *mut c_void, other: *const c_void) {
    // SAFETY: both are trips.
    let (trip, other) = unsafe { (&*trip.cast::<Trip>(), &*other.cast::<Trip>()) };
    for (own, other) in trip.errnos.iter().zip(&other.errnos) {
        own.fetch_or(other.load(Relaxed), Relaxed);
    }
}

extern "C" fn body(trip: *mut c_void, _: &mut Reserved, call: &Call, _: *const Record) -> c_int {
    let (tasks, shift) = (call.share.rows.to as Tasks, call.mirror[0]);
    // SAFETY: it is a trip. Every rank has its itinerary, and has been sent its context and duties.
    unsafe {
        let trip = &*trip.cast::<Trip>();
        let itinerary = &*ptr::with_exposed_provenance::<Itinerary>(here(trip.itinerary, shift));
        let run = || trip.run_tasks(itinerary, tasks, here(trip.context.start, shift));
        if shift == 0 { run() } else { trip.as_guest(itinerary, tasks, shift, run) }
    }
    1
}

/// What a pointer of the host's is on this rank.
fn here(address: usize, shift: usize) -> usize {
    if address == 0 || shift == 0 {
        return address;
    }
    match image::address_from(ranks::HOST, address) {
        0 => mirror::local(address, shift).expose_provenance(),
        named => named,
    }
}

/// The parts of an element's own spans that hold no constants, which are alike on every rank.
fn variable_parts(spans: &Spans) -> Spans {
    static WRITABLE: Spin<Option<Spans>> = Spin::new(None);
    let find = || {
        let mut all = Vec::new();
        each_mapping(|it| all.extend(it.is_writable().then_some(it.span)));
        all.into()
    };
    spans.and(WRITABLE.lock().get_or_insert_with(find))
}

impl Trip {
    fn run_tasks(&self, itinerary: &Itinerary, tasks: Tasks, context: usize) {
        let threads = i64::from(itinerary.processors(tasks)).min(Fact::Threads.get());
        let (body, errnos) = (itinerary.body, &self.errnos);
        statements::run(itinerary.turns(), threads as u64, |worker, task| {
            if members(tasks).any(|it| it as u64 == task) {
                errno::set(0);
                body(context, worker as i64, task as i64);
                errnos[task as usize].store(errno::get(), Relaxed);
            }
        });
    }

    /// # Safety
    /// The mirror must hold the footprint of the tasks, and nothing else may run.
    unsafe fn as_guest(&self, itinerary: &Itinerary, tasks: Tasks, shift: usize, run: impl Fn()) {
        let copy = |address| mirror::local(address, shift);
        let count = self.duties.bytes() / size_of::<Item>();
        // SAFETY: the host has listed this many.
        let duties: &[Item] =
            unsafe { slice::from_raw_parts(copy(self.duties.start).cast(), count) };
        let duties = || duties.iter().filter(|it| tasks >> it.task & 1 == 1);
        let loaded = duties().filter(|it| it.usage == Usage::Follow).map(|it| it.span.start);
        let given = itinerary.pointers().iter().map(|it| self.context.start + it);
        let places: BTreeSet<_> = loaded.chain(given).map(|it| copy(it).cast::<usize>()).collect();
        let named = duties().map(|it| (image::address_from(ranks::HOST, it.span.start), it.span));
        let named: Spans =
            named.filter(|it| it.0 != 0).map(|it| Span::of(it.0, it.1.bytes())).collect();
        let (named, to_host) =
            (variable_parts(&named), self.itinerary.wrapping_sub(ptr::from_ref(itinerary).addr()));
        // SAFETY: all these bytes are mapped, and are the program's.
        unsafe {
            let exchange = || {
                for span in named.iter() {
                    let own = ptr::with_exposed_provenance_mut(span.start);
                    ptr::swap_nonoverlapping(
                        own,
                        copy(span.start.wrapping_add(to_host)),
                        span.bytes(),
                    );
                }
            };
            let pointers: Vec<_> = places.into_iter().map(|it| (it, it.read_unaligned())).collect();
            pointers.iter().for_each(|it| it.0.write_unaligned(here(it.1, shift)));
            exchange();
            run();
            exchange();
            pointers.iter().for_each(|it| it.0.write_unaligned(it.1));
        }
    }
}
