//! A function's statements as its text has them. The IR shows neither braces nor declarations.

use crate::Span;
use crate::markup::Bytes;

#[derive(Clone, Debug)]
pub struct SourceStatement {
    pub span: Span,
    pub operation: Operation,
    pub condition: Option<Bytes>,
    /// Those of a block, the sides of an `if`, or what a loop or a label governs.
    pub parts: Vec<SourceStatement>,
    /// The variables that it declares itself, as a `for` may.
    pub declares: Vec<Declared>,
    /// Those outside its parts, each with its callee's name. That is empty for a pointer.
    pub calls: Vec<(String, Bytes)>,
    pub mobility: Mobility,
    /// The one that the user has chosen for it.
    pub cluster: Option<usize>,
    /// For a loop whose function a profile knows: its entries and its trips in the whole run.
    pub counted: Option<[u64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Block,
    Declaration,
    Assignment,
    Call,
    Expression,
    /// One that starts with this keyword.
    Keyword(&'static str),
    Label,
    Other,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub name: String,
    /// The offset of that name.
    pub at: u32,
    pub ty: String,
    pub has_initializer: bool,
}

/// Whether its work can be done elsewhere, while control jumps over its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mobility {
    Free,
    /// Only without the `const` that it starts with.
    WithoutConst,
    Pinned,
}

impl SourceStatement {
    /// This statement and all inside it, outer ones first.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.parts.iter().rev());
            Some(next)
        })
    }

    /// The place of one inside it in [`Self::all`]. Unlike an offset, it outlasts added pragmas.
    pub fn number_of(&self, part: &Self) -> usize {
        self.all().take_while(|it| !std::ptr::eq(*it, part)).count()
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.operation, Operation::Keyword("for" | "while" | "do"))
    }

    /// The variables whose names it adds to the block that it stands in.
    pub fn introduces(&self) -> &[Declared] {
        if self.operation == Operation::Declaration { &self.declares } else { &[] }
    }
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::Declaration => "declaration",
            Self::Assignment => "assignment",
            Self::Call => "call",
            Self::Expression => "expression",
            Self::Keyword(word) => word,
            Self::Label => "label",
            Self::Other => "other",
        }
    }
}
