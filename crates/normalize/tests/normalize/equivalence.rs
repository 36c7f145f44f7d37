//! A region does what its loop does, for every type of counter and at the ends of each.

use crate::cases::describe;
use crate::machine::{Machine, Stop};
use crate::source;
use parac_ir::{Function, Options, Region, StmtKind, Unit, Walk};
use parac_normalize::Extractor;

/// The loops of `f(long a, long b, …)`. `WORK` reads the counter `i`, which starts at `a`.
const HEADERS: [&str; 24] = [
    "for (; i < n; i++) { WORK }",
    "for (; i <= n; i += 3) { WORK }",
    "for (; n > i; i += 2) { WORK }",
    "for (; i != n; i++) { WORK }",
    "for (; i != n; i -= 2) { WORK }",
    "for (; i > n; i--) { WORK }",
    "for (; i >= n; i -= 3) { WORK }",
    "for (; i + 1 < n; i++) { WORK }",
    "for (; i - 2 >= n; i--) { WORK }",
    "for (; i < n && i < 5; i++) { WORK }",
    "for (i = 0; i < (unsigned long)b; i++) { WORK }",
    "for (; i < (unsigned)b; i++) { WORK }",
    "for (i = n - 1; i < n; i--) { WORK }",
    "for (; i < n; i--) { WORK }",
    "for (; i != (__typeof__(i))-1; i--) { WORK }",
    "while (i-- > n) { WORK }",
    "while (--i >= n) { WORK }",
    "while (i--) { WORK }",
    "while (i++ < n) { WORK }",
    "while (i < n) { WORK i++; }",
    "do { WORK } while (++i < n);",
    "do { WORK i += 2; } while (i <= n);",
    "do { WORK } while (--i);",
    "for (;;) { if (i >= n) break; WORK i++; }",
];
const TYPES: [&str; 6] = ["int", "unsigned", "long", "unsigned long", "unsigned char", "short"];
const WORK: &str = "h = h * 31 + i; *p++ = k; k += 100;";

/// Where each type wraps.
fn edges(ty: &str) -> Vec<i64> {
    let ends: &[i64] = match ty {
        "unsigned char" => &[254],
        "short" => &[32766, 32767, -32768],
        "int" | "unsigned" => &[i32::MAX as i64 - 1, i32::MAX as i64, i32::MIN as i64],
        "long" => &[1 << 40],
        _ => &[i64::MAX - 1, i64::MIN + 1],
    };
    [&[-2, -1, 0, 1, 7], ends].concat()
}

#[test]
fn counted_loops_make_the_same_trips() {
    for ty in TYPES {
        let variants = HEADERS.iter().flat_map(|header| {
            let plain = header.replace("WORK", WORK);
            let breaking = header.replace("WORK", &format!("{WORK} if (k == 144) break;"));
            let from_memory =
                format!("for (int r = 0; r < 1; r++) {{ i = in[r]; n = in[r + 1]; {plain} }}");
            [plain, breaking, from_memory]
        });
        let functions = variants.enumerate().map(|(index, code)| {
            format!(
                "long f{index}(long a, long b, int *p, long *in) {{ in[0] = a; in[1] = b;
                 {ty} i = a, n = b; unsigned long h = 0; unsigned char k = 100;
                 {code} *p = k; return h * 31 + i; }}\n"
            )
        });
        let unit = source::parse_text(&functions.collect::<String>());
        let wrapping = [false, true].into_iter().filter(|wraps| !wraps || ty == "int");
        for options in wrapping.map(|signed_wraps| Options { signed_wraps, ..Options::default() }) {
            for (index, function) in unit.functions.iter().enumerate() {
                let (region, agreed) = compare(&unit, function, &options, &edges(ty));
                let header = HEADERS[index / 3];
                let suits_type = !header.contains("< n; i--") && !header.contains("!= n; i -= 2");
                if index % 3 == 0 && suits_type && ty == "int" {
                    assert!(agreed > 0 && is_counted(&region), "{header}\n{}", describe(&region));
                }
            }
        }
    }
}

#[test]
fn rewrites_keep_results() {
    let unit = source::parse_file("tests/cases/runnable.c".as_ref());
    for function in unit.functions.iter().filter(|it| it.name.starts_with("test_")) {
        let (_, agreed) = compare(&unit, function, &Options::default(), &[-3, 0, 1, 2, 5, 8]);
        assert!(agreed > 10, "{} ran {agreed} times", function.name);
    }
}

fn is_counted(region: &Region) -> bool {
    !region.body.any_stmt(|stmt| matches!(stmt.kind, StmtKind::Loop(_)))
}

/// Runs the function on all pairs of the values, with and without the region of its last loop.
/// Counts the runs in which the source was valid and the guard passed.
fn compare(unit: &Unit, function: &Function, options: &Options, values: &[i64]) -> (Region, usize) {
    let source_loop = source::outermost_loops(&function.body).pop().unwrap();
    let region = Extractor::new(unit, function, options).region(source_loop).unwrap();
    let mut agreed = 0;
    for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (*a, *b))) {
        let arguments = [a, b, 1 << 16, 1 << 20];
        let mut serial = Machine::new(unit, options, None);
        let Ok(expected) = serial.call(function, &arguments) else { continue };
        let mut rewritten = Machine::new(unit, options, Some(&region));
        let result = rewritten.call(function, &arguments);
        if result != Err(Stop::GuardFailed) {
            assert!(
                result == Ok(expected) && rewritten.heap() == serial.heap(),
                "{result:?}, not {expected}, for {a}, {b} in {}{}",
                function.name,
                describe(&region)
            );
            agreed += 1;
        }
    }
    (region, agreed)
}
