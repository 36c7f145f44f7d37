//! What gfortran's own flags, and a file's name, say of how it is read.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use parac_fortran::{Form, Kinds};

use crate::flags::{CommandLine, Input, table::listed};

const FIXED: &str = "f for ftn fpp";
const FREE: &str = "f90 f95 f03 f08";
const KEEPS_SERIAL: &str = "-fopenmp -fopenmp-simd -fopenacc -fcoarray=lib -fcheck=* -fbounds-check -freal-* \
    -finteger-4-* -fdefault-real-10 -fdefault-real-16 -fno-sign-zero -fdec* -fd-lines-as-code -fbackslash \
    -fcx-limited-range -fno-cx-fortran-rules -ffpe-trap=*";

/// With `-J DIR` as one word.
pub fn joined(mut words: Vec<OsString>) -> Vec<OsString> {
    while let Some(at) = words.iter().position(|it| it == "-J").filter(|at| at + 1 < words.len()) {
        let folder = words.remove(at + 1);
        words[at].push(folder);
    }
    words
}

fn extension(input: &Input) -> &str {
    input.path.extension().and_then(OsStr::to_str).unwrap_or_default()
}

pub fn is_source(input: &Input) -> bool {
    let extension = extension(input).to_lowercase();
    let by_name = || listed(FIXED, &extension) || listed(FREE, &extension);
    input.language.as_deref().map_or_else(by_name, |it| listed("f77* f95*", it))
        && input.path.is_file()
}

pub fn is_preprocessed(line: &CommandLine, input: &Input) -> bool {
    let by_name = || extension(input).starts_with('F') || extension(input) == "fpp";
    let usual = input.language.as_deref().map_or_else(by_name, |it| it.ends_with("cpp-input"));
    line.active("-cpp -nocpp").map_or(usual, |it| it == "-cpp")
}

pub fn form(line: &CommandLine, input: &Input) -> Form {
    let is_usually_fixed = listed(FIXED, &extension(input).to_lowercase())
        || input.language.as_deref().is_some_and(|it| it.starts_with("f77"));
    let columns = line.active("-ffixed-line-length-*").and_then(|it| it.rsplit('-').next());
    let columns =
        columns.map_or(72, |it| it.parse().ok().filter(|&it| it > 0).unwrap_or(usize::MAX));
    match line
        .active("-ffixed-form -ffree-form")
        .map_or(is_usually_fixed, |it| it == "-ffixed-form")
    {
        true => Form::Fixed { columns },
        false => Form::Free,
    }
}

/// For a copy of the text, after any preprocessing.
pub fn copy_name(line: &CommandLine, input: &Input) -> &'static str {
    if form(line, input) == Form::Free { "calls.f90" } else { "calls.f" }
}

pub fn kinds(line: &CommandLine) -> Kinds {
    let bytes = |flag| if line.has(flag) { 8 } else { 4 };
    let real = bytes("-fdefault-real-8");
    let double = if line.has("-fdefault-double-8") { 8 } else { 2 * real };
    Kinds { integer: bytes("-fdefault-integer-8"), real, double }
}

pub fn obstacle(line: &CommandLine) -> Option<String> {
    line.active(KEEPS_SERIAL).map(|flag| format!("parac leaves Fortran to gfortran under `{flag}`"))
}

/// Where included files and modules may be.
pub fn folders(line: &CommandLine, input: &Input) -> Vec<PathBuf> {
    // gfortran looks in that of `-J` last, wherever the flag stands.
    let named =
        line.matching("-I*").chain(line.matching("-J*")).map(|flag| match &flag.words[..] {
            [_, folder] => folder.into(),
            words => OsStr::from_bytes(&words[0].as_bytes()[2..]).into(),
        });
    let own = input.path.parent().filter(|it| !it.as_os_str().is_empty());
    [own.unwrap_or(".".as_ref()).into()].into_iter().chain(named).collect()
}
