//! What runs in parallel? The rules match a group of statements, prove a schedule legal, and
//! price it. The result is a [`Plan`], which says what to do and not how to spell it.

mod chunks;
mod groups;
mod halos;
mod in_turn;
mod lanes;
mod neighbours;
mod ordered;
mod panels;
mod plan;
mod planner;
mod points;
mod price;
mod products;
mod recurrences;
mod reference;
mod serial_parts;
pub mod statements;
mod strips;
mod sweeps;
mod tables;
mod tiles;
mod time_tiles;
mod totals;
mod trees;
mod trials;
mod views;

pub use neighbours::schedule_neighbours;
pub use plan::{Axis, Grain, Halos, Order, Pace, Plan, Split, Table, Tiles};
pub use price::{cycles_per_instance, fewest_threads};
pub use reference::reference;
pub use time_tiles::schedule_stretch;
pub use views::schedule;

use parac_analysis::Model;
use parac_analysis::dependence::Dependence;
use parac_ir::{Obstacle, Rule, VarId};

/// A region's model, and the best plan for it.
pub struct Schedule {
    pub model: Model,
    pub dependences: Vec<Dependence>,
    pub plan: Plan,
    /// The estimated share of the serial time that it takes.
    pub cost: f64,
}

impl Schedule {
    /// Whether it runs as the original does, and is only there to follow its data to the ranks.
    pub fn keeps_order(&self) -> bool {
        !self.plan.any(&|it| !it.is_serial_step())
    }

    /// Why the region's outermost loop keeps its order.
    pub fn obstacle(&self) -> Obstacle {
        let Some(outer) = self.model.statements.iter().find_map(|it| it.nest.levels.first()) else {
            return Obstacle::NotCounted;
        };
        self.carried_by(outer.counter).unwrap_or(Obstacle::TooLittleWork)
    }

    /// A dependence between iterations of a source loop. One that passes a value says the most.
    pub fn carried_by(&self, counter: VarId) -> Option<Obstacle> {
        let carried = self.dependences.iter().filter(|it| it.carrier == Some(counter));
        let passes_no_value = |it: &&Dependence| {
            let [first, second] = it.accesses.map(|at| self.model.accesses[at].is_write());
            !first || second
        };
        carried.min_by_key(passes_no_value).map(|it| it.obstacle(&self.model))
    }
}
