//! `parac cc`: stands in for the C compiler.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;

use crate::advice::Prerequisites;
use crate::backend::{BackEnd, Compiler, replay, words};
use crate::cleanup::{Unfinished, exit_code, write_atomically};
use crate::flags::{CommandLine, Goal};
use crate::link::{discard, link};
use crate::session::{Improved, Session};
use crate::source::Source;
use crate::{concurrently, language};

pub fn cc(typed: Vec<OsString>) -> Result<u8> {
    let compiler = Compiler::from_environment()?;
    let line = CommandLine::parse(words![..&compiler.flags, ..typed])?;
    let only_checks = line.words.iter().any(|word| word == "-fsyntax-only");
    let prerequisites = Prerequisites::of(&line);
    let _until_the_end = Unfinished::new(line.outputs());
    let status = match line.goal {
        Goal::NoCode if let Some(prerequisites) = &prerequisites => {
            let mut output =
                BackEnd::new(compiler)?.record(&language::preprocessor_words(&line))?;
            if line.words.iter().any(|it| it == "-M" || it == "-MM") {
                output.stdout = prerequisites.add_to(&output.stdout);
            }
            replay(&output)?
        }
        Goal::NoCode if only_checks && line.inputs().any(language::is_parac) => {
            check_syntax(&Session::new(compiler, line)?)?
        }
        Goal::NoCode if BackEnd::fits_in_a_command(&line.words) => {
            return Err(compiler.exec(&language::preprocessor_words(&line)));
        }
        Goal::NoCode => BackEnd::new(compiler)?.show(&language::preprocessor_words(&line))?,
        Goal::Assembly | Goal::Object => compile(&Session::new(compiler, line)?)?,
        Goal::Link => link(&Session::new(compiler, line)?)?,
    };
    prerequisites.iter().try_for_each(Prerequisites::add_to_files)?;
    Ok(exit_code(status))
}

fn check_syntax(session: &Session) -> Result<ExitStatus> {
    let status = session.back_end.show(&session.line.words)?;
    let programs = session.sources.iter().filter_map(|source| source.program.as_ref());
    for program in programs.filter(|_| status.success()) {
        language::compile(session, program)?;
    }
    Ok(status)
}

/// Runs the command as typed, and then replaces the outputs that parac has improved meanwhile.
fn compile(session: &Session) -> Result<ExitStatus> {
    let Session { line, back_end, .. } = session;
    let sources = session.candidates();
    let improve = || concurrently::map(&sources, |source| session.improve(source));
    let to_stdout = |path: &Path| path == Path::new("-") || path == Path::new("/dev/stdout");

    if let ([source], Some(true)) = (&sources[..], line.output.as_deref().map(to_stdout)) {
        let (serial, improved) =
            concurrently::both(|| back_end.record(&line.words), || session.improve(source));
        let mut serial = serial?;
        if serial.status.success()
            && let Some(file) = session.tolerate(source.name(), improved)?.and_then(|it| it.code)
        {
            serial.stdout = fs::read(file)?;
        }
        return replay(&serial);
    }

    let (status, improved) = concurrently::both(|| back_end.show(&line.words), improve);
    let status = status?;
    let mut outcome = Ok(status);
    for (source, file) in sources.iter().zip(improved) {
        let output = output_path(line, source);
        if !status.success() {
            // The object of a stand-in must not pass for that of the program.
            source.program.iter().for_each(|_| discard(&output));
            continue;
        }
        let replace = |Improved { code, record }| {
            let record = record.filter(|_| line.goal == Goal::Object && !line.bare);
            if !output.is_file() || (code.is_none() && record.is_none()) {
                return Ok(());
            }
            let code = fs::read(code.as_ref().unwrap_or(&output))?;
            let recorded = record.and_then(|mut it| it.add_to(&code));
            write_atomically(&output, &recorded.unwrap_or(code))
        };
        let replaced = session.tolerate(source.name(), file.and_then(replace));
        outcome = outcome.and(replaced.inspect_err(|_| discard(&output)).map(|_| status));
    }
    outcome
}

fn output_path(line: &CommandLine, source: &Source) -> PathBuf {
    let extension = if line.goal == Goal::Assembly { "s" } else { "o" };
    line.output.clone().unwrap_or_else(|| source.output_name(extension))
}
