//! The search of a function for runs of statements that gain from a schedule.

use super::{StatementSchedule, Step, independent};
use parac_analysis::liveness::{Live, each_live_after, live_before};
use parac_analysis::origins::Origins;
use parac_analysis::statements::{Callees, Estimator, Footprint, Library, Lowered, is_harmless};
use parac_ir::outline::{Mobility, Operation, SourceStatement};
use parac_ir::{Block, Callee, Expr, ExprKind, Function, Origin, Span, Stmt, StmtKind, Storage};
use parac_ir::{Checks, Symbols, Unit, Walk};
use std::collections::BTreeSet;

/// A set of steps is the bits of one word.
const MOST_STEPS: usize = 63;
/// The bytes of the arrays and structs that the statements of one schedule declare inside.
const MOST_LOCAL_BYTES: i64 = 256 << 10;
/// The share of a statement's work that its checks may take, for others to count as beside it.
const EARLY: f64 = 0.25;

/// A unit, and what the rules for loops have made of it.
pub struct Survey<'a, 'u> {
    /// With its calls to the library known.
    pub unit: &'a Unit,
    /// A statement may end the program only where these have their failures cut off.
    pub callees: Callees<'a>,
    pub origins: &'a Origins<'u>,
    pub has_threads: &'a dyn Fn(&Function, Span) -> bool,
    /// The loops that are rewritten. A schedule neither holds one nor lies in one.
    pub rewritten: &'a [Span],
}

struct Search<'s, 'a, 'u> {
    survey: &'s Survey<'a, 'u>,
    function: &'a Function,
    lowered: Lowered<'a>,
    /// The same with its own failures cut off.
    passing: Lowered<'a>,
    symbols: Symbols,
    found: Vec<StatementSchedule<'a>>,
}

impl<'a> Survey<'a, '_> {
    /// In the order of the functions.
    pub fn schedules(&self) -> Vec<StatementSchedule<'a>> {
        // gcc moves arithmetic across `fetestexcept`, and would do so differently in a schedule.
        if self.unit.observes_float_flags || self.unit.functions.iter().any(points_to_errno) {
            return Vec::new();
        }
        let of = |function: &'a Function| {
            let is_movable = function.untouchable.is_none() && function.passing.is_some();
            let outline = self.unit.outlines.get(&function.name).filter(|_| is_movable)?;
            let (lowered, symbols) = (Lowered::new(function), function.symbols.clone());
            let passing = Lowered::new(self.callees.named(&function.name)?);
            let mut search =
                Search { survey: self, function, lowered, passing, symbols, found: Vec::new() };
            search.statement(outline);
            Some(search.found)
        };
        self.unit.functions.iter().filter_map(of).flatten().collect()
    }
}

/// Each thread has its own `errno`, and a pointer would lead all of them to the caller's.
fn points_to_errno(function: &Function) -> bool {
    let is_errno = |it: &Expr| matches!(&it.kind, ExprKind::Call(Callee::Function(name), _) if name == "__errno_location");
    let (mut mentions, mut accesses) = (0, 0);
    function.body.each_expr(&mut |expr| {
        mentions += usize::from(is_errno(expr));
        accesses += usize::from(matches!(&expr.kind, ExprKind::Load(it) if is_errno(it)));
    });
    function.body.each_stmt(&mut |stmt| {
        accesses +=
            usize::from(matches!(&stmt.kind, StmtKind::Store { address, .. } if is_errno(address)));
    });
    mentions > accesses
}

/// Whether a region can make each call, those of a failure too.
fn can_be_called(callees: &Callees, block: &[Stmt]) -> bool {
    !block.any_expr(|it| match &it.kind {
        ExprKind::Call(callee @ Callee::Function(name), _) => match callees.named(name) {
            Some(own) => own.passing.is_none() || !own.inlinable,
            None => Library::called_as(callee).is_none() && !Library::is_in_failures(name),
        },
        _ => false,
    })
}

fn encloses(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl<'a> Search<'_, 'a, '_> {
    fn statement(&mut self, statement: &'a SourceStatement) {
        if self.survey.rewritten.iter().any(|it| encloses(*it, statement.span)) {
            return;
        }
        let before = self.found.len();
        let candidates = statement.parts.iter().filter(|it| self.may_be_heavy(it));
        if statement.operation == Operation::Block && candidates.count() > 1 {
            let mut steps: Vec<_> = statement.parts.iter().map(|it| self.step(it)).collect();
            let serial: f64 = steps.iter().flatten().map(|it| it.effort.serial.usual()).sum();
            for step in &mut steps {
                // Its own loops make better use of the cores.
                step.take_if(|it| {
                    it.effort.threaded.usual() > 0.0 && it.effort.whole.usual() > serial
                });
            }
            for run in steps.split(Option::is_none).flat_map(|it| it.chunks(MOST_STEPS)) {
                let schedule = self.schedule(run.iter().flatten().cloned().collect());
                self.found.extend(schedule);
            }
        }
        let taken: Vec<_> = self.found[before..].iter().map(StatementSchedule::span).collect();
        let is_free = |part: &&SourceStatement| !taken.iter().any(|it| encloses(*it, part.span));
        statement.parts.iter().filter(is_free).for_each(|it| self.statement(it));
    }

    fn may_be_heavy(&self, statement: &SourceStatement) -> bool {
        self.lowered.within(statement.span).iter().any(|it| self.survey.callees.may_be_heavy(it))
    }

    /// None for a statement that must stay where it is, and that no other may pass.
    fn step(&mut self, statement: &'a SourceStatement) -> Option<Step<'a>> {
        let Survey { callees, has_threads, rewritten, .. } = self.survey;
        let is_pinned =
            statement.mobility == Mobility::Pinned || self.function.keeps_serial(statement.span);
        (!is_pinned && !rewritten.iter().any(|it| encloses(statement.span, *it))).then_some(())?;
        let block: Block = self.lowered.within(statement.span).into_iter().cloned().collect();
        (parac_ir::verify(&self.symbols, &block).is_ok()
            && !block.any_stmt(|it| self.is_fixed(it)))
        .then_some(())?;
        let (passing, function) = (self.passing(statement), (self.function, &mut self.symbols));
        let effort =
            Estimator::new(callees, has_threads, function, statement.span.start).next(&passing)?;
        let footprint = Footprint::of(callees, self.function, &mut self.symbols, &passing)?;
        (footprint.failures.is_empty() || can_be_called(callees, &block)).then_some(())?;
        Some(Step::new(statement, block, footprint, effort))
    }

    /// What a statement does while other statements may be running.
    fn passing(&self, statement: &SourceStatement) -> Block {
        self.passing.within(statement.span).into_iter().cloned().collect()
    }

    /// Whether only its own text can spell it.
    fn is_fixed(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Assign(var, _) if matches!(self.symbols[*var].origin, Origin::Extent(_)) => {
                true
            }
            StmtKind::Assign(..) | StmtKind::Store { .. } | StmtKind::Evaluate(_) => {
                self.has_open_order(stmt)
            }
            StmtKind::If { .. } | StmtKind::Loop(_) => self.has_open_order(stmt),
            kind => !matches!(kind, StmtKind::Break | StmtKind::Continue),
        }
    }

    /// Whether a call with an effect shares the statement with a load or a call outside itself.
    fn has_open_order(&self, stmt: &Stmt) -> bool {
        let (mut acting, mut all) = (Vec::new(), 0);
        let is_exposed = |it: &Expr| matches!(it.kind, ExprKind::Load(_) | ExprKind::Call(..));
        for expr in stmt.exprs() {
            expr.each_expr(&mut |it| {
                all += usize::from(is_exposed(it));
                match &it.kind {
                    ExprKind::Call(Callee::Math(_), _) => {}
                    ExprKind::Call(Callee::Function(name), _)
                        if self.survey.unit.harmless.contains(name) => {}
                    ExprKind::Call(..) => acting.push(it),
                    _ => {}
                }
            });
        }
        let [call] = acting[..] else { return acting.len() > 1 };
        call.each_expr(&mut |it| all -= usize::from(is_exposed(it)));
        all > 0
    }

    /// Leaves out the statements before the first and after the last that have a partner.
    fn schedule(&mut self, mut steps: Vec<Step<'a>>) -> Option<StatementSchedule<'a>> {
        loop {
            let first = steps.iter().position(Step::is_heavy)?;
            steps.truncate(steps.iter().rposition(Step::is_heavy).filter(|&it| it > first)? + 1);
            steps.drain(..first);
            self.connect(&mut steps)?;
            let paired: BTreeSet<_> = independent::pairs(&steps).into_iter().flatten().collect();
            let (&first, &last) = paired.first().zip(paired.last())?;
            if (first, last + 1) == (0, steps.len()) {
                break;
            }
            steps = steps.drain(first..=last).collect();
        }
        let schedule = StatementSchedule::new(self.function, self.symbols.clone(), steps);
        let pays = schedule.bargains().iter().all(|[lost, beside]| lost.usual() <= beside.usual());
        (pays && has_plain_names(&schedule)).then_some(schedule)
    }

    fn connect(&mut self, steps: &mut [Step]) -> Option<()> {
        let Survey { callees, has_threads, origins, .. } = self.survey;
        let last = *self.lowered.within(steps.last()?.statement.span).last()?;
        let mut live = Live::new();
        each_live_after(&self.function.body, &Live::new(), &mut |stmt, after| {
            if std::ptr::eq(stmt, last) {
                live.clone_from(after);
            }
        });
        for step in steps.iter_mut().rev() {
            step.gives = &step.block.vars_assigned() & &live;
            step.needs = live_before(&step.block, &step.gives);
            live = live_before(&step.block, &live);
        }
        let passing = Vec::from_iter(steps.iter().map(|it| self.passing(it.statement)));
        let (function, start) = ((self.function, &mut self.symbols), steps[0].statement.span.start);
        let mut estimator = Estimator::new(callees, has_threads, function, start);
        for (step, block) in steps.iter_mut().zip(&passing) {
            step.effort = estimator.next(block)?;
        }
        self.find_checks(steps);
        let changed = steps.iter().flat_map(|it| it.block.vars_assigned()).collect();
        let footprints: Vec<_> = steps.iter().map(|it| &it.footprint).collect();
        let conflicts =
            Footprint::conflicts(&footprints, (self.function, &self.symbols), &changed, origins);
        independent::order(steps, &conflicts);
        Some(())
    }

    fn find_checks(&self, steps: &mut [Step]) {
        let callees = &self.survey.callees;
        let Some(first) = steps.iter().position(|it| !it.footprint.failures.is_empty()) else {
            return;
        };
        for step in &mut steps[first..] {
            let block = self.passing(step.statement);
            step.is_harmless = is_harmless(callees, (self.function, step.statement.span), &block);
            let is_early = step.effort.unchecked <= EARLY * step.effort.whole.usual();
            step.checks = match callees.last_check(&Vec::from_iter(&block), &step.footprint) {
                _ if step.footprint.failures.is_empty() => Checks::None,
                Some(offset) if is_early => Checks::EndAt(offset),
                _ => Checks::Throughout,
            };
        }
    }
}

/// Whether all that goes in and out has one name, which holds after the last statement.
fn has_plain_names(schedule: &StatementSchedule) -> bool {
    let (symbols, steps) = (&schedule.symbols, &schedule.steps);
    let mut names = Vec::new();
    for var in &schedule.inputs() | &schedule.outputs() {
        match symbols[var].origin {
            Origin::Declared => names.push(&symbols[var].name),
            Origin::Extent(_) if steps.iter().all(|it| it.statement.introduces().is_empty()) => {}
            _ => return false,
        }
    }
    let mut local_bytes = 0;
    for object in schedule.objects() {
        match (schedule.is_local(object), &symbols[object]) {
            (true, it) => local_bytes += it.size.unwrap_or(i64::MAX).min(MOST_LOCAL_BYTES + 1),
            (false, it) if matches!(it.storage, Storage::File | Storage::Literal) => {}
            (false, it) => names.push(&it.name),
        }
    }
    let is_hidden = |name: &&String| {
        let introduces = |it: &Step| it.statement.introduces().iter().any(|it| it.name == **name);
        let is_outer = |step: &Step| {
            let mut used = step.needs.iter().map(|it| &symbols[*it].name);
            let is_named =
                |it: &Expr| matches!(it.kind, ExprKind::Address(it) if symbols[it].name == **name);
            used.any(|it| it == *name) || step.block.any_expr(is_named)
        };
        let shadows =
            steps.iter().position(introduces).is_some_and(|at| steps[..at].iter().any(is_outer));
        let nested = steps.iter().filter(|it| it.statement.introduces().is_empty());
        shadows
            || nested
                .flat_map(|it| it.statement.all())
                .flat_map(|it| &it.declares)
                .any(|it| it.name == **name)
    };
    local_bytes <= MOST_LOCAL_BYTES
        && BTreeSet::from_iter(&names).len() == names.len()
        && !names.iter().any(is_hidden)
}
