//! What parac tells the author of a PARAC file.

use crate::markup::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub place: Bytes,
    pub message: String,
    /// Other places that take part.
    pub notes: Vec<(Bytes, String)>,
    pub fix: String,
}

impl Diagnostic {
    pub fn error(place: &Bytes, message: impl Into<String>, fix: impl Into<String>) -> Self {
        let (place, message, fix) = (place.clone(), message.into(), fix.into());
        Self { severity: Severity::Error, place, message, notes: Vec::new(), fix }
    }

    pub fn warning(place: &Bytes, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(place, message, fix) }
    }

    pub fn note(mut self, place: &Bytes, text: impl Into<String>) -> Self {
        self.notes.push((place.clone(), text.into()));
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
