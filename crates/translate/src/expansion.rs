//! Writes out the macros that make loops, where one is then marked.
//!
//! ```c
//! EACH(i, n) a[i] = 0;      =>      parallel_for (int i = 0; i < (n); i++) a[i] = 0;
//! ```
//!
//! The expanded source has the same lines, and is preprocessed to the same text. So its loops are
//! searched with the same proofs, and what becomes of their lines is one edit to the original.

use crate::edit::Output;
use crate::{Edit, Place, Program, Verdict};
use bstr::ByteSlice;
use std::collections::BTreeMap;

/// The source, with each line expanded that hides a loop's keyword. None if there is no such line.
pub fn expanded(program: &Program) -> Option<Vec<u8>> {
    let loops = program.input.markup.loops.iter();
    let keywords = loops.filter_map(|it| program.tokens.after(it.bytes.start).next());
    let hidden = keywords
        .map(|it| it.1.start)
        .filter(|&at| program.is_own(at) && program.locate(at).is_none());
    let lines: BTreeMap<_, _> = hidden.map(|at| (program.line_of(at), at)).collect();
    let edits = Vec::from_iter(lines.into_iter().filter_map(|(line, at)| edit(program, line, at)));
    let (source, edits) = (&program.source, Vec::from_iter(&edits));
    (!edits.is_empty() && program.has_true_lines())
        .then(|| Output::new(source, None).apply(0..source.text.len(), edits))
}

/// Replaces the tokens from the first that the preprocessor changes to the last. `offset` lies in
/// what the line became.
fn edit(program: &Program, line: u32, offset: u32) -> Option<Edit> {
    let (source, text) = (&program.source, program.input.preprocessed);
    let start = text[..offset as usize].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let end = start + text[start..].lines().next()?.len();
    let made = program.tokens.after(start as u32).take_while(|it| it.1.start < end as u32);
    let (made, written) = (Vec::from_iter(made), source.tokens_in(source.line(line)));

    let around =
        [program.tokens.before(start as u32).next(), program.tokens.after(end as u32).next()];
    let is_split = |at: u32| program.is_own(at) && program.line_of(at) == line;
    let next = source.tokens_in(source.line(line).end..source.text.len()).first();
    let is_whole = written.first()?.depth == 0
        && next.is_none_or(|it| it.depth == 0 && it.word != "(")
        && !around.into_iter().flatten().any(|it| is_split(it.1.start))
        && !program.shows_number(line..=line)
        && !made.iter().any(|it| program.macros.contains_key(it.0));
    is_whole.then_some(())?;

    let first = written.iter().zip(&made).take_while(|(old, new)| old.word == new.0).count();
    let (written, made) = (&written[first..], &made[first..]);
    let same =
        written.iter().rev().zip(made.iter().rev()).take_while(|(old, new)| old.word == new.0);
    let kept = same.enumerate().filter(|it| it.1.0.depth == 0).last().map_or(0, |it| it.0 + 1);
    let (written, made) = (&written[..written.len() - kept], &made[..made.len() - kept]);
    let expansion =
        text[made.first()?.1.start as usize..made.last()?.1.end as usize].to_str().ok()?;
    let bytes = written.first()?.bytes.start..written.last()?.bytes.end;
    let gap = if source.text.get(bytes.end).is_some_and(|it| b" \t\r\n;".contains(it)) {
        ""
    } else {
        " "
    };
    Some(Edit::replace(bytes, format!("{expansion}{gap}")))
}

/// The verdict that gives the original the lines that a place of the expanded program becomes.
pub fn carried_back(original: &Program, expanded: &Program, place: &Place) -> Option<Verdict> {
    let Verdict::Parallel { reason, edits } = &place.verdict else { return None };
    let last = expanded.source.line_of(edits.iter().map(|it| it.bytes.end).max()?);
    let lines = |it: &Program| it.source.line(place.line).start..it.source.line(last).end;
    (!original.shows_number(place.line..=last)).then_some(())?;
    let new = Output::new(&expanded.source, None).apply(lines(expanded), edits.iter().collect());
    let (bytes, old) = (lines(original), &original.source.text[lines(original)]);
    let margin = original.source.indentation(bytes.start).len();
    let ending = old.len() - old.trim_ascii_end().len();
    let new = new.get(margin..new.len() - ending)?.to_str().ok()?.replace("\r\n", "\n");
    let edits = vec![Edit::replace(bytes.start + margin..bytes.end - ending, new)];
    Some(Verdict::Parallel { reason: reason.clone(), edits })
}
