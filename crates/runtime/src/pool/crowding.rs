//! A worker that shares its core with another program holds everyone up whenever it loses the core
//! in the middle of a job. So it stays away for a while, and the others do its share.

use super::idle::Moment;
use core::mem::MaybeUninit;
use core::time::Duration;
use rustix::thread::{Timespec, nanosleep};

/// No pause of the system's own is this long, and every time slice is.
pub const LOST_SLICE: Duration = Duration::from_micros(700);
const LONGEST_ABSENCE: Duration = Duration::from_millis(500);
/// How many times as long as it lost a worker stays away.
const ABSENCE: u32 = 20;
const LOOK_EVERY: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };

/// Returns early once there is nothing left to stay away from.
pub fn stay_away(lost: Duration, is_over: impl Fn() -> bool) {
    let (since, length) = (Moment::now(), (lost * ABSENCE).min(LONGEST_ABSENCE));
    while since.elapsed() < length && !is_over() {
        let _ = nanosleep(&LOOK_EVERY);
    }
}

/// How often the system has taken the core from a thread.
#[derive(Clone, Copy)]
pub struct Preemptions {
    count: i64,
    /// In nanoseconds. All zeros keep the table of threads out of a program's file.
    at: u64,
}

impl Preemptions {
    pub const NEVER_COUNTED: Self = Self { count: 0, at: 0 };
    /// More than an idle machine's daemons cause.
    const CROWDED_EVERY: Duration = Duration::from_millis(25);

    pub fn of_this_thread() -> Self {
        let mut usage = MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: the call fills in the record and cannot fail, and zeros are valid anyway.
        let usage = unsafe {
            libc::getrusage(libc::RUSAGE_THREAD, usage.as_mut_ptr());
            usage.assume_init()
        };
        Self { count: usage.ru_nivcsw, at: Moment::now().nanoseconds() }
    }

    pub fn are_frequent_since(self, earlier: Self) -> bool {
        let count = (self.count - earlier.count).clamp(0, 1000) as u32;
        count > 1 && Duration::from_nanos(self.at - earlier.at) < Self::CROWDED_EVERY * count
    }
}
