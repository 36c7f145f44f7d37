//! The data partitioning graph of a whole program: its tasks, its data, and the edges among them.
//!
//! ```text
//! a = malloc(8 * n); fill(a, n);       fill() ── writes 8 bytes n times, at depth 1 ──► a
//! ```
//!
//! Origins tell which allocation an access meets, the cost model what it costs, and a profile how
//! often it runs. The graph only ever chooses places, so it takes what is likely and proves nothing.

mod assembly;
mod data;
mod likely;
mod tour;

use crate::origins::Origins;
use parac_ir::outline::SourceStatement;
use parac_ir::{AccessKind, Function, Options, Unit};
use std::collections::BTreeSet;

pub struct Program<'a> {
    pub unit: &'a Unit,
    pub options: &'a Options,
    /// One for each function of the unit.
    pub outlines: &'a [Option<&'a SourceStatement>],
    /// What is known of a statement of the function with this number.
    pub finding: &'a dyn Fn(usize, &SourceStatement) -> Finding,
}

#[derive(Clone, Copy, Default)]
pub struct Finding {
    pub running: Running,
    /// For a loop whose function a profile knows.
    pub counted: Option<Counted>,
}

/// What the rules have made of a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Running {
    #[default]
    InOrder,
    OnThreads,
    Scheduled,
}

/// In the whole run.
#[derive(Clone, Copy, Default)]
pub struct Counted {
    pub entries: f64,
    pub trips: f64,
}

/// Tasks and data are both trees, each listed with a parent before its parts.
#[derive(Default)]
pub struct Graph {
    pub tasks: Vec<Task>,
    pub data: Vec<Datum>,
    pub accesses: Vec<Access>,
    pub controls: Vec<Control>,
    /// The calls that were not followed, being recursive or past a limit.
    pub unfollowed: usize,
}

/// A statement, as one chain of calls reaches it.
#[derive(Clone, Debug)]
pub struct Task {
    pub parent: Option<usize>,
    pub name: String,
    pub kind: TaskKind,
    pub place: Place,
    pub running: Running,
    /// Whether it runs when the test of its parent fails.
    pub is_otherwise: bool,
    /// How often it starts in a run.
    pub runs: f64,
    /// In a run, with its parts.
    pub cycles: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    /// One that no call of the program's is seen to reach, such as `main`.
    Function,
    Call,
    Loop,
    Branch,
    Statement,
    /// What a task does outside its other parts, such as a loop's test.
    Head,
    /// The iterations of a parallel loop that go with this block of its arrays.
    Slice(usize),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub function: usize,
    pub line: u32,
    pub last_line: u32,
    /// In the preprocessed text of the function's file.
    pub start: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Datum {
    /// The array and its number there, for a block.
    pub block_of: Option<(usize, usize)>,
    pub name: String,
    /// Where it is allocated, or else first named.
    pub place: Place,
    pub bytes: f64,
    pub store: Store,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Store {
    #[default]
    Heap,
    Static,
    Stack,
}

/// From a task without parts. One to an array with blocks meets all of them alike.
#[derive(Clone, Debug)]
pub struct Access {
    pub task: usize,
    pub datum: usize,
    pub kind: AccessKind,
    /// The loads or stores in a run, and their bytes.
    pub frequency: f64,
    pub bytes: f64,
    /// The loops around the deepest of them, those of callers too.
    pub depth: usize,
}

/// Between tasks without parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Control {
    pub from: usize,
    pub to: usize,
    pub kind: ControlKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ControlKind {
    Flow,
    Dependence,
}

impl Graph {
    /// A parallel loop gets `blocks` slices, and the arrays that it splits as many blocks.
    pub fn of(program: &Program, blocks: usize) -> Self {
        let origins = Origins::new(program.unit, program.options);
        assembly::assemble(tour::tour(program, origins.chains()), blocks)
    }
}

/// Without what tells it from a namesake in another file.
fn plain(name: &str) -> &str {
    name.split('@').next().unwrap_or(name)
}

fn place_name(function: &Function, line: u32) -> String {
    format!("{}:{line}", plain(&function.name))
}

impl Running {
    /// From the places of the scheduled statements, and the lines of the threaded loops.
    pub fn of<P: Ord, L: Ord>(
        statement: &SourceStatement,
        (place, scheduled): (P, &BTreeSet<P>),
        (line, threaded): (L, &BTreeSet<L>),
    ) -> Self {
        match line {
            _ if scheduled.contains(&place) => Self::Scheduled,
            _ if threaded.contains(&line) && statement.is_loop() => Self::OnThreads,
            _ => Self::InOrder,
        }
    }
}

impl From<[u64; 2]> for Counted {
    fn from([entries, trips]: [u64; 2]) -> Self {
        Self { entries: entries as f64, trips: trips as f64 }
    }
}

impl ControlKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flow => "flow",
            Self::Dependence => "dependence",
        }
    }
}
