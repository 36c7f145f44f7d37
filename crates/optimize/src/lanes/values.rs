//! Expressions in lanes.

use super::control::both;
use super::{Lanes, Mask};
use parac_analysis::varying::is_lane_by_lane;
use parac_ir::{
    BinaryOp, Block, Callee, Expr, ExprKind, Scalar, Stmt, StmtKind, Type, UnaryOp, Walk,
};

impl Lanes<'_> {
    /// One vector of an expression's values. What must run before it goes to `out`.
    pub(super) fn value(&mut self, expr: &Expr, part: usize, mask: &Mask, out: &mut Block) -> Expr {
        let ty = self.vector_type(expr.ty);
        if !self.varying.differs(expr) {
            return self.uniform(expr, part, mask);
        }
        if let Some(growth) = self.growth(expr, mask) {
            return self.ramp(self.in_lane(expr, part, 0), growth, ty);
        }
        match &expr.kind {
            ExprKind::Var(var) => Expr::var(self.vectors_of(*var)[part], ty),
            ExprKind::Load(address) | ExprKind::StableLoad(address) => {
                self.load(expr, address, part, mask)
            }
            ExprKind::Cast(inner) => self.cast(inner, expr.ty, part, mask, out),
            ExprKind::Select { .. } if let Some((op, sides)) = extreme(expr) => {
                let [a, b] = sides.map(|side| {
                    let side = self.value(side, part, mask, out);
                    self.bind(out, "side", side)
                });
                a.clone().binary(op, b.clone()).select(a, b)
            }
            ExprKind::Select { condition, then, otherwise } => {
                let holds = self.value(condition, part, mask, out);
                let holds = self.bind(out, "holds", holds);
                let then = self.value_where(then, holds.clone(), part, mask, out);
                let otherwise = self.value_where(otherwise, !holds.clone(), part, mask, out);
                self.blend(holds, then, otherwise)
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let left = self.value(left, part, mask, out);
                let left = self.bind(out, "holds", left);
                let (undecided, op) = match op {
                    BinaryOp::And => (left.clone(), BinaryOp::BitAnd),
                    _ => (!left.clone(), BinaryOp::BitOr),
                };
                left.binary(op, self.value_where(right, undecided, part, mask, out))
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                self.compare(*op, [left, right], part, mask, out)
            }
            _ if is_lane_by_lane(expr) => self.lane_by_lane(expr, part, mask, out),
            ExprKind::Binary(op, left, right) => {
                let left = self.value(left, part, mask, out);
                left.binary(*op, self.value(&(**right).clone().cast(expr.ty), part, mask, out))
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand, part, mask, out);
                if *op == UnaryOp::Neg { -operand } else { !operand }
            }
            ExprKind::Call(Callee::Math(math) | Callee::StampedMath(math), arguments) => {
                let argument = self.value(&arguments[0], part, mask, out);
                let argument = self.bind(out, "argument", argument);
                if let ExprKind::Call(Callee::StampedMath(_), _) = expr.kind {
                    self.report_domain_errors(expr, &argument, part, mask, out);
                }
                Expr::new(ty, ExprKind::Call(Callee::Math(*math), vec![argument]))
            }
            _ => unreachable!("scalar code has no other varying expression"),
        }
    }

    /// The value in those of the running lanes in which a condition holds.
    fn value_where(
        &mut self,
        expr: &Expr,
        condition: Expr,
        part: usize,
        mask: &Mask,
        out: &mut Block,
    ) -> Expr {
        let narrowed = self.bind(out, "mask", both(mask.part(part), condition));
        self.value(
            expr,
            part,
            &Mask::Partial { parts: vec![narrowed; self.parts], inhabited: false },
            out,
        )
    }

    /// Whether computing a scalar that no lane wants could fault or set `errno`.
    pub(super) fn could_be_seen(&self, expr: &Expr) -> bool {
        expr.any_expr(|it| match &it.kind {
            ExprKind::Load(_) | ExprKind::StableLoad(_) => !self.safe_loads.contains(it),
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => is_lane_by_lane(it),
            kind => matches!(kind, ExprKind::Call(..)),
        })
    }

    /// The step from lane to lane of a value that may be computed from its first lane, idle or not.
    fn growth(&self, expr: &Expr, mask: &Mask) -> Option<i64> {
        let may_be_empty = matches!(mask, Mask::Partial { inhabited: false, .. });
        self.varying.growth(expr).filter(|_| !(may_be_empty && self.could_be_seen(expr)))
    }

    fn uniform(&self, expr: &Expr, part: usize, mask: &Mask) -> Expr {
        let mut scalar = expr.clone();
        let stamps =
            expr.any_expr(|it| matches!(it.kind, ExprKind::Call(Callee::StampedMath(_), _)));
        if let Mask::Partial { parts, inhabited } = mask
            && self.could_be_seen(expr)
            && (stamps || !inhabited)
        {
            scalar = parts[part].clone().any().select(scalar, Expr::zero(expr.ty));
        }
        self.as_lane(scalar).splat(self.lanes)
    }

    /// A scalar as a lane holds it: a `Bool` becomes 0 or -1.
    pub(super) fn as_lane(&self, scalar: Expr) -> Expr {
        let lane = self.mask_type.with_lanes(1);
        if scalar.ty == Type::BOOL {
            scalar.select(Expr::int(lane, -1), Expr::int(lane, 0))
        } else {
            scalar
        }
    }

    /// `first`, `first + growth`, and so on.
    fn ramp(&self, first: Expr, growth: i64, ty: Type) -> Expr {
        let lane = ty.with_lanes(1);
        let steps = (0..self.lanes).map(|at| Expr::int(lane, growth.wrapping_mul(at.into())));
        first.cast(lane).splat(self.lanes) + Expr::new(ty, ExprKind::Lanes(steps.collect()))
    }

    /// The scalar expression that one lane computes.
    pub(super) fn in_lane(&self, expr: &Expr, part: usize, lane: u8) -> Expr {
        let ahead = (part as i64 * i64::from(self.lanes) + i64::from(lane)) * self.varying.step;
        let mut scalar = expr.clone();
        scalar.replace(&mut |it| match it.as_var()? {
            var if var == self.varying.counter => Some(it.clone() + Expr::long(ahead)),
            var if self.varying.vars.contains(&var) => {
                let vectors = self.vectors.get(&var).expect("a variable is set before it is read");
                Some(self.symbols.read(vectors[part]).lane(lane).cast(it.ty))
            }
            _ => None,
        });
        scalar
    }

    /// A vector of scalars, of which only those of running lanes are computed.
    pub(super) fn gather(&self, mask: Option<&Expr>, scalar: impl Fn(u8) -> Expr) -> Expr {
        let lanes = (0..self.lanes).map(|lane| {
            let value = self.as_lane(scalar(lane));
            let zero = Expr::zero(value.ty);
            is_running(mask, lane).select(value, zero)
        });
        let lanes: Vec<_> = lanes.collect();
        Expr::new(lanes[0].ty.with_lanes(self.lanes), ExprKind::Lanes(lanes))
    }

    fn lane_by_lane(&mut self, expr: &Expr, part: usize, mask: &Mask, out: &mut Block) -> Expr {
        let operands = self.varying.vector_operands(expr);
        let mut vectors = Vec::new();
        for operand in operands {
            let plain = self.varying.differs(operand) && self.varying.growth(operand).is_none();
            vectors.push(plain.then(|| {
                let vector = self.value(operand, part, mask, out);
                self.bind(out, "operand", vector)
            }));
        }
        let result =
            self.gather(mask.part(part), |lane| self.with_operands(expr, &vectors, part, lane));
        self.bind(out, "result", result)
    }

    /// What one lane computes, with its first operands taken from vectors where those are given.
    fn with_operands(&self, expr: &Expr, vectors: &[Option<Expr>], part: usize, lane: u8) -> Expr {
        let mut scalar = expr.clone();
        for (at, operand) in scalar.operands_mut().into_iter().enumerate() {
            *operand = match vectors.get(at) {
                Some(Some(vector)) => vector.clone().lane(lane).cast(operand.ty),
                _ => self.in_lane(operand, part, lane),
            };
        }
        scalar
    }

    /// A vector's square root sets no `errno`, so a negative lane also makes the real call.
    fn report_domain_errors(
        &mut self,
        call: &Expr,
        argument: &Expr,
        part: usize,
        mask: &Mask,
        out: &mut Block,
    ) {
        let negative =
            self.convert(argument.clone().below(Expr::zero(argument.ty)), self.mask_type);
        let negative = self.bind(out, "negative", both(mask.part(part), negative));
        let calls = (0..self.lanes).map(|lane| {
            let call =
                StmtKind::Evaluate(self.with_operands(call, &[Some(argument.clone())], part, lane));
            Stmt::when(is_running(Some(&negative), lane), vec![call.into()])
        });
        out.push(Stmt::when(negative.clone().any(), calls.collect()));
    }

    fn compare(
        &mut self,
        op: BinaryOp,
        [left, right]: [&Expr; 2],
        part: usize,
        mask: &Mask,
        out: &mut Block,
    ) -> Expr {
        let (_, greatest) = self.mask_type.scalar.range();
        let room = (greatest / 2 - 2).min(1 << 40) as i64;
        if let (Some(a), Some(b)) = (self.growth(left, mask), self.growth(right, mask))
            && a.abs_diff(b).saturating_mul(self.lanes.into()) < room as u64
        {
            // Only the difference matters, and only near zero, so narrow lanes can hold it.
            // It is taken of the halves, since that of the whole values could overflow.
            let [left, right] = [left, right].map(|it| self.in_lane(it, part, 0));
            let [halves, odd] = [BinaryOp::Shr, BinaryOp::BitAnd].map(|op| {
                left.clone().binary(op, Expr::long(1)) - right.clone().binary(op, Expr::long(1))
            });
            let halves = halves.greatest(Expr::long(-room / 2 - 1)).least(Expr::long(room / 2 + 1));
            let near = halves * Expr::long(2) + odd;
            return self.ramp(near, a - b, self.mask_type).binary(op, Expr::zero(self.mask_type));
        }
        let [left, right] = [left, right].map(|side| match side.ty {
            Type::BOOL => -self.value(side, part, mask, out),
            _ => self.value(side, part, mask, out),
        });
        self.convert(left.binary(op, right), self.mask_type)
    }

    fn cast(&mut self, inner: &Expr, to: Type, part: usize, mask: &Mask, out: &mut Block) -> Expr {
        if to == Type::BOOL {
            return self.compare(BinaryOp::Ne, [inner, &Expr::zero(inner.ty)], part, mask, out);
        }
        let to = to.with_lanes(self.lanes);
        if let Some(growth) = self.growth(inner, mask).filter(|_| to.scalar.is_integer()) {
            return self.ramp(self.in_lane(inner, part, 0), growth, to);
        }
        let value = self.value(inner, part, mask, out);
        self.convert(if inner.ty == Type::BOOL { -value } else { value }, to)
    }

    /// Doubles or halves the size at each step, which is what there are instructions for.
    pub(super) fn convert(&self, value: Expr, to: Type) -> Expr {
        let (from, goal) = (value.ty.scalar, to.scalar);
        let like = |it: Scalar, bytes| {
            if it.is_unsigned() { Scalar::unsigned(bytes) } else { Scalar::signed(bytes) }
        };
        let next = match (from.is_float(), goal.is_float()) {
            (false, _) if from.bytes() == 2 && goal.bytes() >= 4 && goal != Scalar::U32 => {
                Scalar::I32
            }
            (false, false) if from.bytes() * 2 < goal.bytes() => like(from, from.bytes() * 2),
            (false, true) if from.bytes() == 1 => Scalar::I16,
            (false, false) if from.bytes() > goal.bytes() * 2 => like(from, from.bytes() / 2),
            (true, false) if goal.bytes() < 4 => Scalar::I32,
            _ => goal,
        };
        let value = value.cast(Type { scalar: next, ..to });
        if next == goal { value } else { self.convert(value, to) }
    }

    pub(super) fn blend(&self, mask: Expr, then: Expr, otherwise: Expr) -> Expr {
        // A comparison of values of this size can go straight into the choice.
        self.convert(mask, then.ty.truth()).select(then, otherwise)
    }
}

pub(super) fn is_running(mask: Option<&Expr>, lane: u8) -> Expr {
    mask.map_or(Expr::truth(true), |mask| mask.clone().lane(lane).cast(Type::BOOL))
}

/// A choice between the two values that it compares, as `a < b ? a : b` or `a > b ? a : b`, which
/// is one instruction.
fn extreme(expr: &Expr) -> Option<(BinaryOp, [&Expr; 2])> {
    use BinaryOp::{Ge, Gt, Le, Lt};
    let ExprKind::Select { condition, then, otherwise } = &expr.kind else { return None };
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let is_integer = expr.ty.scalar.is_integer();
    let is_less = match op {
        Lt | Gt if is_integer || expr.ty.scalar.is_float() => *op == Lt,
        Le | Ge if is_integer => *op == Le,
        _ => return None,
    };
    let is_straight = (left, right) == (then, otherwise);
    (is_straight || (right, left) == (then, otherwise))
        .then_some((if is_less == is_straight { Lt } else { Gt }, [then, otherwise]))
}
