//! The names of unknowns.

use crate::context::{Owned, ask, context, give};
use crate::ffi::*;
use parac_ir::VarId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dim {
    /// The value of an `I64` variable.
    Var(VarId),
    /// The same in the second of two instances.
    Later(VarId),
    /// A subscript, or any other unknown that no variable holds.
    Free(u32),
}

impl Dim {
    pub(crate) fn id(self) -> Owned<isl_id> {
        tagged_id(match self {
            Self::Var(var) => var.0 as usize * 3,
            Self::Later(var) => var.0 as usize * 3 + 1,
            Self::Free(index) => index as usize * 3 + 2,
        })
    }

    pub(crate) fn of(id: &Owned<isl_id>) -> Self {
        let tag = tag(id);
        let index = (tag / 3) as u32;
        [Self::Var(VarId(index)), Self::Later(VarId(index)), Self::Free(index)][tag % 3]
    }
}

/// An identifier that carries a number. isl's scheduler orders by name, so the name has it too.
pub(crate) fn tagged_id(tag: usize) -> Owned<isl_id> {
    let name = format!("x{tag:06}\0");
    give!(isl_id_alloc(context(), name.as_ptr().cast(), std::ptr::without_provenance_mut(tag)))
}

pub(crate) fn tag(id: &Owned<isl_id>) -> usize {
    ask!(isl_id_get_user(id.keep())).addr()
}
