//! Gives a C file to the translator, and has the back end judge what comes back.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use parac_front::{Marked, Masked};
use parac_ir::{Lines, Obstacle, Site};
use parac_translate::{
    Definition, Input, LINE_PROBE, Part, Place, Program, Target, Verdict, openmp_pragmas,
};

use crate::backend::words;
use crate::containment::contain;
use crate::flags::{CommandLine, Role};
use crate::nests::ISL_QUOTA;
use crate::pipeline;
use crate::session::Session;
use crate::source::{Language, Source};
use crate::target::rewriting_obstacle;

pub struct Translation {
    pub text: Vec<u8>,
    pub places: Vec<Place>,
}

pub fn translate(session: &Session, source: &Source, target: Target) -> Result<Translation> {
    let obstacle = rewriting_obstacle(&session.line).or(session.target()?.obstacle());
    let sites = match obstacle {
        None => {
            session.analyze(&session.preprocess(source)?).map(|it| it.sites).unwrap_or_default()
        }
        Some(_) => Vec::new(),
    };
    let translation = with_program(session, source, &sites, |program| {
        let mut places = program.places(target);
        for (place, why) in places.iter_mut().zip(obstacle.iter().cycle()) {
            place.verdict = Verdict::Serial(Obstacle::Build(why.clone()));
        }
        Translation { text: program.write_with_omissions(target, &places), places }
    })?;
    for place in translation.places.iter().filter(|_| session.line.force) {
        if let Verdict::Serial(Obstacle::Internal(fault)) = &place.verdict {
            bail!("{}:{}: {fault}", place.file, place.line);
        }
    }
    judge(session, source, target, &translation)?;
    Ok(translation)
}

/// Reads a C file in all the forms that the translator needs, and lends it to `work`.
pub fn with_program<T: Send>(
    session: &Session,
    source: &Source,
    sites: &[Site],
    work: impl FnOnce(&Program) -> T + Send,
) -> Result<T> {
    ensure!(
        source.language == Language::C,
        "only C that is not preprocessed can be translated to PARAC or OpenMP"
    );
    let (line, target) = (&session.line, session.target()?);
    let (dialect, options) = (target.dialect(line), target.options(line));
    let (text, preprocessed) = (fs::read(&source.file)?, session.preprocess(source)?);
    let flags = line.words_for(&[Role::Preprocess, Role::Compile]);
    let probes = [
        "__LINE__",
        "__FILE__",
        "__FILE_NAME__",
        "__BASE_FILE__",
        "__builtin_LINE",
        "__builtin_FILE",
    ];
    let probes = probes.map(|name| format!("-D{name}={LINE_PROBE}"));
    let probed = session.back_end.ask(&words![
        ..flags,
        ..probes,
        "-w",
        "-E",
        "-dD",
        ..source.input.words()
    ])?;
    let (headers, definitions) = (own_headers(&preprocessed), definitions(line));
    Ok(contain(|| {
        let Marked { unit, markup, .. } =
            parac_front::parse_marked(&Masked::plain(&preprocessed), &dialect)?;
        Ok(work(&Program::new(Input {
            source: &text,
            headers: &headers,
            preprocessed: &preprocessed,
            probed: &probed,
            definitions: &definitions,
            options: &pipeline::options_for(&unit, &options),
            sites,
            unit: &unit,
            markup: &markup,
            obeys_openmp: dialect.obeys_openmp(),
            quota: ISL_QUOTA,
        })))
    })?)
}

/// The text of each header whose line marker says that it starts, and is not the system's.
fn own_headers(preprocessed: &[u8]) -> Vec<Vec<u8>> {
    let starts = preprocessed
        .lines_with_terminator()
        .filter(|it| it.starts_with(b"# 1 \"") && it.trim_ascii_end().ends_with(b"\" 1"));
    let names: BTreeSet<_> =
        starts.map(|marker| Lines::new(marker).at(marker.len() as u32).file()).collect();
    names.iter().filter_map(|name| fs::read(OsStr::from_bytes(name)).ok()).collect()
}

/// What the `-D` and `-U` flags leave defined.
fn definitions(line: &CommandLine) -> Vec<Definition> {
    let mut defined = BTreeMap::new();
    for flag in line.matching("-D* -U*") {
        let text: String = flag.words.iter().map(|word| word.to_string_lossy()).collect();
        let (name, value) = text[2..].split_once('=').unwrap_or((&text[2..], "1"));
        match text.starts_with("-D") {
            true => defined.insert(name.to_owned(), value.to_owned()),
            false => defined.remove(name),
        };
    }
    defined.into_iter().map(|(name, value)| Definition { name, value }).collect()
}

/// No translation leaves parac that does not compile, or that wakes a pragma of the user's.
fn judge(
    session: &Session,
    source: &Source,
    target: Target,
    translation: &Translation,
) -> Result<()> {
    let file = session.back_end.fresh_file("translation.c", &translation.text)?;
    let folder = source.file.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let own: Vec<OsString> = match target {
        Target::Parac => words!["-include", session.back_end.header()],
        Target::OpenMp => words!["-fopenmp"],
    };
    let flags = session.line.words_for(&[Role::Preprocess, Role::Compile]);
    let failure = "the translation does not compile";
    let words = words!["-iquote", folder, ..&flags, ..&own, "-w", "-E", file];
    let mut preprocessed = session.back_end.ask(&words).context(failure)?;
    if target == Target::Parac {
        let masked = Masked::new(&preprocessed)
            .map_err(|errors| super::report::reject(&preprocessed, errors))?;
        preprocessed = masked.for_diagnosis();
    } else if !session.target()?.dialect(&session.line).obeys_openmp() {
        let parts = translation.places.iter().flat_map(Place::edits).flat_map(|it| &it.parts);
        let added = parts.map(|part| match part {
            Part::Text(text) => text.matches("#pragma omp ").count(),
            Part::Copy(_) => 0,
        });
        ensure!(
            openmp_pragmas(&preprocessed) == added.sum::<usize>(),
            "`-fopenmp` would wake an OpenMP pragma that a header or a macro holds; remove it, or translate with `-fopenmp`"
        );
    }
    let file = session.back_end.fresh_file("translation.i", &preprocessed)?;
    let mut flags = session.line.words_for(&[Role::Compile]);
    flags.extend((target == Target::OpenMp).then(|| "-fopenmp".into()));
    session.back_end.ask(&words![..flags, "-w", "-fsyntax-only", file]).context(failure).map(drop)
}
