//! The places that the dialogue can propose, and how each is shown.

use std::fmt::Write;
use std::num::NonZero;
use std::{fs, iter, thread};

use anyhow::Result;
use bstr::ByteSlice;
use parac_advice::answers::Answer;
use parac_advice::profile::Measured;
use parac_advice::{Fact, HOT_SHARE, Place};
use parac_ir::{Obstacle, Verdict};
use parac_translate::Target;

use super::with_file;
use crate::language;
use crate::report::{self, Report};
use crate::session::Session;
use crate::source::{Language, Source};

const SHOWN_LINES: usize = 12;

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
    pub verdict: Verdict,
    pub facts: Vec<Fact>,
    pub measured: Option<Measured>,
    /// Of the profiled run. None if the profile does not cover its function.
    share: Option<f64>,
    /// Its lines as the translator writes them.
    preview: Option<Vec<u8>>,
}

impl Survey {
    pub fn new(session: &Session, source: &Source) -> Result<Self> {
        let text = session.preprocess_plainly(source)?;
        let (places, current, advised) = with_file(session, &text, |file| {
            let current = session.saved.current(source, file);
            let advised = file.with_pragmas(&current.facts, &current.measured);
            (file.places(), current, advised)
        })?;
        let (compiled, report) = session.analyze_and_report(&advised)?;
        let mut previews = match source.language {
            Language::C => language::with_program(session, source, |program| {
                let places =
                    program.places(Target::Parac).into_iter().filter(|it| !it.edits().is_empty());
                places.map(|it| (program.preview(&it), it)).collect()
            })?,
            _ => Vec::new(),
        };
        let (mut sites, profile) = (compiled.sites, &current.measured);
        let proposal = |place: Place| {
            let is_here = |file: &str, line| file == place.file && line == *place.lines.start();
            let site = sites.remove(sites.iter().position(|it| is_here(&it.file, it.line))?);
            let preview = previews.iter().position(|it| is_here(&it.1.file, it.1.line));
            let facts =
                current.facts.iter().filter(|it| it.0 == place.bytes.start).map(|it| it.1.clone());
            let measured = profile.loops.iter().find(|it| it.start == place.bytes.start).cloned();
            let is_covered = profile.seconds > 0.0 && !profile.changed.contains(&place.function);
            Some(Proposal {
                verdict: site.verdict,
                facts: facts.collect(),
                share: is_covered
                    .then(|| measured.as_ref().map_or(0.0, |it| it.seconds / profile.seconds)),
                measured,
                preview: preview.map(|at| previews.remove(at).0),
                place,
            })
        };
        let proposals = places.into_iter().filter_map(proposal).collect();
        Ok(Self { source: source.clone(), text, proposals, outdated: current.outdated, report })
    }
}

/// The hottest of these, or rather the highest of them in the call tree that leads to it.
pub fn topmost<'a>(open: &[(usize, &'a Proposal)]) -> Option<(usize, &'a Proposal)> {
    let above = |&(at, it): &(usize, &Proposal)| {
        open.iter().copied().find(|&(own, other)| {
            let (inner, outer) = (&it.place, &other.place);
            own == at && outer.bytes != inner.bytes && outer.bytes.contains(&inner.bytes.start)
                || outer.callees.contains(&inner.function)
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
            *own == at && above.place.bytes.contains(&it.place.bytes.start)
                || above.verdict.is_parallel() && above.place.callees.contains(&it.place.function)
        })
    };
    let mut open: Vec<_> = all().filter(|(at, it)| it.is_open() && !is_below(*at, it)).collect();
    open.sort_by_cached_key(|(_, Proposal { place, share, .. })| {
        let rank = estimated
            .iter()
            .position(|it| it.file == place.file && it.line == *place.lines.start());
        (std::cmp::Reverse(share.map(|it| (it * 1e6) as u64)), rank)
    });
    open
}

impl Proposal {
    fn is_open(&self) -> bool {
        !self.facts.iter().any(Fact::is_decision)
            && self.share.is_none_or(|it| it > HOT_SHARE)
            && !matches!(
                self.verdict,
                Verdict::Serial(Obstacle::TooLittleWork | Obstacle::WrittenOut)
            )
    }

    pub fn is_rewritten(&self) -> bool {
        !matches!(self.verdict, Verdict::Serial(_))
    }

    /// The fact that would remove what is in the way.
    fn remedies(&self) -> Vec<Fact> {
        let (Verdict::Serial(obstacle) | Verdict::InOrder(obstacle, _)) = &self.verdict else {
            return Vec::new();
        };
        let mut obstacle = obstacle;
        while let Obstacle::Call { cause: Some(cause), .. } = obstacle
            && matches!(**cause, Obstacle::Call { .. })
        {
            obstacle = cause;
        }
        let said = match obstacle {
            Obstacle::MayOverlap { name, other, .. } => format!("apart {name} {other}"),
            Obstacle::Call { callee, .. } => format!("pure {callee}"),
            Obstacle::Dependence { name, .. } if self.source().contains_str(format!("{name}[")) => {
                format!("distinct {name}")
            }
            Obstacle::Dependence { name, .. } if accumulates(&self.source(), name) => {
                "reorder".into()
            }
            _ => String::new(),
        };
        Fact::parse(&said).into_iter().filter(|it| !self.facts.contains(it)).collect()
    }

    fn source(&self) -> Vec<u8> {
        let (text, lines) = (fs::read(&self.place.file).unwrap_or_default(), &self.place.lines);
        let own = text.lines_with_terminator().zip(1..).filter(|it| lines.contains(&it.1));
        own.flat_map(|it| it.0).copied().collect()
    }

    fn gain(&self) -> String {
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        match self.share {
            Some(share) => {
                let gain = 1.0 / (1.0 - share + share / threads as f64);
                format!(
                    "it takes {:.0}% of the run, so {threads} threads give the program up to {gain:.1}x",
                    100.0 * share
                )
            }
            None => format!(
                "up to {threads}x on this loop; `parac profile` would measure its share of the run"
            ),
        }
    }

    pub fn show(&self) -> String {
        let (Place { file, lines, function, .. }, source) = (&self.place, self.source());
        let mut text =
            format!("\n{file}:{} in {function}\n{}", lines.start(), quote(&source, SHOWN_LINES));
        let mut say =
            |label: &str, what: &dyn std::fmt::Display| writeln!(text, "{label}: {what}").ok();
        match &self.verdict {
            Verdict::Serial(obstacle) => say("In the way", obstacle),
            verdict => say("parac gives it", verdict),
        };
        for fact in &self.facts {
            say("You said", &fact.meaning());
        }
        if let Some(watched) = self.measured.as_ref().and_then(|it| it.watched.as_ref()) {
            say("In the profile", watched);
        }
        say("Expected gain", &self.gain());
        let marked = source
            .find_iter("for")
            .find(|&at| source[at + 3..].trim_ascii_start().starts_with(b"("));
        match (&self.preview, marked) {
            (Some(preview), _) => {
                text += &format!("As PARAC:\n{}", quote(preview, 2 * SHOWN_LINES))
            }
            (None, Some(at)) if self.verdict.is_parallel() || !self.remedies().is_empty() => {
                let sketch = [&source[..at], b"parallel_", &source[at..]].concat();
                text += &format!("As PARAC, in outline:\n{}", quote(&sketch, SHOWN_LINES));
            }
            _ => {}
        }
        let accept = self.is_rewritten().then_some(Fact::Accept);
        for fact in accept.into_iter().chain(self.remedies()).chain([Fact::Reject, Fact::Serial]) {
            text += &format!("  {:<18} {}\n", fact.to_string(), fact.meaning());
        }
        text
    }
}

/// Whether the text adds to a variable, or multiplies it, in one of the usual spellings.
fn accumulates(source: &[u8], name: &str) -> bool {
    let text = Vec::from_iter(source.iter().copied().filter(|it| !it.is_ascii_whitespace()));
    let spellings =
        |op| [format!("{name}{op}="), format!("{name}={name}{op}"), format!("{op}{name};")];
    ['+', '-', '*'].into_iter().flat_map(spellings).any(|it| text.contains_str(it))
}

fn quote(source: &[u8], most: usize) -> String {
    let lines = source.lines().map(|it| format!("  | {}\n", it.to_str_lossy()));
    lines.take(most).chain((source.lines().count() > most).then(|| "  | ...\n".into())).collect()
}
