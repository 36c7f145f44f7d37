//! One processor's messages, matched with its receivers by identifier.
//!
//! Under the one lock, a message goes to the earliest receiver of its identifier or is kept, and a
//! receiver takes the earliest such message or is kept. So no identifier ever has both.
//!
//! The oldest message lies in the lock's own cache line, beside a count of arrivals that a receiver
//! watches before it enlists. Passing a small message between two running threads moves only that line.

use super::identity::Site;
use super::inbox::Waiter;
use super::list::{Link, List, linked};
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
    message: Cell<Message>,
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
    /// Letters that have been read, which are cheaper to use again than to free.
    spares: List<Letter>,
    spare_count: usize,
}

const MOST_SPARES: usize = 256;

/// The size of `Contents::oldest` when there is none. An `Option` would not fit the cache line.
const ABSENT: usize = usize::MAX;

impl Mailbox {
    pub fn new() -> Self {
        let body = Body { inline: [0; INLINE_BYTES] };
        let oldest = Message { id: 0, size: ABSENT, body, sent_at: Site::UNKNOWN, sender: 0 };
        let (letters, receivers) = (Table::new(), Table::new());
        let contents = Contents { oldest, letters, receivers, spares: List::EMPTY, spare_count: 0 };
        Self { arrivals: AtomicU32::new(0), contents: Spin::new(contents) }
    }

    pub fn arrivals(&self) -> u32 {
        self.arrivals.load(Relaxed)
    }

    #[inline]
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
            let letter = contents.blank_letter(heap);
            letter.message.set(message);
            contents.letters.push(letter, heap);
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
        contents.spares.take().drain().for_each(|it| _ = open(it));
        contents.spare_count = 0;
        let oldest = Some(contents.oldest).filter(|it| it.size != ABSENT);
        contents.oldest.size = ABSENT;
        oldest.into_iter().chain(contents.letters.clear().drain().map(open))
    }
}

impl Contents {
    #[inline]
    fn take(&mut self, id: i64) -> Option<Message> {
        if self.oldest.size != ABSENT && self.oldest.id == id {
            let message = self.oldest;
            self.oldest.size = ABSENT;
            return Some(message);
        }
        let letter = self.letters.pop(id)?;
        if self.spare_count == MOST_SPARES {
            return Some(open(letter));
        }
        self.spares.push_front(letter);
        self.spare_count += 1;
        Some(letter.message.get())
    }

    fn blank_letter(&mut self, heap: &Heap) -> &'static Letter {
        self.spares.pop().inspect(|_| self.spare_count -= 1).unwrap_or_else(|| {
            let message = Cell::new(self.oldest);
            heap.keep(Letter { link: Link::default(), chain: Cell::new(None), message })
        })
    }
}

fn open(letter: &'static Letter) -> Message {
    let message = letter.message.get();
    // SAFETY: `deliver` allocated it, and it has left the table.
    unsafe { heap::discard(letter) };
    message
}

impl Keyed for Letter {
    fn id(&self) -> i64 {
        self.message.get().id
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
