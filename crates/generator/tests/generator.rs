//! The generator is only a witness if its programs are defined, and if it notices a fault.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use parac_generator::{Nest, examine, program};
use tempfile::TempDir;

fn nests(count: u64) -> Vec<Nest> {
    (0..count).map(Nest::from_seed).collect()
}

#[test]
fn programs_pass_the_sanitizers() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("nests.c"), program(&nests(60))).unwrap();
    let script = "gcc -fsanitize=address,undefined -fno-sanitize-recover=all nests.c && ./a.out";
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(&folder).env("ASAN_OPTIONS", "detect_leaks=0");
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains("nest59("));
}

#[test]
fn a_miscompiled_nest_is_found_and_shrunk() {
    let folder = TempDir::new().unwrap();
    let faulty = folder.path().join("parac");
    let script = "#!/bin/sh\nsed 's/] -= /] += /' nests.c > faulty.c && gcc faulty.c -o parallel\n";
    fs::write(&faulty, script).unwrap();
    fs::set_permissions(&faulty, fs::Permissions::from_mode(0o755)).unwrap();

    let report = examine(&faulty, &nests(12)).unwrap().failure.expect("a failure").to_string();
    assert!(report.contains("instead of"), "{report}");
    assert_eq!(report.matches("] -= ").count(), 1, "{report}");
    assert_eq!(report.matches("    run(").count(), 1, "{report}");
}
