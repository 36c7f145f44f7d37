//! A source as it was written, with no name looked up.

use crate::error::Span;
use crate::expr::Operation;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Text {
    pub bytes: Vec<u8>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Number(f64),
    Name(String),
    Apply(Operation, Vec<Term>),
    /// A function's value, or a field's at a point.
    Call(Box<Term>, Vec<Term>),
}

pub struct Definition {
    pub name: Name,
    pub value: Term,
}

pub struct Equation {
    pub left: Term,
    pub right: Term,
}

pub struct Interval {
    pub axis: Name,
    pub low: Term,
    pub high: Term,
}

pub struct Division {
    pub intervals: Definition,
    pub grading: Option<Term>,
}

pub struct Bound {
    pub equations: Vec<Equation>,
    pub places: Vec<Term>,
}

#[derive(Default)]
pub struct File {
    pub constants: Vec<Definition>,
    pub domain: Vec<Interval>,
    pub mesh: Vec<Division>,
    pub periodic: Vec<Name>,
    pub order: Option<Term>,
    pub precision: Option<Name>,
    pub variables: Vec<Name>,
    /// `LET` and `REGION`.
    pub formulas: Vec<Definition>,
    pub initial: Vec<Definition>,
    pub bounds: Vec<Bound>,
    pub scheme: Vec<Statement>,
    /// The word `SCHEME`.
    pub start: Span,
}

pub struct Statement {
    pub command: Command,
    /// Without the statements inside it.
    pub span: Span,
}

pub enum Command {
    Assign(Vec<Definition>),
    Iter { count: Option<Term>, until: Option<Term>, body: Vec<Statement> },
    If { condition: Term, then: Vec<Statement>, otherwise: Vec<Statement> },
    Solve(Box<Solve>),
    Print(Vec<Item>),
    Write { values: Vec<Term>, path: Text, slice: Option<Definition> },
    Read { field: Name, path: Text },
}

pub struct Solve {
    pub unknown: Name,
    pub equation: Equation,
    pub method: Option<Text>,
    pub tolerance: Option<Term>,
    pub limit: Option<Term>,
}

pub enum Item {
    Text(Text),
    Value(Term),
}

impl Term {
    pub fn name(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The arguments, if this calls that function.
    pub fn arguments_of(&self, function: &str) -> Option<&[Term]> {
        match &self.form {
            Form::Call(callee, arguments) if callee.name()?.eq_ignore_ascii_case(function) => {
                Some(arguments)
            }
            _ => None,
        }
    }

    /// From left to right, without the names of what is called.
    pub fn names(&self) -> Vec<&str> {
        match &self.form {
            Form::Number(_) => Vec::new(),
            Form::Name(name) => vec![name],
            Form::Apply(_, terms) | Form::Call(_, terms) => {
                terms.iter().flat_map(Self::names).collect()
            }
        }
    }
}

impl Equation {
    pub fn span(&self) -> Span {
        self.left.span.to(self.right.span)
    }
}
