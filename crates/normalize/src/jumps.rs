//! Turns `Continue`, `Return` and a forward `Goto` into structure.
//!
//! ```text
//! if c: continue      =>    if !c:
//! work                        work
//! ```
//!
//! Where neither side of a branch always jumps, a flag skips the rest.

use crate::draft::{Draft, each_stmt_mut, rewrite};
use parac_analysis::liveness::is_label;
use parac_ir::{Block, Expr, Span, Stmt, StmtKind, Symbols, Type, VarId, Walk};
use std::mem::take;

/// Moves each loop's `init` in front of it, so that all of a loop's blocks repeat.
pub fn hoist_inits(draft: &mut Draft) {
    rewrite(&mut draft.body, &mut |mut stmt, out| {
        if let StmtKind::Loop(it) = &mut stmt.kind {
            out.append(&mut it.init);
        }
        out.push(stmt);
    });
}

pub fn remove_continues(draft: &mut Draft) {
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        if let StmtKind::Loop(it) = &mut stmt.kind
            && holds(&it.body, &StmtKind::Continue)
        {
            let flag = draft.symbols.temporary("skipped", Type::BOOL);
            skip_to_end(&mut it.body, &StmtKind::Continue, flag);
            it.body.insert(0, Stmt::assign(flag, Expr::truth(false)).at(stmt.span));
        }
    });
}

/// The returns must have no values.
pub fn remove_returns(draft: &mut Draft) {
    let flag = draft.symbols.temporary("returned", Type::BOOL);
    remove_exits(&mut draft.body, &StmtKind::Return(None), flag, draft.span);
}

/// Takes each label that only the statements before it in its own block jump to.
pub fn remove_forward_gotos(symbols: &mut Symbols, block: &mut Block) {
    for mut stmt in take(block) {
        stmt.blocks_mut().into_iter().for_each(|inner| remove_forward_gotos(symbols, inner));
        let sources = symbols.jumps.iter().filter(|it| *it.1 == stmt.span.start).map(|it| *it.0);
        let sources: Vec<_> = sources.filter(|_| stmt.kind == StmtKind::Label).collect();
        let is_at = |it: &Stmt, start: u32| it.kind == StmtKind::Goto && it.span.start == start;
        let position =
            |start: &u32| block.iter().position(|it| it.any_stmt(|it| is_at(it, *start)));
        let positions: Option<Vec<_>> = sources.iter().map(position).collect();
        let first = positions.and_then(|it| it.into_iter().min());
        let Some(first) = first.filter(|&it| !block[it..].any_stmt(is_label)) else {
            block.push(stmt);
            continue;
        };
        // For a moment, a statement that no source has tells these jumps from others.
        let (jump, mut skipped) = (StmtKind::Require(Expr::truth(false)), block.split_off(first));
        each_stmt_mut(&mut skipped, &mut |it| {
            if sources.iter().any(|start| is_at(it, *start)) {
                it.kind = jump.clone();
            }
        });
        remove_exits(&mut skipped, &jump, symbols.temporary("jumped", Type::BOOL), stmt.span);
        block.append(&mut skipped);
    }
}

/// Removes the jumps to the end of a block, from any depth of loops.
fn remove_exits(block: &mut Block, jump: &StmtKind, flag: VarId, span: Span) {
    rewrite(block, &mut |mut stmt, out| {
        let span = stmt.span;
        if !stmt.is_loop() || !stmt.any_stmt(|inner| inner.kind == *jump) {
            return out.push(stmt);
        }
        let leave = [Stmt::assign(flag, Expr::truth(true)), StmtKind::Break.into()];
        for block in stmt.blocks_mut() {
            rewrite(block, &mut |inner, out| match inner.kind == *jump {
                true => out.extend(leave.clone().map(|it| it.at(inner.span))),
                false => out.push(inner),
            });
        }
        let resume =
            Stmt::when(Expr::var(flag, Type::BOOL), vec![Stmt::from(jump.clone()).at(span)]);
        out.extend([stmt, resume.at(span)]);
    });
    skip_to_end(block, jump, flag);
    block.insert(0, Stmt::assign(flag, Expr::truth(false)).at(span));
}

/// Whether the block holds the jump outside any loop of its own.
pub fn holds(block: &[Stmt], jump: &StmtKind) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => holds(then, jump) || holds(otherwise, jump),
        kind => kind == jump,
    })
}

/// Puts the statement before each `Break` that leaves the block.
pub fn before_breaks(block: &mut Block, first: &Stmt) {
    for mut stmt in take(block) {
        match &mut stmt.kind {
            StmtKind::Break => block.push(first.clone().at(stmt.span)),
            StmtKind::If { then, otherwise, .. } => {
                before_breaks(then, first);
                before_breaks(otherwise, first);
            }
            _ => {}
        }
        block.push(stmt);
    }
}

fn always_jumps(block: &[Stmt], jump: &StmtKind) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => {
            always_jumps(then, jump) && always_jumps(otherwise, jump)
        }
        kind => kind == jump,
    })
}

fn skip_to_end(block: &mut Block, jump: &StmtKind, flag: VarId) {
    let jumps = |stmt| holds(std::slice::from_ref(stmt), jump);
    let Some(first) = block.iter().position(jumps) else { return };
    let mut rest = block.split_off(first + 1);
    let span = block[first].span;
    let StmtKind::If { then, otherwise, .. } = &mut block[first].kind else {
        block[first] = Stmt::assign(flag, Expr::truth(true)).at(span);
        return;
    };
    if always_jumps(then, jump) {
        otherwise.append(&mut rest);
    } else if always_jumps(otherwise, jump) {
        then.append(&mut rest);
    }
    for part in [then, otherwise, &mut rest] {
        skip_to_end(part, jump, flag);
    }
    if !rest.is_empty() {
        block.push(Stmt::when(!Expr::var(flag, Type::BOOL), rest).at(span));
    }
}
