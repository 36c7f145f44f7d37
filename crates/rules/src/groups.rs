//! Groups of statements that are planned together, and how a group comes apart.

use parac_analysis::band::{Row, band_of};
use parac_analysis::dependence::{Dependence, among, components};
use parac_analysis::model::StmtId;
use parac_analysis::{Model, cost, product};
use parac_ir::{VarId, Walk};
use std::collections::BTreeSet;

/// Some statements within one iteration of the loops planned so far.
#[derive(Clone)]
pub(crate) struct Group<'a> {
    pub model: &'a Model,
    pub statements: Vec<StmtId>,
    /// Those that no loop so far carries.
    pub dependences: Vec<Dependence>,
    /// The rows of those loops.
    pub fixed: Vec<Row>,
}

impl<'a> Group<'a> {
    pub fn only(&self, statements: Vec<StmtId>) -> Self {
        let dependences = among(&statements, &self.dependences);
        Self { model: self.model, statements, dependences, fixed: self.fixed.clone() }
    }

    /// The group within one iteration of a legal row.
    pub fn inside(&self, row: &Row) -> Self {
        let dependences = row.leaves(self.model, &self.dependences);
        let fixed = self.fixed.iter().chain([row]).cloned().collect();
        Self { model: self.model, statements: self.statements.clone(), dependences, fixed }
    }

    pub fn band(&self, candidates: impl IntoIterator<Item = Row>) -> Vec<Row> {
        band_of(self.model, &self.statements, &self.dependences, &self.fixed, candidates)
    }

    pub fn is_parallel(&self, row: &Row) -> bool {
        row.is_parallel(self.model, &self.dependences)
    }

    /// The counters of a statement that still take several values.
    pub fn free_counters(&self, statement: StmtId) -> Vec<VarId> {
        let free = |&counter: &VarId| {
            Row::of_counter(&[statement], counter).adds_to(&self.fixed, self.model, statement)
        };
        self.model[statement].nest.counters().into_iter().filter(free).collect()
    }

    /// The cycles of a statement's instances in the group.
    pub fn work(&self, statement: StmtId) -> f64 {
        let (free, it) = (self.free_counters(statement), &self.model[statement]);
        let levels: Vec<_> =
            it.nest.levels.iter().filter(|l| free.contains(&l.counter)).cloned().collect();
        cost::instances(&levels) * cost::scalar_cycles(&it.body)
    }

    pub fn heaviest(&self) -> StmtId {
        let works = self.statements.iter().rev().map(|&id| (id, self.work(id)));
        works.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a group has statements").0
    }

    /// The smallest groups that can run one after the other. `ties` stay together too.
    pub fn components(&self, ties: &[Vec<StmtId>]) -> Vec<Self> {
        let mut edges: BTreeSet<_> = self.dependences.iter().map(|it| (it.from, it.to)).collect();
        edges.extend(
            ties.iter().flat_map(|tie| tie.iter().flat_map(|&id| [(tie[0], id), (id, tie[0])])),
        );
        components(&self.statements, &edges).into_iter().map(|part| self.only(part)).collect()
    }

    /// The components, with neighbours from one loop body joined again where that loses nothing.
    pub fn parts(&self, ties: &[Vec<StmtId>]) -> Vec<Self> {
        let mut parts: Vec<Self> = Vec::new();
        for next in self.components(ties) {
            let joined = parts
                .last()
                .map(|last| self.only([&last.statements[..], &next.statements].concat()));
            match (parts.last_mut(), joined) {
                (Some(last), Some(mut both))
                    if both.is_one_body()
                        && [&*last, &next].iter().all(|it| it.carriers() == both.carriers()) =>
                {
                    both.statements.sort();
                    *last = both;
                }
                _ => parts.push(next),
            }
        }
        parts
    }

    fn carriers(&self) -> BTreeSet<VarId> {
        self.dependences.iter().filter_map(|it| it.carrier).collect()
    }

    /// Whether the statements have the same loops, and none needs its own to run as a product.
    fn is_one_body(&self) -> bool {
        let levels = &self.model[self.statements[0]].nest.levels;
        // A table's update would cost its neighbours their lanes.
        let tallies =
            |id: StmtId| self.model.tallies.iter().any(|it| self.model[id].body.reads(it.own));
        self.statements.iter().all(|&id| {
            self.model[id].nest.levels == *levels && !self.may_be_product(id) && !tallies(id)
        })
    }

    pub fn may_be_product(&self, statement: StmtId) -> bool {
        let depth = self.depth_counters(statement).len();
        let deep = depth > 0 || self.model[statement].body.any_stmt(|it| it.is_loop());
        deep && self.free_counters(statement).len() >= depth + 2
    }

    /// The free counters along which a statement without loops stores to the same places.
    pub fn depth_counters(&self, statement: StmtId) -> Vec<VarId> {
        let body = &self.model[statement].body;
        let stored = product::stored_addresses(body);
        let mut counters = self.free_counters(statement);
        let straight = !body.any_stmt(|it| it.is_loop());
        counters.retain(|&it| straight && stored.iter().all(|(address, _)| !address.reads(it)));
        counters
    }
}
