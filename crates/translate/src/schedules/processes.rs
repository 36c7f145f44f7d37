//! Writes a schedule of statements in PARAC.
//!
//! ```c
//! double a, b, c;       common double a, b, c;
//! a = f(n);             common sluice done[3];
//! b = g(n);       =>    parallel(2) {
//! c = h(a, b);              processor(0) { a = f(n); parac_open(&done[0]); }
//!                           processor(1) { b = g(n); parac_open(&done[1]); }
//!                           processor(0) { parac_pass(&done[0]); parac_pass(&done[1]); c = h(a, b); }
//!                       }
//! ```
//!
//! A process that waits lets the next on its processor start, so even those two need a sluice.

use super::layout::locate;
use super::{Marking, Writer, refuse_races};
use crate::place::Refusal;
use crate::{Edit, Place, Program};
use parac_analysis::processes::Fate;
use parac_ir::markup::Lifetime;
use parac_ir::outline::SourceStatement;
use parac_ir::{Span, Storage, Unit, VarId};
use parac_rules::statements::StatementSchedule;
use std::collections::BTreeSet;

/// The declarations that become `common`.
pub struct Common<'a> {
    unit: &'a Unit,
    marked: &'a [&'a Place],
    /// By function, the names that any schedule may make common.
    names: BTreeSet<(&'a str, &'a str)>,
    /// The offsets in the source at which the word has been put.
    edited: BTreeSet<usize>,
}

impl<'a> Common<'a> {
    pub fn of(
        unit: &'a Unit,
        schedules: &[StatementSchedule<'a>],
        marked: &'a [&'a Place],
    ) -> Self {
        let mut common = Self { unit, marked, names: BTreeSet::new(), edited: BTreeSet::new() };
        for schedule in schedules {
            let declared =
                common.declarations(schedule).into_iter().flatten().flat_map(|it| &it.declares);
            common.names.extend(declared.map(|it| (&schedule.function.name[..], &it.name[..])));
        }
        common
    }

    /// Those of the variables that its processes share. None for a parameter or a loop's own.
    fn declarations(&self, schedule: &StatementSchedule) -> Vec<Option<&'a SourceStatement>> {
        let symbols = &schedule.symbols;
        let objects = schedule.objects().into_iter().filter(|&it| !schedule.is_local(it));
        let objects = objects
            .map(|it| &symbols[it])
            .filter(|it| matches!(it.storage, Storage::Automatic { .. }));
        let names = schedule
            .outputs()
            .into_iter()
            .map(|it| &symbols[it].name)
            .chain(objects.map(|it| &it.name));
        let outline = &self.unit.outlines[&schedule.function.name];
        names.map(|name| declaration(outline, name, schedule.span())).collect()
    }
}

/// The one that a name refers to at the end of a span.
fn declaration<'a>(
    outline: &'a SourceStatement,
    name: &str,
    span: Span,
) -> Option<&'a SourceStatement> {
    let declares = |it: &SourceStatement| it.declares.iter().any(|it| it.name == name);
    let (mut found, mut around) = (None, Some(outline));
    while let Some(statement) = around {
        let earlier = statement
            .parts
            .iter()
            .filter(|it| it.span.end <= span.end && !it.introduces().is_empty());
        found = earlier.rev().find(|it| declares(it)).or(found.filter(|_| !declares(statement)));
        around = statement
            .parts
            .iter()
            .find(|it| it.span.start <= span.start && span.end <= it.span.end);
    }
    found
}

pub(super) fn edits(
    program: &Program,
    schedule: &StatementSchedule,
    &Marking { layout, comment, test, failures }: &Marking,
    common: &mut Common,
) -> Result<Vec<Edit>, Refusal> {
    let (steps, function) = (&schedule.steps, &schedule.function.name[..]);
    refuse_globals(program, schedule)?;
    let is_common = |var: &VarId| common.names.contains(&(function, &schedule.symbols[*var].name));
    refuse_races(
        schedule,
        &(0..schedule.symbols.vars.len() as u32).map(VarId).filter(is_common).collect(),
    )?;
    let mut starts = BTreeSet::new();
    for declaration in common.declarations(schedule) {
        let declaration =
            declaration.ok_or("a parameter or a loop's own variable would have to be common")?;
        let bytes = locate(program, declaration)?;
        let is_listed = |place: &&Place| {
            let lines =
                program.source.line(place.line).start..program.source.line(place.last_line).end;
            let mut words = program.source.tokens_in(lines).iter();
            place.function == function
                && words.any(|word| declaration.declares.iter().any(|it| it.name == word.word))
        };
        if common.marked.iter().any(is_listed)
            || program.tokens.next(declaration.span.start) == "register"
        {
            return Err(
                "a variable that would have to be common is a marked loop's, or a register".into(),
            );
        }
        starts.insert((bytes.start, declaration.span.start));
    }
    let prefix = |at: usize| {
        if starts.iter().any(|it| it.1 == steps[at].statement.span.start) { "common " } else { "" }
    };
    let mut writer = Writer::new(&program.source, layout, comment, prefix);
    writer.line(&if test.is_empty() { "{".to_owned() } else { format!("if ({test}) {{") });
    match failures {
        None => write_processes(&mut writer, schedule, &program.fresh("done")),
        Some(failures) => {
            let block = [format!("parallel({}) {{", schedule.processors)];
            failures
                .write(&mut writer, &block, |at| format!("processor({}) {{", steps[at].processor));
        }
    }
    if !test.is_empty() {
        writer.line("} else {");
        (0..steps.len()).for_each(|at| writer.statement(at));
    }
    writer.line("}");
    let earlier = starts
        .iter()
        .map(|it| it.0)
        .filter(|&it| it < layout.bytes.start && common.edited.insert(it));
    Ok(earlier.map(|it| Edit::insert(it, "common ")).chain([writer.finish()]).collect())
}

fn write_processes(writer: &mut Writer, schedule: &StatementSchedule, done: &str) {
    let steps = &schedule.steps;
    if steps.iter().any(|it| it.waits != 0) {
        writer.line(&format!("common sluice {done}[{}] = {{ 0 }};", steps.len()));
    }
    writer.line(&format!("parallel({}) {{", schedule.processors));
    for (at, step) in steps.iter().enumerate() {
        writer.line(&format!("processor({}) {{", step.processor));
        step.awaited().for_each(|it| writer.line(&format!("parac_pass(&{done}[{it}]);")));
        writer.statement(at);
        if steps.iter().any(|it| it.awaited().any(|it| it == at)) {
            writer.line(&format!("parac_open(&{done}[{at}]);"));
        }
        writer.line("}");
    }
    writer.line("}");
}

/// A process has its own copy of each global that it names.
fn refuse_globals(program: &Program, schedule: &StatementSchedule) -> Result<(), Refusal> {
    let (markup, effects, span) = (program.input.markup, &program.effects, schedule.span());
    let shares_memory = schedule.steps.iter().any(|it| it.shares_memory);
    for access in effects.accesses_from(&(span.start..span.end)) {
        let Some(global) = access.variable().map(|it| &markup[it]) else { continue };
        let may_be_stale = shares_memory && (span.start..span.end).contains(&access.name.start);
        if global.lifetime != Lifetime::Automatic
            && (effects.fate(access) >= Fate::Written || may_be_stale)
        {
            return Err(Refusal::Skipped(format!("`{}` would have to be common", global.name)));
        }
    }
    Ok(())
}
