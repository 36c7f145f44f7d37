//! `parac_send` and `parac_receive`.

use super::interrupt;
use super::transport::{self, Address, Packet};
use crate::check::{self, Failure, Severity};
use crate::failure::fail;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::list::lend;
use crate::protocol::mailbox::{Body, INLINE_BYTES, Mailbox, Message, Receiver};
use crate::{heap, sanitizer};
use core::ptr;

/// The sanitizer needs an address for each message, by which to order its receiver after its sender.
fn is_inline(size: usize) -> bool {
    size <= INLINE_BYTES && !sanitizer::is_on()
}

/// # Safety
/// The data must have this size.
pub unsafe fn send(to: i32, id: i64, data: *const u8, size: usize, site: Site) {
    let task = Task::current();
    let (place, heap) = (task.place.get(), &task.scheduler.heap);
    let processor = place.region.checked(to.into(), "sends a message to", task, site);
    let mut body = Body { inline: [0; INLINE_BYTES] };
    // SAFETY: either destination has room.
    unsafe {
        if is_inline(size) {
            copy(data, (&raw mut body).cast(), size);
        } else {
            body.block = heap.allocate(size, 1);
            copy(data, body.block, size);
            sanitizer::release(body.block);
        }
    }
    let message = Message { id, size, body, sent_at: site, sender: place.processor };
    transport::send(Address { region: place.region, processor }, Packet::Message(message), heap);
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
    // SAFETY: the size tells which body `send` made, and the message is now this task's alone.
    unsafe {
        if is_inline(size) {
            copy((&raw const message.body).cast(), buffer, size);
        } else {
            sanitizer::acquire(message.body.block);
            copy(message.body.block, buffer, size);
            heap::free(message.body.block);
        }
    }
    interrupt::poll(task);
    size
}

fn next_with(id: i64, task: &'static Task, site: Site) -> Message {
    let (place, heap) = (task.place.get(), &task.scheduler.heap);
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
    for Message { id, size, body, sent_at, sender } in mailbox.clear() {
        if check::is_on() {
            let failure = Failure::NeverReceived { id, sender, addressee: processor };
            check::report(failure, Severity::Warning, sent_at);
        }
        if !is_inline(size) {
            // SAFETY: the size tells which body `send` made.
            unsafe { heap::free(body.block) };
        }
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
