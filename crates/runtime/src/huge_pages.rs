//! Asks for huge pages under large arrays that a region is about to fill. The first touch of small
//! pages costs more than most loops that do it, and threads contend for it in the kernel.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use rustix::mm::{Advice, madvise};

const HUGE_PAGE: usize = 2 << 20;

/// The ranges asked for lately, so that a time loop makes no system calls. A race loses only a hint.
static ASKED: [AtomicUsize; 31] = [const { AtomicUsize::new(0) }; 31];

pub fn ask_for(start: usize, end: usize) {
    let (first, past) = (start.div_ceil(HUGE_PAGE), end / HUGE_PAGE);
    let (slot, key) = (&ASKED[first % ASKED.len()], first << 32 ^ past);
    if first < past && slot.load(Relaxed) != key {
        slot.store(key, Relaxed);
        let pages = core::ptr::without_provenance_mut(first * HUGE_PAGE);
        // SAFETY: this advice changes no byte, and fails harmlessly where nothing is mapped.
        let _ = unsafe { madvise(pages, (past - first) * HUGE_PAGE, Advice::LinuxHugepage) };
    }
}
