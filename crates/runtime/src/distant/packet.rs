//! Messages and interrupts for a processor on another rank.

use super::call::{self, Ticket};
use super::coherence::Scope;
use super::deputy;
use super::region::{self, Regional};
use crate::check;
use crate::pool::task::{Reason, Task};
use crate::process::message::{self, Envelope};
use crate::process::region::Region;
use crate::process::transport::{self, Address, Packet};
use crate::protocol::identity::Site;
use crate::protocol::mailbox::{Message, Receiver};
use crate::ranks::Arrival;

/// With 8 bytes of data it just fills the first cache line of a ring's slot.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Letter {
    processor: u32,
    envelope: Envelope,
}

impl Regional for Letter {
    #[inline]
    fn reach(self, region: &'static Region, arrival: Arrival) {
        let envelope = Envelope { sent_at: arrival.site(self.envelope.sent_at), ..self.envelope };
        let message = message::seal(envelope, arrival.tail, arrival.heap);
        transport::arrive(
            Address { region, processor: self.processor },
            Packet::Message(message),
            arrival.heap,
        );
    }
}

#[inline]
pub fn send_message(rank: u32, to: Address, envelope: Envelope, data: &[u8]) {
    region::tell(
        rank,
        Scope::Changing,
        to.region,
        Letter { processor: to.processor, envelope },
        data,
    );
    if check::is_on() {
        await_delivery(rank, to.region);
    }
}

/// A message that is never received must be in its mailbox when that is searched.
#[cold]
fn await_delivery(rank: u32, region: &Region) {
    #[derive(Clone, Copy)]
    struct Receipt(Ticket<()>);

    impl Regional for Receipt {
        fn reach(self, _: &Region, _: Arrival) {
            check::turn_on();
            self.0.answer((), &[]);
        }
    }

    call::ask(rank, |ticket| region::tell(rank, Scope::Changing, region, Receipt(ticket), &[]));
}

#[derive(Clone, Copy)]
struct Interrupt {
    processor: u32,
    code: i32,
}

impl Regional for Interrupt {
    fn reach(self, region: &'static Region, arrival: Arrival) {
        let Self { processor, code } = self;
        transport::arrive(Address { region, processor }, Packet::Interrupt { code }, arrival.heap);
    }
}

pub fn send_interrupt(rank: u32, to: Address, code: i32) {
    region::tell(
        rank,
        Scope::Changing,
        to.region,
        Interrupt { processor: to.processor, code },
        &[],
    );
}

#[derive(Clone, Copy)]
struct Fetch {
    processor: u32,
    id: i64,
    ticket: Ticket<Envelope>,
}

/// For a goal that could not go to its processor's rank.
#[cold]
pub fn receive(rank: u32, id: i64, task: &'static Task, site: Site) -> Message {
    let (place, why) = (task.place.get(), (task, Reason::Message { id }, site));
    let (envelope, data) = call::ask_and_wait(rank, why, |ticket| {
        let fetch = Fetch { processor: place.processor, id, ticket };
        region::tell(rank, Scope::Changing, place.region, fetch, &[]);
    });
    let sent_at = crate::ranks::image::site_from(rank, envelope.sent_at);
    message::seal(Envelope { sent_at, ..envelope }, &data, &task.scheduler.heap)
}

impl Regional for Fetch {
    fn reach(self, region: &'static Region, arrival: Arrival) {
        let mailbox = &region.station(self.processor, arrival.heap).mailbox;
        deputy::appoint(
            arrival.heap,
            |waiter| Receiver::new(self.id, waiter),
            move |receiver, heap| {
                let found =
                    receiver.message.get().or_else(|| mailbox.take_or_enlist(receiver, heap));
                found
                    .map(|it| message::open(it, |data| self.ticket.answer(Envelope::of(&it), data)))
                    .is_some()
            },
        );
    }
}
