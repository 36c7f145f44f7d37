//! Frees a loop from a variable that is set on its first use.
//!
//! ```text
//! if scale == 0.0: scale = 1.5 / w    =>    scale = scale.1 == 0.0 ? 1.5 / w : scale.1
//! ```
//!
//! A second run of the branch changes nothing, so every run gives what the first one does. The twin
//! `scale.1` is an input with the variable's origin.

use crate::draft::{Draft, each_stmt_mut};
use crate::variation::Variation;
use parac_ir::{Expr, Stmt, StmtKind, VarId, Walk};
use std::collections::BTreeMap;

pub fn settings(draft: &mut Draft) {
    if draft.options.exact_float_flags {
        return;
    }
    // For each variable, the value after each of its settings.
    let mut values = BTreeMap::<VarId, Vec<Expr>>::new();
    let mut assignments = BTreeMap::<VarId, usize>::new();
    let variation = Variation::of(&draft.body);
    draft.body.each_stmt(&mut |stmt| {
        stmt.defines().into_iter().for_each(|var| *assignments.entry(var).or_default() += 1);
        if let Some((var, value)) = setting(stmt, &variation) {
            values.entry(var).or_default().push(value);
        }
    });
    values.retain(|var, all| all.len() == assignments[var] && all.iter().all(|it| *it == all[0]));
    for (var, mut all) in values {
        let (before, mut value) =
            (draft.symbols.add_var(draft.symbols[var].clone()), all.swap_remove(0));
        value.substitute(var, &draft.symbols.read(before));
        each_stmt_mut(&mut draft.body, &mut |stmt| {
            if setting(stmt, &variation).is_some_and(|it| it.0 == var) {
                stmt.kind = StmtKind::Assign(var, value.clone());
            }
        });
    }
}

/// The variable and its value afterwards, for a branch that tests one and sets it to an invariant.
fn setting(stmt: &Stmt, variation: &Variation) -> Option<(VarId, Expr)> {
    let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return None };
    let ([Stmt { kind: StmtKind::Assign(var, value), .. }], []) = (&then[..], &otherwise[..])
    else {
        return None;
    };
    let mut rest = condition.clone();
    rest.substitute(*var, value);
    (condition.reads(*var) && variation.is_invariant(value) && variation.is_invariant(&rest))
        .then(|| (*var, condition.clone().select(value.clone(), Expr::var(*var, value.ty))))
}
