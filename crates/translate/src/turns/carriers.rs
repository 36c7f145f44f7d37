//! What passes from one iteration to the next, by the names that the text has for it.

use crate::Program;
use crate::place::Candidate;
use crate::variables::is_object_of;
use parac_analysis::Model;
use parac_analysis::dependence::Dependence;
use parac_analysis::model::{ArrayId, Root as ArrayRoot};
use parac_analysis::processes::Fate;
use parac_ir::layout::Parts;
use parac_ir::markup::{Access, Action, Bytes, CallTarget, Markup, Root, VariableId};
use parac_ir::{ExprKind, MathFunction, Object, Origin};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carrier {
    Variable(VariableId),
    /// An array, or what a pointer points to. It is `settled` if no element changes once it has been used.
    Array {
        variable: VariableId,
        is_settled: bool,
    },
    RandomNumbers,
    /// And whatever else the C library keeps.
    Streams,
}

impl Carrier {
    /// None if an array of these dependences has no plain name.
    pub fn of_arrays(
        program: &Program,
        candidate: &Candidate,
        model: &Model,
        carried: &[Dependence],
    ) -> Option<BTreeSet<Self>> {
        let mut carriers = BTreeSet::new();
        let array_of = |it: &Dependence| model.accesses[it.accesses[0]].array;
        let arrays = BTreeSet::from_iter(carried.iter().map(array_of));
        for array in arrays.into_iter().filter(|&it| !Object::is_library_state(&model[it].name)) {
            let mut own = carried.iter().filter(|it| array_of(it) == array);
            let is_settled = own.all(|it| !model.accesses[it.accesses[1]].is_write());
            carriers.insert(Self::Array {
                variable: root(program, candidate, model, array)?,
                is_settled,
            });
        }
        if model.arrays.iter().any(|it| Object::is_library_state(&it.name)) {
            let is_used = |it: &Self| it.fate(program, &candidate.marked.body) > Fate::Untouched;
            carriers.extend([Self::RandomNumbers, Self::Streams].into_iter().filter(is_used));
        }
        Some(carriers)
    }

    pub fn name(self, markup: &Markup) -> &str {
        match self {
            Self::Variable(variable) | Self::Array { variable, .. } => &markup[variable].name,
            Self::RandomNumbers => "random numbers",
            Self::Streams => "output",
        }
    }

    /// What some text does to it. To take its address counts as a write.
    pub(super) fn fate(self, program: &Program, bytes: &Bytes) -> Fate {
        let (Self::Variable(variable) | Self::Array { variable, .. }) = self else {
            let mut calls = program.effects.calls_from(bytes).filter(|it| {
                it.target == CallTarget::Library && MathFunction::named(&it.name).is_none()
            });
            let is_called =
                calls.any(|it| it.name.contains("rand") == (self == Self::RandomNumbers));
            return if is_called { Fate::Written } else { Fate::Untouched };
        };
        let roots = [Root::Named(variable), Root::Behind(Some(variable))];
        let own = program.effects.accesses_from(bytes).filter(|it| roots.contains(&it.root));
        let is_pointer = matches!(program.input.markup[variable].layout.parts, Parts::Pointer(_));
        let subscripts = |name: &Bytes| program.tokens.next(name.end) == "[";
        let fate = |it: &Access| match it.action {
            Action::Inspect => Fate::Read,
            // A write through a sum or a cast of the pointer may not show whose it is.
            Action::Read if !is_pointer || it.root != roots[0] || subscripts(&it.name) => {
                Fate::Read
            }
            _ => Fate::Written,
        };
        own.map(fate).max().unwrap_or(Fate::Untouched)
    }

    /// Whether a part may read it, or a copy, while the next iteration has its turn.
    pub(super) fn may_be_read_later(self, markup: &Markup) -> bool {
        match self {
            Self::Variable(it) => matches!(markup[it].layout.parts, Parts::Scalar(_)),
            Self::Array { is_settled, .. } => is_settled,
            Self::RandomNumbers | Self::Streams => false,
        }
    }
}

/// The variable from outside the loop that is the array, or points to it.
fn root(
    program: &Program,
    candidate: &Candidate,
    model: &Model,
    array: ArrayId,
) -> Option<VariableId> {
    let markup = program.input.markup;
    let ArrayRoot::Base(base, _) = &model[array].root else { return None };
    let parameter = model.parameters.iter().find(|it| base.as_var() == Some(it.var));
    let is_root = |id: &VariableId| match &parameter.map_or(base, |it| &it.value).kind {
        ExprKind::Address(object) => is_object_of(&model.symbols[*object], &markup[*id]),
        ExprKind::StableLoad(address) => {
            matches!(address.kind, ExprKind::Address(it) if is_object_of(&model.symbols[it], &markup[*id]))
        }
        ExprKind::Var(var) => {
            candidate.region.inputs.contains(var)
                && model.symbols[*var].origin == Origin::Declared
                && model.symbols[*var].name == markup[*id].name
                && markup[*id].declared.start < candidate.bytes().start
                && markup
                    .routine_at(candidate.bytes().start)
                    .bytes
                    .contains(&markup[*id].declared.start)
        }
        _ => false,
    };
    program.effects.accesses_from(candidate.bytes()).filter_map(Access::variable).find(is_root)
}
