//! Assumptions about the data. The region runs as if all held, and only notes that one did not. If
//! so, it puts back what it has written and leaves for the original code, which meets the first
//! error at its place in the serial order.

use super::overlap::for_each_touch;
use super::require;
use crate::lowering::Lowering;
use parac_analysis::model::ArrayId;
use parac_ir::{
    BinaryOp, Block, Expr, Obstacle, Region, Scalar, Stmt, StmtKind, Tasks, Type, VarId,
};

/// The bytes that one task copies.
const PIECE: i64 = 1 << 18;

/// Passes over spans of memory, word by word, on threads.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    at: VarId,
    piece: VarId,
    worker: VarId,
}

impl Pass {
    /// `step` is given the offset of a word.
    pub fn over(self, length: Expr, word: Type, step: impl Fn(Expr) -> Block) -> Stmt {
        let Self { at, piece, worker } = self;
        let from = Expr::index(piece) * Expr::long(PIECE);
        let to = (from.clone() + Expr::long(PIECE)).least(length.clone());
        let body = vec![Stmt::counted(at, from, to, word.bytes(), step(Expr::index(at)))];
        let count = length.ceil_div(Expr::long(PIECE));
        let threads = count.clone().greatest(Expr::long(1));
        let tasks = Tasks { index: piece, worker, count, threads, body, precedence: None };
        StmtKind::Tasks(tasks.into()).into()
    }
}

pub(super) fn length(start: &Expr, end: Expr) -> Expr {
    end.cast(Type::I64) - start.clone().cast(Type::I64)
}

pub(super) fn word_dividing(bytes: i64) -> Type {
    Type::of(Scalar::unsigned(1 << bytes.trailing_zeros().min(3)))
}

impl Lowering<'_> {
    /// What comes before the region's work, and what comes after.
    pub fn speculation(
        &mut self,
        region: &Region,
        work: &mut Block,
    ) -> Result<(Block, Block), Obstacle> {
        let model = self.model;
        let Some(failed) = model.failed else { return Ok(Default::default()) };
        let [at, piece, worker] = ["at", "piece", "worker"].map(|it| self.counter(it));
        let pass = Pass { at, piece, worker };
        let mut arrays = Vec::from_iter(model.array_ids().filter(|&it| !model.is_scratch(it)));
        arrays.retain(|&it| model.may_leave || model.is_written(it));
        let mut before = Block::new();
        for &array in &arrays {
            // The exit may be all that keeps the program within its arrays.
            let probe = |start: Expr, end, _| vec![require(start.readable_up_to(end))];
            before.extend(for_each_touch(&self.touch_all(array), &probe));
        }
        let shadows = self.shadows(region, pass, work)?;
        arrays.retain(|it| model.is_written(*it) && !shadows.arrays.contains(it));
        let (save, mut restore) = self.backup(&arrays, pass);
        restore.push(require(Expr::truth(false)));
        let flag = self.symbols.read(failed);
        before
            .extend([shadows.fill, save, vec![Stmt::assign(failed, Expr::zero(flag.ty))]].concat());
        Ok((before, [vec![Stmt::when(flag.cast(Type::BOOL), restore)], shadows.commit].concat()))
    }

    pub(super) fn word_of(&self, array: ArrayId) -> Type {
        word_dividing(self.model[array].strides.last().and_then(|it| it.as_constant()).unwrap_or(1))
    }

    /// What saves the written parts of some arrays, and what puts them back.
    fn backup(&mut self, arrays: &[ArrayId], pass: Pass) -> (Block, Block) {
        if arrays.is_empty() {
            return Default::default();
        }
        let (size, copy) = (self.counter("saved"), self.symbols.temporary("copy", Type::PTR));
        let [mut measure, mut save, mut restore] =
            [(); 3].map(|()| vec![Stmt::assign(size, Expr::long(0))]);
        for &array in arrays {
            let (touches, word) = (self.touch_all(array), self.word_of(array));
            let each_written = |step: Option<&dyn Fn(Expr, Expr) -> Stmt>| {
                for_each_touch(&touches, &|start, end, written| {
                    let (length, saved) =
                        (length(&start, end), Expr::var(copy, Type::PTR).offset(Expr::index(size)));
                    let words = step.map(|step| {
                        pass.over(length.clone(), word, |at| {
                            vec![step(start.clone().offset(at.clone()), saved.clone().offset(at))]
                        })
                    });
                    let grow =
                        Stmt::assign(size, Expr::index(size) + length.round_up(Expr::long(8)));
                    words.into_iter().chain([grow]).filter(|_| written).collect()
                })
            };
            measure.extend(each_written(None));
            save.extend(each_written(Some(&|own, saved| Stmt::store(saved, own.load(word)))));
            // What was never changed may be read-only.
            restore.extend(each_written(Some(&|own, saved| {
                let changed = own.clone().load(word).binary(BinaryOp::Ne, saved.clone().load(word));
                Stmt::when(changed, vec![Stmt::store(own, saved.load(word))])
            })));
        }
        measure.push(
            StmtKind::Reserve { base: copy, bytes: Expr::index(size) + Expr::long(8) }.into(),
        );
        ([measure, save].concat(), restore)
    }
}
