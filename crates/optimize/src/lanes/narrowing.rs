//! Arithmetic on bytes and shorts in lanes of their own size, in place of C's `int`s.
//!
//! Every value is kept modulo 2^N, which is right for sums, products and bitwise operations. An
//! operation that needs the whole value, such as a comparison or a division, is allowed only if
//! the ranges of its operands show that they fit.

use parac_analysis::reduction::Reduction;
use parac_analysis::varying::Varying;
use parac_ir::{
    BinaryOp, Block, Callee, Expr, ExprKind, Scalar, Stmt, StmtKind, Symbols, Type, UnaryOp, VarId,
    Walk,
};
use std::collections::BTreeMap;

type Range = (i128, i128);

/// A narrow sum must last this many vectors before it has to be emptied.
const LEAST_CAPACITY: i128 = 32;

/// A straight body on narrower lanes. It is for vectors only.
pub(super) struct Narrowed {
    pub body: Block,
    pub bytes: i64,
    /// For each reduction, the narrow variable that sums for it.
    pub sums: BTreeMap<VarId, VarId>,
    /// How many iterations one lane of those can take.
    pub capacity: i64,
}

/// On the narrowest lanes that will do.
pub(super) fn narrowed(
    body: &[Stmt],
    varying: &Varying,
    reductions: &[Reduction],
    symbols: &mut Symbols,
) -> Option<Narrowed> {
    [1, 2].into_iter().filter(|&bytes| bytes < varying.widest(body)).find_map(|bytes| {
        let mut it = Narrowing {
            varying,
            symbols,
            bytes,
            vars: BTreeMap::new(),
            sums: BTreeMap::new(),
            growth: 0,
        };
        let body = body.iter().map(|stmt| it.stmt(stmt, reductions)).collect::<Option<_>>()?;
        let capacity = it.bits().scalar.range().1 / it.growth.max(1);
        (capacity >= LEAST_CAPACITY).then_some(Narrowed {
            body,
            bytes,
            sums: it.sums,
            capacity: capacity as i64,
        })
    })
}

struct Narrowing<'a> {
    varying: &'a Varying,
    symbols: &'a mut Symbols,
    bytes: i64,
    /// What stands for each variable, and the range of its value.
    vars: BTreeMap<VarId, (Expr, Range)>,
    sums: BTreeMap<VarId, VarId>,
    /// The most that an iteration adds to the sums.
    growth: i128,
}

impl Narrowing<'_> {
    fn bits(&self) -> Type {
        Type::of(Scalar::unsigned(self.bytes))
    }

    fn stmt(&mut self, stmt: &Stmt, reductions: &[Reduction]) -> Option<Stmt> {
        let new = match &stmt.kind {
            StmtKind::Assign(var, value)
                if let Some(it) = reductions.iter().find(|it| it.var == *var) =>
            {
                let (low, (_, most)) =
                    self.low_bits(it.addend(value)?).filter(|(_, range)| range.0 >= 0)?;
                let sum =
                    *self.sums.entry(*var).or_insert_with(|| self.symbols.temporary("sum", low.ty));
                self.growth += most;
                Stmt::assign(sum, self.symbols.read(sum) + low)
            }
            StmtKind::Assign(var, value) if self.varying.vars.contains(var) => {
                let (low, range) = self.low_bits(value)?;
                let own = self.symbols.temporary(&self.symbols[*var].name.clone(), low.ty);
                self.vars.insert(*var, (self.symbols.read(own), range));
                Stmt::assign(own, low)
            }
            StmtKind::Assign(..) => stmt.clone(),
            StmtKind::Store { address, value }
                if self.is_plain(address) && value.ty.bytes() <= self.bytes =>
            {
                Stmt::store(address.clone(), self.low_bits(value)?.0.cast(value.ty))
            }
            _ => return None,
        };
        Some(new.at(stmt.span))
    }

    fn is_plain(&self, address: &Expr) -> bool {
        address.vars_read().is_disjoint(&self.varying.vars)
    }

    /// The operands in one narrow type that holds all their values.
    fn whole(&self, operands: &[&Expr]) -> Option<Vec<Expr>> {
        let parts: Vec<_> = operands.iter().map(|it| self.low_bits(it)).collect::<Option<_>>()?;
        let holds =
            |scalar: &Scalar| parts.iter().all(|(_, range)| is_within(*range, scalar.range()));
        let scalar =
            [Scalar::signed(self.bytes), Scalar::unsigned(self.bytes)].into_iter().find(holds)?;
        Some(parts.into_iter().map(|(low, _)| low.cast(Type::of(scalar))).collect())
    }

    fn condition(&self, expr: &Expr) -> Option<Expr> {
        match &expr.kind {
            _ if !self.varying.differs(expr) => Some(expr.clone()),
            ExprKind::Unary(UnaryOp::Not, inner) => Some(!self.condition(inner)?),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                Some(self.condition(a)?.binary(*op, self.condition(b)?))
            }
            ExprKind::Binary(op, a, b) => {
                let [a, b] = self.whole(&[a, b])?.try_into().ok()?;
                Some(a.binary(*op, b))
            }
            ExprKind::Cast(inner) => Some(self.whole(&[inner])?.remove(0).cast(Type::BOOL)),
            _ => None,
        }
    }

    /// The low bits of an integer, and the range of its whole value.
    fn low_bits(&self, expr: &Expr) -> Option<(Expr, Range)> {
        expr.ty.scalar.is_integer().then_some(())?;
        let (bits, full) = (self.bits(), expr.ty.scalar.range());
        let (low, range) = match &expr.kind {
            ExprKind::Int(value) => (expr.clone(), (i128::from(*value), i128::from(*value))),
            ExprKind::Cast(inner) if inner.ty == Type::BOOL => {
                (self.condition(inner)?.cast(bits), (0, 1))
            }
            ExprKind::Cast(inner) if expr.ty.bytes() < self.bytes => {
                let (low, range) = self.low_bits(inner)?;
                (if is_within(range, full) { low } else { low.cast(expr.ty) }, range)
            }
            ExprKind::Cast(inner) if inner.ty.scalar.is_integer() => self.low_bits(inner)?,
            _ if !self.varying.differs(expr) => (expr.clone(), full),
            ExprKind::Var(var) => self.vars.get(var)?.clone(),
            ExprKind::Load(address) | ExprKind::StableLoad(address) => (self.is_plain(address)
                && expr.ty.bytes() <= self.bytes)
                .then(|| (expr.clone(), full))?,
            ExprKind::Select { condition, then, otherwise } => {
                let ((then, a), (otherwise, b)) = (self.low_bits(then)?, self.low_bits(otherwise)?);
                (self.condition(condition)?.select(then, otherwise), (a.0.min(b.0), a.1.max(b.1)))
            }
            ExprKind::Unary(UnaryOp::Neg, inner) => {
                self.binary(BinaryOp::Sub, &Expr::zero(expr.ty), inner)?
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right)?,
            ExprKind::Call(Callee::Math(math), all) if math.family == "abs" => {
                let (range, value) = (self.low_bits(&all[0])?.1, self.whole(&[&all[0]])?.remove(0));
                let magnitude =
                    Expr::new(value.ty, ExprKind::Call(Callee::Math(*math), vec![value.clone()]));
                (if range.0 < 0 { magnitude } else { value }, (0, range.1.max(-range.0)))
            }
            _ => return None,
        };
        Some((low.cast(bits), if is_within(range, full) { range } else { full }))
    }

    fn binary(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<(Expr, Range)> {
        let ((a, (a0, a1)), (b, (b0, b1))) = (self.low_bits(left)?, self.low_bits(right)?);
        let corners = |f: fn(i128, i128) -> i128| {
            let all = [f(a0, b0), f(a0, b1), f(a1, b0), f(a1, b1)];
            all.into_iter()
                .fold((all[0], all[0]), |(least, greatest), it| (least.min(it), greatest.max(it)))
        };
        let (unknown, count) =
            (left.ty.scalar.range(), right.as_int().filter(|it| (0..8 * self.bytes).contains(it)));
        let range = match op {
            BinaryOp::Add => (a0 + b0, a1 + b1),
            BinaryOp::Sub => (a0 - b1, a1 - b0),
            // No processor multiplies bytes.
            BinaryOp::Mul if self.bytes > 1 => corners(i128::saturating_mul),
            BinaryOp::Shl if count.is_some() => corners(|a, b| a << b),
            BinaryOp::BitAnd if a0 >= 0 && b0 >= 0 => (0, a1.min(b1)),
            BinaryOp::BitOr | BinaryOp::BitXor if a0 >= 0 && b0 >= 0 => (0, a1 + b1),
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => unknown,
            BinaryOp::Shr | BinaryOp::Div
                if self.bytes > 1
                    && match op {
                        BinaryOp::Shr => count.is_some(),
                        _ => right.as_int().is_some_and(|it| it > 0),
                    } =>
            {
                let [a, b] = self.whole(&[left, right])?.try_into().ok()?;
                let range = if op == BinaryOp::Shr {
                    corners(|a, b| a >> b)
                } else {
                    corners(|a, b| a / b)
                };
                return Some((a.binary(op, b), range));
            }
            _ => return None,
        };
        Some((a.binary(op, b), range))
    }
}

fn is_within(inner: Range, outer: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}
