//! Single-assignment cells. A cell is a sluice that opens when its value is in place.

use crate::distant::{self, coherence, deputy};
use crate::failure::fail;
use crate::heap::Heap;
use crate::pool::simulator;
use crate::pool::task::{Reason, Task};
use crate::process::message::{bytes, copy};
use crate::process::sluice;
use crate::protocol::identity::Site;
use crate::protocol::sluice::Sluice;
use crate::protocol::spin::Spin;
use crate::{heap, ranks, sanitizer};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// A serial's bits from here on are the rank that made the cell.
const RANK_SHIFT: u32 = 44;

/// `parac_cell`. A heap reuses its blocks and never unmaps them, so the serial exposes a stale name.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Name {
    place: *const Cell,
    serial: u64,
}

pub struct Cell {
    /// 0 once it is freed.
    serial: AtomicU64,
    pub bound: Sluice,
    value: Spin<Option<Value>>,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub data: &'static [u8],
    pub site: Site,
    element: u32,
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Stale,
    Bound(Site),
}

fn unless_refused<T>(outcome: Result<T, Refusal>, site: Site) -> T {
    outcome.unwrap_or_else(|refusal| match refusal {
        Refusal::Stale => {
            fail(format_args!("{site}: this cell was freed, or did not come from parac_cell_new"))
        }
        Refusal::Bound(earlier) => {
            fail(format_args!("{site}: this cell is already bound: it was bound at {earlier}"))
        }
    })
}

pub fn new() -> Name {
    let scheduler = Task::current().scheduler;
    let serial = u64::from(ranks::rank()) << RANK_SHIFT | scheduler.agenda.next_serial();
    let cell =
        Cell { serial: AtomicU64::new(serial), bound: Sluice::default(), value: Spin::new(None) };
    Name { place: sanitizer::unseen(|| scheduler.heap.keep(cell)), serial }
}

impl Name {
    /// The rank that has it, unless that is this one.
    fn abroad(self) -> Option<u32> {
        Some((self.serial >> RANK_SHIFT) as u32)
            .filter(|&it| it != ranks::rank() && it < ranks::count())
    }

    pub fn cell(self) -> Result<&'static Cell, Refusal> {
        let is_here = self.serial >> RANK_SHIFT == ranks::rank().into();
        // SAFETY: `new` made it on this rank, and its block is still mapped.
        let cell = if is_here { unsafe { self.place.as_ref() } } else { None };
        cell.filter(|cell| cell.serial.load(Relaxed) == self.serial).ok_or(Refusal::Stale)
    }
}

impl Cell {
    /// It must be bound.
    pub fn value(&self) -> Value {
        self.value.lock().unwrap()
    }
}

/// # Safety
/// The data must have this size.
pub unsafe fn bind(name: Name, data: *const u8, size: usize, site: Site) {
    // SAFETY: as above.
    let (task, data) = (Task::current(), unsafe { bytes(data, size) });
    coherence::release();
    let outcome = match name.abroad() {
        Some(rank) => distant::cell::bind(rank, name, data, site),
        None => bind_here(name, data, site, task.element, &task.scheduler.heap),
    };
    unless_refused(outcome, site);
    deputy::attend();
}

pub fn bind_here(
    name: Name,
    data: &[u8],
    site: Site,
    element: u32,
    heap: &Heap,
) -> Result<(), Refusal> {
    let (cell, block) = (name.cell()?, heap.allocate(data.len(), 1));
    // SAFETY: the block has room, and lasts until the cell is freed.
    let data = unsafe {
        copy(data.as_ptr(), block, data.len());
        core::slice::from_raw_parts(block, data.len())
    };
    let mut value = cell.value.lock();
    if let Some(earlier) = *value {
        return Err(Refusal::Bound(earlier.site));
    }
    *value = Some(Value { data, site, element });
    drop(value);
    sanitizer::release(&cell.bound);
    cell.bound.open();
    Ok(())
}

/// # Safety
/// The buffer must have this capacity.
pub unsafe fn read(name: Name, buffer: *mut u8, capacity: usize, site: Site) -> usize {
    let task = Task::current();
    let hand_over = |data: &[u8], bound_at: Site| {
        let size = data.len();
        if size > capacity {
            fail(format_args!(
                "{site}: value too large: the buffer has {capacity} bytes, \
                 but the cell was bound to {size} bytes at {bound_at}"
            ));
        }
        // SAFETY: the buffer has room.
        unsafe { copy(data.as_ptr(), buffer, size) };
        size
    };
    if let Some(rank) = name.abroad() {
        let (bound_at, data) = unless_refused(distant::cell::read(rank, name, task, site), site);
        return hand_over(&data, bound_at);
    }
    let cell = unless_refused(name.cell(), site);
    let was_bound = cell.bound.is_open();
    sluice::wait_until_open(&cell.bound, task, Reason::Cell, site);
    let Value { data, site: bound_at, element } = unless_refused(name.cell(), site).value();
    if let Some(simulator) = simulator::running().filter(|_| element != task.element) {
        // A reader that waited has heard from the binder. Any other must ask, and be answered.
        simulator.stall(if was_bound { 2 } else { 0 }, data.len());
    }
    hand_over(data, bound_at)
}

pub fn free(name: Name, site: Site) {
    let outcome =
        name.abroad().map_or_else(|| free_here(name), |rank| distant::cell::free(rank, name));
    unless_refused(outcome, site);
}

pub fn free_here(name: Name) -> Result<(), Refusal> {
    let cell = name.cell()?;
    cell.serial.store(0, Relaxed);
    let value = cell.value.lock().take();
    // SAFETY: `bind` and `new` allocated them, and the serial keeps later calls away.
    unsafe {
        value.inspect(|value| heap::discard(value.data.as_ptr()));
        heap::discard(cell);
    }
    Ok(())
}
