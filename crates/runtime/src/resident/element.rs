//! An element's side: it follows the host's orders, and keeps nothing but the data.

use super::cuts::{Loop, Work};
use super::directory::HOST;
use super::link;
use super::mirror;
use super::orders::{Kind, Order, Runner};
use crate::errno::Record;
use crate::failure::fail;
use crate::protocol::spin::Spin;
use crate::ranks::{self, ending, image::Name};
use alloc::vec::Vec;
use core::ptr;
use rustix::mm::{self, Advice, MapFlags, ProtFlags};

struct Element {
    runner: Runner<'static>,
    context: Vec<u64>,
    record: Record,
}

static ELEMENT: Spin<Option<Element>> = Spin::new(None);

#[derive(Clone, Copy)]
struct Orders;

impl ranks::Order for Orders {
    fn carry_out(self, tail: &[u8]) {
        // SAFETY: `order` has sent them.
        follow(&unsafe { link::values_of(tail) });
    }
}

/// For the host.
pub fn order(element: usize, orders: &[Order]) {
    ranks::order(element as u32, Orders, link::bytes_of(orders));
}

fn follow(orders: &[Order]) {
    let mut element = ELEMENT.lock();
    let Element { runner, context, record } = element.get_or_insert_with(|| Element {
        runner: Runner::new(None),
        context: Vec::new(),
        record: Record::keep(),
    });
    runner.follow(orders, |runner, order| {
        let [first, bytes, ..] = order.numbers;
        let place = mirror::local(first, runner.shift).cast();
        match order.kind {
            Kind::Survey => link::send(HOST, &[mirror::zones_in_use()]),
            Kind::Shift => runner.shift = first,
            Kind::Map => {
                let flags = MapFlags::PRIVATE | MapFlags::NORESERVE | MapFlags::FIXED_NOREPLACE;
                // SAFETY: it replaces no other mapping.
                let mapped = unsafe {
                    mm::mmap_anonymous(place, bytes, ProtFlags::READ | ProtFlags::WRITE, flags)
                };
                if mapped != Ok(place) {
                    fail(format_args!(
                        "out of memory: a rank has no room for {bytes} more bytes of its part"
                    ));
                }
            }
            // SAFETY: the pages are the mirror's, and the host has freed them.
            Kind::Discard => _ = unsafe { mm::madvise(place, bytes, Advice::LinuxDontNeed) },
            Kind::Begin => {
                // SAFETY: the host sends these. Both ranks run the same program, which has a loop there.
                let code = unsafe {
                    runner.modes = link::receive(HOST)[0];
                    *context = link::receive(HOST);
                    &*ptr::with_exposed_provenance::<Loop>(link::receive::<Name>(HOST)[0].address())
                };
                ending::note_loop(Some(&code.site));
                (*record, runner.flags, runner.worked) = (Record::keep(), 0, 0);
                runner.work = Some(Work { code, context: context.as_mut_ptr().cast(), record });
            }
            _ => {
                ending::note_loop(None);
                link::send(HOST, &[(runner.flags, runner.worked)]);
                link::send(HOST, &record.last_report());
                link::send(HOST, context);
            }
        }
    });
}
