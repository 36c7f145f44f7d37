//! Fuses sums over one matrix into a single pass, since memory is what they wait for.
//!
//! One sums along the rows and another down the columns, so neither axis is parallel for both.
//! Threads take strips of rows in a wavefront, and each strip stays in the cache for all the sums.

use crate::groups::Group;
use crate::planner::Planner;
use crate::{Axis, Grain, Order, Plan};
use parac_analysis::model::Access;
use parac_analysis::poly::Poly;

impl Planner<'_> {
    /// A plan for the first few of a group's parts, and their number.
    pub fn sweeps(&mut self, group: &Group, parts: &[Group]) -> Option<(Plan, usize)> {
        let first = matrix_of(&parts[0]).filter(|_| !self.in_task)?;
        let matrices: Vec<_> =
            parts.iter().map_while(matrix_of).take_while(|it| it.array == first.array).collect();
        let count = Some(matrices.len()).filter(|&count| count > 1)?;
        let fused = group.only(parts[..count].iter().map(|it| it.statements[0]).collect());
        let band = self.band(&fused);
        let [rows, columns] = &band[..] else { return None };
        let runs_along_rows = |it: &&Access| {
            it.statement
                .zip(it.subscripts.as_ref())
                .is_some_and(|(id, subscripts)| rows.0[&id] == subscripts[0])
        };
        (matrices.iter().all(runs_along_rows) && !band.iter().any(|row| fused.is_parallel(row)))
            .then_some(())?;
        let axes = [(rows, Grain::LaneRows), (columns, Grain::Stream(first.bytes))]
            .map(|(row, grain)| Axis { row: row.clone(), order: Order::Wavefront, grain });
        Some((Plan::tiles(axes.into(), self.points(&fused, &band)), count))
    }
}

/// The matrix of which a lone summing statement reads a new element in each instance.
fn matrix_of<'a>(part: &Group<'a>) -> Option<&'a Access> {
    let &[id] = &part.statements[..] else { return None };
    let counters: Vec<_> = part.free_counters(id).into_iter().map(Poly::var).collect();
    (counters.len() == 2 && part.depth_counters(id).len() == 1).then_some(())?;
    let spans_both = |subscripts: &Vec<Poly>| {
        subscripts.len() == 2 && counters.iter().all(|it| subscripts.contains(it))
    };
    part.model.accesses_by(id).find(|it| it.subscripts.as_ref().is_some_and(spans_both))
}
