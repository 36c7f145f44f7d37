//! Asks for huge pages under large arrays that a region is about to fill. The first touch of small
//! pages costs more than most loops that do it, and threads contend for it in the kernel.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use rustix::mm::{Advice, madvise};

const HUGE_PAGE: usize = 2 << 20;

/// The ranges asked for lately, so that a time loop makes no system calls. A race loses only a hint.
static ASKED: [AtomicUsize; 31] = [const { AtomicUsize::new(0) }; 31];

/// The ranges that the running region is the first to ask for.
static FRESH: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];

pub fn ask_for(start: usize, end: usize) {
    let (first, past) = (start.div_ceil(HUGE_PAGE), end / HUGE_PAGE);
    let (slot, key) = (&ASKED[first % ASKED.len()], first << 32 | past);
    if first < past && slot.load(Relaxed) != key {
        slot.store(key, Relaxed);
        advise(first, (past - first) * HUGE_PAGE, Advice::LinuxHugepage);
        if let Some(free) = FRESH.iter().find(|it| it.load(Relaxed) == 0) {
            free.store(key, Relaxed);
        }
    }
}

/// Takes the first faults on all threads. In a wavefront they would all fall to the first cell of
/// each row, and those run one after another. Two threads lose nothing by that, and keep the
/// cleared pages in their caches.
pub fn touch_fresh(threads: u64) {
    for key in take_fresh().filter(|_| threads > 2 && !crate::ranks::are_on()) {
        let (first, past) = (key >> 32, key as u32 as usize);
        // One byte, so that this takes no more memory where the system gives small pages.
        crate::tasks::run(past.saturating_sub(first) as u64, threads, |_, page| {
            advise(first + page as usize, 1, Advice::LinuxPopulateWrite);
        });
    }
}

pub fn forget_fresh() {
    take_fresh().for_each(drop);
}

fn take_fresh() -> impl Iterator<Item = usize> {
    let taken = FRESH.iter().take_while(|it| it.load(Relaxed) != 0).map(|it| it.swap(0, Relaxed));
    taken.filter(|&key| key != 0)
}

fn advise(page: usize, bytes: usize, advice: Advice) {
    // SAFETY: neither advice changes a byte, and both fail harmlessly where nothing is mapped.
    let _ = unsafe { madvise(core::ptr::without_provenance_mut(page * HUGE_PAGE), bytes, advice) };
}
