//! One processor's messages, matched with its receivers by identifier.
//!
//! Under the one lock, a message goes to the earliest receiver of its identifier or is kept, and a
//! receiver takes the earliest such message or is kept. So no identifier ever has both.
//!
//! The oldest message lies in the lock's own cache line, beside a count of arrivals that a receiver
//! watches before it enlists. Passing a small message between two running threads moves only that line.

use super::identity::Site;
use super::inbox::Waiter;
use super::list::{Link, linked};
use super::spin::Spin;
use super::table::{Keyed, Table};
use crate::heap::{self, Heap};
use crate::sync::AtomicU32;
use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

/// The most bytes that a message holds in itself.
pub const INLINE_BYTES: usize = 16;

#[derive(Clone, Copy)]
pub union Body {
    pub inline: [u8; INLINE_BYTES],
    pub block: *mut u8,
}

#[derive(Clone, Copy)]
pub struct Message {
    pub id: i64,
    pub size: usize,
    pub body: Body,
    pub sent_at: Site,
    pub sender: u32,
}

#[repr(C)]
struct Letter {
    link: Link,
    chain: Cell<Option<&'static Letter>>,
    message: Message,
}
linked!(Letter);

pub struct Receiver {
    link: Link,
    chain: Cell<Option<&'static Receiver>>,
    id: i64,
    pub waiter: Waiter,
    /// Set before the waiter is woken.
    pub message: Cell<Option<Message>>,
}
linked!(Receiver);

impl Receiver {
    pub fn new(id: i64, waiter: Waiter) -> Self {
        Self { link: Link::default(), chain: Cell::new(None), id, waiter, message: Cell::new(None) }
    }
}

#[repr(C, align(64))]
pub struct Mailbox {
    /// Only a hint of when to take the lock.
    arrivals: AtomicU32,
    contents: Spin<Contents>,
}

#[repr(C)]
struct Contents {
    oldest: Message,
    letters: Table<Letter>,
    receivers: Table<Receiver>,
}

/// The size of `Contents::oldest` when there is none. An `Option` would not fit the cache line.
const ABSENT: usize = usize::MAX;

impl Mailbox {
    pub fn new() -> Self {
        let body = Body { inline: [0; INLINE_BYTES] };
        let oldest = Message { id: 0, size: ABSENT, body, sent_at: Site::UNKNOWN, sender: 0 };
        let contents = Contents { oldest, letters: Table::new(), receivers: Table::new() };
        Self { arrivals: AtomicU32::new(0), contents: Spin::new(contents) }
    }

    pub fn arrivals(&self) -> u32 {
        self.arrivals.load(Relaxed)
    }

    pub fn deliver(&self, message: Message, heap: &Heap) {
        let mut contents = self.contents.lock();
        if let Some(receiver) = contents.receivers.pop(message.id) {
            drop(contents);
            receiver.message.set(Some(message));
            return receiver.waiter.wake();
        }
        if contents.oldest.size == ABSENT && contents.letters.is_empty() {
            contents.oldest = message;
        } else {
            let letter = Letter { link: Link::default(), chain: Cell::new(None), message };
            contents.letters.push(heap.keep(letter), heap);
        }
        self.arrivals.store(self.arrivals().wrapping_add(1), Relaxed);
    }

    pub fn take(&self, id: i64) -> Option<Message> {
        self.contents.lock().take(id)
    }

    pub fn take_or_enlist(&self, receiver: &'static Receiver, heap: &Heap) -> Option<Message> {
        let mut contents = self.contents.lock();
        let message = contents.take(receiver.id);
        if message.is_none() {
            contents.receivers.push(receiver, heap);
        }
        message
    }

    /// Takes all messages, and frees the mailbox's memory. Nobody may be waiting.
    pub fn clear(&self) -> impl Iterator<Item = Message> {
        let mut contents = self.contents.lock();
        contents.receivers.clear();
        let oldest_id = contents.oldest.id;
        contents.take(oldest_id).into_iter().chain(contents.letters.clear().drain().map(open))
    }
}

impl Contents {
    fn take(&mut self, id: i64) -> Option<Message> {
        if self.oldest.size != ABSENT && self.oldest.id == id {
            let message = self.oldest;
            self.oldest.size = ABSENT;
            return Some(message);
        }
        self.letters.pop(id).map(open)
    }
}

fn open(letter: &'static Letter) -> Message {
    let message = letter.message;
    // SAFETY: `deliver` allocated it, and it has left the table.
    unsafe { heap::discard(letter) };
    message
}

impl Keyed for Letter {
    fn id(&self) -> i64 {
        self.message.id
    }

    fn chain(&self) -> &Cell<Option<&'static Self>> {
        &self.chain
    }
}

impl Keyed for Receiver {
    fn id(&self) -> i64 {
        self.id
    }

    fn chain(&self) -> &Cell<Option<&'static Self>> {
        &self.chain
    }
}
