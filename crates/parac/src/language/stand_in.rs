//! Puts C in the place of each `.parac` file of a command.

use std::ffi::OsString;
use std::fs;
use std::sync::Arc;

use anyhow::{Result, ensure};
use parac_front::Masked;

use super::{Program, Rejected, report};
use crate::backend::words;
use crate::flags::{CommandLine, Input, Role};
use crate::session::Session;
use crate::source::{Author, Language, Source};

/// Warnings that come of preprocessing, or of covering the keywords, and not of the user's code.
const ARTIFACTS: [&str; 2] = ["-Wimplicit-fallthrough", "-Wdeclaration-after-statement"];
const CLANG_ARTIFACTS: [&str; 5] = [
    "-Wunknown-warning-option",
    "-Wgnu-line-marker",
    "-Wparentheses-equality",
    "-Wself-assign",
    "-Wconstant-logical-operand",
];

pub fn is_parac(input: &Input) -> bool {
    input.language.is_none() && input.path.extension().is_some_and(|it| it == "parac")
}

/// The command as typed, for a back end that will only preprocess.
pub fn preprocessor_words(line: &CommandLine) -> Vec<OsString> {
    let mut words = line.words.clone();
    if line.inputs().any(is_parac) {
        for input in line.inputs().collect::<Vec<_>>().into_iter().rev() {
            let language =
                if is_parac(input) { "c" } else { input.language.as_deref().unwrap_or("none") };
            words.splice(input.word..input.word, words!["-x", language]);
        }
        words.extend(words!["-include", "parac.h"]);
    }
    words
}

pub fn substitute(session: &mut Session) -> Result<()> {
    let inputs: Vec<_> =
        session.line.inputs().cloned().enumerate().filter(|it| is_parac(&it.1)).collect();
    for (position, input) in &inputs {
        let file = input.path.clone();
        // The back end would refuse this too, if it saw the file.
        let output = session.line.output.as_ref().and_then(|it| it.canonicalize().ok());
        let overwrites = output.is_some_and(|it| file.canonicalize().is_ok_and(|file| file == it));
        ensure!(!overwrites, "{}: the output would overwrite the input", file.display());
        let (language, author) = (Language::Parac, Author::User);
        let mut source = Source {
            input: input.clone(),
            position: *position,
            file,
            language,
            author,
            program: None,
        };
        let stand_in = session.back_end.fresh_path(source.output_name("i"))?;
        let flags = session.line.words_for(&[Role::Preprocess, Role::Compile]);
        let header = session.back_end.header();
        let dependencies = dependency_flags(&session.line, &source);
        let words = words![
            ..flags,
            ..dependencies,
            "-g0",
            "-include",
            header,
            "-E",
            "-x",
            "c",
            &input.path,
            "-o",
            &stand_in
        ];
        if !session.back_end.show(&words)?.success() {
            return Err(Rejected(String::new()).into());
        }
        let preprocessed = fs::read(&stand_in)?;
        let masked =
            Masked::new(&preprocessed).map_err(|errors| report::reject(&preprocessed, errors))?;
        let clang =
            CLANG_ARTIFACTS.iter().filter(|_| session.target().is_ok_and(|it| it.is_clang()));
        let pragmas =
            clang.chain(&ARTIFACTS).map(|it| format!("#pragma GCC diagnostic ignored \"{it}\"\n"));
        fs::write(
            &stand_in,
            [pragmas.collect::<String>().into_bytes(), without_answers(&masked.for_diagnosis())]
                .concat(),
        )?;

        source.input = session.line.replace_input(*position, stand_in);
        source.program = Some(Arc::new(Program { preprocessed, masked }));
        session.sources.push(source);
    }
    session.sources.sort_by_key(|source| source.position);
    if !inputs.is_empty() && session.target()?.is_clang() {
        session.line.append(words!["-Qunused-arguments"])?;
    }
    Ok(())
}

/// The back end would warn of these pragmas, which are for parac.
fn without_answers(text: &[u8]) -> Vec<u8> {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let kept = lines.map(|it| if it.starts_with(b"#pragma parac ") { b"\n" } else { it });
    kept.flatten().copied().collect()
}

/// A stand-in is already preprocessed, so the list of headers is written on the way to it.
fn dependency_flags(line: &CommandLine, source: &Source) -> Vec<OsString> {
    let typed = line.matching("-M* -Wp,-M*").flat_map(|flag| &flag.words);
    let mut flags = words![..typed];
    if line.has("-MD -MMD") {
        let target = line.output.clone().unwrap_or_else(|| source.output_name("o"));
        if !line.has("-MF*") {
            flags.extend(words!["-MF", target.with_extension("d")]);
        }
        if !line.has("-MT* -MQ*") {
            flags.extend(words!["-MQ", target]);
        }
    }
    flags
}
