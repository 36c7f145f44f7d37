//! The bytes that scheduled statements move between ranks, if each cluster is a rank.
//!
//! The run is written out as *visits*, with two trips for each loop: the first, and one for all others.
//! They do not depend on the clusters, so the page can replay them as the runtime's directory would.

use crate::forest::Forest;
use parac_analysis::graph::{Graph, Running, Store, Task, TaskKind};
use parac_ir::AccessKind;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const PAGE: f64 = 4096.0;
/// A smaller block lies in the heap, and comes home after each schedule.
const LEAST_RESIDENT: f64 = 131_072.0;
/// A statement with so few accesses has them at fixed offsets, and gets no other bytes.
const FEW_ACCESSES: f64 = 8.0;
const WORD: f64 = 8.0;
/// Deeper loops have only the trip that stands for all.
const MOST_UNROLLED: usize = 5;
const HOST: usize = 0;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Effect {
    /// It fetches too little, or too seldom, to count as a copy.
    Glance,
    Copy,
    Take,
}

#[derive(Serialize)]
pub(crate) struct Visit {
    /// None for the host.
    task: Option<usize>,
    /// Twice the number of a datum, plus 1 for the part that cannot stay on an element.
    piece: usize,
    /// For all the times that it stands for, if its rank lacks the piece.
    bytes: f64,
    effect: Effect,
}

/// What a task with its parts does to a datum, in a whole run.
#[derive(Clone, Copy, Default)]
struct Use {
    frequency: f64,
    writes: bool,
    /// The runs of the task that reach the datum, on either outcome of its test.
    sides: [f64; 2],
}

impl Use {
    fn occasions(&self, task: &Task) -> f64 {
        task.runs.min(self.sides[0] + self.sides[1])
    }
}

type Uses = BTreeMap<usize, Use>;

fn uses(graph: &Graph) -> Vec<Uses> {
    let mut uses = vec![Uses::new(); graph.tasks.len()];
    for access in &graph.accesses {
        let datum = graph.data[access.datum].block_of.map_or(access.datum, |it| it.0);
        let (mut occasions, mut side) = (f64::INFINITY, 0);
        for at in std::iter::successors(Some(access.task), |&it| graph.tasks[it].parent) {
            let (own, task) = (uses[at].entry(datum).or_default(), &graph.tasks[at]);
            own.frequency += access.frequency;
            own.writes |= access.kind == AccessKind::Write;
            own.sides[side] = own.sides[side].max(occasions);
            (occasions, side) = (own.occasions(task), usize::from(task.is_otherwise));
        }
    }
    uses
}

struct Script<'a> {
    graph: &'a Graph,
    forest: &'a Forest,
    /// For each task, the one whose cluster is its rank, if it can leave the host.
    travellers: Vec<Option<usize>>,
    /// For each task with its parts.
    uses: Vec<Uses>,
    holds_traveller: Vec<bool>,
    visits: Vec<Visit>,
}

/// `may_leave` is asked of the scheduled tasks.
pub(crate) fn visits(
    graph: &Graph,
    forest: &Forest,
    may_leave: impl Fn(usize) -> bool,
) -> Vec<Visit> {
    let (mut firsts, mut travellers) = (BTreeMap::new(), Vec::new());
    for (at, task) in graph.tasks.iter().enumerate() {
        let first = *firsts.entry((task.place.function, task.place.start)).or_insert(at);
        travellers.push((task.running == Running::Scheduled && may_leave(at)).then_some(first));
    }
    let mut holds_traveller = Vec::from_iter(travellers.iter().map(Option::is_some));
    if !holds_traveller.contains(&true) {
        return Vec::new();
    }
    for (at, task) in graph.tasks.iter().enumerate().rev() {
        task.parent.into_iter().for_each(|it| holds_traveller[it] |= holds_traveller[at]);
    }
    let uses = uses(graph);
    let mut script =
        Script { graph, forest, travellers, uses, holds_traveller, visits: Vec::new() };
    let roots = graph.tasks.iter().enumerate().filter(|it| it.1.parent.is_none());
    roots.for_each(|(at, task)| script.task(at, task.runs, 0));
    script.visits
}

/// None if no statement can leave the host.
pub(crate) fn bytes(visits: &[Visit], clusters: &[usize]) -> Option<f64> {
    let (mut holders, mut moved) = (BTreeMap::<usize, BTreeSet<usize>>::new(), 0.0);
    for &Visit { task, piece, bytes, effect } in visits {
        let rank = task.map_or(HOST, |it| clusters[it]);
        let holders = holders.entry(piece).or_insert_with(|| [HOST].into());
        moved += if holders.contains(&rank) { 0.0 } else { bytes };
        match effect {
            Effect::Glance => {}
            Effect::Copy => _ = holders.insert(rank),
            Effect::Take => *holders = [rank].into(),
        }
    }
    (!visits.is_empty()).then_some(moved)
}

impl Script<'_> {
    fn task(&mut self, at: usize, times: f64, depth: usize) {
        let (tasks, parts) = (&self.graph.tasks, &self.forest.parts[at]);
        if self.travellers[at].is_some() || !self.holds_traveller[at] {
            return self.visit(at, times);
        }
        let busiest = parts.iter().map(|&it| tasks[it].runs).fold(tasks[at].runs, f64::max);
        let trips = busiest / tasks[at].runs.max(f64::MIN_POSITIVE);
        let is_unrolled = tasks[at].kind == TaskKind::Loop && trips > 1.0 && depth < MOST_UNROLLED;
        for trips in if is_unrolled { vec![1.0, trips - 1.0] } else { vec![trips] } {
            let times =
                |part: usize| times * trips * tasks[part].runs / busiest.max(f64::MIN_POSITIVE);
            let travels =
                Vec::from_iter(parts.iter().map(|&it| (it, self.travellers[it].is_some())));
            for leg in travels.chunk_by(|a, b| a.1 && b.1) {
                let start = self.visits.len();
                leg.iter()
                    .for_each(|it| self.task(it.0, times(it.0), depth + usize::from(is_unrolled)));
                if leg[0].1 {
                    self.bring_home(start, times(leg[0].0));
                }
            }
        }
    }

    /// The bytes of a datum that can stay on an element, and the others.
    fn pieces(&self, datum: usize) -> [(usize, f64); 2] {
        let (store, bytes) = (self.graph.data[datum].store, self.graph.data[datum].bytes);
        let stays = store == Store::Static || store == Store::Heap && bytes >= LEAST_RESIDENT;
        let loose = if stays { bytes.min(PAGE) } else { bytes };
        [(2 * datum, bytes - loose), (2 * datum + 1, loose)]
    }

    /// Whether the task's callees make the datum, for themselves alone.
    fn is_own(&self, task: usize, datum: usize) -> bool {
        let (graph, made) = (self.graph, &self.graph.data[datum]);
        let inside = graph.tasks[task + 1..].iter().take_while(|it| it.parent >= Some(task));
        made.store != Store::Static
            && made.place.function != graph.tasks[task].place.function
            && inside.map(|it| it.place.function).any(|it| it == made.place.function)
            && self.uses[0]
                .get(&datum)
                .is_none_or(|all| all.frequency <= self.uses[task][&datum].frequency)
    }

    fn visit(&mut self, at: usize, times: f64) {
        let (task, runs) = (self.travellers[at], self.graph.tasks[at].runs.max(1.0));
        for (&datum, own) in &self.uses[at] {
            // An element gets all that it may touch, and the host only what it does touch.
            let whole = &self.graph.tasks[at];
            let is_certain = task.is_some() || whole.runs == 0.0;
            let share = if is_certain { 1.0 } else { own.occasions(whole) / whole.runs };
            let accesses = own.frequency / (runs * share).max(1.0);
            let size = self.graph.data[datum].bytes;
            let glance = match task {
                Some(_) if self.is_own(at, datum) => continue,
                Some(_) => (accesses <= FEW_ACCESSES && size > PAGE).then_some(accesses * WORD),
                // The host fetches a page for each fault.
                None => Some(accesses.ceil() * PAGE).filter(|it| *it < size),
            };
            for (piece, bytes) in self.pieces(datum).into_iter().filter(|it| it.1 > 0.0) {
                let (bytes, effect) = match (glance, own.writes) {
                    (Some(few), _) => (few.min(bytes), Effect::Glance),
                    (None, false) => (bytes, Effect::Copy),
                    // Most trips lack this write, so it is a journey there and back.
                    (None, true) if share < 0.5 => (2.0 * bytes, Effect::Glance),
                    (None, true) => (bytes, Effect::Take),
                };
                self.visits.push(Visit { task, piece, bytes: bytes * times * share, effect });
            }
        }
    }

    /// What the visits from this one on have left on elements, and cannot stay there.
    fn bring_home(&mut self, start: usize, times: f64) {
        let data = BTreeSet::from_iter(self.visits[start..].iter().map(|it| it.piece / 2));
        for (piece, bytes) in Vec::from_iter(data.into_iter().map(|it| self.pieces(it)[1])) {
            self.visits.push(Visit {
                task: None,
                piece,
                bytes: bytes * times,
                effect: Effect::Take,
            });
        }
    }
}
