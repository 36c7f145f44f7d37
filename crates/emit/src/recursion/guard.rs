//! The test that a call must pass to make goals. It cannot overflow: the sums are compared as
//! 128-bit numbers, and only sums that passed become addresses.

use super::forms::address_of;
use parac_ir::AccessKind;
use parac_ir::goals::{Extent, Place, Recursion, Role, Vacancy};

/// A pointer to a place, where the members of the record are in scope.
pub fn pointer(plan: &Recursion, place: &Place) -> String {
    match place {
        Place::Global(name) if plan.private.iter().any(|it| it.place == *place) => address_of(name),
        Place::Global(name) => format!("&{name}"),
        Place::Behind(name) => name.clone(),
    }
}

/// The addresses at which an extent starts and ends.
pub fn bounds(plan: &Recursion, it: &Extent) -> [String; 2] {
    let start = pointer(plan, &it.place);
    [&it.from, &it.to]
        .map(|index| format!("(long){start} + {} * {}", index.spelled(), it.element_bytes))
}

pub fn guard(plan: &Recursion) -> String {
    let pairs = plan.ascending.iter().flat_map(|it| it.windows(2));
    let mut terms: Vec<_> =
        pairs.map(|it| format!("{} <= {}", it[0].spelled(), it[1].spelled())).collect();
    for (at, one) in plan.extents.iter().enumerate() {
        for other in plan.extents[..at]
            .iter()
            .filter(|it| [it.access, one.access].contains(&AccessKind::Write))
        {
            let before = |a: &Extent, b: &Extent| {
                format!("{} <= {}", bounds(plan, a)[1], bounds(plan, b)[0])
            };
            terms.push(format!("({} || {})", before(one, other), before(other, one)));
        }
    }
    for private in &plan.private {
        if let Role::Restored { bytes, vacancy: Some(vacancy) } = &private.role {
            let (board, Vacancy { depth, period, step, blank, cell_bytes }) =
                (pointer(plan, &private.place), vacancy);
            terms.push(format!(
                "__parac_is_vacant({board}, {bytes}, {period}, (__int128){depth} * {step}, {blank}L, {cell_bytes})"
            ));
        }
    }
    if terms.is_empty() { "1".to_owned() } else { terms.join(" && ") }
}
