//! Whether memory can be read, found out without reading it. A guard asks before it loads a size or
//! a pointer that the program loads only on some paths.

use core::ops::Range;
use rustix::mm::{Advice, madvise};

const FEW_PAGES: usize = 8;
/// No system has smaller pages.
const PAGE: usize = 4096;
/// The size of the kernel's signal set, which is what a probe reads.
const PROBED_BYTES: usize = 8;

pub fn holds(start: usize, end: usize) -> bool {
    crate::resident::all_unguarded(start, end, kernel_can_read)
}

fn kernel_can_read(start: usize, end: usize) -> bool {
    let mut pages = start / PAGE..end.div_ceil(PAGE);
    let is_long = pages.len() > FEW_PAGES;
    is_long && are_all_mapped_in(&pages) || crate::errno::preserving(|| pages.all(is_page_readable))
}

/// One call for many pages. It also fails on kernels before 5.14, and where pages are larger.
fn are_all_mapped_in(pages: &Range<usize>) -> bool {
    let start = core::ptr::without_provenance_mut(pages.start * PAGE);
    // SAFETY: this does to the pages what reading them would, and reports a fault instead.
    unsafe { madvise(start, pages.len() * PAGE, Advice::LinuxPopulateRead).is_ok() }
}

/// The kernel copies the new signal mask in before it looks at what to do with it. So a request
/// that it does not know fails with `EFAULT` on a bad address, and with `EINVAL` on a good one.
fn is_page_readable(page: usize) -> bool {
    // SAFETY: the call fails either way, and changes nothing but `errno`.
    unsafe {
        let result = libc::syscall(libc::SYS_rt_sigprocmask, -1, page * PAGE, 0, PROBED_BYTES);
        result < 0 && *libc::__errno_location() == libc::EINVAL
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pages_that_may_be_read_pass() {
        let (private, none) = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, core::ptr::null_mut());
        const SIZE: usize = 1 << 16;
        // SAFETY: the mapping is new, and nothing else uses it.
        let start = unsafe {
            let start = libc::mmap(none, 2 * SIZE, libc::PROT_NONE, private, -1, 0);
            assert_eq!(libc::mprotect(start, SIZE, libc::PROT_READ), 0);
            start.addr()
        };
        assert!(holds(start + 5, start + SIZE));
        assert!(!holds(start + 5, start + SIZE + 1));
        assert!(!holds(0, 8));
    }
}
