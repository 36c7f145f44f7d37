//! A loop or a run of statements of the user's file, and what is known of it.

use crate::Edit;
use crate::guard::Guard;
use crate::independence::Independence;
use crate::loop_text::LoopText;
use crate::tail::Tail;
use parac_ir::markup::{Bytes, Counting, SourceLoop};
use parac_ir::{For, Function, Loop, Obstacle, Options, Region};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Parac,
    OpenMp,
}

#[derive(Clone, Debug)]
pub struct Place {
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
    pub guard: Guard,
    pub text: LoopText,
}
