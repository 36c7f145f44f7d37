//! What a plan must be like if its region makes ordered calls or looks ahead in a search. Where it is
//! not, the loops inside do better as regions of their own.

use crate::{Order, Plan, Schedule, price};
use parac_analysis::model::StmtId;
use parac_analysis::{Model, cost};
use parac_ir::{Obstacle, Region, StmtKind, VarId, Walk};

/// The cycles of a trip beside which counting the trips costs next to nothing.
const SHORTEST_TRIP: f64 = 16.0;

/// The calling thread makes them all, and the heavy part is shared out along a loop around one.
pub(crate) fn check_calls(Schedule { model, plan, .. }: &Schedule) -> Result<(), Obstacle> {
    let (ordered, rest): (Vec<_>, Vec<_>) =
        model.ids().into_iter().partition(|&id| model[id].body.any_expr(|it| it.is_ordered_call()));
    let Some(obstacle) = ordered.first().and_then(|&id| Obstacle::of_ordered_call(&model[id].body))
    else {
        return Ok(());
    };
    let is_shared_out = |plan: &Plan| {
        matches!(plan, Plan::Tiles(tiles) if tiles.is_threaded())
            && plan.statements().iter().any(|id| ordered.contains(id))
    };
    let along = threaded_counters(model, plan, rest);
    let gains = ordered.iter().any(|&id| along.iter().any(|&it| model[id].nest.has(it)));
    if gains && !plan.any(&is_shared_out) { Ok(()) } else { Err(obstacle) }
}

pub(crate) fn has_long_trips(model: &Model) -> bool {
    let trip = |id: StmtId| match &model[id].nest.levels[..] {
        [] => 0.0,
        [_, inner @ ..] => cost::instances(inner) * cost::statement_cycles(&model[id]),
    };
    // The search must have each value that it carries at hand for the region.
    let carried = model.scratch_arrays().filter(|(_, it)| it.input.is_some()).count();
    model.ids().into_iter().map(trip).sum::<f64>() >= SHORTEST_TRIP * carried.max(1) as f64
}

pub(crate) fn shares_out_trips(Schedule { model, plan, .. }: &Schedule) -> bool {
    let is_outermost =
        |counter| model.statements.iter().any(|it| it.nest.counters().first() == Some(&counter));
    threaded_counters(model, plan, model.ids()).into_iter().any(is_outermost)
}

/// Why a search that is not worth looking ahead in stays serial.
pub(crate) fn way_out(region: &Region) -> Obstacle {
    let mut hit = None;
    region.body.each_stmt(&mut |stmt| {
        if matches!(stmt.kind, StmtKind::Assume(_)) && stmt.span != region.span {
            hit.get_or_insert(stmt.span.line);
        }
    });
    hit.map_or(Obstacle::NotCounted, |line| Obstacle::EarlyExit { line })
}

/// The loops along which threads share the heaviest of some statements.
fn threaded_counters(model: &Model, plan: &Plan, statements: Vec<StmtId>) -> Vec<VarId> {
    let weight = |id: &StmtId| price::of_statement(model, *id);
    let Some(main) = statements.into_iter().max_by(|a, b| weight(a).total_cmp(&weight(b))) else {
        return Vec::new();
    };
    let axes = plan.all().into_iter().filter_map(|it| match it {
        Plan::Tiles(tiles) if it.statements().contains(&main) => Some(&tiles.axes),
        _ => None,
    });
    let parallel =
        axes.flatten().filter(|it| matches!(it.order, Order::Parallel | Order::InTurn { .. }));
    parallel.filter_map(|it| it.row.counter(model, main)).collect()
}
