//! Takes the answers in `parac.toml` along into PARAC, since they hold only for the C file.
//!
//! ```c
//! for (…) y[at[i]] = x[i];      =>      #pragma parac distinct y
//!                                       parallel_for (…) y[at[i]] = x[i];
//! ```

use crate::source::name_of;
use crate::{Edit, Place, Program};
use std::collections::BTreeSet;

const ANSWERS: [&str; 8] =
    ["reject", "serial", "apart", "distinct", "pure", "reorder", "in_place", "no_goals"];

pub fn pragmas(program: &Program, places: &[Place]) -> Vec<Edit> {
    let source = &program.source;
    let written = source.directives.iter().filter(|it| name_of(it) == "pragma");
    let written = BTreeSet::from_iter(written.map(|it| source.line_of(it[0].bytes.start)));
    let is_replaced = |at: &usize| {
        let mut edits = places.iter().flat_map(Place::edits);
        edits.any(|it| it.bytes.start < *at && *at < it.bytes.end)
    };
    let edit = |offset: u32, text: &str| {
        let (_, next) = program.tokens.after(offset).next()?;
        let line = program.line_of(next.start);
        // One that the file has itself stands on a line of its own.
        let is_written = written.contains(&program.line_of(offset))
            && source.text[source.line(program.line_of(offset))]
                .trim_ascii()
                .ends_with(text.as_bytes());
        (program.is_own(next.start) && program.has_true_lines() && !is_written).then_some(())?;
        let first_on_line =
            || source.tokens_in(source.line(line)).first().filter(|it| it.depth == 0);
        let at = program.locate(next.start).or_else(first_on_line)?.bytes.start;
        let newline = format!("\n{}", source.indentation(at));
        let start = if source.starts_line(at) { "" } else { &newline };
        Some(at).filter(|it| !is_replaced(it))?;
        Some(Edit::insert(at, format!("{start}#pragma {text}{newline}")))
    };
    let said = program.tokens.pragmas.iter();
    let said =
        said.filter(|it| matches!(it.words[..], ["parac", word, ..] if ANSWERS.contains(&word)));
    said.filter_map(|it| edit(it.offset, it.text.trim())).collect()
}
