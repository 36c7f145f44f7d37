//! Gives an invariant name to the value on entry of an integer or pointer that the region assigns.
//!
//! ```text
//! while ..: *p = 0; p = p[1 : 4]      =>    p = p.1
//!                                           while ..: *p = 0; p = p[1 : 4]
//! ```
//!
//! The twin `p.1` has the name and the origin of `p`, and is the input in its place.

use crate::draft::Draft;
use parac_ir::{Stmt, StmtKind, VarId, Walk};

pub struct Twin {
    original: VarId,
    on_entry: VarId,
}

pub fn separate(draft: &mut Draft) -> Vec<Twin> {
    let mut twins = Vec::new();
    for original in &draft.live_in() & &draft.body.vars_assigned() {
        let var = draft.symbols[original].clone();
        if !var.ty.scalar.is_float() {
            let on_entry = draft.symbols.add_var(var);
            let copy = Stmt::assign(original, draft.symbols.read(on_entry));
            draft.body.insert(0, copy.at(draft.span));
            twins.push(Twin { original, on_entry });
        }
    }
    twins
}

/// Takes back each twin that turned out not to be needed.
pub fn rejoin(draft: &mut Draft, twins: &[Twin]) {
    for &Twin { original, on_entry } in twins {
        let assigns_it = |stmt: &Stmt| stmt.vars_assigned().contains(&original);
        let copy = StmtKind::Assign(original, draft.symbols.read(on_entry));
        match draft.body.iter().position(assigns_it) {
            None => draft.body.substitute(on_entry, &draft.symbols.read(original)),
            Some(first)
                if draft.body[first].kind == copy
                    && draft.body.iter().filter(|stmt| stmt.reads(on_entry)).count() == 1 =>
            {
                draft.body.remove(first);
            }
            Some(_) => continue,
        }
        draft.symbols[original].origin = draft.symbols[on_entry].origin.clone();
    }
}
