//! `parac_send` and `parac_receive`.

use super::interrupt;
use super::transport::{self, Address};
use crate::check::{self, Failure, Severity};
use crate::distant::{self, coherence};
use crate::failure::fail;
use crate::heap::Heap;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::list::lend;
use crate::protocol::mailbox::{Body, INLINE_BYTES, Mailbox, Message, Receiver};
use crate::{heap, sanitizer};
use core::{ptr, slice};

/// The sanitizer needs an address for each message, by which to order its receiver after its sender.
fn is_inline(size: usize) -> bool {
    size <= INLINE_BYTES && !sanitizer::is_on()
}

/// A message without its data.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Envelope {
    pub id: i64,
    pub sent_at: Site,
    pub sender: u32,
}

impl Envelope {
    pub fn of(&Message { id, sent_at, sender, .. }: &Message) -> Self {
        Self { id, sent_at, sender }
    }
}

/// # Safety
/// The data must have this size. If that is 0, it may be null.
#[inline]
pub unsafe fn bytes<'a>(data: *const u8, size: usize) -> &'a [u8] {
    // SAFETY: as above.
    if size == 0 { &[] } else { unsafe { slice::from_raw_parts(data, size) } }
}

/// # Safety
/// The data must have this size.
pub unsafe fn send(to: i32, id: i64, data: *const u8, size: usize, site: Site) {
    let task = Task::current();
    let (place, heap) = (task.place.get(), &task.scheduler.heap);
    let processor = place.region.checked(to.into(), "sends a message to", task, site);
    let envelope = Envelope { id, sent_at: site, sender: place.processor };
    // SAFETY: as above.
    let data = unsafe { bytes(data, size) };
    transport::send_message(Address { region: place.region, processor }, envelope, data, heap);
}

/// Copies the data. The message must be opened once.
#[inline]
pub fn seal(Envelope { id, sent_at, sender }: Envelope, data: &[u8], heap: &Heap) -> Message {
    let (mut body, size) = (Body { inline: [0; INLINE_BYTES] }, data.len());
    // SAFETY: either destination has room.
    unsafe {
        if is_inline(size) {
            copy(data.as_ptr(), (&raw mut body).cast(), size);
        } else {
            body.block = heap.allocate(size, 1);
            copy(data.as_ptr(), body.block, size);
            sanitizer::release(body.block);
        }
    }
    Message { id, size, body, sent_at, sender }
}

#[inline]
pub fn open(message: Message, read: impl FnOnce(&[u8])) {
    // SAFETY: the size tells which body `seal` made, and the message is now the caller's alone.
    unsafe {
        if is_inline(message.size) {
            read(bytes((&raw const message.body).cast(), message.size));
        } else {
            sanitizer::acquire(message.body.block);
            read(bytes(message.body.block, message.size));
            heap::free(message.body.block);
        }
    }
}

/// # Safety
/// The buffer must have this capacity.
pub unsafe fn receive(id: i64, buffer: *mut u8, capacity: usize, site: Site) -> usize {
    let task = Task::current();
    let message = next_with(id, task, site);
    let Message { size, sender, sent_at, .. } = message;
    if size > capacity {
        let who = task.owner.who;
        fail(format_args!(
            "{site}: message too large: {who} has a buffer of {capacity} bytes for id {id}, \
             but processor {sender} sent {size} bytes at {sent_at}"
        ));
    }
    coherence::acquire();
    // SAFETY: the buffer has room.
    open(message, |data| unsafe { copy(data.as_ptr(), buffer, size) });
    interrupt::poll(task);
    size
}

fn next_with(id: i64, task: &'static Task, site: Site) -> Message {
    let (place, heap) = (task.place.get(), &task.scheduler.heap);
    if let Some(rank) = place.region.abroad(place.processor) {
        return distant::packet::receive(rank, id, task, site);
    }
    let mailbox = &place.region.station(place.processor, heap).mailbox;
    let mut seen = mailbox.arrivals();
    let mut found = mailbox.take(id);
    task.linger(|| {
        if found.is_none() && mailbox.arrivals() != seen {
            seen = mailbox.arrivals();
            found = mailbox.take(id);
        }
        found.is_some()
    });
    found.unwrap_or_else(|| {
        let receiver = Receiver::new(id, task.waiter());
        // SAFETY: if it is kept, it is waited for.
        mailbox.take_or_enlist(unsafe { lend(&receiver) }, heap).unwrap_or_else(|| {
            task.wait(&receiver.waiter, Reason::Message { id }, site);
            receiver.message.get().unwrap()
        })
    })
}

/// # Safety
/// Both must have this size. If it is 0, they may be null.
pub unsafe fn copy(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: as above.
    unsafe {
        match size {
            0 => {}
            // The commonest size is not worth a call.
            8 => ptr::copy_nonoverlapping(from, to, 8),
            _ => ptr::copy_nonoverlapping(from, to, size),
        }
    }
}

/// Frees the messages that this processor will now never receive, and reports them.
pub(super) fn abandon(mailbox: &Mailbox, processor: u32) {
    for message @ Message { id, sent_at, sender, .. } in mailbox.clear() {
        if check::is_on() {
            let failure = Failure::NeverReceived { id, sender, addressee: processor };
            check::report(failure, Severity::Warning, sent_at);
        }
        open(message, |_| {});
    }
}

/// Messages that were sent outside any `parallel` can be received until the program ends.
pub fn abandon_at_exit() {
    if let Some(task) = Task::running().filter(|_| check::is_on()) {
        let region = task.place.get().region;
        if task.is_thread() && region.join().is_none() {
            region.empty_mailboxes();
        }
    }
}
