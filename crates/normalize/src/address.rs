//! Takes addresses apart.

use parac_ir::{Expr, ExprKind, ObjectId};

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
