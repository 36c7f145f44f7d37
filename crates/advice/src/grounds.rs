//! The code outside a place on which the truth of a fact about it rests. It is found by its words,
//! and goes into a [fingerprint](crate::fingerprint).

use crate::fingerprint::fingerprint;
use crate::{Fact, File, Spot};
use parac_front::is_identifier;
use parac_ir::layout::{Layout, Parts};
use parac_ir::markup::Routine;
use std::collections::BTreeSet;

type Words<'a> = Vec<&'a str>;
type Names<'a> = BTreeSet<&'a str>;

impl<'a> File<'a> {
    pub(crate) fn grounds(&self, Spot { subject, bytes }: &Spot, fact: &'a Fact) -> String {
        let routine = self.markup.routine_at(bytes.start);
        let alike = self.places_like(routine, *subject, &self.fingerprint(bytes)).len().to_string();
        let mut grounds = match fact {
            Fact::Pure(name) => self.definition(name),
            Fact::Apart(..) => {
                let named = fact.names().into_iter().flat_map(|it| it.split(['.', '-', '>']));
                self.code_about(routine, named.collect(), Reach::Pointer)
            }
            Fact::Distinct(array) => {
                let own = self.lasting_words(bytes);
                let mut callees = self.callees(&own, routine);
                let pairs = callees.iter().chain([&own]).flat_map(|it| it.windows(2));
                let subscripted = pairs.filter(|it| it[1] == "[").map(|it| it[0]);
                let indexes = subscripted.filter(|it| is_identifier(it) && it != array).collect();
                callees.extend(self.code_about(routine, indexes, Reach::Elements));
                callees
            }
            _ => Vec::new(),
        };
        // Functions may move.
        grounds.sort();
        fingerprint([&alike[..]].into_iter().chain(grounds.into_iter().flatten()))
    }

    /// A function with its callees, or else the parameters of its first declaration.
    fn definition(&self, name: &str) -> Vec<Words<'a>> {
        if let Some(routine) = self.markup.routines.iter().find(|it| it.name == name) {
            let reached = self.effects.reach(&routine.bytes);
            return reached.iter().map(|it| self.lasting_words(&it.bytes)).collect();
        }
        let first =
            self.tokens.after(0).find(|it| it.0 == name && self.tokens.next(it.1.end) == "(");
        let parameters = first.map(|(_, at)| at.end..self.tokens.group_end(at.end));
        parameters.iter().map(|it| self.lasting_words(it)).collect()
    }

    /// The definitions of the functions that some code names, but for one.
    fn callees(&self, code: &[&str], but: &Routine) -> Vec<Words<'a>> {
        let is_named = |it: &&Routine| it.name != but.name && code.contains(&&it.name[..]);
        let named = self.markup.routines.iter().filter(is_named);
        named.flat_map(|it| self.definition(&it.name)).collect()
    }

    /// The calls of a function, and what may change the given arrays or those passed to it.
    fn code_about(&self, function: &Routine, mut names: Names<'a>, reach: Reach) -> Vec<Words<'a>> {
        let routines = self.markup.routines.iter();
        let functions = Vec::from_iter(routines.map(|it| self.lasting_words(&it.bytes)));
        let calls = functions.iter().flat_map(|it| simple_statements(it));
        let calls = calls.filter(|it| it.contains(&&function.name[..]));
        let mut grounds = Vec::from_iter(calls.map(<[_]>::to_vec));

        let arrays =
            self.markup.variables.iter().filter(|it| !matches!(it.layout.parts, Parts::Scalar(_)));
        let (reals, others): (Vec<_>, Vec<_>) = arrays.partition(|it| holds_reals(&it.layout));
        let [reals, others] =
            [reals, others].map(|all| BTreeSet::from_iter(all.into_iter().map(|it| &it.name[..])));
        let passed = grounds.iter().flatten();
        names.extend(passed.filter(|&it| reals.contains(it) || others.contains(it)));
        names.retain(|it| reach == Reach::Pointer || others.contains(it) || !reals.contains(it));

        let mut initialized = names.clone();
        for words in &functions {
            let body = words.splitn(2, |it| *it == "{").nth(1).unwrap_or_default();
            for statement in whole_statements(body).filter(|it| reach.changes(it, &names)) {
                let is_input = |it: &&str| {
                    is_identifier(it) && !Reach::Pointer.changes(statement, &[*it].into())
                };
                let inputs = statement.iter().copied().filter(is_input).collect();
                let sources =
                    simple_statements(body).filter(|it| Reach::Pointer.changes(it, &inputs));
                grounds.extend(sources.chain([statement]).map(<[_]>::to_vec));
                grounds.extend(self.callees(statement, function));
                initialized.extend(inputs);
            }
        }
        let outside = self.outside_functions();
        let initializers = outside.split(|it| *it == ";").filter(|it| it.contains(&"="));
        let initializers = initializers.filter(|it| Reach::Elements.changes(it, &initialized));
        grounds.extend(initializers.map(<[_]>::to_vec));
        grounds
    }

    fn outside_functions(&self) -> Words<'a> {
        let mut functions = Vec::from_iter(self.markup.routines.iter().map(|it| &it.bytes));
        functions.sort_by_key(|it| it.start);
        let starts = [0].into_iter().chain(functions.iter().map(|it| it.end));
        let ends = functions.iter().map(|it| it.start).chain([u32::MAX]);
        starts.zip(ends).flat_map(|(start, end)| self.lasting_words(&(start..end))).collect()
    }
}

fn simple_statements<'w, 'a>(words: &'w [&'a str]) -> impl Iterator<Item = &'w [&'a str]> {
    words.split(|word| matches!(*word, ";" | "{" | "}"))
}

/// The outermost ones, each with all that it holds.
fn whole_statements<'w, 'a>(mut words: &'w [&'a str]) -> impl Iterator<Item = &'w [&'a str]> {
    std::iter::from_fn(move || {
        let (first, mut depth) = (*words.first()?, 0);
        let is_last = |pair: &[&str]| {
            depth +=
                i32::from(matches!(pair[0], "(" | "{")) - i32::from(matches!(pair[0], ")" | "}"));
            let goes_on = pair[1] == "else" || pair[1] == "while" && first == "do";
            depth == 0 && matches!(pair[0], ";" | "}") && !goes_on
        };
        let length = words.windows(2).position(is_last).map_or(words.len(), |it| it + 1);
        words.split_off(..length)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Pointer,
    Elements,
}

impl Reach {
    fn changes(self, code: &[&str], names: &Names) -> bool {
        let is_changed = |at: usize| self.may_change(&code[..at], &code[at + 1..]);
        (0..code.len()).any(|at| names.contains(code[at]) && is_changed(at))
    }

    /// Judges by the words around a name.
    fn may_change(self, before: &[&str], after: &[&str]) -> bool {
        let rest = if self == Self::Elements { after_selectors(after) } else { after };
        let is_whole = rest.len() == after.len();
        // `&p[1]` leaves the pointer `p` as it is.
        let is_operand = after_selectors(rest).len() == rest.len();
        let is_handed_on = match before {
            [.., "&", "&"] => false,
            [.., "&"] | [.., "+", "+"] | [.., "-", "-"] => is_operand,
            _ => false,
        };
        is_handed_on
            || self == Self::Elements && is_whole
            || match rest {
                ["=", "=", ..] => false,
                ["=", ..] | ["+", "+", ..] | ["-", "-", ..] => true,
                ["<", "<", "=", ..] | [">", ">", "=", ..] => true,
                [operator, "=", ..] => "+-*/%&|^".contains(operator),
                _ => false,
            }
    }
}

/// What follows any subscripts and members.
fn after_selectors<'w, 'a>(words: &'w [&'a str]) -> &'w [&'a str] {
    match words {
        [".", _, rest @ ..] | ["-", ">", _, rest @ ..] => after_selectors(rest),
        ["[", ..] => {
            let mut depth = 0;
            let closes = |it: &&str| {
                depth += i32::from(*it == "[") - i32::from(*it == "]");
                depth == 0
            };
            words.iter().position(closes).map_or(&[], |at| after_selectors(&words[at + 1..]))
        }
        _ => words,
    }
}

fn holds_reals(layout: &Layout) -> bool {
    match &layout.parts {
        Parts::Scalar(scalar) => scalar.is_float(),
        Parts::Pointer(inner) | Parts::Array(inner) => holds_reals(inner),
        _ => false,
    }
}
