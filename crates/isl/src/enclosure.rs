//! Bounds read off a set's constraints. They are much cheaper than its exact extremes, and where a
//! stride or an empty range is involved they may be wider.

use crate::context::{Owned, ask, fail, give, size, truth};
use crate::ffi::*;
use crate::{Dim, Set};
use parac_ir::Expr;

/// What one convex part of a set says of an unknown.
pub struct Enclosure {
    /// True if the part has any point.
    pub possible: Expr,
    pub least: Expr,
    pub greatest: Expr,
}

impl Set {
    /// One for each convex part. The unknown must be bounded, and the others must be variables.
    pub fn enclosures(&self, dim: Dim) -> Vec<Enclosure> {
        let line = self.over(&[dim]);
        let line =
            give!(isl_set_remove_redundancies(isl_set_coalesce(isl_set_remove_divs(line.take()))));
        let dims = Self(give!(isl_set_params(line.take()))).dims();
        let parts = give!(isl_set_get_basic_set_list(line.keep()));
        let part = |at| {
            let part = give!(isl_basic_set_list_get_at(parts.keep(), at));
            let constraints = give!(isl_basic_set_get_constraint_list(part.keep()));
            enclosure(&constraints, &dims)
        };
        (0..size(ask!(isl_basic_set_list_size(parts.keep()))) as i32).map(part).collect()
    }
}

/// Each constraint is `factor * x + rest >= 0`, or `= 0`.
fn enclosure(constraints: &Owned<isl_constraint_list>, dims: &[Dim]) -> Enclosure {
    let (mut possible, mut lower, mut upper) = (Expr::truth(true), Vec::new(), Vec::new());
    for at in 0..size(ask!(isl_constraint_list_size(constraints.keep()))) as i32 {
        let it = give!(isl_constraint_list_get_at(constraints.keep(), at));
        let coefficient =
            |kind, at| give!(isl_constraint_get_coefficient_val(it.keep(), kind, at)).integer();
        let signs =
            if truth(ask!(isl_constraint_is_equality(it.keep()))) { &[1, -1][..] } else { &[1] };
        for &sign in signs {
            let constant =
                Expr::long(sign * give!(isl_constraint_get_constant_val(it.keep())).integer());
            let rest = (0..).zip(dims).fold(constant, |sum, (at, dim)| {
                match (sign * coefficient(isl_dim_param, at), dim) {
                    (0, _) => sum,
                    (factor, Dim::Var(var)) => sum + Expr::index(*var) * Expr::long(factor),
                    _ => fail(),
                }
            });
            match sign * coefficient(isl_dim_set, 0) {
                0 => possible = possible.and(Expr::long(0).at_most(rest)),
                factor @ 1.. => lower.push(-rest.floor_div(Expr::long(factor))),
                factor => upper.push(rest.floor_div(Expr::long(-factor))),
            }
        }
    }
    let least = lower.into_iter().reduce(Expr::greatest).unwrap_or_else(|| fail());
    let greatest = upper.into_iter().reduce(Expr::least).unwrap_or_else(|| fail());
    Enclosure { possible, least, greatest }
}
