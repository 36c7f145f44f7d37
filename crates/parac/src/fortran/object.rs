//! The object of one Fortran file: its text with calls, and the C of the nests that gain.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSymbol};
use parac_fortran::{Found, Nest, PRELUDE};
use parac_front::{Dialect, Preprocessor};
use parac_ir::{Obstacle, Options, Site, Verdict};

use super::flags;
use super::marks::Marking;
use super::standard::{NAME_CLASH, has_name_clash};
use super::text::Text;
use crate::advice::Saved;
use crate::backend::words;
use crate::containment::contain;
use crate::flags::{Input, Role};
use crate::pipeline::{self, Compiled};
use crate::project::Record;
use crate::report::Report;
use crate::session::Session;

const ROUNDS_OTHERWISE: &str =
    "with calls to parac's code in this file, gfortran would round a function or a power otherwise";

/// `serial` is gfortran's own object.
pub fn improved(
    session: &Session,
    saved: &Saved,
    text: &Text,
    serial: &[u8],
    mut marking: Marking,
) -> Result<Vec<u8>> {
    let (line, input) = (&session.line, text.input);
    let mut found = text.read(parac_fortran::search)?.unwrap_or_default();

    let has_name_clash = has_name_clash(session, text)?;
    let obstacle = flags::obstacle(line).or(session.obstacle()?);
    let obstacle =
        obstacle.or(session.is_reference.then(|| "this is the build to compare with".into()));
    let obstacle =
        obstacle.or(line.simulated.then(|| "the simulator runs loops as they are".into()));

    let obstacle = obstacle.or(has_name_clash.then(|| NAME_CLASH.into()));

    let vector_libm = "gfortran calls vector forms of libm in this file, which round otherwise than the plain ones";
    found.refuse(|nest| {
        obstacle.clone().or((text.has_vector_libm && nest.calls_libm).then(|| vector_libm.into()))
    });
    let (Compiled { c, sites }, mut report) = analyze(session, saved, text, &found)?;
    let gains = |nest: &Nest| {
        sites
            .iter()
            .any(|it| it.function == nest.function && !matches!(it.verdict, Verdict::Serial(_)))
    };
    speak_fortran(&mut report, &found);
    found.nests.retain(gains);

    marking.choose(session, &sites, &mut found)?;

    let c = c.filter(|_| !found.nests.is_empty());
    let is_rewritten = c.is_some() || !found.edits.is_empty() || marking.is_charged;
    ensure!(!(is_rewritten && has_name_clash), NAME_CLASH);
    let object = match is_rewritten || marking.calls_module {
        true => {
            let fortran = is_rewritten.then(|| text.read(|it| parac_fortran::rewrite(it, &found)));
            let (both, calls) = build(
                session,
                input,
                fortran.transpose()?.ok_or(serial),
                c.as_deref(),
                &mut marking,
            )?;
            let is_optional =
                found.edits.is_empty() && !marking.calls_module && !marking.is_charged;
            if is_optional && !super::evidence::rounds_alike(line, serial, &fs::read(calls)?) {
                found.refuse(|_| Some(ROUNDS_OTHERWISE.into()));
                report = Report::default();
                speak_fortran(&mut report, &found);
                serial.to_vec()
            } else {
                fs::read(both)?
            }
        }
        false => serial.to_vec(),
    };
    marking.report(session, &found, &mut report);
    Ok(with_report(session, text, marking.with_facts(object), report))
}

/// gfortran's own object, with a report that gives each loop the failure for its reason.
pub fn unimproved(session: &Session, text: &Text, serial: &[u8], failure: &str) -> Vec<u8> {
    let mut found = text.read(parac_fortran::search).ok().flatten().unwrap_or_default();
    found.refuse(|_| Some(format!("parac failed on this file: {failure}")));
    let mut report = Report::default();
    speak_fortran(&mut report, &found);
    with_report(session, text, serial.to_vec(), report)
}

fn with_report(session: &Session, text: &Text, object: Vec<u8>, report: Report) -> Vec<u8> {
    let source = text.input.path.file_name().unwrap_or_default().display().to_string();
    let report = Report { id: text.id, source, ..report };
    let mut record = Record { report, recipe: None, text: Vec::new() };
    record.add_to(&object).filter(|_| !session.line.bare).unwrap_or(object)
}

pub fn analyze(
    session: &Session,
    saved: &Saved,
    text: &Text,
    found: &Found,
) -> Result<(Compiled, Report)> {
    if found.nests.is_empty() {
        return Ok((Compiled { c: None, sites: Vec::new() }, Report::default()));
    }
    let c: String = [PRELUDE].into_iter().chain(found.nests.iter().map(|it| &it.c[..])).collect();
    let c = super::sketch::with_answers(session, saved, text, c.into_bytes())?;
    let (target, (dialect, usual)) = (session.target()?, settings(session)?);
    let options =
        Options { exact_float_flags: usual.exact_float_flags || found.uses_ieee, ..usual };
    let (compiled, report) = contain(|| {
        let (compiled, unit) = pipeline::compile(&c, &dialect, &options, target.compiler())?;
        let report = Report::new(&unit, &compiled.sites);
        Ok((compiled, report))
    })?;
    Ok((session.settle(compiled)?, report))
}

/// Those under which lifted C is read.
pub fn settings(session: &Session) -> Result<(Dialect, Options)> {
    let flags = vec!["-O2".into(), "-fno-math-errno".into()];
    let options = Options { whole_program: false, ..session.target()?.options(&session.line) };
    Ok((Dialect { preprocessor: Preprocessor::Gcc, flags }, options))
}

/// Keeps one form of each nest, under its procedure's name, and adds the loops that were not lifted.
fn speak_fortran(report: &mut Report, found: &Found) {
    report.statements.clear();
    report.loops.retain_mut(|it| {
        let Some(nest) = found.nests.iter().find(|nest| nest.function == it.function) else {
            return false;
        };
        (it.function, it.reason) = (nest.procedure.clone(), nest.in_fortran(&it.reason));
        true
    });
    for refusal in &found.refusals {
        let (file, function) = (refusal.place.file.to_string(), refusal.procedure.clone());
        let verdict = Verdict::Serial(Obstacle::Build(refusal.reason.clone()));
        report.loops.push((&Site { file, line: refusal.place.line, function, verdict }).into());
    }
    report.loops.sort_by_key(|it| (it.file.clone(), it.line));
    // An array assignment is several loops on one line.
    report.loops.dedup_by_key(|it| (it.file.clone(), it.line, it.reason.clone()));
}

/// `fortran` is the rewritten text, or else gfortran's own object. Gives the whole object, and
/// that of the Fortran alone.
pub fn build(
    session: &Session,
    input: &Input,
    fortran: Result<Vec<u8>, &[u8]>,
    c: Option<&[u8]>,
    marking: &mut Marking,
) -> Result<(PathBuf, PathBuf)> {
    let back_end = &session.back_end;
    let [nests, both] = ["nests.o", "both.o"].map(|it| back_end.fresh_path(it));
    let (nests, both) = (nests?, both?);
    let of_calls = || {
        let calls = match &fortran {
            Ok(text) => compile_calls(session, input, text, &marking.flags(session))?,
            Err(serial) => back_end.fresh_file("calls.o", serial)?,
        };
        anyhow::Ok((marking.support(session, &calls)?, calls))
    };
    let of_nests = |c| session.compile_rewritten(c, &words!["-fno-math-errno", "-c", "-o", &nests]);
    let (calls, compiled) = crate::concurrently::both(of_calls, || c.map(of_nests).transpose());
    let (support, calls) = calls?;
    let objects = words![&calls, ..support, ..compiled?.map(|()| &nests)];
    back_end.run_tool(&[], "ld", &words!["-r", ..objects, "-o", &both])?;
    Ok((session.merge_runtime(&both, &super::object_name(input))?, calls))
}

fn compile_calls(session: &Session, input: &Input, text: &[u8], more: &[&str]) -> Result<PathBuf> {
    let Session { line, back_end, .. } = session;
    let calls = back_end.fresh_path("calls.o")?;
    let file = back_end.fresh_file(flags::copy_name(line, input), text)?;
    let mut flags = line.words_for(&[Role::Compile]);
    flags.retain(|it| {
        !it.as_encoded_bytes().starts_with(b"-J") && it != "-pedantic-errors" && it != "-cpp"
    });
    let folders = flags::folders(line, input).into_iter().flat_map(|it| words!["-I", it]);
    let standard = line.has("-std=f*").then_some("-std=gnu");
    // The modules that users get are those of their own text.
    let own = words![
        "-J",
        calls.parent().context("no folder")?,
        "-w",
        "-fno-lto",
        "-c",
        file,
        "-o",
        &calls
    ];
    let words = words![..flags, ..standard, ..folders, ..more, ..own];
    session.compile_exactly(&words).context("gfortran rejects the rewritten text").map(|()| calls)
}

pub fn undefined(object: &[u8]) -> BTreeSet<String> {
    let file = object::File::parse(object);
    let symbols = file.iter().flat_map(|it| it.symbols()).filter(|it| it.is_undefined());
    symbols.flat_map(|it| it.name().map(str::to_owned)).collect()
}
