//! `parac_open` and `parac_pass`.

use super::interrupt;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::list::lend;
use crate::protocol::sluice::Sluice;
use crate::sanitizer;

pub fn open(sluice: &Sluice) {
    sanitizer::release(sluice);
    sluice.open();
}

pub fn pass(sluice: &Sluice, site: Site) {
    let task = Task::current();
    if !task.linger(|| sluice.is_open()) {
        let waiter = task.waiter();
        // SAFETY: if it is kept, it is waited for.
        if sluice.enlist(unsafe { lend(&waiter) }) {
            task.wait(&waiter, Reason::Sluice, site);
        }
    }
    sanitizer::acquire(sluice);
    interrupt::poll(task);
}
