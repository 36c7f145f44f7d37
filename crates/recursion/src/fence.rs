//! Scans that only the data ends, as in Hoare's partition.
//!
//! ```c
//! while (a[i] < pivot) i++;    =>    while (fail unless &a[i] is in the call's part, a[i] < pivot) i++;
//! ```
//!
//! The proof assumes what the test shows. If it fails, other calls may already have run on data
//! that the serial program would have changed first. So the functions must be harmless on any data,
//! and each round of any other loop looks whether the trial is over.

use crate::footprint::{Footprint, Root};
use crate::results::may_trap;
use crate::straight::{is_spellable, step};
use crate::{Reason, Subject, accomplices};
use parac_ir::goals::{Check, Checkpoint, Extent, Fence, Recursion};
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Function, Loop, Span, Stmt, StmtKind, Type};
use parac_ir::{UnaryOp, Walk, callees};
use std::collections::BTreeMap;

pub struct Scans {
    /// The one array that the calls write.
    pub root: Root,
    checkpoints: Vec<Checkpoint>,
}

impl Scans {
    /// `round` is a loop that the function no longer shows, since it stands for a call.
    pub fn of(subject: &Subject, round: Option<Span>) -> Option<Self> {
        let footprints = &subject.footprints;
        let written = Vec::from_iter(footprints.touched().filter(|it| it.1.changed().is_some()));
        let [(root, _)] = written[..] else { return None };
        let checkpoint = |function: &Function, span, check| {
            let (function, symbols) = (function.name.clone(), function.symbols.clone());
            Checkpoint { function, symbols, span, check }
        };
        let renewal = round.map(|span| checkpoint(subject.function, span, Check::Renewal));
        let mut checkpoints = Vec::from_iter(renewal);
        for footprint @ Footprint { function, statements, .. } in &footprints.all {
            is_harmless(subject, footprint).then_some(())?;
            for stmt in statements {
                let StmtKind::Loop(it) = &stmt.kind else { continue };
                let address = scanned(it)
                    .filter(|at| is_spellable(function, stmt.span, at) && advances(it, at));
                let check = address.map_or(Check::Nothing, Check::Within);
                checkpoints.push(checkpoint(function, stmt.span, check));
            }
        }
        let scans = checkpoints.iter().any(|it| matches!(it.check, Check::Within(_)));
        (scans && footprints.allocation.is_none()).then(|| Self { root: root.clone(), checkpoints })
    }

    pub fn address(&self, round: &Stmt) -> Option<&Expr> {
        match &self.checkpoints.iter().find(|it| it.span == round.span)?.check {
            Check::Within(address) => Some(address),
            _ => None,
        }
    }

    pub fn complete(
        &self,
        subject: &Subject,
        plan: Recursion,
        part: Extent,
    ) -> Result<Recursion, Reason> {
        let may_loop = |it: &Footprint| !is_leaf(it.function);
        let accomplices = accomplices::among(subject, may_loop, |_| false)?;
        let fence = Some(Fence { part, checkpoints: self.checkpoints.clone() });
        Ok(Recursion { accomplices, fence, ..plan })
    }
}

fn is_leaf(function: &Function) -> bool {
    callees(&function.body[..]).is_empty() && !function.body.any_stmt(Stmt::is_loop)
}

fn is_subscript(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Element { index, stride, .. } => index.as_int().and(stride.as_int()).is_none(),
        kind => matches!(kind, ExprKind::Call(Callee::Transfer(_), _)),
    }
}

/// Whether no data can make a function trap, given that it keeps to its parts. The proof does not
/// bound subscripts of locals and constants, so there must be none.
fn is_harmless(subject: &Subject, footprint: &Footprint) -> bool {
    let footprints = &subject.footprints;
    let is_unbounded = |pointer: &Expr| {
        footprint.roots(pointer).iter().any(|it| it.is_own() || footprints.is_constant(it))
    };
    let is_risky = |expr: &Expr| {
        let may_subscript = match &expr.kind {
            ExprKind::Call(Callee::Function(name), _) => footprints
                .named(name)
                .is_none_or(|it| !is_leaf(it.function) || it.function.body.any_expr(is_subscript)),
            _ => is_subscript(expr),
        };
        may_trap(expr) || (may_subscript && expr.operands().into_iter().any(is_unbounded))
    };
    let strays = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign(_, value) => is_unbounded(value),
        kind => matches!(kind, StmtKind::Allocate { .. }),
    };
    !footprint.function.body.any_expr(is_risky) && !footprint.function.body.any_stmt(strays)
}

/// Whether each round moves an address by the same amount, so that the fence ends the loop.
fn advances(it: &Loop, address: &Expr) -> bool {
    let round = [&it.head[..], &it.body, &it.step].concat();
    let moving = &address.vars_read() & &round.vars_assigned();
    let Some(&var) = moving.first().filter(|_| moving.len() == 1) else { return false };
    let changes = Vec::from_iter(round.iter().filter(|it| it.vars_assigned().contains(&var)));
    let is_step = matches!(changes[..], [Stmt { kind: StmtKind::Assign(_, value), .. }]
        if step(var, value).is_some_and(|it| it != 0));
    let mut uses = 0;
    address.each_expr(&mut |it| uses += i32::from(it.as_var() == Some(var)));
    let may_stall = address.any_expr(|it| match &it.kind {
        ExprKind::Element { stride, .. } => stride.as_int().is_none_or(|it| it == 0),
        ExprKind::Cast(inner) => inner.ty.bytes() > it.ty.bytes(),
        kind => matches!(kind, ExprKind::Binary(BinaryOp::Mul, ..)),
    });
    is_step && uses == 1 && !may_stall && !round.any_stmt(|it| it.kind == StmtKind::Continue)
}

/// The moving address that a loop's first test surely reads, by the variables at a round's start.
/// This is only a guess: the proof checks each access all the same.
fn scanned(it: &Loop) -> Option<Expr> {
    let is_endless = it.condition.as_int() == Some(1);
    let before = if is_endless { [&it.body[..], &it.step].concat() } else { it.head.clone() };
    let (mut values, mut test) = (BTreeMap::new(), &it.condition);
    let at_start = |values: &BTreeMap<_, Expr>, expr: &Expr| {
        let mut expr = expr.clone();
        expr.replace(&mut |it| values.get(&it.as_var()?).cloned());
        expr
    };
    for stmt in &before {
        match &stmt.kind {
            StmtKind::Assign(var, value) => drop(values.insert(*var, at_start(&values, value))),
            StmtKind::Store { .. } => {}
            StmtKind::If { condition, then, .. } if then.any_stmt(crate::results::jumps) => {
                test = condition;
                break;
            }
            _ => return None,
        }
    }
    while let ExprKind::Unary(UnaryOp::Not, first)
    | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) = &test.kind
    {
        test = first;
    }
    let moving = [&it.head[..], &it.body, &it.step].concat().vars_assigned();
    let mut addresses = Vec::new();
    test.each_expr(&mut |expr| {
        if matches!(expr.kind, ExprKind::Load(_) | ExprKind::Call(..)) {
            addresses.extend(expr.operands().into_iter().filter(|it| it.ty == Type::PTR));
        }
    });
    let mut addresses = addresses.into_iter().map(|it| at_start(&values, it));
    addresses.find(|it| !it.vars_read().is_disjoint(&moving))
}
