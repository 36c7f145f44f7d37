//! An array that is read at computed subscripts has no extent that the optimizer's guard could test.
//! Fortran knows its bounds, so the entry tests that all the arrays are apart, and they are `restrict`.

use super::arrays::Array;
use super::{Binding, Nest};
use crate::syntax::text::words;

impl Nest<'_> {
    pub fn note_subscripts(&mut self, subscripts: &[String]) {
        let is_computed =
            |it: &String| it.contains('[') || words(it).any(|it| self.computed.contains(it));
        self.gathers |= subscripts.iter().any(is_computed);
    }

    pub fn keep_arrays_apart(&mut self) {
        if !self.gathers || !self.interface.may_alias {
            return;
        }
        let arrays = self.outer.values().filter_map(|it| match it {
            Binding::Array(array) => Some(whole_reach(array)),
            Binding::Scalar(..) => None,
        });
        let Some(reaches) = arrays.collect::<Option<Vec<_>>>() else { return };
        for (at, [begin, end]) in reaches.iter().enumerate() {
            let apart = |[from, to]: &&[String; 2]| format!("({end} <= {from} || {to} <= {begin})");
            self.interface.place_tests.extend(reaches[..at].iter().map(apart));
        }
        self.interface.may_alias = false;
    }
}

/// None if its end is unknown, or if others are likely to lie between its elements.
fn whole_reach(array: &Array) -> Option<&[String; 2]> {
    let is_solid = array.member.is_none() && !array.is_pointer && array.bytes.is_some();
    array.reach.as_ref().filter(|_| is_solid)
}
