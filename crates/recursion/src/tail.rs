//! A loop that stands for a last recursive call, turned back into that call for the proof.
//!
//! ```c
//! while (lo < hi) { …; sort(lo, p); lo = p; } rest
//! ```
//! is proved as `if (lo < hi) { …; sort(lo, p); lo = p; sort(lo, hi); } else rest`.

use crate::calls::recurses;
use crate::runs::is_arithmetic;
use parac_ir::{Callee, Expr, ExprKind, Function, Origin, Span, Stmt, StmtKind, Type};

/// With the span of the loop. The added call is the last site of the function.
pub fn as_call(function: &Function) -> Option<(Function, Span)> {
    let Function { body, symbols, parameters, .. } = function;
    let (stmt, rest) = body[body.iter().position(|it| !is_base_case(it))?..].split_first()?;
    let StmtKind::Loop(it) = &stmt.kind else { return None };
    // The loop's test must be able to name each parameter.
    let is_visible = |var: &parac_ir::VarId| {
        let name = &symbols[*var].name;
        symbols[*var].origin == Origin::Declared
            && symbols.vars.iter().filter(|it| it.name == *name).count() == 1
            && symbols.objects.iter().all(|it| it.name != *name)
    };
    let is_plain = it.init.is_empty() && it.head.is_empty() && it.step.is_empty();
    if !is_plain || leaves(&it.body) || recurses(function, rest) || !recurses(function, stmt) {
        return None;
    }
    let arguments = parameters.iter().map(|var| is_visible(var).then(|| symbols.read(*var)));
    let callee = Callee::Function(function.name.clone());
    let call = Expr::new(Type::VOID, ExprKind::Call(callee, arguments.collect::<Option<_>>()?));
    let call = Stmt::from(StmtKind::Evaluate(call)).at(Span { start: stmt.span.end, ..stmt.span });
    let (condition, then) = (it.condition.clone(), [&it.body[..], &[call]].concat());
    let body =
        vec![Stmt::from(StmtKind::If { condition, then, otherwise: rest.to_vec() }).at(stmt.span)];
    Some((Function { body, ..function.clone() }, stmt.span))
}

/// The proof does without these, since later rounds do.
fn is_base_case(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::If { condition, then, otherwise }
        if is_arithmetic(condition)
            && otherwise.is_empty()
            && then.iter().all(|it| it.kind == StmtKind::Return(None)))
}

fn leaves(body: &[Stmt]) -> bool {
    body.iter().filter(|it| !it.is_loop()).any(|stmt| {
        matches!(stmt.kind, StmtKind::Break | StmtKind::Continue)
            || stmt.blocks().into_iter().any(|it| leaves(it))
    })
}
