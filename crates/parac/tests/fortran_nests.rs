//! Random Fortran nests give the bits of gfortran's build. `FORTRAN_SEEDS=100..200` tries others.

use std::process::Command;
use std::{env, fs};

use parac_generator::fortran_program;
use serde_json::Value;

#[test]
fn random_nests_give_gfortrans_bits() {
    let seeds = env::var("FORTRAN_SEEDS").unwrap_or("0..2".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut parallel = 0;
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let program = fortran_program(seed);
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("nests.f90"), &program).unwrap();
        let run = |script: &str| {
            let mut shell = Command::new("sh");
            shell.args(["-ec", script]).env("PARAC", env!("CARGO_BIN_EXE_parac"));
            let output = shell.current_dir(&folder).output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{program}\nseed {seed}: {script}\n{errors}");
            String::from_utf8(output.stdout).unwrap()
        };
        let flags = "-O2 -ffree-line-length-none nests.f90";
        let serial = run(&format!("gfortran {flags}; ./a.out"));
        let forced = run(&format!("$PARAC fc -fparac-force {flags}; PARAC_THREADS=3 ./a.out"));
        let difference = serial.lines().zip(forced.lines()).find(|it| it.0 != it.1);
        assert!(serial == forced, "{program}\nseed {seed}: {difference:?}");
        let report: Value = serde_json::from_str(&run("$PARAC explain a.out --json")).unwrap();
        let in_nest = |it: &&Value| it["function"].as_str().is_some_and(|it| it != "nests");
        let sites = report["sites"].as_array().unwrap().iter().filter(in_nest);
        parallel += sites.filter(|it| it["parallel"] == true).count();
    }
    assert!(parallel >= 6, "only {parallel} loops ran on threads");
}
