//! What the user marks in Fortran: directives, `DO CONCURRENT` and `use parac`; and the commands
//! that speak of a Fortran file. The programs are in `tests/fortran_marked`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A copy of the programs, in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.run(&format!("cp '{ROOT}'/tests/fortran_marked/* '{ROOT}'/examples/*.f90 ."));
        folder
    }

    /// Whether it succeeded, its output and its messages.
    fn attempt(&self, script: &str) -> (bool, String, String) {
        let tools = Path::new(env!("CARGO_BIN_EXE_parac")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("PATH='{tools}':$PATH; {script}")]).current_dir(self.0.path());
        let output = shell.output().unwrap();
        let [out, messages] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        (output.status.success(), out, messages)
    }

    fn run(&self, script: &str) -> String {
        let (has_succeeded, output, messages) = self.attempt(script);
        assert!(has_succeeded, "{script}\n{output}{messages}");
        output
    }

    fn json(&self, script: &str) -> Value {
        serde_json::from_str(&self.run(script)).unwrap()
    }

    /// The lines that have a comment of this kind, with what follows it.
    fn comments(&self, file: &str, kind: &str) -> Vec<(u64, String)> {
        let text = fs::read_to_string(self.0.path().join(file)).unwrap();
        let comment = |(at, line): (u64, &str)| Some((at, line.split_once(kind)?.1.to_owned()));
        (1..).zip(text.lines()).filter_map(comment).collect()
    }

    /// The program prints what gfortran's does, and its loops are what the last file expects.
    fn check(&self, flags: &str, files: &str, least_regions: u64) {
        let serial = self.run(&format!("gfortran -w -O2 {files} -o serial; ./serial"));
        self.run(&format!("parac fc -w -O2 {flags} {files} -o parallel"));
        for threads in [1, 2, 5] {
            assert_eq!(
                self.run(&format!("PARAC_THREADS={threads} PARAC_STATS=stats ./parallel")),
                serial
            );
        }
        assert!(self.json("cat stats")["parallel_regions"].as_u64() >= Some(least_regions));
        assert!(!self.run("nm parallel").contains("GOMP"));
        let (report, file) =
            (self.json("parac explain parallel --json"), files.rsplit(' ').next().unwrap());
        for (line, claims) in self.comments(file, "! expect: ") {
            let mut sites = report["sites"].as_array().unwrap().iter();
            let site = sites.find(|it| it["file"] == file && it["line"] == line).unwrap();
            assert_eq!(site["parallel"], claims.starts_with("parallel"), "{site}");
            let text = claims.split('"').nth(1).unwrap_or_default();
            assert!(site["reason"].as_str().unwrap().contains(text), "{site}");
        }
    }
}

#[test]
fn marked_loops_keep_the_serial_bits_and_order() {
    Folder::new().check("-fno-parac-auto", "far.f90 loops.f90", 6);
}

#[test]
fn pointers_strings_components_and_constructs() {
    let folder = Folder::new();
    folder.check("-fno-parac-auto", "far.f90 modern.f90", 9);
    let (_, _, warnings) = folder.attempt("parac fc -c modern.f90");
    assert_eq!(warnings.matches("warning: this loop stays serial").count(), 2, "{warnings}");
}

#[test]
fn processes_under_checks_and_with_large_arrays() {
    let folder = Folder::new();
    folder.run("sed -i 's/real(8) :: u(/real(8) :: large(2000000), u(/; s/^    u = 0/&; large = me; call parac_send(me, 9, large); call parac_receive(9, large)/' halo_exchange.f90");
    assert!(folder.run("parac run -fcheck=all halo_exchange.f90").starts_with("heat: "));
    let (has_succeeded, _, message) = folder.attempt("parac fc -fno-automatic halo_exchange.f90");
    assert!(!has_succeeded && message.contains("share their local variables"), "{message}");
}

#[test]
fn fixed_form_with_lifted_loops_inside() {
    let folder = Folder::new();
    folder.run("sed -i 's/$/\\r/' old.f");
    folder.check("-fparac-force", "old.f", 2);
}

#[test]
fn a_link_finds_the_static_array_of_another_file() {
    let folder = Folder::new();
    let serial = folder.run("gfortran -c far.f90; gfortran far.o loops.f90; ./a.out");
    let (_, _, messages) =
        folder.attempt("ar r libfar.a far.o; parac fc -c loops.f90; parac fc loops.o -L. -lfar");
    assert!(
        messages.contains("loops.f90:60: warning: this loop stays serial")
            && messages.contains("`table`"),
        "{messages}"
    );
    assert_eq!(folder.run("PARAC_THREADS=3 ./a.out"), serial);
    assert_eq!(folder.run("gfortran loops.o far.o; PARAC_THREADS=3 ./a.out"), serial);
}

#[test]
fn wrong_directives_are_errors_at_their_lines() {
    let folder = Folder::new();
    let (has_succeeded, _, messages) =
        folder.attempt("gfortran -c wrong.f90; parac fc -c wrong.f90");
    let expected = folder.comments("wrong.f90", "! error: ");
    assert!(!has_succeeded && !folder.0.path().join("wrong.o").exists());
    assert_eq!(messages.lines().count(), expected.len(), "{messages}");
    for (message, (line, text)) in messages.lines().zip(expected) {
        assert!(
            message.starts_with(&format!("wrong.f90:{line}: error: ")) && message.contains(&text),
            "{message}"
        );
    }
}

#[test]
fn messages_on_threads_ranks_and_the_simulator() {
    let folder = Folder::new();
    let round = |round: i32| {
        let line = |me: i32| {
            let from = (me + 4) % 5;
            let [first, second, last] = [4, 2, 18].map(|it| 100 * from + it);
            format!(
                "{me} 2 7 {from} {first} {second} {last} {} {}\n",
                8 * me + 4 * from,
                2 * from + 1
            )
        };
        let results = (0..5).map(|me| (9000 * me + 10 * round + (me + 4) % 5).to_string());
        format!(
            "round {round}\n{}{}\n",
            String::from_iter((0..5).map(line)),
            Vec::from_iter(results).join(" ")
        )
    };
    let (expected, before) = (round(1) + &round(2) + "0 1 2 3 41\n", folder.run("ls"));
    assert_eq!(folder.run("parac run --simulate 3 messages.f90"), expected);
    let (_, output, notes) = folder.attempt("PARAC_STATS=stats parac run -n 3 messages.f90");
    assert_eq!(output, expected, "{notes}");
    assert!(
        notes.lines().count() == 2 && notes.contains("`on_host`") && notes.contains("a unit other"),
        "{notes}"
    );
    assert!(folder.json("cat stats; rm stats")["messages"].as_u64() > Some(30));
    assert_eq!(folder.run("ls"), before);

    folder.run("parac fc -c -fdefault-integer-8 messages.f90; gfortran messages.o");
    assert_eq!(folder.run("PARAC_THREADS=1 ./a.out; PARAC_THREADS=3 ./a.out"), expected.repeat(2));
    let (has_succeeded, _, message) = folder.attempt("./a.out mismatched");
    assert!(
        !has_succeeded && message.contains("messages.f90:53: error: the message with id 1"),
        "{message}"
    );
}

#[test]
fn the_example_is_verified_on_ranks() {
    assert!(Folder::new().run("parac verify -n 2 halo_exchange.f90").contains("same output"));
}

#[test]
fn translations_are_marked_and_print_the_same() {
    let folder = Folder::new();
    let serial = folder.run("gfortran -O2 solver.f90; ./a.out");
    let marked = folder.run("parac translate solver.f90 --to parac -o marked.f90; cat marked.f90");
    assert!(
        marked.contains("    !$parac parallel private(i, t)\n    do j = 2, n - 1\n"),
        "{marked}"
    );
    assert_eq!(folder.run("grep -v '$parac' marked.f90"), folder.run("cat solver.f90"));
    assert_eq!(folder.run("parac run -fno-parac-auto marked.f90"), serial);
    let openmp = folder.run("parac translate solver.f90 --to openmp | tee openmp.f90");
    assert_eq!(openmp.matches("!$omp parallel do").count(), 2, "{openmp}");
    assert_eq!(folder.run("gfortran -O2 -fopenmp openmp.f90; OMP_NUM_THREADS=3 ./a.out"), serial);
    assert!(folder.run("parac translate solver.f90 --to c").contains("__parac_tasks"));
    assert!(!folder.attempt("parac translate solver.f90 --to parac -o solver.f90").0);
}

#[test]
fn a_profile_and_advice_reach_the_build_and_outlast_an_edit() {
    let folder = Folder::new();
    let is_parallel = |line: u64| {
        let report = folder.json("parac explain solver.f90 --json");
        report["sites"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["line"] == line && it["parallel"] == true)
    };
    assert!(!is_parallel(36));
    let profile = folder.run("parac profile solver.f90");
    assert!(profile.contains("solver.f90:36 in move: starts 2, trips 2200"), "{profile}");
    assert!(profile.contains("solver.f90:14 in solver: starts 1, trips 2\n"), "{profile}");
    let dialogue = folder.run("printf 'distinct x\\naccept\\nquit\\n' | parac advise solver.f90");
    for text in [
        "solver.f90:14 in solver, with ",
        "write `!$parac parallel`",
        "solver.f90:36 in move",
        "|     p = head(c)",
        "In the way: `x` is",
        "In the profile: no dependence",
        "  distinct x ",
        "parac gives it: threads",
    ] {
        assert!(dialogue.contains(text), "{text}\n{dialogue}");
    }
    folder.run("sed -i 's/^  total = 0/  x = 2 * x\\n&/' solver.f90");
    assert!(is_parallel(37));
}

#[test]
fn a_profile_names_a_callee_as_the_fortran_does() {
    let folder = Folder::new();
    let text = "real(8) t(500)\ndo i = 1, 500\ncall step2(i, t(i))\nend do\nprint *, t(9)\nend\n\
        subroutine step2(i, t)\nreal(8) t\nt = 0\ndo k = 1, i\nt = t + 1d0 / k\nend do\nend\n";
    let profile = folder.run(&format!("printf '{text}' > steps.f90; parac profile steps.f90"));
    assert!(profile.contains("steps.f90:10 in step2: starts 500"), "{profile}");
}

#[test]
fn the_view_has_fortran_names_and_lines() {
    let folder = Folder::new();
    let view = folder.json("parac view solver.f90 --json -o page.html");
    let has = |kind: &str, key: &str, value: Value| {
        view[kind].as_array().unwrap().iter().any(|it| it[key] == value)
    };
    assert!(has("data", "name", "u".into()) && has("data", "name", "head".into()), "{view}");
    assert!(
        has("tasks", "name", "do solver:15".into()) && has("tasks", "line", 23.into()),
        "{view}"
    );
    let calls = folder.run("parac explain --calls solver.f90");
    assert!(calls.contains("%  solver\n") && calls.contains("%    move\n\n"), "{calls}");
    assert!(folder.run("cat page.html").contains("subroutine move"));
    assert!(!folder.attempt("parac view solver.f90 -o solver.f90").0);
}
