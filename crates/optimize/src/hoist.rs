//! Moves stable loads out of innermost loops. The C compiler cannot, since it does not know that
//! the loop's stores miss them.
//!
//! ```text
//! for j in a..b:                      if a < b:
//!   stable(rows[i])[j] = 0     =>       row = stable(rows[i])
//!                                       for j in a..b: row[j] = 0
//! ```

use parac_analysis::product::always_evaluated;
use parac_ir::{Block, Expr, ExprKind, Stmt, StmtKind, Symbols, Walk};

pub(crate) fn stable_loads(block: &mut Block, symbols: &mut Symbols) {
    for stmt in block {
        let innermost = stmt.blocks().iter().all(|inner| !inner.any_stmt(Stmt::is_loop));
        let assigned = if innermost { stmt.vars_assigned() } else { Default::default() };
        let (StmtKind::For(it), true) = (&mut stmt.kind, innermost) else {
            stmt.blocks_mut().into_iter().for_each(|inner| stable_loads(inner, symbols));
            continue;
        };
        let is_fixed = |expr: &&Expr| {
            matches!(expr.kind, ExprKind::StableLoad(_))
                && !expr.any_expr(|part| match part.kind {
                    ExprKind::Var(var) => assigned.contains(&var),
                    _ => matches!(
                        part.kind,
                        ExprKind::Load(_) | ExprKind::MaskedLoad(..) | ExprKind::Call(..)
                    ),
                })
        };
        let fixed: Vec<Expr> =
            always_evaluated(&it.body).into_iter().filter(is_fixed).cloned().collect();
        let mut hoisted: Vec<(Expr, _)> = Vec::new();
        it.body.replace(&mut |expr| {
            fixed.contains(expr).then_some(())?;
            if !hoisted.iter().any(|(known, _)| known == expr) {
                hoisted.push((expr.clone(), symbols.temporary("fixed", expr.ty)));
            }
            hoisted.iter().find(|(known, _)| known == expr).map(|(_, var)| symbols.read(*var))
        });
        if !hoisted.is_empty() {
            let runs = it.from.clone().below(it.to.clone());
            let loads = hoisted.into_iter().map(|(load, var)| Stmt::assign(var, load));
            *stmt = Stmt::when(runs, loads.chain([stmt.clone()]).collect());
        }
    }
}
