//! A loop with a serial part, such as a floating-point sum, and heavy parallel ones. Ranks share the
//! parallel parts of each chunk, and the host runs the others in their order.
//!
//! ```text
//! for i:                       for each chunk:
//!   sum += heavy(i)      =>      spread i in chunk: term[i] = heavy(i)
//!                                for i in chunk: sum += term[i]
//! ```

use crate::lowering::{Lowering, Scope};
use parac_distribute::Division;
use parac_ir::{Block, Expr, MachineFact, Stmt, StmtKind, Tasks, Technique};
use parac_rules::{Grain, Order, Plan, Schedule, Tiles};

/// For each thread, so that uneven ones can be balanced.
const TASKS_EACH: i64 = 8;

impl Lowering<'_> {
    /// None unless the plan is such a loop, and ranks can share its heaviest part.
    pub(super) fn chunked_shares(
        &mut self,
        schedule: &Schedule,
        plan: &Plan,
        layout: &[Stmt],
    ) -> Option<Block> {
        let Plan::Tiles(tiles) = plan else { return None };
        let [axis] = &tiles.axes[..] else { return None };
        let Plan::Sequence(parts) = &tiles.body else { return None };
        (axis.grain == Grain::Private && axis.order != Order::Parallel).then_some(())?;
        let chunks: Vec<_> =
            tiles.private.iter().filter_map(|it| self.chunks.get(it).cloned()).collect();
        let mut size = chunks.iter().map(|it| it.iterations.clone()).reduce(Expr::least)?;
        if tiles.is_threaded() {
            // There is memory for a chunk on each thread.
            size = size * Expr::machine(MachineFact::Threads);
        }
        let chunk = self.interval();
        let divisions = parac_distribute::within_chunk(schedule, parts, &axis.row, chunk)?;

        let whole = Scope::whole(self.model);
        let (from, to) = self.row_range(&axis.row, &plan.statements(), &whole);
        let (number, low) = (self.counter("chunk"), Expr::index(chunk.low));
        let mut body = vec![
            Stmt::assign(chunk.low, from.clone() + Expr::index(number) * size.clone()),
            Stmt::assign(chunk.high, low.clone() + size.clone()),
        ];
        body.extend(chunks.iter().map(|it| it.enter(Expr::long(0), low.clone())));
        let inside = whole.within(&axis.row, chunk);
        let inside = Scope { untiled: inside.domains.clone(), ..inside };
        let summary = divisions.iter().flatten().map(Division::summary).max()?;
        self.note(&plan.statements(), Technique::Ranks(summary));
        for (part, division) in parts.iter().zip(&divisions) {
            body.extend(match division {
                Some(division) => {
                    let work = |this: &mut Self, scope: &Scope| this.on_threads(tiles, part, scope);
                    self.spread(&[part], division, &inside, layout, work)
                }
                None => self.plan(part, &inside),
            });
        }
        let count = (to - from).greatest(Expr::long(0)).ceil_div(size);
        Some(vec![Stmt::counted(number, Expr::long(0), count, 1, body)])
    }

    /// The parts of a turn are planned for one thread.
    fn on_threads(&mut self, tiles: &Tiles, part: &Plan, scope: &Scope) -> Block {
        if !tiles.is_threaded() {
            return self.plan(part, scope);
        }
        let (row, statements, mut block) = (&tiles.axes[0].row, part.statements(), Vec::new());
        self.note(&statements, Technique::Threads);
        let (from, to) = self.row_range(row, &statements, scope);
        let from = self.bind(&mut block, "from", from);
        let extent = self.bind(&mut block, "extent", (to - from.clone()).greatest(Expr::long(0)));
        let threads = self.threads_for_tasks(self.planned_cycles(part, scope));
        let threads =
            self.bind(&mut block, "threads", threads.least(Expr::machine(MachineFact::Threads)));
        let count = threads.clone() * Expr::long(TASKS_EACH);
        let (index, worker, side) = (self.counter("task"), self.counter("worker"), self.interval());
        let end = |task: Expr| from.clone() + (extent.clone() * task).floor_div(count.clone());
        let mut body = vec![
            Stmt::assign(side.low, end(Expr::index(index))),
            Stmt::assign(side.high, end(Expr::index(index) + Expr::long(1))),
        ];
        let (own, slot) = (Expr::index(worker), Expr::index(worker));
        body.extend(self.plan(part, &Scope { worker: own, slot, ..scope.within(row, side) }));
        block.push(
            StmtKind::Tasks(Tasks { index, worker, count, threads, body, precedence: None }.into())
                .into(),
        );
        block
    }
}
