//! Gives a flat loop over whole arrays the rows that the region's other loops use.
//!
//! ```text
//! for k in 0..n * m:         =>    for i in 0..n:                  beside  v[i * m + j : 8]
//!   *u[k : 8] = v[k : 8]             for j in 0..m:
//!                                      *u[i * m + j : 8] = v[i * m + j : 8]
//! ```
//!
//! The rows are a guess. The assumptions in front of the nest make it exact.

use crate::address;
use crate::draft::{Draft, namesake, rewrite};
use crate::effects::may_trap;
use crate::jumps::holds;
use crate::variation::Variation;
use parac_analysis::poly::{Poly, nominal, nominal_offset};
use parac_ir::Obstacle;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, For, Span, Stmt, StmtKind, Symbols, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// A constant step of this many elements is taken as a row, though no type says so.
const SHORTEST_ROW: i64 = 32;

/// Tells whether it reshaped any.
pub fn flat_loops(draft: &mut Draft) -> bool {
    let layouts = Layouts::of(&draft.body);
    let mut changed = false;
    rewrite(&mut draft.body, &mut |stmt, out| match &stmt.kind {
        StmtKind::For(it) if let Some(shape) = layouts.shape_for(it) => {
            out.extend(shape.nest(it, &mut draft.symbols, stmt.span));
            changed = true;
        }
        _ => out.push(stmt),
    });
    changed
}

/// Fails if a flat loop is left that crosses the rows of an array that the region writes. The guard
/// would never pass, and the loops inside would lose their own regions.
pub fn refuse_crossings(draft: &mut Draft) -> Result<(), Obstacle> {
    let layouts = Layouts::of(&draft.body);
    let (mut written, mut crossing) = (BTreeSet::new(), None);
    draft.body.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, .. } = &stmt.kind {
            written.insert(address::split(address).0);
        }
    });
    draft.body.each_stmt(&mut |stmt| {
        if let StmtKind::For(it) = &stmt.kind
            && let Some(roots) = layouts.swept_arrays(it)
        {
            let count = nominal(&it.to);
            let is_crossed = |row: &Poly| (1..count.degree()).contains(&row.degree());
            let mut roots = roots.iter().filter(|root| written.contains(root));
            if roots.any(|root| layouts.strides[root].iter().any(is_crossed)) {
                crossing.get_or_insert(stmt.span.line);
            }
        }
    });
    let what = "a sweep over a whole grid whose rows parac cannot match";
    crossing.map_or(Ok(()), |line| Err(Obstacle::Unmodelled { what: what.into(), line }))
}

fn each_access<'a>(block: &'a [Stmt], visit: &mut dyn FnMut(&'a Expr, i64)) {
    block.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind {
            visit(address, value.ty.bytes());
        }
    });
    block.each_expr(&mut |expr| {
        if let ExprKind::Load(address) = &expr.kind {
            visit(address, expr.ty.bytes());
        }
    });
}

struct Layouts {
    variation: Variation,
    /// For each pointer, the lengths of its planes and rows in elements, longest first.
    strides: BTreeMap<Expr, Vec<Poly>>,
    /// The end of each loop that has others around or inside it, and walks along a row.
    row_ends: Vec<Poly>,
}

impl Layouts {
    fn of(body: &[Stmt]) -> Self {
        let variation = Variation::of(body);
        let mut ends = BTreeMap::new();
        body.each_stmt(&mut |stmt| {
            if let StmtKind::For(it) = &stmt.kind {
                ends.insert(it.counter, nominal(&it.to));
            }
        });
        let (mut strides, mut row_ends) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        each_access(body, &mut |address, bytes| {
            let (root, subscripts) = address::split(address);
            let offset = nominal_offset(address);
            let counters: Vec<_> = ends.keys().filter(|it| offset.reads(**it)).collect();
            let is_long = |it: &Poly| it.as_constant().is_none_or(|it| it >= SHORTEST_ROW * bytes);
            let slopes = counters.iter().filter_map(|it| offset.slope(**it)).filter(is_long);
            let steps = slopes.chain(subscripts.iter().map(|it| nominal(&it.stride)));
            let rows = steps.filter(|it| {
                it.content() % bytes == 0
                    && it.leading().is_some_and(|(_, factor)| factor > 0)
                    && it.as_constant() != Some(bytes)
                    && variation.is_invariant(&it.to_expr())
            });
            strides.entry(root.clone()).or_default().extend(rows.map(|it| it.over(bytes)));
            if counters.len() > 1 {
                row_ends.extend(counters.iter().map(|it| ends[*it].clone()));
            }
        });
        for chain in strides.values_mut() {
            chain.sort_by_key(|it| (it.degree(), it.terms().count(), it.content()));
            chain.dedup_by(|next, last| next == last || !next.divide(last).1.is_zero());
            chain.reverse();
        }
        Self { variation, strides, row_ends }
    }

    fn shape_for(&self, it: &For) -> Option<Shape> {
        let is_flat = (it.from.as_int(), it.step) == (Some(0), 1)
            && self.variation.is_invariant(&it.to)
            && !it.body.any_stmt(Stmt::is_loop)
            && !holds(&it.body, &StmtKind::Break);
        let roots = is_flat.then(|| self.swept_arrays(it))??;
        let count = nominal(&it.to);
        let spanned = |root| self.strides[root].iter().skip_while(|it| !self.spans(&count, it));
        let strides: BTreeMap<_, Vec<_>> =
            roots.iter().map(|root| (root.clone(), spanned(root).cloned().collect())).collect();
        let divides = |stride: &Poly| count.divide(stride).1.is_zero();
        let rank = |chain: &&Vec<Poly>| (chain.len(), chain.first().is_some_and(divides));
        let leader = strides.values().max_by_key(rank)?.clone();
        let rows = if divides(leader.first()?) {
            count.divide(&leader[0]).0.to_expr()
        } else if strides.values().all(|it| it.len() == leader.len()) {
            it.to.clone().binary(BinaryOp::Div, leader[0].to_expr().greatest(Expr::long(1)))
        } else {
            return None;
        };
        let is_at_hand = |atom: &Expr| {
            !may_trap(atom) || count.terms().any(|(monomial, _)| monomial.contains(atom))
        };
        let terms = strides.values().flatten().flat_map(Poly::terms);
        let is_safe = terms.flat_map(|(monomial, _)| monomial).all(is_at_hand);
        is_safe.then_some(Shape { rows, leader, strides })
    }

    /// The arrays that a loop moves in, if it goes through each from its start, element by element.
    fn swept_arrays(&self, it: &For) -> Option<BTreeSet<Expr>> {
        let (mut roots, mut is_plain) = (BTreeSet::new(), true);
        each_access(&it.body, &mut |address, bytes| {
            if address.reads(it.counter) {
                let root = address::split(address).0;
                is_plain &= self.variation.is_invariant(root)
                    && nominal_offset(address) == Poly::var(it.counter).times(bytes);
                roots.insert(root.clone());
            }
        });
        is_plain.then_some(roots)
    }

    /// Whether so many elements are likely to be several rows of this length.
    fn spans(&self, count: &Poly, stride: &Poly) -> bool {
        let (rows, rest) = count.divide(stride);
        if rest.is_zero() {
            return rows.as_constant().is_none_or(|it| it > 1);
        }
        // A size that was computed beforehand has no other use. A variable extent of one array
        // stands for the equal extent of another.
        let is_related = |other: &Poly| {
            other.terms().any(|(monomial, _)| {
                count.terms().any(|(own, _)| !own.is_empty() && own == monomial)
            })
        };
        count.degree() > 0
            && count.terms().count() == 1
            && !self.row_ends.iter().chain(self.strides.values().flatten()).any(is_related)
    }
}

struct Shape {
    rows: Expr,
    /// The strides that the nest follows.
    leader: Vec<Poly>,
    /// Those of each array, which may have other names for the same numbers.
    strides: BTreeMap<Expr, Vec<Poly>>,
}

impl Shape {
    fn nest(&self, flat: &For, symbols: &mut Symbols, span: Span) -> Block {
        let Self { rows, leader, strides } = self;
        let counters: Vec<VarId> =
            (0..=leader.len()).map(|_| namesake(symbols, flat.counter)).collect();
        let position = |strides: &[Poly]| {
            let strides = strides.iter().map(Poly::to_expr).chain([Expr::long(1)]);
            let steps = counters.iter().zip(strides).map(|(it, stride)| Expr::index(*it) * stride);
            steps.fold(Expr::long(0), |sum, step| sum + step)
        };
        let mut assumed = vec![(rows.clone() * leader[0].to_expr()).equals(flat.to.clone())];
        let mut body = flat.body.clone();
        for (root, own) in strides.iter().filter(|it| it.1.len() == leader.len() && it.1 != leader)
        {
            assumed.extend(own.iter().zip(leader).map(|(a, b)| a.to_expr().equals(b.to_expr())));
            body.replace(&mut |expr| {
                (address::split(expr).0 == root).then(|| {
                    let mut address = expr.clone();
                    address.substitute(flat.counter, &position(own));
                    address
                })
            });
        }
        body.substitute(flat.counter, &position(leader));

        let inner = leader.iter().skip(1).cloned().chain([Poly::constant(1)]);
        let extents: Vec<_> =
            leader.iter().zip(inner).map(|(a, b)| a.divide(&b).0.to_expr()).collect();
        assumed.extend(extents.iter().map(|it| Expr::long(0).at_most(it.clone())));
        let ends = [vec![rows.clone()], extents].concat();
        for (counter, end) in counters.iter().zip(ends).rev() {
            body = vec![Stmt::counted(*counter, Expr::long(0), end, 1, body).at(span)];
        }
        assumed.retain(|it| it.as_int() != Some(1));
        assumed
            .into_iter()
            .map(|it| Stmt { span, kind: StmtKind::Assume(it) })
            .chain(body)
            .collect()
    }
}
