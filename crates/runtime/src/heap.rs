//! Memory for processes and messages. Each thread allocates from its own heap, with no lock, and any
//! thread may free: a block goes back onto a stack that its heap takes whole when it runs out.

use crate::failure::fail;
use crate::protocol::spin::Padded;
use crate::sanitizer;
use crate::scratch::Reserved;
use core::cell::Cell;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use rustix::mm::{self, MapFlags, ProtFlags};

/// Blocks are this size times a power of two, so no two share a cache line.
const SMALLEST: usize = 64;
const CLASSES: usize = 10;
/// Only a heap that outgrows its first chunk gets chunks large enough for huge pages.
const FIRST_CHUNK: usize = (1 << 20) - SMALLEST;
const LATER_CHUNK: usize = (4 << 20) - SMALLEST;

/// Lies just before what `allocate` returns.
struct Header {
    block: *mut u8,
    source: Source,
}

/// One word. Which it is follows from `Header::block`: null if it is large.
union Source {
    returned: *const AtomicPtr<Free>,
    large: core::mem::ManuallyDrop<Reserved>,
}

struct Free(*mut Free);

pub struct Heap {
    free: [Cell<*mut Free>; CLASSES],
    unused: Cell<(*mut u8, usize)>,
    returned: Padded<[AtomicPtr<Free>; CLASSES]>,
}

impl Heap {
    pub const fn new() -> Self {
        Self {
            free: [const { Cell::new(ptr::null_mut()) }; CLASSES],
            unused: Cell::new((ptr::null_mut(), 0)),
            returned: Padded([const { AtomicPtr::new(ptr::null_mut()) }; CLASSES]),
        }
    }

    /// The heap must never move or be freed. Ends the run if there is no memory.
    pub fn allocate(&self, bytes: usize, alignment: usize) -> *mut u8 {
        if sanitizer::is_on() {
            return sanitizer::allocate(bytes, alignment).unwrap_or_else(|| exhausted(bytes));
        }
        let needed = bytes.saturating_add(alignment.max(size_of::<Header>()));
        let (start, header) = if needed <= SMALLEST << (CLASSES - 1) {
            let class = needed.div_ceil(SMALLEST).next_power_of_two().ilog2() as usize;
            let block = self.block(class);
            (block, Header { block, source: Source { returned: &self.returned[class] } })
        } else {
            let mut large = Reserved::default();
            let start = large.reserve(needed).unwrap_or_else(|| exhausted(bytes));
            let source = Source { large: core::mem::ManuallyDrop::new(large) };
            (start, Header { block: ptr::null_mut(), source })
        };
        let payload = start.map_addr(|it| (it + size_of::<Header>()).next_multiple_of(alignment));
        // SAFETY: the start is aligned to `SMALLEST`, so `needed` covers the header and the padding.
        unsafe { payload.cast::<Header>().sub(1).write(header) };
        payload
    }

    /// The value lives until it is given to `discard`.
    pub fn keep<T>(&self, value: T) -> &'static T {
        let place = self.allocate(size_of::<T>(), align_of::<T>()).cast::<T>();
        // SAFETY: the block is new, and fits.
        unsafe {
            place.write(value);
            &*place
        }
    }

    fn block(&self, class: usize) -> *mut u8 {
        let mut block = self.free[class].get();
        if block.is_null() && !self.returned[class].load(Relaxed).is_null() {
            block = self.returned[class].swap(ptr::null_mut(), Acquire);
        }
        if block.is_null() {
            return self.carve(SMALLEST << class);
        }
        // SAFETY: a free block starts with the address of the next.
        self.free[class].set(unsafe { (*block).0 });
        block.cast()
    }

    fn carve(&self, bytes: usize) -> *mut u8 {
        let (start, left) = match self.unused.get() {
            (start, left) if left < bytes => {
                let size = if start.is_null() { FIRST_CHUNK } else { LATER_CHUNK };
                (Reserved::default().reserve(size).unwrap_or_else(|| exhausted(size)), size)
            }
            unused => unused,
        };
        self.unused.set((start.wrapping_add(bytes), left - bytes));
        start
    }
}

/// # Safety
/// The address must come from `allocate`, and not be used again.
pub unsafe fn free(payload: *mut u8) {
    // SAFETY: `allocate` wrote the header, and the block is now the caller's alone.
    unsafe {
        if sanitizer::is_on() {
            return sanitizer::free(payload);
        }
        let Header { block, mut source } = payload.cast::<Header>().sub(1).read();
        if block.is_null() {
            return (*source.large).release();
        }
        let block = block.cast::<Free>();
        let _ = (*source.returned).fetch_update(Release, Relaxed, |next| {
            block.write(Free(next));
            Some(block)
        });
    }
}

/// Frees a value without dropping it.
///
/// # Safety
/// It must come from a heap, and not be used again.
pub unsafe fn discard<T>(value: *const T) {
    // SAFETY: as above.
    unsafe { free(value.cast_mut().cast()) }
}

/// Zeroed pages, which cost nothing until they are touched.
pub fn map(bytes: usize) -> *mut u8 {
    let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE);
    // SAFETY: a new mapping disturbs no other.
    unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, access, flags | MapFlags::NORESERVE) }
        .map_or_else(|_| exhausted(bytes), <*mut _>::cast)
}

#[cold]
fn exhausted(bytes: usize) -> ! {
    fail(format_args!("out of memory: no room for {bytes} more bytes of processes or messages"))
}
