//! A loop, a run of statements or a recursion of the user's file, and what is known of it.

use crate::Edit;
use crate::guard::Guard;
use crate::independence::Independence;
use crate::loop_text::LoopText;
use crate::tail::Tail;
use crate::turns::Turns;
use parac_ir::markup::{Bytes, Counting, SourceLoop};
use parac_ir::{For, Function, Loop, Obstacle, Options, Region};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Parac,
    OpenMp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Loop,
    Statements,
    Recursion,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub kind: Kind,
    /// In the preprocessed text.
    pub(crate) bytes: Bytes,
    pub file: String,
    pub line: u32,
    pub last_line: u32,
    pub function: String,
    pub verdict: Verdict,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// Why that is safe, and the edits that mark it, in the order of the text.
    Parallel {
        reason: String,
        edits: Vec<Edit>,
    },
    /// Its iterations are independent, but the translation cannot say so.
    Skipped(String),
    Serial(Obstacle),
}

impl Place {
    pub fn is_marked(&self) -> bool {
        !self.edits().is_empty()
    }

    pub fn edits(&self) -> &[Edit] {
        match &self.verdict {
            Verdict::Parallel { edits, .. } => edits,
            _ => &[],
        }
    }
}

pub(crate) enum Refusal {
    Skipped(String),
    Serial(Obstacle),
}

impl From<Obstacle> for Refusal {
    fn from(obstacle: Obstacle) -> Self {
        Self::Serial(obstacle)
    }
}

impl From<Refusal> for Verdict {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Skipped(reason) => Self::Skipped(reason),
            Refusal::Serial(obstacle) => Self::Serial(obstacle),
        }
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self::Skipped(reason.into())
    }
}

/// One counted loop: in the text, as the source has it, and in normal form.
pub(crate) struct Candidate<'a> {
    pub function: &'a Function,
    pub marked: &'a SourceLoop,
    pub counting: &'a Counting,
    pub source: &'a Loop,
    pub region: &'a Region,
    pub normal: &'a For,
    /// With what the user has said of it.
    pub options: &'a Options,
}

impl Candidate<'_> {
    pub fn bytes(&self) -> &Bytes {
        &self.marked.bytes
    }
}

/// All that a writer needs to mark a loop.
pub(crate) struct Marking<'a> {
    pub candidate: &'a Candidate<'a>,
    pub independence: Independence,
    pub tail: Option<Tail>,
    pub turns: Option<Turns>,
    pub guard: Guard,
    pub text: LoopText,
}
