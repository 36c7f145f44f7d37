//! The clusters that the layout shows: k-means on the tasks' places, with a limit on each one's work.

use super::{TOLERANCE, largest};
use crate::Network;
use crate::layout::Point;

const ROUNDS: usize = 16;

/// Of each task.
pub(super) fn of(network: &Network, places: &[Point], count: usize) -> Vec<usize> {
    let (work, places) = (&network.work[..], &places[..network.tasks()]);
    let (mut centres, mut clusters) = (seeds(work, places, count), Vec::new());
    for _ in 0..ROUNDS {
        clusters = assigned(work, places, &centres);
        let mut sums = vec![(Point::default(), 0.0); centres.len()];
        for ((&place, &work), &cluster) in places.iter().zip(work).zip(&clusters) {
            sums[cluster] = (sums[cluster].0 + place * work, sums[cluster].1 + work);
        }
        for (centre, (sum, work)) in centres.iter_mut().zip(sums).filter(|it| it.1.1 > 0.0) {
            *centre = sum * (1.0 / work);
        }
    }
    clusters
}

/// The heaviest task, and then each time the one that is heaviest and farthest from those so far.
fn seeds(work: &[f64], places: &[Point], count: usize) -> Vec<Point> {
    let (mut seeds, mut gaps) = (Vec::new(), vec![1e30_f64; places.len()]);
    while seeds.len() < count && !places.is_empty() {
        let seed = places[largest(&Vec::from_iter(gaps.iter().zip(work).map(|it| it.0 * it.1)))];
        gaps.iter_mut().zip(places).for_each(|(gap, &it)| *gap = gap.min((it - seed).square()));
        seeds.push(seed);
    }
    seeds
}

/// Each task takes the nearest centre with room. The heaviest choose first, and among equals those
/// with the clearest favourite.
fn assigned(work: &[f64], places: &[Point], centres: &[Point]) -> Vec<usize> {
    let room = (1.0 + TOLERANCE) * work.iter().sum::<f64>() / centres.len() as f64;
    let choices = |&place: &Point| {
        let mut choices = Vec::from_iter(centres.iter().map(|&it| (it - place).length()).zip(0..));
        choices.sort_by(|a, b| a.0.total_cmp(&b.0));
        choices
    };
    let choices: Vec<Vec<(f64, usize)>> = places.iter().map(choices).collect();
    let regret = |task: usize| choices[task].get(1).map_or(0.0, |it| it.0 - choices[task][0].0);
    let mut order = Vec::from_iter(0..places.len());
    order.sort_by(|&a, &b| work[b].total_cmp(&work[a]).then(regret(b).total_cmp(&regret(a))));
    let (mut left, mut clusters) = (vec![room; centres.len()], vec![0; places.len()]);
    for task in order {
        let fits = |cluster: &usize| left[*cluster] >= work[task] || work[task] < room / 1e6;
        let fitting = choices[task].iter().map(|it| it.1).find(fits);
        clusters[task] = fitting.unwrap_or_else(|| largest(&left));
        left[clusters[task]] -= work[task];
    }
    clusters
}
