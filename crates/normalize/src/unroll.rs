//! Writes out the trips of a short loop that lies inside another, so that its subscripts become
//! constants.
//!
//! ```text
//! for k in 0..2:        =>    *&d[0 : 8] = 0.0
//!   *&d[k : 8] = 0.0          *&d[1 : 8] = 0.0
//! ```

use crate::address;
use crate::draft::{Draft, copy_of_trip};
use crate::jumps::holds;
use crate::variation::Variation;
use parac_ir::{Block, Callee, Expr, ExprKind, For, Obstacle, Stmt, StmtKind, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

const MOST_TRIPS: i128 = 5;
/// As many values as can stay in registers.
const MOST_COORDINATES: i128 = 16;
/// As many as a lattice in three dimensions has directions.
const MOST_COMPONENTS: i128 = 27;
/// The most copies of one statement, in a nest of short loops.
const MOST_COPIES: usize = 32;
/// The most nodes that one nest may grow to.
const LARGEST_NEST: usize = 4096;

/// Tells whether it unrolled any.
pub fn short_loops(draft: &mut Draft) -> Result<bool, Obstacle> {
    let variation = Variation::of(&draft.body);
    let mut body = std::mem::take(&mut draft.body);
    let mut pass =
        Unrolling { draft, variation, components: BTreeSet::new(), changed: false, obstacle: None };
    pass.components = pass.lengths_of_own_arrays(&body);
    pass.block(&mut body, &[]);
    pass.draft.body = body;
    pass.obstacle.map_or(Ok(pass.changed), Err)
}

struct Unrolling<'d, 'a> {
    draft: &'d mut Draft<'a>,
    variation: Variation,
    /// The trips of the loops that keep an iteration's small arrays out of registers.
    components: BTreeSet<usize>,
    changed: bool,
    obstacle: Option<Obstacle>,
}

impl Unrolling<'_, '_> {
    /// Takes a block inside loops with these counters, and gives the most copies made of any
    /// statement in it.
    fn block(&mut self, block: &mut Block, around: &[Option<VarId>]) -> usize {
        let mut most = 1;
        let stores = block.any_stmt(|it| matches!(it.kind, StmtKind::Store { .. }));
        for mut stmt in std::mem::take(block) {
            if let Some((trips, copies)) = self.triangle(&stmt, around) {
                block.extend(trips);
                most = most.max(copies);
                continue;
            }
            let own = stmt.is_loop().then(|| stmt.defines().first().copied());
            let inside: Vec<_> = around.iter().copied().chain(own).collect();
            let inner = stmt.blocks_mut().into_iter().map(|it| self.block(it, &inside));
            let mut copies = inner.max().unwrap_or(1);
            if let StmtKind::For(it) = &stmt.kind
                && self.few_trips(it, MOST_TRIPS).is_some()
                && could_fold_a_call(it)
            {
                let what = "a call to libm that rounds otherwise if the compiler unrolls its loop";
                self.obstacle =
                    Some(Obstacle::Unmodelled { what: what.into(), line: stmt.span.line });
            }
            if let StmtKind::For(it) = &stmt.kind
                && !around.is_empty()
                && let is_point = (!stores && rereads_a_point(it, around))
                && let Some(trips) = self
                    .few_trips(it, if is_point { MOST_COORDINATES } else { MOST_TRIPS })
                    .or_else(|| self.components_in(it))
                && copies * trips <= MOST_COPIES
                && nodes(&it.body) * trips <= LARGEST_NEST
            {
                block.extend(self.written_out(it, trips));
                copies *= trips;
                self.changed = true;
            } else {
                block.push(stmt);
            }
            most = most.max(copies);
        }
        most
    }

    fn written_out(&mut self, it: &For, trips: usize) -> Block {
        let position = |trip| it.from.clone() + Expr::long(trip * it.step);
        (0..trips as i64).flat_map(|trip| copy_of_trip(self.draft, it, &position(trip))).collect()
    }

    /// A short loop whose counter bounds those inside it, written out if that leaves no loop, and
    /// the most copies of any statement.
    fn triangle(&mut self, stmt: &Stmt, around: &[Option<VarId>]) -> Option<(Block, usize)> {
        let StmtKind::For(it) = &stmt.kind else { return None };
        let is_bounded = |inner: &Stmt| matches!(&inner.kind, StmtKind::For(inner) if inner.from.reads(it.counter) || inner.to.reads(it.counter));
        (!around.is_empty() && it.body.any_stmt(is_bounded) && !could_fold_a_call(it))
            .then_some(())?;
        let trips = self.few_rounds(it, MOST_TRIPS)?;
        (nodes(&it.body) * trips <= LARGEST_NEST).then_some(())?;
        let before = (self.changed, self.obstacle.clone());
        let mut unrolled = self.written_out(it, trips);
        let copies = self.block(&mut unrolled, around) * trips;
        let fits = !unrolled.any_stmt(Stmt::is_loop) && nodes(&unrolled) <= LARGEST_NEST;
        let fits = fits && copies <= MOST_COPIES && self.obstacle == before.1;
        (self.changed, self.obstacle) = (before.0 || fits, before.1);
        fits.then_some((unrolled, copies))
    }

    /// The trips of the loops over those arrays of the region's own that only such loops and
    /// constants subscript.
    fn lengths_of_own_arrays(&self, body: &[Stmt]) -> BTreeSet<usize> {
        let mut trips = BTreeMap::new();
        body.each_stmt(&mut |stmt| {
            if let StmtKind::For(it) = &stmt.kind {
                trips.extend(self.few_trips(it, MOST_COMPONENTS).map(|trips| (it.counter, trips)));
            }
        });
        let mut lengths = BTreeMap::<_, Vec<_>>::new();
        body.each_expr(&mut |place| {
            if let ExprKind::Address(object) = address::split(place).0.kind
                && self.draft.declares(object)
            {
                let each = place.vars_read().into_iter().map(|var| trips.get(&var).copied());
                lengths.entry(object).or_default().extend(each);
            }
        });
        let complete = lengths.into_values().filter(|it| it.iter().all(Option::is_some));
        complete.flatten().flatten().collect()
    }

    fn components_in(&self, it: &For) -> Option<usize> {
        let trips = self.few_trips(it, MOST_COMPONENTS);
        trips.filter(|trips| self.components.contains(trips) && !could_fold_a_call(it))
    }

    fn few_trips(&self, it: &For, most: i128) -> Option<usize> {
        self.few_rounds(it, most).filter(|_| !it.body.any_stmt(Stmt::is_loop))
    }

    /// The same for a loop that may hold others.
    fn few_rounds(&self, it: &For, most: i128) -> Option<usize> {
        let [(low, from), (high, to)] = [&it.from, &it.to]
            .map(|bound| self.draft.ranges.base_and_offset(bound, self.draft.options));
        let step = i128::from(it.step);
        let trips = ((to - from).max(0) + step - 1) / step;
        let is_plain = !holds(&it.body, &StmtKind::Break);
        (low == high && trips <= most && is_plain && self.variation.is_settled(&it.from))
            .then_some(trips as usize)
    }
}

/// Whether the loop reads the same few elements on each trip of the loop around it, as when one
/// point is compared with many.
fn rereads_a_point(it: &For, around: &[Option<VarId>]) -> bool {
    let [.., Some(point), Some(other)] = around else { return false };
    let is_coordinate = |expr: &Expr| {
        matches!(expr.kind, ExprKind::Load(_) | ExprKind::StableLoad(_))
            && expr.reads(it.counter)
            && expr.reads(*point)
            && !expr.reads(*other)
    };
    it.body.any_expr(is_coordinate) && !could_fold_a_call(it)
}

/// With a constant for the counter, a compiler makes `x * x` of `pow(x, 2)` and computes `cbrt(3)`
/// itself. Whether it does so in the serial build is not known.
fn could_fold_a_call(it: &For) -> bool {
    let follows = |expr: &Expr, known: &BTreeSet<_>| {
        let vars = expr.vars_read();
        let loads =
            expr.any_expr(|it| matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_)));
        !loads && !vars.is_empty() && vars.is_subset(known)
    };
    let mut known = BTreeSet::from([it.counter]);
    it.body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::Assign(var, value) if follows(value, &known) => known.extend([*var]),
        _ => {}
    });
    it.body.any_expr(|expr| match &expr.kind {
        ExprKind::Call(Callee::Math(math), all) if math.family == "pow" => follows(&all[1], &known),
        ExprKind::Call(Callee::Math(math), _) if math.part.is_some() => follows(expr, &known),
        ExprKind::Call(Callee::Math(math), all) => math.is_rough() && follows(&all[0], &known),
        _ => false,
    })
}

fn nodes(block: &[Stmt]) -> usize {
    let mut nodes = 0;
    block.each_expr(&mut |_| nodes += 1);
    nodes
}
