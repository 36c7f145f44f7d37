//! The threads' copies of the tables that a region gathers into, and their merging.

use crate::guard::require;
use crate::lowering::Lowering;
use parac_analysis::tally::Tally;
use parac_ir::{BinaryOp, Block, Expr, MachineFact, Stmt, StmtKind, Technique, Type, VarId};

/// The most bytes in one copy. A larger one would not stay in a cache.
const LARGEST_COPY: i64 = 4 << 20;
/// The cycles of work that pay for clearing and merging one entry of one copy.
const WORK_PER_ENTRY: i64 = 8;
/// Copies start this far apart, so that no two share a cache line or a pair of them.
const ALIGNMENT: i64 = 128;

/// Where the copies of one table lie.
#[derive(Clone, Copy)]
pub(crate) struct Copies {
    first: VarId,
    stride: VarId,
}

impl Copies {
    pub fn of(self, worker: Expr) -> Expr {
        Expr::var(self.first, Type::PTR).element(worker, Expr::index(self.stride))
    }
}

impl Lowering<'_> {
    pub fn lay_out_tallies(&mut self) -> Block {
        let (model, threads) = (self.model, Expr::machine(MachineFact::Threads));
        let mut block = Block::new();
        for tally in &model.tallies {
            let Tally { entries, ty, reduction, .. } = tally;
            let copies = Copies {
                first: self.symbols.temporary("copies", Type::PTR),
                stride: self.counter("stride"),
            };
            self.copies.push(copies);
            self.note(&model.ids(), Technique::PrivateArrays);
            let fits = Expr::long(0)
                .at_most(entries.clone())
                .and(entries.clone().at_most(Expr::long(LARGEST_COPY / ty.bytes())));
            let price = entries.clone() * threads.clone() * Expr::long(WORK_PER_ENTRY);
            let pays = Expr::truth(self.options.force).or(price.at_most(self.serial_cycles()));
            let with_spill = entries.clone() + Expr::long(1);
            let stride =
                (with_spill.clone() * Expr::long(ty.bytes())).round_up(Expr::long(ALIGNMENT));
            let bytes = Expr::index(copies.stride) * threads.clone();
            let at = self.counter("entry");
            let clear = self.for_each_copy(copies, |copy| {
                let clear =
                    Stmt::store(entry(tally, copy, Expr::index(at)), reduction.identity(*ty));
                Stmt::counted(at, Expr::long(0), with_spill, 1, vec![clear])
            });
            block.extend([
                require(fits.and(pays)),
                Stmt::assign(copies.stride, stride),
                StmtKind::Reserve { base: copies.first, bytes }.into(),
                clear,
            ]);
        }
        block
    }

    /// An entry that no copy has changed is not touched, since the table may be shorter.
    pub fn merge_tallies(&mut self) -> Block {
        let (mut tests, mut merges) = (Block::new(), Block::new());
        for (tally, copies) in self.model.tallies.iter().zip(self.copies.clone()) {
            let Tally { table, entries, ty, reduction, .. } = tally;
            let is_changed = |copy, at| {
                entry(tally, copy, at).load(*ty).binary(BinaryOp::Ne, reduction.identity(*ty))
            };
            tests.push(
                self.for_each_copy(copies, |copy| require(!is_changed(copy, entries.clone()))),
            );
            let at = self.counter("entry");
            merges.push(self.for_each_copy(copies, |copy| {
                let [whole, part] =
                    [table.clone(), copy.clone()].map(|it| entry(tally, it, Expr::index(at)));
                let merged = reduction.merge(whole.clone().load(*ty), part.load(*ty));
                let differs = merged.clone().binary(BinaryOp::Ne, whole.clone().load(*ty));
                let merge = Stmt::when(
                    is_changed(copy, Expr::index(at)).and(differs),
                    vec![Stmt::store(whole, merged)],
                );
                Stmt::counted(at, Expr::long(0), entries.clone(), 1, vec![merge])
            }));
        }
        [tests, merges].concat()
    }

    fn for_each_copy(&mut self, copies: Copies, stmt: impl FnOnce(Expr) -> Stmt) -> Stmt {
        let worker = self.counter("worker");
        let body = vec![stmt(copies.of(Expr::index(worker)))];
        Stmt::counted(worker, Expr::long(0), Expr::machine(MachineFact::Threads), 1, body)
    }
}

fn entry(tally: &Tally, table: Expr, at: Expr) -> Expr {
    table.element(at, Expr::long(tally.ty.bytes()))
}
