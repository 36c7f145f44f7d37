//! Recognizes code in a later version of its file.
//!
//! Users keep these numbers in their files, so what goes into one must never change within a
//! version of the formats. Layout, comments and the code's place do not go in.

use crate::{Fact, File, Spot, Subject};
use parac_front::is_identifier;
use parac_ir::layout::{Layout, Parts};
use parac_ir::markup::{Bytes, Routine};
use std::collections::BTreeSet;

/// 64-bit FNV-1a of the words, each followed by a blank.
fn fingerprint<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let bytes = words.into_iter().flat_map(|it| it.bytes().chain([b' ']));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}

impl<'a> File<'a> {
    /// Without what `__FILE__, __LINE__` became.
    fn lasting_words(&self, bytes: &Bytes) -> Vec<&'a str> {
        let mut words = Vec::new();
        for (word, at) in self.tokens.after(bytes.start).take_while(|it| it.1.start < bytes.end) {
            let is_file =
                word.starts_with('"') && word.as_bytes() == self.lines.at(at.start).quoted_file;
            let is_line = words.ends_with(&["__FILE__", ","]) && word.parse::<u32>().is_ok();
            words.push(if is_file {
                "__FILE__"
            } else if is_line {
                "__LINE__"
            } else {
                word
            });
        }
        words
    }

    pub(crate) fn fingerprint(&self, bytes: &Bytes) -> String {
        fingerprint(self.lasting_words(bytes))
    }

    /// The places of a function that have a fingerprint.
    pub(crate) fn places_like(
        &self,
        routine: &Routine,
        subject: Subject,
        print: &str,
    ) -> Vec<Bytes> {
        let mut all = match subject {
            Subject::Loop => self.loops_in(&routine.bytes).map(|it| it.bytes.clone()).collect(),
            Subject::Statements(count) => {
                let runs = self.blocks_of(&routine.name).flat_map(|it| it.windows(count));
                runs.map(|it| it[0].span.start..it[count - 1].span.end).collect()
            }
            Subject::Recursion => vec![routine.body.clone()],
        };
        all.retain(|it| self.fingerprint(it) == print);
        all
    }

    /// Of the code outside a place on which the truth of a fact about it rests.
    pub(crate) fn grounds(&self, Spot { subject, bytes }: &Spot, fact: &'a Fact) -> String {
        let routine = self.markup.routine_at(bytes.start);
        let alike = self.places_like(routine, *subject, &self.fingerprint(bytes)).len().to_string();
        let grounds = match fact {
            Fact::Pure(name) => self.definition(name),
            Fact::Apart(..) => {
                let named = fact.names().into_iter().flat_map(|it| it.split(['.', '-', '>']));
                self.statements_about(routine, named.collect(), Reach::Pointer)
            }
            Fact::Distinct(array) => {
                let words = self.lasting_words(bytes);
                let subscripted = words.windows(2).filter(|it| it[1] == "[").map(|it| it[0]);
                let indexes = subscripted.filter(|it| is_identifier(it) && it != array);
                self.statements_about(routine, indexes.collect(), Reach::Elements)
            }
            _ => Vec::new(),
        };
        fingerprint([&alike[..]].into_iter().chain(grounds))
    }

    /// A function with its callees, or else the parameters of its first declaration.
    fn definition(&self, name: &str) -> Vec<&'a str> {
        if let Some(routine) = self.markup.routines.iter().find(|it| it.name == name) {
            let reached = self.effects.reach(&routine.bytes);
            return reached.iter().flat_map(|it| self.lasting_words(&it.bytes)).collect();
        }
        let first =
            self.tokens.after(0).find(|it| it.0 == name && self.tokens.next(it.1.end) == "(");
        first.map_or(Vec::new(), |(_, at)| {
            self.lasting_words(&(at.end..self.tokens.group_end(at.end)))
        })
    }

    /// The statements that name a function, and those that may change the given arrays or the ones
    /// that are passed to it.
    fn statements_about(
        &self,
        function: &Routine,
        mut names: BTreeSet<&'a str>,
        reach: Reach,
    ) -> Vec<&'a str> {
        let functions: Vec<_> =
            self.markup.routines.iter().map(|it| self.lasting_words(&it.bytes)).collect();
        let statements =
            || functions.iter().flat_map(|it| it.split(|word| matches!(*word, ";" | "{" | "}")));
        let calls = |statement: &[&str]| statement.contains(&&function.name[..]);
        let arrays =
            self.markup.variables.iter().filter(|it| !matches!(it.layout.parts, Parts::Scalar(_)));
        let (reals, others): (Vec<_>, Vec<_>) = arrays.partition(|it| holds_reals(&it.layout));
        let [reals, others] =
            [reals, others].map(|all| BTreeSet::from_iter(all.into_iter().map(|it| &it.name[..])));
        let passed = statements().filter(|it| calls(it)).flatten();
        names.extend(passed.filter(|&it| reals.contains(it) || others.contains(it)));
        names.retain(|it| reach == Reach::Pointer || others.contains(it) || !reals.contains(it));
        let mut grounds = Vec::new();
        for statement in statements() {
            let changes =
                |at: usize| names.contains(statement[at]) && reach.may_change(&statement[at + 1..]);
            let is_changing = (0..statement.len()).any(changes);
            if is_changing || calls(statement) {
                grounds.extend(statement.iter().copied());
            }
            for (routine, words) in
                self.markup.routines.iter().zip(&functions).filter(|_| is_changing)
            {
                let is_callee =
                    routine.name != function.name && statement.contains(&&routine.name[..]);
                grounds.extend(words.iter().filter(|_| is_callee));
            }
        }
        grounds
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Pointer,
    Elements,
}

impl Reach {
    /// Judges by the words after the name.
    fn may_change(self, after: &[&str]) -> bool {
        let mut depth = 0;
        let subscripts = after.iter().take_while(|it| {
            let was_inside = depth > 0;
            depth += i32::from(**it == "[") - i32::from(**it == "]");
            was_inside || depth > 0
        });
        let skipped = if self == Self::Elements { subscripts.count() } else { 0 };
        match after[skipped..] {
            ["=", "=", ..] => false,
            ["=", ..] | ["+", "+", ..] | ["-", "-", ..] => true,
            [operator, "=", ..] => "+-*/%&|^".contains(operator),
            ["," | ")", ..] => self == Self::Elements && skipped == 0,
            _ => false,
        }
    }
}

fn holds_reals(layout: &Layout) -> bool {
    match &layout.parts {
        Parts::Scalar(scalar) => scalar.is_float(),
        Parts::Pointer(inner) | Parts::Array(inner) => holds_reals(inner),
        _ => false,
    }
}
