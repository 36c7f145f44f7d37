//! A preprocessed file, and edits to it that keep every line's number.

use bstr::ByteSlice;
use parac_analysis::processes::Effects;
use parac_front::{Marked, Tokens};
use parac_ir::markup::{Bytes, Markup, SourceLoop, starting_in};
use parac_ir::outline::{Operation, SourceStatement};
use parac_ir::{Lines, Unit};
use std::collections::BTreeSet;

pub struct File<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) unit: &'a Unit,
    pub(crate) markup: &'a Markup,
    pub(crate) tokens: Tokens<'a>,
    pub(crate) lines: Lines<'a>,
    pub(crate) effects: Effects<'a>,
}

impl<'a> File<'a> {
    pub fn new(text: &'a [u8], Marked { unit, markup, .. }: &'a Marked) -> Self {
        let (tokens, lines) = (Tokens::new(text), Lines::new(text));
        Self { text, unit, markup, tokens, lines, effects: Effects::new(markup, text) }
    }

    /// The user's files that the line markers name.
    pub fn names(&self) -> BTreeSet<String> {
        let markers = self.text.lines_with_terminator().filter(|it| it.starts_with(b"# "));
        let is_users =
            |it: &&[u8]| !it.rsplit_str("\"").next().is_some_and(|flags| flags.contains(&b'3'));
        let name = |marker: &[u8]| Lines::new(marker).at(marker.len() as u32).file();
        markers.filter(is_users).map(|it| String::from_utf8_lossy(&name(it)).into_owned()).collect()
    }

    /// The first token at or after an offset.
    pub(crate) fn token(&self, offset: u32) -> Bytes {
        self.tokens.after(offset).next().map_or(offset..offset, |it| it.1)
    }

    pub(crate) fn line(&self, offset: u32) -> u32 {
        self.lines.at(offset).number
    }

    /// What takes up the user's text at an offset, after lines of parac's own.
    pub(crate) fn resumption(&self, offset: u32) -> Vec<u8> {
        let line = self.lines.at(offset);
        [format!("\n# {} ", line.number).as_bytes(), line.quoted_file, b"\n"].concat()
    }

    pub(crate) fn name_at(&self, offset: u32) -> String {
        String::from_utf8_lossy(&self.lines.at(offset).file()).into_owned()
    }

    pub(crate) fn loops_in(&self, bytes: &Bytes) -> impl Iterator<Item = &'a SourceLoop> + use<'a> {
        starting_in(&self.markup.loops, bytes, |it| it.bytes.start)
            .iter()
            .filter(|it| !it.is_goto())
    }

    /// The statements of each of a function's blocks, outer blocks first.
    pub(crate) fn blocks_of(
        &self,
        function: &str,
    ) -> impl Iterator<Item = &'a [SourceStatement]> + use<'a> {
        let all = self.unit.outlines.get(function).into_iter().flat_map(SourceStatement::all);
        all.filter(|it| it.operation == Operation::Block).map(|it| &it.parts[..])
    }

    /// The statement that starts with the first token after an offset.
    pub(crate) fn statement(&self, offset: u32) -> Bytes {
        let first = self.token(offset);
        let governed = || self.statement(self.tokens.group_end(first.end)).end;
        let end = match self.tokens.next(offset) {
            "for" | "while" | "switch" => governed(),
            "if" => match governed() {
                end if self.tokens.next(end) == "else" => self.statement(self.token(end).end).end,
                end => end,
            },
            "do" => self.statement(self.statement(first.end).end).end,
            opening => {
                let (mut depth, closing) = (0, if opening == "{" { "}" } else { ";" });
                let last = self.tokens.after(offset).find(|(word, _)| {
                    depth += i32::from(*word == "{") - i32::from(*word == "}");
                    depth <= 0 && *word == closing
                });
                last.map_or(first.end, |it| it.1.end)
            }
        };
        first.start..end
    }
}

/// Replacements that do not overlap. Insertions at one offset keep the order of their making.
#[derive(Clone, Default)]
pub struct Edits(Vec<(Bytes, Vec<u8>)>);

impl Edits {
    pub(crate) fn replace(&mut self, bytes: Bytes, text: impl Into<Vec<u8>>) {
        self.0.push((bytes, text.into()));
    }

    pub(crate) fn insert(&mut self, offset: u32, text: impl Into<Vec<u8>>) {
        self.replace(offset..offset, text);
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn apply(mut self, text: &[u8]) -> Vec<u8> {
        self.0.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let (mut output, mut copied) = (Vec::new(), 0);
        for (bytes, new) in self.0 {
            output.extend(&text[copied..bytes.start as usize]);
            output.extend(new);
            copied = bytes.end as usize;
        }
        output.extend(&text[copied..]);
        output
    }
}
