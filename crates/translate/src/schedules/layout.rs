//! Where the statements of a schedule stand in the user's file.
//!
//! A declaration comes apart, since its name must outlast the block that does its work:
//!
//! ```c
//! const double a = f(n);      =>      double a;  …  a = f(n);
//! ```

use super::failures::ASSERT;
use crate::Program;
use crate::place::Refusal;
use bstr::ByteSlice;
use parac_front::Tokens;
use parac_ir::outline::{Mobility, SourceStatement};
use parac_rules::statements::StatementSchedule;
use std::ops::Range;

const IN_MACRO: &str = "a macro, a directive or a header holds a part of the statements";

pub struct Layout {
    pub bytes: Range<usize>,
    /// One for each step.
    pub pieces: Vec<Piece>,
    pub indentation: String,
    pub level: String,
}

pub struct Piece {
    /// Those before it. One that ends its line goes with its work.
    pub comments: Option<Range<usize>>,
    /// Without its `;`.
    pub declaration: Option<Range<usize>>,
    pub work: Option<Range<usize>>,
}

/// Its bytes in the source, if it is written out there.
pub fn locate(program: &Program, statement: &SourceStatement) -> Result<Range<usize>, Refusal> {
    let span = statement.span;
    let start = program
        .locate(span.start)
        .filter(|_| program.is_own(span.start) && program.has_true_lines());
    let bytes = start.zip(program.locate_end(span.end)).map(|(start, end)| start.bytes.start..end);
    Ok(bytes
        .filter(|it| !it.is_empty())
        .or_else(|| assertion(program, statement))
        .ok_or(IN_MACRO)?)
}

/// An `assert` that has its line to itself.
fn assertion(program: &Program, statement: &SourceStatement) -> Option<Range<usize>> {
    let span = statement.span;
    let is_assertion = statement.parts.is_empty()
        && statement.calls.iter().any(|it| it.0 == ASSERT)
        && program.is_own(span.start)
        && program.has_true_lines();
    let [first, inner @ .., last] = program.source.tokens_in(program.source.line(span.line)) else {
        return None;
    };
    let is_whole = first.word == "assert"
        && (last.word == ";" && last.depth == 0)
        && inner.iter().skip(1).all(|it| it.depth > 0);
    (is_assertion && is_whole).then_some(first.bytes.start..last.bytes.end)
}

impl Layout {
    pub fn of(program: &Program, schedule: &StatementSchedule) -> Result<Self, Refusal> {
        let source = &program.source;
        let start = locate(program, schedule.steps[0].statement)?.start;
        let (mut pieces, mut end) = (Vec::new(), start);
        for statement in schedule.steps.iter().map(|it| it.statement) {
            let bytes = locate(program, statement)?;
            if bytes.start < end || !source.tokens_in(end..bytes.start).is_empty() {
                return Err(IN_MACRO.into());
            }
            let mut earlier = program.tokens.words(schedule.span().start..statement.span.start);
            if earlier.any(|word| statement.introduces().iter().any(|it| it.name == word)) {
                return Err("a declaration among the statements hides a name".into());
            }
            let gap = &source.text[end..bytes.start];
            let comments =
                bytes.start - gap.trim_ascii_start().len()..end + gap.trim_ascii_end().len();
            end = bytes.end;
            let (declaration, mut work) = split(program, statement, bytes)?;
            let rest = source.text[end..source.line(source.line_of(end)).end].trim_ascii_end();
            if let Some(work) = &mut work
                && is_one_comment(rest.trim_ascii_start())
            {
                end += rest.len();
                work.end = end;
            }
            pieces.push(Piece {
                comments: Some(comments).filter(|it| !it.is_empty()),
                declaration,
                work,
            });
        }
        if !source.directives_in(start..end).is_empty() {
            return Err(IN_MACRO.into());
        }
        let indentation = source.indentation(start);
        let level = if indentation.starts_with('\t') { "\t" } else { "    " }.to_owned();
        Ok(Self { bytes: start..end, pieces, indentation, level })
    }
}

fn is_one_comment(text: &[u8]) -> bool {
    match text.strip_prefix(b"/*") {
        Some(rest) => rest.split_once_str("*/").is_some_and(|it| it.1.is_empty()),
        None => text.starts_with(b"//") && !text.ends_with(b"\\"),
    }
}

/// Whether a member of a struct, or a type that one could have, is itself `const`.
pub fn has_const_members(tokens: &Tokens) -> bool {
    let (mut in_record, mut names_record, mut in_typedef) = (Vec::new(), false, false);
    let (mut is_const, mut previous) = (false, "");
    for word in tokens.words(0..u32::MAX) {
        match word {
            ";" | "," | ")" if is_const => return true,
            "struct" | "union" => names_record = true,
            "typedef" => in_typedef = true,
            "const" => is_const = in_typedef || in_record.last() == Some(&true),
            "*" => is_const = false,
            "{" => in_record.push(std::mem::take(&mut names_record) && previous != ")"),
            "}" => _ = in_record.pop(),
            ";" => (names_record, in_typedef) = (false, false),
            _ => {}
        }
        previous = word;
    }
    false
}

type Halves = (Option<Range<usize>>, Option<Range<usize>>);

fn split(
    program: &Program,
    statement: &SourceStatement,
    bytes: Range<usize>,
) -> Result<Halves, Refusal> {
    let words = || program.tokens.words(statement.span.start..statement.span.end);
    match statement.introduces() {
        [] => Ok((None, Some(bytes))),
        all if all.iter().all(|it| !it.has_initializer) => {
            Ok((Some(bytes.start..bytes.end - 1), None))
        }
        [only] if !words().any(|it| matches!(it, "{" | "__auto_type")) => {
            let mut variables = program.input.markup.variables.iter();
            if program.has_const_members
                && variables.any(|it| it.declared.start == only.at && !it.class.is_scalar())
            {
                return Err("a struct that they declare may have a `const` member".into());
            }
            let name = &program.locate(only.at).ok_or(IN_MACRO)?.bytes;
            let tokens = program.source.tokens_in(bytes.clone());
            let is_plain = tokens.windows(2).any(|it| it[0].bytes == *name && it[1].word == "=");
            let first = tokens.get(usize::from(statement.mobility == Mobility::WithoutConst));
            let first = first.filter(|_| is_plain).ok_or(IN_MACRO)?;
            Ok((Some(first.bytes.start..name.end), Some(name.start..bytes.end)))
        }
        _ => Err("a declaration among the statements has braces or several variables".into()),
    }
}
