//! Finds memory for the scratch arrays, and keeps only the copies that are in use at once.

use crate::bounds::Range;
use crate::guard::require;
use crate::lowering::Lowering;
use parac_analysis::model::{Access, ArrayId, Scratch};
use parac_analysis::poly::Poly;
use parac_ir::{Block, Expr, MachineFact, Stmt, StmtKind, Technique, Type, VarId};
use parac_isl::Set;
use parac_rules::{Pace, Plan};

/// A scratch array may take this much more than the data of the region.
const SPARE_BYTES: i64 = 64 << 20;
/// The same for each thread, if each holds a chunk of it.
const SPARE_BYTES_EACH: i64 = 16 << 20;
const CACHE_LINE: i64 = 64;
/// A chunk has room for this many iterations at least, so that lanes can run along them.
const SHORTEST_CHUNK: i64 = 16;
/// It has fewer where those would take more bytes than this.
const LARGEST_CHUNK: i64 = 4 << 20;

/// The memory of a scratch array of which each thread holds one chunk of iterations.
#[derive(Clone)]
pub(crate) struct Chunk {
    base: VarId,
    /// What `base` would be for thread 0 and a chunk that starts at 0.
    origin: Expr,
    stride: Expr,
    pub iterations: Expr,
}

impl Chunk {
    /// Points the array at the memory of one thread, for the chunk that starts at `first`.
    pub fn enter(&self, worker: Expr, first: Expr) -> Stmt {
        let index = worker * self.iterations.clone() - first;
        Stmt::assign(self.base, self.origin.clone().element(index, self.stride.clone()))
    }
}

impl Lowering<'_> {
    pub fn lay_out_scratch(&mut self, plan: &Plan) -> Block {
        let mut block = Vec::new();
        for (array, scratch) in self.model.scratch_arrays() {
            self.lay_out(array, scratch, plan, &mut block);
            if let Some(input) = scratch.input {
                block.push(Stmt::store(self.symbols.read(scratch.base), self.symbols.read(input)));
            }
            if !scratch.copies.is_empty() {
                self.note(&self.model.users(array), Technique::PrivateArrays);
            }
        }
        block
    }

    /// Hands the outputs back from their scratch arrays.
    pub fn results(&self) -> Block {
        let outputs = self.model.scratch_arrays().filter_map(|(_, it)| Some((it.output?, it.base)));
        outputs
            .map(|(var, base)| {
                Stmt::assign(var, self.symbols.read(base).load(self.symbols[var].ty))
            })
            .collect()
    }

    fn lay_out(&mut self, array: ArrayId, scratch: &Scratch, plan: &Plan, block: &mut Block) {
        let element = self.model[array].strides.last().map_or(0, Poly::constant_part);
        if scratch.copies.is_empty() {
            return block
                .push(StmtKind::Reserve { base: scratch.base, bytes: Expr::long(element) }.into());
        }
        let footprint: Set = self.model.accesses_to(array).map(Access::footprint).collect();
        let (folded, holders) = self.reuse_of_copies(array, scratch, plan);
        let (mut bytes, mut bias) = (Expr::long(element), Expr::long(0));
        let (mut chunk, mut spare) = (None, Expr::long(SPARE_BYTES));
        for at in (0..=scratch.strides.len()).rev() {
            let mut stride = bytes.clone();
            if let Some(&var) = scratch.strides.get(at) {
                // An odd number of lines keeps a column out of one set of the cache.
                let lines = bytes
                    .clone()
                    .ceil_div(Expr::long(CACHE_LINE))
                    .binary(parac_ir::BinaryOp::BitOr, Expr::long(1));
                let padded = bytes
                    .clone()
                    .below(Expr::long(8 * CACHE_LINE))
                    .select(bytes.clone(), lines * Expr::long(CACHE_LINE));
                block.push(Stmt::assign(var, if at < folded { Expr::long(0) } else { padded }));
                stride = Expr::index(var);
                if at < folded {
                    continue;
                }
            }
            let range = Range::of_subscript(&footprint, at, 0);
            let extent = if let Some(holders) = holders.clone().filter(|_| at == folded) {
                let fitting = Expr::machine(MachineFact::Level2)
                    .floor_div(stride.clone().greatest(Expr::long(1)) * Expr::long(4));
                let holdable =
                    Expr::long(LARGEST_CHUNK).floor_div(stride.clone().greatest(Expr::long(1)));
                spare = spare.greatest(holders.clone() * Expr::long(SPARE_BYTES_EACH));
                let iterations = fitting
                    .greatest(Expr::long(SHORTEST_CHUNK).least(holdable))
                    .least(range.extent())
                    .greatest(Expr::long(1));
                let iterations = self.bind(block, "chunk", iterations);
                chunk = Some((stride.clone(), iterations.clone()));
                iterations * holders
            } else {
                bias = bias + range.half_open().0.saturating_mul(stride.clone());
                range.extent()
            };
            bytes = self.bind(block, "bytes", stride.saturating_mul(extent));
        }
        block.push(require(bytes.clone().at_most(self.data_bytes() + spare)));
        let memory = self.symbols.temporary("memory", Type::PTR);
        block.push(
            StmtKind::Reserve { base: memory, bytes: bytes.greatest(Expr::long(element)) }.into(),
        );
        let origin = self.symbols.read(memory).offset(-bias);
        match chunk {
            Some((stride, iterations)) => {
                let origin = self.bind(block, "origin", origin);
                self.chunks.insert(array, Chunk { base: scratch.base, origin, stride, iterations });
            }
            None => block.push(Stmt::assign(scratch.base, origin)),
        }
    }

    /// How many of the outer copies' loops run in order around all the users, so that one copy
    /// serves all their iterations, and how many chunks of the next are held at once if it is cut.
    fn reuse_of_copies(
        &self,
        array: ArrayId,
        scratch: &Scratch,
        mut plan: &Plan,
    ) -> (usize, Option<Expr>) {
        let users = self.model.users(array);
        let mut folded = 0;
        loop {
            let follows = |row: &parac_analysis::band::Row| {
                scratch
                    .copies
                    .get(folded)
                    .is_some_and(|&it| users.iter().all(|id| row.0[id] == Poly::var(it)))
            };
            match plan {
                Plan::Tiles(tiles)
                    if tiles.private.contains(&array) && follows(&tiles.axes[0].row) =>
                {
                    let holders = if tiles.is_threaded() {
                        Expr::machine(MachineFact::Threads)
                    } else {
                        Expr::long(1)
                    };
                    return (folded, Some(holders));
                }
                Plan::Loop { row, pace: Pace::OneByOne, .. } if follows(row) => folded += 1,
                Plan::Sequence(_) => {}
                _ => return (folded, None),
            }
            let holds_all = |part: &&Plan| users.iter().all(|id| part.statements().contains(id));
            match plan.parts().into_iter().find(holds_all) {
                Some(part) => plan = part,
                None => return (folded, None),
            }
        }
    }

    /// The bytes in the bounding box of the largest array that the region writes.
    fn data_bytes(&self) -> Expr {
        let model = self.model;
        let written = model.array_ids().filter(|&it| !model.is_scratch(it) && model.is_written(it));
        written.map(|it| self.box_bytes(it)).fold(Expr::long(0), Expr::greatest)
    }

    /// The bytes of the elements in the bounding box of an array's subscripts.
    pub fn box_bytes(&self, array: ArrayId) -> Expr {
        let (model, strides) = (self.model, &self.model[array].strides);
        let placed = model.accesses_to(array).filter(|it| it.subscripts.is_some());
        let footprint: Set = placed.map(Access::footprint).collect();
        let extents = (0..model.indirections(array) + strides.len())
            .map(|at| Range::of_subscript(&footprint, at, 0).extent());
        extents.fold(strides.last().map_or(Expr::long(0), Poly::to_expr), Expr::saturating_mul)
    }
}
