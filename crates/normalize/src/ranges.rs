//! The values that an integer expression can take.

use crate::recurrence::wraps;
use parac_ir::{BinaryOp, Expr, ExprKind, Options, Scalar, UnaryOp, VarId};
use std::collections::BTreeMap;

/// Both ends are included.
#[derive(Clone, Copy)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn of(scalar: Scalar) -> Self {
        let (low, high) = scalar.range();
        Self { low, high }
    }

    pub fn lies_in(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

/// What is known of the counters.
#[derive(Default)]
pub struct Ranges(BTreeMap<VarId, Range>);

impl Ranges {
    pub fn insert(&mut self, counter: VarId, range: Range) {
        self.0.insert(counter, range);
    }

    pub fn of(&self, expr: &Expr) -> Range {
        let whole = Range::of(expr.ty.scalar);
        self.unwrapped(expr, Self::of).filter(|range| range.lies_in(whole)).unwrap_or(whole)
    }

    /// The range of a bound, in which the guard keeps a `U64` below 2^63.
    pub fn of_bound(&self, bound: &Expr) -> Range {
        let whole = Range::of(bound.ty.scalar);
        match &bound.kind {
            ExprKind::Cast(operand) if operand.ty.scalar == Scalar::U64 => {
                self.of(operand).meet(whole)
            }
            ExprKind::Cast(_) => self.of(bound),
            _ => self.unwrapped(bound, Self::of_bound).unwrap_or(whole),
        }
    }

    /// Reads an integer as the very sum of another, if it is not a constant, and a constant.
    pub fn base_and_offset<'e>(
        &self,
        expr: &'e Expr,
        options: &Options,
    ) -> (Option<&'e Expr>, i128) {
        let whole = Range::of(expr.ty.scalar);
        let fits = || self.unwrapped(expr, Self::of).is_some_and(|range| range.lies_in(whole));
        let (rest, amount) = match &expr.kind {
            ExprKind::Int(value) if fits() => return (None, (*value).into()),
            ExprKind::Cast(operand) if fits() => (operand, 0),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right)
                if !wraps(expr.ty.scalar, options) || fits() =>
            {
                let (None, amount) = self.base_and_offset(right, options) else {
                    return (Some(expr), 0);
                };
                (left, if *op == BinaryOp::Add { amount } else { -amount })
            }
            _ => return (Some(expr), 0),
        };
        let (base, offset) = self.base_and_offset(rest, options);
        (base, offset + amount)
    }

    /// The range that the outermost operation would give if it did not wrap.
    fn unwrapped(&self, expr: &Expr, part: fn(&Self, &Expr) -> Range) -> Option<Range> {
        Some(match &expr.kind {
            ExprKind::Int(value) => Range { low: (*value).into(), high: (*value).into() },
            ExprKind::Var(var) => *self.0.get(var)?,
            ExprKind::Cast(operand) if operand.ty.scalar.is_integer() => part(self, operand),
            ExprKind::Unary(UnaryOp::Neg, operand) => part(self, operand).negated(),
            ExprKind::Binary(op, left, right) if !op.is_comparison() => {
                let (a, b) = (part(self, left), part(self, right));
                let (low, high) = match op {
                    BinaryOp::Add => (a.low + b.low, a.high + b.high),
                    BinaryOp::Sub => (a.low - b.high, a.high - b.low),
                    BinaryOp::Min => (a.low.min(b.low), a.high.min(b.high)),
                    BinaryOp::Max => (a.low.max(b.low), a.high.max(b.high)),
                    _ => return None,
                };
                Range { low, high }
            }
            _ => return None,
        })
    }
}
