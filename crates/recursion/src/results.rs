//! Proves that a rehearsal, in which each recursive call gives 0, makes the very calls that the
//! real run does, and neither traps nor hangs.
//!
//! A value is *tainted* if it depends on a result, and code is *in doubt* if whether it runs does.
//! No stored pointer leads to a local variable, as `rehearsed` has shown by then.

use crate::calls::gives_struct;
use crate::footprint::{Footprint, Root, Uses};
use crate::rehearsed::is_by_value;
use crate::{Reason, Subject};
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Function, Stmt, StmtKind, Storage, VarId, Walk};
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
pub fn fixed_base(address: &Expr) -> &Expr {
    match &address.kind {
        ExprKind::Element { base, index, stride }
            if index.as_int().and(stride.as_int()).is_some() =>
        {
            fixed_base(base)
        }
        _ => address,
    }
}

pub fn may_trap(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor)
        if !expr.ty.scalar.is_float() && divisor.as_int().is_none_or(|it| it < 1))
}

pub fn jumps(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_))
}

impl Taint<'_> {
    fn callee(&self, call: &Expr) -> Option<&Function> {
        let ExprKind::Call(Callee::Function(name), _) = &call.kind else { return None };
        self.subject.footprints.named(name).map(|it| it.function)
    }

    /// Whether a pointer may lead to a tainted local.
    fn shows_taint(&self, pointer: &Expr) -> bool {
        !self.own.roots(pointer).is_disjoint(&self.locals)
    }

    fn passes_taint(&self, call: &Expr) -> bool {
        let result = usize::from(self.callee(call).is_some_and(gives_struct));
        call.operands()[result..].iter().any(|it| self.shows_taint(it))
    }

    fn is_tainted(&self, expr: &Expr) -> bool {
        expr.any_expr(|it| match &it.kind {
            ExprKind::Var(var) => self.vars.contains(var),
            ExprKind::Load(address) => self.shows_taint(address),
            ExprKind::Call(..) => self.subject.cycle.call(it).is_some() || self.passes_taint(it),
            _ => false,
        })
    }

    /// Whether a function only computes, on any numbers and structs.
    fn is_total(&self, function: &Function) -> bool {
        let is_own = |address: &Expr| match fixed_base(address).kind {
            ExprKind::Address(it) => {
                matches!(function.symbols[it].storage, Storage::Automatic { .. })
            }
            ExprKind::Var(var) => (function.parameters.iter().position(|it| *it == var))
                .is_some_and(|at| is_by_value(function, at)),
            _ => false,
        };
        let is_risky = |it: &Expr| match &it.kind {
            ExprKind::Load(address) => !is_own(address),
            ExprKind::Call(Callee::Math(_), _) => false,
            ExprKind::Call(..) => !self.callee(it).is_some_and(|callee| {
                // A callee that comes earlier cannot lead round in a circle.
                callee.span.start < function.span.start
                    && self.is_total_on(callee, it, |it| is_own(it))
            }),
            _ => may_trap(it),
        };
        let strays = |it: &Stmt| match &it.kind {
            StmtKind::Store { address, .. } => !is_own(address),
            kind => it.is_loop() || matches!(kind, StmtKind::Allocate { .. }),
        };
        self.subject.cycle.named(&function.name).is_none()
            && !function.body.any_expr(is_risky)
            && !function.body.any_stmt(strays)
    }

    fn is_total_on(
        &self,
        callee: &Function,
        call: &Expr,
        is_valid: impl Fn(&Expr) -> bool,
    ) -> bool {
        let mut given = call.operands().into_iter().enumerate();
        given.all(|(at, it)| !is_by_value(callee, at) || is_valid(it)) && self.is_total(callee)
    }

    /// Nothing is tainted before a call has been made, so what each call has read can be read.
    fn is_readable(&self, address: &Expr) -> bool {
        let base = fixed_base(address);
        let reads_it =
            |it: &Expr| matches!(&it.kind, ExprKind::Load(from) if fixed_base(from) == base);
        matches!(base.kind, ExprKind::Address(_))
            || (self.own.exact(base).is_some()
                && (self.subject.cycle.sites(self.subject.function).iter())
                    .all(|it| it.arguments.iter().any(reads_it)))
    }

    fn is_safe(&self, expr: &Expr, course: Course) -> bool {
        let operands = expr.operands();
        let is_sure = course == Course::Certain && !operands.iter().any(|it| self.is_tainted(it));
        let is_valid = |address: &Expr| {
            !self.is_tainted(address) && (course == Course::Certain || self.is_readable(address))
        };
        let is_safe_itself = match &expr.kind {
            ExprKind::Load(address) => is_valid(address),
            ExprKind::Call(Callee::Math(_), _) => true,
            ExprKind::Call(..) => {
                (is_sure && !self.passes_taint(expr))
                    || self.callee(expr).is_some_and(|it| self.is_total_on(it, expr, is_valid))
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
            StmtKind::Evaluate(call) if !is_sure && self.callee(call).is_some_and(gives_struct) => {
                self.locals.extend(self.own.roots(call.operands()[0]));
            }
            StmtKind::Store { address, .. } if !is_sure => {
                let roots = self.own.roots(address);
                let is_counter = |it: &Root| self.own.uses.get(it).is_some_and(Uses::is_counter);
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
                return Ok(if stmt.any_stmt(jumps) { after } else { course });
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
