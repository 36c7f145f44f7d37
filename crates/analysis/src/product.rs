//! Statements that combine every row of one operand with every column of another.
//!
//! ```text
//! for each row, column:          // independent
//!   before                       // sets the carried variables
//!   for each depth:
//!     core                       // arithmetic on them, and on operands
//!   after                        // stores them
//! ```
//!
//! An operand is any expression that depends on the row or on the column but not on both. Each of
//! its values is used many times, which is what packing and register tiles exploit. Matrix
//! products, convolutions, covariances, distance tables and the updates of a factorization all
//! have this form, whatever their arithmetic is.

use crate::cost::SHORT_LOOP;
use crate::liveness::{Live, live_before};
use crate::model::{Model, StmtId};
use crate::varying::is_lane_by_lane;
use parac_ir::{
    BinaryOp, Block, Callee, Errno, Expr, ExprKind, Stmt, StmtKind, Symbols, Type, VarId, Walk,
};
use std::collections::BTreeSet;

/// More carried variables or operands than this leave too few registers for a tile.
const MOST_VALUES: usize = 6;
/// A temporary that grows past this many nodes is not worth substituting.
const LARGEST_TEMPORARY: usize = 200;

#[derive(Clone)]
pub struct Product {
    pub statement: StmtId,
    pub row: VarId,
    pub column: VarId,
    pub before: Block,
    /// Outermost first.
    pub depth: Vec<Depth>,
    pub core: Block,
    pub after: Block,
    /// The variables that pass from `before` or from one run of `core` to what follows.
    pub carried: Vec<VarId>,
    /// The variables by which the core reads its operands, and their values.
    pub row_operands: Vec<(VarId, Expr)>,
    pub column_operands: Vec<(VarId, Expr)>,
    /// The addresses that the carried variables stand for, when the source sums in memory.
    pub accumulators: Vec<Expr>,
}

#[derive(Clone)]
pub struct Depth {
    pub counter: VarId,
    /// None for a counter of the statement, whose range its domain gives.
    pub bounds: Option<[Expr; 2]>,
}

impl Product {
    /// Sees a statement as a product. `depth` has those of its counters that it sums along; with
    /// none, it must hold loops of its own. New variables go into `symbols`.
    pub fn recognize(
        model: &Model,
        symbols: &mut Symbols,
        statement: StmtId,
        [row, column]: [VarId; 2],
        depth: &[VarId],
    ) -> Option<Self> {
        let mut product = Self {
            statement,
            row,
            column,
            before: Vec::new(),
            depth: depth.iter().map(|&counter| Depth { counter, bounds: None }).collect(),
            core: model[statement].body.clone(),
            after: Vec::new(),
            carried: Vec::new(),
            row_operands: Vec::new(),
            column_operands: Vec::new(),
            accumulators: Vec::new(),
        };
        if depth.is_empty() {
            product.open_loops(model)?;
        } else {
            product.hold_in_variables(symbols)?;
        }
        let straight = |block: &Block| !block.any_stmt(Stmt::is_loop);
        let stores = |block: &Block| block.any_stmt(|it| matches!(it.kind, StmtKind::Store { .. }));
        let fits = straight(&product.before) && straight(&product.core) && straight(&product.after);
        (fits && !stores(&product.before) && !stores(&product.core)).then_some(())?;
        product.find_carried();
        product.substitute_temporaries();
        product.extract_operands(symbols)?;
        let reused = |operands: &[(VarId, Expr)], counter| {
            operands.len() <= MOST_VALUES && operands.iter().any(|(_, value)| value.reads(counter))
        };
        let plain = |var: &VarId| ![Type::PTR, Type::BOOL].contains(&symbols[*var].ty);
        let carried =
            (1..=MOST_VALUES).contains(&product.carried.len()) && product.carried.iter().all(plain);
        (carried && reused(&product.row_operands, row) && reused(&product.column_operands, column))
            .then_some(product)
    }

    /// Splits the body around its perfect nest of rectangular loops.
    fn open_loops(&mut self, model: &Model) -> Option<()> {
        let at = self.core.iter().position(Stmt::is_loop)?;
        self.after = self.core.split_off(at + 1);
        self.before = self.core.drain(..at).collect();
        let mut trips = 1i64;
        while let [Stmt { kind: StmtKind::For(it), .. }] = &self.core[..] {
            let level =
                model[self.statement].busiest.levels.iter().find(|l| l.counter == it.counter)?;
            trips = trips.saturating_mul(level.trips.unwrap_or(i64::MAX));
            let bounds = [it.from.clone(), it.to.clone()];
            let fixed = |var: &VarId| model.parameters.iter().any(|it| it.var == *var);
            (it.step == 1 && bounds.vars_read().iter().all(fixed)).then_some(())?;
            self.depth.push(Depth { counter: it.counter, bounds: Some(bounds) });
            self.core = it.body.clone();
        }
        let jumps =
            self.core.any_stmt(|it| matches!(it.kind, StmtKind::Break | StmtKind::Continue));
        (trips > SHORT_LOOP && !jumps).then_some(())
    }

    /// `c[i][j] += x` becomes `sum = c[i][j]`, `sum += x`, `c[i][j] = sum`.
    fn hold_in_variables(&mut self, symbols: &mut Symbols) -> Option<()> {
        for (address, ty) in stored_addresses(&self.core) {
            self.depth.iter().all(|depth| !address.reads(depth.counter)).then_some(())?;
            let old = address.clone().load(ty);
            let always = |it: &Stmt| matches!(&it.kind, StmtKind::Store { address: to, .. } if *to == address);
            let store =
                Stmt::store(address.clone(), Expr::var(VarId(symbols.vars.len() as u32), ty));
            let sum = symbols.temporary("sum", ty);
            // Memory that the program does not change may be read-only.
            self.after.push(match self.core.iter().any(always) {
                true => store,
                false if ty.scalar.is_integer() && always_evaluated(&self.core).contains(&&old) => {
                    Stmt::when(symbols.read(sum).binary(BinaryOp::Ne, old.clone()), vec![store])
                }
                false => return None,
            });
            self.before.push(Stmt::assign(sum, old));
            hold(&mut self.core, &address, &symbols.read(sum));
            self.accumulators.push(address);
        }
        Some(())
    }

    fn find_carried(&mut self) {
        let mut needed = live_before(&self.after, &Live::new());
        needed.extend(live_before(&self.core, &Live::new()));
        let assigned = &self.before.vars_assigned() | &self.core.vars_assigned();
        self.carried = needed.intersection(&assigned).copied().collect();
    }

    /// Puts each temporary that only holds an operand back where it is used.
    fn substitute_temporaries(&mut self) {
        let mut at = 0;
        while at < self.core.len() {
            let (assigned, rest) = (self.core.vars_assigned(), &self.core[at + 1..]);
            match self.core[at].kind.clone() {
                StmtKind::Assign(var, value)
                    if !self.carried.contains(&var)
                        && !rest.vars_assigned().contains(&var)
                        && self.is_operand(&value, &assigned)
                        && nodes(&value) <= LARGEST_TEMPORARY =>
                {
                    self.core.remove(at);
                    self.core[at..].substitute(var, &value);
                }
                _ => at += 1,
            }
        }
    }

    fn is_operand(&self, expr: &Expr, assigned: &BTreeSet<VarId>) -> bool {
        let reads = expr.vars_read();
        let sets_errno = expr.any_expr(|it| matches!(it.kind, ExprKind::Call(Callee::Math(math), _) if math.errno == Errno::MaySet));
        let both = reads.contains(&self.row) && reads.contains(&self.column);
        let changes = reads.iter().any(|var| assigned.contains(var) || self.carried.contains(var));
        !(both || changes || sets_errno || [Type::BOOL, Type::PTR].contains(&expr.ty))
    }

    fn extract_operands(&mut self, symbols: &mut Symbols) -> Option<()> {
        let assigned = self.core.vars_assigned();
        let mut core = std::mem::take(&mut self.core);
        let always: Vec<Expr> = always_evaluated(&core).into_iter().cloned().collect();
        let moves = |this: &Self, expr: &Expr| {
            let counters = this.depth.iter().map(|it| it.counter).chain([this.row, this.column]);
            let loads =
                expr.any_expr(|it| matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_)));
            loads || counters.into_iter().any(|counter| expr.reads(counter))
        };
        core.replace(&mut |expr| {
            (self.is_operand(expr, &assigned) && moves(self, expr) && always.contains(expr))
                .then_some(())?;
            let operands = if expr.reads(self.column) {
                &mut self.column_operands
            } else {
                &mut self.row_operands
            };
            if !operands.iter().any(|(_, known)| known == expr) {
                operands.push((symbols.temporary("operand", expr.ty), expr.clone()));
            }
            operands.iter().find(|(_, known)| known == expr).map(|(var, _)| symbols.read(*var))
        });
        // What is left runs in lanes that may hold no instance at all.
        let unsafe_when_idle = core.any_expr(|it| {
            is_lane_by_lane(it) || matches!(it.kind, ExprKind::Call(Callee::Math(math), _) if math.errno == Errno::MaySet)
        });
        let pure = !core.iter().flat_map(all_exprs).any(|expr| moves(self, expr));
        self.core = core;
        (pure && !unsafe_when_idle).then_some(())
    }
}

fn all_exprs(stmt: &Stmt) -> Vec<&Expr> {
    let mut exprs = Vec::new();
    stmt.each_stmt(&mut |inner| exprs.extend(inner.exprs()));
    exprs
}

fn nodes(expr: &Expr) -> usize {
    1 + expr.operands().into_iter().map(nodes).sum::<usize>()
}

/// The addresses that a block stores to, with the types stored.
pub fn stored_addresses(block: &[Stmt]) -> BTreeSet<(Expr, Type)> {
    let mut stored = BTreeSet::new();
    block.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind {
            stored.insert((address.clone(), value.ty));
        }
    });
    stored
}

/// Makes a variable stand for the memory at an address.
pub fn hold(block: &mut [Stmt], address: &Expr, var: &Expr) {
    let old = address.clone().load(var.ty);
    block.replace(&mut |expr| (*expr == old).then(|| var.clone()));
    for stmt in block {
        match (&mut stmt.kind, var.as_var()) {
            (StmtKind::Store { address: to, value }, Some(var)) if to == address => {
                stmt.kind = StmtKind::Assign(var, value.clone());
            }
            _ => stmt.blocks_mut().into_iter().for_each(|inner| hold(inner, address, var)),
        }
    }
}

/// The expressions that every run of a block evaluates, if nothing leaves it early.
pub fn always_evaluated(block: &[Stmt]) -> Vec<&Expr> {
    fn gather<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) {
        found.push(expr);
        let lazy = matches!(
            expr.kind,
            ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
        );
        let operands = expr.operands().into_iter().take(if lazy { 1 } else { usize::MAX });
        operands.for_each(|operand| gather(operand, found));
    }
    let mut found = Vec::new();
    for stmt in block {
        if !matches!(stmt.kind, StmtKind::Loop(_)) {
            stmt.exprs().into_iter().for_each(|expr| gather(expr, &mut found));
        }
        if stmt.any_stmt(|it| matches!(it.kind, StmtKind::Break | StmtKind::Continue))
            && !stmt.is_loop()
        {
            break;
        }
    }
    found
}
