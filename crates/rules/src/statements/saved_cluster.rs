//! A statement whose [cluster](view.md) is saved in `parac.toml` goes to the processor with that
//! number. The statements of one processor run in their own order, and on one rank.

use super::Processor;
use super::least_work::MOST_PROCESSORS;

pub(super) fn choose(processors: &mut Vec<Processor>, cluster: usize) -> usize {
    let cluster = cluster % MOST_PROCESSORS;
    processors.resize_with(processors.len().max(cluster + 1), Processor::default);
    cluster
}
