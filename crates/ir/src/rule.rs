//! The rules that make a program parallel, by name.

use crate::itinerary::Tie;
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Independent,
    LeastWork,
    MostWork,
    SavedCluster,
    ProposedCluster,
    InTurn,
    Tiles,
    Products,
    Lanes,
    Goals,
}

/// Where a schedule of statements puts one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Its number in its function's outline. Several statements may share its line.
    pub statement: usize,
    pub processor: usize,
    pub processors: usize,
    pub rule: Rule,
    /// The lines of the statements on other processors that it waits for.
    pub sluices: Vec<u32>,
    /// Whether it starts its schedule.
    pub is_first: bool,
    /// Whether the program is one for ranks, and what would keep the statement on the host there.
    pub has_ranks: bool,
    pub tie: Option<Tie>,
}

impl Placement {
    /// Where it runs in a program for ranks.
    pub fn abode(&self) -> String {
        match (&self.tie, self.processor) {
            (Some(tie), _) => format!("on the host, since {tie}"),
            (None, 0) => "on rank 0, the host, which has its processor".into(),
            (None, rank) => format!("on rank {rank} modulo their number, where that pays"),
        }
    }
}

impl Rule {
    /// Its heading in the reference.
    pub fn name(self) -> &'static str {
        match self {
            Self::Independent => "independent",
            Self::LeastWork => "least_work",
            Self::MostWork => "most_work",
            Self::SavedCluster => "saved_cluster",
            Self::ProposedCluster => "proposed_cluster",
            Self::InTurn => "in_turn",
            Self::Tiles => "tiles",
            Self::Products => "products",
            Self::Lanes => "lanes",
            Self::Goals => "goals",
        }
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let letter = match self {
            Self::Independent => "(a) ",
            Self::LeastWork => "(b) ",
            Self::MostWork => "(c) ",
            Self::InTurn => "(d) ",
            _ => "",
        };
        write!(f, "{letter}{}", self.name())
    }
}

impl Display for Placement {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "on processor {} of {}", self.processor, self.processors)?;
        let lines: Vec<_> = self.sluices.iter().map(u32::to_string).collect();
        match &lines[..] {
            [] => Ok(()),
            [line] => write!(f, ", behind a sluice from line {line}"),
            _ => write!(f, ", behind sluices from lines {}", lines.join(", ")),
        }
    }
}
