//! Variables that only gather values, by an operation whose result does not depend on the order.
//!
//! That holds for integer arithmetic, and for the greatest or least of some floating-point values
//! if no `-0.0` is among them. A floating-point sum is never one.

use parac_ir::clauses::Gather;
use parac_ir::{
    BinaryOp, Callee, Expr, ExprKind, Options, Region, Stmt, StmtKind, Type, VarId, Walk,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    pub var: VarId,
    operation: Operation,
    /// Whether it could meet both zeros, so that a result of zero might have the wrong sign.
    pub zero_is_doubtful: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Integer(BinaryOp),
    /// Takes the new value if it compares so with the old one.
    Best(BinaryOp),
    /// The same, or if the old one is a NaN, as `fmin` and `fmax` do.
    BestNumber(BinaryOp),
    /// A floating-point sum or product, whose last bits do depend on the order.
    Inexact(BinaryOp),
}

/// A statement that brings a value into an integer in memory.
pub struct InMemory {
    pub address: Expr,
    operation: Operation,
    ty: Type,
}

impl InMemory {
    pub fn commutes_with(&self, other: &Self) -> bool {
        (self.operation, self.ty) == (other.operation, other.ty)
    }
}

impl Reduction {
    pub fn in_memory(body: &[Stmt]) -> Option<InMemory> {
        let (last, temporaries) = body.split_last()?;
        let (Self { operation, .. }, address, part) = Self::of_entry(last)?;
        let (ty, old) = (part.ty, address.clone().load(part.ty));
        let is_apart =
            |it: &Stmt| matches!(it.kind, StmtKind::Assign(..)) && !it.any_expr(|it| *it == old);
        temporaries.iter().all(is_apart).then_some(())?;
        // A signed sum could overflow on the way, in an order that the program does not have.
        let wraps = !(ty.scalar.is_signed()
            && matches!(operation, Operation::Integer(BinaryOp::Add | BinaryOp::Mul)));
        wraps.then_some(InMemory { address, operation, ty })
    }

    /// How a statement brings a value into an integer in memory, its address, and that value.
    pub fn of_entry(stmt: &Stmt) -> Option<(Self, Expr, Expr)> {
        let (address, mut value) = match &stmt.kind {
            StmtKind::Store { address, value } => (address, value.clone()),
            StmtKind::If { condition, then, otherwise } => match (&then[..], &otherwise[..]) {
                ([Stmt { kind: StmtKind::Store { address, value }, .. }], []) => (
                    address,
                    condition.clone().select(value.clone(), address.clone().load(value.ty)),
                ),
                _ => return None,
            },
            _ => return None,
        };
        let (ty, var) = (value.ty, VarId(u32::MAX));
        let old = address.clone().load(ty);
        value.replace(&mut |it| (*it == old).then(|| Expr::var(var, ty)));
        let (operation, part) = update(var, &value).filter(|_| ty.scalar.is_integer())?;
        let bits = Type::of(parac_ir::Scalar::unsigned(ty.bytes()));
        let part = if subtracts(&value) { -part.clone().cast(bits) } else { part.clone() };
        Some((Self { var, operation, zero_is_doubtful: false }, address.clone(), part.cast(ty)))
    }

    /// The integer that changes nothing.
    pub fn identity(&self, ty: Type) -> Expr {
        let (least, greatest) = ty.scalar.range();
        match self.operation {
            Operation::Integer(BinaryOp::Mul) => Expr::int(ty, 1),
            Operation::Integer(BinaryOp::BitAnd) => Expr::int(ty, -1),
            Operation::Best(BinaryOp::Gt) => Expr::int(ty, least as i64),
            Operation::Best(_) => Expr::int(ty, greatest as i64),
            _ => Expr::zero(ty),
        }
    }

    /// The variables that the region mentions in nothing but such updates.
    pub fn all_in(region: &Region, options: &Options) -> Vec<Self> {
        let stores = region.body.any_stmt(|it| matches!(it.kind, StmtKind::Store { .. }))
            || region
                .body
                .any_expr(|it| it.is_ordered_call() || !it.written_arguments().is_empty());
        let reduction = |&var: &VarId| {
            let it = Self::of(var, &region.body)?;
            let is_float = region.symbols[var].ty.scalar.is_float();
            // Only a region that stores nothing can still be given up when its result is known.
            let safe = !(it.zero_is_doubtful && stores || is_float && options.exact_float_flags);
            (safe && region.inputs.contains(&var)).then_some(it)
        };
        region.outputs.iter().filter_map(reduction).collect()
    }

    /// If a body mentions the variable in nothing but updates of one kind.
    pub fn of(var: VarId, body: &[Stmt]) -> Option<Self> {
        let mut updates = Vec::new();
        body.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Assign(to, value) if *to == var => updates.push(update(var, value)),
            _ if stmt.exprs().iter().any(|it| it.reads(var)) => updates.push(None),
            _ => {}
        });
        let updates: Vec<_> = updates.into_iter().collect::<Option<_>>()?;
        let &(operation, part) =
            updates.first().filter(|first| updates.iter().all(|it| it.0 == first.0))?;
        let zero_is_doubtful = part.ty.scalar.is_float()
            && !updates.iter().all(|it| is_never_negative_zero(it.1, body, 0));
        Some(Self { var, operation, zero_is_doubtful })
    }

    /// A `double` to which a body only adds terms that are never negative. Its last bits depend on
    /// the order, but in any order it is within [`Self::NORM_ERROR`] of itself.
    pub fn of_norm(var: VarId, body: &[Stmt]) -> Option<Self> {
        let is_term = |it: &Expr| {
            let it = if let ExprKind::Cast(inner) = &it.kind { inner } else { it };
            let is_size =
                matches!(it.kind, ExprKind::Call(Callee::Math(math), _) if math.family == "fabs");
            it.ty.scalar.is_float() && (is_size || is_square_sum(it))
        };
        let adds =
            |(op, term): (_, &Expr)| op == BinaryOp::Add && term.ty == Type::F64 && is_term(term);
        Self::inexact(var, body, adds)
    }

    /// A floating-point variable that a body only adds to, or only multiplies, by steps that pass.
    pub fn inexact(
        var: VarId,
        body: &[Stmt],
        passes: impl Fn((BinaryOp, &Expr)) -> bool,
    ) -> Option<Self> {
        let mut kinds = Vec::new();
        body.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Assign(to, value) if *to == var => {
                let step = float_step(var, value).filter(|&it| passes(it));
                kinds
                    .push(step.map(|(op, _)| if op == BinaryOp::Mul { op } else { BinaryOp::Add }));
            }
            _ if stmt.exprs().iter().any(|it| it.reads(var)) => kinds.push(None),
            _ => {}
        });
        let op = (*kinds.first()?).filter(|&op| kinds.iter().all(|it| *it == Some(op)))?;
        Some(Self { var, operation: Operation::Inexact(op), zero_is_doubtful: false })
    }

    /// The same for a variable that does not start as a NaN, and so needs no test for one.
    pub fn never_nan(self) -> Self {
        match self.operation {
            Operation::BestNumber(op) => Self { operation: Operation::Best(op), ..self },
            _ => self,
        }
    }

    pub fn is_inexact(&self) -> bool {
        matches!(self.operation, Operation::Inexact(_))
    }

    /// A relative bound for up to 2^40 terms, in any rounding mode.
    pub const NORM_ERROR: f64 = 1.0 / 1024.0;

    /// A variable that is only ever set.
    pub fn of_flag(var: VarId) -> Self {
        Self { var, operation: Operation::Integer(BinaryOp::BitOr), zero_is_doubtful: false }
    }

    /// The operation, if PARAC has a name for it.
    pub fn gather(&self) -> Option<Gather> {
        Some(match self.operation {
            Operation::Inexact(_) => return None,
            Operation::Integer(BinaryOp::Add) => Gather::Sum,
            Operation::Integer(BinaryOp::Mul) => Gather::Product,
            Operation::Integer(BinaryOp::BitAnd) => Gather::And,
            Operation::Integer(BinaryOp::BitOr) => Gather::Or,
            Operation::Integer(_) => Gather::Xor,
            Operation::Best(BinaryOp::Gt) | Operation::BestNumber(BinaryOp::Gt) => Gather::Max,
            Operation::Best(_) | Operation::BestNumber(_) => Gather::Min,
        })
    }

    /// What a partial result starts from, given the whole so far.
    pub fn start(&self, whole: Expr) -> Expr {
        match self.operation {
            Operation::Integer(BinaryOp::Add | BinaryOp::BitXor) => Expr::zero(whole.ty),
            Operation::Inexact(op) => {
                Expr::float(whole.ty, if op == BinaryOp::Mul { 1.0 } else { -0.0 })
            }
            Operation::Integer(BinaryOp::Mul) => Expr::int(whole.ty, 1),
            _ => whole,
        }
    }

    /// Brings a value, or a partial result, into the whole.
    pub fn merge(&self, whole: Expr, part: Expr) -> Expr {
        let better = |op| part.clone().binary(op, whole.clone());
        match self.operation {
            Operation::Integer(op) => {
                // In another order, a signed sum could overflow on the way.
                let (ty, bits) = (whole.ty, Type::of(parac_ir::Scalar::unsigned(whole.ty.bytes())));
                whole.cast(bits).binary(op, part.cast(bits)).cast(ty)
            }
            Operation::Inexact(op) => whole.binary(op, part),
            Operation::Best(op) => better(op).select(part, whole),
            Operation::BestNumber(op) => {
                better(op).or(whole.clone().binary(BinaryOp::Ne, whole.clone())).select(part, whole)
            }
        }
    }

    /// What an update adds, if the reduction is a sum.
    pub fn addend<'a>(&self, value: &'a Expr) -> Option<&'a Expr> {
        let adds = self.operation == Operation::Integer(BinaryOp::Add) && !subtracts(value);
        Some(update(self.var, value).filter(|_| adds)?.1)
    }

    /// An update's value in the form of [`Self::merge`], which may run in any order.
    pub fn reordered(&self, value: &Expr) -> Expr {
        let whole = Expr::var(self.var, value.ty);
        match (update(self.var, value), self.operation) {
            (Some((_, part)), Operation::Integer(_)) if subtracts(value) => {
                let bits = Type::of(parac_ir::Scalar::unsigned(value.ty.bytes()));
                self.merge(whole, (-part.clone().cast(bits)).cast(value.ty))
            }
            (Some((_, part)), _) => self.merge(whole, part.clone()),
            _ => value.clone(),
        }
    }
}

/// Looks through conversions between integers of one size.
fn bits_of(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(inner)
            if inner.ty.scalar.is_integer()
                && expr.ty.scalar.is_integer()
                && inner.ty.bytes() == expr.ty.bytes() =>
        {
            bits_of(inner)
        }
        _ => expr,
    }
}

fn subtracts(value: &Expr) -> bool {
    matches!(bits_of(value).kind, ExprKind::Binary(BinaryOp::Sub, ..))
}

/// The operation of `var = value`, and the value that it brings in.
fn update(var: VarId, value: &Expr) -> Option<(Operation, &Expr)> {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Ge, Gt, Le, Lt, Mul, Sub};
    let is_var = |expr: &Expr| bits_of(expr).as_var() == Some(var);
    let other = |a, b| [(a, b), (b, a)].into_iter().find(|&(own, _)| is_var(own)).map(|it| it.1);
    let (operation, part): (_, &Expr) = match &bits_of(value).kind {
        ExprKind::Binary(op, a, b) if value.ty.scalar.is_integer() && value.ty.bytes() >= 4 => {
            match op {
                Add | Mul | BitAnd | BitOr | BitXor => (Operation::Integer(*op), other(a, b)?),
                Sub if is_var(a) => (Operation::Integer(Add), b),
                _ => return None,
            }
        }
        ExprKind::Select { condition, then, otherwise } if bits_of(value) == value => {
            let ExprKind::Binary(op @ (Lt | Le | Gt | Ge), left, right) = &condition.kind else {
                return None;
            };
            let part = other(then, otherwise)?;
            (other(left, right)? == part
                && [then, otherwise, left, right].iter().all(|it| it.ty == value.ty))
            .then_some(())?;
            let keeps_when_true = is_var(then);
            // With the arms this way round, a NaN would make it forget all that came before.
            (!keeps_when_true || value.ty.scalar.is_integer()).then_some(())?;
            let greatest = matches!(op, Gt | Ge) ^ is_var(left) ^ keeps_when_true;
            (Operation::Best(if greatest { Gt } else { Lt }), part)
        }
        ExprKind::Call(Callee::Math(math), both) if ["fmax", "fmin"].contains(&math.family) => (
            Operation::BestNumber(if math.family == "fmax" { Gt } else { Lt }),
            other(&both[0], &both[1])?,
        ),
        _ => return None,
    };
    (!part.reads(var)).then_some((operation, part))
}

/// The operator and the other operand of `var = var + e`, also where a condition may skip it.
fn float_step(var: VarId, value: &Expr) -> Option<(BinaryOp, &Expr)> {
    use BinaryOp::{Add, Mul, Sub};
    let is_var = |it: &Expr| it.as_var() == Some(var);
    let (op, part) = match &value.kind {
        ExprKind::Binary(op @ (Add | Sub | Mul), old, part) if is_var(old) => (*op, &**part),
        ExprKind::Binary(op @ (Add | Mul), part, old) if is_var(old) => (*op, &**part),
        ExprKind::Select { condition, then, otherwise } if !condition.reads(var) => {
            let pairs = [(then, otherwise), (otherwise, then)];
            float_step(var, pairs.into_iter().find(|it| is_var(it.1))?.0)?
        }
        _ => return None,
    };
    (value.ty.scalar.is_float() && !part.reads(var)).then_some((op, part))
}

fn is_never_negative_zero(expr: &Expr, body: &[Stmt], depth: usize) -> bool {
    let holds = |it: &Expr| is_never_negative_zero(it, body, depth);
    match &expr.kind {
        ExprKind::Float(bits) => f64::from_bits(*bits).is_sign_positive(),
        ExprKind::Cast(inner) => {
            inner.ty.scalar.is_integer() || (inner.ty.bytes() < expr.ty.bytes() && holds(inner))
        }
        ExprKind::Call(Callee::Math(math), all) => {
            math.family == "fabs" || (math.family == "sqrt" && is_square_sum(&all[0]))
        }
        ExprKind::Select { then, otherwise, .. } => holds(then) && holds(otherwise),
        // A temporary, which is assigned before it is read.
        ExprKind::Var(var) if depth < 4 => {
            let mut values = Vec::new();
            body.each_stmt(&mut |it| match &it.kind {
                StmtKind::Assign(to, value) if to == var => values.push(value),
                _ => {}
            });
            let fresh = !crate::liveness::live_before(body, &Default::default()).contains(var);
            fresh && values.into_iter().all(|it| is_never_negative_zero(it, body, depth + 1))
        }
        _ => is_square_sum(expr),
    }
}

fn is_square_sum(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul, a, b) => a == b,
        ExprKind::Binary(BinaryOp::Add, a, b) => is_square_sum(a) && is_square_sum(b),
        _ => false,
    }
}
