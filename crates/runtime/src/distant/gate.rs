//! Makes a copy to or from another rank look instantaneous to the loads and stores of common words.
//!
//! A store of a common integer publishes the stores before it, but a copy takes the bytes in any
//! order. So the gate is closed during a copy. A store waits until it is open, and so cannot be
//! copied without those before it. A load is repeated unless the gate was open throughout, and so
//! sees nothing of a copy before all of it. The emitted side is in the compiler's `prelude.c`.

use crate::ranks::{output, this_thread};
use crate::sync::relax;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

const CLOSED: u32 = 1;
/// The elements have printed what the host has yet to write, and a load may tell of that.
const TEXT: u32 = 2;
const COPY: u32 = 4;

#[unsafe(export_name = "__parac_gate_3")]
static GATE: AtomicU32 = AtomicU32::new(0);
static KEEPER: AtomicU64 = AtomicU64::new(0);

/// One thread at a time may call it.
pub fn closed<T>(copy: impl FnOnce() -> T) -> T {
    KEEPER.store(this_thread(), Relaxed);
    GATE.fetch_add(CLOSED, SeqCst);
    let result = copy();
    GATE.fetch_add(COPY - CLOSED, SeqCst);
    result
}

#[inline]
pub fn has_text() -> bool {
    GATE.load(SeqCst) & TEXT != 0
}

pub fn note_text() {
    GATE.fetch_or(TEXT, SeqCst);
}

pub fn clear_text() {
    GATE.fetch_and(!TEXT, SeqCst);
}

/// 0 in a signal handler that has interrupted the copy, and so must not wait for it.
#[unsafe(no_mangle)]
extern "C" fn __parac_await_gate_3() -> i32 {
    let mut spins = 0_u32;
    while GATE.load(SeqCst) & CLOSED != 0 {
        if KEEPER.load(Relaxed) == this_thread() {
            return 0;
        }
        spins = spins.wrapping_add(1);
        relax(spins);
    }
    output::write_all();
    1
}

/// The child of a fork has no thread that could open it.
pub fn remove() {
    GATE.store(0, SeqCst);
}
