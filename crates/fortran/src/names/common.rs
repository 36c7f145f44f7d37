//! Which variables of two procedures are the same part of a `COMMON` block.

use super::{Attribute, Meaning, Scalar, Scope, Type, Variable};

/// The type and the bounds.
type Shape = (Scalar, Vec<(i64, i64)>);

impl Scope {
    fn members(&self, block: &str) -> Vec<&Variable> {
        let all = self.own.values().filter_map(Meaning::variable).map(|it| &**it);
        let mut members =
            Vec::from_iter(all.filter(|it| it.common.as_ref().is_some_and(|it| it.0 == block)));
        members.sort_by_key(|it| &it.common);
        members
    }

    pub(super) fn add_to_common(&mut self, block: &str, name: &str) {
        let place = (block.to_owned(), self.members(block).len());
        self.change(name, |it| it.common = Some(place));
    }

    /// The other's name for a variable of this scope, if both declare its block alike as far as that.
    pub fn in_common_with<'a>(&self, name: &str, other: &'a Self) -> Option<&'a Variable> {
        let (block, at) = self.own.get(name)?.variable()?.common.as_ref()?;
        let (ours, theirs) = (self.members(block), other.members(block));
        let mut pairs = ours.get(..=*at)?.iter().zip(theirs.get(..=*at)?);
        pairs
            .all(|it| it.0.shape().is_some_and(|own| Some(own) == it.1.shape()))
            .then(|| theirs[*at])
    }
}

impl Variable {
    fn shape(&self) -> Option<Shape> {
        let Type::Scalar(ty) = self.ty else { return None };
        (!self.is(Attribute::Unsafe) && !self.is(Attribute::Pointer))
            .then_some((ty, self.constant_bounds()?))
    }
}
