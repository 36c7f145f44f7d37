//! Times the layout of graphs with planted clusters, and compares the methods on them.

#[path = "../tests/planted/mod.rs"]
mod planted;

use parac_view::clusters::{Method, candidates};
use parac_view::layout::{Model, settle};
use std::time::Instant;

fn main() {
    println!("| Nodes | Clusters | Noise | Planted | METIS | Layout | Round-robin | Settles in |");
    println!("|---|---|---|---|---|---|---|---|");
    let graphs = [(100, 4, 0.1), (1000, 4, 0.1), (1000, 4, 0.4), (1000, 16, 0.1), (10_000, 8, 0.1)];
    for (nodes, count, noise) in graphs {
        let (network, best) = planted::planted(nodes, count, noise);
        let start = Instant::now();
        let frames = settle(&network, Model::Settling);
        let seconds = start.elapsed().as_secs_f64();
        let all = candidates(&network, &frames[frames.len() - 1], count);
        let percent = network.pulls.iter().map(|it| it.cost).sum::<f64>() / 100.0;
        print!("| {nodes} | {count} | {noise} | {:.1}% |", network.remote_cost(&best) / percent);
        for method in [Method::Metis, Method::Layout, Method::RoundRobin] {
            for it in all.iter().filter(|it| it.method == method) {
                print!(" {:.1}% ({:.2}) |", it.remote_cost / percent, it.balance);
            }
        }
        println!(" {seconds:.2} s |");
    }
}
