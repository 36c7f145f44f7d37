//! A source that has been checked.

use crate::boundary::Boundary;
use crate::error::Span;
use crate::expr::{Expr, Variable};
use crate::linear::Summand;
use crate::mesh::Mesh;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    Single,
    #[default]
    Double,
}

#[derive(Default)]
pub struct Program {
    pub mesh: Mesh,
    /// The first `MESH`, for messages about its size.
    pub mesh_span: Span,
    pub order: usize,
    /// How many nodes the widest difference takes on one side.
    pub reach: i64,
    pub precision: Precision,
    pub fields: Vec<Field>,
    pub scalars: Vec<String>,
    pub initial: Vec<Statement>,
    pub scheme: Vec<Statement>,
}

pub struct Field {
    pub name: String,
    pub boundary: Boundary,
    /// Its last `BOUND`.
    pub bound_span: Span,
}

pub struct Statement {
    pub action: Action,
    pub span: Span,
}

pub enum Action {
    /// All the values are computed before any is stored.
    Assign(Vec<Assignment>),
    Repeat(Repeat),
    Branch {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Solve(Solve),
    Print(Vec<Item>),
    Write(Write),
    Read {
        field: usize,
        path: Vec<u8>,
    },
}

#[derive(Clone)]
pub struct Assignment {
    pub target: Variable,
    pub value: Expr,
}

pub struct Repeat {
    pub count: Option<Expr>,
    /// Tested after each round.
    pub until: Option<Expr>,
    pub body: Vec<Statement>,
}

pub struct Solve {
    pub unknown: usize,
    /// The right side less the left.
    pub residual: Expr,
    /// The part of the left side less the right that has the unknown in it.
    pub summands: Vec<Summand>,
    pub iteration: Iteration,
    pub preconditioner: Preconditioner,
    pub tolerance: Option<Expr>,
    pub limit: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Iteration {
    ConjugateGradients,
    Bicgstab,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preconditioner {
    Diagonal,
    Multigrid,
}

/// An expression, with its text for messages and titles.
pub struct Quoted {
    pub value: Expr,
    pub span: Span,
}

pub enum Item {
    Text(Vec<u8>),
    Value(Quoted),
}

pub struct Write {
    pub values: Vec<Quoted>,
    pub path: Vec<u8>,
    /// The axis and the node at which a picture cuts three dimensions.
    pub slice: (usize, i64),
}

impl Statement {
    /// Those directly inside it.
    pub fn inner(&self) -> Vec<&Self> {
        match &self.action {
            Action::Repeat(it) => it.body.iter().collect(),
            Action::Branch { then, otherwise, .. } => then.iter().chain(otherwise).collect(),
            _ => Vec::new(),
        }
    }

    /// Itself and all that are inside it, in the order of the source.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.inner().into_iter().flat_map(Self::all)).collect()
    }

    /// Its own, and not those of the statements inside it.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.action {
            Action::Assign(all) => all.iter().map(|it| &it.value).collect(),
            Action::Repeat(it) => it.count.iter().chain(&it.until).collect(),
            Action::Branch { condition, .. } => vec![condition],
            Action::Solve(it) => {
                it.tolerance.iter().chain(&it.limit).chain([&it.residual]).collect()
            }
            Action::Print(items) => (items.iter())
                .filter_map(|it| if let Item::Value(it) = it { Some(&it.value) } else { None })
                .collect(),
            Action::Write(it) => it.values.iter().map(|it| &it.value).collect(),
            Action::Read { .. } => Vec::new(),
        }
    }

    /// What it changes itself.
    pub fn targets(&self) -> Vec<Variable> {
        match &self.action {
            Action::Assign(all) => all.iter().map(|it| it.target).collect(),
            Action::Solve(Solve { unknown: field, .. }) | Action::Read { field, .. } => {
                vec![Variable::Field(*field)]
            }
            _ => Vec::new(),
        }
    }
}
