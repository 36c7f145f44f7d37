//! An array in which a search sets a mark, and takes it back.
//!
//! ```c
//! if (!used[c]) { used[c] = 1; count += place(row + 1); used[c] = 0; }
//! ```
//!
//! By induction each call leaves the array as it found it, so a copy serves as well. The mark
//! was clear before if the search has tested it. Or else the depth is its row or its column, as in
//! `board[row][c] = 1`, and the guard finds those from that depth on blank.

use crate::Subject;
use crate::counter::objects_passed;
use crate::footprint::Root;
use crate::results::jumps;
use parac_ir::goals::{Extent, Private, Recursion, Role, Sum, Vacancy};
use parac_ir::{
    AccessKind, BinaryOp, Callee, Expr, ExprKind, Scalar, Stmt, StmtKind, UnaryOp, Walk,
};

/// A larger array is not worth copying.
const MOST_BYTES: i64 = 1 << 14;

pub fn plan(subject: &Subject, root: &Root, plan: &mut Recursion) -> Option<()> {
    let bytes = size(subject, root).filter(|it| *it <= MOST_BYTES)?;
    let (own, callees) = subject.footprints.all.split_first()?;
    let changes_it = |it: &&crate::footprint::Footprint| {
        it.uses.iter().any(|(other, uses)| {
            uses.changed().is_some() && (other == root || matches!(other, Root::Parameter(_)))
        })
    };
    let transfers = |it: &Expr| matches!(&it.kind, ExprKind::Call(Callee::Transfer(_), all) if own.roots(&all[0]).contains(root));
    (callees.iter().filter(changes_it).count() == 0 && !subject.function.body.any_expr(transfers))
        .then_some(())?;
    let marks = |vacancy| Marks { subject, root, bytes, vacancy };
    let (body, mut guess) = (&subject.function.body, None);
    body.each_stmt(&mut |stmt| {
        if let Some((address, value)) = marks(None).mark(stmt) {
            guess = marks(None).vacancy(address, value, constant(value, &[]).unwrap_or(0));
        }
    });
    let Marks { vacancy, .. } =
        [None, guess].map(marks).into_iter().find(|it| it.block(body, Vec::new()).is_some())?;
    let (place, from, to) = (root.place(subject.function)?, Sum::default(), Sum::constant(bytes));
    let access = AccessKind::Write;
    plan.extents.push(Extent { place: place.clone(), element_bytes: 1, from, to, access });
    let role = Role::Restored { bytes, vacancy };
    plan.private.push(Private { place, element: Scalar::U8, role });
    Some(())
}

/// Of a global, or of the objects that all callers pass.
fn size(subject: &Subject, root: &Root) -> Option<i64> {
    match root {
        Root::Global(_, bytes) => *bytes,
        Root::Parameter(at) => {
            let passed = objects_passed(subject, *at)?;
            let mut sizes = passed.iter().map(|(caller, object)| caller.symbols[*object].size);
            sizes.next()?.filter(|&first| sizes.all(|it| it == Some(first)))
        }
        _ => None,
    }
}

struct Marks<'a> {
    subject: &'a Subject<'a>,
    root: &'a Root,
    bytes: i64,
    /// What shows that the marks were clear, if no test does.
    vacancy: Option<Vacancy>,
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

/// A value that is known, perhaps by way of the statements before it, as in `a = b = 0`.
fn constant(value: &Expr, before: &[Stmt]) -> Option<i64> {
    match &value.kind {
        ExprKind::Var(var) => {
            let at = before.iter().rposition(|it| it.vars_assigned().contains(var))?;
            let StmtKind::Assign(_, source) = &before[at].kind else { return None };
            constant(source, &before[..at])
        }
        ExprKind::Cast(inner) if !value.ty.scalar.is_float() => {
            constant(inner, before).map(|it| value.ty.scalar.wrap(it))
        }
        _ => value.as_int(),
    }
}

impl<'a> Marks<'a> {
    fn mark<'s>(&self, stmt: &'s Stmt) -> Option<(&'s Expr, &'s Expr)> {
        let StmtKind::Store { address, value } = &stmt.kind else { return None };
        self.subject.footprints.own().roots(address).contains(self.root).then_some((address, value))
    }

    /// The parameter that an index is, if each recursive call gets a larger one.
    fn depth(&self, index: &Expr) -> Option<String> {
        let Subject { function, cycle, footprints, options, .. } = self.subject;
        let var = widened(index).as_var().filter(|it| !footprints.own().assigned.contains(it))?;
        let at = function.parameters.iter().position(|it| *it == var)?;
        let is_deeper = |it: &Expr| {
            matches!(&it.kind, ExprKind::Binary(BinaryOp::Add, old, by)
                if old.as_var() == Some(var) && by.as_int() == Some(1))
        };
        let may_wrap = options.signed_wraps || !function.symbols[var].ty.scalar.is_signed();
        let is_bounded = !may_wrap || function.symbols[var].ty.bytes() == 8;
        let deepens = cycle.sites(function).iter().all(|it| is_deeper(&it.arguments[at]));
        (deepens && is_bounded).then(|| self.subject.parameter_name(at))
    }

    /// What would show a cell to be blank. C allows no subscript outside its row.
    fn vacancy(&self, address: &Expr, value: &Expr, blank: i64) -> Option<Vacancy> {
        let (mut levels, mut start) = (Vec::new(), address);
        while let ExprKind::Element { base, index, stride } = &start.kind {
            levels.insert(0, (self.depth(index), stride.as_int()?));
            start = base;
        }
        self.subject.footprints.own().exact(start)?;
        let (depth, period, step) = match &levels[..] {
            [(Some(depth), step), ..] => (depth.clone(), self.bytes, *step),
            [(None, row), (Some(depth), step)] => (depth.clone(), *row, *step),
            _ => return None,
        };
        let cell_bytes = value.ty.bytes();
        let is_grid = match levels[..] {
            [(_, cell)] => cell == cell_bytes,
            [(_, row), (_, cell)] => cell == cell_bytes && row > cell && row % cell == 0,
            _ => false,
        };
        is_grid.then_some(Vacancy { depth, period, step, blank, cell_bytes })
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
                let blank = constant(last, &block[..end])?;
                let was_blank = match self.vacancy {
                    None => blank == 0 && clear.contains(&&address.clone().load(value.ty)),
                    Some(_) => self.vacancy(address, last, blank) == self.vacancy,
                };
                let is_undone = again == address
                    && last.ty == value.ty
                    && was_blank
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
