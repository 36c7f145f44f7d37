//! Sweeps that each sum down all the columns to their right and then update them, as in
//! Gram-Schmidt and Householder's method.
//!
//! No tile can cut a column. So a tile is a narrow strip of them, which stays in the cache for
//! several sweeps, and whose sums stay in registers.

use crate::groups::Group;
use crate::lanes::{Choice, Placement};
use crate::planner::Planner;
use crate::{Axis, Grain, Order, Plan};
use parac_analysis::band::Row;
use parac_ir::{Stmt, Walk};

impl Planner<'_> {
    pub fn strips(&self, group: &Group, band: &[Row], lanes: &Choice) -> Option<Plan> {
        let (model, main, [sweeps, columns]) = (group.model, group.heaviest(), band) else {
            return None;
        };
        let has_depth =
            group.free_counters(main).len() == 3 || model[main].body.any_stmt(Stmt::is_loop);
        let is_across = columns.counter(model, main) == Some(lanes.counter);
        (has_depth && is_across && lanes.placement == Placement::Innermost).then_some(())?;
        let sweep = group.inside(sweeps);
        let is_in_strip = |&id: &_| {
            columns.counter(model, id).is_some_and(|it| sweep.free_counters(id).contains(&it))
        };
        let (strip, head): (Vec<_>, Vec<_>) =
            group.statements.iter().copied().partition(is_in_strip);
        let head_is_first =
            !sweep.dependences.iter().any(|it| strip.contains(&it.from) && head.contains(&it.to));
        let strip = sweep.only(strip);
        let fits = strip.statements.iter().all(|&id| !model.has_own_arrays(id));
        (head_is_first && fits && strip.statements.contains(&main) && strip.is_parallel(columns))
            .then_some(())?;

        let head = (!head.is_empty()).then(|| self.points(&sweep.only(head), &[]));
        let body = head.into_iter().chain([self.in_lanes(&strip, columns)]).collect();
        let axes = [(sweeps, Grain::Time), (columns, Grain::Strip(lanes.bytes))];
        let axes =
            axes.map(|(row, grain)| Axis { row: row.clone(), order: Order::Wavefront, grain });
        Some(Plan::tiles(axes.into(), Plan::one_by_one(sweeps.clone(), Plan::sequence(body))))
    }
}
