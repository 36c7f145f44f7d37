//! Turns a `Loop` whose trips can be counted beforehand into a `For`.
//!
//! ```text
//! i = n                 i = n
//! while i > 0:    =>    for c in -i64(n)..0:
//!   work                  i = i32(-c)
//!   i = i - 1             work
//!                         i = i - 1
//!                       i = i32(-Max(-i64(n), 0))
//! ```
//!
//! The old updates stay, so that a `Break` leaves the right values. Otherwise they are dead.

use crate::draft::{Draft, each_stmt_mut, namesake};
use crate::effects::may_trap;
use crate::induction::trips;
use crate::jumps::{before_breaks, holds};
use crate::ranges::{Range, Ranges};
use crate::recurrence::Trip;
use crate::stable::Stores;
use crate::trip_count::{Count, Counter, Exits, Test, Timing};
use crate::variation::Variation;
use parac_ir::{Block, Expr, For, Loop, Options, Span, Stmt, StmtKind, Symbols, Type, VarId, Walk};

/// Leaves the loops inside a new `For` to the next call. Tells whether it changed anything.
pub fn count_outer_loops(draft: &mut Draft) -> bool {
    let Draft { options, symbols, body, ranges, .. } = draft;
    let (variation, stores) = (Variation::of(body), Stores::of(body));
    Counting { options, symbols, ranges, variation, stores }.block(body)
}

/// A loop as `for (;;) { head; if (!condition) break; rest }`.
struct Shape {
    head: Block,
    condition: Expr,
    rest: Block,
}

impl Shape {
    /// A loop with no condition of its own is tested by its last or its first `if … break`.
    fn of(source: &Loop) -> Self {
        let mut head = source.head.clone();
        let mut rest = [source.body.clone(), source.step.clone()].concat();
        let mut condition = source.condition.clone();
        if condition.as_int() == Some(1) {
            if let Some(test) = rest.last().and_then(stays_when) {
                rest.pop();
                head.append(&mut rest);
                condition = test;
            } else if let Some(test) = rest.first().and_then(stays_when) {
                rest.remove(0);
                condition = test;
            }
        }
        Self { head, condition, rest }
    }

    fn timing(&self) -> Timing {
        if self.rest.is_empty() { Timing::AfterTrip } else { Timing::BeforeTrip }
    }

    fn breaks(&self) -> bool {
        holds(&self.head, &StmtKind::Break) || holds(&self.rest, &StmtKind::Break)
    }
}

/// The condition for going on, if all that the statement does is leave the loop.
fn stays_when(stmt: &Stmt) -> Option<Expr> {
    match &stmt.kind {
        StmtKind::Break => Some(Expr::truth(false)),
        StmtKind::If { condition, then, otherwise } => match (&then[..], &otherwise[..]) {
            ([only], []) if only.kind == StmtKind::Break => Some(!condition.clone()),
            _ => None,
        },
        _ => None,
    }
}

struct Counting<'a> {
    options: &'a Options,
    symbols: &'a mut Symbols,
    ranges: &'a mut Ranges,
    variation: Variation,
    stores: Stores,
}

impl Counting<'_> {
    fn block(&mut self, block: &mut Block) -> bool {
        let mut changed = false;
        for mut stmt in std::mem::take(block) {
            if let StmtKind::Loop(source) = &stmt.kind
                && let Some(replacement) = self.convert(Shape::of(source), stmt.span, block)
            {
                block.extend(replacement);
                changed = true;
                continue;
            }
            for inner in stmt.blocks_mut() {
                changed |= self.block(inner);
            }
            block.push(stmt);
        }
        changed
    }

    fn convert(&mut self, shape: Shape, span: Span, before: &[Stmt]) -> Option<Block> {
        if shape.condition.as_int() == Some(0) && !shape.breaks() {
            return Some(shape.head);
        }
        // The head is copied for the test that fails.
        if shape.timing() == Timing::BeforeTrip
            && shape.head.any_stmt(|stmt| stmt.is_loop() || stmt.kind == StmtKind::Break)
        {
            return None;
        }
        let (mut head, mut condition) = (shape.head.clone(), shape.condition.clone());
        self.stores.mark_unreached(&mut condition);
        each_stmt_mut(&mut head, &mut |stmt| {
            if let StmtKind::Assign(_, value) = &mut stmt.kind {
                self.stores.mark_unreached(value);
            }
        });
        let mut trip = Trip::new(self.ranges);
        trip.run(&head);
        let condition = trip.value_of(&condition)?;
        trip.run(&shape.rest);

        let varying = Vec::from_iter(&condition.vars_read() & &trip.assigned());
        let [var] = varying[..] else { return None };
        let step = trip.step(var, self.options)?;
        let tests = Test::all_of(&condition, var)?;
        if shape.timing() == Timing::AfterTrip && shape.breaks() && may_trap(&condition) {
            return None;
        }
        let mut out = Block::new();
        let start = match self.settled_start(var, before) {
            Some(start) => start,
            None => {
                let saved = namesake(self.symbols, var);
                out.push(Stmt::assign(saved, self.symbols.read(var)).at(span));
                self.symbols.read(saved)
            }
        };
        let exits = if shape.breaks() || tests.len() > 1 { Exits::Several } else { Exits::One };
        let (options, variation, ranges) = (self.options, &self.variation, &*self.ranges);
        let timing = shape.timing();
        let counter = Counter { var, start, step, exits, timing, options, variation, ranges };
        let count = counter.count(&tests)?;
        self.build(shape, var, count, span, &mut out);
        Some(out)
    }

    /// The variable's value after these statements, if it can stand in a bound.
    fn settled_start(&self, var: VarId, before: &[Stmt]) -> Option<Expr> {
        let last = before.iter().rfind(|stmt| stmt.vars_assigned().contains(&var))?;
        let StmtKind::Assign(_, mut value) = last.kind.clone() else { return None };
        self.stores.mark_unreached(&mut value);
        self.variation.is_settled(&value).then_some(value)
    }

    fn build(&mut self, shape: Shape, var: VarId, count: Count, span: Span, out: &mut Block) {
        let Count { from, to, step, sign, assumptions } = count;
        let (name, ty) = (self.symbols[var].name.clone(), self.symbols[var].ty);
        let counter = self.symbols.temporary(&name, Type::I64);
        let bounded = Range { low: self.ranges.of(&from).low, high: self.ranges.of(&to).high - 1 };
        let typed = sign.map_or(bounded, |sign| sign.of_range(Range::of(ty.scalar)));
        self.ranges.insert(counter, bounded.meet(typed));
        let set =
            |position| sign.map(|sign| Stmt::assign(var, sign.of(position).cast(ty)).at(span));

        let (breaks, timing) = (shape.breaks(), shape.timing());
        let mut last_test = if timing == Timing::BeforeTrip { shape.head.clone() } else { vec![] };
        let body = set(Expr::index(counter)).into_iter().chain(shape.head).chain(shape.rest);
        let mut it = For { counter, from, to, step, body: body.collect() };
        if !breaks {
            let end = match step {
                1 => it.from.clone().greatest(it.to.clone()),
                _ => it.from.clone() + trips(&it) * Expr::long(step),
            };
            last_test.splice(..0, set(end));
        } else if !last_test.is_empty() {
            let finished = self.symbols.temporary("finished", Type::BOOL);
            out.push(Stmt::assign(finished, Expr::truth(true)).at(span));
            before_breaks(&mut it.body, &Stmt::assign(finished, Expr::truth(false)));
            last_test = vec![Stmt::when(self.symbols.read(finished), last_test).at(span)];
        }
        out.extend(assumptions.into_iter().map(|it| Stmt { span, kind: StmtKind::Assume(it) }));
        out.push(Stmt { span, kind: StmtKind::For(it.into()) });
        out.extend(last_test);
    }
}
