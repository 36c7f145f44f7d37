//! Turns an access through a pointer that the data chooses into one at an offset from its array.
//!
//! ```text
//! if ..: hit = &scene[i : 64]      =>    if ..: hit.1 = i * 64; hit = &scene[i : 64]
//! r = load.f64(hit[48 : 1])              r = load.f64(&scene[hit.1 : 1][48 : 1])
//! ```
//!
//! The pointer stays for its other uses. While it is null, its offset means nothing.

use crate::address;
use crate::draft::{Draft, each_stmt_mut, rewrite};
use crate::effects::may_set_errno;
use crate::variation::Variation;
use parac_ir::{Expr, ExprKind, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeMap;

/// What the values of a pointer are computed from.
#[derive(Clone, PartialEq)]
enum Source {
    Null,
    One(Expr),
    Several,
}

impl Source {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Null, it) | (it, Self::Null) => it,
            (a, b) if a == b => a,
            _ => Self::Several,
        }
    }
}

/// Tells whether it changed any access.
pub fn from_pointers(draft: &mut Draft) -> bool {
    let mut arrays = BTreeMap::new();
    for (var, source) in sources(draft) {
        if let Source::One(array) = source {
            let name = draft.symbols[var].name.clone();
            arrays.insert(var, (array, draft.symbols.temporary(&name, Type::I64)));
        }
    }
    let mut changed = false;
    let mut rebase = |address: &mut Expr| {
        let root = root_mut(address);
        if let Some((array, offset)) = root.as_var().and_then(|it| arrays.get(&it)) {
            *root = array.clone().offset(Expr::index(*offset));
            changed = true;
        }
    };
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        stmt.exprs_mut().into_iter().for_each(|expr| each_loaded_address(expr, &mut rebase));
        if let StmtKind::Store { address, .. } = &mut stmt.kind {
            rebase(address);
        }
    });
    if changed {
        let offsets = arrays.iter().map(|(var, (_, offset))| (*var, *offset)).collect();
        rewrite(&mut draft.body, &mut |mut stmt, out| {
            if let StmtKind::Assign(var, value) = &mut stmt.kind
                && let Some(offset) = BTreeMap::get(&offsets, var)
            {
                // The pointer's value may be loaded through the old offset.
                let next = draft.symbols.temporary("offset", Type::I64);
                let compute = Stmt::assign(next, offset_of(value, &offsets)).at(stmt.span);
                let update = Stmt::assign(*offset, Expr::index(next)).at(stmt.span);
                let array = &arrays[var].0;
                if may_set_errno(value) && address::split(value).0 == array {
                    *value = array.clone().offset(Expr::index(next));
                }
                return out.extend([compute, stmt, update]);
            }
            out.push(stmt);
        });
    }
    changed
}

fn root_mut(address: &mut Expr) -> &mut Expr {
    match address.kind {
        ExprKind::Element { ref mut base, .. } => root_mut(base),
        _ => address,
    }
}

fn each_loaded_address(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    expr.operands_mut().into_iter().for_each(|operand| each_loaded_address(operand, visit));
    if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &mut expr.kind {
        visit(address);
    }
}

/// For each pointer that the region assigns.
fn sources(draft: &Draft) -> BTreeMap<VarId, Source> {
    let (variation, live_in) = (Variation::of(&draft.body), draft.live_in());
    let (mut sources, mut assignments) = (BTreeMap::new(), Vec::new());
    draft.body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::Assign(var, value) if value.ty == Type::PTR => {
            let is_opaque = live_in.contains(var);
            sources.insert(*var, if is_opaque { Source::Several } else { Source::Null });
            assignments.push((*var, value));
        }
        _ => {}
    });
    loop {
        let before = sources.clone();
        for (var, value) in &assignments {
            let source = source_of(value, &sources, &variation).or(sources[var].clone());
            sources.insert(*var, source);
        }
        if sources == before {
            return sources;
        }
    }
}

fn source_of(value: &Expr, sources: &BTreeMap<VarId, Source>, variation: &Variation) -> Source {
    let root = address::split(value).0;
    match &root.kind {
        ExprKind::Int(0) if root == value => Source::Null,
        ExprKind::Var(var) if sources.contains_key(var) => sources[var].clone(),
        ExprKind::Select { then, otherwise, .. } => {
            source_of(then, sources, variation).or(source_of(otherwise, sources, variation))
        }
        _ if variation.is_invariant(root) => Source::One(root.clone()),
        _ => Source::Several,
    }
}

fn offset_of(value: &Expr, offsets: &BTreeMap<VarId, VarId>) -> Expr {
    match &value.kind {
        ExprKind::Element { base, index, stride } => {
            offset_of(base, offsets) + (**index).clone() * (**stride).clone()
        }
        ExprKind::Select { condition, then, otherwise } => {
            (**condition).clone().select(offset_of(then, offsets), offset_of(otherwise, offsets))
        }
        ExprKind::Var(var) if offsets.contains_key(var) => Expr::index(offsets[var]),
        _ => Expr::long(0),
    }
}
