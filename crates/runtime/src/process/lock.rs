//! `lock(a, b) { … }`.

use super::interrupt;
use crate::distant::{self, coherence, deputy};
use crate::pool::scheduler::Yield;
use crate::pool::simulator;
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::{Site, Who};
use crate::protocol::list::lend;
use crate::protocol::locks::{Claimant, Locks, Name, Request};
use crate::{ranks, sanitizer};
use core::hint::spin_loop;
use core::mem::MaybeUninit;
use core::{ptr, slice};

/// Most locks are held briefly, so a process tries this often, at doubling intervals, before it waits.
const ATTEMPTS: u32 = 8;

/// A process may be waiting by looking under a lock again and again, so now and then it yields.
const LOCKS_PER_YIELD: u32 = 1 << 14;

pub static LOCKS: Locks<64> = Locks::new();

/// `struct __parac_name`, as the program fills it in.
#[repr(C)]
pub struct Operand {
    start: usize,
    bytes: usize,
    opaque: MaybeUninit<[usize; 6]>,
}

/// `struct __parac_lock`.
#[repr(C)]
pub struct Lock {
    request: Request,
    first: *const Name,
}

const _: () = assert!(size_of::<Name>() <= size_of::<Operand>(), "see processes.h");
const _: () = assert!(size_of::<Lock>() <= size_of::<[usize; 4]>(), "see processes.h");

/// # Safety
/// The lock and this many operands must stay in place until `unlock`.
pub unsafe fn lock(lock: &mut MaybeUninit<Lock>, operands: *mut Operand, count: u32, site: Site) {
    let task = Task::current();
    task.locks_taken.set(task.locks_taken.get().wrapping_add(1));
    if task.locks_taken.get().is_multiple_of(LOCKS_PER_YIELD) && task.keeps_others_waiting() {
        task.let_others_run(Yield::Working);
    }
    interrupt::poll(task);
    if ranks::is_element() {
        // SAFETY: as above.
        let operands = unsafe { slice::from_raw_parts(operands, count as usize) };
        let ranges = operands.iter().map(|it| it.start..it.start + it.bytes);
        let request = Request { owner: &task.owner, site, count };
        let lock = ptr::from_ref(lock.write(Lock { request, first: ptr::null() }));
        return distant::lock::take(lock.addr(), ranges, task, site);
    }
    ranks::poll();
    let first = operands.cast::<Name>();
    // SAFETY: as above. Each name overwrites only operands that have been read.
    let (request, names) = unsafe {
        for index in 0..count as usize {
            let Operand { start, bytes, .. } = *operands.add(index);
            first.add(index).write(Name::new(start, bytes));
        }
        let lock = lock.write(Lock { request: Request { owner: &task.owner, site, count }, first });
        (lend(&lock.request), slice::from_raw_parts(first, count as usize))
    };
    if !LOCKS.take(request, names, None) {
        contend(task, request, names);
    }
    if sanitizer::is_on() {
        names.iter().for_each(show_taken);
    }
    coherence::acquire();
}

#[cold]
fn contend(task: &'static Task, request: &'static Request, names: &'static [Name]) {
    for attempt in 0..ATTEMPTS {
        (0..2 << attempt).for_each(|_| spin_loop());
        if LOCKS.take(request, names, None) {
            return;
        }
    }
    let claimant = Claimant::new(task.waiter());
    // SAFETY: each time that it is kept, it is waited for.
    while !LOCKS.take(request, names, Some(unsafe { lend(&claimant) })) {
        task.wait(&claimant.waiter, Reason::Lock(names), request.site);
    }
}

pub fn unlock(lock: &Lock) {
    if ranks::is_element() {
        return distant::lock::release(ptr::from_ref(lock).addr());
    }
    simulator::keep_order();
    // SAFETY: `lock` made this many, and they stay in place until this returns.
    let names = unsafe { slice::from_raw_parts(lock.first, lock.request.count as usize) };
    if sanitizer::is_on() {
        names.iter().for_each(show_released);
    }
    LOCKS.release(names);
    deputy::attend();
}

pub fn holder(waiting: &Task, names: &[Name]) -> Option<(Who, Site)> {
    LOCKS.holder(&waiting.owner, names)
}

/// The sanitizer orders by single addresses. A narrow name uses those of its bytes. A wide one has
/// too many, so it counts as overlapping every other.
static SANITIZER_KEYS: [u64; 2] = [0; 2];
const ANY_WIDE: usize = 0;
const ANY_NARROW: usize = 1;

#[cold]
fn show_taken(name: &Name) {
    sanitizer::acquire(&SANITIZER_KEYS[ANY_WIDE]);
    if name.is_wide() {
        sanitizer::acquire(&SANITIZER_KEYS[ANY_NARROW]);
    } else {
        name.range().for_each(|byte| sanitizer::acquire(ptr::without_provenance::<u8>(byte)));
    }
}

#[cold]
fn show_released(name: &Name) {
    if name.is_wide() {
        sanitizer::release(&SANITIZER_KEYS[ANY_WIDE]);
    } else {
        sanitizer::release(&SANITIZER_KEYS[ANY_NARROW]);
        name.range().for_each(|byte| sanitizer::release(ptr::without_provenance::<u8>(byte)));
    }
}
