//! Marks the loads that describe a data structure's shape, so that they can be substituted.
//!
//! ```text
//! load.ptr(A[i : 8])      =>    stable.ptr(A[i : 8])      if no pointer is stored
//! load.i32(m[4 : 1])      =>    stable.i32(m[4 : 1])      if nothing is stored at `m`
//! ```
//!
//! These are guesses, which the analysis checks. They decide speed, never results.

use crate::address;
use crate::draft::{Draft, each_stmt_mut};
use crate::variation::Variation;
use parac_ir::{Expr, ExprKind, ObjectId, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeSet;

/// Tells whether it marked any.
pub fn mark_loads(draft: &mut Draft) -> bool {
    let stores = Stores::of(&draft.body);
    let variation = Variation::of(&draft.body);
    let mut marked = false;
    let mut is_stable = |ty: Type, address: &Expr| {
        let stable = if ty == Type::PTR {
            !stores.of_pointers
        } else {
            !ty.scalar.is_float() && variation.is_invariant(address) && !stores.reach(address)
        };
        marked |= stable;
        stable
    };
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        stmt.exprs_mut().into_iter().for_each(|expr| mark(expr, &mut is_stable));
    });
    marked
}

fn mark(expr: &mut Expr, is_stable: &mut dyn FnMut(Type, &Expr) -> bool) {
    expr.operands_mut().into_iter().for_each(|operand| mark(operand, is_stable));
    if let ExprKind::Load(address) = &expr.kind
        && is_stable(expr.ty, address)
    {
        expr.kind = ExprKind::StableLoad(address.clone());
    }
}

/// Where a region visibly stores.
pub struct Stores {
    bases: BTreeSet<Base>,
    of_pointers: bool,
}

impl Stores {
    pub fn of(body: &[Stmt]) -> Self {
        let mut stores = Self { bases: BTreeSet::new(), of_pointers: false };
        let mut sources = Vec::new();
        body.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Store { address, value } => {
                stores.bases.extend(Base::of(address));
                stores.of_pointers |= value.ty == Type::PTR;
            }
            StmtKind::Assign(var, value) if value.ty == Type::PTR => {
                sources.extend(Base::of(value).map(|base| (Base::Var(*var), base)));
            }
            _ => {}
        });
        body.each_expr(&mut |expr| {
            stores.bases.extend(expr.written_arguments().into_iter().filter_map(Base::of));
        });
        while let Some(found) = sources.iter().position(|(var, _)| stores.bases.contains(var)) {
            stores.bases.insert(sources.swap_remove(found).1);
        }
        stores
    }

    fn reach(&self, address: &Expr) -> bool {
        Base::of(address).is_none_or(|base| self.bases.contains(&base))
    }

    /// Marks every load that no store visibly reaches.
    pub fn mark_unreached(&self, expr: &mut Expr) {
        mark(expr, &mut |_, address| !self.reach(address));
    }
}

/// The array that an address lies in, as far as its spelling tells.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    Var(VarId),
    Object(ObjectId),
    /// The target of a pointer that is held at this field of an element of another array.
    Loaded(Box<Base>, i64),
}

impl Base {
    fn of(address: &Expr) -> Option<Self> {
        match &address::split(address).0.kind {
            ExprKind::Var(var) => Some(Self::Var(*var)),
            ExprKind::Address(object) => Some(Self::Object(*object)),
            ExprKind::Load(holder) | ExprKind::StableLoad(holder) => {
                let mut fields = address::split(holder).1;
                fields.retain(|it| it.stride.as_int() == Some(1));
                let field = address::constant_bytes(&fields).unwrap_or(0);
                Some(Self::Loaded(Self::of(holder)?.into(), field))
            }
            _ => None,
        }
    }
}
