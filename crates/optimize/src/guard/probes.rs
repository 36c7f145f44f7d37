//! Loads that the program makes only on some paths, made on all of them.
//!
//! That is safe where some other access surely touches the same element. The guard probes the rest.

use super::overlap::name_row;
use super::require;
use crate::bounds::Range;
use crate::lowering::Lowering;
use crate::points::plain_loops;
use parac_analysis::model::{Access, ArrayId, StmtId};
use parac_ir::{Block, Expr, Stmt, Type, Walk};
use parac_isl::{Dim, Scanned, Set, Term, scan};

impl Lowering<'_> {
    /// A statement's straight body with those loads done first, where that is possible.
    pub fn with_early_loads(&mut self, id: StmtId) -> Block {
        let (model, mut body) = (self.model, self.model[id].body.clone());
        let doubtful = model.accesses_by(id).filter(|it| {
            let everywhere = model[id].nest.domain.implies(&it.nest.domain);
            let is_read = !it.is_write() && !model.gathered.contains(&it.array);
            !it.certain && is_read && it.subscripts.is_some() && everywhere
        });
        for access in doubtful {
            let load = access.address.clone().load(Type::of(access.scalar));
            let Some(first) = body.iter().position(|stmt| stmt.any_expr(|it| *it == load)) else {
                continue;
            };
            let var = self.symbols.temporary("early", load.ty);
            body[first].replace(&mut |it| (*it == load).then(|| Expr::var(var, load.ty)));
            let span = body[first].span;
            body.insert(first, Stmt::assign(var, load).at(span));
            self.probed.insert(access.array);
        }
        body
    }

    pub fn probes(&mut self) -> Block {
        std::mem::take(&mut self.probed).into_iter().flat_map(|array| self.probe(array)).collect()
    }

    /// One probe for each run of doubtful elements along the last subscript.
    fn probe(&mut self, array: ArrayId) -> Block {
        let model = self.model;
        let footprint = |certain: bool| -> Set {
            let placed = model
                .accesses_to(array)
                .filter(|it| it.subscripts.is_some() && it.certain == certain);
            placed.map(Access::footprint).collect()
        };
        let doubtful = footprint(false).minus(&footprint(true)).simplified();
        if doubtful.is_empty() || model.is_scratch(array) {
            return Vec::new();
        }
        let (depth, strides) = (model.indirections(array), &model[array].strides);
        let outer = depth + strides.len() - 1;
        let [counters, iterators]: [Vec<_>; 2] =
            [(); 2].map(|()| (0..outer).map(|_| self.counter("row")).collect());
        let named = name_row(&doubtful, &counters);
        let steps = counters[depth..].iter().zip(strides);
        let row = steps
            .fold(self.base_of(array, &counters[..depth]), |base, (&counter, stride)| {
                base.element(Expr::index(counter), stride.to_expr())
            });
        let (last, unit) =
            (Range::of_subscript(&named, outer, outer), strides[strides.len() - 1].to_expr());
        let readable = row
            .clone()
            .element(last.least.clone(), unit.clone())
            .readable_up_to(row.element(last.end(), unit));
        let domain = named.exists(|dim| matches!(dim, Dim::Free(_)));
        let time = counters.iter().copied().map(Term::var).collect();
        let rows =
            scan(&[Scanned { statement: 0, counters: counters.clone(), domain, time }], &iterators);
        plain_loops(&rows, &counters, &require(readable))
    }
}
