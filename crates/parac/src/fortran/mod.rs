//! Fortran inputs. gfortran compiles each in turn, since one may use the modules of those before
//! it, and then parac replaces the objects that it can improve.

mod flags;
mod object;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;

use crate::backend::{replay, words};
use crate::cleanup::write_atomically;
use crate::concurrently;
use crate::flags::{CommandLine, Input, Role};
use crate::link;
use crate::session::Session;

pub use flags::{is_source, joined};

/// Whether any word of a command names a Fortran file.
pub fn is_among(words: &[OsString]) -> bool {
    CommandLine::parse(joined(words.to_vec())).is_ok_and(|line| line.inputs().any(is_source))
}

/// Puts the best code for each source, and its report, in place of gfortran's object.
pub fn improve(session: &Session, compiled: &[(&Input, PathBuf)]) -> Result<()> {
    let improve = |(input, object): &(&Input, PathBuf)| {
        let serial = fs::read(object)?;
        let better =
            object::improved(session, input, &serial).and_then(|it| write_atomically(object, &it));
        session.tolerate(&input.path, better).inspect_err(|_| link::discard(object)).map(drop)
    };
    concurrently::map(compiled, improve).into_iter().collect()
}

/// An object for each Fortran input, by its position, or the status with which gfortran failed.
pub fn objects(session: &Session) -> Result<Result<BTreeMap<usize, PathBuf>, ExitStatus>> {
    let flags = session.line.words_for(&[Role::Preprocess, Role::Compile]);
    let (mut positions, mut compiled) = (Vec::new(), Vec::new());
    for (position, input) in session.line.inputs().enumerate().filter(|it| is_source(it.1)) {
        let object = session.back_end.fresh_path(object_name(input))?;
        let status = replay(&session.back_end.record(&words![
            ..&flags,
            "-c",
            ..input.words(),
            "-o",
            &object
        ])?)?;
        if !status.success() {
            return Ok(Err(status));
        }
        positions.push(position);
        compiled.push((input, object));
    }
    improve(session, &compiled)?;
    Ok(Ok(positions.into_iter().zip(compiled.into_iter().map(|it| it.1)).collect()))
}

pub fn object_name(input: &Input) -> PathBuf {
    Path::new(input.path.file_name().unwrap_or_default()).with_extension("o")
}

/// A link that has Fortran sources among its inputs.
pub fn link(session: &Session) -> Result<ExitStatus> {
    let objects = match objects(session)? {
        Ok(objects) => objects,
        Err(status) => return Ok(status),
    };
    let output = session.line.output.iter().flat_map(|path| words!["-o", path]);
    let CommandLine { words, arguments, .. } =
        CommandLine::parse(words![..link::arguments(session, &objects), ..output])?;
    link::link(&Session::new(
        session.back_end.compiler(),
        CommandLine { words, arguments, ..session.line.clone() },
    )?)
}
