//! Receiving, and waiting. One thread at a time takes in packets and runs their messages' handlers.

use super::image::{self, Name};
use super::post::{self, Frame, Handler, KEPT_BYTES, PACKET_BYTES};
use super::ring::Reader;
use super::shim::{self, ANY_RANK, PACKET_TAG, Request, Shim};
use super::{are_on, bulk, count, courier, start};
use crate::distant::{self, deputy};
use crate::heap::Heap;
use crate::pool::idle::Moment;
use crate::protocol::identity::{Site, Who};
use crate::protocol::spin::{Guard, Spin};
use crate::sync::{relax, sleep_on};
use alloc::vec;
use alloc::vec::Vec;
use core::mem;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use core::time::Duration;
use rustix::thread::futex;

/// How long a thread looks before it naps.
pub(super) const WAKEFUL: Duration = Duration::from_micros(200);
/// An answer that takes longer than this has found nobody looking.
const PROMPT: Duration = Duration::from_micros(5);
const SHORTEST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(2);
/// A nap is this fraction of the wait so far, which bounds the share of time that it can waste.
const NAP_DIVISOR: u32 = 8;

#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub from: u32,
    /// The bytes that came with the message.
    pub tail: &'a [u8],
    /// The handlers' own.
    pub heap: &'a Heap,
}

impl Arrival<'_> {
    /// Here, the function or global that the sender has at this address.
    pub fn address(self, address: usize) -> usize {
        image::address_from(self.from, address)
    }

    #[inline]
    pub fn site(self, site: Site) -> Site {
        image::site_from(self.from, site)
    }

    pub fn who(self, mut who: Who) -> Who {
        match &mut who {
            Who::Main | Who::Method { .. } => {}
            Who::Goal { spawned: site }
            | Who::Process { created: site, .. }
            | Who::Iteration { of: site, .. } => {
                *site = self.site(*site);
            }
        }
        who
    }
}

pub(super) struct Intake {
    rings: Vec<(u32, Reader)>,
    /// For the next packet through MPI, if any rank has no ring here.
    posted: Option<(Request, Vec<u8>)>,
    packets_through_mpi: u64,
    /// For each rank, the start of a message whose rest has not come.
    partial: Vec<Vec<u8>>,
    heap: Heap,
}

static INTAKE: Spin<Intake> = Spin::new(Intake {
    rings: Vec::new(),
    posted: None,
    packets_through_mpi: 0,
    partial: Vec::new(),
    heap: Heap::new(),
});
/// The thread that is running a handler, or 0.
static HANDLING: AtomicU64 = AtomicU64::new(0);
/// Whether a thread has looked since the courier last asked. It is only a hint.
static IS_ATTENDED: AtomicBool = AtomicBool::new(false);
/// Only handlers write it.
static MESSAGES: AtomicU64 = AtomicU64::new(0);
static HAS_DISTANT: AtomicBool = AtomicBool::new(false);
/// Threads in `wait_until` sleep on the first, which changes when a packet has come.
static NEWS: AtomicU32 = AtomicU32::new(0);
static SLEEPERS: AtomicU32 = AtomicU32::new(0);

pub(super) fn open(rings: Vec<(u32, Reader)>) {
    let mut intake = INTAKE.lock();
    if rings.len() + 1 < count() as usize {
        HAS_DISTANT.store(true, Relaxed);
        let (request, buffer) = intake.posted.insert((Request::default(), vec![0; PACKET_BYTES]));
        shim::call(|mpi| expect(mpi, request, buffer));
    }
    (intake.rings, intake.partial) = (rings, vec![Vec::new(); count() as usize]);
}

fn expect(mpi: &Shim, request: &mut Request, buffer: &mut [u8]) {
    // SAFETY: the intake keeps the buffer until `close` has cancelled the request.
    unsafe {
        (mpi.receive)(ANY_RANK, PACKET_TAG, buffer.as_mut_ptr(), buffer.len() as i32, request)
    }
}

/// Whether some news comes through MPI, which knocks at no door.
pub(super) fn needs_polling() -> bool {
    HAS_DISTANT.load(Relaxed) || bulk::is_under_way()
}

/// Keeps messages moving, and does nothing in a process that is alone.
#[inline]
pub fn poll() {
    if are_on() {
        attend();
    }
}

#[inline(never)]
fn attend() {
    if !IS_ATTENDED.load(Relaxed) {
        IS_ATTENDED.store(true, Relaxed);
    }
    post::flush();
    take_in();
}

/// Looks now, or has the courier look after the thread that is looking.
#[cold]
pub fn poll_or_delegate() {
    match INTAKE.try_lock() {
        Some(mut intake) => _ = intake.take_in(),
        None => courier::door().wake(),
    }
    post::flush();
}

/// Waits briefly for a rank's answer, and returns whether that was enough. If not, it wakes the
/// rank's courier, which may be dozing in the belief that another thread is looking.
pub fn urge(rank: u32, mut is_over: impl FnMut() -> bool) -> bool {
    let is_over = spin_until(PROMPT, &mut || poll_for(&mut is_over));
    if !is_over && are_on() {
        post::door_of(rank).inspect(|door| door.wake());
    }
    is_over
}

fn poll_for(is_over: &mut impl FnMut() -> bool) -> bool {
    is_over() || {
        poll();
        is_over()
    }
}

#[inline]
pub(super) fn note_message() {
    MESSAGES.store(MESSAGES.load(Relaxed) + 1, Relaxed);
}

/// How many messages this rank has sent and received, but for those aside.
pub fn traffic() -> (u64, u64) {
    (post::messages(), MESSAGES.load(Relaxed))
}

pub(super) fn was_attended() -> bool {
    IS_ATTENDED.swap(false, Relaxed)
}

/// For a thread that has nothing to run.
#[inline]
pub fn fall_asleep() {
    if are_on() {
        distant::fall_idle();
        hand_over();
    }
}

/// For a thread that stops looking: the courier takes over.
pub(super) fn hand_over() {
    if are_on() {
        IS_ATTENDED.store(false, Relaxed);
        if needs_polling() || post::has_unsent() {
            return courier::door().wake();
        }
        courier::door().arm();
        take_in_turn();
    }
}

/// Whether a packet came. False if another thread is looking.
#[inline]
pub(super) fn take_in() -> bool {
    INTAKE.try_lock().is_some_and(|mut intake| intake.take_in())
}

/// The same, after any other thread, which may have looked before the door was armed.
pub(super) fn take_in_turn() -> bool {
    INTAKE.lock().take_in()
}

/// Runs an action as a handler would run.
pub fn exclusively<T>(action: impl FnOnce() -> T) -> T {
    let _intake = INTAKE.lock();
    handling(action)
}

pub fn this_thread() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

pub(super) fn is_handling() -> bool {
    HANDLING.load(Relaxed) == this_thread()
}

fn handling<T>(action: impl FnOnce() -> T) -> T {
    HANDLING.store(this_thread(), Relaxed);
    let result = action();
    HANDLING.store(0, Relaxed);
    result
}

impl Intake {
    #[inline]
    fn take_in(&mut self) -> bool {
        let Self { rings, posted, packets_through_mpi, partial, heap } = self;
        let mut unpack = |from: u32, packet: &[u8]| {
            courier::hear(from);
            handling(|| unpack(&mut partial[from as usize], Arrival { from, tail: packet, heap }));
        };
        let mut has_news = false;
        for (from, ring) in rings {
            has_news |= ring.read(|packet| unpack(*from, packet));
        }
        if let Some((request, buffer)) = posted
            && let Some((from, bytes)) = shim::call(|mpi| mpi.received(request))
        {
            unpack(from, &buffer[..bytes]);
            shim::call(|mpi| expect(mpi, request, buffer));
            *packets_through_mpi += 1;
            has_news = true;
        }
        if deputy::any_is_woken() {
            handling(|| deputy::resume(heap));
        }
        if has_news && SLEEPERS.load(SeqCst) > 0 {
            NEWS.fetch_add(1, SeqCst);
            let _ = futex::wake(&NEWS, futex::Flags::PRIVATE, i32::MAX as u32);
        }
        has_news
    }

    /// Drops the packets that are still on their way, until `expected` says how many there are in all.
    pub fn drain(&mut self, mpi: &Shim, mut expected: impl FnMut() -> Option<u64>) {
        let Some((request, buffer)) = &mut self.posted else { return };
        nap_until(|| {
            while mpi.received(request).is_some() {
                self.packets_through_mpi += 1;
                expect(mpi, request, buffer);
            }
            expected() == Some(self.packets_through_mpi)
        });
        (mpi.cancel)(request);
    }

    pub fn uses_mpi(&self) -> bool {
        self.posted.is_some()
    }
}

/// No handler runs while this is held.
pub(super) fn close() -> Guard<'static, Intake> {
    INTAKE.lock()
}

/// The length of the first message with its frame, or at least of the frame.
fn first_length(stream: &[u8]) -> usize {
    size_of::<Frame>() + stream.first_chunk().map_or(0, |bytes| u64::from_ne_bytes(*bytes) as usize)
}

fn unpack(partial: &mut Vec<u8>, packet: Arrival) {
    let mut rest = packet.tail;
    while !partial.is_empty() && !rest.is_empty() {
        let missing = first_length(partial) - partial.len();
        let (part, later) = rest.split_at(missing.min(rest.len()));
        partial.reserve(missing);
        partial.extend_from_slice(part);
        rest = later;
        if partial.len() == first_length(partial) {
            dispatch(Arrival { tail: partial, ..packet });
            partial.clear();
            partial.shrink_to(KEPT_BYTES);
        }
    }
    while let Some((message, later)) = rest.split_at_checked(first_length(rest)) {
        dispatch(Arrival { tail: message, ..packet });
        rest = later;
    }
    if !rest.is_empty() {
        partial.extend_from_slice(rest);
    }
}

#[inline]
fn dispatch(framed: Arrival) {
    let (frame, tail) = framed.tail.split_at(size_of::<Frame>());
    // SAFETY: `send` wrote a frame here, with the name of a handler of this same program.
    let handler = unsafe {
        let name = Name::lengthened(frame.as_ptr().cast::<Frame>().read().handler);
        mem::transmute::<usize, Handler>(name.unwrap().address())
    };
    handler(Arrival { tail, ..framed });
}

pub(super) fn nap_after(waited: Duration) -> Duration {
    (waited / NAP_DIVISOR).clamp(SHORTEST_NAP, LONGEST_NAP)
}

/// Spins on a condition for about this long, and returns whether it came true.
pub(super) fn spin_until(limit: Duration, is_over: &mut impl FnMut() -> bool) -> bool {
    const SPINS_PER_CLOCK: u32 = 32;
    let (mut spins, mut start) = (0_u32, None);
    while !is_over() {
        spins += 1;
        relax(spins);
        if spins.is_multiple_of(SPINS_PER_CLOCK) {
            if start.get_or_insert_with(Moment::now).elapsed() >= limit {
                return false;
            }
            if start::is_crowded() {
                rustix::thread::sched_yield();
            }
        }
    }
    true
}

/// For what no handler brings about.
pub(super) fn nap_until(mut is_over: impl FnMut() -> bool) {
    let start = Moment::now();
    while !spin_until(WAKEFUL.saturating_sub(start.elapsed()), &mut is_over) {
        sleep_on(&AtomicU32::new(0), 0, Some(nap_after(start.elapsed())));
    }
}

/// Holds the thread, and keeps messages moving meanwhile. It soon gives up the core.
pub fn wait_until(mut is_over: impl FnMut() -> bool) {
    let mut look = || poll_for(&mut is_over);
    let mut quiet_since = None;
    while !spin_until(if quiet_since.is_some() { Duration::ZERO } else { WAKEFUL }, &mut look) {
        SLEEPERS.fetch_add(1, SeqCst);
        let news = NEWS.load(SeqCst);
        let is_over = look();
        if !is_over {
            hand_over();
            let waited = quiet_since.get_or_insert_with(Moment::now).elapsed();
            sleep_on(&NEWS, news, Some(nap_after(waited)));
        }
        SLEEPERS.fetch_sub(1, SeqCst);
        if is_over {
            return;
        }
        quiet_since.take_if(|_| NEWS.load(SeqCst) != news);
    }
}
