//! Whether a guard can tell that the arrays are apart.

use super::{Access, ArrayId, Model, Root};
use parac_ir::{ExprKind, ObjectId, Obstacle};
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
            (Root::Scratch(_), _) | (_, Root::Scratch(_)) => false,
            (root, _) if one == other => matches!(root, Root::Rows(_)),
            _ => self.object_of(one).zip(self.object_of(other)).is_none_or(|(a, b)| a == b),
        }
    }

    /// The values of the subscripts that choose a row, for those of the accesses that pass.
    pub fn rows(&self, array: ArrayId, passes: impl Fn(&Access) -> bool) -> Set {
        let depth = self.indirections(array) as u32;
        let within_row = |dim| matches!(dim, Dim::Free(at) if at >= depth);
        let chosen = self.accesses_to(array).filter(|it| passes(it));
        chosen.map(|access| access.footprint().exists(within_row)).collect()
    }
}

pub(super) fn check(model: &Model) -> Result<(), Obstacle> {
    for access in &model.accesses {
        let name = || model[access.array].name.clone();
        let mut writes = model.accesses_to(access.array).filter(|it| it.is_write());
        if access.statement.is_none()
            && let Some(write) = writes.find(|it| it.footprint().meets(&access.footprint()))
        {
            return Err(Obstacle::Dependence {
                name: name(),
                first: write.site,
                second: access.site,
            });
        }
        let size = model.object_of(access.array).and_then(|object| model.symbols[object].size);
        if access.subscripts.is_none() && size.is_none() {
            let clashes = |other: &&Access| {
                (access.is_write() || other.is_write())
                    && model.may_overlap(access.array, other.array)
            };
            if let Some(other) = model.accesses.iter().find(clashes) {
                return Err(Obstacle::MayOverlap {
                    name: name(),
                    access: access.site,
                    other: model[other.array].name.clone(),
                    other_access: other.site,
                });
            }
        }
    }
    model.array_ids().try_for_each(|array| check_rows_are_read(model, array))
}

/// The guard reads the pointer to each row, which it may only if the program does.
fn check_rows_are_read(model: &Model, array: ArrayId) -> Result<(), Obstacle> {
    let doubtful = model.accesses_to(array).find(|it| !it.certain);
    match doubtful.filter(|_| model.indirections(array) > 0) {
        Some(access)
            if !model.rows(array, |_| true).implies(&model.rows(array, |it| it.certain)) =>
        {
            let what = format!("rows of `{}` that only some iterations reach", model[array].name);
            Err(Obstacle::Unmodelled { what, line: access.site.line })
        }
        _ => Ok(()),
    }
}
