//! Divides the body of an irregular loop into what any thread can run ahead, and what must happen
//! in the serial order.
//!
//! ```text
//! for j in neighbours(i):          ahead:   for j in neighbours(i):
//!   if near(i, j):                            if near(i, j): append (j, force(i, j))
//!     f[j] -= force(i, j)     =>
//!                                  in turn: for each (j, term): f[j] -= term
//! ```
//!
//! The part that runs ahead reads nothing that another iteration writes, so it does just what the
//! program does. It may stop half way, when its log is full or a buffer turns out not to be
//! private. The iteration then runs again in its turn, so nothing before a stop may spoil that.

mod buffers;
mod cells;
mod deferral;
mod extents;
mod rehearsal;
mod shares;

pub use buffers::{Buffer, Buffers};
pub use extents::Rivals;
pub use shares::Shares;

use crate::model::{ArrayId, Model, StmtId};
use cells::{Cell, Cells, touches};
use deferral::{Deferred, Parts};
use parac_ir::{Block, Callee, Errno, Expr, ExprKind, Options, Stmt, StmtKind, Type, VarId, Walk};

#[derive(Clone)]
pub struct Trial {
    /// The whole body of the loop.
    pub statement: StmtId,
    /// It stands for an append to the log by a statement that [`Self::appended`] knows.
    pub ahead: Block,
    pub records: Vec<Record>,
    pub buffers: Buffers,
    /// The part of the body that leads to its error exits, with a `Touch` for the ends of the
    /// rivals. It runs for the whole loop first.
    pub rehearsal: Block,
    pub rivals: Vec<Rivals>,
    /// The arrays that only the records touch. They may overlap each other.
    pub in_order: Vec<ArrayId>,
    /// Whether the original code may start over as long as every iteration has stopped.
    pub can_start_over: bool,
    /// What an append assigns the number of its record to.
    kind: VarId,
}

/// One kind of entry in the log.
#[derive(Clone, Default)]
pub struct Record {
    /// The variables whose values it carries.
    pub values: Vec<VarId>,
    pub body: Block,
}

impl Trial {
    pub(crate) fn of(model: &mut Model, options: &Options) -> Option<Self> {
        let mut loops = model.ids().into_iter().filter(|&id| !model[id].nest.levels.is_empty());
        let statement =
            loops.next().filter(|_| loops.next().is_none() && model.failed.is_none())?;
        let mut symbols = model.symbols.clone();
        let kind = symbols.temporary("record", Type::I32);
        let body = deferral::with_last_stores_only(model, statement, &mut symbols);
        let cells = Cells::of(model, statement)?;
        let colliding = cells.colliding();
        let mut private = buffers::likely(&cells, &colliding);
        let mut deferred = Deferred::default();
        let parts = loop {
            private.retain(|it| !deferred.meets(it));
            deferred.add(colliding.iter().filter(|it| !private.contains(it)).cloned());
            let parts = Parts::of(&body, &cells, &deferred, kind, symbols.clone());
            let known = deferred.clone();
            deferred.add(parts.needed.iter().cloned());
            parts.records.iter().for_each(|it| deferred.vars.extend(it.body.vars_assigned()));
            if deferred == known {
                deferred.add(spoiled(&parts.ahead, &cells, &private, kind));
            }
            if deferred == known && !private.iter().any(|it| deferred.meets(it)) {
                break parts;
            }
        };
        let is_exit = |it: &Stmt| matches!(it.kind, StmtKind::Assume(_));
        (!parts.records.iter().any(|it| it.body.any_stmt(is_exit))).then_some(())?;
        let is_in_order = |&array: &ArrayId| {
            model.is_written(array)
                && model.accesses_to(array).all(|it| {
                    it.statement
                        .is_some_and(|id| id != statement || deferred.meets(&cells.of_access(it)))
                })
        };
        let in_order: Vec<_> = model.array_ids().filter(is_in_order).collect();
        let rehearse = |rivals: Vec<Rivals>| {
            let touching = extents::with_touches(&body, &rivals, options);
            Some((rehearsal::of(&touching, &cells, &private, &rivals)?, rivals))
        };
        let (rehearsal, rivals) =
            rehearse(Rivals::all(&cells, &in_order)).or_else(|| rehearse(Vec::new()))?;
        let trial = Self {
            statement,
            rehearsal,
            rivals,
            ahead: replace_stmts(&parts.ahead, &mut |it| is_exit(it).then(Block::new)),
            buffers: Buffers::of(&cells, &private),
            in_order,
            can_start_over: !cells.has_begun(),
            records: parts.records,
            kind,
        };
        model.symbols = parts.symbols;
        trial.keeps_errno().then_some(trial)
    }

    /// The number of the record that a statement appends, if it stands for that.
    pub fn appended(&self, stmt: &Stmt) -> Option<usize> {
        match &stmt.kind {
            StmtKind::Assign(var, number) if *var == self.kind => Some(number.as_int()? as usize),
            _ => None,
        }
    }

    /// Whether the guard need not keep two arrays apart.
    pub(crate) fn sees_to(&self, one: ArrayId, other: ArrayId) -> bool {
        self.in_order.contains(&one) && self.in_order.contains(&other)
            || self.rivals.iter().any(|it| it.arrays == [one, other] || it.arrays == [other, one])
    }

    pub fn has_ordered_calls(&self) -> bool {
        self.records.iter().any(|it| it.body.any_expr(Expr::is_ordered_call))
    }

    /// Whether the calls of one iteration that may set `errno` keep their order.
    fn keeps_errno(&self) -> bool {
        let is_logged = |stmt: &Stmt| {
            stmt.any_stmt(|it| {
                self.appended(it).is_some_and(|at| sets_errno(&self.records[at].body))
            })
        };
        self.ahead.iter().position(is_logged).is_none_or(|first| !sets_errno(&self.ahead[first..]))
    }
}

fn sets_errno(block: &[Stmt]) -> bool {
    block.any_expr(|it| match &it.kind {
        ExprKind::Call(Callee::Math(math), _) => math.errno == Errno::MaySet,
        _ => it.is_pure_call(),
    })
}

/// The program's memory that an iteration both reads and writes before it may stop.
fn spoiled(ahead: &[Stmt], cells: &Cells, private: &[Cell], kind: VarId) -> Vec<Cell> {
    let is_private = |cell: &Cell| private.iter().any(|it| it.meets(cell));
    let may_stop = |stmt: &Stmt| {
        stmt.any_stmt(|it| it.is_loop() && it.vars_assigned().contains(&kind))
            || touches(stmt).iter().any(|it| is_private(&cells.of_touch(it)))
    };
    let before = touches(&ahead[..ahead.iter().rposition(may_stop).map_or(0, |last| last + 1)]);
    let read: Vec<_> = before.iter().filter(|it| it.reads()).map(|it| cells.of_touch(it)).collect();
    let written = before.iter().filter(|it| it.writes()).map(|it| cells.of_touch(it));
    written
        .filter(|it| {
            it.array().is_some() && !is_private(it) && read.iter().any(|read| read.meets(it))
        })
        .collect()
}

/// The block with other statements for each outermost one for which `instead` gives some.
pub fn replace_stmts(block: &[Stmt], instead: &mut dyn FnMut(&Stmt) -> Option<Block>) -> Block {
    let replaced = block.iter().flat_map(|stmt| {
        instead(stmt).unwrap_or_else(|| {
            let mut stmt = stmt.clone();
            stmt.blocks_mut().into_iter().for_each(|it| *it = replace_stmts(it, instead));
            vec![stmt]
        })
    });
    replaced.collect()
}
