//! New lines of C at some place of the user's file, indented as their braces ask.

use crate::Edit;
use crate::edit::indent;
use crate::source::Source;
use std::ops::Range;

pub struct Lines {
    /// That of the place, and what each open brace adds.
    pub indentation: String,
    pub level: String,
    depth: usize,
    /// None before the first line, which goes on where the place starts.
    text: Option<String>,
}

impl Lines {
    pub fn at(source: &Source, offset: usize) -> Self {
        let indentation = source.indentation(offset);
        let level = if indentation.starts_with('\t') { "\t" } else { "    " }.to_owned();
        Self { indentation, level, depth: 0, text: None }
    }

    pub fn margin(&self) -> String {
        format!("{}{}", self.indentation, self.level.repeat(self.depth))
    }

    /// A brace at its end or its start moves the margin.
    pub fn push(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        let newline = format!("\n{}", self.margin());
        let start = if self.text.is_some() { &newline } else { "" };
        *self.text.get_or_insert_default() += &format!("{start}{}", line.replace('\n', &newline));
        self.depth += usize::from(line.ends_with('{'));
    }

    /// The lines so far. Those that follow keep their margin.
    pub fn take(&mut self) -> String {
        self.text.take().unwrap_or_default()
    }

    pub fn text(mut self) -> String {
        self.take()
    }

    /// Puts the lines before some statements of the source, and closes their braces after those.
    pub fn around(mut self, source: &Source, bytes: &Range<usize>) -> Vec<Edit> {
        self.push("");
        let mut edits = vec![Edit::insert(bytes.start, self.take())];
        if self.depth > 0 {
            edits.extend(indent(source, bytes, &self.level.repeat(self.depth)));
            self.push("");
            (0..self.depth).for_each(|_| self.push("}"));
            edits.push(Edit::insert(bytes.end, self.text()));
        }
        edits
    }
}
