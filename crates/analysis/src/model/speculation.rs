//! Assumptions about the data, which only running the region can test.

use super::statements::{Builder, Place};
use super::{Model, StmtId, look_ups};
use crate::intervals::Intervals;
use crate::poly::Poly;
use crate::reduction::Reduction;
use parac_ir::{BinaryOp, Expr, ExprKind, Loop, Obstacle, Options, Stmt, StmtKind, Type, Walk};
use std::collections::BTreeSet;

/// Past a failure, each iteration may take this many steps.
const LARGEST_CAP: i64 = 1_000_000;

impl Builder<'_> {
    /// Notes a failure in a flag, and goes on. A trial tests its assumptions beforehand instead.
    pub(super) fn speculate(&mut self, condition: &Expr, place: &Place) -> Stmt {
        self.model.may_leave = self.may_leave;
        if self.view.is_on_trial && !place.nest.levels.is_empty() {
            return StmtKind::Assume(self.value(condition, place)).into();
        }
        let model = &mut self.model;
        let flag = *model.failed.get_or_insert_with(|| {
            let flag = model.symbols.temporary("failed", Type::I32);
            model.reductions.push(Reduction::of_flag(flag));
            flag
        });
        let fails = (!self.value(condition, place)).cast(Type::I32);
        Stmt::assign(flag, self.model.symbols.read(flag).binary(BinaryOp::BitOr, fails))
    }
}

/// Going on past a failure must not be able to fault, hang or raise a flag that the program sees.
pub(super) fn secure(model: &mut Model, options: &Options) -> Result<(), Obstacle> {
    let Some(flag) = model.failed else { return Ok(()) };
    let confined = look_ups::confine(model);
    let model = &*model;
    let changing: BTreeSet<_> = (model.statements.iter())
        .flat_map(|it| it.body.vars_assigned().into_iter().chain(it.nest.counters()))
        .collect();
    let is_data = |part: &Expr| match part.kind {
        ExprKind::Var(var) => changing.contains(&var),
        _ => matches!(part.kind, ExprKind::Load(_) | ExprKind::StableLoad(_) | ExprKind::Call(..)),
    };
    let follows_data = |stmt: &Stmt, intervals: &mut Intervals| match &stmt.kind {
        StmtKind::For(it) => {
            !intervals.enter(it.counter, [&it.from, &it.to])
                && [&it.from, &it.to].iter().any(|bound| bound.any_expr(is_data))
                && !model.accesses.iter().any(|access| access.nest.has(it.counter))
        }
        StmtKind::Loop(it) => !counts_up(it, &it.condition, &is_data) && !has_cap(it),
        _ => false,
    };
    let may_trap = |it: &Expr| match &it.kind {
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) => {
            it.ty.scalar.is_integer() && by.as_int().is_none_or(|by| by <= 0)
        }
        _ => it.is_pure_call(),
    };
    let is_wild = |id: StmtId| {
        let (body, mut intervals, mut is_wild) = (&model[id].body, Intervals::default(), false);
        let has_own_arrays = model.has_own_arrays(id);
        body.each_stmt(&mut |stmt| {
            is_wild |= follows_data(stmt, &mut intervals)
                || has_own_arrays && may_stray(model, id, stmt, &intervals);
        });
        is_wild || body.any_expr(may_trap)
    };
    let mut saved_or_probed =
        model.accesses.iter().filter(|it| model.may_leave || model.is_written(it.array));
    let unplaced =
        saved_or_probed.any(|it| it.subscripts.is_none() && !confined.contains(&it.array));
    let may_fault = model.may_leave && model.ids().into_iter().any(is_wild);
    if !(options.exact_float_flags || unplaced || may_fault) {
        return Ok(());
    }
    let mut line = 0;
    for statement in &model.statements {
        statement
            .body
            .each_stmt(&mut |it| line = if it.defines() == [flag] { it.span.line } else { line });
    }
    Err(Obstacle::EarlyExit { line })
}

/// Whether a statement itself may miss an array that is declared inside the region.
fn may_stray(model: &Model, id: StmtId, stmt: &Stmt, intervals: &Intervals) -> bool {
    let is_inside = |address: &Expr, bytes: i64| {
        let (base, offset) = Poly::of_address(address);
        let ExprKind::Address(object) = base.kind else { return None };
        let [least, greatest] = intervals.of(&offset)?;
        Some(0 <= least && greatest <= model.symbols[object].size? - bytes)
    };
    let strays = |address: &Expr, ty: Type| {
        !model.accesses_by(id).any(|it| it.address == *address)
            && is_inside(address, ty.bytes()) != Some(true)
    };
    let is_stray_load =
        |it: &Expr| matches!(&it.kind, ExprKind::Load(address) if strays(address, it.ty));
    matches!(&stmt.kind, StmtKind::Store { address, value } if strays(address, value.ty))
        || stmt.exprs().iter().any(|it| it.any_expr(is_stray_load))
}

/// Whether a loop goes on only while an `int` that each trip adds 1 to is below a fixed bound.
fn counts_up(it: &Loop, condition: &Expr, is_data: &dyn Fn(&Expr) -> bool) -> bool {
    match &condition.kind {
        ExprKind::Binary(BinaryOp::And, left, right) => {
            counts_up(it, left, is_data) || counts_up(it, right, is_data)
        }
        ExprKind::Binary(BinaryOp::Lt, count, bound) => {
            counts_trips(it, count) && !bound.any_expr(is_data)
        }
        ExprKind::Binary(BinaryOp::Le, count, bound) => {
            counts_trips(it, count) && is_small_cap(bound)
        }
        _ => false,
    }
}

/// Whether each trip tests such a count against a constant, as in `if (++steps > 1000) break;`.
fn has_cap(it: &Loop) -> bool {
    it.head.iter().chain(&it.body).any(|stmt| {
        matches!(&stmt.kind, StmtKind::If { condition, then, .. }
            if then.iter().any(|it| it.kind == StmtKind::Break)
                && matches!(&condition.kind, ExprKind::Binary(BinaryOp::Gt | BinaryOp::Ge, count, bound)
                    if counts_trips(it, count) && is_small_cap(bound)))
    })
}

fn is_small_cap(bound: &Expr) -> bool {
    bound.as_int().is_some_and(|it| it <= LARGEST_CAP)
}

fn counts_trips(it: &Loop, count: &Expr) -> bool {
    let Some(var) = count.as_var().filter(|_| count.ty == Type::I32) else { return false };
    let step = StmtKind::Assign(var, count.clone() + Expr::int(Type::I32, 1));
    let blocks = [&it.head, &it.body, &it.step].into_iter();
    let mut updates = blocks.flatten().filter(|it| it.vars_assigned().contains(&var));
    updates.next().is_some_and(|it| it.kind == step) && updates.next().is_none()
}
