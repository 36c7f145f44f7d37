//! What each name of a program unit stands for.

pub mod constants;
mod declarations;
mod module_file;
pub mod program;

use crate::Kinds;
use crate::syntax::expr::Expr;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// With its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Integer(i64),
    Real(i64),
    Logical(i64),
}

#[derive(Clone, Debug, Default)]
pub enum Type {
    Scalar(Scalar),
    Derived(Rc<Names>),
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Upper {
    Given(Expr),
    /// `:`
    OfTheActual,
    /// `*`
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Dimension {
    /// None if it comes with the allocation.
    pub lower: Option<Expr>,
    pub upper: Upper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attribute {
    Dummy,
    Optional,
    Allocatable,
    Pointer,
    Target,
    Contiguous,
    ByValue,
    /// In `COMMON` or a `NAMELIST`.
    Shared,
    Saved,
    Parameter,
    /// Volatile, in an `EQUIVALENCE`, or otherwise open to change by another name.
    Unsafe,
}

#[derive(Clone, Debug)]
pub enum Constant {
    Integer(i64),
    /// In C, of the variable's type.
    Text(String),
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// The unit that declares it, and its name there.
    pub identity: (String, String),
    pub ty: Type,
    pub dimensions: Vec<Dimension>,
    pub attributes: BTreeSet<Attribute>,
    pub value: Option<Constant>,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Variable(Rc<Variable>),
    /// One whose source is in this file, by its place among the procedures.
    Procedure(usize),
    /// Whatever the linker finds.
    External,
    StatementFunction {
        ty: Type,
        dummies: Vec<String>,
        value: Expr,
    },
    Type(Rc<Names>),
    Intrinsic,
    Unknown,
}

pub type Names = BTreeMap<String, Meaning>;

#[derive(Clone, Debug)]
pub struct Scope {
    /// Tells it from the file's other units.
    pub name: String,
    pub kinds: Kinds,
    pub own: Names,
    pub host: Option<Rc<Scope>>,
    /// By first letter.
    pub implicit: BTreeMap<char, Type>,
    /// Whether it has names that parac cannot list.
    pub is_open: bool,
}

impl Variable {
    pub fn is(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
    }

    /// Whether its elements surely lie side by side.
    pub fn is_contiguous(&self) -> bool {
        self.is(Attribute::Allocatable)
            || self.is(Attribute::Contiguous)
            || self.dimensions.iter().all(|it| it.upper != Upper::OfTheActual)
    }
}

impl Scope {
    /// None if nothing declares it.
    pub fn find(&self, name: &str) -> Option<&Meaning> {
        match self.own.get(name) {
            None if self.is_open => Some(&Meaning::Unknown),
            None => self.host.as_ref()?.find(name),
            found => found,
        }
    }

    pub fn variable(&self, name: &str) -> Option<&Rc<Variable>> {
        if let Meaning::Variable(it) = self.find(name)? { Some(it) } else { None }
    }

    /// A declaration of its type alone leaves an intrinsic what it is.
    pub fn may_be_intrinsic(&self, name: &str) -> bool {
        match self.find(name) {
            None | Some(Meaning::Intrinsic) => true,
            Some(Meaning::Variable(it)) => it.dimensions.is_empty() && it.attributes.is_empty(),
            Some(_) => false,
        }
    }

    fn implicit_type(&self, name: &str) -> Type {
        name.chars().next().and_then(|it| self.implicit.get(&it)).cloned().unwrap_or_default()
    }
}

impl Scalar {
    pub fn bytes(self) -> i64 {
        let (Self::Integer(bytes) | Self::Real(bytes) | Self::Logical(bytes)) = self;
        bytes
    }

    /// None if C has no such type with the same arithmetic.
    pub fn in_c(self) -> Option<&'static str> {
        match (self, self.bytes()) {
            (Self::Real(_), 4) => Some("float"),
            (Self::Real(_), 8) => Some("double"),
            (Self::Real(_), _) => None,
            (_, 1) => Some("signed char"),
            (_, 2) => Some("short"),
            (_, 4) => Some("int"),
            (_, 8) => Some("long"),
            _ => None,
        }
    }

    /// The type of an operation on two numbers.
    pub fn with(self, other: Self) -> Option<Self> {
        Some(self.max(other)).filter(|it| !matches!(it, Self::Logical(_)))
    }
}
