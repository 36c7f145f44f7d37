//! Writes the goals of a recursion.
//!
//! ```c
//! sort(a, lo, mid);           if (…) { spawn sort(a, lo, mid); sort(a, mid, hi); join; }
//! sort(a, mid, hi);     =>    else { sort(a, lo, mid); sort(a, mid, hi); }
//! ```
//!
//! OpenMP's tasks are not lazy. So the outermost call starts a team, and hands down a share of tasks.

use super::board::Board;
use super::shape::{Run, Shape, Summation, bytes};
use super::test::{LONGEST_BOARD, Test};
use super::{IN_MACRO, Subject};
use crate::edit::indent;
use crate::lines::Lines;
use crate::place::Refusal;
use crate::program::SpelledCall;
use crate::{Edit, Target, comment};
use parac_front::is_identifier;
use parac_ir::markup::{Access, Bytes, Call, Lifetime};
use parac_ir::{Callee, ExprKind, Passing, Scalar, Storage, Walk};
use std::collections::BTreeSet;
use std::ops::Range;

/// What an OpenMP file with a recursion needs at its top.
pub const SHARES: &str = include_str!("shares.c");
/// The tasks for each thread, where the size of a call is unknown.
const TASKS_PER_THREAD: u32 = 64;
/// The goals of one run of a loop. Further calls are made in place.
const MOST_GOALS: u32 = 32;
/// What a loop's calls are taken to be, when they divide a share.
const USUAL_CALLS: usize = 8;

struct Writer<'a> {
    subject: &'a Subject<'a>,
    target: Target,
    test: &'a Test,
    /// The thread-local variable that holds the share.
    share: String,
    /// How many variables have been declared for results.
    results: usize,
    edits: Vec<Edit>,
}

pub fn edits(
    subject: &Subject,
    target: Target,
    shapes: &[Shape],
    test: &Test,
) -> Result<Vec<Edit>, Refusal> {
    let share = subject.program.fresh(&format!("{}_share", subject.function.name));
    let mut writer = Writer { subject, target, test, share, results: 0, edits: Vec::new() };
    if target == Target::OpenMp {
        writer.team().ok_or(IN_MACRO)?;
    }
    for shape in shapes {
        let written = match shape {
            Shape::Run(run) => writer.run(run),
            Shape::Sum(sum) => writer.summation(sum),
        };
        written.ok_or(IN_MACRO)?;
    }
    writer.edits.sort_by_key(|it| (it.bytes.start, it.bytes.end));
    Ok(writer.edits)
}

impl Subject<'_> {
    /// None unless the function returns a number.
    pub(super) fn result(&self) -> Option<Scalar> {
        let mut found = None;
        self.function.body.each_expr(&mut |it| {
            if matches!(&it.kind, ExprKind::Call(Callee::Function(name), _) if *name == self.function.name) {
                found = Some(it.ty.scalar);
            }
        });
        let gives_struct = self.function.passing.iter().flatten().any(|it| *it == Passing::Result);
        found.filter(|it| !gives_struct && !matches!(it, Scalar::Ptr | Scalar::Void))
    }

    fn own_call(&self) -> String {
        let names = Vec::from_iter(self.plan.parameters.iter().map(|it| it.0.as_str()));
        format!("{}({})", self.function.name, names.join(", "))
    }

    /// The declaration of a variable for its result. None if its header has more than a type.
    fn declare_result(&self, name: &str) -> Option<String> {
        let (program, routine) = (self.program, self.routine);
        let header = program.tokens.words(routine.bytes.start..routine.body.start);
        let mut words = Vec::from_iter(header.take_while(|it| *it != routine.name));
        words.retain(|it| {
            !matches!(*it, "static" | "extern" | "inline" | "__inline" | "__inline__")
        });
        let qualified = words.iter().rposition(|it| *it == "*").unwrap_or(0);
        let is_plain = words.iter().all(|it| is_identifier(it) || *it == "*");
        (is_plain && !words[qualified..].contains(&"const") && !words.is_empty()).then_some(())?;
        Some(format!("{} {name};", words.join(" ")).replace("* ", "*"))
    }
}

impl Writer<'_> {
    /// The bytes in the source of some statements that hold no directive and no `assert`.
    fn locate(&self, bytes: &Bytes) -> Option<Range<usize>> {
        let program = self.subject.program;
        let found = program.locate(bytes.start)?.bytes.start..program.locate_end(bytes.end)?;
        let lines = program.source.line_of(found.start)..=program.source.line_of(found.end);
        (program.source.directives_in(found.clone()).is_empty() && !program.shows_number(lines))
            .then_some(found)
    }

    fn condition(&self, lines: &Lines) -> String {
        let has_share = (self.target == Target::OpenMp).then(|| format!("{} > 1", self.share));
        let terms = has_share.into_iter().chain(self.test.terms.iter().cloned());
        comment::filled(&Vec::from_iter(terms), " &&", &format!("\n{}", lines.level))
    }

    /// The outermost call starts the threads, and calls the function again on one of them.
    fn team(&mut self) -> Option<()> {
        let (subject, share) = (self.subject, &self.share);
        let (program, body) = (subject.program, &subject.routine.body);
        let first = program.lead_in(subject.routine)?;
        let brace = program.locate(body.start)?.bytes.end;
        let next = program.source.tokens_in(brace..program.source.text.len()).first()?;
        let mut lines = Lines::at(&program.source, next.bytes.start);
        let (call, result) = (subject.own_call(), program.fresh("result"));
        let terms = self.test.terms.iter().filter(|_| self.test.knows_size).cloned();
        let terms = Vec::from_iter([format!("!{share}")].into_iter().chain(terms));
        lines.push("");
        lines.push(format!(
            "if ({}) {{",
            comment::filled(&terms, " &&", &format!("\n{}", lines.level))
        ));
        let (statement, leave) = match subject.plan.returns_value {
            true => {
                lines.push(subject.declare_result(&result)?);
                (format!("{result} = {call}"), format!("return {result};"))
            }
            false => (call, "return;".to_owned()),
        };
        let start = |lines: &mut Lines, tasks: &str| {
            lines.push("#pragma omp parallel");
            lines.push("#pragma omp single");
            lines.push(format!("WITH_SHARE({share}, {tasks}, {statement});"));
        };
        if self.test.knows_size {
            start(&mut lines, "2");
        } else {
            lines.push("if (team_may_pay()) {");
            start(&mut lines, &format!("{TASKS_PER_THREAD} * omp_get_max_threads()"));
            lines.push("team_has_ended();");
            lines.push("} else {");
            lines.push(format!("WITH_SHARE({share}, 1, {statement});"));
            lines.push("}");
        }
        lines.push(leave);
        lines.push("}");
        self.edits.push(Edit::insert(first, format!("\nstatic __thread int {share};\n")));
        self.edits.push(Edit::insert(brace, lines.text()));
        Some(())
    }

    /// Starts the goals of some calls. Gives what the statement of each becomes.
    fn divide_share(&self, lines: &mut Lines, calls: usize) -> impl Fn(&str) -> String + use<> {
        let (share, part) = (self.share.clone(), self.subject.program.fresh("share"));
        let (target, knows_size) = (self.target, self.test.knows_size);
        if target == Target::OpenMp && !knows_size {
            lines.push(format!("int {part} = ({share} + {}) / {calls};", calls - 1));
        }
        move |statement| match target {
            Target::Parac => format!("{statement};"),
            Target::OpenMp if knows_size => format!("WITH_SHARE({share}, 2, {statement});"),
            Target::OpenMp => format!("WITH_SHARE({share}, {part}, {statement});"),
        }
    }

    /// A task has copies of the function's variables, but for its results and what has an address.
    fn spawn(&self, lines: &mut Lines, call: &Call, results: &[&str], statement: &str) {
        if self.target == Target::Parac {
            return lines.push(format!("spawn {statement}"));
        }
        let program = self.subject.program;
        let markup = program.input.markup;
        let named = markup.accesses_in(&call.bytes).iter().filter_map(Access::variable);
        let lent = named.filter(|it| {
            markup[*it].lifetime == Lifetime::Automatic
                && program.effects.address_taken.contains(it)
        });
        let shared = lent.map(|it| markup[it].name.as_str()).chain(results.iter().copied());
        let shared = Vec::from_iter(BTreeSet::from_iter(shared)).join(", ");
        let clause = if shared.is_empty() { shared } else { format!(" shared({shared})") };
        lines.push(format!("#pragma omp task{clause}"));
        lines.push(statement);
    }

    fn join(&self) -> &'static str {
        if self.target == Target::Parac { "join;" } else { "#pragma omp taskwait" }
    }

    /// Whether the tasks may go on until the team ends, since nothing follows them in any call.
    /// A thread that waits would take only its own call's tasks.
    fn is_last(&self, run: &Run) -> bool {
        let Subject { program, function, routine, plan } = self.subject;
        let end = run.statements[run.statements.len() - 1].span.end;
        let calls = program.input.markup.calls_in(&routine.body).iter();
        self.target == Target::OpenMp
            && self.test.knows_size
            && !plan.returns_value
            && calls.filter(|it| it.name == function.name).count() == run.calls.len()
            && program.tokens.words(end..routine.body.end).all(|it| it == "}")
            && !function
                .symbols
                .objects
                .iter()
                .any(|it| matches!(it.storage, Storage::Automatic { .. }))
    }

    fn run(&mut self, run: &Run) -> Option<()> {
        let program = self.subject.program;
        let whole =
            self.locate(&(run.statements[0].span.start..run.statements.last()?.span.end))?;
        let spelled: Vec<SpelledCall> =
            run.calls.iter().map(|it| program.spelled_call(it)).collect::<Option<_>>()?;
        let uses_results = run.uses_results();
        let results = (self.results + 1..=self.results + spelled.len()).filter(|_| uses_results);
        let results = Vec::from_iter(results.map(|it| program.fresh(&format!("result{it}"))));
        self.results += results.len();
        let statements = spelled.iter().enumerate().map(|(at, call)| match results.get(at) {
            Some(result) => format!("{result} = {}", call.text),
            None => call.text.clone(),
        });
        let statements = Vec::from_iter(statements);

        let mut lines = Lines::at(&program.source, whole.start);
        lines.push(comment::of(&self.subject.reason(), &lines.indentation));
        if uses_results {
            if !run.is_in_block {
                lines.push("{");
            }
            for result in &results {
                lines.push(self.subject.declare_result(result)?);
            }
        }
        let condition = self.condition(&lines);
        let has_test = !condition.is_empty();
        if has_test {
            lines.push(format!("if ({condition}) {{"));
        } else if !uses_results {
            lines.push("{");
        }
        let shared = self.divide_share(&mut lines, statements.len());
        let (last, others) = statements.split_last()?;
        for (at, statement) in others.iter().enumerate() {
            let result = Vec::from_iter(results.get(at).map(String::as_str));
            self.spawn(&mut lines, run.calls[at], &result, &shared(statement));
        }
        lines.push(shared(last));
        if !self.is_last(run) {
            lines.push(self.join());
        }
        if !uses_results && !has_test {
            lines.push("}");
            self.edits.push(Edit::replace(whole, lines.text()));
            return Some(());
        }
        if has_test {
            lines.push("} else {");
        }
        if uses_results && has_test {
            statements.iter().for_each(|it| lines.push(format!("{it};")));
            lines.push("}");
        }
        let is_replaced = |at: usize| {
            uses_results
                && spelled.iter().any(|it| (it.bytes.start + 1..it.bytes.end).contains(&at))
        };
        let around = lines.around(&program.source, &whole).into_iter();
        self.edits.extend(around.filter(|it| !is_replaced(it.bytes.start)));
        let replace = |(call, result): (SpelledCall, String)| Edit::replace(call.bytes, result);
        self.edits.extend(spelled.into_iter().zip(results).map(replace));
        Some(())
    }

    fn summation(&mut self, sum: &Summation) -> Option<()> {
        let program = self.subject.program;
        let whole = self.locate(&bytes(sum.around))?;
        let (statement, mut call) =
            (self.locate(&bytes(sum.statement))?, program.spelled_call(sum.call)?);
        let [goals, results, boards] = ["goals", "results", "boards"].map(|it| program.fresh(it));
        let total = &program.input.markup[sum.sum].name;

        let mut outer = Lines::at(&program.source, whole.start);
        outer.push(comment::of(&self.subject.reason(), &outer.indentation));
        outer.push("{");
        outer.push(self.subject.declare_result(&format!("{results}[{MOST_GOALS}]"))?);
        let mut condition = self.condition(&outer);
        // On the stack they would make every frame large.
        if let Some(Board { element, .. }) = sum.board {
            let room = format!("__builtin_malloc({MOST_GOALS} * sizeof *{boards})");
            let level = &outer.level;
            outer.push(format!(
                "{element} (*{boards})[{LONGEST_BOARD}] =\n{level}{condition}\n{level}? {room} : 0;"
            ));
            condition.clone_from(&boards);
        }
        outer.push(format!("int {goals} = 0;"));
        outer.push("");

        let mut inner = Lines::at(&program.source, statement.start);
        inner.indentation += &outer.level;
        let and = if condition.is_empty() { "" } else { " && " };
        inner.push(format!("if ({condition}{and}{goals} < {MOST_GOALS}) {{"));
        let shared = self.divide_share(&mut inner, USUAL_CALLS);
        let original = format!("{total} += {};", call.text);
        if let Some(board) = sum.board {
            let copy = format!("{boards}[{goals}]");
            let name = std::mem::replace(call.arguments.get_mut(board.position)?, copy.clone());
            inner.push(format!(
                "__builtin_memcpy({copy}, {name}, ({} + 1) * sizeof **{boards});",
                board.depth
            ));
        }
        let goal = format!("{results}[{goals}] = {}({})", sum.call.name, call.arguments.join(", "));
        self.spawn(&mut inner, sum.call, &[&results], &shared(&goal));
        inner.push(format!("{goals}++;"));
        inner.push("} else {");
        inner.push(original);
        inner.push("}");

        let is_kept = |it: &Edit| !(statement.start + 1..statement.end).contains(&it.bytes.start);
        self.edits.push(Edit::insert(whole.start, outer.take()));
        self.edits
            .extend(indent(&program.source, &whole, &outer.level).into_iter().filter(is_kept));
        self.edits.push(Edit::replace(statement, inner.text()));
        outer.push("");
        if self.target == Target::OpenMp {
            outer.push(format!("if ({goals}) {{"));
            outer.push(self.join());
            outer.push("}");
        } else {
            outer.push(self.join());
        }
        outer.push(format!("while ({goals}) {total} += {results}[--{goals}];"));
        if sum.board.is_some() {
            outer.push(format!("if ({boards}) __builtin_free({boards});"));
        }
        outer.push("}");
        self.edits.push(Edit::insert(whole.end, outer.text()));
        Some(())
    }
}
