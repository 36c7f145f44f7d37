//! Makes a counted loop of the next trips of a search, on the assumption that none of them ends it.
//!
//! ```text
//! while i < n:                      for trip in 0..ahead:
//!   if hit(i): return i      =>       assume i < n
//!   i = i + 1                         assume !hit(i)
//!                                     i = i + 1
//! ```
//!
//! The original loop calls the region from its condition, and skips those trips if it succeeds.
//! So it is always the original that meets the first hit, and does whatever follows from it.

use crate::draft::{Draft, counting};
use crate::jumps::{self, holds};
use parac_analysis::liveness::{Live, is_label};
use parac_ir::Symbols;
use parac_ir::{Block, Iterations, Loop, Origin, Stmt, StmtKind, Storage, Type, Var, Walk};
use std::ops::Range;

/// Whether a normal form has the loop that it began as, but with no count of its trips.
pub fn is_open_ended(draft_body: &[Stmt], source: &Stmt) -> bool {
    draft_body.iter().filter(|it| it.span == source.span).any(|stmt| match &stmt.kind {
        StmtKind::For(it) => holds(&it.body, &StmtKind::Break),
        _ => stmt.is_loop(),
    })
}

/// A region that starts after a loop's header would take such an object for one of its own.
pub fn declares_object(symbols: &Symbols, header: Range<u32>) -> bool {
    let mut objects = symbols.objects.iter();
    objects.any(|it| matches!(it.storage, Storage::Automatic { declared_at } if header.contains(&declared_at)))
}

/// The draft holds one loop. Gives nothing if its trips cannot be skipped in this way.
pub fn next_trips(draft: &mut Draft) -> Option<()> {
    jumps::remove_continues(draft);
    let Stmt { span, kind: StmtKind::Loop(source) } = draft.body.pop()? else { return None };
    let Loop { head, condition, body, step, test_at, iterations: Iterations::InOrder, .. } =
        *source
    else {
        return None;
    };
    let test_at = test_at?;
    let may_be_entered = body.any_stmt(is_label);
    (!may_be_entered && !declares_object(&draft.symbols, span.start..test_at)).then_some(())?;

    let flags = &head.vars_read() | &condition.vars_read();
    let goes_on = Stmt { span, kind: StmtKind::Assume(condition) };
    let body = [head, vec![goes_on], without_hits(body, &flags, Level::Search), step].concat();
    (!holds(&body, &StmtKind::Break)).then_some(())?;

    let origin = Origin::TripsAhead { test_at };
    let ahead = draft.symbols.add_var(Var { name: "ahead".into(), ty: Type::I32, origin });
    let counter = draft.symbols.temporary("trip", Type::I32);
    draft.body.push(counting(draft.symbols.read(counter), draft.symbols.read(ahead), body, span));
    Some(())
}

/// Whose `Break` a statement would be.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Search,
    InnerLoop,
}

/// `flags` are the variables that the search's condition reads.
fn without_hits(block: Block, flags: &Live, level: Level) -> Block {
    let ends_search = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Break => level == Level::Search,
        StmtKind::Return(_) | StmtKind::Goto => true,
        StmtKind::Assign(var, value) => {
            flags.contains(var) && (value.as_int().is_some() || !value.reads(*var))
        }
        _ => false,
    };
    let mut out = Block::new();
    for mut stmt in block {
        if let StmtKind::If { condition, then, otherwise } = &mut stmt.kind
            && let [first, second] = [&*then, &*otherwise].map(|it| it.iter().any(ends_search))
            && first != second
        {
            let (misses, rest) =
                if first { (!condition.clone(), otherwise) } else { (condition.clone(), then) };
            let rest = without_hits(std::mem::take(rest), flags, level);
            out.push(Stmt { span: stmt.span, kind: StmtKind::Assume(misses) });
            out.extend(rest);
            continue;
        }
        let inside = if stmt.is_loop() { Level::InnerLoop } else { level };
        for inner in stmt.blocks_mut() {
            *inner = without_hits(std::mem::take(inner), flags, inside);
        }
        out.push(stmt);
    }
    out
}
