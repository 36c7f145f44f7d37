//! The executable statements of a procedure.

use super::expr::{Argument, Expr};
use super::lines::{Edge, Place};
use super::units::Specification;
use std::collections::BTreeSet;

pub type Block = Vec<Stmt>;

#[derive(Debug)]
pub struct Stmt {
    pub label: Option<u32>,
    pub place: Place,
    /// Its first and last line, if whole lines can be put before and after it.
    pub edges: Option<[Edge; 2]>,
    /// Where it begins and ends, if statements can be put before it.
    pub span: Option<[Edge; 2]>,
    /// Whether its last statement also ends the loop around it.
    pub ends_outer_loop: bool,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Assign(Expr, Expr),
    Do(Box<Do>),
    If(Vec<Arm>),
    Where(Vec<Arm>),
    Forall(Header, Block),
    Call(String, Vec<Argument>),
    /// With the name of the construct.
    Exit(Option<String>),
    Cycle(Option<String>),
    Goto(u32),
    Return,
    Continue,
    Other(Other),
}

/// The last may have no condition.
pub type Arm = (Option<Expr>, Block);

#[derive(Debug)]
pub struct Do {
    pub name: Option<String>,
    pub control: Control,
    pub body: Block,
    pub directive: Option<String>,
}

#[derive(Debug)]
pub enum Control {
    Counted(Range),
    While(Expr),
    Concurrent(Header),
}

#[derive(Debug)]
pub struct Range {
    pub counter: String,
    pub from: Expr,
    pub to: Expr,
    pub step: Option<Expr>,
}

/// That of `FORALL` or `DO CONCURRENT`.
#[derive(Debug)]
pub struct Header {
    pub ranges: Vec<Range>,
    pub mask: Option<Expr>,
}

/// A statement or construct of which only the words are known.
#[derive(Debug, Default)]
pub struct Other {
    /// The words from which its mentions come.
    pub text: String,
    pub mentions: BTreeSet<String>,
    /// The labels to which it may jump.
    pub targets: Vec<u32>,
    /// Of these, at most one runs, or any number if it has names of its own.
    pub blocks: Vec<Block>,
    pub has_own_names: bool,
    pub scoping: Option<Scoping>,
}

/// The names of a construct, where parac knows them.
#[derive(Debug)]
pub enum Scoping {
    Block(Vec<Specification>),
    Associate(Vec<(String, Expr)>),
}

impl Stmt {
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            Kind::Do(it) => vec![&it.body],
            Kind::If(arms) | Kind::Where(arms) => arms.iter().map(|it| &it.1).collect(),
            Kind::Forall(_, body) => vec![body],
            Kind::Other(it) => it.blocks.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// This statement and all those inside it.
    pub fn all(&self) -> Vec<&Self> {
        let inner = self.blocks().into_iter().flatten().flat_map(Self::all);
        [self].into_iter().chain(inner).collect()
    }

    /// The names that it may read, less those of the statements inside it.
    pub fn reads(&self) -> BTreeSet<String> {
        let exprs: Vec<&Expr> = match &self.kind {
            Kind::Assign(left, right) if left.as_name().is_some() => vec![right],
            Kind::Assign(left, right) => vec![left, right],
            Kind::Do(it) => match &it.control {
                Control::Counted(range) => range.exprs().collect(),
                Control::While(test) => vec![test],
                Control::Concurrent(header) => header.exprs(),
            },
            Kind::If(arms) | Kind::Where(arms) => arms.iter().flat_map(|it| &it.0).collect(),
            Kind::Forall(header, _) => header.exprs(),
            Kind::Call(_, arguments) => {
                return Expr::Unknown(super::expr::joined(arguments, ",")).mentions();
            }
            Kind::Other(it) => return it.mentions.clone(),
            _ => Vec::new(),
        };
        exprs.into_iter().flat_map(Expr::mentions).collect()
    }

    /// The name that it assigns as a whole.
    pub fn assigns(&self) -> Option<&str> {
        match &self.kind {
            Kind::Assign(left, _) => left.as_name(),
            Kind::Do(it) if let Control::Counted(range) = &it.control => Some(&range.counter),
            _ => None,
        }
    }
}

/// Every name in some statements.
pub fn mentions(block: &[Stmt]) -> BTreeSet<String> {
    let own = |it: &Stmt| it.reads().into_iter().chain(it.assigns().map(str::to_owned));
    block.iter().flat_map(Stmt::all).flat_map(own).collect()
}

impl Range {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        [&self.from, &self.to].into_iter().chain(&self.step)
    }
}

impl Header {
    fn exprs(&self) -> Vec<&Expr> {
        self.ranges.iter().flat_map(Range::exprs).chain(&self.mask).collect()
    }
}
