//! Where the parts of a loop stand in the user's file.

use crate::place::{Candidate, Refusal};
use crate::source::name_of;
use crate::{Edit, Program};
use std::ops::Range;

pub const IN_MACRO: &str = "a macro makes it, or has it as an argument; write the loop out";

pub struct LoopText {
    pub keyword: Range<usize>,
    pub test: Range<usize>,
    /// The end of the header's `)`.
    pub header_end: usize,
    /// None if a macro or a directive hides it.
    end: Option<usize>,
    /// That of its first line, and what the file adds for each level.
    pub indentation: String,
    pub level: String,
}

impl LoopText {
    pub fn of(program: &Program, candidate: &Candidate) -> Result<Self, Refusal> {
        let (source, bytes) = (&program.source, candidate.bytes());
        let (_, keyword) = program.tokens.after(bytes.start).next().ok_or(IN_MACRO)?;
        if !program.is_own(keyword.start) {
            return Err("it is in a header".into());
        } else if !program.has_true_lines() {
            return Err("the file renumbers its lines, or includes itself".into());
        }
        let keyword = program.locate(keyword.start).ok_or(IN_MACRO)?.bytes.clone();
        let after = source.tokens_in(keyword.end..source.text.len());
        let close = after.iter().position(|it| it.word == ")" && it.depth == 1);
        let header =
            close.map(|at| &after[..=at]).filter(|it| it[0].word == "(").ok_or(IN_MACRO)?;
        let header_end = header[header.len() - 1].bytes.end;
        let semicolons: Vec<_> =
            header.iter().filter(|it| it.word == ";" && it.depth == 1).collect();
        let ([first, second], []) =
            (&semicolons[..], source.directives_in(keyword.end..header_end))
        else {
            return Err(IN_MACRO.into());
        };
        let is_whole = |&end: &usize| {
            let mut open = source.directives_in(keyword.end..end).iter().map(|it| name_of(it));
            let depth = open.try_fold(0_u32, |depth, name| match name {
                "if" | "ifdef" | "ifndef" => Some(depth + 1),
                "else" | "elif" => Some(depth).filter(|&it| it > 0),
                "endif" => depth.checked_sub(1),
                "pragma" => Some(depth),
                _ => None,
            });
            depth == Some(0)
        };
        let end = program.locate_end(bytes.end).filter(|&end| end > header_end).filter(is_whole);
        let indentation = source.indentation(keyword.start);
        let first_statement =
            source.tokens_in(header_end..source.text.len()).iter().find(|it| it.word != "{");
        let deeper =
            first_statement.map(|it| source.indentation(it.bytes.start)).unwrap_or_default();
        let level = deeper
            .strip_prefix(&indentation)
            .filter(|it| !it.is_empty())
            .unwrap_or("    ")
            .to_owned();
        Ok(Self {
            keyword,
            test: first.bytes.end..second.bytes.start,
            header_end,
            end,
            indentation,
            level,
        })
    }

    pub fn end(&self) -> Result<usize, Refusal> {
        Ok(self.end.ok_or("a macro or a directive hides its end")?)
    }

    /// Puts lines before the loop, which goes on with `margin` more than its own indentation.
    pub fn put_before(&self, program: &Program, lines: &[String], margin: &str) -> Edit {
        let newline = format!("\n{}", self.indentation);
        let start = if program.source.starts_line(self.keyword.start) { "" } else { &newline };
        let text = lines.join("\n").replace('\n', &newline);
        Edit::insert(self.keyword.start, format!("{start}{text}{newline}{margin}"))
    }

    /// The edits that open and close braces around the body.
    pub fn braces(&self, margin: &str) -> Result<[Edit; 2], Refusal> {
        let close = format!("\n{}{margin}}}", self.indentation);
        Ok([Edit::insert(self.header_end, " {"), Edit::insert(self.end()?, close)])
    }
}
