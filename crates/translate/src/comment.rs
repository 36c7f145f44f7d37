//! Why a marked loop is safe, in the user's names.

use crate::Program;
use crate::place::Marking;
use parac_ir::clauses::{Gather, Ownership};
use parac_ir::markup::Call;
use std::collections::BTreeSet;

const WIDTH: usize = 100;

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

pub fn reason(program: &Program, marking: &Marking) -> String {
    let (model, variables) = (&marking.independence.model, &marking.independence.variables);
    let word = &marking.candidate.options.word;
    let clauses = variables.clauses(program);
    let written = model.array_ids().filter(|&it| model.is_written(it) && !model.is_scratch(it));
    let mut shared: BTreeSet<_> = written.map(|it| model[it].name.as_str()).collect();
    shared.retain(|name| !clauses.values().any(|it| it.contains(name)));
    let carriers = &marking.independence.carriers;
    let ordered = Vec::from_iter(carriers.iter().map(|it| it.name(program.input.markup)));
    shared.retain(|name| ordered.is_empty() || !ordered.contains(name) && program.has_word(name));
    let mut parts = vec![match shared.is_empty() {
        true if marking.turns.is_some() => "the iterations write no other shared data".to_owned(),
        true => "the iterations write no shared array".to_owned(),
        false => format!("no iteration touches what another writes in {}", list(shared)),
    }];
    if marking.turns.is_some() {
        parts.insert(0, format!("the parts that pass on {} take turns", list(ordered)));
    }
    for (ownership, names) in clauses {
        let names = list(names);
        parts.push(match ownership {
            Ownership::Private => format!("each sets {names} before use"),
            Ownership::KeepLast => format!("each sets {names}, and the last value is kept"),
            Ownership::Reduce(Gather::Min | Gather::Max) => {
                format!("the extreme in {names} is the same in any order")
            }
            Ownership::Reduce(_) if word.reorders_sums => format!("{names} may take any order"),
            Ownership::Reduce(_) | Ownership::Table => {
                format!("the integer arithmetic on {names} is exact in any order")
            }
        });
    }
    if marking.tail.is_some() {
        let names = variables.carried.iter().map(|&it| program.input.markup[it].name.as_str());
        parts.push(format!("the updates of {} keep their serial order", list(names)));
    }
    let test = match (marking.guard.spans.is_empty(), marking.guard.is_for_safety) {
        (false, _) => " The test rules out arrays that overlap.",
        (true, true) => " The test rules out values for which that fails.",
        (true, false) => "",
    };
    let is_vouched = |it: &Call| program.input.unit.vouched.contains_key(&it.name);
    let rests_on_word =
        word.has_facts() || program.effects.calls_from(marking.candidate.bytes()).any(is_vouched);
    let grounds = if rests_on_word { ", on your word in parac.toml" } else { "" };
    format!("Parallel{grounds}: {}.{test}", parts.join("; "))
}

/// A C comment, on lines that fit after some indentation.
pub fn of(text: &str, indentation: &str) -> String {
    let text = text.replace("*/", "* /").replace("/*", "/ *");
    let width = WIDTH.saturating_sub(indentation.len() + 6).max(WIDTH / 2);
    let options = textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    format!("/* {} */", textwrap::wrap(&text, options).join("\n   "))
}

/// Puts terms on as few lines as fit, with `between` between any two and `continuation` after it at a break.
pub fn filled(terms: &[String], between: &str, continuation: &str) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for term in terms {
        if !text.is_empty() {
            let breaks = column + term.len() > WIDTH * 3 / 4;
            text += &format!("{between}{}", if breaks { continuation } else { " " });
            column = if breaks { 0 } else { column + between.len() + 1 };
        }
        text += term;
        column += term.len();
    }
    text
}
