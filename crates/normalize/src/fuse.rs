//! Moves a value into the next statement, when that is the only one to use it.
//!
//! ```text
//! t = load.f64(a)      =>    *c = load.f64(a) * b
//! *c = t * b
//! ```

use crate::draft::{Draft, rewrite};
use crate::effects::{always_computes, is_pinned, may_set_errno, size};
use parac_ir::{Expr, Stmt, StmtKind, VarId, Walk};
use std::collections::BTreeMap;

/// The most nodes in a value that is moved.
const LARGEST_VALUE: usize = 256;

pub fn single_uses(draft: &mut Draft) {
    let mut mentions = BTreeMap::<VarId, usize>::new();
    let mut count = |var| *mentions.entry(var).or_default() += 1;
    draft.body.each_expr(&mut |expr| expr.as_var().into_iter().for_each(&mut count));
    draft.body.each_stmt(&mut |stmt| stmt.defines().into_iter().for_each(&mut count));
    draft.live_out.iter().copied().for_each(count);

    rewrite(&mut draft.body, &mut |mut stmt, out| {
        while let Some(Stmt { kind: StmtKind::Assign(var, value), .. }) = out.last()
            && mentions[var] == 2
            && size(value) <= LARGEST_VALUE
            && can_take(&stmt, *var, value)
        {
            stmt.exprs_mut().into_iter().for_each(|expr| expr.substitute(*var, value));
            out.pop();
        }
        out.push(stmt);
    });
}

fn can_take(stmt: &Stmt, var: VarId, value: &Expr) -> bool {
    let exprs = stmt.exprs();
    let reorders_errno = may_set_errno(value) && exprs.iter().any(|expr| may_set_errno(expr));
    matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Store { .. } | StmtKind::If { .. })
        && exprs.iter().any(|expr| always_computes(expr, &Expr::var(var, value.ty)))
        && !reorders_errno
        && !value.any_expr(is_pinned)
}
