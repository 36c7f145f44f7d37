//! How does a value change while the region runs?

use crate::effects::is_repeatable;
use parac_ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, UnaryOp, VarId, Walk};
use std::collections::BTreeSet;

pub struct Variation {
    invariants: BTreeSet<VarId>,
    counters: BTreeSet<VarId>,
}

impl Variation {
    pub fn of(body: &[Stmt]) -> Self {
        let mut counters = BTreeSet::new();
        body.each_stmt(&mut |stmt| {
            if let StmtKind::For(it) = &stmt.kind {
                counters.insert(it.counter);
            }
        });
        Self { invariants: &body.vars_read() - &body.vars_assigned(), counters }
    }

    /// Whether the value is the same throughout the region.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        is_repeatable(expr) && expr.vars_read().is_subset(&self.invariants)
    }

    /// Whether the value depends only on counters and invariants.
    pub fn is_settled(&self, expr: &Expr) -> bool {
        let varies = |var| !self.invariants.contains(&var) && !self.counters.contains(&var);
        is_repeatable(expr) && !expr.any_expr(|part| part.as_var().is_some_and(varies))
    }

    /// Whether the iterations in which a condition holds are known before the region runs.
    pub fn is_decidable(&self, condition: &Expr) -> bool {
        let operands = condition.operands();
        match &condition.kind {
            _ if self.is_invariant(condition) => true,
            ExprKind::Unary(UnaryOp::Not, _)
            | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                operands.into_iter().all(|it| self.is_decidable(it))
            }
            ExprKind::Binary(..) => operands.into_iter().all(|it| self.is_quasi_affine(it)),
            _ => false,
        }
    }

    /// Affine, but for divisions by constants.
    fn is_quasi_affine(&self, expr: &Expr) -> bool {
        use BinaryOp::{BitAnd, Div, Rem, Shr};
        match &expr.kind {
            _ if !expr.ty.scalar.is_integer() => false,
            ExprKind::Binary(op @ (Div | Rem | Shr | BitAnd), left, right)
                if right.as_int().is_some_and(|it| {
                    it > 0 && (*op != BitAnd || it & it.wrapping_add(1) == 0)
                }) =>
            {
                self.is_quasi_affine(left)
            }
            _ => self.is_affine(expr),
        }
    }

    /// Whether a guard can decide facts about the value for all iterations at once.
    pub fn is_affine(&self, expr: &Expr) -> bool {
        use BinaryOp::{Add, Max, Min, Mul, Sub};
        let linear = match &expr.kind {
            ExprKind::Var(var) if self.counters.contains(var) => return true,
            ExprKind::Cast(operand) => operand.ty.scalar.is_integer(),
            ExprKind::Unary(UnaryOp::Neg, _) | ExprKind::Binary(Add | Sub | Min | Max, ..) => true,
            ExprKind::Binary(Mul, a, b) => a.as_int().or(b.as_int()).is_some(),
            _ => false,
        };
        if linear && expr.ty.scalar.is_integer() {
            expr.operands().into_iter().all(|operand| self.is_affine(operand))
        } else {
            self.is_invariant(expr)
        }
    }
}
