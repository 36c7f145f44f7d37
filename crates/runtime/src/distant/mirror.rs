//! An element's copies of the host's variables, which its processes use with plain loads and stores.
//!
//! A global's mirror is the element's own copy of that global. One that may be written has a twin: the
//! bytes as the host is known to have them. What differs from the twin is this element's to publish,
//! and what the host sends that differs from the twin is news. So many ranks can write one array.
//!
//! Nothing is published while a refresh is under way, whose answer would seem to take it back.

use super::coherence::{self, Scope};
use super::original::{BLOCK, Changes, Key, Origin, Part, Refresh, WORD, Want, store_masked};
use super::plan::{Datum, Glue, StandIn, Use};
use super::records::Records;
use super::{call, gate};
use crate::pool::idle::Moment;
use crate::protocol::spin::Spin;
use crate::ranks::image::Name;
use crate::ranks::{self, Arrival, HOST, Message};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::slice;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU64, AtomicUsize};

const NANOSECONDS_BETWEEN_GLANCES: u64 = 1_000_000;

struct Mirror {
    start: *mut u8,
    bytes: usize,
    _memory: Option<StandIn>,
    twin: Option<Vec<u8>>,
    glue: Glue,
    /// The host's time at its last refresh, or 0.
    seen: u64,
    /// The most that any of them does to it.
    usage: Use,
    users: usize,
}

struct Mirrors {
    /// That of a global stays when it has no users, so that only its changes travel again.
    all: BTreeMap<Key, Mirror>,
    is_refreshing: bool,
}

static MIRRORS: Spin<Mirrors> = Spin::new(Mirrors { all: BTreeMap::new(), is_refreshing: false });
/// Of those in use that others may change, the earliest refresh.
static SEEN: AtomicU64 = AtomicU64::new(u64::MAX);
static WRITTEN_BYTES: AtomicUsize = AtomicUsize::new(0);

/// A place in memory, as the host can tell it from others.
#[derive(Clone, Copy)]
pub enum Location {
    Global(Name),
    Captured(usize),
    Private(usize),
}

pub fn locate(address: usize) -> Location {
    if let Some(name) = Name::of(address) {
        return Location::Global(name);
    }
    let within = |(key, mirror): (&Key, &Mirror)| {
        let offset =
            address.checked_sub(mirror.start.addr()).filter(|&it| it < key.bytes.max(1))?;
        let Origin::Captured { address, .. } = key.origin else { return None };
        Some(Location::Captured(address + offset))
    };
    MIRRORS.lock().all.iter().find_map(within).unwrap_or(Location::Private(address))
}

impl Location {
    /// On the host, unless it is private.
    pub fn original(self) -> Option<usize> {
        match self {
            Self::Global(name) => Some(name.address()),
            Self::Captured(address) => Some(address),
            Self::Private(_) => None,
        }
    }
}

/// Gives the mirror's address. It is good after the next refresh of all, and until `give_up`.
pub fn take(key: Key, datum: &Datum) -> *mut u8 {
    let mut mirrors = MIRRORS.lock();
    let mirror = mirrors.all.entry(key).or_insert_with(|| {
        let (start, memory) = match key.origin {
            Origin::Global(name) => (name.address() as *mut u8, None),
            Origin::Captured { address, .. } => {
                let memory = StandIn::new(address, key.bytes);
                (memory.start, Some(memory))
            }
        };
        let (bytes, glue, usage) = (key.bytes, datum.glue, Use::Steady);
        Mirror { start, bytes, _memory: memory, twin: None, glue, seen: 0, usage, users: 0 }
    });
    mirror.users += 1;
    if datum.usage > mirror.usage {
        mirror.usage = datum.usage;
        if datum.usage == Use::Written {
            (mirror.twin, mirror.glue) = (Some(mirror.memory().to_vec()), datum.glue);
            ranks::call_courier();
        }
    }
    let start = mirror.start;
    mirrors.sum_up();
    start
}

/// Its user's writes must have been published.
pub fn give_up(key: Key) {
    let mut mirrors = MIRRORS.lock();
    let mirror = mirrors.all.get_mut(&key).unwrap();
    mirror.users -= 1;
    if mirror.users == 0 {
        (mirror.twin, mirror.usage) = (None, Use::Steady);
        if let Origin::Captured { .. } = key.origin {
            mirrors.all.remove(&key);
        }
        mirrors.sum_up();
    }
}

pub fn written_bytes() -> usize {
    WRITTEN_BYTES.load(SeqCst)
}

#[inline]
pub fn publish() {
    if written_bytes() > 0 && !try_to_publish() {
        call::wait_for(HOST, try_to_publish);
    }
}

pub fn try_to_publish() -> bool {
    let (mut mirrors, mut parts) = (MIRRORS.lock(), Records::new());
    if mirrors.is_refreshing {
        return false;
    }
    gate::closed(|| mirrors.all.iter_mut().for_each(|(key, it)| it.list_changes(*key, &mut parts)));
    if !parts.bytes.is_empty() {
        ranks::send(HOST, Changes, &parts.bytes);
        coherence::note_errand();
    }
    true
}

/// Returns when the mirrors have all that the host had at this time.
#[inline]
pub fn refresh(scope: Scope, time: u64) {
    if scope == Scope::All || SEEN.load(SeqCst) < time {
        call::wait_for(HOST, || MIRRORS.lock().ask(scope, time));
    }
}

/// Starts a refresh that is likely to be needed.
pub fn ask_ahead() {
    if SEEN.load(SeqCst) != u64::MAX {
        MIRRORS.lock().ask(Scope::Changing, u64::MAX);
    }
}

pub fn glance() {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let now = Moment::now().nanoseconds();
    if now >= NEXT.load(Relaxed) {
        NEXT.store(now + NANOSECONDS_BETWEEN_GLANCES, Relaxed);
        ask_ahead();
    }
}

impl Mirrors {
    fn in_use(&self, scope: Scope) -> impl Iterator<Item = (&Key, &Mirror)> + Clone {
        let least = if scope == Scope::All { Use::Steady } else { Use::Read };
        self.all.iter().filter(move |(_, it)| it.users > 0 && it.usage >= least)
    }

    fn sum_up(&self) {
        let changing = self.in_use(Scope::Changing).map(|it| it.1);
        SEEN.store(changing.clone().map(|it| it.seen).min().unwrap_or(u64::MAX), SeqCst);
        WRITTEN_BYTES.store(changing.flat_map(|it| &it.twin).map(Vec::len).sum(), SeqCst);
    }

    /// Whether they are good already. If not, a refresh is now under way. All of them are asked
    /// for, so that no flag is newer than the data that it stands for.
    fn ask(&mut self, scope: Scope, time: u64) -> bool {
        if self.in_use(scope).all(|it| it.1.seen >= time) {
            return true;
        }
        if !self.is_refreshing {
            let mut wants = Records::new();
            for (&key, it) in self.in_use(scope) {
                wants.push(Want { key, seen: it.seen, is_changing: it.usage > Use::Steady }, &[]);
            }
            ranks::send(HOST, Refresh, &wants.bytes);
            self.is_refreshing = true;
        }
        false
    }
}

impl Mirror {
    /// Other threads may be writing it. Their bytes are then copied again at their next release.
    fn memory<'a>(&self) -> &'a [u8] {
        // SAFETY: it is a global, or the mirror's own memory.
        unsafe { slice::from_raw_parts(self.start, self.bytes) }
    }

    fn list_changes(&mut self, key: Key, parts: &mut Records<Part>) {
        let (memory, mut heading) = (self.memory(), Some(Part::Variable { key, seen: self.seen }));
        let Some(twin) = &mut self.twin else { return };
        for (index, (memory, twin)) in memory.chunks(BLOCK).zip(twin.chunks_mut(BLOCK)).enumerate()
        {
            if memory != twin {
                let mut copy = [0; BLOCK];
                let copy = &mut copy[..memory.len()];
                copy.copy_from_slice(memory);
                let masks = differences(index, copy, twin, self.glue);
                twin.copy_from_slice(copy);
                heading.take().inspect(|&heading| parts.push(heading, &[]));
                parts.push(Part::Block(index), &[&masks, copy]);
            }
        }
    }

    fn merge(&mut self, index: usize, bytes: &[u8]) {
        let range = index * BLOCK..index * BLOCK + bytes.len();
        let known = &self.twin.as_deref().unwrap_or(self.memory())[range.clone()];
        if known != bytes {
            let masks = differences(index, bytes, known, self.glue);
            // SAFETY: the range lies within the variable.
            unsafe { store_masked(self.start.add(range.start), bytes, &masks) };
            self.twin.iter_mut().for_each(|twin| twin[range.clone()].copy_from_slice(bytes));
        }
    }
}

/// For each word of a block, the bytes of the numbers that differ.
fn differences(block: usize, new: &[u8], old: &[u8], glue: Glue) -> [u8; BLOCK / WORD] {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    /// Multiplying by it gathers the high bit of each byte in the top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let word = |bytes: &[u8]| match bytes.first_chunk() {
        Some(whole) => u64::from_le_bytes(*whole),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let mut masks = [0; BLOCK / WORD];
    for (index, (new, old)) in new.chunks(WORD).zip(old.chunks(WORD)).enumerate() {
        let changed = word(new) ^ word(old);
        if changed != 0 {
            let high_bits = (((changed & LOW_BITS) + LOW_BITS) | changed) & !LOW_BITS;
            let bytes = (high_bits.wrapping_mul(GATHER) >> 56) as u8;
            masks[index] = glue.widen(block * (BLOCK / WORD) + index, bytes);
        }
    }
    masks
}

/// The answer to a `Refresh`. Its tail has `Part`s.
#[derive(Clone, Copy)]
pub struct Fresh;

impl Message for Fresh {
    fn arrive(self, arrival: Arrival) {
        let (mut mirrors, mut current) = (MIRRORS.lock(), None);
        gate::closed(|| {
            // SAFETY: that is what an original sends.
            for (part, bytes) in unsafe { Records::read(arrival.tail) } {
                if let Part::Variable { key, .. } = part {
                    current = Some(key);
                }
                match (part, current.and_then(|key| mirrors.all.get_mut(&key))) {
                    (Part::Variable { seen, .. }, Some(mirror)) => mirror.seen = seen,
                    (Part::Block(index), Some(mirror)) => mirror.merge(index, bytes),
                    (_, None) => {}
                }
            }
        });
        mirrors.is_refreshing = false;
        mirrors.sum_up();
    }
}
