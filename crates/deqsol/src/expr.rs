//! Expressions whose names are resolved. Building one folds its constants.

use std::collections::BTreeSet;
use std::ops;

use crate::mesh::Face;
use Operation::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Scalar(usize),
    Field(usize),
    /// The count of the loop that has this many others around it.
    Step(usize),
}

/// A condition is a number too: 1 where it holds, and 0 elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(f64),
    Coordinate(usize),
    /// The coordinate halfway to the next node on that side.
    Midpoint(Face),
    Variable(Variable),
    Apply(Operation, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Negate,
    Compare(Relation),
    And,
    Or,
    Not,
    Select,
    /// An index into [`FUNCTIONS`].
    Call(usize),
    /// Of its first operand. The second, if any, is the coefficient or the velocity.
    Differentiate(Difference),
    Reduce(Reduction),
    /// The first operand, at the coordinates that the others give.
    Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    First(usize),
    Second(usize),
    Laplacian,
    /// `d(k du)` along an axis, in conservative form.
    Diffusion(usize),
    /// `v du` along an axis, from the side that the flow comes from.
    Upwind {
        axis: usize,
        order: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Max,
    Min,
    Sum,
    Norm,
    Integral,
}

pub struct Function {
    pub name: &'static str,
    pub arity: usize,
    pub in_c: InC,
    evaluate: fn(&[f64]) -> f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum InC {
    /// A function of libm that takes a few cycles.
    Cheap(&'static str),
    /// A function of libm with the same name, whose values are worth keeping.
    Costly,
    /// One that the translation defines.
    Own(&'static str),
}

const fn function(
    name: &'static str,
    arity: usize,
    in_c: InC,
    evaluate: fn(&[f64]) -> f64,
) -> Function {
    Function { name, arity, in_c, evaluate }
}

pub static FUNCTIONS: [Function; 24] = [
    function("abs", 1, InC::Cheap("fabs"), |it| it[0].abs()),
    function("sqrt", 1, InC::Cheap("sqrt"), |it| it[0].sqrt()),
    function("floor", 1, InC::Cheap("floor"), |it| it[0].floor()),
    function("ceil", 1, InC::Cheap("ceil"), |it| it[0].ceil()),
    function("round", 1, InC::Cheap("round"), |it| it[0].round()),
    function("exp", 1, InC::Costly, |it| it[0].exp()),
    function("log", 1, InC::Costly, |it| it[0].ln()),
    function("log10", 1, InC::Costly, |it| it[0].log10()),
    function("sin", 1, InC::Costly, |it| it[0].sin()),
    function("cos", 1, InC::Costly, |it| it[0].cos()),
    function("tan", 1, InC::Costly, |it| it[0].tan()),
    function("asin", 1, InC::Costly, |it| it[0].asin()),
    function("acos", 1, InC::Costly, |it| it[0].acos()),
    function("atan", 1, InC::Costly, |it| it[0].atan()),
    function("sinh", 1, InC::Costly, |it| it[0].sinh()),
    function("cosh", 1, InC::Costly, |it| it[0].cosh()),
    function("tanh", 1, InC::Costly, |it| it[0].tanh()),
    function("erf", 1, InC::Costly, |it| libm::erf(it[0])),
    function("erfc", 1, InC::Costly, |it| libm::erfc(it[0])),
    function("atan2", 2, InC::Costly, |it| it[0].atan2(it[1])),
    function("sign", 1, InC::Own("sign"), |it| if it[0] == 0.0 { 0.0 } else { it[0].signum() }),
    function("mod", 2, InC::Own("modulo"), |it| it[0] - it[1] * (it[0] / it[1]).floor()),
    function("max", 2, InC::Own("larger"), |it| it[0].max(it[1])),
    function("min", 2, InC::Own("smaller"), |it| it[0].min(it[1])),
];

pub const ZERO: Expr = Expr::Number(0.0);
pub const ONE: Expr = Expr::Number(1.0);

impl Operation {
    /// Whether it makes one number of a field.
    pub fn collapses(self) -> bool {
        matches!(self, Reduce(_) | Point)
    }

    fn evaluate(self, operands: &[f64]) -> Option<f64> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        Some(match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Power if b == 0.5 => a.sqrt(),
            Power if b == 2.0 => a * a,
            Power if b == 3.0 => a * a * a,
            Power if b == 4.0 => (a * a) * (a * a),
            Power => a.powf(b),
            Negate => -a,
            Compare(Relation::Less) => f64::from(a < b),
            Compare(Relation::AtMost) => f64::from(a <= b),
            Compare(Relation::Greater) => f64::from(a > b),
            Compare(Relation::AtLeast) => f64::from(a >= b),
            Compare(Relation::Equal) => f64::from(a == b),
            Compare(Relation::Unequal) => f64::from(a != b),
            And => f64::from(a != 0.0 && b != 0.0),
            Or => f64::from(a != 0.0 || b != 0.0),
            Not => f64::from(a == 0.0),
            Select if a != 0.0 => operands[1],
            Select => b,
            Call(function) => (FUNCTIONS[function].evaluate)(operands),
            Differentiate(_) | Reduce(_) | Point => return None,
        })
    }
}

impl Difference {
    pub fn axes(self, dimensions: usize) -> ops::Range<usize> {
        match self {
            Self::Laplacian => 0..dimensions,
            Self::First(axis) | Self::Second(axis) | Self::Diffusion(axis) => axis..axis + 1,
            Self::Upwind { axis, .. } => axis..axis + 1,
        }
    }

    pub fn is_second(self) -> bool {
        !matches!(self, Self::First(_) | Self::Upwind { .. })
    }
}

impl Expr {
    pub fn field(field: usize) -> Self {
        Self::Variable(Variable::Field(field))
    }

    pub fn apply(operation: Operation, mut operands: Vec<Self>) -> Self {
        let numbers: Option<Vec<f64>> = operands.iter().map(Self::number).collect();
        if let Some(value) = numbers.and_then(|it| operation.evaluate(&it)) {
            return Self::Number(value);
        }
        if let (Negate, [Self::Apply(Negate, inner)]) = (operation, &mut operands[..]) {
            return inner.swap_remove(0);
        }
        let kept = match (operation, operands[0].number(), operands.get(1).and_then(Self::number)) {
            (Multiply | And, Some(0.0), _) | (Multiply | And, _, Some(0.0)) => return ZERO,
            (Divide, Some(0.0), _) => return ZERO,
            (Or, Some(1.0), _) | (Or, _, Some(1.0)) => return ONE,
            (Subtract, Some(0.0), _) => return -operands.swap_remove(1),
            (Add | Subtract, _, Some(0.0)) | (Multiply | Divide | Power, _, Some(1.0)) => 0,
            (Add, Some(0.0), _) | (Multiply, Some(1.0), _) => 1,
            (And, _, Some(1.0)) | (Or, _, Some(0.0)) if operands[0].is_condition() => 0,
            (And, Some(1.0), _) | (Or, Some(0.0), _) if operands[1].is_condition() => 1,
            (Select, Some(0.0), _) => 2,
            (Select, Some(_), _) => 1,
            (Select, ..) if operands[1] == operands[2] => 1,
            (Point, ..) if !operands[0].varies() => 0,
            _ => return Self::Apply(operation, operands),
        };
        operands.swap_remove(kept)
    }

    pub fn select(self, then: Self, otherwise: Self) -> Self {
        Self::apply(Select, vec![self, then, otherwise])
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_field(&self) -> Option<usize> {
        match self {
            Self::Variable(Variable::Field(field)) => Some(*field),
            _ => None,
        }
    }

    pub fn is_condition(&self) -> bool {
        matches!(self, Self::Apply(Compare(_) | And | Or | Not, _))
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// Itself and all that is inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|it| pending.extend(it.operands())))
    }

    pub fn variables(&self) -> BTreeSet<Variable> {
        let variable = |it: &Self| if let Self::Variable(it) = it { Some(*it) } else { None };
        self.parts().filter_map(variable).collect()
    }

    pub fn mentions(&self, field: usize) -> bool {
        self.parts().any(|it| it.as_field() == Some(field))
    }

    /// Each difference in it, with what it is taken of.
    pub fn differences(&self) -> impl Iterator<Item = (Difference, &[Self])> {
        self.parts().filter_map(|it| match it {
            Self::Apply(Differentiate(difference), operands) => Some((*difference, &operands[..])),
            _ => None,
        })
    }

    /// Whether it can differ from node to node.
    pub fn varies(&self) -> bool {
        match self {
            Self::Coordinate(_) | Self::Midpoint(_) | Self::Variable(Variable::Field(_)) => true,
            Self::Apply(operation, operands) => {
                !operation.collapses() && operands.iter().any(Self::varies)
            }
            _ => false,
        }
    }

    /// Whether it stays the same throughout a run.
    pub fn is_steady(&self) -> bool {
        !self.parts().any(|it| matches!(it, Self::Variable(_)))
    }

    /// Whether it takes nothing but a node's own coordinates.
    pub fn is_geometric(&self) -> bool {
        self.parts().all(|it| match it {
            Self::Variable(_) => false,
            Self::Apply(it, _) => !it.collapses() && !matches!(it, Differentiate(_)),
            _ => true,
        })
    }

    /// Replaces the outermost parts for which `replacement` has something.
    pub fn replace(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        replacement(self).unwrap_or_else(|| match self {
            Self::Apply(operation, operands) => {
                Self::Apply(*operation, operands.iter().map(|it| it.replace(replacement)).collect())
            }
            _ => self.clone(),
        })
    }

    /// The value at a point, if it takes nothing else.
    pub fn evaluate(&self, point: &[f64]) -> Option<f64> {
        match self {
            Self::Number(value) => Some(*value),
            Self::Coordinate(axis) => point.get(*axis).copied(),
            Self::Apply(operation, operands) => {
                let values: Option<Vec<_>> = operands.iter().map(|it| it.evaluate(point)).collect();
                operation.evaluate(&values?)
            }
            _ => None,
        }
    }
}

macro_rules! binary_operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl ops::$name for Expr {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::apply($operation, vec![self, other])
            }
        }
    )*};
}

binary_operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, BitAnd bitand And, BitOr bitor Or);

impl ops::Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        Self::apply(Negate, vec![self])
    }
}

impl ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        Self::apply(Not, vec![self])
    }
}
