//! Warnings: races that are sure to happen, and calls that could hide one.

use super::effects::{Effects, Reached};
use super::waiting::may_spin;
use parac_ir::Diagnostic;
use parac_ir::markup::{Access, Action, Bytes, CallTarget, Construct, ConstructKind};
use parac_ir::markup::{Lifetime, starting_in};
use parac_ir::sharing::Sharing;
use std::collections::BTreeSet;

pub fn warnings(effects: &Effects, sharing: &Sharing) -> Vec<Diagnostic> {
    let mut warnings = unseen_calls(effects);
    for parallel in effects.constructs(ConstructKind::Parallel) {
        warnings.extend(unlocked_writes(effects, sharing, parallel));
    }
    for construct in effects.constructs(ConstructKind::ParallelFor) {
        warnings.extend(shared_scalar(effects, sharing, construct));
    }
    warnings
}

fn unseen_calls(effects: &Effects) -> Vec<Diagnostic> {
    let (mut warnings, mut reported) = (Vec::new(), BTreeSet::new());
    let processes = effects.constructs(ConstructKind::Processor);
    for Reached { bytes, through } in processes.flat_map(|it| effects.reach(&it.body)) {
        let calls = effects.markup.calls_in(&bytes).iter();
        for call in calls.filter(|it| it.target == CallTarget::Unseen && reported.insert(&it.name))
        {
            let callee = match call.name.as_str() {
                "" => "a function through a pointer".to_owned(),
                name => format!("`{name}`"),
            };
            let message = format!("a process calls {callee}, which parac cannot see");
            let fix = "make sure that it writes no global that is not common, or define it in this file and call it by name";
            let warning = Diagnostic::warning(&call.bytes, message, fix);
            warnings.push(
                through
                    .into_iter()
                    .fold(warning, |it, call| it.note(&call.bytes, "the process makes this call")),
            );
        }
    }
    warnings
}

/// Whether each run of the text gets to an offset in it, and holds no lock there. A loop on the
/// way is taken to run.
fn surely_reaches(effects: &Effects, bytes: &Bytes, offset: u32) -> bool {
    let markup = effects.markup;
    let before = bytes.start..offset + 1;
    let mut guards = starting_in(&markup.guards, &before, |it| it.scope.start).iter();
    !guards.any(|it| !it.repeats && it.scope.contains(&offset))
        && starting_in(&markup.jumps, &before, |it| it.word.start).is_empty()
        && !markup.around(offset).any(|it| bytes.contains(&it.keyword.start))
}

/// The writes that each run of the text makes, in it or in a callee, to one fixed place.
fn sure_writes<'a>(effects: &Effects<'a>, bytes: &Bytes) -> Vec<&'a Access> {
    let markup = effects.markup;
    let (mut writes, mut open, mut seen) = (Vec::new(), vec![bytes.clone()], BTreeSet::new());
    while let Some(bytes) = open.pop() {
        writes.extend(markup.accesses_in(&bytes).iter().filter(|access| {
            matches!(&access.action, Action::Write(it) if it.bytes.start == access.statement.start || !it.value_is_used)
                && markup.accesses_in(&access.place).len() == 1
                && markup.calls_in(&access.place).is_empty()
                && surely_reaches(effects, &bytes, access.name.start)
        }));
        for call in markup.calls_in(&bytes) {
            if let CallTarget::Routine(routine) = call.target
                && surely_reaches(effects, &bytes, call.bytes.start)
                && seen.insert(routine)
            {
                open.push(markup.routines[routine].bytes.clone());
            }
        }
    }
    writes
}

/// Whether the text can wait for another process by some means other than a lock.
fn may_take_turns(effects: &Effects, sharing: &Sharing, bytes: &Bytes) -> bool {
    let only_asks = |name: &str| matches!(name, "parac_self" | "parac_count");
    let mut calls = effects.calls_from(bytes);
    calls.any(|it| {
        it.target == CallTarget::Unseen
            || (it.target == CallTarget::Runtime && !only_asks(&it.name))
    }) || may_spin(effects, &sharing.duties, bytes)
}

fn unlocked_writes(effects: &Effects, sharing: &Sharing, parallel: &Construct) -> Vec<Diagnostic> {
    let markup = effects.markup;
    let is_single = effects.words(&parallel.operands[0]).trim_matches(['(', ')', ' ']) == "1";
    if is_single || may_take_turns(effects, sharing, &parallel.body) {
        return Vec::new();
    }
    let (mut warnings, mut earlier) = (Vec::new(), Vec::<(&Access, String)>::new());
    let mut reported = BTreeSet::new();
    for process in markup.constructs_in(&parallel.body) {
        if process.kind != ConstructKind::Processor
            || !surely_reaches(effects, &parallel.body, process.keyword.start)
        {
            continue;
        }
        let number = effects.words(&process.operands[0]);
        let named: BTreeSet<_> =
            markup.accesses_in(&process.operands[0]).iter().filter_map(Access::variable).collect();
        let mut loops = starting_in(&markup.loops, &parallel.body, |it| it.bytes.start).iter();
        let moves = loops.any(|it| {
            it.body.contains(&process.keyword.start)
                && !effects.changed_in(&it.bytes).is_disjoint(&named)
        });
        let is_own = |it: &Access| {
            it.variable().is_some_and(|it| {
                markup[it].lifetime == Lifetime::Automatic
                    && !markup
                        .leading_to(process.keyword.start)
                        .contains(&markup[it].declared.start)
            })
        };
        for write in sure_writes(effects, &process.body)
            .into_iter()
            .filter(|it| effects.is_common(it) && !is_own(it))
        {
            let place = effects.words(&write.place);
            let rival = earlier.iter().find(|(other, on)| {
                *on != number && other.root == write.root && effects.words(&other.place) == place
            });
            if (moves || rival.is_some()) && reported.insert(place.clone()) {
                let message =
                    format!("two processes write the common variable `{place}` with no lock");
                let warning = Diagnostic::warning(
                    &write.place,
                    message,
                    format!("put the write inside `lock({place}) {{ … }}`"),
                );
                warnings.push(match rival {
                    Some((other, _)) => {
                        warning.note(&other.place, "the other process writes it here")
                    }
                    None => warning
                        .note(&process.keyword, "this creates processes on several processors"),
                });
            }
            if named.is_empty() {
                earlier.push((write, number.clone()));
            }
        }
    }
    warnings
}

fn shared_scalar(
    effects: &Effects,
    sharing: &Sharing,
    construct: &Construct,
) -> Option<Diagnostic> {
    let markup = effects.markup;
    let mut writes = sure_writes(effects, &construct.body);
    writes.retain(|it| {
        construct.clauses.listed.iter().all(|own| it.variable() != Some(own.variable))
    });
    let is_shared = |it: &&Access| {
        it.variable().map(|it| &markup[it]).is_some_and(|it| {
            it.lifetime != Lifetime::Automatic || markup.leading_to(construct.body.start).contains(&it.declared.start)
        } && !it.is_thread_local)
    };
    let write = writes.into_iter().find(is_shared)?;
    let place = effects.words(&write.place);
    let message =
        format!("this `parallel_for` carries a dependence: every iteration writes `{place}`");
    let fix = format!(
        "declare `{place}` inside the loop, make it common and `lock` it, or use a plain `for`"
    );
    let warning = Diagnostic::warning(&construct.keyword, message, fix)
        .note(&write.place, "the iterations share it");
    (!may_take_turns(effects, sharing, &construct.body)).then_some(warning)
}
