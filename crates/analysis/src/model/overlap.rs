//! Whether a guard can tell that the arrays are apart.

use super::{Access, Array, ArrayId, Model, Root};
use parac_ir::{Expr, ExprKind, ObjectId, Obstacle, Options, Region, Scalar, Targets};
use parac_isl::{Dim, Set};

impl Model {
    /// The declared object that an array is, or is part of.
    pub fn object_of(&self, array: ArrayId) -> Option<ObjectId> {
        match &self[array].root {
            Root::Base(base, _) => match base.kind {
                ExprKind::Address(object) => Some(object),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether only a test at run time can tell that the two share no byte.
    pub fn may_overlap(&self, one: ArrayId, other: ArrayId) -> bool {
        match (&self[one].root, &self[other].root) {
            _ if self.trial.as_ref().is_some_and(|it| it.sees_to(one, other)) => false,
            (Root::Scratch(_), _) | (_, Root::Scratch(_)) => false,
            // Members of one union may differ in type.
            (Root::Base(a, _), Root::Base(b, _)) if one != other && a == b => true,
            (root, _) if one == other => matches!(root, Root::Rows(_)),
            _ => match self.object_of(one).zip(self.object_of(other)) {
                Some((a, b)) => a == b,
                None => !self.are_known_apart(one, other) && self.starts(one, other).is_none(),
            },
        }
    }

    /// Types and origins are trusted only where no test of extents is possible.
    fn are_known_apart(&self, one: ArrayId, other: ArrayId) -> bool {
        (self.is_unbounded(one) || self.is_unbounded(other))
            && (self.are_said_apart(one, other)
                || self[other].targets.as_ref().is_some_and(|it| self.lies_outside(one, it))
                || self.accesses_to(other).all(|it| self.cannot_hold(one, it.scalar)))
    }

    pub fn lies_outside(&self, array: ArrayId, other: &Targets) -> bool {
        self[array].targets.as_ref().is_some_and(|it| it.sources.is_disjoint(&other.sources))
    }

    /// Two pointers whose being unequal is what keeps the arrays apart, since each is the start
    /// of an allocation.
    pub fn starts(&self, one: ArrayId, other: ArrayId) -> Option<[&Expr; 2]> {
        let start = |array: ArrayId| match &self[array] {
            Array { root: Root::Base(base, _), targets: Some(it), .. } if it.is_start => Some(base),
            _ => None,
        };
        let starts = [start(one)?, start(other)?];
        let has_no_extent = self.is_unbounded(one) || self.is_unbounded(other);
        (has_no_extent && starts[0] != starts[1] && !self.are_known_apart(one, other))
            .then_some(starts)
    }

    /// Whether the guard, which reads the pointer to each row, may read one that the program does not.
    pub fn has_doubtful_rows(&self, array: ArrayId) -> bool {
        self.indirections(array) > 0
            && !self.rows(array, |_| true).implies(&self.rows(array, |it| it.certain))
    }

    /// Whether some access may touch any element, and the array's size is not known.
    pub fn is_unbounded(&self, array: ArrayId) -> bool {
        let size = self.object_of(array).and_then(|object| self.symbols[object].size);
        size.is_none() && self.accesses_to(array).any(|it| it.subscripts.is_none())
    }

    /// A write and another access of another size to one array, if there are such.
    pub fn mixed_sizes(&self) -> Option<Obstacle> {
        self.accesses.iter().filter(|it| it.is_write()).find_map(|write| {
            let other = self.accesses_to(write.array).find(|it| it.bytes != write.bytes)?;
            let name = self[write.array].name.clone();
            Some(Obstacle::MixedSizes { name, first: write.site, second: other.site })
        })
    }

    pub fn lacks_extent(&self, array: ArrayId) -> bool {
        self.is_unbounded(array) && self.inspection(array).is_none()
    }

    /// An access that only a test of extents can keep apart from an array.
    fn first_clash(&self, array: ArrayId) -> Option<&Access> {
        let is_written = self.is_written(array);
        self.accesses
            .iter()
            .find(|it| (is_written || it.is_write()) && self.may_overlap(array, it.array))
    }

    /// C lets no object be read as two types, but for characters and signedness.
    pub fn cannot_hold(&self, array: ArrayId, scalar: Scalar) -> bool {
        let kind = |it: Scalar| (it.is_float(), it == Scalar::Ptr, it.bytes());
        let differs = |it: &Access| {
            it.scalar.bytes() > 1 && scalar.bytes() > 1 && kind(it.scalar) != kind(scalar)
        };
        self.strict_aliasing && self.accesses_to(array).all(differs)
    }

    /// The values of the subscripts that choose a row, for those of the accesses that pass.
    pub fn rows(&self, array: ArrayId, passes: impl Fn(&Access) -> bool) -> Set {
        let depth = self.indirections(array) as u32;
        let within_row = |dim| matches!(dim, Dim::Free(at) if at >= depth);
        let chosen = self.accesses_to(array).filter(|it| passes(it));
        chosen.map(|access| access.footprint().exists(within_row)).collect()
    }
}

pub(super) fn check(model: &mut Model, region: &Region, options: &Options) -> Result<(), Obstacle> {
    for array in model.array_ids() {
        if model.lacks_extent(array) && model.first_clash(array).is_some() {
            model.inspect(array, region, options);
        }
    }
    for access in &model.accesses {
        let name = || model[access.array].name.clone();
        let mut writes = model.accesses_to(access.array).filter(|it| it.is_write());
        if access.statement.is_none()
            && !access.is_write()
            && let Some(write) = writes.find(|it| it.footprint().meets(&access.footprint()))
        {
            return Err(Obstacle::Dependence {
                name: name(),
                first: write.site,
                second: access.site,
                is_inexact_sum: false,
            });
        }
        if access.subscripts.is_none()
            && model.lacks_extent(access.array)
            && let Some(other) = model.first_clash(access.array)
        {
            let write = model.accesses_to(access.array).find(|it| it.is_write());
            return Err(Obstacle::MayOverlap {
                name: name(),
                access: write.filter(|_| !other.is_write()).unwrap_or(access).site,
                other: model[other.array].name.clone(),
                other_access: other.site,
            });
        }
    }
    Ok(())
}
