//! What a PARAC program may not do.

use super::captures::rewritten_meanwhile;
use super::clauses;
use super::effects::{Effects, Fate, Reached};
use super::waiting::counted;
use parac_ir::Diagnostic;
use parac_ir::markup::{Access, Action, Bytes, Construct, ConstructKind, Jump, Lifetime, Root};
use parac_ir::sharing::Sharing;
use std::collections::BTreeSet;

/// Errors of form, after which nothing else can be said.
pub fn misplaced(effects: &Effects) -> Vec<Diagnostic> {
    let markup = effects.markup;
    let mut errors = Vec::new();
    for construct in &markup.constructs {
        match construct.kind {
            ConstructKind::Processor
                if markup.innermost(ConstructKind::Parallel, construct.keyword.start).is_none() =>
            {
                let fix = "put it inside `parallel(n) { … }`, in the same function";
                errors.push(Diagnostic::error(
                    &construct.keyword,
                    "`processor` outside `parallel`",
                    fix,
                ));
            }
            ConstructKind::Lock => {
                errors.extend(construct.operands.iter().filter_map(|it| lock_operand(effects, it)))
            }
            ConstructKind::ParallelFor => {
                errors.extend(uncounted(effects, construct));
                errors.extend(clauses::of_loop(effects, construct));
            }
            ConstructKind::InOrder => errors.extend(clauses::misplaced_block(effects, construct)),
            ConstructKind::InTurn => errors.extend(clauses::misplaced_turn(effects, construct)),
            _ => {}
        }
    }
    errors.extend(markup.jumps.iter().filter_map(|it| stray_jump(effects, it)));
    errors
}

fn lock_operand(effects: &Effects, operand: &Bytes) -> Option<Diagnostic> {
    let mut accesses = effects.markup.accesses_in(operand).iter();
    let Some(access) = accesses.find(|it| it.action == Action::Lock && it.place == *operand) else {
        let message = format!(
            "`lock` on `{}`, which is not a common variable or an element of one",
            effects.words(operand)
        );
        return Some(Diagnostic::error(
            operand,
            message,
            "name the common variable itself, as in `lock(total)`",
        ));
    };
    let variable = &effects.markup[access.variable()?];
    (!variable.is_common).then(|| {
        let name = &variable.name;
        let message = format!("`lock` on `{name}`, which is not common");
        Diagnostic::error(&access.name, message, format!("declare `{name}` as `common`"))
            .note(&variable.declared, "each process has its own copy of this variable")
    })
}

fn uncounted(effects: &Effects, construct: &Construct) -> Option<Diagnostic> {
    let cause = counted(effects, effects.markup.loop_of(construct)).err()?;
    let fix = "write `parallel_for (int i = a; i < b; i++)`, with an integer counter, and a bound and a step that the loop does not change";
    let error =
        Diagnostic::error(&construct.keyword, "this `parallel_for` is not a counted loop", fix);
    Some(match cause {
        Some(write) => {
            error.note(&write.name, format!("its body changes `{}`", effects.words(&write.name)))
        }
        None => error,
    })
}

fn stray_jump(effects: &Effects, jump: &Jump) -> Option<Diagnostic> {
    let markup = effects.markup;
    let word = match effects.words(&jump.word).as_str() {
        "&" => "the address of a label".to_owned(),
        word => format!("`{word}`"),
    };
    let noun = |construct: &Construct| match construct.kind {
        ConstructKind::Processor => "a process".to_owned(),
        kind @ (ConstructKind::InOrder | ConstructKind::InTurn) => {
            format!("an `{}`", kind.keyword())
        }
        kind => format!("a `{}`", kind.keyword()),
    };
    let left =
        markup.around(jump.from).find(|it| it.kind.is_outlined() && !it.body.contains(&jump.to));
    let (construct, message, fix) = match left {
        Some(it) if it.kind == ConstructKind::Processor => (
            it,
            format!("{word} jumps out of a process"),
            "a process ends at its closing brace: `goto` a label just before it, or move its body to a function",
        ),
        Some(it) if it.kind == ConstructKind::InOrder => {
            (it, format!("{word} jumps out of an `in_order`"), "let the block run to its end")
        }
        Some(it) => (
            it,
            format!("{word} jumps out of a `parallel_for`, which must be a counted loop"),
            "use `continue` to skip the rest of an iteration, or a plain `for`",
        ),
        None => {
            let to = Some(jump.to).filter(|&it| it != u32::MAX)?;
            let entered = markup.around(to).find(|it| !it.body.contains(&jump.from))?;
            (
                entered,
                format!("{word} jumps into {}", noun(entered)),
                "move the label out of the block",
            )
        }
    };
    Some(
        Diagnostic::error(&jump.word, message, fix)
            .note(&construct.keyword, "the block starts here"),
    )
}

/// Errors in what the processes share.
pub fn unshared(effects: &Effects, sharing: &Sharing) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut reported = BTreeSet::new();
    for process in effects.constructs(ConstructKind::Processor) {
        let rewritten = rewritten_meanwhile(effects, process);
        for reached in effects.reach(&process.body) {
            for access in effects.markup.accesses_in(&reached.bytes) {
                let Root::Named(id) = access.root else { continue };
                let variable = &effects.markup[id];
                let error = if variable.is_common
                    || variable.is_thread_local
                    || variable.lifetime == Lifetime::Automatic
                {
                    continue;
                } else if effects.writes(access) && access.action != Action::Initialize {
                    global_write(effects, "process", &reached, access)
                } else if let (Some(call), Some(write)) = (reached.through, rewritten.get(&id))
                    && effects.fate(access) > Fate::Untouched
                    && write.action != Action::Initialize
                    && !variable.is_volatile
                {
                    let name = &variable.name;
                    let message = format!(
                        "a process reads the global `{name}` through `{}`, while its creator changes it",
                        call.name
                    );
                    let fix = format!(
                        "pass `{name}` as an argument, since only the process's own block sees its copy, or declare it `common`"
                    );
                    Diagnostic::error(&call.bytes, message, fix)
                        .note(&access.name, "read here")
                        .note(&write.name, "changed here")
                } else {
                    continue;
                };
                if reported.insert((id, error.place.start)) {
                    errors.push(error);
                }
            }
        }
        errors.extend(short_lived_common(effects, sharing, process));
    }
    let blocks = effects.constructs(ConstructKind::InOrder);
    errors.extend(blocks.filter_map(|it| clauses::lost_write(effects, sharing, it)));
    errors.extend(effects.markup.constructs.iter().filter_map(|it| hidden_type(effects, it)));
    errors
}

pub fn global_write(
    effects: &Effects,
    writer: &str,
    reached: &Reached,
    access: &Access,
) -> Diagnostic {
    let variable = &effects.markup[access.variable().expect("it is named")];
    let name = &variable.name;
    let kind = if variable.lifetime == Lifetime::Global { "global" } else { "static variable" };
    let message = format!("a {writer} writes the {kind} `{name}`, which is not common");
    let fix = format!(
        "declare `{name}` as `common` to share it, or use a local variable of the {writer}"
    );
    let error = match reached.through {
        Some(call) => {
            Diagnostic::error(&access.name, format!("{message}, through `{}`", call.name), fix)
                .note(&call.bytes, format!("the {writer} makes this call"))
        }
        None => Diagnostic::error(&access.name, message, fix),
    };
    error.note(&variable.declared, "declared here")
}

/// A `parallel` waits at its closing brace, and the blocks inside it do not.
fn short_lived_common(
    effects: &Effects,
    sharing: &Sharing,
    process: &Construct,
) -> Option<Diagnostic> {
    let (markup, parallel) = (effects.markup, effects.parallel_of(process));
    let inner =
        markup.in_scope(process.keyword.start).filter(|it| parallel.body.contains(&it.scope.start));
    let variables = inner.flat_map(|it| &it.declarators).filter_map(|it| it.variable);
    let used =
        variables.filter(|it| sharing.bodies[&process.keyword.start].captures.contains_key(it));
    let variable =
        used.map(|it| &markup[it]).find(|it| it.is_common && it.lifetime == Lifetime::Automatic)?;
    let message =
        format!("the common variable `{}` may end before a process that uses it", variable.name);
    let fix = "declare it before the `parallel`, or directly inside its braces";
    Some(
        Diagnostic::error(&variable.declared, message, fix)
            .note(&process.keyword, "this process uses it"),
    )
}

/// The extents of such a type could be asked for only by its name.
fn hidden_type(effects: &Effects, construct: &Construct) -> Option<Diagnostic> {
    let (markup, at) = (effects.markup, construct.body.start);
    let declarators = markup.in_scope(at).flat_map(|it| &it.declarators);
    let mut types = declarators.filter(|it| {
        construct.kind.is_outlined() && it.variable.is_none() && !it.extents.is_empty()
    });
    let name =
        &types.find(|it| markup.is_hidden(&effects.words(&it.name), it.name.start, at))?.name;
    let message = format!(
        "another declaration hides the variable-length type `{}` from this block",
        effects.words(name)
    );
    Some(
        Diagnostic::error(&construct.keyword, message, "rename one of the two")
            .note(name, "declared here"),
    )
}
