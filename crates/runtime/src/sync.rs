//! What `protocol` is built on. Its tests put a model checker's versions in this module's place.

pub use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};
use core::time::Duration;
use rustix::thread::futex;

/// A thread offers its core this often while it spins, in case there are more threads than cores.
const SPINS_PER_YIELD: u32 = 256;

/// One step of a busy wait, counted from 1.
pub fn relax(spins: u32) {
    if spins.is_multiple_of(SPINS_PER_YIELD) {
        rustix::thread::sched_yield();
    } else {
        core::hint::spin_loop();
    }
}

/// Sleeps if the word has this value. It may return for no reason.
pub fn sleep_on(word: &AtomicU32, value: u32, limit: Option<Duration>) {
    let limit = limit.and_then(|limit| futex::Timespec::try_from(limit).ok());
    let _ = futex::wait(word, futex::Flags::PRIVATE, value, limit.as_ref());
}

pub fn wake_on(word: &AtomicU32) {
    let _ = futex::wake(word, futex::Flags::PRIVATE, 1);
}
