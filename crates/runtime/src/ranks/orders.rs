//! Work for an element's main thread, which has nothing else to do but to run processes.

use super::delivery::{Arrival, poll, spin_until};
use super::post::{Message, send};
use crate::pool::task::{Reason, Task};
use crate::protocol::identity::Site;
use crate::protocol::inbox::Waiter;
use crate::protocol::list::lend;
use crate::protocol::spin::Spin;
use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::time::Duration;

/// A time loop comes right back with its next order.
const AFTER_AN_ORDER: Duration = Duration::from_millis(2);

/// A message whose handler may wait, and may use the threads. An element carries out one at a time.
pub trait Order: Copy + 'static {
    fn carry_out(self, tail: &[u8]);
}

#[derive(Clone, Copy)]
struct Queued<O>(O);

struct Desk {
    orders: VecDeque<Box<dyn FnOnce()>>,
    waiter: Option<&'static Waiter>,
}

static DESK: Spin<Desk> = Spin::new(Desk { orders: VecDeque::new(), waiter: None });

/// Like `send`, to an element.
pub fn order(element: u32, order: impl Order, tail: &[u8]) {
    send(element, Queued(order), tail);
}

impl<O: Order> Message for Queued<O> {
    fn arrive(self, arrival: Arrival) {
        let (tail, mut desk) = (arrival.tail.to_vec(), DESK.lock());
        desk.orders.push_back(Box::new(move || self.0.carry_out(&tail)));
        desk.waiter.take().inspect(|waiter| waiter.wake());
    }
}

pub(super) fn serve() -> ! {
    let task = Task::current();
    loop {
        let (mut desk, waiter) = (DESK.lock(), task.waiter());
        let Some(order) = desk.orders.pop_front() else {
            // SAFETY: it is waited for.
            desk.waiter = Some(unsafe { lend(&waiter) });
            drop(desk);
            task.as_bystander(|| task.wait(&waiter, Reason::Orders, Site::UNKNOWN));
            continue;
        };
        drop(desk);
        order();
        spin_until(AFTER_AN_ORDER, &mut || {
            poll();
            !DESK.lock().orders.is_empty() || task.scheduler.has_other_work()
        });
    }
}
