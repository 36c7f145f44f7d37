//! Writes a loop whose parts take turns in OpenMP. A turn for each iteration would cost more than
//! the iteration, so each part runs for a whole batch, and saves its values for the next part.
//!
//! ```c
//! for (i…) {                    #pragma omp parallel for ordered(2)
//!     x = step(x);              for (turn…) for (part…)
//!     y[i] = heavy(x);    =>        if (part == 0) { sink; for (i…) { x = step(x); saved_x[…] = x; } source; }
//! }                                 else for (i…) { double x = saved_x[…]; y[i] = heavy(x); }
//! ```

use super::{Part, Turns, names};
use crate::edit::indented_copy;
use crate::lines::Lines;
use crate::openmp::{LARGEST_BATCH, data_clauses};
use crate::place::{Marking, Refusal};
use crate::{Edit, Part as Text, Program, comment};
use parac_emit::scalar_type;
use parac_ir::layout::Parts;
use parac_ir::markup::Direction;
use std::ops::Range;

const NOT_PLAIN: &str =
    "its parts must take turns, and it does not count up by one from a plain start";
/// The least number of batches, if there are as many iterations.
const BATCHES: u32 = 256;

/// A value between two parts, and the array that holds it for a batch.
struct Saved {
    name: String,
    ty: &'static str,
    array: String,
    /// The parts that declare it, those that must fetch it for that, and those that save it.
    declared: Vec<usize>,
    saved: Vec<usize>,
}

pub fn edits(
    program: &Program,
    marking: &Marking,
    turns: &Turns,
    reason: &str,
) -> Result<Vec<Edit>, Refusal> {
    let Marking { candidate, guard, text, independence, .. } = marking;
    let (source, whole) = (&program.source, text.keyword.start..text.end()?);
    let counter = &program.input.markup[candidate.counting.counter];
    let (Parts::Scalar(scalar), Some([from, bound, test])) =
        (&counter.layout.parts, header(program, marking))
    else {
        return Err(NOT_PLAIN.into());
    };
    let (i, ty, saved) = (&counter.name, scalar_type(*scalar), saved(program, turns));
    if independence.variables.keeps_counter {
        return Err("its parts must take turns, and its counter is read after it".into());
    }
    let [start, span, batch, turn, part, first] =
        ["start", "span", "batch", "turn", "part", "first"].map(|it| program.fresh(it));

    let mut lines = Lines::at(source, whole.start);
    lines.level.clone_from(&text.level);
    lines.push(comment::of(reason, &text.indentation));
    lines.push(guard.text("\n    ").map_or("{".into(), |it| format!("if ({it}) {{")));
    lines.push(format!("const {ty} {start} = {from};"));
    lines.push(format!("const long {span} = (long)({bound}) - (long){start};"));
    lines.push(format!(
        "const long {batch} = {span} < {} ? {span} / {BATCHES} + 1 : {LARGEST_BATCH};",
        BATCHES as usize * LARGEST_BATCH
    ));
    saved.iter().for_each(|it| lines.push(format!("{} {}[{LARGEST_BATCH}];", it.ty, it.array)));
    let mut clauses = vec!["#pragma omp parallel for ordered(2) schedule(dynamic)".to_owned()];
    clauses.extend(data_clauses(program, marking));
    clauses.extend(saved.iter().map(|it| format!("private({})", it.array)));
    lines.push(comment::filled(&clauses, "", &format!(" \\\n{}", text.level)));
    lines.push(format!("for (long {turn} = 0; {turn} <= {span} / {batch}; {turn}++)"));
    lines.push(format!("for (int {part} = 0; {part} < {}; {part}++) {{", turns.parts.len()));
    lines.push(format!("const {ty} {first} = {start} + {turn} * {batch};"));
    let mut parts = Vec::new();
    for (at, own) in turns.parts.iter().enumerate() {
        lines.push(format!("{}if ({part} == {at}) {{", if at == 0 { "" } else { "} else " }));
        if own.takes_turns {
            lines.push(format!("#pragma omp ordered depend(sink: {turn} - 1, {part})"));
        }
        lines.push(format!(
            "for ({ty} {i} = {first}; (long)({i} - {first}) < {batch} && {test}; {i}++) {{"
        ));
        for it in saved.iter().filter(|it| it.declared.contains(&at)) {
            let is_saved = it.saved.iter().any(|&earlier| earlier < at);
            let value =
                if is_saved { format!(" = {}[{i} - {first}]", it.array) } else { String::new() };
            lines.push(format!("{} {}{value};", it.ty, it.name));
        }
        // Without an `else`, nothing else keeps the comments around the parts.
        let comments =
            |gap: Range<usize>| (!guard.is_needed()).then(|| comments_in(program, gap)).flatten();
        let previous = at.checked_sub(1).map_or(text.header_end, |it| turns.parts[it].source.end);
        comments(previous..own.source.start).into_iter().for_each(|it| lines.push(it));
        parts.extend(statements(program, own, &mut lines));
        if at + 1 == turns.parts.len() {
            comments(own.source.end..whole.end).into_iter().for_each(|it| lines.push(it));
        }
        for it in saved.iter().filter(|it| it.saved.contains(&at)) {
            lines.push(format!("{}[{i} - {first}] = {};", it.array, it.name));
        }
        lines.push("}");
        if own.takes_turns {
            lines.push("#pragma omp ordered depend(source)");
        }
    }
    lines.push("}");
    lines.push("}");
    if !guard.is_needed() {
        lines.push("}");
        parts.push(Text::Text(lines.text()));
        return Ok(vec![Edit { bytes: whole, parts }]);
    }
    lines.push("} else {");
    let original = lines.around(source, &whole);
    Ok([Edit { bytes: whole.start..whole.start, parts }].into_iter().chain(original).collect())
}

/// The counter's first value, its bound and the test, if it counts up by one.
fn header(program: &Program, marking: &Marking) -> Option<[String; 3]> {
    let counting = marking.candidate.counting;
    let rises = counting.direction == Direction::Up && counting.comparison.starts_with('<');
    (rises && counting.step.as_ref().is_none_or(|it| program.effects.words(it) == "1"))
        .then_some(())?;
    let init = program.effects.words(&counting.init);
    let from = init.split_once('=')?.1.trim().trim_end_matches(';').to_owned();
    let test = str::from_utf8(&program.source.text[marking.text.test.clone()]).ok()?.trim();
    let texts = [from, program.effects.words(&counting.bound), test.to_owned()];
    let is_plain = texts.iter().all(|it| !it.contains('\n') && !it.contains("//"));
    (is_plain && !texts[0].contains(',')).then_some(texts)
}

fn saved(program: &Program, turns: &Turns) -> Vec<Saved> {
    let (markup, parts) = (program.input.markup, &turns.parts);
    let array = |name: &str| program.fresh(&format!("saved_{name}"));
    let mut all = Vec::new();
    for value in &turns.values {
        let variable = &markup[value.variable];
        let declares = |at: &usize| parts[*at].bytes.contains(&variable.declared.start);
        let uses = |at: &usize| declares(at) || names(program, &parts[*at].bytes, value.variable);
        let Some(first) = value.home(program, parts).or((0..parts.len()).find(uses)) else {
            continue;
        };
        let declared = Vec::from_iter((first + 1..parts.len()).filter(uses));
        let sets = |at: &usize| match value.is_carried {
            true => *at == first,
            false => program.effects.changed_in(&parts[*at].bytes).contains(&value.variable),
        };
        let saved = (first..declared.last().copied().unwrap_or(first)).filter(sets).collect();
        let name = variable.name.clone();
        all.push(Saved { array: array(&name), name, ty: value.ty, declared, saved });
    }
    for (at, cut) in
        parts.iter().enumerate().filter_map(|(at, it)| Some((at, it.operand.as_ref()?)))
    {
        let (name, ty) = (cut.term.clone(), cut.ty);
        all.push(Saved { array: array(&name), name, ty, declared: vec![at + 1], saved: vec![at] });
    }
    all
}

/// Those between two statements, or between one and the body's brace.
fn comments_in(program: &Program, gap: Range<usize>) -> Option<String> {
    let mut text = program.source.text[gap.clone()].to_vec();
    for token in program.source.tokens_in(gap.clone()) {
        text[token.bytes.start - gap.start..token.bytes.end - gap.start].fill(b' ');
    }
    let text = String::from_utf8_lossy(text.trim_ascii()).replace('\r', "");
    // A brace at the end of a line would move the margin.
    Some(if text.ends_with('{') { text + " " } else { text }).filter(|it| !it.is_empty())
}

/// The lines so far, and then the user's text of a part.
fn statements(program: &Program, part: &Part, lines: &mut Lines) -> Vec<Text> {
    let source = &program.source;
    let margin = lines.margin();
    let deeper = margin.strip_prefix(&source.indentation(part.source.start)).unwrap_or_default();
    let copy = |bytes: Range<usize>| indented_copy(source, &bytes, deeper);
    lines.push(part.update.as_ref().map_or("", |it| &it.update));
    let mut text = vec![Text::Text(lines.take())];
    match &part.operand {
        None => text.extend(copy(part.source.clone())),
        Some(cut) => {
            text.extend(copy(part.source.start..cut.head.start));
            text.push(Text::Text(cut.declaration.clone()));
            text.extend(copy(cut.head.end..part.source.end));
        }
    }
    lines.push("");
    text
}
