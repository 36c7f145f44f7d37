//! Looks again at the loops that were held back, with the files of a link as one unit.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use parac_analysis::origins::Origins;
use parac_emit::Loan;
use parac_ir::{Options, Region, Site, Unit};

use super::linkage::Linkage;
use super::merge::{Merged, Part, is_misread_in};
use super::prospects::Prospects;
use super::{Record, units};
use crate::concurrently;
use crate::containment::contain;
use crate::nests::{Found, search, search_all};
use crate::pipeline::{Compiled, compile_unit, options_for};
use crate::recursion::Recursions;
use crate::report::{Lack, Loop, Report};
use crate::session::Session;
use crate::statements;
use crate::trifles;

const MISREAD: &str = "a callee in another file uses a name of libm's that a `static` of this file has too; rename that";

/// An object of the link that parac can compile again.
pub struct Member<'a> {
    /// Its place in the trace.
    pub piece: usize,
    pub record: Record,
    /// Has the flags that it was compiled with.
    pub session: &'a Session,
}

pub struct Revision {
    pub report: Report,
    /// What to compile in the place of its object, if that must change.
    pub c: Option<Vec<u8>>,
}

/// What the second look has made of one member so far.
#[derive(Default)]
struct Draft {
    /// For the functions that gain.
    regions: BTreeMap<String, Vec<Region>>,
    /// For those, and the others that have a new reason.
    sites: BTreeMap<String, Vec<Site>>,
    borrowed: BTreeSet<Loan>,
    /// The loose members whose code its regions hold. Where a guard fails, their own code runs,
    /// and must round as the copy does.
    copied: BTreeSet<usize>,
}

/// One revision for each member. Their flags must give the IR the same meaning.
pub fn revise(members: &mut [Member], linkage: &Linkage) -> Result<Vec<Revision>> {
    let corrections = concurrently::map(members, |it| it.correct(linkage));
    let mut texts = Vec::new();
    for (member, correction) in members.iter_mut().zip(corrections) {
        let Revision { report, c } = correction?;
        member.record.report = report;
        texts.push(c);
    }
    let improved = improve(members, linkage)?.into_iter().zip(texts);
    Ok(improved.map(|(it, corrected)| Revision { c: it.c.or(corrected), ..it }).collect())
}

fn improve(members: &[Member], linkage: &Linkage) -> Result<Vec<Revision>> {
    let pieces: BTreeSet<_> = members.iter().map(|it| it.piece).collect();
    let is_defined = |name: &str| linkage.definers.get(name).is_some_and(|it| pieces.contains(it));
    let prospects = Prospects::of(members.iter().map(|it| &it.record.report));
    let held_back = |member: &Member| -> BTreeSet<String> {
        let loops = member.record.report.loops.iter().filter(|it| it.lacks.may_be_met(is_defined));
        loops.filter(|it| prospects.include(it)).map(|it| it.function.clone()).collect()
    };
    let held: Vec<_> = members.iter().map(held_back).collect();
    if held.iter().all(BTreeSet::is_empty) {
        let unchanged = |it: &Member| Revision { report: it.record.report.clone(), c: None };
        return Ok(members.iter().map(unchanged).collect());
    }
    let units = units::of(members, linkage)?;
    let merged = contain(|| Ok(merge(members, &units, linkage, &pieces)))?;
    let shared =
        Options { whole_program: true, ..options_for(&merged.unit, &members[0].options()?) };
    let second = SecondLook {
        members,
        units: &units,
        merged: &merged,
        shared: &shared,
        origins: Origins::new(&merged.unit, &shared),
        loose: (0..members.len()).filter(|&at| members[at].rounds_loosely()).collect(),
    };

    let numbers: Vec<_> = (0..members.len()).collect();
    let drafts = concurrently::map(&numbers, |&at| second.draft(at, &held[at]));
    let drafts: Vec<_> = drafts.into_iter().collect::<Result<_>>()?;
    let mut duties = BTreeMap::<usize, BTreeSet<&Loan>>::new();
    for draft in &drafts {
        for loan in &draft.borrowed {
            duties.entry(loan.lender).or_default().insert(loan);
        }
        for &at in &draft.copied {
            duties.entry(at).or_default();
        }
    }
    let revisions =
        concurrently::map(&numbers, |&at| second.finish(at, &drafts[at], duties.get(&at)));
    revisions.into_iter().collect()
}

impl Member<'_> {
    /// Takes the first look again, if it assumed too much.
    fn correct(&self, linkage: &Linkage) -> Result<Revision> {
        let Record { report, text, .. } = &self.record;
        if !linkage.doubts.concern(report) {
            return Ok(Revision { report: report.clone(), c: None });
        }
        let unit = units::parse(self, linkage, &BTreeSet::new())?;
        let (options, compiler) = (self.options()?, self.session.target()?.compiler());
        let compiled = contain(|| compile_unit(text, &unit, &options, compiler))?;
        let Report { loops, statements, imports, .. } = Report::new(&unit, &compiled.sites);
        let c = self.session.settle(compiled)?.c.unwrap_or_else(|| text.clone());
        Ok(Revision { report: Report { loops, statements, imports, ..report.clone() }, c: Some(c) })
    }

    fn options(&self) -> Result<Options> {
        Ok(self.session.target()?.options(&self.session.line))
    }

    fn rounds_loosely(&self) -> bool {
        self.session.target().is_ok_and(|it| it.rounds_loosely(&self.session.line))
    }

    fn loops_by_function(&self) -> BTreeMap<&str, Vec<&Loop>> {
        let mut loops = BTreeMap::<_, Vec<_>>::new();
        self.record
            .report
            .loops
            .iter()
            .for_each(|it| loops.entry(&it.function[..]).or_default().push(it));
        loops
    }
}

fn merge(
    members: &[Member],
    units: &[Unit],
    linkage: &Linkage,
    pieces: &BTreeSet<usize>,
) -> Merged {
    let parts = members.iter().zip(units).map(|(member, unit)| {
        let symbols = &linkage.symbols[member.piece];
        let bound = symbols.strong.iter().filter(|it| linkage.definers.contains_key(*it));
        let binds = bound.map(String::as_str).collect();
        let Report { id, source, .. } = &member.record.report;
        Part { id: *id, source, unit, symbols, binds }
    });
    let others = linkage.symbols.iter().enumerate().filter(|(at, _)| !pieces.contains(at));
    let outside = others.flat_map(|(_, symbols)| symbols.all()).chain(&linkage.public);
    Merged::new(&parts.collect::<Vec<_>>(), outside.cloned().collect())
}

struct SecondLook<'a> {
    members: &'a [Member<'a>],
    units: &'a [Unit],
    merged: &'a Merged,
    /// What holds for the merged unit.
    shared: &'a Options,
    origins: Origins<'a>,
    /// The members whose back end may round otherwise than a region does.
    loose: BTreeSet<usize>,
}

/// Loops on threads count for more than loops in lanes.
fn merit(loops: impl Iterator<Item = (bool, bool)>) -> (usize, usize) {
    loops.fold((0, 0), |sum, it| (sum.0 + usize::from(it.0), sum.1 + usize::from(it.1)))
}

impl SecondLook<'_> {
    fn options(&self, at: usize) -> Result<Options> {
        let Options { force, widths, .. } = self.members[at].options()?;
        Ok(Options { force, widths, is_second_look: true, ..self.shared.clone() })
    }

    fn draft(&self, at: usize, held: &BTreeSet<String>) -> Result<Draft> {
        let (Self { merged, origins, .. }, options) = (self, self.options(at)?);
        let before = self.members[at].loops_by_function();
        let functions = merged.unit.functions[merged.shares[at].functions.clone()].iter();
        let functions = functions.zip(self.units[at].functions.iter().map(|it| &it.name));
        let (functions, names): (Vec<_>, Vec<_>) = functions
            .filter(|(it, name)| held.contains(*name) && !merged.may_use_alias(it))
            .unzip();
        if functions.is_empty() {
            return Ok(Draft::default());
        }
        let (member, unit) = (&self.members[at], &self.units[at]);
        let own_options = options_for(unit, &member.options()?);
        Ok(contain(|| {
            let recursions = Recursions::found(&member.record.text, unit, &own_options, |_| true);
            let mut draft = Draft::default();
            let mut near = merged.without_functions();
            for (function, name) in functions.into_iter().zip(names) {
                merged.gather_around(function, &mut near);
                let mut found = search(&near, origins, function, &options, &function.body);
                trifles::forgo(&mut found, unit, &options);
                if found.regions.iter().any(|it| is_misread_in(unit, it)) {
                    found.give_up(MISREAD);
                }
                let Found { mut regions, mut sites } = found;
                sites.iter_mut().for_each(|it| it.function.clone_from(name));
                recursions.displace(unit, &mut regions, &mut sites);
                // Scheduled statements and recursive calls follow the loops, and are not sought here.
                let loops = before[&name[..]].iter().take(sites.len());
                let old = merit(loops.map(|it| (it.parallel, it.vector)));
                let new = merit(
                    sites.iter().map(|it| (it.verdict.is_parallel(), it.verdict.is_vector())),
                );
                if new > old {
                    parac_optimize::mark_time_loops(std::slice::from_ref(function), &mut regions);
                    for region in &mut regions {
                        if !self.loose.is_empty() {
                            draft
                                .copied
                                .extend(&merged.parts_inside(function, region) & &self.loose);
                        }
                        draft.borrowed.extend(merged.bring_home(at, region));
                    }
                    draft.regions.insert(name.clone(), regions);
                }
                if new >= old {
                    draft.sites.insert(name.clone(), sites);
                }
            }
            Ok(draft)
        })?)
    }

    /// `lent` is None if no other member needs this one to be compiled again.
    fn finish(&self, at: usize, draft: &Draft, lent: Option<&BTreeSet<&Loan>>) -> Result<Revision> {
        let member = &self.members[at];
        let must_change = lent.is_some() || !draft.regions.is_empty();
        let c = must_change.then(|| self.rewrite(at, draft, lent)).transpose()?;
        let sites = draft.sites.values().flatten().cloned().collect();
        let c = member.session.settle(Compiled { c, sites })?.c;

        let mut report = member.record.report.clone();
        let mut sites: BTreeMap<_, _> =
            draft.sites.iter().map(|(name, it)| (name, it.iter())).collect();
        for old in &mut report.loops {
            if let Some(site) = sites.get_mut(&old.function).and_then(Iterator::next) {
                let Loop { parallel, vector, mut reason, lacks, .. } = site.into();
                if reason != old.reason && reason.contains("line ") && old.lacks != Lack::Origins {
                    reason +=
                        " (a line inside a called function is a line of that function's file)";
                }
                (old.parallel, old.vector, old.reason, old.lacks) =
                    (parallel, vector, reason, lacks);
            }
        }
        Ok(Revision { report, c })
    }

    /// The functions that gain nothing from other files keep the regions that they had.
    fn rewrite(&self, at: usize, draft: &Draft, lent: Option<&BTreeSet<&Loan>>) -> Result<Vec<u8>> {
        let (member, unit) = (&self.members[at], &self.units[at]);
        let options = options_for(unit, &member.options()?);
        let compiler = member.session.target()?.compiler();
        let declarations = draft.borrowed.iter().map(Loan::declaration);
        let loans: String =
            declarations.chain(lent.into_iter().flatten().map(|it| it.definition())).collect();
        let text = [&member.record.text, loans.as_bytes()].concat();
        Ok(contain(|| {
            let origins = Origins::new(unit, &options);
            let others = unit.functions.iter().filter(|it| !draft.regions.contains_key(&it.name));
            let own = search_all(unit, &origins, others, &options)?;
            let gained = draft.regions.values().flatten().cloned();
            let sites = draft.regions.keys().flat_map(|name| draft.sites[name].clone());
            let loops = Found {
                regions: gained.clone().chain(own.regions.clone()).collect(),
                sites: sites.chain(own.sites).collect(),
            };
            let mut regions = own.regions;
            regions.extend(statements::schedule(unit, &origins, &options, &loops).regions);
            regions.iter_mut().for_each(|region| self.merged.adopt(at, region));
            regions.extend(gained);
            let recursions = Recursions::found(&text, unit, &options, |_| true);
            recursions.displace(unit, &mut regions, &mut []);
            // The regions may hold code of a file that mixes types.
            let options =
                Options { strict_aliasing: self.shared.strict_aliasing, ..options.clone() };
            let c =
                parac_emit::rewrite(&text, &self.merged.unit.files, &regions, &options, compiler);
            Ok(recursions.apply(&text, Some(c), &options).unwrap_or_default())
        })?)
    }
}
