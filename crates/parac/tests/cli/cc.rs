use crate::{Project, assert_has};

const WARNS: &str = "int main(void) { int unused; return 0; }\n";
const BROKEN: &str = "int main(void) { return missing; }\n";

#[test]
fn says_and_returns_what_the_back_end_would() {
    let project = Project::with(&[
        ("warns.c", WARNS),
        ("broken.c", BROKEN),
        ("scale.h", "#define SCALE 3\n"),
        ("uses.c", "#include \"scale.h\"\nint scale = SCALE;\n"),
    ]);
    for compiler in ["gcc", "clang-19"] {
        for arguments in [
            "--version",
            "-dumpmachine",
            "",
            "-O2 -Wall warns.c",
            "-O2 -Wall -Werror warns.c -I. -L. -lm",
            "-O2 -Werror matmul.c -I. -L. -lm -Wl,-O1",
            "-O2 -Wall -c warns.c broken.c uses.c",
            "-O2 -Wall broken.c warns.c",
            "-O2 -c absent.c",
            "-O2 -c matmul.c -o",
            "-O2 -c matmul.c -o /dev/null",
            "-O2 matmul.c --no-such-flag",
            "-O2 -E uses.c",
            "-O2 -MM uses.c",
            "-O2 -S uses.c -o -",
            "-O2 -c scale.h",
            "scale.h",
        ] {
            assert_eq!(
                project.shell(&format!("PARAC_CC={compiler} parac cc {arguments}")),
                project.shell(&format!("{compiler} {arguments}")),
                "{compiler} {arguments}"
            );
        }
    }
}

#[test]
fn an_undefined_symbol_is_reported_once() {
    let project =
        Project::with(&[("a.c", "int absent(void); int main(void) { return absent(); }")]);
    for level in ["-O0", "-O2"] {
        let outcome = project.shell(&format!("parac cc {level} a.c"));
        assert_eq!(outcome.code, Some(1));
        assert_eq!(outcome.stderr.matches("undefined reference").count(), 1, "{outcome:?}");
    }
}

#[test]
fn an_error_in_a_source_that_can_be_read_only_once_is_reported() {
    Project::with(&[("a.c", BROKEN)]).fails("parac cc -O2 -x c <(cat a.c)", "missing");
}

#[test]
fn every_way_to_build_gives_the_serial_result() {
    let project = Project::with(&[
        ("Makefile", "program: matmul.o\n\t$(CC) $^ -o $@\n"),
        ("arguments", "-O2 -fparac-force @more"),
        ("more", "'matmul.c' -o \"program\""),
    ]);
    let expected = project.serial_product();
    for build in [
        "parac-cc $F matmul.c -o program",
        "parac cc $F -c matmul.c; gcc matmul.o -o program",
        "parac cc $F -S matmul.c; parac cc -c matmul.s; gcc matmul.o -o program",
        "parac cc $F -x c - -oprogram < matmul.c",
        "cat matmul.c | parac cc $F -x c -c - -o a.o; gcc a.o -o program",
        "gcc -E matmul.c -o a.i; parac cc $F a.i -o program",
        "parac cc @arguments",
        "make -s CC='parac cc' CFLAGS=\"$F\"",
        "parac cc $F -static matmul.c -o program",
        "parac cc $F -flto -g3 -c matmul.c; gcc -flto matmul.o -o program",
        "parac cc $F -r matmul.c -o a.o; parac cc a.o -o program",
        "parac cc $F -shared -fPIC matmul.c -o libm1.so; gcc ./libm1.so -o program",
        "parac cc $F -fsanitize=address,undefined matmul.c -o program",
        "parac cc $F -gsplit-dwarf -g -MD matmul.c -o program",
        "PARAC_CC=\"clang-19 -Werror\" parac cc $F -g matmul.c -o program",
    ] {
        let script = format!("F='-O2 -fparac-force'; rm -f program *.o; {build}; ./program 50");
        assert_eq!(project.succeeds(&script), expected, "{build}");
    }
}

#[test]
fn a_command_too_long_for_the_kernel_works() {
    let project = Project::with(&[("long", &format!("-L{} ", "x".repeat(200)).repeat(600))]);
    let output = project.succeeds("parac cc -O2 matmul.c @long; ./a.out 50");
    assert_eq!(output, project.serial_product());
}

#[test]
fn side_files_describe_the_users_source() {
    let project = Project::with(&[]);
    for arguments in ["-c -MD -MP", "-MMD -o program", "-c -Wp,-MD,x.d,-DN=1", "--coverage -MMD"] {
        project.succeeds(&format!(
            "rm -rf one two; mkdir one two
             (cd one; gcc -O2 ../matmul.c {arguments})
             (cd two; parac cc -O2 -fparac-force ../matmul.c {arguments})
             diff <(ls one) <(ls two); diff one/*.d two/*.d"
        ));
    }
}

#[test]
fn a_file_with_nothing_to_gain_is_the_back_ends_own() {
    Project::with(&[("a.c", WARNS)]).succeeds(
        "gcc -O2 -g -c a.c -o own.o; parac cc -O2 -g -fno-parac-embed -c a.c; cmp a.o own.o",
    );
}

#[test]
fn the_same_input_gives_the_same_object() {
    for compiler in ["gcc", "clang-19"] {
        Project::with(&[]).succeeds(&format!(
            "export PARAC_CC={compiler}
             parac translate matmul.c --to c -o translated.c
             for file in matmul.c translated.c; do
                 for object in one two; do parac cc -O2 -g -fparac-force -c $file -o $object; done
                 cmp one two
                 if grep -q rewritten one; then exit 1; fi
             done"
        ));
    }
}

#[test]
fn a_program_reports_statistics_even_if_nothing_was_transformed() {
    let project = Project::with(&[("a.c", WARNS)]);
    for build in ["parac cc a.c", "parac cc -O2 a.c", "gcc -c a.c; parac cc a.o"] {
        let script = format!("rm -f stats; {build}; PARAC_STATS=stats ./a.out; cat stats");
        assert_has(&project.succeeds(&script), "\"parallel_regions\": 0");
    }
}

#[test]
fn a_failure_of_paracs_own_steps_is_an_error_only_when_forced() {
    let picky = "case \"$*\" in *cpp-output*) echo picky >&2; exit 1;; esac; exec gcc \"$@\"";
    let project = Project::with(&[("picky", picky), ("a.c", WARNS)]);
    project.succeeds("parac translate a.c --to c -o b.c");
    for arguments in ["-c b.c -o out", "b.c -o out", "b.c -MD -o out"] {
        let command = format!("PARAC_CC='sh picky' parac cc -O2 {arguments}");
        assert_eq!(project.succeeds(&format!("{command} 2>&1; rm out")), "");
        project.fails(&format!("{command} -fparac-force"), "b.c: the back end rejects");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn mistakes_in_paracs_own_settings_are_named() {
    let project = Project::with(&[("loop", "@loop")]);
    project.fails("parac cc -fparac-fast matmul.c", "unknown flag `-fparac-fast`");
    project.fails("parac cc @loop", "too many nested @files");
    project.fails("PARAC_CC=absent parac cc -O2 matmul.c", "cannot run the compiler `absent`");
    project.fails("PARAC_CC=parac-cc parac cc -O2 matmul.c", "the back-end compiler is parac");
    project.fails("PARAC_CC='parac cc' parac cc --version", "the back-end compiler is parac");
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    let project = Project::with(&[("stuck", "touch \"$TMPDIR/part\" started; exec sleep 600")]);
    for (signal, status) in [("INT", "130\n"), ("TERM", "143\n")] {
        let output = project.succeeds(&format!(
            "rm -f started
             PARAC_CC='sh stuck' env --default-signal parac cc -O2 matmul.c &
             until [ -e started ]; do sleep 0.05; done
             kill -{signal} $!; wait $! || echo $?"
        ));
        assert_eq!(output, status);
    }
}

#[test]
fn a_reordered_sum_is_the_same_on_any_threads_and_lanes() {
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            float sum = 0;
            int n = atoi(argv[1]);
            for (int i = 1; i < n; i++) sum += 1.0f / i;
            printf("%a\n", sum);
        }"#;
    let project = Project::with(&[("sum.c", source)]);
    let results = project.succeeds(
        "parac cc -O2 -ffast-math sum.c -o fast
         parac cc -O2 -ffast-math -fno-associative-math sum.c -o ordered
         for threads in 1 2 7; do for bytes in 16 32 64; do
             PARAC_THREADS=$threads PARAC_VECTOR_BYTES=$bytes ./fast 9000001
         done; done | uniq
         gcc -O2 sum.c -o serial; ./serial 9000001; ./ordered 9000001",
    );
    let [tree, serial, ordered] = results.lines().collect::<Vec<_>>()[..] else {
        panic!("{results}")
    };
    assert_ne!(tree, serial);
    assert_eq!(ordered, serial);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn complex_products_are_not_fused_beside_a_region() {
    let source = "void turn(int n, double (*restrict z)[2], double (*restrict w)[2]) {
            for (int i = 0; i < n; i++) {
                double re = z[i][0] * w[i][0] - z[i][1] * w[i][1];
                double im = z[i][0] * w[i][1] + z[i][1] * w[i][0];
                z[i][0] = re, z[i][1] = im;
            }
        }";
    let code = Project::with(&[("turn.c", source)])
        .succeeds("parac cc -O3 -march=haswell -fparac-force -c turn.c; objdump -d turn.o");
    assert!(code.contains("__parac_region"));
    assert!(!code.contains("vfm"));
}

#[test]
fn an_extern_array_of_one_element_may_have_any_length() {
    let user = r"#include <assert.h>
        extern double table[1];
        extern struct { int n; int bins[1]; } work;
        static int keys[9000];
        static double out[9000];
        int main(void) {
            for (int i = 0; i < 9000; i++) keys[i] = i % 4;
            for (int i = 0; i < 9000; i++) { assert(keys[i] < 4); out[i] = table[keys[i]] / 2; }
            for (int i = 0; i < 9000; i++) work.bins[keys[i]]++;
            return out[8999] != 4 || work.bins[work.n] != 2250;
        }";
    let owner = "double table[4] = {2, 4, 6, 8}; struct { int n; int bins[4]; } work = {3};";
    let project = Project::with(&[("user.c", user), ("owner.c", owner)]);
    project.succeeds("parac run -fparac-force user.c owner.c");
}
