//! Runs a loop that only reads ahead of its stores on threads.
//!
//! ```text
//!   | task 0        : edge | task 1        : edge | task 2       |
//!                   [--- copy ---]         [--- copy ---]
//! ```
//!
//! Every load must see the row as it was. Only the last few iterations of a task read what the next
//! task overwrites, so they read a copy that is taken before the tasks start.

use crate::lowering::{Lowering, Scope};
use parac_analysis::band::Row;
use parac_analysis::poly::array_of;
use parac_ir::{
    Block, Expr, ExprKind, MachineFact, Stmt, StmtKind, Tasks, Technique, Type, VarId, Walk,
};
use parac_rules::Halos;

/// A task is at least this many times as long as its edge.
const EDGES_IN_A_TASK: i64 = 4;

impl Lowering<'_> {
    pub fn halos(&mut self, halos: &Halos, scope: &Scope) -> Block {
        let (long, write) = (Expr::long, &self.model.accesses[halos.written]);
        let (statements, counter) = (halos.body.statements(), write.nest.levels[0].counter);
        let row = Row::of_counter(&statements, counter);
        let mut block = Vec::new();
        let (from, to) = self.row_range(&row, &statements, scope);
        let from = self.bind(&mut block, "from", from);
        let extent = self.bind(&mut block, "extent", (to - from.clone()).greatest(long(0)));
        let ahead = || halos.ahead.iter().map(|it| it.to_expr());
        let edge = ahead().fold(long(0), Expr::greatest).ceil_div(long(write.bytes));
        let edge = self.bind(&mut block, "edge", edge);

        let room = Expr::machine(MachineFact::Level2).floor_div(long(8));
        self.arena_needs.push(room.clone());
        let fits = long(0).at_most(ahead().fold(long(0), Expr::least));
        let fits = fits.and((edge.clone() * long(2 * write.bytes)).below(room));
        let most = extent.clone().floor_div(edge.clone() * long(EDGES_IN_A_TASK) + long(1));
        let worth = self.threads_for_tasks(self.planned_cycles(&halos.body, scope)).least(most);
        let count = fits
            .and(long(1).below(worth.clone()))
            .select(worth.least(Expr::machine(MachineFact::Threads)), long(1));
        let count = self.bind(&mut block, "count", count);

        let [task, worker, part, at] = ["task", "worker", "part", "at"].map(|it| self.counter(it));
        let start = |task: Expr| from.clone() + (extent.clone() * task).floor_div(count.clone());
        let end = start(Expr::index(task) + long(1));
        let element = |at: Expr| {
            let mut address = write.address.clone();
            address.substitute(counter, &at);
            address
        };
        // The copy lies around the middle of the task's share of the arena, whichever way the row runs.
        let middle = Expr::index(self.arena_share) * Expr::index(task)
            + Expr::index(self.arena_share).floor_div(long(2));
        let shift = self.symbols.read(self.arena).offset(middle).cast(Type::I64)
            - element(end.clone()).cast(Type::I64);
        let original = element(Expr::index(at));
        let copy = Stmt::store(
            original.clone().offset(shift.clone()),
            original.load(Type::of(write.scalar)),
        );
        let copy = Stmt::counted(
            at,
            end.clone() - edge.clone(),
            end.clone() + edge.clone(),
            1,
            vec![copy],
        );
        block.push(Stmt::counted(task, long(0), count.clone() - long(1), 1, vec![copy]));

        let (side, moved) = (self.interval(), self.counter("moved"));
        let is_last = (Expr::index(task) + long(1)).equals(count.clone());
        let inner_end = is_last.select(end.clone(), end.clone() - edge);
        let is_edge = Expr::index(part).cast(Type::BOOL);
        let mut body = vec![
            Stmt::assign(
                side.low,
                is_edge.clone().select(inner_end.clone(), start(Expr::index(task))),
            ),
            Stmt::assign(side.high, is_edge.clone().select(end, inner_end)),
            Stmt::assign(moved, is_edge.select(shift, long(0))),
        ];
        let inside = Scope {
            worker: Expr::index(worker),
            slot: Expr::index(worker),
            ..scope.within(&row, side)
        };
        let mut loops = self.points(&halos.body, &inside);
        move_loads(&mut loops[..], array_of(&write.address), moved);
        body.extend(loops);
        self.note(&statements, Technique::Threads);
        let body = vec![Stmt::counted(part, long(0), long(2), 1, body)];
        let tasks = Tasks {
            index: task,
            worker,
            count: count.clone(),
            threads: count,
            body,
            precedence: None,
        };
        block.push(StmtKind::Tasks(tasks.into()).into());
        block
    }
}

fn move_loads<T: Walk + ?Sized>(code: &mut T, array: &Expr, bytes: VarId) {
    code.replace(&mut |expr| {
        let mut load = expr.clone();
        let (ExprKind::Load(address) | ExprKind::MaskedLoad(address, _)) = &mut load.kind else {
            return None;
        };
        (array_of(address) == array).then_some(())?;
        **address = address.clone().offset(Expr::index(bytes));
        Some(load)
    });
}
