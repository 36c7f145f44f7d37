//! Shows diagnostics in the user's own lines.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::{env, fs};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use bstr::ByteSlice;
use parac_ir::markup::Bytes;
use parac_ir::{Diagnostic, Lines};

/// A file has errors. This is all that the user should be shown of it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Rejected(pub String);

/// Prints warnings. If there is an error, all of it goes into the failure.
pub fn tell(preprocessed: &[u8], diagnostics: Vec<Diagnostic>) -> Result<(), Rejected> {
    let has_error = diagnostics.iter().any(Diagnostic::is_error);
    let rejected = reject(preprocessed, diagnostics);
    if has_error {
        return Err(rejected);
    }
    eprint!("{rejected}");
    Ok(())
}

pub fn reject(preprocessed: &[u8], mut diagnostics: Vec<Diagnostic>) -> Rejected {
    diagnostics.sort_by_key(|it| it.place.start);
    let lines = Lines::new(preprocessed);
    let excerpt = |bytes: &Bytes| Excerpt::of(preprocessed, &lines, bytes);
    Rejected(diagnostics.iter().map(|it| render(it, excerpt) + "\n\n").collect())
}

fn render(diagnostic: &Diagnostic, excerpt: impl Fn(&Bytes) -> Excerpt) -> String {
    let primary = excerpt(&diagnostic.place);
    let notes: Vec<_> =
        diagnostic.notes.iter().map(|(bytes, text)| (excerpt(bytes), text)).collect();
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message)).element(
        primary.snippet().annotation(AnnotationKind::Primary.span(primary.marked.clone())),
    );
    for (note, text) in &notes {
        group = group.element(
            note.snippet()
                .annotation(AnnotationKind::Context.span(note.marked.clone()).label(*text)),
        );
    }
    let is_coloured = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group.element(Level::HELP.message(&diagnostic.fix))])
}

/// One line of the user's file.
struct Excerpt {
    file: String,
    number: usize,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    /// The preprocessor moves text within its line, so the words are looked for again. Those that
    /// a macro made are not there, and the whole line is marked.
    fn of(preprocessed: &[u8], lines: &Lines, bytes: &Bytes) -> Self {
        let line = lines.at(bytes.start);
        let from = |start: u32| preprocessed[start as usize..].lines().next().unwrap_or_default();
        let path = PathBuf::from(OsString::from_vec(line.file()));
        let source = if path.is_file() { fs::read(&path).unwrap_or_default() } else { Vec::new() };
        let number = line.number.max(1) as usize;
        let text =
            source.lines().nth(number - 1).unwrap_or(from(line.start)).to_str_lossy().into_owned();

        let rest = from(bytes.start);
        let wanted = &rest[..rest.len().min(bytes.len())];
        let column = (bytes.start - line.start) as usize;
        let earlier = occurrences(from(line.start), wanted).filter(|&at| at < column).count();
        let found =
            occurrences(text.as_bytes(), wanted).nth(earlier).map(|at| at..at + wanted.len());
        let found = found.filter(|it| text.get(it.clone()).is_some());
        let marked = found.unwrap_or(text.len() - text.trim_start().len()..text.len());
        Self { file: path.display().to_string(), number, text, marked }
    }

    fn snippet(&self) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        Snippet::source(&self.text).line_start(self.number).path(&self.file)
    }
}

/// Where the text stands in the line, other than as part of a longer word.
fn occurrences<'a>(line: &'a [u8], text: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let is_word =
        |at: usize| line.get(at).is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
    line.find_iter(text)
        .filter(move |&at| !is_word(at.wrapping_sub(1)) && !is_word(at + text.len()))
}
