//! Where a statement came from.

/// An index into [`Unit::files`](crate::Unit::files).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The user's file, and the first and last line of the statement in it.
    pub file: FileId,
    pub line: u32,
    pub last_line: u32,
    /// Bytes of the preprocessed text. A loop's range holds the whole statement, from the pragmas
    /// that precede it to its closing `;` or `}`, so that braces can be put around it.
    pub start: u32,
    pub end: u32,
}
