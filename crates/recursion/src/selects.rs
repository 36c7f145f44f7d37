//! Takes the branch out of a merge or a partition, where the data makes it hard to predict.
//!
//! ```c
//! if (a[i] <= a[j]) t[k++] = a[i++]; else t[k++] = a[j++];
//! ```
//! becomes `c = a[i] <= a[j]; t[k] = c ? a[i] : a[j]; i += c; j += 1 - c; k += 1;`.
//!
//! The arms' accesses are paired, and the choice picks each address. An access that only one arm
//! makes goes to idle memory when the other is chosen. So the program's own memory sees exactly the
//! loads and stores that it did. The loop is kept as well, for data whose order is easy to predict.

use crate::straight::{Access, Line, Reader, is_nameless, is_simple, step};
use parac_ir::goals::Selection;
use parac_ir::{BinaryOp, Expr, ExprKind, Function, Span, Stmt, StmtKind, Type, UnaryOp, Unit};
use parac_ir::{Origin, Storage, VarId, Walk, callees};
use std::collections::{BTreeMap, BTreeSet};

/// More accesses than this cost more than a wrong guess does. One that may be idle counts twice.
const MOST_ACCESSES: usize = 10;

/// At most one for each loop.
pub fn selections(unit: &Unit, function: &Function) -> Vec<Selection> {
    let mut found = Vec::new();
    let has_statics = function.symbols.objects.iter().any(|it| it.storage == Storage::Static);
    function.body.each_stmt(&mut |stmt| {
        let StmtKind::Loop(it) = &stmt.kind else { return };
        let is_unique =
            |it: &Stmt| it.is_loop() || matches!(it.kind, StmtKind::Label | StmtKind::Opaque(_));
        if !has_statics && !stmt.blocks().into_iter().any(|it| it.any_stmt(is_unique)) {
            // One statement of the source may be several here.
            let groups = it.body.chunk_by(|a, b| a.span == b.span);
            let mut groups = groups.filter(|it| callees(stmt).into_iter().eq(callees(*it)));
            found.extend(groups.find_map(|it| selection(unit, function, it, stmt)));
        }
    });
    found
}

/// Whether it orders an element of a scan and another, or a variable that the arms leave alone.
fn is_erratic(condition: &Expr, moving: &BTreeSet<VarId>, assigned: &BTreeSet<VarId>) -> bool {
    use BinaryOp::{Ge, Gt, Le, Lt};
    let ExprKind::Binary(Lt | Le | Gt | Ge, left, right) = &condition.kind else { return false };
    let is_scanned = |side: &Expr| {
        side.any_expr(|it| {
            matches!(it.kind, ExprKind::Load(_)) && !it.vars_read().is_disjoint(moving)
        })
    };
    let is_pivot = |it: &Expr| it.as_int().is_none() && it.vars_read().is_disjoint(assigned);
    [(left, right), (right, left)].into_iter().any(|(one, other)| {
        is_scanned(one)
            && !one.any_expr(|it| !is_simple(it))
            && !other.any_expr(|it| !is_simple(it))
            && (is_scanned(other) || is_pivot(other))
    })
}

fn selection(unit: &Unit, function: &Function, group: &[Stmt], around: &Stmt) -> Option<Selection> {
    let (moving, around) = (&around.vars_assigned(), around.span);
    let (span, at) = (group[0].span, group.iter().position(|it| !it.blocks().is_empty())?);
    let StmtKind::If { condition, then, otherwise } = &group[at].kind else { return None };
    // A declaration must stay, and only a step shows that a statement is none.
    let may_declare = |it: &Stmt| {
        matches!(&it.kind, StmtKind::Assign(var, value)
            if function.symbols[*var].origin == Origin::Declared && !value.reads(*var))
    };
    let (mut condition, arms) = match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => (Expr::clone(inner), [otherwise, then]),
        _ => (condition.clone(), [then, otherwise]),
    };
    let mut reader = Reader { unit, symbols: function.symbols.clone(), loaded: BTreeMap::new() };
    let mut start = Line::default();
    reader.run(&mut start, &group[..at])?;
    condition.replace(&mut |it| start.values.get(&it.as_var()?).cloned());
    if !start.accesses.is_empty()
        || !is_whole(function, group)
        || group.iter().any(may_declare)
        || !is_erratic(&condition, moving, &group[at].vars_assigned())
    {
        return None;
    }
    let mut lines = [start.clone(), start];
    for (line, arm) in lines.iter_mut().zip(arms) {
        reader.run(line, &[arm, &group[at + 1..]].concat())?;
    }
    let mut symbols = reader.symbols;
    let choice = symbols.temporary("choice", Type::U64);
    let (idle, name) = (symbols.temporary("idle", Type::PTR), function.name.clone());
    let mut it =
        Selection { function: name, symbols, span, around, condition, choice, idle, body: vec![] };
    pair_accesses(&mut it, &lines)?;
    assign_variables(&mut it, &lines, &read_elsewhere(function, span))?;
    let is_hidden = |expr: &Expr| is_nameless(function, span, expr);
    (!it.body.any_expr(is_hidden) && !it.condition.any_expr(is_hidden)).then_some(it)
}

/// A statement expression leaves statements of the source inside one another.
fn is_whole(function: &Function, group: &[Stmt]) -> bool {
    let (Span { start, end, .. }, mut missing) = (group[0].span, 0);
    function.body.each_stmt(&mut |it| missing += i32::from((start..end).contains(&it.span.start)));
    group.each_stmt(&mut |_| missing -= 1);
    missing == 0
}

fn read_elsewhere(function: &Function, span: Span) -> BTreeSet<VarId> {
    let mut read = BTreeSet::new();
    function.body.each_stmt(&mut |stmt| {
        if !(span.start..span.end).contains(&stmt.span.start) {
            read.extend(stmt.exprs().into_iter().flat_map(Walk::vars_read));
            if let StmtKind::Opaque(it) = &stmt.kind {
                read.extend(&it.mentions);
            }
        }
    });
    read
}

fn choose(it: &Selection, then: &Expr, otherwise: &Expr) -> Option<Expr> {
    if then == otherwise {
        return Some(then.clone());
    }
    let choice = it.symbols.read(it.choice);
    (!then.ty.scalar.is_float()).then(|| choice.select(then.clone(), otherwise.clone()))
}

fn pair_accesses(it: &mut Selection, [then, otherwise]: &[Line; 2]) -> Option<()> {
    let (counts, mut has_stored) = ([then, otherwise].map(|it| it.accesses.len()), false);
    let (most, least) = (counts[0].max(counts[1]), counts[0].min(counts[1]));
    (2 * most - least <= MOST_ACCESSES).then_some(())?;
    for at in 0..most {
        let (one, other) = (then.accesses.get(at), otherwise.accesses.get(at));
        let address = it.symbols.read(it.idle);
        let idle = match one.or(other)?.clone() {
            Access::Load { into, .. } => Access::Load { address, into },
            Access::Store { value, .. } => Access::Store { address, value },
        };
        let stmt = match (one.unwrap_or(&idle), other.unwrap_or(&idle)) {
            (Access::Load { address: a, into }, Access::Load { address: b, into: same })
                if into == same =>
            {
                // What the condition has read is at hand, and may be read whatever the choice.
                let [a, b] = [a, b].map(|it| it.clone().load(into.ty));
                let is_at_hand =
                    |load: &Expr| !has_stored && it.condition.any_expr(|it| it == load);
                let at_hand = match (is_at_hand(&a), is_at_hand(&b)) {
                    (true, true) => choose(it, &a, &b),
                    (true, _) if other.is_none() => Some(a.clone()),
                    (_, true) if one.is_none() => Some(b.clone()),
                    _ => None,
                };
                let loaded = || Some(choose(it, a.operands()[0], b.operands()[0])?.load(into.ty));
                Stmt::assign(into.as_var()?, at_hand.or_else(loaded)?)
            }
            (Access::Store { address: a, value }, Access::Store { address: b, value: other })
                if value.ty == other.ty =>
            {
                has_stored = true;
                Stmt::store(choose(it, a, b)?, choose(it, value, other)?)
            }
            _ => return None,
        };
        it.body.push(stmt);
    }
    has_stored.then_some(())
}

/// All values are computed before any is assigned. Fails unless the choice moves some position.
fn assign_variables(it: &mut Selection, lines: &[Line; 2], needed: &BTreeSet<VarId>) -> Option<()> {
    let values = || lines.iter().flat_map(|it| &it.values);
    let mut needed = needed | &(&it.body.vars_read() | &it.condition.vars_read());
    needed.extend(values().flat_map(|it| it.1.vars_read()));
    let assigned = BTreeSet::from_iter(values().map(|it| *it.0));
    let (choice, mut last, mut moves) = (it.symbols.read(it.choice), Vec::new(), false);
    for &var in assigned.intersection(&needed) {
        let old = it.symbols.read(var);
        (it.symbols[var].origin == Origin::Declared).then_some(())?;
        let new = lines.each_ref().map(|line| line.values.get(&var).unwrap_or(&old));
        if let [Some(then), Some(otherwise)] = new.map(|value| step(var, value)) {
            moves |= then != otherwise;
            let ty = if old.ty == Type::PTR { Type::I64 } else { old.ty };
            let by = choice.clone().cast(ty) * Expr::int(ty, then - otherwise)
                + Expr::int(ty, otherwise);
            last.push(Stmt::assign(
                var,
                if old.ty == Type::PTR { old.offset(by) } else { old + by },
            ));
            continue;
        }
        // It may have no value yet, so it is not read. Most such variables are dead anyway.
        let [then, otherwise] = new.map(|value| {
            let held = (*value != old).then(|| it.symbols.temporary("held", old.ty));
            it.body.extend(held.map(|held| Stmt::assign(held, value.clone())));
            Vec::from_iter(held.map(|held| Stmt::assign(var, Expr::var(held, old.ty))))
        });
        last.push(StmtKind::If { condition: choice.clone(), then, otherwise }.into());
    }
    it.body.extend(last);
    moves.then_some(())
}
