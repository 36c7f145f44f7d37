//! Moves into records the statements that touch what iterations share. Whatever else they need is
//! computed on the spot, and carried in the record.

use super::cells::{Cell, Cells, Touch, Way, own_touches, touches};
use super::{Record, replace_stmts};
use crate::model::{Model, StmtId};
use crate::varying::breaks;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Stmt, StmtKind, Symbols, Type, VarId, Walk};
use std::collections::BTreeSet;

/// What only records may touch.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Deferred {
    cells: Vec<Cell>,
    pub vars: BTreeSet<VarId>,
}

impl Deferred {
    pub fn meets(&self, cell: &Cell) -> bool {
        self.cells.iter().any(|it| it.meets(cell))
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = Cell>) {
        for cell in cells {
            if !self.cells.contains(&cell) {
                self.cells.push(cell);
            }
        }
    }
}

pub(super) struct Parts {
    pub ahead: Block,
    pub records: Vec<Record>,
    /// What the records touch of all that the body writes. It must be deferred too.
    pub needed: Vec<Cell>,
    pub symbols: Symbols,
}

struct Division<'a> {
    cells: &'a Cells<'a>,
    deferred: &'a Deferred,
    kind: VarId,
    changing: BTreeSet<VarId>,
    parts: Parts,
}

/// A record that the next statements may still add to.
#[derive(Default)]
struct Open {
    record: Record,
    /// The expressions whose present values it carries.
    known: Vec<(Expr, VarId)>,
    /// What computes its latest values.
    computing: Block,
}

/// Whether an expression is evaluated whenever its statement is reached.
#[derive(Clone, Copy, PartialEq)]
enum Reached {
    Surely,
    Perhaps,
}

impl Parts {
    pub fn of(
        body: &[Stmt],
        cells: &Cells,
        deferred: &Deferred,
        kind: VarId,
        symbols: Symbols,
    ) -> Self {
        let parts = Self { ahead: Block::new(), records: Vec::new(), needed: Vec::new(), symbols };
        let changing = body.vars_assigned().into_iter().chain([cells.counter]).collect();
        let mut division = Division { cells, deferred, kind, changing, parts };
        let ahead = division.block(body);
        let stores = touches(body).into_iter().filter(Touch::writes);
        let written: Vec<_> = stores.map(|it| cells.of_touch(&it)).collect();
        division.parts.needed.retain(|cell| written.iter().any(|it| it.meets(cell)));
        Self { ahead, ..division.parts }
    }
}

impl Division<'_> {
    fn is_shared<T: Walk + ?Sized>(&self, code: &T) -> bool {
        let vars = &self.deferred.vars;
        !code.vars_read().is_disjoint(vars)
            || !code.vars_assigned().is_disjoint(vars)
            || code.any_expr(Expr::is_ordered_call)
            || touches(code).iter().any(|it| self.deferred.meets(&self.cells.of_touch(it)))
    }

    fn is_deferred(&self, stmt: &Stmt) -> bool {
        let is_steered = || stmt.exprs().into_iter().any(|it| self.is_shared(it));
        // One record for both arms is shorter than a record of its own for each.
        let is_plain_update = |it: &Stmt| {
            matches!(it.kind, StmtKind::Store { .. })
                && touches(it).iter().all(|it| self.deferred.meets(&self.cells.of_touch(it)))
        };
        match &stmt.kind {
            StmtKind::If { then, otherwise, .. } => {
                is_steered()
                    || [then, otherwise]
                        .iter()
                        .all(|it| matches!(&it[..], [it] if is_plain_update(it)))
            }
            _ if stmt.is_loop() => {
                is_steered() || stmt.blocks().into_iter().any(|it| self.breaks_in_turn(it))
            }
            _ => self.is_shared(stmt),
        }
    }

    fn breaks_in_turn(&self, block: &[Stmt]) -> bool {
        block.iter().filter(|it| breaks(std::slice::from_ref(it))).any(|stmt| {
            self.is_deferred(stmt) || stmt.blocks().into_iter().any(|it| self.breaks_in_turn(it))
        })
    }

    fn block(&mut self, block: &[Stmt]) -> Block {
        let (mut ahead, mut open) = (Block::new(), Open::default());
        for stmt in block {
            let mut stmt = self.as_branch(stmt).unwrap_or_else(|| stmt.clone());
            if self.is_deferred(&stmt) {
                self.defer(&mut stmt, Reached::Surely, &mut open);
                ahead.extend(open.computing.drain(..).map(|it| it.at(stmt.span)));
                open.record.body.push(stmt);
                continue;
            }
            let records = self.parts.records.len();
            stmt.blocks_mut().into_iter().for_each(|inner| *inner = self.block(inner));
            if self.parts.records.len() > records || breaks(std::slice::from_ref(&stmt)) {
                ahead.extend(self.close(std::mem::take(&mut open)));
            }
            let (assigned, writes) =
                (stmt.vars_assigned(), touches(&stmt).iter().any(Touch::writes));
            open.known.retain(|(value, _)| {
                value.vars_read().is_disjoint(&assigned) && (!writes || touches(value).is_empty())
            });
            ahead.push(stmt);
        }
        ahead.extend(self.close(open));
        ahead
    }

    /// A choice of what to store as a branch, so that nothing is logged where nothing changes.
    fn as_branch(&self, stmt: &Stmt) -> Option<Stmt> {
        let StmtKind::Store { address, value } = &stmt.kind else { return None };
        let ExprKind::Select { condition, then, otherwise } = &value.kind else { return None };
        let old = address.clone().load(value.ty);
        let arm = |new: &Expr| match *new == old {
            true => Block::new(),
            false => vec![Stmt::store(address.clone(), new.clone()).at(stmt.span)],
        };
        (self.is_shared(stmt) && !self.is_shared(&**condition))
            .then(|| Stmt::branch((**condition).clone(), arm(then), arm(otherwise)).at(stmt.span))
    }

    fn close(&mut self, Open { mut record, .. }: Open) -> Option<Stmt> {
        let span = record.body.first()?.span;
        // A call that sets `errno` tells its iteration.
        record.values.extend(super::sets_errno(&record.body).then_some(self.cells.counter));
        self.parts.records.push(record);
        let number = Expr::int(Type::I32, self.parts.records.len() as i64 - 1);
        Some(Stmt::assign(self.kind, number).at(span))
    }

    fn defer(&mut self, stmt: &mut Stmt, reached: Reached, open: &mut Open) {
        if let StmtKind::Store { address, value } = &stmt.kind {
            let store = Touch { address, way: Way::Store(value.ty) };
            self.parts.needed.push(self.cells.of_touch(&store));
        }
        let reached =
            if matches!(stmt.kind, StmtKind::Loop(_)) { Reached::Perhaps } else { reached };
        stmt.exprs_mut().into_iter().for_each(|it| self.carry(it, reached, open));
        for inner in stmt.blocks_mut().into_iter().flatten() {
            self.defer(inner, Reached::Perhaps, open);
        }
    }

    /// Has the record carry the largest parts of an expression that can be computed ahead. Of a
    /// subscript it carries the operands, which neighbouring ones have in common.
    fn carry(&mut self, expr: &mut Expr, reached: Reached, open: &mut Open) {
        use BinaryOp::{Add, And, Mul, Or, Sub};
        let varies = expr.any_expr(|it| match it.kind {
            ExprKind::Var(var) => self.changing.contains(&var),
            _ => matches!(it.kind, ExprKind::Load(_) | ExprKind::Call(..)),
        });
        let is_subscript = match &expr.kind {
            ExprKind::Binary(Add | Sub | Mul, ..) => expr.ty.scalar.is_integer(),
            ExprKind::Cast(inner) => expr.ty.scalar.is_integer() && inner.ty.scalar.is_integer(),
            kind => matches!(kind, ExprKind::Element { .. }),
        };
        if !varies {
            return;
        }
        if (expr.is_leaf() || reached == Reached::Surely && !is_subscript) && !self.is_shared(expr)
        {
            let known = open.known.iter().find(|it| it.0 == *expr).map(|it| it.1);
            let var = known.unwrap_or_else(|| {
                let var = self.parts.symbols.temporary("logged", expr.ty);
                open.record.values.push(var);
                open.computing.push(Stmt::assign(var, expr.clone()));
                match expr.any_expr(Expr::is_pure_call) {
                    true => open.known.clear(),
                    false => open.known.push((expr.clone(), var)),
                }
                var
            });
            return *expr = Expr::var(var, expr.ty);
        }
        self.parts.needed.extend(own_touches(expr).iter().map(|it| self.cells.of_touch(it)));
        let is_lazy = matches!(expr.kind, ExprKind::Select { .. } | ExprKind::Binary(And | Or, ..));
        for (at, operand) in expr.operands_mut().into_iter().enumerate() {
            self.carry(operand, if is_lazy && at > 0 { Reached::Perhaps } else { reached }, open);
        }
    }
}

/// A statement's body, in which a variable that outlives the loop is handed on only once.
pub(super) fn with_last_stores_only(model: &Model, id: StmtId, symbols: &mut Symbols) -> Block {
    let mut body = model[id].body.clone();
    for (array, _) in model.scratch_arrays() {
        let mut accesses = model.accesses_by(id).filter(|it| it.array == array);
        let Some(first) = accesses.clone().next().filter(|_| accesses.all(|it| it.is_write()))
        else {
            continue;
        };
        let is_it = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Store { address, .. } if *address == first.address);
        if body.any_stmt(|it| is_it(it) && it.any_expr(Expr::is_ordered_call))
            || !body.any_stmt(is_it)
        {
            continue;
        }
        let last = symbols.temporary("last", Type::of(first.scalar));
        let is_set = symbols.temporary("is_set", Type::BOOL);
        let held = replace_stmts(&body, &mut |stmt| {
            let value = is_it(stmt).then(|| stmt.exprs()[1].clone())?;
            Some(vec![Stmt::assign(last, value), Stmt::assign(is_set, Expr::truth(true))])
        });
        let store = Stmt::store(first.address.clone(), symbols.read(last));
        let (start, end) = (
            Stmt::assign(is_set, Expr::truth(false)),
            Stmt::when(symbols.read(is_set), vec![store]),
        );
        body = [vec![start], held, vec![end]].concat();
    }
    body
}
