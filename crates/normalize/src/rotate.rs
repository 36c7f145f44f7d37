//! Unrolls a loop that rotates buffers by its period, so that each copy names fixed ones.
//!
//! ```text
//! for t in 0..n:        =>    for q in 0..FloorDiv(n + 1, 2):
//!   sweep(u, v)                 sweep(u.1, v.1)
//!   swap(u, v)                  if 2 * q + 1 < n: sweep(v.1, u.1)
//!                             u = Max(0, n) % 2 == 1 ? v.1 : u.1
//! ```
//!
//! The same goes for an index that flips, and for `t % 2` where it chooses a pointer.

use crate::draft::{Draft, copy_of_trip, namesake};
use crate::effects::{may_trap, size};
use crate::induction::trips;
use crate::jumps::holds;
use crate::ranges::Ranges;
use crate::recurrence::Trip;
use crate::simplify::simplify;
use crate::variation::Variation;
use parac_analysis::liveness::{Live, live_before};
use parac_ir::{BinaryOp, Block, Expr, ExprKind, For, Span, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeMap;

/// Six lets a pair and a triple rotate together.
const PERIODS: [usize; 4] = [2, 3, 4, 6];

/// Tells whether it unrolled any.
pub fn unroll_periods(draft: &mut Draft) -> bool {
    let variation = Variation::of(&draft.body);
    let mut body = std::mem::take(&mut draft.body);
    let changed = Rotation { draft, variation }.block(&mut body, None);
    draft.body = body;
    changed
}

/// The value of each variable at the top of one trip.
type Phase = BTreeMap<VarId, Expr>;

struct Rotation<'d, 'a> {
    draft: &'d mut Draft<'a>,
    variation: Variation,
}

impl Rotation<'_, '_> {
    /// `carried` holds what the loops around the block pass from trip to trip, if there are any.
    fn block(&mut self, block: &mut Block, carried: Option<&Live>) -> bool {
        let mut changed = false;
        for mut stmt in std::mem::take(block) {
            if let StmtKind::For(it) = &stmt.kind
                && let Some(phases) = self.phases(it, block, carried)
            {
                self.unroll(it, phases, stmt.span, block);
                changed = true;
                continue;
            }
            let inside = stmt.is_loop().then(|| {
                let live = stmt.blocks().into_iter().flat_map(|it| live_before(it, &Live::new()));
                &live.collect::<Live>() & &stmt.vars_assigned()
            });
            for inner in stmt.blocks_mut() {
                changed |= self.block(inner, inside.as_ref().or(carried));
            }
            block.push(stmt);
        }
        changed
    }

    /// One period of the loop, in terms of the values before it.
    fn phases(&self, it: &For, before: &[Stmt], carried: Option<&Live>) -> Option<Vec<Phase>> {
        let is_time_loop = it.body.any_stmt(Stmt::is_loop)
            && !holds(&it.body, &StmtKind::Break)
            && [&it.from, &it.to].iter().all(|bound| self.variation.is_affine(bound));
        is_time_loop.then_some(())?;
        let mut trip = Trip::new(&self.draft.ranges);
        trip.run(&it.body);
        let mut vars = &live_before(&it.body, &Live::new()) & &trip.assigned();
        vars.retain(|var| carried.is_none_or(|carried| !carried.contains(var)));
        let next = |var| Some((var, trip.value_of(&self.draft.symbols.read(var))?));
        let mut next: Phase = vars.into_iter().filter_map(next).collect();
        next.retain(|_, value| !value.reads(it.counter));

        let mut phases: Vec<Phase> =
            vec![next.keys().map(|&var| (var, self.start(var, before, carried))).collect()];
        let mut best = (0, Vec::new());
        for period in PERIODS {
            while phases.len() <= period {
                phases.push(advance(&next, &phases[phases.len() - 1], &self.draft.ranges));
            }
            let periodic = returning(&next, &phases[0], &phases[period], &trip.assigned());
            let moving = periodic.iter().filter(|var| phases[1].get(var) != phases[0].get(var));
            let gain = moving.count() + self.pointer_choices(it, period);
            if gain > best.0 {
                let mut cycle = phases[..period].to_vec();
                cycle.iter_mut().for_each(|phase| phase.retain(|var, _| periodic.contains(var)));
                best = (gain, cycle);
            }
        }
        (best.0 > 0).then_some(best.1)
    }

    /// The constant that a variable is known or likely to start from, or else the variable.
    fn start(&self, var: VarId, before: &[Stmt], carried: Option<&Live>) -> Expr {
        let likely = self.draft.likely_inputs.get(&var).filter(|_| carried.is_none());
        let constant = constant_after(before, var).or(likely);
        constant.cloned().unwrap_or_else(|| self.draft.symbols.read(var))
    }

    /// How many parts of the addresses of pointers become constants with this period.
    fn pointer_choices(&self, it: &For, period: usize) -> usize {
        let mut choices = 0;
        it.body.each_expr(&mut |expr| {
            if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &expr.kind
                && expr.ty == Type::PTR
            {
                let is_choice = |part: &Expr| self.residue(part, it, period, 0).is_some();
                choices += usize::from(address.any_expr(is_choice));
            }
        });
        choices
    }

    /// The value in one phase of `(counter + c) % m` or of `(counter + c) & (m - 1)`.
    fn residue(&self, expr: &Expr, it: &For, period: usize, phase: i64) -> Option<Expr> {
        let ExprKind::Binary(op, left, right) = &expr.kind else { return None };
        let (base, offset) = self.draft.ranges.base_and_offset(left, self.draft.options);
        let first = i128::from(it.from.as_int()?) + offset;
        let modulus = match (op, right.as_int()?) {
            (BinaryOp::Rem, modulus @ 2..) if first >= 0 => modulus,
            (BinaryOp::BitAnd, mask @ (1 | 3)) => mask + 1,
            _ => return None,
        };
        let value = (first + i128::from(phase) * i128::from(it.step)).rem_euclid(modulus.into());
        (base?.as_var() == Some(it.counter) && period as i64 % modulus == 0)
            .then(|| Expr::int(expr.ty, value as i64))
    }

    fn unroll(&mut self, it: &For, mut phases: Vec<Phase>, span: Span, out: &mut Block) {
        let mut saved = Phase::new();
        for (&var, start) in &phases[0] {
            let current = self.draft.symbols.read(var);
            if *start == current {
                let copy = namesake(&mut self.draft.symbols, var);
                saved.insert(var, self.draft.symbols.read(copy));
                out.push(Stmt::assign(copy, current).at(span));
            } else if constant_after(out, var).is_none() {
                out.push(Stmt { span, kind: StmtKind::Assume(current.equals(start.clone())) });
            }
        }
        for value in phases.iter_mut().flat_map(Phase::values_mut) {
            value.replace(&mut |part| saved.get(&part.as_var()?).cloned());
        }

        let (period, step) = (Expr::long(phases.len() as i64), Expr::long(it.step));
        let round = namesake(&mut self.draft.symbols, it.counter);
        let mut body = Block::new();
        for (at, phase) in (0..).zip(&phases) {
            let done = period.clone() * Expr::index(round) + Expr::long(at);
            let position = it.from.clone() + done * step.clone();
            let mut trip = it.clone();
            trip.body.replace(&mut |part| self.residue(part, it, phases.len(), at));
            let mut copy = copy_of_trip(self.draft, &trip, &position);
            let values = phase.iter().map(|(var, value)| Stmt::assign(*var, value.clone()));
            copy.splice(..0, values.map(|stmt| stmt.at(span)));
            let runs = if at == 0 { Expr::truth(true) } else { position.below(it.to.clone()) };
            body.push(Stmt::when(runs, copy).at(span));
        }
        let rounds = (it.to.clone() - it.from.clone()).ceil_div(period.clone() * step);
        out.push(Stmt::counted(round, Expr::long(0), rounds, 1, body).at(span));

        let last = trips(it).binary(BinaryOp::Rem, period);
        for (var, start) in &phases[0] {
            let value = (1..).zip(&phases[1..]).fold(start.clone(), |other, (at, phase)| {
                last.clone().equals(Expr::long(at)).select(phase[var].clone(), other)
            });
            out.push(Stmt::assign(*var, value).at(span));
        }
    }
}

fn constant_after(block: &[Stmt], var: VarId) -> Option<&Expr> {
    match &block.iter().rfind(|stmt| stmt.vars_assigned().contains(&var))?.kind {
        StmtKind::Assign(_, value) if value.as_int().is_some() => Some(value),
        _ => None,
    }
}

/// The next phase. It leaves out a value that has grown, or that needs one that was left out.
fn advance(next: &Phase, phase: &Phase, ranges: &Ranges) -> Phase {
    const LARGEST_VALUE: usize = 8;
    let values = next.iter().filter_map(|(var, value)| {
        let is_lost = |read: &VarId| next.contains_key(read) && !phase.contains_key(read);
        (!value.vars_read().iter().any(is_lost)).then_some(())?;
        let mut value = value.clone();
        value.replace(&mut |part| phase.get(&part.as_var()?).cloned());
        simplify(&mut value, ranges);
        (size(&value) <= LARGEST_VALUE && !may_trap(&value)).then_some((*var, value))
    });
    values.collect()
}

/// The variables that are back at their first values, as is all that they are computed from.
fn returning(next: &Phase, first: &Phase, last: &Phase, assigned: &Live) -> Live {
    let mut vars: Live = next.keys().copied().filter(|it| last.get(it) == first.get(it)).collect();
    while let Some(&open) =
        vars.iter().find(|var| !(&next[var].vars_read() & assigned).is_subset(&vars))
    {
        vars.remove(&open);
    }
    vars
}
