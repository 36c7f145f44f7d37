//! What a translation keeps of the user's file, and what it promises of later builds.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use serde_json::Value;
use tempfile::TempDir;

use crate::{NARROW, PARAC, succeed};

type Test = fn() -> Result<()>;

pub const TESTS: [(&str, Test); 6] = [
    ("bytes_are_kept", bytes_are_kept),
    ("other_macros_are_errors", other_macros_are_errors),
    ("skipped_loops_have_reasons", skipped_loops_have_reasons),
    ("macros_are_expanded_where_a_loop_is_marked", macros_are_expanded_where_a_loop_is_marked),
    ("marked_neighbours_are_fused", marked_neighbours_are_fused),
    ("a_body_may_touch_its_header", a_body_may_touch_its_header),
];

const LOOP: &str = "for (int i = 0; i < N; i++) a[i] = i * 0.5;";

fn translate(folder: &TempDir, text: &[u8], words: &str) -> Result<std::process::Output> {
    fs::write(folder.path().join("in.c"), text)?;
    let mut command = Command::new(PARAC);
    succeed(command.current_dir(folder).args(["translate", "in.c"]).args(words.split(' ')))
}

fn bytes_are_kept() -> Result<()> {
    let start =
        b"\xef\xbb\xbf/* caf\xe9 */\r\n#define N 900000\r\ndouble a[N];\r\nvoid f(void) {\r\n";
    let text = [start, &b"\t"[..], LOOP.as_bytes(), b" // \xe9\r\n}"].concat();
    let found = translate(&TempDir::new()?, &text, "--to parac")?.stdout;
    let mark = "/* Parallel: no iteration touches what another writes in a. */\r\n\tparallel_for (";
    ensure!(found == text.replace("for (", mark), "{}", found.as_bstr());
    Ok(())
}

fn a_body_may_touch_its_header() -> Result<()> {
    let text = b"#include <errno.h>\n#include <math.h>\ndouble y[300000];\nint f(void) {
        for (int i = 0; i < 300000; i++)y[i] = exp(i * 1e-2);\nreturn errno;\n}\n";
    let found = translate(&TempDir::new()?, text, "--to openmp")?.stdout;
    ensure!(found.contains_str("do y[i]"), "{}", found.as_bstr());
    Ok(())
}

fn other_macros_are_errors() -> Result<()> {
    let folder = TempDir::new()?;
    let text = format!("REAL a[N];\nvoid f(void) {{\n{LOOP}\n#ifdef MORE\na[0] = 1;\n#endif\n}}\n");
    translate(&folder, text.as_bytes(), "-DN=900000 -D REAL=double --to openmp -o out.c")?;
    for (flags, is_valid) in [
        ("-DN=900000 -DREAL=double -pedantic -Wall -Werror", true),
        ("-DN=9 -DREAL=double", false),
        ("-DN=900000 -DREAL=float", false),
        ("-DN=900000 -DREAL=double -DMORE", false),
    ] {
        let mut gcc = Command::new("gcc");
        gcc.current_dir(&folder).args(["-fopenmp", "-fsyntax-only", "out.c"]);
        let output = gcc.args(flags.split(' ')).output()?;
        let complains = output.stderr.contains_str("translate the C file again");
        ensure!(
            (output.status.success(), complains) == (is_valid, !is_valid),
            "{flags}: {output:?}"
        );
    }
    Ok(())
}

fn skipped_loops_have_reasons() -> Result<()> {
    for (body, reason) in [
        ("\n#define a a\nFILL", "in.c:7: note: this loop stays serial: a macro makes it"),
        (&format!("TIMED(\n{LOOP})"), "has it as an argument"),
        (&format!("{LOOP} fork();"), "the file calls `fork`"),
        (&format!("\n#define schedule(x)\n{LOOP}"), "the macro `schedule`"),
    ] {
        let text = format!(
            "enum {{ N = 900000 }}; double a[N]; int fork(void);\n#define FILL {LOOP}\n#define TIMED(x) x\nvoid f(void) {{\n{body}\n}}\n"
        );
        let output = translate(&TempDir::new()?, text.as_bytes(), "--to openmp")?;
        let code = output.stdout.lines().filter(|it| !it.starts_with(b"/* Not marked: "));
        ensure!(
            output.stderr.contains_str(reason) && code.eq(text.as_bytes().lines()),
            "{output:?}"
        );
    }
    Ok(())
}

fn macros_are_expanded_where_a_loop_is_marked() -> Result<()> {
    let folder = TempDir::new()?;
    let text = "int printf(const char *, ...);
#define N 900000
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define HALVE(v) do { EACH(k, N) v[k] /= 2; } while (0)
double a[N];
int main(void) {
    EACH(i, N) a[i] = i * 0.5; // kept
    EACH(i, N - 1) a[i + 1] += a[i];
    if (a[9] > 1) HALVE(a); else return 1;
    printf(\"%a\\n\", a[N - 1]);
}
";
    let run = |build: &str| {
        let script = format!("{build} -O2 -o program && ./program");
        let mut shell = Command::new("sh");
        succeed(shell.current_dir(&folder).env("PARAC", PARAC).args(["-c", &script]))
    };
    for (words, mark, build) in [
        ("--to parac -o out.parac", "parallel_for (", "\"$PARAC\" cc -fno-parac-auto out.parac"),
        ("--to openmp -o out.c", "#pragma omp parallel for", "gcc -fopenmp out.c"),
    ] {
        translate(&folder, text.as_bytes(), words)?;
        let found = fs::read_to_string(folder.path().join(words.rsplit(' ').next().unwrap()))?;
        let keeps = ["a[i] = i * 0.5; // kept\n", "    EACH(i, N - 1) a[i + 1] += a[i];\n"];
        ensure!(found.matches(mark).count() == 2, "{found}");
        ensure!(keeps.iter().all(|it| found.contains(it)), "{found}");
        ensure!(run(build)?.stdout == run("gcc in.c")?.stdout, "{found}");
    }
    Ok(())
}

/// Each function with what was done at one of its places. An obstacle names lines, which move.
fn plans(file: &Path) -> Result<Vec<(String, String)>> {
    let output = succeed(Command::new(PARAC).args(["explain", "--json"]).args(NARROW).arg(file))?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let sites = report["sites"].as_array().into_iter().flatten();
    let plan = |site: &Value| {
        let reason = site["reason"].as_str()?.split(':').next()?.split(", behind").next()?;
        let is_planned = site["parallel"] == true || site["vector"] == true;
        is_planned.then(|| (site["function"].to_string(), reason.to_owned()))
    };
    Ok(sites.filter_map(plan).collect())
}

/// Compiled normally, a PARAC translation has each plan of its C file, or the schedule written out.
pub fn keeps_plans(file: &Path, translation: &Path) -> Result<()> {
    let (mut found, has_processes) =
        (plans(translation)?, fs::read(translation)?.contains_str("processor(1)"));
    // The last call of a run needs no `spawn`.
    let spawning = Vec::from_iter(found.iter().filter(|it| it.1.contains("goals")).cloned());
    for plan in plans(file)? {
        match found.iter().position(|it| *it == plan) {
            Some(at) => _ = found.remove(at),
            None => {
                let is_written = has_processes && plan.1.starts_with("on processor");
                ensure!(is_written || spawning.contains(&plan), "it loses {plan:?}")
            }
        }
    }
    Ok(())
}

fn marked_neighbours_are_fused() -> Result<()> {
    let folder = TempDir::new()?;
    let text = "void leap(int n, double *v, const double *force, double *x) {
    for (int i = 0; i < n; i++) v[i] += 0.1 * force[i];
    for (int i = 1; i < n - 1; i++) x[i] += 0.1 * v[i];
}
";
    let found = translate(&folder, text.as_bytes(), "--to parac -o out.parac")?;
    let [file, translation] = ["in.c", "out.parac"].map(|it| folder.path().join(it));
    ensure!(fs::read(&translation)?.find_iter("parallel_for").count() == 2, "{found:?}");
    ensure!(plans(&file)?.iter().all(|it| it.1.contains("cache tiles")), "they are not fused");
    keeps_plans(&file, &translation)
}
