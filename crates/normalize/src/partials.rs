//! Gives each trip of an outer loop its own search for the best value and what goes with it.
//!
//! ```text
//! for i:                        =>    first = best
//!   for j:                            for i:
//!     if x > best:                      b = first; j.1 = 0
//!       best = x                        for j:
//!       at = i * n + j                    j.1 = x > b ? j : j.1
//!                                         b = x > b ? x : b
//!                                       if b > best: best = b; at = i * n + j.1
//! ```
//!
//! A partial search has winners that the whole one has not. So it only records what the other
//! values are computed from, and the merge computes them.

use crate::contest::Contest;
use crate::draft::{Draft, each_stmt_mut, namesake};
use crate::effects::{always_computes, is_repeatable, may_set_errno};
use crate::jumps::holds;
use crate::ranges::Range;
use parac_analysis::liveness::Live;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Options, Stmt, StmtKind, Symbols, Type, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// The trips in a strip.
const STRIP: i64 = 1024;

pub fn split_searches(draft: &mut Draft) {
    cut_into_strips(draft);
    block(&mut draft.body, &mut draft.symbols, draft.options);
}

/// Gives an outer loop to one that does nothing but search.
fn cut_into_strips(draft: &mut Draft) {
    let Draft { options, symbols, body, ranges, .. } = draft;
    for stmt in body {
        let (span, nest) = (stmt.span, [stmt.clone()]);
        let StmtKind::For(it) = &mut stmt.kind else { continue };
        let is_light = it.body.iter().all(|inner| {
            !inner.any_stmt(|it| !matches!(it.kind, StmtKind::Assign(..) | StmtKind::If { .. }))
                && !inner.exprs().into_iter().any(may_set_errno)
        });
        let is_fixed = [&it.from, &it.to].into_iter().all(|bound| {
            is_repeatable(bound) && bound.vars_read().is_disjoint(&nest.vars_assigned())
        });
        let trips = it.to.clone() - it.from.clone();
        let is_long = trips.as_int().is_none_or(|it| it > 4 * STRIP);
        if !(it.step == 1 && is_light && is_fixed && is_long) || searches(&nest, options).is_empty()
        {
            continue;
        }
        let name = symbols[it.counter].name.clone();
        let strip = symbols.temporary(&name, Type::I64);
        let strips = trips.ceil_div(Expr::long(STRIP));
        ranges.insert(strip, Range { low: 0, ..ranges.of(&strips) });
        it.from = it.from.clone() + Expr::index(strip) * Expr::long(STRIP);
        it.to = it.to.clone().least(it.from.clone() + Expr::long(STRIP));
        *stmt = Stmt::counted(strip, Expr::long(0), strips, 1, vec![stmt.clone()]).at(span);
    }
}

fn block(stmts: &mut Block, symbols: &mut Symbols, options: &Options) {
    for mut stmt in std::mem::take(stmts) {
        if let StmtKind::For(it) = &mut stmt.kind
            && !holds(&it.body, &StmtKind::Break)
        {
            for search in searches(&it.body, options) {
                search.split(&mut it.body, symbols, stmts);
            }
        }
        stmt.blocks_mut().into_iter().for_each(|inner| block(inner, symbols, options));
        stmts.push(stmt);
    }
}

struct Search {
    branch: Stmt,
    contest: Contest,
    /// The parts of the branch's other values that change within a trip of the outer loop.
    recorded: BTreeSet<Expr>,
}

/// Those in the inner loops of a loop's body.
fn searches(body: &[Stmt], options: &Options) -> Vec<Search> {
    let mut found: Vec<Search> = Vec::new();
    let varying = body.vars_assigned();
    let mut inner_loops = body.iter().collect::<Vec<_>>();
    while let Some(stmt) = inner_loops.pop() {
        if stmt.is_loop() {
            stmt.each_stmt(&mut |inner| found.extend(Search::of(inner, &varying, options)));
        } else {
            inner_loops.extend(stmt.blocks().into_iter().flatten());
        }
    }
    found.retain(|search| search.owns_its_variables(body));
    found
}

impl Search {
    fn of(stmt: &Stmt, varying: &Live, options: &Options) -> Option<Self> {
        let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return None };
        let contest = Contest::of_branch(condition, then)?;
        let targets = then.vars_assigned();
        let is_plain = otherwise.is_empty()
            && then.len() > 1
            && targets.len() == then.len()
            && then.iter().all(|it| matches!(it.kind, StmtKind::Assign(..)))
            && then.vars_read().is_disjoint(&targets)
            && !may_set_errno(condition)
            && !options.exact_float_flags;
        is_plain.then_some(())?;
        let mut recorded = BTreeSet::new();
        for value in then.iter().flat_map(Stmt::exprs) {
            record(value, &contest.candidate, varying, &mut recorded)?;
        }
        recorded.remove(&contest.candidate);
        Some(Self { branch: stmt.clone(), contest, recorded })
    }

    fn owns_its_variables(&self, body: &[Stmt]) -> bool {
        let targets = self.branch.vars_assigned();
        let mut mentions = 0;
        body.each_expr(&mut |expr| {
            mentions += usize::from(expr.as_var().is_some_and(|var| targets.contains(&var)));
        });
        body.each_stmt(&mut |stmt| {
            mentions += stmt.defines().iter().filter(|var| targets.contains(var)).count();
        });
        mentions == targets.len() + 1
    }

    fn split(self, body: &mut Block, symbols: &mut Symbols, before: &mut Block) {
        let Self { branch, contest, recorded } = self;
        let [first, partial, candidate] = [(); 3].map(|()| namesake(symbols, contest.best));
        let inner = Contest { candidate: symbols.read(candidate), best: partial, ..contest };
        let outer = Contest { candidate: symbols.read(partial), ..contest };
        let mut start = vec![Stmt::assign(partial, symbols.read(first))];
        let mut step = vec![Stmt::assign(candidate, contest.candidate.clone())];
        let mut keep = |value: Expr| {
            let var = symbols.temporary("at_best", value.ty);
            start.push(Stmt::assign(var, Expr::zero(value.ty)));
            step.push(Stmt::assign(var, inner.holds().select(value, symbols.read(var))));
            symbols.read(var)
        };
        let mut wins = outer.holds();
        // Where ties win, a search that found nothing ties with the first value.
        if matches!(contest.op, BinaryOp::Le | BinaryOp::Ge) {
            wins = Expr::zero(Type::I32).below(keep(Expr::int(Type::I32, 1))).and(wins);
        }
        let mut kept: BTreeMap<_, _> =
            recorded.into_iter().map(|part| (part.clone(), keep(part))).collect();
        kept.insert(contest.candidate.clone(), outer.candidate);
        step.push(Stmt::assign(partial, inner.winner()));
        let mut merge = branch.blocks()[0].clone();
        merge.replace(&mut |part| kept.get(part).cloned());

        let placed = |block: Block| block.into_iter().map(|it| it.at(branch.span));
        each_stmt_mut(body, &mut |stmt| {
            if *stmt == branch {
                stmt.kind = Stmt::when(Expr::truth(true), placed(step.clone()).collect()).kind;
            }
        });
        before.push(Stmt::assign(first, contest.holder()).at(branch.span));
        body.splice(..0, placed(start));
        body.push(Stmt::when(wins, merge).at(branch.span));
    }
}

/// Gathers what must be kept to compute a value later. Fails on a load that the search would not
/// have made anyway.
fn record(
    value: &Expr,
    candidate: &Expr,
    varying: &Live,
    parts: &mut BTreeSet<Expr>,
) -> Option<()> {
    if is_repeatable(value) && value.vars_read().is_disjoint(varying) {
        return Some(());
    }
    // A counter is kept as narrow as the user's, so that more lanes fit a vector.
    let is_narrowed = matches!(&value.kind, ExprKind::Cast(inner) if inner.as_var().is_some() && inner.ty.scalar.is_integer() && value.ty.scalar.is_integer());
    if value.as_var().is_some() || is_narrowed || always_computes(candidate, value) {
        parts.insert(value.clone());
        return Some(());
    }
    let is_load = matches!(value.kind, ExprKind::Load(_) | ExprKind::StableLoad(_));
    (!is_load && !may_set_errno(value)).then_some(())?;
    value.operands().into_iter().try_for_each(|it| record(it, candidate, varying, parts))
}
