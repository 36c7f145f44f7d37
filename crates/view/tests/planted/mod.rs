//! Graphs whose best clusters are known.

use parac_view::{Network, Pull};

const ACCESSES_OF_A_TASK: usize = 6;

/// Half of the nodes are tasks. A share `noise` of the accesses goes to any datum, and the rest
/// stay within a cluster. Gives the cluster of each node too.
pub fn planted(nodes: usize, count: usize, noise: f64) -> (Network, Vec<usize>) {
    let (mut random, tasks) = (fastrand::Rng::with_seed(1), nodes / 2);
    let mut clusters = Vec::from_iter((0..tasks).chain(0..nodes - tasks).map(|it| it % count));
    random.shuffle(&mut clusters[..tasks]);
    random.shuffle(&mut clusters[tasks..]);
    let mut data = vec![Vec::new(); count];
    (tasks..nodes).for_each(|it| data[clusters[it]].push(it));
    let mut pulls = Vec::new();
    for task in (0..tasks).flat_map(|it| [it; ACCESSES_OF_A_TASK]) {
        let among =
            &data[if random.f64() < noise { random.usize(..count) } else { clusters[task] }];
        let datum = among[random.usize(..among.len())];
        pulls.push(Pull { task, datum, cost: 1.0 + 9.0 * random.f64() });
    }
    (Network { work: vec![1.0; tasks], nodes, pulls }, clusters)
}
