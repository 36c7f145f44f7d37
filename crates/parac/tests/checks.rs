//! `-fparac-check`: faults are reported where they happen, and correct programs do not change.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bstr::ByteSlice;
use tempfile::TempDir;
use walkdir::WalkDir;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/checks");
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs");
const PARAC: &str = env!("CARGO_BIN_EXE_parac");
const COMPILERS: [&str; 2] = ["gcc", "clang-19"];

/// The test programs that raise floating-point exceptions on purpose.
const RAISE_EXCEPTIONS: [&str; 3] =
    ["fenv_exception_flags.c", "libc_errno_math.c", "own_array_hazards.c"];

struct Program {
    folder: TempDir,
    /// What the compiler said.
    messages: String,
}

impl Program {
    fn plain(compiler: &str, source: &Path, flags: &str) -> Self {
        Self::build(&mut Command::new(compiler), source, flags)
    }

    fn checked(compiler: &str, source: &Path, flags: &str) -> Self {
        let mut parac = Command::new(PARAC);
        Self::build(parac.args(["cc", "-fparac-check"]).env("PARAC_CC", compiler), source, flags)
    }

    fn of_text(compiler: &str, name: &str, text: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), text).unwrap();
        Self::checked(compiler, &folder.path().join(name), "-O1")
    }

    fn build(compiler: &mut Command, source: &Path, flags: &str) -> Self {
        let folder = TempDir::new().unwrap();
        compiler.args(["-w", "-ffp-contract=off"]).arg(source);
        compiler.args(shell_words::split(flags).unwrap()).args(["-lm", "-o", "program"]);
        let output = compiler.current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{compiler:?}\n{}", output.stderr.as_bstr());
        Self { folder, messages: output.stderr.to_str_lossy().into() }
    }

    fn run(&self, mode: Option<&str>, arguments: &str) -> Output {
        let mut command = Command::new("timeout");
        command.args(["180", "./program"]).args(arguments.split_whitespace());
        command.env_remove("PARAC_CHECK").envs(mode.map(|mode| ("PARAC_CHECK", mode)));
        command.current_dir(&self.folder).output().unwrap()
    }
}

fn case(name: &str) -> PathBuf {
    Path::new(CASES).join(name)
}

/// Each `key: value` comment of a source, with its line.
fn directives(source: &Path, key: &str) -> Vec<(usize, String)> {
    let text = fs::read(source).unwrap();
    let value = |line: &str| {
        let (_, rest) =
            ["/*", "//"].iter().find_map(|it| line.split_once(&format!("{it} {key}:")))?;
        Some(rest.split("*/").next()?.trim().to_owned())
    };
    (1..).zip(text.to_str_lossy().lines()).filter_map(|(at, it)| Some((at, value(it)?))).collect()
}

#[track_caller]
fn assert_has(text: &[u8], parts: &[&str]) {
    let has_all = |line: &[u8]| parts.iter().all(|part| line.contains_str(part));
    assert!(text.lines().any(has_all), "no line with {parts:?} in:\n{}", text.as_bstr());
}

fn reports_each_fault_and_goes_on(name: &str) {
    let source = case(name);
    let expected = directives(&source, "report");
    let printed = fs::read(source.with_extension("out")).unwrap();
    for compiler in COMPILERS {
        for flags in ["-O0", "-O2"] {
            let program = Program::checked(compiler, &source, flags);
            let counted = program.run(Some("count"), "");
            for (line, words) in &expected {
                let place = format!("{name}:{line}:");
                let parts: Vec<_> = words.split("; ").chain([&*place]).collect();
                assert_has(&counted.stderr, &parts);
            }
            let reports = counted.stderr.lines().filter(|it| it.contains_str(name)).count();
            assert_eq!(reports, expected.len(), "{}", counted.stderr.as_bstr());

            assert!(!counted.stderr.contains_str("__parac_"), "{}", counted.stderr.as_bstr());

            let ignored = program.run(Some("ignore"), "");
            assert_eq!((ignored.status.code(), ignored.stderr.as_bstr()), (Some(0), "".into()));
            assert_eq!(ignored.stdout.as_bstr(), printed.as_bstr(), "{compiler} {flags}");
            assert_eq!(counted.stdout, ignored.stdout);
        }
    }
}

#[test]
fn subscripts_out_of_bounds() {
    reports_each_fault_and_goes_on("bounds.c");
}

#[test]
fn arithmetic_exceptions() {
    reports_each_fault_and_goes_on("arithmetic.c");
}

#[test]
fn faults_in_processes() {
    reports_each_fault_and_goes_on("processes.parac");
}

#[test]
fn explicit_loops_keep_their_threads() {
    let text =
        "int main(void) { static int a[4096]; parallel_for (int i = 0; i < 4096; i++) a[i] = i; }";
    let program = Program::of_text("gcc", "loop.parac", text);
    let mut run = Command::new(program.folder.path().join("program"));
    let stats = program.folder.path().join("stats.json");
    assert!(run.env("PARAC_STATS", &stats).env("PARAC_THREADS", "2").status().unwrap().success());
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats).unwrap()).unwrap();
    assert_eq!(stats["parallel_regions"], 1);
}

#[test]
fn the_first_fault_stops_the_run() {
    let stopped = Program::checked("gcc", &case("arithmetic.c"), "-O2").run(None, "");
    assert_eq!((stopped.status.code(), stopped.stdout.as_bstr()), (Some(1), "".into()));
    assert_has(&stopped.stderr, &["arithmetic.c:16:", "division by zero"]);
}

#[test]
fn each_severity_has_its_own_mode() {
    let text = "int main(int n, char **v) {\n volatile double x = 1 / (n - 1.0);\n \
                return 1 / (n - 1);\n}";
    let program = Program::of_text("gcc", "both.c", text);
    let stopped = program.run(Some("error=stop,warning=ignore"), "");
    assert_eq!(stopped.status.code(), Some(1));
    assert_has(&stopped.stderr, &["both.c:3: error", "division by zero"]);
    assert_has(&program.run(Some("error=ignore"), "").stderr, &["both.c:2: warning"]);
}

#[test]
fn fast_math_keeps_the_checks() {
    for compiler in COMPILERS {
        let program = Program::checked(compiler, &case("arithmetic.c"), "-Ofast");
        assert_has(&program.run(Some("count"), "").stderr, &["1 / zero", "division by zero"]);
    }
}

#[test]
fn an_empty_array_stops_the_run_in_any_mode() {
    let text = "int main(int n, char **v) { int a[n - 1]; a[0] = 1; return 0; }";
    let output = Program::of_text("gcc", "empty.c", text).run(Some("ignore"), "");
    assert_eq!(output.status.code(), Some(1));
    assert_has(&output.stderr, &["empty.c:1:", "out of bounds"]);
}

#[test]
fn unusual_c_is_unchanged() {
    let source = case("correct.c");
    for compiler in COMPILERS {
        for flags in ["-O0", "-O2 -g -fopenmp-simd", "-O2 -fopenmp"] {
            // Only gcc comes with its OpenMP library.
            if compiler == "gcc" || !flags.ends_with("-fopenmp") {
                let checked = Program::checked(compiler, &source, flags);
                assert_eq!(checked.messages, "");
                let plain = Program::plain(compiler, &source, flags);
                assert_eq!(checked.run(None, ""), plain.run(None, ""), "{compiler} {flags}");
            }
        }
    }
}

#[test]
fn what_cannot_be_checked_gets_a_warning_and_the_rest_is_checked() {
    let nested = "int main(int n, char **v) {\n int zero(void) { return 0; }\n n += zero();\n \
                  return 1 / (n - 1);\n}";
    let sum = " + n".repeat(400);
    let deep =
        format!("int main(int i, char **v) {{ double n = i;\n\n\n return 0{sum} + n / 0; }}");
    for (compiler, text) in [("gcc", nested), ("gcc", &deep), ("clang-19", &deep)] {
        let program = Program::of_text(compiler, "part.c", text);
        assert_has(
            program.messages.as_bytes(),
            &["part.c:1: warning: `main` is not fully checked"],
        );
        assert_has(&program.run(None, "").stderr, &["part.c:4:", "division by zero"]);
    }
}

#[test]
fn explain_says_why_loops_stay_serial() {
    let source = Path::new(PROGRAMS).join("../../examples/matmul.c");
    let output =
        Command::new(PARAC).args(["explain", "-fparac-check"]).arg(source).output().unwrap();
    assert_has(&output.stdout, &["serial: `-fparac-check` keeps automatic loops serial"]);
    assert_has(&output.stdout, &["0 on threads"]);
}

fn programs_are_unchanged(folder: &str) {
    let files = WalkDir::new(Path::new(PROGRAMS).join(folder)).sort_by_file_name();
    let files = files.into_iter().map(|entry| entry.unwrap().into_path());
    let sources: Vec<_> = files.filter(|it| it.extension().is_some_and(|it| it == "c")).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let [flags, small] = ["flags", "small"].map(|key| {
            directives(&source, key).into_iter().map(|it| it.1 + " ").collect::<String>()
        });
        let flags = format!("-O1 {flags}");
        let mode = RAISE_EXCEPTIONS.iter().any(|it| source.ends_with(it)).then_some("ignore");
        let checked = Program::checked("gcc", &source, &flags).run(mode, &small);
        let plain = Program::plain("gcc", &source, &flags).run(None, &small);
        assert_eq!(checked, plain, "{}", source.display());
    }
}

#[test]
fn traps_are_unchanged() {
    programs_are_unchanged("traps");
}

#[test]
fn workloads_are_unchanged() {
    programs_are_unchanged("workloads");
}
