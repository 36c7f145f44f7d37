//! The cost model: roughly how many cycles code takes on one core, alone or in vector lanes.
//!
//! The figures are reciprocal throughputs of a recent out-of-order core. They only have to rank
//! choices, and to tell work that pays for a thread from work that does not.

use crate::liveness::{Live, live_before};
use crate::measured;
use crate::model::{Level, Statement};
use crate::poly::Poly;
use crate::product::stored_addresses;
use crate::varying::{Layout, Varying, is_contiguous, is_lane_by_lane};
use parac_ir::{
    BinaryOp, Callee, Effect, Errno, Expr, ExprKind, For, MathFunction, Options, Stmt, StmtKind,
    VarId, Walk,
};
use std::collections::BTreeMap;

/// What a loop of unknown length is taken to run.
pub(crate) const USUAL_TRIPS: f64 = 256.0;
/// The same for a loop that is not counted.
pub(crate) const USUAL_ROUNDS: f64 = 32.0;
/// A constant loop of at most this many iterations is only a way to write a few statements.
pub const SHORT_LOOP: i64 = 8;
/// The vector size by which choices are made that must hold for every width.
const USUAL_VECTOR_BYTES: i64 = 32;

/// Fewer cycles than this do not pay for a guard and a call.
pub const SMALLEST_WORK: f64 = 256.0;

const SIMPLE: f64 = 0.3;
const LOAD: f64 = 0.4;
const STORE: f64 = 0.6;
const DIVIDE: f64 = 4.5;
const CALL: f64 = 20.0;
/// Neighbouring calls overlap, unless one needs the result of the other.
const CALL_LATENCY: f64 = 2.0 * CALL;
/// A small function of the library that takes a lock once the program has threads.
const LOCKED_CALL: f64 = 100.0;
/// A function that is recursive, or too large to inline.
const USERS_CALL: f64 = 500.0;
const BRANCH: f64 = 1.0;
/// Moving one lane into or out of a vector.
const LANE_MOVE: f64 = 0.4;
/// Rows of 2^k elements share one set of the cache, and evict each other.
const FAR_STORE: f64 = 1.5;
/// The size of a struct whose members lanes still store side by side.
const NEAR_BYTES: i64 = 256;
/// The latency of one link in a chain of floating-point operations.
pub const CHAIN: f64 = 3.0;

pub fn instances(levels: &[Level]) -> f64 {
    levels.iter().map(|level| level.trips.map_or(USUAL_TRIPS, |trips| trips as f64)).product()
}

pub(crate) fn trips(stmt: &Stmt) -> f64 {
    let rounds = || measured::trips(stmt.span).unwrap_or(USUAL_ROUNDS);
    let StmtKind::For(it) = &stmt.kind else { return rounds() };
    let affine =
        !stmt.exprs().iter().any(|it| it.any_expr(|part| matches!(part.kind, ExprKind::Load(_))));
    let unknown = if affine { USUAL_TRIPS } else { rounds() };
    constant_trips(it).map_or(unknown, |it| it as f64)
}

pub fn constant_trips(it: &For) -> Option<i64> {
    let extent = (&Poly::of(&it.to) - &Poly::of(&it.from)).as_constant()?;
    Some((extent.max(0) as u64).div_ceil(it.step as u64) as i64)
}

pub fn is_long_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::For(_)) && trips(stmt) > SHORT_LOOP as f64
}

/// Whether leaving an expression out could be seen.
pub fn has_effects(expr: &Expr, options: &Options) -> bool {
    expr.any_expr(|part| match &part.kind {
        ExprKind::Call(Callee::Math(math), _) if math.errno == Errno::MaySet => true,
        ExprKind::Call(Callee::Pure(_), _) => true,
        _ => options.exact_float_flags && part.ty.scalar.is_float(),
    })
}

/// Whether a loop hands a floating-point value from each iteration to the next.
pub fn has_chain(stmt: &Stmt) -> bool {
    let iteration: Vec<_> = stmt.blocks().into_iter().flatten().cloned().collect();
    let carried = live_before(&iteration, &Live::new());
    stmt.is_loop()
        && iteration.any_stmt(|it| {
            matches!(&it.kind, StmtKind::Assign(var, value) if carried.contains(var) && value.ty.scalar.is_float())
        })
}

/// The cycles that a round of a loop adds to those of its statements: its test, or else the wait
/// for a floating-point variable that the round before has set.
pub fn round_cycles(stmt: &Stmt) -> f64 {
    if !has_chain(stmt) {
        return 1.0;
    }
    let round: Vec<_> = stmt.blocks().into_iter().flatten().cloned().collect();
    let around = |start: VarId| {
        let mut ready = BTreeMap::<VarId, f64>::from([(start, 0.0)]);
        for stmt in &round {
            let StmtKind::Assign(var, value) = &stmt.kind else { continue };
            let mut waits = Vec::new();
            value.each_expr(&mut |part| {
                let before = part.as_var().and_then(|it| ready.get(&it));
                waits.extend(before.and_then(|it| Some(it + latency(value, part)?)));
            });
            match waits.into_iter().reduce(f64::max).filter(|_| value.ty.scalar.is_float()) {
                Some(cycles) => ready.insert(*var, cycles),
                None => ready.remove(var),
            };
        }
        ready.get(&start).copied()
    };
    let longest =
        live_before(&round, &Live::new()).into_iter().filter_map(around).fold(0.0, f64::max);
    (longest - scalar_cycles(&round)).max(CHAIN)
}

/// The cycles of one instance of a statement when its loops run in their own order, in which it
/// waits for a floating-point value that the instance before has just stored.
pub fn statement_cycles(statement: &Statement) -> f64 {
    let (body, innermost) = (&statement.body, statement.nest.levels.last());
    let waits = body.iter().filter_map(|stmt| match &stmt.kind {
        StmtKind::Store { address, value } if value.ty.scalar.is_float() => {
            innermost.filter(|it| !address.reads(it.counter))?;
            latency(value, &address.clone().load(value.ty))
        }
        _ => None,
    });
    waits.fold(scalar_cycles(body), f64::max)
}

/// The cycles from having one part of an expression to having all of it, if it has that part.
fn latency(expr: &Expr, part: &Expr) -> Option<f64> {
    if expr == part {
        return Some(0.0);
    }
    let before = expr.operands().into_iter().filter_map(|it| latency(it, part)).reduce(f64::max)?;
    Some(
        before
            + match expr.kind {
                ExprKind::Binary(BinaryOp::Div, ..) => 4.0 * CHAIN,
                ExprKind::Call(..) if is_lane_by_lane(expr) => CALL_LATENCY,
                _ => CHAIN,
            },
    )
}

pub fn scalar_cycles(block: &[Stmt]) -> f64 {
    Price::SCALAR.block(block)
}

/// The cycles for one iteration, when iterations run side by side. `along` is the counter of the
/// loop that runs inside the lanes and around the block, if there is one.
pub fn lane_cycles(block: &[Stmt], varying: &Varying, along: Option<VarId>) -> f64 {
    let lanes = (USUAL_VECTOR_BYTES / varying.widest(block)) as f64;
    Price { varying: Some(varying), lanes, along, masked: false, fixed_in: None }.block(block)
        / lanes
}

/// The same for the lanes of a loop, whose last iterations fill no vector if it is short.
pub fn level_cycles(block: &[Stmt], level: &Level, along: Option<VarId>) -> f64 {
    let varying = Varying::new(block, level.counter, level.step, Live::new());
    let lanes = USUAL_VECTOR_BYTES / varying.widest(block);
    let left = level.trips.filter(|&trips| trips > lanes);
    let left = left.map_or(0.0, |trips| (trips % lanes) as f64 / trips as f64);
    (1.0 - left) * lane_cycles(block, &varying, along) + left * scalar_cycles(block)
}

struct Price<'a> {
    varying: Option<&'a Varying>,
    lanes: f64,
    /// The counter of the innermost loop inside the lanes.
    along: Option<VarId>,
    /// Whether lanes leave a loop around at different times.
    masked: bool,
    /// The innermost loop, if the C compiler can take out of it the loads that it does not move.
    fixed_in: Option<&'a For>,
}

impl Price<'_> {
    const SCALAR: Self =
        Self { varying: None, lanes: 1.0, along: None, masked: false, fixed_in: None };

    fn block(&self, block: &[Stmt]) -> f64 {
        block.iter().map(|stmt| self.stmt(stmt)).sum()
    }

    fn stmt(&self, stmt: &Stmt) -> f64 {
        if let StmtKind::Store { address, value } = &stmt.kind {
            return self.expr(value)
                + self.access(address, value, STORE)
                + self.far(address, value);
        }
        let own: f64 = stmt.exprs().into_iter().map(|expr| self.expr(expr)).sum();
        let diverges = self.varying.is_some_and(|varying| varying.diverges(stmt));
        let is_ragged = matches!(&stmt.kind, StmtKind::For(it) if self.varying.is_some_and(|lanes| lanes.is_ragged(it)));
        let inside = Price {
            along: stmt
                .defines()
                .first()
                .copied()
                .filter(|_| stmt.is_loop() && (is_ragged || !diverges)),
            fixed_in: match &stmt.kind {
                StmtKind::For(it) if !diverges && stored_addresses(&it.body).is_empty() => Some(it),
                _ if stmt.is_loop() => None,
                _ => self.fixed_in.filter(|_| !diverges),
            },
            masked: self.masked || (diverges && stmt.is_loop() && !is_ragged),
            ..*self
        };
        let inner: f64 = stmt.blocks().into_iter().map(|block| inside.block(block)).sum();
        match &stmt.kind {
            // Lanes take both ways.
            StmtKind::If { .. } if diverges => own + BRANCH + inner,
            StmtKind::If { .. } => own + BRANCH + inner / 2.0,
            _ if is_ragged => trips(stmt) * 1.1 * (inner + SIMPLE),
            // Lanes wait for the slowest.
            _ if diverges => trips(stmt) * 1.5 * (own + inner + BRANCH),
            // Several vectors are in flight, which hides a chain's latency.
            _ if has_chain(stmt) && self.varying.is_none() => {
                trips(stmt) * (own + inner).max(CHAIN)
            }
            _ if stmt.is_loop() => trips(stmt) * (own + inner + SIMPLE),
            _ => own,
        }
    }

    /// What it adds to a store that each lane makes into a cache line of its own.
    fn far(&self, address: &Expr, value: &Expr) -> f64 {
        let Some(varying) = self.varying else { return 0.0 };
        let (base, offset) = Poly::of_address(address);
        let stride = varying.growth(&offset.to_expr()).filter(|_| !varying.differs(base));
        let is_near = stride.is_some_and(|it| it.abs() <= NEAR_BYTES)
            || self.along.is_some_and(|it| is_contiguous(address, value.ty.bytes(), it));
        if is_near { 0.0 } else { self.lanes * FAR_STORE }
    }

    fn access(&self, address: &Expr, value: &Expr, cycles: f64) -> f64 {
        let (base, offset) = Poly::of_address(address);
        // Compilers turn sums of products into running pointers; only the rest costs anything.
        let atoms = offset.terms().flat_map(|(monomial, _)| monomial).chain([base]);
        let moving = atoms.filter(|atom| self.varying.is_none_or(|varying| varying.differs(atom)));
        let computed: f64 = moving.map(|atom| Price::SCALAR.expr(atom)).sum();
        match self.varying.map(|varying| varying.layout(address, value.ty.bytes())) {
            Some(Layout::Scattered)
                if self.fixed_in.is_some_and(|it| {
                    !address.reads(it.counter)
                        && address.vars_read().is_disjoint(&it.body.vars_assigned())
                }) =>
            {
                cycles
            }
            Some(Layout::Scattered)
                if self.along.is_some_and(|it| is_contiguous(address, value.ty.bytes(), it)) =>
            {
                cycles + self.lanes.log2() * LANE_MOVE
            }
            // Each lane tests its own bit, which no processor predicts.
            Some(Layout::Scattered) if self.masked => {
                self.lanes * (cycles + computed + 2.0 * BRANCH)
            }
            Some(Layout::Scattered) => self.lanes * (cycles + computed + LANE_MOVE),
            Some(Layout::Backward) => cycles + SIMPLE,
            _ => cycles + computed,
        }
    }

    fn expr(&self, expr: &Expr) -> f64 {
        let own = match &expr.kind {
            ExprKind::Load(address) | ExprKind::StableLoad(address) => {
                return self.access(address, expr, LOAD);
            }
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Var(_) | ExprKind::Address(_) => {
                return 0.0;
            }
            ExprKind::Call(Callee::Math(math), _) if math.family == MathFunction::PRODUCT => {
                return 0.0;
            }
            ExprKind::Cast(inner)
                if inner.ty.scalar.is_integer() && expr.ty.scalar.is_integer() =>
            {
                0.05
            }
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) if by.as_int().is_some() => {
                4.0 * SIMPLE
            }
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => DIVIDE,
            ExprKind::Call(Callee::Pure(it), _)
                if it.effect == Effect::Library && !it.name.contains("printf") =>
            {
                2.0 * CALL
            }
            ExprKind::Call(Callee::Pure(it), _)
                if expr.is_ordered_call() && !it.name.contains("printf") =>
            {
                LOCKED_CALL
            }
            ExprKind::Call(Callee::Pure(it), _) => {
                measured::call_cycles(&it.name).unwrap_or(USERS_CALL)
            }
            ExprKind::Call(Callee::Math(math) | Callee::StampedMath(math), _) => {
                match math.family {
                    "sqrt" => 1.5 * DIVIDE,
                    _ if is_lane_by_lane(expr) => CALL,
                    _ => SIMPLE,
                }
            }
            _ => SIMPLE,
        };
        let Some(varying) = self.varying.filter(|varying| varying.differs(expr)) else {
            return own + expr.operands().into_iter().map(|it| self.expr(it)).sum::<f64>();
        };
        let operands: f64 = varying.vector_operands(expr).into_iter().map(|it| self.expr(it)).sum();
        operands
            + if is_lane_by_lane(expr) { self.lanes * (own + 2.0 * LANE_MOVE) } else { 1.3 * own }
    }
}
