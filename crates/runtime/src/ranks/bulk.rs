//! Large buffers, which MPI moves from the sender's memory to the receiver's with no copy of ours.
//! Those with one tag from one rank to another are matched in order, and their sizes must agree.

use super::delivery::wait_until;
use super::shim::{self, PACKET_TAG, Request, Shim};
use crate::protocol::spin::Spin;
use crate::stats::{self, Event};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// MPI counts in `int`s.
const MOST_IN_ONE: usize = 1 << 30;

static UNDER_WAY: Spin<BTreeMap<u64, Vec<Request>>> = Spin::new(BTreeMap::new());
static SERIAL: AtomicU64 = AtomicU64::new(0);

/// It goes on while its caller computes.
#[must_use]
pub struct Transfer(u64);

/// # Safety
/// The bytes must stay as they are until `wait` has returned.
pub unsafe fn send(to: u32, tag: u8, start: *const u8, bytes: usize) -> Transfer {
    stats::count(Event::Message);
    stats::add(Event::Byte, bytes as u64);
    // SAFETY: as above.
    begin(bytes, |mpi, offset, bytes, request| unsafe {
        (mpi.send)(to, tag_of(tag), start.add(offset), bytes, request)
    })
}

/// # Safety
/// Nothing else may use the bytes until `wait` has returned.
pub unsafe fn receive(from: u32, tag: u8, start: *mut u8, bytes: usize) -> Transfer {
    // SAFETY: as above.
    begin(bytes, |mpi, offset, bytes, request| unsafe {
        (mpi.receive)(from as i32, tag_of(tag), start.add(offset), bytes, request)
    })
}

fn tag_of(tag: u8) -> i32 {
    PACKET_TAG + 1 + i32::from(tag)
}

fn begin(bytes: usize, start: impl Fn(&Shim, usize, i32, &mut Request)) -> Transfer {
    let part = |offset: usize| {
        let (bytes, mut request) = (MOST_IN_ONE.min(bytes - offset) as i32, Request::default());
        shim::call(|mpi| start(mpi, offset, bytes, &mut request));
        request
    };
    let (serial, requests) =
        (SERIAL.fetch_add(1, Relaxed), (0..bytes).step_by(MOST_IN_ONE).map(part));
    let requests = requests.collect();
    UNDER_WAY.lock().insert(serial, requests);
    super::courier::door().knock();
    Transfer(serial)
}

impl Transfer {
    pub fn wait(self) {
        wait_until(|| {
            advance();
            !UNDER_WAY.lock().contains_key(&self.0)
        });
    }
}

pub(super) fn is_under_way() -> bool {
    !UNDER_WAY.lock().is_empty()
}

pub(super) fn advance() {
    UNDER_WAY.lock().retain(|_, requests| {
        requests.retain_mut(|request| !shim::call(|mpi| mpi.is_done(request)));
        !requests.is_empty()
    });
}
