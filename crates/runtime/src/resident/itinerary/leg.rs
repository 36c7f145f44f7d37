//! The statements that can run next with no serial code between them, in phases. In a phase no rank
//! waits for another, so a chain of statements on one rank is one share.

use super::needs::{self, Item, Usage};
use super::{Journey, Tasks, members};
use crate::ranks;
use crate::statements::MOST_TASKS;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

#[derive(Default)]
pub struct Leg {
    pub tasks: Tasks,
    pub items: Vec<Item>,
    /// The statements of each rank that has any.
    pub phases: Vec<BTreeMap<usize, Tasks>>,
}

impl Leg {
    pub(super) fn next(journey: &Journey) -> Self {
        let (itinerary, mut leg) = (journey.itinerary, Self::default());
        let rank = |task: usize| itinerary.errands()[task].processor % ranks::count() as usize;
        let mut phases = [0; MOST_TASKS];
        for task in members(journey.open()) {
            let mut awaited = itinerary.awaited(task) & !journey.ended;
            let items = (awaited & !leg.tasks == 0).then(|| needs::of(journey, task));
            let Some(items) = items.flatten() else { continue };
            if items.iter().any(|own| items.iter().chain(&leg.items).any(|it| own.clashes(it))) {
                continue;
            }
            // Whole objects travel, and may meet where the statements' own bytes do not.
            for (own, other) in items.iter().flat_map(|a| leg.items.iter().map(move |b| (a, b))) {
                let is_written = own.usage == Usage::Write || other.usage == Usage::Write;
                awaited |= Tasks::from(is_written && own.meets(other)) << other.task;
            }
            let after = |it: usize| phases[it] + usize::from(rank(it) != rank(task));
            phases[task] = members(awaited).map(after).max().unwrap_or(0);
            leg.phases.resize_with(leg.phases.len().max(phases[task] + 1), BTreeMap::new);
            *leg.phases[phases[task]].entry(rank(task)).or_default() |= 1 << task;
            leg.tasks |= 1 << task;
            leg.items.extend(items);
        }
        leg
    }

    pub fn items_of(&self, tasks: Tasks) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |it| tasks >> it.task & 1 == 1)
    }
}
