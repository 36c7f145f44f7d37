//! The list of places, as a caller that shows or chooses among them sees it.

use parac_front::{Dialect, Marked, Masked, Preprocessor};
use parac_ir::{Options, Site, Technique};
use parac_translate::{Input, Program, Target, Verdict};

const SOURCE: &str = "double a[90000];
void f(void) {
    for (int i = 1; i < 90000; i++) a[i] += a[i - 1];
    for (int i = 0; i < 90000; i++) a[i] = i;
}
";

#[test]
fn a_place_can_be_shown_alone_and_left_out() {
    let preprocessed = format!("# 1 \"a.c\"\n{SOURCE}").into_bytes();
    let dialect = Dialect { preprocessor: Preprocessor::Gcc, flags: Vec::new() };
    let Marked { unit, markup, .. } =
        parac_front::parse_marked(&Masked::plain(&preprocessed), &dialect).unwrap();
    let options = Options::default();
    let verdict = parac_ir::Verdict::Rewritten([Technique::Threads, Technique::Turns].into());
    let site =
        |line| Site { file: "a.c".into(), line, function: "f".into(), verdict: verdict.clone() };
    let sites = [site(3), site(4)];
    let program = Program::new(Input {
        source: SOURCE.as_bytes(),
        headers: &[],
        preprocessed: &preprocessed,
        probed: &preprocessed,
        definitions: &[],
        unit: &unit,
        markup: &markup,
        options: &options,
        sites: &sites,
        obeys_openmp: false,
        quota: 1_000_000,
    });
    let places = program.places(Target::Parac);
    assert!(matches!(places[0].verdict, Verdict::Serial(_)));
    assert_eq!(
        String::from_utf8(program.preview(&places[1])).unwrap(),
        "    /* Parallel: no iteration touches what another writes in a. */\n    \
         parallel_for (int i = 0; i < 90000; i++) a[i] = i;\n"
    );
    assert_eq!(program.write(Target::Parac, &places[..1]), SOURCE.as_bytes());

    let text = program.write_with_omissions(Target::Parac, &places);
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains("overlap them in turn. */\n    for (int i = 1;"), "{text}");
    assert_eq!(text.matches("Not marked").count(), 1);
}
