//! Separates the small serial part of a loop body from its heavy remainder.
//!
//! ```text
//! for i:                               for i:
//!   seed = next(seed)                    seed = next(seed);  drawn = seed
//!   sum += heavy(seed)         =>        term = heavy(drawn)
//!                                        sum += term
//! ```
//!
//! The values that cross between the parts are *streamed*: they get a copy for
//! each iteration, so that the parts become loops of their own, a chunk at a time. The heavy one
//! can then run in parallel, while the state and the sum keep their order.

use parac_analysis::cost::{self, scalar_cycles};
use parac_analysis::liveness::{Live, live_before};
use parac_analysis::model::declared_inside;
use parac_analysis::poly::array_of;
use parac_analysis::product::{always_evaluated, stored_addresses};
use parac_analysis::reduction::Reduction;
use parac_ir::{
    Block, Expr, ExprKind, Options, Region, Span, Stmt, StmtKind, Symbols, Type, VarId, Walk,
};
use std::collections::BTreeSet;

/// A cheaper expression is not worth a trip through memory.
const LEAST_CYCLES: f64 = 1.2;

/// The region with its parts apart, and the variables to stream, if there are any.
pub(crate) fn separate(region: &Region, options: &Options) -> Option<(Region, BTreeSet<VarId>)> {
    let mut region = region.clone();
    let reductions = Reduction::all_in(&region, options).iter().map(|it| it.var).collect();
    let (span, outputs) = (region.span, region.outputs.clone());
    let mut search = Search {
        symbols: &mut region.symbols,
        span,
        reductions,
        outputs,
        streamed: BTreeSet::new(),
    };
    search.block(&mut region.body, &[]);
    let streamed = search.streamed;
    (!streamed.is_empty()).then_some((region, streamed))
}

struct Search<'a> {
    symbols: &'a mut Symbols,
    span: Span,
    reductions: Live,
    outputs: Vec<VarId>,
    streamed: BTreeSet<VarId>,
}

/// What ties the iterations of one loop together.
struct Shared {
    vars: Live,
    arrays: Vec<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Serial,
    Heavy,
}

/// A statement, and the flag under which it runs.
struct Step {
    part: Part,
    flag: Option<VarId>,
    stmt: Stmt,
}

impl Shared {
    fn is_in<T: Walk + ?Sized>(&self, code: &T) -> bool {
        let is_shared = |address: &Expr| self.arrays.contains(array_of(address));
        !code.vars_read().is_disjoint(&self.vars)
            || code.any_expr(Expr::is_ordered_call)
            || !code.vars_assigned().is_disjoint(&self.vars)
            || code.any_expr(|it| matches!(&it.kind, ExprKind::Load(address) if is_shared(address)))
            || code.any_stmt(
                |it| matches!(&it.kind, StmtKind::Store { address, .. } if is_shared(address)),
            )
    }
}

impl Search<'_> {
    fn block(&mut self, block: &mut Block, counters: &[VarId]) {
        for stmt in block {
            let StmtKind::For(it) = &mut stmt.kind else { continue };
            let counters = [counters, &[it.counter]].concat();
            let shared = self.shared(&it.body, &counters);
            if it.body.iter().any(|inner| cost::is_long_loop(inner) && shared.is_in(inner)) {
                self.block(&mut it.body, &counters);
            } else if !parac_analysis::varying::breaks(&it.body) {
                self.body(&mut it.body, &shared);
            }
        }
    }

    fn shared(&self, body: &[Stmt], counters: &[VarId]) -> Shared {
        let assigned = body.vars_assigned();
        let mut computed = assigned.clone();
        body.each_stmt(&mut |it| {
            computed.retain(|var| !(it.is_loop() && it.defines().contains(var)))
        });
        let collides = |address: &Expr| {
            let looks_up = address.any_expr(|it| matches!(it.kind, ExprKind::Load(_)));
            looks_up
                || !address.vars_read().is_disjoint(&computed)
                || !counters.iter().all(|&it| address.reads(it))
        };
        let is_own = |address: &Expr| matches!(array_of(address).kind, ExprKind::Address(it) if declared_inside(self.symbols, it, self.span));
        let stored =
            stored_addresses(body).into_iter().filter(|it| collides(&it.0) && !is_own(&it.0));
        Shared {
            vars: &(&live_before(body, &Live::new()) & &assigned) - &self.reductions,
            arrays: stored.map(|(address, _)| array_of(&address).clone()).collect(),
        }
    }

    fn body(&mut self, body: &mut Block, shared: &Shared) {
        let mut steps = Vec::new();
        self.steps(body.clone(), None, shared, &mut steps);
        let runs: Vec<Block> =
            steps.chunk_by(|a, b| a.part == b.part).map(|run| self.rebuild(run)).collect();
        let mentions = |var: &VarId| {
            runs.iter().filter(|it| it.reads(*var) || it.vars_assigned().contains(var)).count()
        };
        let new = runs.concat();
        let mut own = &(&new.vars_assigned() - &shared.vars) - &self.reductions;
        // What was assigned under a branch is now read under a second test of its flag.
        let unset = &live_before(&new, &Live::new()) & &own;
        own.retain(|var| mentions(var) > 1);
        if runs.len() > 1 && !self.outputs.iter().any(|it| unset.contains(it)) {
            let zeros = unset
                .iter()
                .map(|&var| Stmt::assign(var, Expr::zero(self.symbols[var].ty)).at(body[0].span));
            *body = zeros.chain(new).collect();
            self.streamed.extend(own);
        }
    }

    fn steps(&mut self, block: Block, flag: Option<VarId>, shared: &Shared, steps: &mut Vec<Step>) {
        for mut stmt in block {
            let span = stmt.span;
            match stmt.kind {
                _ if !shared.is_in(&stmt) => push_heavy(steps, flag, stmt),
                StmtKind::If { condition, then, otherwise } if !shared.is_in(&condition) => {
                    let mut test = condition;
                    let arms =
                        if otherwise.is_empty() { vec![then] } else { vec![then, otherwise] };
                    for arm in arms {
                        let own = self.symbols.temporary("taken", Type::I32);
                        let value = is_set(flag).and(test).cast(Type::I32);
                        push_heavy(steps, None, Stmt::assign(own, value).at(span));
                        self.steps(arm, Some(own), shared, steps);
                        test = !is_set(Some(own));
                    }
                }
                _ => {
                    for stmt in self.cut_out_heavy(&mut stmt, shared).into_iter().chain([stmt]) {
                        match shared.is_in(&stmt) {
                            true => steps.push(Step { part: Part::Serial, flag, stmt }),
                            false => push_heavy(steps, flag, stmt),
                        }
                    }
                }
            }
        }
    }

    /// Gives the statements that compute parts of this one just before it: copies of the state that
    /// it only reads, and then whatever is costly and needs nothing else that is shared.
    fn cut_out_heavy(&mut self, stmt: &mut Stmt, shared: &Shared) -> Block {
        let (mut before, span) = (Vec::new(), stmt.span);
        let mut state = &(&stmt.vars_read() & &shared.vars) - &stmt.vars_assigned();
        // A copy of a pointer would outlast a `realloc`.
        state.retain(|var| self.symbols[*var].ty != Type::PTR);
        for var in state {
            let copy = self.symbols.temporary("state", self.symbols[var].ty);
            before.push(Stmt::assign(copy, self.symbols.read(var)).at(span));
            stmt.substitute(var, &self.symbols.read(copy));
        }
        let always: Vec<Expr> =
            always_evaluated(std::slice::from_ref(stmt)).into_iter().cloned().collect();
        let mut cut: Vec<(Expr, VarId)> = Vec::new();
        if shared.is_in(stmt) && stmt.blocks().is_empty() {
            stmt.replace(&mut |expr| {
                let number = expr.ty.scalar.is_float() || expr.ty.scalar.is_integer();
                let heavy =
                    scalar_cycles(&[StmtKind::Evaluate(expr.clone()).into()]) >= LEAST_CYCLES;
                (number && heavy && always.contains(expr) && !shared.is_in(expr)).then_some(())?;
                if !cut.iter().any(|(known, _)| known == expr) {
                    cut.push((expr.clone(), self.symbols.temporary("term", expr.ty)));
                }
                cut.iter().find(|(known, _)| known == expr).map(|it| self.symbols.read(it.1))
            });
        }
        before.extend(cut.into_iter().map(|(value, var)| Stmt::assign(var, value).at(span)));
        before
    }

    fn rebuild(&self, run: &[Step]) -> Block {
        let flagged = run.chunk_by(|a, b| a.flag == b.flag).flat_map(|steps| {
            let block: Block = steps.iter().map(|it| it.stmt.clone()).collect();
            match steps[0].flag {
                None => block,
                flag => vec![Stmt::when(is_set(flag), block).at(steps[0].stmt.span)],
            }
        });
        flagged.collect()
    }
}

fn is_set(flag: Option<VarId>) -> Expr {
    flag.map_or(Expr::truth(true), |var| Expr::var(var, Type::I32).cast(Type::BOOL))
}

/// Plain arithmetic joins the heavy run before, if the serial steps between do not concern it.
fn push_heavy(steps: &mut Vec<Step>, flag: Option<VarId>, stmt: Stmt) {
    let (reads, sets) = (stmt.vars_read(), stmt.vars_assigned());
    let arithmetic = matches!(stmt.kind, StmtKind::Assign(..))
        && !stmt.any_expr(|it| matches!(it.kind, ExprKind::Load(_) | ExprKind::Call(..)));
    let passes = |step: &&Step| {
        let (other_reads, other_sets) = (step.stmt.vars_read(), step.stmt.vars_assigned());
        let apart =
            reads.is_disjoint(&other_sets) && sets.is_disjoint(&(&other_reads | &other_sets));
        arithmetic && step.part == Part::Serial && apart
    };
    let at = steps.len() - steps.iter().rev().take_while(passes).count();
    steps.insert(at, Step { part: Part::Heavy, flag, stmt });
}
