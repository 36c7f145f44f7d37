//! Whether the value of an address matters, or gets where roots do not follow it.

use crate::footprint::{Footprint, Footprints, Root};
use parac_ir::{Callee, Expr, ExprKind, StmtKind, Type, Walk};
use std::collections::BTreeSet;

/// Whether an address in a root is stored, returned, made a number, or compared with a foreign one.
pub fn are_revealed(footprints: &Footprints, root: &Root) -> bool {
    let namers = if matches!(root, Root::Global(..)) { footprints.all.len() } else { 1 };
    let mut pending = Vec::from_iter((0..namers).map(|at| (at, root.clone())));
    let mut seen = BTreeSet::new();
    while let Some((at, root)) = pending.pop() {
        if !seen.insert((at, root.clone())) {
            continue;
        }
        let holder = &footprints.all[at];
        if reveals(holder, &root) {
            return true;
        }
        holder.function.body.each_expr(&mut |expr| {
            if let ExprKind::Call(Callee::Function(name), arguments) = &expr.kind
                && let Some(callee) = footprints.all.iter().position(|it| it.function.name == *name)
            {
                let passed = 0..arguments.len();
                let passed = passed.filter(|&it| holder.roots(&arguments[it]).contains(&root));
                pending.extend(passed.map(|it| (callee, Root::Parameter(it))));
            }
        });
    }
    false
}

fn reveals(holder: &Footprint, root: &Root) -> bool {
    let (body, is_inside) = (&holder.function.body, |it: &Expr| holder.roots(it).contains(root));
    let hands_out = body.any_stmt(|it| match &it.kind {
        StmtKind::Store { value, .. } | StmtKind::Return(Some(value)) => is_inside(value),
        _ => false,
    });
    hands_out
        || body.any_expr(|it| match &it.kind {
            ExprKind::Cast(inner) => it.ty != Type::BOOL && is_inside(inner),
            ExprKind::Binary(_, left, right) => {
                let sides = [left, right];
                sides.iter().any(|it| is_inside(it))
                    && sides.iter().all(|it| it.kind != ExprKind::Int(0))
                    && sides.iter().flat_map(|it| holder.roots(it)).any(|it| it != *root)
            }
            _ => false,
        })
}
