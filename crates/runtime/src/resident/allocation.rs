//! What the runtime needs of the C library's allocator.

use crate::ranks::image::Name;
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI64, AtomicUsize};
use core::{mem, ptr};

use super::mappings::each_mapping;
use super::spans::PAGE;

/// glibc's own first value. Setting it stops it from growing, so that large arrays stay out of the
/// heap and are freed by a system call.
const LEAST_MAPPED: c_int = 128 << 10;
/// The most that it would grow to.
const MOST_KEPT: c_int = 32 << 20;
/// Faulting in this many pages anew within a beat of the courier takes a notable part of it.
const CHURNED_PAGES: i64 = 20_000;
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

/// For the host's courier, at each beat. If the program keeps faulting in blocks that it has just
/// freed, they come from the heap from now on, as they would without ranks.
pub fn relent_if_churning() {
    static REUSED: AtomicI64 = AtomicI64::new(0);
    // SAFETY: the record is plain data, and the calls have no other preconditions.
    unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        let reused = usage.ru_minflt - usage.ru_maxrss * 1024 / PAGE as i64;
        if is_glibcs() && reused - REUSED.swap(reused, Relaxed) > CHURNED_PAGES {
            libc::mallopt(libc::M_MMAP_THRESHOLD, MOST_KEPT);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * MOST_KEPT);
        }
    }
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
