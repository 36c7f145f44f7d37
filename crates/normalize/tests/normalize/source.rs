//! Takes C through the preprocessor and the front end.

use parac_front::{Dialect, Preprocessor};
use parac_ir::{Stmt, Unit};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn parse_file(path: &Path) -> Unit {
    let source = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    let flags = source.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or_default();
    let flags: Vec<_> = flags.split_whitespace().map(str::to_owned).collect();
    let output = Command::new("gcc").args(["-O2", "-E"]).args(&flags).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    parac_front::parse(&output.stdout, &Dialect { preprocessor: Preprocessor::Gcc, flags }).unwrap()
}

/// The text must have no directives.
pub fn parse_text(text: &str) -> Unit {
    let dialect = Dialect { preprocessor: Preprocessor::Gcc, flags: Vec::new() };
    parac_front::parse(format!("# 1 \"text.c\"\n{text}").as_bytes(), &dialect).unwrap()
}

/// The C files in a folder, given from the crate's root.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|it| it.extension().is_some_and(|e| e == "c")).collect();
    assert!(!files.is_empty(), "no C files in {folder}");
    files.sort();
    files
}

pub fn outermost_loops(block: &[Stmt]) -> Vec<&Stmt> {
    let mut loops = Vec::new();
    for stmt in block {
        if stmt.is_loop() {
            loops.push(stmt);
        } else {
            loops.extend(stmt.blocks().into_iter().flat_map(|inner| outermost_loops(inner)));
        }
    }
    loops
}
