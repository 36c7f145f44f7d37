//! A cell that another rank has made. Each operation is answered, so that its error has a place, and
//! so that none overtakes an earlier one from a third rank.

use super::call::{self, Ticket};
use super::coherence::{self, Scope};
use super::deputy;
use crate::goal::cell::{self, Name, Refusal};
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::ranks::{self, Arrival, Message, image};
use alloc::vec::Vec;

/// Its tail is the value.
#[derive(Clone, Copy)]
struct Bind(Name, Site, Ticket<Result<(), Refusal>>);

/// It is answered with the place of the bind, and the value.
#[derive(Clone, Copy)]
struct Read(Name, Ticket<Result<Site, Refusal>>);

#[derive(Clone, Copy)]
struct Free(Name, Ticket<Result<(), Refusal>>);

#[cold]
pub fn bind(rank: u32, name: Name, data: &[u8], site: Site) -> Result<(), Refusal> {
    let send = |ticket| coherence::tell(rank, Scope::Changing, Bind(name, site, ticket), data);
    call::ask(rank, send).0.map_err(|refusal| match refusal {
        Refusal::Bound(earlier) => Refusal::Bound(image::site_from(rank, earlier)),
        Refusal::Stale => Refusal::Stale,
    })
}

#[cold]
pub fn read(
    rank: u32,
    name: Name,
    task: &'static Task,
    site: Site,
) -> Result<(Site, Vec<u8>), Refusal> {
    let send = |ticket| ranks::send(rank, Read(name, ticket), &[]);
    let (bound_at, data) = call::ask_and_wait(rank, (task, Reason::Cell, site), send);
    Ok((image::site_from(rank, bound_at?), data))
}

#[cold]
pub fn free(rank: u32, name: Name) -> Result<(), Refusal> {
    call::ask(rank, |ticket| ranks::send(rank, Free(name, ticket), &[])).0
}

impl Message for Bind {
    fn arrive(self, arrival: Arrival) {
        self.2.answer(
            cell::bind_here(self.0, arrival.tail, arrival.site(self.1), 0, arrival.heap),
            &[],
        );
    }
}

impl Message for Read {
    fn arrive(self, arrival: Arrival) {
        deputy::appoint(
            arrival.heap,
            |waiter| waiter,
            move |waiter, _| {
                match self.0.cell() {
                    Ok(cell) if cell.bound.enlist(waiter) => return false,
                    Ok(cell) => self.1.answer(Ok(cell.value().site), cell.value().data),
                    Err(refusal) => self.1.answer(Err(refusal), &[]),
                }
                true
            },
        );
    }
}

impl Message for Free {
    fn arrive(self, _: Arrival) {
        self.1.answer(cell::free_here(self.0), &[]);
    }
}
