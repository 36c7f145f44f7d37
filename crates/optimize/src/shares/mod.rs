//! A plan in a program for ranks. The guard runs once, on the host, and each stage that ranks can
//! share is lowered as usual, for a box whose bounds are variables.
//!
//! ```text
//! guard                    guard
//! plan            =>       spread steps, rows:
//!                            footprint: what the box reads and writes
//!                            body: the rank's own scratch memory; the plan within the box
//! ```

mod chunks;

use crate::lowering::{Lowering, Scope};
use parac_analysis::band::Row;
use parac_analysis::model::StmtId;
use parac_distribute::{Division, Stage};
use parac_ir::spread::{Distribution, Hindrance, Partial, Share, Spread};
use parac_ir::{Block, Expr, Obstacle, Region, Scalar, Stmt, StmtKind, Technique, Walk};
use parac_rules::{Grain, Plan, Schedule};

/// With fewer cycles than this, no rank is worth a message.
const LEAST_SPREAD: i64 = 20_000;

/// A shorter serial loop reads so little that it may as well fetch it.
const LEAST_TOTAL: i64 = 100_000;

const BY_STEPS: &str = "ranks cannot share several of its steps, so they share the loops inside";

/// Whether the host would keep a time loop whose sweeps ranks could share one by one.
fn hoards_sweeps(region: &Region, stage: &Stage) -> bool {
    let Some(Err(hindrance)) = &stage.division else { return false };
    let is_in_time = |plan: &Plan| matches!(plan, Plan::Tiles(it) if it.axes[0].grain == Grain::Time && plan.kernels().is_empty());
    (*hindrance == Hindrance::Dependences || region.stretch.is_some())
        && stage.parts.iter().any(|it| it.any(&is_in_time))
}

/// A share takes each pointer that it loads for one of the host's.
fn shares_addresses(stmt: &Stmt) -> bool {
    let stores_one = |it: &Stmt| matches!(&it.kind, StmtKind::Store { value, .. } if value.ty.scalar == Scalar::Ptr);
    matches!(&stmt.kind, StmtKind::Spread(it) if it.body.any_stmt(stores_one))
}

impl Lowering<'_> {
    /// The region's work. `layout` is the code that has given the host its scratch arrays.
    pub fn work(
        &mut self,
        region: &Region,
        schedule: &Schedule,
        layout: &[Stmt],
    ) -> Result<Block, Obstacle> {
        let whole = Scope::whole(self.model);
        if !self.options.ranks {
            return Ok(self.plan(&schedule.plan, &whole));
        }
        let mut stages = parac_distribute::stages(schedule);
        if stages.iter().any(|it| hoards_sweeps(region, it)) {
            return Err(Obstacle::Build(BY_STEPS.into()));
        }
        if region.search_test().is_some() {
            stages.iter_mut().for_each(|it| it.division = Some(Err(Hindrance::MayBeUndone)));
        }
        let mut block = Vec::new();
        for stage in &stages {
            if let ([part], None) = (&stage.parts[..], region.search_test())
                && (!matches!(stage.division, Some(Ok(_)))
                    || parac_distribute::has_heavy_terms(schedule, &stage.parts))
                && let Some(chunks) = self.chunked_shares(schedule, part, layout)
            {
                block.extend(chunks);
                continue;
            }
            let outcome = stage.division.as_ref().map(|it| match it {
                Ok(division) => division.summary(),
                Err(hindrance) => Distribution::Host(hindrance.clone()),
            });
            outcome.into_iter().for_each(|it| self.note(&stage.statements(), Technique::Ranks(it)));
            block.extend(match &stage.division {
                Some(Ok(division)) => {
                    let work = |this: &mut Self, scope: &Scope| this.parts(&stage.parts, scope);
                    self.spread(&stage.parts, division, &whole, layout, work)
                }
                _ => self.parts(&stage.parts, &whole),
            });
        }
        if block.any_stmt(shares_addresses) {
            return Err(Obstacle::Internal("a share keeps its rank's addresses in memory".into()));
        }
        Ok(block)
    }

    /// The test at the call site. Ranks may pay where the host's threads would not.
    pub fn or_worth_spreading(
        &self,
        worthwhile: Expr,
        schedule: &Schedule,
        body: &[Stmt],
    ) -> Result<Expr, Obstacle> {
        let takes = |least| self.at_call_site(Expr::long(least).at_most(self.serial_cycles()));
        let spreads = body.any_stmt(|it| matches!(it.kind, StmtKind::Spread(_)));
        match (spreads, schedule.keeps_order()) {
            (false, true) => Err(schedule.obstacle()),
            (true, true) if !self.options.force => Ok(takes(LEAST_TOTAL)),
            (true, _) => Ok(worthwhile.or(takes(LEAST_SPREAD))),
            (false, false) => Ok(worthwhile),
        }
    }

    fn parts(&mut self, parts: &[&Plan], scope: &Scope) -> Block {
        parts.iter().flat_map(|part| self.plan(part, scope)).collect()
    }

    /// `work` lowers the parts within one share.
    fn spread(
        &mut self,
        parts: &[&Plan],
        division: &Division,
        whole: &Scope,
        layout: &[Stmt],
        work: impl FnOnce(&mut Self, &Scope) -> Block,
    ) -> Block {
        let model = self.model;
        let share = Share { steps: self.interval(), rows: self.interval() };
        let footprint =
            division.footprints(&share).iter().flat_map(|it| self.reaches(it)).collect();
        let body = self.share(division, &share, layout, work);

        let range = |row: &Row, statements: &[StmtId]| self.row_range(row, statements, whole);
        let steps = division.steps.as_ref().map(|it| range(it, &division.statements));
        let steps = steps.unwrap_or((Expr::long(0), Expr::long(1)));
        let rows = range(&division.rows, &division.statements);
        let busy = range(&division.rows, &[division.heaviest]);
        let cycles = parts.iter().map(|it| self.planned_cycles(it, whole));
        let cycles = cycles.fold(Expr::long(0), |sum, it| sum + it);

        let (mut before, mut merge, mut after) = (Vec::new(), Vec::new(), Vec::new());
        let (mut partials, assigned) = (Vec::new(), body.vars_assigned());
        for it in model.reductions.iter().filter(|it| assigned.contains(&it.var)) {
            let value = self.symbols.read(it.var);
            let part = self.symbols.temporary("part", value.ty);
            let earlier = self.bind(&mut before, "earlier", value.clone());
            before.push(Stmt::assign(it.var, it.start(value.clone())));
            merge.push(Stmt::assign(it.var, it.merge(value.clone(), self.symbols.read(part))));
            after.push(Stmt::assign(it.var, it.merge(earlier, value)));
            partials.push(Partial { whole: it.var, part });
        }
        let spread = Spread {
            cut: division.cut.clone(),
            share,
            bounds: [steps.0, steps.1, rows.0, rows.1, busy.0, busy.1],
            cycles,
            is_forced: self.options.force,
            is_steady: division.is_steady(),
            mirror: [self.counter("shift"), self.counter("mask")],
            errno_record: self.errno_record.filter(|&it| body.reads(it)),
            partials,
            footprint,
            body,
            merge,
        };
        let spread = vec![StmtKind::Spread(spread.into()).into()];
        self.gathering([before, spread, after].concat(), whole)
    }

    /// What a rank runs. The host has made all the tests, so they are left out.
    fn share(
        &mut self,
        division: &Division,
        share: &Share,
        layout: &[Stmt],
        work: impl FnOnce(&mut Self, &Scope) -> Block,
    ) -> Block {
        let (model, mut scope) = (self.model, Scope::whole(self.model));
        for &id in &division.statements {
            scope.domains[id.0] = scope.domains[id.0].and(&division.body(id, share));
        }
        scope.untiled = scope.domains.clone();
        let hosts_needs = std::mem::take(&mut self.arena_needs);
        let mut work = work(self, &scope);
        if division.statements.iter().any(|&id| model.reduces(id)) {
            work = self.with_slots(work);
        }
        let arena = self.reserve_arena();
        self.arena_needs = hosts_needs;

        let shared = model.scratch_arrays().filter(|it| !division.is_private(it.0));
        let shared: Vec<_> = shared.map(|(_, it)| it.base).collect();
        let is_hosts = |stmt: &&Stmt| {
            matches!(stmt.kind, StmtKind::Store { .. })
                || stmt.defines().iter().any(|it| shared.contains(it))
        };
        let own = layout.iter().filter(|it| !is_hosts(it)).cloned().collect();
        let mut body = [own, arena, self.fill_hints(), work].concat();
        body.retain(|it| !matches!(it.kind, StmtKind::Require(_)));
        body
    }
}
