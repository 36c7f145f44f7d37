//! Tables in which each entry is the best, or the sum, of terms from its row and its column, as in
//! interval problems.
//!
//! Such a product's first terms come from the entry's own tile, so in the source's order nothing
//! can be blocked. But integer minima, maxima and unsigned sums are exact in any order. So each tile first
//! takes all the terms that come from finished tiles, in the kernel, and then the few that are left.

use crate::groups::Group;
use crate::planner::Planner;
use crate::{Plan, Table};
use parac_analysis::band::Row;
use parac_analysis::dependence::Dependence;
use parac_analysis::product::Product;
use parac_analysis::reduction::Reduction;

impl Planner<'_> {
    pub fn table(&self, group: &Group, band: &[Row], product: Product) -> Option<Plan> {
        let model = group.model;
        let own = Reduction::in_memory(&model[product.statement].body)?;
        let commutes = |it: &Dependence| {
            let [first, second] = it.accesses.map(|at| &model.accesses[at].address);
            let other = Reduction::in_memory(&model[it.from].body);
            *second == own.address
                && other.is_some_and(|it| *first == it.address && it.commutes_with(&own))
        };
        let incoming = group.dependences.iter().filter(|it| it.to == product.statement);
        let waits_for = incoming.filter(|it| !commutes(it)).cloned().collect();
        Some(Plan::Table(
            Table {
                early: Plan::Product(product.into()),
                waits_for,
                rest: self.points(group, band),
            }
            .into(),
        ))
    }
}
