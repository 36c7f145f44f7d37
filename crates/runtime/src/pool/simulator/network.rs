//! What passes between simulated elements, all of which are equally far apart.
//!
//! An element sends one thing at a time, so what it sends to another arrives in order.

use super::{Event, NANOSECOND, Simulator, State};
use crate::goal::agenda::Agenda;
use crate::goal::dispatch::{self, Elements, Policy};
use crate::process::creation::Process;
use crate::process::transport::{Address, Packet};
use crate::stats;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::Relaxed;

impl Simulator {
    #[inline(never)]
    pub(super) fn transmit(&self, to: u32, bytes: usize, event: Event) {
        let mut arrival = self.now.get();
        if to != self.here.get() {
            let link = &self.element(self.here.get()).sends_until;
            link.set(link.get().max(arrival) + self.costs.of_bytes(bytes));
            arrival = link.get() + self.costs.latency;
        }
        self.post(arrival, to, event);
    }

    /// The packet keeps its `parallel` open until it has arrived.
    pub fn carry(&self, to: Address, packet: Packet) {
        to.region.join().inspect(|join| join.add());
        self.transmit(to.processor % self.count(), packet.bytes(), Event::Packet(to, packet));
    }

    /// From one manager of objects to another.
    pub fn carry_batch(&self, to: u32, batch: Vec<u8>) {
        self.catch_up();
        self.spend(self.costs.dispatch);
        self.transmit(to, batch.len(), Event::Batch(batch));
    }

    /// In nanoseconds: how long it takes to send something to every element, and to hear back.
    pub fn round_of_sends(&self) -> u64 {
        (u64::from(self.count()) * self.costs.dispatch + 2 * self.costs.latency) / NANOSECOND
    }

    /// Holds up the running element while these bytes cross the network in this many hops.
    #[inline(never)]
    pub fn stall(&self, hops: u32, bytes: usize) {
        self.spend(u64::from(hops) * self.costs.latency + self.costs.of_bytes(bytes));
    }

    pub(super) fn start_on(&self, process: &'static Process, element: u32) {
        if element != self.here.get() {
            self.spend(self.costs.dispatch);
        }
        self.transmit(element, size_of::<Process>(), Event::Start(process));
    }

    pub fn agenda(&self, element: u32) -> &'static Agenda {
        &self.element(element).agenda
    }

    /// The element that has been idle the longest asks this one for a goal.
    pub fn invite_a_thief(&self, victim: u32) {
        let thief = self.idle.borrow_mut().pop();
        thief.inspect(|thief| self.request(thief.number, victim));
    }

    /// Whether this element, which has nothing to do, has asked another for a goal.
    pub(super) fn try_to_steal(&self) -> bool {
        if dispatch::policy_in_use() != Some(Policy::Steal) || crate::pool::stack::are_scarce() {
            return false;
        }
        let (thief, count) = (self.here.get(), self.count());
        let first = dispatch::random(thief, self.agenda(thief).next_serial()) as u32 % count;
        let mut victims = (first..count).chain(0..first);
        let victim = victims.find(|&victim| self.agenda(victim).is_filled());
        victim.inspect(|&victim| self.request(thief, victim)).is_some()
    }

    fn request(&self, thief: u32, victim: u32) {
        self.element(thief).state.set(State::Stealing);
        self.post(self.now.get() + self.costs.latency, victim, Event::Request { thief });
    }

    /// A theft does not interrupt the victim, so the thief bears its cost.
    pub(super) fn answer(&self, thief: u32) {
        let agenda = self.agenda(self.here.get());
        let mut arrival = self.now.get() + self.costs.latency;
        if let Some(goal) = agenda.take_oldest(|_| true) {
            stats::count(stats::Event::Dispatch);
            arrival += self.costs.dispatch + self.costs.of_bytes(size_of::<Process>());
            self.post(arrival, thief, Event::Start(goal));
        }
        self.post(arrival, thief, Event::Turn);
    }
}

impl Elements for Simulator {
    fn count(&self) -> u32 {
        self.elements.len() as u32
    }

    fn here(&self) -> u32 {
        self.here.get()
    }

    fn load(&self, element: u32) -> usize {
        let element = self.element(element);
        element.agenda.load() + usize::from(element.state.get() == State::Running)
    }

    fn send(&self, goal: &'static Process, element: u32) {
        self.agenda(element).inbound.fetch_add(1, Relaxed);
        self.start_on(goal, element);
    }
}
