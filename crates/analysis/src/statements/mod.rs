//! What does one statement of the source do, with all that it calls?
//!
//! Each question is answered by a walk that enters the callees, so that the answer is in the
//! caller's own terms. A walk gives up at whatever it cannot see through.

mod effort;
mod failures;
mod footprint;
mod frames;
mod harmless;
mod library;

pub use effort::{Cycles, Effort, Estimator};
pub use failures::with_failures_cut;
pub use footprint::{Footprint, Luggage, Reached};
pub use frames::Frame;
pub use harmless::is_harmless;
pub use library::Library;

use parac_ir::{Function, Options, Span, Stmt, Unit, Walk};
use std::cell::Cell;
use std::collections::BTreeMap;

/// The most statements that one walk visits, and that all walks of a unit do.
const LONGEST_WALK: usize = 20_000;
const ALL_WALKS: usize = 2_000_000;

/// The functions that a walk may enter.
pub struct Callees<'a> {
    unit: &'a Unit,
    functions: BTreeMap<&'a str, &'a Function>,
    /// Whether memory may be read as another type than it was written.
    mixes_types: bool,
    steps: Cell<usize>,
    walk_ends: Cell<usize>,
}

impl<'a> Callees<'a> {
    pub fn new(unit: &'a Unit, options: &Options) -> Self {
        let functions = unit.functions.iter().map(|it| (it.name.as_str(), it)).collect();
        let mixes_types = unit.has_aliasing_types || !options.strict_aliasing;
        Self { unit, functions, mixes_types, steps: Cell::new(0), walk_ends: Cell::new(0) }
    }

    pub fn named(&self, name: &str) -> Option<&'a Function> {
        self.functions.get(name).copied()
    }

    /// Whether a statement has a loop, or calls a function that may have one.
    pub fn may_be_heavy(&self, stmt: &Stmt) -> bool {
        stmt.any_stmt(Stmt::is_loop)
            || parac_ir::callees(stmt).into_iter().any(|it| self.named(it).is_some())
    }

    fn start_walk(&self) {
        self.walk_ends.set((self.steps.get() + LONGEST_WALK).min(ALL_WALKS));
    }

    fn step(&self) -> Option<()> {
        (self.steps.get() < self.walk_ends.get()).then(|| self.steps.set(self.steps.get() + 1))
    }
}

/// Whether any thread may run the function, called from here. Recursion is left to other rules.
fn may_enter(callee: &Function, callers: &[&Function]) -> bool {
    callee.inlinable && callee.passing.is_some() && callers.iter().all(|it| it.name != callee.name)
}

/// Finds the IR that a statement of the source became.
pub struct Lowered<'a>(Vec<Entry<'a>>);

struct Entry<'a> {
    stmt: &'a Stmt,
    number: usize,
    around: Option<Span>,
}

impl<'a> Lowered<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut lowered = Self(Vec::new());
        lowered.add(&function.body, None);
        lowered.0.sort_by_key(|it| it.stmt.span.start);
        lowered
    }

    fn add(&mut self, block: &'a [Stmt], around: Option<Span>) {
        for stmt in block {
            self.0.push(Entry { stmt, number: self.0.len(), around });
            stmt.blocks().into_iter().for_each(|inner| self.add(inner, Some(stmt.span)));
        }
    }

    /// The outermost statements within a span, in their order.
    pub fn within(&self, span: Span) -> Vec<&'a Stmt> {
        let is_inside = |it: Span| span.start <= it.start && it.end <= span.end;
        let index = |offset| self.0.partition_point(|it| it.stmt.span.start < offset);
        let mut found = Vec::from_iter(&self.0[index(span.start)..index(span.end)]);
        found.retain(|it| is_inside(it.stmt.span) && !it.around.is_some_and(is_inside));
        found.sort_by_key(|it| it.number);
        found.into_iter().map(|it| it.stmt).collect()
    }
}
