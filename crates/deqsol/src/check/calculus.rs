//! Chooses the differences for a derivative, so that fields meet them with their own conditions.
//!
//! ```text
//! lapl((u + v) / 2)    =>    (lapl(u) + lapl(v)) / 2
//! dx(k * dx(u))        =>    one difference of three nodes, and not two of five
//! ```

use std::ops::Range;

use crate::expr::Operation::*;
use crate::expr::{Difference, Expr, ONE, ZERO};

/// Applies a linear map to each of the summands, without their uniform factors.
fn distribute(expr: Expr, map: &impl Fn(Expr) -> Expr) -> Expr {
    match expr {
        _ if !expr.varies() => ZERO,
        Expr::Apply(operation, operands) if is_combination(&expr) => {
            let is_factor = |it: &Expr| matches!(operation, Multiply | Divide) && !it.varies();
            let each = |it| if is_factor(&it) { it } else { distribute(it, map) };
            Expr::apply(operation, operands.into_iter().map(each).collect())
        }
        _ => map(expr),
    }
}

fn is_combination(expr: &Expr) -> bool {
    !expr.is_geometric()
        && match expr {
            Expr::Apply(Add | Subtract | Negate, _) => true,
            Expr::Apply(Multiply, factors) => !factors.iter().all(Expr::varies),
            Expr::Apply(Divide, operands) => !operands[1].varies(),
            _ => false,
        }
}

pub fn difference(difference: Difference, operand: Expr, factor: Option<&Expr>) -> Expr {
    distribute(operand, &|it| {
        Expr::Apply(Differentiate(difference), [it].into_iter().chain(factor.cloned()).collect())
    })
}

pub fn derivative(axis: usize, operand: Expr) -> Expr {
    distribute(operand, &|it| match factor_out(&it, &|own| own == axis) {
        Some(Product { factor, of, .. }) => diffusion(axis..axis + 1, factor, of),
        None => Expr::Apply(Differentiate(Difference::First(axis)), vec![it]),
    })
}

/// The sum over some axes, which are one or all, of `d(k d(of))`.
pub fn diffusion(axes: Range<usize>, k: Expr, of: Expr) -> Expr {
    match axes.len() {
        _ if k.varies() => axes.fold(ZERO, |all, it| {
            all + difference(Difference::Diffusion(it), of.clone(), Some(&k))
        }),
        1 => k * difference(Difference::Second(axes.start), of, None),
        _ => k * difference(Difference::Laplacian, of, None),
    }
}

/// `None` unless it is a sum of velocities times first derivatives.
pub fn upwind(transport: &Expr, order: usize) -> Option<Expr> {
    if *transport == ZERO {
        return Some(ZERO);
    }
    let leaning = |Product { factor, axis, of }| {
        Expr::Apply(Differentiate(Difference::Upwind { axis, order }), vec![of, factor])
    };
    match transport {
        Expr::Apply(Add, it) => Some(upwind(&it[0], order)? + upwind(&it[1], order)?),
        Expr::Apply(Subtract, it) => Some(upwind(&it[0], order)? + upwind(&-it[1].clone(), order)?),
        _ => factor_out(transport, &|_| true).map(leaning),
    }
}

/// A factor times a first derivative.
struct Product {
    factor: Expr,
    axis: usize,
    of: Expr,
}

/// Takes the last first derivative along a fitting axis out of a product.
fn factor_out(expr: &Expr, fits: &impl Fn(usize) -> bool) -> Option<Product> {
    let Expr::Apply(operation, operands) = expr else { return None };
    let within = |index: usize| {
        let product = factor_out(&operands[index], fits)?;
        let mut operands = operands.clone();
        operands[index] = product.factor;
        Some(Product { factor: Expr::apply(*operation, operands), ..product })
    };
    match *operation {
        Differentiate(Difference::First(axis)) if fits(axis) => {
            Some(Product { factor: ONE, axis, of: operands[0].clone() })
        }
        Multiply => within(1).or_else(|| within(0)),
        Divide | Negate => within(0),
        _ => None,
    }
}
