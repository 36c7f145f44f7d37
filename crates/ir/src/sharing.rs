//! What the memory model asks of one PARAC file. The analysis decides it, and emit spells it.

use crate::clauses::Ownership;
use crate::markup::{Bytes, VariableId};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Sharing {
    /// For each construct that is outlined, by the offset of its keyword.
    pub bodies: BTreeMap<u32, Body>,
    /// For each of the markup's loops.
    pub duties: Vec<Duty>,
    /// The loops, as indexes, that touch common words as plain memory and publish at their ends.
    pub fenced: BTreeSet<usize>,
    /// The accesses, as indexes, that acquire or release.
    pub atomic: BTreeSet<usize>,
    /// The blocks, by their first offsets, that nothing leaves before its goals have ended.
    pub joined: BTreeMap<u32, Bytes>,
    /// The functions that spawn and wait for nothing but those goals, by name.
    pub never_waiting: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Globals that are absent are used where they are.
    pub captures: BTreeMap<VariableId, Capture>,
    /// Whether it may wait, or ask the runtime which process it is.
    pub may_wait: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    /// The body has a scalar of its own.
    Value,
    /// The body has an aggregate of its own, on the heap.
    Copy,
    /// The body uses its creator's variable.
    Address,
    /// A clause of the `parallel_for` gives each iteration one of its own.
    Listed(Ownership),
}

impl Capture {
    /// Whether the body reaches the variable through a pointer.
    pub fn is_indirect(self) -> bool {
        matches!(self, Self::Copy | Self::Address)
    }
}

/// What a loop does for others at each iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    Nothing,
    /// Runs interrupt handlers.
    Poll,
    /// Also lets other processes run now and then, since its exit depends on them.
    Share,
    /// Lets them run at once, since it does nothing but wait.
    Spin,
}
