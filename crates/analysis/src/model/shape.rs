//! Recovers subscripts from offsets.
//!
//! ```text
//! a + 8*i*n + 8*j - 8*n    becomes    a[i - 1][j]    with rows of n
//! ```
//!
//! Different subscripts name different elements if all the values of each inner subscript fit in
//! a window no wider than its extent. That is an assumption, which only written arrays need.

use super::addresses::Pending;
use super::statements::Builder;
use super::{Access, ArrayId, Model, term};
use crate::poly::{Poly, gcd};
use parac_ir::{Obstacle, Walk};
use parac_isl::{Dim, Set, Term};

/// A constant step of this many elements is taken as a row, though no type says so.
const SHORTEST_ROW: i64 = 32;

impl Access {
    /// Sets the subscripts, which are affine. It covers `units` values of the last.
    pub(super) fn place_at(&mut self, subscripts: Vec<Poly>, units: i64) {
        self.touches = self.nest.domain.clone();
        for (at, subscript) in subscripts.iter().enumerate() {
            let first = term(subscript).expect("an affine subscript");
            let covered = if at + 1 == subscripts.len() { units } else { 1 };
            let end = first.plus(&Term::constant(covered));
            self.touches = self.touches.and(&Term::dim(Dim::Free(at as u32)).within(&first, &end));
        }
        self.subscripts = Some(subscripts);
    }
}

impl Builder<'_> {
    pub(super) fn shape_arrays(mut self) -> Result<Model, Obstacle> {
        let mut pending = std::mem::take(&mut self.pending);
        for array in self.model.array_ids() {
            let own: Vec<_> = pending.extract_if(.., |it| it.access.array == array).collect();
            if !own.is_empty() {
                self.shape(array, own);
            }
        }
        Ok(self.model)
    }

    fn shape(&mut self, array: ArrayId, accesses: Vec<Pending>) {
        let offsets = || accesses.iter().filter_map(|it| it.offset.as_ref());
        let sizes = accesses.iter().map(|it| it.access.bytes);
        let unit = offsets().map(Poly::content).chain(sizes).fold(0, gcd);
        let hints = accesses.iter().flat_map(|it| &it.hints).filter(|it| it.content() % unit == 0);
        let steps = offsets().flat_map(|offset| self.steps_of(offset));
        let strides = choose_strides(
            hints.map(|hint| hint.over(unit)).collect(),
            steps.map(|step| step.over(unit)).collect(),
        );
        let extents: Vec<_> =
            strides.windows(2).map(|pair| self.linearize(&pair[0].divide(&pair[1]).0)).collect();
        let first = self.model.accesses.len();
        for Pending { mut access, row, offset, .. } in accesses {
            let digits =
                offset.and_then(|it| self.digits(&it.over(unit), &strides, &extents, &access));
            if let Some(digits) = digits {
                access.place_at([row, digits].concat(), access.bytes / unit);
            }
            let same = |it: &Access| {
                (it.statement, it.site.kind, &it.address)
                    == (access.statement, access.site.kind, &access.address)
                    && (it.bytes, it.certain) == (access.bytes, access.certain)
                    && it.nest.levels == access.nest.levels
                    && access.nest.domain.implies(&it.nest.domain)
            };
            if !self.model.accesses[first..].iter().any(same) {
                self.model.accesses.push(access);
            }
        }
        self.model.arrays[array.0].strides = strides.iter().map(|it| it.times(unit)).collect();
        self.assume_rows_apart(array, &extents);
    }

    /// What multiplies each changing part of an offset.
    fn steps_of(&self, offset: &Poly) -> Vec<Poly> {
        let mut steps: Vec<(Vec<_>, Poly)> = Vec::new();
        for (monomial, coefficient) in offset.terms() {
            let (changing, fixed): (Vec<_>, Vec<_>) = monomial
                .iter()
                .cloned()
                .partition(|it| !it.vars_read().is_disjoint(&self.assigned));
            let part = Poly::term(fixed, coefficient);
            match steps.iter_mut().find(|(known, _)| *known == changing) {
                Some((_, step)) => *step = &*step + &part,
                None => steps.push((changing, part)),
            }
        }
        steps.into_iter().filter(|(changing, _)| !changing.is_empty()).map(|it| it.1).collect()
    }

    /// The subscripts of an offset, outermost first, if they are affine.
    fn digits(
        &mut self,
        offset: &Poly,
        strides: &[Poly],
        extents: &[Poly],
        access: &Access,
    ) -> Option<Vec<Poly>> {
        let mut digits: Vec<_> =
            split(offset, strides).iter().map(|it| self.linearize(it)).collect();
        // Division cannot tell `[i][n - 1 - j]` from `[i + 1][-1 - j]`; the domain can.
        for (at, extent) in extents.iter().enumerate().rev() {
            let (digit, width) = (term(&digits[at + 1])?, term(extent)?);
            let domain = access.nest.domain.and(&Term::constant(0).below(&width));
            let carry = match () {
                () if domain.implies(&digit.below(&Term::constant(0))) => -1,
                () if domain.implies(&width.at_most(&digit)) => 1,
                () => continue,
            };
            digits[at + 1] = &digits[at + 1] - &extent.times(carry);
            digits[at] = &digits[at] + &Poly::constant(carry);
        }
        digits.iter().all(|digit| term(digit).is_some()).then_some(digits)
    }

    fn assume_rows_apart(&mut self, array: ArrayId, extents: &[Poly]) {
        let model = &mut self.model;
        let placed = model.accesses_to(array).filter(|it| it.subscripts.is_some());
        let footprint: Set = placed.map(Access::footprint).collect();
        for (at, extent) in (model.indirections(array) as u32 + 1..).zip(extents) {
            // With an extent that is not affine, no access has subscripts.
            let Some(extent) = term(extent) else { return };
            let (one, other) = (Dim::Free(at), Dim::Free(u32::from(u16::MAX)));
            let values =
                footprint.exists(|dim| matches!(dim, Dim::Free(_)) && dim != one).simplified();
            let violated = if model.is_written(array) {
                let pairs = values.and(&values.rename(|dim| if dim == one { other } else { dim }));
                pairs.and(&extent.at_most(&Term::dim(other).minus(&Term::dim(one))))
            } else {
                // The bounds of the footprint still take strides as not negative.
                values.and(&extent.below(&Term::constant(0)))
            };
            model.violations.push(violated.exists(|dim| matches!(dim, Dim::Free(_))));
        }
    }
}

/// A chain of strides in which each divides the one before, down to 1.
fn choose_strides(hints: Vec<Poly>, mut steps: Vec<Poly>) -> Vec<Poly> {
    let size = |it: &Poly| (it.degree(), it.terms().count(), it.content());
    let positive = |it: &Poly| it.times(it.leading().map_or(1, |(_, c)| c.signum()));
    let divides = |small: &Poly, large: &Poly| large.divide(small).1.is_zero();
    let mut strides = vec![Poly::constant(1)];
    let offer = |strides: &mut Vec<Poly>, new: Poly| {
        let fits = strides.iter().all(|old| divides(old, &new) != divides(&new, old));
        if fits && !new.is_zero() {
            let at = strides.iter().position(|old| divides(old, &new)).unwrap_or(0);
            strides.insert(at, new);
        }
    };
    hints.iter().for_each(|hint| offer(&mut strides, positive(hint)));
    steps.sort_by_key(size);
    for step in &steps {
        let small = |digit: &Poly| digit.as_constant().is_some_and(|it| it.abs() < SHORTEST_ROW);
        if !split(step, &strides).iter().all(small) {
            offer(&mut strides, positive(step));
        }
    }
    strides
}

/// The digits of a value in a mixed radix.
fn split(value: &Poly, strides: &[Poly]) -> Vec<Poly> {
    let mut rest = value.clone();
    let (_, outer) = strides.split_last().expect("the last stride is 1");
    let mut digit = |stride| {
        let (digit, remainder) = rest.divide(stride);
        rest = remainder;
        digit
    };
    let mut digits: Vec<_> = outer.iter().map(&mut digit).collect();
    digits.push(rest);
    digits
}
