//! Objects on ranks: how all get the same layout, how batches cross, and what a method shares.

use super::call::{self, Ticket};
use super::coherence::{self, Scope};
use super::original::{Key, Origin};
use super::plan::Plan;
use super::{mirror, region};
use crate::failure::fail;
use crate::machine::Fact;
use crate::object::layout::{self, Terms};
use crate::object::{self, Number, station};
use crate::process::creation::Body;
use crate::protocol::identity::Site;
use crate::ranks::{self, Arrival, HOST, Message};
use crate::{check, float};
use alloc::vec::Vec;

/// It is answered with the rank's threads, and by the host with the terms.
#[derive(Clone, Copy)]
struct Muster(float::Environment, Ticket<(u32, Option<Terms>)>);

/// Its tail has the threads of each rank.
#[derive(Clone, Copy)]
struct Install {
    terms: Terms,
    has_checks: bool,
    ticket: Ticket<()>,
}

#[derive(Clone, Copy)]
struct Batch(Number);

fn report(float: float::Environment) -> (u32, Option<Terms>) {
    (Fact::Threads.get() as u32, (!ranks::is_element()).then(|| Terms::from_environment(float)))
}

/// No batch may leave before its rank has the layout. So a rank that has been given its layout, and
/// not set it up, also comes here before it first speaks for the program.
pub fn open(float: float::Environment, site: Site) {
    let (first_plan, end) = ranks::plans();
    if first_plan == end {
        fail(format_args!(
            "{site}: on ranks, objects need code that parac has compiled with -fparac-mpi"
        ));
    }
    let ask = |rank| match rank == ranks::rank() {
        true => report(float),
        false => call::ask(rank, |ticket| ranks::send(rank, Muster(float, ticket), &[])).0,
    };
    let reports: Vec<_> = (0..ranks::count()).map(ask).collect();
    let counts: Vec<u32> = reports.iter().map(|it| it.0).collect();
    layout::check_size(&counts, site);
    let (terms, has_checks) = (reports[HOST as usize].1.unwrap(), check::is_on());
    let tail: Vec<u8> = counts.iter().flat_map(|it| it.to_ne_bytes()).collect();
    layout::install(terms, &counts, region::outermost());
    for rank in (0..ranks::count()).filter(|&it| it != ranks::rank()) {
        call::ask(rank, |ticket| ranks::send(rank, Install { terms, has_checks, ticket }, &tail));
    }
}

impl Message for Muster {
    fn arrive(self, _: Arrival) {
        self.1.answer(report(self.0), &[]);
    }
}

impl Message for Install {
    fn arrive(self, arrival: Arrival) {
        let counts: Vec<_> =
            arrival.tail.as_chunks().0.iter().map(|it| u32::from_ne_bytes(*it)).collect();
        layout::install(self.terms, &counts, region::outermost());
        if self.has_checks {
            check::turn_on();
        }
        object::enrol();
        if !ranks::is_element() {
            layout::existing().inspect(|it| it.stations[0].call_shift(arrival.heap));
        }
        self.ticket.answer((), &[]);
    }
}

pub fn send(rank: u32, to: Number, batch: &[u8]) {
    coherence::release_to(rank);
    coherence::tell(rank, Scope::Changing, Batch(to), batch);
}

impl Message for Batch {
    fn arrive(self, arrival: Arrival) {
        station::arrive(self.0, arrival.tail.to_vec(), arrival.heap);
    }
}

/// Before a method first runs. An element keeps the mirrors of its globals to the end.
pub fn prepare(method: usize, site: Site) {
    // SAFETY: it is a function's address, and only serves as a key.
    let Some(plan) = Plan::of(unsafe { core::mem::transmute::<usize, Body>(method) }) else {
        fail(format_args!(
            "{site}: this method cannot run on ranks: compile its file with parac and -fparac-mpi, \
             and declare its first parameter as parac_oid"
        ));
    };
    for datum in plan.data().iter().filter(|_| ranks::is_element()) {
        let origin = Origin::Global(datum.name().unwrap());
        mirror::take(Key { origin, bytes: datum.bytes(&[]) }, datum);
    }
    coherence::acquire();
}
