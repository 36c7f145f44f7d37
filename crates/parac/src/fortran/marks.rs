//! Judges a file's directives, and chooses the loops that gfortran outlines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use parac_analysis::processes::inevitable_dependence;
use parac_fortran::marked::{
    Fault, IS_NESTED, Marked, Marks, Outlined, Probe, Statics, Wait, marks,
};
use parac_fortran::{Found, PRELUDE, Place};
use parac_ir::{Obstacle, Options, Region, Site, Technique, Verdict, Walk};
use parac_normalize::Extractor;

use super::reach::{self, Objects, Verdicts};
use super::text::Text;
use super::{flags, object, support};
use crate::containment::contain;
use crate::flags::{Input, table};
use crate::language::Rejected;
use crate::nests::ISL_QUOTA;
use crate::report::{Loop, Report};
use crate::session::Session;
use crate::{elf, pipeline};

/// gfortran's own limit, which `-fopenmp` would lift.
const STATIC_ABOVE: &str = "-fmax-stack-var-size=65536";

#[derive(Debug, thiserror::Error)]
#[error("gfortran would round a function or a power otherwise in the outlined loops of its file")]
pub struct RoundsOtherwise;

#[derive(Default)]
pub struct Marking {
    marks: Marks,
    /// Whether the file calls the module `parac`.
    pub calls_module: bool,
    /// Whether its code must charge its work to the simulator.
    pub is_charged: bool,
    is_for_ranks: bool,
    /// By the marks of the outlined loops.
    verdicts: Verdicts,
}

fn may_have_marks(text: &[u8]) -> bool {
    let text = text.to_ascii_lowercase().replace(" ", "");
    ["parac", "concurrent", "include"].iter().any(|it| text.contains_str(it))
}

/// The names by which the marked loops and the processes of a command's files may call each other.
pub fn entries(session: &Session, compiled: &[(&Input, PathBuf)]) -> BTreeSet<String> {
    let foreign = |(input, _): &(&Input, PathBuf)| {
        fs::read(&input.path).ok().filter(|it| compiled.len() > 1 && may_have_marks(it))?;
        let found =
            Text::of(session, input).ok()?.read(|it| marks(it, &Statics::new(), &BTreeSet::new()));
        Some(found.ok()??.foreign)
    };
    compiled.iter().filter_map(foreign).flatten().collect()
}

/// Asks the dependence analysis about a probe's loop. None if it has no model of it.
pub fn ask<T: Send>(
    session: &Session,
    probe: &Probe,
    question: impl FnOnce(&Region, &Options) -> Option<T> + Send,
) -> Option<T> {
    let (dialect, options) = object::settings(session).ok()?;
    let answer = || {
        let unit = parac_front::parse([PRELUDE, &probe.c].concat().as_bytes(), &dialect).ok()?;
        let options = &pipeline::options_for(&unit, &options);
        let (function, mut region) =
            (unit.functions.iter().find(|it| it.name == probe.function)?, None);
        let extractor = Extractor::new(&unit, function, options);
        function.body.each_stmt(&mut |stmt| {
            if stmt.is_loop() {
                region.get_or_insert_with(|| extractor.region(stmt));
            }
        });
        let region = region?.ok()?;
        parac_isl::with_quota(ISL_QUOTA, || question(&region, options)).ok()?
    };
    contain(|| Ok(answer())).ok()?
}

fn dependence(session: &Session, marked: &Marked) -> Option<String> {
    let is_exempt = |name: &str| !marked.shared.contains(name);
    let found = |probe| {
        ask(session, probe, |region, options| inevitable_dependence(region, options, is_exempt))
    };
    let Obstacle::Dependence { name, first, second, .. } = marked.probes.iter().find_map(found)?
    else {
        return None;
    };
    Some(format!(
        "the loop carries a dependence: `{name}` is {first}, and {second} in a later iteration"
    ))
}

/// Why no loop is outlined, if none is.
fn obstacle(session: &Session) -> Result<Option<String>> {
    let line = &session.line;
    let flag = line.active("-fno-automatic -fmax-stack-var-size=*");
    let mut lists = table::KEEPS_SERIAL.iter();
    Ok(flags::obstacle(line)
        .or(flag.map(|it| format!("`{it}` makes local variables static")))
        .or(lists.find_map(|(flags, why)| line.active(flags).map(|flag| format!("`{flag}` {why}"))))
        .or(session.is_reference.then(|| "this is the build to compare with".into()))
        .or(line.simulated.then(|| "the simulator runs loops as they are".into()))
        .or(session.target()?.obstacle()))
}

fn waiting(Wait { line, name, .. }: &Wait) -> String {
    format!("line {line} waits for all earlier iterations, which may change `{name}`")
}

fn warn(session: &Session, place: &Place, outlined: &Result<Outlined, String>) {
    let why = match outlined {
        Err(why) => (why != IS_NESTED).then(|| why.clone()),
        Ok(outlined) => outlined
            .waits
            .iter()
            .find(|it| it.is_first)
            .map(|it| format!("{}; if each sets it first, list it as private", waiting(it))),
    };
    let is_quiet = session.line.has("-w") || session.is_reference || session.line.simulated;
    if let Some(why) = why.filter(|_| !is_quiet) {
        eprintln!("{}:{}: warning: this loop stays serial: {why}", place.file, place.line);
    }
}

impl Marking {
    /// `serial` is gfortran's own object. The error is [`Rejected`] if a directive is wrong.
    pub fn of(
        session: &Session,
        text: &Text,
        serial: &[u8],
        entries: &BTreeSet<String>,
    ) -> Result<Self> {
        let (line, statics) = (&session.line, reach::statics(serial));
        let is_called = !statics.is_empty() && !entries.is_empty();
        let mut marks = match may_have_marks(&text.bytes) || is_called || line.mpi {
            true => text.read(|it| marks(it, &statics, entries))?.unwrap_or_default(),
            false => Marks::default(),
        };
        for marked in &mut marks.loops {
            match (dependence(session, marked), &marked.directive) {
                (Some(message), Some(place)) => {
                    marks.faults.push(Fault { place: place.clone(), message })
                }
                (Some(message), None) => marked.outlined = Err(message),
                (None, _) => {}
            }
        }
        if let Some((flag, start)) = line.active("-fno-automatic").zip(marks.starts.first()) {
            let message =
                format!("under `{flag}`, all processes would share their local variables");
            marks.faults.push(Fault { place: start.place.clone(), message });
        }
        marks.faults.sort_by_key(|it| it.place.line);
        if !marks.faults.is_empty() {
            let show = |Fault { place, message }: &Fault| {
                format!("{}:{}: error: {message}\n", place.file, place.line)
            };
            return Err(Rejected(marks.faults.iter().map(show).collect()).into());
        }
        let (calls_module, is_charged) = (support::calls_module(serial), line.simulated);
        Ok(Self {
            marks,
            calls_module,
            is_charged,
            is_for_ranks: line.mpi,
            verdicts: BTreeMap::new(),
        })
    }

    /// `found` has the nests that gain, and `sites` the verdicts on all that were lifted.
    pub fn choose(&mut self, session: &Session, sites: &[Site], found: &mut Found) -> Result<()> {
        let obstacle = if self.marks.loops.is_empty() { None } else { obstacle(session)? };
        let verdicts = |it: &Marked| {
            let own = sites
                .iter()
                .filter(|site| site.line == it.place.line && *site.file == *it.place.file);
            Vec::from_iter(own.map(|it| &it.verdict))
        };
        // The optimizer knows more of what it has lifted than `DO CONCURRENT` says.
        let is_settled =
            |it: &&Verdict| !matches!(it, Verdict::Serial(why) if *why != Obstacle::TooLittleWork);
        self.marks
            .loops
            .retain(|it| it.directive.is_some() || !verdicts(it).iter().any(is_settled));
        for marked in &mut self.marks.loops {
            let is_parallel = verdicts(marked).iter().any(|it| it.is_parallel());
            if let Some(why) = &obstacle {
                marked.outlined = Err(why.clone());
            }
            if let Ok(outlined) = &marked.outlined {
                found.nests.retain(|nest| is_parallel || !outlined.is(nest));
                outlined.add_to(found);
            }
        }
        found.edits.extend(&self.marks.edits);
        self.calls_module |= !self.marks.starts.is_empty();
        Ok(())
    }

    /// After a failure, leaves all its loops serial, and tells whether that may help.
    pub fn give_up(&mut self, error: &anyhow::Error, session: &Session) -> bool {
        let text = error.root_cause().to_string();
        let why = match text.lines().find_map(|it| it.split_once("Error: ")) {
            Some((_, message)) => {
                format!("gfortran cannot outline the loops of its file: {message}")
            }
            None => text,
        };
        let had_any = self.outlined().next().is_some();
        for marked in self.marks.loops.iter_mut().filter(|it| it.outlined.is_ok()) {
            marked.outlined = Err(why.clone());
        }
        had_any && (!session.line.force || error.is::<RoundsOtherwise>())
    }

    pub fn outlined(&self) -> impl Iterator<Item = &Outlined> {
        self.marks.loops.iter().flat_map(|it| &it.outlined)
    }

    /// For the rewritten Fortran. With a section for each symbol, relocations show what uses what.
    pub fn flags(&self, session: &Session) -> Vec<&'static str> {
        let has_loops = self.outlined().next().is_some();
        let lists: [(bool, &[_]); 5] = [
            (has_loops, &["-fopenmp"]),
            (has_loops && !session.line.has("-frecursive"), &[STATIC_ABOVE]),
            (has_loops || self.calls_module, &["-ffunction-sections", "-fdata-sections"]),
            // It would take a second process in a procedure for a recursive call.
            (self.calls_module, &["-fcheck=no-recursion"]),
            (self.is_charged, &["-fsanitize-coverage=trace-pc"]),
        ];
        lists.into_iter().filter(|it| it.0).flat_map(|it| it.1).copied().collect()
    }

    /// The object of C that the file's own needs, if any.
    pub fn support(&mut self, session: &Session, calls: &Path) -> Result<Option<PathBuf>> {
        if self.outlined().next().is_none() && !self.calls_module && !self.is_charged {
            return Ok(None);
        }
        let bytes = fs::read(calls).context("the rewritten object")?;
        self.verdicts = Objects::new([&bytes[..]]).verdicts();
        let loops = Vec::from_iter(self.outlined());
        support::for_object(session, calls, &loops, &self.verdicts, &self.marks, self.calls_module)
            .map(Some)
    }

    /// Says what became of each marked loop that is no part of a nest, and warns of a directive
    /// that gains nothing.
    pub fn report(&self, session: &Session, found: &Found, report: &mut Report) {
        for Marked { place, procedure, directive, outlined, .. } in &self.marks.loops {
            let is_here = |it: &Loop| it.line == place.line && *it.file == *place.file;
            let is_lifted =
                outlined.as_ref().is_ok_and(|it| found.nests.iter().any(|nest| it.is_in(nest)));
            if is_lifted || report.loops.iter().any(|it| is_here(it) && it.parallel) {
                continue;
            }
            directive.as_ref().inspect(|_| warn(session, place, outlined));
            let word = if directive.is_some() { "its directive" } else { "`DO CONCURRENT`" };
            let judged = outlined.as_ref().map(|it| self.verdicts.get(&it.mark));
            let (verdict, remark) = match judged {
                Err(why) | Ok(Some(reach::Verdict::Serial(why))) => {
                    (Verdict::Serial(Obstacle::Build(why.clone())), "")
                }
                Ok(Some(reach::Verdict::Open)) => {
                    (Verdict::Rewritten([Technique::Threads].into()), ", if `parac fc` links it")
                }
                Ok(_) => (Verdict::Rewritten([Technique::Threads].into()), ""),
            };
            let site = Site {
                file: place.file.to_string(),
                line: place.line,
                function: procedure.clone(),
                verdict,
            };
            let mut own = Loop::from(&site);
            if own.parallel {
                own.reason += &format!(", on the word of {word}{remark}");
                let waits = outlined.iter().flat_map(|it| &it.waits);
                own.reason.extend(waits.map(|it| format!("; {}", waiting(it))));
            }
            let old = report.loops.iter().find(|it| is_here(it));
            if let Some(old) = old.filter(|it| it.vector && !own.parallel) {
                own = Loop {
                    reason: format!("{}; no threads, since {}", old.reason, own.reason),
                    ..old.clone()
                };
            }
            report.loops.retain(|it| !is_here(it));
            report.loops.push(own);
        }
        report.loops.sort_by_key(|it| (it.file.clone(), it.line));
    }

    /// With what a link for ranks must know of the source.
    pub fn with_facts(&self, object: Vec<u8>) -> Vec<u8> {
        let facts = &self.marks.facts;
        let all = facts
            .plain
            .iter()
            .map(String::as_str)
            .chain(facts.only_prints.then_some(reach::ONLY_PRINTS));
        let text: String = all.map(|it| format!("{it} ")).collect();
        let with_them =
            self.is_for_ranks.then(|| elf::with_section(&object, reach::FACTS, 0, text.as_bytes()));
        with_them.flatten().unwrap_or(object)
    }
}
