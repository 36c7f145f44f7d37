//! The loops that answers are about, and the pragmas that carry the answers into a build.
//!
//! ```c
//! for (…) y[at[i]] = x[i];      =>      #pragma parac distinct y
//!                                       for (…) y[at[i]] = x[i];
//! ```

use crate::answers::Answer;
use crate::profile::Measurements;
use crate::{Edits, Fact, File};
use parac_ir::markup::{Bytes, SourceLoop};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// A loop with this share of a run is worth more effort, and a question.
pub const HOT_SHARE: f64 = 0.02;
/// The cost model's cycles, on the kind of core that its figures are for.
const CYCLES_PER_SECOND: f64 = 3e9;

#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub lines: RangeInclusive<u32>,
    pub function: String,
    /// In the preprocessed text.
    pub bytes: Bytes,
    /// The functions that it may lead to.
    pub callees: BTreeSet<String>,
}

/// Why an answer is not applied.
#[derive(Debug, thiserror::Error)]
pub enum Outdated {
    #[error("the loop has changed, or is gone")]
    Loop,
    #[error("code that it depends on has changed")]
    Grounds,
}

impl File<'_> {
    pub fn places(&self) -> Vec<Place> {
        let place = |it: &SourceLoop| {
            let keyword = self.token(it.bytes.start).start;
            Place {
                file: self.name_at(keyword),
                lines: self.line(keyword)..=self.line(it.bytes.end),
                function: self.markup.routine_at(keyword).name.clone(),
                bytes: it.bytes.clone(),
                callees: self.effects.calls_from(&it.bytes).map(|it| it.name.clone()).collect(),
            }
        };
        self.loops_in(&(0..u32::MAX)).map(place).collect()
    }

    /// None if the fact names something that the loop does not use.
    pub fn answer(&self, file: String, place: &Place, fact: Fact) -> Option<Answer> {
        let source = self.loops_in(&place.bytes).next()?;
        let reached = self.effects.reach(&place.bytes);
        let words: BTreeSet<_> =
            reached.iter().flat_map(|it| self.tokens.words(it.bytes.clone())).collect();
        let mut parts = fact.names().into_iter().flat_map(|it| it.split(['.', '-', '>']));
        parts.all(|it| it.is_empty() || words.contains(it)).then_some(())?;
        let print = self.fingerprint(&source.bytes);
        let alike = self.loops_like(self.markup.routine_at(source.bytes.start), &print);
        let nth = alike.iter().position(|it| it.bytes == source.bytes)?;
        let (function, line, grounds) =
            (place.function.clone(), *place.lines.start(), self.grounds(source, &fact));
        Some(Answer { file, function, line, fact, print, nth, grounds })
    }

    /// Where its loop starts now.
    pub fn find(&self, answer: &Answer) -> Result<u32, Outdated> {
        let routine = self.markup.routines.iter().find(|it| it.name == answer.function);
        let alike = self.loops_like(routine.ok_or(Outdated::Loop)?, &answer.print);
        let source = alike.get(answer.nth).ok_or(Outdated::Loop)?;
        (self.grounds(source, &answer.fact) == answer.grounds)
            .then_some(source.bytes.start)
            .ok_or(Outdated::Grounds)
    }

    /// The text with a pragma for each fact, given by where its loop starts, and for what was measured.
    pub fn with_pragmas(&self, facts: &[(u32, Fact)], measured: &Measurements) -> Vec<u8> {
        let mut pragmas = BTreeMap::<_, Vec<_>>::new();
        for (start, fact) in facts.iter().filter(|it| it.1 != Fact::Accept) {
            pragmas.entry(*start).or_default().push(fact.to_string());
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
