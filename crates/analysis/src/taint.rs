//! Can a region go on after it has skipped a store? It can if the wrong values steer nothing: no
//! address, no loop and no division of integers.

use crate::poly::{Poly, array_of};
use crate::product::stored_addresses;
use parac_ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeSet;

/// Whether wrong values in the arrays with these bases can only lead to other wrong values.
pub(crate) fn steers_nothing(body: &[Stmt], bases: &BTreeSet<Expr>) -> bool {
    let is_own = |address: &Expr| bases.contains(Poly::of_address(address).0);
    // Where they are stored elsewhere too, any floating-point memory may be wrong.
    let stored = stored_addresses(body);
    let mut with_floats = BTreeSet::from_iter(bases.iter().map(array_of));
    with_floats.extend(stored.iter().filter(|it| it.1.scalar.is_float()).map(|it| array_of(&it.0)));
    let is_any_float =
        |address: &Expr, ty: Type| ty.scalar.is_float() || with_floats.contains(array_of(address));
    Taint::spread(body, &|address, _| is_own(address)).is_harmless(body)
        || Taint::spread(body, &is_any_float).is_harmless(body)
}

struct Taint<'a> {
    /// The memory that may be wrong, by its address and type.
    is_in: &'a dyn Fn(&Expr, Type) -> bool,
    vars: BTreeSet<VarId>,
}

impl<'a> Taint<'a> {
    fn spread(body: &[Stmt], is_in: &'a dyn Fn(&Expr, Type) -> bool) -> Self {
        let (mut taint, mut known) = (Self { is_in, vars: BTreeSet::new() }, None);
        while known.replace(taint.vars.len()) != Some(taint.vars.len()) {
            body.each_stmt(&mut |stmt| {
                if !stmt.is_loop() && stmt.exprs().into_iter().any(|it| taint.reaches(it)) {
                    taint.vars.extend(stmt.vars_assigned());
                }
            });
        }
        taint
    }

    fn reaches(&self, value: &Expr) -> bool {
        !value.vars_read().is_disjoint(&self.vars)
            || value.any_expr(
                |it| matches!(&it.kind, ExprKind::Load(from) if (self.is_in)(from, it.ty)),
            )
    }

    fn steers(&self, part: &Expr) -> bool {
        match &part.kind {
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => {
                part.ty.scalar.is_integer() && self.reaches(part)
            }
            ExprKind::Load(address) | ExprKind::StableLoad(address) => self.reaches(address),
            ExprKind::Select { condition: first, .. }
            | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => self.reaches(first),
            _ => false,
        }
    }

    fn is_harmless(&self, body: &[Stmt]) -> bool {
        !body.any_stmt(|stmt| match &stmt.kind {
            StmtKind::Store { address, value } if (self.is_in)(address, value.ty) => {
                self.reaches(address) || value.any_expr(|it| self.steers(it))
            }
            StmtKind::Assign(_, value) => value.any_expr(|it| self.steers(it)),
            StmtKind::If { condition, then, otherwise }
                if then.iter().chain(otherwise).all(is_arithmetic) =>
            {
                condition.any_expr(|it| self.steers(it))
            }
            _ => stmt.exprs().into_iter().any(|it| self.reaches(it)),
        })
    }
}

/// Whether it computes a variable from variables, in floating point, which no values make fail.
fn is_arithmetic(stmt: &Stmt) -> bool {
    let is_other = |it: &Expr| {
        !it.ty.scalar.is_float() || matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_))
    };
    matches!(&stmt.kind, StmtKind::Assign(_, value) if !value.any_expr(is_other))
}
