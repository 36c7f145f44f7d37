//! Memory that a region reserves. It is mapped, so pages cost nothing until they are touched, and
//! cached afterwards, so a region in a time loop touches each page for the first time only once.

use crate::machine::Fact;
use crate::sanitizer;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use rustix::mm::{self, Advice, MapFlags, ProtFlags};

const SMALLEST: usize = 64 << 10;
const HUGE_PAGE: usize = 2 << 20;
const ALWAYS_CACHED: usize = 256 << 20;
/// Kernels reserve buffers for every thread, even where few threads will touch theirs.
const CACHED_FOR_A_THREAD: usize = 16 << 20;

fn is_cached(bytes: usize) -> bool {
    bytes <= ALWAYS_CACHED || bytes <= Fact::Threads.get() as usize * CACHED_FOR_A_THREAD
}

/// The start of each mapping. The region's bytes follow it.
#[repr(align(64))]
struct Header {
    bytes: usize,
    next: Option<Mapping>,
}

/// Owns the pages that start with this header.
#[repr(transparent)]
struct Mapping(NonNull<Header>);

/// The mappings of one run of a region: `struct __parac_region`.
#[derive(Default)]
#[repr(C)]
pub struct Reserved {
    latest: Option<Mapping>,
}

impl Reserved {
    pub fn reserve(&mut self, bytes: usize) -> Option<*mut u8> {
        let needed = bytes.checked_add(size_of::<Header>())?;
        let bytes = match needed.checked_next_power_of_two().filter(|&it| is_cached(it)) {
            Some(class) => class.max(SMALLEST),
            None => needed.checked_next_multiple_of(HUGE_PAGE)?,
        };
        let mut mapping = take_cached(bytes).or_else(|| Mapping::new(bytes, needed))?;
        sanitizer::acquire(mapping.0.as_ptr());
        mapping.header().next = self.latest.take();
        Some(self.latest.insert(mapping).0.as_ptr().wrapping_add(1).cast())
    }

    pub fn release(&mut self) {
        while let Some(mut mapping) = self.latest.take() {
            self.latest = mapping.header().next.take();
            sanitizer::release(mapping.0.as_ptr());
            if mapping.header().bytes.is_power_of_two() && is_cached(mapping.header().bytes) {
                cache(mapping);
            } else {
                mapping.unmap();
            }
        }
    }
}

impl Mapping {
    fn new(bytes: usize, needed: usize) -> Option<Self> {
        // A huge page must be aligned to its size, so map more than enough and trim both ends.
        let slack = if needed >= HUGE_PAGE { HUGE_PAGE } else { 0 };
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: every address below lies in the new mapping, which nothing else knows.
        unsafe {
            let all = bytes.checked_add(slack)?;
            let mut start =
                mm::mmap_anonymous(ptr::null_mut(), all, access, MapFlags::PRIVATE).ok()?;
            if slack > 0 {
                let before = start.addr().wrapping_neg() % HUGE_PAGE;
                let _ = mm::munmap(start, before);
                start = start.byte_add(before);
                let _ = mm::munmap(start.byte_add(bytes), slack - before);
                let _ = mm::madvise(start, bytes, Advice::LinuxHugepage);
            }
            sanitizer::forget(start.cast(), bytes);
            let header = NonNull::new(start.cast::<Header>())?;
            header.write(Header { bytes, next: None });
            Some(Self(header))
        }
    }

    fn header(&mut self) -> &mut Header {
        // SAFETY: this value owns the mapping, and regions stay past the header.
        unsafe { self.0.as_mut() }
    }

    fn unmap(mut self) {
        let bytes = self.header().bytes;
        // SAFETY: this value owns the mapping, and is consumed.
        let _ = unsafe { mm::munmap(self.0.as_ptr().cast(), bytes) };
    }
}

/// A slot owns the mapping that it points to. The pointer's low bits hold the logarithm of its size,
/// so that a search reads no memory that another thread may unmap. Having no lock, the cache is
/// sound after a fork. Exchanges are `AcqRel`, to hand the pages from thread to thread.
static CACHE: [AtomicPtr<Header>; 32] = [const { AtomicPtr::new(ptr::null_mut()) }; 32];
static NEXT_VICTIM: AtomicUsize = AtomicUsize::new(0);
const SIZE_BITS: usize = 63;

fn size_of_entry(entry: *mut Header) -> usize {
    if entry.is_null() { 0 } else { 1 << (entry.addr() & SIZE_BITS) }
}

fn own(entry: *mut Header) -> Option<Mapping> {
    NonNull::new(entry.map_addr(|address| address & !SIZE_BITS)).map(Mapping)
}

fn take_cached(bytes: usize) -> Option<Mapping> {
    CACHE.iter().find_map(|slot| {
        let take = |entry| (size_of_entry(entry) == bytes).then(ptr::null_mut);
        own(slot.fetch_update(AcqRel, Acquire, take).ok()?)
    })
}

fn cache(mut mapping: Mapping) {
    let bytes = mapping.header().bytes;
    let entry = mapping.0.as_ptr().map_addr(|address| address | bytes.ilog2() as usize);
    let fill = |slot: &AtomicPtr<Header>| {
        slot.fetch_update(AcqRel, Acquire, |old| old.is_null().then_some(entry)).is_ok()
    };
    let cached = || CACHE.iter().map(|slot| size_of_entry(slot.load(Relaxed))).sum::<usize>();
    while !is_cached((cached() + bytes) / 2) || !CACHE.iter().any(fill) {
        evict(&CACHE[NEXT_VICTIM.fetch_add(1, Relaxed) % CACHE.len()]);
    }
}

fn evict(slot: &AtomicPtr<Header>) {
    if let Some(mapping) = own(slot.swap(ptr::null_mut(), AcqRel)) {
        mapping.unmap();
    }
}

pub fn empty_cache() {
    CACHE.iter().for_each(evict);
}
