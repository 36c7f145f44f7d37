//! Stacks for processes: as large as the main thread's, committed lazily, guarded, and reused.

use super::thread::main_stack_bytes;
use crate::environment::number;
use crate::protocol::list::{Link, List, linked};
use crate::protocol::spin::Spin;
use crate::{report, sanitizer};
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use corosensei::stack::StackPointer;
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};
use rustix::process::{Resource, getrlimit};

/// A multiple of any page size.
const GUARD: usize = 64 << 10;
const KEPT_BY_A_THREAD: usize = 16;
const KEPT_IN_COMMON: usize = 1024;
/// Of the mappings that the system allows a process, the share that stacks leave to the program.
const SPARE_MAPPINGS_DIVISOR: usize = 16;
const USUAL_MAPPINGS: i64 = 65530;
/// ThreadSanitizer has room for 8128 fibers and threads.
const MOST_WHEN_SANITIZED: usize = 7000;

static MAPPED: AtomicUsize = AtomicUsize::new(0);
static MOST: AtomicUsize = AtomicUsize::new(0);
static COMMON: Spin<Spares> = Spin::new(Spares::new());

/// Lies at the top of the stack that it describes.
#[repr(align(64))]
pub struct Stack {
    link: Link,
    start: *mut u8,
    bytes: usize,
}
linked!(Stack);

pub struct Spares {
    stacks: List<Stack>,
    count: usize,
}

impl Spares {
    pub const fn new() -> Self {
        Self { stacks: List::EMPTY, count: 0 }
    }

    /// None if the system allows no more.
    pub fn take(&mut self) -> Option<&'static Stack> {
        let spare = self.pop().or_else(|| COMMON.lock().pop());
        spare.or_else(Stack::map)
    }

    /// Nothing may run on the stack, or refer to it.
    pub fn give(&mut self, stack: &'static Stack) {
        let is_kept = !sanitizer::is_on()
            && (self.push(stack, KEPT_BY_A_THREAD) || COMMON.lock().push(stack, KEPT_IN_COMMON));
        if !is_kept {
            unmap(stack.start, stack.bytes);
        }
    }

    fn pop(&mut self) -> Option<&'static Stack> {
        self.stacks.pop().inspect(|_| self.count -= 1)
    }

    fn push(&mut self, stack: &'static Stack, most: usize) -> bool {
        let has_room = self.count < most;
        if has_room {
            self.stacks.push_front(stack);
            self.count += 1;
        }
        has_room
    }
}

pub fn mapped() -> usize {
    MAPPED.load(Relaxed)
}

/// Whether work that can do without a stack of its own should leave the rest to work that cannot.
pub fn are_scarce() -> bool {
    mapped() > 0 && mapped() >= known_most() / 2
}

/// Leaves the program some mappings, and half of any limited address space.
fn most(stack_bytes: usize) -> usize {
    if MOST.load(Relaxed) == 0 {
        let allowed = report::read(&[b"/proc/sys/vm/max_map_count"]).and_then(|it| number(&it));
        let allowed = allowed.unwrap_or(USUAL_MAPPINGS) as usize;
        // A stack and its guard are two mappings.
        let mappable = (allowed - allowed / SPARE_MAPPINGS_DIVISOR) / 2;
        let addresses = getrlimit(Resource::As).current.unwrap_or(u64::MAX) as usize;
        MOST.store(mappable.min(addresses / 2 / stack_bytes).max(1), Relaxed);
    }
    known_most()
}

fn known_most() -> usize {
    MOST.load(Relaxed).min(if sanitizer::is_on() { MOST_WHEN_SANITIZED } else { usize::MAX })
}

impl Stack {
    #[cold]
    fn map() -> Option<&'static Self> {
        let bytes = main_stack_bytes().next_multiple_of(GUARD) + 2 * GUARD;
        if mapped() >= most(bytes) {
            return None;
        }
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE | MapFlags::STACK;
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: every address below lies in the new mapping, which nothing else knows.
        unsafe {
            let start = mm::mmap_anonymous(ptr::null_mut(), bytes, access, flags).ok()?;
            let number = MAPPED.fetch_add(1, Relaxed);
            sanitizer::forget(start.cast(), bytes);
            let _ = mm::madvise(start, bytes, Advice::LinuxNoHugepage);
            if mm::mprotect(start, GUARD, MprotectFlags::empty()).is_err() {
                unmap(start.cast(), bytes);
                return None;
            }
            // Tops that differ within a page do not all compete for the same sets of the cache.
            let stack = start.byte_add(bytes).cast::<Self>().sub(1 + number * 5 % 32);
            stack.write(Self { link: Link::default(), start: start.cast(), bytes });
            Some(&*stack)
        }
    }

    /// Room for a value at the top, and the part below it.
    pub fn split<T>(&self) -> (*mut T, Frames) {
        const { assert!(align_of::<T>() <= align_of::<Self>()) };
        let top = ptr::from_ref(self).addr() - size_of::<T>().next_multiple_of(align_of::<Self>());
        let [base, limit] = [top, self.start.addr()].map(|it| StackPointer::new(it).unwrap());
        (self.start.with_addr(top).cast(), Frames { base, limit })
    }
}

fn unmap(start: *mut u8, bytes: usize) {
    // SAFETY: this is a whole stack, which its caller has finished with.
    let _ = unsafe { mm::munmap(start.cast(), bytes) };
    MAPPED.fetch_sub(1, Relaxed);
}

pub struct Frames {
    base: StackPointer,
    limit: StackPointer,
}

// SAFETY: both ends are aligned, and the lowest pages are a guard.
unsafe impl corosensei::stack::Stack for Frames {
    fn base(&self) -> StackPointer {
        self.base
    }

    fn limit(&self) -> StackPointer {
        self.limit
    }
}
