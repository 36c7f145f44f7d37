//! The register-tiled kernel, which runs all of a product's instances in one tile.
//!
//! ```text
//! for each block of depth:
//!   pack the column operands in panels             // stay in the second cache
//!   for each strip of rows:
//!     in the first block: `before`, into the carried buffer
//!     pack the strip's row operands                // stay in the first cache
//!     for each panel:
//!       load the carried values into registers, run `core` along the depth, store them
//!     in the last block: `after`, from the carried buffer
//! ```
//!
//! Only `before`, `after` and the packing touch the user's memory, each over its exact range. So
//! the inner loop has no edges: it always runs whole vectors, on buffers padded with zeros. Each
//! value still meets its terms in their order.

use crate::bounds::Range;
use crate::lanes::{self, Lanes};
use crate::lowering::{Lowering, Scope};
use parac_analysis::product::Product;
use parac_analysis::varying::Varying;
use parac_ir::{Block, Expr, MachineFact, Stmt, Technique, Type, VarId, Width};

/// What the depth of a block aims at: long enough to hide the loads and stores around it.
const BLOCK_DEPTH: i64 = 256;
const FORCED_BLOCK_DEPTH: i64 = 20;
/// The most vectors side by side in a register tile, and the most rows.
const MOST_VECTORS: i64 = 4;
const MOST_STRIP_ROWS: i64 = 6;

/// The sizes of a product's buffers, which hold for any tile.
pub(crate) struct Buffers {
    /// The size of the widest value in a lane.
    widest: i64,
    /// The bytes of all the carried values, of all the row operands and of all the column operands.
    bytes: [i64; 3],
    /// The most depth that one block has.
    depth: Expr,
}

impl Buffers {
    pub const MOST_ROWS: i64 = 1008;
    /// Every height of a strip divides it.
    pub const ROW_MULTIPLE: i64 = 12;

    pub fn of(lowering: &Lowering, product: &Product) -> Self {
        let size = |var: &VarId| lowering.symbols[*var].ty.bytes();
        let operands = |list: &[(VarId, Expr)]| list.iter().map(|it| size(&it.0)).sum();
        let nest = &lowering.model[product.statement].busiest;
        let inner = product.depth[1..]
            .iter()
            .map(|it| Range::of_counter(&nest.domain, it.counter, &nest.counters()).extent());
        let target = if lowering.options.force { FORCED_BLOCK_DEPTH } else { BLOCK_DEPTH };
        let in_lanes = product.carried.iter().chain(product.column_operands.iter().map(|it| &it.0));
        Self {
            widest: in_lanes.map(size).fold(varying(product).widest(&product.core), i64::max),
            bytes: [
                product.carried.iter().map(size).sum(),
                operands(&product.row_operands),
                operands(&product.column_operands),
            ],
            depth: inner.fold(Expr::long(1), Expr::saturating_mul).greatest(Expr::long(target)),
        }
    }

    /// Every width of a panel divides it.
    pub fn column_multiple(&self) -> Expr {
        Expr::machine(MachineFact::VectorBytes).floor_div(Expr::long(self.widest))
            * Expr::long(MOST_VECTORS)
    }

    /// As many columns as fill half of the second cache when they are packed.
    pub fn most_columns(&self) -> Expr {
        let column = self.depth.clone().saturating_mul(Expr::long(2 * self.bytes[2]));
        Expr::machine(MachineFact::Level2).floor_div(column).greatest(self.column_multiple())
    }

    fn most_bytes(&self) -> Expr {
        let [carried, rows, columns] = self.bytes.map(Expr::long);
        // Another product's multiple, the last panel and the padding of a row all add columns.
        let width = self.most_columns() + Expr::long(3 * 64 * MOST_VECTORS);
        let packed = width.clone() * columns + Expr::long(MOST_STRIP_ROWS) * rows;
        let height = Expr::long(Self::MOST_ROWS + Self::ROW_MULTIPLE);
        height * width * carried
            + (self.depth.clone() + Expr::long(64)).saturating_mul(packed)
            + Expr::long(4096)
    }
}

fn varying(product: &Product) -> Varying {
    let columns = product.column_operands.iter().map(|it| it.0);
    Varying::new(
        &product.core,
        product.column,
        1,
        product.carried.iter().copied().chain(columns).collect(),
    )
}

/// The shape of a register tile.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub width: Width,
    pub rows: i64,
    pub vectors: i64,
    pub lanes: i64,
}

impl Shape {
    /// The one with the fewest loads for each operation, of those that fit the registers.
    fn choose(product: &Product, widest: i64, width: Width) -> Self {
        let [carried, by_row, by_column] =
            [product.carried.len(), product.row_operands.len(), product.column_operands.len()]
                .map(|it| it as i64);
        let shapes =
            [1, 2, 4].into_iter().flat_map(|vectors| [1, 2, 3, 4, 6].map(|rows| (rows, vectors)));
        let fitting = shapes.filter(|(rows, vectors)| {
            (rows * carried + by_column) * vectors + by_row < width.registers()
        });
        let loads = |(rows, vectors): &(i64, i64)| {
            24 * (rows * by_row + vectors * by_column) * 100 / (rows * vectors)
        };
        let (rows, vectors) = fitting.min_by_key(loads).unwrap_or((1, 1));
        Self { width, rows, vectors, lanes: width.bytes() / widest }
    }

    pub fn columns(self) -> i64 {
        self.vectors * self.lanes
    }
}

/// The ranges of a product in one tile. None of them depends on the vector width.
pub(crate) struct Extents {
    pub rows: [Expr; 2],
    pub columns: [Expr; 2],
    /// The columns of the row that `Product::row` holds.
    pub columns_of_row: [Expr; 2],
    /// The first value and the extent of each depth counter.
    pub depth: Vec<[Expr; 2]>,
    /// The points of depth in one step of the outermost depth counter.
    pub inner_depth: Expr,
    /// Those steps in a block, and the number of blocks, which is 1 at least.
    pub block_steps: Expr,
    pub blocks: Expr,
}

/// One form of the kernel, as it is being written.
pub(crate) struct Kernel<'a> {
    pub product: &'a Product,
    pub extents: &'a Extents,
    pub shape: Shape,
    /// The first and the past-the-end step of the block, and its points of depth.
    pub steps: [Expr; 2],
    pub block_depth: Expr,
    /// The first row of the strip.
    pub strip: Expr,
    /// The panels that the strip reaches.
    pub panels: [Expr; 2],
    /// Each buffer, for each variable. That of a carried one starts at the strip.
    pub carried: Vec<Expr>,
    pub row_buffers: Vec<Expr>,
    pub column_buffers: Vec<Expr>,
    /// The elements from one row of a carried buffer to the next, and likewise of a row buffer.
    pub pitch: Expr,
    pub row_pitch: Expr,
}

impl Lowering<'_> {
    pub fn product(&mut self, product: &Product, scope: &Scope) -> Block {
        let id = product.statement;
        for technique in [Technique::Packing, Technique::RegisterTiles, Technique::Lanes] {
            self.note(&[id], technique);
        }
        let mut product = product.clone();
        self.release(id, &mut product.before[..]);
        self.release(id, &mut product.after[..]);
        for (_, value) in product.row_operands.iter_mut().chain(&mut product.column_operands) {
            self.release(id, value);
        }
        let buffers = Buffers::of(self, &product);
        self.arena_needs.push(buffers.most_bytes());
        let mut block = Vec::new();
        let (inhabited, extents) = self.extents(&mut block, &product, &buffers, scope);
        block.push(self.by_width(|this, width| {
            this.kernel(&product, &extents, Shape::choose(&product, buffers.widest, width), scope)
        }));
        vec![Stmt::when(inhabited, block)]
    }

    fn extents(
        &mut self,
        block: &mut Block,
        product: &Product,
        buffers: &Buffers,
        scope: &Scope,
    ) -> (Expr, Extents) {
        let (domain, mut counters) =
            (&scope.domains[product.statement.0], self.model[product.statement].nest.counters());
        let range = |counter| Range::of_counter(domain, counter, &counters);
        let (rows, columns) = (range(product.row), range(product.column));
        let mut depth = Vec::new();
        for it in &product.depth {
            let [from, to] = it.bounds.clone().unwrap_or_else(|| {
                let range = range(it.counter);
                [range.least.clone(), range.end()]
            });
            let from = self.bind(block, "depth_from", from);
            depth.push([
                from.clone(),
                self.bind(block, "depth", (to - from).greatest(Expr::long(0))),
            ]);
        }
        let inner_depth = self.bind(
            block,
            "inner_depth",
            depth[1..].iter().fold(Expr::long(1), |all, it| all * it[1].clone()),
        );
        let most_steps =
            buffers.depth.clone().floor_div(inner_depth.clone().greatest(Expr::long(1)));
        let blocks = self.bind(
            block,
            "blocks",
            depth[0][1].clone().ceil_div(most_steps).greatest(Expr::long(1)),
        );
        let block_steps =
            self.bind(block, "block_steps", depth[0][1].clone().ceil_div(blocks.clone()));
        let mut bound = |range: &Range| {
            [self.bind(block, "first", range.least.clone()), self.bind(block, "end", range.end())]
        };
        let (all_rows, all_columns) = (bound(&rows), bound(&columns));

        // The counters that loops outside fix are hidden too: the domain ties them to those loops.
        counters.retain(|&counter| counter != product.row);
        let of_row = Range::of_counter(domain, product.column, &counters);
        let or_none = |bound| of_row.inhabited.clone().select(bound, all_columns[0].clone());
        let columns_of_row = [or_none(of_row.least.clone()), or_none(of_row.end())];
        for counter in counters {
            if counter != product.column && product.depth.iter().all(|it| it.counter != counter) {
                let all = self.model[product.statement].nest.counters();
                block.push(Stmt::assign(counter, Range::of_counter(domain, counter, &all).least));
            }
        }
        let extents = Extents {
            rows: all_rows,
            columns: all_columns,
            columns_of_row,
            depth,
            inner_depth,
            block_steps,
            blocks,
        };
        (rows.inhabited, extents)
    }

    fn kernel(
        &mut self,
        product: &Product,
        extents: &Extents,
        shape: Shape,
        scope: &Scope,
    ) -> Block {
        let long = Expr::long;
        let [mut code, mut per_block, mut per_strip] = [(); 3].map(|()| Vec::new());
        let (block, strip) = (self.counter("block"), self.counter("strip"));
        let Extents { rows, columns, blocks, block_steps, inner_depth, depth, .. } = extents;

        let width = self.bind(
            &mut code,
            "width",
            (columns[1].clone() - columns[0].clone()).round_up(long(shape.columns())),
        );
        // One more vector keeps the rows of a strip out of one set of the cache.
        let pitch = self.bind(&mut code, "pitch", width.clone() + long(shape.lanes));
        let row_pitch = (block_steps.clone() * inner_depth.clone()).round_up(long(16)) + long(16);
        let row_pitch = self.bind(&mut code, "row_pitch", row_pitch);
        // With one block, a strip is finished before the next starts, and they share a buffer.
        let several = long(1).below(blocks.clone());
        let height = several.clone().select(
            (rows[1].clone() - rows[0].clone()).round_up(long(shape.rows)),
            long(shape.rows),
        );
        let mut free = self
            .symbols
            .read(self.arena)
            .element(scope.worker.clone(), Expr::index(self.arena_share));
        let mut carve = |this: &mut Self, vars: Vec<VarId>, elements: Expr| -> Vec<Expr> {
            let buffers = vars.into_iter().map(|var| {
                let buffer = this.bind(&mut code, "buffer", free.clone());
                free = buffer.clone().offset(
                    (elements.clone() * long(this.symbols[var].ty.bytes())).round_up(long(64)),
                );
                buffer
            });
            buffers.collect()
        };
        let vars = |operands: &[(VarId, Expr)]| operands.iter().map(|it| it.0).collect();
        let row_buffers =
            carve(self, vars(&product.row_operands), row_pitch.clone() * long(shape.rows));
        let column_buffers = carve(
            self,
            vars(&product.column_operands),
            width * block_steps.clone() * inner_depth.clone(),
        );
        let whole = carve(self, product.carried.clone(), height * pitch.clone());

        let first_step = self.bind(
            &mut per_block,
            "first_step",
            depth[0][0].clone() + Expr::index(block) * block_steps.clone(),
        );
        let end_step = (first_step.clone() + block_steps.clone())
            .least(depth[0][0].clone() + depth[0][1].clone());
        let end_step = self.bind(&mut per_block, "end_step", end_step);
        let block_depth =
            (end_step.clone() - first_step.clone()).greatest(long(0)) * inner_depth.clone();
        let block_depth = self.bind(&mut per_block, "block_depth", block_depth);

        let row_in_buffer = several.select(Expr::index(strip) - rows[0].clone(), long(0));
        let carried = whole.into_iter().zip(&product.carried).map(|(buffer, &var)| {
            let start = buffer
                .element(row_in_buffer.clone() * pitch.clone(), long(self.symbols[var].ty.bytes()));
            self.bind(&mut per_strip, "carried", start)
        });
        let carried = carried.collect();
        let panels =
            self.panels_of_strip(&mut per_strip, product, extents, shape, &Expr::index(strip));
        let (steps, strip_start) = ([first_step, end_step], Expr::index(strip));
        let kernel = Kernel {
            product,
            extents,
            shape,
            steps,
            block_depth,
            strip: strip_start,
            panels,
            carried,
            row_buffers,
            column_buffers,
            pitch,
            row_pitch,
        };

        per_strip.push(Stmt::when(Expr::index(block).equals(long(0)), self.fill_carried(&kernel)));
        per_strip.extend(self.pack_rows(&kernel));
        per_strip.push(self.register_tiles(&kernel));
        per_strip.push(Stmt::when(
            Expr::index(block).equals(blocks.clone() - long(1)),
            self.drain_carried(&kernel),
        ));
        per_block.extend(self.pack_columns(&kernel));
        per_block.push(Stmt::counted(
            strip,
            rows[0].clone(),
            rows[1].clone(),
            shape.rows,
            per_strip,
        ));
        code.push(Stmt::counted(block, long(0), blocks.clone(), 1, per_block));
        code
    }

    /// The panels that hold a column of some row of the strip.
    fn panels_of_strip(
        &mut self,
        block: &mut Block,
        product: &Product,
        extents: &Extents,
        shape: Shape,
        strip: &Expr,
    ) -> [Expr; 2] {
        let (first, end) = (self.counter("first_column"), self.counter("end_column"));
        let [from, to] = extents.columns_of_row.clone();
        let widen = vec![
            Stmt::assign(first, Expr::index(first).least(from)),
            Stmt::assign(end, Expr::index(end).greatest(to)),
        ];
        let last_row = (strip.clone() + Expr::long(shape.rows)).least(extents.rows[1].clone());
        block.extend([
            Stmt::assign(first, extents.columns[1].clone()),
            Stmt::assign(end, extents.columns[0].clone()),
            Stmt::counted(product.row, strip.clone(), last_row, 1, widen),
        ]);
        let (origin, width) = (extents.columns[0].clone(), Expr::long(shape.columns()));
        let first = self.bind(
            block,
            "first_panel",
            (Expr::index(first) - origin.clone()).floor_div(width.clone()),
        );
        [first, self.bind(block, "end_panel", (Expr::index(end) - origin).ceil_div(width))]
    }

    fn register_tiles(&mut self, kernel: &Kernel) -> Stmt {
        let Kernel { product, shape, .. } = *kernel;
        let long = Expr::long;
        let (panel, point) = (self.counter("panel"), self.counter("point"));
        let types: Vec<Type> = self.symbols.vars.iter().map(|var| var.ty).collect();
        let ty = |var: VarId| types[var.0 as usize];
        let vector = |var| ty(var).with_lanes(shape.lanes as u8);
        let mut lanes = Lanes::new(
            &mut self.symbols,
            varying(product),
            shape.width.bytes() / shape.lanes,
            shape.lanes,
            shape.vectors,
        );

        let [mut enter, mut inner, mut leave] = [(); 3].map(|()| Vec::new());
        for (at, (var, _)) in product.column_operands.iter().enumerate() {
            for (part, held) in (0..).zip(lanes.vectors_of(*var)) {
                let address = kernel.column_place(
                    at,
                    &Expr::index(panel),
                    Expr::index(point),
                    long(part * shape.lanes),
                );
                inner.push(Stmt::assign(held, address.load(vector(*var))));
            }
        }
        for row in 0..shape.rows {
            for (at, &var) in product.carried.iter().enumerate() {
                for (part, held) in (0..).zip(lanes.renew(var)) {
                    let column =
                        Expr::index(panel) * long(shape.columns()) + long(part * shape.lanes);
                    let address = kernel.carried_place(at, ty(var), long(row), column);
                    enter.push(Stmt::assign(held, address.clone().load(vector(var))));
                    leave.push(Stmt::store(address, Expr::var(held, vector(var))));
                }
            }
            for (at, (var, _)) in product.row_operands.iter().enumerate() {
                inner.push(Stmt::assign(
                    *var,
                    kernel.row_place(at, long(row), Expr::index(point)).load(ty(*var)),
                ));
            }
            inner.extend(lanes.block(&product.core, &lanes::Mask::Full));
        }
        let along_depth = Stmt::counted(point, long(0), kernel.block_depth.clone(), 1, inner);
        let [first, end] = kernel.panels.clone();
        Stmt::counted(
            panel,
            first,
            end,
            1,
            [lanes.zeros(), enter, vec![along_depth], leave].concat(),
        )
    }
}
