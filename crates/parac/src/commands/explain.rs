//! `parac explain`: what became of each loop, and why.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, BufWriter, Write};

use anyhow::{Result, ensure};
use object::FileKind;
use parac_ir::{Obstacle, Verdict};
use serde_json::json;

use crate::backend::words;
use crate::cleanup::exit_code;
use crate::containment::contain;
use crate::flags::Goal;
use crate::link::{self, Linked};
use crate::pipeline::{self, Compiled};
use crate::project::{self, Record};
use crate::report::{self, CallTree, Frame, Joined, LinkReport, Loop, Ranked, Report, Times};
use crate::session::Session;
use crate::source::{Author, Language, Source};
use crate::{advice, concurrently, fortran, language};

const AT_RUN_TIME: &str = "\
A loop that ranks could share still stays on the host if they would not pay, if it is in a shared
library, or while other threads, processes or goals may run. Run the program with PARAC_EXPLAIN=1
to hear what became of each, and how many bytes it moved.";

#[derive(PartialEq)]
enum Order {
    OfTheText,
    HottestFirst,
}

#[derive(clap::Args)]
pub struct Options {
    /// Print {"sites": [...]} with file, line, function, parallel, vector, reason, rules and share
    #[arg(long)]
    json: bool,
    /// Print the call tree, with each function's share of the time
    #[arg(long, conflicts_with = "frames")]
    pub calls: bool,
    /// Print each statement's frame: what it references, sets and calls, its time and its processor
    #[arg(long)]
    frames: bool,
}

pub fn explain(typed: &[OsString], options: &Options) -> Result<u8> {
    let session = super::open(typed)?;
    let mut sources = session.sources.clone();
    sources.retain(|source| source.language != Language::Assembly);
    if options.frames {
        return frames(&session, options);
    }
    if sources.is_empty()
        && let Some(reports) = of_build(&session)?
    {
        return write(&reports, &Times::default(), options, Order::HottestFirst);
    }
    let reports = match of_sources(&session, &sources)? {
        Ok(reports) => reports,
        Err(code) => return Ok(code),
    };
    let order = if options.json { Order::OfTheText } else { Order::HottestFirst };
    write(&reports, &times_of(&session)?, options, order)
}

/// Only a sketch has the procedures and their calls.
pub fn calls_of_fortran(typed: &[OsString], options: &Options) -> Result<u8> {
    let session = &super::open_sketched(typed)?;
    let status = super::check_sources(session)?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    let report = |source| Ok(session.analyze_and_report(&session.preprocess(source)?)?.1);
    let mut reports = session.sources.iter().map(report).collect::<Result<Vec<_>>>()?;
    reports.iter_mut().for_each(fortran::sketch::keep_procedures);
    write(&reports, &times_of(session)?, options, Order::HottestFirst)
}

/// The reports on some sources, or the exit code if the back end rejects them.
pub(super) fn of_sources(session: &Session, sources: &[Source]) -> Result<Result<Vec<Report>, u8>> {
    if sources.iter().any(|it| fortran::is_source(&it.input)) {
        ensure!(
            sources.iter().all(|it| fortran::is_source(&it.input)),
            "name the C files and the Fortran files in commands of their own"
        );
        return Ok(fortran::sketch::reports(session)?.map_err(exit_code));
    }
    let (status, found) = concurrently::both(
        || super::check_sources(session),
        || concurrently::map(sources, |source| record_of(session, source)),
    );
    let status = status?;
    if !status.success() {
        return Ok(Err(exit_code(status)));
    }
    let mut records = Vec::new();
    for (source, found) in sources.iter().zip(found) {
        records.extend(super::warn_of_failure(session, source, found)?.map(|it| (source, it)));
    }
    let (mut reports, joined) = join(session, records)?;
    report::advise(&mut reports, &joined);
    Ok(Ok(reports))
}

pub(super) fn times_of(session: &Session) -> Result<Times> {
    let each =
        session.sources.iter().filter_map(|it| advice::measurements(session, it).transpose());
    each.collect::<Result<_>>().map(Times)
}

fn frames(session: &Session, options: &Options) -> Result<u8> {
    let is_c = |it: &Source| it.program.is_none() && it.language != Language::Assembly;
    ensure!(
        !session.sources.is_empty() && session.sources.iter().all(is_c),
        "--frames takes C sources only"
    );
    let status = super::check_sources(session)?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    let (target, is_serial) = (session.target()?, session.obstacle()?.is_some());
    let (dialect, settings) = (target.dialect(&session.line), target.options(&session.line));
    let (mut frames, times) = (Vec::new(), times_of(session)?);
    for source in &session.sources {
        let text = session.preprocess(source)?;
        frames.extend(contain(|| {
            let (compiled, unit) =
                pipeline::compile(&text, &dialect, &settings, target.compiler())?;
            Ok(Frame::all_in(&text, &unit, if is_serial { &[] } else { &compiled.sites }, &times))
        })?);
    }
    let mut out = BufWriter::new(io::stdout().lock());
    if options.json {
        writeln!(out, "{:#}", json!({ "frames": frames, "times_from": times.source() }))?;
    } else {
        frames.iter().try_for_each(|it| it.write(&mut out))?;
    }
    out.flush()?;
    Ok(0)
}

/// None if the inputs are not programs, libraries or objects.
fn of_build(session: &Session) -> Result<Option<Vec<Report>>> {
    let (mut reports, mut joined) = (Vec::new(), Joined::WithoutParac);
    for input in session.line.inputs().filter(|it| it.path.is_file()) {
        let file = fs::read(&input.path)?;
        if FileKind::parse(&*file).is_err() {
            return Ok(None);
        }
        let own = Report::all_in(&file);
        ensure!(
            !own.is_empty(),
            "{} holds no report; build it with `parac cc -O2` or `parac fc -O2`, or explain its \
             sources with its flags, which names any flag that keeps all loops serial",
            input.path.display()
        );
        reports.extend(own);
        if let Some(link) = LinkReport::of(&file) {
            joined = link.declined.map_or(Joined::ByParac, Joined::Blindly);
        }
    }
    report::advise(&mut reports, &joined);
    Ok(Some(reports).filter(|it| !it.is_empty()))
}

fn record_of(session: &Session, source: &Source) -> Result<Record> {
    if let Some(program) = &source.program {
        return Ok(language::record(session, program)?.1);
    }
    let text = session.preprocess(source)?;
    let (Compiled { c, mut sites }, report) = session.analyze_and_report(&text)?;
    let reason = match source.author {
        Author::User => session.obstacle()?,
        Author::Parac => Some("parac wrote this file, and compiles it as it is".into()),
    };
    if let Some(reason) = reason {
        for site in &mut sites {
            site.verdict = Verdict::Serial(Obstacle::Build(reason.clone()));
        }
    } else if let Some(c) = &c
        && let Err(error) = session.compile_rewritten(c, &words!["-fsyntax-only"])
    {
        let fault = Obstacle::Internal(error.to_string());
        session.tolerate::<()>(source.name(), Err(error))?;
        for site in sites.iter_mut().filter(|it| !matches!(it.verdict, Verdict::Serial(_))) {
            site.verdict = Verdict::Serial(fault.clone());
        }
    } else {
        return Record::new(session, source, text, report);
    }
    Ok(Record::of_sites(&sites))
}

/// The reports as a link of the command's files would leave them. Files may be missing, or belong
/// to several programs.
fn join(session: &Session, records: Vec<(&Source, Record)>) -> Result<(Vec<Report>, Joined)> {
    let is_link = session.line.goal == Goal::Link;
    let mut reports: Vec<_> = records.iter().map(|(_, it)| it.report.clone()).collect();
    if !is_link || session.line.links_one_source() || session.obstacle()?.is_some() {
        return Ok((reports, if is_link { Joined::ByParac } else { Joined::WithoutParac }));
    }
    let objects = concurrently::map(&records, |(source, _)| link::compile_serial(session, source));
    let mut linked = Linked::default();
    for ((source, record), object) in records.into_iter().zip(objects) {
        linked.add(session, source.position, object?.1, Some(record))?;
    }
    report::update(&mut reports, linked.reports);
    let lenient = "-Wl,--unresolved-symbols=ignore-all,-z,muldefs";
    let arguments = words![..link::arguments(session, &linked.objects), lenient];
    let joined = match project::foresee(session, &arguments) {
        Ok(newer) => {
            report::update(&mut reports, newer);
            Joined::ByParac
        }
        Err(error) => Joined::Blindly(project::tolerate(session, error)?),
    };
    Ok((reports, joined))
}

fn write(reports: &[Report], times: &Times, options: &Options, order: Order) -> Result<u8> {
    let mut places = report::with_shares(reports, times);
    if order == Order::HottestFirst {
        places.sort_by(Ranked::by_share);
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match (options.calls, options.json) {
        (false, false) => write_text(&mut out, reports, places)?,
        (false, true) => write_json(&mut out, places)?,
        (true, false) => {
            CallTree::all_in(reports, times).iter().try_for_each(|it| it.write(&mut out, 0))?;
            writeln!(out, "\nShares of the time come from {}.", times.source())?;
        }
        (true, true) => {
            let calls = CallTree::all_in(reports, times);
            writeln!(out, "{:#}", json!({ "calls": calls, "times_from": times.source() }))?;
        }
    }
    out.flush()?;
    Ok(0)
}

fn are_for_ranks(places: &[Ranked]) -> bool {
    places.iter().any(|it| !it.place.ranks.is_empty())
}

fn on_ranks(place: &Loop) -> String {
    match &place.ranks[..] {
        [] if place.parallel => {
            "on the host's threads, since ranks share only loops and statements".into()
        }
        [] => "on the host, like all serial code".into(),
        parts => parts.join("; and a part "),
    }
}

fn write_json(out: &mut impl Write, places: Vec<Ranked>) -> io::Result<()> {
    let is_for_ranks = are_for_ranks(&places);
    let object = |Ranked { place, share, source }: Ranked| {
        let Loop { file, line, function, parallel, vector, reason, rules, .. } = place;
        let mut object = json!({
            "file": file,
            "line": line,
            "function": function,
            "parallel": parallel,
            "vector": vector,
            "reason": reason,
            "rules": rules,
            "share": share,
            "share_from": source,
        });
        if is_for_ranks {
            object["distributed"] = place.distributed.into();
            object["ranks"] = on_ranks(place).into();
        }
        object
    };
    let sites = Vec::from_iter(places.into_iter().map(object));
    writeln!(out, "{:#}", json!({ "sites": sites }))
}

fn write_text(out: &mut impl Write, reports: &[Report], places: Vec<Ranked>) -> io::Result<()> {
    let (mut files, is_for_ranks) = (BTreeMap::new(), are_for_ranks(&places));
    for Ranked { place, share, source } in places {
        let Loop { file, line, function, parallel, vector, reason, rules, .. } = place;
        writeln!(out, "{file}:{line}: in {function}")?;
        let lines = files.entry(file).or_insert_with(|| lines_of(file));
        if let Some(text) = lines.get((*line as usize).wrapping_sub(1)) {
            writeln!(out, "    {text}")?;
        }
        let outcome = match (parallel, vector) {
            (true, true) => "parallel, vector",
            (true, false) => "parallel",
            (false, true) => "vector",
            (false, false) => "serial",
        };
        writeln!(out, "    {outcome}: {reason}")?;
        if is_for_ranks {
            writeln!(out, "    ranks: {}", on_ranks(place))?;
        }
        if !rules.is_empty() {
            writeln!(out, "    rules: {}", rules.join(", "))?;
        }
        if share >= 0.005 {
            writeln!(out, "    {:.0}% of the time, by {source}", 100.0 * share)?;
        }
        writeln!(out)?;
    }
    if is_for_ranks {
        writeln!(out, "{AT_RUN_TIME}\n")?;
    }
    let statements: usize = reports.iter().map(|it| it.statements.len()).sum();
    if statements > 0 {
        writeln!(out, "{statements} statements are scheduled on processors")?;
    }
    let loops = Vec::from_iter(reports.iter().flat_map(|it| &it.loops));
    let count = |is: fn(&Loop) -> bool| loops.iter().filter(|it| is(it)).count();
    let (parallel, vector) = (count(|it| it.parallel), count(|it| it.vector));
    let noun = if loops.len() == 1 { "loop" } else { "loops" };
    writeln!(out, "{} {noun}: {parallel} on threads, {vector} in vector lanes", loops.len())
}

/// No lines for a name that is not a file, such as `<stdin>` or what a `#line` made up.
fn lines_of(file: &str) -> Vec<String> {
    let is_file = fs::metadata(file).is_ok_and(|metadata| metadata.is_file());
    let bytes = if is_file { fs::read(file).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use parac_ir::{Site, Technique};

    use super::*;

    fn reports() -> [Report; 1] {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        let site = |line, verdict| Site { file: file.into(), line, function: "f".into(), verdict };
        [Report::of_sites(&[
            site(1, Verdict::Rewritten([Technique::Threads].into())),
            site(0, Verdict::Serial(Obstacle::TooLittleWork)),
        ])]
    }

    #[test]
    fn text_shows_the_source_line_where_there_is_one() {
        let mut out = Vec::new();
        write_text(&mut out, &reports(), report::with_shares(&reports(), &Times::default()))
            .unwrap();
        let text = String::from_utf8(out).unwrap();
        assert!(text.contains(":1: in f\n    [package]\n    parallel: threads\n"), "{text}");
        assert!(text.contains(":0: in f\n    serial: it does too little work"), "{text}");
        assert!(text.ends_with("2 loops: 1 on threads, 0 in vector lanes\n"), "{text}");
    }

    #[test]
    fn json_has_the_promised_fields() {
        let mut out = Vec::new();
        write_json(&mut out, report::with_shares(&reports(), &Times::default())).unwrap();
        let report: serde_json::Value = serde_json::from_slice(&out).unwrap();
        let expected = json!({
            "file": reports()[0].loops[0].file, "line": 1, "function": "f",
            "parallel": true, "vector": false, "reason": "threads",
            "rules": ["tiles"], "share": 0.0, "share_from": "the cost model",
        });
        assert_eq!(report["sites"][0], expected);
    }
}
