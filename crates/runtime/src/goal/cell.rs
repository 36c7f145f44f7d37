//! Single-assignment cells. A cell is a sluice that opens when its value is in place.

use crate::failure::fail;
use crate::pool::simulator;
use crate::pool::task::{Reason, Task};
use crate::process::message::copy;
use crate::process::sluice;
use crate::protocol::identity::Site;
use crate::protocol::sluice::Sluice;
use crate::protocol::spin::Spin;
use crate::{heap, sanitizer};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// `parac_cell`. A heap reuses its blocks and never unmaps them, so the serial exposes a stale name.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Name {
    place: Option<&'static Cell>,
    serial: u64,
}

pub struct Cell {
    /// 0 once it is freed.
    serial: AtomicU64,
    bound: Sluice,
    value: Spin<Option<Value>>,
}

#[derive(Clone, Copy)]
struct Value {
    data: *mut u8,
    size: usize,
    site: Site,
    element: u32,
}

pub fn new() -> Name {
    let scheduler = Task::current().scheduler;
    let serial = scheduler.agenda.next_serial();
    let cell =
        Cell { serial: AtomicU64::new(serial), bound: Sluice::default(), value: Spin::new(None) };
    Name { place: Some(sanitizer::unseen(|| scheduler.heap.keep(cell))), serial }
}

impl Name {
    fn cell(self, site: Site) -> &'static Cell {
        self.place.filter(|cell| cell.serial.load(Relaxed) == self.serial).unwrap_or_else(|| {
            fail(format_args!("{site}: this cell was freed, or did not come from parac_cell_new"))
        })
    }
}

/// # Safety
/// The data must have this size.
pub unsafe fn bind(name: Name, data: *const u8, size: usize, site: Site) {
    let (task, cell) = (Task::current(), name.cell(site));
    let block = task.scheduler.heap.allocate(size, 1);
    // SAFETY: the block has room.
    unsafe { copy(data, block, size) };
    let value = Value { data: block, size, site, element: task.element };
    let earlier = cell.value.lock().replace(value);
    if let Some(earlier) = earlier {
        fail(format_args!("{site}: this cell is already bound: it was bound at {}", earlier.site));
    }
    sluice::open(&cell.bound);
}

/// # Safety
/// The buffer must have this capacity.
pub unsafe fn read(name: Name, buffer: *mut u8, capacity: usize, site: Site) -> usize {
    let (task, cell) = (Task::current(), name.cell(site));
    let was_bound = cell.bound.is_open();
    sluice::wait_until_open(&cell.bound, task, Reason::Cell, site);
    let Value { data, size, site: bound_at, element } = name.cell(site).value.lock().unwrap();
    if size > capacity {
        fail(format_args!(
            "{site}: value too large: the buffer has {capacity} bytes, \
             but the cell was bound to {size} bytes at {bound_at}"
        ));
    }
    if let Some(simulator) = simulator::running().filter(|_| element != task.element) {
        // A reader that waited has heard from the binder. Any other must ask, and be answered.
        simulator.stall(if was_bound { 2 } else { 0 }, size);
    }
    // SAFETY: `bind` stored this much, and the buffer has room.
    unsafe { copy(data, buffer, size) };
    size
}

pub fn free(name: Name, site: Site) {
    let cell = name.cell(site);
    cell.serial.store(0, Relaxed);
    let value = cell.value.lock().take();
    // SAFETY: `bind` and `new` allocated them, and the serial keeps later calls away.
    unsafe {
        value.inspect(|value| heap::free(value.data));
        heap::discard(cell);
    }
}
