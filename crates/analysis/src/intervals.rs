//! Constant bounds on the counters of loops, and on sums of them.
//!
//! ```text
//! for i in 0..4:               i lies in [0, 3]
//!   for j in 0..i + 1:         j lies in [0, 3], and 8 * (j + 1) in [8, 32]
//! ```

use crate::poly::Poly;
use parac_ir::{Expr, VarId};
use std::collections::BTreeMap;

/// The least and the greatest value.
pub(crate) type Interval = [i64; 2];

#[derive(Clone, Default)]
pub(crate) struct Intervals(BTreeMap<VarId, Interval>);

impl Intervals {
    /// Notes the counter of a loop, and tells whether it is bounded.
    pub fn enter(&mut self, counter: VarId, [from, to]: [&Expr; 2]) -> bool {
        let bounds = self.of(&Poly::of(from)).zip(self.of(&(&Poly::of(to) - &Poly::constant(1))));
        match bounds {
            Some(([least, _], [_, greatest])) => {
                self.0.insert(counter, [least, greatest.max(least)])
            }
            None => self.0.remove(&counter),
        };
        bounds.is_some()
    }

    pub fn of(&self, value: &Poly) -> Option<Interval> {
        value.terms().try_fold([0i64; 2], |[least, greatest], (monomial, factor)| {
            let ends = match &monomial[..] {
                [] => [1, 1],
                [atom] => *self.0.get(&atom.as_var()?)?,
                _ => return None,
            };
            let [one, other] = [ends[0].checked_mul(factor)?, ends[1].checked_mul(factor)?];
            Some([least.checked_add(one.min(other))?, greatest.checked_add(one.max(other))?])
        })
    }
}
