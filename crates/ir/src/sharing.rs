//! What the memory model asks of one PARAC file. The analysis decides it, and emit spells it.

use crate::clauses::Ownership;
use crate::markup::{Bytes, Tie, VariableId};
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
    /// Only in a build for ranks.
    pub residences: Option<Residences>,
}

/// Where processes and goals can run. Each is listed by the offset of its keyword.
#[derive(Clone, Debug, Default)]
pub struct Residences {
    pub travellers: BTreeMap<u32, Result<Luggage, Anchor>>,
    /// For each `parallel` that is spread over the ranks, the processors that stay on the host.
    pub spread: BTreeMap<u32, Vec<Bytes>>,
    /// None in a file that has nothing to do with objects.
    pub methods: Option<Vec<Method>>,
}

#[derive(Clone, Debug)]
pub struct Method {
    /// An index into the markup's routines.
    pub routine: usize,
    pub luggage: Result<Luggage, Anchor>,
}

/// What a process or a goal needs on another rank.
#[derive(Clone, Debug, Default)]
pub struct Luggage {
    pub variables: BTreeMap<VariableId, Shared>,
    /// Whether it uses its processor's mailbox, barrier or interrupts.
    pub is_attached: bool,
    /// The text that it may run.
    pub texts: Vec<Bytes>,
}

#[derive(Clone, Debug, Default)]
pub struct Shared {
    pub usage: Usage,
    pub glue: Glue,
}

/// Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// It does not change while the process lives.
    #[default]
    Steady,
    Read,
    Written,
}

/// Which of a variable's bytes form one number: for each word, those that continue the one before.
#[derive(Clone, Debug, Default)]
pub struct Glue {
    /// Those that are missing are 0.
    pub words: Vec<u8>,
    /// In words.
    pub period: i64,
}

/// Why a process or a goal cannot go to another rank, and where the text shows it.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub at: u32,
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub enum Cause {
    Spins,
    Tie(Tie),
    /// Its name is empty for a call through a pointer.
    Call(String),
    Variable(String, Flaw),
    PointerArgument,
    /// It creates a process that cannot leave.
    Creates,
    /// A process of its `parallel` cannot leave, and may be on any processor.
    Neighbour,
    InheritedHandler,
    /// Its `parallel` is opened by a process.
    Nested,
    Locale,
}

#[derive(Clone, Copy, Debug)]
pub enum Flaw {
    Pointer,
    Volatile,
    ThreadLocal,
    Static,
    UnknownSize,
    /// It is written, and too large a record to tell its numbers apart.
    Irregular,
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
