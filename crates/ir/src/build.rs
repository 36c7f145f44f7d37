//! Constructors for expressions and statements. They fold integer constants and identities, and
//! never touch floating point.

use crate::{BinaryOp, Block, Expr, ExprKind, For, MachineFact, ObjectId, Scalar, Span, Stmt};
use crate::{Callee, Effect, StmtKind, Type, UnaryOp, VarId};
use std::ops::{Add, Mul, Neg, Not, Sub};

impl Expr {
    pub fn new(ty: Type, kind: ExprKind) -> Self {
        Self { ty, kind }
    }

    pub fn int(ty: Type, value: i64) -> Self {
        Self::new(ty, ExprKind::Int(ty.scalar.wrap(value)))
    }

    pub fn long(value: i64) -> Self {
        Self::int(Type::I64, value)
    }

    pub fn truth(value: bool) -> Self {
        Self::int(Type::BOOL, value.into())
    }

    pub fn float(ty: Type, value: f64) -> Self {
        Self::new(ty, ExprKind::Float(value.to_bits()))
    }

    pub fn zero(ty: Type) -> Self {
        let one = ty.with_lanes(1);
        let zero = if ty.scalar.is_float() { Self::float(one, 0.0) } else { Self::int(one, 0) };
        zero.splat(ty.lanes)
    }

    pub fn var(id: VarId, ty: Type) -> Self {
        Self::new(ty, ExprKind::Var(id))
    }

    /// An `I64` variable: a counter, a bound or a size.
    pub fn index(id: VarId) -> Self {
        Self::var(id, Type::I64)
    }

    pub fn address(object: ObjectId) -> Self {
        Self::new(Type::PTR, ExprKind::Address(object))
    }

    pub fn machine(fact: MachineFact) -> Self {
        Self::new(Type::I64, ExprKind::Machine(fact))
    }

    pub fn element(self, index: Self, stride: Self) -> Self {
        let (base, index, stride) = (self.into(), index.into(), stride.into());
        Self::new(Type::PTR, ExprKind::Element { base, index, stride })
    }

    /// This address moved by a number of bytes.
    pub fn offset(self, bytes: Self) -> Self {
        if bytes.as_int() == Some(0) { self } else { self.element(bytes, Self::long(1)) }
    }

    pub fn load(self, ty: Type) -> Self {
        Self::new(ty, ExprKind::Load(self.into()))
    }

    pub fn readable_up_to(self, end: Self) -> Self {
        Self::new(Type::BOOL, ExprKind::Readable(self.into(), end.into()))
    }

    pub fn cast(self, ty: Type) -> Self {
        match self.as_int() {
            _ if self.ty == ty => self,
            Some(value) if !ty.scalar.is_float() => Self::int(ty, value),
            _ => Self::new(ty, ExprKind::Cast(self.into())),
        }
    }

    pub fn splat(self, lanes: u8) -> Self {
        if lanes == 1 {
            return self;
        }
        Self::new(self.ty.with_lanes(lanes), ExprKind::Splat(self.into()))
    }

    pub fn lane(self, lane: u8) -> Self {
        match self.kind {
            ExprKind::Splat(scalar) => *scalar,
            ExprKind::Lanes(mut lanes) => lanes.swap_remove(lane.into()),
            _ => Self::new(self.ty.with_lanes(1), ExprKind::Lane(self.into(), lane)),
        }
    }

    pub fn any(self) -> Self {
        Self::new(Type::BOOL, ExprKind::Unary(UnaryOp::Any, self.into()))
    }

    pub fn select(self, then: Self, otherwise: Self) -> Self {
        match self.as_int() {
            Some(0) => otherwise,
            Some(_) => then,
            None => {
                let ty = then.ty;
                let (condition, then, otherwise) = (self.into(), then.into(), otherwise.into());
                Self::new(ty, ExprKind::Select { condition, then, otherwise })
            }
        }
    }

    pub fn binary(self, op: BinaryOp, right: Self) -> Self {
        use BinaryOp::{Add, And, Div, FloorDiv, Max, Min, Mul, Or, SaturatingMul, Sub};
        let ty = if op.is_comparison() { self.ty.truth() } else { self.ty };
        if let (Some(a), Some(b)) = (self.as_int(), right.as_int())
            && let Some(value) = fold(op, self.ty.scalar, a, b)
        {
            return Self::int(ty, value);
        }
        match (op, self.as_int(), right.as_int()) {
            (Add | Sub | Or, _, Some(0)) | (Mul | SaturatingMul | Div | FloorDiv, _, Some(1)) => {
                self
            }
            (And, _, Some(1)) | (And, Some(0), _) | (Or, Some(1), _) => self,
            (Add | Or, Some(0), _) | (Mul | SaturatingMul | And, Some(1), _) => right,
            (Min | Max, ..) if self == right => self,
            _ => Self::new(ty, ExprKind::Binary(op, self.into(), right.into())),
        }
    }

    pub fn least(self, other: Self) -> Self {
        self.binary(BinaryOp::Min, other)
    }

    pub fn greatest(self, other: Self) -> Self {
        self.binary(BinaryOp::Max, other)
    }

    pub fn floor_div(self, divisor: Self) -> Self {
        self.binary(BinaryOp::FloorDiv, divisor)
    }

    pub fn ceil_div(self, divisor: Self) -> Self {
        (self + (divisor.clone() - Self::long(1))).floor_div(divisor)
    }

    pub fn round_up(self, multiple: Self) -> Self {
        self.ceil_div(multiple.clone()) * multiple
    }

    pub fn saturating_mul(self, other: Self) -> Self {
        self.binary(BinaryOp::SaturatingMul, other)
    }

    pub fn below(self, other: Self) -> Self {
        self.binary(BinaryOp::Lt, other)
    }

    pub fn at_most(self, other: Self) -> Self {
        self.binary(BinaryOp::Le, other)
    }

    pub fn equals(self, other: Self) -> Self {
        self.binary(BinaryOp::Eq, other)
    }

    pub fn and(self, other: Self) -> Self {
        self.binary(BinaryOp::And, other)
    }

    pub fn or(self, other: Self) -> Self {
        self.binary(BinaryOp::Or, other)
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_pure_call(&self) -> bool {
        matches!(self.kind, ExprKind::Call(Callee::Pure(_), _))
    }

    /// Whether it is a call that changes the library's state.
    pub fn is_ordered_call(&self) -> bool {
        matches!(&self.kind, ExprKind::Call(Callee::Pure(it), _) if matches!(it.effect, Effect::Output | Effect::Draw))
    }

    /// The pointers that a kept call may write through.
    pub fn written_arguments(&self) -> Vec<&Self> {
        let ExprKind::Call(Callee::Pure(function), all) = &self.kind else { return Vec::new() };
        let pairs = function.parameters.iter().zip(all);
        pairs.filter(|it| it.0.is_written()).map(|it| it.1).collect()
    }

    /// Whether it is a constant, a variable or an address.
    pub fn is_leaf(&self) -> bool {
        self.operands().is_empty() && !matches!(self.kind, ExprKind::Call(..))
    }

    pub fn as_var(&self) -> Option<VarId> {
        match self.kind {
            ExprKind::Var(id) => Some(id),
            _ => None,
        }
    }
}

fn fold(op: BinaryOp, scalar: Scalar, left: i64, right: i64) -> Option<i64> {
    let widen = |value: i64| match scalar {
        Scalar::U64 | Scalar::Ptr => i128::from(value as u64),
        _ => i128::from(value),
    };
    let (a, b) = (widen(left), widen(right));
    let shift = (0..scalar.bytes() * 8).contains(&right).then_some(right);
    let limit = i128::from(BinaryOp::SATURATED);
    let value = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::SaturatingMul => (a * b).clamp(-limit, limit),
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::FloorDiv => a.checked_div_euclid(b)?,
        BinaryOp::Shl => a << shift?,
        BinaryOp::Shr => a >> shift?,
        BinaryOp::BitAnd | BinaryOp::And => a & b,
        BinaryOp::BitOr | BinaryOp::Or => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::Eq => (a == b).into(),
        BinaryOp::Ne => (a != b).into(),
        BinaryOp::Lt => (a < b).into(),
        BinaryOp::Le => (a <= b).into(),
        BinaryOp::Gt => (a > b).into(),
        BinaryOp::Ge => (a >= b).into(),
    };
    Some(value as i64)
}

impl Add for Expr {
    type Output = Self;
    fn add(self, right: Self) -> Self {
        self.binary(BinaryOp::Add, right)
    }
}

impl Sub for Expr {
    type Output = Self;
    fn sub(self, right: Self) -> Self {
        self.binary(BinaryOp::Sub, right)
    }
}

impl Mul for Expr {
    type Output = Self;
    fn mul(self, right: Self) -> Self {
        self.binary(BinaryOp::Mul, right)
    }
}

impl Neg for Expr {
    type Output = Self;
    fn neg(self) -> Self {
        match self.as_int() {
            Some(value) => Self::int(self.ty, value.wrapping_neg()),
            None => Self::new(self.ty, ExprKind::Unary(UnaryOp::Neg, self.into())),
        }
    }
}

impl Not for Expr {
    type Output = Self;
    fn not(self) -> Self {
        match self.kind {
            ExprKind::Int(value) if self.ty == Type::BOOL => Self::truth(value == 0),
            ExprKind::Int(value) => Self::int(self.ty, !value),
            ExprKind::Unary(UnaryOp::Not, operand) => *operand,
            _ => Self::new(self.ty, ExprKind::Unary(UnaryOp::Not, self.into())),
        }
    }
}

/// Statements that parac makes up have the default span until [`Stmt::at`] gives them one.
impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Self {
        Self { span: Span::default(), kind }
    }
}

impl Stmt {
    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn assign(var: VarId, value: Expr) -> Self {
        StmtKind::Assign(var, value).into()
    }

    pub fn store(address: Expr, value: Expr) -> Self {
        StmtKind::Store { address, value }.into()
    }

    pub fn branch(condition: Expr, then: Block, otherwise: Block) -> Self {
        StmtKind::If { condition, then, otherwise }.into()
    }

    pub fn when(condition: Expr, then: Block) -> Self {
        Self::branch(condition, then, Vec::new())
    }

    pub fn counted(counter: VarId, from: Expr, to: Expr, step: i64, body: Block) -> Self {
        StmtKind::For(For { counter, from, to, step, body }.into()).into()
    }
}
