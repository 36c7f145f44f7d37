//! Keeps the failures of a schedule in order. A statement starts once the earlier ones are past
//! their checks, and a failure waits until they have ended.
//!
//! ```c
//! if (!p) exit(1);      =>      if (!p) (step_awaits_earlier(), exit(1));
//!                               step_passes_check(1);
//! ```

use super::Writer;
use crate::place::Refusal;
use crate::{Edit, Place, Program, Target};
use parac_ir::markup::{Bytes, Routine};
use parac_ir::{Checks, Span};
use parac_rules::statements::{StatementSchedule, Step};
use std::collections::BTreeMap;
use std::ops::Range;

const STEPS: &str = include_str!("steps.c");
const GATES: &str = include_str!("gates.c");
const IN_MACRO: &str = "one may end the program, at a place that a macro or a header holds";
const AWAIT: &str = "step_awaits_earlier()";
/// What glibc's `assert` calls.
pub const ASSERT: &str = "__assert_fail";

/// What a file with such a schedule needs before its functions.
pub fn definitions(target: Target) -> String {
    match target {
        Target::Parac => STEPS.to_owned(),
        Target::OpenMp => {
            format!("{GATES}\n{}", STEPS.replace("sluice", "int").replace("parac_", "gate_"))
        }
    }
}

/// What the schedules so far have put in their callees, by offsets of the preprocessed text.
#[derive(Clone, Default)]
pub struct Notices {
    checks: BTreeMap<u32, usize>,
    failures: Vec<u32>,
}

/// What one statement does before its work.
struct Start {
    /// The earlier statements whose end it waits for, and those whose checks.
    ended: u64,
    checked: u64,
    awaits_all: bool,
    last_check: usize,
}

pub struct Failures {
    starts: Vec<Start>,
    target: Target,
    name: String,
    /// In the callees, and in the statements themselves.
    edits: Vec<Edit>,
}

fn bytes(span: Span) -> Bytes {
    span.start..span.end
}

impl Failures {
    /// `others` are the bytes of all schedules of the file.
    pub fn of(
        program: &Program,
        schedule: &StatementSchedule,
        target: Target,
        (loops, others): (&[Place], &[Bytes]),
        notices: &mut Notices,
    ) -> Result<Self, Refusal> {
        program.refuse_names_of(&definitions(target))?;
        let reached = program.effects.reach(&bytes(schedule.span()));
        if reached[1..].iter().any(|it| others.iter().any(|other| it.bytes.contains(&other.start)))
        {
            return Err("one may end the program, and calls a function that has a schedule".into());
        }
        let mut it =
            Self { starts: Vec::new(), target, name: program.fresh("steps"), edits: Vec::new() };
        for (at, step) in schedule.steps.iter().enumerate() {
            for failure in &step.footprint.failures {
                refuse_marked(program, loops, failure.start)?;
                it.announce_failure(program, failure.start, notices).ok_or(IN_MACRO)?;
            }
            let mut start = it.start(&schedule.steps[..at], step);
            if let Checks::EndAt(offset) = step.checks {
                refuse_marked(program, loops, offset - 1)?;
                start.last_check = it.announce_check(program, offset, notices).ok_or(IN_MACRO)?;
            }
            it.starts.push(start);
        }
        match it.has_overlap(&schedule.steps) {
            true => Ok(it),
            false => {
                Err("one may end the program until it is done, and the next must wait for that"
                    .into())
            }
        }
    }

    /// A statement that ignores a check may never end. In PARAC it could then keep its thread from
    /// the one that fails, while OpenMP's loop gives each its own.
    fn start(&self, earlier: &[Step], step: &Step) -> Start {
        let (mut ended, mut checked) = (step.waits, step.trusts);
        for (at, it) in earlier.iter().enumerate() {
            match it.checks {
                _ if self.target == Target::OpenMp || step.follows(at) => {}
                Checks::None => {}
                Checks::EndAt(_) => checked |= 1 << at,
                Checks::Throughout => ended |= 1 << at,
            }
        }
        Start { ended, checked, awaits_all: step.footprint.is_ordered, last_check: 0 }
    }

    /// Whether two heavy statements may still run at the same time.
    fn has_overlap(&self, steps: &[Step]) -> bool {
        let mut after = Vec::<u64>::new();
        for (at, start) in self.starts.iter().enumerate() {
            let ended = if start.awaits_all { (1 << at) - 1 } else { start.ended };
            after.push(members(ended | start.checked).fold(ended, |set, it| set | after[it]));
        }
        let heavy = || (0..steps.len()).filter(|&at| steps[at].is_heavy());
        heavy()
            .any(|later| heavy().any(|earlier| earlier < later && after[later] >> earlier & 1 == 0))
    }

    fn announce_failure(
        &mut self,
        program: &Program,
        at: u32,
        notices: &mut Notices,
    ) -> Option<()> {
        let markup = program.input.markup;
        let (call, routine) = (markup.calls_in(&(at..at + 1)).first()?, markup.routine_at(at));
        let key = if call.name == ASSERT { routine.body.start } else { at };
        if notices.failures.contains(&key) {
            return Some(());
        }
        notices.failures.push(key);
        if call.name == ASSERT {
            return self.redefine_assert(program, routine);
        }
        let (bytes, source) = (program.spelled_call(call)?.bytes, &program.source);
        if matches!(program.tokens.previous(at), ";" | "{" | "}") && source.starts_line(bytes.start)
        {
            let indentation = source.indentation(bytes.start);
            self.edits.push(Edit::insert(bytes.start, format!("{AWAIT};\n{indentation}")));
        } else {
            self.edits.push(Edit::insert(bytes.start, format!("({AWAIT}, ")));
            self.edits.push(Edit::insert(bytes.end, ")"));
        }
        Some(())
    }

    fn redefine_assert(&mut self, program: &Program, routine: &Routine) -> Option<()> {
        let (start, end) =
            (program.locate(routine.body.start)?, program.locate_end(routine.body.end)?);
        let definition = format!("\n#define {ASSERT}(...) ({AWAIT}, {ASSERT}(__VA_ARGS__))");
        let ends_line = |at: usize| program.source.ends_line_at(at);
        let after = |at: usize| if ends_line(at) { "" } else { "\n" };
        self.edits.push(Edit::insert(start.bytes.end, definition + after(start.bytes.end)));
        self.edits.push(Edit::insert(end, format!("\n#undef {ASSERT}{}", after(end))));
        Some(())
    }

    /// Gives the check's number.
    fn announce_check(
        &mut self,
        program: &Program,
        at: u32,
        notices: &mut Notices,
    ) -> Option<usize> {
        if let Some(&number) = notices.checks.get(&at) {
            return Some(number);
        }
        let (number, source) = (notices.checks.len() + 1, &program.source);
        let call = format!("step_passes_check({number});");
        let (_, next) = program.tokens.after(at).next()?;
        let start = program.locate(next.start).map(|it| it.bytes.start);
        let start = start.filter(|_| program.tokens.pragmas_in(at..next.start).is_empty());
        self.edits.push(match program.locate_end(at) {
            Some(end) => {
                Edit::insert(end, format!("\n{}{call}", source.indentation(start.unwrap_or(end))))
            }
            None => Edit::insert(start?, format!("{call}\n{}", source.indentation(start?))),
        });
        notices.checks.insert(at, number);
        Some(number)
    }

    /// Those that [`Self::write`] does not apply.
    pub fn edits_outside(self, statements: &Range<usize>) -> impl Iterator<Item = Edit> {
        self.edits.into_iter().filter(|it| !statements.contains(&it.bytes.start))
    }

    /// Writes the statements, each in the braces that `opening` starts, within those of `block`.
    pub(super) fn write(
        &self,
        writer: &mut Writer,
        block: &[String],
        opening: impl Fn(usize) -> String,
    ) {
        let (steps, count) = (&self.name, self.starts.len());
        let (common, pass) = match self.target {
            Target::Parac => ("common ", "parac_pass"),
            Target::OpenMp => ("", "gate_pass"),
        };
        writer.line(&format!("{common}struct schedule_step {steps}[{}] = {{ 0 }};", count + 1));
        writer.line(&format!("{steps}[0].error = errno;"));
        block.iter().for_each(|it| writer.line(it));
        for (at, start) in self.starts.iter().enumerate() {
            writer.line(&opening(at));
            for (set, gate) in [(start.ended, "ended"), (start.checked, "checked")] {
                members(set)
                    .for_each(|it| writer.line(&format!("{pass}(&{steps}[{}].{gate});", it + 1)));
            }
            writer.line(&format!(
                "step_begins(&{steps}[{0}], {0}, {1});",
                at + 1,
                start.last_check
            ));
            if start.awaits_all {
                writer.line(&format!("{AWAIT};"));
            }
            writer.statement_with(at, &self.edits);
            writer.line(&format!("step_ends(&{steps}[{}]);", at + 1));
            writer.line("}");
        }
        writer.line("}");
        writer.line(&format!("errno = errno_after(&{steps}[{count}]);"));
    }
}

/// A marked loop's iterations would each count as a step's own.
fn refuse_marked(program: &Program, loops: &[Place], at: u32) -> Result<(), Refusal> {
    let is_inside = loops.iter().any(|it| it.is_marked() && it.bytes.contains(&at));
    match is_inside || program.is_run_by(loops, program.input.markup.routine_at(at)) {
        true => Err("one may end the program, in code that a marked loop runs".into()),
        false => Ok(()),
    }
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..u64::BITS as usize).filter(move |at| set >> at & 1 == 1)
}
