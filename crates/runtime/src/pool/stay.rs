//! A time loop enters the pool once: from its first job to its end, the workers stay at the gate
//! and do not go to sleep in the serial parts of a round.
//!
//! Only the thread that loaded the runtime can stay. So threads that each run many tiny loops never
//! pass this state's cache line between them.

use super::team;
use crate::protocol::spin::Padded;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicUsize};
use core::time::Duration;

/// Bounds what workers burn while a round waits for input, or after a `longjmp` out of the loop.
const LONGEST_SERIAL_PART: Duration = Duration::from_millis(2);

const OUTSIDE: u8 = 0;
const BEGUN: u8 = 1;
const ENTERED: u8 = 2;

static HOME: AtomicUsize = AtomicUsize::new(0);
static STATE: Padded<AtomicU8> = Padded(AtomicU8::new(OUTSIDE));

fn this_thread() -> usize {
    // SAFETY: `pthread_self` has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

fn is_home() -> bool {
    HOME.load(Relaxed) == this_thread()
}

pub fn settle_here() {
    HOME.store(this_thread(), Relaxed);
}

/// Tells whether the caller must `end` it.
pub fn begin() -> bool {
    let is_outermost = is_home() && STATE.load(Relaxed) == OUTSIDE && !team::is_busy();
    if is_outermost {
        STATE.store(BEGUN, Relaxed);
    }
    is_outermost
}

pub fn end() {
    STATE.store(OUTSIDE, Relaxed);
}

/// Notes a job, and tells whether the pool is entered for it.
pub fn enters() -> bool {
    match STATE.load(Relaxed) {
        BEGUN if is_home() => STATE.store(ENTERED, Relaxed),
        ENTERED if is_home() => return false,
        _ => {}
    }
    true
}

/// Whether a worker that has been idle for this long should go on watching the gate.
pub fn keeps_awake(idle: Duration) -> bool {
    STATE.load(Relaxed) == ENTERED && idle < LONGEST_SERIAL_PART
}
