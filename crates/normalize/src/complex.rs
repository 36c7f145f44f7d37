//! The rewrites for complex arithmetic. A product has a *recovery*: a branch that asks the back end's
//! library where the formula gives a NaN.
//!
//! ```text
//! for k:                               for k:
//!   re = a * c - b * d; ..               re = a * c - b * d; ..
//!   if re != re: recover        =>       *sum = load(sum) + re; ..
//!   *sum = load(sum) + re; ..          assume load(sum) == load(sum)
//! ```
//!
//! A NaN stays in a sum, so one test after the loop tells whether any recovery was due. If so, the
//! region is undone and the original code runs.

use crate::address;
use crate::draft::{Draft, each_stmt_mut, namesake};
use crate::effects::size;
use crate::variation::Variation;
use parac_analysis::poly::nominal_offset;
use parac_ir::{
    BinaryOp, Block, Callee, Expr, ExprKind, For, MathFunction, Stmt, StmtKind, UnaryOp,
};
use parac_ir::{VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// The most nodes in a fixed value that is spelled out.
const LARGEST_VALUE: usize = 400;
/// With fewer loops around a product, saving what the region writes may cost more than the tests.
const LEAST_DEPTH: usize = 3;

fn complex_function(expr: &Expr) -> Option<MathFunction> {
    match expr.kind {
        ExprKind::Call(Callee::Math(math), _) => math.part.map(|_| math),
        _ => None,
    }
}

/// The variable that a recovery tests, if the statement is one.
pub fn recovered_by(stmt: &Stmt) -> Option<VarId> {
    let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return None };
    let ExprKind::Binary(BinaryOp::Ne, tested, same) = &condition.kind else { return None };
    let recovers = |it: &Stmt| {
        matches!(&it.kind, StmtKind::Assign(_, call)
            if complex_function(call).is_some_and(|it| it.family == MathFunction::PRODUCT))
    };
    tested.as_var().filter(|_| tested == same && otherwise.is_empty() && then.iter().all(recovers))
}

/// Writes the operands that never change in terms of the region's inputs. A compiler that knows them
/// rounds only once, and the region's entry can then tell if that makes a difference.
pub fn spell_fixed_operands(draft: &mut Draft) {
    if draft.body.any_expr(|it| complex_function(it).is_some()) {
        let assigned = draft.body.vars_assigned();
        spell(&mut draft.body, &assigned, &mut BTreeMap::new());
    }
}

fn spell(block: &mut Block, assigned: &BTreeSet<VarId>, known: &mut BTreeMap<VarId, Expr>) {
    let fixed = |value: &Expr, known: &BTreeMap<VarId, Expr>| {
        let mut value = value.clone();
        value.replace(&mut |part| known.get(&part.as_var()?).cloned());
        let varies = |it: &Expr| match &it.kind {
            ExprKind::Var(var) => assigned.contains(var),
            ExprKind::Load(_) | ExprKind::StableLoad(_) => true,
            ExprKind::Call(callee, _) => !matches!(callee, Callee::Math(_)),
            _ => false,
        };
        (!value.any_expr(varies) && size(&value) <= LARGEST_VALUE).then_some(value)
    };
    for mut stmt in std::mem::take(block) {
        if recovered_by(&stmt).is_some_and(|var| known.contains_key(&var)) {
            let mut calls = std::mem::take(stmt.blocks_mut()[0]);
            spell(&mut calls, assigned, known);
            block.append(&mut calls);
            continue;
        }
        let changed = if stmt.blocks().is_empty() { BTreeSet::new() } else { stmt.vars_assigned() };
        known.retain(|var, _| !changed.contains(var));
        for expr in stmt.exprs_mut() {
            expr.replace(&mut |part| complex_function(part).and_then(|_| fixed(part, known)));
        }
        stmt.blocks_mut().into_iter().for_each(|inner| spell(inner, assigned, &mut known.clone()));
        if let StmtKind::Assign(var, value) = &stmt.kind {
            match fixed(value, known) {
                Some(value) => known.insert(*var, value),
                None => known.remove(var),
            };
        }
        block.push(stmt);
    }
}

pub fn defer_recoveries(draft: &mut Draft) {
    if draft.body.any_stmt(|it| recovered_by(it).is_some()) && can_be_undone(draft) {
        let mut body = std::mem::take(&mut draft.body);
        defer_in(draft, &mut body, 0);
        draft.body = body;
    }
}

/// Whether the region is of the plain kind that the model lets run on past a failed assumption.
fn can_be_undone(draft: &Draft) -> bool {
    let variation = Variation::of(&draft.body);
    let is_placed = |place: &Expr| {
        let is_own =
            matches!(address::split(place).0.kind, ExprKind::Address(it) if draft.declares(it));
        let is_linear = |monomial: &Vec<Expr>| {
            let moving: Vec<_> = monomial.iter().filter(|it| !variation.is_invariant(it)).collect();
            moving.len() <= 1 && moving.iter().all(|it| variation.is_affine(it))
        };
        !is_own
            && variation.is_settled(place)
            && nominal_offset(place).terms().all(|it| is_linear(it.0))
    };
    let is_wild = |stmt: &Stmt| match &stmt.kind {
        StmtKind::For(it) => !variation.is_affine(&it.from) || !variation.is_affine(&it.to),
        StmtKind::Store { address, .. } => !is_placed(address),
        kind => matches!(kind, StmtKind::Loop(_) | StmtKind::Break),
    };
    let may_stray = |expr: &Expr| match &expr.kind {
        ExprKind::Load(address) => !is_placed(address),
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) => {
            expr.ty.scalar.is_integer() && by.as_int().is_none()
        }
        _ => expr.is_pure_call(),
    };
    !draft.options.exact_float_flags
        && draft.stretch.is_none()
        && !draft.body.any_stmt(is_wild)
        && !draft.body.any_expr(may_stray)
}

fn defer_in(draft: &mut Draft, block: &mut Block, around: usize) {
    let mut at = 0;
    while at < block.len() {
        if !defer_in_loop(draft, block, at, around) {
            let inside = around + usize::from(block[at].is_loop());
            block[at].blocks_mut().into_iter().for_each(|inner| defer_in(draft, inner, inside));
        }
        at += 1;
    }
}

/// Takes a loop that only adds to sums: in its own body, or in that of a loop across a row of them.
fn defer_in_loop(draft: &mut Draft, block: &mut Block, at: usize, around: usize) -> bool {
    let (span, mut plain) = (block[at].span, block[at].clone());
    let Some(tests) = without_recoveries(draft, &mut plain, &block[at + 1..], around) else {
        return false;
    };
    let [mut now, mut last] = tests;
    each_stmt_mut(&mut now, &mut |stmt| stmt.span = span);
    each_stmt_mut(&mut last, &mut |stmt| stmt.span = span);
    block.splice(at..=at, [plain].into_iter().chain(now));
    block.extend(last);
    true
}

/// Gives the tests that follow the loop at once, and those that follow `rest`.
fn without_recoveries(
    draft: &mut Draft,
    stmt: &mut Stmt,
    rest: &[Stmt],
    around: usize,
) -> Option<[Block; 2]> {
    let StmtKind::For(along) = &mut stmt.kind else { return None };
    let (counter, runs) = (along.counter, along.from.clone().below(along.to.clone()));
    let overwrites = |it: &Stmt| matches!(it.kind, StmtKind::Store { .. }) && sum_in(it).is_none();
    (!along.body.any_stmt(overwrites)).then_some(())?;
    let (across, trip) = match along.body.last().map(|it| &it.kind) {
        Some(StmtKind::For(it)) => (
            Some(For { body: Block::new(), ..(**it).clone() }),
            along.body.last_mut()?.blocks_mut().remove(0),
        ),
        _ => (None, &mut along.body),
    };
    (around + 1 + across.iter().len() >= LEAST_DEPTH).then_some(())?;
    let mut sums = BTreeSet::new();
    while let Some(at) = trip.iter().rposition(|it| recovered_by(it).is_some()) {
        let mut carriers = BTreeSet::from_iter(recovered_by(&trip.remove(at)));
        let sum = first_reached(&trip[at..], &mut carriers, &|it| sum_in(it).is_some());
        sums.insert(sum_in(&trip[at + sum?])?);
    }
    (!sums.is_empty() && trip.iter().all(|it| it.blocks().is_empty())).then_some(())?;
    let is_number = |it: Expr| Stmt::from(StmtKind::Assume(it.clone().equals(it)));
    let [mut now, mut last] = [Block::new(), Block::new()];
    for sum in sums {
        match sum.as_var() {
            Some(var) => {
                let is_only_added_to =
                    trip.iter().all(|it| it.defines() != [var] || sum_in(it).is_some());
                (is_only_added_to && across.is_none()).then_some(())?;
                last.push(is_number(final_place(var, rest)?));
            }
            None if sum.reads(counter) => return None,
            None => now.push(is_number(sum)),
        }
    }
    if let Some(For { counter: old, from, to, step, .. }) = across {
        (!from.reads(counter) && !to.reads(counter)).then_some(())?;
        let new = namesake(&mut draft.symbols, old);
        draft.ranges.insert(new, draft.ranges.of(&Expr::index(old)));
        now.substitute(old, &Expr::index(new));
        now = vec![Stmt::counted(new, from, to, step, now)];
    }
    Some([Vec::from_iter((!now.is_empty()).then(|| Stmt::when(runs, now))), last])
}

/// What reads the element that a NaN in the variable ends up in. Testing the variable itself would
/// tie the test to the product.
fn final_place(var: VarId, rest: &[Stmt]) -> Option<Expr> {
    let is_store = |it: &Stmt| matches!(it.kind, StmtKind::Store { .. });
    let at = first_reached(rest, &mut BTreeSet::from([var]), &is_store)?;
    let StmtKind::Store { address, value } = &rest[at].kind else { return None };
    let spares = |later: &Stmt| match &later.kind {
        StmtKind::Store { address: other, .. } => {
            let distance = (&nominal_offset(other) - &nominal_offset(address)).as_constant();
            address::split(other).0 == address::split(address).0
                && distance.is_some_and(|it| it >= value.ty.bytes())
        }
        kind => matches!(kind, StmtKind::Assign(..)),
    };
    rest[at + 1..].iter().all(spares).then(|| address.clone().load(value.ty))
}

/// The position of the first wanted statement whose value is a NaN if the carriers are.
fn first_reached(
    block: &[Stmt],
    carriers: &mut BTreeSet<VarId>,
    wanted: &dyn Fn(&Stmt) -> bool,
) -> Option<usize> {
    block.iter().position(|stmt| {
        let is_reached = match &stmt.kind {
            StmtKind::Assign(_, value) | StmtKind::Store { value, .. } => carries(value, carriers),
            _ => false,
        };
        let assigned = stmt.vars_assigned();
        *carriers = if is_reached { &*carriers | &assigned } else { &*carriers - &assigned };
        is_reached && wanted(stmt)
    })
}

fn carries(value: &Expr, carriers: &BTreeSet<VarId>) -> bool {
    value.ty.scalar.is_float()
        && match value.kind {
            ExprKind::Var(var) => carriers.contains(&var),
            ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Neg, _) | ExprKind::Cast(_) => {
                value.operands().into_iter().any(|it| carries(it, carriers))
            }
            _ => false,
        }
}

/// What reads the floating-point sum that a statement adds to.
fn sum_in(stmt: &Stmt) -> Option<Expr> {
    let (sum, value) = match &stmt.kind {
        StmtKind::Assign(var, value) => (Expr::var(*var, value.ty), value),
        StmtKind::Store { address, value } => (address.clone().load(value.ty), value),
        _ => return None,
    };
    let adds = matches!(&value.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) if **a == sum || **b == sum);
    (adds && sum.ty.scalar.is_float()).then_some(sum)
}
