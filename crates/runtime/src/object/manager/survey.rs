//! What a manager measures for `parac_balance`: each object's load, and who calls whom.

use super::id::{Id, Map};
use super::store::{self, Handle};
use super::{Invocation, Manager};
use crate::ranks::bytes_of;
use alloc::vec::Vec;

/// A load of 32 bits then holds a minute.
const NANOSECONDS_PER_UNIT: u64 = 16;
/// This many calls are all counted. Of later ones, one in a prime number is.
const COUNTED_IN_FULL: u32 = 4096;
const SAMPLE: u32 = 61;
const MOST_PAIRS: usize = 14_000;

#[derive(Default)]
pub struct Traffic {
    pairs: Map<(Id, Id), u64>,
    counted: u32,
    to_skip: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Finding {
    Load { id: Id, load: u64 },
    Calls { from: Id, to: Id, count: u64 },
}

impl Finding {
    /// # Safety
    /// The bytes must answer `Question::Survey`.
    pub unsafe fn all_in(answer: &[u8]) -> impl Iterator<Item = Self> {
        // SAFETY: as above.
        let read = |it: &[u8]| unsafe { it.as_ptr().cast::<Self>().read_unaligned() };
        answer.chunks_exact(size_of::<Self>()).map(read)
    }
}

impl Traffic {
    #[cold]
    fn count(&mut self, pair: (Id, Id)) {
        self.counted = self.counted.saturating_add(1);
        let weight = if self.counted > COUNTED_IN_FULL { SAMPLE } else { 1 };
        self.to_skip = weight - 1;
        if self.pairs.len() < MOST_PAIRS || self.pairs.contains_key(&pair) {
            *self.pairs.entry(pair).or_default() += u64::from(weight);
        }
    }
}

impl Invocation {
    /// # Safety
    /// Its manager must not be in use, nor have gone on since the method returned.
    #[inline]
    pub unsafe fn charge(&self, nanoseconds: u64) {
        // SAFETY: as above, so the object is still in its slot.
        let load = unsafe { &mut (*store::header_before(self.state)).load };
        let units = (nanoseconds / NANOSECONDS_PER_UNIT + 1).try_into().unwrap_or(u32::MAX);
        *load = load.saturating_add(units);
    }
}

impl Manager {
    #[inline(always)]
    pub(super) fn note_call(&mut self, caller: Handle, target: Id) {
        let header = self.store.header(caller);
        if target == header.id || target == Id::NONE {
            if header.friend == Id::NONE {
                header.friend = header.id;
            }
            return;
        }
        header.friend = target;
        match self.traffic.to_skip.checked_sub(1) {
            Some(left) => self.traffic.to_skip = left,
            None => self.traffic.count((header.id, target)),
        }
    }

    /// Measuring starts afresh. Each object's last call stands in for those that the sample missed.
    pub(super) fn survey(&mut self) -> Vec<u8> {
        let (mut answer, mut cursor) = (Vec::new(), 0);
        let mut add = |finding: Finding| answer.extend_from_slice(bytes_of(&finding));
        while let Some(handle) = self.store.next(&mut cursor, None) {
            let header = self.store.header(handle);
            let (id, friend, load) = (header.id, header.friend, core::mem::take(&mut header.load));
            if load > 0 {
                add(Finding::Load { id, load: load.into() });
                if friend != Id::NONE && friend != id {
                    add(Finding::Calls { from: id, to: friend, count: 1 });
                }
            }
        }
        for ((from, to), count) in core::mem::take(&mut self.traffic).pairs {
            add(Finding::Calls { from, to, count });
        }
        answer
    }
}
