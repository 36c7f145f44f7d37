//! Runs the benchmark on programs that claim their own times, so that every figure is known.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

const PROGRAM: &str = r#"// flags: -DOWN=1
#include <stdio.h>
#ifndef SECONDS
#define SECONDS 8
#endif
#ifndef RESULT
#define RESULT OWN
#endif
int main(void) { printf("%d\n", SECONDS * SCALE); fprintf(stderr, "%d\n", RESULT); }
"#;

struct Suite(TempDir);

impl Suite {
    /// Two programs, and a stand-in for parac that is gcc with `parac_flags`.
    fn new(parac_flags: &str) -> Self {
        let suite = Self(TempDir::new().unwrap());
        suite.write("programs/left/one.c", &PROGRAM.replace("SCALE", "1"));
        suite.write("programs/right/deep/two.c", &PROGRAM.replace("SCALE", "SECONDS"));
        suite.write("parac", &format!("#!/bin/sh\nshift\nexec gcc {parac_flags} \"$@\"\n"));
        suite
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn run(&self, options: &[&str]) -> (Option<i32>, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_parac-bench"))
            .current_dir(&self.0)
            .args(["programs", "--self-timed", "--parac=./parac", "--builds=plain"])
            .arg("--skip=autopar,polly")
            .args(options)
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }
}

#[track_caller]
fn assert_cell(report: &str, row: &str, column: &str, start: &str) {
    let cells = |title| {
        let mut lines = report.lines().map(|line| line.split('|').map(str::trim).collect());
        lines.find(|cells: &Vec<_>| cells.get(1) == Some(&title)).expect(report)
    };
    let index = cells("program").iter().position(|title| *title == column).expect(report);
    assert!(cells(row)[index].starts_with(start), "{row}, {column}: expected {start}\n{report}");
}

#[test]
fn ratios_are_to_the_fastest_peer_that_is_right() {
    let (status, report) = Suite::new("-DSECONDS=2").run(&[
        "--peer=good=gcc -DSECONDS=4",
        "--peer=cheat=gcc -DSECONDS=1 -DRESULT=0",
        "--peer=gone=./no-such-compiler",
    ]);
    assert_eq!(status, Some(0), "{report}");
    assert_cell(&report, "one", "best peer", "good");
    assert_cell(&report, "one", "cheat", "WRONG");
    assert_cell(&report, "**left**", "plain vs best", "2.00x");
    assert_cell(&report, "**right**", "plain vs best", "4.00x");
    assert_cell(&report, "**geometric mean**", "plain vs best", "2.83x");
    assert!(report.contains("- gone on one, two: cannot start ./no-such-compiler"), "{report}");
}

#[test]
fn a_wrong_parac_fails_the_run() {
    let (status, report) = Suite::new("-DRESULT=0").run(&["--only=one"]);
    assert_eq!(status, Some(1), "{report}");
    assert_cell(&report, "one", "plain vs best", "-");
}

#[test]
fn a_peer_that_only_fuses_is_marked_and_counts() {
    let suite = Suite::new("");
    let script = r#"case "$*" in *contract=off*) gcc "$@";; *) gcc -DRESULT=0 "$@";; esac"#;
    suite.write("fusing", script);
    let (_, report) = suite.run(&["--only=one", "--peer=fusing=sh fusing -DSECONDS=4"]);
    assert_cell(&report, "one", "fusing", "*4.00");
    assert_cell(&report, "one", "best peer", "fusing");
}

#[test]
fn a_rival_has_its_own_ratio_and_output() {
    let suite = Suite::new("");
    suite.write("library/one.c", "#include <stdio.h>\nint main(void) { puts(\"6\"); }\n");
    let (_, report) = suite.run(&["--rival=library=library"]);
    assert_cell(&report, "one", "best peer", "gcc");
    assert_cell(&report, "**geometric mean**", "plain vs library", "0.75x [1/2]");
}

#[test]
fn saved_results_serve_only_the_same_settings() {
    let suite = Suite::new("");
    let run = |options: &[&str]| suite.run(&[&["--only=one", "--peer=p=sh p"], options].concat()).1;
    suite.write("p", "gcc -DSECONDS=4 \"$@\"");
    run(&["--save=saved.json"]);
    suite.write("p", "gcc -DSECONDS=5 \"$@\"");
    assert_cell(&run(&["--reuse=saved.json"]), "one", "p", "4.00");
    assert_cell(&run(&["--reuse=saved.json", "--args=7"]), "one", "p", "5.00");
}

#[test]
fn a_build_that_hangs_is_stopped_with_its_children() {
    let suite = Suite::new("");
    suite.write("hang", "flock held sleep 600; exit 1");
    let (_, report) = suite.run(&["--only=one", "--peer=slow=sh hang", "--timeout=2"]);
    assert!(report.contains("- slow on one: the build timed out"), "{report}");
    let released =
        Command::new("flock").args(["-w60", "held", "true"]).current_dir(&suite.0).status();
    assert!(released.unwrap().success());
}

#[test]
fn the_chart_has_each_folder_and_its_speed_up() {
    let suite = Suite::new("-DSECONDS=2");
    let (status, report) = suite.run(&["--chart=chart.svg"]);
    assert_eq!(status, Some(0), "{report}");
    let chart = fs::read_to_string(suite.0.path().join("chart.svg")).unwrap();
    for label in ["left", "4.0", "right", "16.0", "parac plain"] {
        assert!(chart.lines().any(|line| line == label), "{label}\n{chart}");
    }
}
