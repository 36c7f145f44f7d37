//! The methods that a manager has run, and how long they take.
//!
//! Reading the clock costs as much as a call. So a method is timed at each call only while it is new or
//! has lately been slow. Otherwise a call counts as much as the last one that was timed.

use super::layout::Layout;
use super::manager::id::{Id, Map};
use super::manager::wire::Source;
use crate::{distant, ranks};
use alloc::vec::Vec;
use core::mem;

/// In nanoseconds.
const SLOW: u64 = 2000;
/// How many calls in a row must be fast before some are skipped, and how many are then.
const PROBATION: u32 = 256;
const SKIPPED: u32 = 126;

/// `parac_method`.
pub type Method = extern "C" fn(Id, *mut u8, *const u8);

/// One call.
#[derive(Clone, Copy)]
pub struct Turn {
    pub method: Method,
    pub expected_nanoseconds: u64,
    pub is_timed: bool,
}

pub struct Profile {
    name: u64,
    method: Method,
    /// Of the last call that was timed. A new method is taken to be slow.
    nanoseconds: u64,
    probation: u32,
    to_skip: u32,
}

#[derive(Default)]
pub struct Methods {
    all: Vec<Profile>,
    indexes: Map<u64, usize>,
    recent: usize,
}

impl Profile {
    /// Runs before a manager's first call of a method, and may wait for the host.
    #[cold]
    pub fn new(name: u64, source: Source, layout: &Layout) -> Self {
        let address = layout.address(name);
        if ranks::are_on() {
            distant::object::prepare(address, layout.site(source));
        }
        // SAFETY: the program passed it as a method, and it is not null.
        let method = unsafe { mem::transmute::<usize, Method>(address) };
        Self { name, method, nanoseconds: u32::MAX.into(), probation: PROBATION, to_skip: 0 }
    }
}

impl Methods {
    /// For a call that is about to run.
    #[inline(always)]
    pub fn take_turn(&mut self, name: u64) -> Option<Turn> {
        if self.all.get(self.recent).is_none_or(|it| it.name != name) {
            self.recent = *self.indexes.get(&name)?;
        }
        let profile = &mut self.all[self.recent];
        let is_timed = profile.to_skip == 0;
        profile.to_skip = profile.to_skip.saturating_sub(1);
        Some(Turn { method: profile.method, expected_nanoseconds: profile.nanoseconds, is_timed })
    }

    pub fn add(&mut self, profile: Profile) {
        self.indexes.insert(profile.name, self.all.len());
        self.all.push(profile);
    }

    pub fn note_time(&mut self, name: u64, nanoseconds: u64) {
        let profile = &mut self.all[self.indexes[&name]];
        profile.nanoseconds = nanoseconds;
        profile.probation =
            if nanoseconds < SLOW { profile.probation.saturating_sub(1) } else { PROBATION };
        profile.to_skip = if profile.probation == 0 { SKIPPED } else { 0 };
    }
}
