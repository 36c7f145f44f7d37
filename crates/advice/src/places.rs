//! The places that answers are about, and the pragmas that carry the answers into a build.
//!
//! ```c
//! for (…) y[at[i]] = x[i];      =>      #pragma parac distinct y
//!                                       for (…) y[at[i]] = x[i];
//! ```

use crate::answers::Answer;
use crate::profile::Measurements;
use crate::{Edits, Fact, File};
use parac_ir::markup::{Bytes, Routine};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// A loop with this share of a run is worth more effort, and a question.
pub const HOT_SHARE: f64 = 0.02;
/// The cost model's cycles, on the kind of core that its figures are for.
const CYCLES_PER_SECOND: f64 = 3e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Loop,
    /// This many neighbours in one block.
    Statements(usize),
    /// The calls by which a function comes back to itself.
    Recursion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    pub subject: Subject,
    /// In the preprocessed text.
    pub bytes: Bytes,
}

#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub lines: RangeInclusive<u32>,
    pub function: String,
    pub spot: Spot,
    /// The functions that it may lead to.
    pub callees: BTreeSet<String>,
}

/// Why an answer is not applied.
#[derive(Debug, thiserror::Error)]
pub enum Outdated {
    #[error("the {} changed, or is gone", match .0 {
        Subject::Loop => "loop has",
        Subject::Statements(_) => "run of statements has",
        Subject::Recursion => "function has",
    })]
    Place(Subject),
    #[error("code that it depends on has changed")]
    Grounds,
}

impl Subject {
    /// Also its key in `parac.toml`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Loop => "loop",
            Self::Statements(_) => "statements",
            Self::Recursion => "recursion",
        }
    }
}

impl File<'_> {
    /// Its lines start with the first token after `start`.
    fn place(&self, start: u32, spot: Spot) -> Place {
        let first = self.token(start).start;
        Place {
            file: self.name_at(first),
            lines: self.line(first)..=self.line(spot.bytes.end),
            function: self.markup.routine_at(first).name.clone(),
            callees: self.effects.calls_from(&spot.bytes).map(|it| it.name.clone()).collect(),
            spot,
        }
    }

    /// The loops, and then the functions whose calls may lead back to them.
    pub fn places(&self) -> Vec<Place> {
        let spot = |subject, bytes: &Bytes| Spot { subject, bytes: bytes.clone() };
        let loops = self.loops_in(&(0..u32::MAX));
        let loops = loops.map(|it| self.place(it.bytes.start, spot(Subject::Loop, &it.bytes)));
        let recurses =
            |it: &&Routine| self.effects.calls_from(&it.body).any(|call| call.name == it.name);
        let recursions = self.markup.routines.iter().filter(recurses);
        let recursions =
            recursions.map(|it| self.place(it.bytes.start, spot(Subject::Recursion, &it.body)));
        loops.chain(recursions).collect()
    }

    /// The neighbours from the one that starts on the first of these lines to that on the last.
    pub fn statements(&self, function: &str, lines: RangeInclusive<u32>) -> Option<Place> {
        self.blocks_of(function).find_map(|block| {
            let first = block.iter().position(|it| it.span.line == *lines.start())?;
            let last = block.iter().rposition(|it| it.span.line == *lines.end());
            let last = last.filter(|&it| it > first)?;
            let bytes = block[first].span.start..block[last].span.end;
            let subject = Subject::Statements(last + 1 - first);
            Some(self.place(bytes.start, Spot { subject, bytes }))
        })
    }

    /// None if the fact names something that the place does not use.
    pub fn answer(&self, file: String, place: &Place, fact: Fact) -> Option<Answer> {
        let Spot { subject, ref bytes } = place.spot;
        let reached = self.effects.reach(bytes);
        let words: BTreeSet<_> =
            reached.iter().flat_map(|it| self.tokens.words(it.bytes.clone())).collect();
        let mut parts = fact.names().into_iter().flat_map(|it| it.split(['.', '-', '>']));
        parts.all(|it| it.is_empty() || words.contains(it)).then_some(())?;
        let print = self.fingerprint(bytes);
        let alike = self.places_like(self.markup.routine_at(bytes.start), subject, &print);
        let nth = alike.iter().position(|it| it == bytes)?;
        let (function, line, grounds) =
            (place.function.clone(), *place.lines.start(), self.grounds(&place.spot, &fact));
        Some(Answer { file, function, line, fact, subject, print, nth, grounds })
    }

    /// Where its place is now.
    pub fn find(&self, answer: &Answer) -> Result<Spot, Outdated> {
        let subject = answer.subject;
        let routine = self.markup.routines.iter().find(|it| it.name == answer.function);
        let alike = routine.map(|it| self.places_like(it, subject, &answer.print));
        let bytes = alike.and_then(|it| it.into_iter().nth(answer.nth));
        let spot = Spot { subject, bytes: bytes.ok_or(Outdated::Place(subject))? };
        let is_same = self.grounds(&spot, &answer.fact) == answer.grounds;
        is_same.then_some(spot).ok_or(Outdated::Grounds)
    }

    /// Each with the offset that it goes at.
    fn pragmas_of(&self, Spot { subject, bytes }: &Spot, fact: &Fact) -> Vec<(u32, String)> {
        let mut pragmas = match subject {
            Subject::Loop => return vec![(bytes.start, fact.to_string())],
            Subject::Statements(count) => {
                let mut blocks = self.blocks_of(&self.markup.routine_at(bytes.start).name);
                let run = blocks.find_map(|block| {
                    block.get(block.iter().position(|it| it.span.start == bytes.start)?..)
                });
                let run = run.into_iter().flatten().take(*count);
                run.map(|it| (it.span.start, "in_place".to_owned())).collect()
            }
            Subject::Recursion => vec![(bytes.start + 1, "no_goals".to_owned())],
        };
        let inside = self.loops_in(bytes).filter(|_| *fact == Fact::Serial);
        pragmas.extend(inside.map(|it| (it.bytes.start, fact.to_string())));
        pragmas
    }

    /// The text with pragmas for each fact, and for what was measured.
    pub fn with_pragmas(&self, facts: &[(Spot, Fact)], measured: &Measurements) -> Vec<u8> {
        let mut pragmas = BTreeMap::<_, Vec<_>>::new();
        let said = facts.iter().filter(|it| it.1 != Fact::Accept);
        for (start, text) in said.flat_map(|(spot, fact)| self.pragmas_of(spot, fact)) {
            pragmas.entry(start).or_default().push(text);
        }
        let mut callees = BTreeMap::<_, (f64, u64)>::new();
        for call in &measured.calls {
            let sum = callees.entry(&call.callee[..]).or_default();
            *sum = (sum.0 + call.seconds, sum.1.saturating_add(call.entries));
        }
        callees.retain(|_, it| it.0 >= HOT_SHARE * measured.seconds && it.1 > 0);
        for it in measured.loops.iter().filter(|it| it.entries > 0) {
            let own = pragmas.entry(it.start).or_default();
            own.push(format!("trips {}", it.trips.div_ceil(it.entries).max(1)));
            let is_hot = it.seconds > HOT_SHARE * measured.seconds;
            let Some(source) = self.loops_in(&(it.start..u32::MAX)).next().filter(|_| is_hot)
            else {
                continue;
            };
            own.push("hot".into());
            for name in
                BTreeSet::from_iter(self.effects.calls_from(&source.bytes).map(|it| &it.name[..]))
            {
                let cycles = callees.get(name).map(|it| it.0 * CYCLES_PER_SECOND / it.1 as f64);
                own.extend(cycles.map(|cycles| format!("cycles {name} {cycles:.0}")));
            }
        }
        let mut edits = Edits::default();
        for (start, lines) in pragmas {
            let lines: String = lines.iter().map(|it| format!("\n#pragma parac {it}")).collect();
            edits.insert(start, [lines.into_bytes(), self.resumption(start)].concat());
        }
        edits.apply(self.text)
    }
}
