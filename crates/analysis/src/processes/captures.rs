//! Which variables a process or a `parallel_for` takes along, and how.
//!
//! A process has its own copy of each variable that is not common. Where nothing can tell the copy
//! from the original, it uses the original.

use super::effects::{Effects, Fate};
use parac_ir::clauses::Ownership;
use parac_ir::markup::{Access, Action, Bytes, Call, CallTarget, Class, Construct, ConstructKind};
use parac_ir::markup::{Lifetime, LoopForm, Root, VariableId, starting_in};
use parac_ir::sharing::{Body, Capture, Sharing};
use std::collections::{BTreeMap, BTreeSet};

pub fn decide(effects: &Effects, sharing: &Sharing) -> BTreeMap<u32, Body> {
    let markup = effects.markup;
    let mut bodies = BTreeMap::<u32, Body>::new();
    for construct in markup.constructs.iter().filter(|it| it.kind.is_outlined()) {
        let creator = markup.around(construct.keyword.start).find(|it| it.kind.is_outlined());
        let inherited = creator.map(|it| bodies[&it.keyword.start].captures.clone());
        let inherited = inherited.unwrap_or_default();
        let captures = match construct.kind {
            ConstructKind::Processor => of_process(effects, construct, creator, &inherited),
            ConstructKind::InOrder => of_block(effects, construct, creator, &inherited),
            _ => of_loop(effects, construct, &inherited),
        };
        let may_wait = super::waiting::may_wait(effects, &sharing.duties, &construct.body);
        bodies.insert(construct.keyword.start, Body { captures, may_wait });
    }
    bodies
}

type Captures = BTreeMap<VariableId, Capture>;

/// The worst that the body does to each variable from outside it.
fn outside_variables(effects: &Effects, construct: &Construct) -> BTreeMap<VariableId, Fate> {
    let (markup, at) = (effects.markup, construct.body.start);
    let mut fates = BTreeMap::new();
    // The body's function repeats the declarations around it, and so evaluates a `typeof(int[n])`.
    let in_types = markup.in_scope(at).flat_map(|declaration| {
        let end =
            declaration.declarators.first().map_or(declaration.bytes.start, |it| it.name.start);
        markup
            .accesses_in(&(declaration.bytes.start..end))
            .iter()
            .filter(|it| it.action == Action::Read)
    });
    for access in markup.accesses_in(&construct.body).iter().chain(in_types) {
        let Some(id) = access.variable() else { continue };
        let variable = &markup[id];
        let is_hidden = variable.lifetime != Lifetime::Global
            && markup.is_hidden(&variable.name, variable.declared.start, at);
        if !construct.body.contains(&variable.declared.start) && !is_hidden {
            let fate = fates.entry(id).or_insert(Fate::Untouched);
            *fate = effects.fate(access).max(*fate);
        }
    }
    fates
}

fn of_loop(effects: &Effects, construct: &Construct, inherited: &Captures) -> Captures {
    let markup = effects.markup;
    let mut captures = Captures::new();
    for (id, fate) in outside_variables(effects, construct) {
        let variable = &markup[id];
        if let Some(listed) = construct.clauses.listed.iter().find(|it| it.variable == id)
            && listed.ownership != Ownership::Table
        {
            captures.insert(id, Capture::Listed(listed.ownership));
            continue;
        }
        if variable.lifetime == Lifetime::Global && !inherited.contains_key(&id) {
            continue;
        }
        let is_constant = variable.class.is_scalar()
            && variable.lifetime == Lifetime::Automatic
            && fate <= Fate::Read
            && !(variable.is_common || variable.is_volatile || effects.address_taken.contains(&id));
        captures.insert(id, if is_constant { Capture::Value } else { Capture::Address });
    }
    if let LoopForm::Counting(counting) = &markup.loop_of(construct).form {
        captures.insert(counting.counter, Capture::Value);
    }
    captures
}

/// An `in_order` block outlives its iteration, so it takes copies of that one's own variables.
fn of_block(
    effects: &Effects,
    block: &Construct,
    around: Option<&Construct>,
    inherited: &Captures,
) -> Captures {
    let captures = outside_variables(effects, block).into_keys().filter_map(|id| {
        let variable = &effects.markup[id];
        let is_own = inherited.get(&id).is_some_and(|it| !it.is_indirect())
            || variable.lifetime == Lifetime::Automatic
                && around.is_some_and(|it| it.body.contains(&variable.declared.start));
        let capture = match is_own {
            true if variable.class.is_scalar() => Capture::Value,
            true => Capture::Copy,
            false => Capture::Address,
        };
        (variable.lifetime != Lifetime::Global || inherited.contains_key(&id))
            .then_some((id, capture))
    });
    captures.collect()
}

fn of_process(
    effects: &Effects,
    process: &Construct,
    creator: Option<&Construct>,
    inherited: &Captures,
) -> Captures {
    let (markup, parallel) = (effects.markup, effects.parallel_of(process));
    let rewritten = rewritten_meanwhile(effects, process);
    let pointers_write = writes_through_pointers(effects, &parallel.body);
    let creator_ends_first = creator.is_some_and(|it| parallel.body.contains(&it.keyword.start));
    let mut captures = Captures::new();
    for (id, fate) in outside_variables(effects, process) {
        let variable = &markup[id];
        let is_automatic = variable.lifetime == Lifetime::Automatic;
        let is_short_lived = (is_automatic && parallel.body.contains(&variable.declared.start))
            || (creator_ends_first && inherited.get(&id).is_some_and(|&it| it != Capture::Address));
        let could_differ = is_short_lived
            || (is_automatic && fate >= Fate::Written)
            || rewritten.contains_key(&id)
            || (pointers_write
                && effects.exposed.contains(&id)
                && (is_automatic || fate <= Fate::Read));
        let is_signal = !is_automatic && (variable.is_volatile || variable.is_thread_local);
        let capture = match variable.class {
            _ if variable.is_common || is_signal => Capture::Address,
            Class::Aggregate if could_differ && fate > Fate::Untouched => Capture::Copy,
            Class::Aggregate | Class::Incomplete => Capture::Address,
            _ if could_differ || is_automatic => Capture::Value,
            _ => Capture::Address,
        };
        if variable.lifetime != Lifetime::Global
            || capture != Capture::Address
            || inherited.contains_key(&id)
        {
            captures.insert(id, capture);
        }
    }
    captures
}

/// For each variable that the code which creates a process may write while it lives, one write.
pub fn rewritten_meanwhile<'a>(
    effects: &Effects<'a>,
    process: &Construct,
) -> BTreeMap<VariableId, &'a Access> {
    let (markup, parallel) = (effects.markup, effects.parallel_of(process));
    let loops = starting_in(&markup.loops, &parallel.body, |it| it.bytes.start);
    let repeating = loops.iter().find(|it| it.bytes.contains(&process.keyword.start));
    let window = repeating.map_or(process.bytes.end, |it| it.bytes.start)..parallel.body.end;
    let own = markup
        .innermost(ConstructKind::Processor, process.keyword.start)
        .map(|it| it.keyword.start);
    let by_creator = |offset| {
        markup.innermost(ConstructKind::Processor, offset).map(|it| it.keyword.start) == own
    };
    let mut writes = BTreeMap::new();
    for reached in effects.reach_by(&window, |call| by_creator(call.bytes.start)) {
        for access in markup.accesses_in(&reached.bytes).iter().filter(|it| effects.writes(it)) {
            if let Some(variable) = access.variable()
                && (reached.through.is_some() || by_creator(access.name.start))
            {
                writes.entry(variable).or_insert(access);
            }
        }
    }
    writes
}

fn writes_through_pointers(effects: &Effects, bytes: &Bytes) -> bool {
    let writes = |it: &Access| matches!(it.root, Root::Behind(_)) && effects.writes(it);
    effects.accesses_from(bytes).any(writes)
        || effects.calls_from(bytes).any(|it: &Call| it.target == CallTarget::Unseen)
}

/// The variables that more than one thread may be able to change.
pub fn written_concurrently(effects: &Effects) -> BTreeSet<VariableId> {
    let concurrent = effects
        .markup
        .constructs
        .iter()
        .filter(|it| !matches!(it.kind, ConstructKind::Lock | ConstructKind::InTurn));
    let accesses = concurrent.flat_map(|it| effects.accesses_from(&it.body));
    let written =
        accesses.filter(|it| effects.fate(it) >= Fate::Written).filter_map(Access::variable);
    written.chain(effects.exposed.iter().copied()).collect()
}
