//! Objects on threads, on ranks and in the simulator. `tests/programs/language/objects.parac` has the
//! promises of order, and the runtime's own tests the protocol under random schedules.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use crate::{MPIS, ROOT, SOURCES, Site};

const LOOKUPS: [&str; 3] = ["home", "broadcast", "creation"];
const ON_THREE: [&str; 3] =
    ["PARAC_THREADS=3", "PARAC_SIMULATE=3", "PARAC_THREADS=2 $mpiexec -n 3"];

/// A site whose `./program` is `objects.c`, which is built once.
fn scenes() -> Site {
    static PROGRAM: LazyLock<Vec<u8>> = LazyLock::new(|| {
        fs::read(Site::with(MPIS[1], "$sources/objects.c").folder.path().join("program")).unwrap()
    });
    let site = Site::new(MPIS[1]);
    fs::write(site.folder.path().join("program"), &*PROGRAM).unwrap();
    site.succeeds("chmod +x program");
    site
}

/// Each comment after some code, with the number of its line.
fn comments(file: &str) -> Vec<(u32, String)> {
    let text = fs::read_to_string(format!("{SOURCES}/{file}")).unwrap();
    let comment =
        |(line, number): (&str, u32)| Some((number, line.split_once("; // ")?.1.to_owned()));
    text.lines().zip(1..).filter_map(comment).collect()
}

fn prints(file: &str) -> String {
    let text = fs::read_to_string(format!("{ROOT}/{file}")).unwrap();
    text.lines().filter_map(|it| it.strip_prefix("// prints: ")).flat_map(|it| [it, "\n"]).collect()
}

#[test]
fn every_lookup_works_on_threads_in_the_simulator_and_across_hosts() {
    const FILE: &str = "tests/programs/language/objects.parac";
    let site = Site::with(MPIS[1], &format!("$root/{FILE}"));
    for (lookup, entries) in LOOKUPS.into_iter().zip([1, 2, 65536]) {
        let settings = format!("PARAC_LOOKUP={lookup} PARAC_LOOKUP_ENTRIES={entries}");
        for machine in ["PARAC_THREADS=4", "PARAC_SIMULATE=7", "PARAC_SIMULATE=2 PARAC_COMBINE=0"] {
            assert_eq!(site.succeeds(&format!("{settings} {machine} ./program")), prints(FILE));
        }
        let hosts = "PARAC_THREADS=2 $sources/hosts $mpiexec -n 3 -host node1,node2,node3";
        let output = site.succeeds(&format!("{settings} {hosts} ./program"));
        let traffic = output.strip_prefix(&prints(FILE)).expect(&output).lines();
        let bytes = traffic.map(|line| line["bytes ".len()..].parse::<u64>().unwrap());
        assert_eq!(bytes.filter(|&sent| sent > 50_000).count(), 3, "{output}");
    }
}

#[test]
fn the_default_needs_a_tenth_of_the_messages_of_the_papers_scheme() {
    let site = Site::new(MPIS[1]);
    site.succeeds("parac cc -O2 -fparac-simulate $root/examples/oo1.parac; ./a.out 10000 parts");
    let [ours, papers] = ["", "PARAC_LOOKUP=broadcast PARAC_COMBINE=0"].map(|settings| {
        let script = format!("{settings} PARAC_SIMULATE=8 PARAC_STATS=stats ./a.out 10000 parts");
        assert_eq!(site.succeeds(&script), prints("examples/oo1.parac"));
        let messages = |quiet: usize| site.stats()["quiets"][quiet]["messages"].as_u64().unwrap();
        messages(2) - messages(1)
    });
    assert!(ours * 10 <= papers, "{ours} and {papers} in a cold traversal");
}

#[test]
fn an_error_names_its_line_on_every_machine() {
    let site = scenes();
    for (line, comment) in comments("objects.c") {
        let (scene, message) = comment.split_once(": ").unwrap();
        let is_distant = ["deleted", "posthumous", "stuck"].contains(&scene);
        for (machine, lookup) in ON_THREE.into_iter().zip(LOOKUPS).take(2 + usize::from(is_distant))
        {
            let script = format!("PARAC_LOOKUP={lookup} {machine} ./program {scene}");
            let outcome = site.fails(&script, &[&format!("objects.c:{line}: {message}")]);
            let id = outcome.stdout.lines().next().unwrap_or_default();
            assert!(
                scene != "deleted" || outcome.stderr.contains(&format!("object {id}:")),
                "{outcome:?}"
            );
        }
    }
}

#[test]
fn a_pointer_into_the_host_is_a_compile_error_on_ranks_alone() {
    let (site, expected) = (Site::new(MPIS[1]), comments("host_pointers.c"));
    site.succeeds("cp $sources/host_pointers.c it.c; cp it.c it.parac; parac cc -c it.c; rm it.o");
    for words in ["-O2 it.c", "-O0 it.c", "it.parac"] {
        let stderr = site.fails(&format!("parac cc -w -c -fparac-mpi {words}"), &[]).stderr;
        let errors: Vec<_> = stderr.split("\n\n").filter(|it| it.starts_with("error")).collect();
        assert_eq!(errors.len(), expected.len(), "{stderr}");
        for (error, (line, message)) in errors.iter().zip(&expected) {
            let is_it = error.lines().next().unwrap().contains(message)
                && error.contains(&format!(":{line}:"));
            assert!(is_it, "{message}\n{error}");
        }
        site.succeeds("test ! -e it.o");
    }
}

#[test]
fn a_saved_heap_comes_back_on_any_machine_and_its_ids_stay_used() {
    let site = scenes();
    let saved = site.succeeds("PARAC_THREADS=2 $mpiexec -n 3 ./program save heap");
    let (summary, deleted) = saved.split_once('\n').unwrap();
    assert!(summary.starts_with("20000 items, sum 199990000, 0 strangers"), "{summary}");
    for machine in [
        "$mpiexec -n 2",
        "PARAC_THREADS=1",
        "PARAC_THREADS=6",
        "PARAC_SIMULATE=5 PARAC_LOOKUP=creation",
    ] {
        let loaded = site.succeeds(&format!("{machine} ./program load heap"));
        let (found, new) = loaded.split_once('\n').unwrap();
        assert_eq!(found, summary, "{machine}");
        assert!(new.trim().parse::<u64>().unwrap() > deleted.trim().parse().unwrap());
    }
    let version_1 = site.succeeds("./program load $sources/objects.heap");
    assert!(version_1.starts_with("3 items, sum 6, 0 strangers"), "{version_1}");
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let site = scenes();
    site.succeeds("./program save heap");
    let sound = fs::read(site.folder.path().join("heap")).unwrap();
    let flipped = |at: usize| [&sound[..at], &[sound[at] ^ 4], &sound[at + 1..]].concat();
    let cases = [
        (flipped(0), "not a file of parac_save"),
        (flipped(8), "has version 5"),
        (flipped(20), "header fails its checksum"),
        (flipped(39), "block at byte 36 fails its checksum"),
        (flipped(100), "block at byte 36 fails its checksum"),
        (flipped(sound.len() - 1), "fails its checksum"),
        (sound[..sound.len() - 1].to_vec(), "truncated"),
        (sound[..20].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        ([&sound[..], b"\n"].concat(), "too long"),
    ];
    for (bytes, cause) in cases {
        fs::write(site.folder.path().join("bad"), bytes).unwrap();
        assert_eq!(site.fails("./program load bad", &["objects.c:", "of bad: ", cause]).stdout, "");
    }
    site.fails("./program load missing", &["No such file"]);
    site.fails("./program load .", &["not a regular file"]);
}

#[test]
fn a_save_that_is_killed_or_fails_leaves_the_last_one_whole() {
    let site = scenes();
    let is_whole = || {
        let loaded = site.succeeds("./program load heap");
        let sum: u64 = loaded.split([' ', ',']).nth(4).unwrap().parse().unwrap();
        assert!(
            loaded.starts_with("20000 items") && sum % 20000 == 199_990_000 % 20000,
            "{loaded}"
        );
    };
    site.succeeds("./program save heap; chmod 600 heap; ln -s heap link");
    // The limit on a file's size kills it at a chosen byte.
    for kilobytes in [0, 1, 300, 1500] {
        site.shell(&format!("ulimit -c 0 -f {kilobytes}; ./program save heap"));
        site.succeeds("test -e heap.saving");
        is_whole();
    }
    site.fails("trap '' XFSZ; ulimit -f 100; ./program save heap", &["File too large"]);
    site.succeeds("test ! -e heap.saving");
    for seconds in [0.05, 0.12] {
        let saver = format!("timeout -s KILL {seconds} ./program keep_saving");
        site.shell(&format!("{saver} heap & {saver} link; wait"));
        is_whole();
    }
    assert_eq!(
        site.succeeds("./program save link >out; stat -c %a heap; readlink link; ls heap*"),
        "600\nheap\nheap\n"
    );
}

#[test]
fn processes_that_save_to_one_file_take_turns() {
    let site = Site::with(MPIS[1], "$sources/rival_saves.parac");
    for machine in ["PARAC_THREADS=1"].into_iter().chain(ON_THREE) {
        assert_eq!(site.succeeds(&format!("{machine} ./program; ls heap*")), "100\nheap\n");
    }
}

#[test]
fn balance_evens_the_load_keeps_callers_together_and_then_rests() {
    let site = Site::new(MPIS[1]);
    site.succeeds("parac cc -O2 -fparac-simulate $sources/objects.c");
    for scene in ["groups", "ring"] {
        let output = site.succeeds(&format!("PARAC_SIMULATE=4 ./a.out {scene}"));
        let passes: Vec<Vec<&str>> =
            output.lines().map(|it| it.split_whitespace().collect()).collect();
        let [before, after, later] = &passes[..] else { panic!("{output}") };
        assert_eq!(before.iter().collect::<BTreeSet<_>>().len(), 2);
        for element in ["0", "1", "2", "3"] {
            assert!(
                (8..=10).contains(&after.iter().filter(|&&it| it == element).count()),
                "{output}"
            );
        }
        let is_together = match scene {
            "groups" => after.chunks(3).all(|it| it == [it[0]; 3]),
            _ => after.windows(2).filter(|it| it[0] != it[1]).count() <= 6,
        };
        assert!(is_together && (scene == "ring" || after == later), "{output}");
    }
}

#[test]
fn an_object_takes_at_most_48_bytes_beyond_its_state() {
    let site = scenes();
    // The table has just doubled at the first of these counts.
    for (size, objects) in [(16, 460_000), (9, 460_000), (200, 200_000)] {
        let bytes = site.succeeds(&format!("PARAC_THREADS=1 ./program memory {size} {objects}"));
        assert!(bytes.trim().parse::<u32>().unwrap() <= 48, "{bytes} for a state of {size}");
    }
}
