//! `parac profile`, `parac advise`, and the files that they leave.

use crate::{Project, assert_has};

const CELLS: &str = include_str!("../../../../examples/cells.c");
const GATHER: &str = include_str!("advice/gather.c");
const WEIGH: &str =
    "double weigh(double x) { for (int k = 0; k < 99; k++) x = x * 0.5 + 1; return x; }\n";
const DISTINCT: &str = "printf 'distinct x\\n' | parac advise cells.c";

impl Project {
    /// Whether the first loop of a function is parallel, and what else the command said.
    fn verdict(&self, files: &str, function: &str) -> (bool, String) {
        let outcome = self.shell(&format!("parac explain --json {files}"));
        let report: serde_json::Value =
            serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
        let site = report["sites"].as_array().unwrap().iter().find(|it| it["function"] == function);
        (site.unwrap()["parallel"] == true, outcome.stderr)
    }
}

/// With its first version of the formats, which must open for ever.
fn sample() -> Project {
    Project::with(&[
        ("gather.c", GATHER),
        ("weigh.c", WEIGH),
        ("parac.toml", include_str!("advice/version1.toml")),
        ("parac.profile", include_str!("advice/version1.profile")),
    ])
}

#[test]
fn the_walk_through_runs() {
    let project = Project::with(&[("cells.c", CELLS)]);
    assert!(!project.verdict("cells.c", "move").0);
    let blocks = include_str!("../../../../docs/advice.md").split("```console\n").skip(1);
    let mut output = String::new();
    for line in blocks.flat_map(|it| it.lines().take_while(|line| *line != "```")) {
        match line.strip_prefix("$ ") {
            Some(command) => output = project.succeeds(command),
            None => assert_has(&output, line),
        }
    }
    assert_eq!(project.verdict("cells.c", "move"), (true, String::new()));
}

#[test]
fn the_first_formats_open_and_each_fact_takes_effect() {
    let project = sample();
    for (function, is_parallel) in
        [("gather", true), ("scatter", true), ("apply", true), ("total", true), ("clear", false)]
    {
        assert_eq!(
            project.verdict("-c gather.c", function),
            (is_parallel, String::new()),
            "{function}"
        );
    }
    assert_has(&project.succeeds("parac advise gather.c"), "% of the run");
    project.succeeds("gcc -O2 -c weigh.c; parac verify gather.c weigh.o");
    project.succeeds("rm parac.toml");
    for (function, is_parallel) in
        [("gather", false), ("scatter", false), ("apply", false), ("total", false), ("clear", true)]
    {
        assert_eq!(project.verdict("-c gather.c", function).0, is_parallel, "{function}");
    }
}

const ORBITS: &str = "struct fixed { const double x; };
static double orbit(double x, long n) {
    while (n--) x = 3.9 * x * (1 - x);
    return x;
}
static struct fixed fix(double x, long n) { return (struct fixed){ orbit(x, n) }; }
double rounds(double p, long n) {
    double a = p, b = p / 2;
    for (int round = 0; round < 3; round++) {
        a = orbit(a, n); /* left */
        b = orbit(b, n);
    }
    return a + b;
}
double fixed(long n) {
    struct fixed a = fix(0.2, n);
    struct fixed b = fix(0.3, n);
    return a.x + b.x;
}
";

/// The first line of each proposal.
fn titles(dialogue: &str) -> Vec<&str> {
    dialogue
        .lines()
        .filter(|it| it.split_once(".c:").is_some_and(|it| !it.0.contains(' ')))
        .collect()
}

#[test]
fn schedules_obey_the_answers_about_loops() {
    let project = Project::with(&[("orbits.c", ORBITS)]);
    for (answers, statements) in [("reject", 4), ("serial", 2), ("skip\\nskip\\nskip\\nreject", 0)]
    {
        let dialogue = project.succeeds(&format!(
            "rm -f parac.toml; printf '{answers}\\n' | parac advise -c orbits.c"
        ));
        assert!(!dialogue.contains("reorder"), "{dialogue}");
        let report = project.succeeds("parac explain -c orbits.c");
        assert_eq!(report.matches("on processor ").count(), statements, "{answers}: {dialogue}");
    }
}

const MODELS: &str = include_str!("advice/models.c");

#[test]
fn a_schedule_is_proposed_before_its_callees_and_can_be_refused() {
    let project = Project::with(&[("models.c", MODELS)]);
    let scheduled = || project.succeeds("parac explain models.c").matches("on processor ").count();
    let talk = project.succeeds("printf 'reorder\\naccept\\n' | parac advise models.c");
    assert_eq!(titles(&talk), ["models.c:12 in main: 2 statements"], "{talk}");
    for part in
        ["line 13: on processor 1 of 2", "processor(1) {", "A fact is about", "No place is left"]
    {
        assert_has(&talk, part);
    }
    assert_eq!(scheduled(), 2);
    for answer in ["reject", "serial"] {
        let talk =
            project.succeeds(&format!("rm parac.toml; echo {answer} | parac advise models.c"));
        assert_eq!(titles(&talk)[1], "models.c:4 in orbit", "{talk}");
        assert_eq!(scheduled(), 0);
    }
    project.succeeds("sed -i 's/    long n/    puts(\"start\");\\n&/' models.c");
    assert_eq!(scheduled(), 0);
    let kept = project.succeeds(
        "parac translate models.c --to parac -o kept.parac; parac explain -Wall -Werror kept.parac",
    );
    assert!(!kept.contains("on processor") && !project.read("kept.parac").contains("processor("));
    let outcome = project.shell("sed -i 's/0.3/0.4/' models.c; parac explain models.c");
    assert_has(&outcome.stderr, "the run of statements has changed");
    assert_has(&outcome.stdout, "on processor 1");
    let talk = project.succeeds("parac profile models.c; echo serial | parac advise models.c");
    assert_has(&talk, "% of the run");
    assert_eq!(project.read("parac.toml").matches("[[answer]]").count(), 1);
}

#[test]
fn a_recursion_is_proposed_and_can_be_refused() {
    let text = "long paths(int n) {
    if (n < 2) return 1;
    long near = paths(n - 1);
    long far = paths(n - 2);
    return near + far;
}
";
    let project = Project::with(&[("paths.c", text)]);
    for (answer, is_parallel) in [("accept", true), ("reject", false), ("serial", false)] {
        let talk =
            project.succeeds(&format!("rm -f parac.toml; echo {answer} | parac advise paths.c"));
        assert_eq!(titles(&talk), ["paths.c:1 in paths: its recursive calls"], "{talk}");
        assert_has(&talk, "As PARAC:");
        assert_has(&talk, "spawn result1 = paths(n - 1);");
        assert_eq!(project.verdict("-c paths.c", "paths"), (is_parallel, String::new()));
    }
}

#[test]
fn the_translations_obey_each_fact() {
    let project = sample();
    project.succeeds(
        "parac translate gather.c --to parac -o out.parac; parac translate gather.c --to openmp -o out.c
         gcc -O2 gather.c weigh.c -o serial; gcc -O2 -fopenmp out.c weigh.c -o openmp
         parac cc -O2 -fno-parac-auto out.parac weigh.c -o marked
         ./serial > expected; ./openmp | cmp - expected; ./marked | cmp - expected",
    );
    let openmp = project.read("out.c");
    assert_eq!(openmp.matches("on your word in parac.toml").count(), 4, "{openmp}");
    assert_has(&openmp, "reduction(+: sum)");
    assert_eq!(project.read("out.parac").matches("on your word in parac.toml").count(), 3);
    let plans = |file: &str| {
        let report = project.succeeds(&format!("parac explain --json -c {file}"));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        let plan = |it: &serde_json::Value| {
            format!("{} {} {}", it["function"], it["parallel"], it["vector"])
        };
        Vec::from_iter(report["sites"].as_array().unwrap().iter().map(plan))
    };
    assert_eq!(plans("out.parac"), plans("gather.c"));
}

#[test]
fn a_translated_schedule_keeps_comments_in_place_and_assigns_no_const_member() {
    let project = Project::with(&[("orbits.c", ORBITS)]);
    let outcome = project.shell("parac translate orbits.c --to openmp");
    assert_has(&outcome.stdout, "#pragma omp task");
    assert_has(&outcome.stdout, "a = orbit(a, n); /* left */");
    assert_has(&outcome.stderr, "orbits.c:16: note: these statements stay serial: a struct");
}

#[test]
fn a_function_that_never_ran_has_no_share_of_a_profile() {
    let main = "int main(int argc, char **argv) { return rounds(0.2, 3000000L * argc) > 9; }";
    let project = Project::with(&[("orbits.c", &format!("{ORBITS}{main}"))]);
    let tree = project.succeeds("parac profile orbits.c; parac explain --calls orbits.c");
    assert_has(&tree, "100.0%  main\n");
    assert_has(&tree, "  0.0%  fixed\n");
}

#[test]
fn builds_use_the_answers_and_list_their_file() {
    let project = sample();
    let rules = project.succeeds(
        "mkdir out; cd out
         parac cc -O2 -MMD -MP -c ../gather.c ../weigh.c; cp gather.o first.o
         parac cc -O2 -c ../gather.c; cmp gather.o first.o
         parac cc gather.o weigh.o -o program; parac explain --json program > ../linked.json
         cat gather.d; parac cc -MM ../gather.c",
    );
    assert_eq!(rules.matches("parac.toml").count(), 3, "{rules}");
    assert_has(&project.read("linked.json"), "parac.toml keeps it serial");
}

#[test]
fn an_answer_follows_its_loop_until_its_grounds_change() {
    let project = Project::with(&[
        ("cells.c", CELLS),
        ("parac.toml", "\u{feff}# mine\r\nversion = 1 # first\r\n"),
    ]);
    project.succeeds(DISTINCT);
    project.succeeds("sed -i '1i int other(void) { return 1; }\\n' cells.c");
    assert_eq!(project.verdict("cells.c", "move"), (true, String::new()));
    for (edit, message) in [
        ("s/head.c. = -1/head[c] = -2/", "code that it depends on"),
        ("s/p >= 0/p > -1/", "the loop has changed"),
    ] {
        project.succeeds(&format!("sed -i '{edit}' cells.c"));
        let (is_parallel, warning) = project.verdict("cells.c", "move");
        assert!(!is_parallel);
        assert_has(&warning, message);
        project.succeeds(DISTINCT);
        assert_eq!(project.verdict("cells.c", "move"), (true, String::new()));
    }
    let text = project.read("parac.toml");
    assert!(
        text.starts_with("\u{feff}# mine\r\nversion = 1 # first\r\n\r\n[[answer]]\r\n"),
        "{text}"
    );
}

#[test]
fn a_fact_lapses_however_its_indexes_come_to_change() {
    let project = Project::with(&[("p.c", include_str!("advice/indexes.c"))]);
    project.succeeds(r"printf 'distinct rho\naccept\nquit\n' | parac advise p.c; cp p.c kept");
    project.succeeds("sed -i 's/%a/%g/' p.c");
    assert_eq!(project.verdict("p.c", "deposit"), (true, String::new()));
    for mark in 1..=7 {
        project.succeeds(&format!("sed 's|/\\*{mark}\\*/|* 0|' kept > p.c; ! cmp -s kept p.c"));
        let warning = project.verdict("p.c", "deposit").1;
        assert!(warning.contains("code that it depends on"), "{mark}: {warning}");
    }
}

#[test]
fn a_malformed_file_is_an_error_with_its_line() {
    for (text, message) in [
        ("version = 1\n\n[[answer]\n", "parac.toml:3: "),
        ("# later\nversion = 2\n", "parac.toml:2: version 2"),
        ("version = 1\n[[answer]]\nsay = 'serial'\n", "parac.toml:2: an answer needs `file`"),
    ] {
        Project::with(&[("parac.toml", text)]).fails("parac cc -O2 -c matmul.c", message);
    }
}

#[test]
fn a_false_fact_is_contradicted_and_fails_its_check() {
    let joined = CELLS.replace("next[p] = head[c];", "next[p] = p ? 0 : -1;");
    let project = Project::with(&[("cells.c", &joined)]);
    assert_has(
        &project.succeeds("parac profile cells.c -- 300000"),
        "a dependence occurred: `x` was written at line 17",
    );
    let talk =
        project.succeeds("printf 'distinct x\\nno\\nnonsense\\naccept\\n' | parac advise cells.c");
    assert_has(&talk, "The profile contradicts this");
    assert!(!project.path("parac.toml").exists());
    project.succeeds("printf 'distinct x\\nyes\\n' | parac advise cells.c");
    project.fails(
        "parac run -fparac-check cells.c -- 20000",
        "cells.c:17: error: false fact in `distinct x`",
    );
    project.succeeds("sed -i 's/step < 200/step < 100/' cells.c");
    assert_has(&project.verdict("cells.c", "move").1, "has changed since in cells.c: `settle`");
    sample().fails(
        "parac run -fparac-check gather.c weigh.c -- overlap",
        "false fact in `apart out in`",
    );
}

#[test]
fn a_rejected_loop_gives_way_to_the_next_below_it() {
    let project = Project::with(&[]);
    let talk =
        project.succeeds("printf 'reject\\naccept\\nquit\\nyes\\n' | parac advise matmul.c -- 60");
    let lines =
        talk.lines().filter_map(|it| it.strip_prefix("matmul.c:")?.split(' ').next()?.parse().ok());
    let lines: Vec<u32> = lines.collect();
    assert_eq!(lines[1], lines[0] + 1, "{talk}");
    assert_has(&talk, "parallel_for");
    assert_has(&talk, "Speed-up");
}

#[test]
fn an_interrupt_at_a_terminal_loses_no_answer() {
    let project = Project::with(&[("cells.c", CELLS)]);
    let screen = project.succeeds(
        "await() { until grep -qs \"$1\" screen; do sleep 0.1; done; }
         { await 'Your answer'; echo 'distinct x'; await 'You said'; printf '\\003'; } |
             script -qefc 'exec parac advise cells.c' screen || echo \"status $?\"",
    );
    assert_has(&screen, "status 130");
    assert_has(&project.read("parac.toml"), "distinct x");
}

#[test]
fn a_fact_reaches_no_other_loop() {
    let twin = "for (int c = 0; c < cells; c++) for (int p = head[0]; p >= 0 && x[p] < WALL; p = next[p]) x[p] = settle(x[p]);";
    let text = CELLS.replace("settle(x[p]);\n", &format!("settle(x[p]);\n{twin}\n"));
    let project = Project::with(&[("cells.c", &text)]);
    assert_has(&project.succeeds(DISTINCT), "cells.c:16 in move");
    project.succeeds(
        "parac verify -fparac-force cells.c -- 300; parac run -fparac-check cells.c -- 300",
    );
    let report = project.succeeds("parac explain --json cells.c");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let second = report["sites"].as_array().unwrap().iter().find(|it| it["line"] == 18);
    assert_eq!(second.unwrap()["parallel"], false);
}

#[test]
fn a_profile_shows_that_a_short_loop_is_worth_threads() {
    let project = Project::with(&[("decay.c", include_str!("advice/decay.c"))]);
    let regions = || {
        project.succeeds("PARAC_THREADS=2 PARAC_STATS=stats parac run decay.c");
        serde_json::from_str::<serde_json::Value>(&project.read("stats")).unwrap()["parallel_regions"].clone()
    };
    assert_eq!(regions(), 0);
    project.succeeds("parac profile decay.c");
    assert_eq!(regions(), 1);
}

#[test]
fn a_profile_counts_exactly_and_watches_a_carried_variable() {
    let text = "#include <math.h>
double v[1000000];
static int sum(int n) { int s = 0; for (int k = 0; k < n; k++) s += k * k % 7; return s; }
int main(void) {
    double x = 0.1;
    for (int i = 0; i < 1000000; i++) {
        x = 3.9 * x * (1 - x);
        v[i] = exp(sin(x) * cos(x)) + log(1 + x) + sum(i % 4);
    }
    return v[9] < 0;
}
";
    let summary = Project::with(&[("signal.c", text)]).succeeds("parac profile signal.c");
    assert_has(&summary, "signal.c:3 in sum: starts 1000000, trips 1500000");
    assert_has(&summary, "a dependence occurred: `x` was written at line 7");
}
