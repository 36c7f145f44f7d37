//! Marks a loop in OpenMP.
//!
//! ```c
//! for (i = 0; i < n; i++)     =>    #pragma omp parallel for private(j) if (n >= 900)
//!                                   for (i = 0; i < n; i++)
//! ```
//!
//! Where an `if` clause would not give the serial loop back, the original stands in an `else`.

use crate::edit::{indent, indented_copy};
use crate::place::{Candidate, Marking, Refusal};
use crate::tables::Window;
use crate::tail::Tail;
use crate::turns::batches;
use crate::variables::Variables;
use crate::{Edit, Part, Program, comment};
use bstr::ByteSlice;
use parac_ir::clauses::Ownership;
use parac_ir::markup::{Access, Bytes, CallTarget, Class, Direction, Lifetime, starting_in};
use parac_ir::{Errno, Expr, ExprKind, MathFunction, Stmt, StmtKind, Storage, Walk};

/// What OpenMP's threads would not share, block or survive.
const HAZARDS: [(&str, &str); 4] = [
    (
        "the floating-point environment",
        "fesetround fesetenv feupdateenv feholdexcept fetestexcept fetestexceptflag \
     fegetexceptflag fegetenv feenableexcept fesetmode _mm_setcsr _mm_getcsr __builtin_ia32_ldmxcsr __builtin_ia32_stmxcsr",
    ),
    (
        "signals",
        "signal sigaction sigprocmask pthread_sigmask sigwait sigwaitinfo sigtimedwait sigsuspend sigpending \
     signalfd sigset sighold",
    ),
    ("`fork`", "fork _Fork daemon forkpty"),
    ("the end of a thread", "pthread_exit thrd_exit"),
];

const ERRNO_READERS: &str = "__errno_location perror err warn verr vwarn";
/// A thread's stack is 2 MB where the main one has no limit.
const LARGEST_FRAMES: i64 = 1 << 20;
/// The pieces of a loop whose iterations differ. Each claim passes a cache line between threads.
const CLAIMS: u32 = 256;
/// The most iterations whose tails a thread runs in one turn.
pub const LARGEST_BATCH: usize = 1024;

/// What a loop needs besides its pragma.
#[derive(Default)]
struct Additions {
    before: Vec<String>,
    clauses: Vec<String>,
    inside: Vec<Edit>,
    after: Vec<String>,
}

pub fn edits(program: &Program, marking: &Marking, reason: &str) -> Result<Vec<Edit>, Refusal> {
    let Marking { guard, text, .. } = marking;
    refuse_hazards(program, marking)?;
    if let Some(turns) = &marking.turns {
        let mut calls = program.effects.calls_from(marking.candidate.bytes());
        return match errno_is_seen(program) && calls.any(|it| it.target == CallTarget::Library) {
            true => {
                Err("its parts must take turns, and each thread would have its own `errno`".into())
            }
            false => batches::edits(program, marking, turns, reason),
        };
    }
    let mut additions = match (&marking.tail, keeps_errno(program, marking)) {
        (Some(_), true) => {
            return Err("both `errno` and a sum would have to keep their order".into());
        }
        (Some(tail), false) => in_batches(program, marking, tail)?,
        (None, true) => with_errno(program, marking)?,
        (None, false) => Additions::default(),
    };
    add_tables(program, marking, &mut additions)?;
    let mut clauses = data_clauses(program, marking);
    clauses.extend(marking.tail.is_none().then(|| schedule(marking)));
    clauses.extend(additions.clauses);
    let (level, mut lines) = (&text.level, vec![comment::of(reason, &text.indentation)]);
    let keeps_original = guard.is_needed()
        && (!additions.before.is_empty()
            // gcc 12 fails on the size of a variable-length array in a clause.
            || guard.text("").is_some_and(|it| it.contains("sizeof"))
            || clause_is_unsafe(program, marking)
            || is_often_short(program, marking) && text.end().is_ok());
    if !keeps_original {
        let test = guard.text(&format!(" \\\n{level}    "));
        clauses.extend(test.map(|it| format!("if ({it})")));
    }
    let pragma = comment::filled(
        &[vec!["#pragma omp parallel for".into()], clauses].concat(),
        "",
        &format!(" \\\n{level}"),
    );
    if !keeps_original && additions.before.is_empty() {
        lines.push(pragma);
        return Ok(vec![text.put_before(program, &lines, "")]);
    }

    let (source, whole) = (&program.source, text.keyword.start..text.end()?);
    let test = guard.text("\n    ").map(|it| format!("if ({it}) "));
    lines.push(format!("{}{{", test.unwrap_or_default()));
    let inside = |line: &String| format!("{level}{}", line.replace('\n', &format!("\n{level}")));
    lines.extend(additions.before.iter().chain([&pragma]).map(inside));
    let mut edits = vec![text.put_before(program, &lines, level)];
    edits.extend(indent(source, &whole, level).into_iter().chain(additions.inside));
    let newline = format!("\n{}", text.indentation);
    let after: String = additions.after.iter().map(|it| format!("{newline}{level}{it}")).collect();
    let mut parts = vec![Part::Text(format!("{after}{newline}}}"))];
    if keeps_original {
        parts.push(Part::Text(format!(" else {{{newline}{level}")));
        parts.extend(indented_copy(source, &whole, level));
        parts.push(Part::Text(format!("{newline}}}")));
    }
    edits.push(Edit { bytes: whole.end..whole.end, parts });
    Ok(edits)
}

/// Refuses a file that OpenMP's threads would break.
pub fn refuse_file(program: &Program) -> Result<(), Refusal> {
    let markup = program.input.markup;
    for (what, names) in HAZARDS {
        if let Some(name) = program.uses(names) {
            return Err(Refusal::Skipped(format!(
                "the file calls `{name}`, and OpenMP's threads do not allow for {what}"
            )));
        }
    }
    if program.input.options.exact_float_flags
        || program.words_in_use.iter().any(|it| it.starts_with('"') && it.contains("mxcsr"))
    {
        return Err("OpenMP's threads do not allow for the floating-point environment".into());
    }
    if let Some(routine) = markup.routines.iter().find(|it| it.name.starts_with("omp_")) {
        return Err(Refusal::Skipped(format!(
            "the file defines `{}`, which OpenMP needs",
            routine.name
        )));
    }
    Ok(())
}

fn refuse_hazards(program: &Program, marking: &Marking) -> Result<(), Refusal> {
    let candidate = marking.candidate;
    refuse_file(program)?;
    let pragmas = program.tokens.pragmas_in(candidate.bytes().clone());
    let is_known = |words: &[&str]| matches!(words, ["omp" | "parac", ..]);
    let keyword = program.tokens.after(candidate.bytes().start).next().map_or(0, |it| it.1.start);
    if pragmas.iter().any(|it| it.offset < keyword && !is_known(&it.words)) {
        return Err("another pragma stands before it".into());
    }
    let header = program.tokens.words(candidate.counting.init.start..candidate.marked.body.start);
    let words: Vec<_> = header.collect();
    if words.windows(2).any(|it| it == [";", "("])
        || words.first() == Some(&"(")
        || has_narrow_counter(marking, program)
    {
        return Err("OpenMP does not take its header".into());
    }
    if frames(program, marking).is_none_or(|bytes| bytes > LARGEST_FRAMES) {
        return Err("an iteration may need more stack than OpenMP gives a thread".into());
    }
    Ok(())
}

/// OpenMP counts the iterations in the counter's own type.
fn has_narrow_counter(marking: &Marking, program: &Program) -> bool {
    program.input.markup[marking.candidate.counting.counter].layout.bytes.is_some_and(|it| it < 4)
}

/// The bytes of the arrays and structs that an iteration may have on its stack, if they are known.
fn frames(program: &Program, marking: &Marking) -> Option<i64> {
    let (markup, candidate) = (program.input.markup, marking.candidate);
    let callees = program
        .effects
        .calls_from(candidate.bytes())
        .filter(|it| matches!(it.target, CallTarget::Routine(_)));
    let callees: Vec<_> = callees.map(|it| &it.name).collect();
    let functions = program
        .input
        .unit
        .functions
        .iter()
        .filter(|it| it.name == candidate.function.name || callees.contains(&&it.name));
    let objects = functions.flat_map(|function| {
        function.symbols.objects.iter().filter(|object| {
            matches!(object.storage, Storage::Automatic { declared_at }
                if function.name != candidate.function.name || candidate.bytes().contains(&declared_at))
        })
    });
    // The guard keeps each variable-length array below this.
    let unknown = LARGEST_FRAMES / 8;
    let copies = marking
        .independence
        .variables
        .listed
        .keys()
        .map(|&it| markup[it].layout.bytes.or(markup[it].class.is_scalar().then_some(8)));
    objects.map(|it| it.size.or(Some(unknown))).chain(copies).sum()
}

pub fn data_clauses(program: &Program, marking: &Marking) -> Vec<String> {
    let variables = &marking.independence.variables;
    let mut lists = variables.clauses(program);
    lists.remove(&Ownership::Table);
    if variables.keeps_counter {
        let counter = &program.input.markup[marking.candidate.counting.counter];
        lists.entry(Ownership::KeepLast).or_default().insert(0, &counter.name);
    }
    let clause = |(ownership, names): (_, Vec<_>)| match ownership {
        Ownership::Private | Ownership::Table => format!("private({})", names.join(", ")),
        Ownership::KeepLast => format!("lastprivate({})", names.join(", ")),
        Ownership::Reduce(gather) => {
            format!("reduction({}: {})", gather.symbol(), names.join(", "))
        }
    };
    lists.into_iter().map(clause).collect()
}

fn add_tables(
    program: &Program,
    marking: &Marking,
    additions: &mut Additions,
) -> Result<(), Refusal> {
    let listed = marking.independence.variables.listed.iter();
    for (&id, _) in listed.filter(|it| *it.1 == Ownership::Table) {
        let mut name = program.input.markup[id].name.clone();
        if program.input.markup[id].class != Class::Aggregate {
            let window = Window::of(program, marking, id)?;
            additions.before.push(window.declaration);
            additions.inside.splice(..0, window.edits);
            additions.after.extend(window.merge);
            name = window.name;
        }
        additions.clauses.push(format!("reduction(+: {name})"));
    }
    Ok(())
}

/// Equal shares keep neighbours in one cache. Iterations that differ are claimed in pieces.
fn schedule(marking: &Marking) -> String {
    let normal = marking.candidate.normal;
    let mut varying = normal.body.vars_assigned();
    varying.insert(normal.counter);
    let varies = |it: &Expr| !it.vars_read().is_disjoint(&varying);
    let is_uneven = normal.body.any_expr(Expr::is_pure_call)
        || normal.body.any_stmt(|stmt| match &stmt.kind {
            StmtKind::Loop(_) | StmtKind::Break => true,
            StmtKind::For(it) => varies(&(it.to.clone() - it.from.clone())),
            StmtKind::If { condition, .. } => varies(condition) && stmt.any_stmt(Stmt::is_loop),
            _ => false,
        });
    match marking.guard.trips.as_ref().filter(|it| !it.contains("sizeof")) {
        _ if !is_uneven => "schedule(static)".into(),
        // A chunk must be positive even with no iteration, and gcc 12 takes no `sizeof` here.
        Some(trips) => format!("schedule(dynamic, {trips} > {CLAIMS} ? {trips} / {CLAIMS} : 1)"),
        None => "schedule(guided)".into(),
    }
}

/// On one thread, OpenMP still evaluates the bound once and in the counter's type, makes copies
/// that no pointer reaches, and leaves the last values open if there is no iteration.
fn clause_is_unsafe(program: &Program, marking: &Marking) -> bool {
    let (markup, candidate, variables) =
        (program.input.markup, marking.candidate, &marking.independence.variables);
    let is_plain = |id| {
        markup[id].lifetime == Lifetime::Automatic
            && markup[id].class.is_scalar()
            && !program.effects.address_taken.contains(&id)
    };
    let limits = [&candidate.counting.bound].into_iter().chain(&candidate.counting.step);
    let mut limits = limits.flat_map(|it| program.effects.accesses_from(it)).map(Access::variable);
    let mut copies = variables.listed.keys().chain([&candidate.counting.counter]);
    needs_iterations(marking.candidate, variables)
        || marking.guard.needs_original
        || variables.listed.values().any(|it| *it == Ownership::Table)
        || marking.guard.is_for_safety
            && !(limits.all(|it| it.is_some_and(is_plain)) && copies.all(|&it| is_plain(it)))
}

/// Whether OpenMP's loop differs from C's where that one has no iteration.
pub fn needs_iterations(candidate: &Candidate, variables: &Variables) -> bool {
    let counter = candidate.source.step.vars_assigned();
    let converts = |it: &Expr| matches!(&it.kind, ExprKind::Cast(inner) if counter.is_empty() || !inner.vars_read().is_disjoint(&counter));
    variables.keeps_counter
        || variables.listed.values().any(|it| *it == Ownership::KeepLast)
        || !variables.carried.is_empty()
        || candidate.source.condition.operands().into_iter().any(converts)
}

/// A team of one thread costs too much for a single loop that may be entered many times.
fn is_often_short(program: &Program, marking: &Marking) -> bool {
    let (markup, candidate) = (program.input.markup, marking.candidate);
    let earlier = starting_in(&markup.loops, &markup.leading_to(candidate.bytes().start), |it| {
        it.bytes.start
    });
    let is_repeated = earlier.iter().any(|it| it.bytes.contains(&candidate.bytes().start));
    let is_single = !candidate.normal.body.any_stmt(Stmt::is_loop);
    is_single && (is_repeated || candidate.function.name != "main")
}

/// Whether the loop may set `errno`, and some code may read it.
fn keeps_errno(program: &Program, marking: &Marking) -> bool {
    may_set_errno(program, marking.candidate.bytes()) && errno_is_seen(program)
}

pub fn may_set_errno(program: &Program, bytes: &Bytes) -> bool {
    let sets = |name: &str| MathFunction::named(name).is_some_and(|it| it.errno == Errno::MaySet);
    program.effects.calls_from(bytes).any(|it| sets(&it.name))
}

pub fn errno_is_seen(program: &Program) -> bool {
    let markup = program.input.markup;
    let is_seen_elsewhere = !markup.routines.iter().any(|it| it.name == "main")
        || markup.calls.iter().any(|it| it.target == CallTarget::Unseen);
    let is_printed = program.words_in_use.iter().any(|it| it.starts_with('"') && it.contains("%m"));
    is_seen_elsewhere || is_printed || program.uses(ERRNO_READERS).is_some()
}

fn with_errno(program: &Program, marking: &Marking) -> Result<Additions, Refusal> {
    let (text, last) = (&marking.text, program.fresh("last_errno"));
    let newline = format!("\n{}{}", text.indentation, text.level);
    let closing =
        format!(" while (0);{newline}{}if (errno) {last} = errno;{newline}}}", text.level);
    Ok(Additions {
        before: vec![format!("int {last} = errno;")],
        clauses: vec![format!("firstprivate({last})"), format!("lastprivate(conditional: {last})")],
        inside: vec![
            Edit::insert(text.header_end, " { errno = 0; do "),
            Edit::insert(text.end()?, closing),
        ],
        after: vec![format!("errno = {last};")],
    })
}

/// A turn in an `ordered` block for each iteration would cost more than the iteration. So a thread
/// saves what the tails need, and runs them all at the end of its chunk.
fn in_batches(program: &Program, marking: &Marking, tail: &Tail) -> Result<Additions, Refusal> {
    let Marking { candidate, guard, text, .. } = marking;
    let jumps =
        starting_in(&program.input.markup.jumps, &candidate.marked.body, |it| it.word.start);
    let statement = program.tokens.after(candidate.marked.body.start).next().map(|it| it.1.start);
    if jumps.iter().any(|it| Some(it.to) == statement) {
        return Err("a `continue` would skip the part that keeps its order".into());
    }
    let next =
        next_test(program, marking).ok_or("its step is not a number, or a macro hides its test")?;
    let [batch, held, at] = ["batch", "held", "at"].map(|it| program.fresh(it));
    let saved = |name: &str| program.fresh(&format!("saved_{name}"));
    let (level, trips) =
        (&text.level, guard.trips.as_ref().ok_or("its length has no name before it")?);
    let mut additions = Additions::default();
    additions.before.push(format!("long {batch} = {trips} / 64 + 1, {held} = 0;"));
    additions.before.extend(
        tail.inputs.iter().map(|(name, ty)| format!("{ty} {}[{LARGEST_BATCH}];", saved(name))),
    );
    additions.before.push(format!("if ({batch} > {LARGEST_BATCH}) {batch} = {LARGEST_BATCH};"));
    additions.clauses = vec![
        "ordered".into(),
        format!("schedule(dynamic, {batch})"),
        format!("firstprivate({held})"),
    ];
    additions.clauses.extend(tail.inputs.iter().map(|it| format!("private({})", saved(&it.0))));

    let mut open: Vec<_> =
        tail.inputs.iter().map(|(name, _)| format!("{}[{held}] = {name};", saved(name))).collect();
    open.push(format!("if (++{held} == {batch} || !({next})) {{"));
    open.push(format!("{level}long {at};"));
    open.push(format!("{level}#pragma omp ordered"));
    open.push(format!("{level}for ({at} = 0; {at} < {held}; {at}++) {{"));
    open.extend(
        tail.inputs
            .iter()
            .map(|(name, ty)| format!("{level}{level}{ty} {name} = {}[{at}];", saved(name))),
    );
    let close = format!("{level}}}\n{level}{held} = 0;\n}}");
    let needs_braces = program.tokens.next(candidate.marked.body.start) != "{";
    let mut braces = needs_braces.then(|| text.braces(level)).transpose()?.into_iter().flatten();
    additions.inside.extend(braces.next());
    additions.inside.extend(tail.wrap(
        program,
        level,
        [&open.join("\n"), &close],
        &level.repeat(2),
    ));
    additions.inside.extend(braces);
    Ok(additions)
}

/// The loop's test, for the iteration after this one.
fn next_test(program: &Program, marking: &Marking) -> Option<String> {
    let (source, counting, test) =
        (&program.source, marking.candidate.counting, &marking.text.test);
    let counter = &program.input.markup[counting.counter].name;
    let step = counting.step.as_ref().map_or(Some(1), |it| {
        program
            .effects
            .words(it)
            .parse::<u32>()
            .ok()
            .filter(|_| !program.effects.words(it).starts_with('0'))
    })?;
    let tokens = source.tokens_in(test.clone());
    let (first, last) = (tokens.first()?, tokens.last()?);
    let own = [first, last].into_iter().find(|it| it.word == *counter)?;
    (tokens.iter().filter(|it| it.word == *counter).count() == 1).then_some(())?;
    let sign = if counting.direction == Direction::Up { '+' } else { '-' };
    let (before, after) = (
        &source.text[first.bytes.start..own.bytes.end],
        &source.text[own.bytes.end..last.bytes.end],
    );
    Some(
        format!("{} {sign} {step}{}", before.to_str().ok()?, after.to_str().ok()?)
            .replace('\r', ""),
    )
}
