//! Takes addresses apart.

use parac_analysis::poly::Poly;
use parac_ir::{BinaryOp, Expr, ExprKind, ObjectId, Type, UnaryOp};

/// The most terms that a product is multiplied out to.
const MOST_TERMS: usize = 64;

/// `index * stride` bytes.
#[derive(Clone, PartialEq)]
pub struct Subscript {
    pub index: Expr,
    pub stride: Expr,
}

/// The pointer that an address starts from, and the subscripts applied to it, in order.
pub fn split(address: &Expr) -> (&Expr, Vec<Subscript>) {
    let ExprKind::Element { base, index, stride } = &address.kind else {
        return (address, Vec::new());
    };
    let (root, mut subscripts) = split(base);
    subscripts.push(Subscript { index: (**index).clone(), stride: (**stride).clone() });
    (root, subscripts)
}

pub fn constant_bytes(subscripts: &[Subscript]) -> Option<i64> {
    subscripts.iter().try_fold(0i64, |sum, it| {
        sum.checked_add(it.index.as_int()?.checked_mul(it.stride.as_int()?)?)
    })
}

/// The object and the offset in it that a constant address names.
pub fn constant_place(address: &Expr) -> Option<(ObjectId, i64)> {
    let (root, subscripts) = split(address);
    let ExprKind::Address(object) = root.kind else { return None };
    Some((object, constant_bytes(&subscripts)?))
}

/// An integer as it would be if nothing wrapped or was rounded. It serves for guesses only.
pub fn nominal(value: &Expr) -> Poly {
    match &value.kind {
        ExprKind::Int(value) => Poly::constant(*value),
        ExprKind::Cast(inner) if inner.ty.scalar.is_integer() => nominal(inner),
        ExprKind::Unary(UnaryOp::Neg, inner) => nominal(inner).times(-1),
        ExprKind::Binary(BinaryOp::Add, a, b) => &nominal(a) + &nominal(b),
        ExprKind::Binary(BinaryOp::Sub, a, b) => &nominal(a) - &nominal(b),
        ExprKind::Binary(BinaryOp::Mul, a, b)
            if let (a, b) = (nominal(a), nominal(b))
                && a.terms().count() * b.terms().count() <= MOST_TERMS =>
        {
            &a * &b
        }
        ExprKind::Binary(BinaryOp::Div, a, b)
            if let (whole, Some(divisor @ 1..)) = (nominal(a), b.as_int())
                && whole.content() % divisor == 0 =>
        {
            whole.over(divisor)
        }
        _ => Poly::term(vec![value.clone().cast(Type::I64)], 1),
    }
}

/// The nominal bytes from the pointer that an address starts from.
pub fn nominal_offset(address: &Expr) -> Poly {
    let steps = split(address).1.into_iter().map(|it| &nominal(&it.index) * &nominal(&it.stride));
    steps.fold(Poly::default(), |sum, step| &sum + &step)
}
