//! What the user or a profile has said of a loop, and parac has not proved.
//!
//! It travels in the preprocessed text, as lines such as `#pragma parac distinct y` before the loop.

use crate::{Function, LoopText, Span};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Word {
    /// The loop that it is about, once that is the nest at hand.
    pub span: Span,
    /// Neither it nor the loops inside it may be rewritten.
    pub keeps_serial: bool,
    /// Only the loops inside it may.
    pub is_rejected: bool,
    /// An OpenMP pragma or a profile says that the loop is worth more effort.
    pub is_hot: bool,
    pub reorders_sums: bool,
    /// Arrays that share no byte, by their names in messages.
    pub apart: Vec<[String; 2]>,
    /// Arrays of which no two iterations touch the same element.
    pub distinct: Vec<String>,
    /// The measured trips for each time that it starts.
    pub trips: Option<u64>,
    /// The measured cycles for one call of some functions that it reaches.
    pub call_cycles: BTreeMap<String, u64>,
}

impl Function {
    /// Whether the user's word rules out rewriting the statement with this span.
    pub fn keeps_serial(&self, span: Span) -> bool {
        let holds = |outer: Span, inner: Span| (outer.start..outer.end).contains(&inner.start);
        self.loop_texts.iter().any(|(&own, LoopText { word, .. })| {
            (word.keeps_serial || word.is_rejected) && holds(span, own)
                || word.keeps_serial && holds(own, span)
        })
    }
}

impl Word {
    pub const KEPT_SERIAL: &str = "parac.toml keeps it serial, or a loop in its nest";

    /// Takes in what follows `#pragma`.
    pub fn hear(&mut self, pragma: &str) {
        match pragma.split_whitespace().collect::<Vec<_>>()[..] {
            ["omp", ..] => self.is_hot |= pragma.contains("for") || pragma.contains("loop"),
            ["parac", "hot"] => self.is_hot = true,
            ["parac", "serial"] => self.keeps_serial = true,
            ["parac", "reject"] => self.is_rejected = true,
            ["parac", "reorder"] => self.reorders_sums = true,
            ["parac", "apart", one, other] => self.apart.push([one.into(), other.into()]),
            ["parac", "distinct", array] => self.distinct.push(array.into()),
            ["parac", "trips", count] => self.trips = count.parse().ok(),
            ["parac", "cycles", callee, count] => {
                self.call_cycles.extend(count.parse().map(|count| (callee.into(), count)));
            }
            _ => {}
        }
    }

    /// Whether it allows what parac could not prove.
    pub fn has_facts(&self) -> bool {
        self.reorders_sums || !self.apart.is_empty() || !self.distinct.is_empty()
    }

    pub fn has_apart(&self, one: &str, other: &str) -> bool {
        self.apart.iter().any(|pair| *pair == [one, other] || *pair == [other, one])
    }
}
