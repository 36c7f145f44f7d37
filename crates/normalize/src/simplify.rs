//! Exact identities on integers, which substitution brings to light.
//!
//! ```text
//! i64(i32(i))                               =>    i      if the counter fits
//! FloorDiv(i64(p[n : 8]) - i64(p) + 7, 8)   =>    n
//! ```

use crate::address;
use crate::ranges::{Range, Ranges};
use parac_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

pub fn simplify(expr: &mut Expr, ranges: &Ranges) {
    expr.operands_mut().into_iter().for_each(|operand| simplify(operand, ranges));
    let Expr { ty, kind } = std::mem::replace(expr, Expr::long(0));
    *expr = match kind {
        ExprKind::Cast(operand) => cast(*operand, ty, ranges),
        ExprKind::Unary(UnaryOp::Not, operand) => !*operand,
        ExprKind::Unary(UnaryOp::Neg, operand) => match operand.kind {
            ExprKind::Unary(UnaryOp::Neg, inner) => *inner,
            _ => -*operand,
        },
        ExprKind::Binary(op, left, right) => binary(op, *left, *right),
        ExprKind::Select { condition, then, otherwise } => condition.select(*then, *otherwise),
        kind => Expr::new(ty, kind),
    };
}

fn cast(operand: Expr, ty: Type, ranges: &Ranges) -> Expr {
    let middle = operand.ty.scalar;
    match operand.kind {
        ExprKind::Cast(inner)
            if middle.is_integer()
                && (inner.ty.scalar.is_integer() || inner.ty == Type::BOOL)
                && !ty.scalar.is_float()
                && ranges.of(&inner).lies_in(Range::of(middle)) =>
        {
            inner.cast(ty)
        }
        _ => operand.cast(ty),
    }
}

fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let simpler = match (op, &left.kind, right.as_int()) {
        (BinaryOp::Ne, ExprKind::Cast(truth), Some(0)) if truth.ty == Type::BOOL => {
            Some((**truth).clone())
        }
        (BinaryOp::Eq, ExprKind::Cast(truth), Some(0)) if truth.ty == Type::BOOL => {
            Some(!(**truth).clone())
        }
        (BinaryOp::Eq, ExprKind::Address(_), _) if left == right => Some(Expr::truth(true)),
        (BinaryOp::Eq | BinaryOp::Ne, ExprKind::Address(_), Some(0)) => {
            Some(Expr::truth(op == BinaryOp::Ne))
        }
        (BinaryOp::FloorDiv, ExprKind::Binary(BinaryOp::Add, bytes, slack), Some(size)) => {
            elements(bytes, size).map(|count| count + slack.clone().floor_div(right.clone()))
        }
        (BinaryOp::FloorDiv, _, Some(size)) => elements(&left, size),
        (BinaryOp::Sub, ExprKind::Int(_), _) => match &right.kind {
            ExprKind::Binary(BinaryOp::Sub, same, rest) if **same == left => Some((**rest).clone()),
            _ => None,
        },
        _ => None,
    };
    simpler.unwrap_or_else(|| left.binary(op, right))
}

/// The difference of two addresses in elements of this size, if they have one root.
fn elements(difference: &Expr, size: i64) -> Option<Expr> {
    let ExprKind::Binary(BinaryOp::Sub, end, start) = &difference.kind else { return None };
    let (ExprKind::Cast(end), ExprKind::Cast(start)) = (&end.kind, &start.kind) else {
        return None;
    };
    let ((root, ahead), (other_root, behind)) = (address::split(end), address::split(start));
    if root.ty != Type::PTR || root != other_root {
        return None;
    }
    let shared = ahead.iter().zip(&behind).take_while(|(a, b)| a == b).count();
    let sum = |subscripts: &[address::Subscript]| {
        subscripts[shared..].iter().try_fold(Expr::long(0), |sum, it| {
            let stride = it.stride.as_int().filter(|stride| stride % size == 0)?;
            Some(sum + it.index.clone() * Expr::long(stride / size))
        })
    };
    Some(sum(&ahead)? - sum(&behind)?)
}
