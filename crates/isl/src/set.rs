//! Formulas over integers.

use crate::context::{Owned, ask, context, give, size, truth};
use crate::ffi::*;
use crate::{Dim, Term};
use parac_ir::VarId;

/// The values of the unknowns that satisfy a formula. An unknown that it does not name is free.
#[derive(Clone)]
pub struct Set(pub(crate) Owned<isl_set>);

impl Set {
    pub fn all() -> Self {
        Self(give!(isl_set_universe(isl_space_params_alloc(context(), 0))))
    }

    pub fn none() -> Self {
        Self(give!(isl_set_empty(isl_space_params_alloc(context(), 0))))
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(give!(isl_set_intersect(self.0.take(), other.0.take())))
    }

    pub fn or(&self, other: &Self) -> Self {
        Self(give!(isl_set_union(self.0.take(), other.0.take())))
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self(give!(isl_set_subtract(self.0.take(), other.0.take())))
    }

    pub fn is_empty(&self) -> bool {
        truth(ask!(isl_set_is_empty(self.0.keep())))
    }

    pub fn meets(&self, other: &Self) -> bool {
        !self.and(other).is_empty()
    }

    pub fn implies(&self, other: &Self) -> bool {
        truth(ask!(isl_set_is_subset(self.0.keep(), other.0.keep())))
    }

    /// The same set, with fewer disjuncts where that is possible.
    pub fn simplified(&self) -> Self {
        Self(give!(isl_set_drop_unused_params(isl_set_coalesce(self.0.take()))))
    }

    /// A simpler formula that agrees with this one wherever `known` holds.
    pub fn given(&self, known: &Self) -> Self {
        Self(give!(isl_set_gist(self.0.take(), known.0.take())))
    }

    /// Whether it is one polyhedron, with no stride.
    pub fn is_convex(&self) -> bool {
        let simple = self.simplified();
        size(ask!(isl_set_n_basic_set(simple.0.keep()))) <= 1
            && !truth(ask!(isl_set_involves_locals(simple.0.keep())))
    }

    /// Sets without alternatives, of which this is the union.
    pub fn disjuncts(&self) -> Vec<Self> {
        let parts = give!(isl_set_get_basic_set_list(self.0.keep()));
        let part =
            |at| Self(give!(isl_set_from_basic_set(isl_basic_set_list_get_at(parts.keep(), at))));
        (0..size(ask!(isl_basic_set_list_size(parts.keep()))) as i32).map(part).collect()
    }

    /// How many integer divisions its disjuncts have in all. isl's time grows steeply with them.
    pub fn divisions(&self) -> usize {
        let parts = give!(isl_set_get_basic_set_list(self.0.keep()));
        let of_part = |at| {
            let part = give!(isl_basic_set_list_get_at(parts.keep(), at));
            size(ask!(isl_basic_set_dim(part.keep(), isl_dim_div)))
        };
        (0..size(ask!(isl_basic_set_list_size(parts.keep()))) as i32).map(of_part).sum()
    }

    /// Whether a variable's values have no gap, whatever the other unknowns are.
    pub fn is_range_of(&self, var: VarId) -> bool {
        let (own, other) = (Term::var(var), Term::dim(Dim::Later(var)));
        let pairs =
            self.and(&self.rename(|dim| if dim == Dim::Var(var) { Dim::Later(var) } else { dim }));
        let followed = |by: Self| pairs.and(&by).exists(|dim| dim == Dim::Later(var));
        followed(own.below(&other)).implies(&followed(own.plus(&Term::constant(1)).equals(&other)))
    }

    pub fn dims(&self) -> Vec<Dim> {
        let count = size(ask!(isl_set_dim(self.0.keep(), isl_dim_param))) as u32;
        let dim = |at| Dim::of(&give!(isl_set_get_dim_id(self.0.keep(), isl_dim_param, at)));
        (0..count).map(dim).collect()
    }

    /// The values of the other unknowns for which some values of the hidden ones will do.
    pub fn exists(&self, hidden: impl Fn(Dim) -> bool) -> Self {
        let mut set = self.0.clone();
        for (at, dim) in self.dims().into_iter().enumerate().rev() {
            if hidden(dim) {
                set = give!(isl_set_project_out(set.take(), isl_dim_param, at as u32, 1));
            }
        }
        Self(set)
    }

    /// The same formula on other unknowns, which it must not name yet.
    pub fn rename(&self, new_name: impl Fn(Dim) -> Dim) -> Self {
        let mut set = self.0.clone();
        for (at, dim) in self.dims().into_iter().enumerate() {
            let new = new_name(dim);
            if new != dim {
                let id = new.id();
                set = give!(isl_set_set_dim_id(set.take(), isl_dim_param, at as u32, id.take()));
            }
        }
        Self(set)
    }

    /// The least and the greatest value of one unknown, in terms of the others.
    pub fn extremes(&self, dim: Dim) -> (Term, Term) {
        let line = self.over(&[dim]);
        let least = give!(isl_pw_aff_coalesce(isl_set_dim_min(line.take(), 0)));
        let greatest = give!(isl_pw_aff_coalesce(isl_set_dim_max(line.take(), 0)));
        (Term(least), Term(greatest))
    }

    /// A term's least value for any values of the unknowns, if it has one.
    pub fn least(&self, term: &Term) -> Option<i64> {
        let value = Dim::Free(u32::MAX);
        let line = self.and(&Term::dim(value).equals(term)).over(&[value]);
        let least = give!(isl_set_dim_min_val(line.take(), 0));
        truth(ask!(isl_val_is_int(least.keep()))).then(|| least.integer())
    }

    /// The set of tuples of these unknowns, with the others as its parameters.
    pub(crate) fn over(&self, dims: &[Dim]) -> Owned<isl_set> {
        let mut set = give!(isl_set_from_params(self.0.take()));
        for (to, dim) in (0..).zip(dims) {
            let id = dim.id();
            let found = ask!(isl_set_find_dim_by_id(set.keep(), isl_dim_param, id.keep()));
            set = match u32::try_from(found) {
                Ok(from) => {
                    give!(isl_set_move_dims(set.take(), isl_dim_set, to, isl_dim_param, from, 1))
                }
                Err(_) => give!(isl_set_add_dims(set.take(), isl_dim_set, 1)),
            };
        }
        set
    }

    /// The relation from tuples of some unknowns to tuples of others.
    pub(crate) fn between(&self, from: &[Dim], to: &[Dim]) -> *mut isl_map {
        let both = self.over(&[from, to].concat());
        let count = from.len() as u32;
        // SAFETY: both calls consume their argument, and the second gives the result.
        unsafe {
            isl_map_move_dims(isl_map_from_range(both.take()), isl_dim_in, 0, isl_dim_out, 0, count)
        }
    }
}

impl FromIterator<Set> for Set {
    /// The union.
    fn from_iter<I: IntoIterator<Item = Set>>(sets: I) -> Self {
        sets.into_iter().fold(Self::none(), |all, set| all.or(&set)).simplified()
    }
}
