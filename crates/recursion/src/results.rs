//! Proves that a rehearsal, in which each recursive call gives 0, makes the very calls that the
//! real run does, and neither traps nor hangs.
//!
//! A value is *tainted* if it depends on a result, and code is *in doubt* if whether it runs does.

use crate::calls::{self, arguments};
use crate::footprint::{Footprint, Root};
use crate::{Reason, Subject};
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Stmt, StmtKind, VarId, Walk};
use std::collections::BTreeSet;

pub fn are_only_combined(subject: &Subject) -> Result<(), Reason> {
    let mut taint = Taint {
        subject,
        own: subject.footprints.own(),
        vars: BTreeSet::new(),
        locals: BTreeSet::new(),
    };
    loop {
        let before = (taint.vars.len(), taint.locals.len());
        taint.block(&subject.function.body, Course::Certain)?;
        if before == (taint.vars.len(), taint.locals.len()) {
            return Ok(());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    Certain,
    InDoubt,
}

struct Taint<'a> {
    subject: &'a Subject<'a>,
    own: &'a Footprint<'a>,
    vars: BTreeSet<VarId>,
    locals: BTreeSet<Root>,
}

/// The variable that an address is a fixed distance from.
fn fixed_base(address: &Expr) -> &Expr {
    match &address.kind {
        ExprKind::Element { base, index, stride }
            if index.as_int().and(stride.as_int()).is_some() =>
        {
            fixed_base(base)
        }
        _ => address,
    }
}

fn may_trap(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor)
        if !expr.ty.scalar.is_float() && divisor.as_int().is_none_or(|it| it < 1))
}

impl Taint<'_> {
    fn is_tainted(&self, expr: &Expr) -> bool {
        expr.any_expr(|it| match &it.kind {
            ExprKind::Var(var) => self.vars.contains(var),
            ExprKind::Load(address) => {
                let roots = self.own.roots(address);
                !roots.is_disjoint(&self.locals)
                    || (roots.contains(&Root::Unknown) && !self.locals.is_empty())
            }
            ExprKind::Call(_, given) => {
                arguments(self.subject.function, it).is_some()
                    || given.iter().any(|it| !self.own.roots(it).is_disjoint(&self.locals))
            }
            _ => false,
        })
    }

    /// Whether a function only computes, on any arguments.
    fn is_total(&self, name: &str) -> bool {
        let is_risky = |it: &Expr| {
            may_trap(it)
                || matches!(
                    it.kind,
                    ExprKind::Load(_)
                        | ExprKind::Call(Callee::Function(_) | Callee::Transfer(_), _)
                )
        };
        let body = self.subject.footprints.named(name).map(|it| &it.function.body);
        body.is_some_and(|it| {
            !it.any_expr(is_risky)
                && !it.any_stmt(|it| it.is_loop() || matches!(it.kind, StmtKind::Store { .. }))
        })
    }

    /// Nothing is tainted before a call has been made, so what each call has read can be read.
    fn is_readable(&self, address: &Expr) -> bool {
        let base = fixed_base(address);
        let reads_it =
            |it: &Expr| matches!(&it.kind, ExprKind::Load(from) if fixed_base(from) == base);
        matches!(base.kind, ExprKind::Address(_))
            || (self.own.exact(base).is_some()
                && calls::sites(self.subject.function).iter().all(|it| it.1.iter().any(reads_it)))
    }

    fn is_safe(&self, expr: &Expr, course: Course) -> bool {
        let operands = expr.operands();
        let is_sure = course == Course::Certain && !operands.iter().any(|it| self.is_tainted(it));
        let is_safe_itself = match &expr.kind {
            ExprKind::Load(address) => {
                is_sure || (!self.is_tainted(address) && self.is_readable(address))
            }
            ExprKind::Call(Callee::Math(_), _) => true,
            ExprKind::Call(callee, given) => {
                let sees_taint = |it: &Expr| {
                    !self.locals.is_empty()
                        && it.ty == parac_ir::Type::PTR
                        && self
                            .own
                            .roots(it)
                            .iter()
                            .any(|it| *it == Root::Unknown || self.locals.contains(it))
                };
                let is_recursive = arguments(self.subject.function, expr).is_some();
                (is_sure && (is_recursive || !given.iter().any(sees_taint)))
                    || matches!(callee, Callee::Function(name) if self.is_total(name))
            }
            _ => is_sure || !may_trap(expr),
        };
        let chooses = matches!(
            expr.kind,
            ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
        );
        let later = if chooses && self.is_tainted(operands[0]) { Course::InDoubt } else { course };
        is_safe_itself
            && operands
                .iter()
                .enumerate()
                .all(|(at, it)| self.is_safe(it, if at == 0 { course } else { later }))
    }

    /// Gives the course of what follows.
    fn block(&mut self, block: &[Stmt], course: Course) -> Result<Course, Reason> {
        block.iter().try_fold(course, |course, stmt| self.statement(stmt, course))
    }

    fn statement(&mut self, stmt: &Stmt, course: Course) -> Result<Course, Reason> {
        let (refusal, own) = (Err(Reason::NeedsResult { line: stmt.span.line }), stmt.exprs());
        let is_sure = course == Course::Certain && !own.iter().any(|it| self.is_tainted(it));
        if !own.iter().all(|it| self.is_safe(it, course)) {
            return refusal;
        }
        match &stmt.kind {
            StmtKind::Assign(var, _) if !is_sure => drop(self.vars.insert(*var)),
            StmtKind::Store { address, .. } if !is_sure => {
                let roots = self.own.roots(address);
                let is_counter = |it: &Root| {
                    self.own
                        .uses
                        .get(it)
                        .is_some_and(|it| it.added.is_some() && it.read.or(it.written).is_none())
                };
                let is_in_bounds = !self.is_tainted(address)
                    && (course == Course::Certain || self.own.exact(fixed_base(address)).is_some());
                if !(is_in_bounds
                    && roots.iter().all(|it| {
                        it.is_own()
                            || (is_counter(it) && course == Course::Certain)
                            || matches!(it, Root::Global(..) if is_counter(it))
                    }))
                {
                    return refusal;
                }
                self.locals.extend(roots.into_iter().filter(Root::is_own));
            }
            StmtKind::If { then, otherwise, .. } => {
                let inside = if is_sure { Course::Certain } else { Course::InDoubt };
                let after = self.block(then, inside)?.max(self.block(otherwise, inside)?);
                let jumps = stmt.any_stmt(|it| {
                    matches!(it.kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_))
                });
                return Ok(if jumps { after } else { course });
            }
            StmtKind::Loop(_) | StmtKind::Switch { .. } | StmtKind::Allocate { .. } => {
                let after = stmt
                    .blocks()
                    .into_iter()
                    .try_fold(course, |course, it| self.block(it, course))?;
                if !is_sure || after == Course::InDoubt {
                    return refusal;
                }
            }
            _ => {}
        }
        Ok(course)
    }
}
