//! The statements that lose their branch are those that `recursion/selects.c` marks.

use parac_emit::Compiler;
use parac_front::{Dialect, Preprocessor};
use parac_ir::Options;
use std::collections::BTreeSet;
use std::process::Command;

const PROGRAM: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs/recursion/selects.c");

#[test]
fn only_erratic_branches_become_selects() {
    let preprocessed = Command::new("gcc").args(["-E", PROGRAM]).output().unwrap().stdout;
    let dialect = Dialect { preprocessor: Preprocessor::Gcc, flags: Vec::new() };
    let compiled =
        parac::pipeline::compile(&preprocessed, &dialect, &Options::default(), Compiler::Gcc(12));
    let text = String::from_utf8(compiled.unwrap().0.c.unwrap()).unwrap();

    // A line marker for the statement's last line follows each selection.
    let last_line = |after: &str| {
        let marker = after.split_once("\n# ").unwrap().1;
        marker.split(' ').next().unwrap().parse().unwrap()
    };
    let selected: BTreeSet<usize> =
        text.split("long __parac_idle,").skip(1).map(last_line).collect();
    let source = std::fs::read_to_string(PROGRAM).unwrap();
    let marked = (1..).zip(source.lines()).filter(|it| it.1.ends_with("// selected"));
    assert_eq!(selected, marked.map(|it| it.0).collect());
}
