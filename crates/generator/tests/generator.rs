//! The generator is only a witness if its programs are defined, and if it notices a fault.

use std::fs;
use std::path::Path;
use std::process::Command;

use parac_generator::{
    Build, Choice, Examiner, Family, Nest, Report, Target, Techniques, Trial, program,
};
use tempfile::TempDir;

const BUILD: Build = Build { choice: Choice::Forced, target: Target::Portable, on_ranks: false };

fn nests(count: usize) -> Vec<Nest> {
    (0..count as u64).map(Nest::from_seed).collect()
}

/// Tries the first nests with a stand-in for parac, which runs this script.
fn examine_with(script: &str) -> Report {
    let folder = TempDir::new().unwrap();
    let (text, parac) = (folder.path().join("text"), folder.path().join("parac"));
    fs::write(&text, format!("#!/bin/sh\n{script}\n")).unwrap();
    // A file that this process wrote may still be open in another test's child, and refuse to run.
    assert!(Command::new("install").args([&text, &parac]).status().unwrap().success());
    Examiner { parac: &parac, build: BUILD, shrink_steps: 40, techniques: Techniques::Ignored }
        .nests(&nests(3))
        .unwrap()
}

/// Builds the program after this edit, so that it writes statistics as parac's programs do.
fn building(edit: &str) -> String {
    let stats = r#"fputs("{\\"guards_passed\\": 1}", fopen(getenv("PARAC_STATS"), "w"));"#;
    format!(
        "sed -e '{edit}' -e 's/^    return 0;/{stats} &/' program.c | gcc -w -x c - -lm -o parallel"
    )
}

#[test]
fn programs_pass_the_sanitizers() {
    let nests = nests(5 * Family::ROUND.len());
    let trial = Trial::new(Path::new("unused"), BUILD, &program(&nests)).unwrap();
    for name in nests.iter().map(Nest::name) {
        assert_eq!(trial.sanitize(&name).unwrap(), None, "{name}");
    }
}

#[test]
fn a_miscompiled_nest_is_found_and_shrunk() {
    let report = examine_with(&building("/^void nest0(/,/^}/s/ [-+]= / = /"));
    let [failure] = &report.failures[..] else { panic!("{report}") };
    assert!(failure.seed == 0 && failure.symptom.contains("instead of"), "{failure}");
    assert_eq!(failure.source.matches("    run(").count(), 1, "{failure}");
    assert!(failure.source.len() < program(&nests(1)).len(), "{failure}");
    assert_eq!(report.forced().transformed, 2);
}

#[test]
fn a_file_that_does_not_build_is_split() {
    let report = examine_with(&building("s/^void nest1(/broken nest1(/"));
    let [failure] = &report.failures[..] else { panic!("{report}") };
    assert!(failure.seed == 1 && failure.symptom.starts_with("the build"), "{failure}");
    assert_eq!(report.forced().programs, 2);
}
