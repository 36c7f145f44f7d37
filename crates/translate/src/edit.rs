//! Changes to the user's file, and the text that comes of them.

use crate::source::Source;
use bstr::ByteSlice;
use std::collections::BTreeSet;
use std::ops::Range;

/// Puts some parts in the place of some bytes of the source.
#[derive(Clone, Debug)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub enum Part {
    /// Its lines end in `\n`, whatever the file's do.
    Text(String),
    /// Bytes of the source, as they are there.
    Copy(Range<usize>),
}

impl Edit {
    pub fn replace(bytes: Range<usize>, text: impl Into<String>) -> Self {
        Self { bytes, parts: vec![Part::Text(text.into())] }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }
}

/// The starts of the lines after the first in a range that can take more indentation.
fn later_lines<'s>(
    source: &'s Source,
    bytes: &Range<usize>,
) -> impl Iterator<Item = usize> + use<'s> {
    let lines =
        (source.line_of(bytes.start) + 1..=source.line_of(bytes.end)).map(|it| source.line(it));
    let has_text = |line: &Range<usize>| !source.text[line.clone()].trim_ascii().is_empty();
    lines.filter(has_text).map(|it| it.start).filter(|&it| !source.is_continuation(it))
}

/// Moves those lines to the right.
pub fn indent(source: &Source, bytes: &Range<usize>, by: &str) -> Vec<Edit> {
    later_lines(source, bytes).map(|start| Edit::insert(start, by)).collect()
}

/// The same for a copy of them.
pub fn indented_copy(source: &Source, bytes: &Range<usize>, by: &str) -> Vec<Part> {
    let (mut parts, mut from) = (Vec::new(), bytes.start);
    for start in later_lines(source, bytes) {
        parts.extend([Part::Copy(from..start), Part::Text(by.into())]);
        from = start;
    }
    parts.push(Part::Copy(from..bytes.end));
    parts
}

/// The lines of the source whose number or file the program shows, as `assert` does.
pub struct Numbering<'a> {
    pub lines: BTreeSet<u32>,
    pub quoted_file: &'a [u8],
}

pub struct Output<'a> {
    source: &'a Source<'a>,
    numbering: Option<Numbering<'a>>,
    /// The number that the compiler gives to the line being written.
    line: Option<u32>,
    text: Vec<u8>,
}

impl<'a> Output<'a> {
    pub fn new(source: &'a Source<'a>, numbering: Option<Numbering<'a>>) -> Self {
        Self { source, numbering, line: None, text: Vec::new() }
    }

    /// Edits at one offset keep their order.
    pub fn apply(mut self, bytes: Range<usize>, mut edits: Vec<&Edit>) -> Vec<u8> {
        edits.sort_by_key(|it| (it.bytes.start, it.bytes.end));
        let mut position = bytes.start;
        for edit in edits {
            self.copy(position..edit.bytes.start);
            for part in &edit.parts {
                match part {
                    Part::Text(text) => {
                        self.put(text.replace('\n', self.source.newline()).as_bytes())
                    }
                    Part::Copy(bytes) => self.copy(bytes.clone()),
                }
            }
            position = edit.bytes.end;
        }
        self.copy(position..bytes.end);
        self.text
    }

    fn put(&mut self, text: &[u8]) {
        self.line = self.line.map(|line| line + text.find_iter("\n").count() as u32);
        self.text.extend(text);
    }

    /// A `#line` goes at the start of a line where it can, and only before a number that shows.
    fn copy(&mut self, bytes: Range<usize>) {
        let source = self.source;
        let (first, last) = (source.line_of(bytes.start), source.line_of(bytes.end));
        let shown = self
            .numbering
            .as_ref()
            .and_then(|it| Some((*it.lines.range(first..=last).next()?, it.quoted_file)));
        let is_blank = source.text[bytes.clone()].trim_ascii().is_empty();
        let Some((shown, file)) = shown.filter(|_| !is_blank && self.line != Some(first)) else {
            return self.put(&source.text[bytes]);
        };
        let before = bytes.start..source.line(shown).end.min(bytes.end);
        // Past a directive, the text may be left out.
        let directive = source.directives_in(before.clone()).first().map(|it| it[0].bytes.start);
        let tokens = source.tokens_in(before.start..directive.unwrap_or(before.end)).iter();
        let mut starts =
            tokens.filter(|it| it.depth == 0).map(|it| it.bytes.start).chain(directive);
        let at = starts.find(|&it| source.starts_line(it)).unwrap_or(bytes.start);
        self.put(&source.text[bytes.start..at]);
        let (line, newline) = (source.line_of(at), source.newline().as_bytes());
        let start = self.text.rfind_byte(b'\n').map_or(0, |at| at + 1);
        let indentation = match self.text[start..].trim_ascii().is_empty() {
            true => self.text.split_off(start),
            false => {
                self.text.extend(newline);
                Vec::new()
            }
        };
        self.text
            .extend([format!("#line {line} ").as_bytes(), file, newline, &indentation].concat());
        self.line = Some(line);
        self.put(&source.text[at..bytes.end]);
    }
}
