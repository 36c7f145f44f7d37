//! Integer functions of the unknowns: affine, with division by constants and with cases.

use crate::context::{Owned, give, value};
use crate::ffi::*;
use crate::{Dim, Set};
use parac_ir::VarId;

#[derive(Clone)]
pub struct Term(pub(crate) Owned<isl_pw_aff>);

macro_rules! operations {
    ($result:ident: $($name:ident $function:ident),*) => {$(
        pub fn $name(&self, other: &Self) -> $result {
            $result(give!($function(self.0.take(), other.0.take())))
        }
    )*};
}

impl Term {
    pub fn constant(number: i64) -> Self {
        let all = Set::all();
        Self(give!(isl_pw_aff_val_on_domain(all.0.take(), value(number))))
    }

    pub fn dim(dim: Dim) -> Self {
        let (all, id) = (Set::all(), dim.id());
        Self(give!(isl_pw_aff_param_on_domain_id(all.0.take(), id.take())))
    }

    pub fn var(var: VarId) -> Self {
        Self::dim(Dim::Var(var))
    }

    pub fn times(&self, factor: i64) -> Self {
        Self(give!(isl_pw_aff_scale_val(self.0.take(), value(factor))))
    }

    /// Rounds down.
    pub fn floor_div(&self, divisor: i64) -> Self {
        Self(give!(isl_pw_aff_floor(isl_pw_aff_scale_down_val(self.0.take(), value(divisor)))))
    }

    pub fn select(condition: &Set, then: &Self, otherwise: &Self) -> Self {
        let rest = Set::all().minus(condition);
        Self(give!(isl_pw_aff_union_add(
            isl_pw_aff_intersect_params(then.0.take(), condition.0.take()),
            isl_pw_aff_intersect_params(otherwise.0.take(), rest.0.take()),
        )))
    }

    // `quotient` and `remainder` are C's, and take a positive constant.
    operations!(Term: plus isl_pw_aff_add, minus isl_pw_aff_sub, least isl_pw_aff_min,
        greatest isl_pw_aff_max, quotient isl_pw_aff_tdiv_q, remainder isl_pw_aff_tdiv_r);
    operations!(Set: below isl_pw_aff_lt_set, at_most isl_pw_aff_le_set, equals isl_pw_aff_eq_set,
        differs isl_pw_aff_ne_set);

    /// `low <= self < high`.
    pub fn within(&self, low: &Self, high: &Self) -> Set {
        low.at_most(self).and(&self.below(high))
    }
}
