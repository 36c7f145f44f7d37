//! Large problems are cut into enough independent tiles for 64 cores, whatever this machine has.

use std::fs;
use std::process::Command;

use serde_json::Value;

const WORKLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs/workloads");
const CORES: u64 = 64;

/// The run's tasks over the longest chain of them.
fn parallelism(workload: &str, size: u32) -> u64 {
    let folder = tempfile::tempdir().unwrap();
    let stats = folder.path().join("stats.json");
    let mut run = Command::new(env!("CARGO_BIN_EXE_parac"));
    run.args(["run", &format!("{WORKLOADS}/{workload}.c"), "--", &size.to_string()]);
    let run = run.env("PARAC_THREADS", CORES.to_string()).env("PARAC_STATS", &stats).output();
    assert!(run.unwrap().status.success());
    let stats: Value = serde_json::from_slice(&fs::read(stats).unwrap()).unwrap();
    assert!(stats["work_ns"].as_u64() > stats["critical_path_ns"].as_u64(), "{stats}");
    stats["tasks"].as_u64().unwrap() / stats["longest_chain"].as_u64().unwrap()
}

#[test]
fn products_and_factorizations() {
    assert!(parallelism("dense/matmul_flat", 1500) >= CORES);
    assert!(parallelism("dense/cholesky", 4000) >= CORES);
}

#[test]
fn time_tiles_and_tables() {
    assert!(parallelism("stencil/jacobi2d", 1500) >= CORES);
    assert!(parallelism("dynamic/smith_waterman", 9000) >= CORES);
}
