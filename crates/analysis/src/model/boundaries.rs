//! Index-set splitting: cuts a statement's domain so that its bulk is simpler than the whole.
//!
//! ```text
//! for i in 0..n:                         b[0] = a[0]
//!   b[i] = a[max(i - 1, 0)]      =>      for i in 1..n: b[i] = a[i - 1]
//! ```
//!
//! A condition that holds only within a few iterations of an edge (a clamp, a wrap-around, a test
//! for the border) is cut off there. A statement that also reads the row or column that an outer
//! counter points at is cut on both sides of it.

use super::{Level, Model, Nest, Parameter};
use crate::poly::Poly;
use parac_ir::{ExprKind, VarId, Walk};
use parac_isl::{Dim, Set, Term};
use std::collections::BTreeMap;

/// A set is thin along a counter if it has no two points this far apart along it.
const THICK: i64 = 12;
/// Edges that would cut the interior into more pieces than this lie all over it.
const MOST_PIECES: usize = 4;
/// What the cost model takes as the iterations of a thin piece.
const THIN_TRIPS: i64 = 2;

/// An affine condition in a statement that its domain does not decide.
pub(super) struct Undecided {
    /// Where it is evaluated.
    pub nest: Nest,
    pub holds: Set,
}

/// An inner counter, and the outer one at whose value it is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pivot {
    inner: VarId,
    outer: VarId,
}

fn is_thin(set: &Set, counter: VarId) -> bool {
    let further =
        Term::dim(Dim::Later(counter)).equals(&Term::var(counter).plus(&Term::constant(THICK)));
    let moved = set.rename(|dim| if dim == Dim::Var(counter) { Dim::Later(counter) } else { dim });
    !set.and(&moved).meets(&further)
}

fn thin_part(nest: &Nest, along: VarId, domain: Set) -> Nest {
    let thin = |it: &Level| {
        if it.counter == along {
            Level { trips: Some(THIN_TRIPS), is_thin: true, ..*it }
        } else {
            *it
        }
    };
    Nest { levels: nest.levels.iter().map(thin).collect(), domain: domain.simplified() }
}

/// Where the same member of different structs has the same value, as the widths of two images have.
fn equal_namesakes(parameters: &[Parameter]) -> Set {
    let member = |it: &Parameter| {
        let loaded = match &it.value.kind {
            ExprKind::Cast(loaded) => loaded,
            _ => &it.value,
        };
        let ExprKind::StableLoad(address) = &loaded.kind else { return None };
        let (base, offset) = Poly::of_address(address);
        let is_size = loaded.ty.scalar.is_integer() && base.as_var().is_some();
        Some((offset.as_constant().filter(|_| is_size)?, loaded.ty))
    };
    let (mut firsts, mut equal) = (BTreeMap::new(), Set::all());
    for (member, var) in parameters.iter().filter_map(|it| Some((member(it)?, it.var))) {
        let first = *firsts.entry(member).or_insert(var);
        equal = equal.and(&Term::var(first).equals(&Term::var(var)));
    }
    equal
}

/// The edges of a statement's nest and then its interior, if it has edges.
pub(super) fn edges_and_interior(
    nest: &Nest,
    conditions: &[Undecided],
    parameters: &[Parameter],
) -> Option<Vec<Nest>> {
    let usual = equal_namesakes(parameters);
    let is_edge = |side: &Set, counter| {
        is_thin(side, counter) || side.meets(&usual) && is_thin(&side.and(&usual), counter)
    };
    let sides: Vec<Set> = (conditions.iter())
        .flat_map(|it| {
            let own = |dim| matches!(dim, Dim::Var(var) if it.nest.has(var) && !nest.has(var));
            [it.nest.domain.and(&it.holds), it.nest.domain.minus(&it.holds)]
                .map(|side| side.exists(own))
        })
        .collect();
    let (mut pieces, most_pieces) = (Vec::new(), MOST_PIECES * nest.domain.disjuncts().len());
    let mut interior = nest.domain.clone();
    for counter in nest.counters().into_iter().filter(|&it| !is_thin(&nest.domain, it)) {
        let edge: Set = sides
            .iter()
            .map(|side| side.and(&interior))
            .filter(|it| is_edge(it, counter))
            .collect();
        // Every other iteration is thin too, but leaves no interior worth having.
        let rest = interior.minus(&edge).simplified();
        if rest.disjuncts().len() > most_pieces {
            return None;
        } else if !edge.is_empty() && !is_thin(&rest, counter) {
            pieces.push(thin_part(nest, counter, edge));
            interior = rest;
        }
    }
    (!pieces.is_empty()).then(|| [pieces, vec![Nest { domain: interior, ..nest.clone() }]].concat())
}

/// The nest in parts that lie before, on and after each pivot.
pub(super) fn around_pivots(nest: &Nest, pivots: &[Pivot]) -> Vec<Nest> {
    let cut = |nest: &Nest, pivot: &Pivot| {
        let (inner, outer) = (Term::var(pivot.inner), Term::var(pivot.outer));
        let side = |set: Set| Nest { domain: nest.domain.and(&set), ..nest.clone() };
        let on = thin_part(nest, pivot.inner, nest.domain.and(&inner.equals(&outer)));
        [side(inner.below(&outer)), on, side(outer.below(&inner))]
    };
    let applying = pivots.iter().filter(|it| nest.has(it.inner) && nest.has(it.outer));
    applying.fold(vec![nest.clone()], |parts, pivot| {
        parts.iter().flat_map(|it| cut(it, pivot)).collect()
    })
}

impl Model {
    /// Where a statement writes `a[.. inner ..]` and reads `a[.. outer ..]`, and `inner` passes
    /// `outer` on its way.
    pub fn pivots(&self) -> Vec<Pivot> {
        let mut pivots = Vec::new();
        for write in self.accesses.iter().filter(|it| it.is_write()) {
            let (Some(id), Some(written)) = (write.statement, &write.subscripts) else { continue };
            let counters = self[id].nest.counters();
            let level = |subscript: &Poly| {
                let shift = Poly::constant(subscript.constant_part());
                counters.iter().position(|&it| &Poly::var(it) + &shift == *subscript)
            };
            let reads = self.accesses_by(id).filter(|it| it.array == write.array);
            for (own, other) in
                reads.filter_map(|it| it.subscripts.as_ref()).flat_map(|it| written.iter().zip(it))
            {
                let is_shifted_alike = own.constant_part() == other.constant_part();
                let Some((own, other)) = level(own).zip(level(other)).filter(|_| is_shifted_alike)
                else {
                    continue;
                };
                let pivot = Pivot { inner: counters[own], outer: counters[other] };
                let sides = around_pivots(&self[id].nest, &[pivot]);
                let passes = !sides[1].domain.is_empty()
                    && sides.iter().filter(|it| !it.domain.is_empty()).count() > 1;
                if other < own
                    && !write.address.reads(pivot.outer)
                    && passes
                    && !pivots.contains(&pivot)
                {
                    pivots.push(pivot);
                }
            }
        }
        pivots
    }
}
