//! A `lock` on an element. The host takes it, on the originals of what it names.

use super::call::{self, Ticket};
use super::mirror::{self, Location};
use super::records::Records;
use super::{coherence, deputy};
use crate::pool::task::{Reason, Task};
use crate::process::lock::LOCKS;
use crate::protocol::identity::{Site, Who};
use crate::protocol::list::lend;
use crate::protocol::locks::{Claimant, Name, Owner, Request};
use crate::protocol::spin::Spin;
use crate::ranks::{self, Arrival, HOST, Message};
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;
use core::{iter, ptr};

/// No address of a program has a bit from here on, so a rank's private memory gets a range of its own.
const RANK_SHIFT: u32 = 48;

/// A rank, and an address there.
type Identity = (u32, usize);

/// Its tail has `Item`s.
#[derive(Clone, Copy)]
struct Take {
    lock: usize,
    site: Site,
    ticket: Ticket<()>,
}

#[derive(Clone, Copy)]
enum Item {
    /// Each is the principal of the next.
    Owner(usize, Who),
    Name(Location, usize),
}

#[derive(Clone, Copy)]
struct Release(usize);

/// A lock that is held or wanted.
struct Claim {
    request: Request,
    names: Vec<Name>,
    owners: Vec<Identity>,
}

static CLAIMS: Spin<BTreeMap<Identity, Box<Claim>>> = Spin::new(BTreeMap::new());
/// One for each task with claims, since a task's own locks are not in its way, and their number.
static OWNERS: Spin<BTreeMap<Identity, (Box<Owner>, usize)>> = Spin::new(BTreeMap::new());

/// `lock` is an address that is the statement's until `release`.
#[cold]
pub fn take(
    lock: usize,
    operands: impl Iterator<Item = Range<usize>>,
    task: &'static Task,
    site: Site,
) {
    let mut items = Records::new();
    let owners: Vec<_> = iter::successors(Some(&task.owner), |owner| owner.principal).collect();
    for owner in owners.into_iter().rev() {
        items.push(Item::Owner(ptr::from_ref(owner).addr(), owner.who), &[]);
    }
    operands.for_each(|it| items.push(Item::Name(mirror::locate(it.start), it.len()), &[]));
    call::ask_and_wait(HOST, (task, Reason::Lock(&[]), site), |ticket| {
        ranks::send(HOST, Take { lock, site, ticket }, &items.bytes);
        // If the lock is free, this answer comes right after its own.
        mirror::ask_ahead();
    });
}

#[cold]
pub fn release(lock: usize) {
    coherence::release_to_host();
    ranks::send(HOST, Release(lock), &[]);
    // The next two are most likely another `Take` and its refresh, which should not be held back.
    ranks::poll();
}

impl Message for Take {
    fn arrive(self, arrival: Arrival) {
        let (mut names, mut owners, mut principal) = (Vec::new(), Vec::new(), None);
        // SAFETY: that is what `take` sends.
        for (item, _) in unsafe { Records::read(arrival.tail) } {
            match item {
                Item::Name(Location::Private(start), bytes) => {
                    names.push(Name::new(start | (arrival.from as usize) << RANK_SHIFT, bytes));
                }
                Item::Name(shared, bytes) => {
                    names.push(Name::new(shared.original().unwrap(), bytes))
                }
                Item::Owner(address, who) => {
                    let (mut all, who) = (OWNERS.lock(), arrival.who(who));
                    let new = || (Box::new(Owner { who, principal }), 0);
                    let (owner, claims) = all.entry((arrival.from, address)).or_insert_with(new);
                    *claims += 1;
                    // SAFETY: it is kept until this claim is released.
                    principal = Some(unsafe { lend(&**owner) });
                    owners.push((arrival.from, address));
                }
            }
        }
        let (owner, site, count) =
            (principal.unwrap(), arrival.site(self.site), names.len() as u32);
        let boxed = Box::new(Claim { request: Request { owner, site, count }, names, owners });
        // SAFETY: it is kept until it is released.
        let claim = unsafe { lend(&*boxed) };
        CLAIMS.lock().insert((arrival.from, self.lock), boxed);
        deputy::appoint(arrival.heap, Claimant::new, move |claimant, _| {
            let is_taken = LOCKS.take(&claim.request, &claim.names, Some(claimant));
            is_taken.then(|| self.ticket.answer((), &[])).is_some()
        });
    }
}

impl Message for Release {
    fn arrive(self, arrival: Arrival) {
        let claim = CLAIMS.lock().remove(&(arrival.from, self.0)).unwrap();
        // SAFETY: nothing refers to the names once they are released.
        LOCKS.release(&unsafe { lend(&*claim) }.names);
        let mut owners = OWNERS.lock();
        for identity in &claim.owners {
            let claims = &mut owners.get_mut(identity).unwrap().1;
            *claims -= 1;
            if *claims == 0 {
                owners.remove(identity);
            }
        }
    }
}
