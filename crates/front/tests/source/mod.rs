//! Takes C through a real preprocessor and the front end.

use parac_front::{Dialect, Preprocessor};
use parac_ir::Unit;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Gives the preprocessed text and its unit. Every function must pass the verifier.
pub fn parse(path: &Path, preprocessor: Preprocessor) -> (Vec<u8>, Unit) {
    let flags = flags_of(path);
    let compiler = match preprocessor {
        Preprocessor::Gcc => "gcc",
        Preprocessor::Clang => "clang-19",
    };
    let output = Command::new(compiler).args(["-O2", "-E"]).args(&flags).arg(path).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {compiler}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = output.stdout;
    let unit = parac_front::parse(&text, &Dialect { preprocessor, flags }).unwrap();
    for function in &unit.functions {
        let verdict = parac_ir::verify(&function.symbols, &function.body);
        assert_eq!(verdict, Ok(()), "{} in {}", function.name, path.display());
    }
    (text, unit)
}

/// The C files in a folder, given from the crate's root.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|it| it.extension().is_some_and(|e| e == "c")).collect();
    assert!(!files.is_empty(), "no C files in {folder}");
    files.sort();
    files
}

/// The compiler flags on the file's `// flags:` line.
pub fn flags_of(path: &Path) -> Vec<String> {
    let source = std::fs::read(path).unwrap();
    let source = String::from_utf8_lossy(&source);
    let flags = source.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or_default();
    flags.split_whitespace().map(str::to_owned).collect()
}
