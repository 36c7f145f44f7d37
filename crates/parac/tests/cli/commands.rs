use crate::{MATMUL, Project, assert_has};

#[test]
fn every_command_has_help() {
    let project = Project::with(&[]);
    let overview = project.succeeds("parac --help");
    for command in ["run", "cc", "explain", "verify", "translate"] {
        assert_has(&overview, &format!("\n  {command} "));
        let help = project.succeeds(&format!("parac {command} --help"));
        assert_has(&help, &format!("Usage: parac {command} "));
    }
}

#[test]
fn run_passes_arguments_input_output_and_status_through() {
    let echo = r#"
        #include <math.h>
        #include <stdio.h>
        int main(int count, char **words) {
            for (int i = 0; i < count; i++) printf("[%s]", words[i]);
            printf("%c %d %g", getchar(), N, cbrt(count + 3));
            return 7;
        }"#;
    let project = Project::with(&[("echo.c", echo)]);
    let outcome = project.shell("echo x | parac run -D N=4 echo.c -- --help 'a b' -- -n");
    assert_eq!(outcome.stdout, "[echo][--help][a b][--][-n]x 4 2");
    assert_eq!((outcome.code, outcome.stderr.as_str()), (Some(7), ""));
}

#[test]
fn bad_input_is_named_by_every_command() {
    let project =
        Project::with(&[("bad.c", "int main(void) {\n return missing; }"), ("a.txt", "")]);
    for command in ["run", "explain", "verify", "translate --to c -o out"] {
        project.fails(&format!("parac {command} absent.c"), "absent.c: No such file");
        project.fails(&format!("parac {command} -O2"), "no input file");
        let outcome = project.shell(&format!("parac {command} bad.c"));
        assert_eq!(
            (outcome.code, outcome.stderr.matches("bad.c:2:9: error").count()),
            (Some(1), 1)
        );
    }
    assert!(!project.path("out").exists());
    project.fails("parac explain a.txt", "no C file");
    project.fails("parac run matmul.c -o out", "need `parac cc`");
    project.fails("PARAC_MPICC=./none parac run matmul.c -n 2", "ranks need MPI");
}

#[test]
fn explain_takes_its_option_anywhere() {
    let project = Project::with(&[("a.c", "int a;")]);
    for arguments in ["--json a.c -DN=1", "a.c -I . --json -lm"] {
        let report = project.succeeds(&format!("parac explain {arguments}"));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report, serde_json::json!({ "sites": [] }));
    }
}

#[test]
fn flags_that_parac_does_not_model_keep_a_file_serial_with_a_reason() {
    let project = Project::with(&[("a.c", "int a;")]);
    let mut cases = vec![
        ("-O0", "not optimized"),
        ("-fno-parac-auto", "`-fno-parac-auto` turns"),
        ("-ftrapv", "`-ftrapv` changes arithmetic"),
        ("-fpack-struct=2", "`-fpack-struct=2` changes the layout"),
        ("--coverage", "`--coverage` measures"),
        ("-fsanitize=undefined,thread", "`-fsanitize=thread` needs"),
        ("-nostdlib", "without the C library"),
        ("-nostdinc", "with glibc"),
        ("--unsigned-char", "does not know"),
        ("-ftrapv -fno-trapv", "`parac explain` says why"),
    ];
    if cfg!(target_arch = "x86_64") {
        cases.extend([("-mno-sse", "turn off SSE2"), ("-m32", "not 64-bit")]);
    }
    for (flags, reason) in cases {
        assert_has(&project.shell(&format!("parac translate a.c --to=c {flags}")).stderr, reason);
    }
}

#[test]
fn a_translation_compiles_as_it_is_and_carries_the_runtime() {
    let project = Project::with(&[]);
    let expected = project.serial_product();
    for compiler in ["gcc", "clang-19"] {
        for build in [
            "parac cc -O2 -fparac-force -Wall -pedantic -Werror out.c",
            "parac cc -c out.c; gcc out.o",
            "parac cc -O2 -S out.c; parac cc -c out.s; gcc out.o",
        ] {
            let output = project.succeeds(&format!(
                "export PARAC_CC={compiler}; rm -f stats
                 parac translate matmul.c --to c -o out.c
                 parac translate --to c out.c | cmp - out.c
                 {build}; PARAC_STATS=stats ./a.out 50"
            ));
            assert_eq!(output, expected);
            assert_has(&project.read("stats"), "parallel_regions");
        }
    }
}

#[test]
fn translate_destroys_nothing() {
    let project = Project::with(&[]);
    project.fails("parac translate matmul.c --to c -o ./matmul.c", "would overwrite the input");
    project.fails("parac translate matmul.c --to c -o no/out.c", "cannot write no/out.c");
    assert_eq!(project.read("matmul.c"), MATMUL);
}
