//! Statements of a schedule that may run on other ranks, and what must be there for them.

use crate::VarId;
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Itinerary {
    /// It points to the schedule's slots. The first ones hold each task's cycles, or 0 if that task
    /// must stay on the host this time.
    pub slots: VarId,
    /// One for each task.
    pub errands: Vec<Errand>,
    /// Whether it goes to the ranks whatever that costs.
    pub is_forced: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Errand {
    pub processor: usize,
    /// None if it stays on the host.
    pub needs: Option<Vec<Need>>,
}

/// Bytes that a statement may touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub usage: Usage,
    pub holder: Holder,
    /// The offsets of the pointers that lead to its base, one behind the other, from the slots on.
    pub path: Vec<i64>,
    /// From its base. None for all of the object.
    pub bytes: Option<(i64, i64)>,
}

/// In the order of the runtime's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Read,
    /// It may change any of them.
    Write,
    /// It loads a pointer there.
    Follow,
}

/// What a base points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Slots,
    /// A variable that outlives calls, or one on the stack, with its size.
    Global(i64),
    Local(i64),
    /// The start of an object, which the runtime can measure if `malloc` made it.
    Start,
    Anywhere,
}

/// What keeps a statement on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tie {
    Ordered,
    MayFail,
    Call(String),
    Addresses,
    Frees,
    /// These have the name of the variable or the pointer, if it has one.
    Static(String),
    UnknownExtent(Option<String>),
    MayDangle(Option<String>),
}

impl Display for Tie {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let pointer = |name: &Option<String>| {
            name.as_ref().map_or("one of its pointers".into(), |it| format!("`{it}`"))
        };
        match self {
            Self::Ordered => write!(f, "it uses the host's streams or the library's state"),
            Self::MayFail => write!(f, "it may end the program"),
            Self::Call(callee) => write!(f, "it calls `{callee}`, which needs the host's memory"),
            Self::Addresses => write!(f, "it stores, converts or passes on an address"),
            Self::Frees => write!(f, "it frees the host's memory"),
            Self::Static(name) => {
                write!(f, "it uses the static variable `{}`", name.replace(" in ", "` of `"))
            }
            Self::UnknownExtent(name) => {
                write!(f, "it is not known how much memory lies behind {}", pointer(name))
            }
            Self::MayDangle(name) => {
                write!(f, "it uses {} only on some paths, so that may be invalid", pointer(name))
            }
        }
    }
}
