//! Keeps small objects in variables, when every access to them is at a constant offset.
//!
//! ```text
//! *&best[4 : 1] = load.i32(&n)      =>    best_4 = n
//! ```

use crate::address::constant_place;
use crate::draft::{Draft, each_stmt_mut};
use parac_ir::{Expr, ExprKind, ObjectId, Origin, Part, StmtKind, Type, Var, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

const LARGEST_OBJECT: i64 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Only the objects that are declared inside the draft.
    Local,
    All,
}

#[derive(Default)]
struct Uses {
    /// How often the object is named, and how often that is in a constant access.
    named: usize,
    accessed: usize,
    is_stored: bool,
    fields: BTreeSet<(i64, Type)>,
}

impl Uses {
    fn fit_in_variables(&self, size: i64) -> bool {
        let end = self.fields.iter().try_fold(0, |end, (offset, ty)| {
            (*offset >= end).then_some(offset.saturating_add(ty.bytes()))
        });
        self.named == self.accessed && size <= LARGEST_OBJECT && end.is_some_and(|end| end <= size)
    }
}

/// Tells whether it promoted any.
pub fn objects(draft: &mut Draft, scope: Scope) -> bool {
    let mut variables = BTreeMap::new();
    let mut locals = BTreeSet::new();
    for (id, uses) in uses(draft) {
        let object = draft.symbols[id].clone();
        let is_local = draft.declares(id);
        if !(is_local || scope == Scope::All)
            || !object.size.is_some_and(|size| uses.fit_in_variables(size))
        {
            continue;
        }
        for &(offset, ty) in &uses.fields {
            let name =
                if offset == 0 { object.name.clone() } else { format!("{}_{offset}", object.name) };
            let origin = if is_local {
                Origin::Temporary
            } else if draft.symbols.complex_values.contains(&id) && !uses.is_stored {
                // Once its address is taken, the compiler no longer knows a constant in it.
                let part = Part::BOTH[usize::from(offset != 0)];
                Origin::Extent(format!("{} {}", part.operator(), object.name))
            } else {
                Origin::Promoted { object: id, offset }
            };
            let var = draft.symbols.add_var(Var { name, ty, origin });
            variables.insert((id, offset), var);
            locals.extend(is_local.then_some(var));
        }
    }
    if variables.is_empty() {
        return false;
    }
    let variable_at =
        |address: &Expr| -> Option<VarId> { variables.get(&constant_place(address)?).copied() };
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind
            && let Some(var) = variable_at(address)
        {
            draft.live_out.extend((!locals.contains(&var)).then_some(var));
            stmt.kind = StmtKind::Assign(var, value.clone());
        }
    });
    draft.body.replace(&mut |expr| match &expr.kind {
        ExprKind::Load(address) => Some(Expr::var(variable_at(address)?, expr.ty)),
        _ => None,
    });
    draft.initialize(|var| locals.contains(&var));
    true
}

fn uses(draft: &Draft) -> BTreeMap<ObjectId, Uses> {
    let mut uses = BTreeMap::<ObjectId, Uses>::new();
    let mut accesses = Vec::new();
    draft.body.each_expr(&mut |expr| match &expr.kind {
        ExprKind::Address(object) => uses.entry(*object).or_default().named += 1,
        ExprKind::Load(address) => accesses.push((&**address, expr.ty)),
        _ => {}
    });
    draft.body.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind {
            accesses.push((address, value.ty));
            if let Some((object, _)) = constant_place(address) {
                uses.entry(object).or_default().is_stored = true;
            }
        }
    });
    for (address, ty) in accesses {
        if let Some((object, offset)) = constant_place(address) {
            let uses = uses.entry(object).or_default();
            uses.accessed += 1;
            uses.fields.insert((offset, ty));
        }
    }
    uses
}
