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
mod tiles;

pub use plan::{Axis, Grain, Order, Pace, Plan, Split, Tiles};
pub use price::cycles_per_instance;

use parac_analysis::dependence::{Dependence, dependences};
use parac_analysis::model::{Expansion, privatize_arrays};
use parac_analysis::{Model, cost};
use parac_ir::{Obstacle, Options, Region, Stmt, Walk};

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

pub fn schedule(region: &Region, options: &Options) -> Result<Schedule, Obstacle> {
    let glued = Model::new(region, Expansion(0), options)?;
    let serial = price::serial(&glued);
    if serial < cost::SMALLEST_WORK && !options.force {
        return Err(Obstacle::TooLittleWork);
    }
    let mut statements = glued.statements.len();
    let deepest = glued.statements.iter().map(|it| it.busiest.levels.len()).max().unwrap_or(0);
    let mut best = best_for(glued, serial, options);
    for depth in 1..deepest {
        let hides_loops = |body: &[Stmt]| body.any_stmt(cost::is_long_loop);
        let products = best.plan.products();
        let model = &best.model;
        if model.ids().iter().all(|id| products.contains(id) || !hides_loops(&model[*id].body)) {
            break;
        }
        let Ok(expanded) = Model::new(region, Expansion(depth), options) else { break };
        if std::mem::replace(&mut statements, expanded.statements.len()) != statements {
            best = cheaper(best, best_for(expanded, serial, options));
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
        let dependences = dependences(&model);
        let (plan, symbols) = planner::plan(&model, &dependences, options);
        model.symbols = symbols;
        let cost = price::planned(&model, &plan) / serial;
        Schedule { model, dependences, plan, cost }
    });
    plans.reduce(cheaper).expect("there is one model at least")
}

fn cheaper(simple: Schedule, other: Schedule) -> Schedule {
    if other.cost < WORTH_MEMORY * simple.cost { other } else { simple }
}

impl Schedule {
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
