//! What each name of a program unit stands for.

mod common;
pub mod constants;
mod constructs;
mod declarations;
mod module_file;
pub mod program;
mod uses;

use crate::Kinds;
use crate::syntax::expr::{Argument, Expr, Part};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// With its kind: its bytes, or those of one part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Integer(i64),
    Real(i64),
    Complex(i64),
    Logical(i64),
}

#[derive(Clone, Debug, Default)]
pub enum Type {
    Scalar(Scalar),
    Derived(Rc<Names>),
    /// With its length.
    Text(i64),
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
    /// `PROTECTED` by another module, or an associate name of an expression.
    ReadOnly,
    /// A component that only another module can name.
    Hidden,
    /// An associate name of what may share memory as a pointer does.
    Overlapping,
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
    /// How many names its scope had before it, which orders the components of a type.
    pub position: usize,
    /// The [`storage`] of an associate name's selector.
    pub selector: Option<String>,
    /// The name of its `COMMON` block, and how many variables come before it there.
    pub common: Option<(String, usize)>,
}

/// The same for all names of one variable or component, and of its parts.
pub fn storage(path: &[Rc<Variable>]) -> String {
    let (unit, name) = &path[0].identity;
    let root = path[0].selector.clone().unwrap_or(format!("{unit}/{name}"));
    path[1..].iter().fold(root, |outer, it| format!("{outer}%{}", it.identity.1))
}

/// A bound that its declaration has reduced to a number.
pub fn literal(bound: &Expr) -> Option<i64> {
    bound.to_string().replace(' ', "").parse().ok()
}

/// The components of a type that extends another.
fn inherit(parent: &Names, own: Names) -> Names {
    let later = own.into_iter().map(|(name, mut meaning)| {
        if let Meaning::Variable(it) = &mut meaning {
            Rc::make_mut(it).position += parent
                .values()
                .filter_map(Meaning::variable)
                .map(|it| it.position + 1)
                .max()
                .unwrap_or(0);
        }
        (name, meaning)
    });
    parent.clone().into_iter().chain(later).collect()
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
    /// Whether its variables keep their values, or get first ones, without being marked so.
    pub keeps_locals: bool,
}

impl Meaning {
    pub fn variable(&self) -> Option<&Rc<Variable>> {
        if let Self::Variable(it) = self { Some(it) } else { None }
    }
}

impl Variable {
    /// Whether Fortran lets it share memory with another.
    pub fn may_overlap(&self) -> bool {
        self.is(Attribute::Pointer)
            || self.is(Attribute::Overlapping)
            || self.is(Attribute::Dummy) && self.is(Attribute::Target)
    }

    pub fn is(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
    }

    /// Each lower bound and extent.
    pub fn constant_bounds(&self) -> Option<Vec<(i64, i64)>> {
        let bounds = self.dimensions.iter().map(|it| {
            let Upper::Given(upper) = &it.upper else { return None };
            let lower = literal(it.lower.as_ref()?)?;
            Some((lower, (literal(upper)? - lower + 1).max(0)))
        });
        bounds.collect()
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
        self.find(name)?.variable()
    }

    /// The variable or component that each part of a path names.
    pub fn follow(&self, parts: &[Part]) -> Option<Vec<Rc<Variable>>> {
        let mut path = vec![self.variable(&parts[0].name)?.clone()];
        for part in &parts[1..] {
            let Type::Derived(components) = &path.last()?.ty else { return None };
            path.push(components.get(&part.name)?.variable()?.clone());
        }
        Some(path)
    }

    /// That of a variable, a component or a section. None for a call.
    pub fn rank(&self, parts: &[Part]) -> Option<usize> {
        let is_range = |it: &&Argument| matches!(it, Argument::Range(_));
        let rank = |(part, variable): (&Part, Rc<Variable>)| match &part.arguments {
            None => Some(variable.dimensions.len()),
            Some(_) if variable.dimensions.is_empty() => None,
            Some(all) => Some(all.iter().filter(is_range).count()),
        };
        parts.iter().zip(self.follow(parts)?).map(rank).sum()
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
    pub fn kind(self) -> i64 {
        let (Self::Integer(kind) | Self::Real(kind) | Self::Complex(kind) | Self::Logical(kind)) =
            self;
        kind
    }

    pub fn bytes(self) -> i64 {
        self.kind() * if self.is_complex() { 2 } else { 1 }
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::Complex(_))
    }

    /// None if C has no such type with the same arithmetic.
    pub fn in_c(self) -> Option<&'static str> {
        match (self, self.kind()) {
            (Self::Real(_), 4) => Some("float"),
            (Self::Real(_), 8) => Some("double"),
            (Self::Complex(_), 4) => Some("float _Complex"),
            (Self::Complex(_), 8) => Some("double _Complex"),
            (Self::Real(_) | Self::Complex(_), _) => None,
            (_, 1) => Some("signed char"),
            (_, 2) => Some("short"),
            (_, 4) => Some("int"),
            (_, 8) => Some("long"),
            _ => None,
        }
    }

    /// The type of an operation on two numbers.
    pub fn with(self, other: Self) -> Option<Self> {
        match (self.min(other), self.max(other)) {
            (_, Self::Logical(_)) => None,
            (Self::Real(real), Self::Complex(kind)) => Some(Self::Complex(kind.max(real))),
            (_, wider) => Some(wider),
        }
    }
}
