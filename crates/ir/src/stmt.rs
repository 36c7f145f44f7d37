//! Statements: those of the source, and those that parac's own work adds.

use crate::spread::{Reach, Spread};
use crate::{Expr, Span, VarId, Width};

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StmtKind {
    Assign(VarId, Expr),
    Store {
        address: Expr,
        value: Expr,
    },
    /// A call whose result is dropped.
    Evaluate(Expr),
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    Loop(Box<Loop>),
    For(Box<For>),
    /// Jumps to one of the `Label`s in its body, or past it. `Break` leaves it.
    Switch {
        value: Expr,
        body: Block,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    /// May jump to any `Label` of the function.
    Goto,
    /// Control may arrive here from a `Goto` or a `Switch`.
    Label,
    Opaque(Opaque),
    /// Declares the variable-length array that has this address, with an `I64` of bytes.
    Allocate {
        array: Expr,
        bytes: Expr,
    },
    /// PARAC's `parallel`. It ends when the processes that its body creates have.
    Parallel {
        processors: Expr,
        body: Block,
    },
    /// PARAC's `processor`. The body runs later, on copies of the variables that are not common.
    Processor {
        number: Expr,
        body: Block,
    },
    /// PARAC's `lock`, on these addresses.
    Lock {
        places: Vec<Expr>,
        body: Block,
    },
    /// A condition that a rewrite relied on. It becomes a term of the guard, or if it
    /// depends on the data, a reason to undo the region.
    Assume(Expr),

    /// Leaves the region for its original code unless the condition holds. By then nothing
    /// that the user's program could see has changed.
    Require(Expr),
    /// Sets `base` to this many bytes, aligned to 64, that last until the region ends. Leaves
    /// like `Require` if they cannot be had.
    Reserve {
        base: VarId,
        bytes: Expr,
    },
    /// Leaves like `Require` if a written `Touch` of the body overlaps any other. The `I64` is
    /// at least the number of them that run.
    RequireDisjoint {
        count: Expr,
        body: Block,
    },
    /// The region reads, or writes, the bytes from `start` up to `end`.
    Touch {
        start: Expr,
        end: Expr,
        access: crate::AccessKind,
    },
    /// Sets `record` to the address that the body's `StampedMath` calls report to, and leaves
    /// `errno` as the last of them in serial order set it.
    KeepErrno {
        record: VarId,
        body: Block,
    },
    Tasks(Box<Tasks>),
    Wavefront(Box<Wavefront>),
    Split(Box<Split>),
    Spread(Box<Spread>),
    Reach(Box<Reach>),
    /// The same work for several vector widths. The widest that the machine has runs.
    ByWidth(Vec<(Width, Block)>),
    /// A hint that the region will write most of the bytes from `start` up to `end`.
    WillFill {
        start: Expr,
        end: Expr,
    },
    /// Stores those lanes of a vector that are set in the mask, and touches no others.
    MaskedStore {
        address: Expr,
        value: Expr,
        mask: Expr,
    },
}

/// A loop as the source has it: `init; for (;;) { head; if (!condition) break; body; step }`.
/// `Continue` goes to `step`. A `do` loop has a true condition, and its test in `step`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub init: Block,
    pub head: Block,
    pub condition: Expr,
    pub body: Block,
    pub step: Block,
    pub iterations: Iterations,
    /// The offset at which the text of a `for` or a `while` has its condition, or would have.
    pub test_at: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iterations {
    InOrder,
    /// On the word of a `parallel_for`.
    Independent,
}

/// `for (counter = from; counter < to; counter += step)` on `I64`s, with `step` positive and the
/// bounds evaluated once. Nothing else assigns the counter, and it means nothing afterwards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct For {
    pub counter: VarId,
    pub from: Expr,
    pub to: Expr,
    pub step: i64,
    pub body: Block,
}

/// Source that the IR does not model. It may read and write any memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque {
    /// A noun phrase for the user, such as "a volatile access".
    pub what: String,
    /// The variables that it may read or assign.
    pub mentions: Vec<VarId>,
    /// Whether it may hide a `break`, `continue`, `goto`, `return` or label.
    pub jumps: bool,
}

/// Runs the body once for each `index` below `count`, in any order, on any threads.
///
/// The bodies of this and the next two statements work on copies of the variables around them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tasks {
    pub index: VarId,
    /// Below the `Threads` fact, and different among bodies that run at the same time.
    pub worker: VarId,
    pub count: Expr,
    /// How many threads the work is worth. With 1, the caller runs all of it, in order.
    pub threads: Expr,
    pub body: Block,
    /// If this is given, the order is not free.
    pub precedence: Option<Precedence>,
}

/// The order among tasks that are statements of the source. They leave `errno` as those would.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Precedence {
    /// One for each task, the most urgent first.
    pub turns: Vec<Turn>,
    /// Where those statements have a `const` that would keep their results from being assigned.
    pub constants: Vec<u32>,
    /// Where their callees start to fail: calls that wait until all earlier tasks have ended.
    pub failures: Vec<crate::markup::Bytes>,
    /// In a program for ranks, if any of them can leave the host.
    pub itinerary: Option<crate::itinerary::Itinerary>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub task: usize,
    /// A bit for each earlier task that must have ended.
    pub waits: u64,
    pub is_on_caller: bool,
    /// A bit for each earlier task that must be past its checks.
    pub trusts: u64,
    pub checks: Checks,
}

/// Until when a statement may still end the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Checks {
    #[default]
    None,
    /// Until control comes to this offset of a callee's text.
    EndAt(u32),
    Throughout,
}

/// Runs the body for each cell of a grid, after every cell that is above it, left of it or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wavefront {
    pub row: VarId,
    pub column: VarId,
    pub worker: VarId,
    pub rows: Expr,
    pub columns: Expr,
    /// A bit for each column whose cells wait only for the one to their left. The last has none.
    pub free_columns: u64,
    pub threads: Expr,
    pub body: Block,
}

/// The half-open range between two `I64` variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: VarId,
    pub high: VarId,
}

/// Covers a box of (row, column, depth) with smaller boxes, lower ones first, so that as much of
/// it as possible lies in boxes that are `regular`. The parts see their box in the same variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    pub sides: [Interval; 3],
    /// The extent of rows and of columns below which halving is no longer worth it.
    pub least: [Expr; 2],
    /// True of a box only if it is true of every box inside it.
    pub regular: Expr,
    pub on_regular: Block,
    pub on_rest: Block,
}
