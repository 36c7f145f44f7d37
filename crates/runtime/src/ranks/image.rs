//! Names that hold on every rank. All run one file, so an offset into it names a function, a
//! global or a literal, wherever each has loaded it.

use super::once::Once;
use crate::protocol::identity::{Site, Text};
use alloc::vec::Vec;
use core::ffi::{c_int, c_void};
use core::num::NonZeroU64;
use core::slice;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

static START: AtomicUsize = AtomicUsize::new(0);
static BYTES: AtomicUsize = AtomicUsize::new(0);
/// Where each rank has loaded it.
static STARTS: Once<Vec<usize>> = Once::new();

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Name(NonZeroU64);

impl Name {
    /// None for what lies outside the program's own file, as in a shared library.
    pub fn of(address: usize) -> Option<Self> {
        let offset = address.wrapping_sub(START.load(Relaxed));
        NonZeroU64::new(offset as u64).filter(|_| offset < BYTES.load(Relaxed)).map(Self)
    }

    pub fn address(self) -> usize {
        START.load(Relaxed) + self.0.get() as usize
    }

    /// Code and literals lie in the first 4 GB. No name is 0.
    pub fn shortened(name: Option<Self>) -> u32 {
        name.and_then(|it| it.0.get().try_into().ok()).unwrap_or(0)
    }

    pub fn lengthened(short: u32) -> Option<Self> {
        NonZeroU64::new(short.into()).map(Self)
    }
}

pub(super) fn start() -> usize {
    START.load(Relaxed)
}

pub(super) fn note_starts(starts: Vec<usize>) {
    STARTS.set(starts);
}

/// Here, what is at this address on another rank. It is 0 unless that is in the program's own file.
#[inline]
pub fn address_from(rank: u32, address: usize) -> usize {
    let here = address.wrapping_sub(STARTS.get()[rank as usize]).wrapping_add(start());
    Name::of(here).map_or(0, |_| here)
}

#[inline]
pub fn text_from(rank: u32, text: Text) -> Text {
    // SAFETY: all ranks have the same literals.
    unsafe { text.moved(|address| address_from(rank, address)) }
}

#[inline]
pub fn site_from(rank: u32, site: Site) -> Site {
    Site { file: text_from(rank, site.file), ..site }
}

/// Finds the program, and gives a digest of its code, its constants and its build id.
pub(super) fn survey() -> u64 {
    unsafe extern "C" fn first(
        module: *mut libc::dl_phdr_info,
        _: usize,
        out: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes the program first, and `out` is the variable below.
        let (module, digest) = unsafe { (&*module, &mut *out.cast::<u64>()) };
        // SAFETY: it has this many.
        let segments = unsafe { slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()) };
        for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD) {
            let (start, bytes) =
                ((module.dlpi_addr + segment.p_vaddr) as usize, segment.p_memsz as usize);
            let _ = START.compare_exchange(0, start, Relaxed, Relaxed);
            BYTES.store(start + bytes - START.load(Relaxed), Relaxed);
            if segment.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R {
                // SAFETY: the segment is mapped and readable.
                *digest = mix(*digest, unsafe { slice::from_raw_parts(start as *const u8, bytes) });
            }
        }
        1
    }
    let mut digest = 0_u64;
    // SAFETY: `first` gets the pointer that it expects.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut digest).cast()) };
    digest
}

pub(super) fn mix(digest: u64, bytes: &[u8]) -> u64 {
    let step = |digest: u64, word: u64| {
        (digest ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    let (words, rest) = bytes.as_chunks::<8>();
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    words.chain(rest.iter().map(|&byte| byte.into())).fold(digest, step)
}
