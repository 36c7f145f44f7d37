//! The invariants of the IR:
//!
//! - operands have the types that their operation states, with no implicit conversion;
//! - arithmetic happens on at least 32 bits, as after C's promotions;
//! - a variable is read and assigned at its declared type;
//! - conditions are `Bool`s, addresses are `Ptr`s, and counters and bounds are `I64`s;
//! - only its loop assigns a counter;
//! - `Break` and `Continue` have a loop or a switch to leave, in their own process.

use crate::{BinaryOp, Expr, ExprKind, Scalar, Stmt, StmtKind, Symbols, Text, Type, UnaryOp, Walk};
use std::fmt::{self, Display, Formatter};

/// The text of a statement or expression that breaks an invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(String);

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "ill-formed IR: {}", self.0.lines().next().unwrap_or_default())
    }
}

pub fn verify(symbols: &Symbols, block: &[Stmt]) -> Result<(), Violation> {
    let mut broken = stray_jump(block).map(|_| "a jump with nothing to leave".to_owned());
    block.each_stmt(&mut |stmt| {
        if let StmtKind::Processor { body, .. } = &stmt.kind
            && (stray_jump(body).is_some()
                || body.any_stmt(|it| matches!(it.kind, StmtKind::Return(_))))
        {
            broken = Some("a jump out of a process".to_owned());
        }
    });
    block.each_expr(&mut |expr| {
        if broken.is_none() && !expr_is_sound(symbols, expr) {
            broken = Some(format!("{} of type {}", Text(symbols, expr), expr.ty));
        }
    });
    block.each_stmt(&mut |stmt| {
        if broken.is_none() && !stmt_is_sound(symbols, stmt) {
            broken = Some(Text(symbols, std::slice::from_ref(stmt)).to_string());
        }
    });
    broken.map(Violation).map_or(Ok(()), Err)
}

fn stray_jump(block: &[Stmt]) -> Option<&Stmt> {
    block.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::Break | StmtKind::Continue => Some(stmt),
        StmtKind::Loop(_) | StmtKind::For(_) | StmtKind::Switch { .. } => None,
        _ => stmt.blocks().into_iter().find_map(|inner| stray_jump(inner)),
    })
}

fn stmt_is_sound(symbols: &Symbols, stmt: &Stmt) -> bool {
    let all = |ty: Type| stmt.exprs().iter().all(|expr| expr.ty == ty);
    match &stmt.kind {
        StmtKind::Assign(var, value) => symbols[*var].ty == value.ty,
        StmtKind::Store { address, value } => address.ty == Type::PTR && value.ty != Type::VOID,
        StmtKind::If { .. } | StmtKind::Loop(_) | StmtKind::Assume(_) | StmtKind::Require(_) => {
            all(Type::BOOL)
        }
        StmtKind::For(it) => {
            all(Type::I64)
                && symbols[it.counter].ty == Type::I64
                && it.step > 0
                && !it.body.any_stmt(|inner| inner.defines().contains(&it.counter))
        }
        StmtKind::Tasks(_)
        | StmtKind::Parallel { .. }
        | StmtKind::Processor { .. }
        | StmtKind::Wavefront(_)
        | StmtKind::Reserve { .. }
        | StmtKind::RequireDisjoint { .. } => all(Type::I64),
        StmtKind::Lock { .. } | StmtKind::Touch { .. } | StmtKind::WillFill { .. } => {
            all(Type::PTR)
        }
        StmtKind::MaskedStore { address, value, mask } => {
            address.ty == Type::PTR && mask.ty == value.ty.truth()
        }
        _ => true,
    }
}

fn expr_is_sound(symbols: &Symbols, expr: &Expr) -> bool {
    let ty = expr.ty;
    let one = ty.with_lanes(1);
    match &expr.kind {
        ExprKind::Int(value) => {
            ty == one && !ty.scalar.is_float() && ty.scalar.wrap(*value) == *value
        }
        ExprKind::Float(_) => ty == one && ty.scalar.is_float(),
        ExprKind::Var(var) => symbols.vars.get(var.0 as usize).is_some_and(|it| it.ty == ty),
        ExprKind::Address(object) => ty == Type::PTR && (object.0 as usize) < symbols.objects.len(),
        ExprKind::Element { base, index, stride } => {
            [ty, base.ty, index.ty, stride.ty] == [Type::PTR, Type::PTR, Type::I64, Type::I64]
        }
        ExprKind::Load(address) | ExprKind::StableLoad(address) => address.ty == Type::PTR,
        ExprKind::Unary(UnaryOp::PaysForThreads, work) => ty == Type::BOOL && work.ty == Type::I64,
        ExprKind::Unary(UnaryOp::Any, mask) => ty == Type::BOOL && mask.ty.is_vector(),
        ExprKind::Unary(UnaryOp::Not, operand) => operand.ty == ty && !ty.scalar.is_float(),
        ExprKind::Unary(UnaryOp::Neg, operand) => operand.ty == ty && is_arithmetic(ty),
        ExprKind::Binary(op, left, right) => binary_is_sound(*op, ty, left.ty, right.ty),
        ExprKind::Cast(operand) => operand.ty.lanes == ty.lanes && operand.ty != Type::VOID,
        ExprKind::Select { condition, then, otherwise } => {
            [Type::BOOL, ty.truth()].contains(&condition.ty) && then.ty == ty && otherwise.ty == ty
        }
        ExprKind::Call(..) => true,
        ExprKind::Splat(scalar) => scalar.ty == one,
        ExprKind::Lanes(lanes) => {
            lanes.len() == usize::from(ty.lanes) && lanes.iter().all(|lane| lane.ty == one)
        }
        ExprKind::Lane(vector, lane) => vector.ty.with_lanes(1) == ty && *lane < vector.ty.lanes,
        ExprKind::Shuffle(left, right, lanes) => {
            left.ty == ty && right.ty == ty && lanes.len() == usize::from(ty.lanes)
        }
        ExprKind::MaskedLoad(address, mask) => address.ty == Type::PTR && mask.ty == ty.truth(),
        ExprKind::Readable(start, end) => {
            [start.ty, end.ty, ty] == [Type::PTR, Type::PTR, Type::BOOL]
        }
        ExprKind::Machine(_) => ty == Type::I64,
    }
}

fn is_arithmetic(ty: Type) -> bool {
    ty.scalar != Scalar::Ptr && (ty.scalar.bytes() >= 4 || ty.is_vector())
}

fn binary_is_sound(op: BinaryOp, ty: Type, left: Type, right: Type) -> bool {
    use BinaryOp::*;
    let same = left == ty && right == ty;
    match op {
        Add | Sub | Mul | Div => same && is_arithmetic(ty),
        Rem | BitAnd | BitOr | BitXor => same && is_arithmetic(ty) && ty.scalar.is_integer(),
        Shl | Shr => left == ty && is_arithmetic(ty) && right.scalar.is_integer(),
        Eq | Ne | Lt | Le | Gt | Ge => left == right && ty == left.truth(),
        And | Or => same && ty == Type::BOOL,
        Min | Max | FloorDiv | SaturatingMul => same && ty == Type::I64,
    }
}
