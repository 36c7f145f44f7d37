//! What runs in parallel? The rules match a group of statements, prove a schedule legal, and
//! price it. The result is a [`Plan`], which says what to do and not how to spell it.

mod chunks;
mod groups;
mod lanes;
mod plan;
mod planner;
mod points;
mod price;
mod products;
mod recurrences;
mod serial_parts;
mod sweeps;
mod tables;
mod tiles;

pub use plan::{Axis, Grain, Order, Pace, Plan, Split, Table, Tiles};
pub use price::cycles_per_instance;

use parac_analysis::dependence::{Dependence, assume_natural_sizes, dependences};
use parac_analysis::model::{View, privatize_arrays, with_snapshots};
use parac_analysis::{Model, cost};
use parac_ir::{Obstacle, Options, Region, Walk};

/// A region's model, and the best plan for it.
pub struct Schedule {
    pub model: Model,
    pub dependences: Vec<Dependence>,
    pub plan: Plan,
    /// The estimated share of the serial time that it takes.
    pub cost: f64,
}

/// A plan must promise at least this, since the estimate is rough.
const WORTH_IT: f64 = 0.7;
/// Another view of the scalars or scratch arrays must gain this much, since it costs memory.
const WORTH_MEMORY: f64 = 0.8;
/// A plan that keeps more of the serial time than this may be held back by a small serial part.
const MOSTLY_SERIAL: f64 = 0.3;
/// Each triples the statements.
const MOST_PIVOTS: usize = 2;

pub fn schedule(region: &Region, options: &Options) -> Result<Schedule, Obstacle> {
    let glued = Model::new(region, &View::default(), options)?;
    let serial = price::serial(&glued);
    if serial < cost::SMALLEST_WORK && !options.force {
        return Err(Obstacle::TooLittleWork);
    }
    let mut statements = glued.statements.len();
    let deepest = glued.statements.iter().map(|it| it.busiest.levels.len()).max().unwrap_or(0);
    let (mut view, mut best) = (View::default(), best_for(glued, serial, options));
    for expansion in 1..deepest {
        let other = View { expansion, ..View::default() };
        if best.hides_loops()
            && let Ok(model) = Model::new(region, &other, options)
            && std::mem::replace(&mut statements, model.statements.len()) != statements
        {
            let schedule = best_for(model, serial, options);
            if schedule.beats(&best) {
                (view, best) = (other, schedule);
            }
        }
    }
    let pivots = best.model.pivots();
    if (1..=MOST_PIVOTS).contains(&pivots.len())
        && best.plan.kernels().is_empty()
        && let Ok(model) = Model::new(region, &View { pivots, ..view }, options)
    {
        let blocked = with_snapshots(&model).map(|it| best_for(it, serial, options));
        let blocked = blocked.filter(|it| !it.plan.kernels().is_empty());
        let schedule = blocked.unwrap_or_else(|| best_for(model, serial, options));
        if schedule.beats(&best) {
            best = schedule;
        }
    }
    if best.cost > MOSTLY_SERIAL
        && let Some((separated, streamed)) = serial_parts::separate(region, options)
        && let Ok(model) = Model::new(
            &separated,
            &View { streamed, expansion: deepest, ..View::default() },
            options,
        )
    {
        let schedule = best_for(model, serial, options);
        if schedule.beats(&best) && schedule.cost < WORTH_IT {
            best = schedule;
        }
    }
    // The last resort, since the whole region is lost where the iterations do collide.
    if best.cost >= WORTH_IT
        && best.model.accesses.iter().any(|it| it.is_write() && it.subscripts.is_none())
        && let Ok(model) =
            Model::new(region, &View { scatters_apart: true, ..View::default() }, options)
        && model.inspections.iter().any(|it| it.apart_by.is_some())
    {
        let schedule = best_for(model, serial, options);
        if schedule.beats(&best) {
            best = schedule;
        }
    }
    let transforms = best.plan.any(&|plan| !plan.is_serial_step());
    if transforms && (options.force || best.cost < WORTH_IT) {
        Ok(best)
    } else {
        Err(best.obstacle())
    }
}

fn best_for(model: Model, serial: f64, options: &Options) -> Schedule {
    let private = privatize_arrays(&model);
    let plans = [model].into_iter().chain(private).map(|mut model| {
        let mut dependences = dependences(&model);
        assume_natural_sizes(&mut model, &mut dependences);
        let (plan, symbols) = planner::plan(&model, &dependences, options);
        model.symbols = symbols;
        let cost = price::planned(&model, &plan) / serial;
        Schedule { model, dependences, plan, cost }
    });
    plans
        .reduce(|simple, other| if other.beats(&simple) { other } else { simple })
        .expect("one at least")
}

impl Schedule {
    fn beats(&self, simpler: &Self) -> bool {
        self.cost < WORTH_MEMORY * simpler.cost
    }

    /// Whether a statement that is no product has a long loop of its own.
    fn hides_loops(&self) -> bool {
        let products = self.plan.products();
        let hides =
            |id| !products.contains(&id) && self.model[id].body.any_stmt(cost::is_long_loop);
        self.model.ids().into_iter().any(hides)
    }

    /// Why the region's outermost loop keeps its order.
    fn obstacle(&self) -> Obstacle {
        let Some(outer) = self.model.statements.iter().find_map(|it| it.nest.levels.first()) else {
            return Obstacle::NotCounted;
        };
        self.carried_by(outer.counter).unwrap_or(Obstacle::TooLittleWork)
    }

    /// A dependence between iterations of a source loop. One that passes a value says the most.
    pub fn carried_by(&self, counter: parac_ir::VarId) -> Option<Obstacle> {
        let carried = self.dependences.iter().filter(|it| it.carrier == Some(counter));
        let passes_no_value = |it: &&Dependence| {
            let [first, second] = it.accesses.map(|at| self.model.accesses[at].is_write());
            !first || second
        };
        carried.min_by_key(passes_no_value).map(|it| it.obstacle(&self.model))
    }
}
