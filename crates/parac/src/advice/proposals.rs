//! The places that the dialogue can propose, and their order.

use std::cmp::Reverse;
use std::iter;

use anyhow::Result;
use parac_advice::answers::Answer;
use parac_advice::profile::{Measured, Measurements};
use parac_advice::{Fact, File, HOT_SHARE, Place, Subject};
use parac_ir::markup::encloses;
use parac_ir::{Obstacle, Placement, Site, Verdict, Word};
use parac_translate::{Kind, Target};

use super::with_file;
use crate::report::{self, Report, Times};
use crate::session::Session;
use crate::source::{Language, Source};
use crate::{fortran, language};

/// One source under the answers so far.
pub struct Survey {
    pub source: Source,
    /// Preprocessed, without the answers.
    pub text: Vec<u8>,
    pub proposals: Vec<Proposal>,
    pub outdated: Vec<Answer>,
    report: Report,
}

pub struct Proposal {
    pub place: Place,
    /// For a schedule, that of its first statement.
    pub verdict: Verdict,
    pub facts: Vec<Fact>,
    pub measured: Option<Measured>,
    pub(super) steps: Vec<Step>,
    /// Of the profiled run. None if the profile does not cover its function.
    pub(super) share: Option<f64>,
    /// Its lines as the translator writes them.
    pub(super) preview: Option<Vec<u8>>,
}

/// One statement of a schedule.
pub(super) struct Step {
    pub line: u32,
    pub placement: Placement,
    /// Of the run, measured or else estimated.
    pub share: f64,
}

impl Survey {
    pub fn new(session: &Session, source: &Source) -> Result<Self> {
        let text = session.preprocess_plainly(source)?;
        let (current, advised) = with_file(session, &text, |file| {
            let current = session.saved.current(source, file);
            let advised = file.with_pragmas(&current.facts, &current.measured);
            (current, advised)
        })?;
        let (compiled, report) = session.analyze_and_report(&advised)?;
        let mut previews = match source.language {
            Language::C => previews(session, source, &compiled.sites)?,
            _ => Vec::new(),
        };
        let mut proposals = with_file(session, &text, |file| {
            let (steps, others) =
                compiled.sites.into_iter().partition(|it| placement(it).is_some());
            let mut all = schedules(file, steps, &report, &current.measured);
            all.extend(loops_and_recursions(file, others));
            all
        })?;
        if fortran::is_source(&source.input) {
            proposals.retain_mut(|it| fortran::sketch::is_lifted(&mut it.place, &text));
        }
        for it in &mut proposals {
            let facts = current.facts.iter().filter(|fact| fact.0 == it.place.spot);
            it.facts = facts.map(|it| it.1.clone()).collect();
            it.measure(&current.measured);
            let preview = previews.iter().position(|preview| preview.shows(&it.place));
            it.preview = preview.map(|at| previews.remove(at).text);
        }
        Ok(Self { source: source.clone(), text, proposals, outdated: current.outdated, report })
    }
}

fn placement(site: &Site) -> Option<&Placement> {
    match &site.verdict {
        Verdict::Scheduled(placement) => Some(placement),
        _ => None,
    }
}

fn schedules(
    file: &File,
    steps: Vec<Site>,
    report: &Report,
    profile: &Measurements,
) -> Vec<Proposal> {
    let times = Times(Vec::from_iter((profile.seconds > 0.0).then(|| profile.clone())));
    let ranked = report::with_shares(std::slice::from_ref(report), &times);
    let step = |site: &Site| {
        let mut own = ranked.iter().rev();
        let own = own.find(|it| (&it.place.file, it.place.line) == (&site.file, site.line));
        let (line, share) = (site.line, own.map_or(0.0, |it| it.share));
        Some(Step { line, placement: placement(site)?.clone(), share })
    };
    let goes_on = |one: &Site, next: &Site| {
        one.function == next.function && !placement(next).is_some_and(|it| it.is_first)
    };
    let proposal = |sites: &[Site]| {
        let place = file.statements(&sites[0].function, sites[0].line..=sites.last()?.line)?;
        let steps = sites.iter().filter_map(step).collect();
        Some(Proposal { steps, ..Proposal::new(place, sites[0].verdict.clone()) })
    };
    steps.chunk_by(goes_on).filter_map(proposal).collect()
}

/// The sites of recursive calls come after those of the loops.
fn loops_and_recursions(file: &File, mut sites: Vec<Site>) -> Vec<Proposal> {
    let proposal = |place: Place| {
        let at = match place.spot.subject {
            Subject::Recursion => sites.iter().rposition(|it| it.function == place.function),
            _ => {
                sites.iter().position(|it| it.file == place.file && it.line == *place.lines.start())
            }
        };
        Some(Proposal::new(place, sites.remove(at?).verdict))
    };
    file.places().into_iter().filter_map(proposal).collect()
}

struct Preview {
    place: parac_translate::Place,
    text: Vec<u8>,
}

fn previews(session: &Session, source: &Source, sites: &[Site]) -> Result<Vec<Preview>> {
    language::with_program(session, source, sites, |program| {
        let marked = program.places(Target::Parac).into_iter().filter(|it| it.is_marked());
        marked.map(|place| Preview { text: program.preview(&place), place }).collect()
    })
}

impl Preview {
    fn shows(&self, place: &Place) -> bool {
        let (own, lines) = (&self.place, &place.lines);
        own.file == place.file
            && match place.spot.subject {
                Subject::Loop => own.kind == Kind::Loop && own.line == *lines.start(),
                // A schedule's starts with the declarations that become common.
                Subject::Statements(_) => {
                    own.kind == Kind::Statements && own.last_line == *lines.end()
                }
                Subject::Recursion => own.kind == Kind::Recursion && own.function == place.function,
            }
    }
}

/// The hottest of these, or rather the highest of them in the call tree that leads to it.
pub fn topmost<'a>(open: &[(usize, &'a Proposal)]) -> Option<(usize, &'a Proposal)> {
    let above = |&(at, it): &(usize, &Proposal)| {
        open.iter().copied().find(|&(own, other)| {
            let (inner, outer) = (&it.place, &other.place);
            own == at && outer.spot != inner.spot && encloses(&outer.spot.bytes, &inner.spot.bytes)
                || outer.callees.contains(&inner.function)
                    && outer.function != inner.function
                    && !inner.callees.contains(&outer.function)
        })
    };
    iter::successors(open.first().copied(), above).take(open.len()).last()
}

/// What is still to be decided, hottest first, each with the number of its survey.
pub fn open(surveys: &[Survey]) -> Vec<(usize, &Proposal)> {
    let reports: Vec<_> = surveys.iter().map(|it| it.report.clone()).collect();
    let estimated = report::hottest_first(&reports);
    let all = || {
        surveys.iter().enumerate().flat_map(|(at, it)| it.proposals.iter().map(move |it| (at, it)))
    };
    let settled: Vec<_> = all()
        .filter(|it| it.1.facts.iter().any(|it| matches!(it, Fact::Accept | Fact::Serial)))
        .collect();
    let is_below = |at: usize, it: &Proposal| {
        settled.iter().any(|(own, above)| {
            *own == at && encloses(&above.place.spot.bytes, &it.place.spot.bytes)
                || above.verdict.is_parallel() && above.place.callees.contains(&it.place.function)
        })
    };
    let mut open: Vec<_> = all().filter(|(at, it)| it.is_open() && !is_below(*at, it)).collect();
    open.sort_by_cached_key(|(_, Proposal { place, share, verdict, .. })| {
        let rank = estimated
            .iter()
            .position(|it| it.file == place.file && it.line == *place.lines.start());
        // The cost model has no figure for a recursion. One that branches is seldom light.
        let rank = rank.unwrap_or(if verdict.is_parallel() { 0 } else { usize::MAX });
        (Reverse(share.map(|it| (it * 1e6) as u64)), rank)
    });
    open
}

impl Proposal {
    fn new(place: Place, verdict: Verdict) -> Self {
        let (facts, measured, steps, share, preview) = Default::default();
        Self { place, verdict, facts, measured, steps, share, preview }
    }

    fn measure(&mut self, profile: &Measurements) {
        let Place { spot, function, .. } = &self.place;
        let seconds = match spot.subject {
            Subject::Loop => {
                self.measured =
                    profile.loops.iter().find(|it| it.start == spot.bytes.start).cloned();
                self.measured.as_ref().map_or(0.0, |it| it.seconds)
            }
            Subject::Statements(_) => {
                self.steps.iter().map(|it| it.share).sum::<f64>() * profile.seconds
            }
            Subject::Recursion => {
                let calls = profile.calls.iter().filter(|it| it.callee == *function);
                // Without a call from this file, the profile does not tell.
                let Some(seconds) = calls.map(|it| it.seconds).reduce(|a, b| a + b) else { return };
                seconds
            }
        };
        let is_covered = profile.seconds > 0.0 && !profile.changed.contains(function);
        self.share = is_covered.then(|| (seconds / profile.seconds).min(1.0));
    }

    fn is_open(&self) -> bool {
        let is_settled = match &self.verdict {
            Verdict::Serial(Obstacle::Build(why)) => why == Word::KEPT_SERIAL,
            it => matches!(it, Verdict::Serial(Obstacle::TooLittleWork | Obstacle::WrittenOut)),
        };
        !is_settled
            && !self.facts.iter().any(Fact::is_decision)
            && self.share.is_none_or(|it| it > HOT_SHARE)
    }

    pub fn is_rewritten(&self) -> bool {
        !matches!(self.verdict, Verdict::Serial(_))
    }
}
