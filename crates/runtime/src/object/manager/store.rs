//! A manager's own objects: the paper's object reference table, ORT.
//!
//! Objects of one kind and size lie side by side in chunks that never move, each state right after its
//! header. The table holds only handles, of 4 bytes.

use super::id::{Id, Map};
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::slice;
use hashbrown::HashTable;

const SLOT_BITS: u32 = 11;
const MOST_SLOTS: usize = 1 << SLOT_BITS;
const MOST_CHUNKS: usize = (1 << (u32::BITS - SLOT_BITS)) - 1;
/// Below a huge page, so that what a chunk leaves unused costs no memory.
const LARGEST_CHUNK: usize = (2 << 20) - 4096;
/// A table that is smaller than this came from the heap's own blocks.
const MAPPED_TABLE: usize = 4096;

/// A chunk and a slot in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(u32);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    /// None in a vacant slot.
    pub id: Id,
    /// The last other object that it called, or itself if it has called no other, or else none.
    pub friend: Id,
    pub generation: u32,
    /// The time in its methods since the last survey. In a vacant slot, the next that is vacant.
    pub load: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub kind: i32,
    pub bytes: u32,
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Unit(#[allow(dead_code, reason = "it is only room")] MaybeUninit<[u8; 16]>);

struct Chunk {
    first: NonNull<Header>,
    stride: usize,
    used: usize,
    slots: usize,
    shape: Shape,
    _memory: Vec<Unit>,
}

#[derive(Default)]
struct Shelf {
    newest_chunk: Option<usize>,
    vacant: Option<Handle>,
}

#[derive(Default)]
pub struct Store {
    table: HashTable<Handle>,
    chunks: Vec<Chunk>,
    shelves: Map<Shape, Shelf>,
}

impl Chunk {
    fn new(shape: Shape, slots: usize) -> Self {
        // Only a state whose size is a multiple of a unit's can need a unit's alignment.
        let bytes = shape.bytes as usize;
        let is_wide = bytes > 0 && bytes.is_multiple_of(size_of::<Unit>());
        let gap = if is_wide { size_of::<Header>() % size_of::<Unit>() } else { 0 };
        let stride = gap + size_of::<Header>() + bytes.next_multiple_of(align_of::<Header>());
        let slots = slots.min(MOST_SLOTS).min(LARGEST_CHUNK / stride).max(1);
        let mut memory = Vec::<Unit>::with_capacity((slots * stride).div_ceil(size_of::<Unit>()));
        let first = NonNull::new(memory.as_mut_ptr().wrapping_byte_add(gap)).unwrap().cast();
        Self { first, stride, used: 0, slots, shape, _memory: memory }
    }
}

impl Handle {
    const NONE: u32 = u32::MAX;

    fn new(chunk: usize, slot: usize) -> Self {
        Self((chunk << SLOT_BITS | slot) as u32)
    }

    #[inline]
    fn parts(self) -> (usize, usize) {
        (self.0 as usize >> SLOT_BITS, self.0 as usize % MOST_SLOTS)
    }
}

#[inline]
fn locate(chunks: &[Chunk], handle: Handle) -> *mut Header {
    let (chunk, slot) = handle.parts();
    chunks[chunk].first.as_ptr().wrapping_byte_add(slot * chunks[chunk].stride)
}

#[inline]
pub fn header_before(state: *mut u8) -> *mut Header {
    state.cast::<Header>().wrapping_sub(1)
}

#[inline]
fn id_at(chunks: &[Chunk], handle: Handle) -> Id {
    // SAFETY: a handle names a slot that has been given a header.
    unsafe { (*locate(chunks, handle)).id }
}

impl Store {
    #[inline(always)]
    pub fn find(&self, id: Id) -> Option<Handle> {
        self.table.find(id.digest(), |&it| id_at(&self.chunks, it) == id).copied()
    }

    #[inline]
    pub fn header(&mut self, handle: Handle) -> &mut Header {
        // SAFETY: as in `id_at`. Methods reach only the state.
        unsafe { &mut *locate(&self.chunks, handle) }
    }

    #[inline]
    pub fn state(&self, handle: Handle) -> *mut u8 {
        locate(&self.chunks, handle).wrapping_add(1).cast()
    }

    pub fn shape(&self, handle: Handle) -> Shape {
        self.chunks[handle.parts().0].shape
    }

    pub fn bytes(&self, handle: Handle) -> &[u8] {
        // SAFETY: the slot has a state of this size.
        unsafe { slice::from_raw_parts(self.state(handle), self.shape(handle).bytes as usize) }
    }

    /// None if the handles have run out.
    pub fn insert(&mut self, header: Header, kind: i32, state: &[u8]) -> Option<Handle> {
        if self.table.len() == self.table.capacity() {
            self.rebuild_table();
        }
        let handle = self.vacancy(Shape { kind, bytes: state.len() as u32 })?;
        // SAFETY: the slot is free, and has room for both.
        unsafe {
            locate(&self.chunks, handle).write(header);
            self.state(handle).copy_from_nonoverlapping(state.as_ptr(), state.len());
        }
        self.enter(handle);
        Some(handle)
    }

    fn enter(&mut self, handle: Handle) {
        let digest = |&it: &Handle| id_at(&self.chunks, it).digest();
        self.table.insert_unique(digest(&handle), handle, digest);
    }

    /// From the chunks, which is faster than from the old table, and never needs memory for both.
    #[cold]
    fn rebuild_table(&mut self) {
        let objects = core::mem::take(&mut self.table).len();
        if objects > MAPPED_TABLE {
            crate::scratch::empty_cache();
        }
        self.table = HashTable::with_capacity(objects + objects / 2 + 1);
        let mut cursor = 0;
        while let Some(handle) = self.next(&mut cursor, None) {
            self.enter(handle);
        }
    }

    fn vacancy(&mut self, shape: Shape) -> Option<Handle> {
        let shelf = self.shelves.entry(shape).or_default();
        if let Some(handle) = shelf.vacant {
            // SAFETY: as in `id_at`.
            let next = unsafe { (*locate(&self.chunks, handle)).load };
            shelf.vacant = (next != Handle::NONE).then_some(Handle(next));
            return Some(handle);
        }
        let newest = shelf.newest_chunk.map(|it| &self.chunks[it]);
        if newest.is_none_or(|it| it.used == it.slots) {
            let slots = newest.map_or(4, |it| it.slots * 2);
            shelf.newest_chunk = Some(Some(self.chunks.len()).filter(|&it| it < MOST_CHUNKS)?);
            self.chunks.push(Chunk::new(shape, slots));
        }
        let chunk = shelf.newest_chunk?;
        self.chunks[chunk].used += 1;
        Some(Handle::new(chunk, self.chunks[chunk].used - 1))
    }

    pub fn remove(&mut self, handle: Handle) {
        let entry = self.table.find_entry(id_at(&self.chunks, handle).digest(), |&it| it == handle);
        entry.unwrap().remove();
        let shelf = self.shelves.entry(self.shape(handle)).or_default();
        let next = shelf.vacant.replace(handle).map_or(Handle::NONE, |it| it.0);
        let header = self.header(handle);
        (header.id, header.load) = (Id::NONE, next);
    }

    /// The first object from the cursor on, of this kind or of any. A cursor starts at 0.
    #[inline]
    pub fn next(&self, cursor: &mut u32, kind: Option<i32>) -> Option<Handle> {
        loop {
            let (handle, (index, slot)) = (Handle(*cursor), Handle(*cursor).parts());
            let chunk = self.chunks.get(index)?;
            if slot >= chunk.used || kind.is_some_and(|it| it != chunk.shape.kind) {
                *cursor = Handle::new(index + 1, 0).0;
                continue;
            }
            *cursor += 1;
            if id_at(&self.chunks, handle) != Id::NONE {
                return Some(handle);
            }
        }
    }
}
