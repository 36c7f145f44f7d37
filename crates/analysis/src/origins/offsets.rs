//! Sets of byte offsets, exact enough to tell the fields of an array of structs apart.

use crate::poly::gcd;
use parac_ir::{BinaryOp, Expr, ExprKind, Type};

/// `at` plus any multiple of `period`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Offsets {
    at: i64,
    period: i64,
}

/// Below this, no product of two numbers overflows.
const LARGEST: u64 = 1 << 30;

impl Offsets {
    pub const START: Self = Self { at: 0, period: 0 };
    pub const ANY: Self = Self { at: 0, period: 1 };

    fn new(at: i64, period: i64) -> Self {
        if at.unsigned_abs().max(period.unsigned_abs()) > LARGEST {
            return Self::ANY;
        }
        Self { at: at.checked_rem_euclid(period).unwrap_or(at), period: period.abs() }
    }

    /// The values that an index or a stride may have.
    pub fn of(value: &Expr) -> Self {
        match &value.kind {
            _ if value.ty != Type::I64 => Self::ANY,
            ExprKind::Int(value) => Self::new(*value, 0),
            ExprKind::Binary(BinaryOp::Add, a, b) => Self::of(a).plus(Self::of(b)),
            ExprKind::Binary(BinaryOp::Mul, a, b) => Self::of(a).times(Self::of(b)),
            _ => Self::ANY,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.at + other.at, gcd(self.period, other.period))
    }

    pub fn minus(self, other: Self) -> Self {
        Self::new(self.at - other.at, gcd(self.period, other.period))
    }

    pub fn times(self, other: Self) -> Self {
        let mixed = gcd(self.at * other.period, other.at * self.period);
        Self::new(self.at * other.at, gcd(mixed, self.period * other.period))
    }

    pub fn or(self, other: Self) -> Self {
        Self::new(self.at, gcd(gcd(self.period, other.period), self.at - other.at))
    }
}

/// So many bytes from each of some offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bytes {
    pub from: Offsets,
    pub count: i64,
}

impl Bytes {
    pub const ALL: Self = Self { from: Offsets::ANY, count: 1 };

    pub fn meets(self, other: Self) -> bool {
        let Offsets { at, period } = other.from.minus(self.from);
        match period {
            0 => -other.count < at && at < self.count,
            _ => at < self.count || period - at < other.count,
        }
    }
}
