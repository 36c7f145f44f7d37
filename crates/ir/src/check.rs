//! What `-fparac-check` tests at run time. Checks name ranges of the preprocessed text, so they
//! also reach the C that statements and expressions do not model.

use crate::Scalar;
use std::ops::Range;

/// Bytes of the preprocessed text.
pub type Bytes = Range<u32>;

/// The ranges of two checks are disjoint or nested. A list of them is in the order of the text,
/// with outer ones first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub bytes: Bytes,
    pub file: String,
    pub line: u32,
    /// A short quotation from the source, for the report. Generated text has none.
    pub quotation: Option<String>,
    pub subject: Subject,
}

/// What the bytes of a check hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Index(Extent, Reach),
    Operation(Operation),
    /// A compound assignment, whose left operand is the target. Storing may convert the result.
    Update(Operation, Target, Option<Conversion>),
    /// The operand of a conversion.
    Converted(Conversion),
    /// A call to the mathematical library, with the types of its [`Subject::Argument`]s.
    MathCall(Vec<Float>, Pole),
    /// An argument of the innermost such call, which may be infinite or a NaN.
    Argument(usize),
    /// A function's body, which keeps the sizes of this many blocks of memory.
    Body {
        blocks: usize,
    },
    /// An allocator's argument. Times `scale`, it is the new size of the block.
    Size {
        block: usize,
        scale: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Fixed(i64),
    /// That of an array type. The C expression has the type, and evaluating it touches no memory.
    OfType(String),
    /// As many elements as fit in the block, to whose start the variable points.
    Block {
        block: usize,
        pointer: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    LastElement,
    /// Only an address is computed, so the index may equal the extent.
    End,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    pub operator: Operator,
    pub arithmetic: Arithmetic,
    pub left: Bytes,
    pub right: Bytes,
    /// The operand that the back end evaluates first.
    pub first: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Integer,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

/// A place to assign to, split so that neither a bit-field nor a register needs an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub base: Base,
    /// What follows the base, such as `.a.b` or `->a`.
    pub members: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Base {
    Variable(String),
    Pointer(Bytes),
    Addressable(Bytes),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Float {
    Single,
    Double,
    Long,
}

/// A conversion from a floating type that some values do not survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Narrow(Float),
    Truncate(Float, Scalar),
}

/// When an infinite result of finite arguments is exact, which makes it a division by zero and
/// not an overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pole {
    Never,
    Always,
    /// When the first [`Subject::Argument`] is zero.
    AtZero,
}
