//! A glance at source code: is it numerical work, or bookkeeping that is not worth a long compile?

use crate::cost::scalar_cycles;
use parac_ir::{Callee, Expr, ExprKind, Stmt, StmtKind, Unit, Walk, callees};
use std::collections::BTreeSet;

/// The cycles of a trip that only copies, fills or tests an element.
const LIGHT_TRIP: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    #[default]
    Light,
    /// It has floating-point arithmetic.
    Floats,
    /// It has a counted loop around such arithmetic, or around another counted loop.
    Heavy,
}

pub fn of<T: Walk + ?Sized>(code: &T) -> Weight {
    let is_heavy = |stmt: &Stmt| {
        let holds_work = |it: &&Vec<Stmt>| has_floats(&it[..]) || it.any_stmt(is_counted);
        is_counted(stmt) && stmt.blocks().iter().any(holds_work)
    };
    match () {
        () if code.any_stmt(is_heavy) => Weight::Heavy,
        () if has_floats(code) => Weight::Floats,
        () => Weight::Light,
    }
}

/// Whether code has a counted loop, or reaches a heavy one by its calls.
pub fn sweeps(unit: &Unit, code: &[Stmt]) -> bool {
    let (mut open, mut seen) = (callees(code), BTreeSet::new());
    while let Some(name) = open.pop() {
        if name == Callee::THROUGH_POINTER {
            return true;
        } else if seen.insert(name)
            && let Some(callee) = unit.functions.iter().find(|it| it.name == name)
        {
            if of(&callee.body[..]) == Weight::Heavy {
                return true;
            }
            open.extend(callees(&callee.body[..]));
        }
    }
    code.any_stmt(Stmt::is_loop)
}

/// Whether a loop, with the functions that it calls, is a short run of integer operations.
pub fn is_trifle(unit: &Unit, source_loop: &Stmt) -> bool {
    let nest = std::slice::from_ref(source_loop);
    let called = callees(nest);
    let called = unit.functions.iter().filter(|it| called.contains(&it.name.as_str()));
    let (names, bodies): (Vec<_>, Vec<_>) = called.map(|it| (&it.name, &it.body)).unzip();
    let is_costly = |it: &Expr| match &it.kind {
        // The C library's `tolower` and its like look up a table.
        ExprKind::Call(Callee::Function(name), _) => {
            !names.contains(&name) && !name.starts_with("__ctype_")
        }
        kind => it.ty.scalar.is_float() || matches!(kind, ExprKind::Call(..)),
    };
    let trip = || source_loop.blocks().into_iter().chain(bodies.iter().copied());
    trip().map(|it| scalar_cycles(it)).sum::<f64>() < LIGHT_TRIP
        && !source_loop.any_expr(is_costly)
        && !trip().any(|it| it.any_stmt(Stmt::is_loop) || it.any_expr(is_costly))
}

fn has_floats<T: Walk + ?Sized>(code: &T) -> bool {
    let computes = |it: &Expr| match it.kind {
        ExprKind::Binary(..) | ExprKind::Call(Callee::Math(_), _) => it.ty.scalar.is_float(),
        _ => false,
    };
    code.any_expr(computes)
}

/// Whether it is a `for` with a step and a comparison.
fn is_counted(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Loop(it) if !it.step.is_empty()
        && matches!(it.condition.kind, ExprKind::Binary(op, ..) if op.is_comparison()))
}
