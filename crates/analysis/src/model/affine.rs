//! `I64` expressions and conditions on them, as isl's terms and sets.

use crate::poly::Poly;
use parac_ir::{BinaryOp, Expr, ExprKind, UnaryOp};
use parac_isl::{Set, Term};

/// Larger coefficients come from hashes, not from subscripts, and could overflow in a bound.
const LARGEST_COEFFICIENT: i64 = 1 << 20;

/// The polynomial as a term, if it is affine. Every variable is taken as an unknown.
pub fn term(poly: &Poly) -> Option<Term> {
    let constant = poly.constant_part();
    let mut sum = (constant.unsigned_abs() < 1 << 40).then(|| Term::constant(constant))?;
    for (monomial, coefficient) in poly.terms() {
        match &monomial[..] {
            [] => {}
            [one] if (-LARGEST_COEFFICIENT..=LARGEST_COEFFICIENT).contains(&coefficient) => {
                sum = sum.plus(&atom(one)?.times(coefficient));
            }
            _ => return None,
        }
    }
    Some(sum)
}

fn operand(expr: &Expr) -> Option<Term> {
    term(&Poly::of(expr))
}

fn atom(expr: &Expr) -> Option<Term> {
    Some(match &expr.kind {
        ExprKind::Var(var) => Term::var(*var),
        ExprKind::Select { condition, then, otherwise } => {
            Term::select(&formula(condition)?, &operand(then)?, &operand(otherwise)?)
        }
        ExprKind::Binary(op, left, right) => {
            let divisor = right.as_int().filter(|&value| value > 0);
            match op {
                BinaryOp::Min => operand(left)?.least(&operand(right)?),
                BinaryOp::Max => operand(left)?.greatest(&operand(right)?),
                BinaryOp::FloorDiv => operand(left)?.floor_div(divisor?),
                BinaryOp::Div => operand(left)?.quotient(&Term::constant(divisor?)),
                BinaryOp::Rem => operand(left)?.remainder(&Term::constant(divisor?)),
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// Where a condition on `I64`s holds, if it is affine.
pub fn formula(condition: &Expr) -> Option<Set> {
    Some(match &condition.kind {
        ExprKind::Int(0) => Set::none(),
        ExprKind::Int(_) => Set::all(),
        ExprKind::Unary(UnaryOp::Not, inner) => Set::all().minus(&formula(inner)?),
        ExprKind::Binary(BinaryOp::And, a, b) => formula(a)?.and(&formula(b)?),
        ExprKind::Binary(BinaryOp::Or, a, b) => formula(a)?.or(&formula(b)?),
        ExprKind::Binary(op, a, b) => {
            let (a, b) = (operand(a)?, operand(b)?);
            match op {
                BinaryOp::Eq => a.equals(&b),
                BinaryOp::Ne => a.differs(&b),
                BinaryOp::Lt => a.below(&b),
                BinaryOp::Le => a.at_most(&b),
                BinaryOp::Gt => b.below(&a),
                BinaryOp::Ge => b.at_most(&a),
                _ => return None,
            }
        }
        _ => return None,
    })
}
