//! The graph of all the files of a command, with what `explain`, the profile and `parac.toml` say.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use parac_advice::File;
use parac_analysis::graph::{Counted, Finding, Graph, Place, Program, Running, TaskKind};
use parac_front::Masked;
use parac_ir::outline::SourceStatement;
use parac_ir::{Function, Options, Unit};
use parac_view::Tag;

use crate::concurrently;
use crate::containment::contain;
use crate::elf::Symbols;
use crate::fortran;
use crate::pipeline::options_for;
use crate::project::{Merged, Part};
use crate::report::{Placed, Report, Times};
use crate::session::Session;
use crate::source::{Language, Source};

struct Parsed<'a> {
    source: &'a Source,
    name: String,
    unit: Unit,
    /// By where the statements start.
    keys: BTreeMap<u32, String>,
}

/// A function of the whole program, as its own file has it.
type Home<'a> = (&'a Parsed<'a>, &'a Function);

/// Of the scheduled statements, by the number of their function and where they start.
type Placements = BTreeMap<(usize, u32), Placed>;

/// With a tag for each task, and then for each datum.
pub fn graph(
    session: &Session,
    sources: &[Source],
    (reports, times): (&[Report], &Times),
    count: usize,
) -> Result<(Graph, Vec<Tag>)> {
    let parsed = concurrently::map(&Vec::from_iter(sources), |&it| parse(session, it));
    let parsed: Vec<_> = parsed.into_iter().collect::<Result<_>>()?;
    let homes = parsed.iter().flat_map(|file| file.unit.functions.iter().map(move |it| (file, it)));
    let homes = Vec::from_iter(homes);
    let options = Options { whole_program: true, ..session.target()?.options(&session.line) };
    let placed = placed(&homes, reports);
    let finding = findings(&homes, reports, &placed, times);
    let mut graph = contain(|| {
        let (unit, outlines) = (&merged(&parsed), homes.iter());
        let outlines = Vec::from_iter(outlines.map(|(file, it)| file.unit.outlines.get(&it.name)));
        let options = &options_for(unit, &options);
        Ok(Graph::of(&Program { unit, options, outlines: &outlines, finding: &finding }, count))
    })?;
    for task in &mut graph.tasks {
        if fortran::is_source(&homes[task.place.function].0.source.input) {
            task.name = task.name.replace("for ", "do ").replace("while ", "do while ");
        }
    }
    let tags = tags(session, &graph, (&homes, &placed), count);
    Ok((graph, tags))
}

/// A `.parac` file is seen as its serial stand-in.
fn parse<'a>(session: &Session, source: &'a Source) -> Result<Parsed<'a>> {
    let text = match source.language {
        Language::Parac => fs::read(&source.input.path)?,
        _ => session.preprocess_plainly(source)?,
    };
    let (dialect, name) = (session.target()?.dialect(&session.line), source.name().display());
    let parsed = contain(|| {
        let marked = parac_front::parse_marked(&Masked::plain(&text), &dialect)?;
        let keyed = File::new(&text, &marked).keyed_statements();
        let keys = keyed.into_iter().map(|it| (it.start, it.key)).collect();
        Ok((marked.unit, keys))
    });
    let (unit, keys) = parsed.with_context(|| name.to_string())?;
    Ok(Parsed { source, name: name.to_string(), unit, keys })
}

fn merged(files: &[Parsed]) -> Unit {
    let symbols = Symbols::default();
    let parts = files.iter().zip(0..).map(|(Parsed { name, unit, .. }, id)| {
        let binds = unit.exported.iter().map(String::as_str).collect();
        Part { id, source: name, unit, symbols: &symbols, binds }
    });
    Merged::new(&Vec::from_iter(parts), BTreeSet::new()).unit
}

fn file_of<'a>((file, function): Home<'a>) -> &'a str {
    &file.unit.files[function.span.file.0 as usize]
}

fn placed(homes: &[Home], reports: &[Report]) -> Placements {
    let mut by_function = BTreeMap::<_, Vec<Placed>>::new();
    for it in reports.iter().flat_map(|it| &it.statements) {
        by_function.entry((&it.file[..], &it.function[..])).or_default().extend(it.placed);
    }
    let mut all = Placements::new();
    for (number, &(file, function)) in homes.iter().enumerate() {
        let own = by_function.get(&(file_of((file, function)), &function.name[..]));
        for placed in own.into_iter().flatten() {
            let outline = file.unit.outlines.get(&function.name);
            let statement = outline.and_then(|it| it.all().nth(placed.statement));
            all.extend(statement.map(|it| ((number, it.span.start), *placed)));
        }
    }
    all
}

fn findings<'a>(
    homes: &'a [Home<'a>],
    reports: &'a [Report],
    placed: &Placements,
    times: &'a Times,
) -> impl Fn(usize, &SourceStatement) -> Finding + Sync + 'a {
    let loops = reports.iter().flat_map(|it| &it.loops).filter(|it| it.parallel);
    let threaded = BTreeSet::from_iter(loops.map(|it| (&it.file[..], it.line)));
    let scheduled = BTreeSet::from_iter(placed.keys().copied());
    move |function, statement| {
        let (file, span) = (file_of(homes[function]), statement.span);
        let counts = || times.counts(file, &homes[function].1.name, span);
        Finding {
            running: Running::of(
                statement,
                ((function, span.start), &scheduled),
                ((file, span.line), &threaded),
            ),
            counted: statement.is_loop().then(counts).flatten().map(Counted::from),
        }
    }
}

/// The first task of a statement has the statement's own key, which is the one that builds use.
fn tags(
    session: &Session,
    graph: &Graph,
    (homes, placed): (&[Home], &Placements),
    count: usize,
) -> Vec<Tag> {
    let (mut tags, mut seen) = (Vec::<Tag>::new(), BTreeMap::<_, usize>::new());
    let mut add = |tags: &mut Vec<Tag>, place: Place, key: String| {
        let (home, is_task) = (homes[place.function], tags.len() < graph.tasks.len());
        let alike = seen.entry((&home.0.name, is_task, key.clone()));
        let key = match *alike.and_modify(|it| *it += 1).or_insert(1) {
            1 => key,
            nth => format!("{key}/{nth}"),
        };
        let entry = session.saved.of(home.0.source);
        let clusters = entry.and_then(|it| it.clusters.as_ref()).filter(|it| it.count == count);
        let member = clusters.and_then(|it| if is_task { &it.tasks } else { &it.data }.get(&key));
        let source = entry.map_or_else(|| home.0.name.clone(), |it| it.answers_file.source_path());
        let saved = member.map(|it| it.cluster);
        let task = graph.tasks.get(tags.len()).filter(|it| it.running == Running::Scheduled);
        let placed = task.and_then(|_| placed.get(&(place.function, place.start)));
        let (processor, is_tied) =
            (placed.map(|it| it.processor), placed.is_some_and(|it| !it.may_leave));
        tags.push(Tag { file: file_of(home).into(), source, key, saved, processor, is_tied });
    };
    for task in &graph.tasks {
        let (file, function) = homes[task.place.function];
        let key = match (task.kind, task.parent) {
            (TaskKind::Head, Some(whole)) => format!("{}/head", tags[whole].key),
            (TaskKind::Slice(number), Some(whole)) => format!("{}/slice {number}", tags[whole].key),
            _ => file.keys.get(&task.place.start).unwrap_or(&function.name).clone(),
        };
        add(&mut tags, task.place, key);
    }
    for datum in &graph.data {
        let key = match datum.block_of {
            Some((whole, number)) => {
                format!("{}/block {number}", tags[graph.tasks.len() + whole].key)
            }
            None => format!("{}:{}", homes[datum.place.function].1.name, datum.name),
        };
        add(&mut tags, datum.place, key);
    }
    tags
}
