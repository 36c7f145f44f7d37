//! The runtime's heap, on the C library's.

pub struct Heap;

impl Heap {
    pub fn allocate(&self, bytes: usize, alignment: usize) -> *mut u8 {
        // SAFETY: alignments are powers of two.
        unsafe { libc::memalign(alignment, bytes).cast() }
    }

    pub fn keep<T>(&self, value: T) -> &'static T {
        let place = self.allocate(size_of::<T>(), align_of::<T>()).cast::<T>();
        // SAFETY: the block is new, and fits.
        unsafe {
            place.write(value);
            &*place
        }
    }
}

/// # Safety
/// The address must come from `allocate`, and not be used again.
pub unsafe fn free(block: *mut u8) {
    // SAFETY: as above.
    unsafe { libc::free(block.cast()) }
}

/// # Safety
/// As for `free`.
pub unsafe fn discard<T>(value: *const T) {
    // SAFETY: as above.
    unsafe { free(value.cast_mut().cast()) }
}
