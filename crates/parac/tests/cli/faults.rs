//! Bad input and a hostile machine. Each gives a clear error or a right result, and leaves no
//! partial output and no process.

use std::fs;

use crate::{Outcome, Project, assert_has};

/// Each prints 2.
const SOURCES: [(&str, &str); 4] = [
    ("a.c", include_str!("faults/a.c")),
    ("a.parac", include_str!("faults/a.parac")),
    ("a.deq", include_str!("faults/a.deq")),
    ("a.f90", include_str!("faults/a.f90")),
];

const READERS: [&str; 7] =
    ["run", "explain", "verify", "profile", "advise", "view", "translate --to c -o out"];

fn commands(file: &str) -> impl Iterator<Item = &str> {
    READERS.into_iter().chain([if file.ends_with(".f90") { "fc -O2 -c" } else { "cc -O2 -c" }])
}

impl Project {
    /// Gives the messages of a script that exits with 1 and leaves no new file.
    #[track_caller]
    fn refuses(&self, script: &str) -> String {
        let count = || fs::read_dir(self.path("")).unwrap().count();
        let (before, Outcome { code, stderr, .. }) = (count(), self.shell(script));
        assert_eq!((code, count()), (Some(1), before), "{script}\n{stderr}");
        assert!(stderr.to_lowercase().contains("error"), "{script}\n{stderr}");
        stderr
    }
}

#[test]
fn every_command_refuses_a_truncated_or_binary_source_and_a_folder() {
    let project = Project::with(&[]);
    for (name, text) in SOURCES {
        for damaged in [&text.as_bytes()[..text.len() / 2], b"\x7fELF\x02\0\xff\xfe\n\x80("] {
            fs::write(project.path(name), damaged).unwrap();
            commands(name).for_each(|it| _ = project.refuses(&format!("parac {it} {name}")));
        }
        project.succeeds(&format!("rm {name}; mkdir {name}"));
        for command in commands(name) {
            assert_has(&project.refuses(&format!("parac {command} {name}")), "is a folder");
        }
    }
}

#[test]
fn an_empty_source_has_no_loops_and_makes_no_program() {
    let project = Project::with(&SOURCES.map(|it| (it.0, "")));
    for name in ["a.c", "a.parac", "a.f90"] {
        assert_has(&project.succeeds(&format!("parac explain {name}")), "0 loops");
        assert_has(&project.refuses(&format!("parac run {name}")), "main");
    }
    assert_has(&project.refuses("parac run a.deq"), "found the end of the text");
}

#[test]
fn a_header_that_is_a_pipe_reaches_the_code_that_runs() {
    let source = "#ifndef N\n#define N 1\n#endif\ndouble a[999];
        int main(void) { for (int i = 0; i < 999; i++) a[i] = i * N; return a[5] != 10; }";
    Project::with(&[("a.c", source)])
        .succeeds("parac cc -O2 -fparac-force -include <(echo '#define N 2') a.c; ./a.out");
}

#[test]
fn a_missing_tool_is_named() {
    let project = Project::with(&SOURCES);
    for (name, _) in SOURCES {
        let variable = if name == "a.f90" { "PARAC_FC" } else { "PARAC_CC" };
        for command in commands(name).filter(|&it| ["run", "explain", "verify"].contains(&it)) {
            let messages = project.refuses(&format!("{variable}=absent parac {command} {name}"));
            assert_has(&messages, "cannot run the compiler `absent`");
        }
    }
    assert_has(&project.refuses("PARAC_MPICC=absent parac run -n 2 a.c"), "ranks need MPI");
    assert_has(&project.refuses("LIBCLANG_PATH=/absent parac cc a.parac"), "cannot load libclang");
    for name in ["a.c", "a.f90"] {
        let serial = project.shell(&format!("LIBCLANG_PATH=/absent parac run {name}"));
        assert_eq!(serial.stdout, "2\n");
        assert_has(&serial.stderr, "all loops stay serial: cannot load libclang");
    }
}

#[test]
fn a_full_disk_leaves_a_whole_output_or_none() {
    let project = Project::with(&SOURCES);
    let on_small = |folder, command| {
        format!(
            "unshare -rm bash -c 'mount -t tmpfs -o size=32k none {folder}
             {command}; code=$?; ls -A {folder}; exit $code'"
        )
    };
    project.succeeds("mkdir small");
    for (folder, command) in [
        ("small", "parac cc -O2 -c a.parac -o small/a.o"),
        ("small", "parac view a.c -o small/a.html"),
        ("$TMPDIR", "PARAC_CACHE_MB=0 parac run a.c"),
    ] {
        let Outcome { code, stdout, stderr } = project.shell(&on_small(folder, command));
        assert_eq!((code, &stdout[..]), (Some(1), ""), "{command}");
        assert_has(&stderr, "No space left on device");
    }
    let serial = on_small("small", "parac cc -O2 a.c -o small/a && small/a");
    assert_eq!(project.succeeds(&serial), "2\na\n");
    assert_has(&project.refuses("parac explain a.c >/dev/full"), "No space left on device");
    assert_eq!(project.succeeds("LIBCLANG_PATH=/absent parac run a.c 2>/dev/full"), "2\n");
}

#[test]
fn a_signal_ends_all_descendants_and_removes_unfinished_output() {
    // By then the back end has written the object of the stand-in, which is not the program.
    let stuck = "case $* in *rewritten.i*)
            until [ -s a.o ]; do sleep 0.05; done; sleep 600 & echo $! >grandchild; wait
        esac; exec gcc \"$@\"";
    let project = Project::with(&[SOURCES[1], ("stuck", stuck)]);
    for (signal, status) in [("INT", "130"), ("ABRT", "134")] {
        let output = project.succeeds(&format!(
            "rm -f grandchild; ulimit -c 0
             PARAC_CC='sh stuck' env --default-signal parac cc -O2 -c a.parac &
             until [ -s grandchild ]; do sleep 0.05; done
             kill -{signal} $!; wait $! || echo $?
             test ! -e a.o; test ! -e /proc/$(cat grandchild)"
        ));
        assert_eq!(output.trim(), status);
    }
}

#[test]
fn a_signal_ends_the_build_of_run() {
    let stuck = "sleep 600 & echo $! >&3; wait";
    let output = Project::with(&[SOURCES[1], ("stuck", stuck)]).succeeds(
        "PARAC_CC='sh stuck' parac run a.parac 3>grandchild &
         until [ -s grandchild ]; do sleep 0.05; done
         kill $!; wait $! || echo $?; test ! -e /proc/$(cat grandchild)",
    );
    assert_eq!(output, "143\n");
}

#[test]
fn paths_may_hold_any_bytes() {
    let script = r#"odd=$'語 "q\'\\$%d #\xff'; mkdir "$odd"; cp a.* "$odd"; cd "$odd"
        export XDG_CACHE_HOME="$PWD/a:b"; sed -i '1i#include <parac.h>' a.c
        for it in a.*; do mv $it "$odd$it"; parac run -O0 "$odd$it"; done"#;
    assert_eq!(Project::with(&SOURCES).succeeds(script), "2\n".repeat(4));
}

#[test]
fn parallel_builds_share_a_new_cache_folder() {
    let rules = "all: 1 2 3\n1 2 3:\n\tparac cc -O2 a.parac -o $@\n";
    let script = "XDG_CACHE_HOME=$PWD/cache make -sj; cmp 1 2; cmp 1 3; ./1";
    assert_eq!(Project::with(&[SOURCES[1], ("Makefile", rules)]).succeeds(script), "2\n");
}

#[test]
fn a_limit_on_memory_costs_only_speed_where_there_is_a_serial_build() {
    let project = Project::with(&SOURCES);
    assert_eq!(project.succeeds("ulimit -v 280000; parac run a.c"), "2\n");
    assert_has(&project.refuses("ulimit -v 280000; parac cc a.parac"), "ulimit -v");
}

#[test]
fn a_limit_on_threads_costs_only_speed() {
    // No thread of the usual size can start then, whoever the user is.
    let script = "RUST_MIN_STACK=999999999999999 parac run a.c";
    assert_eq!(Project::with(&SOURCES).succeeds(script), "2\n");
}

#[test]
fn a_function_past_its_budget_stays_serial_but_for_hot_loops() {
    let heavy = "for (int i = 0; i < n; i++) a[i] = a[i] / 3 + i;\n";
    let many = "while (more()) n++;\n".repeat(3999);
    let text = format!(
        "int more(void);\nvoid f(int n, double *a) {{\n{heavy}{many}{heavy}\
         #pragma omp parallel for\n{heavy}}}\nvoid g(int n, double *a) {{ {heavy}}}\n"
    );
    let project = Project::with(&[("long.c", &text)]);
    let report = project.succeeds("parac explain --json long.c");
    assert_eq!(report.matches("used up the function's analysis budget").count(), 1);
    assert_eq!(report.matches(r#""parallel": true"#).count(), 3);
}
