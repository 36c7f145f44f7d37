//! Plans neighbouring nests as one region, which pays only if they become one pass.

use crate::{Plan, Schedule, planner, price};
use parac_analysis::Model;
use parac_analysis::dependence::{assume_natural_sizes, dependences};
use parac_analysis::model::{StmtId, View};
use parac_ir::{Obstacle, Options, Region};
use std::collections::BTreeSet;

pub fn schedule_neighbours(region: &Region, options: &Options) -> Result<Schedule, Obstacle> {
    let mut model = Model::new(region, &View::default(), options)?;
    let is_shallow = model.statements.iter().all(|it| it.busiest.levels.len() <= 2);
    is_shallow.then_some(()).ok_or(Obstacle::TooLittleWork)?;
    let mut dependences = dependences(&model);
    assume_natural_sizes(&mut model, &mut dependences);
    let plan;
    (plan, model.symbols) = planner::plan(&model, &dependences, options);

    let nests = |statements: Vec<StmtId>| -> BTreeSet<_> {
        statements.into_iter().filter_map(|id| Some(model[id].nest.levels.first()?.span)).collect()
    };
    let all = nests(model.ids());
    let is_one_pass = |it: &Plan| matches!(it, Plan::Tiles(_)) && nests(it.statements()) == all;
    (all.len() > 1 && plan.any(&is_one_pass)).then_some(()).ok_or(Obstacle::TooLittleWork)?;
    let cost = price::planned(&model, &plan) / price::serial(&model);
    Ok(Schedule { model, dependences, plan, cost })
}
