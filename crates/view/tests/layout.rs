//! The layout and the clusters, on graphs that no program made.

mod planted;

use parac_view::clusters::{Method, candidates};
use parac_view::layout::{Model, Point, settle};
use parac_view::{Network, Pull};
use planted::planted;

#[test]
fn the_plain_model_is_the_papers() {
    let pull = |datum, cost| Pull { task: 0, datum, cost };
    let network = Network { work: vec![1.0; 2], nodes: 4, pulls: vec![pull(2, 3.0), pull(3, 1.0)] };
    let frames = settle(&network, Model::Plain);
    let [mut task, idle, mut one, mut other] = frames[0][..] else { panic!("four nodes") };
    let radius = one.length();
    assert!(task == Point::default() && (other.length() - radius).abs() < 1e-12);
    let moved = |from: Point, to: Point, cost: f64| {
        (to - from) * (cost / 4.0 * radius / (to - from).length() * 0.125 * 0.125)
    };
    for _ in 0..3 {
        task = task + moved(task, one, 3.0) + moved(task, other, 1.0);
        (one, other) = (one + moved(one, task, 3.0), other + moved(other, task, 1.0));
    }
    for (found, expected) in frames[1].iter().zip([task, idle, one, other]) {
        assert!((*found - expected).length() < 1e-12, "{found:?} is not {expected:?}");
    }
}

#[test]
fn the_default_comes_to_rest_with_the_clusters_apart() {
    let (network, best) = planted(240, 4, 0.05);
    let frames = settle(&network, Model::Settling);
    assert!(frames == settle(&network, Model::Settling));
    let [.., before, last] = &frames[..] else { panic!("several frames") };
    assert!(before.iter().zip(last).all(|(&a, &b)| (a - b).length() < 0.05));
    let members = |cluster| Vec::from_iter((0..240).filter(|&it| best[it] == cluster));
    let centres = Vec::from_iter((0..4).map(members).map(|all| {
        all.iter().fold(Point::default(), |sum, &it| sum + last[it]) * (1.0 / all.len() as f64)
    }));
    let spread = (0..240).map(|it| (last[it] - centres[best[it]]).length()).sum::<f64>() / 240.0;
    for (at, &centre) in centres.iter().enumerate() {
        assert!(centres[..at].iter().all(|&it| (it - centre).length() > 2.5 * spread));
    }
}

#[test]
fn both_methods_find_planted_clusters_and_the_cheaper_is_proposed() {
    for count in [2, 3, 5] {
        let (network, best) = planted(180, count, 0.1);
        let frames = settle(&network, Model::Settling);
        let [proposal, other, in_turn] = candidates(&network, &frames[frames.len() - 1], count);
        assert!(proposal.remote_cost <= other.remote_cost && in_turn.method == Method::RoundRobin);
        assert!(other.remote_cost <= 1.3 * network.remote_cost(&best), "{count} clusters");
        assert!(proposal.balance <= 1.1 && in_turn.remote_cost > 5.0 * proposal.remote_cost);
    }
}

#[test]
fn graphs_with_next_to_nothing_have_places_and_clusters() {
    let pull = |cost| vec![Pull { task: 0, datum: 2, cost }];
    for (work, nodes, pulls) in [
        (vec![], 0, vec![]),
        (vec![0.0], 1, vec![]),
        (vec![0.0; 3], 3, vec![]),
        (vec![1e24, 0.0], 3, pull(1e25)),
        (vec![1.0, 1.0], 3, pull(0.0)),
    ] {
        let network = Network { work, nodes, pulls };
        for (model, count) in [(Model::Plain, 1), (Model::Settling, 32)] {
            let last = settle(&network, model).pop().unwrap();
            assert!(last.iter().all(|it| it.length().is_finite()));
            for it in candidates(&network, &last, count) {
                assert!(it.clusters.len() == nodes && it.clusters.iter().all(|&it| it < count));
            }
        }
    }
}
