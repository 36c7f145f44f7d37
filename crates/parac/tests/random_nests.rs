//! Random loop nests print what their serial builds print, at every thread count and vector width.
//! `parac-generator` tries more seeds.

use std::ops::Range;
use std::path::Path;

use parac_generator::{Nest, examine};

/// Of the nests in each test, the least share that must get threads or lanes.
const MIN_TRANSFORMED_PERCENT: usize = 60;
const NESTS_PER_FILE: usize = 10;

fn check(seeds: Range<u64>) {
    let parac = Path::new(env!("CARGO_BIN_EXE_parac"));
    let nests: Vec<_> = seeds.map(Nest::from_seed).collect();
    let mut transformed = 0;
    for file in nests.chunks(NESTS_PER_FILE) {
        let findings = examine(parac, file).unwrap();
        if let Some(failure) = findings.failure {
            panic!("{failure}");
        }
        transformed += findings.transformed;
    }
    let percent = 100 * transformed / nests.len();
    assert!((MIN_TRANSFORMED_PERCENT..).contains(&percent), "only {percent}% were transformed");
}

#[test]
fn first_seeds() {
    check(0..30);
}

#[test]
fn further_seeds() {
    check(30..60);
}
