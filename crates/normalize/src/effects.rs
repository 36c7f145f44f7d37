//! What evaluating an expression may do besides giving a value.

use parac_ir::{BinaryOp, Callee, Effect, Errno, Expr, ExprKind, Options, Walk};

pub fn may_set_errno(expr: &Expr) -> bool {
    expr.any_expr(|part| match &part.kind {
        ExprKind::Call(Callee::Math(math), _) => math.errno == Errno::MaySet,
        kind => matches!(kind, ExprKind::Call(..)),
    })
}

/// Whether the program could tell if the expression were not evaluated.
pub fn is_observable(expr: &Expr, options: &Options) -> bool {
    may_set_errno(expr) || options.exact_float_flags && expr.any_expr(is_float_operation)
}

/// Whether it is a call with a value and an effect, which needs a statement of its own.
pub fn is_pinned(expr: &Expr) -> bool {
    let draws =
        matches!(&expr.kind, ExprKind::Call(Callee::Pure(it), _) if it.effect == Effect::Draw);
    draws || !expr.written_arguments().is_empty()
}

fn is_float_operation(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Cast(_) | ExprKind::Call(..))
        && expr.operands().into_iter().chain([expr]).any(|it| it.ty.scalar.is_float())
}

/// Whether the value depends on variables alone, so that it can be computed later or again.
pub fn is_repeatable(expr: &Expr) -> bool {
    !may_set_errno(expr) && !expr.any_expr(|part| matches!(part.kind, ExprKind::Load(_)))
}

/// Whether it is unsafe to evaluate the expression where the source does not.
pub fn may_trap(expr: &Expr) -> bool {
    expr.any_expr(|part| match &part.kind {
        ExprKind::Load(_) | ExprKind::StableLoad(_) => true,
        _ if is_float_operation(part) => true,
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
            divisor.as_int().is_none_or(|value| value <= 0)
        }
        _ => false,
    })
}

/// Whether the part is evaluated whenever the expression is.
pub fn always_computes(expr: &Expr, part: &Expr) -> bool {
    expr == part || strict_operands(expr).into_iter().any(|it| always_computes(it, part))
}

fn strict_operands(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Select { condition: first, .. }
        | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => vec![first],
        _ => expr.operands(),
    }
}

/// The number of nodes.
pub fn size(expr: &Expr) -> usize {
    let mut nodes = 0;
    expr.each_expr(&mut |_| nodes += 1);
    nodes
}
