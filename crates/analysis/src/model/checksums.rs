//! Refuses a checksum that its author has unrolled. It has nothing to share out, and the dependences
//! among its many updates would use up isl's quota.

use super::Model;
use parac_ir::{Expr, ExprKind, Obstacle, Region, Stmt, StmtKind, Walk};

const MOST_UPDATES: usize = 12;

pub(super) fn check(model: &Model, region: &Region) -> Result<(), Obstacle> {
    let stores = |it: &Stmt| matches!(it.kind, StmtKind::Store { .. });
    let is_costly = |it: &Expr| it.ty.scalar.is_float() || matches!(it.kind, ExprKind::Call(..));
    if region.body.any_stmt(stores) || region.body.any_expr(is_costly) {
        return Ok(());
    }
    for (state, _) in model.scratch_arrays().filter(|(_, it)| it.copies.is_empty()) {
        let (writes, reads): (Vec<_>, Vec<_>) =
            model.accesses_to(state).partition(|it| it.is_write());
        if writes.len().min(reads.len()) > MOST_UPDATES {
            let name = model[state].name.clone();
            return Err(Obstacle::Dependence {
                name,
                first: writes[0].site,
                second: reads[0].site,
                is_inexact_sum: false,
            });
        }
    }
    Ok(())
}
