//! The recursions that `parac cc` makes goals of, as places of the user's file.

mod board;
mod shape;
mod test;
mod text;

pub use text::SHARES;

use crate::openmp::{errno_is_seen, may_set_errno, refuse_file};
use crate::place::Refusal;
use crate::{Edit, Kind, Place, Program, Target, Verdict};
use parac_ir::goals::{Recursion, Strategy};
use parac_ir::markup::{Access, Lifetime, Routine, VariableId};
use parac_ir::{Function, Rule};
use parac_recursion::Cycle;

const IN_MACRO: &str = "a macro, a directive or an attribute hides a part of it";

/// A function that calls itself, with the proof that its calls may be goals.
struct Subject<'a> {
    program: &'a Program<'a>,
    function: &'a Function,
    routine: &'a Routine,
    plan: &'a Recursion,
}

/// `others` are the loops and the schedules.
pub fn places(program: &Program, target: Target, others: &[Place]) -> Vec<Place> {
    let (unit, markup) = (program.input.unit, program.input.markup);
    let has_goals = |function: &Function| {
        let mut sites = program.input.sites.iter();
        sites.any(|it| it.function == function.name && it.verdict.rules().contains(&Rule::Goals))
    };
    let place = |cycle: &Cycle| {
        let function = *cycle.members.first().filter(|it| has_goals(it))?;
        let routine = markup.routines.iter().find(|it| it.name == function.name)?;
        let plans = parac_recursion::found(unit, cycle, program.input.options).ok()?;
        let subject = Subject { program, function, routine, plan: &plans[0] };
        let verdict = match subject.edits(target, others) {
            Ok(edits) => Verdict::Parallel { reason: subject.reason(), edits },
            Err(refusal) => refusal.into(),
        };
        Some(Place {
            kind: Kind::Recursion,
            bytes: routine.body.clone(),
            file: unit.files[function.span.file.0 as usize].clone(),
            line: program.line_of(program.first_token_of(routine)),
            last_line: program.line_of(routine.body.end - 1),
            function: function.name.clone(),
            verdict,
        })
    };
    Cycle::all(unit).iter().filter_map(place).collect()
}

impl Subject<'_> {
    fn edits(&self, target: Target, others: &[Place]) -> Result<Vec<Edit>, Refusal> {
        self.refuse_hazards(target, others)?;
        let board = board::of(self)?;
        let shapes = shape::all(self, board.as_ref());
        if shapes.is_empty() {
            return Err("its calls neither stand together nor add to an integer in a loop".into());
        }
        text::edits(self, target, &shapes, &test::of(self, target, board.as_ref())?)
    }

    fn reason(&self) -> String {
        let why = match self.plan.strategy {
            Strategy::Divided(_) => "each call writes only its own part of the arrays",
            _ if self.plan.private.is_empty() => "the calls write nothing that another reads",
            _ => "each call gets a copy of the choices so far, and writes nothing else",
        };
        format!("Parallel: {why}.")
    }

    fn is_divided(&self) -> bool {
        matches!(self.plan.strategy, Strategy::Divided(_))
    }

    fn parameter(&self, name: &str) -> Option<VariableId> {
        let markup = self.program.input.markup;
        self.routine.parameters.iter().copied().find(|&it| markup[it].name == name)
    }

    fn refuse_hazards(&self, target: Target, others: &[Place]) -> Result<(), Refusal> {
        let (program, body) = (self.program, &self.routine.body);
        let (markup, effects) = (program.input.markup, &program.effects);
        if !program.has_true_lines() || !program.is_own(body.start) {
            return Err(IN_MACRO.into());
        } else if self.plan.cycle.len() > 1 {
            return Err("several functions call each other".into());
        } else if self.plan.fence.is_some() {
            return Err("only a trial at run time shows that its scans keep to their parts".into());
        } else if program.is_run_by(others, self.routine) {
            return Err("a loop or a schedule that is marked calls it".into());
        } else if others.iter().any(|it| it.function == self.function.name && it.is_marked()) {
            return Err("the function holds a loop or a schedule that is marked".into());
        } else if may_set_errno(program, body) && errno_is_seen(program) {
            return Err("the calls may set `errno`, which the program may read".into());
        }
        let is_shared_write = |it: &Access| {
            it.variable().is_some_and(|id| markup[id].lifetime != Lifetime::Automatic)
                && effects.writes(it)
        };
        match (target, effects.accesses_from(body).find(|it| is_shared_write(it))) {
            (Target::Parac, Some(write)) => Err(Refusal::Skipped(format!(
                "`{}` would have to be common",
                effects.words(&write.name)
            ))),
            (Target::Parac, None) => program.refuse_macros("spawn join"),
            (Target::OpenMp, _) => {
                refuse_file(program)?;
                program.refuse_macros("parallel single task taskwait shared")?;
                program.refuse_names_of(SHARES)
            }
        }
    }
}
