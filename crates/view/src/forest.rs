//! A graph's tasks and data as one list of nodes, and the *units* among them: those that are shown
//! at first, laid out and clustered. Each node without parts lies in exactly one unit.

use crate::layout::Point;
use crate::{Network, Pull};
use parac_analysis::graph::{Access, Graph, Running, Task, TaskKind};
use parac_ir::AccessKind;
use std::collections::BTreeMap;

/// A task with several loops inside is opened from this share of the run on.
const NOTABLE: f64 = 0.01;
/// A parallel or innermost loop is opened if it exceeds a cluster's share by this factor.
const TOO_LARGE: f64 = 1.1;
const FEW_RUNS: f64 = 10_000.0;
/// In cycles.
const LONG_RUN: f64 = 10_000.0;
/// How far the parts of a unit lie from its place, and how that shrinks at each level.
const SPREAD: f64 = 1.9;
const SHRINK: f64 = 0.85;

pub(crate) struct Forest {
    pub parents: Vec<Option<usize>>,
    pub parts: Vec<Vec<usize>>,
    /// Cycles or bytes.
    pub weights: Vec<f64>,
    /// Tasks first.
    pub units: Vec<usize>,
    /// For each node, the number of the unit that it is or lies in.
    pub unit_of: Vec<Option<usize>>,
    pub first_datum: usize,
}

impl Forest {
    pub fn of(graph: &Graph, count: usize) -> Self {
        let first_datum = graph.tasks.len();
        let arrays = graph.data.iter().map(|it| it.block_of.map(|it| first_datum + it.0));
        let parents = Vec::from_iter(graph.tasks.iter().map(|it| it.parent).chain(arrays));
        let bytes = graph.data.iter().map(|it| it.bytes);
        let weights = graph.tasks.iter().map(|it| it.cycles).chain(bytes).collect();
        let mut parts = vec![Vec::new(); parents.len()];
        for (node, parent) in parents.iter().enumerate() {
            parent.iter().for_each(|&it| parts[it].push(node));
        }
        let (units, unit_of) = Default::default();
        let mut forest = Self { parents, parts, weights, units, unit_of, first_datum };
        forest.add_units(&forest.opened_tasks(graph, count));
        let mut opened = vec![false; graph.data.len()];
        for access in &graph.accesses {
            let unit = forest.unit_of[access.task].map(|it| &graph.tasks[forest.units[it]]);
            if unit.is_some_and(is_slice)
                && let Some((array, _)) = graph.data[access.datum].block_of
            {
                opened[array] = true;
            }
        }
        forest.add_units(&opened);
        forest
    }

    fn opened_tasks(&self, graph: &Graph, count: usize) -> Vec<bool> {
        let roots = graph.tasks.iter().filter(|it| it.parent.is_none());
        let run: f64 = roots.map(|it| it.cycles).sum();
        let [mut opened, mut loops, mut schedules] =
            [(); 3].map(|()| vec![false; graph.tasks.len()]);
        for (at, task) in graph.tasks.iter().enumerate().rev() {
            let parts = &self.parts[at];
            let any = |flags: &[bool]| parts.iter().any(|&it| flags[it]);
            let (holds_loop, holds_schedule) = (any(&loops), any(&schedules));
            loops[at] = holds_loop || task.kind == TaskKind::Loop;
            schedules[at] = holds_schedule || task.running == Running::Scheduled;
            let forks =
                parts.iter().filter(|&&it| loops[it] && is_coarse(&graph.tasks[it])).count() > 1;
            let is_sliced = parts.iter().any(|&it| is_slice(&graph.tasks[it]));
            let is_too_large = task.cycles * count as f64 > TOO_LARGE * run;
            let is_one_body = !holds_loop && parts.len() > 2 && is_coarse(task);
            let is_wanted = at == 0
                || holds_schedule
                || any(&opened)
                || is_too_large && (is_sliced || is_one_body)
                || forks && !is_sliced && task.cycles >= NOTABLE * run;
            let is_whole = is_slice(task) || task.running == Running::Scheduled;
            opened[at] = is_wanted && !is_whole && !parts.is_empty();
        }
        opened
    }

    /// For the next nodes.
    fn add_units(&mut self, opened: &[bool]) {
        for &is_opened in opened {
            let node = self.unit_of.len();
            let around = self.parents[node].and_then(|it| self.unit_of[it]);
            self.unit_of.push(around.or((!is_opened).then_some(self.units.len())));
            self.units.extend((around.is_none() && !is_opened).then_some(node));
        }
    }

    /// The nodes without parts that an access meets, each with the same share of it.
    pub fn met_by(&self, access: &Access) -> Vec<usize> {
        let datum = self.first_datum + access.datum;
        if self.parts[datum].is_empty() { vec![datum] } else { self.parts[datum].clone() }
    }

    /// The accesses, summed by their units' numbers.
    pub fn accesses(&self, graph: &Graph) -> Vec<Access> {
        let mut sums = BTreeMap::<(usize, usize, AccessKind), Access>::new();
        for access in &graph.accesses {
            let (met, kind) = (self.met_by(access), access.kind);
            for (task, datum) in
                met.iter().flat_map(|&it| self.unit_of[access.task].zip(self.unit_of[it]))
            {
                let nothing = Access { task, datum, kind, frequency: 0.0, bytes: 0.0, depth: 0 };
                let sum = sums.entry((task, datum, kind)).or_insert(nothing);
                sum.frequency += access.frequency / met.len() as f64;
                sum.bytes += access.bytes / met.len() as f64;
                sum.depth = sum.depth.max(access.depth);
            }
        }
        sums.into_values().collect()
    }

    pub fn network(&self, accesses: &[Access]) -> Network {
        let tasks = self.units.iter().take_while(|&&it| it < self.first_datum);
        let pull = |it: &Access| Pull { task: it.task, datum: it.datum, cost: it.bytes };
        Network {
            work: tasks.map(|&it| self.weights[it]).collect(),
            nodes: self.units.len(),
            pulls: accesses.iter().map(pull).collect(),
        }
    }

    /// Where each node lies from its unit's place.
    pub fn offsets(&self) -> Vec<Point> {
        let mut offsets = vec![(Point::default(), SPREAD); self.parents.len()];
        for (node, parts) in self.parts.iter().enumerate().filter(|it| self.unit_of[it.0].is_some())
        {
            let (centre, spread) = offsets[node];
            for (at, &part) in parts.iter().enumerate() {
                let away = Point::on_sphere(at, parts.len()) * (parts.len() as f64).cbrt();
                offsets[part] = (centre + away * spread, spread * SHRINK);
            }
        }
        offsets.into_iter().map(|it| it.0).collect()
    }
}

fn is_slice(task: &Task) -> bool {
    matches!(task.kind, TaskKind::Slice(_))
}

/// Whether it is worth a place of its own, unlike a short loop deep in a nest.
fn is_coarse(task: &Task) -> bool {
    task.runs <= FEW_RUNS || task.cycles >= LONG_RUN * task.runs
}
