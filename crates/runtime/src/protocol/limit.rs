//! The word with which a recursion compares its stack pointer at each call.
//!
//! Its own thread keeps the floor of the stack there. Any thread may raise it above every address, to
//! ask for work. The floor moves by an exchange that fails on a raised word, so no request is lost.
//!
//! A thread sleeps only if it finds every limit raised after marking its bell, and whoever lowers one
//! then rings. Both sides write and then read, `SeqCst`, so no thread sleeps without a request out.

use crate::sync::AtomicU64;
use core::sync::atomic::Ordering::SeqCst;

const RAISED: u64 = u64::MAX;

#[repr(transparent)]
pub struct Limit(AtomicU64);

impl Limit {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(SeqCst) == RAISED
    }

    pub fn raise(&self) {
        if !self.is_raised() {
            self.0.store(RAISED, SeqCst);
        }
    }

    /// The caller must then ring.
    pub fn lower(&self, floor: u64) {
        self.0.store(floor, SeqCst);
    }

    pub fn move_floor(&self, floor: u64) {
        let _ = self.0.fetch_update(SeqCst, SeqCst, |it| (it != RAISED).then_some(floor));
    }
}
