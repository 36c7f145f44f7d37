//! Work that ranks may share, each in a memory of its own.

use crate::{Block, Expr, Interval, VarId};
use std::fmt::{self, Display, Formatter};

/// Runs the body on boxes of steps and rows, on any ranks, until each instance has run.
///
/// The blocks work on copies of the variables around them, and reach the host's memory wherever
/// they run. The body may `Reserve`. It stores no pointer, and only follows those that it loads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spread {
    pub cut: Cut,
    pub share: Share,
    /// From and to: the steps, the rows, and the rows that have most of the work.
    pub bounds: [Expr; 6],
    /// About how long all of it takes one thread.
    pub cycles: Expr,
    /// Whether it goes to the ranks whatever that costs.
    pub is_forced: bool,
    /// Whether its rounds, but for the first and the last, all have the same footprint.
    pub is_steady: bool,
    /// The `I64`s that the body adds to an address of the host's, and then masks it with.
    pub mirror: [VarId; 2],
    /// Each rank has its own, and the last report of all reaches this one.
    pub errno_record: Option<VarId>,
    /// The variables that each rank gathers into a copy of. They end up merged.
    pub partials: Vec<Partial>,
    /// Has a `Reach` for all that the share touches.
    pub footprint: Block,
    pub body: Block,
    /// Brings each part into its whole.
    pub merge: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub steps: Interval,
    pub rows: Interval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partial {
    pub whole: VarId,
    pub part: VarId,
}

/// How the boxes depend on each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cut {
    /// Rows are independent, and read about this far from themselves. There is one step.
    Blocks { reach: i64 },
    /// A step is a round of sweeps, each of which reads near rows of those before.
    ///
    /// The footprint is that of some rounds of a share, with the `outer` margins that it must
    /// repeat to need no message between them. The body counts its steps in sweeps, and keeps the
    /// `inner` margins, within which nothing depends on what lies outside.
    Rounds { reach: i64, inner: Margins, outer: Margins },
    /// A box waits for those with lower steps or rows.
    Pipeline,
}

/// The rows between a sweep and the border of its share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Margins {
    /// What each round adds.
    pub slope: i64,
    pub of_sweeps: Vec<i64>,
}

/// Runs of bytes that a share touches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach {
    pub holder: Holder,
    pub usage: Usage,
    /// Whether the program surely touches both ends of each run.
    pub is_certain: bool,
    pub start: Expr,
    pub bytes: Expr,
    /// The count and the stride of the runs in a plane, and then of the planes.
    pub repeats: [Expr; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// Those with the same number lie in one object.
    Array(usize),
    /// A row that a table points to.
    Row,
    /// Memory that the region has reserved.
    Scratch,
}

/// In the order of the runtime's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// It needs the values from before the share.
    Read,
    /// It may change any byte.
    Write,
    /// It sets every byte.
    Overwrite,
    /// It may repeat another share's writes there.
    Repeat,
    /// Says only that the bytes are one object.
    Object,
    /// It reads any part of the allocation that starts there, whose size the runtime finds.
    Allocation,
}

/// What becomes of a nest in a program for ranks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distribution {
    /// `traffic` has a phrase for each array that passes between ranks.
    Ranks {
        manner: Manner,
        along: String,
        traffic: Vec<String>,
    },
    Host(Hindrance),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Manner {
    Blocks,
    Rounds,
    Pipeline,
    Chain,
    Chunks,
}

/// Why a nest stays on the host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hindrance {
    Dependences,
    UnknownExtent { name: String, line: u32 },
    Call { callee: String },
    Addresses,
    Tallies,
    ReorderedSums,
    MayBeUndone,
    OnTrial,
}

impl Display for Distribution {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (manner, along, traffic) = match self {
            Self::Ranks { manner, along, traffic } => (manner, along, traffic),
            Self::Host(hindrance) => return write!(f, "on the host, since {hindrance}"),
        };
        let detail = match manner {
            Manner::Blocks => "",
            Manner::Rounds => ", for several steps between exchanges",
            Manner::Pipeline => ", as a pipeline",
            Manner::Chunks => ", a chunk at a time, whose serial part the host runs",
            Manner::Chain => ", one after another to keep the order",
        };
        write!(f, "on ranks where that pays, in blocks of `{along}`{detail}; ")?;
        match &traffic[..] {
            [] => write!(f, "0 bytes a step pass between them"),
            _ => write!(f, "{}", traffic.join("; ")),
        }
    }
}

impl Display for Hindrance {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Dependences => write!(f, "its iterations depend on others too far away"),
            Self::UnknownExtent { name, line } => {
                write!(f, "it is not known which part of `{name}` line {line} touches")
            }
            Self::Call { callee } => {
                write!(f, "it calls `{callee}`, which needs the host's memory or streams")
            }
            Self::Addresses => write!(f, "it stores or compares addresses"),
            Self::Tallies => write!(f, "it gathers into a table at places that the data chooses"),
            Self::ReorderedSums => write!(f, "its sums would depend on the number of ranks"),
            Self::OnTrial => write!(f, "only running its iterations shows which depend on others"),
            Self::MayBeUndone => write!(f, "it may end early, and then has to be undone"),
        }
    }
}
