//! PARAC programs print on ranks what they print on threads.

use std::fs;

use crate::{MPIS, ROOT, SOURCES, Site};

const CONSTRUCTS: &str = "0 1 2 3 4 5 and all is well\n";

#[test]
fn every_construct_works_across_ranks() {
    for mpi in MPIS {
        let site = Site::with(mpi, "$sources/constructs.parac");
        for ranks in 1..=4 {
            // The odd runs send everything through MPI, as between nodes.
            let settings =
                format!("PARAC_THREADS={} PARAC_SHARED_MEMORY={}", 1 + ranks % 3, 1 - ranks % 2);
            let script =
                format!("{settings} PARAC_STATS=stats $mpiexec -n {ranks} ./program {ranks}");
            assert_eq!(site.succeeds(&script), CONSTRUCTS, "{mpi}, {ranks} ranks");
            let stats = site.stats();
            assert_eq!(stats["ranks"], ranks);
            assert!(stats["bytes"].as_u64().unwrap() > 12 << 20, "{stats}");
            // The program sends 12,000 small messages.
            assert_eq!(stats["messages"].as_u64().unwrap() < 12_000, ranks > 1, "{stats}");
        }
    }
}

#[test]
fn three_hosts_work_together_over_tcp() {
    for mpi in MPIS {
        let site = Site::with(mpi, "$sources/constructs.parac");
        let output =
            site.succeeds("$sources/hosts $mpiexec -n 4 -host node1,node2,node3 ./program 4");
        let traffic = output.strip_prefix(CONSTRUCTS).expect(&output).lines();
        let megabytes = traffic.map(|line| line["bytes ".len()..].parse::<u64>().unwrap() >> 20);
        assert_eq!(megabytes.filter(|&sent| sent >= 3).count(), 3, "{output}");
    }
}

#[test]
fn the_examples_and_the_tests_of_the_language_print_the_same() {
    let folders =
        ["examples", "tests/programs/language"].map(|it| fs::read_dir(format!("{ROOT}/{it}")));
    let mut paths: Vec<_> =
        folders.into_iter().flatten().flatten().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "parac"));
    paths.sort();
    let mut runs = 0;
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let said = |key| text.lines().filter_map(move |line| line.strip_prefix(key));
        let expected: String = said("// prints: ").flat_map(|line| [line, "\n"]).collect();
        if expected.is_empty() {
            continue;
        }
        let (site, flags) = (Site::new(MPIS[0]), said("// flags: ").collect::<String>());
        site.succeeds(&format!(
            "parac cc -c -fparac-mpi -fparac-force -O2 -w {flags} '{}' -o program.o",
            path.display()
        ));
        for (mpi, all_ranks) in [(MPIS[runs % 2], &[1, 2, 3][..]), (MPIS[1 - runs % 2], &[4])] {
            site.succeeds(&format!("PARAC_MPICC=mpicc.{mpi} parac cc -fparac-mpi program.o -lm"));
            for ranks in all_ranks {
                let output = site.succeeds(&format!("mpiexec.{mpi} -n {ranks} ./a.out"));
                assert_eq!(output, expected, "{}, {mpi}, {ranks} ranks", path.display());
            }
        }
        runs += 1;
    }
    assert!(runs >= 10);
}

#[test]
fn every_policy_sends_goals_to_other_ranks() {
    for (mpi, ranks) in MPIS.into_iter().zip([2, 3]) {
        let site = Site::with(mpi, "$sources/policies.parac");
        for policy in ["steal", "random", "idle", "least"] {
            let script =
                format!("PARAC_DISPATCH={policy} PARAC_STATS=stats $mpiexec -n {ranks} ./program");
            assert_eq!(site.succeeds(&script), "shared\n");
            assert!(site.stats()["dispatched"].as_u64() > Some(0));
        }
    }
}

#[test]
fn explain_says_where_each_process_and_goal_runs_and_needs_no_mpi() {
    let script = "PARAC_MPICC=./none parac explain -w -fparac-mpi --json $sources/anchors.parac";
    let report: serde_json::Value =
        serde_json::from_str(&Site::new(MPIS[0]).succeeds(script)).unwrap();
    let text = fs::read_to_string(format!("{SOURCES}/anchors.parac")).unwrap();
    for (line, number) in text.lines().zip(1..).skip(1) {
        let Some((_, claim)) = line.split_once("// ") else { continue };
        let sites =
            report["sites"].as_array().unwrap().iter().filter(|site| site["line"] == number);
        let found: Vec<_> = sites
            .map(|site| (site["ranks"].as_str().unwrap(), site["distributed"] == true))
            .collect();
        let leaves =
            ["on the rank", "on any rank", "sharing"].iter().any(|it| claim.starts_with(it));
        assert!(found.iter().any(|it| it.0.contains(claim) && it.1 == leaves), "{line}: {found:?}");
    }
}
