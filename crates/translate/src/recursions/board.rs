//! The array in which a search notes its choices. Each goal gets a copy, and none is copied back.

use super::Subject;
use crate::place::Refusal;
use parac_emit::scalar_type;
use parac_ir::goals::{Place, Private, Role, Sum};
use parac_ir::layout::Parts;
use parac_ir::markup::{Access, Action, Call, CallTarget, Class, Lifetime, VariableId};
use std::collections::BTreeSet;

pub struct Board<'a> {
    pub variable: VariableId,
    /// Among the parameters.
    pub position: usize,
    pub element: &'static str,
    pub depth: &'a str,
    pub length: &'a Sum,
}

/// None if the goals need no copy of anything.
pub fn of<'a>(subject: &Subject<'a>) -> Result<Option<Board<'a>>, Refusal> {
    let board = match &subject.plan.private[..] {
        [] => return Ok(None),
        [only] => trail(subject, only),
        _ => None,
    };
    let board = board
        .ok_or("each goal would need its own copy of a counter, a global or a set of marks")?;
    is_forgotten(subject, &board).ok_or("a caller may read the choices that the search leaves")?;
    Ok(Some(board))
}

fn trail<'a>(subject: &Subject, private: &'a Private) -> Option<Board<'a>> {
    let (Place::Behind(name), Role::Trail { depth, length }) = (&private.place, &private.role)
    else {
        return None;
    };
    let variable = subject.parameter(name)?;
    let Parts::Pointer(pointee) = &subject.program.input.markup[variable].layout.parts else {
        return None;
    };
    matches!(pointee.parts, Parts::Scalar(it) if it == private.element).then_some(())?;
    let position = subject.routine.parameters.iter().position(|&it| it == variable)?;
    Some(Board { variable, position, element: scalar_type(private.element), depth, length })
}

/// Whether each caller passes a local array that it never reads, all at one depth.
fn is_forgotten(subject: &Subject, board: &Board) -> Option<()> {
    let (program, name) = (subject.program, &subject.function.name);
    let markup = program.input.markup;
    let is_whole_program = markup.routines.iter().any(|it| it.name == "main")
        && markup.calls.iter().all(|it| it.target != CallTarget::Unseen);
    let is_closed = (is_whole_program || !program.input.unit.exported.contains(name))
        && markup.function_values.iter().all(|it| it.name != *name);
    is_closed.then_some(())?;
    let is_entry = |it: &&Call| it.name == *name && !subject.routine.body.contains(&it.bytes.start);
    let entries = Vec::from_iter(markup.calls.iter().filter(is_entry));
    let depth = subject.parameter(board.depth)?;
    let depth = subject.routine.parameters.iter().position(|&it| it == depth)?;
    let mut depths = BTreeSet::new();
    for call in &entries {
        let arguments = program.spelled_call(call)?.arguments;
        depths.insert(arguments.get(depth)?.parse::<u32>().ok()?);
        let passed = arguments.get(board.position)?;
        let mut named = markup.accesses_in(&call.bytes).iter().filter_map(Access::variable);
        let array = named.find(|&it| markup[it].name == *passed)?;
        let is_unread = |it: &Access| match &it.action {
            Action::Inspect | Action::Initialize => true,
            Action::Write(write) => program.effects.words(&write.operator) == "=",
            Action::Pass { call, position, .. } => {
                *position == board.position && entries.iter().any(|it| it.bytes.start == *call)
            }
            _ => false,
        };
        let mut uses = markup.accesses.iter().filter(|it| it.variable() == Some(array));
        let is_local = markup[array].lifetime == Lifetime::Automatic;
        (is_local && markup[array].class == Class::Aggregate && uses.all(is_unread))
            .then_some(())?;
    }
    (depths.len() <= 1).then_some(())
}
