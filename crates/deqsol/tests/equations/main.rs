//! Translations, built by the C compiler alone and compared with exact solutions.

mod cavity;
mod convergence;
mod errors;
mod schemes;
mod solvers;

use std::fs;
use std::process::Command;

use parac_deqsol::{Override, translate};

/// Stands for `DOMAIN` and `MESH` at the start of a source.
const SQUARE: &str = "DOMAIN x = [0:1], y = [0:1]; MESH x = n, y = n;";

/// What a program prints, or else the line and text of the translator's or the program's error.
fn run_with(source: &str, constants: &[(&str, f64)], level: &str) -> Result<String, String> {
    let source = source.replace("SQUARE;", SQUARE);
    let set =
        |&(name, value): &(&str, f64)| Override { name: name.into(), value: value.to_string() };
    let overrides = Vec::from_iter(constants.iter().map(set));
    let translation = translate(source.as_bytes(), b"test.deq", &overrides).map_err(|error| {
        let line = error.span.map_or(0, |it| 1 + source[..it.start].matches('\n').count());
        format!(
            "test.deq:{line}: error: {}\nhelp: {}",
            error.message,
            error.help.unwrap_or_default()
        )
    })?;
    let folder = tempfile::tempdir().unwrap();
    let [c, program] = ["test.c", "test"].map(|it| folder.path().join(it));
    fs::write(&c, translation.plain()).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args([level, "-std=c11", "-pedantic-errors", "-ffp-contract=off"]);
    assert!(compiler.arg(c).arg("-o").arg(&program).arg("-lm").status().unwrap().success());
    let output = Command::new(program).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

#[track_caller]
fn printed(source: &str, constants: &[(&str, f64)]) -> String {
    run_with(source, constants, "-O0").unwrap_or_else(|error| panic!("{error}"))
}

fn numbers_in(text: &str) -> Vec<f64> {
    text.split_whitespace().filter_map(|it| it.parse().ok()).collect()
}

#[track_caller]
fn assert_near(source: &str, constants: &[(&str, f64)], expected: &[f64], tolerance: f64) {
    let found = numbers_in(&printed(source, constants));
    let are_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(
        are_near && found.len() == expected.len(),
        "{found:?} for {expected:?}, with {constants:?}"
    );
}
