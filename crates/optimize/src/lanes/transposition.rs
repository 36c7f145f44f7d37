//! Lanes that each walk along a row of their own.
//!
//! Instead of one element from each row at each step, the loop takes as many steps at once as there
//! are lanes: it loads a square by rows, transposes it in registers, runs the steps on its columns,
//! and transposes back what they wrote.

use super::{Lanes, Mask};
use parac_analysis::poly::{Poly, array_of};
use parac_analysis::product::{always_evaluated, stored_addresses};
use parac_analysis::varying::{Layout, Varying};
use parac_ir::{Block, Expr, ExprKind, For, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// A body that would grow past this many expression nodes keeps its gathers.
const LARGEST_UNROLLED: usize = 2400;

/// Addresses that differ by a constant number of elements.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Stream {
    base: Expr,
    offset: Poly,
    ty: Type,
}

/// The elements of a stream that the unrolled steps touch, by their distance along it.
#[derive(Default)]
struct Window {
    vars: BTreeMap<i64, VarId>,
    loaded: BTreeSet<i64>,
    stored: BTreeSet<i64>,
}

impl Stream {
    fn of(address: &Expr, ty: Type) -> (Self, i64) {
        let (base, offset) = Poly::of_address(address);
        let position = offset.constant_part().div_euclid(ty.bytes());
        let offset = &offset - &Poly::constant(position * ty.bytes());
        (Self { base: base.clone(), offset, ty }, position)
    }

    fn address(&self, position: i64) -> Expr {
        self.base
            .clone()
            .offset((&self.offset + &Poly::constant(position * self.ty.bytes())).to_expr())
    }
}

impl Lanes<'_> {
    /// The loop by squares and then its remaining steps, if it has streams to transpose.
    pub(super) fn by_squares(&mut self, it: &For) -> Option<Block> {
        let steps = i64::from(self.lanes);
        let mut nodes = 0;
        it.body.each_expr(&mut |_| nodes += self.parts * usize::from(self.lanes));
        let straight = it
            .body
            .iter()
            .all(|it| matches!(it.kind, StmtKind::Assign(..) | StmtKind::Store { .. }));
        (straight && it.step == 1 && nodes <= LARGEST_UNROLLED * self.parts).then_some(())?;
        let mut windows: BTreeMap<_, _> =
            self.streams(it).into_iter().map(|it| (it, Window::default())).collect();
        (!windows.is_empty()).then_some(())?;

        let mut unrolled = Vec::new();
        for step in 0..steps {
            for mut stmt in it.body.iter().cloned() {
                stmt.substitute(it.counter, &(Expr::index(it.counter) + Expr::long(step)));
                unrolled.push(self.on_windows(stmt, &mut windows));
            }
        }
        let mut body = Vec::new();
        for (stream, window) in &windows {
            self.load_window(stream, window, &mut body);
        }
        body.extend(self.block(&unrolled, &Mask::Full));
        for (stream, window) in &windows {
            self.store_window(stream, window, &mut body);
        }

        let mut out = Vec::new();
        let [from, to] =
            [&it.from, &it.to].map(|bound| self.bind(&mut out, "bound", bound.clone()));
        let whole =
            (to.clone() - from.clone()).greatest(Expr::long(0)).floor_div(Expr::long(steps));
        let middle = self.bind(&mut out, "middle", from.clone() + whole * Expr::long(steps));
        out.push(Stmt::counted(it.counter, from, middle.clone(), steps, body));
        out.push(Stmt::counted(it.counter, middle, to, 1, self.block(&it.body, &Mask::Full)));
        Some(out)
    }

    /// The streams that every step touches. A written one must be all that is seen of its array.
    fn streams(&self, it: &For) -> BTreeSet<Stream> {
        let along = Varying::new(&[], it.counter, 1, it.body.vars_assigned());
        let (always, stored) = (always_evaluated(&it.body), stored_addresses(&it.body));
        let mut accesses: Vec<_> =
            stored.iter().map(|(address, ty)| (address, *ty, true)).collect();
        it.body.each_expr(&mut |expr| {
            if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &expr.kind {
                accesses.push((address, expr.ty, always.contains(&expr)));
            }
        });
        let candidates = accesses.iter().filter(|&&(address, ty, _)| {
            let fits = ty.scalar.is_float() || ty.scalar.is_integer();
            fits && self.varying.layout(address, ty.bytes()) == Layout::Scattered
                && matches!(along.layout(address, ty.bytes()), Layout::Forward | Layout::Backward)
                && !address.any_expr(|it| matches!(it.kind, ExprKind::Load(_)))
        });
        let is_safe = |stream: &Stream| {
            let written =
                stored.iter().any(|(address, _)| array_of(address) == array_of(&stream.base));
            accesses.iter().all(|&(address, ty, always)| {
                match Stream::of(address, ty).0 == *stream {
                    true => always,
                    false => !written || array_of(address) != array_of(&stream.base),
                }
            })
        };
        candidates.map(|&(address, ty, _)| Stream::of(address, ty).0).filter(is_safe).collect()
    }

    /// Makes a statement use the windows' variables in place of memory.
    fn on_windows(&mut self, mut stmt: Stmt, windows: &mut BTreeMap<Stream, Window>) -> Stmt {
        stmt.replace(&mut |expr| {
            let (ExprKind::Load(address) | ExprKind::StableLoad(address)) = &expr.kind else {
                return None;
            };
            let (stream, position) = Stream::of(address, expr.ty);
            let window = windows.get_mut(&stream)?;
            if !window.stored.contains(&position) {
                window.loaded.insert(position);
            }
            Some(Expr::var(self.element(window, position, expr.ty), expr.ty))
        });
        if let StmtKind::Store { address, value } = &stmt.kind {
            let (stream, position) = Stream::of(address, value.ty);
            if let Some(window) = windows.get_mut(&stream) {
                window.stored.insert(position);
                stmt.kind =
                    StmtKind::Assign(self.element(window, position, value.ty), value.clone());
            }
        }
        stmt
    }

    fn element(&mut self, window: &mut Window, position: i64, ty: Type) -> VarId {
        let var =
            *window.vars.entry(position).or_insert_with(|| self.symbols.temporary("element", ty));
        self.varying.vars.insert(var);
        var
    }

    /// The starts of as many full squares as fit the positions, and the positions left over.
    fn squares(&self, positions: &BTreeSet<i64>) -> (Vec<i64>, Vec<i64>) {
        let (mut left, mut starts) = (positions.clone(), Vec::new());
        for &start in positions {
            let square = start..start + i64::from(self.lanes);
            if square.clone().all(|it| left.contains(&it)) {
                left.retain(|it| !square.contains(it));
                starts.push(start);
            }
        }
        (starts, left.into_iter().collect())
    }

    fn load_window(&mut self, stream: &Stream, window: &Window, out: &mut Block) {
        let (starts, singles) = self.squares(&window.loaded);
        for start in starts {
            for part in 0..self.parts {
                let row = |lane| {
                    self.in_lane(&stream.address(start), part, lane)
                        .load(stream.ty.with_lanes(self.lanes))
                };
                let rows = (0..self.lanes).map(row).collect();
                for (position, column) in (start..).zip(self.transpose(rows, out)) {
                    out.push(Stmt::assign(self.vectors_of(window.vars[&position])[part], column));
                }
            }
        }
        let gathers = singles
            .iter()
            .map(|it| Stmt::assign(window.vars[it], stream.address(*it).load(stream.ty)));
        out.extend(self.block(&gathers.collect::<Block>(), &Mask::Full));
    }

    fn store_window(&mut self, stream: &Stream, window: &Window, out: &mut Block) {
        let (starts, singles) = self.squares(&window.stored);
        for start in starts {
            for part in 0..self.parts {
                let ty = stream.ty.with_lanes(self.lanes);
                let positions = start..start + i64::from(self.lanes);
                let columns = positions
                    .map(|it| Expr::var(self.vectors_of(window.vars[&it])[part], ty))
                    .collect();
                for (lane, row) in (0..).zip(self.transpose(columns, out)) {
                    out.push(Stmt::store(self.in_lane(&stream.address(start), part, lane), row));
                }
            }
        }
        let scatters = singles
            .iter()
            .map(|it| Stmt::store(stream.address(*it), self.symbols.read(window.vars[it])));
        out.extend(self.block(&scatters.collect::<Block>(), &Mask::Full));
    }

    /// Exchanges blocks between pairs of vectors, of 1 lane, then 2, and so on. Within 16 bytes it
    /// interleaves instead, since those are the shuffles that are one instruction everywhere.
    fn transpose(&mut self, rows: Vec<Expr>, out: &mut Block) -> Vec<Expr> {
        let count = rows.len();
        let group = ((16 / rows[0].ty.scalar.bytes()) as usize).min(count);
        let mut vectors: Vec<_> = rows.into_iter().map(|row| self.bind(out, "row", row)).collect();
        let mut distance = group / 2;
        while distance > 0 {
            let pick = |half: usize, lane: usize| {
                lane / group * group + half * group / 2 + lane % group / 2 + lane % 2 * count
            };
            vectors = self.exchange(&vectors, distance, pick, out);
            distance /= 2;
        }
        distance = group;
        while distance < count {
            let pick = |half: usize, lane: usize| {
                (lane & !distance) + half * distance + usize::from(lane & distance != 0) * count
            };
            vectors = self.exchange(&vectors, distance, pick, out);
            distance *= 2;
        }
        vectors
    }

    /// Shuffles each vector with the one `distance` away. `pick` chooses for the lower (0) and
    /// the upper (1) result.
    fn exchange(
        &mut self,
        vectors: &[Expr],
        distance: usize,
        pick: impl Fn(usize, usize) -> usize,
        out: &mut Block,
    ) -> Vec<Expr> {
        let result = |at: usize| {
            let (low, high) = (vectors[at & !distance].clone(), vectors[at | distance].clone());
            let lanes =
                (0..vectors.len()).map(|lane| pick(usize::from(at & distance != 0), lane) as u8);
            self.bind(
                out,
                "square",
                Expr::new(low.ty, ExprKind::Shuffle(low.into(), high.into(), lanes.collect())),
            )
        };
        (0..vectors.len()).map(result).collect()
    }
}
