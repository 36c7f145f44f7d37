//! Lets the commands that read C read a Fortran file's sketch, and takes the answers about that to
//! the lifted C.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use parac_advice::profile::Measured;
use parac_advice::{Place, Subject};
use parac_ir::Lines;

use super::text::Text;
use crate::advice::{Current, Entry, Saved, with_file};
use crate::backend::words;
use crate::flags::{Input, Role};
use crate::report::Report;
use crate::session::Session;
use crate::source::{Author, Language, Source};

/// The Fortran inputs, as the files for which answers are saved.
pub fn for_saving(session: &Session) -> Vec<Source> {
    let source = |(position, input): (usize, &Input)| {
        let (file, language, author) = (input.path.clone(), Language::PreprocessedC, Author::User);
        Source { input: input.clone(), position, file, language, author, program: None }
    };
    session.line.inputs().enumerate().filter(|it| super::is_source(it.1)).map(source).collect()
}

/// All the sources, with each Fortran file in the place of its sketch.
pub fn as_saved(session: &Session) -> Vec<Source> {
    let others = session.sources.iter().filter(|it| !super::is_source(&it.input));
    others.cloned().chain(for_saving(session)).collect()
}

/// The reports on the Fortran inputs, or the status with which gfortran fails.
pub fn reports(session: &Session) -> Result<Result<Vec<Report>, ExitStatus>> {
    let read = |objects: BTreeMap<_, PathBuf>| {
        objects.values().flat_map(fs::read).flat_map(|it| Report::all_in(&it)).collect()
    };
    Ok(super::objects(session)?.map(read))
}

fn sketch(text: &Text) -> Result<Vec<u8>> {
    let name = text.input.path.display();
    let sketch = text
        .read(parac_fortran::sketch)?
        .with_context(|| format!("parac cannot tell the units of {name} apart"))?;
    Ok(sketch.into_bytes())
}

/// Adds the sketches to the session's sources. gfortran's errors are left for a later step to show.
pub fn add_to(session: &mut Session) -> Result<()> {
    let files = for_saving(session);
    if files.is_empty() {
        return Ok(());
    }
    let (flags, inputs) =
        (session.line.words_for(&[Role::Preprocess, Role::Compile]), files.iter());
    // This writes the modules' files.
    let check = words![..flags, "-w", "-fsyntax-only", ..inputs.flat_map(|it| it.input.words())];
    let is_valid = session.back_end.ask(&check).is_ok();
    session.saved = Saved::load(&as_saved(session))?;
    for source in files {
        let text = if is_valid { sketch(&Text::of(session, &source.input)?)? } else { Vec::new() };
        session
            .sources
            .push(Source { file: session.back_end.fresh_file("sketch.i", &text)?, ..source });
    }
    session.sources.sort_by_key(|it| it.position);
    Ok(())
}

/// A nest's copy of a callee has this, the callee's name and a number in its own.
const BEFORE_CALLEE: &str = "_dense_";

/// The procedure that a function of a sketch stands for.
pub fn procedure_of(function: &str) -> &str {
    let copied = function.split_once(BEFORE_CALLEE).map(|it| it.1);
    copied.and_then(|it| it.strip_suffix(|last: char| last.is_ascii_digit())).unwrap_or(function)
}

/// Leaves out of a sketch's calls those that parac has made up.
pub fn keep_procedures(report: &mut Report) {
    let is_made_up = |name: &str| name.starts_with("parac_") || name.contains(BEFORE_CALLEE);
    report.functions.retain(|name, _| !is_made_up(name));
    report.functions.values_mut().for_each(|it| it.calls.retain(|name, _| !is_made_up(name)));
}

/// Whether the build would act on an answer about this place of a sketch. If so, it gets all its lines.
pub fn is_lifted(place: &mut Place, sketch: &[u8]) -> bool {
    let (bytes, lines) = (&place.spot.bytes, Lines::new(sketch));
    let text = &sketch[bytes.start as usize..bytes.end as usize];
    let inside = text.find_iter("\"\n").map(|at| lines.at(bytes.start + at as u32 + 2).number);
    place.lines = *place.lines.start()..=inside.max().unwrap_or(0).max(*place.lines.start());
    place.spot.subject == Subject::Loop && !text.contains_str(parac_fortran::LEFT_TO_GFORTRAN)
}

/// Lifted C, with pragmas for what the user and the profile say of the sketch's loops.
pub fn with_answers(session: &Session, saved: &Saved, text: &Text, c: Vec<u8>) -> Result<Vec<u8>> {
    let says = |it: &Entry| {
        it.profile_file.path.is_file() || it.answers_file.answers().is_ok_and(|it| !it.is_empty())
    };
    let own = for_saving(session).into_iter().find(|it| it.file == text.input.path);
    let Some(source) = own.filter(|it| saved.of(it).is_some_and(says)) else { return Ok(c) };
    // A loop is the same in both if it is as far along on the same line.
    let keyed = |file: &parac_advice::File| {
        let mut seen = BTreeMap::<_, usize>::new();
        let loops = file.places().into_iter().filter(|it| it.spot.subject == Subject::Loop);
        Vec::from_iter(loops.map(|it| {
            let line = (it.file, *it.lines.start());
            let nth =
                *seen.entry((it.function, line.clone())).and_modify(|it| *it += 1).or_default();
            ((line, nth), it.spot)
        }))
    };
    let (loops, Current { facts, mut measured, .. }) =
        with_file(session, &sketch(text)?, |file| (keyed(file), saved.current(&source, file)))?;
    with_file(session, &c, |file| {
        let lifted = keyed(file);
        let twins = |start: u32| {
            let key = loops.iter().find(|it| it.1.bytes.start == start).map(|it| &it.0);
            lifted.iter().filter(move |it| Some(&it.0) == key).map(|it| &it.1)
        };
        let facts = facts
            .iter()
            .flat_map(|(spot, fact)| twins(spot.bytes.start).map(|it| (it.clone(), fact.clone())));
        let moved = measured.loops.iter().flat_map(|it| {
            twins(it.start).map(|own| Measured { start: own.bytes.start, ..it.clone() })
        });
        measured.loops = moved.collect();
        file.with_pragmas(&Vec::from_iter(facts), &measured)
    })
}
