//! The methods of a file. One runs wherever its object is, so each must be able to leave the host.

use super::{Packer, is_runtime};
use parac_ir::markup::{Call, CallTarget, Class, Routine, starting_in};
use parac_ir::sharing::Method;

const TAKE_METHODS: [&str; 2] = ["parac_call", "parac_each"];
const USE_OBJECTS: [&str; 8] = [
    "parac_balance",
    "parac_call",
    "parac_delete",
    "parac_each",
    "parac_load",
    "parac_new",
    "parac_quiet",
    "parac_save",
];

impl Packer<'_, '_> {
    /// None if the file has nothing to do with objects.
    pub fn methods(&self) -> Option<Vec<Method>> {
        let markup = self.effects.markup;
        let pack = |(routine, it): (usize, &Routine)| Method {
            routine,
            luggage: self.pack(self.texts_from(it.bytes.clone()), None),
        };
        let routines = markup.routines.iter().enumerate();
        let methods: Vec<_> = routines.filter(|it| self.is_method(it.0)).map(pack).collect();
        let uses_objects = markup.calls.iter().any(|it| is_runtime(it, &USE_OBJECTS));
        (uses_objects || !methods.is_empty()).then_some(methods)
    }

    /// It is passed as one. Or it has a method's parameters, and is more than a function of this file.
    fn is_method(&self, index: usize) -> bool {
        let (markup, routine) = (self.effects.markup, &self.effects.markup.routines[index]);
        let is_named = |it: &&Call| it.target == CallTarget::Routine(index);
        let values = markup.function_values.iter().filter(is_named);
        let classes: Vec<_> = routine.parameters.iter().map(|&it| markup[it].class).collect();
        let has_the_parameters = classes == [Class::Integer, Class::Pointer, Class::Pointer] && {
            let [id, state, arguments] =
                [0, 1, 2].map(|it| &markup[routine.parameters[it]].declared);
            let says = |text, word| self.effects.words(&text).contains(word);
            says(routine.bytes.start..id.start, "parac_oid")
                && says(id.end..state.start, "void")
                && says(state.end..arguments.start, "void")
        };
        let is_only_called =
            values.clone().next().is_none() && markup.calls.iter().any(|it| is_named(&it));
        values.clone().any(|it| self.is_passed_as_a_method(it))
            || has_the_parameters && !is_only_called
    }

    /// Such a function runs on its own, so it may be another file's.
    pub(super) fn is_passed_as_a_method(&self, function: &Call) -> bool {
        let (markup, at) = (self.effects.markup, function.bytes.start);
        let is_value =
            !starting_in(&markup.function_values, &(at..at + 1), |it| it.bytes.start).is_empty();
        let mut around = markup
            .calls_in(&markup.leading_to(at))
            .iter()
            .rev()
            .filter(|it| it.bytes.contains(&at));
        is_value && around.next().is_some_and(|it| is_runtime(it, &TAKE_METHODS))
    }
}
