//! What a run says about the loops that its ranks share.

use crate::{MPIS, Site};

#[test]
fn a_run_explains_its_decisions_and_names_the_loop_that_faults() {
    let site = Site::with(MPIS[1], "-fparac-force $sources/loops.c");
    let told = site.succeeds("PARAC_EXPLAIN=1 $mpiexec -n 2 ./program 200000 thread 2>&1");
    assert!(told.contains("loops.c:11: 1 run on up to 2 ranks, with "), "{told}");
    assert!(told.contains("loops.c:7: 1 run on the host, since other threads"), "{told}");
    let fault = ["rank 1: ended by SIGFPE in the loop at ", "loops.c:7\n"];
    site.fails("$mpiexec -n 2 ./program 200000 zero", &fault);
}

#[test]
fn samples_predict_a_large_problem_that_gains_from_many_ranks() {
    let site = Site::with(MPIS[1], "$sources/loops.c");
    let told = site.succeeds(
        "PARAC_EXPLAIN=1 PARAC_SIMULATE=1024 PARAC_SIMULATE_SAMPLE=1 ./program 200000000 - 2>&1",
    );
    assert!(told.contains("loops.c:11: 1 run on up to 1024 ranks"), "{told}");
    assert!(told.contains("virtual seconds, from samples"), "{told}");
}
