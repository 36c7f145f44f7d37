//! `parac translate`: writes the parallel program as source.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use parac_translate::{Kind, Target, Verdict};

use crate::cleanup::{exit_code, write_atomically};
use crate::flags::{Goal, Role};
use crate::session::Session;
use crate::source::{Author, SIGNATURE, Source};
use crate::{checks, fortran, language};

/// With no target, it writes the final C.
pub fn translate(typed: &[OsString], target: Option<Target>, output: Option<&Path>) -> Result<u8> {
    let mut session = super::open(typed)?;
    // The translation may be linked with any other files.
    session.line.goal = Goal::Object;
    ensure!(session.line.inputs().count() == 1, "translate takes one file at a time");
    let input = session.line.inputs().next().context("no input file")?;
    let output = output.or(session.line.output.as_deref()).filter(|&path| path != Path::new("-"));
    let identity = |path: &Path| path.metadata().map(|file| (file.dev(), file.ino())).ok();
    let file = session.sources.first().map_or(&input.path, |it| &it.file);
    if output.and_then(identity).is_some_and(|it| Some(it) == identity(file)) {
        let name = session.sources.first().map_or(&*input.path, Source::name);
        bail!("{}: the output would overwrite the input", name.display());
    }
    if fortran::is_source(input) {
        let text = fortran::translate::translate(&session, input, target)?;
        return text.map_or_else(|status| Ok(exit_code(status)), |it| write(output, &it));
    }
    let status = super::check_sources(&session)?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    let source = &session.sources[0];
    for equations in &session.equations {
        equations.protect_from(output)?;
        target.map(|_| equations.unmark()).transpose()?;
    }
    let text = match (target, source.author) {
        (Some(Target::Parac), _) if source.program.is_some() => fs::read(&source.file)?,
        (Some(target), _) => marked(&session, source, target)?,
        (None, Author::User) => final_c(&session, source)?,
        (None, Author::Parac) => fs::read(&source.file)?,
    };
    write(output, &text)
}

fn write(output: Option<&Path>, text: &[u8]) -> Result<u8> {
    match output {
        Some(path) => write_atomically(path, text)?,
        None => io::stdout().write_all(text)?,
    }
    Ok(0)
}

fn marked(session: &Session, source: &Source, target: Target) -> Result<Vec<u8>> {
    let name = session.equations.first().map_or(source.name(), |it| &it.file).display();
    let translation =
        language::translate(session, source, target).with_context(|| name.to_string())?;
    for place in &translation.places {
        if let Verdict::Skipped(reason) = &place.verdict {
            let what = match place.kind {
                Kind::Loop => "this loop stays",
                Kind::Statements => "these statements stay",
                Kind::Recursion => "this recursion stays",
            };
            let origin = session.equations.first().map(|it| it.origin(place.line));
            let origin = origin.unwrap_or(format!("{}:{}", place.file, place.line));
            eprintln!("{origin}: note: {what} serial: {reason}");
        }
    }
    if translation.places.iter().all(|it| it.edits().is_empty()) {
        let reason =
            session.obstacle()?.unwrap_or("`parac explain` says what keeps each in order".into());
        eprintln!("parac: note: no loop of {name} was marked: {reason}");
    }
    Ok(translation.text)
}

fn final_c(session: &Session, source: &Source) -> Result<Vec<u8>> {
    if let Some(program) = &source.program {
        let c = language::compile(session, program)?.c.unwrap_or_default();
        return Ok([note(session).into_bytes(), c].concat());
    }
    let name = source.name().display();
    let preprocessed = session.preprocess(source)?;
    if session.line.check {
        return Ok([note(session).into_bytes(), checks::insert(session, &preprocessed)?].concat());
    }
    let obstacle = session.obstacle()?;
    let rewritten = match obstacle {
        Some(_) => None,
        None => super::warn_of_failure(session, source, session.analyze(&preprocessed))?
            .and_then(|compiled| compiled.c),
    };
    if rewritten.is_none() {
        let reason = obstacle.as_deref().unwrap_or("`parac explain` says why");
        eprintln!("parac: note: no loop of {name} was transformed: {reason}");
    }
    Ok([note(session).into_bytes(), rewritten.unwrap_or(preprocessed)].concat())
}

fn note(session: &Session) -> String {
    let flags = |role| {
        let words = session.line.words_for(&[role]);
        // A blank keeps a flag from ending the comment.
        shell_words::join(words.iter().map(|word| word.to_string_lossy())).replace("*/", "* /")
    };
    format!(
        "{SIGNATURE} This is preprocessed C, for the compiler and headers that made it.
   It calls parac's runtime, which `parac cc` adds, without transforming the file again:

       parac cc {} THIS_FILE.c {}

   With `-c` that gives an object which any C compiler can link. Keep this comment first. */
",
        flags(Role::Compile),
        flags(Role::Link)
    )
}
