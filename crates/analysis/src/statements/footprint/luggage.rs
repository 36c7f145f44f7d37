//! What a statement would need in another memory, in terms of the pointers that it starts with.

use super::{Base, Bytes, Footprint, Pointer, Touch};
use crate::liveness::Live;
use parac_ir::itinerary::{Tie, Usage};
use parac_ir::{Expr, VarId, Walk};
use std::collections::BTreeMap;

/// When a run of the statement comes to some code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reached {
    #[default]
    Always,
    /// If none of its loops is empty.
    InLoops,
    Sometimes,
}

/// What the walk notes beside the touches.
#[derive(Clone, Debug, Default)]
pub(super) struct Notes {
    pub tie: Option<Tie>,
    /// When the value of a pointer from outside is used, which it may be only if it is valid.
    pub uses: BTreeMap<Base, Reached>,
    /// What the statement's own text assigns to pointers.
    pub assigned: BTreeMap<VarId, Pointer>,
}

pub struct Luggage {
    pub usage: Usage,
    /// A variable or an address, or a load behind one. It does not change during the statement.
    pub pointer: Expr,
    pub bytes: Bytes,
    pub used: Reached,
}

impl Footprint {
    /// `incoming` are the variables whose values it takes.
    pub fn luggage(&self, incoming: &Live) -> Result<Vec<Luggage>, Tie> {
        match &self.notes.tie {
            _ if !self.failures.is_empty() => return Err(Tie::MayFail),
            _ if self.is_ordered => return Err(Tie::Ordered),
            Some(tie) => return Err(tie.clone()),
            None => {}
        }
        let kinds = [
            (Usage::Read, &self.reads),
            (Usage::Write, &self.writes),
            (Usage::Follow, &self.loads),
        ];
        let mut all = Vec::new();
        for (usage, touches) in kinds {
            for Touch { base, bytes } in touches {
                for start in self.starts(base, incoming) {
                    let is_fixed = |it| incoming.contains(it) && !self.is_assigned(it);
                    let pointer = match start {
                        Base::Own => continue,
                        Base::Seen(it) if it.as_var().is_some_and(|it| incoming.contains(&it)) => {
                            it
                        }
                        Base::Seen(it) if it.vars_read().iter().all(is_fixed) => it,
                        _ => return Err(Tie::UnknownExtent(None)),
                    };
                    let moves = self.moved(base).is_some();
                    let used = self.notes.uses.get(start).copied().unwrap_or(Reached::Sometimes);
                    let bytes = bytes.filter(|_| !moves);
                    all.push(Luggage { usage, pointer: pointer.clone(), bytes, used });
                }
            }
        }
        Ok(all)
    }

    fn is_assigned(&self, var: &VarId) -> bool {
        self.notes.assigned.contains_key(var)
    }

    /// A variable that the statement assigns, with the values that it gets.
    fn moved(&self, base: &Base) -> Option<(&VarId, &Pointer)> {
        let Base::Seen(pointer) = base else { return None };
        self.notes.assigned.get_key_value(&pointer.as_var()?)
    }

    /// The pointers that a base may have been computed from.
    fn starts<'a>(&'a self, base: &'a Base, incoming: &Live) -> Vec<&'a Base> {
        let (mut all, mut next) = (vec![base], 0);
        while let Some(&base) = all.get(next) {
            let values = self.moved(base).into_iter().flat_map(|it| it.1.keys());
            let new = Vec::from_iter(values.filter(|it| !all.contains(it)));
            all.extend(new);
            next += 1;
        }
        all.retain(|it| self.moved(it).is_none_or(|it| incoming.contains(it.0)));
        all
    }
}
