//! The band of a time loop of stencils, found without isl's scheduler, whose time grows steeply
//! with their reach and their number.
//!
//! Each instance has a position: the subscripts at which it meets a grid. Along one axis, the row is
//!
//! ```text
//! position + skew * time + shift[statement]
//! ```
//!
//! A dependence of least distance `d` over `steps` rounds asks that
//! `shift[to] >= shift[from] - d - skew * steps`. The shifts are the longest paths of that graph,
//! and the skew is the least that leaves it no cycle of positive length.

use crate::band::{Row, shared_counters};
use crate::dependence::Dependence;
use crate::model::{Access, Model, StmtId, term};
use crate::poly::Poly;
use parac_ir::VarId;
use std::collections::BTreeMap;

/// Tiles that lean further than this use too little of their data twice.
const STEEPEST: i64 = 16;

/// The least distance along an axis, by the two statements and the rounds between them.
type Distances = BTreeMap<(StmtId, StmtId, i64), i64>;

/// `None` unless the group is such a loop. An axis along which values travel far, as they do around
/// a periodic one, has no row.
pub fn skewed_rows(
    model: &Model,
    group: &[StmtId],
    dependences: &[Dependence],
) -> Option<Vec<Row>> {
    let time = *shared_counters(model, group).first()?;
    dependences.iter().any(|it| it.carrier == Some(time)).then_some(())?;
    let positions =
        group.iter().map(|&id| position(model, id, time)).collect::<Option<Vec<_>>>()?;
    let rank = positions[0].len();
    positions.iter().all(|it| it.len() == rank).then_some(())?;
    let nearest = |it: &Dependence| match it.carrier == Some(time) {
        true => it.in_next_round(model),
        false => Some(it.clone()),
    };
    let dependences = dependences.iter().map(nearest).collect::<Option<Vec<_>>>()?;
    let row = |axis: usize| {
        let along =
            Row(group.iter().zip(&positions).map(|(&id, it)| (id, it[axis].clone())).collect());
        distances(model, &along, time, &dependences).map(|it| skewed(along, time, &it))
    };
    let rows: Option<Vec<_>> = (0..rank).filter_map(row).collect();
    // One axis costs the scheduler little, and it may find a lag, as between two sums over a matrix.
    let rows = rows.filter(|it| rank > 1 || !it.is_empty())?;
    Some([vec![Row::of_counter(group, time)], rows].concat())
}

/// The subscripts of a statement's grid, at best of one that it writes.
fn position(model: &Model, id: StmtId, time: VarId) -> Option<&[Poly]> {
    let counters = model[id].nest.counters();
    let is_grid = |it: &&Access| {
        let subscripts = it.subscripts.as_deref().unwrap_or_default();
        let moves = |counter: &VarId| subscripts.iter().any(|it| it.reads(*counter));
        it.nest.counters() == counters
            && subscripts.iter().all(|it| term(it).is_some())
            && counters.iter().all(|it| moves(it) != (*it == time))
    };
    let rank = |it: &&Access| (it.subscripts.as_ref().map(Vec::len), it.is_write());
    model.accesses_by(id).filter(is_grid).max_by_key(rank)?.subscripts.as_deref()
}

fn distances(
    model: &Model,
    along: &Row,
    time: VarId,
    dependences: &[Dependence],
) -> Option<Distances> {
    let mut distances = BTreeMap::new();
    for it in dependences {
        let (first, second) = along.ends(model, it);
        let distance = it.pairs.least(&second.minus(&first)).filter(|&it| it >= -2 * STEEPEST)?;
        let steps = i64::from(it.carrier == Some(time));
        let least = distances.entry((it.from, it.to, steps)).or_insert(distance);
        *least = distance.min(*least);
    }
    Some(distances)
}

/// `None` if it takes another axis too, as a sweep in place may.
fn skewed(along: Row, time: VarId, distances: &Distances) -> Option<Row> {
    (0..=STEEPEST).find_map(|skew| {
        let mut shifts: BTreeMap<StmtId, i64> = along.0.keys().map(|&id| (id, 0)).collect();
        let is_settled = (0..=along.0.len()).any(|_| {
            let before = shifts.clone();
            for (&(from, to, steps), distance) in distances {
                let needed = shifts[&from] - distance - skew * steps;
                shifts.insert(to, needed.max(shifts[&to]));
            }
            shifts == before
        });
        let lean = Poly::var(time).times(skew);
        let shifted = |(id, position)| (id, &(&position + &lean) + &Poly::constant(shifts[&id]));
        is_settled.then(|| Row(along.0.clone().into_iter().map(shifted).collect()))
    })
}
