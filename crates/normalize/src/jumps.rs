//! Turns `Continue` and `Return` into structure.
//!
//! ```text
//! if c: continue      =>    if !c:
//! work                        work
//! ```
//!
//! Where neither side of a branch always jumps, a flag skips the rest.

use crate::draft::{Draft, each_stmt_mut, rewrite};
use parac_ir::{Block, Expr, Stmt, StmtKind, Type, VarId, Walk};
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
    let jump = StmtKind::Return(None);
    let flag = draft.symbols.temporary("returned", Type::BOOL);
    let returned = draft.symbols.read(flag);
    rewrite(&mut draft.body, &mut |mut stmt, out| {
        let span = stmt.span;
        if !stmt.is_loop() || !stmt.any_stmt(|inner| inner.kind == jump) {
            return out.push(stmt);
        }
        let leave = [Stmt::assign(flag, Expr::truth(true)), StmtKind::Break.into()];
        for block in stmt.blocks_mut() {
            rewrite(block, &mut |inner, out| match inner.kind {
                StmtKind::Return(_) => out.extend(leave.clone().map(|it| it.at(inner.span))),
                _ => out.push(inner),
            });
        }
        let resume = Stmt::when(returned.clone(), vec![Stmt::from(jump.clone()).at(span)]);
        out.extend([stmt, resume.at(span)]);
    });
    skip_to_end(&mut draft.body, &jump, flag);
    draft.body.insert(0, Stmt::assign(flag, Expr::truth(false)).at(draft.span));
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
