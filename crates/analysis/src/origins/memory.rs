//! What each piece of memory may hold. The facts only ever grow.

use super::offsets::{Bytes, Offsets};
use std::collections::BTreeMap;

/// All the memory that one declaration or one call to an allocator gives, in one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source(pub u32);

/// Memory that parac does not see made, and every source that has escaped.
pub(super) const OUTSIDE: Source = Source(0);

/// Where a pointer may point.
pub(super) type Pointer = BTreeMap<Source, Offsets>;

/// With these limits, each statement takes constant time.
const MOST_SOURCES: usize = 32;
const MOST_FIELDS: usize = 48;

pub(super) const POINTER_BYTES: i64 = 8;

pub(super) fn unknown() -> Pointer {
    Pointer::from([(OUTSIDE, Offsets::ANY)])
}

pub(super) fn start_of(source: Source) -> Pointer {
    Pointer::from([(source, Offsets::START)])
}

pub(super) fn moved(mut pointer: Pointer, by: Offsets) -> Pointer {
    pointer.values_mut().for_each(|offsets| *offsets = offsets.plus(by));
    pointer
}

pub(super) fn either(mut pointer: Pointer, other: &Pointer) -> Pointer {
    for (&source, &offsets) in other {
        pointer.entry(source).and_modify(|it| *it = it.or(offsets)).or_insert(offsets);
    }
    pointer
}

#[derive(Default)]
struct Contents {
    /// Whether unseen code may know its address. It then holds unknown pointers, and no fields.
    escaped: bool,
    /// Whether it stands for what an unseen caller passes as a `restrict` parameter. That is apart
    /// from all else only during the call, so it escapes when its address is stored.
    is_lent: bool,
    /// A number counts as an unknown pointer, since its bytes may be those of one.
    fields: BTreeMap<Bytes, Pointer>,
}

pub(super) struct Memory {
    sources: Vec<Contents>,
    /// Whether a fact was added since this was last cleared.
    pub has_grown: bool,
}

impl Memory {
    pub fn new() -> Self {
        Self { sources: vec![Contents { escaped: true, ..Contents::default() }], has_grown: false }
    }

    pub fn add_source(&mut self) -> Source {
        self.sources.push(Contents::default());
        Source(self.sources.len() as u32 - 1)
    }

    pub fn add_lent(&mut self) -> Pointer {
        let source = self.add_source();
        self.contents(source).is_lent = true;
        Pointer::from([(source, Offsets::ANY)])
    }

    /// Whether unseen code may read and write it.
    fn is_shared(&self, source: Source) -> bool {
        self.has_escaped(source) || self.sources[source.0 as usize].is_lent
    }

    fn contents(&mut self, source: Source) -> &mut Contents {
        &mut self.sources[source.0 as usize]
    }

    pub fn has_escaped(&self, source: Source) -> bool {
        self.sources[source.0 as usize].escaped
    }

    /// Hands a pointer, and all that it leads to, to unseen code.
    pub fn escape(&mut self, pointer: &Pointer) {
        let mut open: Vec<_> = pointer.keys().copied().collect();
        while let Some(source) = open.pop() {
            self.has_grown |= !self.has_escaped(source);
            let escaped = Contents { escaped: true, ..Contents::default() };
            let old = std::mem::replace(self.contents(source), escaped);
            open.extend(old.fields.into_values().flat_map(Pointer::into_keys));
        }
    }

    /// Lets `held` point wherever `value` does, too.
    pub fn widen(&mut self, held: &mut Pointer, value: &Pointer) {
        let mut value = value.clone();
        if held.contains_key(&OUTSIDE) {
            value.retain(|&source, _| !self.has_escaped(source));
        }
        let mut both = either(value, held);
        if both.len() > MOST_SOURCES {
            self.escape(&both);
            both = unknown();
        }
        self.has_grown |= both != *held;
        *held = both;
    }

    /// The pointers that may lie, whole or in part, in so many bytes at an address.
    pub fn load(&self, address: &Pointer, count: i64) -> Pointer {
        let mut value = Pointer::new();
        for (&source, &from) in address {
            if self.is_shared(source) {
                value.extend(unknown());
            }
            let fields = self.sources[source.0 as usize].fields.iter();
            let met = fields.filter(|(bytes, _)| bytes.meets(Bytes { from, count }));
            value = met.map(|(_, held)| held).fold(value, either);
        }
        value
    }

    /// Reads bytes as numbers, which parac does not follow.
    pub fn read_numbers(&mut self, address: &Pointer, count: i64) {
        self.escape(&self.load(address, count));
    }

    pub fn store(&mut self, address: &Pointer, count: i64, value: &Pointer) {
        let mut lent = value.clone();
        lent.retain(|source, _| self.sources[source.0 as usize].is_lent);
        self.escape(&lent);
        for (&source, &from) in address.iter().filter(|_| !value.is_empty()) {
            let (fields, own) = (&self.contents(source).fields, Bytes { from, count });
            let has_room = fields.len() < MOST_FIELDS || fields.contains_key(&own);
            let bytes = if has_room { own } else { Bytes::ALL };
            let mut held = fields.get(&bytes).cloned().unwrap_or_default();
            if !self.is_shared(source) {
                self.widen(&mut held, value);
            }
            // Widening may have let this very source escape.
            if self.is_shared(source) {
                self.escape(value);
            } else {
                self.contents(source).fields.insert(bytes, held);
            }
        }
    }

    /// `memcpy`, of any length.
    pub fn copy(&mut self, to: &Pointer, from: &Pointer) {
        for (&source, &start) in from {
            let mut fields = self.contents(source).fields.clone();
            if self.is_shared(source) {
                fields.insert(Bytes::ALL, unknown());
            }
            for (&target, &place) in to {
                let mut shift = place.minus(start);
                if target == source {
                    shift = shift.or(Offsets::START);
                }
                for (bytes, held) in &fields {
                    let address = Pointer::from([(target, bytes.from.plus(shift))]);
                    self.store(&address, bytes.count, held);
                }
            }
        }
    }
}
