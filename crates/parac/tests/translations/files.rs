//! What a translation keeps of the user's file, and what it promises of later builds.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use serde_json::Value;
use tempfile::TempDir;

use crate::{NARROW, PARAC, PROGRAMS, succeed};

type Test = fn() -> Result<()>;

pub const TESTS: [(&str, Test); 4] = [
    ("bytes_are_kept", bytes_are_kept),
    ("other_macros_are_errors", other_macros_are_errors),
    ("skipped_loops_have_reasons", skipped_loops_have_reasons),
    ("plans_are_those_of_the_c_file", plans_are_those_of_the_c_file),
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
        ("FILL", "in.c:5: note: this loop stays serial: a macro makes it"),
        (&format!("TIMED({LOOP})"), "has it as an argument"),
        (&format!("{LOOP} fork();"), "the file calls `fork`"),
        (&format!("\n#define schedule(x)\n{LOOP}"), "the macro `schedule`"),
    ] {
        let text = format!(
            "enum {{ N = 900000 }}; double a[N]; int fork(void);\n#define FILL {LOOP}\n#define TIMED(x) x\nvoid f(void) {{\n{body}\n}}\n"
        );
        let output = translate(&TempDir::new()?, text.as_bytes(), "--to openmp")?;
        ensure!(
            output.stderr.contains_str(reason) && output.stdout == text.as_bytes(),
            "{output:?}"
        );
    }
    Ok(())
}

/// What was done to each loop. An obstacle names lines, which have moved.
fn plans(file: &Path) -> Result<Vec<String>> {
    let output = succeed(Command::new(PARAC).args(["explain", "--json"]).args(NARROW).arg(file))?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let sites = report["sites"].as_array().into_iter().flatten();
    let plan = |site: &Value| {
        let reason =
            site["reason"].as_str().filter(|_| site["parallel"] == true || site["vector"] == true);
        format!("{} {:?}", site["function"], reason.and_then(|it| it.split(':').next()))
    };
    Ok(sites.map(plan).collect())
}

fn plans_are_those_of_the_c_file() -> Result<()> {
    let folder = TempDir::new()?;
    for name in
        ["dense/cholesky", "stencil/jacobi2d", "irregular/monte_carlo", "irregular/pagerank"]
    {
        let file = Path::new(PROGRAMS).join(format!("workloads/{name}.c"));
        translate(&folder, &fs::read(&file)?, "--to parac -o out.parac")?;
        let (found, expected) = (plans(&folder.path().join("out.parac"))?, plans(&file)?);
        ensure!(found == expected, "{name}\n{found:#?}\nC:\n{expected:#?}");
    }
    Ok(())
}
