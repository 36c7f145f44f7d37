//! The rules that make a program parallel, by name.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Independent,
    LeastWork,
    MostWork,
    SavedCluster,
    InTurn,
    Tiles,
    Products,
    Lanes,
    Goals,
}

/// Where a schedule of statements puts one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub processor: usize,
    pub processors: usize,
    pub rule: Rule,
    /// The lines of the statements on other processors that it waits for.
    pub sluices: Vec<u32>,
}

impl Rule {
    /// Its heading in the reference.
    pub fn name(self) -> &'static str {
        match self {
            Self::Independent => "independent",
            Self::LeastWork => "least_work",
            Self::MostWork => "most_work",
            Self::SavedCluster => "saved_cluster",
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
