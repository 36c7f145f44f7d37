//! Keeps large scratch arrays small.
//!
//! An expanded array has a copy for each iteration of some loops. If all its users stay inside the
//! outermost of them, only the copies of the iterations in flight need memory: one if the loop runs
//! in order, and a chunk's worth for each thread if it is parallel.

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
        if !group.is_parallel(&row) {
            let body = self.group(&group.inside(&row));
            return Some(Plan::one_by_one(row, body));
        }
        self.in_task = true;
        let body = self.group(group);
        self.in_task = false;
        let axes = vec![Axis { row, order: Order::Parallel, grain: Grain::Private }];
        Some(Plan::Tiles(Tiles { axes, private, body }.into()))
    }

    /// The group's scratch arrays that are as large as its work, or that stand for an array of the
    /// user's, each with its outermost free counter.
    fn large_scratch(&self, group: &Group) -> Vec<(ArrayId, VarId)> {
        let model = group.model;
        let large = model.scratch_arrays().filter_map(|(array, scratch)| {
            let users = model.users(array);
            (!self.in_task && users.iter().all(|id| group.statements.contains(id))).then_some(())?;
            let free = group.free_counters(*users.first()?);
            let copies: Vec<_> = scratch.copies.iter().filter(|it| free.contains(it)).collect();
            let of_array = scratch.strides.len() >= scratch.copies.len();
            (of_array || copies.len() > 2).then_some((array, **copies.first()?))
        });
        large.collect()
    }
}
