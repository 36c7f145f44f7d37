//! What a run says about the loops that its ranks share.

use crate::{MPIS, Site};

#[test]
fn a_run_explains_its_decisions_and_names_the_loop_that_faults() {
    let site = Site::with(MPIS[1], "-fparac-force $sources/loops.c");
    assert!(site.succeeds("parac explain program").contains("PARAC_EXPLAIN=1"));
    let told = site.succeeds("PARAC_EXPLAIN=1 $mpiexec -n 2 ./program 200000 thread 2>&1");
    assert!(told.contains("loops.c:13: 1 run on up to 2 ranks, with "), "{told}");
    assert!(told.contains("loops.c:9: 1 run on the host, since other threads"), "{told}");
    let fault = ["rank 1: ended by SIGFPE in the loop at ", "loops.c:9\n"];
    site.fails("$mpiexec -n 2 ./program 200000 zero", &fault);
}

#[test]
fn samples_predict_a_large_problem_that_gains_from_many_ranks() {
    let site = Site::with(MPIS[1], "$sources/loops.c");
    let told = site.succeeds(
        "PARAC_EXPLAIN=1 PARAC_SIMULATE=1024 PARAC_SIMULATE_SAMPLE=1 ./program 200000000 - 2>&1",
    );
    assert!(told.contains("loops.c:13: 1 run on up to 1024 ranks"), "{told}");
    assert!(told.contains("virtual seconds, from samples"), "{told}");
}

#[test]
fn a_block_that_is_freed_again_and_again_comes_from_the_heap() {
    let site = Site::with(MPIS[1], "-fno-parac-auto $sources/loops.c");
    assert_eq!(site.succeeds("$mpiexec -n 2 ./program 1000 churn"), "400\n");
}

#[test]
fn a_sum_follows_its_data_and_loops_that_lose_time_return_to_the_host() {
    let site = Site::with(MPIS[1], "$sources/turns.c");
    let told = site.succeeds("PARAC_EXPLAIN=1 PARAC_SIMULATE=4 ./program 2>&1");
    assert!(told.contains(&site.succeeds("./program")), "{told}");
    assert!(told.contains("turns.c:10: 1 run on up to 4 ranks"), "{told}");
    assert!(told.contains("since the ranks had been taking longer"), "{told}");
}
