//! A few runs of each program. They need the parac that `cargo test --workspace` builds, or
//! another that `STUDY_PARAC` names.

use std::env;
use std::path::{Path, PathBuf};

use parac_study::design::Placement::{Placed, Unplaced};
use parac_study::design::{Dispatch, Policy, Program};
use parac_study::simulator::Executable;

fn check(program: Program, prints: &str) {
    let beside = Path::new(env!("CARGO_BIN_EXE_parac-study")).with_file_name("parac");
    let parac = env::var_os("STUDY_PARAC").map_or(beside, PathBuf::from);
    let executable = Executable::build(&parac, program).unwrap();
    let run = |placement, dispatch, seed| {
        let run = executable.run(placement, dispatch, seed).unwrap();
        assert_eq!(run.printed, prints);
        run
    };

    for dispatch in Policy::ALL.map(|policy| policy.at(1)).into_iter().chain([Dispatch::Steal]) {
        let first = run(Placed, dispatch, 1);
        assert_eq!(first, run(Placed, dispatch, 1), "{dispatch} does not repeat");
        assert!(first.speed_up > 3.0 && first.speed_up <= 16.0, "{dispatch}: {first:?}");
    }

    let random = Policy::Random.at(5);
    let unplaced = run(Unplaced, random, 1);
    assert!((0.03..0.07).contains(&(unplaced.dispatched / unplaced.goals)), "{unplaced:?}");
    assert_ne!(unplaced, run(Unplaced, random, 2), "the seed has no effect");
    assert!(run(Placed, random, 1).microseconds < unplaced.microseconds);
}

#[test]
fn queens() {
    check(Program::Queens, "92 solutions");
}

#[test]
fn kernel() {
    check(Program::Kernel, "64 solutions");
}

/// A sentence with n prepositions has Catalan(n + 1) parses: 4 × (14 + 42 + 132 + 429) in all.
#[test]
fn parser() {
    check(Program::Parser, "2468 parses, order 82f3d622");
}
