//! Proposals of balanced clusters, and the choice among them.

mod bisection;
mod grouping;

use crate::Network;
use crate::layout::Point;
use serde::Serialize;

/// How far above the mean a cluster's work may lie.
const TOLERANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Metis,
    Layout,
    /// Only to compare with.
    RoundRobin,
}

#[derive(Serialize)]
pub struct Candidate {
    pub method: Method,
    /// Of each node.
    #[serde(skip)]
    pub clusters: Vec<usize>,
    pub remote_cost: f64,
    pub balance: f64,
}

/// One by each method. The first is the proposal: the cheaper of METIS's and the layout's, unless
/// it is clearly the less balanced.
pub fn candidates(network: &Network, places: &[Point], count: usize) -> [Candidate; 3] {
    let candidate = |method, clusters: Vec<usize>| {
        let (remote_cost, balance) =
            (network.remote_cost(&clusters), network.balance(&clusters, count));
        Candidate { method, clusters, remote_cost, balance }
    };
    let tasks = network.tasks();
    let in_turn = (0..tasks).chain(0..network.nodes - tasks).map(|it| it % count);
    let mut all = [
        candidate(Method::Metis, completed(network, bisection::of(network, count), count)),
        candidate(Method::Layout, completed(network, grouping::of(network, places, count), count)),
        candidate(Method::RoundRobin, in_turn.collect()),
    ];
    let allowed = all[0].balance.min(all[1].balance) * (1.0 + 2.0 * TOLERANCE);
    let rank = |it: &Candidate| (it.balance > allowed, it.remote_cost);
    if rank(&all[1]) < rank(&all[0]) {
        all.swap(0, 1);
    }
    all
}

/// Numbers the tasks' clusters in the order of their first heavy tasks, and puts each datum where
/// it is accessed most.
fn completed(network: &Network, of_tasks: Vec<usize>, count: usize) -> Vec<usize> {
    let mut order = Vec::new();
    let mut renumbered = |cluster| {
        order.iter().position(|it| *it == cluster).unwrap_or_else(|| {
            order.push(cluster);
            order.len() - 1
        })
    };
    let heavy = network.work.iter().copied().fold(0.0, f64::max) / 4.0;
    for (&cluster, _) in of_tasks.iter().zip(&network.work).filter(|it| *it.1 >= heavy) {
        renumbered(cluster);
    }
    let mut clusters = Vec::from_iter(of_tasks.into_iter().map(&mut renumbered));
    for users in &network.neighbours()[network.tasks()..] {
        let mut costs = vec![0.0; count];
        users.iter().for_each(|&(task, cost)| costs[clusters[task]] += cost);
        clusters.push(largest(&costs));
    }
    clusters
}

/// The place of the first of the largest.
pub(crate) fn largest(amounts: &[f64]) -> usize {
    (0..amounts.len()).fold(0, |best, at| if amounts[at] > amounts[best] { at } else { best })
}
