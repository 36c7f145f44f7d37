//! Takes a store at a computed place to stay within the row that the loops' counters choose, and
//! tests that as it happens. So it takes the loads from such an array.
//!
//! ```text
//! a[i * n + k] += x      =>      if 0 <= k < n: for e in k..k + 1: a[i * n + e] += x
//!                                else: assume 0 <= k < n
//! ```
//!
//! The model takes `e` to have any value below `n`, so that iterations keep to their own rows. In a
//! scratch buffer, they keep to the part that they have filled, so that each can have a copy.

use crate::poly::{Poly, gcd, nominal_offset};
use crate::product::always_evaluated;
use crate::taint::steers_nothing;
use crate::tally::{computed_vars, is_computed};
use parac_ir::{Block, Expr, ExprKind, Region, Stmt, StmtKind, Symbols, Type};
use parac_ir::{VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// A constant step of fewer elements is not taken as a row.
const SHORTEST_ROW: i64 = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    /// The length of the row, by the counter of each loop that runs once.
    pub lengths: BTreeMap<VarId, Expr>,
    /// Whether the region has no other assumption, and a skipped store changes nothing but values.
    pub can_go_on: bool,
}

struct Confining<'a> {
    symbols: &'a mut Symbols,
    computed: BTreeSet<VarId>,
    assigned: BTreeSet<VarId>,
    bases: BTreeSet<Expr>,
    buffers: BTreeMap<Expr, Poly>,
    lengths: BTreeMap<VarId, Expr>,
}

/// The region with those tests, if it has any such store.
pub fn within_rows(region: &Region) -> Option<(Region, Rows)> {
    confine(region, BTreeMap::new())
}

/// The same where a buffer that each iteration fills counts as one row, if there is such a buffer.
pub fn within_buffers(region: &Region) -> Option<(Region, Rows)> {
    let (mut buffers, assigned) = (BTreeMap::new(), region.body.vars_assigned());
    region.body.iter().flat_map(Stmt::blocks).flatten().for_each(|stmt| {
        stmt.each_stmt(&mut |it| buffers.extend(filled_by(it, &assigned)));
    });
    confine(region, Some(buffers).filter(|it| !it.is_empty())?)
}

/// The arrays that a loop fills from their start, whatever the loops around it do, and their bytes.
fn filled_by(stmt: &Stmt, assigned: &BTreeSet<VarId>) -> Vec<(Expr, Poly)> {
    let StmtKind::For(it) = &stmt.kind else { return Vec::new() };
    let filled = |stmt: &Stmt| {
        let StmtKind::Store { address, .. } = &stmt.kind else { return None };
        let (base, offset) = Poly::of_address(address);
        let bytes = offset.slope(it.counter)?.as_constant().filter(|it| *it > 0)?;
        (&offset - &Poly::var(it.counter).times(bytes))
            .as_constant()
            .filter(|it| (0..bytes).contains(it))?;
        let is_fixed = !is_computed(base, assigned) && !is_computed(&it.to, assigned);
        (is_fixed && it.from.as_int() == Some(0))
            .then(|| (base.clone(), Poly::of(&it.to).times(bytes)))
    };
    it.body.iter().filter_map(filled).collect()
}

fn confine(region: &Region, buffers: BTreeMap<Expr, Poly>) -> Option<(Region, Rows)> {
    let mut confined = region.clone();
    let mut confining = Confining {
        symbols: &mut confined.symbols,
        computed: with_counters(computed_vars(&region.body), &region.body),
        assigned: region.body.vars_assigned(),
        bases: BTreeSet::new(),
        buffers,
        lengths: BTreeMap::new(),
    };
    confining.block(&mut confined.body, &[], Confining::store);
    confining.block(&mut confined.body, &[], Confining::loads);
    let Confining { bases, lengths, .. } = confining;
    let can_go_on = !region.body.any_stmt(|it| matches!(it.kind, StmtKind::Assume(_)))
        && !region.body.any_expr(Expr::is_pure_call)
        && steers_nothing(&region.body, &bases);
    (!lengths.is_empty()).then_some((confined, Rows { lengths, can_go_on }))
}

/// The counter of a loop that starts at a computed place is one too.
fn with_counters(mut computed: BTreeSet<VarId>, body: &[Stmt]) -> BTreeSet<VarId> {
    body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::For(it) if is_computed(&it.from, &computed) => computed.extend([it.counter]),
        _ => {}
    });
    computed
}

/// An access within a row.
struct Confined {
    /// Computes its place in the row.
    locate: Stmt,
    /// Its address, by the counter of the loop that runs once.
    address: Expr,
    at: VarId,
    entry: VarId,
    length: Expr,
}

impl Confined {
    /// Runs a statement that uses `address` if the place is in the row.
    fn around(self, stmt: Stmt) -> Block {
        let (from, span) = (Expr::index(self.at), stmt.span);
        let length = self.length.greatest(Expr::long(0));
        let is_inside = from.clone().cast(Type::U64).below(length.cast(Type::U64));
        let once = Stmt::counted(self.entry, from.clone(), from + Expr::long(1), 1, vec![stmt]);
        let failure = Stmt::from(StmtKind::Assume(is_inside.clone())).at(span);
        vec![self.locate.at(span), Stmt::branch(is_inside, vec![once], vec![failure]).at(span)]
    }
}

type Rewrite<'a> = fn(&mut Confining<'a>, &Stmt, &[VarId]) -> Option<Block>;

impl<'a> Confining<'a> {
    fn block(&mut self, block: &mut Block, counters: &[VarId], rewrite: Rewrite<'a>) {
        for mut stmt in std::mem::take(block) {
            if let Some(tested) = rewrite(self, &stmt, counters) {
                block.extend(tested);
            } else {
                let own = if stmt.is_loop() { stmt.defines() } else { Vec::new() };
                let counters = [counters, &own].concat();
                stmt.blocks_mut().into_iter().for_each(|it| self.block(it, &counters, rewrite));
                block.push(stmt);
            }
        }
    }

    fn store(&mut self, stmt: &Stmt, counters: &[VarId]) -> Option<Block> {
        let StmtKind::Store { address, value } = &stmt.kind else { return None };
        let confined = self.confine(address, value.ty.bytes(), counters)?;
        self.bases.insert(Poly::of_address(address).0.clone());
        let (old, mut value) = (address.clone().load(value.ty), value.clone());
        value.replace(&mut |it| (*it == old).then(|| confined.address.clone().load(old.ty)));
        let store = Stmt::store(confined.address.clone(), value).at(stmt.span);
        Some(confined.around(store))
    }

    /// Gives each load that a plain statement surely makes a variable.
    fn loads(&mut self, stmt: &Stmt, counters: &[VarId]) -> Option<Block> {
        stmt.blocks().is_empty().then_some(())?;
        let (mut block, mut rest) = (Vec::new(), stmt.clone());
        for load in always_evaluated(std::slice::from_ref(stmt)) {
            if let ExprKind::Load(address) = &load.kind
                && self.bases.contains(Poly::of_address(address).0)
                && rest.any_expr(|it| it == load)
                && let Some(confined) = self.confine(address, load.ty.bytes(), counters)
            {
                let var = self.symbols.temporary("entry", load.ty);
                let read = Stmt::assign(var, confined.address.clone().load(load.ty));
                block.push(Stmt::assign(var, Expr::zero(load.ty)).at(stmt.span));
                block.extend(confined.around(read.at(stmt.span)));
                rest.replace(&mut |it| (it == load).then(|| Expr::var(var, load.ty)));
            }
        }
        (!block.is_empty()).then(|| [block, vec![rest]].concat())
    }

    fn confine(&mut self, address: &Expr, bytes: i64, counters: &[VarId]) -> Option<Confined> {
        let (base, offset) = Poly::of_address(address);
        (is_computed(address, &self.computed) && !is_computed(base, &self.assigned))
            .then_some(())?;
        (!address.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))).then_some(())?;
        let (start, stride) = self.row(address, counters, bytes)?;
        [&offset, &stride].iter().all(|it| it.content() % bytes == 0).then_some(())?;

        // The entries of a row may be structs or complex numbers, of which this is one member.
        let inside = &offset - &start;
        let moving = &inside - &Poly::constant(inside.constant_part());
        let unit = gcd(moving.content(), stride.content());
        let member = inside.constant_part().checked_rem_euclid(unit)?;
        (member % bytes == 0).then_some(())?;

        let [at, entry] = ["at", "entry"].map(|name| self.symbols.temporary(name, Type::I64));
        let length = stride.over(unit).to_expr();
        self.lengths.insert(entry, length.clone());
        let locate = Stmt::assign(at, (&inside - &Poly::constant(member)).over(unit).to_expr());
        let first = (&start + &Poly::constant(member)).over(bytes).to_expr();
        let address = base
            .clone()
            .element(first, Expr::long(bytes))
            .element(Expr::index(entry), Expr::long(unit));
        Some(Confined { locate, address, at, entry, length })
    }

    /// The offset of the row that an address seems to lie in, and its size, both in bytes.
    fn row(&self, address: &Expr, counters: &[VarId], bytes: i64) -> Option<(Poly, Poly)> {
        if let Some(length) = self.buffers.get(Poly::of_address(address).0) {
            return Some((Poly::default(), length.clone()));
        }
        let is_fixed = |atoms: &[Expr]| !atoms.iter().any(|it| is_computed(it, &self.assigned));
        let offset = nominal_offset(address);
        let slope = |&counter: &VarId| {
            let slope = offset.slope(counter).filter(|it| it.terms().all(|it| is_fixed(it.0)))?;
            let is_row = slope.as_constant().is_none_or(|it| it >= SHORTEST_ROW * bytes);
            is_row.then_some((counter, slope))
        };
        let slopes: Vec<_> = counters.iter().filter_map(slope).collect();
        (slopes.first()?.0 == counters[0]).then_some(())?;
        let divides = |small: &&Poly| slopes.iter().all(|it| it.1.divide(small).1.is_zero());
        let stride = slopes.iter().map(|it| &it.1).find(divides)?;
        let fixed: Poly = offset
            .terms()
            .filter(|it| is_fixed(it.0))
            .map(|(atoms, c)| (atoms.clone(), c))
            .collect();
        let start =
            slopes.iter().fold(&fixed.divide(stride).0 * stride, |sum, (counter, slope)| {
                &sum + &(slope * &Poly::var(*counter))
            });
        Some((start, stride.clone()))
    }
}
