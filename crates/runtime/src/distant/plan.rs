//! What the compiler says of each process and goal that may run on another rank. See `processes.h`.

use crate::process::creation::Body;
use crate::ranks::image::Name;
use crate::ranks::{self, Once};
use alloc::alloc::{alloc_zeroed, dealloc};
use alloc::collections::BTreeMap;
use core::alloc::Layout;
use core::slice;

/// In the order of `processes.h`. From `Steady` on, each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(i64)]
#[allow(dead_code, reason = "generated code makes them")]
pub enum Use {
    Copied,
    Steady,
    Read,
    Written,
}

#[repr(C)]
pub struct Datum {
    global: usize,
    bytes: usize,
    slot: usize,
    pub usage: Use,
    pub glue: Glue,
}

/// Which bytes form one number. Two ranks may store to an integer at once, and one store must win.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Glue {
    /// For each word, the bytes that continue the one before.
    words: *const u8,
    length: usize,
    period: usize,
}

#[repr(C)]
pub struct Plan {
    body: usize,
    data: *const Datum,
    count: usize,
    pub call_bytes: usize,
    pub result_bytes: usize,
    /// Whether it uses its processor's mailbox, barrier or interrupts.
    is_attached: i64,
}

static PLANS: Once<BTreeMap<usize, &'static Plan>> = Once::new();

/// Returns whether there are any. One that names what a shared library defines is left out.
pub fn collect() -> bool {
    let (start, end) = ranks::plans();
    let count = (end.addr() - start.addr()) / size_of::<Plan>();
    // SAFETY: the linker has put the plans end to end.
    let all = (0..count).map(|index| unsafe { &*start.cast::<Plan>().add(index) });
    let is_named = |datum: &Datum| datum.global == 0 || datum.name().is_some();
    let mut plans = BTreeMap::new();
    for plan in all.filter(|plan| plan.data().iter().all(is_named)) {
        plans.insert(plan.body, plan);
        if plan.data().iter().any(|it| it.usage > Use::Steady) {
            super::original::expect_changes();
        }
    }
    PLANS.set(plans);
    !PLANS.get().is_empty()
}

impl Plan {
    pub fn of(body: Body) -> Option<&'static Self> {
        PLANS.get().get(&(body as usize)).copied()
    }

    pub fn data(&self) -> &'static [Datum] {
        // SAFETY: it is a static array of this length, unless that is 0.
        if self.count == 0 { &[] } else { unsafe { slice::from_raw_parts(self.data, self.count) } }
    }

    pub fn is_attached(&self) -> bool {
        self.is_attached != 0
    }
}

impl Datum {
    /// None for a variable that a process gets from its creator.
    pub fn name(&self) -> Option<Name> {
        Name::of(self.global)
    }

    /// The slot of the process's environment that points to it.
    pub fn slot(&self) -> Option<usize> {
        (self.global == 0).then_some(self.slot)
    }

    pub fn bytes(&self, environment: &[usize]) -> usize {
        if self.global == 0 { environment[self.bytes] } else { self.bytes }
    }
}

impl Glue {
    /// Widens a set of a word's bytes to whole numbers.
    pub fn widen(self, word: usize, mut bytes: u8) -> u8 {
        let Some(index) = word.checked_rem(self.period).filter(|&it| it < self.length) else {
            return bytes;
        };
        // SAFETY: it is a static array of this length.
        let glue = unsafe { *self.words.add(index) };
        loop {
            let wider = bytes | (bytes << 1) & glue | (bytes & glue) >> 1;
            if wider == bytes {
                return bytes;
            }
            bytes = wider;
        }
    }
}

/// Zeroed memory that stands in for some on another rank.
pub struct StandIn {
    pub start: *mut u8,
    layout: Layout,
}

/// All the alignment that a variable at this address can have been given.
pub fn alignment_of(address: usize) -> usize {
    const MOST: usize = 4096;
    1 << (address | MOST).trailing_zeros()
}

impl StandIn {
    pub fn new(original: usize, bytes: usize) -> Self {
        let layout = Layout::from_size_align(bytes.max(1), alignment_of(original)).unwrap();
        // SAFETY: the size is not 0, and the runtime's heap ends the run rather than give null.
        Self { start: unsafe { alloc_zeroed(layout) }, layout }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it so.
        unsafe { dealloc(self.start, self.layout) }
    }
}
