//! Spans, limits and facts about a whole file, on text that needs no preprocessor.

use parac_front::{Dialect, MAX_NESTING, Preprocessor};
use parac_ir::{Span, Unit, Walk};

fn parse(text: &str, flags: &[&str]) -> Unit {
    let flags = flags.iter().map(|&it| it.to_owned()).collect();
    let dialect = Dialect { preprocessor: Preprocessor::Gcc, flags };
    parac_front::parse(text.as_bytes(), &dialect).unwrap()
}

fn loops(unit: &Unit) -> Vec<Span> {
    let mut spans = Vec::new();
    for function in &unit.functions {
        function.body.each_stmt(&mut |stmt| spans.extend(stmt.is_loop().then_some(stmt.span)));
    }
    spans
}

fn reasons(text: &str, flags: &[&str]) -> Vec<Option<String>> {
    parse(text, flags).functions.into_iter().map(|it| it.untouchable).collect()
}

#[test]
fn a_loop_spans_its_pragmas_and_its_semicolon() {
    let pieces = [
        "\n#pragma GCC unroll 4\n for (;;) n\n# 30 \"a;b.c\"\n += 1 /* ; */ ;",
        "do n--; while (n) ;",
        "while (n) if (n) n--; else again: switch (n) case 1: break;",
        "\n#pragma scop\n while (n);",
    ];
    let text = format!(
        "# 7 \"a;b.c\"\nvoid f(int n) {{ if (n){} else {} }}",
        pieces[0],
        pieces[1..].concat()
    );
    let unit = parse(&text, &[]);
    assert_eq!(unit.functions[0].untouchable, None);
    let spans = loops(&unit);
    let covered: Vec<_> =
        spans.iter().map(|it| &text[it.start as usize..it.end as usize]).collect();
    assert_eq!(covered, pieces);
    assert_eq!((spans[0].line, spans[0].last_line, spans[3].line), (9, 30, 32));
    assert_eq!(unit.files[spans[0].file.0 as usize], "a;b.c");
}

#[test]
fn deep_nesting_is_lowered_up_to_the_limit_and_refused_past_it() {
    let sum = |terms| format!("n = n{};", " + n".repeat(terms));
    let chain = |arms| format!("{} n++;", "if (n) n--; else ".repeat(arms));
    let (below, above) = (MAX_NESTING - 20, 3 * MAX_NESTING);
    let bodies = [sum(below), chain(below), sum(above), chain(above)];
    let function = |(i, body)| format!("void f{i}(int n) {{ while (n) n--; {body} }}\n");
    let text: String = bodies.into_iter().enumerate().map(function).collect();
    let check = move || {
        let unit = parse(&text, &[]);
        let refused: Vec<_> = unit.functions.iter().map(|it| it.untouchable.is_some()).collect();
        assert_eq!(refused, [false, false, true, true]);
        assert_eq!(loops(&unit).len(), 4);
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_statement_lost_to_an_error_in_a_header_is_noticed() {
    let header = "# 1 \"h.h\" 1 3\nunknown_type value;\n# 2 \"a.c\" 2\n";
    let uses = [
        "value = n;",
        "if (n) value++; else n++;",
        "for (; value;) ;",
        "int m = value;",
        "if (value + n) n++;",
        "while (value) n++;",
        "n = n + value;",
        "int a[2] = {n, value};",
    ];
    for statement in uses {
        let text = format!("{header}void f(int n) {{ {statement} }} void g(void) {{}}");
        let expected = [Some("code that parac cannot parse".to_owned()), None];
        assert_eq!(reasons(&text, &[]), expected, "{statement}");
    }
}

#[test]
fn what_changes_a_whole_file_makes_all_of_it_untouchable() {
    let function = "void f(void) {}\n";
    let byte_order = "struct __attribute__((scalar_storage_order(\"big-endian\"))) s { int i; };";
    for (rest, flags) in [
        ("#pragma GCC optimize \"fast-math\"\n", &[][..]),
        (byte_order, &[]),
        ("", &["-fsingle-precision-constant"]),
        ("", &["-m32"]),
    ] {
        assert!(reasons(&format!("{function}{rest}"), flags)[0].is_some(), "{rest} {flags:?}");
    }
    assert_eq!(reasons(function, &["-m64", "-std=gnu23"]), [None]);
}

#[test]
fn only_a_use_of_the_float_flags_observes_them() {
    let declaration = "int fetestexcept(int);";
    assert!(!parse(declaration, &[]).observes_float_flags);
    let caller = format!("{declaration} int f(void) {{ return fetestexcept(1); }}");
    assert!(parse(&caller, &[]).observes_float_flags);
}

#[test]
fn a_system_header_gives_only_the_static_functions_in_use() {
    let text = "# 1 \"h.h\" 1 3\n\
        static int inner(void) { return 1; }\n\
        static int outer(void) { return inner(); }\n\
        static int unused(void) { return 1; }\n\
        extern inline __attribute__((gnu_inline)) int library(void) { return 1; }\n\
        # 2 \"a.c\" 2\n\
        int main(void) { return outer() + library(); }";
    let names: Vec<_> = parse(text, &[]).functions.into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["inner", "outer", "main"]);
}
