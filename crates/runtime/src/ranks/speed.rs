//! How fast the way between ranks is. The host measures it once, against the last rank, which is
//! likely the farthest.

use super::orders::{Order, order};
use super::{HOST, bulk, channel, count};
use crate::pool::idle::Moment;
use crate::protocol::spin::Spin;
use crate::stats;
use alloc::vec;

const SMALL_TRIPS: u32 = 16;
const LARGE_TRIPS: u32 = 3;
const LARGE_BYTES: usize = 256 << 10;
const TAG: u8 = u8::MAX;

#[derive(Clone, Copy)]
pub struct Speed {
    /// Of a small message, one way.
    pub latency_nanoseconds: u64,
    pub bytes_per_microsecond: u64,
}

#[derive(Clone, Copy)]
struct Echo;

impl Order for Echo {
    fn carry_out(self, _: &[u8]) {
        trips(HOST);
    }
}

/// For the host, while there are elements and none has an order.
pub fn measured() -> Speed {
    static KNOWN: Spin<Option<Speed>> = Spin::new(None);
    *KNOWN.lock().get_or_insert_with(|| {
        stats::without_traffic(|| order(count() - 1, Echo, &[]));
        trips(count() - 1)
    })
}

/// Both ends send and then receive, so a trip takes as long as one way does.
fn trips(peer: u32) -> Speed {
    let (outgoing, mut incoming) = (vec![1_u8; LARGE_BYTES], vec![0_u8; LARGE_BYTES]);
    let mut large = || {
        // SAFETY: both are waited for.
        let both = unsafe {
            let received = bulk::receive(peer, TAG, incoming.as_mut_ptr(), LARGE_BYTES);
            [received, bulk::send(peer, TAG, outgoing.as_ptr(), LARGE_BYTES)]
        };
        both.into_iter().for_each(bulk::Transfer::wait);
    };
    let mut small = || {
        channel::send(peer, &[]);
        channel::receive(peer);
    };
    // Of two trips in a row, one may find its answer waiting.
    let fastest = |trips: u32, trip: &mut dyn FnMut()| {
        let pair = |_| {
            let start = Moment::now();
            trip();
            trip();
            start.elapsed().as_nanos() as u64 / 2
        };
        (0..trips).map(pair).min().unwrap_or(0).max(1)
    };
    stats::without_traffic(|| Speed {
        latency_nanoseconds: fastest(SMALL_TRIPS, &mut small),
        bytes_per_microsecond: (1000 * LARGE_BYTES as u64 / fastest(LARGE_TRIPS, &mut large))
            .max(1),
    })
}
