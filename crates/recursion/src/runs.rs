//! Recursive calls with no use of memory between them, which can be in flight together.

use crate::calls::{arguments, recurses};
use parac_ir::goals::Turn;
use parac_ir::{BinaryOp, Expr, ExprKind, Function, Stmt, StmtKind, Walk};

pub struct Site<'a> {
    pub stmt: &'a Stmt,
    pub arguments: &'a [Expr],
    pub turn: Turn,
    /// The earlier sites whose calls may not have ended.
    pub beside: std::ops::Range<usize>,
    /// The sites after it and below this one lie in its block, so it has run before them.
    pub sure_until: usize,
    /// Whether the function may return between the start of its run and this call.
    pub follows_return: bool,
}

/// In the order of the text. None unless each call is outside any loop, and has only arithmetic around it.
pub fn sites(function: &Function) -> Option<Vec<Site<'_>>> {
    let mut runs = Runs { function, sites: Vec::new() };
    runs.block(&function.body, After::Nothing)?;
    let precedes =
        |a: &Site, b: &Site| a.stmt.span.start < b.stmt.span.start || std::ptr::eq(a.stmt, b.stmt);
    runs.sites.is_sorted_by(precedes).then_some(runs.sites)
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
    /// The arguments of each call, if a statement does no more than add up calls and arithmetic.
    fn calls(&self, stmt: &'a Stmt) -> Vec<&'a [Expr]> {
        match &stmt.kind {
            StmtKind::Evaluate(sum) | StmtKind::Assign(_, sum) | StmtKind::Return(Some(sum)) => {
                self.terms(sum).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn terms(&self, sum: &'a Expr) -> Option<Vec<&'a [Expr]>> {
        match &sum.kind {
            _ if is_arithmetic(sum) => Some(Vec::new()),
            ExprKind::Cast(inner) => self.terms(inner),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => {
                Some([self.terms(a)?, self.terms(b)?].concat())
            }
            _ => Some(vec![arguments(self.function, sum)?]),
        }
    }

    fn is_quiet(&self, stmt: &'a Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Assign(_, value) | StmtKind::Return(Some(value)) if is_arithmetic(value) => {
                true
            }
            StmtKind::If { condition, then, otherwise } => {
                is_arithmetic(condition) && then.iter().chain(otherwise).all(|it| self.is_quiet(it))
            }
            StmtKind::Return(None) => true,
            _ => matches!(self.calls(stmt)[..], [only] if only.iter().all(is_arithmetic)),
        }
    }

    fn block(&mut self, mut block: &'a [Stmt], after: After) -> Option<()> {
        while let [first, ..] = block {
            let quiet = block.iter().take_while(|it| self.is_quiet(it)).count();
            let ends = block[..quiet].iter().any(|it| matches!(it.kind, StmtKind::Return(_)))
                || (quiet == block.len() && after == After::Nothing);
            let closing = block[..quiet].iter().rposition(|it| !self.calls(it).is_empty());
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
        block.each_stmt(&mut |it| sure_until += self.calls(it).len());
        for stmt in block {
            for arguments in self.calls(stmt) {
                let (turn, beside) = (Turn::Offered, first..self.sites.len());
                self.sites.push(Site {
                    stmt,
                    arguments,
                    turn,
                    beside,
                    sure_until,
                    follows_return: *has_return,
                });
            }
            *has_return |= matches!(stmt.kind, StmtKind::Return(_));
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
            _ => {
                let stands_alone = match self.calls(stmt)[..] {
                    [only] => !recurses(self.function, only),
                    [one, other] => one.iter().chain(other).all(is_arithmetic),
                    _ => false,
                };
                return stands_alone.then(|| self.run(std::slice::from_ref(stmt), Turn::Closing));
            }
        }
        Some(1)
    }
}
