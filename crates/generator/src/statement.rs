//! The statements and expressions of a nest.

pub use crate::callee::Callee;
use crate::nest::{ArrayId, Counter, Size};

pub const MAX_STRIDE: usize = 3;
pub const MAX_TURNS: u64 = 9;
pub const SLOTS: i32 = 19;

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    For(Header, Vec<Stmt>),
    If(Condition, Vec<Stmt>, Vec<Stmt>),
    /// With an operator, a compound assignment.
    Assign(Place, Option<Operator>, Expr),
    Within(Frame, Vec<Stmt>),
    Use(Sink, Expr),
    Do(Action),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub counter: Counter,
    pub part: Part,
    pub direction: Direction,
    pub step: u32,
}

/// The part of its range that a counter takes, given outer counters of the same size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    All,
    Below(Counter),
    UpTo(Counter),
    From(Counter),
    Above(Counter),
    Between(Counter, Counter),
    Band(Counter, u32),
    /// The entries of one row of a sparse matrix. The row's counter may have any size.
    Sparse(Counter),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Frame {
    /// A function of its own, which is passed these counters.
    Function(Vec<Counter>),
    /// While `temp` is small, but at most `MAX_TURNS` times.
    While,
    /// Between a `malloc` and a `free` that stand in for this local array.
    Allocation(ArrayId),
}

/// Where a value can go, besides a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sink {
    Print(Counter),
    /// A message and `exit`.
    Failure(Counter),
    /// One that always holds.
    Assertion(Counter),
    Append,
    /// It chooses `Subscript::Slot`.
    Slot,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Break,
    Continue,
    /// Leaves all the loops of the function.
    Leave,
    Note(Variable, Counter),
    /// Puts a small random number in `temp`.
    Draw,
    DrawFromLibrary,
    Rotate(Vec<ArrayId>),
    SwapWithPivotRow(ArrayId, Counter),
    /// A `memmove` along the last subscript of both places.
    Copy {
        along: Counter,
        to: Place,
        from: Place,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Sum,
    Temp,
    Carry,
    Best,
    Found,
    Pivot,
    Slot,
    Length,
    State,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// `first + offset <= second`
    Before(Counter, u32, Counter),
    Differ(Counter, Counter),
    Past(Counter, u32),
    Multiple(Counter, u32),
    /// Whether the counter is within its margins.
    Inside(Counter),
    Compare(Relation, Box<Expr>, Box<Expr>),
    Both(Box<Condition>, Box<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    Greater,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Scalar(Variable),
    Element(ArrayId, Vec<Subscript>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subscript {
    /// Never further down than the counter's `low`.
    Shifted(Counter, i32),
    /// One up or down.
    Neighbour(Counter, i32, Edge),
    Reversed(Counter),
    Sum(Counter, Counter),
    Doubled(Counter),
    /// Times a parameter from 0 to `MAX_STRIDE`.
    Strided(Counter),
    /// `(counter + offset) % 2`
    Parity(Counter, u32),
    Indirect(Counter, Order),
    Fixed(u32),
    /// So many before the last.
    Last(Size, u32),
    Pivot(Size),
    Slot,
}

/// How a neighbour stays in range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Clamp,
    Remainder,
    Wrap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexArray {
    pub order: Order,
    pub length: Size,
    pub range: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Shuffled,
    OneRepeat,
    Sorted,
    Any,
    /// Where each row of a sparse matrix starts.
    Starts,
}

/// To stay within `int`, no expression multiplies more than four values.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Load(Place),
    /// So many tenths, or for integers a third as many units.
    Constant(u32),
    /// A parameter of the element type.
    Alpha,
    Residue(Counter),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Select(Condition, Box<Expr>, Box<Expr>),
    Call(Callee, Box<Expr>, Box<Expr>),
    /// A statement holds at most one that can set `errno`, since C leaves their order open.
    Math(Math, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Math {
    Magnitude,
    Root,
    Logarithm,
    Exponential,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Spelled as exclusive or on integers.
    Divide,
    /// Spelled as a sum on floating types.
    Or,
    /// By a constant: a product, or on integers a shift to the right.
    Scale,
}

impl Variable {
    pub fn holds_element(self) -> bool {
        matches!(self, Self::Sum | Self::Temp | Self::Carry | Self::Best)
    }

    pub fn type_name(self, element: crate::element::Element) -> &'static str {
        match self {
            _ if self.holds_element() => element.name(),
            Self::State => "unsigned",
            Self::Length => "long",
            _ => "int",
        }
    }
}

impl IndexArray {
    pub fn name(self) -> String {
        format!("{:?}_{:?}_{:?}", self.order, self.length, self.range).to_lowercase()
    }
}

impl Stmt {
    pub fn blocks(&self) -> Vec<&Vec<Self>> {
        match self {
            Self::For(_, body) | Self::Within(_, body) => vec![body],
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::Assign(..) | Self::Use(..) | Self::Do(_) => Vec::new(),
        }
    }

    /// The places that it reads or writes outside its blocks.
    pub fn own_places(&self) -> Vec<&Place> {
        match self {
            Self::If(condition, ..) => condition.places(),
            Self::Assign(place, _, value) => [vec![place], value.places()].concat(),
            Self::Use(_, value) => value.places(),
            Self::Do(Action::Copy { to, from, .. }) => vec![to, from],
            Self::For(..) | Self::Within(..) | Self::Do(_) => Vec::new(),
        }
    }
}

impl Condition {
    fn places(&self) -> Vec<&Place> {
        match self {
            Self::Compare(_, left, right) => [left.places(), right.places()].concat(),
            Self::Both(left, right) => [left.places(), right.places()].concat(),
            _ => Vec::new(),
        }
    }
}

impl Expr {
    fn places(&self) -> Vec<&Place> {
        match self {
            Self::Load(place) => vec![place],
            Self::Constant(_) | Self::Alpha | Self::Residue(_) => Vec::new(),
            Self::Math(_, argument) => argument.places(),
            Self::Binary(_, left, right) | Self::Call(_, left, right) => {
                [left.places(), right.places()].concat()
            }
            Self::Select(test, yes, no) => [test.places(), yes.places(), no.places()].concat(),
        }
    }
}

impl Place {
    pub fn subscripts(&self) -> &[Subscript] {
        match self {
            Self::Scalar(_) => &[],
            Self::Element(_, subscripts) => subscripts,
        }
    }

    pub fn row_start(&self) -> Self {
        match (self, self.subscripts()) {
            (Self::Element(id, _), [row @ .., _]) => {
                Self::Element(*id, [row, &[Subscript::Fixed(0)]].concat())
            }
            _ => self.clone(),
        }
    }
}
