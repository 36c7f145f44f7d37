//! Across files, a name of the C library's may not mean what one file takes it for.

use crate::{Project, assert_has};

const BOTH: &str = "parac cc $F main.c other.c -o program -lm";

/// Its function `calls` fills an array with an expression of `i`.
fn filling(declarations: &str, value: &str, other: &str) -> Project {
    let main = format!(
        r#"#include <stdio.h>
        {declarations}
        double values[90000];
        __attribute__((noinline)) void calls(int n) {{
            int i;
            for (i = 0; i < n; i++) values[i] = {value};
        }}
        int main(void) {{ calls(90000); printf("%a %a\n", values[1], values[80000]); return 0; }}"#
    );
    Project::with(&[("main.c", &main), ("other.c", other)])
}

#[test]
fn a_function_of_the_programs_own_is_not_taken_for_the_librarys() {
    let main = r#"#include <stdio.h>
        int rand_r(unsigned *seed);
        double weigh(double x), weights[9000];
        __attribute__((noinline)) void calls(int n) {
            for (int i = 0; i < n; i++) { unsigned seed = i; weights[i] = weigh(i) + rand_r(&seed); }
        }
        __attribute__((noinline)) void inlines(int n) {
            for (int i = 0; i < n; i++) weights[i] += weigh(i);
        }
        int main(void) { calls(9000); inlines(9000); printf("%a\n", weights[8000]); }"#;
    // It is too large for the link to look into.
    let steps = (0..250).map(|it| format!("kept[{it}] += *seed;")).collect::<String>();
    let own = format!("int kept[250]; int rand_r(unsigned *seed) {{ {steps} return kept[9]; }}");
    let weigh = "double weigh(double x) { return 1 / (x + 3); }";
    let project = Project::with(&[("main.c", main), ("own.c", &own), ("weigh.c", weigh)]);
    for compiler in ["$PARAC_CC", "parac cc"] {
        let script =
            format!("{compiler} -O2 -c own.c; parac cc $F main.c weigh.c own.o -o program");
        assert_eq!(project.builds(&script), ["inlines"], "{compiler}");
    }
}

#[test]
fn a_link_knows_that_another_function_gave_the_library_a_buffer() {
    let main = r#"#include <stdio.h>
        double weigh(double x);
        char buffer[1 << 20];
        __attribute__((noinline)) void calls(int n) {
            for (int i = 0; i < n; i++) printf("%a\n", weigh(i + buffer[i]));
        }
        int main(void) { setvbuf(stdout, BUFFER, _IOFBF, sizeof buffer); calls(900); }"#;
    let weigh =
        "double weigh(double x) { for (int k = 0; k < 500; k++) x += 1 / (x + 3); return x; }";
    let project = Project::with(&[("main.c", main), ("weigh.c", weigh)]);
    assert_eq!(project.builds("parac cc $F -DBUFFER=0 main.c weigh.c -o program"), ["calls"]);
    assert_eq!(project.builds("parac cc $F -DBUFFER=buffer main.c weigh.c -o program"), [""; 0]);
}

#[test]
fn a_sort_of_the_programs_own_is_not_taken_for_the_librarys() {
    let main = r#"#include <stdio.h>
        void qsort(void *items, int first, int last, int (*compare)(const void *, const void *));
        static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        int ranks[9000];
        __attribute__((noinline)) void calls(int n) {
            for (int i = 0; i < n; i++) {
                int own[4] = {i, 3, 2, 1};
                qsort(own, 4, 4, compare);
                ranks[i] = own[0];
            }
        }
        int main(void) { calls(9000); printf("%d\n", ranks[8000]); }"#;
    let own =
        "int sorts; void qsort(int *items, int first, int last, void *by) { *items = ++sorts; }";
    let library = format!("#include <stdlib.h>\n{}", main.replace("void qsort(", "void unused("));
    let project = Project::with(&[("main.c", main), ("own.c", own), ("library.c", &library)]);
    assert_eq!(project.builds("parac cc $F library.c -o program"), ["calls"]);
    assert_eq!(project.builds("$PARAC_CC -c own.c; parac cc $F main.c own.o -o program"), [""; 0]);
}

#[test]
fn a_static_does_not_capture_another_files_call_to_libm() {
    let other = "#include <math.h>\ndouble snap(double x) { return cbrt(x) + lgamma(-x); }";
    for (own, is_parallel) in [("turn", true), ("cbrt", false), ("signgam", false)] {
        let declarations =
            format!("double snap(double); static int {own}; int next(void) {{ return ++{own}; }}");
        let project = filling(&declarations, "snap(i + 0.5)", other);
        assert_eq!(project.builds(BOTH) == ["calls"], is_parallel, "{own}");
        let explained = project.succeeds("parac explain ./program");
        assert_eq!(explained.contains("a `static` of this file has too"), !is_parallel);
    }
}

#[test]
fn a_link_withdraws_a_loop_whose_library_function_another_file_defines() {
    let project = filling("#include <math.h>", "erf(i * 1e-5)", "int unused;");
    assert_eq!(project.builds(BOTH), ["calls"]);
    let own = "double erf(double x) { static double sum; return sum += x; }";
    let project = filling("#include <math.h>", "erf(i * 1e-5)", own);
    assert_eq!(project.builds(BOTH), [""; 0]);
}

#[test]
fn a_function_that_a_file_declares_itself_is_unknown_unless_c89_has_it() {
    let apart = "$PARAC_CC -c other.c; parac cc $F -std=c99 main.c other.o -o program -lm";
    let own =
        "int sum; double erf(double x) { return ++sum; } int rand_r(unsigned *s) { return ++sum; }";
    assert_eq!(filling("double cos(double);", "cos(i)", own).builds(apart), ["calls"]);
    assert_eq!(filling("double erf(double);", "erf(i)", own).builds(apart), [""; 0]);
    let inner = "static int draw(unsigned seed) { int rand_r(unsigned *); return rand_r(&seed); }";
    assert_eq!(filling(inner, "draw(i)", own).builds(apart), [""; 0]);
    let lender = "double draw(int i) {
        double erand48(unsigned short *);
        unsigned short seed[3] = {i, 1, 2};
        return erand48(seed);
    }";
    assert_eq!(filling("double draw(int);", "draw(i)", lender).builds(BOTH), [""; 0]);
}

#[test]
fn inlining_gives_libm_no_constant_that_the_serial_build_lacks() {
    for body in ["return r * cbrt(n * 9.0);", "double v = -n * 9.0; return r * cbrt(v / 2 * 2);"] {
        let other = format!("#include <math.h>\ndouble shell(double r, int n) {{ {body} }}");
        let with = |value| filling("double shell(double, int);", value, &other).builds(BOTH);
        assert_eq!(with("shell(i, i)"), ["calls"]);
        assert_eq!(with("shell(i, 3)"), [""; 0], "{body}");
    }
}

#[test]
fn a_mapping_that_one_file_fills_can_grow_in_another() {
    let main = r#"#define _GNU_SOURCE
        #include <stdio.h>
        #include <sys/mman.h>
        void calls(long n, double *values);
        int main(void) {
            long n = 4000001;
            double *old = mmap(0, n * 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            calls(n, old);
            double *grown = mremap(old, n * 8, n * 16, MREMAP_MAYMOVE);
            return grown == MAP_FAILED || printf("%a\n", grown[n - 1]) < 0;
        }"#;
    let other =
        "void calls(long n, double *v) { for (long i = 0; i < n; i++) v[i] = 1.0 / (i + 1); }";
    assert_eq!(Project::with(&[("main.c", main), ("other.c", other)]).builds(BOTH), ["calls"]);
}

#[test]
fn a_stream_that_calls_back_into_another_file_keeps_its_loop_serial() {
    let other = r#"#define _GNU_SOURCE
        #include <stdio.h>
        long written;
        static ssize_t count(void *cookie, const char *bytes, size_t n) { written += n; return n; }
        FILE *journal;
        __attribute__((constructor)) static void open_journal(void) {
            journal = fopencookie(0, "w", (cookie_io_functions_t){.write = count});
        }"#;
    let own = r#"extern long written; extern FILE *journal;
        static double noted(double x) { fprintf(journal, "%g\n", x); return x; }"#;
    let project = filling(own, "noted(written + 1.0 / (i + 1))", other);
    assert_eq!(project.builds(BOTH), [""; 0]);
    assert_has(&project.succeeds("parac explain ./program"), "fprintf");
}

#[test]
fn one_function_is_lent_for_two_kinds_of_call() {
    let main = r#"#include <stdio.h>
        void sort(double *items, int first, int last);
        double rows[8 * 900], medians[900];
        __attribute__((noinline)) void calls(int n) {
            for (int i = 0; i < n; i++) {
                double own[8];
                for (int k = 0; k < 8; k++) own[k] = (i + 1) * k % 7;
                sort(own, 0, 7);
                medians[i] = own[4];
            }
        }
        __attribute__((noinline)) void inlines(int n) {
            for (int i = 0; i < n; i++) sort(rows, 8 * i, 8 * i + 7);
        }
        int main(void) {
            for (int i = 0; i < 8 * 900; i++) rows[i] = i * 5 % 11;
            calls(900), inlines(900);
            printf("%a %a\n", medians[899], rows[7001]);
        }"#;
    let other = "void sort(double *a, int first, int last) {
        if (first >= last) return;
        double pivot = a[last], held;
        int i = first;
        for (int j = first; j < last; j++)
            if (a[j] < pivot) held = a[i], a[i] = a[j], a[j] = held, i++;
        held = a[i], a[i] = a[last], a[last] = held;
        sort(a, first, i - 1);
        sort(a, i + 1, last);
    }";
    let project = Project::with(&[("main.c", main), ("other.c", other)]);
    assert_eq!(project.builds(BOTH), ["calls", "inlines"]);
}

#[test]
fn a_library_function_may_be_replaced_by_any_object_or_flag() {
    let counting = |name| format!("long count; double {name}(double x) {{ return x + count++; }}");
    let link = "parac cc $F main.c other.o -o program -lm";
    let twins = "parac cc $F -c other.c; mkdir -p b; echo 'int unused;' > b/other.c
        parac cc $F -c b/other.c -o b/other.o; ar qcs twins.a other.o b/other.o
        parac cc $F main.c twins.a -o program -lm";
    for (name, script) in [
        ("__attribute__((weak)) cbrt", BOTH.to_owned()),
        ("cbrt", format!("$PARAC_CC -c other.c; {link}")),
        ("cbrt", format!("parac cc -O0 -c other.c; {link} -static")),
        ("cbrt", format!("$PARAC_CC -c other.c; {link} -static -s")),
        ("cbrt", twins.to_owned()),
        ("__wrap_cbrt", format!("{BOTH} -Wl,--wrap=cbrt")),
    ] {
        let project = filling("#include <math.h>", "cbrt(i)", &counting(name));
        assert_eq!(project.builds(&script), [""; 0], "{script}");
    }
    let project = filling("#include <math.h>", "cbrt(i)", "int unused;");
    assert_eq!(project.builds(&format!("{BOTH} -static")), ["calls"]);
}

#[test]
fn a_handler_that_may_jump_in_any_file_keeps_loops_serial() {
    let other = |jump| {
        format!(
            "#include <setjmp.h>\n#include <signal.h>\nsigjmp_buf back; volatile int late;
            static void on_alarm(int signal) {{ {jump}; }}
            void arm(void) {{ signal(SIGALRM, on_alarm); }}"
        )
    };
    let (value, apart) =
        ("1.0 / (i + 1)", "$PARAC_CC -c other.c; parac cc $F main.c other.o -o program");
    assert_eq!(filling("", value, &other("late = 1")).builds(apart), ["calls"]);
    let jumping = other("siglongjmp(back, 1)");
    for project in [filling("", value, &jumping), filling(&jumping, value, "int unused;")] {
        assert_eq!(project.builds(apart), [""; 0]);
        assert_has(&project.succeeds("parac explain ./program"), "a signal handler");
    }
}

#[test]
fn an_alias_counts_in_a_file_with_other_flags() {
    let main = r#"#include <stdio.h>
        extern double second[5000];
        double previous(int i);
        __attribute__((noinline)) void calls(int n) {
            for (int i = 1; i < n; i++) second[i] = previous(i) + 1;
        }
        int main(void) { calls(5000); printf("%g\n", second[4999]); }"#;
    let reader = "extern double first[5000]; double previous(int i) { return first[i - 1]; }";
    let script = "$PARAC_CC -c data.c; parac cc $F main.c reader.c data.o -o program";
    for (second, parallel) in [
        ("double second[5000];", &["calls"][..]),
        (r#"extern double second[5000] __attribute__((alias("first")));"#, &[]),
    ] {
        let data = format!("double first[5000] = {{1}}; {second}");
        let project = Project::with(&[("main.c", main), ("reader.c", reader), ("data.c", &data)]);
        assert_eq!(project.builds(script), parallel);
    }
}

#[test]
fn the_second_link_takes_the_same_members_of_an_archive() {
    let main = r#"#include <stdio.h>
        double outer(double), values[9000];
        int which(void);
        __attribute__((noinline)) void calls(int n) {
            for (int i = 0; i < n; i++) values[i] = outer(i);
        }
        int main(void) { calls(9000); printf("%g %d\n", values[10], which()); }"#;
    let outer = "double inner(double); int chosen(void);
        int which(void) { return chosen(); }
        double outer(double x) { return inner(x) + 1; }";
    let inner = "static double scale = 1; int chosen(void);
        void set(void) { scale = chosen(); }
        double inner(double x) { return x * scale; }";
    let project = Project::with(&[
        ("main.c", main),
        ("outer.c", outer),
        ("inner.c", inner),
        ("one.c", "int chosen(void) { return 1; }"),
        ("two.c", "int chosen(void) { return 2; }"),
    ]);
    let script = "parac cc $F -c *.c; ar rcs all.a inner.o one.o outer.o two.o
        parac cc $F main.o all.a -o program";
    assert_eq!(project.builds(script), ["calls"]);
}
