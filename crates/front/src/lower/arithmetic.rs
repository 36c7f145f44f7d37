//! C's conversions and binary operators.

use super::UNUSUAL;
use super::value::Value;
use crate::ctype::{CType, Lowered};
use parac_ir::{BinaryOp, Expr, ExprKind, Scalar, Type};

/// Applies a binary operator other than `&&`, `||`, `,` and the assignments.
pub fn operate<'t>(operator: &str, left: Value<'t>, right: Value<'t>) -> Lowered<Value<'t>> {
    use BinaryOp::*;
    let all = [Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor, Eq, Ne, Lt, Le, Gt, Ge];
    let op = all.into_iter().find(|op| op.symbol() == Some(operator)).ok_or(UNUSUAL)?;
    let (a, b) = (left.ty.scalar()?, right.ty.scalar()?);
    let types = match (op, a == Type::PTR, b == Type::PTR) {
        (Add, true, false) => return step(left, right.convert(Type::I64)?),
        (Add, false, true) => return step(right, left.convert(Type::I64)?),
        (Sub, true, false) => return step(left, -right.convert(Type::I64)?),
        (Sub, true, true) => {
            let size = left.ty.target()?.size()?;
            let bytes = left.convert(Type::I64)? - right.convert(Type::I64)?;
            return Ok(Value::number(bytes.binary(Div, size)));
        }
        (_, true, _) | (_, _, true) if op.is_comparison() => [Type::PTR; 2],
        (_, true, _) | (_, _, true) => return Err(UNUSUAL),
        (Shl | Shr, ..) => [promoted(a), promoted(b)],
        _ => [common(promoted(a), promoted(b)); 2],
    };
    let result = left.convert(types[0])?.binary(op, right.convert(types[1])?);
    Ok(Value::number(if op.is_comparison() { result.cast(Type::I32) } else { result }))
}

fn step(pointer: Value, count: Expr) -> Lowered<Value> {
    let stride = pointer.ty.target()?.size()?;
    Ok(Value { expr: pointer.expr.element(count, stride), ty: pointer.ty })
}

pub fn promoted(ty: Type) -> Type {
    if ty.bytes() < 4 { Type::I32 } else { ty }
}

/// The usual arithmetic conversions, on promoted types.
fn common(a: Type, b: Type) -> Type {
    let rank = |ty: &Type| (ty.scalar.is_float(), ty.bytes(), ty.scalar.is_unsigned());
    std::cmp::max_by_key(a, b, rank)
}

/// C's conversion of a scalar. A literal stays one only if no rounding is needed.
pub fn convert(expr: Expr, to: Type) -> Expr {
    let exact = match expr.kind {
        _ if expr.ty == to => return expr,
        _ if to == Type::BOOL => return truth(expr),
        ExprKind::Int(value) if value >= 0 || expr.ty.scalar.is_signed() => {
            (value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(value as f64)
        }
        ExprKind::Float(bits) => Some(f64::from_bits(bits)),
        _ => None,
    };
    match (exact, to.scalar) {
        (Some(value), Scalar::F64) => Expr::float(to, value),
        (Some(value), Scalar::F32) if f64::from(value as f32) == value => Expr::float(to, value),
        _ => expr.cast(to),
    }
}

fn truth(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Cast(operand) if operand.ty == Type::BOOL => *operand,
        ExprKind::Cast(operand)
            if operand.ty.scalar.is_integer()
                && expr.ty.scalar.is_integer()
                && operand.ty.bytes() <= expr.ty.bytes() =>
        {
            truth(*operand)
        }
        _ => {
            let ty = promoted(expr.ty);
            expr.cast(ty).binary(BinaryOp::Ne, Expr::zero(ty))
        }
    }
}

pub fn negate(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Float(bits) => Expr::float(expr.ty, -f64::from_bits(bits)),
        _ => -expr,
    }
}

impl Value<'_> {
    pub fn number(expr: Expr) -> Self {
        Self { ty: CType::Scalar(expr.ty.scalar), expr }
    }

    pub fn convert(self, to: Type) -> Lowered<Expr> {
        if let Some([real, imaginary]) = self.parts().filter(|_| to != Type::VOID) {
            return Ok(if to == Type::BOOL {
                truth(real).or(truth(imaginary))
            } else {
                convert(real, to)
            });
        }
        if self.ty.scalar()? == Type::VOID || to == Type::VOID {
            return Err(UNUSUAL);
        }
        Ok(convert(self.expr, to))
    }
}
