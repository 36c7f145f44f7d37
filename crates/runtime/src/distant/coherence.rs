//! Every synchronization publishes the writes before it, and refreshes the reads after it.
//!
//! The host has a clock, which advances when an original may have changed. Whatever one rank tells
//! another carries a time by which the host had all that the teller has seen or written. A mirror that
//! was refreshed since then is good. So ranks that share no changing data never ask the host.

use super::call::{self, Ticket};
use super::{mirror, original};
use crate::ranks::{self, Arrival, HOST, Message, output};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::SeqCst;

/// The latest time that this element has been told.
static HEARD: AtomicU64 = AtomicU64::new(1);
/// How many messages it has sent the host that must take effect before another rank hears from it,
/// and how many are known to have.
static ERRANDS: AtomicU64 = AtomicU64::new(0);
static CONFIRMED: AtomicU64 = AtomicU64::new(0);

/// Which variables a time must cover.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// For a process or goal that is running.
    Changing,
    /// For one that starts.
    All,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Timed<M> {
    time: u64,
    message: M,
}

impl<M: Message> Message for Timed<M> {
    #[inline]
    fn arrive(self, arrival: Arrival) {
        if ranks::is_element() && self.time > heard() {
            HEARD.store(self.time, SeqCst);
        }
        { self.message }.arrive(arrival);
    }
}

#[inline]
pub(super) fn heard() -> u64 {
    HEARD.load(SeqCst)
}

/// Sends a message that follows all that has been released. It does not wait.
#[inline]
pub(super) fn tell(to: u32, scope: Scope, message: impl Message, tail: &[u8]) {
    let time = if ranks::is_element() { heard() } else { original::time(scope) };
    ranks::send(to, Timed { time, message }, tail);
}

/// After a message to the host.
pub fn note_errand() {
    ERRANDS.fetch_add(1, SeqCst);
}

/// Before an operation that a task on this rank alone can notice.
#[inline]
pub fn release_here() {
    if ranks::is_element() {
        output::send_own();
    }
}

/// Before a message to the host, which takes them in order.
#[inline]
pub(super) fn release_to_host() {
    output::send_own();
    mirror::publish();
}

/// Before an operation that a task on any rank may notice. It holds the thread, since a switch would
/// let the processor's next process run.
#[inline]
pub fn release() {
    if ranks::is_element() {
        release_to_host();
        if ERRANDS.load(SeqCst) > CONFIRMED.load(SeqCst) {
            confirm();
        }
    }
}

#[inline]
pub fn release_to(rank: u32) {
    match rank {
        HOST if ranks::is_element() => release_to_host(),
        _ => release(),
    }
}

#[cold]
fn confirm() {
    #[derive(Clone, Copy)]
    struct Confirm(Ticket<()>);

    impl Message for Confirm {
        fn arrive(self, _: Arrival) {
            self.0.answer((), &[]);
        }
    }

    let errands = ERRANDS.load(SeqCst);
    call::ask(HOST, |ticket| ranks::send(HOST, Confirm(ticket), &[]));
    CONFIRMED.fetch_max(errands, SeqCst);
}

/// After an operation by which a task may have heard from another. It holds the thread.
#[inline]
pub fn acquire() {
    if ranks::are_on() {
        catch_up(Scope::Changing);
    }
}

#[inline]
pub(super) fn catch_up(scope: Scope) {
    match ranks::is_element() {
        true => mirror::refresh(scope, heard()),
        false => output::write_all(),
    }
}

/// For a loop whose exit depends on a common variable, in case it passes no synchronization.
#[inline]
pub fn glance() {
    if ranks::is_element() {
        mirror::glance();
    }
}
