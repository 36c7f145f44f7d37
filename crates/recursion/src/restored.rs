//! A global array in which a search sets a mark, and takes it back.
//!
//! ```c
//! if (!used[c]) { used[c] = 1; count += place(row + 1); used[c] = 0; }
//! ```
//!
//! By induction each call leaves the array as it found it, so a copy serves as well.

use crate::Subject;
use crate::footprint::Root;
use crate::results::jumps;
use parac_ir::goals::{Private, Recursion, Role};
use parac_ir::{
    AccessKind, BinaryOp, Callee, Expr, ExprKind, Scalar, Stmt, StmtKind, UnaryOp, Walk,
};

/// A larger array is not worth copying.
const MOST_BYTES: i64 = 1 << 14;

pub fn plan(subject: &Subject, root: &Root, plan: &mut Recursion) -> Option<()> {
    let Root::Global(_, Some(bytes @ ..=MOST_BYTES)) = *root else { return None };
    let (own, callees) = subject.footprints.all.split_first()?;
    let changes_it = |it: &&crate::footprint::Footprint| {
        it.uses.iter().any(|(other, uses)| {
            uses.changed().is_some() && (other == root || matches!(other, Root::Parameter(_)))
        })
    };
    let transfers = |it: &Expr| matches!(&it.kind, ExprKind::Call(Callee::Transfer(_), all) if own.roots(&all[0]).contains(root));
    (callees.iter().filter(changes_it).count() == 0 && !subject.function.body.any_expr(transfers))
        .then_some(())?;
    Marks { subject, root }.block(&subject.function.body, Vec::new())?;
    plan.extents.push(root.whole(AccessKind::Write)?);
    plan.private.push(Private {
        place: root.place(subject.function)?,
        element: Scalar::U8,
        role: Role::Restored { bytes },
    });
    Some(())
}

struct Marks<'a> {
    subject: &'a Subject<'a>,
    root: &'a Root,
}

/// Without the conversions that keep 0 apart from all else.
fn widened(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(inner)
            if !inner.ty.scalar.is_float()
                && (expr.ty.scalar == Scalar::Bool || inner.ty.bytes() <= expr.ty.bytes()) =>
        {
            widened(inner)
        }
        _ => expr,
    }
}

/// The integer loads that are 0 if an expression has this truth.
fn zeros(expr: &Expr, truth: bool) -> Vec<&Expr> {
    let expr = widened(expr);
    match (&expr.kind, truth) {
        (ExprKind::Load(_), false) if !expr.ty.scalar.is_float() => vec![expr],
        (ExprKind::Unary(UnaryOp::Not, inner), _) if expr.ty.scalar == Scalar::Bool => {
            zeros(inner, !truth)
        }
        (ExprKind::Binary(BinaryOp::And, a, b), true)
        | (ExprKind::Binary(BinaryOp::Or | BinaryOp::BitOr, a, b), false) => {
            [zeros(a, truth), zeros(b, truth)].concat()
        }
        (ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), a, b), _)
            if b.as_int() == Some(0) =>
        {
            zeros(a, truth == (*op == BinaryOp::Ne))
        }
        _ => Vec::new(),
    }
}

/// Whether a value is 0, perhaps by way of the statements before it, as in `a = b = 0`.
fn is_zero(value: &Expr, before: &[Stmt]) -> bool {
    match &widened(value).kind {
        ExprKind::Var(var) => before.iter().rposition(|it| it.vars_assigned().contains(var)).is_some_and(|at| {
            matches!(&before[at].kind, StmtKind::Assign(_, source) if is_zero(source, &before[..at]))
        }),
        ExprKind::Cast(inner) => is_zero(inner, before),
        kind => *kind == ExprKind::Int(0),
    }
}

impl<'a> Marks<'a> {
    fn mark<'s>(&self, stmt: &'s Stmt) -> Option<(&'s Expr, &'s Expr)> {
        let StmtKind::Store { address, value } = &stmt.kind else { return None };
        self.subject.footprints.own().roots(address).contains(self.root).then_some((address, value))
    }

    /// Whether only variables can change an address.
    fn is_steady(&self, address: &Expr) -> bool {
        let footprints = &self.subject.footprints;
        !address.any_expr(|it| match &it.kind {
            ExprKind::Load(from) => !footprints
                .own()
                .exact(from)
                .is_some_and(|it| matches!(it, Root::Global(..)) && !footprints.changes(&it)),
            kind => matches!(kind, ExprKind::Call(..)),
        })
    }

    fn block(&self, block: &'a [Stmt], mut clear: Vec<&'a Expr>) -> Option<()> {
        let mut at = 0;
        while let Some(stmt) = block.get(at) {
            let mut end = at;
            if let Some((address, value)) = self.mark(stmt) {
                end += 1 + block[at + 1..]
                    .iter()
                    .position(|it| it.any_stmt(|it| self.mark(it).is_some()))?;
                let ((again, last), between) = (self.mark(&block[end])?, &block[at..end]);
                let is_undone = again == address
                    && last.ty == value.ty
                    && clear.contains(&&address.clone().load(value.ty))
                    && is_zero(last, &block[..end])
                    && self.is_steady(address)
                    && address.vars_read().is_disjoint(&between.vars_assigned())
                    && !between.any_stmt(|it| jumps(it) || it.kind == StmtKind::Label);
                is_undone.then_some(())?;
            }
            let assigned = block[at..=end].vars_assigned();
            let unchanged = |it: &&Expr| it.vars_read().is_disjoint(&assigned);
            if let StmtKind::If { condition, then, otherwise } = &stmt.kind {
                self.block(then, [clear.clone(), zeros(condition, true)].concat())?;
                self.block(otherwise, [clear.clone(), zeros(condition, false)].concat())?;
                if then.last().is_some_and(jumps) {
                    clear.extend(zeros(condition, false));
                }
                clear.retain(unchanged);
            } else {
                clear.retain(|it| unchanged(it) && !matches!(stmt.kind, StmtKind::Label));
                stmt.blocks().into_iter().try_for_each(|it| self.block(it, clear.clone()))?;
            }
            at = end + 1;
        }
        Some(())
    }
}
