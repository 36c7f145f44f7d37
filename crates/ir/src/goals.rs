//! Calls that become goals: those that the source spawns, and recursion that parac has found.

use crate::markup::Bytes;
use crate::{Block, Expr, Scalar, Span, Symbols, VarId};

/// `spawn(processor) result = callee(arguments);`
#[derive(Clone, Debug)]
pub struct Spawn {
    pub keyword: Bytes,
    /// From the keyword to the `;`.
    pub bytes: Bytes,
    /// The call, or its assignment.
    pub expression: Bytes,
    pub processor: Option<Bytes>,
    pub result: Option<Operand>,
    pub callee: Operand,
    pub arguments: Vec<Operand>,
    /// The block around it, if an argument may point to a compound literal.
    pub literal_scope: Option<Bytes>,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub bytes: Bytes,
    pub ty: Carried,
}

/// The type in which a goal's record holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Carried {
    Scalar(Scalar),
    /// By its spelling at file scope.
    Named(String),
}

/// Where a function's definition has its parts.
#[derive(Clone, Debug)]
pub struct Outline {
    pub start: u32,
    pub name: Bytes,
    /// Between the parentheses.
    pub parameters: Bytes,
    /// With the braces.
    pub body: Bytes,
    /// Those of the body. Each punctuation character is one.
    pub tokens: Vec<Bytes>,
}

/// How a function that calls itself runs on several threads.
#[derive(Clone, Debug)]
pub struct Recursion {
    pub function: String,
    pub parameters: Vec<(String, Carried)>,
    pub returns_value: bool,
    pub strategy: Strategy,
    /// What each goal has a copy of.
    pub private: Vec<Private>,
    /// The functions that call each other with it, itself among them. All have plans.
    pub cycle: Vec<String>,
    /// The other functions that it reaches.
    pub callees: Vec<String>,
    /// Those of them that name a private global, or have a checkpoint.
    pub accomplices: Vec<String>,
    /// A call makes goals only if, in each of these, each term is at most the next.
    pub ascending: Vec<Vec<Sum>>,
    /// And only if no written one of these overlaps another.
    pub extents: Vec<Extent>,
    /// What the proof has left to a test at run time.
    pub fence: Option<Fence>,
}

/// The calls run on trial. If a scan leaves its call's part, all is undone and the original runs.
#[derive(Clone, Debug)]
pub struct Fence {
    pub part: Extent,
    pub checkpoints: Vec<Checkpoint>,
}

/// The start of each round of a loop, where a trial fails, or ends if it has.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub function: String,
    pub symbols: Symbols,
    pub span: Span,
    pub check: Check,
}

#[derive(Clone, Debug)]
pub enum Check {
    Nothing,
    /// The trial fails unless this address lies in the part. The round computes it anyway.
    Within(Expr),
    /// The round stands for a call, so the part is now what the parameters give.
    Renewal,
}

/// A statement that branches on data, and what does the same with no branch.
#[derive(Clone, Debug)]
pub struct Selection {
    pub function: String,
    pub symbols: Symbols,
    pub span: Span,
    /// The loop that it stands in, which may be written twice.
    pub around: Span,
    pub condition: Expr,
    /// A `U64` that holds the condition's value when the body starts.
    pub choice: VarId,
    /// The address of eight bytes that take the loads and stores of an arm that was not chosen.
    pub idle: VarId,
    /// Its arithmetic wraps, but for a step of one of the user's variables.
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The source says which calls are goals, and where they are joined.
    Spawned,
    /// A rehearsal of the body makes a goal of each call, and drops its own results. The body then
    /// runs again, and each call takes the result of its goal.
    Rehearsed,
    /// For each recursive call, in the order of the text. One that is offered gives 0, and its
    /// result is added to the function's own.
    Divided(Vec<Turn>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Offered,
    /// A plain call, and then a join.
    Closing,
    /// One of two in a sum. Whichever the back end makes first is offered, and the other closes.
    Paired,
}

/// A constant plus some terms on integer parameters or globals, as C spells them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub names: Vec<String>,
    pub constant: i64,
}

impl Sum {
    pub fn constant(constant: i64) -> Self {
        Self { names: Vec::new(), constant }
    }

    pub fn of(name: String) -> Self {
        Self { names: vec![name], constant: 0 }
    }

    /// In 128 bits, so that it cannot overflow.
    pub fn spelled(&self) -> String {
        let names: String = self.names.iter().map(|name| format!(" + {name}")).collect();
        format!("((__int128){}{names})", self.constant)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// What a parameter or a global points into, as C spells that pointer.
    Behind(String),
    Global(String),
}

/// The elements from one index up to another.
#[derive(Clone, Debug)]
pub struct Extent {
    pub place: Place,
    pub element_bytes: i64,
    pub from: Sum,
    pub to: Sum,
    pub access: crate::AccessKind,
}

#[derive(Clone, Debug)]
pub struct Private {
    pub place: Place,
    pub element: Scalar,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub enum Role {
    /// It is only added to. A goal's starts at 0.
    Counter,
    /// A call reads the elements before `depth`, and writes from there on, but never
    /// [`Role::BLANK`] in each byte. So a goal's copy shows which elements it has written.
    Trail { depth: String, length: Sum },
    /// Each call leaves these bytes as it found them, if the guard finds the vacancy.
    Restored { bytes: i64, vacancy: Option<Vacancy> },
}

/// The cells of a board that belong to a depth and those after it hold `blank`. A cell at an
/// offset belongs to the depth `offset % period / step`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vacancy {
    pub depth: String,
    pub period: i64,
    pub step: i64,
    pub blank: i64,
    pub cell_bytes: i64,
}

impl Role {
    pub const BLANK: u8 = 0x80;
}
