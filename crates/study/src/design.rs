//! What the study varies.

use std::fmt;

pub const ELEMENTS: u32 = 16;
pub const SEEDS: u32 = 10;
/// The percentages of goals that are sent away.
pub const RATES: [u32; 7] = [1, 2, 5, 10, 20, 50, 100];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    Queens,
    Kernel,
    Parser,
}

impl Program {
    pub const ALL: [Self; 3] = [Self::Queens, Self::Kernel, Self::Parser];

    pub fn file_stem(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Whether the program deals its initial goals round the elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placement {
    Unplaced,
    Placed,
}

impl Placement {
    pub const ALL: [Self; 2] = [Self::Unplaced, Self::Placed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unplaced => "unplaced",
            Self::Placed => "placed",
        }
    }
}

/// A policy that sends a fixed share of the goals away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Policy {
    Random,
    Idle,
    Least,
}

impl Policy {
    pub const ALL: [Self; 3] = [Self::Random, Self::Idle, Self::Least];

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Idle => "idle",
            Self::Least => "least",
        }
    }

    pub fn at(self, percent: u32) -> Dispatch {
        Dispatch::Fixed { policy: self, percent }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dispatch {
    Fixed { policy: Policy, percent: u32 },
    Steal,
}

impl Dispatch {
    /// Each policy at each rate.
    pub fn fixed() -> impl Iterator<Item = Self> {
        Policy::ALL.into_iter().flat_map(|policy| RATES.map(|percent| policy.at(percent)))
    }
}

impl fmt::Display for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed { policy, percent } => write!(f, "`{}` at {percent}%", policy.name()),
            Self::Steal => write!(f, "`steal`"),
        }
    }
}

/// A program as it is started, whatever the dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    pub program: Program,
    pub placement: Placement,
}

impl Case {
    pub fn each_program(placement: Placement) -> [Self; 3] {
        Program::ALL.map(|program| Self { program, placement })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Placement::ALL.into_iter().flat_map(Self::each_program)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}, {}", self.program, self.placement.name())
    }
}

/// The case of the paper's findings on variance.
pub const PLACED_KERNEL: Case = Case { program: Program::Kernel, placement: Placement::Placed };
