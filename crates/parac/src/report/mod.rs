//! What became of the loops of one file, in the form that outlasts its compilation.

mod advice;
mod calls;
mod frames;
mod heat;
mod times;

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufReader;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use object::read::archive::ArchiveFile;
use parac_analysis::statements;
use parac_analysis::weight::Weight;
use parac_ir::spread::Distribution;
use parac_ir::{Callee, Obstacle, Placement, Site, Unit, Verdict};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::elf;

pub use advice::{Joined, advise};
pub use calls::CallTree;
pub use frames::Frame;
pub use heat::{Ranked, hottest_first, with_shares};
pub use times::Times;

/// In objects. Any linker puts those of its inputs end to end.
pub const SECTION: &str = ".parac.loops";
/// In what parac has linked.
const LINK_SECTION: &str = ".parac.link";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    /// Tells the file, with its flags, from the others of a build.
    pub id: u64,
    pub source: String,
    /// The symbols that it offers to other files.
    pub defines: BTreeSet<String>,
    /// The functions of the user's that it calls and does not define.
    pub imports: BTreeSet<String>,
    /// The functions that it calls and takes for the C library's.
    #[serde(default)]
    pub trusted: BTreeSet<String>,
    pub functions: BTreeMap<String, Work>,
    pub loops: Vec<Loop>,
    /// Those that run at the same time as their neighbours.
    #[serde(default)]
    pub statements: Vec<Loop>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Loop {
    pub file: String,
    pub line: u32,
    pub function: String,
    pub parallel: bool,
    pub vector: bool,
    pub reason: String,
    /// Those that fired.
    #[serde(default)]
    pub rules: Vec<String>,
    /// In a program for ranks, where each part of the nest runs.
    #[serde(default)]
    pub ranks: Vec<String>,
    #[serde(default)]
    pub distributed: bool,
    #[serde(default)]
    pub placed: Option<Placed>,
    pub lacks: Lack,
    pub work: Work,
}

/// See [`Placement`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Placed {
    pub statement: usize,
    pub processor: usize,
    /// Whether it could run on another rank, in a program for ranks.
    pub may_leave: bool,
}

/// The knowledge of other files that might have helped a loop.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Lack {
    Nothing,
    Callees(BTreeSet<String>),
    /// Where its pointers come from.
    Origins,
}

/// See [`parac_analysis::heat::Work`].
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Work {
    cycles: f32,
    pub calls: BTreeMap<String, f32>,
    pub has_floats: bool,
    pub is_heavy: bool,
}

/// What parac adds to the reports of a program's objects when it links them.
#[derive(Default, Serialize, Deserialize)]
pub struct LinkReport {
    /// Why it did not look across files, if it could not.
    pub declined: Option<String>,
    /// Each takes the place of the one with its id.
    pub reports: Vec<Report>,
}

impl Report {
    pub fn new(unit: &Unit, sites: &[Site]) -> Self {
        let (mut report, mut works) = (Self::of_sites(sites), BTreeMap::new());
        for function in &unit.functions {
            let (work, loops) = parac_analysis::heat::of(function);
            report.functions.insert(function.name.clone(), work.into());
            for (span, work) in loops {
                works.entry((&function.name, span.line)).or_insert(work);
            }
            let mut own =
                report.statements.iter_mut().filter(|it| it.function == function.name).peekable();
            let outline = unit.outlines.get(&function.name).filter(|_| own.peek().is_some());
            let frames =
                outline.map(|it| statements::Frame::all_in(function, it)).unwrap_or_default();
            for it in own {
                let own = outline.zip(it.placed).and_then(|(all, it)| all.all().nth(it.statement));
                let frame =
                    own.and_then(|own| frames.iter().find(|it| it.statement.span == own.span));
                it.work = frame.map(|it| it.work.clone().into()).unwrap_or_default();
            }
        }
        let known = unit.functions.iter().filter(|it| it.inlinable);
        let known: BTreeSet<_> = known.map(|it| it.name.as_str()).collect();
        let in_doubt = unit.functions.iter().filter(|it| parac_front::has_open_order(it));
        let in_doubt: BTreeSet<_> = in_doubt.map(|it| it.name.as_str()).collect();
        let unknown_callees = |start: &str| {
            let reached = reached_from(start, &report.functions, &known);
            let hides_calls = reached.iter().any(|&it| in_doubt.contains(it));
            let hidden = unit.missing.intersection(&unit.exposed).filter(|_| hides_calls);
            reached
                .iter()
                .filter(|&&it| !known.contains(it))
                .map(|&it| it.to_owned())
                .chain(hidden.cloned())
                .collect()
        };
        let mut lacking = BTreeMap::<_, BTreeSet<String>>::new();
        let mut callees_of = |start| {
            Lack::Callees(
                lacking.entry(start).or_insert_with_key(|it: &&str| unknown_callees(it)).clone(),
            )
        };
        for (site, it) in sites.iter().zip(&mut report.loops) {
            it.work = works.get(&(&site.function, site.line)).cloned().unwrap_or_default().into();
            let (Verdict::Serial(obstacle) | Verdict::InOrder(obstacle, _)) = &site.verdict else {
                continue;
            };
            it.lacks = match obstacle {
                Obstacle::MayOverlap { .. } => Lack::Origins,
                Obstacle::Call { callee, .. } => callees_of(callee),
                Obstacle::Unmodelled { what, .. } if what == parac_front::OPEN_ORDER => {
                    callees_of(&site.function)
                }
                _ => Lack::Nothing,
            };
        }
        report.trusted = crate::project::trusted_by(unit);
        report.imports =
            lacking.into_values().flatten().filter(|it| unit.missing.contains(it)).collect();
        report
    }

    pub fn of_sites(sites: &[Site]) -> Self {
        let [loops, statements] = [false, true].map(|is_scheduled| {
            let own = sites
                .iter()
                .filter(|it| matches!(it.verdict, Verdict::Scheduled(_)) == is_scheduled);
            own.map(Loop::from).collect()
        });
        let id =
            crate::installed::digest(Vec::from_iter(sites.iter().map(|it| (&it.file, it.line))));
        Self { id, loops, statements, ..Self::default() }
    }

    pub fn places(&self) -> impl Iterator<Item = &Loop> {
        self.loops.iter().chain(&self.statements)
    }

    /// Those that an object, an archive or a program holds, as its link left them.
    pub fn all_in(file: &[u8]) -> Vec<Self> {
        if let Ok(archive) = ArchiveFile::parse(file) {
            let members = archive.members().flatten().flat_map(|it| it.data(file));
            return members.flat_map(Self::all_in).collect();
        }
        let mut reports = unpack(elf::section(file, SECTION).unwrap_or_default());
        update(&mut reports, LinkReport::of(file).unwrap_or_default().reports);
        reports
    }
}

/// Puts each newer report in the place of that of its file, or else at the end.
pub fn update(reports: &mut Vec<Report>, newer: Vec<Report>) {
    let places: BTreeMap<_, _> = reports.iter().enumerate().map(|(at, it)| (it.id, at)).collect();
    for report in newer {
        match places.get(&report.id) {
            Some(&at) => reports[at] = report,
            None => reports.push(report),
        }
    }
}

/// The functions that a call may lead to, through those whose bodies are `known`.
fn reached_from<'a>(
    callee: &'a str,
    functions: &'a BTreeMap<String, Work>,
    known: &BTreeSet<&str>,
) -> BTreeSet<&'a str> {
    let (mut reached, mut open) = (BTreeSet::new(), vec![callee]);
    while let Some(name) = open.pop() {
        if reached.insert(name) && known.contains(name) {
            open.extend(functions[name].calls.keys().map(String::as_str));
        }
    }
    reached
}

impl Lack {
    /// Whether files that define these symbols may make up for it.
    pub fn may_be_met(&self, is_defined: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Nothing => false,
            Self::Callees(names) if names.contains(Callee::THROUGH_POINTER) => true,
            Self::Callees(names) => names.iter().any(|name| is_defined(name)),
            Self::Origins => true,
        }
    }
}

impl LinkReport {
    pub fn of(program: &[u8]) -> Option<Self> {
        unpack(elf::section(program, LINK_SECTION)?).pop()
    }

    pub fn add_to(&self, program: &[u8]) -> Option<Vec<u8>> {
        elf::with_section(program, LINK_SECTION, 0, &pack(self))
    }
}

impl From<&Site> for Loop {
    fn from(Site { file, line, function, verdict }: &Site) -> Self {
        let distributions = verdict.distributions();
        let placement = if let Verdict::Scheduled(it) = verdict { Some(it) } else { None };
        let may_leave = placement.is_some_and(|it| it.tie.is_none());
        let abode = placement.filter(|it| it.has_ranks).map(Placement::abode);
        let is_shared = distributions.iter().any(|it| matches!(it, Distribution::Ranks { .. }));
        Self {
            file: file.clone(),
            line: *line,
            function: function.clone(),
            parallel: verdict.is_parallel(),
            vector: verdict.is_vector(),
            reason: verdict.to_string(),
            rules: verdict.rules().iter().map(ToString::to_string).collect(),
            distributed: is_shared || may_leave && abode.is_some(),
            ranks: distributions.iter().map(ToString::to_string).chain(abode).collect(),
            placed: placement.map(|&Placement { statement, processor, .. }| Placed {
                statement,
                processor,
                may_leave,
            }),
            lacks: Lack::Nothing,
            work: Work::default(),
        }
    }
}

impl From<parac_analysis::heat::Work> for Work {
    fn from(work: parac_analysis::heat::Work) -> Self {
        let narrow = |value: f64| (value as f32).min(f32::MAX);
        let calls = work.calls.into_iter().map(|(name, times)| (name, narrow(times))).collect();
        let (has_floats, is_heavy) = (work.weight == Weight::Floats, work.weight == Weight::Heavy);
        Self { cycles: narrow(work.cycles), calls, has_floats, is_heavy }
    }
}

/// JSON in gzip, which can be read after a linker has joined several.
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    let json = serde_json::to_vec(value).expect("every key is a string");
    std::io::Write::write_all(&mut packed, &json).and_then(|()| packed.finish()).expect("in memory")
}

/// Leaves out what another version of parac wrote in another form.
pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> Vec<T> {
    let json = serde_json::Deserializer::from_reader(BufReader::new(MultiGzDecoder::new(packed)));
    let values = json.into_iter::<serde_json::Value>().map_while(Result::ok);
    values.filter_map(|value| serde_json::from_value(value).ok()).collect()
}
