//! `parac_open` and `parac_pass`.

use super::interrupt;
use crate::distant::sluice::Distant;
use crate::distant::{coherence, deputy};
use crate::pool::simulator;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::list::lend;
use crate::protocol::sluice::Sluice;
use crate::sanitizer;

pub fn open(sluice: &Sluice) {
    if let Some(distant) = Distant::of(sluice) {
        return distant.open();
    }
    simulator::keep_order();
    coherence::release_here();
    sanitizer::release(sluice);
    sluice.open();
    deputy::attend();
}

pub fn pass(sluice: &Sluice, site: Site) {
    match Distant::of(sluice) {
        Some(distant) => distant.pass(Task::current(), site),
        None => wait_until_open(sluice, Task::current(), Reason::Sluice, site),
    }
}

pub fn wait_until_open(sluice: &Sluice, task: &'static Task, reason: Reason, site: Site) {
    if !task.linger(|| sluice.is_open()) {
        let waiter = task.waiter();
        // SAFETY: if it is kept, it is waited for.
        if sluice.enlist(unsafe { lend(&waiter) }) {
            task.wait(&waiter, reason, site);
        }
    }
    sanitizer::acquire(sluice);
    coherence::acquire();
    interrupt::poll(task);
}
