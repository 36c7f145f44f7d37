//! Computes induction variables and walking pointers from the counter.
//!
//! ```text
//! for i in 0..n:      =>    p.1 = p
//!   *p = 0                  for i in 0..n:
//!   p = p[1 : 4]              p = p.1[i : 4]
//!                             *p = 0
//!                             p = p[1 : 4]
//!                           p = p.1[Max(0, n) : 4]
//! ```
//!
//! The old updates stay, so that a `Break` leaves the right values. Otherwise they are dead.

use crate::address::Subscript;
use crate::draft::{Draft, namesake, rewrite};
use crate::effects::may_trap;
use crate::jumps::holds;
use crate::recurrence::{Increment, Step, Trip};
use parac_ir::{BinaryOp, Expr, For, Stmt, StmtKind, Type, Walk};

pub fn close_forms(draft: &mut Draft) {
    let Draft { options, symbols, body, ranges, .. } = draft;
    rewrite(body, &mut |mut stmt, out| {
        let mut after = Vec::new();
        if let StmtKind::For(it) = &mut stmt.kind {
            let mut trip = Trip::new(ranges);
            trip.run(&it.body);
            let breaks = holds(&it.body, &StmtKind::Break);
            let done = Progress::at(it, Expr::index(it.counter));
            let all = Progress { distance: trips(it), step: 1 };
            for var in trip.assigned() {
                let Some(mut step) = trip.step(var, options) else { continue };
                let amounts = amounts(&mut step);
                let is_unusable =
                    |amount: &&mut Expr| amount.reads(it.counter) || breaks && may_trap(amount);
                if amounts.iter().any(is_unusable) {
                    continue;
                }
                let start = namesake(symbols, var);
                out.push(Stmt::assign(start, symbols.read(var)).at(stmt.span));
                let current = done.advance(symbols.read(start), &step);
                it.body.insert(0, Stmt::assign(var, current).at(stmt.span));
                if !breaks {
                    skip_when_empty(&mut step, it);
                    let last = all.advance(symbols.read(start), &step);
                    after.push(Stmt::assign(var, last).at(stmt.span));
                }
            }
        }
        out.push(stmt);
        out.append(&mut after);
    });
}

/// How many times the body runs.
pub fn trips(it: &For) -> Expr {
    (it.from.clone().greatest(it.to.clone()) - it.from.clone()).ceil_div(Expr::long(it.step))
}

fn amounts(step: &mut Step) -> Vec<&mut Expr> {
    match step {
        Step::Integer(step) => step.terms.iter_mut().map(|(_, amount)| amount).collect(),
        Step::Pointer(list) => {
            list.iter_mut().flat_map(|it| [&mut it.index, &mut it.stride]).collect()
        }
    }
}

/// A loop that makes no trip never loads its step, nor divides for it.
fn skip_when_empty(step: &mut Step, it: &For) {
    for amount in amounts(step).into_iter().filter(|amount| may_trap(amount)) {
        let runs = it.from.clone().below(it.to.clone());
        *amount = runs.select(amount.clone(), Expr::zero(amount.ty));
    }
}

/// A number of trips, as a multiple of the counter's step.
struct Progress {
    distance: Expr,
    step: i64,
}

impl Progress {
    fn at(it: &For, position: Expr) -> Self {
        Self { distance: position - it.from.clone(), step: it.step }
    }

    /// The amount, times the number of trips.
    fn times(&self, amount: Expr) -> Expr {
        let (distance, ty) = (self.distance.clone(), amount.ty);
        match amount.as_int() {
            Some(amount) if amount >= 0 && amount % self.step == 0 => {
                distance.cast(ty) * Expr::int(ty, amount / self.step)
            }
            _ => distance.floor_div(Expr::long(self.step)).cast(ty) * amount,
        }
    }

    fn advance(&self, start: Expr, step: &Step) -> Expr {
        match step {
            Step::Pointer(subscripts) => {
                subscripts.iter().fold(start, |address, Subscript { index, stride }| {
                    address.element(self.times(index.clone()), stride.clone())
                })
            }
            Step::Integer(increment) => self.add(start, increment, step.constant()),
        }
    }

    /// Works in 64 bits, so that the last cast does all the wrapping of a narrower type.
    fn add(&self, start: Expr, step: &Increment, constant: Option<i64>) -> Expr {
        let is_modular = step.ty.scalar.is_unsigned() || step.wraps && step.ty == Type::I64;
        let wide = if is_modular { Type::U64 } else { Type::I64 };
        let terms = match constant {
            Some(amount) if amount < 0 => vec![(BinaryOp::Sub, -Expr::long(amount))],
            Some(amount) => vec![(BinaryOp::Add, Expr::long(amount))],
            None => step.terms.iter().map(|(op, it)| (*op, it.clone().cast(step.ty))).collect(),
        };
        let sum = terms.into_iter().fold(start.cast(wide), |sum, (op, amount)| {
            sum.binary(op, self.times(amount.cast(wide)))
        });
        sum.cast(step.ty)
    }
}
