//! The cycles of a statement and its callees, as a polynomial in the sizes known before it runs.
//!
//! ```text
//! pendulum(2.5, n / 3)      22 * (n / 3)
//! ```

use super::failures::is_failure;
use super::footprint::import;
use super::{Callees, may_enter};
use crate::cost::{self, USUAL_ROUNDS, USUAL_TRIPS};
use crate::liveness::Live;
use crate::stepping::{Stepping, uncast};
use crate::varying::breaks;
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Function, Loop, MathFunction, Span, Stmt};
use parac_ir::{StmtKind, Storage, Symbols, Type, VarId, Walk};
use std::collections::BTreeMap;

/// What a size is taken to be when choices are made before the run.
const USUAL_SIZE: f64 = 65536.0;
const LARGEST_SIZE: i64 = 1 << 38;
const MOST_NODES: usize = 48;
/// The terms of a test at run time.
const MOST_TERMS: usize = 3;

/// For each product of sizes, its cycles.
#[derive(Clone, Debug, Default)]
pub struct Cycles(BTreeMap<Vec<Expr>, f64>);

#[derive(Clone, Debug, Default)]
pub struct Effort {
    pub whole: Cycles,
    pub serial: Cycles,
    /// In loops that have threads of their own.
    pub threaded: Cycles,
    /// The usual cycles until it can no longer fail.
    pub unchecked: f64,
    /// Whether its sizes do not show that each of its loops makes a trip.
    pub has_open_loops: bool,
}

#[derive(Clone, Default)]
struct Known {
    size: Option<Expr>,
    literal: Option<f64>,
    /// Whether no compiler takes it for a constant.
    varies: bool,
}

/// What is known of the variables that one call has set so far.
type Values = BTreeMap<VarId, Known>;

/// How often the code being walked runs.
#[derive(Clone)]
struct Times {
    count: f64,
    sizes: Vec<Expr>,
    is_threaded: bool,
}

/// Walks consecutive statements of one function. Sizes are those before the first of them.
pub struct Estimator<'e, 'a> {
    callees: &'e Callees<'a>,
    has_threads: &'e dyn Fn(&Function, Span) -> bool,
    symbols: &'e mut Symbols,
    start: u32,
    callers: Vec<&'a Function>,
    values: Values,
    effort: Effort,
    /// How many the walk has passed.
    failures: usize,
}

impl Cycles {
    pub fn usual(&self) -> f64 {
        self.0.iter().map(|(sizes, cycles)| cycles * usual_product(sizes)).sum()
    }

    /// The largest terms, each as its cycles and its sizes.
    pub fn terms(&self) -> Vec<(f64, &[Expr])> {
        let mut terms = Vec::from_iter(self.0.iter().map(|(sizes, cycles)| (*cycles, &sizes[..])));
        let weight = |it: &(f64, &[Expr])| it.0 * usual_product(it.1);
        terms.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        let least = terms.first().map_or(0.0, weight) / 1024.0;
        terms.into_iter().take(MOST_TERMS).filter(|it| weight(it) >= least).collect()
    }

    /// An `I64` that cannot overflow or fault.
    pub fn to_expr(&self) -> Expr {
        let term = |(cycles, sizes): (f64, &[Expr])| {
            let cycles = Expr::long((cycles.ceil() as i64).min(BinaryOp::SATURATED));
            sizes
                .iter()
                .map(|it| bounded(it).greatest(Expr::long(0)))
                .fold(cycles, Expr::saturating_mul)
        };
        self.terms().into_iter().map(term).fold(Expr::long(0), |sum, it| sum + it)
    }

    /// A `Bool`: whether every size is at least 1.
    pub fn has_no_empty_loop(&self) -> Expr {
        let sizes = std::collections::BTreeSet::from_iter(self.0.keys().flatten());
        sizes
            .into_iter()
            .map(|it| Expr::long(0).below(bounded(it)))
            .fold(Expr::truth(true), Expr::and)
    }

    pub fn add(&mut self, other: &Self) {
        for (sizes, cycles) in &other.0 {
            *self.0.entry(sizes.clone()).or_default() += cycles;
        }
    }
}

fn usual_product(sizes: &[Expr]) -> f64 {
    sizes.iter().map(|it| usual(it).max(1.0)).product()
}

fn usual(size: &Expr) -> f64 {
    match &size.kind {
        ExprKind::Int(value) => *value as f64,
        ExprKind::Binary(BinaryOp::Add, a, b) => usual(a) + usual(b),
        // Two sizes are not equal just because both are unknown.
        ExprKind::Binary(BinaryOp::Sub, a, b) => (usual(a) - usual(b)).max(usual(a) / 2.0),
        ExprKind::Binary(BinaryOp::Mul, a, b) => usual(a) * usual(b),
        ExprKind::Binary(_, a, b) => usual(a) / usual(b),
        _ => USUAL_SIZE,
    }
}

fn bounded(size: &Expr) -> Expr {
    let value = match &size.kind {
        ExprKind::Binary(BinaryOp::Mul, a, b) => bounded(a).saturating_mul(bounded(b)),
        ExprKind::Binary(op, a, b) => bounded(a).binary(*op, bounded(b)),
        _ => size.clone().cast(Type::I64),
    };
    value.least(Expr::long(LARGEST_SIZE)).greatest(Expr::long(-LARGEST_SIZE))
}

/// Sizes are exact integers, whatever their leaves' types.
fn combined(op: BinaryOp, a: Expr, b: Expr) -> Option<Expr> {
    let folded = match (op, a.as_int(), b.as_int()) {
        (BinaryOp::Add | BinaryOp::Sub, _, Some(0)) | (BinaryOp::Div, _, Some(1)) => {
            return Some(a);
        }
        (BinaryOp::Add, Some(0), _) => return Some(b),
        (BinaryOp::Add, Some(a), Some(b)) => a.checked_add(b),
        (BinaryOp::Sub, Some(a), Some(b)) => a.checked_sub(b),
        (BinaryOp::Mul, Some(a), Some(b)) => a.checked_mul(b),
        (BinaryOp::Div, Some(a), Some(b @ 1..)) => Some(a / b),
        (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) | (BinaryOp::Div, _, Some(1..)) => {
            let (size, mut nodes) =
                (Expr::new(Type::I64, ExprKind::Binary(op, a.into(), b.into())), 0);
            size.each_expr(&mut |_| nodes += 1);
            return (nodes <= MOST_NODES).then_some(size);
        }
        _ => None,
    };
    folded.map(Expr::long)
}

impl<'e, 'a> Estimator<'e, 'a> {
    /// `has_threads` is asked of each loop, and the first statement starts at `start`.
    pub fn new(
        callees: &'e Callees<'a>,
        has_threads: &'e dyn Fn(&Function, Span) -> bool,
        (function, symbols): (&'a Function, &'e mut Symbols),
        start: u32,
    ) -> Self {
        let (callers, values, effort) = (vec![function], Values::default(), Effort::default());
        Self { callees, has_threads, symbols, start, callers, values, effort, failures: 0 }
    }

    /// None if it cannot be told, if the user keeps one of its loops serial, or if a call to libm
    /// may round otherwise when the statement is compiled apart from its constants.
    pub fn next(&mut self, block: &[Stmt]) -> Option<Effort> {
        self.callees.start_walk();
        self.block(block, &Times { count: 1.0, sizes: Vec::new(), is_threaded: false })?;
        Some(std::mem::take(&mut self.effort))
    }

    fn function(&self) -> &'a Function {
        self.callers[self.callers.len() - 1]
    }

    fn block(&mut self, block: &[Stmt], times: &Times) -> Option<()> {
        block.iter().try_for_each(|stmt| self.stmt(stmt, times))
    }

    fn stmt(&mut self, stmt: &Stmt, times: &Times) -> Option<()> {
        self.callees.step()?;
        let failures = self.failures;
        self.failures += usize::from(is_failure(stmt));
        if let StmtKind::Loop(it) = &stmt.kind {
            self.repeat(stmt, it, times)?;
        }
        if self.failures > failures {
            self.effort.unchecked = self.effort.whole.usual();
        }
        if stmt.is_loop() || is_failure(stmt) {
            return Some(());
        }
        stmt.exprs().into_iter().try_for_each(|it| self.calls(it, times))?;
        let blocks = stmt.blocks();
        if blocks.is_empty() {
            self.spend(cost::scalar_cycles(std::slice::from_ref(stmt)), times);
        }
        for block in blocks {
            self.block(block, &Times { count: times.count / 2.0, ..times.clone() })?;
            self.forget(&block.vars_assigned());
        }
        if let StmtKind::Assign(var, value) = &stmt.kind {
            let known = self.known(value);
            self.values.insert(*var, known);
        }
        Some(())
    }

    fn spend(&mut self, cycles: f64, times: &Times) {
        let Effort { whole, serial, threaded, .. } = &mut self.effort;
        for account in [whole, if times.is_threaded { threaded } else { serial }] {
            *account.0.entry(times.sizes.clone()).or_default() += cycles * times.count;
        }
    }

    fn forget(&mut self, vars: &Live) {
        for var in vars {
            let known = self.values.entry(*var).or_default();
            (known.size, known.literal) = (None, None);
        }
    }

    fn known(&mut self, value: &Expr) -> Known {
        Known { size: self.size(value), literal: self.literal(value), varies: self.varies(value) }
    }

    fn repeat(&mut self, stmt: &Stmt, it: &Loop, times: &Times) -> Option<()> {
        (!self.function().keeps_serial(stmt.span)).then_some(())?;
        self.block(&it.init, times)?;
        let changed = [&it.head, &it.body, &it.step].map(|block| block.vars_assigned());
        let changed: Live = changed.into_iter().flatten().collect();
        let counted = self.count(it, &changed);
        let varying = Known { varies: true, ..Known::default() };
        self.values.extend(changed.iter().map(|&var| (var, varying.clone())));
        let mut inside = times.clone();
        inside.is_threaded |= (self.has_threads)(self.function(), stmt.span);
        let leaves = |it: &Stmt| matches!(it.kind, StmtKind::Return(_) | StmtKind::Goto);
        let counted = counted.filter(|_| !breaks(&it.body) && !it.body.any_stmt(leaves));
        self.effort.has_open_loops |=
            counted.as_ref().is_none_or(|it| it.trips.as_int().is_some_and(|it| it <= 0));
        match counted {
            Some(Count { counter, middle, trips }) => {
                self.values.insert(counter, Known { size: middle, ..varying });
                match trips.as_int() {
                    Some(trips) => inside.count *= trips.max(0) as f64,
                    None => inside.sizes.push(trips),
                }
            }
            // Threads that might be lost count for much, and work that might be missing for little.
            None if inside.is_threaded => inside.count *= USUAL_SIZE * USUAL_TRIPS,
            None => inside.count *= USUAL_ROUNDS,
        }
        self.spend(cost::round_cycles(stmt), &inside);
        self.calls(&it.condition, &inside)?;
        [&it.head, &it.body, &it.step].into_iter().try_for_each(|it| self.block(it, &inside))?;
        self.forget(&changed);
        Some(())
    }

    /// For a loop whose test compares a variable that goes in equal steps with a fixed size.
    fn count(&mut self, it: &Loop, changed: &Live) -> Option<Count> {
        let Stepping { counter, bound, step, ascends, .. } = Stepping::of(it, changed)?;
        let (from, to) = (self.size(&self.function().symbols.read(counter))?, self.size(bound)?);
        let (low, high) = if ascends { (from, to) } else { (to, from) };
        let over = |op, by| {
            combined(BinaryOp::Div, combined(op, high.clone(), low.clone())?, Expr::long(by))
        };
        Some(Count { counter, middle: over(BinaryOp::Add, 2), trips: over(BinaryOp::Sub, step)? })
    }

    fn size(&mut self, expr: &Expr) -> Option<Expr> {
        let (function, is_outermost) = (self.function(), self.callers.len() == 1);
        expr.ty.scalar.is_integer().then_some(())?;
        match &expr.kind {
            ExprKind::Int(value) => Some(Expr::long(*value)),
            ExprKind::Var(var) => self
                .values
                .get(var)
                .map(|it| it.size.clone())
                .unwrap_or(is_outermost.then(|| expr.clone())),
            ExprKind::Cast(inner) => self.size(inner),
            ExprKind::Binary(op, a, b) => combined(*op, self.size(a)?, self.size(b)?),
            ExprKind::Load(address) => {
                let ExprKind::Address(object) = address.kind else { return None };
                let object = match function.symbols[object].storage {
                    Storage::File => import(self.symbols, function, object),
                    Storage::Automatic { declared_at }
                        if is_outermost && declared_at < self.start =>
                    {
                        object
                    }
                    _ => return None,
                };
                Some(Expr::address(object).load(expr.ty))
            }
            _ => None,
        }
    }

    fn literal(&self, expr: &Expr) -> Option<f64> {
        match &uncast(expr).kind {
            ExprKind::Float(bits) => Some(f64::from_bits(*bits)),
            ExprKind::Int(value) => Some(*value as f64),
            ExprKind::Var(var) => self.values.get(var)?.literal,
            _ => None,
        }
    }

    fn varies(&self, expr: &Expr) -> bool {
        expr.vars_read().iter().any(|var| self.values.get(var).is_some_and(|it| it.varies))
    }

    /// Whether a compiler that has seen the caller's constants may replace the call.
    fn may_fold(&self, math: MathFunction, arguments: &[Expr]) -> bool {
        let deciding = if math.family == "pow" { &arguments[1..] } else { arguments };
        let is_written_out =
            !deciding.any_expr(|it| matches!(it.kind, ExprKind::Var(_) | ExprKind::Load(_)));
        let differs = match math.family {
            "pow" => {
                self.literal(&deciding[0]).is_none_or(|it| it.trunc() == 2.0 || it.trunc() == -1.0)
            }
            _ => math.is_rough(),
        };
        differs && !is_written_out && !deciding.iter().any(|it| self.varies(it))
    }

    fn calls(&mut self, expr: &Expr, times: &Times) -> Option<()> {
        expr.operands().into_iter().try_for_each(|it| self.calls(it, times))?;
        match &expr.kind {
            ExprKind::Call(Callee::Math(math), arguments) if self.may_fold(*math, arguments) => {
                None
            }
            ExprKind::Call(Callee::Function(name), arguments)
                if let Some(callee) = self.callees.named(name) =>
            {
                may_enter(callee, &self.callers).then_some(())?;
                let mut values = Values::default();
                for (&parameter, argument) in callee.parameters.iter().zip(arguments) {
                    values.insert(parameter, self.known(argument));
                }
                let outer = std::mem::replace(&mut self.values, values);
                self.callers.push(callee);
                self.block(&callee.body, times)?;
                self.callers.pop();
                self.values = outer;
                Some(())
            }
            _ => Some(()),
        }
    }
}

struct Count {
    counter: VarId,
    /// The counter's value halfway.
    middle: Option<Expr>,
    trips: Expr,
}
