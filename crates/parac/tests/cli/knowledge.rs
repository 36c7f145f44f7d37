//! What `parac explain` shows of frames, calls and rules.

use serde_json::{Value, json};

use crate::{Project, assert_has};

const PROGRAM: &str = "int a, y, c, x, d;
void count(void) { while (a != 10) { x = y; d = c; a++; } }
static double orbit(double v, long n) {
    for (long i = 0; i < n; i++) v = 3.9 * v * (1 - v);
    return v;
}
int main(int argc, char **argv) {
    count();
    long n = argc;
    double one = orbit(0.2, n);
    double two = orbit(0.3, n / 2);
    double both = orbit(one * two, n);
    double other = orbit(0.4, n);
    return both > other;
}
";

fn explain(flags: &str) -> String {
    Project::with(&[("a.c", PROGRAM)]).succeeds(&format!("parac explain {flags} -O2 a.c"))
}

#[test]
fn frames_have_the_facets_of_the_paper() {
    let report: Value = serde_json::from_str(&explain("--frames --json")).unwrap();
    let frames = report["frames"].as_array().unwrap();
    for (facet, value) in [
        ("body", json!("while (a != 10) { x = y; d = c; a++; }")),
        ("operation", json!("while")),
        ("referenced", json!(["a", "y", "c"])),
        ("set", json!(["x", "d", "a"])),
        ("condition", json!("a != 10")),
        ("true_part", json!("{ x = y; d = c; a++; }")),
        ("false_part", json!("next statement")),
    ] {
        assert_eq!(frames[0][facet], value, "{facet}");
    }
    let two = frames.iter().find(|it| it["line"] == 11).unwrap();
    assert_eq!(two["definition"], json!(["two: double"]));
    assert_eq!((&two["functions"], &two["processor"]), (&json!(["orbit"]), &json!("1")));
    assert_has(&explain("--frames"), "    referenced  a, y, c\n    set         x, d, a\n");
}

#[test]
fn the_call_tree_puts_the_largest_share_first() {
    let report: Value = serde_json::from_str(&explain("--calls --json")).unwrap();
    let main = &report["calls"][0];
    assert_eq!((&main["function"], &main["share"]), (&json!("main"), &json!(1.0)));
    assert_eq!([&main["calls"][0]["function"], &main["calls"][1]["function"]], ["orbit", "count"]);
    assert_has(&explain("--calls"), "100.0%  main\n");
}

#[test]
fn plain_explain_leads_with_the_hottest_place_and_names_rules() {
    let text = explain("");
    assert!(text.starts_with("a.c:4: in orbit\n"), "{text}");
    assert_has(&text, "on processor 1 of 3\n    rules: (a) independent, (b) least_work\n");
    assert_has(&text, "behind a sluice from line 11\n    rules: (a) independent, (c) most_work\n");
}

#[test]
fn times_come_from_the_profile_where_there_is_one() {
    let project = Project::with(&[("a.c", &PROGRAM.replace("both > other", "both + other > 9"))]);
    assert_has(&project.succeeds("parac explain --calls -O2 a.c"), "come from the cost model.");
    project.succeeds("parac profile a.c");
    assert_has(&project.succeeds("parac explain --calls -O2 a.c"), "come from the profile.");
    assert_has(&project.succeeds("parac explain --frames -O2 a.c"), " s, by the profile\n");
}
