//! Lanes that each walk along a row of their own.
//!
//! Instead of one element from each row at each step, the loop takes as many steps at once as there
//! are lanes: it loads a square by rows, transposes it in registers, runs the steps on its columns,
//! and transposes back what they wrote. A lane that reads what its neighbour has just written, as
//! in a recurrence, gets it by a shuffle.

use super::{Lanes, Mask};
use parac_analysis::poly::{Poly, array_of};
use parac_analysis::product::{always_evaluated, stored_addresses};
use parac_analysis::varying::{Layout, Varying};
use parac_ir::{Block, Expr, ExprKind, For, Stmt, StmtKind, Type, VarId, Walk};
use parac_rules::Pace;
use std::collections::{BTreeMap, BTreeSet};

/// A body that would grow past this many expression nodes keeps its gathers.
const LARGEST_UNROLLED: usize = 1200;
/// How many lanes away, and how many elements along rows of constant length, neighbours are looked for.
const REACH: (i64, i64) = (2, 12);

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
    neighbour: Option<Neighbour>,
    /// The positions taken from a neighbour.
    shuffled: BTreeSet<i64>,
}

/// An array in which the next lane's element is a constant number of bytes away.
pub(super) struct ConstantRows {
    array: Expr,
    /// The constant in the address that is written.
    origin: i64,
    bytes: i64,
}

/// Says that what a lane sees of one stream is what another lane writes to another.
#[derive(Clone)]
struct Neighbour {
    written: Stream,
    lanes: i64,
    positions: i64,
}

impl Stream {
    fn address(&self, position: i64) -> Expr {
        self.base
            .clone()
            .offset((&self.offset + &Poly::constant(position * self.ty.bytes())).to_expr())
    }
}

/// One spelling for the pointer to a row, however its index is written.
fn canonical(base: &Expr) -> Expr {
    let ExprKind::StableLoad(entry) = &base.kind else { return base.clone() };
    let (table, offset) = Poly::of_address(entry);
    Expr::new(base.ty, ExprKind::StableLoad(canonical(table).offset(offset.to_expr()).into()))
}

/// The size of an expression without its addresses, which fold away.
fn operations(expr: &Expr) -> usize {
    let is_load = matches!(expr.kind, ExprKind::Load(_) | ExprKind::StableLoad(_));
    1 + if is_load { 0 } else { expr.operands().into_iter().map(operations).sum() }
}

impl Lanes<'_> {
    /// The loop by squares and then its remaining steps, if it has streams to transpose.
    pub(super) fn by_squares(&mut self, it: &For) -> Option<Block> {
        let steps = i64::from(self.lanes);
        let nodes: usize = it.body.iter().filter_map(|it| it.exprs().pop()).map(operations).sum();
        let straight = it
            .body
            .iter()
            .all(|it| matches!(it.kind, StmtKind::Assign(..) | StmtKind::Store { .. }));
        (straight && it.step == 1 && nodes * usize::from(self.lanes) <= LARGEST_UNROLLED)
            .then_some(())?;
        self.find_constant_rows(&it.body).then_some(())?;
        let mut windows = self.windows(it);
        (!windows.is_empty()).then_some(())?;

        let (mut unrolled, mut body) = (Vec::new(), Vec::new());
        for step in 0..steps {
            for mut stmt in it.body.iter().cloned() {
                stmt.substitute(it.counter, &(Expr::index(it.counter) + Expr::long(step)));
                let stmt = self.on_windows(stmt, &mut windows, &mut unrolled);
                unrolled.extend(self.block(&[stmt], &Mask::Full));
            }
        }
        for (stream, window) in &windows {
            self.load_window(stream, window, &mut body);
        }
        body.extend(unrolled);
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

    /// The streams that every step touches. Of a written array, those must be all that is seen, and
    /// all but the written one must be its neighbours.
    fn windows(&self, it: &For) -> BTreeMap<Stream, Window> {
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
        let streams: BTreeSet<_> =
            candidates.map(|&(address, ty, _)| self.stream(address, ty).0).collect();
        let window = |stream: &Stream| {
            let same_array = |address: &Expr| array_of(address) == array_of(&stream.base);
            let mut written = stored
                .iter()
                .filter(|it| same_array(&it.0))
                .map(|(address, ty)| self.stream(address, *ty).0);
            let first = written.next();
            written.all(|other| Some(other) == first).then_some(())?;
            let fits =
                accesses.iter().filter(|it| same_array(it.0)).all(|&(address, ty, always)| {
                    let own = self.stream(address, ty).0;
                    match &first {
                        None => always || own != *stream,
                        Some(first) => {
                            always
                                && streams.contains(&own)
                                && (own == *first || self.neighbour(&own, first).is_some())
                        }
                    }
                });
            let neighbour =
                first.filter(|it| it != stream).and_then(|it| self.neighbour(stream, &it));
            fits.then(|| (stream.clone(), Window { neighbour, ..Window::default() }))
        };
        streams.iter().filter_map(window).collect()
    }

    /// The stream of an address, and its position in it.
    fn stream(&self, address: &Expr, ty: Type) -> (Stream, i64) {
        let (base, offset) = Poly::of_address(address);
        let mut near = offset.constant_part();
        if let Some(rows) = self.constant_rows.iter().find(|it| it.array == *array_of(base)) {
            near -= (near - rows.origin + rows.bytes / 2).div_euclid(rows.bytes) * rows.bytes;
        }
        let position = near.div_euclid(ty.bytes());
        let offset = &offset - &Poly::constant(position * ty.bytes());
        (Stream { base: canonical(base), offset, ty }, position)
    }

    /// In lockstep, tells the rows of each written array apart where they differ by a constant.
    /// False if a row is so short, or an access so far along it, that they could be confused.
    fn find_constant_rows(&mut self, body: &[Stmt]) -> bool {
        self.constant_rows.clear();
        let mut clear = true;
        for (address, ty) in
            stored_addresses(body).into_iter().filter(|_| self.pace == Pace::Lockstep)
        {
            let (base, offset) = Poly::of_address(&address);
            let slope = offset.slope(self.varying.counter).and_then(|it| it.as_constant());
            let Some(bytes) = slope.filter(|_| !self.varying.differs(base)).map(i64::abs) else {
                continue;
            };
            let (origin, reach) = (offset.constant_part(), REACH.1 * ty.bytes());
            let is_far = |other: &Expr| {
                let distance = Poly::of_address(other).1.constant_part() - origin;
                array_of(other) == array_of(base)
                    && (distance + reach).rem_euclid(bytes.max(1)) > 2 * reach
            };
            clear &= bytes > 2 * (reach + ty.bytes() * i64::from(self.lanes))
                && !body.any_expr(|it| matches!(&it.kind, ExprKind::Load(other) if is_far(other)))
                && !stored_addresses(body).iter().any(|it| is_far(&it.0));
            self.constant_rows.push(ConstantRows { array: array_of(base).clone(), origin, bytes });
        }
        clear
    }

    fn neighbour(&self, read: &Stream, written: &Stream) -> Option<Neighbour> {
        let counter = self.varying.counter;
        let rows = self.constant_rows.iter().find(|it| it.array == *array_of(&written.base));
        let origin = rows.map_or(0, |it| it.origin.div_euclid(written.ty.bytes()));
        let seen_from = |lanes: i64| {
            let mut address = written.address(origin);
            address.substitute(
                counter,
                &(Expr::index(counter) + Expr::long(lanes * self.varying.step)),
            );
            let (stream, start) = self.stream(&address, written.ty);
            let positions = origin - start;
            (stream == *read).then(|| Neighbour { written: written.clone(), lanes, positions })
        };
        let reach = REACH.0.min(i64::from(self.lanes) - 1);
        (-reach..=reach).find_map(seen_from)
    }

    /// The values that the neighbouring lanes have stored. The lanes at the edge, whose neighbours
    /// are in another strip of rows, read memory.
    fn shuffle_in(&mut self, stored: VarId, lanes: i64, load: &Expr, var: VarId, out: &mut Block) {
        let (count, ty) = (i64::from(self.lanes), load.ty.with_lanes(self.lanes));
        let written: Vec<_> =
            self.vectors_of(stored).into_iter().map(|it| Expr::var(it, ty)).collect();
        for (part, result) in self.vectors_of(var).into_iter().enumerate() {
            let mut value = written[part].clone();
            let mut picks: Vec<_> =
                (0..count).map(|lane| (lane + lanes).rem_euclid(count) as u8).collect();
            let outside = (0..count).filter(|lane| !(0..count).contains(&(lane + lanes)));
            for lane in outside {
                let other =
                    part.checked_add_signed(lanes.signum() as isize).and_then(|it| written.get(it));
                let other = other
                    .cloned()
                    .unwrap_or_else(|| self.in_lane(load, part, lane as u8).splat(self.lanes));
                picks[lane as usize] = (count + (lane + lanes).rem_euclid(count)) as u8;
                value = Expr::new(ty, ExprKind::Shuffle(value.into(), other.into(), picks.clone()));
                // Lanes that are still to come were moved with the rest, and are replaced in turn.
                picks = (0..self.lanes).collect();
            }
            out.push(Stmt::assign(result, value));
        }
    }

    /// Makes a statement use the windows' variables in place of memory.
    fn on_windows(
        &mut self,
        mut stmt: Stmt,
        windows: &mut BTreeMap<Stream, Window>,
        out: &mut Block,
    ) -> Stmt {
        stmt.replace(&mut |expr| {
            let (ExprKind::Load(address) | ExprKind::StableLoad(address)) = &expr.kind else {
                return None;
            };
            let (stream, position) = self.stream(address, expr.ty);
            let fresh = windows.get(&stream)?.neighbour.as_ref().and_then(|it| {
                let (theirs, at) = (windows.get(&it.written)?, position + it.positions);
                theirs.stored.contains(&at).then(|| (theirs.vars[&at], it.lanes))
            });
            let window = windows.get_mut(&stream)?;
            let var = self.element(window, position, expr.ty);
            match fresh {
                Some((stored, lanes)) if window.shuffled.insert(position) => {
                    self.shuffle_in(stored, lanes, expr, var, out);
                }
                None if !window.stored.contains(&position) => {
                    window.loaded.insert(position);
                }
                _ => {}
            }
            Some(Expr::var(var, expr.ty))
        });
        if let StmtKind::Store { address, value } = &stmt.kind {
            let (stream, position) = self.stream(address, value.ty);
            if let Some(window) = windows.get_mut(&stream) {
                let is_new = window.stored.insert(position);
                stmt.kind =
                    StmtKind::Assign(self.element(window, position, value.ty), value.clone());
                if !is_new {
                    windows.values_mut().for_each(|it| it.shuffled.clear());
                }
            }
        }
        stmt
    }

    fn element(&mut self, window: &mut Window, position: i64, ty: Type) -> VarId {
        let var =
            *window.vars.entry(position).or_insert_with(|| self.symbols.temporary("element", ty));
        self.varying.vars.insert(var);
        // The steps are written before the loads that come ahead of them.
        self.vectors_of(var);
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
