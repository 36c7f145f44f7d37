//! Where each assigned variable lives.
//!
//! A variable's home is the innermost block that holds all its uses and never reads a value from
//! before the block. Each run of that block then has its own copy, in one of two ways:
//!
//! - *glued*: the statements that use it become one, and it stays a variable;
//! - *expanded*: it becomes a scratch array with an element for each run, so that the loops
//!   between its uses can be scheduled apart.
//!
//! A variable whose home is outside all loops is a scratch array of one element.

use super::View;
use crate::cost;
use crate::liveness::{Live, live_before};
use parac_ir::{
    Block, Expr, ExprKind, ObjectId, Span, Stmt, StmtKind, Storage, Symbols, VarId, Walk,
};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A product has rows, columns and depth.
const PRODUCT_DEPTH: usize = 3;
/// More would leave a product too few registers.
const MOST_UPDATES: usize = 8;

/// An assigned variable, or a small array declared inside the region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Local {
    Var(VarId),
    Object(ObjectId),
}

/// How one block divides into statements.
#[derive(Default)]
pub(super) struct Homes {
    pub pieces: Vec<Range<usize>>,
    /// For each piece, whether something lives in it, so that it must stay one statement.
    pub whole: Vec<bool>,
    pub expanded: Vec<VarId>,
    /// Those whose home is further in.
    pub deeper: BTreeSet<Local>,
}

pub fn declared_inside(symbols: &Symbols, object: ObjectId, span: Span) -> bool {
    let inside = |at| (span.start..span.end).contains(&at);
    matches!(symbols[object].storage, Storage::Automatic { declared_at } if inside(declared_at))
}

pub(super) fn mentions<T: Walk + ?Sized>(code: &T) -> BTreeSet<Local> {
    let vars = code.vars_read().into_iter().chain(code.vars_assigned());
    let mut locals: BTreeSet<_> = vars.map(Local::Var).collect();
    code.each_expr(&mut |expr| {
        if let ExprKind::Address(object) = expr.kind {
            locals.insert(Local::Object(object));
        }
    });
    locals
}

/// Finds the homes of those of `homeless` that `block` mentions. It is inside `depth` loops.
pub(super) fn find_homes(
    symbols: &Symbols,
    block: &Block,
    homeless: &BTreeSet<Local>,
    depth: usize,
    view: &View,
) -> Homes {
    let mut ranges: BTreeMap<Local, Range<usize>> = BTreeMap::new();
    for (at, stmt) in block.iter().enumerate() {
        for &local in mentions(stmt).intersection(homeless) {
            ranges.entry(local).or_insert(at..at).end = at + 1;
        }
    }
    let mut homes = Homes::default();
    let mut glued_until: Vec<_> = (1..=block.len()).collect();
    let mut kept_whole = vec![false; block.len()];
    let enclosed: Vec<_> = block.iter().map(|stmt| enclosed_by(symbols, stmt)).collect();
    for (local, range) in ranges {
        let spans_long_loop = block[range.clone()].any_stmt(cost::is_long_loop);
        match local {
            _ if range.len() == 1 && enclosed[range.start].contains(&local) => {
                homes.deeper.insert(local);
            }
            Local::Var(var)
                if depth == 0
                    || view.streamed.contains(&var)
                    || (spans_long_loop && depth <= view.expansion) =>
            {
                homes.expanded.push(var);
            }
            _ => {
                glued_until[range.start] = glued_until[range.start].max(range.end);
                kept_whole[range.start] = true;
            }
        }
    }
    if view.glues_bodies && depth > 1 && block.iter().all(|it| it.blocks().is_empty()) {
        glued_until.fill(block.len());
    }
    if depth >= PRODUCT_DEPTH {
        for (at, until) in glued_until.iter_mut().enumerate() {
            *until = (*until).max(at + updates_of_one_place(&block[at..]));
        }
    }
    let mut start = 0;
    while start < block.len() {
        let mut end = glued_until[start];
        let mut at = start;
        while at < end {
            end = end.max(glued_until[at]);
            at += 1;
        }
        homes.pieces.push(start..end);
        homes.whole.push(kept_whole[start]);
        start = end;
    }
    homes
}

/// How many statements lead up to the last update of what the first one updates. As one statement,
/// `c[i][j] += x; c[i][j] -= y;` can be a product.
fn updates_of_one_place(block: &[Stmt]) -> usize {
    fn updated(stmt: &Stmt) -> Option<&Expr> {
        let StmtKind::Store { address, value } = &stmt.kind else { return None };
        value
            .any_expr(|it| matches!(&it.kind, ExprKind::Load(from) if **from == *address))
            .then_some(address)
    }
    let places = Vec::from_iter(block.iter().take(MOST_UPDATES).map_while(updated));
    places.iter().rposition(|it| *it == places[0]).map_or(0, |last| last + 1)
}

/// The locals that only one block of the statement uses, and that do not outlive a run of it.
fn enclosed_by(symbols: &Symbols, stmt: &Stmt) -> BTreeSet<Local> {
    let blocks = stmt.blocks();
    let used: Vec<_> = blocks.iter().map(|block| mentions(&block[..])).collect();
    if let StmtKind::Loop(_) = stmt.kind {
        // It stays one statement, so only what flows into it matters.
        let live = live_before(std::slice::from_ref(stmt), &Live::new());
        let fresh = |local: &Local| matches!(local, Local::Var(var) if !live.contains(var));
        return used.into_iter().flatten().filter(fresh).collect();
    }
    let own: BTreeSet<_> = stmt.exprs().into_iter().flat_map(mentions).collect();
    let mut enclosed = BTreeSet::new();
    for (block, locals) in blocks.iter().zip(&used) {
        let live = live_before(block, &Live::new());
        enclosed.extend(locals.iter().filter(|&local| {
            let fresh = match *local {
                Local::Var(var) => !live.contains(&var),
                Local::Object(it) => !stmt.is_loop() || declared_inside(symbols, it, stmt.span),
            };
            fresh
                && !own.contains(local)
                && used.iter().filter(|it| it.contains(local)).count() == 1
        }));
    }
    enclosed
}
