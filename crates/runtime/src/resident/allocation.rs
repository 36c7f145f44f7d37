//! What the runtime needs of the C library's allocator.

use crate::ranks::image::Name;
use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use super::mappings::each_mapping;
use super::spans::PAGE;

/// glibc's own first value. Setting it stops it from growing, so that large arrays stay out of the
/// heap and are freed by a system call.
const LEAST_MAPPED: c_int = 128 << 10;
/// The low bits of a block's size, and their value if it is a mapping of its own.
const FLAGS: usize = 7;
const IS_MAPPED: usize = 2;

/// Where the heap starts, or 0 if the program has an allocator of its own.
static HEAP: AtomicUsize = AtomicUsize::new(0);

pub fn start() {
    if module_of(libc::malloc as *const c_void)
        != module_of(libc::gnu_get_libc_version as *const c_void)
    {
        return;
    }
    // SAFETY: neither has preconditions.
    let mut heap = unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LEAST_MAPPED);
        libc::sbrk(0).addr()
    };
    each_mapping(|it| heap = if it.is_heap() { heap.min(it.span.start) } else { heap });
    HEAP.store(heap, Relaxed);
}

pub fn is_glibcs() -> bool {
    HEAP.load(Relaxed) != 0
}

fn module_of(address: *const c_void) -> usize {
    // SAFETY: the record is plain data, and the address is only looked up.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        libc::dladdr(address, &mut found);
        found.dli_fbase.addr()
    }
}

/// The size of the object that starts here, if `malloc` has made it. Null and freed pointers may
/// come from a loop that does not follow them.
pub fn bytes_at(start: usize) -> Option<usize> {
    let header = start.checked_sub(size_of::<[usize; 2]>())?;
    let is_declared = super::is_on_main_stack(start) || Name::of(start).is_some();
    (is_glibcs() && !is_declared && crate::readable::holds(header, start)).then_some(())?;
    // SAFETY: the words can be read, and `sbrk` has no preconditions.
    let ([lead, size], heap_end) = unsafe {
        (ptr::with_exposed_provenance::<[usize; 2]>(header).read_unaligned(), libc::sbrk(0).addr())
    };
    let end = header.checked_add(size & !FLAGS)?;
    if (HEAP.load(Relaxed)..heap_end).contains(&header) {
        // A block in the heap also has the first word of the next one's header.
        return (start < end && end < heap_end).then(|| end + size_of::<usize>() - start);
    }
    let is_mapped = size & FLAGS == IS_MAPPED && header.checked_sub(lead)?.is_multiple_of(PAGE);
    (is_mapped && start < end && end.is_multiple_of(PAGE)).then(|| end - start)
}
