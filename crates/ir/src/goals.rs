//! Calls that become goals: those that the source spawns, and recursion that parac has found.

use crate::Scalar;
use crate::markup::Bytes;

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
    /// The callees that name a global among those.
    pub accomplices: Vec<String>,
    /// A call makes goals only if, in each of these, each term is at most the next.
    pub ascending: Vec<Vec<Sum>>,
    /// And only if no written one of these overlaps another.
    pub extents: Vec<Extent>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The source says which calls are goals, and where they are joined.
    Spawned,
    /// A rehearsal of the body makes a goal of each call, and drops its own results. The body then
    /// runs again, and each call takes the result of its goal.
    Rehearsed,
    /// For each recursive call, in the order of the text.
    Divided(Vec<Turn>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Offered,
    /// A plain call, and then a join.
    Closing,
}

/// A constant plus some integer parameters or globals, as C spells them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub names: Vec<String>,
    pub constant: i64,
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
    /// Each call leaves these bytes as it found them.
    Restored { bytes: i64 },
}

impl Role {
    pub const BLANK: u8 = 0x80;
}
