//! Analysis across files. Each file is first compiled and linked on its own merits. If that held
//! loops back, parac looks at them again with all the files that the linker took, compiles those
//! that gain once more, and links again. So it does where one file belies what another assumed.

mod linkage;
mod merge;
mod prospects;
mod record;
mod revision;
mod substitute;
mod trace;
mod trust;
mod units;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::backend::words;
use crate::cleanup::write_atomically;
use crate::concurrently;
use crate::flags::table;
use crate::report::{self, LinkReport, Report};
use crate::session::Session;
use linkage::Linkage;
use prospects::Prospects;
use record::Recipe;
use revision::{Member, Revision};
use trace::{Declined, Place, Trace};
use trust::Doubts;

pub use merge::{Merged, Part};
pub use record::Record;
pub use trust::trusted_by;

/// Improves on a link that has succeeded, and leaves its report in the output. `reports` are those
/// of the command's sources, and `arguments` repeat the link.
pub fn refine(
    session: &Session,
    output: &Path,
    reports: Vec<Report>,
    arguments: impl FnOnce() -> Result<Vec<OsString>>,
) -> Result<()> {
    let mut program = fs::read(output)?;
    let mut all = Report::all_in(&program);
    let mut link = LinkReport { declined: None, reports };
    report::update(&mut all, link.reports.clone());
    // The sections of objects for link-time optimization do not reach the output.
    if session.line.has("-flto*") && !session.line.manual
        || is_worth_a_look(session, &program, &all)
    {
        let name = output.file_name().unwrap_or_default();
        match relink(session, &arguments()?, name) {
            Ok((relinked, reports)) => {
                program = relinked.unwrap_or(program);
                report::update(&mut link.reports, reports);
            }
            Err(error) => link.declined = Some(tolerate(session, error)?),
        }
    }
    if all.is_empty() && link.reports.is_empty() {
        return Ok(());
    }
    let reported = link.add_to(&program).filter(|_| !session.line.bare);
    write_atomically(output, &reported.unwrap_or(program))
}

/// The reports of a link's files as [`refine`] would leave them. Nothing is compiled.
pub fn foresee(session: &Session, arguments: &[OsString]) -> Result<Vec<Report>> {
    let trace = trace(session, arguments, "a.out".as_ref())?;
    let (sessions, mut reports) = (&mut Sessions::new(), Report::all_in(&trace.output));
    let revised = revise(session, &trace, sessions)?;
    report::update(&mut reports, revised.into_iter().map(|it| it.1.report).collect());
    Ok(reports)
}

/// A failure of the look across files is a reason to report, or under `-fparac-force` an error.
pub fn tolerate(session: &Session, error: anyhow::Error) -> Result<String> {
    if !error.is::<Declined>() {
        if session.line.force {
            return Err(error);
        }
        crate::containment::note_setback();
    }
    Ok(format!("{error:#}"))
}

fn is_worth_a_look(session: &Session, program: &[u8], reports: &[Report]) -> bool {
    let defined: BTreeSet<_> =
        reports.iter().flat_map(|it| &it.defines).map(String::as_str).collect();
    let mut loops = reports.iter().flat_map(|it| &it.loops);
    let prospects = Prospects::of(reports);
    let is_whole_already = session.line.links_one_source() && !session.sources.is_empty();
    let may_gain =
        loops.any(|it| it.lacks.may_be_met(|name| defined.contains(name)) && prospects.include(it));
    let doubts = Doubts::suspected(program, reports);
    !session.line.manual
        && !is_whole_already
        && (may_gain || reports.iter().any(|it| doubts.concern(it)))
}

fn trace(session: &Session, arguments: &[OsString], name: &OsStr) -> Result<Trace> {
    if let Some(input) = session.line.inputs().find(|it| !it.is_stdin() && !it.path.is_file()) {
        bail!(Declined(format!("{} can be read only once", input.path.display())));
    }
    Trace::link(&session.back_end, arguments, name)
}

/// The new output if any file gains, and the new reports.
fn relink(
    session: &Session,
    arguments: &[OsString],
    name: &OsStr,
) -> Result<(Option<Vec<u8>>, Vec<Report>)> {
    let (first, mut sessions) = (trace(session, arguments, name)?, Sessions::new());
    let revised = revise(session, &first, &mut sessions)?;
    let compiled = concurrently::map(&revised, |(member, revision)| {
        let piece = &first.pieces[member.piece];
        let compile = |c| Ok((piece.place.clone(), compile(member.session, c, &piece.name)?));
        revision.c.as_deref().map(compile)
    });
    let objects: BTreeMap<Place, PathBuf> =
        compiled.into_iter().flatten().collect::<Result<_>>()?;
    let reports = revised.into_iter().map(|it| it.1.report).collect();
    if objects.is_empty() {
        return Ok((None, reports));
    }
    let arguments = substitute::substitute(&session.back_end, arguments, &first, &objects)?;
    let second = Trace::link(&session.back_end, &arguments, name)?;
    if let Some(piece) = second.pieces.iter().find(|it| objects.contains_key(&it.place)) {
        bail!(Declined(format!("the command does not name {}", piece.name.display())));
    }
    // A loan is a weak reference, which no linker would miss.
    for object in objects.values() {
        let bytes = fs::read(object)?;
        if second.pieces.iter().all(|it| it.bytes != bytes) {
            bail!(Declined("the second link left out a member of an archive".into()));
        }
    }
    Ok((Some(second.output), reports))
}

fn compile(session: &Session, c: &[u8], name: &OsStr) -> Result<PathBuf> {
    let code = session.back_end.fresh_path("rewritten.o")?;
    session.compile_rewritten(c, &words!["-c", "-o", &code])?;
    session.merge_runtime(&code, Path::new(Path::new(name).file_name().unwrap_or(name)))
}

/// For each way in which members were compiled, a session that does the same, if parac can.
type Sessions = BTreeMap<Recipe, Option<Session>>;

fn revise<'a>(
    session: &Session,
    trace: &Trace,
    sessions: &'a mut Sessions,
) -> Result<Vec<(Member<'a>, Revision)>> {
    let pieces = trace.pieces.iter().enumerate().filter(|(_, piece)| piece.is_surely_linked);
    let records: Vec<_> =
        pieces.filter_map(|(at, piece)| Some((at, Record::of_object(&piece.bytes)?))).collect();
    let reports: Vec<_> = records.iter().map(|it| it.1.report.clone()).collect();
    let linkage = Linkage::of(&session.line, trace, &reports)?;
    for recipe in records.iter().filter_map(|(_, record)| record.recipe.as_ref()) {
        sessions.entry(recipe.clone()).or_insert_with(|| session_for(session, recipe));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (piece, record) in records {
        if let Some(session) = record.recipe.as_ref().and_then(|it| sessions[it].as_ref()) {
            groups.entry(meaning(session)?).or_default().push(Member { piece, record, session });
        }
    }
    let mut revised = Vec::new();
    for mut members in groups.into_values() {
        // Temporary files have other paths in each run.
        members.sort_by_key(|member| member.record.report.id);
        let revisions = revision::revise(&mut members, &linkage)?;
        revised.extend(members.into_iter().zip(revisions));
    }
    Ok(revised)
}

fn session_for(link: &Session, recipe: &Recipe) -> Option<Session> {
    let session = Session::new(link.back_end.compiler(), recipe.command_line()?).ok()?;
    let is_same_back_end = session.target().ok()?.version() == recipe.back_end;
    (is_same_back_end && session.obstacle().ok()?.is_none()).then_some(session)
}

/// Code may move between files that agree on this.
fn meaning(session: &Session) -> Result<impl Ord + use<>> {
    let (line, patterns) = (&session.line, [table::LOOSE_MATH, table::MEANING].join(" "));
    let options = session.target()?.options(line);
    let flags: BTreeSet<_> = line.matching(&patterns).map(|flag| flag.name.clone()).collect();
    Ok((
        options.may_reassociate,
        options.signed_wraps,
        options.strict_aliasing,
        options.exact_float_flags,
        flags,
    ))
}
