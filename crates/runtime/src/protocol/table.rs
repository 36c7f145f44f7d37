//! Queues by identifier: a hash table whose nodes bring their own memory.

use super::list::{Linked, List};
use crate::heap::{self, Heap};
use core::cell::Cell;
use core::{iter, ptr, slice};

/// Up to this many identifiers share one chain, and the table takes no memory.
const FEW: usize = 4;

type Chain<T> = Cell<Option<&'static T>>;

pub trait Keyed: Linked + Sized {
    fn id(&self) -> i64;
    /// Only the first node of each queue is on a chain.
    fn chain(&self) -> &Chain<Self>;
}

pub struct Table<T: Keyed> {
    ids: usize,
    /// There are two to this power of chains.
    bits: u32,
    chains: *mut Chain<T>,
    only_chain: Chain<T>,
}

impl<T: Keyed> Table<T> {
    pub const fn new() -> Self {
        Self { ids: 0, bits: 0, chains: ptr::null_mut(), only_chain: Cell::new(None) }
    }

    pub fn is_empty(&self) -> bool {
        self.ids == 0
    }

    pub fn push(&mut self, node: &'static T, heap: &Heap) {
        let place = self.place_of(node.id());
        if let Some(first) = place.get() {
            return List::led_by(first).push(node);
        }
        List::default().push(node);
        node.chain().set(None);
        place.set(Some(node));
        self.ids += 1;
        if self.ids > FEW.max(1 << self.bits) {
            self.grow(heap);
        }
    }

    pub fn pop(&mut self, id: i64) -> Option<&'static T> {
        let place = self.place_of(id);
        let mut queue = List::led_by(place.get()?);
        let first = queue.pop()?;
        let later_ids = first.chain().get();
        place.set(queue.first().inspect(|next| next.chain().set(later_ids)).or(later_ids));
        self.ids -= usize::from(queue.is_empty());
        Some(first)
    }

    /// Empties the table, and frees its memory.
    pub fn clear(&mut self) -> List<T> {
        let mut all = List::EMPTY;
        self.firsts().for_each(|first| all.append(List::led_by(first)));
        *self = Self::new();
        all
    }

    fn chains(&self) -> &[Chain<T>] {
        if self.bits == 0 {
            return slice::from_ref(&self.only_chain);
        }
        // SAFETY: `grow` made this many.
        unsafe { slice::from_raw_parts(self.chains, 1 << self.bits) }
    }

    /// Reads a node's successor before yielding the node, which may thus be put on another chain.
    fn firsts(&self) -> impl Iterator<Item = &'static T> {
        let walk = |chain: &Chain<T>| iter::successors(chain.get(), |node| node.chain().get());
        self.chains().iter().flat_map(walk)
    }

    /// Consecutive identifiers get consecutive chains, which the cache can fetch ahead. The higher
    /// bits are scrambled, so that strided ones spread too.
    fn chain_of(&self, id: i64) -> &Chain<T> {
        let scrambled = (id as u64 >> self.bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let index = (id as u64).wrapping_add(scrambled.rotate_left(self.bits));
        &self.chains()[index as usize & ((1 << self.bits) - 1)]
    }

    fn place_of(&self, id: i64) -> &Chain<T> {
        let mut place = self.chain_of(id);
        while let Some(other) = place.get().filter(|node| node.id() != id) {
            place = other.chain();
        }
        place
    }

    #[cold]
    fn grow(&mut self, heap: &Heap) {
        let bits = self.ids.ilog2() + 2;
        let chains = heap.allocate(size_of::<Chain<T>>() << bits, align_of::<Chain<T>>()).cast();
        // SAFETY: the block has this size, and an empty chain is zero.
        unsafe { ptr::write_bytes(chains, 0, 1 << bits) };
        let larger = Self { ids: self.ids, bits, chains, only_chain: Cell::new(None) };
        for first in self.firsts() {
            first.chain().set(larger.chain_of(first.id()).replace(Some(first)));
        }
        *self = larger;
    }
}

impl<T: Keyed> Drop for Table<T> {
    fn drop(&mut self) {
        if self.bits > 0 {
            // SAFETY: `grow` allocated it for this table alone.
            unsafe { heap::free(self.chains.cast()) };
        }
    }
}
