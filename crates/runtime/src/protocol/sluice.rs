//! A gate in one word: open, or else the stack of its waiters. Opening is a single swap, so whoever
//! passes may free the sluice at once.

use super::inbox::Waiter;
use super::list::List;
use crate::sync::AtomicPtr;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};

const OPEN: *mut Waiter = ptr::without_provenance_mut(1);

#[derive(Default)]
#[repr(transparent)]
pub struct Sluice(AtomicPtr<Waiter>);

impl Sluice {
    pub fn is_open(&self) -> bool {
        self.0.load(Acquire) == OPEN
    }

    /// Whether the waiter was kept, which it is not if the sluice is open.
    pub fn enlist(&self, waiter: &'static Waiter) -> bool {
        let push = |latest| {
            waiter.earlier.set(latest);
            (latest != OPEN).then_some(ptr::from_ref(waiter).cast_mut())
        };
        self.0.fetch_update(AcqRel, Acquire, push).is_ok()
    }

    pub fn open(&self) {
        let (mut latest, mut in_order) = (self.0.swap(OPEN, AcqRel), List::EMPTY);
        while latest != OPEN && !latest.is_null() {
            // SAFETY: a waiter stays in place until it is woken, and the swap made these ours.
            let waiter = unsafe { &*latest };
            latest = waiter.earlier.get();
            in_order.push_front(waiter);
        }
        in_order.drain().for_each(Waiter::wake);
    }
}
