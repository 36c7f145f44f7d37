//! Which processes and goals may leave the host, in a build for ranks.
//!
//! The processes of one processor take turns and share a mailbox, so they are on one rank. A processor
//! that may get one which cannot leave is pinned to the host. If parac cannot tell at the start of the
//! `parallel` which processor that is, all of them stay.

use super::effects::{Effects, Fate};
use super::luggage::Packer;
use parac_ir::markup::{Access, Action, Bytes, Construct, ConstructKind, Lifetime};
use parac_ir::sharing::{Anchor, Cause, Residences, Sharing};

pub fn decide(effects: &Effects, sharing: &Sharing) -> Residences {
    let (markup, packer) = (effects.markup, Packer { effects, sharing });
    let mut residences = Residences { methods: packer.methods(), ..Residences::default() };
    let travellers = &mut residences.travellers;
    travellers.extend(markup.spawns.iter().map(|it| (it.keyword.start, packer.of_goal(it))));
    let processes: Vec<_> = effects.constructs(ConstructKind::Processor).collect();
    for process in processes.iter().rev() {
        let mut children = markup.constructs_in(&process.body).iter().filter(|it| {
            it.kind == ConstructKind::Processor
                && effects.parallel_of(it).bytes == effects.parallel_of(process).bytes
        });
        let luggage = packer.of_process(process).and_then(|luggage| {
            let child = children.find(|it| travellers[&it.keyword.start].is_err());
            child.map_or(Ok(luggage), |it| {
                Err(Anchor { at: it.keyword.start, cause: Cause::Creates })
            })
        });
        travellers.insert(process.keyword.start, luggage);
    }
    if let Some(call) = markup.calls.iter().find(|it| it.name == "setlocale") {
        travellers
            .values_mut()
            .for_each(|it| *it = Err(Anchor { at: call.bytes.start, cause: Cause::Locale }));
    }
    let places_goals = markup.spawns.iter().any(|spawn| {
        spawn.processor.is_some()
            && travellers[&spawn.keyword.start].as_ref().is_ok_and(|it| it.is_attached)
    });
    for parallel in effects.constructs(ConstructKind::Parallel) {
        let own = processes.iter().filter(|it| effects.parallel_of(it).bytes == parallel.bytes);
        let (mobile, bound): (Vec<&Construct>, _) =
            own.partition(|it| travellers[&it.keyword.start].is_ok());
        match obstacle(effects, parallel, &bound) {
            Some(anchor) => {
                travellers.extend(mobile.iter().map(|it| (it.keyword.start, Err(anchor.clone()))))
            }
            None if places_goals || !mobile.is_empty() => {
                let pinned = bound.iter().map(|it| it.operands[0].clone()).collect();
                residences.spread.insert(parallel.keyword.start, pinned);
            }
            None => {}
        }
    }
    residences
}

/// Why all of a `parallel` stays on its opener's rank.
fn obstacle(effects: &Effects, parallel: &Construct, bound: &[&Construct]) -> Option<Anchor> {
    let (markup, at) = (effects.markup, parallel.keyword.start);
    let process_around = |at| markup.innermost(ConstructKind::Processor, at);
    let mut earlier = markup.calls_in(&markup.leading_to(at)).iter();
    let handler = earlier
        .find(|it| it.name == "parac_on_interrupt" && process_around(it.bytes.start).is_none());
    let anywhere =
        bound.iter().find(|it| !is_known_at_the_start(effects, parallel, &it.operands[0]));
    let causes = [
        (process_around(at).map(|it| it.keyword.start), Cause::Nested),
        (handler.map(|it| it.bytes.start), Cause::InheritedHandler),
        (anywhere.map(|it| it.keyword.start), Cause::Neighbour),
    ];
    causes.into_iter().find_map(|(at, cause)| Some(Anchor { at: at?, cause }))
}

/// Whether an expression can be evaluated before the body of a `parallel`, and gives the same there.
fn is_known_at_the_start(effects: &Effects, parallel: &Construct, expression: &Bytes) -> bool {
    let (markup, text) = (effects.markup, effects.words(expression));
    let changed = effects.changed_in(&parallel.body);
    let is_fixed = |access: &Access| {
        access.variable().is_some_and(|id| {
            let variable = &markup[id];
            let is_private = variable.lifetime == Lifetime::Automatic
                && !variable.is_common
                && !effects.exposed.contains(&id);
            access.action == Action::Read
                && variable.class.is_scalar()
                && (variable.is_const || is_private && !changed.contains(&id))
        }) || effects.fate(access) == Fate::Untouched
    };
    let words: Vec<_> = text.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
    let mut inner =
        markup.in_scope(expression.start).filter(|it| parallel.body.contains(&it.bytes.start));
    !text.contains(['/', '%', '{'])
        && markup.calls_in(expression).is_empty()
        && markup.accesses_in(expression).iter().all(is_fixed)
        && !inner.any(|declaration| declaration.names.iter().any(|it| words.contains(&it.as_str())))
}
