//! A sluice of the host's, used on an element.

use super::call::{self, Ticket};
use super::mirror::{self, Location};
use super::{coherence, deputy};
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::sluice::Sluice;
use crate::ranks::{self, Arrival, HOST, Message};
use core::ptr;

#[derive(Clone, Copy)]
pub struct Distant(Location);

#[derive(Clone, Copy)]
struct Open(Distant);

#[derive(Clone, Copy)]
struct Pass(Distant, Ticket<()>);

impl Distant {
    /// None for one that is this rank's own.
    #[inline]
    pub fn of(sluice: &Sluice) -> Option<Self> {
        let location = ranks::is_element().then(|| mirror::locate(ptr::from_ref(sluice).addr()))?;
        (!matches!(location, Location::Private(_))).then_some(Self(location))
    }

    #[cold]
    pub fn open(self) {
        coherence::release_to_host();
        ranks::send(HOST, Open(self), &[]);
        coherence::note_errand();
    }

    #[cold]
    pub fn pass(self, task: &'static Task, site: Site) {
        let send = |ticket| ranks::send(HOST, Pass(self, ticket), &[]);
        call::ask_and_wait(HOST, (task, Reason::Sluice, site), send);
    }

    fn original(self) -> &'static Sluice {
        // SAFETY: it lives as long as the process that uses it, whose end comes after this message.
        unsafe { &*(self.0.original().unwrap() as *const Sluice) }
    }
}

impl Message for Open {
    fn arrive(self, _: Arrival) {
        self.0.original().open();
    }
}

impl Message for Pass {
    fn arrive(self, arrival: Arrival) {
        deputy::appoint(
            arrival.heap,
            |waiter| waiter,
            move |waiter, _| {
                let is_open = waiter.arrived.replace(true) || !self.0.original().enlist(waiter);
                is_open.then(|| self.1.answer((), &[])).is_some()
            },
        );
    }
}
