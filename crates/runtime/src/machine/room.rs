//! When arrays are so large that only their parts should be on any rank, whatever that costs.

use crate::cgroup;
use crate::environment::{number, setting, variable};
use core::ffi::CStr;
use core::sync::atomic::AtomicI64;
use core::sync::atomic::Ordering::Relaxed;
use rustix::process::{Resource, getrlimit};

const SETTING: &CStr = c"PARAC_SPREAD_MB";
const MB: i64 = 1 << 20;
/// Spares small loops the system calls.
const SURELY_FIT: i64 = MB;

/// Whether the arrays of one nest are.
pub fn is_crowded_by(bytes: usize) -> bool {
    static MOST: AtomicI64 = AtomicI64::new(0);
    let bytes = bytes as i64;
    if bytes > SURELY_FIT && MOST.load(Relaxed) == 0 {
        let expected = format_args!("a number of megabytes, from 1");
        let megabytes = setting(SETTING, expected, |it| number(it).filter(|&it| it > 0));
        MOST.store(megabytes.map_or_else(|| memory() / 4, |it| it.saturating_mul(MB)), Relaxed);
    }
    bytes > SURELY_FIT.max(MOST.load(Relaxed))
}

/// With a setting, even a nest of little work may be.
pub fn has_setting() -> bool {
    variable(SETTING).is_some()
}

/// What this process may use: its node's, unless a control group or `ulimit -m` allows less.
fn memory() -> i64 {
    // SAFETY: `sysconf` has no preconditions.
    let node = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    let resident = getrlimit(Resource::Rss).current.and_then(|it| it.try_into().ok());
    [cgroup::memory(), resident].into_iter().flatten().fold(node, i64::min)
}
