//! A command that ends in a link.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Result, anyhow};

use crate::backend::{replay, words};
use crate::cleanup::write_atomically;
use crate::concurrently;
use crate::flags::{Argument, Input, Role, table};
use crate::session::Session;
use crate::source::Source;

/// Objects that stand in for inputs, by the input's position.
type Objects = BTreeMap<usize, PathBuf>;

/// Builds what the command line asks for, and gives the status that the back end alone would.
pub fn link(session: &Session) -> Result<ExitStatus> {
    let sources = session.candidates();
    if sources.is_empty() {
        link_as_typed(session)
    } else if session.line.flags().any(|flag| flag.role == Role::Original) {
        link_twice(session, &sources)
    } else {
        link_objects(session, &sources)
    }
}

/// Compiles the sources side by side, then links the best object of each.
fn link_objects(session: &Session, sources: &[&Source]) -> Result<ExitStatus> {
    let Ok(target) = session.target() else { return link_as_typed(session) };
    // clang warns of a flag that one of the separate steps has no use for.
    let quiet = target.is_clang().then_some("-Qunused-arguments");
    let compile = |source: &&Source| -> Result<_> {
        let object = session.back_end.fresh_path(source.output_name("o"))?;
        let flags = session.line.words_for(&[Role::Preprocess, Role::Compile]);
        let words = words![..flags, ..quiet, "-c", ..source.input.words(), "-o", &object];
        Ok((session.back_end.record(&words)?, object))
    };
    let (compiled, improved) =
        concurrently::both(|| concurrently::map(sources, compile), || improve(session, sources));

    let mut serial = Objects::new();
    let mut failure = None;
    for (source, compiled) in sources.iter().zip(compiled) {
        let (messages, object) = compiled?;
        failure = failure.or(Some(replay(&messages)?).filter(|status| !status.success()));
        serial.insert(source.position, object);
    }
    if let Some(status) = failure {
        return Ok(status);
    }
    let mut best = serial.clone();
    best.extend(improved?);
    let output = session.line.output.iter().flat_map(|path| words!["-o", path]);
    let rest = words![..quiet, ..output];
    let command = |objects| words![..arguments(session, objects), ..&rest];
    let preferred = words![..command(&best), ..runtime(session)?];
    link_or_fall_back(session, &preferred, &command(&serial))
}

/// The names of side files, such as those of `-MD`, depend on the whole command. So it runs as
/// typed, and a second link replaces its program.
fn link_twice(session: &Session, sources: &[&Source]) -> Result<ExitStatus> {
    let (status, improved) =
        concurrently::both(|| link_as_typed(session), || improve(session, sources));
    let (status, output) = (status?, output_path(session));
    if !status.success() || !output.is_file() {
        return Ok(status);
    }
    let relink = |improved: Objects| -> Result<()> {
        let program = session.back_end.fresh_path("program")?;
        session.back_end.ask(&words![..arguments(session, &improved), "-w", "-o", &program])?;
        write_atomically(output, &fs::read(program)?)
    };
    let result = improved.and_then(|improved| match improved.is_empty() {
        true => Ok(status),
        false => session.tolerate(output, relink(improved)).map(|_| status),
    });
    result.inspect_err(|_| discard(output))
}

fn link_as_typed(session: &Session) -> Result<ExitStatus> {
    let typed = &session.line.words;
    let runtime = runtime(session)?;
    // A link that fails is tried again without the runtime, but a named pipe gives its text once.
    let is_pipe = |input: &Input| !input.is_stdin() && !input.path.is_file();
    if runtime.is_empty() || session.line.inputs().any(is_pipe) {
        return session.back_end.show(typed);
    }
    let attempt = session.back_end.record(&words![..typed, ..runtime])?;
    if attempt.status.success() { replay(&attempt) } else { session.back_end.show(typed) }
}

/// When the preferred link fails, the serial one either works or tells the user why not.
fn link_or_fall_back(
    session: &Session,
    preferred: &[OsString],
    serial: &[OsString],
) -> Result<ExitStatus> {
    let attempt = session.back_end.record(preferred)?;
    if attempt.status.success() {
        return replay(&attempt);
    }
    let status = session.back_end.show(serial)?;
    if status.success() {
        let messages = String::from_utf8_lossy(&attempt.stderr);
        let failure = anyhow!("only the serial objects link: {}", messages.trim_end());
        let output = output_path(session);
        session.tolerate::<()>(output, Err(failure)).inspect_err(|_| discard(output))?;
    }
    Ok(status)
}

fn improve(session: &Session, sources: &[&Source]) -> Result<Objects> {
    let improved = concurrently::map(sources, |source| session.improve(source));
    let mut objects = Objects::new();
    for (source, object) in sources.iter().zip(improved) {
        let object = session.tolerate(source.name(), object)?.flatten();
        objects.extend(object.map(|object| (source.position, object)));
    }
    Ok(objects)
}

/// The flags and inputs in their order, with objects in the place of their sources.
fn arguments(session: &Session, objects: &Objects) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut positions = 0..;
    for argument in &session.line.arguments {
        words.extend(match argument {
            Argument::Flag(flag) if flag.role == Role::Original => continue,
            Argument::Flag(flag) => flag.words.clone(),
            Argument::Input(input) => match positions.next().and_then(|at| objects.get(&at)) {
                Some(object) => words!["-x", "none", object],
                None => input.words(),
            },
        });
    }
    words
}

/// A program gets the runtime even if no loop needs it, so that `PARAC_STATS` always works. A
/// library does not, nor a link under `-v`, from which build systems learn the implicit inputs.
fn runtime(session: &Session) -> Result<Vec<OsString>> {
    let line = &session.line;
    let foreign = !session.candidates().is_empty()
        && !session.target().is_ok_and(|target| target.runs_runtime());
    if foreign || line.has("-r -shared --shared -v --verbose") || line.has(table::NO_C_LIBRARY) {
        return Ok(Vec::new());
    }
    Ok(words!["-x", "none", session.runtime()?])
}

fn output_path(session: &Session) -> &Path {
    session.line.output.as_deref().unwrap_or(Path::new("a.out"))
}

/// Removes the serial result of a command that then failed, lest `make` take it as up to date.
pub fn discard(output: &Path) {
    if output.is_file() {
        fs::remove_file(output).ok();
    }
}
