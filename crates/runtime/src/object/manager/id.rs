//! Ids, and the tables that they key.
//!
//! An id is a time and the manager that made it. Times are those of a Lamport clock, so an id is never
//! made twice, and an object that was made because of some event is younger than that event.

use core::fmt::{self, Display, Formatter};
use core::hash::{BuildHasherDefault, Hasher};

/// Of a manager.
pub type Number = u16;
pub const MOST_MANAGERS: u32 = 1 << Number::BITS;
pub const LAST_TIME: u64 = u64::MAX >> Number::BITS;

/// `parac_oid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Id(pub u64);

pub type Map<K, V> = hashbrown::HashMap<K, V, BuildHasherDefault<Fold>>;

impl Id {
    pub const NONE: Self = Self(0);

    /// One that is younger than the clock, and hashes to this home. Each run of `managers` times has
    /// one for every home.
    pub fn after(clock: u64, maker: Number, home: Number, managers: u32) -> Option<Self> {
        let managers = u64::from(managers);
        let run = clock / managers + 1;
        let offset = (u64::from(home) + managers - rotation(run, managers)) % managers;
        let time = run * managers + offset;
        (time <= LAST_TIME).then_some(Self(time << Number::BITS | u64::from(maker)))
    }

    pub fn time(self) -> u64 {
        self.0 >> Number::BITS
    }

    /// For a loaded object it means nothing, and may be out of range.
    pub fn maker(self) -> Number {
        self.0 as Number
    }

    #[inline]
    pub fn home(self, managers: u32) -> Number {
        let (time, managers) = (self.time(), u64::from(managers));
        let sum = time % managers + rotation(time / managers, managers);
        sum.checked_sub(managers).unwrap_or(sum) as Number
    }

    #[inline]
    pub fn digest(self) -> u64 {
        fold(self.0)
    }
}

impl Display for Id {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[inline]
fn rotation(run: u64, managers: u64) -> u64 {
    ((fold(run) >> 32) * managers) >> 32
}

#[inline]
fn fold(word: u64) -> u64 {
    let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(26)
}

/// Keys are the runtime's own numbers, so nobody can choose them to collide.
#[derive(Default)]
pub struct Fold(u64);

impl Hasher for Fold {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = fold(self.0 ^ word);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
