use crate::{Project, assert_has};

/// `parallel()` tells the builds apart, so that a test can make them differ: only parac's holds
/// the runtime, and with it the name of its setting.
const PRELUDE: &str = r#"
    #define _GNU_SOURCE
    #include <assert.h>
    #include <errno.h>
    #include <fcntl.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/stat.h>
    #include <sys/syscall.h>
    #include <time.h>
    #include <unistd.h>
    static int parallel(void) {
        static char self[1 << 22], name[] = "?ARAC_STATS";
        size_t size = fread(self, 1, sizeof self, fopen("/proc/self/exe", "r"));
        *name = 'P';
        return memmem(self, size, name, strlen(name)) != 0;
    }
    static void put(const char *path, const char *mode, const char *text) {
        FILE *file = fopen(path, mode);
        assert(file && fputs(text, file) >= 0 && !fclose(file));
    }
    static void show(const char *path) {
        FILE *file = fopen(path, "r");
        for (int c; (c = getc(file)) != EOF;) putchar(c);
    }
"#;

fn program(body: &str) -> Project {
    let source = format!("{PRELUDE} int main(int count, char **words) {{ {body} }}");
    Project::with(&[("a.c", &source), ("data", "old"), ("other", "other")])
}

#[test]
fn reports_the_same_output_and_the_speed_up() {
    let project = Project::with(&[]);
    let report = project.succeeds("parac verify matmul.c -static -ffp-contract=fast -- 50");
    for line in project.serial_product().lines() {
        assert_has(&report, line);
    }
    for part in ["off in both builds", "Same exit status, same output", "Speed-up: "] {
        assert_has(&report, part);
    }
}

#[test]
fn any_difference_fails() {
    for (body, message) in [
        ("printf(\"%d\", parallel());", "line 1\n    serial:   0\n    parallel: 1"),
        ("return parallel();", "how it ends"),
        ("put(\"out\", \"w\", parallel() ? \"a\" : \"b\");", "file out, line 1"),
        ("if (parallel()) put(\"out\", \"w\", \"\");", "parallel: written"),
        ("if (!parallel()) remove(\"data\");", "serial:   removed"),
        ("printf(\"%d in %d\", parallel(), getpid());", "DIFFERS"),
        ("printf(\"%d in %ld s\", parallel(), clock() / 1000000000);", "DIFFERS"),
    ] {
        program(body).fails("parac verify a.c", message);
    }
}

#[test]
fn what_varies_between_serial_runs_is_shown_and_excused() {
    let project = program(
        r#"char name[40];
           sprintf(name, "log-%d", getpid());
           put(name, "w", name);
           printf("steady\nprocess %d\n", getpid());"#,
    );
    let report = project.succeeds("parac verify a.c");
    assert_has(&report, "not compared:\n  standard output, line 2\n");
    assert_has(&report, "the name of file log-");
}

#[test]
fn a_coarse_timing_that_the_serial_runs_share_is_excused() {
    // Both serial runs print 0: they take no time, by the processor's clock.
    let project = program(
        r#"clock_t start = clock();
           printf("%ld s\n", (clock() - start) / CLOCKS_PER_SEC + 9 * parallel());"#,
    );
    assert_has(&project.succeeds("parac verify a.c"), "not compared:\n  standard output, line 1");
}

#[test]
fn both_builds_are_made_at_the_same_time_of_day() {
    let slow = "gcc \"$@\" && case \"$*\" in *serial) sleep 1; esac";
    let project = program("puts(__TIME__);");
    std::fs::write(project.path("slow"), slow).unwrap();
    assert_has(&project.succeeds("PARAC_CC='sh slow' parac verify a.c"), "same output");
}

#[test]
fn runs_see_their_own_writes_and_change_no_file() {
    let project = program(
        r#"struct stat about;
           put("data", "a", "+relative");
           put(words[1], "a", "+absolute");
           put("link", "a", "+link");
           assert(!stat("data", &about) && about.st_size == 26);
           assert(!mkdir("new", 0777) && !chdir("new") && !rename("../data", "moved"));
           assert(access("../data", F_OK) && !fopen("absent/x", "w") && errno == ENOENT);
           show("moved");
           assert(!chdir("..") && rmdir("full") && errno == ENOTEMPTY);
           assert(!remove("full/file") && !remove("full") && !fopen("full/file", "r"));
           assert(!fopen("other", "wx") && !truncate("other", 2));
           char name[] = "tempXXXXXX";
           assert(tmpfile() && mkstemp(name) >= 0);
           assert(!system("mkdir -p x/y && cp other x/y && echo er >> x/y/other"));
           show("x/y/other");"#,
    );
    let report = project.succeeds(
        "ln -s data link; mkdir full; touch full/file; cp -a . ../before
         parac verify a.c -- $PWD/data
         diff -r --no-dereference . ../before",
    );
    assert_has(&report, "old+relative+absolute+linkoter");
}

#[test]
fn a_write_that_bypasses_the_c_library_is_refused_or_warned_of() {
    let project = program(r#"syscall(SYS_unlinkat, AT_FDCWD, "data", 0);"#);
    let report = project.succeeds("parac verify a.c");
    assert_ne!(project.path("data").exists(), report.contains("no Landlock"));
}

#[test]
fn all_runs_get_the_same_input() {
    let project = program(
        r#"long sum = 0, next;
           for (int i = 0; i < 100000 && scanf("%ld", &next) == 1; i++) sum += next;
           printf("sum %ld\n", sum);"#,
    );
    for (script, sum) in [
        ("seq 50000 | parac verify a.c", "sum 1250025000\n"),
        ("yes 2 | parac verify a.c", "sum 200000\n"),
        ("seq 4 > numbers; { read -r first; parac verify a.c; } < numbers", "sum 9\n"),
    ] {
        let report = project.succeeds(script);
        assert_has(&report, sum);
        assert_has(&report, "same output, no files written.");
    }
}

#[test]
fn input_that_never_comes_holds_up_no_program_that_ignores_it() {
    assert_has(&program("").succeeds("mkfifo silent; parac verify a.c <> silent"), "Same exit");
}
