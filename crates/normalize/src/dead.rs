//! Removes assignments that nothing needs, and the branches and `For`s that this leaves empty.
//!
//! ```text
//! for c in 0..n:      =>    for c in 0..n:
//!   *a[c : 4] = 0             *a[c : 4] = 0
//!   k = k + 1
//! ```

use crate::def_use::DefUse;
use crate::draft::Draft;
use crate::effects::is_observable;
use parac_ir::{Block, Options, Stmt, StmtKind, Type, Walk};

pub fn remove(draft: &mut Draft) {
    // What an emptied branch tested may be dead in turn.
    loop {
        let graph = DefUse::of(draft);
        let mut is_kept = Vec::new();
        draft.body.each_stmt(&mut |stmt| {
            is_kept.push(match &stmt.kind {
                StmtKind::Assign(_, value) => is_observable(value, draft.options),
                _ => true,
            });
        });
        let kept = graph.stmts.iter().zip(&is_kept).filter(|(_, kept)| **kept);
        let roots = kept.flat_map(|(access, _)| &access.reads).chain(&graph.exits);
        let needed = graph.needed_by(roots.copied().collect());
        let stmts = graph.stmts.iter().zip(is_kept);
        let mut keep = stmts.map(|(it, kept)| kept || it.assigns.is_some_and(|node| needed[node]));
        if !sweep(&mut draft.body, &mut keep, draft.options) {
            return;
        }
    }
}

/// Tells whether it removed an empty statement.
fn sweep(block: &mut Block, keep: &mut dyn Iterator<Item = bool>, options: &Options) -> bool {
    let mut emptied = false;
    block.retain_mut(|stmt| {
        let is_needed = keep.next() == Some(true);
        for inner in stmt.blocks_mut() {
            emptied |= sweep(inner, keep, options);
        }
        if let StmtKind::If { condition, then, otherwise } = &mut stmt.kind
            && then.is_empty()
            && !otherwise.is_empty()
        {
            *condition = !condition.clone();
            std::mem::swap(then, otherwise);
        }
        let is_idle = is_idle(stmt, options);
        emptied |= is_idle;
        is_needed && !is_idle
    });
    emptied
}

fn is_idle(stmt: &Stmt, options: &Options) -> bool {
    let is_empty = match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => then.is_empty() && otherwise.is_empty(),
        // The guard on a `U64` bound also vouches for the counter's final value.
        StmtKind::For(it) => it.body.is_empty() && !stmt.any_expr(|part| part.ty == Type::U64),
        _ => false,
    };
    is_empty && !stmt.exprs().into_iter().any(|expr| is_observable(expr, options))
}
