//! Where goals must be joined, which functions never wait, and what a goal may not do.

use super::effects::{Effects, Reached};
use super::errors::global_write;
use super::waiting::may_spin;
use parac_ir::Diagnostic;
use parac_ir::goals::Spawn;
use parac_ir::markup::{Access, Action, Bytes, ConstructKind, Lifetime, Markup, encloses};
use parac_ir::sharing::Sharing;
use std::collections::BTreeSet;

/// After one of these, it matters on which stack, or with whose `errno`, a call has run.
const BOUND_TO_CALLER: [&str; 4] = ["errno", "longjmp", "perror", "pthread_"];

pub fn misplaced(markup: &Markup) -> Vec<Diagnostic> {
    let keywords = markup.spawns.iter().map(|it| &it.keyword).chain(&markup.joins);
    let error = |keyword: &Bytes| {
        let around = markup.around(keyword.start).find(|it| it.kind.is_outlined())?.kind;
        let message = format!("goals cannot be spawned or joined in a `{}`", around.keyword());
        let fix = "move the goals to a function, and call that";
        (around != ConstructKind::Processor).then(|| Diagnostic::error(keyword, message, fix))
    };
    keywords.filter_map(error).collect()
}

pub fn decide(effects: &Effects, sharing: &mut Sharing) {
    let markup = effects.markup;
    for spawn in &markup.spawns {
        let scopes = scopes_to_join(markup, spawn).into_iter();
        sharing.joined.extend(scopes.map(|it| (it.start, it)));
    }
    for routine in markup.routines.iter().filter(|it| !markup.spawns_in(&it.bytes).is_empty()) {
        let places =
            |it: &Reached| markup.spawns_in(&it.bytes).iter().any(|it| it.processor.is_some());
        let is_bound = |name: &str| BOUND_TO_CALLER.iter().any(|it| name.contains(it));
        if !(effects.meets_others(&routine.bytes)
            || may_spin(effects, &sharing.duties, &routine.bytes)
            || effects.reach(&routine.bytes).iter().any(places)
            || effects.calls_from(&routine.bytes).any(|it| is_bound(&it.name)))
        {
            sharing.never_waiting.insert(routine.name.clone());
        }
    }
}

fn is_result(spawn: &Spawn, access: &Access) -> bool {
    matches!(access.action, Action::Write(_))
        && spawn.result.as_ref().is_some_and(|it| it.bytes == access.place)
}

/// The goal's function or process, each `parallel` in that, and the blocks whose memory it may use.
fn scopes_to_join(markup: &Markup, spawn: &Spawn) -> Vec<Bytes> {
    let at = spawn.bytes.start;
    let process = markup.innermost(ConstructKind::Processor, at);
    let owner = process.map_or(&markup.routine_at(at).body, |it| &it.bytes);
    let lends = |it: &&Access| match it.action {
        Action::Flow(_) | Action::Escape => true,
        Action::Pass { .. } => spawn.bytes.contains(&it.name.start),
        _ => is_result(spawn, it),
    };
    let lent = markup.accesses_in(&(owner.start..spawn.bytes.end)).iter().filter(lends);
    let lent: BTreeSet<_> = lent
        .filter_map(Access::variable)
        .filter(|&it| markup[it].lifetime == Lifetime::Automatic)
        .collect();
    let declarations = markup.in_scope(at).filter(|declaration| {
        declaration.declarators.iter().filter_map(|it| it.variable).any(|it| lent.contains(&it))
    });
    let parallels = markup.around(at).filter(|it| it.kind == ConstructKind::Parallel);
    let scopes = declarations.map(|it| &it.scope).chain(parallels.map(|it| &it.bytes));
    let scopes = scopes.chain(&spawn.literal_scope).chain([owner]);
    scopes.filter(|it| encloses(owner, it)).cloned().collect()
}

/// An error for each write of a goal to a global that is not common.
pub fn unshared(effects: &Effects) -> Vec<Diagnostic> {
    let (markup, mut errors, mut reported) = (effects.markup, Vec::new(), BTreeSet::new());
    for spawn in &markup.spawns {
        let is_spawned =
            |call: &parac_ir::markup::Call| call.bytes.start == spawn.callee.bytes.start;
        for reached in effects.reach_by(&spawn.expression, is_spawned) {
            for access in markup.accesses_in(&reached.bytes) {
                let Some(variable) = access.variable().map(|it| &markup[it]) else { continue };
                let is_passed = matches!(access.action, Action::Pass { call, .. } if call == spawn.callee.bytes.start);
                if (reached.through.is_some() || is_result(spawn, access) || is_passed)
                    && !(variable.is_common || variable.is_thread_local)
                    && variable.lifetime != Lifetime::Automatic
                    && effects.writes(access)
                    && access.action != Action::Initialize
                    && reported.insert(access.name.start)
                {
                    errors.push(global_write(effects, "goal", &reached, access));
                }
            }
        }
    }
    errors
}
