//! Facts about the machine. Each is found when it is first needed, and then never changes.

pub mod room;

use crate::environment::{number, setting};
use crate::{cgroup, errno, report};
use core::ffi::c_int;
use core::sync::atomic::AtomicI64;
use core::sync::atomic::Ordering::Relaxed;

pub const MOST_THREADS: usize = 1024;

/// In the order of `abi.h`.
#[derive(Clone, Copy)]
#[repr(i64)]
#[allow(dead_code, reason = "generated code asks for the cache sizes")]
pub enum Fact {
    Threads,
    VectorBytes,
    Level1,
    Level2,
    Level3,
}

#[unsafe(export_name = "__parac_facts_3")]
static FACTS: [AtomicI64; 5] = [const { AtomicI64::new(0) }; 5];

impl Fact {
    /// Threads that race to find a fact all take the first one's answer. It publishes no other data.
    pub fn get(self) -> i64 {
        let known = &FACTS[self as usize];
        if known.load(Relaxed) == 0 {
            let _ = known.compare_exchange(0, self.find(), Relaxed, Relaxed);
        }
        known.load(Relaxed)
    }

    #[cold]
    fn find(self) -> i64 {
        match self {
            Self::Threads => threads(),
            Self::VectorBytes => vector_bytes(),
            Self::Level1 => cache_bytes(libc::_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
            Self::Level2 => cache_bytes(libc::_SC_LEVEL2_CACHE_SIZE, 512 << 10),
            Self::Level3 => nearest_level3()
                .unwrap_or_else(|| cache_bytes(libc::_SC_LEVEL3_CACHE_SIZE, 8 << 20)),
        }
    }
}

fn threads() -> i64 {
    if crate::pool::simulator::elements().is_some() {
        return 1;
    }
    let count = |text: &[u8]| number(text).filter(|n| (1..=MOST_THREADS as i64).contains(n));
    // OpenMP's variable may list a count for each level of nesting.
    let outermost = |text: &[u8]| count(text.split(|&byte| byte == b',').next()?);
    let threads_in = |name, parse: &dyn Fn(&[u8]) -> Option<i64>| {
        setting(name, format_args!("a number of threads from 1 to {MOST_THREADS}"), parse)
    };
    threads_in(c"PARAC_THREADS", &count)
        .or_else(|| threads_in(c"OMP_NUM_THREADS", &outermost))
        .unwrap_or_else(|| crate::ranks::share_of(cores()))
}

fn cores() -> i64 {
    // The call fails when the machine has more cores than its mask has bits.
    let allowed = rustix::thread::sched_getaffinity(None).map_or(i64::MAX, |it| it.count().into());
    allowed.min(cgroup::cores().unwrap_or(i64::MAX)).clamp(1, MOST_THREADS as i64)
}

fn vector_bytes() -> i64 {
    let width = |text: &[u8]| number(text).filter(|bytes| [16, 32, 64].contains(bytes));
    let limit = setting(c"PARAC_VECTOR_BYTES", format_args!("16, 32 or 64"), width);
    widest_vector().min(limit.unwrap_or(i64::MAX))
}

/// A width needs its instructions, and an operating system that saves its registers.
#[cfg(target_arch = "x86_64")]
#[allow(unused_unsafe, reason = "`__cpuid_count` is safe only in recent versions of Rust")]
fn widest_vector() -> i64 {
    use core::arch::x86_64::{__cpuid_count, _xgetbv};
    const OSXSAVE_AVX: u32 = 1 << 27 | 1 << 28;
    const AVX2: u32 = 1 << 5;
    const AVX512_F_DQ_BW_VL: u32 = 1 << 16 | 1 << 17 | 1 << 30 | 1 << 31;
    const YMM_STATE: u32 = 0x06;
    const ZMM_STATE: u32 = 0xe6;
    let has = |bits: u32, wanted: u32| bits & wanted == wanted;
    // SAFETY: every x86-64 has `cpuid`. With OSXSAVE it has `xgetbv`, and leaves up to 13.
    let (saved, extensions) = unsafe {
        if !has(__cpuid_count(1, 0).ecx, OSXSAVE_AVX) {
            return 16;
        }
        (_xgetbv(0) as u32, __cpuid_count(7, 0).ebx)
    };
    if has(saved, ZMM_STATE) && has(extensions, AVX2 | AVX512_F_DQ_BW_VL) {
        64
    } else if has(saved, YMM_STATE) && has(extensions, AVX2) {
        32
    } else {
        16
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn widest_vector() -> i64 {
    16
}

fn cache_bytes(level: c_int, usual: i64) -> i64 {
    // SAFETY: `sysconf` has no preconditions.
    let reported = errno::preserving(|| unsafe { libc::sysconf(level) });
    if reported >= usual / 8 { reported } else { usual }
}

/// For a processor made of several dies, `sysconf` adds up caches of which a core can use only one.
fn nearest_level3() -> Option<i64> {
    let size = report::read(&[b"/sys/devices/system/cpu/cpu0/cache/index3/size"])?;
    number(size.strip_suffix(b"K\n")?)?.checked_mul(1024).filter(|&bytes| bytes > 0)
}
