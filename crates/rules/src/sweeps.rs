//! Fuses nests that sweep the same array into a single pass, since memory is what they wait for.
//! Each tile stays in the cache for all of them.
//!
//! If one sums along the rows of a matrix and another down its columns, neither axis is parallel
//! for both. Threads then take strips of rows in a wavefront.

use crate::groups::Group;
use crate::planner::Planner;
use crate::{Axis, Grain, Order, Plan};
use parac_analysis::band::Row;
use parac_analysis::cost;
use parac_analysis::model::{Access, StmtId};
use parac_analysis::poly::Poly;
use parac_ir::{Stmt, Walk};

/// A statement of more cycles than this does not wait for memory.
const LIGHT: f64 = 8.0;

impl Planner<'_> {
    /// A plan for the first few of a group's parts, and their number.
    pub fn sweeps(&mut self, group: &Group, parts: &[Group]) -> Option<(Plan, usize)> {
        (!self.in_task).then_some(())?;
        let mut best = None;
        for count in 2..=parts.len() {
            let Some(plan) = self.one_pass(group, &parts[..count]) else { break };
            best = Some((plan, count));
        }
        best
    }

    fn one_pass(&self, group: &Group, parts: &[Group]) -> Option<Plan> {
        let mut statements: Vec<_> = parts.iter().flat_map(|it| it.statements.clone()).collect();
        statements.sort();
        let fused = group.only(statements);
        let shared = shared_sweeps(&fused, parts)?;
        let rank = shared[0].1.subscripts.as_ref()?.len();
        let row = |at: usize| {
            Some(Row(shared
                .iter()
                .map(|(id, it)| Some((*id, it.subscripts.as_ref()?[at].clone())))
                .collect::<Option<_>>()?))
        };
        let sums =
            fused.statements.iter().filter(|&&id| fused.depth_counters(id).len() == 1).count();
        let mut band = fused.band((0..rank).filter_map(row));
        if sums > 1 && band.len() == 1 && band.first() == row(0).as_ref() {
            // One sum needs all of another's row, and so must lag by the row's length.
            band = fused.band(band.into_iter().chain(self.band(&fused)));
        }
        (band.len() == rank).then_some(())?;
        let grains = [Grain::LaneRows, Grain::Stream(shared[0].1.bytes)].into_iter().skip(2 - rank);
        let axis = |(row, grain): (&Row, _)| Axis {
            row: row.clone(),
            order: self.order(&fused, row),
            grain,
        };
        let mut axes: Vec<_> = band.iter().zip(grains).map(axis).collect();
        if axes.iter().all(|it| it.order == Order::InOrder) {
            (rank == 2 && sums > 1).then_some(())?;
            axes.iter_mut().for_each(|it| it.order = Order::Wavefront);
        }
        Some(Plan::tiles(axes, self.points(&fused, &band)))
    }
}

/// For each statement an access that sweeps, if each part meets an earlier one in such an array.
fn shared_sweeps<'a>(fused: &Group<'a>, parts: &[Group]) -> Option<Vec<(StmtId, &'a Access)>> {
    let mut found: Vec<(StmtId, &Access)> = Vec::new();
    let mut seen = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        let own: Vec<_> = part.statements.iter().map(|&id| (id, swept(fused, id))).collect();
        let arrays: Vec<_> = own.iter().flat_map(|it| &it.1).map(|it| it.array).collect();
        let is_wanted = |it: &&Access| match at {
            0 => parts[1]
                .statements
                .iter()
                .flat_map(|&id| swept(fused, id))
                .any(|next| next.array == it.array),
            _ => seen.contains(&it.array),
        };
        own.iter().flat_map(|it| &it.1).any(is_wanted).then_some(())?;
        for (id, accesses) in own {
            found.push((
                id,
                accesses.iter().copied().find(is_wanted).or(accesses.first().copied())?,
            ));
        }
        seen.extend(arrays);
    }
    let rank = |it: &Access| it.subscripts.as_ref().map(Vec::len);
    found.iter().all(|it| rank(it.1) == rank(found[0].1)).then_some(found)
}

/// The accesses at which a light statement in one or two loops meets a new element each time.
fn swept<'a>(group: &Group<'a>, id: StmtId) -> Vec<&'a Access> {
    let (model, body) = (group.model, &group.model[id].body);
    let counters = group.free_counters(id);
    let fits = (1..=2).contains(&counters.len())
        && !body.any_stmt(Stmt::is_loop)
        && cost::scalar_cycles(body) <= LIGHT
        && group.work(id) >= cost::SMALLEST_WORK / 4.0;
    let offset = |subscripts: &[Poly], counter| {
        let mut rests = subscripts.iter().map(|it| it - &Poly::var(counter));
        rests.find(|rest| model[id].nest.counters().iter().all(|&it| !rest.reads(it)))
    };
    let offsets = |it: &Access| -> Option<Vec<Poly>> {
        let subscripts = it.subscripts.as_ref().filter(|it| it.len() == counters.len())?;
        counters.iter().map(|&counter| offset(subscripts, counter)).collect()
    };
    let is_swept = |it: &&Access| fits && !model.is_scratch(it.array) && offsets(it).is_some();
    // An array that starts at 1 has only shifted accesses. Beside centred ones they are a stencil's.
    let is_centred = |it: &&Access| offsets(it).iter().flatten().all(Poly::is_zero);
    let (centred, shifted): (Vec<_>, _) =
        model.accesses_by(id).filter(is_swept).partition(is_centred);
    if centred.is_empty() { shifted } else { centred }
}
