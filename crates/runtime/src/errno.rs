//! `errno`: hiding the runtime's own effects on it, and ordering those of calls run out of order.

use arrayvec::ArrayVec;
use core::cell::UnsafeCell;
use core::ffi::c_int;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

const LONGEST_STAMP: usize = 32;

pub fn get() -> c_int {
    // SAFETY: every thread has its own, for as long as it runs.
    unsafe { *libc::__errno_location() }
}

pub fn set(value: c_int) {
    // SAFETY: as in `get`.
    unsafe { *libc::__errno_location() = value }
}

pub fn preserving<T>(action: impl FnOnce() -> T) -> T {
    let before = get();
    let result = action();
    set(before);
    result
}

/// The `errno` of the call that is last in serial order, among those reported so far.
pub struct Record {
    locked: AtomicBool,
    on_entry: c_int,
    last: UnsafeCell<Report>,
}

struct Report {
    errno: c_int,
    stamp: ArrayVec<i64, LONGEST_STAMP>,
}

const _: () = assert!(size_of::<Record>() <= size_of::<[i64; 36]>(), "see abi.h");

impl Record {
    /// The value on entry has the empty stamp, which no call comes before.
    pub fn keep() -> Self {
        let last = Report { errno: get(), stamp: ArrayVec::new() };
        Self { locked: AtomicBool::new(false), on_entry: get(), last: UnsafeCell::new(last) }
    }

    /// Offers this thread's `errno`. Calls with equal stamps are one thread's, in their order.
    pub fn report(&self, stamp: &[i64]) {
        while self.locked.swap(true, Acquire) {
            rustix::thread::sched_yield();
        }
        // SAFETY: the lock is held.
        let last = unsafe { &mut *self.last.get() };
        if *stamp >= *last.stamp {
            *last = Report { errno: get(), stamp: stamp.iter().copied().collect() };
        }
        self.locked.store(false, Release);
    }

    /// Its value and then its stamp, for another rank's record.
    pub fn last_report(&mut self) -> ArrayVec<i64, { LONGEST_STAMP + 1 }> {
        let Report { errno, stamp } = self.last.get_mut();
        [i64::from(*errno)].into_iter().chain(stamp.iter().copied()).collect()
    }

    pub fn take_in(&self, report: &[i64]) {
        if let [value, stamp @ ..] = report
            && !stamp.is_empty()
        {
            set(*value as c_int);
            self.report(stamp);
        }
    }

    pub fn undo(&self) {
        set(self.on_entry);
    }

    pub fn settle(&mut self) {
        set(self.last.get_mut().errno);
    }
}
