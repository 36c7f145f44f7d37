//! Calls to libm whose constant arguments come from inlining, or from one side of a branch.
//!
//! A compiler makes `x * x` of `pow(x, 2)` and computes `cbrt(3)` itself, and either may differ from
//! the library in the last bit. Whether the serial build sees the constant depends on what it
//! chooses to inline or to copy, so the loop is left to it.

use parac_analysis::liveness::Live;
use parac_ir::{BinaryOp, Errno, StmtKind, UnaryOp};
use parac_ir::{Callee, Expr, ExprKind, Function, MathFunction, Obstacle, Stmt, Walk};
use std::collections::BTreeSet;

/// Through how many assignments a constant is followed.
const DEEPEST: u32 = 3;

/// The functions that some callee calls with no such constant.
pub fn open_calls<'a>(callees: impl Iterator<Item = &'a Function>) -> BTreeSet<MathFunction> {
    let mut open = BTreeSet::new();
    for callee in callees {
        callee
            .body
            .each_expr(&mut |expr| open.extend(math_call(expr).filter(|it| !it.1).map(|it| it.0)));
    }
    open
}

pub fn check(body: &[Stmt], open: &BTreeSet<MathFunction>) -> Result<(), Obstacle> {
    let mut line = None;
    body.each_stmt(&mut |stmt| {
        let folds = |expr: &Expr| {
            math_call(expr).is_some_and(|(math, folds)| folds && open.contains(&math))
        };
        line = line.or(stmt.exprs().iter().any(|it| it.any_expr(folds)).then_some(stmt.span.line));
    });
    let what = "a call to libm that rounds otherwise if the compiler inlines its caller".into();
    line.map_or(Ok(()), |line| Err(Obstacle::Unmodelled { what, line }))
}

/// As in `if (x < 0.6) x = 0.6; y = log10(x)`.
pub fn check_clamps(body: &[Stmt]) -> Result<(), Obstacle> {
    let mut line = None;
    body.each_stmt(&mut |stmt| {
        let folds = |expr: &Expr| match &expr.kind {
            ExprKind::Call(Callee::Math(math), all) if math.is_rough() && all.len() == 1 => {
                chosen_constants(&all[0], body, DEEPEST).iter().any(|&it| !is_exact_at(*math, it))
            }
            _ => false,
        };
        line = line.or(stmt.exprs().iter().any(|it| it.any_expr(folds)).then_some(stmt.span.line));
    });
    let what = "a call to libm that rounds otherwise if the compiler sees its argument's bound";
    line.map_or(Ok(()), |line| Err(Obstacle::Unmodelled { what: what.into(), line }))
}

fn is_exact_at(math: MathFunction, value: f64) -> bool {
    let digits = if math.single { format!("{:e}", value as f32) } else { format!("{value:e}") };
    value == 0.0 || math.family == "log10" && digits.starts_with("1e")
}

/// The constants that some choice gives an expression.
fn chosen_constants(expr: &Expr, body: &[Stmt], depth: u32) -> Vec<f64> {
    let of = |it: &Expr| chosen_constants(it, body, depth);
    match &expr.kind {
        ExprKind::Select { then, otherwise, .. } => [then, otherwise]
            .into_iter()
            .flat_map(|it| of(it).into_iter().chain(constant(it)))
            .collect(),
        ExprKind::Cast(inner) => of(inner),
        ExprKind::Unary(UnaryOp::Neg, inner) => of(inner).iter().map(|it| -it).collect(),
        ExprKind::Binary(op, left, right) => match (constant(left), constant(right)) {
            (Some(a), _) => of(right).into_iter().map(|b| apply(*op, a, b)).collect(),
            (_, Some(b)) => of(left).into_iter().map(|a| apply(*op, a, b)).collect(),
            _ => Vec::new(),
        },
        ExprKind::Var(var) if depth > 0 => {
            let mut found = Vec::new();
            body.each_stmt(&mut |stmt| match &stmt.kind {
                StmtKind::Assign(to, value) if to == var => {
                    found.extend(chosen_constants(value, body, depth - 1))
                }
                _ => {}
            });
            found
        }
        _ => Vec::new(),
    }
}

/// The function, and whether a compiler would replace the call by something that may differ.
fn math_call(expr: &Expr) -> Option<(MathFunction, bool)> {
    let ExprKind::Call(Callee::Math(math), arguments) = &expr.kind else { return None };
    let is_square_or_inverse = || matches!(constant(&arguments[1]), Some(2.0 | -1.0));
    let is_constant = || math.is_rough() && arguments.iter().all(|it| constant(it).is_some());
    Some((*math, if math.family == "pow" { is_square_or_inverse() } else { is_constant() }))
}

fn apply(op: BinaryOp, a: f64, b: f64) -> f64 {
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        _ => a / b,
    }
}

/// Its rough value, or a NaN, if a compiler can compute it.
fn constant(expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Float(bits) => Some(f64::from_bits(*bits)),
        ExprKind::Int(value) => Some(*value as f64),
        ExprKind::Cast(inner) => constant(inner),
        ExprKind::Unary(UnaryOp::Neg, inner) => Some(-constant(inner)?),
        ExprKind::Binary(op, left, right) => Some(apply(*op, constant(left)?, constant(right)?)),
        ExprKind::Call(Callee::Math(_), all) => {
            all.iter().all(|it| constant(it).is_some()).then_some(f64::NAN)
        }
        _ => None,
    }
}

/// A compiler may drop a call whose result is unused, and with it the `errno` of an underflow.
pub fn check_unused(body: &[Stmt], live_out: &Live) -> Result<(), Obstacle> {
    let used = &body.vars_read() | live_out;
    let may_be_dropped = |it: &Expr| matches!(it.kind, ExprKind::Call(Callee::Math(math), _) if math.errno == Errno::MaySet && math.family != "sqrt" && math.part.is_none());
    let mut line = None;
    body.each_stmt(&mut |stmt| {
        let unused = match &stmt.kind {
            StmtKind::Assign(var, value) if !used.contains(var) => value,
            StmtKind::Evaluate(value) if may_be_dropped(value) => value,
            _ => return,
        };
        line = line.or(unused.any_expr(may_be_dropped).then_some(stmt.span.line));
    });
    let what = "a call to libm whose result is not used".into();
    line.map_or(Ok(()), |line| Err(Obstacle::Unmodelled { what, line }))
}
