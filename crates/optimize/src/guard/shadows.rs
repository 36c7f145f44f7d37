//! Past an exit that was due, a region's stores may miss the program's arrays, and land in the heap's
//! own data or in a constant. So they go to a *shadow* of the memory, and count only if no exit was due.
//!
//! ```text
//! shadow = pristine = out[0..n]
//! for i: (out + shift)[i] = ...
//! if !failed: for each word that differs from pristine: out[word] = shadow[word]
//! ```

use super::overlap::for_each_touch;
use super::speculation::{Pass, length, word_dividing};
use super::{require, widen};
use crate::lowering::Lowering;
use parac_analysis::Model;
use parac_analysis::model::{Access, ArrayId};
use parac_analysis::poly::{Poly, array_of, gcd};
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Obstacle, Region, Stmt, StmtKind, Type, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// A shadow keeps its rows as far apart as they are. They may spread over this many times their bytes.
const MOST_SPREAD: i64 = 8;
const SLACK: i64 = 1 << 24;
const LINE: i64 = 64;

#[derive(Default)]
pub(super) struct Shadows {
    pub arrays: BTreeSet<ArrayId>,
    pub fill: Block,
    pub commit: Block,
}

/// The pointers that one shift moves: a base, or the rows at some depth of the tables behind it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family(Expr, usize);

impl Family {
    fn of(pointer: &Expr) -> Self {
        let depth = std::iter::successors(Some(pointer), |it| match &it.kind {
            ExprKind::StableLoad(entry) => Some(Poly::of_address(entry).0),
            _ => None,
        });
        Self(array_of(pointer).clone(), depth.count() - 1)
    }

    fn of_access(access: &Access) -> Self {
        Self::of(Poly::of_address(&access.address).0)
    }

    fn has(&self, value: &Expr) -> bool {
        value.ty == Type::PTR
            && !matches!(value.kind, ExprKind::Element { .. })
            && Self::of(value) == *self
    }

    /// Whether the program could see one of its pointers, other than by loading and storing.
    fn is_shown(&self, body: &[Stmt]) -> bool {
        let starts = |address: &Expr| i32::from(self.has(Poly::of_address(address).0));
        let mut uses = 0;
        body.each_expr(&mut |expr| {
            uses += i32::from(self.has(expr));
            if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &expr.kind {
                uses -= starts(address);
            }
        });
        body.each_stmt(&mut |stmt| {
            if let StmtKind::Store { address, .. } = &stmt.kind {
                uses -= starts(address);
            }
        });
        uses > 0
    }
}

/// The stores that may be made only after an exit. A stretch's rounds repeat those of earlier ones,
/// unless they move with the round.
fn doubtful_stores<'a>(model: &'a Model, region: &'a Region) -> impl Iterator<Item = &'a Access> {
    model.accesses.iter().filter(|it| it.is_write() && !model.is_scratch(it.array)).filter(|it| {
        match region.stretch {
            Some(_) => it.nest.levels.first().is_some_and(|round| it.address.reads(round.counter)),
            None => region.has_exits,
        }
    })
}

impl Lowering<'_> {
    /// Also turns the work to the shadows.
    pub(super) fn shadows(
        &mut self,
        region: &Region,
        pass: Pass,
        work: &mut Block,
    ) -> Result<Shadows, Obstacle> {
        let model = self.model;
        let families =
            doubtful_stores(model, region).map(|it| (Family::of_access(it), it.site.line));
        let (mut shadows, mut shifts) = (Shadows::default(), Vec::new());
        for (family, line) in BTreeMap::from_iter(families) {
            if model.statements.iter().any(|it| family.is_shown(&it.body)) {
                let what = "a store that an error exit may prevent, through a pointer that the loop also compares or keeps";
                return Err(Obstacle::Unmodelled { what: what.into(), line });
            }
            let members = model.accesses.iter().filter(|it| Family::of_access(it) == family);
            let shift = self.shadow(members.map(|it| it.array).collect(), pass, &mut shadows);
            shifts.push((family, shift));
        }
        work.replace(&mut |it| {
            let (_, shift) = shifts.iter().find(|(family, _)| family.has(it))?;
            Some(it.clone().offset(shift.clone()))
        });
        Ok(shadows)
    }

    /// Adds one shadow for some arrays, and gives its distance from them.
    fn shadow(&mut self, arrays: BTreeSet<ArrayId>, pass: Pass, shadows: &mut Shadows) -> Expr {
        let (long, Shadows { fill, commit, .. }) = (Expr::long, &mut *shadows);
        let touches = Vec::from_iter(arrays.iter().map(|&it| (it, self.touch_all(it))));
        let (hull, total) = (self.interval(), self.counter("total"));
        let [low, high] = [hull.low, hull.high].map(Expr::index);
        fill.extend(
            [(hull.low, i64::MAX), (hull.high, 0), (total, 0)]
                .map(|it| Stmt::assign(it.0, long(it.1))),
        );
        let measure = |start: Expr, end: Expr, _| {
            let count = Stmt::assign(total, Expr::index(total) + length(&start, end.clone()));
            [widen(hull, start.cast(Type::I64), end.cast(Type::I64)), vec![count]].concat()
        };
        fill.extend(touches.iter().flat_map(|it| for_each_touch(&it.1, &measure)));
        let size = self.bind(
            fill,
            "size",
            ((high - low.clone()).greatest(long(0)) + long(LINE)).round_up(long(LINE)),
        );
        let base = self.symbols.temporary("shadow", Type::PTR);
        fill.extend([
            require(size.clone().at_most(Expr::index(total) * long(MOST_SPREAD) + long(SLACK))),
            StmtKind::Reserve { base, bytes: size.clone() * long(2) }.into(),
        ]);
        let line_start = low.binary(BinaryOp::BitAnd, long(-LINE));
        let shift = self.bind(fill, "shift", self.symbols.read(base).cast(Type::I64) - line_start);
        let copies = |own: &Expr| {
            [shift.clone(), shift.clone() + size.clone()].map(|it| own.clone().offset(it))
        };

        for (array, touches) in &touches {
            let word = self.word_of(*array);
            fill.extend(for_each_touch(touches, &|start, end, _| {
                vec![pass.over(length(&start, end), word, |at| {
                    let own = start.clone().offset(at);
                    let [shadow, pristine] = copies(&own);
                    vec![
                        Stmt::store(shadow.clone(), own.load(word)),
                        Stmt::store(pristine, shadow.load(word)),
                    ]
                })]
            }));
            // The bytes between its stores may be another thread's.
            let stored =
                self.model.accesses_to(*array).filter(|it| it.is_write()).map(|it| it.bytes);
            let word = word_dividing(stored.fold(word.bytes(), gcd));
            commit.extend(for_each_touch(touches, &|start, end, is_written| {
                let changes = pass.over(length(&start, end), word, |at| {
                    let own = start.clone().offset(at);
                    let [new, old] = copies(&own).map(|it| it.load(word));
                    vec![Stmt::when(
                        new.clone().binary(BinaryOp::Ne, old),
                        vec![Stmt::store(own, new)],
                    )]
                });
                Vec::from_iter(is_written.then_some(changes))
            }));
        }
        shadows.arrays.extend(arrays);
        shift
    }
}
