//! Keeps in variables what an innermost loop would pass to itself through memory.

use crate::lowering::Lowering;
use crate::points::set_counters;
use parac_analysis::model::StmtId;
use parac_analysis::poly::{Poly, array_of};
use parac_analysis::product::{always_evaluated, hold, stored_addresses};
use parac_analysis::varying::is_contiguous;
use parac_ir::{Block, Expr, ExprKind, Stmt, StmtKind, VarId, Walk};
use std::collections::BTreeSet;

impl Lowering<'_> {
    /// Hands what an iteration stores to the next in a variable, if that one loads it.
    pub fn carry_last_store(&mut self, mut counted: Stmt) -> Stmt {
        let StmtKind::For(it) = &mut counted.kind else { unreachable!("a counted loop") };
        if it.body.any_expr(|part| !part.written_arguments().is_empty()) {
            return counted;
        }
        let (stored, assigned) = (stored_addresses(&it.body), it.body.vars_assigned());
        let mut before = Vec::new();
        for (address, ty) in &stored {
            let mut earlier = address.clone();
            earlier.substitute(it.counter, &(Expr::index(it.counter) - Expr::long(it.step)));
            let is_earlier = |load: &&Expr| matches!(&load.kind, ExprKind::Load(own) if load.ty == *ty && Poly::of_address(own) == Poly::of_address(&earlier));
            let stores_here = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Store { address: to, .. } if to == address);
            let Some(at) = it.body.iter().rposition(stores_here) else { continue };
            let Some(mut load) =
                always_evaluated(&it.body[..=at]).into_iter().find(is_earlier).cloned()
            else {
                continue;
            };
            let alone = stored
                .iter()
                .all(|other| other.0 == *address || array_of(&other.0) != array_of(address));
            let is_last =
                stored_addresses(&it.body[at + 1..]).iter().all(|other| other.0 != *address);
            if alone
                && is_last
                && is_plain(address, &assigned)
                && is_contiguous(address, ty.bytes(), it.counter)
            {
                let var = self.symbols.temporary("last", *ty);
                it.body[..=at].replace(&mut |part| (*part == load).then(|| Expr::var(var, *ty)));
                let StmtKind::Store { value, .. } = &mut it.body[at].kind else {
                    unreachable!("a store")
                };
                let keep = Stmt::assign(var, std::mem::replace(value, Expr::var(var, *ty)));
                it.body.insert(at, keep);
                load.substitute(it.counter, &it.from);
                before.push(Stmt::assign(var, load));
            }
        }
        let runs = it.from.clone().below(it.to.clone());
        if before.is_empty() { counted } else { Stmt::when(runs, [before, vec![counted]].concat()) }
    }

    /// Holds each place that the loop updates in every iteration in a variable instead. The body
    /// is these statements, each at the same counters.
    pub fn keep_in_registers(
        &mut self,
        mut counted: Stmt,
        ids: &[StmtId],
        counters: &[Expr],
    ) -> Block {
        let StmtKind::For(it) = &mut counted.kind else { unreachable!("a counted loop") };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let own = self.model[ids[0]].nest.counters();
        if ids.iter().any(|&id| self.model[id].nest.counters() != own) {
            return vec![counted];
        }
        let moving: Vec<_> = own
            .iter()
            .zip(counters)
            .filter(|(_, value)| value.reads(it.counter))
            .map(|it| *it.0)
            .collect();
        let stores = |&id: &StmtId| {
            stored_addresses(&self.model[id].body).into_iter().map(move |it| (id, it))
        };
        for (id, (original, ty)) in Vec::from_iter(ids.iter().flat_map(stores)) {
            let mut address = original.clone();
            set_counters(&mut address, &own, counters);
            let always_stored = it.body.iter().any(
                |stmt| matches!(&stmt.kind, StmtKind::Store { address: to, .. } if *to == address),
            );
            let is_scratch = self
                .model
                .accesses_by(id)
                .any(|it| it.address == original && self.model.is_scratch(it.array));
            let loaded = always_evaluated(&it.body).contains(&&address.clone().load(ty));
            let fixed = !address.reads(it.counter) && is_plain(&address, &it.body.vars_assigned());
            if fixed
                && self.is_shared_plainly(ids, id, &original)
                && loaded
                && (always_stored || is_scratch)
                && self.model.is_alone_at(id, &original, &moving)
            {
                let var = self.symbols.temporary("held", ty);
                hold(&mut it.body, &address, &self.symbols.read(var));
                before.push(Stmt::assign(var, address.clone().load(ty)));
                after.push(Stmt::store(address, self.symbols.read(var)));
            }
        }
        if before.is_empty() {
            return vec![counted];
        }
        let runs = it.from.clone().below(it.to.clone());
        vec![Stmt::when(runs, [before, vec![counted], after].concat())]
    }

    /// Whether the other statements reach the array of one's store only by loads of that very place.
    fn is_shared_plainly(&self, ids: &[StmtId], id: StmtId, address: &Expr) -> bool {
        let store = self.model.accesses_by(id).find(|it| it.address == *address);
        let mut others =
            ids.iter().filter(|&&it| it != id).flat_map(|&it| self.model.accesses_by(it));
        others.all(|it| {
            store.is_some_and(|store| {
                it.array != store.array
                    || self.model.is_scratch(it.array)
                        && !it.is_write()
                        && it.address == *address
                        && it.scalar == store.scalar
            })
        })
    }
}

/// Whether an address depends on nothing that the loop's body could change.
fn is_plain(address: &Expr, assigned: &BTreeSet<VarId>) -> bool {
    address.vars_read().is_disjoint(assigned)
        && !address.any_expr(|it| matches!(it.kind, ExprKind::Load(_)))
}
