//! Refuses a loop that holds what no rewrite removes, before anything is copied.

use parac_ir::{Callee, ExprKind, Function, Obstacle, Stmt, StmtKind, Storage, Unit, Walk};

/// The most statements in a region, with those of its callees.
const MOST_STATEMENTS: usize = 2000;
/// The longest chain of calls that is inlined.
const DEEPEST_CALL: usize = 32;

pub fn check(unit: &Unit, source_loop: &Stmt) -> Result<(), Obstacle> {
    Screen { unit, callers: Vec::new(), statements: 0 }.stmt(source_loop, Place::Outside)
}

pub fn function_named<'a>(unit: &'a Unit, name: &str) -> Option<&'a Function> {
    unit.functions.iter().find(|function| function.name == name)
}

/// Where a statement lies in the innermost loop that belongs to the region.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Header,
    Body,
}

struct Screen<'a> {
    unit: &'a Unit,
    callers: Vec<&'a str>,
    statements: usize,
}

impl Screen<'_> {
    fn block(&mut self, block: &[Stmt], place: Place) -> Result<(), Obstacle> {
        block.iter().try_for_each(|stmt| self.stmt(stmt, place))
    }

    fn stmt(&mut self, stmt: &Stmt, place: Place) -> Result<(), Obstacle> {
        self.statements += 1;
        if self.statements > MOST_STATEMENTS {
            return Err(Obstacle::OverBudget);
        }
        self.calls(stmt)?;
        let line = stmt.span.line;
        let unmodelled = |what: &str| Err(Obstacle::Unmodelled { what: what.into(), line });
        match &stmt.kind {
            StmtKind::Assign(..) | StmtKind::Store { .. } | StmtKind::Evaluate(_) => Ok(()),
            StmtKind::If { then, otherwise, .. } => {
                self.block(then, place)?;
                self.block(otherwise, place)
            }
            StmtKind::Loop(it) => {
                self.block(&it.init, place)?;
                self.block(&it.head, Place::Header)?;
                self.block(&it.body, Place::Body)?;
                self.block(&it.step, Place::Header)
            }
            StmtKind::Break if place != Place::Outside => Ok(()),
            StmtKind::Continue if place == Place::Body => Ok(()),
            StmtKind::Return(_) if !self.callers.is_empty() => Ok(()),
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Goto => {
                Err(Obstacle::EarlyExit { line })
            }
            StmtKind::Opaque(opaque) => unmodelled(&opaque.what),
            StmtKind::Switch { .. } => unmodelled("a switch"),
            StmtKind::Label => unmodelled("a label"),
            _ => unmodelled("code that is already rewritten"),
        }
    }

    fn calls(&mut self, stmt: &Stmt) -> Result<(), Obstacle> {
        let mut names = Vec::new();
        for expr in stmt.exprs() {
            expr.each_expr(&mut |part| {
                if let ExprKind::Call(Callee::Function(name), _) = &part.kind {
                    names.push(name);
                }
            });
        }
        match names.into_iter().find(|name| !self.can_inline(name)) {
            Some(name) => Err(Obstacle::Call { callee: name.clone(), line: stmt.span.line }),
            None => Ok(()),
        }
    }

    fn can_inline(&mut self, name: &str) -> bool {
        let Some(callee) = function_named(self.unit, name) else { return false };
        if !callee.inlinable
            || callee.untouchable.is_some()
            || callee.symbols.objects.iter().any(|object| object.storage == Storage::Static)
            || self.callers.contains(&name)
            || self.callers.len() == DEEPEST_CALL
        {
            return false;
        }
        self.statements += 1;
        self.callers.push(&callee.name);
        let passes = self.block(&callee.body, Place::Outside).is_ok();
        self.callers.pop();
        passes
    }
}
