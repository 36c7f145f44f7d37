//! A command that ends in a link.

pub mod mpi;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};

use anyhow::{Result, anyhow};

use crate::backend::{replay, words};
use crate::cleanup::write_atomically;
use crate::concurrently;
use crate::flags::{Argument, Input, Role, table};
use crate::project::{self, Record};
use crate::report::Report;
use crate::session::{Improved, Session};
use crate::source::Source;

/// Objects that stand in for inputs, by the input's position.
type Objects = BTreeMap<usize, PathBuf>;

/// Builds what the command line asks for, and gives the status that the back end alone would.
pub fn link(session: &Session) -> Result<ExitStatus> {
    match session.back_end.is_fortran() {
        true => crate::fortran::build(session),
        false => link_inputs(session),
    }
}

/// None of them is a Fortran source.
pub fn link_inputs(session: &Session) -> Result<ExitStatus> {
    let sources = session.candidates();
    for_ranks(session)?;
    let mut linked = Linked::default();
    let status = if sources.is_empty() || session.target().is_err() {
        link_as_typed(session)?
    } else if session.line.flags().any(|flag| flag.role == Role::Original) {
        link_twice(session, &sources, &mut linked)?
    } else {
        link_objects(session, &sources, &mut linked)?
    };
    let output = output_path(session);
    if status.success() && output.is_file() && !session.is_reference && !session.line.has("-r") {
        let words = || Ok(words![..arguments(session, &linked.objects), ..runtime(session)?]);
        let refined = project::refine(session, output, linked.reports, words);
        session.tolerate(output, refined).inspect_err(|_| discard(output))?;
    }
    Ok(status)
}

/// What stands in for the sources of a link.
#[derive(Default)]
pub struct Linked {
    pub objects: Objects,
    pub reports: Vec<Report>,
}

/// Has the back end alone compile one source of a link.
pub fn compile_serial(session: &Session, source: &Source) -> Result<(Output, PathBuf)> {
    let object = session.back_end.fresh_path(source.output_name("o"))?;
    let flags = session.line.words_for(&[Role::Preprocess, Role::Compile]);
    let words = words![..flags, ..quiet(session), "-c", ..source.input.words(), "-o", &object];
    Ok((session.back_end.record(&words)?, object))
}

/// clang warns of a flag that one of the separate steps has no use for.
fn quiet(session: &Session) -> Option<&'static str> {
    session.target().is_ok_and(|it| it.is_clang()).then_some("-Qunused-arguments")
}

/// Compiles the sources side by side, then links the best object of each.
fn link_objects(session: &Session, sources: &[&Source], linked: &mut Linked) -> Result<ExitStatus> {
    let (compiled, improved) = concurrently::both(
        || concurrently::map(sources, |source| compile_serial(session, source)),
        || improve(session, sources),
    );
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
    for (position, Improved { code, record }) in improved? {
        let object = code.unwrap_or_else(|| serial[&position].clone());
        linked.add(session, position, object, record)?;
    }
    let output = session.line.output.iter().flat_map(|path| words!["-o", path]);
    let rest = words![..quiet(session), ..output];
    let command = |objects| words![..arguments(session, objects), ..&rest];
    let preferred = words![..command(&linked.objects), ..runtime(session)?];
    link_or_fall_back(session, &preferred, &words![..command(&serial), ..for_ranks(session)?])
}

/// The names of side files, such as those of `-MD`, depend on the whole command. So it runs as
/// typed, and a second link replaces its program.
fn link_twice(session: &Session, sources: &[&Source], linked: &mut Linked) -> Result<ExitStatus> {
    let (status, improved) =
        concurrently::both(|| link_as_typed(session), || improve(session, sources));
    let (status, output) = (status?, output_path(session));
    if !status.success() || !output.is_file() {
        return Ok(status);
    }
    let mut relink = |improved: BTreeMap<usize, Improved>| -> Result<()> {
        let gains = improved.values().any(|it| it.code.is_some());
        for (source, Improved { code, record }) in sources.iter().zip(improved.into_values()) {
            let object = code.map_or_else(|| Ok(compile_serial(session, source)?.1), anyhow::Ok)?;
            linked.add(session, source.position, object, record)?;
        }
        if gains {
            let program = session.back_end.fresh_path("program")?;
            let inputs = words![..arguments(session, &linked.objects), ..for_ranks(session)?];
            let words = words![..inputs, "-w", "-o", &program];
            session.back_end.ask(&words)?;
            write_atomically(output, &fs::read(program)?)?;
        }
        Ok(())
    };
    let result = improved.and_then(|improved| session.tolerate(output, relink(improved)));
    result.map(|_| status).inspect_err(|_| discard(output))
}

impl Linked {
    pub fn add(
        &mut self,
        session: &Session,
        position: usize,
        object: PathBuf,
        record: Option<Record>,
    ) -> Result<()> {
        // A partial link would keep the record, though it makes it void.
        if let Some(record) = record.filter(|_| !session.line.has("-r")) {
            self.reports.push(record.add_to_file(&object)?);
        }
        self.objects.insert(position, object);
        Ok(())
    }
}

fn link_as_typed(session: &Session) -> Result<ExitStatus> {
    let typed = &session.line.words;
    let runtime = runtime(session)?;
    if !for_ranks(session)?.is_empty() {
        return session.back_end.show(&words![..typed, ..runtime]);
    }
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

fn improve(session: &Session, sources: &[&Source]) -> Result<BTreeMap<usize, Improved>> {
    let improved = concurrently::map(sources, |source| session.improve(source));
    let tolerated = |(source, improved): (&&Source, _)| {
        Ok((source.position, session.tolerate(source.name(), improved)?.unwrap_or_default()))
    };
    sources.iter().zip(improved).map(tolerated).collect()
}

/// The flags and inputs in their order, with objects in the place of their sources.
pub fn arguments(session: &Session, objects: &Objects) -> Vec<OsString> {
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
    let (line, for_ranks) = (&session.line, for_ranks(session)?);
    if !for_ranks.is_empty() {
        return Ok(for_ranks);
    }
    let foreign = !session.candidates().is_empty()
        && !session.target().is_ok_and(|target| target.runs_runtime());
    if foreign || line.has("-r -shared --shared -v --verbose") || line.has(table::NO_C_LIBRARY) {
        return Ok(Vec::new());
    }
    Ok(words!["-x", "none", session.runtime()?])
}

/// No link may fall back on less than these: a launcher would run that program once on each rank.
fn for_ranks(session: &Session) -> Result<Vec<OsString>> {
    if !session.line.mpi || session.line.has("-r -shared --shared") {
        return Ok(Vec::new());
    }
    Ok(words!["-x", "none", session.runtime()?, ..session.mpi()?])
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
