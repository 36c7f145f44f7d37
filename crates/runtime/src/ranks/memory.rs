//! Where `Vec` and `Box` get their memory: from a heap of the runtime's own, never from `malloc`.
//! Its lock is not made safe for a fork, so only ranks and objects may use them.

use crate::heap::{self, Heap};
use crate::protocol::spin::Spin;
use core::alloc::{GlobalAlloc, Layout};

struct Shared(Spin<Heap>);

#[global_allocator]
static SHARED: Shared = Shared(Spin::new(Heap::new()));

// SAFETY: the heap is static, and gives each block once, with the size and alignment asked for.
unsafe impl GlobalAlloc for Shared {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.lock().allocate(layout.size(), layout.align())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: it came from `alloc`.
        unsafe { heap::free(block) }
    }
}
