//! Shuttle's atomics, and a model of a futex.

pub use shuttle::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};
use shuttle::sync::{Condvar, Mutex};
use std::collections::HashSet;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

shuttle::lazy_static! {
    static ref SLEEPERS: (Mutex<HashSet<usize>>, Condvar) = Default::default();
}

pub fn relax(_spins: u32) {
    shuttle::thread::yield_now();
}

/// Only a wake on the same word ends the sleep.
pub fn sleep_on(word: &AtomicU32, value: u32, _limit: Option<Duration>) {
    let (mut words, address) = (SLEEPERS.0.lock().unwrap(), ptr::from_ref(word).addr());
    if word.load(SeqCst) == value {
        words.insert(address);
        drop(SLEEPERS.1.wait_while(words, |words| words.contains(&address)));
    }
}

pub fn wake_on(word: &AtomicU32) {
    SLEEPERS.0.lock().unwrap().remove(&ptr::from_ref(word).addr());
    SLEEPERS.1.notify_all();
}
