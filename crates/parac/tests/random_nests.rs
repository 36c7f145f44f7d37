//! Random loop nests print what their serial builds print, and reach each of parac's techniques.
//! `parac-generator` tries more seeds.

use std::path::Path;

use parac_generator::{Build, Choice, Examiner, Family, Nest, Report, Target, Techniques};

/// Of the forced nests, the least share in which transformed code must run.
const MIN_TRANSFORMED_PERCENT: u64 = 65;
const SHRINK_STEPS: usize = 100;
const TECHNIQUES: [&str; 9] = [
    "time tiles",
    "threads",
    "threads in a wavefront",
    "cache tiles",
    "packed operands",
    "register tiles",
    "vector lanes",
    "private scratch arrays",
    "a run-time test for overlap",
];

/// Tries one round of seeds, which holds every family.
fn check(round: u64, choice: Choice, target: Target) -> Report {
    let length = Family::ROUND.len() as u64;
    let nests: Vec<_> = (round * length..(round + 1) * length).map(Nest::from_seed).collect();
    passed(examiner(choice, target).nests(&nests).unwrap())
}

fn examiner(choice: Choice, target: Target) -> Examiner<'static> {
    Examiner {
        parac: Path::new(env!("CARGO_BIN_EXE_parac")),
        build: Build { choice, target: target.or_narrower(), on_ranks: false },
        shrink_steps: SHRINK_STEPS,
        techniques: Techniques::Counted,
    }
}

fn passed(report: Report) -> Report {
    if let Some(failure) = report.failures.first() {
        panic!("{failure}");
    }
    assert!(report.undefined.is_empty() && report.too_slow == 0, "{report}");
    report
}

#[test]
fn forced_builds_transform_every_family() {
    let mut report = Report::default();
    for (round, target) in (0..).zip([Target::Portable, Target::Avx2, Target::Avx512]) {
        report.merge(check(round, Choice::Forced, target));
    }
    for family in Family::ROUND {
        assert!(report.families[&format!("{family:?}")].transformed > 0, "{family:?}\n{report}");
    }
    for technique in TECHNIQUES {
        let share = report.techniques.get(technique);
        assert!(share.is_some_and(|share| share.transformed > 0), "{technique}\n{report}");
    }
    assert!(report.forced().percent() >= MIN_TRANSFORMED_PERCENT, "{report}");
}

#[test]
fn ordinary_builds_transform_some() {
    let report = check(3, Choice::Profitable, Target::Avx2);
    assert!(report.unforced.transformed > 0, "{report}");
}

#[test]
fn csmith_programs_are_transformed() {
    let mut report = Report::default();
    for seed in 0..2 {
        report.merge(passed(examiner(Choice::Forced, Target::Avx2).csmith(seed).unwrap()));
    }
    assert!(report.forced().transformed > 0, "{report}");
}
