//! What may stand between the header of a `parallel_for` and its body.

use crate::Scalar;
use crate::layout::Parts;
use crate::markup::{Bytes, Variable, VariableId};

/// How many of the first elements of a table a thread sums by itself.
pub const TABLE_WINDOW: i64 = 1024;

/// The type of its elements, if the variable is an array of integers or points to one.
pub fn table_element(variable: &Variable) -> Option<Scalar> {
    let (Parts::Pointer(element) | Parts::Array(element)) = &variable.layout.parts else {
        return None;
    };
    match element.parts {
        Parts::Scalar(scalar) if scalar.is_integer() => Some(scalar),
        _ => None,
    }
}

#[derive(Clone, Debug, Default)]
pub struct Clauses {
    /// All of them. Empty, at the end of the header, if there are none.
    pub bytes: Bytes,
    /// What the parentheses of `only_if` hold.
    pub condition: Option<Bytes>,
    pub listed: Vec<Listed>,
}

impl Clauses {
    pub fn tables(&self) -> impl Iterator<Item = VariableId> {
        self.listed.iter().filter(|it| it.ownership == Ownership::Table).map(|it| it.variable)
    }
}

/// A variable that a clause names.
#[derive(Clone, Debug)]
pub struct Listed {
    pub variable: VariableId,
    pub name: Bytes,
    pub ownership: Ownership,
}

/// What becomes of the copies that the iterations have of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ownership {
    Private,
    KeepLast,
    Reduce(Gather),
    /// `reduce(+: …)` of an array or a pointer, which is about its elements.
    Table,
}

impl Ownership {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::KeepLast => "keep_last",
            Self::Reduce(_) | Self::Table => "reduce",
        }
    }

    pub fn gather(self) -> Option<Gather> {
        match self {
            Self::Private | Self::KeepLast => None,
            Self::Reduce(gather) => Some(gather),
            Self::Table => Some(Gather::Sum),
        }
    }
}

/// An operation whose result does not depend on the order of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gather {
    Sum,
    Product,
    And,
    Or,
    Xor,
    Min,
    Max,
}

impl Gather {
    pub const ALL: [Self; 7] =
        [Self::Sum, Self::Product, Self::And, Self::Or, Self::Xor, Self::Min, Self::Max];

    /// As PARAC and OpenMP spell it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Sum => "+",
            Self::Product => "*",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Min => "min",
            Self::Max => "max",
        }
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }
}
