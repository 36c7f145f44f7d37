//! How often a loop runs, as far as the call site can tell before the nest.

use super::Writer;
use crate::syntax::expr::Expr;
use crate::syntax::tree::Range;
use std::fmt::{self, Display, Formatter};

/// What stands for a number that the call site cannot compute.
const USUAL: i64 = 32;

#[derive(Clone, PartialEq)]
pub enum Trips {
    Known(i64),
    /// In Fortran. It is positive only if the loop runs.
    Computed(String),
    Guessed,
}

impl Trips {
    /// None if it is only known at run time.
    pub fn estimate(&self) -> Option<i64> {
        match self {
            Self::Known(count) => Some(*count),
            Self::Computed(_) => None,
            Self::Guessed => Some(USUAL),
        }
    }
}

impl Display for Trips {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Known(count) => write!(out, "{count}d0"),
            Self::Computed(text) => write!(out, "{text}"),
            Self::Guessed => write!(out, "{USUAL}d0"),
        }
    }
}

impl Writer<'_, '_> {
    pub fn trips_of(&mut self, Range { from, to, .. }: &Range, step: &Expr) -> Trips {
        if !self.is_settled(from) || !self.is_settled(to) {
            return Trips::Guessed;
        }
        match [from, to, step].map(|it| self.scope.integer(it)) {
            [Some(from), Some(to), Some(step)] => Trips::Known(
                to.saturating_sub(from).saturating_mul(step.signum()).saturating_add(1),
            ),
            // As an integer, the count of `do i = 0, huge(i)` would overflow.
            [_, _, Some(step)] => {
                Trips::Computed(format!("(1d0 * ({to}) - ({from})) * ({}) + 1", step.signum()))
            }
            _ if self.is_settled(step) && self.add_guard(format!("({step}) /= 0")) => {
                Trips::Computed(format!("(0_8 + ({to}) - ({from}) + ({step})) / ({step})"))
            }
            _ => Trips::Guessed,
        }
    }

    pub fn repeat(&mut self, trips: Trips) {
        self.trips[0].push(trips);
        if self.trips[0].len() >= self.trips[1].len() {
            self.trips[1] = self.trips[0].clone();
        }
    }
}
