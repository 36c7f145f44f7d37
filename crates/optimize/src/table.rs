//! The range of depth that a tile of a table can take first, in the kernel.

use crate::bounds::Range;
use crate::lowering::{Lowering, Scope};
use parac_ir::{Block, Stmt};
use parac_isl::{Dim, Set, Term};
use parac_rules::Table;

impl Lowering<'_> {
    /// ```text
    /// ready = { d : every (r, c) of the tile has an instance at d, which waits for none in the tile }
    /// ```
    pub fn table(&mut self, table: &Table, scope: &Scope) -> Block {
        let (model, product) = (self.model, table.early.kernels()[0]);
        let (id, depth) = (product.statement, product.depth[0].counter);
        let (nest, domain) = (&model[id].nest, &scope.domains[id.0]);
        let waiting = table.waits_for.iter().map(|it| {
            let pairs = it.pairs.and(&scope.domains[it.from.0]).and(&nest.later(domain));
            model[it.from]
                .nest
                .hide(&pairs)
                .rename(|dim| if let Dim::Later(var) = dim { Dim::Var(var) } else { dim })
        });
        let depths = |set: &Set| {
            set.exists(|dim| matches!(dim, Dim::Var(it) if it != depth && nest.has(it)))
        };
        let missing = domain.exists(|dim| dim == Dim::Var(depth)).minus(domain);
        let ready = waiting
            .chain([missing])
            .fold(depths(domain), |ready, it| ready.minus(&depths(&it)).simplified());
        if !ready.is_range_of(depth) {
            return self.plan(&table.rest, scope);
        }

        let (side, (from, to)) =
            (self.interval(), Range::of_counter(&ready, depth, &[]).half_open());
        let first = Term::var(depth).within(&Term::var(side.low), &Term::var(side.high));
        let [mut early, mut rest] = [scope.clone(), scope.clone()];
        (early.domains[id.0], rest.domains[id.0]) = (domain.and(&first), domain.minus(&first));
        let bounds = vec![Stmt::assign(side.low, from), Stmt::assign(side.high, to)];
        [bounds, self.plan(&table.early, &early), self.plan(&table.rest, &rest)].concat()
    }
}
