//! What a value likely is in a run with the program's own defaults.
//!
//! ```text
//! n = argc > 1 ? atoi(argv[1]) : 900;       900, as a guess
//! ```

use parac_ir::{BinaryOp, Type};

/// A bit for each enclosing loop, the outermost first.
pub(super) type Loops = u64;
/// Among them, it marks a value that comes out of a table.
pub(super) const INDIRECT: Loops = 1 << 63;

#[derive(Clone, Copy, Default)]
pub(super) struct Likely {
    /// The middle one, if it varies.
    pub number: Option<f64>,
    pub is_guess: bool,
    /// Those that it varies with.
    pub loops: Loops,
    /// For a pointer of unknown origin, the datum that stands for its memory.
    pub target: Option<usize>,
    /// For a pointer, the offsets of the members on its way there.
    pub offset: i64,
}

pub(super) fn bit(level: usize) -> Loops {
    1 << level.min(62)
}

impl Likely {
    pub fn exactly(number: f64) -> Self {
        Self { number: Some(number), ..Self::default() }
    }

    /// The unknown result of an operation on these.
    pub fn derived(operands: &[Self]) -> Self {
        Self { loops: operands.iter().fold(0, |all, it| all | it.loops), ..Self::default() }
    }

    /// One of two, of which the first is the default.
    pub fn or(self, other: Self) -> Self {
        let is_guess = self.is_guess || other.is_guess || self.number != other.number;
        let (number, target) = (self.number.or(other.number), self.target.or(other.target));
        let offset = if self.target.is_some() { self.offset } else { other.offset };
        Self { number, is_guess, target, offset, ..Self::derived(&[self, other]) }
    }

    pub fn combine(self, op: BinaryOp, other: Self, ty: Type) -> Self {
        let number = self.number.zip(other.number).and_then(|(a, b)| match op {
            BinaryOp::Add => Some(a + b),
            BinaryOp::Sub => Some(a - b),
            BinaryOp::Mul => Some(a * b),
            BinaryOp::Div => Some(a / b),
            BinaryOp::Shl => Some(a * b.exp2()),
            BinaryOp::Shr => Some(a / b.exp2()),
            _ => None,
        });
        let is_guess = self.is_guess || other.is_guess;
        Self { number, is_guess, ..Self::derived(&[self, other]) }.cast(ty)
    }

    pub fn cast(self, ty: Type) -> Self {
        let number = self.number.filter(|it| it.abs() < 1e18);
        Self { number: number.map(|it| if ty.scalar.is_float() { it } else { it.trunc() }), ..self }
    }
}
