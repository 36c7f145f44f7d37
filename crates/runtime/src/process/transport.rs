//! How a packet gets from one processor to another.
//!
//! Senders know only `send`, and packets reach a processor only through `arrive`. A transport is
//! whatever lies between the two. Among threads, which share their memory, that is a call.
//! In a simulation it is an event at the time of arrival.

use super::interrupt;
use super::region::Region;
use crate::heap::Heap;
use crate::pool::simulator;
use crate::protocol::mailbox::Message;
use crate::stats::{self, Event};

#[derive(Clone, Copy)]
pub struct Address {
    pub region: &'static Region,
    pub processor: u32,
}

pub enum Packet {
    Message(Message),
    Interrupt { code: i32 },
}

impl Packet {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Message(message) => message.size,
            Self::Interrupt { code } => size_of_val(code),
        }
    }
}

/// Does not wait. Packets from one sender to one address arrive in order.
#[inline]
pub fn send(to: Address, packet: Packet, heap: &Heap) {
    if let Packet::Message(message) = &packet {
        stats::count(Event::Message);
        stats::add(Event::Byte, message.size as u64);
    }
    match simulator::running() {
        Some(simulator) => simulator.carry(to, packet),
        None => arrive(to, packet, heap),
    }
}

#[inline]
pub fn arrive(at: Address, packet: Packet, heap: &Heap) {
    let station = at.region.station(at.processor, heap);
    match packet {
        Packet::Message(message) => station.mailbox.deliver(message, heap),
        Packet::Interrupt { code } => interrupt::deliver(at, &station.interrupts, code, heap),
    }
}
