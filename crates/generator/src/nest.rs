//! A nest as data. Each array's extents follow from its subscripts, so none is out of bounds.

use crate::Family;
pub use crate::element::*;
pub use crate::statement::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Nest {
    pub(crate) seed: u64,
    pub(crate) family: Family,
    /// The type of its scalars, and of most arrays.
    pub(crate) element: Element,
    pub(crate) growth: Growth,
    pub(crate) counter_type: CounterType,
    pub(crate) declaration: Declaration,
    pub(crate) home: Home,
    pub(crate) arrays: Vec<Array>,
    pub(crate) overlap: Option<Overlap>,
    pub(crate) live_variables: Vec<Variable>,
    pub(crate) body: Vec<Stmt>,
    pub(crate) calls: Vec<Sizes>,
}

/// Whether values can feed back into themselves. Then signed results are kept small by a remainder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    Bounded,
    Unbounded,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CounterType {
    Int,
    Long,
    Short,
    SizeT,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Declaration {
    InLoop,
    AtTop,
    AtTopAndPrinted,
}

/// Where a nest's variables are declared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Function,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Array {
    pub rank: usize,
    pub element: Element,
    pub storage: Storage,
    pub contents: Contents,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Global,
    Vla,
    PointerToArray,
    Flat,
    Restricted,
    /// A member of each struct in a flat array.
    Records,
    /// Behind a table of pointers for each dimension but the last.
    Rows,
    /// The same, but the first pointer is also the last.
    RepeatedRows,
    /// Behind a struct that also holds the extents.
    Field,
    /// Scratch space, dead after the nest.
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    Noise,
    /// A few values, none negative, so that ties are common and paths have a least length.
    Few,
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

/// The run-time sizes, which every nest takes as parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl CounterType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Long => "long",
            Self::Short => "short",
            Self::SizeT => "size_t",
            Self::Unsigned => "unsigned",
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Short)
    }
}

impl ArrayId {
    pub fn name(self) -> String {
        char::from(b'A' + (self.0 % 26) as u8).to_string().repeat(self.0 / 26 + 1)
    }
}

impl Size {
    pub fn name(self) -> &'static str {
        SIZE_NAMES[self as usize]
    }
}

impl Counter {
    pub fn name(self) -> &'static str {
        COUNTER_NAMES[self.name]
    }

    pub fn size_name(self) -> &'static str {
        self.size.name()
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
            pending.extend(statement.blocks().into_iter().flatten());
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
        self.statements().into_iter().flat_map(Stmt::own_places).collect()
    }

    /// The arrays whose pointers the nest exchanges.
    pub(crate) fn rotated(&self) -> Vec<ArrayId> {
        let arrays = |statement: &Stmt| match statement {
            Stmt::Do(Action::Rotate(arrays)) => arrays.clone(),
            _ => Vec::new(),
        };
        self.statements().into_iter().flat_map(arrays).collect()
    }
}
