//! What does one trip round a loop do to its integers and pointers?

use crate::address::{self, Subscript};
use crate::effects::{is_repeatable, size};
use crate::ranges::Ranges;
use crate::simplify::simplify;
use parac_ir::{BinaryOp, Expr, ExprKind, Options, Scalar, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// The most nodes in a value that is followed.
const LARGEST_VALUE: usize = 128;

/// The variables assigned so far in a trip, in terms of the values at its top where that is known.
#[derive(Clone)]
pub struct Trip<'a> {
    ranges: &'a Ranges,
    values: BTreeMap<VarId, Option<Expr>>,
}

impl<'a> Trip<'a> {
    pub fn new(ranges: &'a Ranges) -> Self {
        Self { ranges, values: BTreeMap::new() }
    }

    pub fn run(&mut self, block: &[Stmt]) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Assign(var, value) if !value.ty.scalar.is_float() => {
                    self.values.insert(*var, self.value_of(value));
                }
                StmtKind::If { then, otherwise, .. } => {
                    let mut taken = self.clone();
                    taken.run(then);
                    self.run(otherwise);
                    for var in stmt.vars_assigned() {
                        if self.values.get(&var) != taken.values.get(&var) {
                            self.values.insert(var, None);
                        }
                    }
                }
                _ => self.values.extend(stmt.vars_assigned().into_iter().map(|var| (var, None))),
            }
        }
    }

    pub fn value_of(&self, expr: &Expr) -> Option<Expr> {
        let is_lost = |var| self.values.get(&var) == Some(&None);
        if !is_repeatable(expr) || expr.any_expr(|part| part.as_var().is_some_and(is_lost)) {
            return None;
        }
        let mut value = expr.clone();
        value.replace(&mut |part| self.values.get(&part.as_var()?)?.clone());
        simplify(&mut value, self.ranges);
        (size(&value) <= LARGEST_VALUE).then_some(value)
    }

    pub fn assigned(&self) -> BTreeSet<VarId> {
        self.values.keys().copied().collect()
    }

    /// Whether the expression has one value in all trips.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        !expr.any_expr(|part| part.as_var().is_some_and(|var| self.values.contains_key(&var)))
    }

    /// How the variable changes, if it does so by the same amount in every trip.
    pub fn step(&self, var: VarId, options: &Options) -> Option<Step> {
        let value = self.values.get(&var)?.as_ref()?;
        if value.ty == Type::PTR {
            let (root, subscripts) = address::split(value);
            let is_fixed =
                |it: &Subscript| self.is_invariant(&it.index) && self.is_invariant(&it.stride);
            let walks = root.as_var() == Some(var) && subscripts.iter().all(is_fixed);
            return walks.then_some(Step::Pointer(subscripts));
        }
        let mut step = Increment { ty: value.ty, terms: Vec::new(), wraps: false };
        let mut rest = value;
        while rest.as_var() != Some(var) {
            if !rest.ty.scalar.is_integer() || rest.ty.bytes() < value.ty.bytes() {
                return None;
            }
            step.wraps |= rest.ty != value.ty || wraps(rest.ty.scalar, options);
            rest = match &rest.kind {
                ExprKind::Cast(operand) => operand,
                _ => {
                    let (operand, op, amount) = split_offset(rest, |it| self.is_invariant(it))?;
                    step.terms.push((op, amount.clone()));
                    operand
                }
            };
        }
        value.ty.scalar.is_integer().then_some(Step::Integer(step))
    }
}

/// Whether overflow in this type is defined.
pub fn wraps(scalar: Scalar, options: &Options) -> bool {
    scalar.is_unsigned() || options.signed_wraps
}

/// Reads a sum or difference as an operand, and a fixed amount that is added or subtracted.
pub fn split_offset(
    expr: &Expr,
    is_fixed: impl Fn(&Expr) -> bool,
) -> Option<(&Expr, BinaryOp, &Expr)> {
    match &expr.kind {
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) if is_fixed(b) => {
            Some((a, *op, b))
        }
        ExprKind::Binary(BinaryOp::Add, a, b) if is_fixed(a) => Some((b, BinaryOp::Add, a)),
        _ => None,
    }
}

pub enum Step {
    Integer(Increment),
    Pointer(Vec<Subscript>),
}

pub struct Increment {
    pub ty: Type,
    /// Each amount is added or subtracted.
    pub terms: Vec<(BinaryOp, Expr)>,
    /// Whether the variable may pass the end of its type in a valid program.
    pub wraps: bool,
}

impl Step {
    /// In bytes, for a pointer.
    pub fn constant(&self) -> Option<i64> {
        let step = match self {
            Self::Pointer(subscripts) => return address::constant_bytes(subscripts),
            Self::Integer(step) => step,
        };
        let sum = step.terms.iter().fold(Expr::long(0), |sum, (op, amount)| {
            sum.binary(*op, amount.clone().cast(Type::I64))
        });
        let signed = if step.wraps { Scalar::signed(step.ty.bytes()) } else { Scalar::I64 };
        Some(signed.wrap(sum.as_int()?))
    }
}
