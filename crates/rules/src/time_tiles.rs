//! Plans the stretch of a time loop, which is worth its risk only in time tiles.

use crate::{Grain, Plan, Schedule, Tiles, planner, price};
use parac_analysis::dependence::{assume_natural_sizes, dependences};
use parac_analysis::model::{StmtId, View};
use parac_analysis::{Model, cost};
use parac_ir::{Obstacle, Options, Region};

/// A statement with less than this share of the work may stay outside the tiles.
const MINOR: f64 = 0.05;

pub fn schedule_stretch(region: &Region, options: &Options) -> Result<Schedule, Obstacle> {
    let mut model = Model::new(region, &View { expansion: 1, ..View::default() }, options)?;
    let serial = price::serial(&model);
    let is_major = |id: &StmtId| price::of_statement(&model, *id) >= MINOR * serial;
    let major: Vec<_> = model.ids().into_iter().filter(is_major).collect();
    let sweeps = |id: &StmtId| model.accesses_by(*id).all(|it| it.subscripts.is_some());
    if serial < cost::SMALLEST_WORK || !major.iter().all(sweeps) {
        return Err(Obstacle::TooLittleWork);
    }
    let mut dependences = dependences(&model);
    assume_natural_sizes(&mut model, &mut dependences);
    // An array with a value for each round, such as its greatest change.
    let per_round = model.scratch_arrays().filter(|(_, it)| it.copies.len() == 1).map(|it| it.0);
    let per_round: Vec<_> = per_round.filter(|_| !options.exact_float_flags).collect();
    let (mut binding, mut gatherers) = (dependences.clone(), Vec::new());
    for array in per_round {
        let updaters = model.gather_freely(array).unwrap_or_default();
        binding.retain(|it| {
            model.accesses[it.accesses[0]].array != array
                || !updaters.contains(&it.from)
                || !updaters.contains(&it.to)
        });
        gatherers.extend(updaters);
    }
    let (plan, symbols) = planner::plan(&model, &binding, options);

    // One thread has all of a round, so its updates of one place never meet.
    let is_in_time = |id: StmtId| {
        let round = model[id].nest.levels.first().map(|it| it.counter);
        let has = |tiles: &Tiles| {
            let first = &tiles.axes[0];
            first.grain == Grain::Time
                && first.row.0.contains_key(&id)
                && first.row.counter(&model, id) == round
        };
        plan.any(&|it| matches!(it, Plan::Tiles(tiles) if has(tiles)))
    };
    if !major.into_iter().chain(gatherers).all(is_in_time) {
        return Err(Obstacle::TooLittleWork);
    }
    model.symbols = symbols;
    let cost = price::planned(&model, &plan) / serial;
    Ok(Schedule { model, dependences, plan, cost })
}
