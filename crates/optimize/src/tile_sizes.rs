//! How long a tile is along each axis. Sizes are computed when the program runs, from its extents
//! and from the caches and threads of the machine that it runs on.

use crate::kernel::Buffers;
use crate::lowering::Lowering;
use parac_analysis::band::Row;
use parac_ir::{BinaryOp, Block, Expr, MachineFact};
use parac_rules::{Axis, Grain, Order, Pace, Plan, Tiles};

/// The cycles that make a task worth handing to another thread.
const TASK_CYCLES: i64 = 6000;
/// The same for a pipeline of time steps, in which all the data passes from thread to thread.
const PIPELINE_CYCLES: i64 = 1_000_000;
/// The same for a table, whose strips of rows each wait for another thread's.
const LOCKSTEP_CYCLES: i64 = 400_000;
/// Tasks for each thread, so that uneven ones can be balanced.
const MOST_TASKS_EACH: i64 = 16;
/// Turns end in their order, so short ones keep threads from waiting for an uneven one.
const MOST_TURNS_EACH: i64 = 64;
/// A product repeats its packing in each tile, so it gets fewer.
const PRODUCT_TASKS_EACH: i64 = 2;
const UNEVEN_PRODUCT_TASKS_EACH: i64 = 6;
/// The bytes of a stream that hardware prefetching runs well on, and that stay in the first cache.
const STREAM_BYTES: i64 = 8192;
const MOST_FIXED_PIECES: i64 = 512;
const BLOCK: i64 = 64;
const PANEL: i64 = 192;
const LANE_ROWS: i64 = 32;
/// Each slab reads some rows of its neighbours again.
const THINNEST_SLAB: i64 = 16;
const TABLE_ROWS: i64 = 24;
const TIME_STEPS: i64 = 32;
/// Forced builds cut small, so that small tests cross the edges of tiles.
const FORCED_SIZE: i64 = 24;

/// What an axis asks of the length of its pieces.
struct Limits {
    least: Expr,
    most: Expr,
    multiple: Expr,
}

impl Limits {
    /// Pieces of four vectors become two or one, where they would leave threads without any.
    fn narrow_to(&mut self, share: Expr) {
        let [half, quarter] = [2, 4].map(|parts| self.least.clone().floor_div(Expr::long(parts)));
        let narrower = half.clone().at_most(share.clone()).select(half, quarter);
        self.least = self.least.clone().at_most(share).select(self.least.clone(), narrower);
        self.multiple = self.least.clone();
    }
}

impl Lowering<'_> {
    /// How many threads some work is worth. It may be more than there are.
    pub fn threads_for(&self, tiles: &Tiles, cycles: Expr) -> Expr {
        let in_time = tiles.axes.iter().any(|it| it.grain == Grain::Time);
        let in_step = tiles.body.any(&|it| matches!(it, Plan::Loop { pace: Pace::Lockstep, .. }));
        let least = match (in_time, in_step) {
            (true, _) => PIPELINE_CYCLES,
            (_, true) => LOCKSTEP_CYCLES,
            _ => TASK_CYCLES,
        };
        self.shares_of(cycles, least)
    }

    pub fn threads_for_tasks(&self, cycles: Expr) -> Expr {
        self.shares_of(cycles, TASK_CYCLES)
    }

    /// The most pieces that an axis of [`Grain::Fixed`] has.
    pub fn fixed_pieces(&self) -> Expr {
        let worth = self.serial_cycles().floor_div(Expr::long(8 * TASK_CYCLES));
        let least = if self.options.force { 3 } else { 1 };
        worth.least(Expr::long(MOST_FIXED_PIECES)).greatest(Expr::long(least))
    }

    fn shares_of(&self, cycles: Expr, least: i64) -> Expr {
        match self.options.force {
            true => Expr::machine(MachineFact::Threads).greatest(Expr::long(2)),
            false => {
                let is_worth = Expr::long(2 * least)
                    .at_most(cycles.clone())
                    .and(self.pays_for_threads(cycles.clone()));
                is_worth.select(cycles.floor_div(Expr::long(least)), Expr::long(1))
            }
        }
    }

    /// The length of the pieces of each axis, for these extents and this many threads' work.
    /// An axis is not cut where its condition in `whole` holds.
    pub fn tile_sizes(
        &mut self,
        block: &mut Block,
        tiles: &Tiles,
        extents: &[Expr],
        whole: &[Expr],
        worth: &Expr,
    ) -> Vec<Expr> {
        if tiles.axes[0].grain == Grain::Fixed {
            let size = extents[0].clone().ceil_div(self.fixed_pieces());
            let whole_vectors = size.clone().round_up(Expr::long(128));
            let size = size.clone().below(Expr::long(1024)).select(size, whole_vectors);
            return vec![self.bind(block, "size", size)];
        }
        // Counting the machine's threads takes system calls, which one thread's work can spare.
        let one = Expr::long(1);
        let most = worth.clone().least(Expr::machine(MachineFact::Threads));
        let threads =
            self.bind(block, "threads", one.clone().below(worth.clone()).select(most, one.clone()));
        let mut limits = Vec::new();
        let mut counts = Vec::new();
        for (axis, extent) in tiles.axes.iter().zip(extents) {
            let mut it = self.limits(tiles, axis, extents);
            if let (Grain::Lanes(_) | Grain::Strip(_), [_]) = (axis.grain, &tiles.axes[..]) {
                it.narrow_to(self.bind(block, "share", extent.clone().floor_div(threads.clone())));
            }
            if axis.grain == Grain::Panel {
                // Only a panel's corner is serial, so more threads want a narrower one.
                let share =
                    extent.clone().floor_div(Expr::machine(MachineFact::Threads) + Expr::long(8));
                it.most = it.most.least(share.greatest(it.least.clone()));
            }
            if let Order::InTurn { .. } = axis.order {
                let turns = worth.clone().least(threads.clone() * Expr::long(MOST_TURNS_EACH));
                let fewest = self.turn_for_lanes(tiles, extent.clone().floor_div(threads.clone()));
                it.multiple = self.bind(block, "lanes", fewest.least(it.most.clone()));
                it.most = it.most.least(extent.clone().ceil_div(turns));
            }
            if axis.order == Order::Wavefront {
                // A wavefront needs several tiles for each thread along both of its axes.
                if axis.grain == Grain::Time {
                    // Idle threads would cost more than short tiles do.
                    it.least = it.least.least(extent.clone().ceil_div(threads.clone()));
                }
                let share = extent
                    .clone()
                    .floor_div(threads.clone() * Expr::long(4))
                    .greatest(it.least.clone());
                it.most = one
                    .clone()
                    .below(threads.clone())
                    .select(it.most.clone().least(share), it.most);
            }
            let most = it.most.clone().floor_div(it.multiple.clone()).greatest(one.clone())
                * it.multiple.clone();
            counts.push(self.bind(block, "tiles", extent.clone().ceil_div(most)));
            limits.push(it);
        }

        let most_each = match &tiles.body {
            Plan::Split(_) => UNEVEN_PRODUCT_TASKS_EACH,
            body if body.kernels().is_empty() => MOST_TASKS_EACH,
            _ => PRODUCT_TASKS_EACH,
        };
        let each = worth
            .clone()
            .floor_div(threads.clone() * Expr::long(2))
            .least(Expr::long(most_each))
            .greatest(one.clone());
        let mut missing = one.clone().below(threads.clone()).select(threads * each, one.clone());
        let parallel: Vec<_> =
            (0..counts.len()).filter(|&at| tiles.axes[at].order == Order::Parallel).collect();
        for &at in &parallel {
            let others =
                parallel.iter().filter(|&&other| other != at).map(|&other| counts[other].clone());
            missing = self.bind(block, "wanted", missing);
            let needed = missing.clone().ceil_div(others.fold(one.clone(), Expr::saturating_mul));
            let possible = extents[at].clone().floor_div(limits[at].least.clone());
            let count = needed.least(possible).greatest(counts[at].clone());
            counts[at] = self.bind(block, "tiles", whole[at].clone().select(one.clone(), count));
        }
        let size = |(at, it): (usize, Limits)| {
            let even = extents[at].clone().ceil_div(counts[at].clone()).round_up(it.multiple);
            self.bind(block, "size", whole[at].clone().select(extents[at].clone(), even))
        };
        limits.into_iter().enumerate().map(size).collect()
    }

    /// The iterations that a turn needs to fill its lanes, unless a thread's share is less.
    fn turn_for_lanes(&self, tiles: &Tiles, share: Expr) -> Expr {
        let has_lanes = tiles.body.any(&|it| {
            let is_along = |row: &Row, id| row.counter(self.model, id) == tiles.axes[0].row.counter(self.model, id);
            matches!(it, Plan::Loop { row, pace: Pace::Lanes, body } if is_along(row, body.statements()[0]))
        });
        let vector = Expr::machine(MachineFact::VectorBytes).floor_div(Expr::long(8));
        let lengths =
            [1, 2].into_iter().filter(|_| has_lanes).map(|it| vector.clone() * Expr::long(it));
        lengths.fold(Expr::long(1), |shorter, it| {
            it.clone().at_most(share.clone()).select(it, shorter)
        })
    }

    fn limits(&self, tiles: &Tiles, axis: &Axis, extents: &[Expr]) -> Limits {
        let long = Expr::long;
        let unlimited = long(BinaryOp::SATURATED);
        let lanes = |bytes| Expr::machine(MachineFact::VectorBytes).floor_div(long(bytes));
        let buffers = || tiles.body.kernels().into_iter().map(|it| Buffers::of(self, it));
        let is_table = matches!(tiles.body, Plan::Table(_));
        let (least, most, multiple) = match axis.grain {
            Grain::Any | Grain::Fixed => (long(1), unlimited, long(1)),
            Grain::Lanes(bytes) => (lanes(bytes) * long(4), unlimited, lanes(bytes) * long(4)),
            Grain::Stream(bytes) => {
                (long(512 / bytes), long(STREAM_BYTES / bytes), long(64 / bytes))
            }
            Grain::Strip(bytes) => {
                (lanes(bytes) * long(4), lanes(bytes) * long(4), lanes(bytes) * long(4))
            }
            Grain::Block => (long(16), long(BLOCK), long(16)),
            Grain::Slab(bytes) => {
                let row = extents[extents.len() - 1].clone().greatest(long(1)) * long(2 * bytes);
                let rows = Expr::machine(MachineFact::Level2).floor_div(row);
                (long(1), rows.greatest(long(THINNEST_SLAB)), long(1))
            }
            Grain::LaneRows => (long(LANE_ROWS), long(LANE_ROWS), long(16)),
            Grain::Time => {
                // A cube's sides are short, and each step delays the next thread by a part of one.
                let sides = tiles.axes.iter().filter(|it| it.grain == Grain::Space).count().max(1);
                (long(4), long(TIME_STEPS / sides as i64), long(1))
            }
            Grain::Space => (long(8), self.space_size(tiles, extents), long(1)),
            // What the kernel cannot take of a table grows with the sides of a tile.
            Grain::ProductRows if is_table => {
                (long(TABLE_ROWS), long(TABLE_ROWS), long(Buffers::ROW_MULTIPLE))
            }
            Grain::ProductRows => {
                let most = if axis.order == Order::Parallel {
                    Buffers::MOST_ROWS
                } else {
                    Buffers::MOST_ROWS / 4
                };
                (long(48), long(most), long(Buffers::ROW_MULTIPLE))
            }
            Grain::ProductColumns => {
                let multiple = buffers()
                    .map(|it| it.column_multiple())
                    .reduce(Expr::greatest)
                    .expect("a product");
                let most =
                    buffers().map(|it| it.most_columns()).reduce(Expr::least).expect("a product");
                (multiple.clone(), if is_table { multiple.clone() } else { most }, multiple)
            }
            // Its side of a tile is not cut, and must fit the kernel's buffers.
            Grain::Panel => {
                let most = buffers().map(|it| it.most_columns()).fold(long(PANEL), Expr::least);
                (long(PANEL / 4), most, long(8))
            }
            Grain::Private => {
                let chunks = tiles.private.iter().filter_map(|array| self.chunks.get(array));
                (
                    long(1),
                    chunks.map(|it| it.iterations.clone()).fold(unlimited, Expr::least),
                    long(1),
                )
            }
        };
        match self.options.force && axis.order != Order::Parallel {
            true => Limits { least: long(1), most: most.least(long(FORCED_SIZE)), multiple },
            false => Limits { least, most, multiple },
        }
    }

    /// The side of a box of a skewed band whose data fills half of the second cache.
    fn space_size(&self, tiles: &Tiles, extents: &[Expr]) -> Expr {
        let mut room = Expr::machine(MachineFact::Level2)
            .floor_div(Expr::long(2 * self.bytes_per_point(&tiles.body)));
        let mut sides = 0;
        for (axis, extent) in tiles.axes.iter().zip(extents) {
            match axis.grain {
                Grain::Stream(bytes) => {
                    room = room.floor_div(extent.clone().least(Expr::long(STREAM_BYTES / bytes)))
                }
                Grain::Space => sides += 1,
                _ => {}
            }
        }
        // The root, to the nearest of a few sizes.
        let sizes = [12, 16, 24, 32, 48, 64, 96, 128, 256, 1024i64].into_iter();
        sizes.fold(Expr::long(8), |smaller, size| {
            Expr::long(size.saturating_pow(sides))
                .at_most(room.clone())
                .select(Expr::long(size), smaller)
        })
    }

    fn bytes_per_point(&self, plan: &Plan) -> i64 {
        let (model, statements) = (self.model, plan.statements());
        let own = |array| {
            model
                .accesses_to(array)
                .find(|it| it.statement.is_some_and(|id| statements.contains(&id)))
        };
        let deepest =
            |it: &&parac_analysis::model::Access| it.subscripts.as_ref().map_or(0, Vec::len);
        let accesses: Vec<_> = model.array_ids().filter_map(own).collect();
        let most = accesses.iter().map(deepest).max();
        accesses
            .iter()
            .filter(|it| Some(deepest(it)) == most)
            .map(|it| it.bytes)
            .sum::<i64>()
            .max(1)
    }
}
