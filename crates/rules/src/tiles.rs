//! Shares a band out among threads: by its parallel rows if it has any, and else as a wavefront.

use crate::groups::Group;
use crate::lanes::{Choice, Placement};
use crate::planner::Planner;
use crate::{Axis, Grain, Order, Plan};
use parac_analysis::band::Row;
use parac_analysis::cost::SHORT_LOOP;
use parac_analysis::varying::is_contiguous;
use parac_ir::{Stmt, Walk};

/// More axes than this add nothing but arithmetic.
const MOST_AXES: usize = 3;

impl Planner<'_> {
    pub fn order(&self, group: &Group, row: &Row) -> Order {
        if !self.in_task && group.is_parallel(row) { Order::Parallel } else { Order::InOrder }
    }

    pub fn tiles(&mut self, group: &Group, band: &[Row]) -> Option<Plan> {
        (!self.in_task).then_some(())?;
        let lanes = self.choose_lanes(group);
        let parallel: Vec<_> = band.iter().filter(|row| group.is_parallel(row)).collect();
        let axes = match (parallel.len(), band.len()) {
            (0, 0 | 1) => return None,
            (0, _)
                if is_short(group, &band[0])
                    && band.len() < group.free_counters(group.heaviest()).len() =>
            {
                return None;
            }
            (0, _)
                if let Some(plan) = lanes.as_ref().and_then(|it| self.strips(group, band, it)) =>
            {
                return Some(plan);
            }
            (0, _) if has_wide_steps(group, band, lanes.as_ref()) => return None,
            (0, _) => wavefront_axes(group, band, lanes.as_ref()),
            _ => parallel_axes(group, &parallel, lanes.as_ref()),
        };
        Some(Plan::tiles(axes, self.points(group, band)))
    }
}

/// Whether each value of the first row leaves parallel work that a wavefront would not improve on:
/// the steps are too few for a pipeline, or each point has a long loop of its own.
fn has_wide_steps(group: &Group, band: &[Row], lanes: Option<&Choice>) -> bool {
    let main = group.heaviest();
    let step = band[0].counter(group.model, main);
    let is_deep = band.len() < group.free_counters(main).len()
        || step.is_some() && matches!(group.depth_counters(main)[..], [only] if Some(only) != step);
    let has_lanes = lanes.is_some_and(|it| step == Some(it.counter));
    (is_short(group, &band[0]) || is_deep && !has_lanes)
        && group.only(vec![main]).inside(&band[0]).is_parallel(&band[1])
}

/// Whether a row is a loop of a few iterations, which cannot fill a pipeline.
fn is_short(group: &Group, row: &Row) -> bool {
    let main = group.heaviest();
    let mut levels = group.model[main].nest.levels.iter();
    let level = levels.find(|it| Some(it.counter) == row.counter(group.model, main));
    level.and_then(|it| it.trips).is_some_and(|trips| trips <= SHORT_LOOP)
}

fn parallel_axes(group: &Group, rows: &[&Row], lanes: Option<&Choice>) -> Vec<Axis> {
    let (model, main) = (group.model, group.heaviest());
    let is_lanes = |row: &Row| lanes.is_some_and(|it| row.counter(model, main) == Some(it.counter));
    let mut rows = rows.to_vec();
    // The lanes are cut last, so that they stay long.
    rows.sort_by_key(|row| is_lanes(row));
    let comes_back = group.free_counters(main).len() > rows.len();
    let crosswise = rows.len() > 1 && !comes_back && is_crosswise(group, &rows[rows.len() - 2..]);
    let planes = (rows.len() == 3 && !comes_back).then(|| planes_in_use(group, rows[0])).flatten();
    let axis = |(at, row): (usize, &&Row)| {
        let grain = match lanes.filter(|_| is_lanes(row)) {
            _ if crosswise && at + 2 >= rows.len() => Grain::Block,
            None if at >= MOST_AXES => return None,
            None => planes.filter(|_| at == 1).map_or(Grain::Any, Grain::Slab),
            Some(it) if model[main].body.any_stmt(Stmt::is_loop) && comes_back => {
                Grain::Strip(it.bytes)
            }
            Some(it) if comes_back && it.placement == Placement::Innermost => {
                Grain::Stream(it.bytes)
            }
            Some(it) => Grain::Lanes(it.bytes),
        };
        Some(Axis { row: (*row).clone(), order: Order::Parallel, grain })
    };
    rows.iter().enumerate().filter_map(axis).collect()
}

/// The bytes of a point in all the planes across a row that the heaviest statement touches, if it
/// comes back to any of them.
fn planes_in_use(group: &Group, row: &Row) -> Option<i64> {
    let (model, main) = (group.model, group.heaviest());
    let counter = row.counter(model, main)?;
    let mut planes = Vec::new();
    for access in model.accesses_by(main) {
        if let Some([.., across, _, _]) = access.subscripts.as_deref()
            && let plane = (access.array, across, access.bytes)
            && across.reads(counter)
            && !planes.contains(&plane)
        {
            planes.push(plane);
        }
    }
    let comes_back = planes.iter().any(|a| planes.iter().any(|b| a.0 == b.0 && a.1 != b.1));
    comes_back.then(|| planes.iter().map(|it| it.2).sum())
}

/// Whether the heaviest statement walks a matrix along each of two rows, as a transposition does.
fn is_crosswise(group: &Group, rows: &[&Row]) -> bool {
    let (model, main) = (group.model, group.heaviest());
    let Some(counters) =
        rows.iter().map(|row| row.counter(model, main)).collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    counters.iter().all(|&counter| {
        model.accesses_by(main).any(|it| {
            counters.iter().all(|&counter| it.address.reads(counter))
                && is_contiguous(&it.address, it.bytes, counter)
        })
    })
}

fn wavefront_axes(group: &Group, band: &[Row], lanes: Option<&Choice>) -> Vec<Axis> {
    let (model, main) = (group.model, group.heaviest());
    // Of the rows that move along the lanes, only the last is not a skew by it.
    let lanes_at = lanes
        .and_then(|it| Some((band.iter().rposition(|row| row.0[&main].reads(it.counter))?, it)));
    let axis = |(at, row): (usize, &Row)| {
        let mut grids = model.accesses_by(main).filter(|it| !model.gathered.contains(&it.array));
        let reuses = |counter| grids.all(|it| !it.address.reads(counter));
        let grain = match lanes_at {
            Some((along, it)) if along == at && it.placement == Placement::Innermost => {
                Grain::Stream(it.bytes)
            }
            _ if row.counter(model, main).is_some_and(reuses) => Grain::Time,
            None if at + 1 == band.len() => Grain::Stream(8),
            None if at + 2 == band.len() => Grain::LaneRows,
            _ => Grain::Space,
        };
        Axis {
            row: row.clone(),
            order: if at < 2 { Order::Wavefront } else { Order::InOrder },
            grain,
        }
    };
    band.iter().enumerate().map(axis).collect()
}
