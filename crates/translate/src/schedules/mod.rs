//! The schedules of statements that the rules find, as places of the user's file.

mod failures;
mod layout;
mod processes;
mod tasks;

pub use failures::definitions;
pub use layout::has_const_members;

use crate::edit::indented_copy;
use crate::openmp::{errno_is_seen, refuse_file};
use crate::place::Refusal;
use crate::source::Source;
use crate::{Edit, Kind, Part, Place, Program, Target, Verdict, comment, prologue};
use failures::{Failures, Notices};
use layout::Layout;
use parac_analysis::liveness::Live;
use parac_analysis::origins::Origins;
use parac_analysis::statements::{Callees, Cycles, with_failures_cut};
use parac_ir::markup::CallTarget;
use parac_ir::{BinaryOp, Checks, Expr, ExprKind, Function, Origin, Span, Stmt, Walk};
use parac_rules::statements::{StatementSchedule, Survey};

const REASON: &str = "Parallel: statements that share no written data run at the same time.";
/// The cycles that pay for starting threads, which a schedule may be the first to need.
const LEAST_CYCLES: f64 = 1_000_000.0;

pub fn places(program: &Program, target: Target, loops: &[Place]) -> Vec<Place> {
    let marked = Vec::from_iter(loops.iter().filter(|it| it.is_marked()));
    let has_threads = |function: &Function, span: Span| {
        marked.iter().any(|it| it.function == function.name && it.line == span.line)
    };
    let (unit, mut rewritten) =
        (&parac_normalize::with_known_calls(program.input.unit), Vec::new());
    for function in &unit.functions {
        function.body.each_stmt(&mut |it: &Stmt| {
            rewritten.extend((it.is_loop() && has_threads(function, it.span)).then_some(it.span));
        });
    }
    let origins = &Origins::new(program.input.unit, program.input.options);
    let (cut, rewritten) = (with_failures_cut(unit), &rewritten[..]);
    let [schedules, mut failing] = [unit, &cut].map(|callees| {
        let callees = Callees::new(callees, program.input.options);
        Survey { unit, callees, origins, has_threads: &has_threads, rewritten }.schedules()
    });
    failing.retain(may_fail);
    // One that holds failures may hold a smaller one without, which is the second choice.
    failing.extend(schedules);
    let schedules = failing;
    let all = Vec::from_iter(schedules.iter().map(|it| it.span().start..it.span().end));
    let (mut common, mut notices) =
        (processes::Common::of(unit, &schedules, &marked), Notices::default());
    let mut places = Vec::<Place>::new();
    for (schedule, bytes) in schedules.iter().zip(all.iter().cloned()) {
        let overlaps =
            |it: &Place| it.is_marked() && it.bytes.start < bytes.end && bytes.start < it.bytes.end;
        let Some(test) = test(program, schedule).filter(|_| !places.iter().any(overlaps)) else {
            continue;
        };
        let reason = match may_fail(schedule) {
            true => format!("{REASON} Each waits for the checks of those before it."),
            false => REASON.to_owned(),
        };
        let (span, mut line) = (schedule.span(), schedule.span().line);
        let mut edits = || {
            refuse_hazards(program, schedule, target)?;
            let (layout, mut noticed) = (Layout::of(program, schedule)?, notices.clone());
            let failures = may_fail(schedule)
                .then(|| Failures::of(program, schedule, target, (loops, &all), &mut noticed))
                .transpose()?;
            let comment = &comment::of(&reason, &layout.indentation);
            let marking =
                Marking { layout: &layout, comment, test: &test, failures: failures.as_ref() };
            let mut edits = match target {
                Target::Parac => processes::edits(program, schedule, &marking, &mut common)?,
                Target::OpenMp => tasks::edits(program, schedule, &marking)?,
            };
            (notices, line) = (noticed, program.source.line_of(edits[0].bytes.start));
            edits.extend(failures.into_iter().flat_map(|it| it.edits_outside(&layout.bytes)));
            edits.sort_by_key(|it| (it.bytes.start, it.bytes.end));
            Ok::<_, Refusal>(edits)
        };
        let verdict = match edits() {
            Ok(edits) => Verdict::Parallel { reason, edits },
            Err(refusal) => refusal.into(),
        };
        let (file, function) =
            (unit.files[span.file.0 as usize].clone(), schedule.function.name.clone());
        places.push(Place {
            kind: Kind::Statements,
            bytes,
            file,
            line,
            last_line: span.last_line,
            function,
            verdict,
        });
    }
    places.sort_by_key(|it| it.bytes.start);
    places
}

/// What both writers put around the statements.
struct Marking<'a> {
    layout: &'a Layout,
    comment: &'a str,
    /// Empty if the schedule always pays.
    test: &'a str,
    failures: Option<&'a Failures>,
}

fn may_fail(schedule: &StatementSchedule) -> bool {
    schedule.steps.iter().any(|it| it.checks != Checks::None)
}

fn refuse_hazards(
    program: &Program,
    schedule: &StatementSchedule,
    target: Target,
) -> Result<(), Refusal> {
    if may_fail(schedule) && prologue::start_of_functions(program).is_none() {
        return Err("one may end the program, and a macro makes the file's first function".into());
    }
    let (span, is_ordered) =
        (schedule.span(), schedule.steps.iter().any(|it| it.footprint.is_ordered));
    if target == Target::OpenMp
        || is_ordered
        || may_fail(schedule)
        || program.uses("feenableexcept").is_some()
    {
        refuse_file(program)?;
    }
    let mut calls = program.effects.calls_from(&(span.start..span.end));
    // The steps of one that may fail hand `errno` on.
    if !may_fail(schedule)
        && errno_is_seen(program)
        && calls.any(|it| it.target == CallTarget::Library)
    {
        return Err("the statements may set `errno`, and each would have its own".into());
    }
    program.refuse_macros("common sluice parallel processor task single shared private depend")
}

/// A translation has one copy of each of these variables, so no two statements may meet in one.
fn refuse_races(schedule: &StatementSchedule, shared: &Live) -> Result<(), Refusal> {
    let uses = |it: &parac_rules::statements::Step| {
        (&it.block.vars_read() & shared, &it.block.vars_assigned() & shared)
    };
    let uses: Vec<_> = schedule.steps.iter().map(uses).collect();
    for (step, (at, (reads, sets))) in schedule.steps.iter().zip(uses.iter().enumerate()) {
        for (read, set) in (0..at).filter(|&it| !step.follows(it)).map(|it| &uses[it]) {
            if let Some(&var) = (&(sets & &(read | set)) | &(reads & set)).first() {
                let name = &schedule.symbols[var].name;
                return Err(Refusal::Skipped(format!(
                    "two statements use `{name}`; give each its own"
                )));
            }
        }
    }
    Ok(())
}

/// Empty if the schedule always pays, and None if it never does.
fn test(program: &Program, schedule: &StatementSchedule) -> Option<String> {
    let mut terms = Vec::new();
    for cycles in schedule.pairs().first()?.iter().filter(|_| !program.input.options.force) {
        terms.extend(term(program, schedule, cycles)?);
    }
    terms.dedup();
    Some(terms.join(" && "))
}

fn term(
    program: &Program,
    schedule: &StatementSchedule,
    cycles: &Cycles,
) -> Option<Option<String>> {
    let (each, sizes) = *cycles.terms().first()?;
    if sizes.is_empty() {
        return (each >= LEAST_CYCLES).then_some(None);
    }
    let factors: Option<Vec<_>> = sizes.iter().map(|it| spell(program, schedule, it)).collect();
    Some(Some(format!("{} >= {}", factors?.join(" * "), (LEAST_CYCLES / each).ceil())))
}

fn spell(program: &Program, schedule: &StatementSchedule, size: &Expr) -> Option<String> {
    let own = &schedule.function.symbols;
    Some(match &size.kind {
        ExprKind::Int(value) => value.to_string(),
        ExprKind::Var(var) if own[*var].origin == Origin::Declared => {
            format!("(double){}", own[*var].name)
        }
        ExprKind::Load(address) if let ExprKind::Address(object) = address.kind => {
            let name = &own.objects.get(object.0 as usize)?.name;
            let mut namesakes = program.input.markup.variables.iter().filter(|it| it.name == *name);
            namesakes.all(|it| it.class.is_scalar()).then(|| format!("(double){name}"))?
        }
        ExprKind::Binary(op, a, b) => {
            let symbol = match op {
                BinaryOp::Add => '+',
                BinaryOp::Sub => '-',
                BinaryOp::Mul => '*',
                _ => '/',
            };
            format!("({} {symbol} {})", spell(program, schedule, a)?, spell(program, schedule, b)?)
        }
        _ => return None,
    })
}

/// The text that takes the place of a schedule's statements, line by line.
struct Writer<'a> {
    source: &'a Source<'a>,
    layout: &'a Layout,
    parts: Vec<Part>,
    depth: usize,
}

impl<'a> Writer<'a> {
    /// Starts with the comment and the declarations, each after its prefix.
    fn new(
        source: &'a Source<'a>,
        layout: &'a Layout,
        comment: &str,
        prefix: impl Fn(usize) -> &'static str,
    ) -> Self {
        let comment = comment.replace('\n', &format!("\n{}", layout.indentation));
        let start = if source.starts_line(layout.bytes.start) { "" } else { "\n" };
        let mut writer =
            Self { source, layout, parts: vec![Part::Text(format!("{start}{comment}"))], depth: 0 };
        for (at, piece) in layout.pieces.iter().enumerate() {
            if let Some(declaration) = &piece.declaration {
                writer.line(prefix(at));
                writer.parts.extend([Part::Copy(declaration.clone()), Part::Text(";".into())]);
            }
        }
        writer
    }

    fn margin(&self) -> String {
        self.layout.level.repeat(self.depth)
    }

    /// A brace at its end or its start moves the margin.
    fn line(&mut self, text: &str) {
        self.depth -= usize::from(text.starts_with('}'));
        self.parts.push(Part::Text(format!(
            "\n{}{}{text}",
            self.layout.indentation,
            self.margin()
        )));
        self.depth += usize::from(text.ends_with('{'));
    }

    /// The work of a statement, with its comments.
    fn statement(&mut self, at: usize) {
        self.statement_with(at, &[]);
    }

    /// The same with those of some insertions that lie in it.
    fn statement_with(&mut self, at: usize, insertions: &[Edit]) {
        let (piece, margin) = (&self.layout.pieces[at], self.margin());
        for bytes in piece.comments.iter().chain(&piece.work) {
            self.line("");
            let mut own =
                Vec::from_iter(insertions.iter().filter(|it| bytes.contains(&it.bytes.start)));
            own.sort_by_key(|it| it.bytes.start);
            let mut from = bytes.start;
            for edit in own {
                self.parts.extend(indented_copy(self.source, &(from..edit.bytes.start), &margin));
                self.parts.extend(edit.parts.iter().map(|part| match part {
                    Part::Text(text) => Part::Text(text.replace('\n', &format!("\n{margin}"))),
                    copy => copy.clone(),
                }));
                from = edit.bytes.start;
            }
            self.parts.extend(indented_copy(self.source, &(from..bytes.end), &margin));
        }
    }

    fn finish(self) -> Edit {
        Edit { bytes: self.layout.bytes.clone(), parts: self.parts }
    }
}
