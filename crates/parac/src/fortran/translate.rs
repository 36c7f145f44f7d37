//! `parac translate` for a Fortran file.

use std::fs;
use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};
use parac_analysis::processes::are_independent;
use parac_fortran::Place;
use parac_fortran::marked::Probe;
use parac_fortran::marked::translation::{self, Dialect, Judge};
use parac_translate::Target;

use super::text::Text;
use super::{flags, marks, object, reach};
use crate::advice::Saved;
use crate::backend::{replay, words};
use crate::flags::{Input, Role};
use crate::report::Report;
use crate::session::Session;

struct Optimizer<'a> {
    session: &'a Session,
    reports: Vec<Report>,
}

impl Judge for Optimizer<'_> {
    fn gains(&self, place: &Place) -> bool {
        let mut loops = self.reports.iter().flat_map(|it| &it.loops);
        loops.any(|it| it.parallel && it.line == place.line && *it.file == *place.file)
    }

    fn is_independent(&self, probe: &Probe) -> bool {
        marks::ask(self.session, probe, |region, options| Some(are_independent(region, options)))
            == Some(true)
    }
}

/// With no target, the C of the nests. The status is that with which gfortran rejects the file.
pub fn translate(
    session: &Session,
    input: &Input,
    target: Option<Target>,
) -> Result<Result<Vec<u8>, ExitStatus>> {
    let (back_end, name) = (&session.back_end, input.path.display());
    let (flags, serial) = (
        session.line.words_for(&[Role::Preprocess, Role::Compile]),
        back_end.fresh_path("serial.o")?,
    );
    let status =
        replay(&back_end.record(&words![..&flags, "-c", ..input.words(), "-o", &serial])?)?;
    if !status.success() {
        return Ok(Err(status));
    }
    let (text, statics) = (Text::of(session, input)?, reach::statics(&fs::read(&serial)?));
    let Some(target) = target else { return nests(session, &text).map(Ok) };
    ensure!(!session.line.has("-fopenmp"), "{name}: translate it without `-fopenmp`");
    super::improve(session, &[(input, serial.clone())])?;
    let optimizer = Optimizer { session, reports: Report::all_in(&fs::read(&serial)?) };
    let (original, dialect) = (
        fs::read(&input.path)?,
        if target == Target::Parac { Dialect::Parac } else { Dialect::OpenMp },
    );
    let found = text
        .read(|source| translation::translate(source, &original, &statics, dialect, &optimizer))?;
    let found = found.with_context(|| format!("parac cannot tell the units of {name} apart"))?;
    for (place, reason) in &found.skipped {
        eprintln!("{}:{}: note: this loop stays serial: {reason}", place.file, place.line);
    }
    if found.marked == 0 {
        let reason =
            session.obstacle()?.unwrap_or("`parac explain` says what keeps each in order".into());
        eprintln!("parac: note: no loop of {name} was marked: {reason}");
    }
    let copy = back_end
        .fresh_file(&input.path.file_name().unwrap_or_default().to_string_lossy(), &found.text)?;
    let folders = flags::folders(&session.line, input).into_iter().flat_map(|it| words!["-I", it]);
    let own = (dialect == Dialect::OpenMp).then_some("-fopenmp");
    let check = words![
        ..flags,
        ..folders,
        ..own,
        "-w",
        "-fsyntax-only",
        ..Input { path: copy, ..input.clone() }.words()
    ];
    back_end.ask(&check).context("the translation does not compile")?;
    Ok(Ok(found.text))
}

fn nests(session: &Session, text: &Text) -> Result<Vec<u8>> {
    let found = text.read(parac_fortran::search)?.unwrap_or_default();
    let name = text.input.path.display().to_string().replace("*/", "* /");
    let c =
        object::analyze(session, &Saved::load(&super::sketch::for_saving(session))?, text, &found)?
            .0
            .c;
    if c.is_none() {
        eprintln!("parac: note: no loop of {name} was transformed: `parac explain` says why");
    }
    let note = format!(
        "{} These are the loop nests of {name}, as preprocessed C for `parac cc -c`.
   It is no whole program: `parac fc` calls them from the Fortran, which gfortran compiles. */\n",
        crate::source::SIGNATURE
    );
    let plain = || {
        found
            .nests
            .iter()
            .fold(parac_fortran::PRELUDE.to_owned(), |all, it| all + &it.c)
            .into_bytes()
    };
    Ok([note.into_bytes(), c.unwrap_or_else(plain)].concat())
}
