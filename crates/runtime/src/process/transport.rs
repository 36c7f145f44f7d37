//! How a packet gets from one processor to another.
//!
//! Senders know only this module, and packets reach a processor only through `arrive`. A transport is
//! whatever lies between the two. Among threads, which share their memory, that is a call.
//! In a simulation it is an event at the time of arrival. Between ranks it is one of their messages.

use super::interrupt;
use super::message::{self, Envelope};
use super::region::Region;
use crate::distant::{self, coherence, deputy};
use crate::heap::Heap;
use crate::object::{Number, station};
use crate::pool::simulator;
use crate::protocol::mailbox::Message;
use crate::ranks;
use crate::stats::{self, Event};
use alloc::vec::Vec;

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

impl Address {
    /// Publishes the sender's writes, and gives the rank of the processor unless it is this one.
    #[inline]
    fn prepare(self) -> Option<u32> {
        if self.region.spread.get().is_none() {
            coherence::release_here();
            return None;
        }
        let rank = self.region.abroad(self.processor);
        coherence::release_to(rank.unwrap_or_else(ranks::rank));
        rank
    }
}

/// Like the next, it does not wait. Packets from one sender to one address arrive in order.
#[inline]
pub fn send_message(to: Address, envelope: Envelope, data: &[u8], heap: &Heap) {
    if let Some(rank) = to.prepare() {
        return distant::packet::send_message(rank, to, envelope, data);
    }
    count_traffic(data.len());
    send_here(to, Packet::Message(message::seal(envelope, data, heap)), heap);
    deputy::attend();
}

pub fn send_interrupt(to: Address, code: i32, heap: &Heap) {
    match to.prepare() {
        Some(rank) => distant::packet::send_interrupt(rank, to, code),
        None => send_here(to, Packet::Interrupt { code }, heap),
    }
}

/// From one manager of objects to another, which is on the given rank.
pub fn send_batch(rank: u32, to: Number, batch: Vec<u8>, heap: &Heap) {
    if rank != ranks::rank() {
        return distant::object::send(rank, to, &batch);
    }
    coherence::release_here();
    count_traffic(batch.len());
    match simulator::running() {
        Some(simulator) => simulator.carry_batch(to.into(), batch),
        None => station::arrive(to, batch, heap),
    }
}

/// On ranks, the traffic between them is counted instead.
#[inline]
fn count_traffic(bytes: usize) {
    if stats::are_wanted() && !ranks::are_on() {
        stats::count(Event::Message);
        stats::add(Event::Byte, bytes as u64);
    }
}

#[inline]
fn send_here(to: Address, packet: Packet, heap: &Heap) {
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
