//! Clusters choose the ranks of statements, and the page knows what that costs.

use serde_json::{Value, json};

use crate::Site;

const BUILD: &str = "parac cc -O2 -fparac-mpi -fparac-force pairs.c -o program -lm";

fn json_of(site: &Site, script: &str) -> Value {
    serde_json::from_str(&site.succeeds(script)).unwrap()
}

/// The statistics of a run on 4 ranks, which must print what the serial build does.
fn run(site: &Site) -> Value {
    let run = "PARAC_THREADS=1 PARAC_STATS=stats $mpiexec -n 4 ./program | cmp expected";
    json_of(site, &format!("{BUILD}; {run}; cat stats"))
}

/// The view, and the bytes that a run moves, which must be those that it predicts.
fn measure(site: &Site) -> (Value, f64) {
    let view = json_of(site, "parac view pairs.c --json");
    let moved = run(site)["bytes"].as_f64().unwrap();
    let predicted = view["rank_bytes"].as_f64().unwrap();
    assert!((predicted / moved - 1.0).abs() < 0.2, "{predicted} predicted, {moved} moved");
    (view, moved)
}

#[test]
fn good_clusters_move_a_fifth_of_the_bytes_as_predicted() {
    let site = Site::new("mpich");
    site.succeeds(
        "cp $sources/pairs.c .; gcc -O2 -ffp-contract=off pairs.c -o serial -lm; ./serial > expected",
    );
    let (view, proposed) = measure(&site);
    let sweeps = view["tasks"].as_array().unwrap().iter();
    let sweeps =
        Vec::from_iter(sweeps.filter(|it| it["name"].as_str().unwrap().starts_with("sweep")));
    let explained = json_of(&site, "parac explain -fparac-mpi pairs.c --json");
    for sweep in &sweeps {
        let mut sites = explained["sites"].as_array().unwrap().iter();
        let own = sites.find(|it| it["line"] == sweep["line"]).unwrap();
        assert_eq!(own["rules"][1], "proposed_cluster");
        assert!(
            own["ranks"].as_str().unwrap().starts_with(&format!("on rank {}", sweep["cluster"]))
        );
    }

    let moved_with = |clusters: [usize; 8]| {
        let member = |(it, cluster): (&&Value, usize)| {
            (it["key"].as_str().unwrap().to_owned(), json!({ "cluster": cluster }))
        };
        let tasks = Value::from_iter(sweeps.iter().zip(clusters).map(member));
        let download = json!({ "pairs.c": { "count": 4, "tasks": tasks, "data": {} } });
        std::fs::write(site.folder.path().join("download"), download.to_string()).unwrap();
        site.succeeds("parac view pairs.c --save download");
        measure(&site).1
    };
    let (good, bad) = (moved_with([3, 2, 1, 0, 3, 2, 1, 0]), moved_with([0, 1, 2, 3, 1, 2, 3, 0]));
    assert!(5.0 * good.max(proposed) <= bad, "{proposed} proposed, {good} good, {bad} bad");
}

#[test]
fn the_prediction_counts_a_periodic_report_only_when_it_is_due() {
    let site = Site::new("mpich");
    site.succeeds(
        "(echo '#define REPORTS'; cat $sources/pairs.c) > pairs.c
         gcc -O2 -ffp-contract=off pairs.c -o serial -lm; ./serial > expected",
    );
    measure(&site);
}

#[test]
fn statements_leave_the_host_only_where_its_threads_are_too_few() {
    let site = Site::new("mpich");
    let source = "$root/tests/programs/workloads/tasks/four_models.c";
    site.succeeds(&format!("parac cc -O2 -fparac-mpi {source} -o program -lm"));
    let shares = |threads: u32, steps: u32| {
        let run =
            format!("PARAC_THREADS={threads} PARAC_STATS=stats $mpiexec -n 2 ./program {steps}");
        json_of(&site, &format!("{run} > out; cat stats"))["remote_shares"].clone()
    };
    assert_eq!([shares(1, 5_000_000), shares(4, 5_000_000), shares(1, 100)], [1, 0, 0]);
}
