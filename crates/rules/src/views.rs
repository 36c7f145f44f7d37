//! Plans each view of a region that may help, and keeps the cheapest.

use crate::{
    Axis, Grain, Order, Pace, Plan, Schedule, ordered, planner, price, serial_parts, totals, trees,
    trials,
};
use parac_analysis::dependence::{assume_natural_sizes, dependences};
use parac_analysis::model::{Statement, StmtId, View, privatize_arrays, with_snapshots};
use parac_analysis::reduction::Reduction;
use parac_analysis::rows::{Rows, within_buffers, within_rows};
use parac_analysis::tally::private_tables;
use parac_analysis::{Model, cost};
use parac_ir::{Object, Obstacle, Options, Region, StmtKind, Walk};

/// A plan must promise at least this share of the serial time, since the estimate is rough.
const WORTH_IT: f64 = 0.7;
/// Another view must gain this much, since it costs memory.
const WORTH_MEMORY: f64 = 0.8;
/// A plan that keeps more of the serial time than this may be held back by a small serial part.
const MOSTLY_SERIAL: f64 = 0.3;
/// A statement with less than this share of the work decides nothing.
const MINOR: f64 = 0.02;
/// Each triples the statements.
const MOST_PIVOTS: usize = 2;
/// What leaving a loop to those inside it costs beyond their plans, since they are often short.
const INNER_REGIONS: f64 = 2.0;

struct Outcome {
    best: Result<Schedule, Obstacle>,
    /// The cost that a bet on the data must beat, even if only the inner loops reach it.
    bar: f64,
}

pub fn schedule(region: &Region, options: &Options) -> Result<Schedule, Obstacle> {
    let is_search = region.search_test().is_some();
    let Outcome { mut bar, mut best } =
        cheapest(region, options).unwrap_or_else(|it| Outcome { bar: 1.0, best: Err(it) });
    if let Some(private) = with_private_tables(region, options)
        && !best.as_ref().is_ok_and(|it| it.cost <= private.cost)
    {
        (bar, best) = (bar.min(private.cost), Ok(private));
    }
    if best.as_ref().is_ok_and(has_open_inspection)
        && let Some(confined) = in_own_rows(region, options).filter(|it| it.cost < WORTH_IT)
    {
        (bar, best) = (confined.cost, Ok(confined));
    }
    if !is_search && !matches!(best, Err(Obstacle::Unmodelled { .. } | Obstacle::TooLittleWork)) {
        for bet in [in_own_rows, trials::on_trial, in_own_buffers] {
            // A bet can add nothing to iterations that are proved independent.
            if bar > MOSTLY_SERIAL
                && !best.as_ref().is_ok_and(|it| options.ranks || is_independent(it))
                && let Some(schedule) = bet(region, options)
                && schedule.cost < WORTH_IT.min(WORTH_MEMORY * bar)
            {
                (bar, best) = (schedule.cost, Ok(schedule));
            }
        }
    }
    let leaves_no_gain = !is_search && bar >= WORTH_IT * INNER_REGIONS;
    if options.ranks && leaves_no_gain && matches!(best, Err(Obstacle::Dependence { .. })) {
        best = totals::schedule(region, options).map_or(best, Ok);
    }
    let best = best.map_err(|obstacle| match obstacle {
        Obstacle::TooLittleWork | Obstacle::EarlyExit { .. } if is_search => {
            ordered::way_out(region)
        }
        Obstacle::Dependence { ref name, .. } if Object::is_library_state(name) => {
            Obstacle::of_ordered_call(&region.body).unwrap_or(obstacle)
        }
        Obstacle::Dependence { name, first, second, .. } if !options.may_reassociate => {
            let is_inexact_sum = region.outputs.iter().any(|&var| {
                region.symbols[var].name == name
                    && Reduction::inexact(var, &region.body, |_| true).is_some()
            });
            Obstacle::Dependence { name, first, second, is_inexact_sum }
        }
        other => other,
    })?;
    if best.model.trial.is_none() {
        ordered::check_calls(&best)?;
    }
    if is_search && !ordered::shares_out_trips(&best) {
        return Err(ordered::way_out(region));
    }
    Ok(best)
}

/// A plan in which stores at computed places keep to their rows, or else the region is undone.
fn in_own_rows(region: &Region, options: &Options) -> Option<Schedule> {
    confined(region, within_rows(region)?, options)
}

/// The same where they keep to the part of a scratch buffer that their iteration has filled.
fn in_own_buffers(region: &Region, options: &Options) -> Option<Schedule> {
    confined(region, within_buffers(region)?, options)
}

fn confined(
    region: &Region,
    (confined, rows): (Region, Rows),
    options: &Options,
) -> Option<Schedule> {
    let model = Model::new(&confined, &View { rows, ..View::default() }, options).ok()?;
    let serial =
        price::serial(&Model::new(region, &View::default(), options).unwrap_or(model.clone()));
    Some(plan(model, serial, options)).filter(ordered::shares_out_trips)
}

/// Whether one thread must first walk loops of unknown length, which may take as long as the work.
fn has_open_inspection(Schedule { model, .. }: &Schedule) -> bool {
    let scatters = model.inspections.iter().filter(|it| it.apart_by.is_some());
    let mut slices = scatters.flat_map(|it| &it.slices);
    slices.any(|it| it.body.any_stmt(|it| matches!(it.kind, StmtKind::Loop(_))))
}

fn is_independent(Schedule { model, plan, .. }: &Schedule) -> bool {
    let Plan::Tiles(tiles) = plan else { return false };
    let is_outermost = |axis: &Axis, id| {
        axis.row.counter(model, id) == model[id].nest.levels.first().map(|it| it.counter)
    };
    let cuts_all = |axis: &Axis| model.ids().into_iter().all(|id| is_outermost(axis, id));
    tiles.axes.iter().any(|it| it.order == Order::Parallel && cuts_all(it))
}

/// A plan in which each thread gathers into its own copies of some tables, if that gains.
fn with_private_tables(region: &Region, options: &Options) -> Option<Schedule> {
    let (private, tallies) = private_tables(region)?;
    let shared = Model::new(region, &View::default(), options).ok();
    let region = private;
    let view = View { tallies, ..View::default() };
    let glued = Model::new(&region, &view, options).ok()?;
    let serial = price::serial(shared.as_ref().unwrap_or(&glued));
    let mut search =
        Search { region: &region, options, serial, best: plan(glued, serial, options) };
    if let Some((separated, streamed)) = serial_parts::separate(&region, options)
        && let Ok(model) = Model::new(&separated, &View { streamed, ..view }, options)
    {
        search.offer(search.plan(model));
    }
    let best = search.best;
    let is_threaded = best.plan.any(&|it| matches!(it, Plan::Tiles(tiles) if tiles.is_threaded()));
    (is_threaded && !only_repeats(&best) && (options.force || best.cost < WORTH_IT)).then_some(best)
}

fn cheapest(region: &Region, options: &Options) -> Result<Outcome, Obstacle> {
    let glued = Model::new(region, &View::default(), options)?;
    let serial = price::serial(&glued);
    let is_quick_search = region.search_test().is_some() && !ordered::has_long_trips(&glued);
    if (serial < cost::SMALLEST_WORK || is_quick_search) && !options.force {
        return Err(Obstacle::TooLittleWork);
    }
    let depth = glued.statements.iter().map(|it| it.busiest.levels.len()).max().unwrap_or(0);
    let mut search = Search { region, options, serial, best: plan(glued, serial, options) };
    let expansion = search.expand_scalars(depth);
    let is_cut = search.cut_at_pivots(expansion);
    search.glue_recurrences();
    search.reorder_sums();
    search.separate_serial_parts(depth);
    search.inspect_scatters();
    let best = search.best;
    let gains = !best.keeps_order()
        && (is_cut || !only_repeats(&best))
        && (options.force || best.cost < WORTH_IT);
    Ok(match gains {
        true => Outcome { bar: best.cost, best: Ok(best) },
        false => Outcome { bar: best.cost * INNER_REGIONS, best: Err(best.obstacle()) },
    })
}

/// Whether the outermost loop only repeats nests that are planned apart. They are better off as
/// regions of their own, where one failed guard does not cost them all.
fn only_repeats(Schedule { model, plan, .. }: &Schedule) -> bool {
    let counter = |id: StmtId, depth: usize| model[id].nest.levels.get(depth).map(|it| it.counter);
    let is_one_nest = |plan: &Plan| {
        let statements = plan.statements();
        statements
            .iter()
            .all(|&id| counter(id, 1).is_some() && counter(id, 1) == counter(statements[0], 1))
    };
    let least = price::serial(model) * MINOR;
    let is_minor = |id| price::of_statement(model, id) < least;
    let mut open = vec![plan];
    while let Some(plan) = open.pop() {
        match plan {
            _ if plan.statements().into_iter().all(is_minor) => {}
            Plan::Loop { row, pace: Pace::OneByOne, body }
                if body.statements().iter().all(|&id| row.counter(model, id) == counter(id, 0)) =>
            {
                if body.any(&|it| !it.is_serial_step() && !is_one_nest(it)) {
                    return false;
                }
            }
            Plan::Sequence(parts) => open.extend(parts),
            _ => return false,
        }
    }
    true
}

struct Search<'a> {
    region: &'a Region,
    options: &'a Options,
    /// The cycles of the original code.
    serial: f64,
    best: Schedule,
}

impl Search<'_> {
    fn model(&self, view: &View) -> Option<Model> {
        Model::new(self.region, view, self.options).ok()
    }

    fn plan(&self, model: Model) -> Schedule {
        // A bound that a view keeps in memory makes its loop seem shorter, which is no gain.
        let serial = self.serial.min(price::serial(&model));
        plan(model, serial, self.options)
    }

    /// Tells whether it is the new best.
    fn offer(&mut self, schedule: Schedule) -> bool {
        let is_better = schedule.cost < WORTH_MEMORY * self.best.cost;
        if is_better {
            self.best = schedule;
        }
        is_better
    }

    /// Goes deeper while a statement that is no product has a long loop of its own, and gives the
    /// depth that was best.
    fn expand_scalars(&mut self, depth: usize) -> usize {
        let (mut chosen, mut statements) = (0, self.best.model.statements.len());
        for expansion in 1..depth {
            let (model, products) = (&self.best.model, self.best.plan.products());
            let hides_loops =
                |id| !products.contains(&id) && model[id].body.any_stmt(cost::is_long_loop);
            if model.ids().into_iter().any(hides_loops)
                && let Some(model) = self.model(&View { expansion, ..View::default() })
                && std::mem::replace(&mut statements, model.statements.len()) != statements
                && self.offer(self.plan(model))
            {
                chosen = expansion;
            }
        }
        chosen
    }

    fn cut_at_pivots(&mut self, expansion: usize) -> bool {
        let pivots = self.best.model.pivots();
        if (1..=MOST_PIVOTS).contains(&pivots.len())
            && self.best.plan.kernels().is_empty()
            && let Some(model) = self.model(&View { pivots, expansion, ..View::default() })
        {
            let blocked = with_snapshots(&model).map(|it| self.plan(it));
            let blocked = blocked.filter(|it| !it.plan.kernels().is_empty());
            return self.offer(blocked.unwrap_or_else(|| self.plan(model)));
        }
        false
    }

    /// Tables that feed each other, as an alignment's scores and gaps do, get lanes in lockstep only
    /// as one statement.
    fn glue_recurrences(&mut self) {
        let Schedule { model, plan, .. } = &self.best;
        let shares_body = |pair: &[Statement]| {
            pair[0].nest.levels == pair[1].nest.levels && pair[0].nest.levels.len() > 1
        };
        let waits = |it: &Plan| matches!(it, Plan::Tiles(tiles) if tiles.axes.iter().any(|it| it.order == Order::Wavefront && it.grain != Grain::Time));
        let is_in_step = |it: &Plan| matches!(it, Plan::Loop { pace: Pace::Lockstep, .. });
        if model.statements.windows(2).any(shares_body)
            && plan.any(&waits)
            && plan.kernels().is_empty()
            && let Some(model) = self.model(&View { glues_bodies: true, ..View::default() })
            && let schedule = self.plan(model)
            && schedule.plan.any(&is_in_step)
        {
            self.offer(schedule);
        }
    }

    fn reorder_sums(&mut self) {
        if self.options.may_reassociate
            && let Some(model) = self.model(&View { reorders_sums: true, ..View::default() })
            && model.reductions.iter().any(|it| it.is_inexact())
            && let mut schedule = self.plan(model)
            && trees::fix_pieces(&schedule.model, &mut schedule.plan)
        {
            self.offer(schedule);
        }
    }

    fn separate_serial_parts(&mut self, expansion: usize) {
        if self.best.cost > MOSTLY_SERIAL
            && let Some((separated, streamed)) = serial_parts::separate(self.region, self.options)
            && let view = (View { streamed, expansion, ..View::default() })
            && let Ok(model) = Model::new(&separated, &view, self.options)
            && let schedule = self.plan(model)
            && schedule.cost < WORTH_IT
        {
            self.offer(schedule);
        }
    }

    /// The last resort, since the whole region is lost where the iterations do collide.
    fn inspect_scatters(&mut self) {
        if self.best.cost >= WORTH_IT
            && self.best.model.accesses.iter().any(|it| it.is_write() && it.subscripts.is_none())
            && let Some(model) = self.model(&View { scatters_apart: true, ..View::default() })
            && model.inspections.iter().any(|it| it.apart_by.is_some())
        {
            self.offer(self.plan(model));
        }
    }
}

/// The better of a model's plans with and without private arrays.
fn plan(model: Model, serial: f64, options: &Options) -> Schedule {
    let plan = |mut model| {
        let mut dependences = dependences(&model);
        assume_natural_sizes(&mut model, &mut dependences);
        let (plan, symbols) = planner::plan(&model, &dependences, options);
        model.symbols = symbols;
        let cost = price::planned(&model, &plan) / serial;
        Schedule { model, dependences, plan, cost }
    };
    let (private, shared) = (privatize_arrays(&model).map(plan), plan(model));
    // Threads that never wait for each other are worth the memory by themselves.
    let is_freer = |it: &Schedule| is_wavefront(&shared.plan) && !is_wavefront(&it.plan);
    let bar = |it: &Schedule| if is_freer(it) { shared.cost } else { WORTH_MEMORY * shared.cost };
    private.filter(|it| it.cost < bar(it)).unwrap_or(shared)
}

fn is_wavefront(plan: &Plan) -> bool {
    plan.any(&|it| matches!(it, Plan::Tiles(tiles) if tiles.axes[0].order == Order::Wavefront))
}
