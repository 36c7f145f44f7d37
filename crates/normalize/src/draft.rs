//! The code that the rewrites work on.

use crate::ranges::Ranges;
use parac_analysis::liveness::{Live, live_before};
use parac_ir::{Block, Expr, Options, Span, Stmt, Symbols, VarId, verify};

/// A region, or the body of a callee, on its way to normal form.
pub struct Draft<'a> {
    pub options: &'a Options,
    pub span: Span,
    pub symbols: Symbols,
    pub body: Block,
    /// The variables whose values matter afterwards.
    pub live_out: Live,
    pub ranges: Ranges,
}

impl<'a> Draft<'a> {
    pub fn new(options: &'a Options, span: Span, symbols: Symbols, body: Block) -> Self {
        Self { options, span, symbols, body, live_out: Live::new(), ranges: Ranges::default() }
    }

    pub fn run<T>(&mut self, pass: impl FnOnce(&mut Self) -> T) -> T {
        let result = pass(self);
        debug_assert_eq!(verify(&self.symbols, &self.body), Ok(()));
        result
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

/// A new variable with the name and type of another.
pub fn namesake(symbols: &mut Symbols, var: VarId) -> VarId {
    let original = symbols[var].clone();
    symbols.temporary(&original.name, original.ty)
}
