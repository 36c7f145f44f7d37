//! A nest as data. Each array's extents follow from its subscripts, so none is out of bounds.

#[derive(Clone, Debug, PartialEq)]
pub struct Nest {
    pub(crate) seed: u64,
    pub(crate) element: Element,
    pub(crate) growth: Growth,
    pub(crate) counter_type: CounterType,
    pub(crate) declaration: Declaration,
    pub(crate) arrays: Vec<Array>,
    pub(crate) overlap: Option<Overlap>,
    pub(crate) live_scalars: Vec<Scalar>,
    pub(crate) body: Vec<Stmt>,
    pub(crate) calls: Vec<Sizes>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Double,
    Float,
    Unsigned,
    Int,
}

/// Whether values can feed back into themselves. Then `int` results are kept small by a remainder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    Bounded,
    Unbounded,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CounterType {
    Int,
    Long,
    SizeT,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Declaration {
    InLoop,
    AtTop,
    AtTopAndPrinted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Array {
    pub rank: usize,
    pub storage: Storage,
    pub contents: Contents,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Global,
    Vla,
    PointerToArray,
    Flat,
    Rows,
    Field,
    /// Scratch space, dead after the nest.
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    Noise,
    /// Keeps divisions by the diagonal tame.
    HeavyDiagonal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArrayId(pub usize);

/// `second` starts `offset` elements into `first`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    pub first: ArrayId,
    pub second: ArrayId,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Sum,
    Temp,
    Carry,
}

pub const SCALARS: [Scalar; 3] = [Scalar::Sum, Scalar::Temp, Scalar::Carry];

/// The run-time sizes, which every nest takes as parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    N,
    M,
    P,
    Steps,
}

pub const SIZE_NAMES: [&str; 4] = ["n", "m", "p", "steps"];
pub const COUNTER_NAMES: [&str; 5] = ["i", "j", "k", "l", "t"];

/// Indexed by `Size`.
pub type Sizes = [u64; 4];

/// A loop's counter, which stays in `low .. size - high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counter {
    /// An index into `COUNTER_NAMES`.
    pub name: usize,
    pub size: Size,
    pub low: u32,
    pub high: u32,
}

/// The part of its range that a counter takes, given an outer counter of the same size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    All,
    Below(Counter),
    UpTo(Counter),
    From(Counter),
    Above(Counter),
    Band(Counter, u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub counter: Counter,
    pub part: Part,
    pub direction: Direction,
    pub step: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    For(Header, Vec<Stmt>),
    If(Condition, Vec<Stmt>, Vec<Stmt>),
    /// With an operator, a compound assignment.
    Assign(Place, Option<Operator>, Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// `first + offset <= second`
    Before(Counter, u32, Counter),
    Differ(Counter, Counter),
    Past(Counter, u32),
    Multiple(Counter, u32),
    Less(Box<Expr>, Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Scalar(Scalar),
    Element(ArrayId, Vec<Subscript>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subscript {
    /// Never further down than the counter's `low`.
    Shifted(Counter, i32),
    Reversed(Counter),
    Sum(Counter, Counter),
    Doubled(Counter),
    Fixed(u32),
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Spelled as exclusive or on integers.
    Divide,
}

impl Element {
    pub fn name(self) -> &'static str {
        match self {
            Self::Double => "double",
            Self::Float => "float",
            Self::Unsigned => "unsigned",
            Self::Int => "int",
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Unsigned | Self::Int)
    }
}

impl CounterType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Long => "long",
            Self::SizeT => "size_t",
            Self::Unsigned => "unsigned",
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }
}

impl ArrayId {
    pub fn name(self) -> char {
        char::from(b'A' + self.0 as u8)
    }
}

impl Scalar {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Temp => "temp",
            Self::Carry => "carry",
        }
    }
}

impl Counter {
    pub fn name(self) -> &'static str {
        COUNTER_NAMES[self.name]
    }

    pub fn size_name(self) -> &'static str {
        SIZE_NAMES[self.size as usize]
    }
}

impl Nest {
    /// The name of the nest's C function, which also starts each line that it prints.
    pub fn name(&self) -> String {
        format!("nest{}", self.seed)
    }

    /// Every statement, at any depth.
    pub(crate) fn statements(&self) -> Vec<&Stmt> {
        let mut all = Vec::new();
        let mut pending: Vec<_> = self.body.iter().collect();
        while let Some(statement) = pending.pop() {
            all.push(statement);
            match statement {
                Stmt::For(_, body) => pending.extend(body),
                Stmt::If(_, then, otherwise) => pending.extend(then.iter().chain(otherwise)),
                Stmt::Assign(..) => {}
            }
        }
        all
    }

    pub(crate) fn counters(&self) -> impl Iterator<Item = Counter> {
        self.statements().into_iter().filter_map(|statement| match statement {
            Stmt::For(header, _) => Some(header.counter),
            _ => None,
        })
    }

    /// Every place that is read or written.
    pub(crate) fn places(&self) -> Vec<&Place> {
        let mut places = Vec::new();
        for statement in self.statements() {
            match statement {
                Stmt::For(..) => {}
                Stmt::If(condition, ..) => condition.add_places(&mut places),
                Stmt::Assign(place, _, value) => {
                    places.push(place);
                    value.add_places(&mut places);
                }
            }
        }
        places
    }
}

impl Condition {
    fn add_places<'a>(&'a self, places: &mut Vec<&'a Place>) {
        if let Self::Less(left, right) = self {
            left.add_places(places);
            right.add_places(places);
        }
    }
}

impl Expr {
    fn add_places<'a>(&'a self, places: &mut Vec<&'a Place>) {
        match self {
            Self::Load(place) => places.push(place),
            Self::Constant(_) | Self::Alpha | Self::Residue(_) => {}
            Self::Binary(_, left, right) => [left, right].iter().for_each(|e| e.add_places(places)),
            Self::Select(condition, yes, no) => {
                condition.add_places(places);
                [yes, no].iter().for_each(|e| e.add_places(places));
            }
        }
    }
}
