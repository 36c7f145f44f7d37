//! Why a function's recursive calls stay in order.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// No call of the function makes more than one recursive call.
    Chain,
    /// With a noun phrase.
    Uncopyable(String),
    Signature,
    FloatFlags,
    KeptSerial,
    Unmodelled {
        what: String,
        line: u32,
    },
    Call {
        callee: String,
        line: u32,
    },
    /// The calls write this place, and may also read it there.
    SharedWrite {
        name: String,
        line: u32,
        read: Option<u32>,
    },
    /// No test can tell whether the first, which is written, overlaps the second.
    MayOverlap {
        name: String,
        other: String,
    },
    NeedsResult {
        line: u32,
    },
    LendsLocal {
        line: u32,
    },
    /// The address of this local gets into memory, a number or a result.
    RevealsLocal(String),
    Overlap {
        line: u32,
    },
    NoRange {
        line: u32,
    },
    Interleaved,
    OverBudget,
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Chain => {
                write!(f, "each call makes at most one more, so none can run beside another")
            }
            Self::Uncopyable(what) => write!(f, "parac cannot copy a function that has {what}"),
            Self::Signature => write!(
                f,
                "parac cannot make goals of a function that is variadic, old-style or replaceable, has \
                 no parameter or one of an unusual type, or names a thread-local variable"
            ),
            Self::KeptSerial => write!(f, "a loop around one of the calls is to be kept serial"),
            Self::FloatFlags => write!(f, "the program looks at floating-point flags"),
            Self::Unmodelled { what, line } => write!(f, "line {line} has {what}"),
            Self::Call { callee, line } => write!(
                f,
                "line {line} calls `{callee}`, whose calls must keep their order; move it out of the recursion"
            ),
            Self::SharedWrite { name, line, read: Some(read) } => write!(
                f,
                "the calls share {name}, as they would a memo table or a best so far: it is written at \
                 line {line}, and a later call may read it at line {read}; if you can, give each call its own part"
            ),
            Self::SharedWrite { name, line, read: None } => {
                write!(f, "several calls may write {name} at line {line}; return the value instead")
            }
            Self::MayOverlap { name, other } => {
                write!(f, "{name} is written, and may overlap {other}, whose extent is not known")
            }
            Self::NeedsResult { line } => write!(
                f,
                "what line {line} does depends on the result of an earlier call, as in pruning by the best \
                 so far; if you can, make all calls first, and then combine their results"
            ),
            Self::LendsLocal { line } => {
                write!(
                    f,
                    "line {line} passes the address of a local variable, which may change meanwhile"
                )
            }
            Self::RevealsLocal(name) => write!(
                f,
                "a call may reach the local variable `{name}` through a stored pointer, and it may change meanwhile"
            ),
            Self::Overlap { line } => {
                write!(f, "the part that line {line} passes may overlap that of an earlier call")
            }
            Self::NoRange { line } => write!(
                f,
                "parac cannot prove that line {line} keeps to the range that the parameters give; \
                 bound each loop by that range"
            ),
            Self::Interleaved => {
                write!(f, "memory is used between the calls; put them next to each other")
            }
            Self::OverBudget => write!(f, "the function is too complex for the analysis budget"),
        }
    }
}
