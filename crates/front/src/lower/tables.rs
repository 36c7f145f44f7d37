//! Small tables of steps, such as the directions of a lattice.

use crate::clang::{Constant, Cursor, Kind};

const MOST_ENTRIES: usize = 128;
const LONGEST_STEP: i64 = 64;
/// A table that is not `const` seldom changes if it has such small steps, some of them backwards.
const LONGEST_DIRECTION: i64 = 3;

/// See [`parac_ir::Object::steps`].
pub(super) fn steps_of(declaration: Cursor) -> Vec<i64> {
    let mut steps = Vec::new();
    let list = declaration.initializer().filter(|it| it.kind() == Kind::InitializerList);
    let is_read = list.and_then(|it| flatten(it, &mut steps)).is_some();
    let are_within = |most: i64| steps.iter().all(|it| (-most..=most).contains(it));
    let lasts = match declaration.ty().is_const() {
        true => are_within(LONGEST_STEP),
        false => are_within(LONGEST_DIRECTION) && steps.iter().any(|it| *it < 0),
    };
    if is_read && lasts { steps } else { Vec::new() }
}

fn flatten(value: Cursor, steps: &mut Vec<i64>) -> Option<()> {
    if value.kind() == Kind::InitializerList {
        return value.children().into_iter().try_for_each(|it| flatten(it, steps));
    }
    let Constant::Int(step) = value.evaluate()? else { return None };
    steps.push(step);
    (steps.len() <= MOST_ENTRIES).then_some(())
}
