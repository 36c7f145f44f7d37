//! Waiting on behalf of a task of another rank. A deputy has a `Waiter` as a task does, but no stack:
//! when that is woken, the deputy tries again as a handler, so the program's threads need not be idle.

use crate::heap::Heap;
use crate::protocol::inbox::{Inbox, Waiter};
use crate::protocol::list::lend;
use crate::protocol::spin::Spin;
use crate::ranks;
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

type Attempt = Box<dyn FnMut(&Heap) -> bool>;

struct Shared(Inbox);

// SAFETY: as for a scheduler's inbox, which is made for use by any thread.
unsafe impl Sync for Shared {}

static INBOX: Shared = Shared(Inbox::new());
static WAITING: Spin<BTreeMap<usize, Attempt>> = Spin::new(BTreeMap::new());
static SERIAL: AtomicUsize = AtomicUsize::new(0);

/// For a handler. `holder` puts the waiter into what will be enlisted. `attempt` returns whether the
/// work is done, and otherwise must have enlisted that.
pub(super) fn appoint<H: 'static>(
    heap: &Heap,
    holder: impl FnOnce(Waiter) -> H,
    mut attempt: impl FnMut(&'static H, &Heap) -> bool + 'static,
) {
    let serial = SERIAL.fetch_add(1, Relaxed);
    let holder = Box::new(holder(Waiter::new(&INBOX.0, ptr::without_provenance(serial))));
    // SAFETY: the box lasts until an attempt has left it enlisted nowhere.
    try_once(serial, Box::new(move |heap| attempt(unsafe { lend(&*holder) }, heap)), heap);
}

fn try_once(serial: usize, mut attempt: Attempt, heap: &Heap) {
    if !attempt(heap) {
        WAITING.lock().insert(serial, attempt);
    }
}

#[inline]
pub fn any_is_woken() -> bool {
    INBOX.0.woken.is_filled()
}

/// As a handler.
#[cold]
pub fn resume(heap: &Heap) {
    while let Some(waiter) = INBOX.0.woken.pop_if(|_| true) {
        let serial = waiter.owner.addr();
        let attempt = WAITING.lock().remove(&serial).unwrap();
        try_once(serial, attempt, heap);
    }
}

/// After an operation that may have woken one.
#[inline]
pub fn attend() {
    if ranks::are_on() && any_is_woken() {
        ranks::poll_or_delegate();
    }
}
