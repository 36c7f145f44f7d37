//! Where a function calls itself.

use parac_ir::{Callee, Expr, ExprKind, Function, Stmt, StmtKind, Walk};

/// The arguments, if this is a call of the function.
pub fn arguments<'e>(function: &Function, expr: &'e Expr) -> Option<&'e [Expr]> {
    match &expr.kind {
        ExprKind::Call(Callee::Function(name), arguments) if *name == function.name => {
            Some(arguments)
        }
        _ => None,
    }
}

pub fn recurses(function: &Function, code: &(impl Walk + ?Sized)) -> bool {
    code.any_expr(|it| arguments(function, it).is_some())
}

/// Each recursive call's statement and arguments.
pub fn sites(function: &Function) -> Vec<(&Stmt, &[Expr])> {
    let mut sites = Vec::new();
    function.body.each_stmt(&mut |stmt| {
        for value in stmt.exprs() {
            value.each_expr(&mut |it| sites.extend(arguments(function, it).map(|it| (stmt, it))));
        }
    });
    sites
}

/// A line for each recursive call.
pub fn recursive_lines(function: &Function) -> Vec<u32> {
    sites(function).iter().map(|it| it.0.span.line).collect()
}

/// The most recursive calls that one call makes. A loop counts twice.
pub fn most_on_a_path(function: &Function) -> usize {
    fn in_expr(function: &Function, expr: &Expr) -> usize {
        let parts: Vec<_> = expr.operands().into_iter().map(|it| in_expr(function, it)).collect();
        match expr.kind {
            ExprKind::Select { .. } => parts[0] + parts[1].max(parts[2]),
            _ => parts.iter().sum::<usize>() + usize::from(arguments(function, expr).is_some()),
        }
    }
    fn in_block(function: &Function, block: &[Stmt], after: usize) -> usize {
        block.iter().rev().fold(after, |after, stmt| {
            let own: usize = stmt.exprs().into_iter().map(|it| in_expr(function, it)).sum();
            let inner =
                |after| stmt.blocks().into_iter().map(move |it| in_block(function, it, after));
            own + match stmt.kind {
                StmtKind::Return(_) => 0,
                StmtKind::If { .. } => inner(after).max().unwrap_or(after),
                StmtKind::Loop(_) => 2 * inner(0).sum::<usize>().min(1) + after,
                _ => inner(0).sum::<usize>() + after,
            }
        })
    }
    in_block(function, &function.body, 0)
}
