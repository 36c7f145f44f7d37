//! Ending the run with an error.

use crate::environment::complain;
use crate::ranks::ending;
use crate::sync::sleep_on;
use core::fmt;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

pub const STATUS: i32 = 1;

/// The thread that is ending the run, or 0.
static REPORTER: AtomicU32 = AtomicU32::new(0);

static IS_EXITING: AtomicBool = AtomicBool::new(false);

#[cold]
pub fn fail(message: fmt::Arguments) -> ! {
    fail_after(|| complain(message))
}

/// Only the first thread to fail reports. The program's buffered output is not lost.
#[cold]
pub fn fail_after(report: impl FnOnce()) -> ! {
    let thread = rustix::thread::gettid().as_raw_nonzero().get() as u32;
    match REPORTER.compare_exchange(0, thread, Relaxed, Relaxed) {
        Ok(_) => {
            report();
            if ending::must_abandon() {
                ending::leave(STATUS);
            }
            if IS_EXITING.load(Relaxed) {
                leave_during_exit();
            }
            // SAFETY: of the runtime's threads, only this one calls it.
            unsafe { libc::exit(STATUS) }
        }
        Err(reporter) if reporter == thread => leave_during_exit(),
        Err(reporter) => loop {
            sleep_on(&REPORTER, reporter, None);
        },
    }
}

/// For a handler of `exit` that runs the program's code.
pub fn note_exit() {
    IS_EXITING.store(true, Relaxed);
}

pub fn has_failed() -> bool {
    REPORTER.load(Relaxed) != 0
}

/// `exit` must not be called twice.
pub fn leave_during_exit() -> ! {
    // SAFETY: null means all streams.
    unsafe {
        libc::fflush(core::ptr::null_mut());
        libc::_exit(STATUS)
    }
}
