//! What a profile measured, for the cost model to use where it would otherwise guess.

use parac_ir::{Span, Unit, Word};
use std::cell::RefCell;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Measured {
    trips: BTreeMap<Span, u64>,
    call_cycles: BTreeMap<String, u64>,
}

thread_local! {
    static IN_FORCE: RefCell<Measured> = RefCell::default();
}

impl Measured {
    /// For the loops of the whole unit, since any of them may be inlined into the nest.
    pub fn for_nest(unit: &Unit, nest: &Word) -> Self {
        let loops = unit.functions.iter().flat_map(|it| &it.loop_texts);
        let trips = loops.filter_map(|(span, it)| Some((*span, it.word.trips?))).collect();
        Self { trips, call_cycles: nest.call_cycles.clone() }
    }

    /// Holds for this thread's prices until the next call.
    pub fn put_in_force(self) {
        IN_FORCE.set(self);
    }
}

pub(crate) fn trips(span: Span) -> Option<f64> {
    IN_FORCE.with_borrow(|it| it.trips.get(&span).map(|&trips| trips as f64))
}

pub(crate) fn call_cycles(callee: &str) -> Option<f64> {
    IN_FORCE.with_borrow(|it| it.call_cycles.get(callee).map(|&cycles| cycles as f64))
}
