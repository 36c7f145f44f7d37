//! What goes wrong on an element, and runs that must not start.

use crate::{MPIS, Site};

fn failing(mpi: &'static str) -> Site {
    Site::with(mpi, "-fparac-check $sources/failures.parac")
}

#[test]
fn an_elements_errors_reach_the_host_with_rank_file_and_line() {
    for mpi in MPIS {
        let site = failing(mpi);
        let bounds = "failures.parac:17: error: subscript out of bounds";
        for (way, code, messages) in [
            ("bounds", 1, &["parac: rank 1: ", bounds][..]),
            ("message", 1, &["rank 2: ", "failures.parac:21: warning: message never received"]),
            (
                "cell",
                1,
                &["rank 1: ", "failures.parac:22: this cell is already bound", "failures.parac:13"],
            ),
            (
                "deadlock",
                1,
                &[
                    "deadlock",
                    "rank 1: ",
                    ":20: the process on processor 1",
                    "rank 2: ",
                    "for a sluice",
                ],
            ),
            ("xit", 7, &[]),
        ] {
            let outcome = site.fails(&format!("$mpiexec -n 3 ./program {way}"), messages);
            let stdout = if way == "xit" { "started\nleaving" } else { "started\n" };
            assert_eq!((outcome.code, &*outcome.stdout), (Some(code), stdout), "{mpi}, {way}");
        }
        let aborted = site.fails(
            "$mpiexec -n 3 ./program abort",
            &["rank 1: ended by SIGABRT in the process on processor 1"],
        );
        assert!(!aborted.stdout.contains("finished"));
        let counted = site.succeeds("PARAC_CHECK=count $mpiexec -n 3 ./program bounds 2>&1");
        assert!(
            ["finished", "rank 1: ", bounds, "1 check failed"]
                .iter()
                .all(|it| counted.contains(it)),
            "{counted}"
        );
    }
}

#[test]
fn what_elements_print_arrives_in_whole_lines() {
    let output = failing(MPIS[1]).succeeds("$mpiexec -n 3 ./program lines");
    let count = |wanted| output.lines().filter(|&line| line == wanted).count();
    assert_eq!([count("1111"), count("2222"), output.lines().count()], [200, 200, 402]);
    assert!(output.starts_with("started\n") && output.ends_with("\nfinished\n"));
}

#[test]
fn a_rank_that_is_killed_or_falls_silent_ends_the_run() {
    for (mpi, signal) in [(MPIS[0], "KILL"), (MPIS[1], "KILL"), (MPIS[1], "STOP")] {
        let script = format!(
            "set -o pipefail; PARAC_PATIENCE=3 $mpiexec -n 3 ./program sleep 2>&1 |
             {{ read -r; read -r rank_1; kill -{signal} $rank_1; cat >&2; }}"
        );
        let message = if signal == "STOP" { "rank 1 has not answered" } else { "signal 9" };
        assert!(!failing(mpi).fails(&script, &[message]).stderr.lines().any(|it| it == "finished"));
    }
}

#[test]
fn ranks_that_would_compute_differently_are_refused() {
    for mpi in MPIS {
        let site = Site::with(mpi, "$sources/guest.c");
        site.succeeds(
            "parac cc -fparac-mpi -O1 -w $sources/guest.c -o other -lm
             echo 'double cbrt(double x) { return x; }' | gcc -shared -fPIC -x c - -o libm.so",
        );
        for (second, message) in [
            ("./other", "rank 1 runs a different binary"),
            ("env LD_PRELOAD=./libm.so ./program", "the libm of rank 1 may round differently"),
        ] {
            assert_eq!(
                site.fails(&format!("$mpiexec -n 1 ./program r : -n 1 {second} r"), &[message])
                    .stdout,
                ""
            );
        }
    }
}

#[test]
fn the_launcher_of_another_mpi_is_refused() {
    for [mpi, other] in [MPIS, [MPIS[1], MPIS[0]]] {
        let script = format!("mpiexec.{other} -n 2 ./program r");
        let outcome = Site::with(mpi, "$sources/guest.c")
            .fails(&script, &["the launcher belongs to another MPI"]);
        assert!(!outcome.stdout.contains("constructor"));
    }
}

#[test]
fn without_mpi_the_error_says_what_to_install() {
    let site = Site::new("absent");
    site.fails("parac cc -fparac-mpi -O2 $sources/guest.c", &["ranks need MPI", "libopenmpi-dev"]);
    site.succeeds("test ! -e a.out; parac cc -fparac-mpi -O2 -w -c $sources/guest.c");
    let script = "PARAC_MPICC=mpicc.mpich PARAC_MPIRUN=./none parac run -n 2 -w $sources/guest.c";
    site.fails(script, &["`./none`", "ranks need MPI"]);
}
