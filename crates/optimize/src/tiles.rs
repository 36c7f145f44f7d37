//! The loops over tiles, and their tasks.
//!
//! ```text
//! for i in 0..n:                 parallel_for task in 0..ceil(n / size):
//!   S(i)                  =>       low = task * size;  high = low + size
//!                                  S(i) for the i between low and high
//! ```
//!
//! The body is generated for a box whose bounds are variables, so sizes can wait until run time.

use crate::lowering::{Lowering, Scope};
use parac_analysis::model::StmtId;
use parac_ir::{BinaryOp, Block, Expr, Interval, Stmt, StmtKind, Tasks, Technique, Wavefront};
use parac_ir::{Type, VarId};
use parac_rules::{Axis, Grain, Order, Plan, Tiles};

/// An axis, with the numbers that cut it.
struct Cut<'a> {
    axis: &'a Axis,
    from: Expr,
    size: Expr,
    count: Expr,
    side: Interval,
}

/// One of the four stages of a panel. Bit 0 tells whether the columns lie beyond it, and bit 1 the rows.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    number: VarId,
    panel_end: VarId,
}

impl Stage {
    fn is_beyond(self, axis: usize) -> Expr {
        Expr::index(self.number).binary(BinaryOp::BitAnd, Expr::long(2 >> axis)).cast(Type::BOOL)
    }

    fn range(self, axis: usize, (from, to): (Expr, Expr)) -> (Expr, Expr) {
        let (beyond, end) = (self.is_beyond(axis), Expr::index(self.panel_end));
        let from = beyond.clone().select(from.clone().greatest(end.clone()), from);
        (from, beyond.select(to.clone(), to.least(end)))
    }
}

impl Cut<'_> {
    fn enter(&self, from: Expr, index: Expr) -> [Stmt; 2] {
        let Interval { low, high } = self.side;
        [
            Stmt::assign(low, from + index * self.size.clone()),
            Stmt::assign(high, Expr::index(low) + self.size.clone()),
        ]
    }
}

impl Lowering<'_> {
    pub fn tiles(&mut self, tiles: &Tiles, scope: &Scope, stage: Option<Stage>) -> Block {
        let statements = tiles.body.statements();
        let mut outer = Vec::new();
        let mut ranges = Vec::new();
        for (at, axis) in tiles.axes.iter().enumerate() {
            let range = self.row_range(&axis.row, &statements, scope);
            let (from, to) = stage.map_or(range.clone(), |it| it.range(at, range));
            let from = self.bind(&mut outer, "from", from);
            ranges.push((self.bind(&mut outer, "extent", to - from.clone()), from));
        }
        let extents: Vec<_> = ranges.iter().map(|it| it.0.clone()).collect();
        let inhabited = extents
            .iter()
            .map(|it| Expr::long(0).below(it.clone()))
            .fold(Expr::truth(true), Expr::and);

        let mut block = Vec::new();
        let worth = match tiles.is_threaded() {
            true => self.threads_for(tiles, self.planned_cycles(&tiles.body, scope)),
            false => Expr::long(1),
        };
        let worth = self.bind(&mut block, "worth", worth);
        let whole = |at| stage.map_or(Expr::truth(false), |it| !it.is_beyond(at));
        let whole: Vec<_> = (0..extents.len()).map(whole).collect();
        let sizes = self.tile_sizes(&mut block, tiles, &extents, &whole, &worth);
        let mut cuts = Vec::new();
        for ((axis, (extent, from)), size) in tiles.axes.iter().zip(ranges).zip(sizes) {
            let count = self.bind(&mut block, "count", extent.ceil_div(size.clone()));
            cuts.push(Cut { axis, from, size, count, side: self.interval() });
        }
        if tiles.axes.iter().any(|it| {
            !matches!(it.grain, Grain::Any | Grain::Fixed | Grain::Lanes(_))
                && !matches!(it.order, Order::InTurn { .. })
        }) {
            self.note(&statements, Technique::CacheTiles);
        }
        if tiles.axes.iter().any(|it| it.grain == Grain::Time) {
            self.note(&statements, Technique::TimeTiles);
        }
        let (in_order, shared): (Vec<_>, Vec<_>) =
            cuts.iter().partition(|it| it.axis.order == Order::InOrder);
        if shared.is_empty() {
            block.extend(self.tile_loops(tiles, &in_order, &statements, scope));
        } else {
            block.push(self.share_out(tiles, &shared, &in_order, worth, scope));
        }
        outer.push(Stmt::when(inhabited, block));
        outer
    }

    fn share_out(
        &mut self,
        tiles: &Tiles,
        shared: &[&Cut],
        in_order: &[&Cut],
        threads: Expr,
        scope: &Scope,
    ) -> Stmt {
        let statements = tiles.body.statements();
        let (first, second, worker) =
            (self.counter("task"), self.counter("task"), self.counter("worker"));
        let is_wavefront = shared[0].axis.order == Order::Wavefront;
        let slot = Expr::index(if tiles.axes[0].grain == Grain::Fixed { first } else { worker });
        let mut inside = Scope { worker: Expr::index(worker), slot, ..scope.clone() };
        // Neighbouring strips share cache lines on every row, so threads keep one between them.
        let lag =
            Expr::long(shared.iter().any(|it| matches!(it.axis.grain, Grain::Strip(_))).into());
        let mut body = Vec::new();
        let mut rest = Expr::index(first);
        for (at, cut) in shared.iter().enumerate().rev() {
            let index = match at {
                0 => rest.clone(),
                _ if is_wavefront => Expr::index(second) - lag.clone() * Expr::index(first),
                _ => {
                    let index = rest.clone().binary(BinaryOp::Rem, cut.count.clone());
                    rest = rest.binary(BinaryOp::Div, cut.count.clone());
                    index
                }
            };
            body.extend(cut.enter(cut.from.clone(), index));
            inside = inside.within(&cut.axis.row, cut.side);
        }
        body.extend(self.enter_chunks(tiles, Expr::index(worker), shared[0]));
        let count = |at: usize| shared[at].count.clone();
        if let Order::InTurn { free: free_columns } = shared[0].axis.order {
            self.note(&statements, Technique::Threads);
            self.note(&statements, Technique::Turns);
            let parts = tiles.body.parts();
            for (at, part) in (0..).zip(&parts) {
                let is_its_turn = Expr::index(second).equals(Expr::long(at));
                body.push(Stmt::when(is_its_turn, self.plan(part, &inside)));
            }
            let (row, column, rows, columns) =
                (first, second, count(0), Expr::long(parts.len() as i64 + 1));
            let turns =
                Wavefront { row, column, worker, rows, columns, free_columns, threads, body };
            return StmtKind::Wavefront(turns.into()).into();
        }
        body.extend(self.tile_loops(tiles, in_order, &statements, &inside));
        if is_wavefront {
            self.note(&statements, Technique::Wavefront);
            let (row, column, rows, columns) = (first, second, count(0), count(1) + lag * count(0));
            StmtKind::Wavefront(
                Wavefront { row, column, worker, rows, columns, free_columns: 0, threads, body }
                    .into(),
            )
            .into()
        } else {
            self.note(&statements, Technique::Threads);
            let count = (0..shared.len()).map(count).fold(Expr::long(1), |all, it| all * it);
            StmtKind::Tasks(
                Tasks { index: first, worker, count, threads, body, precedence: None }.into(),
            )
            .into()
        }
    }

    fn enter_chunks(&self, tiles: &Tiles, worker: Expr, cut: &Cut) -> Block {
        let chunks = tiles.private.iter().filter_map(|array| self.chunks.get(array));
        chunks.map(|it| it.enter(worker.clone(), Expr::index(cut.side.low))).collect()
    }

    /// The loops over the axes that run in order, each over the range that the box so far leaves.
    fn tile_loops(
        &mut self,
        tiles: &Tiles,
        cuts: &[&Cut],
        statements: &[StmtId],
        scope: &Scope,
    ) -> Block {
        let [cut, rest @ ..] = cuts else { return self.plan(&tiles.body, scope) };
        let (from, to) = self.row_range(&cut.axis.row, statements, scope);
        let mut block = Vec::new();
        let from = self.bind(&mut block, "from", from);
        let tile = self.counter("tile");
        let mut body = Vec::from(cut.enter(from.clone(), Expr::index(tile)));
        body.extend(self.enter_chunks(tiles, Expr::long(0), cut));
        let inside = scope.within(&cut.axis.row, cut.side);
        body.extend(match (&tiles.body, cut.axis.grain) {
            (Plan::Tiles(staged), Grain::Panel) => {
                let stage = Stage { number: self.counter("stage"), panel_end: cut.side.high };
                let body = self.tiles(staged, &inside, Some(stage));
                vec![Stmt::counted(stage.number, Expr::long(0), Expr::long(4), 1, body)]
            }
            _ => self.tile_loops(tiles, rest, statements, &inside),
        });
        block.push(Stmt::counted(
            tile,
            Expr::long(0),
            (to - from).ceil_div(cut.size.clone()),
            1,
            body,
        ));
        block
    }
}
