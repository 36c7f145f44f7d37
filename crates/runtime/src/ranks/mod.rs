//! One program on several MPI ranks. Rank 0, the host, runs `main`. The others, its elements, serve it.
//!
//! A `Message` goes through its sender's `post`, over a `ring` within a node or else through MPI, and
//! to its handler in `delivery`. Any thread that waits keeps messages moving, and the `courier` does
//! so while all of them compute or sleep. An `Order` is a message that may take its time.

pub mod bulk;
pub mod channel;
mod courier;
mod delivery;
pub mod ending;
pub mod image;
#[cfg(panic = "abort")]
mod memory;
mod once;
mod orders;
pub mod output;
mod post;
mod ring;
mod shim;
pub mod speed;
mod start;

pub use courier::call_courier;
pub use delivery::{Arrival, exclusively, fall_asleep, poll, poll_or_delegate};
pub use delivery::{this_thread, traffic, urge, wait_until};
pub use once::Once;
pub use orders::{Order, order};
pub use post::{Message, bytes_of, send};
pub use shim::plans;
pub use start::share_of;

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

pub const HOST: u32 = 0;

/// 0 in a process that is alone. Both are set before the program starts.
static COUNT: AtomicU32 = AtomicU32::new(0);
static RANK: AtomicU32 = AtomicU32::new(HOST);

/// False without `-fparac-mpi`, on one rank, in a forked child, and once the elements have ended.
#[inline]
pub fn are_on() -> bool {
    COUNT.load(Relaxed) != 0
}

#[inline]
pub fn count() -> u32 {
    COUNT.load(Relaxed).max(1)
}

#[inline]
pub fn rank() -> u32 {
    RANK.load(Relaxed)
}

#[inline]
pub fn is_element() -> bool {
    rank() != HOST
}

pub fn elements() -> core::ops::Range<u32> {
    1..count()
}
