//! PARAC on ranks. Each construct of `process` and `goal` comes here when its other party is on
//! another rank.
//!
//! The compiler gives a `plan` to each process and goal that may leave the host: the variables that
//! it names, none of which holds a pointer. An element has a `mirror` of each, and the host the
//! `original`. `coherence` keeps them in step at every synchronization.
//!
//! A mailbox is on its processor's rank, and a cell on its maker's. Locks, sluices and barriers are
//! the host's. For one who waits on another rank, a `deputy` waits in the same structure as a local
//! task would.

pub mod barrier;
mod call;
pub mod cell;
pub mod census;
pub mod coherence;
pub mod deputy;
pub mod gate;
pub mod goal;
pub mod lock;
mod mirror;
pub mod object;
mod original;
pub mod packet;
mod plan;
pub mod process;
mod records;
pub mod region;
pub mod sluice;
pub mod theft;

use crate::pool::roster;
use crate::pool::scheduler::Scheduler;
use crate::pool::task::Task;
use crate::process::region::Crew;
use crate::ranks;
use core::ffi::CStr;
use core::ptr;
use core::time::Duration;

/// On each rank's main thread, before the program starts and before any message is handled.
pub fn start() {
    census::start();
    if plan::collect() {
        let task = Task::current();
        if ranks::is_element() {
            Crew::muster(task, u64::MAX);
            Crew::dismiss(task);
        }
        region::start(task);
        goal::start(task);
        theft::start();
    }
}

/// The thread from which all work descends that comes from other ranks, or goes there.
fn main_thread() -> &'static Scheduler {
    roster::numbered(0)
}

/// Elements format and classify text in the C locale.
fn may_send_work(task: &Task) -> bool {
    // SAFETY: with null it changes nothing, and gives a C string.
    let locale = || unsafe { CStr::from_ptr(libc::setlocale(libc::LC_ALL, ptr::null())) };
    ranks::are_on() && task.host.is(main_thread()) && locale() == c"C"
}

/// For the courier. Gives the time after which it should come again.
pub fn do_chores() -> Option<Duration> {
    [process::publish_now_and_then(), theft::keep_asking()].into_iter().flatten().min()
}

/// For a thread that is about to sleep.
pub fn fall_idle() {
    process::try_to_report();
    theft::ask_for_work();
}
