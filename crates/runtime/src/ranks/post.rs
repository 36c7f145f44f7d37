//! Sending. The messages for one rank form a stream of bytes, which leaves in packets.
//!
//! The first few messages after a wait leave at once, so a question or a halo is not held up. Later
//! ones are combined: they leave when they fill a packet, when any thread waits, or at the courier's
//! next round. What the way has no room for stays in the backlog, so a send never blocks.

use super::delivery::{self, Arrival};
use super::image::Name;
use super::once::Once;
use super::ring::{Door, SLOT_BYTES, Writer};
use super::shim::{self, PACKET_TAG, Request};
use super::{are_on, courier};
use crate::protocol::spin::{Padded, Spin};
use crate::stats::{self, Event};
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};
use core::{mem, ptr, slice};

/// With its header in the heap it fills a block, and TCP sends it without a handshake.
pub const PACKET_BYTES: usize = (32 << 10) - 64;
const MOST_IN_FLIGHT: usize = 16;
const PROMPT_MESSAGES: u32 = 2;
/// A buffer that has grown beyond this is freed when it is empty.
pub const KEPT_BYTES: usize = 1 << 20;

/// A kind of message, and its handler. It travels as its bytes, so an address in it is the sender's.
pub trait Message: Copy {
    /// Whether it only keeps the run in order. It then counts as no traffic, and wakes no process.
    const IS_ASIDE: bool = false;

    /// Runs on any thread, one handler at a time, and in order for each sender. It may send. It
    /// must not wait, poll, or end the run.
    fn arrive(self, arrival: Arrival);
}

/// What comes before each message in the stream.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Frame {
    /// Of the message and its tail.
    pub bytes: u64,
    pub handler: u32,
}

pub(super) type Handler = fn(Arrival);

fn handle<M: Message>(arrival: Arrival) {
    let (message, tail) = arrival.tail.split_at(size_of::<M>());
    // SAFETY: only `send::<M>` names this function, and every rank runs the same program.
    let message = unsafe { message.as_ptr().cast::<M>().read_unaligned() };
    if !M::IS_ASIDE {
        delivery::note_message();
    }
    message.arrive(Arrival { tail, ..arrival });
}

struct Outbox {
    ring: Option<Writer>,
    backlog: Vec<u8>,
    /// How much of the backlog has left.
    gone: usize,
    /// The way had no room when this much was waiting.
    stuck: usize,
    /// Where its last message ends that counts as traffic.
    traffic_end: usize,
    in_flight: VecDeque<(Request, Vec<u8>)>,
    packets_through_mpi: u64,
    messages: u64,
    /// How many have been sent since this wait.
    since_wait: (u32, u32),
    is_listed: bool,
}

static OUTBOXES: Once<Vec<Padded<Spin<Outbox>>>> = Once::new();
/// The ranks for which something has yet to leave.
static UNSENT: Spin<Vec<u32>> = Spin::new(Vec::new());
static HAS_UNSENT: AtomicBool = AtomicBool::new(false);
/// Counts the waits that follow a send. It is only a hint, like the next.
static WAITS: AtomicU32 = AtomicU32::new(0);
static HAS_SENT: AtomicBool = AtomicBool::new(false);

/// With a ring for each rank that has one.
pub(super) fn open(rings: impl Iterator<Item = Option<Writer>>) {
    let outbox = |ring| Outbox {
        ring,
        backlog: Vec::new(),
        gone: 0,
        stuck: 0,
        traffic_end: 0,
        in_flight: VecDeque::new(),
        packets_through_mpi: 0,
        messages: 0,
        since_wait: (0, 0),
        is_listed: false,
    };
    OUTBOXES.set(rings.map(|ring| Padded(Spin::new(outbox(ring)))).collect());
}

pub fn bytes_of<T: Copy>(value: &T) -> &[u8] {
    // SAFETY: the bytes are only copied, padding included.
    unsafe { slice::from_raw_parts(ptr::from_ref(value).cast(), size_of::<T>()) }
}

/// Copies the message and its tail, and does not wait. `to` is another rank.
#[inline]
pub fn send<M: Message>(to: u32, message: M, tail: &[u8]) {
    if !are_on() {
        return;
    }
    let handler = Name::shortened(Name::of(handle::<M> as Handler as usize));
    let frame = Frame { bytes: (size_of::<M>() + tail.len()) as u64, handler };
    let (parts, bytes) =
        ([bytes_of(&frame), bytes_of(&message), tail], size_of::<Frame>() + frame.bytes as usize);
    let mut outbox = OUTBOXES.get()[to as usize].lock();
    let is_prompt = outbox.is_prompt();
    if !M::IS_ASIDE {
        outbox.messages += 1;
        stats::add(Event::Byte, bytes as u64);
    }
    if is_prompt
        && outbox.backlog.is_empty()
        && bytes <= SLOT_BYTES
        && outbox.ring.as_mut().is_some_and(|ring| ring.write(&parts))
    {
        return stats::add(Event::Message, (!M::IS_ASIDE).into());
    }
    outbox.backlog.reserve(bytes);
    parts.iter().for_each(|part| outbox.backlog.extend_from_slice(part));
    if !M::IS_ASIDE {
        outbox.traffic_end = outbox.backlog.len();
    }
    let least = if is_prompt { 1 } else { outbox.packet_bytes() };
    if outbox.backlog.len() - outbox.gone >= least + if is_prompt { 0 } else { outbox.stuck } {
        outbox.push_out(to, least);
    }
    if !outbox.is_listed && !outbox.is_clear() {
        outbox.is_listed = true;
        list(to);
    }
}

#[cold]
fn list(rank: u32) {
    let mut unsent = UNSENT.lock();
    unsent.push(rank);
    HAS_UNSENT.store(true, Relaxed);
    drop(unsent);
    courier::door().knock();
}

impl Outbox {
    #[inline]
    fn is_prompt(&mut self) -> bool {
        let waits = WAITS.load(Relaxed);
        if self.since_wait.0 != waits {
            self.since_wait = (waits, 0);
        }
        if self.since_wait.1 == PROMPT_MESSAGES {
            return false;
        }
        self.since_wait.1 += 1;
        HAS_SENT.store(true, Relaxed);
        true
    }

    fn packet_bytes(&self) -> usize {
        if self.ring.is_some() { SLOT_BYTES } else { PACKET_BYTES }
    }

    fn is_clear(&self) -> bool {
        self.backlog.is_empty() && self.in_flight.is_empty()
    }

    /// Sends packets of at least this size while there is room. Returns whether any left.
    #[inline(never)]
    fn push_out(&mut self, to: u32, least: usize) -> bool {
        let before = self.gone;
        if self.in_flight.len() == MOST_IN_FLIGHT || self.backlog.is_empty() {
            self.retire();
        }
        while self.backlog.len() - self.gone >= least {
            let end = self.backlog.len().min(self.gone + self.packet_bytes());
            if !self.emit(to, end) {
                break;
            }
            stats::add(Event::Message, (self.gone < self.traffic_end).into());
            self.gone = end;
        }
        let (has_moved, left) = (self.gone != before, self.backlog.len() - self.gone);
        self.stuck = if left >= least { left } else { 0 };
        if self.gone >= left {
            self.backlog.drain(..self.gone);
            self.traffic_end = self.traffic_end.saturating_sub(mem::take(&mut self.gone));
            if self.backlog.is_empty() && self.backlog.capacity() > KEPT_BYTES {
                self.backlog = Vec::new();
            }
        }
        has_moved
    }

    fn emit(&mut self, to: u32, end: usize) -> bool {
        let packet = &self.backlog[self.gone..end];
        if let Some(ring) = &mut self.ring {
            return ring.write(&[packet]);
        }
        if self.in_flight.len() == MOST_IN_FLIGHT {
            return false;
        }
        let (packet, mut request) = (packet.to_vec(), Request::default());
        let is_done = shim::call(|mpi| {
            // SAFETY: the packet is kept until the request is done.
            unsafe {
                (mpi.send)(to, PACKET_TAG, packet.as_ptr(), packet.len() as i32, &mut request)
            };
            mpi.is_done(&mut request)
        });
        if !is_done {
            self.in_flight.push_back((request, packet));
        }
        self.packets_through_mpi += 1;
        true
    }

    fn retire(&mut self) {
        while self.in_flight.front_mut().is_some_and(|it| shim::call(|mpi| mpi.is_done(&mut it.0)))
        {
            self.in_flight.pop_front();
        }
    }
}

#[inline]
pub fn has_unsent() -> bool {
    HAS_UNSENT.load(Relaxed)
}

/// For a thread that waits: sends what has been held back. Returns whether any left.
#[inline]
pub(super) fn flush() -> bool {
    if HAS_SENT.load(Relaxed) {
        HAS_SENT.store(false, Relaxed);
        WAITS.store(WAITS.load(Relaxed).wrapping_add(1), Relaxed);
    }
    has_unsent() && flush_listed()
}

#[inline(never)]
fn flush_listed() -> bool {
    let (mut ranks, mut has_moved) = (mem::take(&mut *UNSENT.lock()), false);
    ranks.retain(|&to| {
        let mut outbox = OUTBOXES.get()[to as usize].lock();
        has_moved |= outbox.push_out(to, 1);
        outbox.is_listed = !outbox.is_clear();
        outbox.is_listed
    });
    let mut unsent = UNSENT.lock();
    ranks.append(&mut unsent);
    HAS_UNSENT.store(!ranks.is_empty(), Relaxed);
    *unsent = ranks;
    has_moved
}

pub(super) fn messages() -> u64 {
    OUTBOXES.get().iter().map(|outbox| outbox.lock().messages).sum()
}

/// None unless that rank shares memory with this one.
pub(super) fn door_of(rank: u32) -> Option<&'static Door> {
    OUTBOXES.get()[rank as usize].lock().ring.as_ref().map(Writer::door)
}

pub(super) fn is_clear(to: u32) -> bool {
    OUTBOXES.get()[to as usize].lock().is_clear()
}

/// Nothing is sent after this. Gives the packets that each rank must receive from MPI, and those
/// that have not yet left.
pub(super) fn close() -> (Vec<u64>, Vec<(Request, Vec<u8>)>) {
    let (mut packets, mut in_flight) = (Vec::new(), Vec::new());
    for outbox in OUTBOXES.get() {
        let mut outbox = mem::ManuallyDrop::new(outbox.lock());
        packets.push(outbox.packets_through_mpi);
        in_flight.extend(outbox.in_flight.drain(..));
    }
    (packets, in_flight)
}
