//! A question to another rank, and its answer.

use super::coherence::{self, Scope};
use crate::pool::task::{Reason, Task};
use crate::process::sluice;
use crate::protocol::identity::Site;
use crate::protocol::sluice::Sluice;
use crate::ranks::{self, Arrival, Message};
use alloc::vec::Vec;
use core::cell::Cell;

/// A value and some bytes.
pub type Reply<T> = (T, Vec<u8>);

struct Call<T> {
    answered: Sluice,
    reply: Cell<Option<Reply<T>>>,
}

/// It must be answered once.
#[derive(Clone, Copy)]
pub struct Ticket<T> {
    rank: u32,
    call: *const Call<T>,
}

#[derive(Clone, Copy)]
struct Answer<T>(Ticket<T>, T);

impl<T: Copy> Message for Answer<T> {
    fn arrive(self, arrival: Arrival) {
        // SAFETY: the call is this rank's, and stays in place until it is answered.
        let call = unsafe { &*self.0.call };
        call.reply.set(Some((self.1, arrival.tail.to_vec())));
        call.answered.open();
    }
}

impl<T: Copy> Ticket<T> {
    pub fn answer(self, value: T, tail: &[u8]) {
        coherence::tell(self.rank, Scope::Changing, Answer(self, value), tail);
    }
}

fn make<T>(send: impl FnOnce(Ticket<T>), wait: impl FnOnce(&Sluice)) -> Reply<T> {
    let call = Call { answered: Sluice::default(), reply: Cell::new(None) };
    send(Ticket { rank: ranks::rank(), call: &raw const call });
    wait(&call.answered);
    call.reply.take().unwrap()
}

/// For what a handler answers at once. It holds the thread.
pub fn ask<T>(rank: u32, send: impl FnOnce(Ticket<T>)) -> Reply<T> {
    make(send, |answered| wait_for(rank, || answered.is_open()))
}

/// For an answer that may take long. It lets other tasks run, and then acquires.
pub fn ask_and_wait<T>(
    rank: u32,
    (task, reason, site): (&'static Task, Reason, Site),
    send: impl FnOnce(Ticket<T>),
) -> Reply<T> {
    make(send, |answered| {
        ranks::urge(rank, || answered.is_open() || task.scheduler.has_other_work());
        sluice::wait_until_open(answered, task, reason, site);
    })
}

pub fn wait_for(rank: u32, mut is_over: impl FnMut() -> bool) {
    if !ranks::urge(rank, &mut is_over) {
        ranks::wait_until(is_over);
    }
}
