//! An arrival at the barrier of a spread region, which is the host's.

use super::call::{self, Ticket};
use super::coherence::{self, Scope};
use super::deputy;
use super::region::{self, Regional};
use crate::pool::task::{Reason, Task};
use crate::process::region::Region;
use crate::protocol::identity::Site;
use crate::ranks::{Arrival, HOST};

#[derive(Clone, Copy)]
struct Pass {
    processor: u32,
    ticket: Ticket<()>,
}

/// On an element.
#[cold]
pub fn pass(task: &'static Task, site: Site) {
    let place = task.place.get();
    coherence::release_to_host();
    call::ask_and_wait(HOST, (task, Reason::DistantBarrier, site), |ticket| {
        let pass = Pass { processor: place.processor, ticket };
        region::tell(HOST, Scope::Changing, place.region, pass, &[]);
    });
}

impl Regional for Pass {
    fn reach(self, region: &'static Region, arrival: Arrival) {
        let (barrier, size) = (&region.barrier.0, u64::from(region.size));
        let start = region.station(self.processor, arrival.heap).rounds.enter() * size;
        let mut goal = start;
        deputy::appoint(
            arrival.heap,
            |waiter| waiter,
            move |waiter, _| {
                while !barrier.enlist(goal, waiter) {
                    if goal > start {
                        self.ticket.answer((), &[]);
                        return true;
                    }
                    goal += size;
                    barrier.arrive(goal);
                }
                false
            },
        );
    }
}
