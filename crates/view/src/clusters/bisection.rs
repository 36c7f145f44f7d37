//! METIS's clusters. parac asks for one cut at a time, because METIS's own recursion writes to
//! standard output when a side comes out empty.

use super::TOLERANCE;
use crate::Network;
use metis::{Idx, option};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Weights are scaled to these sums, which leave METIS's 32-bit integers room.
const ALL_WORK: f64 = 1e7;
const ALL_COST: f64 = 2e8;
const TRIES: Idx = 8;

struct Cutter<'a> {
    network: &'a Network,
    neighbours: Vec<Vec<(usize, f64)>>,
    /// For each cut, in thousandths.
    tolerance: Idx,
    clusters: Vec<usize>,
}

/// Of each task.
pub(super) fn of(network: &Network, count: usize) -> Vec<usize> {
    let levels = f64::from(count.next_power_of_two().ilog2().max(1));
    let (neighbours, tolerance) = (network.neighbours(), (1000.0 * TOLERANCE / levels) as Idx);
    let mut cutter = Cutter { network, neighbours, tolerance, clusters: vec![0; network.tasks()] };
    cutter.divide(Vec::from_iter(0..network.nodes), 0..count);
    cutter.clusters
}

impl Cutter<'_> {
    /// The nodes are in their order.
    fn divide(&mut self, nodes: Vec<usize>, clusters: Range<usize>) {
        let tasks = &nodes[..nodes.partition_point(|&it| it < self.network.tasks())];
        if clusters.len() < 2 || tasks.len() < 2 {
            return tasks.iter().for_each(|&it| self.clusters[it] = clusters.start);
        }
        let middle = clusters.start + clusters.len() / 2;
        let sides = self.cut(&nodes, (middle - clusters.start) as f32 / clusters.len() as f32);
        for (side, clusters) in [(0, clusters.start..middle), (1, middle..clusters.end)] {
            let own = nodes.iter().zip(&sides).filter(|it| *it.1 == side);
            self.divide(own.map(|it| *it.0).collect(), clusters);
        }
    }

    /// The side of each node, where side 0 gets this share of the work.
    fn cut(&self, nodes: &[usize], share: f32) -> Vec<Idx> {
        /// METIS keeps its random numbers in a global.
        static METIS: Mutex<()> = Mutex::new(());
        let edges_of = |node: &usize| {
            let mut edges = BTreeMap::<Idx, f64>::new();
            for (other, cost) in &self.neighbours[*node] {
                if let Ok(at) = nodes.binary_search(other) {
                    *edges.entry(at as Idx).or_default() += cost;
                }
            }
            edges
        };
        let (mut starts, mut ends, mut costs) = (vec![0], Vec::new(), Vec::new());
        for edges in nodes.iter().map(edges_of) {
            ends.extend(edges.keys());
            costs.extend(edges.values());
            starts.push(ends.len() as Idx);
        }
        let work = nodes.iter().map(|&it| self.network.work.get(it).copied().unwrap_or(0.0));
        let (work, costs) = (scaled(work.collect(), ALL_WORK), scaled(costs, ALL_COST));
        let (shares, mut sides) = ([share, 1.0 - share], vec![0; nodes.len()]);
        let _alone = METIS.lock().unwrap_or_else(PoisonError::into_inner);
        let graph = metis::Graph::new(1, 2, &starts, &ends).expect("the lists agree");
        let graph = graph.set_vwgt(&work).set_adjwgt(&costs).set_tpwgts(&shares);
        let graph = graph.set_option(option::NCuts(TRIES)).set_option(option::Seed(1));
        let graph = graph.set_option(option::UFactor(self.tolerance));
        graph.part_recursive(&mut sides).expect("all weights are positive");
        sides
    }
}

fn scaled(amounts: Vec<f64>, total: f64) -> Vec<Idx> {
    let sum = amounts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    amounts.into_iter().map(|it| (it / sum * total) as Idx + 1).collect()
}
