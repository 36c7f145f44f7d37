//! The order of the rewrites.

use crate::draft::Draft;
use crate::error_paths::{self, Cuts};
use crate::inline::Callees;
use crate::promote::Scope;
use crate::{
    complex, contest, counted, dead, entry, fields, fuse, holders, induction, inline, jumps,
    last_values, lazy, offsets, partials, promote, propagate, reshape, rotate, selects, sink,
    stable, stretch, transfers, unroll, updates, webs,
};
use parac_ir::Obstacle;

/// How deep a nest of branches becomes one value.
const DEEPEST_CHOICE: usize = 6;

pub fn normalize(draft: &mut Draft, callees: &mut Callees, cuts: &Cuts) -> Result<(), Obstacle> {
    flatten(draft, callees)?;
    lift_scalars(draft, Scope::All);
    if draft.run(fields::swapped_pointers) {
        tidy(draft);
    }
    draft.run(lazy::settings);
    let twins = draft.run(entry::separate);
    substitute(draft);
    count_loops(draft);
    if draft.run(unroll::short_loops)? {
        lift_scalars(draft, Scope::All);
        substitute(draft);
        count_loops(draft);
    }
    tidy(draft);
    draft.run(complex::spell_fixed_operands);
    if draft.run(holders::name_best_values)
        | draft.run(reshape::flat_loops)
        | draft.run(offsets::from_pointers)
    {
        tidy(draft);
    }
    draft.run(reshape::refuse_crossings)?;
    draft.run(|draft| error_paths::assume_untaken(draft, cuts))?;
    choose_values(draft);
    draft.run(complex::defer_recoveries);
    draft.run(last_values::gather);
    draft.run(|draft| entry::rejoin(draft, &twins));
    draft.run(fuse::single_uses);
    draft.run(updates::spell_out);
    Ok(())
}

/// Each round counts one more level of loops, whose bounds the round before has made plain.
fn count_loops(draft: &mut Draft) {
    while draft.run(counted::count_outer_loops) {
        draft.run(induction::close_forms);
        substitute(draft);
        draft.run(stretch::foresee);
        if draft.run(rotate::unroll_periods) {
            substitute(draft);
        }
    }
}

/// Each round turns one more level of branches into values.
fn choose_values(draft: &mut Draft) {
    draft.run(fuse::single_uses);
    draft.run(contest::isolate);
    draft.run(partials::split_searches);
    for _ in 0..DEEPEST_CHOICE {
        tidy(draft);
        draft.run(fuse::single_uses);
        draft.run(updates::spell_out);
        let sunk = draft.run(sink::accumulations);
        if !draft.run(selects::from_branches) && !sunk {
            break;
        }
    }
    tidy(draft);
}

/// Leaves no call but to libm and to pure functions, no `Continue` and no `init` block.
pub fn flatten(draft: &mut Draft, callees: &mut Callees) -> Result<(), Obstacle> {
    draft.run(jumps::hoist_inits);
    draft.run(transfers::expand);
    draft.run(|draft| inline::calls(draft, callees))?;
    draft.run(jumps::remove_continues);
    Ok(())
}

/// A promoted pointer may be all that kept another object in memory.
pub fn lift_scalars(draft: &mut Draft, scope: Scope) {
    tidy(draft);
    while draft.run(|draft| promote::objects(draft, scope)) {
        tidy(draft);
    }
}

/// A stable load may be all that kept another load's address from being invariant.
fn substitute(draft: &mut Draft) {
    tidy(draft);
    while draft.run(stable::mark_loads) {
        tidy(draft);
    }
}

fn tidy(draft: &mut Draft) {
    draft.run(propagate::values);
    draft.run(dead::remove);
    draft.run(webs::split);
}
