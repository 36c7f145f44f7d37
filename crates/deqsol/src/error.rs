//! What is wrong with a source, and where.

/// A range of the source's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

#[derive(Debug)]
pub struct Error {
    /// `None` if the fault is in the command line.
    pub span: Option<Span>,
    pub message: String,
    pub help: Option<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Span {
    pub(crate) fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error { span: Some(self), message: message.into(), help: None }
    }

    pub(crate) fn require(self, holds: bool, message: impl Into<String>) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }
}

impl Error {
    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Names the known word that is most like the one that was written.
    pub(crate) fn suggest<'a>(self, written: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let distance = |it: &&str| {
            let edits = strsim::damerau_levenshtein(&written.to_lowercase(), &it.to_lowercase());
            (edits, it.len().abs_diff(written.len()))
        };
        match known.min_by_key(distance) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}
