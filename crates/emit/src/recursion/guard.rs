//! The test that a call must pass to make goals. It cannot overflow: the sums are compared as
//! 128-bit numbers, and only sums that passed become addresses.

use super::forms::address_of;
use parac_ir::AccessKind;
use parac_ir::goals::{Extent, Place, Recursion, Sum};

pub fn sum(it: &Sum) -> String {
    let names: String = it.names.iter().map(|name| format!(" + {name}")).collect();
    format!("((__int128){}{names})", it.constant)
}

/// A pointer to a place, where the members of the record are in scope.
pub fn pointer(plan: &Recursion, place: &Place) -> String {
    match place {
        Place::Global(name) if plan.private.iter().any(|it| it.place == *place) => address_of(name),
        Place::Global(name) => format!("&{name}"),
        Place::Behind(name) => name.clone(),
    }
}

pub fn guard(plan: &Recursion) -> String {
    let pairs = plan.ascending.iter().flat_map(|it| it.windows(2));
    let mut terms: Vec<_> = pairs.map(|it| format!("{} <= {}", sum(&it[0]), sum(&it[1]))).collect();
    let address = |it: &Extent, index: &Sum| {
        format!("(long){} + {} * {}", pointer(plan, &it.place), sum(index), it.element_bytes)
    };
    for (at, one) in plan.extents.iter().enumerate() {
        for other in plan.extents[..at]
            .iter()
            .filter(|it| [it.access, one.access].contains(&AccessKind::Write))
        {
            let before = |a: &Extent, b: &Extent| {
                format!("{} <= {}", address(a, &a.to), address(b, &b.from))
            };
            terms.push(format!("({} || {})", before(one, other), before(other, one)));
        }
    }
    if terms.is_empty() { "1".to_owned() } else { terms.join(" && ") }
}
