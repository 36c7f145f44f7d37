//! Gives a search that keeps only the best position a variable for the best value.
//!
//! ```text
//! for i:                          =>    best = the loop runs ? x[at] : 0
//!   if x[i] < x[at]: at = i             for i:
//!                                         if x[i] < best: best = x[i]; at = i
//! ```

use crate::draft::{Draft, rewrite};
use crate::effects::may_set_errno;
use crate::ranges::Ranges;
use crate::simplify::simplify;
use parac_ir::{BinaryOp, Expr, ExprKind, For, Stmt, StmtKind, VarId, Walk};

/// Tells whether it gave any.
pub fn name_best_values(draft: &mut Draft) -> bool {
    let Draft { symbols, body, ranges, .. } = draft;
    let mut changed = false;
    rewrite(body, &mut |mut stmt, out| {
        if let StmtKind::For(it) = &mut stmt.kind
            && !it.body.any_stmt(|it| {
                matches!(it.kind, StmtKind::Store { .. } | StmtKind::Break | StmtKind::Assume(_))
            })
            && !it.body.any_expr(Expr::is_pure_call)
        {
            for at in 0..it.body.len() {
                let Some([held, candidate]) = contest_in(it, &it.body[at], ranges) else {
                    continue;
                };
                let best = symbols.temporary("best", held.ty);
                let runs = it.from.clone().below(it.to.clone());
                out.push(
                    Stmt::assign(best, runs.select(held.clone(), Expr::zero(held.ty)))
                        .at(stmt.span),
                );
                let branch = &mut it.body[at];
                let takes = Stmt::assign(best, candidate).at(branch.span);
                branch.exprs_mut()[0]
                    .replace(&mut |part| (*part == held).then(|| symbols.read(best)));
                branch.blocks_mut()[0].insert(0, takes);
                changed = true;
            }
        }
        out.push(stmt);
    });
    changed
}

/// The value at the best position and the candidate, if the branch only moves that position.
fn contest_in(search: &For, branch: &Stmt, ranges: &Ranges) -> Option<[Expr; 2]> {
    use BinaryOp::{Ge, Gt, Le, Lt};
    let StmtKind::If { condition, then, otherwise } = &branch.kind else { return None };
    let ([Stmt { kind: StmtKind::Assign(at, position), .. }], []) = (&then[..], &otherwise[..])
    else {
        return None;
    };
    let ExprKind::Binary(Lt | Le | Gt | Ge, left, right) = &condition.kind else { return None };
    let (held, candidate) = if left.reads(*at) { (left, right) } else { (right, left) };
    let mut moved = (**held).clone();
    moved.substitute(*at, position);
    simplify(&mut moved, ranges);
    let mut assignments = 0;
    search.body.each_stmt(&mut |it| assignments += usize::from(it.defines() == [*at]));
    let changing = search.body.vars_assigned();
    let is_fixed = |var: &VarId| var == at || *var != search.counter && !changing.contains(var);
    let fits = moved == **candidate
        && assignments == 1
        && held.as_var().is_none()
        && held.reads(*at)
        && !position.reads(*at)
        && held.vars_read().iter().all(is_fixed)
        && !may_set_errno(held);
    fits.then(|| [(**held).clone(), moved])
}
