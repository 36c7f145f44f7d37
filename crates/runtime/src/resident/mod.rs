//! Loops on ranks, with their data resident there. `resident.h` declares the interface.
//!
//! The host cuts a loop into shares (`cuts`) and asks generated code what each touches (`reach`).
//! Its `directory` turns that into the transfers of a `phase`, and those into `orders` for each
//! `element`, which keeps its data in a `mirror` of the host's addresses. Between loops the host
//! closes the `pages` that are out of date, and keeps `watch` for serial code that needs them.
//! The statements of an `itinerary` take the same road.

mod allocation;
mod cluster;
mod cost;
mod cuts;
mod directory;
mod element;
mod host;
mod itinerary;
mod journal;
mod ledger;
mod link;
mod mappings;
mod mirror;
mod orders;
mod pages;
mod phase;
mod prediction;
mod reach;
mod relay;
mod sample;
mod spans;
mod system_calls;
mod watch;

pub use allocation::relent_if_churning;
pub use watch::unwatched;

use crate::errno::{self, Record};
use crate::pool::{roster, simulator, team, thread};
use crate::{ranks, sanitizer};
use alloc::vec::Vec;
use core::ffi::c_void;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use cuts::{Bounds, Loop, Work};
use host::Machine;
use reach::{Numbers, Reach};
use spans::Span;

/// The ends of the main thread's own stack, on a host with elements.
static MAIN_STACK: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

fn stack_address() -> usize {
    let here = 0_u8;
    core::hint::black_box(&raw const here).addr()
}

/// On the host's main thread, before the program starts.
pub fn start() {
    /// Constructors run on deeper frames than `main` may.
    const SLACK: usize = 64 << 10;
    let (count, machine) = match simulator::elements() {
        _ if ranks::are_on() => {
            let count = ranks::count() as usize;
            (count, Machine::Real(cluster::Cluster::new(count)))
        }
        Some(count @ 2..) => {
            (count as usize, Machine::Simulated(prediction::Prediction::new(count as usize)))
        }
        _ => return,
    };
    errno::preserving(journal::start);
    errno::preserving(allocation::start);
    errno::preserving(|| host::start(count, machine));
    MAIN_STACK[0].store(stack_address().saturating_sub(thread::main_stack_bytes()), Relaxed);
    MAIN_STACK[1].store(stack_address() + SLACK, Relaxed);
}

/// Brings all data home. It must come before other threads run any code but automatic loops.
#[inline]
pub fn release() {
    if watch::is_on() {
        errno::preserving(|| unwatched(|| host::with(host::Host::release)));
    }
}

/// Whether all the bytes pass a test of the kernel's. Guarded pages count as passing.
pub fn all_unguarded(start: usize, end: usize, passes: impl Fn(usize, usize) -> bool) -> bool {
    if !watch::is_on() {
        return passes(start, end);
    }
    unwatched(|| match host::with(|it| it.unguarded(Span { start, end: end.max(start + 1) })) {
        Some(rest) => rest.iter().all(|it| passes(it.start, it.end)),
        None => passes(start, end),
    })
}

#[used]
#[unsafe(link_section = ".fini_array.00101")]
static REPORT: extern "C" fn() = report;

extern "C" fn report() {
    unwatched(journal::report);
    if MAIN_STACK[1].load(Relaxed) != 0 && simulator::running().is_none() {
        unwatched(|| {
            host::with(|host| {
                if let Machine::Simulated(prediction) = &mut host.machine {
                    prediction.report();
                }
            })
        });
    }
}

fn is_on_main_stack(address: usize) -> bool {
    (MAIN_STACK[0].load(Relaxed)..MAIN_STACK[1].load(Relaxed)).contains(&address)
}

/// Whether this is the host's main thread, with nothing running beside it.
fn is_in_charge() -> bool {
    is_on_main_stack(stack_address())
        && !team::is_busy()
        && !roster::may_have_processes()
        && !sanitizer::is_on()
}

#[unsafe(no_mangle)]
extern "C" fn __parac_spread_3(
    code: &'static Loop,
    context: *mut c_void,
    bounds: &Bounds,
    record: *const Record,
) {
    if bounds.whole.steps.length() == 0 || bounds.whole.rows.length() == 0 {
        return;
    }
    let work = Work { code, context, record };
    let has_run = errno::preserving(|| match is_in_charge() {
        true => unwatched(|| host::try_to_run(work, *bounds)),
        false => {
            journal::note(code.site, Err(journal::Refusal::NotAlone));
            false
        }
    });
    if !has_run {
        work.call(code.interior(code.padded(bounds.whole)), mirror::terms(0));
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parac_reach_3(list: &mut Vec<Reach>, start: *const u8, numbers: &Numbers) {
    list.extend(Reach::new(start.expose_provenance(), numbers));
}
