//! Keeps large scratch arrays small.
//!
//! An expanded array has a copy for each iteration of some loops. If all its users stay inside the
//! outermost of them, only the copies of the iterations in flight need memory: a chunk's worth for
//! each thread if the loop is parallel, one chunk's if at least its heavy part is, and
//! else one iteration's.

use crate::groups::Group;
use crate::planner::Planner;
use crate::{Axis, Grain, Order, Plan, Tiles};
use parac_analysis::band::{Row, shared_counters};
use parac_analysis::model::{ArrayId, StmtId};
use parac_ir::VarId;

impl Planner<'_> {
    /// The users of each large scratch array.
    pub fn ties(&self, group: &Group) -> Vec<Vec<StmtId>> {
        self.large_scratch(group).into_iter().map(|(array, _)| group.model.users(array)).collect()
    }

    pub fn chunks(&mut self, group: &Group) -> Option<Plan> {
        let large = self.large_scratch(group);
        let counter = *shared_counters(group.model, &group.statements)
            .iter()
            .find(|&&counter| group.free_counters(group.statements[0]).contains(&counter))?;
        let private: Vec<_> = large.iter().filter(|it| it.1 == counter).map(|it| it.0).collect();
        let row = Row::of_counter(&group.statements, counter);
        (!private.is_empty() && row.is_legal(group.model, &group.dependences)).then_some(())?;
        let order = self.order(group, &row);
        let main = group.heaviest();
        let frees_main = |part: &Group| part.statements.contains(&main) && part.is_parallel(&row);
        if order == Order::InOrder && !group.components(&[]).iter().any(frees_main) {
            let body = self.group(&group.inside(&row));
            return Some(Plan::one_by_one(row, body));
        }
        let outside = (self.in_task, self.in_chunk);
        (self.in_task, self.in_chunk) = (order == Order::Parallel, true);
        let body = self.group(group);
        (self.in_task, self.in_chunk) = outside;
        let axes = vec![Axis { row, order, grain: Grain::Private }];
        Some(Plan::Tiles(Tiles { axes, private, body }.into()))
    }

    /// The group's large scratch arrays, each with its outermost free counter.
    pub fn large_scratch(&self, group: &Group) -> Vec<(ArrayId, VarId)> {
        let model = group.model;
        let large = model.scratch_arrays().filter_map(|(array, scratch)| {
            let users = model.users(array);
            (scratch.is_large
                && !self.in_chunk
                && users.iter().all(|id| group.statements.contains(id)))
            .then_some(())?;
            let free = group.free_counters(*users.first()?);
            Some((array, *scratch.copies.iter().find(|it| free.contains(it))?))
        });
        large.collect()
    }
}
