//! The guard: it computes the parameters and tests every assumption of the model. It neither
//! overflows nor faults: what the program might not load, it probes first.

mod inspection;
mod overlap;
mod probes;
mod shadows;
mod speculation;

pub(crate) use inspection::widen;
pub use overlap::Contenders;
pub(crate) use overlap::name_row;

use crate::bounds::Range;
use crate::lowering::Lowering;
use parac_analysis::model::{Parameter, RangeCheck};
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Obstacle, Region, Stmt, StmtKind, Walk};
use parac_isl::Set;

pub(crate) fn value_of(parameter: &Parameter) -> Expr {
    let value = parameter.value.clone();
    match &parameter.when {
        Some(when) => when.to_expr().select(value.clone(), Expr::zero(value.ty)),
        None => value,
    }
}

/// Whether all the loads of a value are from readable memory. Inner ones are tested first.
fn can_load(value: &Expr) -> Expr {
    let inner = value.operands().into_iter().map(can_load).fold(Expr::truth(true), Expr::and);
    match &value.kind {
        ExprKind::StableLoad(address) => {
            let end = (**address).clone().offset(Expr::long(value.ty.bytes()));
            inner.and((**address).clone().readable_up_to(end))
        }
        _ => inner,
    }
}

pub(crate) fn require(condition: Expr) -> Stmt {
    StmtKind::Require(condition).into()
}

impl Lowering<'_> {
    pub fn guard(&mut self, region: &Region) -> Result<Block, Obstacle> {
        let model = self.model;
        let mut block = Vec::new();
        for parameter in &model.parameters {
            if parameter.doubtful {
                let needed = parameter.when.as_ref().map_or(Expr::truth(true), Set::to_expr);
                block.push(require((!needed).or(can_load(&parameter.value))));
            }
            block.push(Stmt::assign(parameter.var, value_of(parameter)));
            if let Some((least, greatest)) = parameter.limits {
                let value = Expr::index(parameter.var);
                block.push(require(
                    Expr::long(least)
                        .at_most(value.clone())
                        .and(value.at_most(Expr::long(greatest))),
                ));
            }
        }
        let mut allowed = model.known.clone();
        for violation in &model.violations {
            if violation.meets(&allowed) {
                block.push(require(!violation.given(&model.known).to_expr()));
                let rest = allowed.minus(violation).simplified();
                if !self.has_work_at(&rest) {
                    let what =
                        "a subscript that leaves its row, or a counter that wraps around".into();
                    let unplaced = Obstacle::Unmodelled { what, line: region.span.line };
                    return Err(model.mixed_sizes().unwrap_or(unplaced));
                }
                if rest.is_convex() {
                    allowed = rest;
                }
            }
        }
        for check in &model.range_checks {
            let test = self.range_check(check);
            if !block.contains(&test) {
                block.push(test);
            }
        }
        Contenders::of(model, region).check_extents(model, region)?;
        block.extend(self.distinct_starts());
        block.extend(self.overlap_test(region));
        Ok(block)
    }

    /// Whether the parameters may have these values while the busiest statements touch memory. A
    /// subscript that always leaves its row allows only sizes at which there is no row.
    fn has_work_at(&self, values: &Set) -> bool {
        let model = self.model;
        self.dominant(model.ids()).into_iter().any(|id| {
            let accesses = model.accesses_by(id).map(|it| &it.nest);
            let nests = Vec::from_iter(accesses.chain([&model[id].nest]));
            let depth = nests.iter().map(|it| it.levels.len()).max();
            nests.iter().any(|it| Some(it.levels.len()) == depth && it.domain.meets(values))
        })
    }

    /// Interval arithmetic over the bounding box of the counters.
    fn range_check(&mut self, check: &RangeCheck) -> Stmt {
        let mut inhabited = Expr::truth(true);
        let (mut least, mut greatest) = (Expr::long(0), Expr::long(0));
        for (monomial, coefficient) in check.value.terms() {
            let mut corners = vec![Expr::long(coefficient)];
            for atom in monomial {
                let ends = match check.counters.iter().find(|&&counter| atom.reads(counter)) {
                    Some(&counter) => {
                        let range = Range::of_counter(&check.domain, counter, &check.counters);
                        inhabited = range.inhabited;
                        vec![range.least, range.greatest]
                    }
                    None => vec![atom.clone()],
                };
                let products = corners
                    .iter()
                    .flat_map(|it| ends.iter().map(|end| it.clone().saturating_mul(end.clone())));
                corners = products.collect();
            }
            least = least + corners.iter().cloned().reduce(Expr::least).expect("a corner");
            greatest = greatest + corners.into_iter().reduce(Expr::greatest).expect("a corner");
        }
        let limit = i128::from(BinaryOp::SATURATED / 2);
        let [low, high] = <[_; 2]>::from(check.scalar.range())
            .map(|it| Expr::long(it.clamp(-limit, limit) as i64));
        require((!inhabited).or(low.at_most(least).and(greatest.at_most(high))))
    }
}
