//! Each thread gathers a reduction in a slot of its own, and the slots are merged at the end.

use crate::guard::require;
use crate::lowering::{Lowering, Scope};
use parac_analysis::reduction::Reduction;
use parac_ir::{
    BinaryOp, Block, Callee, Expr, ExprKind, MachineFact, MathFunction, Stmt, StmtKind, Type, Walk,
};

/// Slots are this far apart, so that no two share a cache line or a pair of them.
const SLOT_BYTES: i64 = 128;

/// A first value of `-0.0` ties with a later `0.0`, and only the original knows which is kept.
fn is_not_negative_zero(value: Expr) -> Expr {
    let (value, zero) = (value.cast(Type::F64), Expr::zero(Type::F64));
    let copysign = Callee::Math(MathFunction::named("copysign").expect("a function of libm"));
    let sign = ExprKind::Call(copysign, vec![Expr::float(Type::F64, 1.0), value.clone()]);
    value.binary(BinaryOp::Ne, zero.clone()).or(zero.below(Expr::new(Type::F64, sign)))
}

impl Lowering<'_> {
    fn slot(&self, at: usize, worker: Expr) -> Expr {
        let index = worker * Expr::long(self.model.reductions.len() as i64) + Expr::long(at as i64);
        self.symbols.read(self.slots).element(index, Expr::long(SLOT_BYTES))
    }

    fn slot_count(&self) -> Expr {
        let threads = Expr::machine(MachineFact::Threads);
        match self.model.reductions.iter().any(Reduction::is_inexact) {
            true => threads.greatest(self.fixed_pieces()),
            false => threads,
        }
    }

    fn for_each_slot(&mut self, stmt: impl Fn(&Reduction, Expr, Expr) -> Stmt) -> Stmt {
        let worker = self.counter("worker");
        let all = self.model.reductions.iter().enumerate();
        let body = all.map(|(at, it)| {
            stmt(it, self.symbols.read(it.var), self.slot(at, Expr::index(worker)))
        });
        Stmt::counted(worker, Expr::long(0), self.slot_count(), 1, body.collect())
    }

    /// The region's work, between the start of the slots and their merging.
    pub fn with_slots(&mut self, work: Block) -> Block {
        let reductions = &self.model.reductions;
        if reductions.is_empty() {
            return work;
        }
        let bytes = self.slot_count() * Expr::long(reductions.len() as i64 * SLOT_BYTES);
        let mut block = vec![StmtKind::Reserve { base: self.slots, bytes }.into()];
        let firsts =
            reductions.iter().filter(|it| !it.is_inexact()).map(|it| self.symbols.read(it.var));
        block.extend(
            firsts.filter(|it| it.ty.scalar.is_float()).map(is_not_negative_zero).map(require),
        );
        block.push(self.for_each_slot(|it, whole, slot| Stmt::store(slot, it.start(whole))));
        let before: Vec<_> = reductions
            .iter()
            .map(|it| self.bind(&mut block, "before", self.symbols.read(it.var)))
            .collect();
        block.extend(work);
        block.extend(
            reductions.iter().zip(&before).map(|(it, value)| Stmt::assign(it.var, value.clone())),
        );
        block.push(self.for_each_slot(|it, whole, slot| {
            Stmt::assign(it.var, it.merge(whole.clone(), slot.load(whole.ty)))
        }));
        for it in reductions.iter().filter(|it| it.zero_is_doubtful) {
            // Which zero came first is not known, so the original code finds out.
            let result = self.symbols.read(it.var);
            block.push(require(result.clone().binary(BinaryOp::Ne, Expr::zero(result.ty))));
        }
        block
    }

    /// Has some loops update the thread's own partial results.
    pub fn gathering(&self, loops: Block, scope: &Scope) -> Block {
        let assigned = loops.vars_assigned();
        let own =
            self.model.reductions.iter().enumerate().filter(|(_, it)| assigned.contains(&it.var));
        let (before, after): (Block, Block) = own
            .map(|(at, it)| {
                let (slot, value) = (self.slot(at, scope.slot.clone()), self.symbols.read(it.var));
                (Stmt::assign(it.var, slot.clone().load(value.ty)), Stmt::store(slot, value))
            })
            .unzip();
        let tallies =
            self.model.tallies.iter().zip(&self.copies).filter(|it| loops.reads(it.0.own));
        let tables =
            tallies.map(|(it, copies)| Stmt::assign(it.own, copies.of(scope.worker.clone())));
        [tables.collect(), before, loops, after].concat()
    }
}
