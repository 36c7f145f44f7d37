//! Error exits that depend on the data. The region runs as if none were taken, and only notes that
//! one was due. If so, it puts back what it has written and leaves for the original code, which
//! meets the first error at its place in the serial order.

use super::overlap::for_each_touch;
use super::require;
use crate::lowering::Lowering;
use parac_ir::{BinaryOp, Block, Expr, Scalar, Stmt, StmtKind, Tasks, Type, VarId};

/// The bytes that one task copies.
const PIECE: i64 = 1 << 18;

impl Lowering<'_> {
    /// What comes before the region's work, and what comes after.
    pub fn speculation(&mut self, failed: VarId) -> (Block, Block) {
        let model = self.model;
        let (size, copy, at) =
            (self.counter("saved"), self.symbols.temporary("copy", Type::PTR), self.counter("at"));
        let (piece, worker) = (self.counter("piece"), self.counter("worker"));
        let start_over = Stmt::assign(size, Expr::long(0));
        let [mut probe, mut measure, mut save, mut restore] =
            [(); 4].map(|()| vec![start_over.clone()]);
        for array in model
            .array_ids()
            .filter(|&it| !model.is_scratch(it) && (model.may_leave || model.is_written(it)))
        {
            let touches = self.touch_all(array);
            // The exit may be all that keeps the program within its arrays.
            probe.extend(for_each_touch(&touches, &|start, end, _| {
                vec![require(start.readable_up_to(end))]
            }));
            let bytes = model[array].strides.last().and_then(|it| it.as_constant()).unwrap_or(1);
            let word = Type::of(Scalar::unsigned(1 << bytes.trailing_zeros().min(3)));
            let each_written = |step: &dyn Fn(Expr, Expr) -> Option<Stmt>| {
                for_each_touch(&touches, &|start, end, written| {
                    let length = end.cast(Type::I64) - start.clone().cast(Type::I64);
                    let saved =
                        Expr::var(copy, Type::PTR).offset(Expr::index(size) + Expr::index(at));
                    let words = step(start.offset(Expr::index(at)), saved).map(|it| {
                        let from = Expr::index(piece) * Expr::long(PIECE);
                        let to = (from.clone() + Expr::long(PIECE)).least(length.clone());
                        let body = vec![Stmt::counted(at, from, to, word.bytes(), vec![it])];
                        let count = length.clone().ceil_div(Expr::long(PIECE));
                        let threads = count.clone().greatest(Expr::long(1));
                        StmtKind::Tasks(
                            Tasks { index: piece, worker, count, threads, body, precedence: None }
                                .into(),
                        )
                        .into()
                    });
                    let grow =
                        Stmt::assign(size, Expr::index(size) + length.round_up(Expr::long(8)));
                    words.into_iter().chain([grow]).filter(|_| written).collect()
                })
            };
            measure.extend(each_written(&|_, _| None));
            save.extend(each_written(&|own, saved| Some(Stmt::store(saved, own.load(word)))));
            // What was never changed may be read-only.
            restore.extend(each_written(&|own, saved| {
                let changed = own.clone().load(word).binary(BinaryOp::Ne, saved.clone().load(word));
                Some(Stmt::when(changed, vec![Stmt::store(own, saved.load(word))]))
            }));
        }
        let reserve =
            StmtKind::Reserve { base: copy, bytes: Expr::index(size) + Expr::long(8) }.into();
        let flag = self.symbols.read(failed);
        let before =
            [probe, measure, vec![reserve], save, vec![Stmt::assign(failed, Expr::zero(flag.ty))]]
                .concat();
        restore.push(require(Expr::truth(false)));
        (before, vec![Stmt::when(flag.cast(Type::BOOL), restore)])
    }
}
