//! Goals in `parac run`, really and in the simulator.

use crate::{Project, assert_has};

const FIBONACCI: &str = "#include <stdio.h>
static long fibonacci(int n) {
    long a, b;
    if (n < 2) return n;
    spawn a = fibonacci(n - 1);
    b = fibonacci(n - 2);
    join;
    return a + b;
}
static long heavy(long x) {
    for (int i = 0; i < 1000000; i++) x = x * 3 % 1000003;
    return x;
}
int main(void) {
    long parts[16];
    for (int k = 0; k < 16; k++) spawn(k % parac_count()) parts[k] = heavy(0);
    join;
    printf(\"%ld\\n\", fibonacci(15) + parts[15]);
}
";

const STUCK: &str = "static void wait_for(parac_cell c) {
    parac_read(c, 0, 0);
}
int main(void) {
    spawn(0) wait_for(parac_cell_new());
}
";

#[test]
fn a_simulation_charges_work_and_repeats_exactly() {
    let project = Project::with(&[("f.parac", FIBONACCI)]);
    let simulate = || project.succeeds("parac run f.parac --simulate 16 2>&1");
    let report = simulate();
    assert_has(&report, "610\n");
    assert_has(&report, "speed-up 15.");
    assert_eq!(report, simulate());
}

#[test]
fn spawns_that_never_wait_are_plain_calls_on_one_thread() {
    let script = "PARAC_THREADS=1 PARAC_STATS=stats parac run f.parac -Wall -Werror; cat stats
        PARAC_CC=clang-19 parac run f.parac -Wall -Werror";
    let output = Project::with(&[("f.parac", FIBONACCI)]).succeeds(script);
    assert_has(&output, "\"goals\": 16,");
    assert_eq!(output.matches("610\n").count(), 2);
}

#[test]
fn recursion_in_c_is_simulated_too() {
    let source = "long f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }
        int main(void) { return f(15) != 610; }";
    let script = "PARAC_STATS=stats parac run f.c --simulate 4; cat stats";
    assert_has(&Project::with(&[("f.c", source)]).succeeds(script), "\"goals\": 1972,");
}

#[test]
fn a_goal_that_can_never_resume_is_named() {
    let project = Project::with(&[("stuck.parac", STUCK)]);
    project
        .fails("parac run stuck.parac", "stuck.parac:2: the goal spawned at stuck.parac:5 waits");
}
