//! Tells the runtime a footprint as boxes of bytes, with loops over the subscripts that no box fits.
//!
//! ```text
//! { a[i][j] : low <= i < high, 0 <= j < n }     =>    reach a[low][0]: n elements, high - low times
//! { a[i][j] : low <= i < high, 0 <= j <= i }    =>    for i in low..high: reach a[i][0]: i + 1 elements
//! ```

use crate::bounds::Range;
use crate::guard::name_row;
use crate::lowering::Lowering;
use crate::points::plain_loops;
use parac_analysis::model::{ArrayId, Root};
use parac_distribute::Footprint;
use parac_ir::spread::{Holder, Reach, Usage};
use parac_ir::{Block, Expr, Stmt, StmtKind, VarId};
use parac_isl::{Dim, Scanned, Set, Term, scan};

/// Runs, planes of them, and a stack of those.
const MOST_SIDES: usize = 3;

fn without(set: &Set, hidden: impl Fn(VarId) -> bool) -> Set {
    set.exists(|dim| matches!(dim, Dim::Var(var) if hidden(var)))
}

/// What a set says of one of these sides.
fn side(set: &Set, sides: &[VarId], own: VarId) -> Set {
    without(set, |var| var != own && sides.contains(&var))
}

/// Only its last side may have gaps.
fn is_box(set: &Set, sides: &[VarId]) -> bool {
    let each: Vec<_> = sides.iter().map(|&it| side(set, sides, it)).collect();
    each.iter().zip(sides).rev().skip(1).all(|(values, &it)| values.is_range_of(it))
        && each.iter().fold(Set::all(), |all, it| all.and(it)).implies(set)
}

/// As few as isl can make, but where it would join boxes into a shape that needs a loop, as those of
/// a stencil, they stay apart.
fn pieces(set: &Set, sides: &[VarId]) -> Vec<Set> {
    let mut kept = set.simplified().disjuncts();
    if kept.extract_if(.., |it| !is_box(it, sides)).count() > 0 {
        for piece in set.disjuncts() {
            if !kept.iter().any(|it| piece.implies(it)) {
                kept.push(piece);
            }
        }
    }
    kept
}

impl Lowering<'_> {
    pub fn reaches(&mut self, footprint: &Footprint) -> Block {
        let (model, array) = (self.model, footprint.array);
        let Some(elements) = &footprint.elements else {
            let size = model.object_of(array).and_then(|it| self.symbols[it].size);
            let whole =
                self.run(footprint, self.base_of(array, &[]), Expr::long(size.unwrap_or(0)));
            return vec![StmtKind::Reach(whole.into()).into()];
        };
        let subscripts = model.indirections(array) + model[array].strides.len();
        let counters: Vec<_> = (0..subscripts).map(|_| self.counter("row")).collect();
        let parts = pieces(&name_row(elements, &counters), &counters[model.indirections(array)..]);
        parts.iter().flat_map(|part| self.boxes(footprint, part, &counters)).collect()
    }

    fn run(&self, footprint: &Footprint, start: Expr, bytes: Expr) -> Reach {
        let Footprint { array, usage, is_certain, .. } = *footprint;
        let holder = match self.model[array].root {
            Root::Scratch(_) => Holder::Scratch,
            Root::Rows(_) => Holder::Row,
            _ => Holder::Array(array.0),
        };
        Reach { holder, usage, is_certain, start, bytes, repeats: [1, 0, 1, 0].map(Expr::long) }
    }

    fn boxes(&mut self, footprint: &Footprint, elements: &Set, counters: &[VarId]) -> Block {
        if elements.is_empty() {
            return Vec::new();
        }
        let (depth, last) = (self.model.indirections(footprint.array), counters.len() - 1);
        let fewest = depth.max(counters.len().saturating_sub(MOST_SIDES));
        let looped = (fewest..last).find(|&at| is_box(elements, &counters[at..])).unwrap_or(last);
        let (outer, sides) = counters.split_at(looped);
        let ranges: Vec<_> =
            sides.iter().map(|&it| Range::of_counter(elements, it, sides)).collect();
        let first = outer[depth..].iter().map(|&it| Expr::index(it));
        let first = first.chain(ranges.iter().map(|it| it.least.clone()));
        let strides: Vec<_> =
            self.model[footprint.array].strides.iter().map(|it| it.to_expr()).collect();
        let base = self.start_of(footprint.array, &outer[..depth]);
        let start = first.zip(&strides).fold(base, |at, (index, by)| at.element(index, by.clone()));
        let mut steps = ranges
            .iter()
            .map(|it| it.end() - it.least.clone())
            .rev()
            .zip(strides.into_iter().rev());
        let (length, unit) = steps.next().expect("a box has a side");
        let mut reach = self.run(footprint, start, length * unit);
        for (at, (count, stride)) in steps.enumerate() {
            (reach.repeats[2 * at], reach.repeats[2 * at + 1]) = (count, stride);
        }
        if reach.usage == Usage::Overwrite && !elements.is_range_of(counters[last]) {
            reach.usage = Usage::Write;
        }
        let reach = Stmt::from(StmtKind::Reach(reach.into()));
        let domain = without(elements, |var| sides.contains(&var));
        if outer.is_empty() {
            return vec![Stmt::when(domain.to_expr(), vec![reach])];
        }
        let iterators: Vec<_> = outer.iter().map(|_| self.counter("row")).collect();
        let time = outer.iter().copied().map(Term::var).collect();
        let points = Scanned { statement: 0, counters: outer.to_vec(), domain, time };
        plain_loops(&scan(&[points], &iterators), outer, &reach)
    }

    fn start_of(&self, array: ArrayId, row: &[VarId]) -> Expr {
        match &self.model[array].root {
            Root::Scratch(scratch) => self.symbols.read(scratch.base),
            _ => self.base_of(array, row),
        }
    }
}
