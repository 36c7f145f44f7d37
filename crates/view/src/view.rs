//! A graph, laid out and in clusters.

use crate::Network;
use crate::clusters::{self, Candidate};
use crate::forest::Forest;
use crate::layout::{self, Frame, Model};
use crate::traffic::{self, Visit};
use parac_analysis::graph::{Access, Graph, Place, TaskKind};
use parac_ir::AccessKind;
use serde::Serialize;
use serde_json::{Value, json};

/// What the command knows of a task or a datum.
#[derive(Clone, Default, Serialize)]
pub struct Tag {
    /// That of its text.
    pub file: String,
    /// The compiled file, and what `parac.toml` calls the node in it.
    pub source: String,
    pub key: String,
    #[serde(skip)]
    pub saved: Option<usize>,
    /// For a scheduled statement: where a build puts it now, and whether it stays on the host.
    pub processor: Option<usize>,
    #[serde(rename = "isTied")]
    pub is_tied: bool,
}

pub struct View<'a> {
    pub(crate) graph: &'a Graph,
    /// For the tasks, and then for the data.
    pub(crate) tags: Vec<Tag>,
    pub(crate) count: usize,
    pub(crate) forest: Forest,
    /// These four are about the units.
    accesses: Vec<Access>,
    network: Network,
    pub(crate) frames: Vec<Frame>,
    pub(crate) candidates: [Candidate; 3],
    /// Of each node: the saved one, or else that of its parent, or else the proposed one.
    pub(crate) clusters: Vec<usize>,
    pub(crate) visits: Vec<Visit>,
}

/// The cluster of each node on a page without saved ones. The tasks come first.
pub fn proposal(graph: &Graph, count: usize) -> Vec<usize> {
    let tags = vec![Tag::default(); graph.tasks.len() + graph.data.len()];
    View::new(graph, tags, count, Model::Settling).clusters
}

pub(crate) fn kind_name(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "read",
        AccessKind::Write => "write",
    }
}

impl<'a> View<'a> {
    pub fn new(graph: &'a Graph, tags: Vec<Tag>, count: usize, model: Model) -> Self {
        let forest = Forest::of(graph, count);
        let accesses = forest.accesses(graph);
        let network = forest.network(&accesses);
        let frames = layout::settle(&network, model);
        let candidates = clusters::candidates(&network, &frames[frames.len() - 1], count);
        let mut saved = Vec::from_iter(tags.iter().map(|it| it.saved.filter(|it| *it < count)));
        for (node, parent) in forest.parents.iter().enumerate() {
            saved[node] = saved[node].or(parent.and_then(|it| saved[it]));
        }
        let proposed =
            forest.unit_of.iter().map(|it| it.map_or(0, |it| candidates[0].clusters[it]));
        let clusters = saved.into_iter().zip(proposed).map(|it| it.0.unwrap_or(it.1)).collect();
        let visits = traffic::visits(graph, &forest, |task| !tags[task].is_tied);
        Self { graph, tags, count, forest, accesses, network, frames, candidates, clusters, visits }
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.tags.iter().any(|it| it.saved.is_some_and(|it| it < self.count))
    }

    /// With its number among the slices of its loop, or the blocks of its array.
    pub(crate) fn describe(&self, node: usize) -> (&str, Place, Option<usize>) {
        match self.graph.tasks.get(node) {
            Some(task) if let TaskKind::Slice(number) = task.kind => {
                (&task.name, task.place, Some(number))
            }
            Some(task) => (&task.name, task.place, None),
            None => {
                let datum = &self.graph.data[node - self.forest.first_datum];
                (&datum.name, datum.place, datum.block_of.map(|it| it.1))
            }
        }
    }

    /// What `--json` prints: the units, and the edges among them.
    pub fn json(&self) -> Value {
        let Self { graph, forest, network, .. } = self;
        let clusters = Vec::from_iter(forest.units.iter().map(|&it| self.clusters[it]));
        let unit = |(at, &node): (usize, &usize)| {
            let ((name, place, block), tag) = (self.describe(node), &self.tags[node]);
            let mut unit = json!({
                "name": name, "block": block, "file": tag.file, "line": place.line, "key": tag.key,
                "position": self.frames[self.frames.len() - 1][at].0, "cluster": clusters[at],
            });
            unit[if node < forest.first_datum { "cycles" } else { "size" }] =
                forest.weights[node].into();
            unit
        };
        let units = Vec::from_iter(forest.units.iter().enumerate().map(unit));
        let access = |it: &Access| {
            json!({
                "task": it.task, "data": it.datum - network.tasks(), "kind": kind_name(it.kind),
                "cost": it.bytes, "frequency": it.frequency, "depth": it.depth,
            })
        };
        let controls = graph.controls.iter().filter_map(|it| {
            let (from, to) = forest.unit_of[it.from].zip(forest.unit_of[it.to])?;
            (from != to).then_some((from, to, it.kind.name()))
        });
        let controls = std::collections::BTreeSet::from_iter(controls).into_iter();
        let control = |(from, to, kind)| json!({ "from": from, "to": to, "kind": kind });
        json!({
            "tasks": units[..network.tasks()],
            "data": units[network.tasks()..],
            "accesses": Vec::from_iter(self.accesses.iter().map(access)),
            "controls": Vec::from_iter(controls.map(control)),
            "clusters": self.count,
            "clusters_from": if self.is_saved() { "parac.toml" } else { "the proposal" },
            "remote_cost": self.remote_cost(),
            "rank_bytes": traffic::bytes(&self.visits, &self.clusters),
            "total_cost": network.pulls.iter().fold(0.0, |sum, it| sum + it.cost),
            "balance": network.balance(&clusters, self.count),
            "candidates": self.candidates,
        })
    }

    /// Parts of one unit may be saved in different clusters, so this counts each access.
    fn remote_cost(&self) -> f64 {
        self.graph.accesses.iter().fold(0.0, |sum, access| {
            let met = self.forest.met_by(access);
            let remote = met.iter().filter(|&&it| self.clusters[it] != self.clusters[access.task]);
            sum + access.bytes * remote.count() as f64 / met.len() as f64
        })
    }
}
