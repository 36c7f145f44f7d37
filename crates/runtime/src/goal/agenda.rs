//! The goals that one processing element has spawned, and that have not started.
//!
//! A group's goals leave in the order of their spawns, so each finds bound the cells that it would in
//! a serial run. The element itself takes from its newest group, which keeps few goals started. A
//! thief takes from the oldest, whose goals are likely the largest.

use super::group::Group;
use crate::process::creation::Process;
use crate::protocol::list::List;
use crate::protocol::spin::Spin;
use core::cell::Cell;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

/// All zeros when new. The cells are for the element's own thread.
pub struct Agenda {
    /// Those that have goals here, newest first. The lock covers their goals too.
    groups: Spin<List<Group>>,
    length: AtomicUsize,
    /// Goals that were sent to this element and have not started.
    pub inbound: AtomicUsize,
    serials: Cell<u64>,
}

impl Agenda {
    pub const fn new() -> Self {
        Self {
            groups: Spin::new(List::EMPTY),
            length: AtomicUsize::new(0),
            inbound: AtomicUsize::new(0),
            serials: Cell::new(0),
        }
    }

    pub fn is_filled(&self) -> bool {
        self.length.load(SeqCst) > 0
    }

    pub fn load(&self) -> usize {
        self.length.load(Relaxed) + self.inbound.load(Relaxed)
    }

    /// Counts from 1.
    pub fn next_serial(&self) -> u64 {
        self.serials.set(self.serials.get() + 1);
        self.serials.get()
    }

    /// Whether it was empty.
    pub fn push(&self, group: &'static Group, goal: &'static Process) -> bool {
        let mut groups = self.groups.lock();
        let mut goals = group.unstarted.take();
        if goals.is_empty() {
            groups.push_front(group);
        }
        goals.push(goal);
        group.unstarted.set(goals);
        self.length.fetch_add(1, SeqCst) == 0
    }

    pub fn take_from(&self, group: &'static Group) -> Option<&'static Process> {
        self.take(|_| Some(group))
    }

    pub fn take_newest(&self) -> Option<&'static Process> {
        self.take(List::first)
    }

    pub fn take_oldest(&self, wanted: impl FnOnce(&Group) -> bool) -> Option<&'static Process> {
        self.take(|groups| groups.last().filter(|group| wanted(group)))
    }

    /// The same, but it looks past the groups whose next goal is not wanted.
    pub fn take_oldest_where(&self, wanted: impl Fn(&Process) -> bool) -> Option<&'static Process> {
        let is_wanted = |group: &&Group| {
            let goals = group.unstarted.take();
            let is_wanted = goals.first().is_some_and(&wanted);
            group.unstarted.set(goals);
            is_wanted
        };
        self.take(|groups| {
            groups.last().filter(is_wanted).or_else(|| groups.iter().filter(is_wanted).last())
        })
    }

    fn take(
        &self,
        choose: impl FnOnce(&List<Group>) -> Option<&'static Group>,
    ) -> Option<&'static Process> {
        if !self.is_filled() {
            return None;
        }
        let mut groups = self.groups.lock();
        let group = choose(&groups)?;
        let mut goals = group.unstarted.take();
        let goal = goals.pop()?;
        if goals.is_empty() {
            groups.remove(group);
        }
        group.unstarted.set(goals);
        self.length.store(self.length.load(Relaxed) - 1, Relaxed);
        Some(goal)
    }

    /// # Safety
    /// No other thread may exist, as after a fork.
    pub unsafe fn unlock(&self) {
        // SAFETY: as above.
        drop(unsafe { self.groups.assume_held() });
    }
}
