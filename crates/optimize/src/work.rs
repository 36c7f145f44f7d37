//! The amount of work, as an expression, and whether it is enough.

use crate::bounds::Range;
use crate::lowering::{Lowering, Scope};
use parac_analysis::cost;
use parac_analysis::model::{Statement, StmtId};
use parac_ir::{BinaryOp, ExprKind, StmtKind, Type, UnaryOp};
use parac_ir::{Expr, MachineFact, Obstacle, Region, VarId, Walk};
use parac_isl::Set;
use parac_rules::{Pace, Plan, cycles_per_instance, fewest_threads};

/// Below this many cycles of the original code, entering tiles costs more than it gains.
const LEAST_PER_ENTRY: i64 = 2000;
/// The same for one plain loop, whose guard is a few comparisons.
const LEAST_PER_BARE_ENTRY: i64 = 600;
/// The same for the next trips of a search, whose guard probes all that they may read.
const LEAST_AHEAD: i64 = 100_000;
/// A list or a tree may be tiny, so a walk through one counts for no more cycles than this.
const SHORT_WALK: f64 = 64.0;
/// What stands for a size that cannot be loaded without a probe.
const USUAL_SIZE: i64 = 64;
/// Fractions of a cycle are counted in these parts.
const PARTS: f64 = 16.0;

impl Lowering<'_> {
    /// About how many cycles a plan takes of one thread.
    pub fn planned_cycles(&self, plan: &Plan, scope: &Scope) -> Expr {
        let cycles = |id: StmtId| {
            self.cycles(id, &scope.domains[id.0], &[], cycles_per_instance(self.model, plan, id))
        };
        self.dominant(plan.statements())
            .into_iter()
            .map(cycles)
            .fold(Expr::long(0), |sum, it| sum + it)
    }

    /// The same for the original code of the whole region.
    pub fn serial_cycles(&self) -> Expr {
        let cycles =
            |id: StmtId| self.cycles(id, &Set::all(), &[], cost::statement_cycles(&self.model[id]));
        self.dominant(self.model.ids())
            .into_iter()
            .map(cycles)
            .fold(Expr::long(0), |sum, it| sum + it)
    }

    /// The few statements that usually have the most instances.
    pub fn dominant(&self, mut statements: Vec<StmtId>) -> Vec<StmtId> {
        let weight = |id: StmtId| {
            cost::instances(&self.model[id].nest.levels) * cost::statement_cycles(&self.model[id])
        };
        statements.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        let most = statements.first().map_or(0.0, |&id| weight(id));
        statements.retain(|&id| weight(id) * 16.0 >= most);
        statements.truncate(4);
        statements
    }

    /// The volume of the statement's bounding box, less the `outer` counters, times its cycles.
    fn cycles(&self, id: StmtId, domain: &Set, outer: &[VarId], per_instance: f64) -> Expr {
        let statement = &self.model[id];
        let (nest, counters) = (&statement.busiest, statement.busiest.counters());
        let per_point =
            per_instance / cost::instances(&nest.levels[statement.nest.levels.len()..]).max(1.0);
        let domain = nest.domain.and(domain);
        let extents = nest.levels.iter().filter(|it| !outer.contains(&it.counter)).map(|level| {
            let range = Range::of_counter(&domain, level.counter, &counters);
            (range.end() - range.least).greatest(Expr::long(0)).ceil_div(Expr::long(level.step))
        });
        let parts =
            extents.fold(Expr::long((per_point * PARTS).ceil() as i64), Expr::saturating_mul);
        parts.floor_div(Expr::long(PARTS as i64))
    }

    /// The test at the call site, on the region's inputs.
    pub fn worthwhile(&self, region: &Region, plan: &Plan) -> Result<Expr, Obstacle> {
        if self.options.force {
            return Ok(Expr::truth(true));
        }
        let per_entry = self.dominant(self.model.ids()).into_iter().map(|id| {
            let Statement { nest, busiest, .. } = &self.model[id];
            let mut cycles = cost::statement_cycles(&self.model[id]);
            if self.model.has_chosen_pointers() {
                let points = cost::instances(&busiest.levels[nest.levels.len()..]);
                cycles = cycles.min(SHORT_WALK * points);
            }
            self.cycles(id, &Set::all(), &self.counters_around_tiles(plan, id), cycles)
        });
        let per_entry = per_entry.fold(Expr::long(0), |sum, it| sum + it);
        let test = self.at_call_site(match region.search_test() {
            // One thread would only do some trips twice.
            Some(_) => Expr::long(LEAST_AHEAD)
                .at_most(per_entry)
                .and(Expr::long(1).below(Expr::machine(MachineFact::Threads))),
            None => Expr::long(self.least_per_entry(plan))
                .at_most(per_entry)
                .and(self.has_threads_for(plan)),
        });
        if test.as_int() == Some(0) { Err(Obstacle::TooLittleWork) } else { Ok(test) }
    }

    fn least_per_entry(&self, plan: &Plan) -> i64 {
        let is_bare = matches!(self.model.statements[..], [_])
            && self.model.array_ids().all(|it| self.model.indirections(it) == 0)
            && self.model.reductions.is_empty()
            && self.model.inspections.is_empty()
            && plan.kernels().is_empty();
        if is_bare && self.model[StmtId(0)].busiest.levels.len() == 1 {
            LEAST_PER_BARE_ENTRY
        } else {
            LEAST_PER_ENTRY
        }
    }

    /// Whether a plan that gains by its threads alone would get them.
    fn has_threads_for(&self, plan: &Plan) -> Expr {
        match fewest_threads(self.model, plan) {
            // Where sums are reordered, the machine must not decide which code runs.
            threads if threads == 1 || self.options.may_reassociate => Expr::truth(true),
            threads => self
                .pays_for_threads(self.serial_cycles())
                .and(Expr::long(threads).at_most(Expr::machine(MachineFact::Threads))),
        }
    }

    /// Starting the workers takes long, so it waits until the program has had enough work. Work
    /// that cannot be counted ahead may be any amount, unless it must also pay for a trial's memory.
    pub fn pays_for_threads(&self, cycles: Expr) -> Expr {
        let is_open = |it: &Statement| {
            it.body.any_stmt(|it| matches!(it.kind, StmtKind::Loop(_)))
                || it.body.any_expr(Expr::is_pure_call)
        };
        let is_open = self.model.trial.is_none() && self.model.statements.iter().any(is_open);
        let cycles = if is_open { Expr::long(BinaryOp::SATURATED) } else { cycles };
        match self.options.force {
            true => Expr::truth(true),
            false => Expr::new(Type::BOOL, ExprKind::Unary(UnaryOp::PaysForThreads, cycles.into())),
        }
    }

    /// Says of the region's inputs what a test says of its parameters.
    pub fn at_call_site(&self, mut test: Expr) -> Expr {
        for parameter in self.model.parameters.iter().rev() {
            let mut value = crate::guard::value_of(parameter);
            if let Some((least, greatest)) = parameter.limits {
                value = value.greatest(Expr::long(least)).least(Expr::long(greatest));
            }
            let behind_doubt =
                self.model.parameters.iter().any(|it| it.doubtful && parameter.value.reads(it.var));
            if parameter.doubtful || behind_doubt {
                value = Expr::int(value.ty, USUAL_SIZE);
            }
            test.substitute(parameter.var, &value);
        }
        test
    }

    fn counters_around_tiles(&self, plan: &Plan, id: StmtId) -> Vec<VarId> {
        let has_tiles = |plan: &&Plan| {
            plan.any(&|it| matches!(it, Plan::Tiles(_)) && it.statements().contains(&id))
        };
        let around = plan.all().into_iter().filter(has_tiles).filter_map(|it| match it {
            Plan::Loop { row, pace: Pace::OneByOne, .. } => row.counter(self.model, id),
            _ => None,
        });
        around.collect()
    }
}
