//! The shape of a source loop whose test compares a variable that goes in equal steps with a value
//! that the loop leaves alone.

use crate::liveness::Live;
use parac_ir::{BinaryOp, Expr, ExprKind, Loop, StmtKind, VarId, Walk};

pub struct Stepping<'a> {
    pub counter: VarId,
    pub bound: &'a Expr,
    pub includes_bound: bool,
    /// Above 0.
    pub step: i64,
    pub ascends: bool,
}

pub fn uncast(mut expr: &Expr) -> &Expr {
    while let ExprKind::Cast(inner) = &expr.kind {
        expr = inner;
    }
    expr
}

impl<'a> Stepping<'a> {
    /// The loop's trips assign the variables in `changed`.
    pub fn of(it: &'a Loop, changed: &Live) -> Option<Self> {
        let ExprKind::Binary(test, a, b) = &uncast(&it.condition).kind else { return None };
        let (a, bound) = if b.vars_read().is_disjoint(changed) { (a, b) } else { (b, a) };
        (test.is_comparison() && bound.vars_read().is_disjoint(changed)).then_some(())?;
        let assigned_to = |var| {
            let mut all = it.head.iter().chain(&it.body).chain(&it.step);
            all.find_map(move |stmt| match &stmt.kind {
                StmtKind::Assign(own, value) if *own == var => Some(uncast(value)),
                _ => None,
            })
        };
        // `while (n--)` tests a copy.
        let original = |expr: &Expr| {
            let var = uncast(expr).as_var()?;
            Some(assigned_to(var).and_then(Expr::as_var).unwrap_or(var))
        };
        let counter = original(a)?;
        let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), old, by) =
            &assigned_to(counter)?.kind
        else {
            return None;
        };
        let step = uncast(by).as_int().filter(|&it| it > 0 && original(old) == Some(counter))?;
        let includes_bound = matches!(test, BinaryOp::Le | BinaryOp::Ge);
        Some(Self { counter, bound, includes_bound, step, ascends: *op == BinaryOp::Add })
    }
}
