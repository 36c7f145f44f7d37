//! Lets access costs pull tasks and data together, as in Sugita, Outo, Sasakura and Joe's "A data
//! partitioning method and its visualization assuming that variable access costs are described as
//! gravity". Data start on a sphere and tasks at its centre.

mod charges;
mod point;

pub use point::Point;

use crate::Network;
use charges::Charges;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Model {
    /// The paper's: attraction alone, and every mass is 1.
    Plain,
    /// With repulsion and damping.
    Settling,
}

/// The place of each node.
pub type Frame = Vec<Point>;

const STEPS: usize = 144;
const STEPS_IN_A_FRAME: usize = 3;
/// That of the plain model, in which the most pulled node feels at most one radius of force.
const TIME_STEP: f64 = 0.125;

/// The share of its velocity that a node keeps.
const INERTIA: f64 = 0.75;
/// The square of the time step starts at this share of the radius, and later shrinks to `COLD`.
const WARM: f64 = 0.1;
const WARM_STEPS: usize = 56;
const COLD: f64 = 0.002;
/// Accelerations, where all of a node's accesses together give at most 1. The first keeps
/// neighbours apart, the second clusters, and the third holds unconnected parts in sight.
const NEAR_REPULSION: f64 = 3.0;
const FAR_REPULSION: f64 = 0.4;
const CENTRING: f64 = 0.2;
/// A node is hot if its accesses cost this share of those of the most pulled node.
const HOT_SHARE: f64 = 1e-3;
/// That of a node without accesses. The most pulled one has 1.
const LEAST_CHARGE: f64 = 0.1;

/// From the start to the end.
pub fn settle(network: &Network, model: Model) -> Vec<Frame> {
    let neighbours = network.neighbours();
    let costs = Vec::from_iter(neighbours.iter().map(|all| all.iter().map(|it| it.1).sum::<f64>()));
    let most = costs.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let hot = Vec::from_iter((0..network.nodes).filter(|&it| costs[it] >= HOT_SHARE * most));
    let (tasks, radius) = (network.tasks(), 3.0 * (hot.len().max(1) as f64).sqrt());
    let data = (tasks..network.nodes).map(|at| Point::on_sphere(at - tasks, network.nodes - tasks));
    let mut places = vec![Point::default(); tasks];
    places.extend(data.map(|it| it * radius));
    let system = System { neighbours, costs, most, hot, radius };
    match model {
        Model::Plain => film(places, |places, _| system.attract(places)),
        Model::Settling => {
            let charge =
                |cost: &f64| LEAST_CHARGE + (1.0 - LEAST_CHARGE) * (cost / most).powf(0.25);
            let charges = Vec::from_iter(system.costs.iter().map(charge));
            // Nodes at one point would never part.
            let nudge = |at| Point::on_sphere(at, tasks) * (radius / 64.0);
            let mut velocities = Vec::from_iter((0..tasks).map(nudge));
            velocities.resize(network.nodes, Point::default());
            film(places, |places, step| system.relax(places, &mut velocities, &charges, step))
        }
    }
}

fn film(mut places: Frame, mut advance: impl FnMut(&mut Frame, usize)) -> Vec<Frame> {
    let mut frames = vec![places.clone()];
    for step in 0..STEPS {
        advance(&mut places, step);
        if (step + 1) % STEPS_IN_A_FRAME == 0 {
            frames.push(places.clone());
        }
    }
    frames
}

/// No two tasks pull each other, nor two data. So moving the nodes in their order moves all tasks
/// first, and then all data.
struct System {
    neighbours: Vec<Vec<(usize, f64)>>,
    /// Of all the accesses of each node, and the largest of those.
    costs: Vec<f64>,
    most: f64,
    hot: Vec<usize>,
    radius: f64,
}

impl System {
    /// Each access pulls with its cost along the unit vector, and less within the distance `soft`.
    fn pull(&self, places: &Frame, node: usize, soft: f64) -> Point {
        self.neighbours[node].iter().fold(Point::default(), |sum, &(other, cost)| {
            let towards = places[other] - places[node];
            let distance = (towards.square() + soft * soft).sqrt();
            if distance > 0.0 { sum + towards * (cost / distance) } else { sum }
        })
    }

    fn attract(&self, places: &mut Frame) {
        for node in 0..places.len() {
            let force = self.pull(places, node, 0.0) * (self.radius / self.most);
            places[node] = places[node] + force * (TIME_STEP * TIME_STEP);
        }
    }

    /// A node's mass is the cost of its accesses, so that cold code finds its place as hot code does.
    fn relax(&self, places: &mut Frame, velocities: &mut [Point], charges: &[f64], step: usize) {
        let (cooled, warm) = (step.saturating_sub(WARM_STEPS) as f64, WARM * self.radius);
        let time_squared = warm * (COLD / warm).powf(cooled / (STEPS - WARM_STEPS) as f64);
        // A node cannot overshoot a neighbour from within this distance.
        let soft = time_squared.max(1.0);
        let mut pushes = vec![Point::default(); places.len()];
        // Hot nodes feel only each other, or the cold ones that trail them would drive them away.
        let all = Vec::from_iter((0..places.len()).filter(|_| self.hot.len() < places.len()));
        for nodes in [&all, &self.hot].into_iter().filter(|it| !it.is_empty()) {
            let far =
                FAR_REPULSION * self.radius / nodes.iter().map(|&it| charges[it]).sum::<f64>();
            Charges::new(nodes, places, charges).push(soft, NEAR_REPULSION, far, &mut pushes);
        }
        for (node, velocity) in velocities.iter_mut().enumerate() {
            let pull = self.pull(places, node, soft) * (1.0 / self.costs[node].max(1e-100));
            let acceleration = pull + pushes[node] - places[node] * (CENTRING / self.radius);
            let acceleration = acceleration * (1.0 / acceleration.length().max(1.0));
            *velocity = *velocity * INERTIA + acceleration * time_squared;
            places[node] = places[node] + *velocity;
        }
    }
}
