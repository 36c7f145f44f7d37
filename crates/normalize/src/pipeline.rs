//! The order of the rewrites.

use crate::draft::Draft;
use crate::inline::Callees;
use crate::promote::Scope;
use crate::{
    counted, dead, entry, fuse, induction, inline, jumps, promote, propagate, stable, webs,
};
use parac_ir::Obstacle;

pub fn normalize(draft: &mut Draft, callees: &mut Callees) -> Result<(), Obstacle> {
    flatten(draft, callees)?;
    lift_scalars(draft, Scope::All);
    let twins = draft.run(entry::separate);
    substitute(draft);
    // Each round counts one more level of loops, whose bounds the round before has made plain.
    while draft.run(counted::count_outer_loops) {
        draft.run(induction::close_forms);
        substitute(draft);
    }
    tidy(draft);
    draft.run(|draft| entry::rejoin(draft, &twins));
    draft.run(fuse::single_uses);
    Ok(())
}

/// Leaves no call to a function, no `Continue` and no `init` block.
pub fn flatten(draft: &mut Draft, callees: &mut Callees) -> Result<(), Obstacle> {
    draft.run(jumps::hoist_inits);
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
