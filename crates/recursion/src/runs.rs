//! Recursive calls with no use of memory between them, which can be in flight together.

use crate::calls::{arguments, recurses};
use parac_ir::goals::Turn;
use parac_ir::{Expr, ExprKind, Function, Stmt, StmtKind, Walk};

pub struct Site<'a> {
    pub stmt: &'a Stmt,
    pub turn: Turn,
    /// The earlier sites whose calls may not have ended.
    pub beside: std::ops::Range<usize>,
    /// The sites after it and below this one lie in its block, so it has run before them.
    pub sure_until: usize,
    /// Whether the function may return between the start of its run and this call.
    pub follows_return: bool,
}

/// In the order of the text. None unless each call is a statement, outside any loop.
pub fn sites(function: &Function) -> Option<Vec<Site<'_>>> {
    let mut runs = Runs { function, sites: Vec::new() };
    runs.block(&function.body, After::Nothing)?;
    runs.sites.is_sorted_by(|a, b| a.stmt.span.start < b.stmt.span.start).then_some(runs.sites)
}

#[derive(Clone, Copy, PartialEq)]
enum After {
    /// The function returns, which joins.
    Nothing,
    More,
}

struct Runs<'a> {
    function: &'a Function,
    sites: Vec<Site<'a>>,
}

pub fn is_arithmetic(expr: &Expr) -> bool {
    !expr.any_expr(|it| matches!(it.kind, ExprKind::Load(_) | ExprKind::Call(..)))
}

impl<'a> Runs<'a> {
    fn call(&self, stmt: &'a Stmt) -> Option<&'a [Expr]> {
        let StmtKind::Evaluate(expr) = &stmt.kind else { return None };
        arguments(self.function, expr)
    }

    fn is_quiet(&self, stmt: &'a Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Assign(_, value) => is_arithmetic(value),
            StmtKind::If { condition, then, otherwise } => {
                is_arithmetic(condition) && then.iter().chain(otherwise).all(|it| self.is_quiet(it))
            }
            StmtKind::Return(value) => value.is_none(),
            _ => self.call(stmt).is_some_and(|it| it.iter().all(is_arithmetic)),
        }
    }

    fn block(&mut self, mut block: &'a [Stmt], after: After) -> Option<()> {
        while let [first, ..] = block {
            let quiet = block.iter().take_while(|it| self.is_quiet(it)).count();
            let ends = block[..quiet].iter().any(|it| matches!(it.kind, StmtKind::Return(_)))
                || (quiet == block.len() && after == After::Nothing);
            let closing = block[..quiet].iter().rposition(|it| self.call(it).is_some());
            let length = match closing {
                Some(at) if !ends || !recurses(self.function, &block[at + 1..quiet]) => {
                    self.run(&block[..=at], Turn::Closing)
                }
                _ if ends => self.run(&block[..quiet], Turn::Offered),
                _ => self.single(first, if block.len() == 1 { after } else { After::More })?,
            };
            block = &block[length..];
        }
        Some(())
    }

    /// Gives the number of statements, as `single` does.
    fn run(&mut self, run: &'a [Stmt], last: Turn) -> usize {
        let first = self.sites.len();
        self.note(run, first, &mut false);
        if let Some(site) = self.sites[first..].last_mut() {
            site.turn = last;
        }
        run.len()
    }

    fn note(&mut self, block: &'a [Stmt], first: usize, has_return: &mut bool) {
        let mut sure_until = self.sites.len();
        block.each_stmt(&mut |it| sure_until += usize::from(self.call(it).is_some()));
        for stmt in block {
            *has_return |= matches!(stmt.kind, StmtKind::Return(_));
            if self.call(stmt).is_some() {
                let (turn, beside) = (Turn::Offered, first..self.sites.len());
                self.sites.push(Site {
                    stmt,
                    turn,
                    beside,
                    sure_until,
                    follows_return: *has_return,
                });
            }
            stmt.blocks().into_iter().for_each(|it| self.note(it, first, has_return));
        }
    }

    fn single(&mut self, stmt: &'a Stmt, after: After) -> Option<usize> {
        match &stmt.kind {
            _ if !recurses(self.function, stmt) => {}
            StmtKind::If { condition, then, otherwise } if !recurses(self.function, condition) => {
                self.block(then, after)?;
                self.block(otherwise, after)?;
            }
            _ if self.call(stmt)?.iter().any(|it| recurses(self.function, it)) => return None,
            _ => return Some(self.run(std::slice::from_ref(stmt), Turn::Closing)),
        }
        Some(1)
    }
}
