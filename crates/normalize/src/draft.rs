//! The code that the rewrites work on.

use crate::ranges::Ranges;
use parac_analysis::liveness::{Live, live_before};
use parac_ir::{Block, Expr, For, Options, Span, Stmt, StmtKind, Symbols, VarId, Walk, verify};
use parac_ir::{Iterations, Loop, ObjectId, Storage, Stretch};
use std::collections::BTreeMap;

/// A region, or the body of a callee, on its way to normal form.
pub struct Draft<'a> {
    pub options: &'a Options,
    pub span: Span,
    pub symbols: Symbols,
    pub body: Block,
    /// The variables whose values matter afterwards.
    pub live_out: Live,
    pub ranges: Ranges,
    /// The constants that variables probably hold on entry. A rewrite may assume one.
    pub likely_inputs: BTreeMap<VarId, Expr>,
    pub stretch: Option<Stretch>,
}

impl<'a> Draft<'a> {
    pub fn new(options: &'a Options, span: Span, symbols: Symbols, body: Block) -> Self {
        let (live_out, ranges, likely_inputs) = Default::default();
        Self { options, span, symbols, body, live_out, ranges, likely_inputs, stretch: None }
    }

    pub fn run<T>(&mut self, pass: impl FnOnce(&mut Self) -> T) -> T {
        let result = pass(self);
        debug_assert_eq!(verify(&self.symbols, &self.body), Ok(()));
        result
    }

    /// Whether an object lives only inside the code.
    pub fn declares(&self, object: ObjectId) -> bool {
        matches!(self.symbols[object].storage, Storage::Automatic { declared_at }
            if (self.span.start..self.span.end).contains(&declared_at))
    }

    pub fn live_in(&self) -> Live {
        live_before(&self.body, &self.live_out)
    }

    /// Gives a value to those of the variables that some path reads before it assigns them.
    pub fn initialize(&mut self, is_local: impl Fn(VarId) -> bool) {
        let unset = self.live_in().into_iter().filter(|var| is_local(*var));
        let zero = |var| Stmt::assign(var, Expr::zero(self.symbols[var].ty)).at(self.span);
        self.body.splice(..0, unset.map(zero));
    }
}

/// Hands over each statement, inner ones first, with the block that its replacement goes at the
/// end of.
pub fn rewrite(block: &mut Block, replace: &mut dyn FnMut(Stmt, &mut Block)) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().into_iter().for_each(|inner| rewrite(inner, replace));
        replace(stmt, block);
    }
}

/// Visits statements in the order of [`Walk::each_stmt`](parac_ir::Walk::each_stmt).
pub fn each_stmt_mut(block: &mut [Stmt], visit: &mut dyn FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks_mut().into_iter().for_each(|inner| each_stmt_mut(inner, visit));
    }
}

/// The body of a loop for one value of its counter. The loops inside get counters of their own.
pub fn copy_of_trip(draft: &mut Draft, it: &For, position: &Expr) -> Block {
    let mut body = it.body.clone();
    body.substitute(it.counter, position);
    each_stmt_mut(&mut body, &mut |stmt| {
        if let StmtKind::For(inner) = &mut stmt.kind {
            let counter = namesake(&mut draft.symbols, inner.counter);
            draft.ranges.insert(counter, draft.ranges.of(&Expr::index(inner.counter)));
            inner.body.substitute(inner.counter, &Expr::index(counter));
            inner.counter = counter;
        }
    });
    body
}

/// A loop as the source would have it, whose counter runs from 0 up to `count`.
pub fn counting(counter: Expr, count: Expr, body: Block, span: Span) -> Stmt {
    let (var, ty) = (counter.as_var().expect("a counter is a variable"), counter.ty);
    let counted = Loop {
        init: vec![Stmt::assign(var, Expr::zero(ty)).at(span)],
        head: Block::new(),
        condition: counter.clone().below(count),
        body,
        step: vec![Stmt::assign(var, counter + Expr::int(ty, 1)).at(span)],
        iterations: Iterations::InOrder,
        test_at: None,
    };
    Stmt { span, kind: StmtKind::Loop(counted.into()) }
}

/// A new variable with the name and type of another.
pub fn namesake(symbols: &mut Symbols, var: VarId) -> VarId {
    let original = symbols[var].clone();
    symbols.temporary(&original.name, original.ty)
}
