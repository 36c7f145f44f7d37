//! What the user's word says of the model's arrays. A name that fits two arrays says nothing.

use super::{Access, ArrayId, Model, Root};
use parac_ir::VarId;

impl Model {
    fn is_named_alone(&self, array: ArrayId) -> bool {
        let namesakes = self.arrays.iter().filter(|it| it.name == self[array].name);
        !self.is_scratch(array)
            && namesakes.filter(|it| matches!(it.root, Root::Base(..))).count() == 1
    }

    pub(super) fn are_said_apart(&self, one: ArrayId, other: ArrayId) -> bool {
        self.word.has_apart(&self[one].name, &self[other].name)
            && self.is_named_alone(one)
            && self.is_named_alone(other)
    }

    /// Whether no two iterations of the loop with this counter touch one element of the array.
    pub(crate) fn is_said_distinct(&self, access: &Access, counter: VarId) -> bool {
        self.word.distinct.contains(&self[access.array].name)
            && self.is_named_alone(access.array)
            && access
                .nest
                .levels
                .first()
                .is_some_and(|it| it.counter == counter && it.span == self.word.span)
    }
}
