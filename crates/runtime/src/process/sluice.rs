//! `parac_open` and `parac_pass`.

use super::interrupt;
use crate::pool::simulator;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::list::lend;
use crate::protocol::sluice::Sluice;
use crate::sanitizer;

pub fn open(sluice: &Sluice) {
    simulator::keep_order();
    sanitizer::release(sluice);
    sluice.open();
}

pub fn pass(sluice: &Sluice, site: Site) {
    wait_until_open(sluice, Task::current(), Reason::Sluice, site);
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
    interrupt::poll(task);
}
