//! Joins the lines of each statement, in either form.
//!
//! A statement's text has no blanks, comments or capitals, and its strings are empty. Fixed form
//! gives blanks no meaning, and a valid free-form statement reads the same without them.

use crate::{Form, Source, Wanted};
use bstr::ByteSlice;
use std::sync::Arc;

const DEEPEST_INCLUDE: usize = 32;
pub const LABEL_COLUMNS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u32,
}

/// Where a statement of the main text begins or ends: with a line, or at a semicolon in it.
#[derive(Clone, Debug)]
pub struct Edge {
    pub index: usize,
    pub place: Place,
    pub semicolon: Option<Semicolon>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Semicolon {
    pub offset: usize,
    /// It differs from the offset after a tab in fixed form.
    pub columns_before: usize,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub label: Option<u32>,
    pub text: String,
    pub place: Place,
    /// None in an included file.
    pub first: Option<Edge>,
    pub last: Option<Edge>,
    /// What follows `!$parac` just above it.
    pub directive: Option<String>,
}

pub fn physical_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).lines()
}

/// None if an included file is missing.
pub fn statements(source: &Source) -> Option<Vec<Statement>> {
    let mut reader = Reader { source, done: Vec::new(), quote: None, directive: None };
    reader.file(source.name, source.text, 0)?;
    reader.done.retain(|it| !it.text.is_empty());
    Some(reader.done)
}

struct Reader<'a> {
    source: &'a Source<'a>,
    done: Vec<Statement>,
    /// That of the string that is open.
    quote: Option<u8>,
    directive: Option<String>,
}

/// A line that is no comment.
struct Code<'a> {
    label: &'a [u8],
    continues: bool,
    text: &'a [u8],
    /// What stands before the text.
    bytes_before: usize,
    columns_before: usize,
}

impl Reader<'_> {
    fn file(&mut self, name: &str, text: &[u8], depth: usize) -> Option<()> {
        let (mut place, mut is_open) = (Place { file: name.into(), line: 0 }, false);
        let mut hint = None;
        for (index, line) in physical_lines(text).enumerate() {
            place.line += 1;
            if line.starts_with(b"#") {
                place = marked(line).unwrap_or(place);
                continue;
            }
            if let Some(name) = included(line) {
                let text = (self.source.read)(Wanted::Include(name))?;
                (depth < DEEPEST_INCLUDE).then(|| self.file(name, &text, depth + 1))??;
                continue;
            }
            let code = match self.source.form {
                Form::Free => free(line, is_open),
                Form::Fixed { columns } => fixed(line, columns),
            };
            let edge = (depth == 0).then(|| Edge { index, place: place.clone(), semicolon: None });
            let Some(code) = code else {
                self.comment(line);
                hint = hint.or(edge.filter(|_| is_loop_hint(line)));
                continue;
            };
            if !code.continues {
                let has_label = line.trim_ascii().first().is_some_and(u8::is_ascii_digit);
                // A label could not move in front of a hint.
                let first = hint.take().map_or(edge.clone(), |it| (!has_label).then_some(it));
                self.begin(code.label, &place, first);
            }
            is_open = self.append(&code, &place, edge)?;
        }
        Some(())
    }

    fn comment(&mut self, line: &[u8]) {
        let text = line.trim_ascii().get(1..).unwrap_or_default().to_ascii_lowercase();
        if let Some(words) = text.strip_prefix(b"$parac") {
            let words = words.split_once_str("!").map_or(words, |it| it.0);
            let words = words.to_str_lossy().replace([' ', '\t', '&'], "");
            self.directive.get_or_insert_default().push_str(&words);
        }
    }

    fn begin(&mut self, label: &[u8], place: &Place, first: Option<Edge>) {
        let label = label.replace(" ", "").to_str().ok().and_then(|it| it.parse().ok());
        let (text, place, directive) = (String::new(), place.clone(), self.directive.take());
        self.quote = None;
        self.done.push(Statement { label, text, place, first, last: None, directive });
    }

    /// Tells whether the line ends in `&`.
    fn append(&mut self, code: &Code, place: &Place, edge: Option<Edge>) -> Option<bool> {
        let text = code.text;
        let is_free = self.source.form == Form::Free;
        let is_blank = |rest: &[u8]| rest.trim_ascii().first().is_none_or(|&it| it == b'!');
        for (at, &byte) in text.iter().enumerate() {
            let (own, rest) = (self.done.last_mut()?, &text[at + 1..]);
            match (self.quote, byte) {
                (Some(_), b'&') if is_free && rest.trim_ascii().is_empty() => return Some(true),
                (Some(quote), _) => self.quote = (byte != quote).then_some(quote),
                (None, b'&') if is_free && is_blank(rest) => return Some(true),
                (None, b'!') => break,
                (None, b';') if is_blank(rest) => {}
                (None, b';') => {
                    let (offset, columns_before) =
                        (code.bytes_before + at, code.columns_before + at);
                    let semicolon = Some(Semicolon { offset, columns_before });
                    let cut = edge.clone().map(|it| Edge { semicolon, ..it });
                    own.last = cut.clone();
                    self.begin(b"", place, cut);
                }
                (None, b'\'' | b'"') => {
                    own.text += "''";
                    self.quote = Some(byte);
                }
                (None, _) if byte.is_ascii_whitespace() => {}
                (None, _) if byte.is_ascii_digit() && own.text.is_empty() => {
                    let digit = u32::from(byte - b'0');
                    own.label = Some(own.label.unwrap_or(0).checked_mul(10)? + digit);
                }
                (None, _) if byte.is_ascii() => own.text.push(byte.to_ascii_lowercase().into()),
                (None, _) => own.text.push('?'),
            }
        }
        self.done.last_mut()?.last = edge;
        Some(false)
    }
}

/// Whether it is a directive of gfortran's, which nothing may part from its loop.
fn is_loop_hint(comment: &[u8]) -> bool {
    let text = comment.trim_ascii().get(1..).unwrap_or_default().to_ascii_lowercase();
    let words = text.strip_prefix(b"gcc$").unwrap_or_default().trim_ascii();
    ["unroll", "ivdep", "vector", "novector"].iter().any(|it| words.starts_with_str(it))
}

fn free(line: &[u8], continues: bool) -> Option<Code<'_>> {
    let trimmed = line.trim_ascii_start();
    trimmed.first().filter(|&&it| it != b'!')?;
    let text = trimmed.strip_prefix(b"&").unwrap_or(line);
    let before = line.len() - text.len();
    Some(Code { label: b"", continues, text, bytes_before: before, columns_before: before })
}

fn fixed(line: &[u8], columns: usize) -> Option<Code<'_>> {
    let room = columns.saturating_sub(LABEL_COLUMNS + 1);
    let (label, mark, text) = match line.iter().take(LABEL_COLUMNS + 1).position(|&it| it == b'\t')
    {
        Some(tab) => match &line[tab + 1..] {
            [mark @ b'1'..=b'9', text @ ..] => (&line[..tab], *mark, text),
            text => (&line[..tab], b' ', text),
        },
        None => {
            let (label, rest) = line.split_at(line.len().min(LABEL_COLUMNS));
            (label, *rest.first()?, &rest[1..])
        }
    };
    let (bytes_before, columns_before) = (line.len() - text.len(), LABEL_COLUMNS + 1);
    let (text, continues) = (&text[..text.len().min(room)], !b" 0".contains(&mark));
    let is_comment = label.iter().any(|it| !it.is_ascii_digit() && *it != b' ')
        || !continues
            && label.trim_ascii().is_empty()
            && text.trim_ascii().first().is_none_or(|&it| it == b'!');
    (!is_comment).then_some(Code { label, continues, text, bytes_before, columns_before })
}

/// The place before the one that `# 12 "a.F"` gives to the next line.
fn marked(line: &[u8]) -> Option<Place> {
    let (number, rest) = line[1..].trim_ascii().split_once_str(" ")?;
    let file = rest.strip_prefix(b"\"")?.rsplit_once_str("\"")?.0.replace("\\\\", "\\");
    let line = number.to_str().ok()?.parse::<u32>().ok()?.saturating_sub(1);
    Some(Place { file: file.replace("\\\"", "\"").to_str_lossy().into(), line })
}

fn included(line: &[u8]) -> Option<&str> {
    let open = line.find_byteset("'\"")?;
    line[..open].trim_ascii().replace(" ", "").eq_ignore_ascii_case(b"include").then_some(())?;
    line[open + 1..].split_once_str(&line[open..=open])?.0.to_str().ok()
}

/// The line marker, for C or Fortran, that puts the next line here.
pub fn marker(Place { file, line }: &Place) -> String {
    let file = file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
    format!("# {line} \"{file}\"\n")
}
