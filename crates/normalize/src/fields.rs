//! Keeps in variables the pointers that a time loop swaps behind another pointer.
//!
//! ```text
//! t = load.ptr(g[0 : 1])                 assume readable(g[0 : 1], g[8 : 1]), and the next
//! *g[0 : 1] = load.ptr(g[8 : 1])    =>   t = g_0;  g_0 = g_8;  g_8 = t
//! *g[8 : 1] = t
//! ```

use crate::address;
use crate::draft::{Draft, each_stmt_mut};
use parac_ir::{Expr, ExprKind, Origin, Stmt, StmtKind, Type, Var, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// Tells whether it promoted any.
pub fn swapped_pointers(draft: &mut Draft) -> bool {
    let Some(stored) = stored_fields(draft) else { return false };
    let mut variables = BTreeMap::new();
    for (pointer, offset) in stored {
        let name = format!("{}_{offset}", draft.symbols[pointer].name);
        let origin = Origin::Field { pointer, offset };
        let var = draft.symbols.add_var(Var { name, ty: Type::PTR, origin });
        variables.insert((pointer, offset), var);
        draft.live_out.insert(var);
        let start = draft.symbols.read(pointer).offset(Expr::long(offset));
        let is_there = start.clone().readable_up_to(start.offset(Expr::long(Type::PTR.bytes())));
        draft.body.insert(0, Stmt { span: draft.span, kind: StmtKind::Assume(is_there) });
    }
    let variable_at = |address: &Expr| variables.get(&field(address)?).copied();
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind
            && let Some(var) = variable_at(address).filter(|_| value.ty == Type::PTR)
        {
            stmt.kind = StmtKind::Assign(var, value.clone());
        }
    });
    draft.body.replace(&mut |expr| match &expr.kind {
        ExprKind::Load(address) if expr.ty == Type::PTR => {
            Some(Expr::var(variable_at(address)?, Type::PTR))
        }
        _ => None,
    });
    true
}

fn field(address: &Expr) -> Option<(VarId, i64)> {
    let (root, subscripts) = address::split(address);
    Some((root.as_var()?, address::constant_bytes(&subscripts)?))
}

/// Where a nest of loops stores pointers, if each place is a field behind one of its inputs.
fn stored_fields(draft: &Draft) -> Option<BTreeSet<(VarId, i64)>> {
    let assigned = draft.body.vars_assigned();
    let is_input = |var: VarId| {
        !assigned.contains(&var)
            && matches!(draft.symbols[var].origin, Origin::Declared | Origin::Promoted { .. })
    };
    let mut stored = Vec::new();
    draft.body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::Store { address, value } if value.ty == Type::PTR => {
            stored.push(field(address).filter(|it| is_input(it.0)));
        }
        _ => {}
    });
    let is_nest =
        |stmt: &Stmt| stmt.is_loop() && stmt.blocks().iter().any(|it| it.any_stmt(Stmt::is_loop));
    (!stored.is_empty() && draft.body.any_stmt(is_nest)).then_some(())?;
    stored.into_iter().collect()
}
