//! The host's side of the variables that elements mirror.
//!
//! The host's own processes write them with plain stores. So it keeps a shadow of each, and finds what
//! has changed by comparing. An element gets the blocks that have changed since it last asked.

use super::coherence::Scope;
use super::mirror::Fresh;
use super::records::Records;
use super::{gate, region};
use crate::protocol::spin::Spin;
use crate::ranks::image::Name;
use crate::ranks::{self, Arrival, HOST, Message};
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::slice;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU64};

pub const BLOCK: usize = 512;
pub const WORD: usize = 8;
/// Up to this many bytes, comparing costs less than a needless refresh.
const COMPARED_AT_EACH_MESSAGE: usize = 16 << 10;

/// A variable, on every rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub origin: Origin,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Global(Name),
    /// At this address of the host's, for as long as the region is open.
    Captured {
        region: u32,
        address: usize,
    },
}

struct Original {
    start: *mut u8,
    shadow: Vec<u8>,
    blocks: Vec<Version>,
    is_changing: bool,
}

#[derive(Clone, Copy)]
struct Version {
    time: u64,
    /// A rank that has it already.
    author: u32,
}

static ORIGINALS: Spin<BTreeMap<Key, Original>> = Spin::new(BTreeMap::new());
/// It is advanced under that lock.
static CLOCK: AtomicU64 = AtomicU64::new(1);
static ANY_MAY_CHANGE: AtomicBool = AtomicBool::new(false);

/// Before the program starts, if any plan has a variable that may change while it is mirrored.
pub fn expect_changes() {
    ANY_MAY_CHANGE.store(true, Relaxed);
}

fn tick() -> u64 {
    CLOCK.fetch_add(1, SeqCst) + 1
}

/// A refresh at this time or later has all that the caller has written.
#[inline]
pub fn time(scope: Scope) -> u64 {
    if scope == Scope::All || ANY_MAY_CHANGE.load(Relaxed) {
        look_for_changes(scope);
    }
    CLOCK.load(SeqCst)
}

/// By the lock, either this sees that a variable is mirrored, or its first copy sees the caller's stores.
fn look_for_changes(scope: Scope) {
    let originals = ORIGINALS.lock();
    let mut covered = originals.values().filter(|it| scope == Scope::All || it.is_changing);
    let bytes: usize = covered.clone().map(|it| it.shadow.len()).sum();
    if bytes > COMPARED_AT_EACH_MESSAGE || covered.any(|it| it.memory() != it.shadow) {
        tick();
    }
}

/// No handler may be running.
pub fn forget(region: u32) {
    let is_gone =
        |key: &Key| matches!(key.origin, Origin::Captured { region: it, .. } if it == region);
    ORIGINALS.lock().retain(|key, _| !is_gone(key));
}

impl Original {
    fn new(key: Key, time: u64) -> Self {
        let start = match key.origin {
            Origin::Global(name) => name.address(),
            Origin::Captured { address, .. } => address,
        };
        let blocks = vec![Version { time, author: HOST }; key.bytes.div_ceil(BLOCK)];
        Self { start: start as *mut u8, shadow: vec![0; key.bytes], blocks, is_changing: false }
    }

    /// Other threads may be writing it. Their bytes are then copied again after their next release.
    fn memory<'a>(&self) -> &'a [u8] {
        // SAFETY: the variable lives as long as its original is kept.
        unsafe { slice::from_raw_parts(self.start, self.shadow.len()) }
    }

    fn note_changes(&mut self, time: &mut Option<u64>) {
        let pairs = self.memory().chunks(BLOCK).zip(self.shadow.chunks_mut(BLOCK));
        for ((memory, shadow), version) in pairs.zip(&mut self.blocks) {
            if memory != shadow {
                shadow.copy_from_slice(memory);
                *version = Version { time: *time.get_or_insert_with(tick), author: HOST };
            }
        }
    }
}

/// Its tail has a `Want` for each mirror.
#[derive(Clone, Copy)]
pub struct Refresh;

#[derive(Clone, Copy)]
pub struct Want {
    pub key: Key,
    /// 0 if it has nothing yet.
    pub seen: u64,
    pub is_changing: bool,
}

/// Starts the blocks of one variable, or is one of them.
#[derive(Clone, Copy)]
pub enum Part {
    Variable { key: Key, seen: u64 },
    Block(usize),
}

impl Message for Refresh {
    fn arrive(self, arrival: Arrival) {
        let is_alive = |want: &Want| match want.key.origin {
            Origin::Global(_) => true,
            Origin::Captured { region, .. } => region::is_open(region),
        };
        // SAFETY: that is what a mirror sends.
        let wants = || unsafe { Records::<Want>::read(arrival.tail) }.map(|it| it.0);
        let (mut originals, mut changed) = (ORIGINALS.lock(), None);
        gate::closed(|| {
            for want in wants().filter(is_alive) {
                let new = || Original::new(want.key, CLOCK.load(SeqCst));
                let original = originals.entry(want.key).or_insert_with(new);
                original.is_changing |= want.is_changing;
                original.note_changes(&mut changed);
            }
        });
        let mut parts = Records::new();
        for Want { key, seen, .. } in wants() {
            parts.push(Part::Variable { key, seen: CLOCK.load(SeqCst) }, &[]);
            let Some(original) = originals.get(&key) else { continue };
            let blocks = original.shadow.chunks(BLOCK).zip(&original.blocks).enumerate();
            for (index, (bytes, version)) in blocks {
                if seen == 0 || version.time > seen && version.author != arrival.from {
                    parts.push(Part::Block(index), &[bytes]);
                }
            }
        }
        ranks::send(arrival.from, Fresh, &parts.bytes);
    }
}

/// Its tail has `Part`s. A block's bytes follow a mask for each word of a whole block.
#[derive(Clone, Copy)]
pub struct Changes;

impl Message for Changes {
    fn arrive(self, arrival: Arrival) {
        let (mut originals, mut current) = (ORIGINALS.lock(), None);
        let time = tick();
        gate::closed(|| {
            // SAFETY: that is what a mirror sends.
            for (part, bytes) in unsafe { Records::read(arrival.tail) } {
                let (index, (key, seen)) = match part {
                    Part::Variable { key, seen } => {
                        current = Some((key, seen));
                        continue;
                    }
                    Part::Block(index) => (index, current.unwrap()),
                };
                let original = originals.get_mut(&key).unwrap();
                let (masks, bytes) = bytes.split_at(BLOCK / WORD);
                for start in [original.start, original.shadow.as_mut_ptr()] {
                    // SAFETY: the block lies within the variable, and within its shadow.
                    unsafe { store_masked(start.add(index * BLOCK), bytes, masks) };
                }
                let version = &mut original.blocks[index];
                let has_all = version.time <= seen || version.author == arrival.from;
                *version = Version { time, author: if has_all { arrival.from } else { HOST } };
            }
        });
    }
}

/// Leaves the other bytes untouched, since they may be another thread's.
///
/// # Safety
/// There must be room for all the bytes.
pub unsafe fn store_masked(to: *mut u8, bytes: &[u8], masks: &[u8]) {
    for (index, (word, &mask)) in
        bytes.chunks(WORD).zip(masks).enumerate().filter(|it| *it.1.1 != 0)
    {
        // SAFETY: as above.
        unsafe {
            let to = to.add(index * WORD);
            match word.first_chunk::<WORD>().filter(|_| mask == u8::MAX) {
                Some(word) => to.cast::<[u8; WORD]>().write(*word),
                None => {
                    let chosen = word.iter().enumerate().filter(|it| mask >> it.0 & 1 != 0);
                    chosen.for_each(|(at, &byte)| to.add(at).write_volatile(byte));
                }
            }
        }
    }
}
