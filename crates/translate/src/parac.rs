//! Marks a loop in PARAC.
//!
//! ```c
//! for (i = 0; i < n; i++)     =>    parallel_for (i = 0; i < n; i++) only_if (n >= 900) private(j)
//! ```

use crate::place::{Marking, Refusal};
use crate::turns::blocks;
use crate::{Edit, Program, comment};
use parac_front::is_identifier;

pub fn edits(program: &Program, marking: &Marking, reason: &str) -> Result<Vec<Edit>, Refusal> {
    let Marking { candidate, independence, tail, turns, guard, text } = marking;
    if let Some(name) = program.uses("feenableexcept") {
        return Err(Refusal::Skipped(format!(
            "the file calls `{name}`, and the first trap must come first"
        )));
    }
    let mut clauses = Vec::new();
    for (ownership, names) in independence.variables.clauses(program) {
        let operator =
            ownership.gather().map(|it| format!("{}: ", it.symbol())).unwrap_or_default();
        clauses.push(format!(" {}({operator}{})", ownership.keyword(), names.join(", ")));
    }
    let margin = format!("\n{}{}{}", text.indentation, text.level, text.level);
    if let Some(test) = guard.text(&format!("{margin}         ")) {
        let is_short = test.len() + clauses.concat().len() < 40;
        clauses.push(format!("{}only_if ({test})", if is_short { " " } else { &margin }));
    }
    let mut edits = vec![
        text.put_before(program, &[comment::of(reason, &text.indentation)], ""),
        Edit::replace(text.keyword.clone(), "parallel_for"),
        Edit::insert(text.header_end, clauses.concat()),
    ];
    let first = program.tokens.next(candidate.marked.body.start);
    let needs_braces = first != "{"
        && (tail.is_some() || turns.is_some() || !clauses.is_empty() && !is_identifier(first));
    let mut braces = needs_braces.then(|| text.braces("")).transpose()?.into_iter().flatten();
    edits.extend(braces.next());
    edits.extend(tail.iter().flat_map(|it| it.wrap(program, "", ["in_order {", "}"], &text.level)));
    if let Some(turns) = turns {
        edits.extend(blocks::edits(program, turns)?);
    }
    edits.extend(braces);
    Ok(edits)
}
