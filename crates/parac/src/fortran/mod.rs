//! Fortran inputs. gfortran compiles each in turn, since one may use the modules of those before
//! it, and then parac replaces the objects that it can improve.

mod evidence;
mod flags;
pub mod link;
mod marks;
pub mod module;
mod object;
pub mod profile;
mod reach;
pub mod sketch;
mod standard;
mod support;
mod text;
pub mod translate;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;
use bstr::ByteSlice;

use crate::advice::Saved;
use crate::backend::{replay, words};
use crate::cleanup::write_atomically;
use crate::concurrently;
use crate::flags::{CommandLine, Goal, Input, Role};
use crate::language::Rejected;
use crate::link::{arguments, discard};
use crate::session::Session;
use marks::Marking;
use text::Text;

pub use flags::{is_source, joined};

/// Whether any word of a command names a Fortran file.
pub fn is_among(words: &[OsString]) -> bool {
    CommandLine::parse(joined(words.to_vec())).is_ok_and(|line| line.inputs().any(is_source))
}

/// Puts the best code for each source, and its report, in place of gfortran's object.
pub fn improve(session: &Session, compiled: &[(&Input, PathBuf)]) -> Result<()> {
    let entries = marks::entries(session, compiled);
    let saved = Saved::load(&sketch::for_saving(session))?;
    // After a mere compilation, another file may change before the link.
    let is_linked = session.line.goal == Goal::Link && !session.line.has("-shared -r");
    let linked = compiled.iter().filter(|_| is_linked).map(|it| Ok((it.0, fs::read(&it.1)?)));
    let linked = linked.collect::<Result<Vec<_>>>()?;
    let improve = |(input, object): &(&Input, PathBuf)| {
        let serial = fs::read(object)?;
        let better = Text::of(session, input).and_then(|text| {
            let text = text.among(&serial, &linked)?;
            let marking = || Marking::of(session, &text, &serial, &entries);
            let improved = |marking| object::improved(session, &saved, &text, &serial, marking);
            let without_outlines = |error: anyhow::Error| {
                let mut marking = marking()?;
                if marking.give_up(&error, session) { improved(marking) } else { Err(error) }
            };
            write_atomically(object, &improved(marking()?).or_else(without_outlines)?)
        });
        // An error of the user's counts, and a file that calls the module has no serial build.
        match better {
            Err(error) if error.is::<Rejected>() => Err(error),
            Err(error) if support::calls_module(&serial) => {
                Err(error.context(input.path.display().to_string()))
            }
            Err(error) => {
                let failure = error.to_string();
                session.tolerate::<()>(&input.path, Err(error)).and_then(|_| {
                    let Ok(text) = Text::of(session, input) else { return Ok(()) };
                    write_atomically(object, &object::unimproved(session, &text, &serial, &failure))
                })
            }
            Ok(()) => Ok(()),
        }
        .inspect_err(|_| discard(object))
    };
    concurrently::map(compiled, improve).into_iter().collect()
}

/// Whether a source of the command may start processes.
pub fn has_processes(session: &Session) -> bool {
    let mut texts =
        session.line.inputs().filter(|it| is_source(it)).flat_map(|it| fs::read(&it.path));
    texts.any(|it| it.to_ascii_lowercase().contains_str("parac_start"))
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
        module::refuse_outdated(&session.back_end, &session.line, input)?;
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

/// A link by gfortran, whose inputs may be Fortran sources.
pub fn build(session: &Session) -> Result<ExitStatus> {
    if !session.line.inputs().any(is_source) && !link::has_marks(&session.line) {
        return crate::link::link_inputs(session);
    }
    let objects = match objects(session)? {
        Ok(objects) => objects,
        Err(status) => return Ok(status),
    };
    let output = session.line.output.iter().flat_map(|path| words!["-o", path]);
    let CommandLine { words, arguments, .. } =
        CommandLine::parse(words![..arguments(session, &objects), ..output])?;
    let line = CommandLine { words, arguments, ..session.line.clone() };
    let mut linking = Session::new(session.back_end.compiler(), line)?;
    linking.is_reference = session.is_reference;
    link::link(linking)
}
