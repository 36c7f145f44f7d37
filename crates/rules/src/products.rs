//! Runs a band's products in the register-tiled kernel.
//!
//! A product that is alone in its group, on a domain of full depth, fills each tile. Otherwise,
//! as in a factorization or a triangular product, each tile is split at run time, and the kernel
//! gets the boxes in which nothing else interferes.

use crate::groups::Group;
use crate::panels::has_stages;
use crate::planner::Planner;
use crate::{Axis, Grain, Order, Plan, Split};
use parac_analysis::band::Row;
use parac_analysis::cost::SHORT_LOOP;
use parac_analysis::dependence::Dependence;
use parac_analysis::model::{Nest, StmtId};
use parac_analysis::product::{Product, stored_addresses};
use parac_analysis::varying::{Layout, Varying};
use parac_ir::{StmtKind, VarId, Walk};
use parac_isl::{Dim, Set};
use std::collections::BTreeSet;

impl Planner<'_> {
    /// A loop in order around a whole product, whose kernel gains more than skewed tiles would.
    pub fn rounds_of_products(&mut self, group: &Group, band: &[Row]) -> Option<Plan> {
        let (main, row) = (group.heaviest(), band.first()?);
        let is_worth_a_try = group.statements.len() > 1
            && group.free_counters(main).len() > 3
            && group.may_be_product(main)
            && !band
                .iter()
                .any(|it| it.counter(group.model, main).is_some() && group.is_parallel(it));
        let body = is_worth_a_try.then(|| self.group(&group.inside(row)))?;
        body.products().contains(&main).then(|| Plan::one_by_one(row.clone(), body))
    }

    pub fn products(&mut self, group: &Group, band: &[Row]) -> Option<Plan> {
        let main = group.heaviest();
        // The kernel computes in lanes that hold no instance, which could raise flags.
        (group.may_be_product(main) && !self.options.exact_float_flags).then_some(())?;
        let depth = group.depth_counters(main);
        let mut sides = group.free_counters(main);
        sides.retain(|counter| !depth.contains(counter));
        let pairs = orientations(group, main, &sides);
        let product =
            pairs.into_iter().find_map(|pair| self.recognize(group, main, pair, &depth))?;

        let along = |counter| {
            band.iter().find(|row| row.counter(group.model, main) == Some(counter)).cloned()
        };
        let (rows, columns) = (along(product.row)?, along(product.column)?);
        sides.retain(|&counter| counter != product.row && counter != product.column);
        let batch: Vec<_> = sides.into_iter().map(along).collect::<Option<_>>()?;
        batch.iter().all(|row| group.is_parallel(row)).then_some(())?;

        let alone = group.statements.len() == 1
            && hazards(group, std::slice::from_ref(&product)).is_empty()
            && holes(group, &product).is_empty();
        let kernel = match &depth[..] {
            _ if alone => Plan::Product(product.into()),
            &[counter] => match along(counter) {
                Some(deep) => {
                    self.split(group, band, [rows.clone(), columns.clone(), deep], &batch)
                }
                None => self.table(group, band, product).filter(|_| batch.is_empty())?,
            },
            _ => return None,
        };
        let body = batch.iter().rev().fold(kernel, |body, row| Plan::one_by_one(row.clone(), body));

        let sides = [(rows, Grain::ProductRows), (columns, Grain::ProductColumns)];
        let cut = batch.into_iter().map(|row| (row, Grain::Any)).chain(sides);
        let mut axes: Vec<_> =
            cut.map(|(row, grain)| Axis { order: self.order(group, &row), row, grain }).collect();
        if self.in_task || axes.iter().any(|axis| axis.order != Order::InOrder) {
            return Some(Plan::tiles(axes, body));
        }
        let panels = match &body {
            Plan::Split(split) if has_stages(group, &split.sides) => Some(split.sides[2].clone()),
            _ => None,
        };
        let order = if panels.is_some() { Order::Parallel } else { Order::Wavefront };
        axes.iter_mut().for_each(|axis| axis.order = order);
        let tiles = Plan::tiles(axes, body);
        Some(match panels {
            Some(row) => {
                Plan::tiles(vec![Axis { row, order: Order::InOrder, grain: Grain::Panel }], tiles)
            }
            None => tiles,
        })
    }

    fn split(&mut self, group: &Group, band: &[Row], sides: [Row; 3], batch: &[Row]) -> Plan {
        let group = batch.iter().fold(group.clone(), |group, row| group.inside(row));
        let products: Vec<_> = (group.statements.iter())
            .filter_map(|&id| {
                let [row, column, depth] =
                    sides.each_ref().map(|side| side.counter(group.model, id));
                let counters = [row?, column?, depth?];
                let all = BTreeSet::from(counters) == group.free_counters(id).into_iter().collect();
                (all && group.depth_counters(id) == [depth?]).then_some(())?;
                self.recognize(&group, id, [row?, column?], &[depth?])
            })
            .collect();
        let hazards = hazards(&group, &products);
        let holes = products.iter().map(|it| (it.statement, holes(&group, it))).collect();
        let others =
            group.statements.iter().filter(|&&id| products.iter().all(|it| it.statement != id));
        let mut regular: Vec<_> =
            others.map(|&id| self.points(&group.only(vec![id]), &[])).collect();
        regular.extend(products.into_iter().map(|product| Plan::Product(product.into())));
        let (regular, rest) = (Plan::sequence(regular), self.points(&group, band));
        Plan::Split(Split { sides, hazards, holes, regular, rest }.into())
    }

    fn recognize(
        &mut self,
        group: &Group,
        id: StmtId,
        pair: [VarId; 2],
        depth: &[VarId],
    ) -> Option<Product> {
        let (model, nest) = (group.model, &group.model[id].nest);
        let trips = |counter: &VarId| nest.levels.iter().find(|it| it.counter == *counter)?.trips;
        let long = |counters: &[VarId]| {
            let total =
                counters.iter().map(trips).try_fold(1i64, |all, it| Some(all.saturating_mul(it?)));
            total.is_none_or(|total| total > SHORT_LOOP)
        };
        (long(&pair[..1]) && long(&pair[1..]) && (depth.is_empty() || long(depth))).then_some(())?;
        (is_solid(nest, pair, depth) && !model.reduces(id) && !model.has_own_arrays(id))
            .then_some(())?;
        let product = Product::recognize(model, &mut self.symbols, id, pair, depth)?;
        // Within one instance, nothing else may see an accumulator while it is in a register.
        let body = &model[id].body;
        let mut stores = 0;
        body.each_stmt(&mut |it| stores += usize::from(matches!(it.kind, StmtKind::Store { .. })));
        let stores_last = stores == 1
            && stored_addresses(&body[..body.len() - 1]).is_empty()
            && body.last().is_some_and(|it| it.blocks().iter().all(|block| block.len() <= 1));
        let accesses = model.accesses_by(id);
        let apart = accesses.clone().filter(|it| it.is_write()).all(|write| {
            accesses.clone().all(|it| it.array != write.array || it.address == write.address)
                || model.is_alone_at(id, &write.address, depth)
        });
        (depth.is_empty() || stores_last || apart).then_some(product)
    }
}

/// Whether the rows, the columns, the columns of each row and each depth are all ranges.
fn is_solid(nest: &Nest, [row, column]: [VarId; 2], depth: &[VarId]) -> bool {
    let without = |counters: &[VarId]| {
        nest.domain.exists(|dim| matches!(dim, Dim::Var(it) if counters.contains(&it)))
    };
    nest.domain.is_convex()
        || depth.iter().all(|&it| nest.domain.is_range_of(it))
            && without(depth).is_range_of(column)
            && without(&[depth, &[column]].concat()).is_range_of(row)
            && without(&[depth, &[row]].concat()).is_range_of(column)
            && nest.levels.iter().all(|it| it.step == 1)
}

/// The pairs of a row and a column counter, best first: columns that are stored side by side.
fn orientations(group: &Group, id: StmtId, counters: &[VarId]) -> Vec<[VarId; 2]> {
    let scattered = |column| {
        let lanes = Varying::new(&[], column, 1, BTreeSet::new());
        let stored = stored_addresses(&group.model[id].body).into_iter();
        stored
            .filter(|(address, ty)| lanes.layout(address, ty.bytes()) == Layout::Scattered)
            .count()
    };
    let columns = counters.iter().rev();
    let mut pairs: Vec<_> =
        columns.flat_map(|&column| counters.iter().rev().map(move |&row| [row, column])).collect();
    pairs.retain(|[row, column]| row != column);
    pairs.sort_by_key(|[_, column]| scattered(*column));
    pairs
}

/// The dependences that the kernel, or running the statements one after the other, could break.
fn hazards(group: &Group, products: &[Product]) -> Vec<Dependence> {
    let hazard = |dependence: &Dependence| {
        let product = products.iter().find(|it| it.statement == dependence.from);
        let [first, second] = dependence.accesses.map(|at| &group.model.accesses[at].address);
        match product {
            _ if dependence.from != dependence.to => Some(dependence.clone()),
            None => None,
            Some(product) if first == second && product.accumulators.contains(first) => {
                let tied = |counter| {
                    Row::of_counter(&[dependence.from], counter).ties(group.model, dependence)
                };
                dependence
                    .restricted(&Set::all().minus(&tied(product.row).and(&tied(product.column))))
            }
            Some(_) => Some(dependence.clone()),
        }
    };
    group.dependences.iter().filter_map(hazard).collect()
}

/// The points that the domain lacks of being its outline times a range on each depth counter:
///
/// ```text
/// { (r, c, d) : some depth has (r, c), some (r, c) has each d_i, and (r, c, d) is no instance }
/// ```
fn holes(group: &Group, product: &Product) -> Set {
    let domain = &group.model[product.statement].nest.domain;
    let depth: Vec<_> = product.depth.iter().map(|it| Dim::Var(it.counter)).collect();
    let is_side = |dim| dim == Dim::Var(product.row) || dim == Dim::Var(product.column);
    let range =
        |&own: &Dim| domain.exists(|dim| is_side(dim) || (dim != own && depth.contains(&dim)));
    let outline = domain.exists(|dim| depth.contains(&dim));
    depth.iter().map(range).fold(outline, |all, range| all.and(&range)).minus(domain).simplified()
}
