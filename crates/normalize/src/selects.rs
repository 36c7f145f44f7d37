//! Turns a branch on data that only chooses values into `Select`s, which are as lazy as it is.
//!
//! ```text
//! if x > best: best = x      =>    best = x > best ? x : best
//!
//! if c: *p = a               =>    *p = c ? a : b
//! else: *p = b
//! ```
//!
//! A store on one side only stays a branch, since the memory may be read-only. So does a branch
//! on counters, which the analysis sees through.

use crate::complex;
use crate::draft::{Draft, each_stmt_mut};
use crate::variation::Variation;
use parac_analysis::liveness::{Live, each_live_after, live_before};
use parac_ir::{Block, Expr, ExprKind, Stmt, StmtKind, Symbols, Type, UnaryOp, Walk};
use std::collections::BTreeMap;

/// The most statements on the two sides together. More are worth a jump.
const MOST_STATEMENTS: usize = 8;

/// Converts the innermost branches, and tells whether there were any.
pub fn from_branches(draft: &mut Draft) -> bool {
    let variation = Variation::of(&draft.body);
    let mut live_after = live_after_branches(draft).into_iter();
    let mut changed = false;
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return };
        let live = live_after.next().expect("every branch is listed");
        if !variation.is_decidable(condition)
            && complex::recovered_by(stmt).is_none()
            && then.len() + otherwise.len() <= MOST_STATEMENTS
            && let Some(block) = convert(&mut draft.symbols, condition, [then, otherwise], &live)
        {
            let block = block.into_iter().map(|it| it.at(stmt.span)).collect();
            stmt.kind = Stmt::when(Expr::truth(true), block).kind;
            changed = true;
        }
    });
    changed
}

/// In the order of [`Walk::each_stmt`].
fn live_after_branches(draft: &Draft) -> Vec<Live> {
    let mut by_address = BTreeMap::new();
    each_live_after(&draft.body, &draft.live_out, &mut |stmt, live| {
        if let StmtKind::If { .. } = stmt.kind {
            by_address.insert(std::ptr::from_ref(stmt), live.clone());
        }
    });
    let mut ordered = Vec::new();
    draft.body.each_stmt(&mut |stmt| ordered.extend(by_address.remove(&std::ptr::from_ref(stmt))));
    ordered
}

fn convert(
    symbols: &mut Symbols,
    condition: &Expr,
    [then, otherwise]: [&[Stmt]; 2],
    live: &Live,
) -> Option<Block> {
    if let ExprKind::Unary(UnaryOp::Not, opposite) = &condition.kind {
        return convert(symbols, opposite, [otherwise, then], live);
    }
    let ends = then.iter().rev().zip(otherwise.iter().rev());
    let paired = ends.take_while(|(a, b)| have_one_target(a, b)).count();
    let (then_only, then_paired) = then.split_at(then.len() - paired);
    let (otherwise_only, otherwise_paired) = otherwise.split_at(otherwise.len() - paired);
    let mut unpaired = then_only.iter().chain(otherwise_only);
    unpaired.all(|stmt| matches!(stmt.kind, StmtKind::Assign(..))).then_some(())?;

    let mut out = Block::new();
    let mut test = condition.clone();
    if then.len() + otherwise_only.len() != 1 {
        let taken = symbols.temporary("taken", Type::BOOL);
        out.push(Stmt::assign(taken, std::mem::replace(&mut test, symbols.read(taken))));
    }
    // Keeping a value that the other side has no use for would tie one trip to the next.
    let kept = |stmt: &Stmt, needed: &Live| {
        let current = symbols.read(stmt.defines()[0]);
        if needed.contains(&stmt.defines()[0]) { current } else { Expr::zero(current.ty) }
    };
    let mut choose = |stmt: &Stmt, a: Expr, b: Expr| {
        let mut stmt = stmt.clone();
        *stmt.exprs_mut().pop().expect("it has a value") = test.clone().select(a, b);
        out.push(stmt);
    };
    let value = |stmt: &Stmt| stmt.exprs().pop().expect("it has a value").clone();
    let needed = live_before(otherwise, live);
    then_only.iter().for_each(|stmt| choose(stmt, value(stmt), kept(stmt, &needed)));
    let needed = live_before(then_paired, live);
    otherwise_only.iter().for_each(|stmt| choose(stmt, kept(stmt, &needed), value(stmt)));
    then_paired.iter().zip(otherwise_paired).for_each(|(a, b)| choose(a, value(a), value(b)));
    Some(out)
}

fn have_one_target(a: &Stmt, b: &Stmt) -> bool {
    match (&a.kind, &b.kind) {
        (StmtKind::Assign(a, _), StmtKind::Assign(b, _)) => a == b,
        (StmtKind::Store { address: p, value: a }, StmtKind::Store { address: q, value: b }) => {
            p == q && a.ty == b.ty
        }
        _ => false,
    }
}
