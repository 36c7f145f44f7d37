//! `.parac` files and `<parac.h>` in each command.

use crate::{Project, assert_has};

const SUM: &str = "#include <stdio.h>
#include \"size.h\"
common long total;
long square(long);
int main(void) {
    parallel(SIZE) {
        for (int p = 0; p < SIZE; p++)
            processor(p) { long mine = square(p); lock(total) { total += mine; } }
    }
    printf(\"%ld\\n\", total);
}
";

const SQUARE: &str = "#include <parac.h>\nlong square(long x) { return x * parac_self(); }\n";

fn sum() -> Project {
    Project::with(&[("sum.parac", SUM), ("size.h", "#define SIZE 4\n"), ("square.c", SQUARE)])
}

#[test]
fn parac_and_c_link_together() {
    let script = "parac run sum.parac square.c
        parac cc -c sum.parac square.c; gcc sum.o square.o; ./a.out
        parac cc -S sum.parac; parac cc sum.s square.c; ./a.out
        parac translate sum.parac --to c -o plain.c; parac run plain.c square.c
        parac cc -fPIC -shared sum.parac square.c -o libsum.so; gcc ./libsum.so; ./a.out
        parac cc -MMD -flto sum.parac square.c; ./a.out
        PARAC_CC=clang-19 parac run -I. sum.parac square.c
        env -u HOME -u XDG_CACHE_HOME parac run sum.parac square.c";
    assert_eq!(sum().succeeds(script), "14\n".repeat(8));
}

#[test]
fn the_output_never_replaces_the_source() {
    let project = sum();
    project.fails("parac cc -c sum.parac -o ./sum.parac", "would overwrite");
    assert_eq!(project.read("sum.parac"), SUM);
}

#[test]
fn other_compilers_get_the_header_and_the_runtime() {
    let echo = "#include <parac.h>\n#include <stdio.h>\nint main() { int x = 5, y;\n\
        parac_send(0, 1, &x, sizeof x); parac_receive(1, &y, sizeof y); printf(\"%d\\n\", y); }\n";
    let script = r#"export XDG_CACHE_HOME=$PWD/cache
        clang-19 -x c++ -I"$(parac path include)" echo.c -x none "$(parac path runtime)"; ./a.out
        parac run echo.c"#;
    assert_eq!(Project::with(&[("echo.c", echo)]).succeeds(script), "5\n5\n");
}

#[test]
fn the_preprocessor_and_dependency_files_work() {
    let project = sum();
    assert_has(&project.succeeds("parac cc -E sum.parac"), "parallel(4)");
    assert_has(&project.succeeds("parac cc -MM sum.parac"), "size.h");
    let rule = project.succeeds("mkdir out; parac cc -MMD -c sum.parac -o out/x.o; cat out/x.d");
    assert!(rule.starts_with("out/x.o: sum.parac") && rule.contains("size.h"), "{rule}");
}

#[test]
fn warnings_follow_the_usual_flags() {
    let project = sum();
    assert_has(&project.shell("parac cc -c sum.parac").stderr, "`square`, which parac cannot see");
    assert_eq!(project.shell("parac cc -w -c sum.parac").stderr, "");
    project.fails("parac cc -Werror -c sum.parac", "error: a process calls `square`");
    assert!(!project.path("sum.o").exists());
    project.fails("parac cc -Werror -fsyntax-only sum.parac", "sum.parac:8:");
}

#[test]
fn the_keywords_draw_no_warning_from_the_back_end() {
    let project =
        Project::with(&[("p.parac", include_str!("../../../../examples/matrix_product.parac"))]);
    for compiler in ["gcc", "clang-19"] {
        let flags = "-std=c99 -O2 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror";
        project.succeeds(&format!("PARAC_CC={compiler} parac cc {flags} -I. -c p.parac"));
    }
}

#[test]
fn the_back_end_reports_errors_of_c_at_the_users_lines() {
    let text = "int main(void) {\n  parallel(2) {\n    processor(0) {\n      missing++;\n} } }\n";
    let project = Project::with(&[("bad.parac", text), ("lost.parac", "\n#include \"lost.h\"\n")]);
    project.fails("parac run bad.parac", "bad.parac:4:7: error:");
    project.fails("parac explain lost.parac", "lost.parac:2:10: fatal error:");
    project.fails("parac cc -c bad.parac", "missing");
}

#[test]
fn a_message_quotes_a_file_in_any_encoding() {
    let script = r#"printf '\xef\xbb\xbfvoid f(void) {\r\n /* \xe9 */\tprocessor(0) {}\r\n}\r\n' > 'a "b".parac'
        parac cc -c 'a "b".parac'"#;
    Project::with(&[]).fails(script, "--> a \"b\".parac:2:");
}

#[test]
fn explain_names_the_users_function_and_marked_loops_stay_parallel() {
    let text = "void scale(int n, double *a) {\n  parallel_for (int i = 0; i < n; i++) a[i] *= 2;\n\
        for (int i = 0; i < n; i++) a[i] += 1;\n}\n";
    let project = Project::with(&[("s.parac", text)]);
    for (flag, summary) in
        [("-O0", "2 loops: 1 on threads, 0 in"), ("-fno-parac-auto", "2 loops: 1 on threads, 1 in")]
    {
        let report = project.succeeds(&format!("parac explain -fparac-force {flag} s.parac"));
        assert_has(&report, "s.parac:2: in scale");
        assert_has(&report, summary);
    }
}

#[test]
fn verify_compares_with_one_thread() {
    assert_has(&sum().succeeds("parac verify sum.parac square.c"), "same output");
    let text = "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", parac_count()); }\n";
    Project::with(&[("count.parac", text)])
        .fails("PARAC_THREADS=2 parac verify count.parac", "DIFFERS");
}

#[test]
fn a_step_that_leads_nowhere_stops_the_run() {
    let text = "int a[9];\nint main(int argc, char **argv) {\n\
        parallel_for (int i = 0; i < 9; i += argc - 1) a[i] = 1; }\n";
    Project::with(&[("s.parac", text)]).fails("parac run -O0 s.parac", "s.parac:3: the step");
}

#[test]
fn checks_know_the_extent_of_an_array_that_a_process_shares() {
    let text = "int main(int argc, char **argv) {\n  common int a[4];\n  parallel(2) {\n\
        processor(1) { a[argc + 3] = 1; } } }\n";
    let project = Project::with(&[("s.parac", text)]);
    let outcome = project.shell("parac run -fparac-check s.parac");
    assert_ne!(outcome.code, Some(0));
    assert_has(&outcome.stderr, "s.parac:4");
    assert_has(&outcome.stderr, "out of bounds");
}

#[test]
fn thread_sanitizer_accepts_a_flag_and_finds_a_race() {
    let text = "#include <unistd.h>\ncommon int flag, racy; common double data;\n\
        int main(int argc, char **argv) { parallel(2) {\n\
        processor(0) { while (!flag); data++; if (argc > 1) racy++; }\n\
        processor(1) { data = 1; flag = 1; usleep(20000); if (argc > 1) racy++; }\n\
        } return data != 2; }\n";
    let project = Project::with(&[("t.parac", text)]);
    project
        .succeeds("parac cc -g -O1 -fsanitize=thread t.parac; PARAC_THREADS=2 setarch -R ./a.out");
    assert_has(&project.shell("PARAC_THREADS=2 setarch -R ./a.out race").stderr, "'racy'");
}
