//! Proves that a function does nothing with its calls' results but add each, once, to its own.
//!
//! ```c
//! long count = sort(a, lo, mid);  count += sort(a, mid, hi);  return count + merge(a, lo, mid, hi);
//! ```
//!
//! A call that becomes a goal can then give 0, and its result be added after the last join.

use crate::calls::{arguments, recurses};
use parac_ir::{BinaryOp, Expr, ExprKind, Function, Stmt, StmtKind, VarId, Walk};
use std::collections::BTreeSet;

pub fn are_only_added(function: &Function) -> bool {
    let mut result = None;
    function.body.each_expr(&mut |it| result = arguments(function, it).map(|_| it.ty).or(result));
    result.filter(|it| it.scalar.is_integer()).is_some_and(|ty| {
        let (holding, spent) = Default::default();
        Shares { function, bytes: ty.bytes(), holding, spent }.block(&function.body).is_some()
    })
}

#[derive(Clone)]
struct Shares<'a> {
    function: &'a Function,
    /// Of a result. Sums are right modulo its width.
    bytes: i64,
    /// Each result so far is a term of exactly one of these.
    holding: BTreeSet<VarId>,
    /// Their results have moved on to another variable.
    spent: BTreeSet<VarId>,
}

impl Shares<'_> {
    fn is_free(&self, expr: &Expr) -> bool {
        expr.vars_read().is_disjoint(&(&self.holding | &self.spent))
            && !recurses(self.function, expr)
    }

    /// Takes the results out of the terms of a sum, and tells whether there were any.
    fn take(&mut self, expr: &Expr) -> Option<bool> {
        if self.is_free(expr) {
            return Some(false);
        }
        (expr.ty.scalar.is_integer() && expr.ty.bytes() >= self.bytes).then_some(())?;
        match &expr.kind {
            ExprKind::Var(var) => {
                (self.holding.remove(var) && self.spent.insert(*var)).then_some(true)
            }
            ExprKind::Cast(inner) => self.take(inner),
            ExprKind::Binary(BinaryOp::Add, a, b) => Some(self.take(a)? | self.take(b)?),
            ExprKind::Binary(BinaryOp::Sub, a, b) if self.is_free(b) => self.take(a),
            _ => arguments(self.function, expr)?.iter().all(|it| self.is_free(it)).then_some(true),
        }
    }

    fn block(&mut self, block: &[Stmt]) -> Option<()> {
        block.iter().try_for_each(|it| self.statement(it))
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<()> {
        match &stmt.kind {
            StmtKind::Assign(var, value) => {
                let holds = self.take(value)?;
                (!self.holding.contains(var)).then_some(())?;
                self.spent.remove(var);
                self.holding.extend(holds.then_some(*var));
            }
            StmtKind::Return(Some(value)) => {
                self.take(value)?;
                self.holding.is_empty().then_some(())?;
                self.spent.clear();
            }
            _ if !stmt.exprs().into_iter().all(|it| self.is_free(it)) => return None,
            StmtKind::If { then, otherwise, .. } => {
                let mut other = self.clone();
                self.block(then)?;
                other.block(otherwise)?;
                self.holding.extend(other.holding);
                self.spent.extend(other.spent);
                self.holding.is_disjoint(&self.spent).then_some(())?;
            }
            // Whatever order a loop's statements run in, each leaves the results where they are.
            _ => {
                let moves = |it: &Stmt| {
                    let mut after = self.clone();
                    after.statement(it).is_none()
                        || matches!(it.kind, StmtKind::Assign(..)) && after.holding != self.holding
                };
                (!stmt.blocks().into_iter().any(|it| it.any_stmt(moves))).then_some(())?;
            }
        }
        Some(())
    }
}
