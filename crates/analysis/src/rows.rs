//! Takes a store at a computed place to stay within the row that the loops' counters choose, and
//! tests that as it happens.
//!
//! ```text
//! a[i * n + k] += x      =>      if 0 <= k < n: for e in k..k + 1: a[i * n + e] += x
//!                                else: assume 0 <= k < n
//! ```
//!
//! The model takes `e` to have any value below `n`, so that iterations keep to their own rows.

use crate::poly::{Poly, nominal_offset};
use crate::tally::{computed_vars, is_computed};
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Region, Span, Stmt, StmtKind, Symbols, Type};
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
    lengths: BTreeMap<VarId, Expr>,
}

/// The region with those tests, if it has any such store.
pub fn within_rows(region: &Region) -> Option<(Region, Rows)> {
    let mut confined = region.clone();
    let mut confining = Confining {
        symbols: &mut confined.symbols,
        computed: computed_vars(&region.body),
        assigned: region.body.vars_assigned(),
        bases: BTreeSet::new(),
        lengths: BTreeMap::new(),
    };
    confining.block(&mut confined.body, &[]);
    let Confining { bases, lengths, .. } = confining;
    let can_go_on = !region.body.any_stmt(|it| matches!(it.kind, StmtKind::Assume(_)))
        && !region.body.any_expr(Expr::is_pure_call)
        && bases.iter().all(|base| only_feeds_itself(&region.body, base));
    (!lengths.is_empty()).then_some((confined, Rows { lengths, can_go_on }))
}

/// Whether all that is loaded from an array goes back into it, by arithmetic that cannot trap.
fn only_feeds_itself(body: &[Stmt], base: &Expr) -> bool {
    let is_own = |address: &Expr| Poly::of_address(address).0 == base;
    let loads =
        |code: &Expr| code.any_expr(|it| matches!(&it.kind, ExprKind::Load(it) if is_own(it)));
    let is_steered = |it: &Expr| match &it.kind {
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => {
            it.ty.scalar.is_integer() && loads(it)
        }
        ExprKind::Load(address) | ExprKind::StableLoad(address) => loads(address),
        ExprKind::Select { condition: first, .. }
        | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => loads(first),
        _ => false,
    };
    !body.any_stmt(|stmt| match &stmt.kind {
        StmtKind::Store { address, value } if is_own(address) => {
            loads(address) || value.any_expr(is_steered)
        }
        _ => stmt.exprs().into_iter().any(loads),
    })
}

impl Confining<'_> {
    fn block(&mut self, block: &mut Block, counters: &[VarId]) {
        for mut stmt in std::mem::take(block) {
            if let StmtKind::Store { address, value } = &stmt.kind
                && let Some(tested) = self.store(address, value, counters, stmt.span)
            {
                block.extend(tested);
            } else {
                let own = if stmt.is_loop() { stmt.defines() } else { Vec::new() };
                let counters = [counters, &own].concat();
                stmt.blocks_mut().into_iter().for_each(|it| self.block(it, &counters));
                block.push(stmt);
            }
        }
    }

    fn store(
        &mut self,
        address: &Expr,
        value: &Expr,
        counters: &[VarId],
        span: Span,
    ) -> Option<Block> {
        let (bytes, (base, offset)) = (value.ty.bytes(), Poly::of_address(address));
        (is_computed(address, &self.computed) && !is_computed(base, &self.assigned))
            .then_some(())?;
        (!address.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))).then_some(())?;
        let (start, stride) = self.row(address, counters, bytes)?;
        [&offset, &stride].iter().all(|it| it.content() % bytes == 0).then_some(())?;

        let [at, entry] = ["at", "entry"].map(|name| self.symbols.temporary(name, Type::I64));
        let (length, size) = (stride.over(bytes).to_expr(), Expr::long(bytes));
        let row = base.clone().element(start.over(bytes).to_expr(), size.clone());
        let (place, mut value) = (row.element(Expr::index(entry), size), value.clone());
        let old = address.clone().load(value.ty);
        value.replace(&mut |it| (*it == old).then(|| place.clone().load(old.ty)));
        let (from, store) = (Expr::index(at), vec![Stmt::store(place, value).at(span)]);
        let is_inside = from
            .clone()
            .cast(Type::U64)
            .below(length.clone().greatest(Expr::long(0)).cast(Type::U64));
        let once = Stmt::counted(entry, from.clone(), from + Expr::long(1), 1, store);
        let failure = Stmt::from(StmtKind::Assume(is_inside.clone())).at(span);
        self.lengths.insert(entry, length);
        self.bases.insert(base.clone());
        Some(vec![
            Stmt::assign(at, (&offset - &start).over(bytes).to_expr()).at(span),
            Stmt::branch(is_inside, vec![once], vec![failure]).at(span),
        ])
    }

    /// The offset of the row that an address seems to lie in, and its size, both in bytes.
    fn row(&self, address: &Expr, counters: &[VarId], bytes: i64) -> Option<(Poly, Poly)> {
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
