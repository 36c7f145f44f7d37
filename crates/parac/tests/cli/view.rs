//! `parac view`: the graph of a program, and the way of its clusters into a build.

use serde_json::{Value, json};

use crate::{Project, assert_has};

const CLIMATE: &str = include_str!("../../../../examples/climate.c");

const MAIN: &str = r#"#include <stdio.h>
#include <stdlib.h>
struct pair { double *u, *v; int n; };
void make(struct pair *p, int n);
void blend(struct pair *p);
static int count[100];
int main(int argc, char **argv) {
    struct pair left, right;
    int n = argc > 1 ? atoi(argv[1]) : 500;
    make(&left, n);
    make(&right, 2 * n);
    for (int t = 0; t < 10; t++) {
        blend(&left);
        blend(&right);
        if (t % 5 == 0) count[t]++;
        else count[0]--;
    }
    if (argc > 5) for (int i = 0; i < 100; i++) count[i] *= 3;
    printf("%g %g %d\n", left.u[1], right.u[1], count[0]);
}
"#;

const PAIR: &str = "#include <stdlib.h>
struct pair { double *u, *v; int n; };
static int count[7];
static void *zeros(int n) { void *p = calloc(n, sizeof(double)); if (!p) exit(1); return p; }
void make(struct pair *p, int n) { p->n = n; p->u = zeros(n); p->v = zeros(n); count[1]++; }
void blend(struct pair *p) {
    for (int i = 1; i < p->n; i++) p->u[i] = p->u[i - 1] / 2 + p->v[i];
}
";

fn view(project: &Project, words: &str) -> Value {
    serde_json::from_str(&project.succeeds(&format!("parac view --json {words}"))).unwrap()
}

fn all<'a>(view: &'a Value, list: &str, test: impl Fn(&Value) -> bool) -> Vec<&'a Value> {
    view[list].as_array().unwrap().iter().filter(|it| test(it)).collect()
}

fn end<'a>(view: &'a Value, edge: &Value, end: &str, list: &str) -> &'a Value {
    &view[list][edge[end].as_u64().unwrap() as usize]
}

/// The accesses of the task on a line to data of over 100 bytes.
fn accesses(view: &Value, line: u32) -> Value {
    let datum = |it: &Value| end(view, it, "data", "data");
    let own = all(view, "accesses", |it| {
        end(view, it, "task", "tasks")["line"] == line && datum(it)["size"].as_f64() > Some(100.0)
    });
    let brief = |it: &Value| {
        let whole = |number: &Value| number.as_f64().unwrap().round() as u64;
        let (size, frequency) = (whole(&datum(it)["size"]), whole(&it["frequency"]));
        json!([datum(it)["name"], size, it["kind"], frequency, it["depth"]])
    };
    own.into_iter().map(brief).collect()
}

#[test]
fn the_graph_follows_calls_across_files_and_a_profile() {
    let project = Project::with(&[("main.c", MAIN), ("pair.c", PAIR)]);
    let graph = view(&project, "main.c pair.c -k 1");
    let expected = |n: u64| {
        let (size, times) = (8 * n, 10 * (n - 1));
        json!([
            ["p->u", size, "read", times, 2],
            ["p->u", size, "write", times, 2],
            ["p->v", size, "read", times, 2],
        ])
    };
    assert_eq!([accesses(&graph, 13), accesses(&graph, 14)], [expected(500), expected(1000)]);
    assert_eq!(all(&graph, "data", |it| it["name"] == "count").len(), 2);
    let lines =
        |it: &Value| ["from", "to"].map(|side| end(&graph, it, side, "tasks")["line"].clone());
    for (from, to, kind) in [(13, 14, "flow"), (15, 12, "flow"), (12, 14, "dependence")] {
        let found = all(&graph, "controls", |it| lines(it) == [from, to] && it["kind"] == kind);
        assert_eq!(found.len(), 1, "{kind} from {from} to {to}");
    }
    assert_ne!(accesses(&graph, 18), json!([]));

    project.succeeds("parac profile main.c pair.c -- 3000");
    let graph = view(&project, "main.c pair.c -k 1");
    let frequency = |line| accesses(&graph, line)[0][3].as_u64().unwrap();
    assert_eq!(frequency(13) + frequency(14), 10 * (2999 + 5999));
    assert_eq!(accesses(&graph, 18), json!([]));
}

#[test]
fn arrays_behind_a_struct_that_unseen_code_knows_stay_apart() {
    let text = "#include <stdlib.h>
        struct part { double *cells; };
        struct whole { struct part first, second; void (*step)(struct part *); };
        void unseen(struct whole *);
        static void make(struct part *p, int n) { p->cells = calloc(n, 8); }
        static void step(struct part *p) { for (int i = 1; i < 50; i++) p->cells[i] /= p->cells[i - 1]; }
        int main(void) {
            struct whole w = { .step = step };
            unseen(&w); make(&w.first, 100); make(&w.second, 200);
            w.step(&w.first);
            w.step(&w.second);
        }";
    let graph = view(&Project::with(&[("a.c", text)]), "a.c -k 1");
    assert_eq!([10, 11].map(|line| accesses(&graph, line)[0][1].clone()), [800, 1600]);
}

#[test]
fn a_parallel_loop_that_no_cluster_can_hold_is_sliced_with_its_arrays() {
    let text = "double a[90000], b[90000], w[4];
        int main(void) { for (int i = 0; i < 90000; i++) a[i] = b[i] / w[1] + b[i] / w[2]; }";
    let graph = view(&Project::with(&[("a.c", text)]), "a.c -k 3");
    assert_eq!(all(&graph, "tasks", |it| it["block"].is_u64()).len(), 3);
    assert_eq!(all(&graph, "data", |it| it["size"] == 240_000.0).len(), 6);
    assert_eq!(graph["remote_cost"], 2.0 * 30_000.0 * 16.0);
    assert_eq!(graph["balance"].as_f64().map(|it| (it * 100.0).round()), Some(100.0));
}

#[test]
fn saved_clusters_choose_processors_and_change_no_result() {
    let old = "# Mine.\nversion = 1\n";
    let project = Project::with(&[("climate.c", CLIMATE), ("parac.toml", old)]);
    let proposed = view(&project, "climate.c");
    let cluster = |name: &str| &all(&proposed, "data", |it| it["name"] == name)[0]["cluster"];
    assert_eq!(json!(["air", "wind", "sea", "ice", "roots"].map(cluster)), json!([0, 0, 1, 2, 3]));

    let member = |it: &Value| {
        let cluster = if it["name"].as_str().unwrap().starts_with("drag") { 3 } else { 1 };
        (it["key"].as_str().unwrap().to_owned(), json!({ "cluster": cluster }))
    };
    let tasks = Value::from_iter(all(&proposed, "tasks", |_| true).into_iter().map(member));
    let download = json!({ "climate.c": { "count": 4, "tasks": tasks, "data": {} } });
    std::fs::write(project.path("download"), download.to_string()).unwrap();
    project.fails("parac view matmul.c --save download", "has clusters for `climate.c`");
    project.succeeds("parac view climate.c --save download; sed -i '1i // A new line.' climate.c");
    assert!(project.read("parac.toml").starts_with(old));
    let saved = view(&project, "climate.c");
    assert!(saved["remote_cost"].as_f64() > proposed["remote_cost"].as_f64().map(|it| 5.0 * it));

    let explained = project.succeeds("parac explain climate.c");
    assert_has(&explained, "carry(sea, current, rain, n);\n    parallel: on processor 1 of 4");
    assert_has(&explained, "drag(wind, air, hills, n);\n    parallel: on processor 3 of 4");
    assert_has(&explained, "saved_cluster");
    project.succeeds(
        "gcc -O2 -ffp-contract=off climate.c -o serial; ./serial > expected
         PARAC_THREADS=3 PARAC_STATS=stats parac run climate.c | cmp expected",
    );
    let stats: Value = serde_json::from_str(&project.read("stats")).unwrap();
    assert!(stats["jobs"].as_u64() >= Some(40));

    let edited =
        project.shell("sed -i 's/roots, n)/roots, n - 1)/' climate.c; parac explain climate.c");
    assert_has(&edited.stderr, "climate.c has changed at 1 of the statements with a cluster");
}

#[test]
fn a_build_takes_the_pages_proposal_with_or_without_a_profile() {
    let text = "#include <stdio.h>
        #include <stdlib.h>
        static double a[90000], b[90000], c[90000], e[90000];
        static void sweep(double *x, int n) { for (int i = 1; i < n; i++) x[i] = 1 / (1 + x[i - 1] + x[(int)x[i]]); }
        static void prepare(double *x, int n) { for (int i = 1; i < n; i++) x[i % 9] = 1 / (2 + x[(i - 1) % 9]); }
        int main(int argc, char **argv) {
            prepare(e, argc > 1 ? atoi(argv[1]) : 2);
            fflush(stdout);
            for (volatile int t = 0; t < 1; t++) {
                sweep(a, 90000);
                sweep(b, 90000);
                sweep(c, 90000);
            }
            printf(\"%g\\n\", a[9] + b[9] + c[9] + e[1]);
        }";
    let project = Project::with(&[("a.c", text)]);
    let processors = || {
        let (page, explained) = (view(&project, "a.c"), project.succeeds("parac explain a.c"));
        assert_has(&explained, "proposed_cluster");
        ["a", "b", "c"].map(|name| {
            let task = all(&page, "tasks", |it| it["name"] == format!("sweep({name}…)"))[0];
            let cluster = &task["cluster"];
            assert_has(
                &explained,
                &format!("({name}, 90000);\n    parallel: on processor {cluster} "),
            );
            cluster.clone()
        })
    };
    let estimated = processors();
    project.succeeds("parac profile a.c -- 90000");
    assert_ne!(processors(), estimated);
}

#[test]
fn statements_that_share_a_line_with_their_loop_are_placed_like_any_others() {
    let first = CLIMATE.find("    for (int day").unwrap();
    let one_line = CLIMATE[..first].to_owned() + &CLIMATE[first..].replace('\n', " ");
    let project = Project::with(&[("a.c", CLIMATE), ("b.c", &one_line)]);
    let [lines, line] = ["a.c", "b.c"].map(|it| view(&project, it));
    assert!(lines["rank_bytes"].as_f64() > Some(0.0));
    assert_eq!((&line["rank_bytes"], &line["balance"]), (&lines["rank_bytes"], &lines["balance"]));
    assert_has(&project.succeeds("parac explain b.c"), "proposed_cluster");
}

#[test]
fn namesakes_with_a_parac_toml_each_keep_their_own_clusters() {
    let project = Project::with(&[("a.c", "int x[9]; void f(void) { x[1] = 1; }")]);
    project.succeeds(
        r#"mkdir one two; cp a.c one; sed s/f/g/ a.c > two/a.c
        echo 'version = 1' | tee one/parac.toml > two/parac.toml
        parac view one/a.c two/a.c; grep -q '"source":"two/a.c"' a.html
        echo '{"two/a.c": {"count": 3, "tasks": {}, "data": {}}}' > download
        parac view one/a.c two/a.c --save download"#,
    );
    assert_eq!(project.read("one/parac.toml"), "version = 1\n");
    assert_has(&project.read("two/parac.toml"), "[clusters.\"a.c\"]\ncount = 3");
}

#[test]
fn the_page_is_opened_only_on_a_display_and_overwrites_no_source() {
    let project = Project::with(&[
        ("a.c", "int main(void) { return 0; }"),
        ("none.c", "int x;"),
        (
            "p.parac",
            "common int t[9];\nint main(void) { parallel(2) { processor(1) { t[1] = 1; } } }",
        ),
        ("xdg-open", "#!/bin/sh\necho \"$1\" > opened\n"),
    ]);
    let opened = project.succeeds(
        "chmod +x xdg-open; mkfifo opened; PATH=$PWD:$PATH; unset DISPLAY WAYLAND_DISPLAY
         parac view none.c; parac view p.parac --plain -o p.html; DISPLAY=none parac view a.c
         cat opened",
    );
    assert!(opened.ends_with("/a.html\n") && opened.lines().count() == 1, "{opened}");
    assert_has(&project.read("p.html"), r#""name":"t""#);
    project.fails("parac view a.c -o ./a.c", "would overwrite the input");
    project.fails("parac view a.c --save a.c", "is not what the page's Save button downloads");
}
