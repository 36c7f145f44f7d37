//! Plain bytes from one rank to another, for code that receives them when it is ready.

use super::delivery::{Arrival, wait_until};
use super::post::{self, Message};
use crate::protocol::spin::Spin;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

static WAITING: Spin<BTreeMap<u32, VecDeque<Vec<u8>>>> = Spin::new(BTreeMap::new());

#[derive(Clone, Copy)]
struct Bytes;

impl Message for Bytes {
    fn arrive(self, arrival: Arrival) {
        WAITING.lock().entry(arrival.from).or_default().push_back(arrival.tail.to_vec());
    }
}

/// Copies them, and does not wait. They arrive in order with all other messages to that rank.
pub fn send(to: u32, bytes: &[u8]) {
    post::send(to, Bytes, bytes);
}

/// Waits for those of the next `send` from this rank.
pub fn receive(from: u32) -> Vec<u8> {
    let mut next = None;
    wait_until(|| {
        next = WAITING.lock().get_mut(&from).and_then(VecDeque::pop_front);
        next.is_some()
    });
    next.unwrap_or_default()
}
