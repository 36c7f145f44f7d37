//! Runs integer IR, to compare a region with the loop that it came from.

use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Function, Options, Origin, Region, Scalar, Stmt};
use parac_ir::{StmtKind, Storage, Symbols, Type, UnaryOp, Unit, VarId, Walk};
use std::collections::BTreeMap;

/// Why control left a block.
#[derive(Debug, PartialEq)]
pub enum Stop {
    Break,
    Continue,
    Return(i64),
    /// Signed overflow, a division by zero, a null pointer or an unset variable.
    Undefined,
    TooLong,
    GuardFailed,
}

pub struct Machine<'a> {
    unit: &'a Unit,
    options: &'a Options,
    /// Runs in the place of the loop with its span.
    region: Option<&'a Region>,
    memory: BTreeMap<i64, u8>,
    trips_left: u32,
    frames: i64,
}

struct Frame<'a> {
    symbols: &'a Symbols,
    vars: BTreeMap<VarId, i64>,
    stack: i64,
}

const STACK: i64 = 1 << 40;

impl<'a> Machine<'a> {
    pub fn new(unit: &'a Unit, options: &'a Options, region: Option<&'a Region>) -> Self {
        Self { unit, options, region, memory: BTreeMap::new(), trips_left: 120, frames: 0 }
    }

    /// The bytes outside the stack that are not zero.
    pub fn heap(&self) -> Vec<(&i64, &u8)> {
        self.memory.range(..STACK).filter(|(_, byte)| **byte != 0).collect()
    }

    pub fn call(&mut self, function: &'a Function, arguments: &[i64]) -> Result<i64, Stop> {
        self.frames += 1;
        let vars = function.parameters.iter().copied().zip(arguments.iter().copied()).collect();
        let stack = STACK + (self.frames << 20);
        match self.block(&function.body, &mut Frame { symbols: &function.symbols, vars, stack }) {
            Ok(()) => Ok(0),
            Err(Stop::Return(value)) => Ok(value),
            Err(stop) => Err(stop),
        }
    }

    fn block(&mut self, block: &[Stmt], frame: &mut Frame) -> Result<(), Stop> {
        for stmt in block {
            match self.region.filter(|region| stmt.is_loop() && region.span == stmt.span) {
                Some(region) => self.enter(region, frame)?,
                None => self.stmt(stmt, frame)?,
            }
        }
        Ok(())
    }

    /// Variables cross the region's border by name, as they do in C.
    fn enter(&mut self, region: &Region, outer: &mut Frame) -> Result<(), Stop> {
        self.region = None;
        let symbols = &region.symbols;
        let mut frame = Frame { symbols, vars: BTreeMap::new(), stack: outer.stack };
        let named = |var: VarId| {
            let index = outer.symbols.vars.iter().position(|it| *it == symbols[var]);
            VarId(index.expect("the function has the variable") as u32)
        };
        let place = |var: VarId| match symbols[var].origin {
            Origin::Promoted { object, offset } => {
                Some(Expr::address(object).offset(Expr::long(offset)))
            }
            _ => None,
        };
        for &var in &region.inputs {
            let value = match place(var) {
                Some(address) => Some(self.expr(&address.load(symbols[var].ty), &frame)?),
                None => outer.vars.get(&named(var)).copied(),
            };
            frame.vars.extend(value.map(|value| (var, value)));
        }
        self.block(&region.body, &mut frame)?;
        for &var in &region.outputs {
            match place(var) {
                Some(address) => self.stmt(&Stmt::store(address, symbols.read(var)), &mut frame)?,
                None => outer.vars.extend(frame.vars.get(&var).map(|value| (named(var), *value))),
            }
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt, frame: &mut Frame) -> Result<(), Stop> {
        match &stmt.kind {
            StmtKind::Assign(var, value) => {
                let value = self.expr(value, frame)?;
                frame.vars.insert(*var, value);
            }
            StmtKind::Store { address, value } => {
                let (address, bytes) = (self.expr(address, frame)?, value.ty.bytes() as usize);
                let value = self.expr(value, frame)?.to_le_bytes();
                self.memory.extend((address..).zip(value).take(bytes));
            }
            StmtKind::Evaluate(value) => drop(self.expr(value, frame)?),
            StmtKind::If { condition, then, otherwise } => {
                let taken = if self.expr(condition, frame)? == 0 { otherwise } else { then };
                self.block(taken, frame)?;
            }
            StmtKind::Loop(it) => {
                self.block(&it.init, frame)?;
                self.repeat(|machine| {
                    machine.block(&it.head, frame)?;
                    if machine.expr(&it.condition, frame)? == 0 {
                        return Err(Stop::Break);
                    }
                    match machine.block(&it.body, frame) {
                        Ok(()) | Err(Stop::Continue) => machine.block(&it.step, frame),
                        stop => stop,
                    }
                })?;
            }
            StmtKind::For(it) => {
                let (mut next, to) = (self.bound(&it.from, frame)?, self.bound(&it.to, frame)?);
                self.repeat(|machine| {
                    if next >= to {
                        return Err(Stop::Break);
                    }
                    frame.vars.insert(it.counter, next);
                    next = next.saturating_add(it.step);
                    machine.block(&it.body, frame)
                })?;
            }
            StmtKind::Assume(condition) if self.bound(condition, frame)? == 1 => {}
            StmtKind::Assume(_) => return Err(Stop::GuardFailed),
            StmtKind::Break => return Err(Stop::Break),
            StmtKind::Continue => return Err(Stop::Continue),
            StmtKind::Return(None) => return Err(Stop::Return(0)),
            StmtKind::Return(Some(value)) => return Err(Stop::Return(self.expr(value, frame)?)),
            other => panic!("cannot run {other:?}"),
        }
        Ok(())
    }

    fn repeat(&mut self, mut trip: impl FnMut(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        loop {
            self.trips_left = self.trips_left.checked_sub(1).ok_or(Stop::TooLong)?;
            match trip(self) {
                Err(Stop::Break) => return Ok(()),
                other => other?,
            }
        }
    }

    /// The guard turns away a `U64` of 2^63 or more that comes from the inputs alone.
    fn bound(&mut self, bound: &Expr, frame: &Frame) -> Result<i64, Stop> {
        let is_data = |it: &Expr| match it.kind {
            ExprKind::Var(var) => frame.symbols[var].origin == Origin::Temporary,
            ref kind => matches!(kind, ExprKind::StableLoad(_) | ExprKind::Select { .. }),
        };
        let mut too_large = false;
        bound.each_expr(&mut |part| {
            if let ExprKind::Cast(value) = &part.kind
                && value.ty == Type::U64
                && !value.any_expr(is_data)
            {
                too_large |= self.expr(value, frame).is_ok_and(|value| value < 0);
            }
        });
        if too_large { Err(Stop::GuardFailed) } else { self.expr(bound, frame) }
    }

    fn expr(&mut self, expr: &Expr, frame: &Frame) -> Result<i64, Stop> {
        let mut value_of = |operand: &Expr| self.expr(operand, frame);
        let value = match &expr.kind {
            ExprKind::Int(value) => *value,
            ExprKind::Var(var) => *frame.vars.get(var).ok_or(Stop::Undefined)?,
            ExprKind::Address(id) => match frame.symbols[*id].storage {
                Storage::File => i64::from(frame.symbols[*id].name.as_bytes()[0]) << 24,
                _ => frame.stack + (i64::from(id.0) << 12),
            },
            ExprKind::Element { base, index, stride } => {
                value_of(base)?.wrapping_add(value_of(index)?.wrapping_mul(value_of(stride)?))
            }
            ExprKind::Load(address) | ExprKind::StableLoad(address) => {
                let address =
                    Some(value_of(address)?).filter(|it| *it >= 4096).ok_or(Stop::Undefined)?;
                let byte = |index| self.memory.get(&(address + index as i64)).copied().unwrap_or(0);
                i64::from_le_bytes(std::array::from_fn(byte))
            }
            ExprKind::Unary(UnaryOp::Not, a) if expr.ty == Type::BOOL => 1 - value_of(a)?,
            ExprKind::Unary(UnaryOp::Not, a) => !value_of(a)?,
            ExprKind::Unary(UnaryOp::Neg, a) => value_of(a)?.wrapping_neg(),
            ExprKind::Cast(a) => value_of(a)?,
            ExprKind::Select { condition, then, otherwise } => {
                let chosen = if value_of(condition)? == 0 { otherwise } else { then };
                value_of(chosen)?
            }
            ExprKind::Binary(op, left, right) => match (op, value_of(left)?) {
                (BinaryOp::And, decided @ 0) | (BinaryOp::Or, decided @ 1) => decided,
                (_, a) => {
                    let b = value_of(right)?;
                    self.check_overflow(*op, expr.ty.scalar, a.into(), b.into())?;
                    let folded = Expr::int(left.ty, a).binary(*op, Expr::int(right.ty, b));
                    folded.as_int().ok_or(Stop::Undefined)?
                }
            },
            ExprKind::Call(Callee::Function(name), arguments) => {
                let arguments = arguments.iter().map(value_of).collect::<Result<Vec<_>, _>>()?;
                let callee = self.unit.functions.iter().find(|it| it.name == *name).unwrap();
                return self.call(callee, &arguments);
            }
            other => panic!("cannot run {other:?}"),
        };
        Ok(expr.ty.scalar.wrap(value))
    }

    fn check_overflow(&self, op: BinaryOp, scalar: Scalar, a: i128, b: i128) -> Result<(), Stop> {
        let exact = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            _ => return Ok(()),
        };
        let (low, high) = scalar.range();
        let is_defined = !scalar.is_signed() || self.options.signed_wraps;
        if is_defined || (low..=high).contains(&exact) { Ok(()) } else { Err(Stop::Undefined) }
    }
}
