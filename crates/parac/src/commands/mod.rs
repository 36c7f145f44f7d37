//! One module a command. Each gives the exit code of the process.

pub mod advise;
pub mod cc;
pub mod explain;
pub mod fc;
pub mod profile;
pub mod run;
pub mod translate;
pub mod verify;
pub mod view;

use std::ffi::OsString;
use std::process::ExitStatus;

use anyhow::{Context, Result, bail, ensure};

use crate::backend::{Compiler, words};
use crate::database::Listed;
use crate::flags::{CommandLine, Goal, Role};
use crate::fortran;
use crate::session::Session;
use crate::source::{Language, Source};

/// Reads the files and flags of any command but `cc`, which all share the same defaults.
fn open(typed: &[OsString]) -> Result<Session> {
    let has_fortran = fortran::is_among(typed);
    let compiler =
        if has_fortran { Compiler::for_fortran() } else { Compiler::from_environment() }?;
    let defaults = ["-O2", "-ffp-contract=off"];
    let (listed, typed) = Listed::for_command(typed)?;
    let mut line = CommandLine::parse(words![
        ..defaults,
        ..&compiler.flags,
        ..listed.shared(),
        ..fortran::joined(typed)
    ])?;
    ensure!(line.inputs().next().is_some(), "no input file");
    ensure!(line.goal != Goal::NoCode, "these flags build nothing, or the last lacks its value");
    for input in line.inputs().filter(|input| !input.is_stdin()) {
        if let Err(error) = input.path.metadata() {
            bail!("{}: {error}", input.path.display());
        }
    }
    line.append(words!["-lm"])?;
    let mut session = Session::new(compiler, line)?;
    listed.preprocess(&mut session)?;
    if has_fortran && !session.line.has("-J*") {
        let modules = words!["-J", session.back_end.scratch.path()];
        session.line.append(fortran::joined(modules))?;
    }
    Ok(session)
}

/// For the commands that read a Fortran file as its sketch in C.
fn open_sketched(typed: &[OsString]) -> Result<Session> {
    let mut session = open(typed)?;
    fortran::sketch::add_to(&mut session)?;
    Ok(session)
}

/// For the commands that build a program of their own, in a temporary folder.
fn open_program(typed: &[OsString]) -> Result<Session> {
    let session = open(typed)?;
    let line = &session.line;
    ensure!(
        line.goal == Goal::Link && line.output.is_none() && !line.has("-shared --shared -r"),
        "this command builds a temporary program; `-c`, `-S`, `-o` and `-shared` need `parac cc`"
    );
    Ok(session)
}

/// For the commands that read sources and link nothing. The back end judges the sources first.
fn check_sources(session: &Session) -> Result<ExitStatus> {
    let sources = || session.sources.iter().filter(|source| source.language != Language::Assembly);
    ensure!(
        sources().next().is_some(),
        "no C file among the inputs; its name must end in `.c` or `.parac`"
    );
    let flags = session.line.words_for(&[Role::Preprocess, Role::Compile]);
    let files = sources().flat_map(|source| source.input.words());
    session.back_end.show(&words![..flags, "-fsyntax-only", ..files])
}

/// A build passes over a failure of parac's in silence, but a report on the file must tell of it.
fn warn_of_failure<T>(session: &Session, source: &Source, result: Result<T>) -> Result<Option<T>> {
    let name = source.name().display();
    match result {
        Err(error) if !session.line.force && source.program.is_none() => {
            eprintln!("parac: warning: all loops of {name} stay serial: {error:#}");
            Ok(None)
        }
        result => result.map(Some).with_context(|| name.to_string()),
    }
}

/// What a program sees as its `argv[0]`.
fn program_name(session: &Session) -> OsString {
    let first = session.line.inputs().next().and_then(|input| input.path.file_stem());
    first.unwrap_or("a.out".as_ref()).to_owned()
}
