//! What a plan costs, in the cost model's cycles, for loops of usual length.

use crate::{Grain, Order, Pace, Plan};
use parac_analysis::model::{Access, Statement, StmtId};
use parac_analysis::trial::{Shares, Trial};
use parac_analysis::{Model, cost};
use parac_ir::Walk;

/// What threads are taken to gain, on a machine that is not known yet.
const THREADS: f64 = 4.0;
/// A share of the serial time that is surely less, although the estimate is rough.
const GAIN: f64 = 0.8;
/// What a thread is worth in a wavefront.
const WAVEFRONT: f64 = 0.75;
/// A wavefront through time also keeps its data in the cache.
const TIME_TILES: f64 = 1.5;
/// The cycles to copy one element.
const BACKUP: f64 = 2.0;
/// What lanes gain on a recurrence, after their shuffles.
const LOCKSTEP: f64 = 3.0;
/// What the register-tiled kernel gains over scalar code that waits for each sum.
const KERNEL: f64 = 32.0;

/// The statements of one loop body overlap, so the others' work hides a wait.
pub(crate) fn serial(model: &Model) -> f64 {
    let bodies = model.statements.chunk_by(|a, b| a.nest.levels == b.nest.levels);
    let cycles = |body: &[Statement]| {
        let work: f64 = body.iter().map(|it| cost::scalar_cycles(&it.body)).sum();
        cost::instances(&body[0].nest.levels)
            * body.iter().map(cost::statement_cycles).fold(work, f64::max)
    };
    bodies.map(cycles).sum()
}

/// All of a statement's instances in the original code.
pub(crate) fn of_statement(model: &Model, id: StmtId) -> f64 {
    cost::instances(&model[id].nest.levels) * cost::statement_cycles(&model[id])
}

pub(crate) fn planned(model: &Model, plan: &Plan) -> f64 {
    planned_on(model, plan, THREADS)
}

/// With fewer threads than this, the original code is as fast as the plan.
pub fn fewest_threads(model: &Model, plan: &Plan) -> i64 {
    let gains = |&threads: &i64| planned_on(model, plan, threads as f64) < GAIN * serial(model);
    (1..THREADS as i64).find(gains).unwrap_or(THREADS as i64)
}

fn planned_on(model: &Model, plan: &Plan, threads: f64) -> f64 {
    let cycles = |id: StmtId| {
        if let Some(trial) = model.trial.as_ref().filter(|it| it.statement == id) {
            return of_statement(model, id) * share_on_trial(model, trial, threads);
        }
        let tiles = plan.all().into_iter().filter_map(|it| match it {
            Plan::Tiles(tiles) if it.statements().contains(&id) => Some(tiles),
            _ => None,
        });
        let axes = tiles.flat_map(|tiles| tiles.axes.iter().map(|axis| (axis, &tiles.body)));
        let gains = axes.map(|(axis, body)| match axis.order {
            Order::InTurn { free } => {
                let part = body.parts().iter().position(|it| it.statements().contains(&id));
                if part.is_some_and(|at| free >> at & 1 == 1) { threads } else { 1.0 }
            }
            Order::Parallel => threads,
            Order::Wavefront if axis.grain == Grain::Time => threads * TIME_TILES,
            Order::Wavefront => threads * WAVEFRONT,
            Order::InOrder => 1.0,
        });
        cost::instances(&model[id].nest.levels) * cycles_per_instance(model, plan, id)
            / gains.fold(1.0, f64::max)
    };
    model.ids().into_iter().map(cycles).sum::<f64>() + backup(model)
}

/// Threads take turns while others run ahead, unless the caller must take them all.
fn share_on_trial(model: &Model, trial: &Trial, threads: f64) -> f64 {
    let Shares { ahead, in_turn, rehearsal, .. } = trial.shares(model);
    match trial.has_ordered_calls() {
        true => rehearsal + in_turn + ahead / threads,
        false => rehearsal + in_turn.max((ahead + in_turn) / threads),
    }
}

/// What it costs to keep a copy of the written arrays, where the region may have to be undone.
fn backup(model: &Model) -> f64 {
    let elements = |array| {
        let moving = |it: &Access| {
            it.nest
                .levels
                .iter()
                .filter(|level| it.address.reads(level.counter))
                .copied()
                .collect::<Vec<_>>()
        };
        model
            .accesses_to(array)
            .filter(|it| it.is_write())
            .map(|it| cost::instances(&moving(it)))
            .fold(0.0, f64::max)
    };
    let saved = model.array_ids().filter(|&it| model.failed.is_some() && !model.is_scratch(it));
    saved.map(elements).sum::<f64>() * BACKUP
}

/// The cycles that one instance of a statement takes of one thread under a plan.
pub fn cycles_per_instance(model: &Model, plan: &Plan, id: StmtId) -> f64 {
    let body = &model[id].body;
    if plan.products().contains(&id) {
        return cost::statement_cycles(&model[id]) / KERNEL;
    }
    let in_lockstep = |it: &Plan| {
        matches!(it, Plan::Loop { pace: Pace::Lockstep | Pace::Scan, .. })
            && it.statements() == [id]
    };
    if plan.any(&in_lockstep) {
        return cost::statement_cycles(&model[id]) / LOCKSTEP;
    }
    let loops = plan.all().into_iter().filter_map(|it| match it {
        Plan::Loop { row, pace, .. } if it.statements().contains(&id) => {
            Some((row.counter(model, id), *pace))
        }
        _ => None,
    });
    let mut loops = loops.skip_while(|(_, pace)| *pace == Pace::OneByOne).map(|it| it.0);
    let (counter, along) = (loops.next().flatten(), loops.last().flatten());
    match model[id].nest.levels.iter().find(|level| Some(level.counter) == counter) {
        Some(level) => cost::level_cycles(body, level, along),
        None => cost::statement_cycles(&model[id]),
    }
}
