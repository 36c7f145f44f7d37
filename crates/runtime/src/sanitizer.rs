//! Telling ThreadSanitizer, if the program has it, what the runtime's synchronization orders.
//!
//! The runtime is not instrumented, so the sanitizer sees only these calls. Each process is a fiber
//! to it, and a switch orders nothing, so it finds a race between two processes on one thread too.

use crate::errno;
use core::ffi::{c_char, c_int, c_uint, c_void};
use core::ptr;

type Annotation = unsafe extern "C" fn(*const c_char, c_int);

#[repr(C)]
struct Interface {
    acquire: unsafe extern "C" fn(usize),
    release: unsafe extern "C" fn(usize),
    current_fiber: unsafe extern "C" fn() -> Fiber,
    create_fiber: unsafe extern "C" fn(c_uint) -> Fiber,
    destroy_fiber: unsafe extern "C" fn(Fiber),
    switch_to_fiber: unsafe extern "C" fn(Fiber, c_uint),
    ignore: [Annotation; 2],
    heed: [Annotation; 2],
    benign: unsafe extern "C" fn(*const c_char, c_int, *const c_void, usize, *const c_char),
}

// Stable Rust has no weak references.
core::arch::global_asm!(
    ".pushsection .data.rel.ro.__parac_sanitizer, \"aw\"",
    ".balign 8",
    ".globl __parac_sanitizer_3",
    ".hidden __parac_sanitizer_3",
    "__parac_sanitizer_3:",
    ".irp name, __tsan_acquire, __tsan_release, __tsan_get_current_fiber, __tsan_create_fiber, \
     __tsan_destroy_fiber, __tsan_switch_to_fiber, AnnotateIgnoreWritesBegin, \
     AnnotateIgnoreSyncBegin, AnnotateIgnoreWritesEnd, AnnotateIgnoreSyncEnd, AnnotateBenignRaceSized",
    ".weak \\name",
    ".quad \\name",
    ".endr",
    ".popsection",
);

unsafe extern "C" {
    #[link_name = "__parac_sanitizer_3"]
    safe static ADDRESSES: [usize; size_of::<Interface>() / size_of::<usize>()];
}

fn interface() -> Option<&'static Interface> {
    const CREATE_FIBER: usize = core::mem::offset_of!(Interface, create_fiber) / size_of::<usize>();
    // SAFETY: a sanitizer that has fibers has all the rest.
    (ADDRESSES[CREATE_FIBER] != 0).then(|| unsafe { &*ADDRESSES.as_ptr().cast() })
}

pub fn is_on() -> bool {
    interface().is_some()
}

/// What came before this comes before whatever follows a later `acquire` of the same address.
pub fn release<T>(key: *const T) {
    // SAFETY: the address is only a name.
    interface().inspect(|tsan| unsafe { (tsan.release)(key.addr()) });
}

pub fn acquire<T>(key: *const T) {
    // SAFETY: the address is only a name.
    interface().inspect(|tsan| unsafe { (tsan.acquire)(key.addr()) });
}

/// Hides the calls to the C library that `action` makes, which would count as accesses or ordering.
pub fn unseen<T>(action: impl FnOnce() -> T) -> T {
    let Some(tsan) = interface() else { return action() };
    // SAFETY: the annotations come in pairs, and their arguments are only for debugging.
    let annotate = |annotation: Annotation| unsafe { annotation(c"".as_ptr(), 0) };
    tsan.ignore.into_iter().for_each(annotate);
    let result = errno::preserving(action);
    tsan.heed.into_iter().for_each(annotate);
    result
}

/// The sanitizer forgets the past of memory only when it comes from its own allocator.
#[cold]
pub fn allocate(bytes: usize, alignment: usize) -> Option<*mut u8> {
    // SAFETY: alignments are powers of two.
    let block = unseen(|| unsafe { libc::memalign(alignment.max(16), bytes.max(1)) });
    (!block.is_null()).then_some(block.cast())
}

/// # Safety
/// The block must come from `allocate`, and not be used again.
#[cold]
pub unsafe fn free(block: *mut u8) {
    // SAFETY: as above.
    unseen(|| unsafe { libc::free(block.cast()) });
}

/// Makes the sanitizer forget who has used these pages.
///
/// # Safety
/// They must be the caller's own, and may lose their contents.
pub unsafe fn forget(start: *mut u8, bytes: usize) {
    if is_on() {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: as above.
        unseen(|| unsafe { libc::mmap(start.cast(), bytes, access, flags, -1, 0) });
    }
}

/// The processes of this thread take turns with its `errno`.
pub fn share_errno() {
    if let Some(tsan) = interface() {
        let (none, size) = (c"".as_ptr(), size_of::<c_int>());
        // SAFETY: the address is only a name.
        unsafe { (tsan.benign)(none, 0, libc::__errno_location().cast(), size, c"errno".as_ptr()) };
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Fiber(*mut c_void);

impl Fiber {
    pub fn new() -> Self {
        // SAFETY: it has no preconditions.
        let create = |tsan: &Interface| unseen(|| unsafe { (tsan.create_fiber)(0) });
        interface().map_or(Self(ptr::null_mut()), create)
    }

    /// Attributes to this fiber what happens during `action`.
    pub fn during<T>(self, action: impl FnOnce() -> T) -> T {
        const NO_ORDER: c_uint = 1;
        let Some(tsan) = interface() else { return action() };
        // SAFETY: the fiber has not been destroyed, and only its process's thread switches to it.
        unsafe {
            let before = (tsan.current_fiber)();
            (tsan.switch_to_fiber)(self, NO_ORDER);
            let result = action();
            (tsan.switch_to_fiber)(before, NO_ORDER);
            result
        }
    }

    /// # Safety
    /// No copy may be in use, now or later.
    pub unsafe fn destroy(self) {
        // SAFETY: as above.
        interface().inspect(|tsan| unsafe { (tsan.destroy_fiber)(self) });
    }
}
