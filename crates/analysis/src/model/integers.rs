//! C's integers as mathematical ones.
//!
//! ```text
//! (long)((unsigned)i * n + 1u)    becomes    i * n' + 1,    n' = (long)n
//!                                 assuming   0 <= i * n' + 1 < 2^32
//! ```
//!
//! Unsigned arithmetic is right modulo 2^N whatever happens on the way, so a range is assumed only
//! where a value is widened, compared or divided. Signed overflow is undefined, and needs nothing.

use super::boundaries::Undecided;
use super::statements::{Builder, Place};
use super::{PARAMETER_LIMIT, Parameter, RangeCheck, formula, term};
use crate::poly::Poly;
use parac_ir::{BinaryOp, Callee, Errno, Expr, ExprKind, Origin, Scalar, Type, UnaryOp, Walk};
use parac_isl::{Dim, Set, Term};

/// A condition that would put more into a domain is taken as one on the data.
const MOST_DIVISIONS: usize = 4;
/// The same for an equality that would cut it into more pieces, as each case of a long ladder does.
const MOST_PIECES: usize = 6;
/// A period this long is a grid's side, and not a parity.
const LONG_PERIOD: i64 = 16;

/// An `I64` that agrees with a source expression in the bits of that expression's type.
pub(super) struct Wide {
    pub value: Expr,
    /// Whether it is known to be the very same number.
    exact: bool,
}

/// What a conversion has assumed so far. It counts only if the whole conversion succeeds.
#[derive(Default)]
pub(super) struct Assumed {
    violations: Vec<Set>,
    range_checks: Vec<RangeCheck>,
}

impl Builder<'_> {
    /// Runs a conversion, and keeps its assumptions only if it gives something.
    pub(super) fn attempt<T>(&mut self, convert: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = std::mem::take(&mut self.assumed);
        let result = convert(self);
        let mut inner = std::mem::replace(&mut self.assumed, outer);
        if result.is_some() {
            self.model.violations.append(&mut inner.violations);
            self.model.range_checks.append(&mut inner.range_checks);
        }
        result
    }

    /// The value of an integer expression, if it is affine.
    pub(super) fn affine(&mut self, expr: &Expr, place: &Place) -> Option<(Expr, Term)> {
        let value = self.exact(expr, place)?;
        let poly = self.linearize(&Poly::of(&value));
        Some((poly.to_expr(), term(&poly)?))
    }

    /// A condition as one on `I64`s, and where it holds, if it is affine.
    pub(super) fn condition(&mut self, expr: &Expr, place: &Place) -> Option<(Expr, Set)> {
        let structural = self.attempt(|this| match &expr.kind {
            ExprKind::Int(_) => Some(expr.clone()),
            ExprKind::Unary(UnaryOp::Not, inner) => Some(!this.condition(inner, place)?.0),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (left, holds) = this.condition(left, place)?;
                let rest =
                    if *op == BinaryOp::And { place.inside(&holds) } else { place.outside(&holds) };
                Some(left.binary(*op, this.condition(right, &rest)?.0))
            }
            ExprKind::Binary(op, left, right) if left.ty.scalar.is_integer() => {
                let test = this.affine(left, place)?.0.binary(*op, this.affine(right, place)?.0);
                this.decide(test, place)
            }
            // Apart, each pointer's load can be probed.
            ExprKind::Binary(BinaryOp::Eq, left, right)
                if left.ty == Type::PTR && matches!(right.kind, ExprKind::Address(_)) =>
            {
                let same = this.parameter(left, place)?.equals((**right).clone());
                Some(Expr::long(0).below(this.parameter(&same, place)?))
            }
            _ => None,
        });
        let wide =
            structural.or_else(|| Some(Expr::long(0).below(self.parameter(expr, place)?)))?;
        let holds = formula(&wide)?;
        let is_simple = |side: Place| side.nest.domain.divisions() <= MOST_DIVISIONS;
        if let ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, ..) = wide.kind {
            let pieces = |place: &Place| place.nest.domain.disjuncts().len();
            let most = pieces(&place.inside(&holds)).max(pieces(&place.outside(&holds)));
            (most <= MOST_PIECES.max(pieces(place))).then_some(())?;
        }
        (holds.divisions() == 0
            || is_simple(place.inside(&holds)) && is_simple(place.outside(&holds)))
        .then_some((wide, holds))
    }

    /// A comparison of affine values, or the constant that the place makes of it.
    fn decide(&mut self, test: Expr, place: &Place) -> Option<Expr> {
        let (holds, domain) = (formula(&test)?, &place.nest.domain);
        Some(match (domain.meets(&holds), domain.implies(&holds)) {
            (true, false) => {
                self.undecided.push(Undecided { nest: place.nest.clone(), holds });
                test
            }
            (_, always) => Expr::truth(always),
        })
    }

    /// `value % divisor` for a value that the divisor is added to or that runs up to it, as in a
    /// periodic neighbour. It is assumed to be below three times the divisor.
    fn wrapped(&mut self, value: &Expr, divisor: &Expr, place: &Place) -> Option<Expr> {
        self.is_invariant(divisor).then_some(())?;
        let ((value, own), (divisor, period)) =
            (self.affine(value, place)?, self.affine(divisor, place)?);
        let outside = place.nest.domain.minus(&own.within(&Term::constant(0), &period.times(3)));
        (!outside.meets(&Term::constant(LONG_PERIOD).at_most(&period))).then_some(())?;
        self.assumed.violations.push(place.nest.hide(&outside));
        let less = |times| value.clone() - divisor.clone() * Expr::long(times);
        let once = self.decide(less(1).below(Expr::long(0)), place)?;
        Some(once.select(
            less(0),
            self.decide(less(2).below(Expr::long(0)), place)?.select(less(1), less(2)),
        ))
    }

    pub(super) fn exact(&mut self, expr: &Expr, place: &Place) -> Option<Expr> {
        let Wide { value, exact } = self.widen(expr, place)?;
        if !exact {
            self.assume_in_range(&value, expr.ty.scalar, place)?;
        }
        Some(value)
    }

    pub(super) fn widen(&mut self, expr: &Expr, place: &Place) -> Option<Wide> {
        let structural =
            self.widen_structure(expr, place).or_else(|| self.step_of_table(expr, place));
        structural.or_else(|| Some(Wide { value: self.parameter(expr, place)?, exact: true }))
    }

    /// An entry of a table of steps, which is assumed to be as its initializer has it.
    fn step_of_table(&mut self, expr: &Expr, place: &Place) -> Option<Wide> {
        let (object, offset) = match &expr.kind {
            ExprKind::Var(var) => match self.model.symbols[*var].origin {
                Origin::Promoted { object, offset } => (object, offset),
                _ => return None,
            },
            ExprKind::StableLoad(address) => match Poly::of_address(address) {
                (&Expr { kind: ExprKind::Address(it), .. }, offset) => (it, offset.as_constant()?),
                _ => return None,
            },
            _ => return None,
        };
        let step = self.model.symbols[object].step_at(offset, expr.ty)?;
        let known = self.model.known.clone();
        let var = self.parameter(expr, place)?.as_var();
        let parameter = self.model.parameters.iter_mut().find(|it| Some(it.var) == var)?;
        // It lies in a declared object, and no set will speak of it.
        (parameter.when, parameter.doubtful, parameter.limits) = (None, false, Some((step, step)));
        self.model.known = known;
        Some(Wide { value: Expr::long(step), exact: step >= 0 || expr.ty != Type::U64 })
    }

    fn widen_structure(&mut self, expr: &Expr, place: &Place) -> Option<Wide> {
        let scalar = expr.ty.scalar;
        let exactly = |value| Some(Wide { value, exact: true });
        match &expr.kind {
            ExprKind::Int(value) => {
                let signed = Scalar::signed(scalar.bytes()).wrap(*value);
                let small = if scalar.bytes() < 4 { *value } else { signed };
                Some(Wide { value: Expr::long(small), exact: small >= 0 || scalar.is_signed() })
            }
            ExprKind::Var(var) if place.nest.has(*var) => exactly(expr.clone()),
            ExprKind::Cast(inner) if inner.ty == Type::BOOL => {
                exactly(self.condition(inner, place)?.0.select(Expr::long(1), Expr::long(0)))
            }
            ExprKind::Cast(inner) if inner.ty.scalar.is_integer() && scalar.is_integer() => {
                let (from, to) = (inner.ty.scalar.range(), scalar.range());
                let fits = to.0 <= from.0 && from.1 <= to.1;
                let value = match scalar.bytes() > inner.ty.bytes() {
                    true => self.exact(inner, place)?,
                    false => self.widen(inner, place)?.value,
                };
                Some(Wide { value, exact: fits })
            }
            ExprKind::Unary(UnaryOp::Neg, inner) => {
                self.arithmetic(BinaryOp::Sub, &Expr::int(expr.ty, 0), inner, place)
            }
            ExprKind::Binary(op, left, right) if scalar.is_integer() => {
                self.arithmetic(*op, left, right, place)
            }
            ExprKind::Select { condition, then, otherwise } if scalar.is_integer() => {
                let (condition, holds) = self.condition(condition, place)?;
                if let Some(truth) = condition.as_int() {
                    return self.widen(if truth == 0 { otherwise } else { then }, place);
                }
                let then = self.affine(then, &place.inside(&holds))?.0;
                exactly(condition.select(then, self.affine(otherwise, &place.outside(&holds))?.0))
            }
            ExprKind::Call(Callee::Math(math), arguments)
                if math.family.ends_with("abs") && scalar.is_signed() =>
            {
                let value = self.affine(&arguments[0], place)?.0;
                Some(Wide {
                    value: value.clone().greatest(-value),
                    exact: !self.options.signed_wraps,
                })
            }
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
        place: &Place,
    ) -> Option<Wide> {
        let constant = right.as_int().filter(|value| (1..1 << 30).contains(value));
        let power = || Some(Expr::long(1 << constant?));
        let value = match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => {
                let exact = left.ty.scalar.is_signed() && !self.options.signed_wraps;
                let is_stride = op == BinaryOp::Mul && !self.is_invariant(left);
                let right = &if is_stride { self.unclamped(right, place) } else { right.clone() };
                let mut operand = |expr| match exact {
                    true => self.exact(expr, place),
                    false => Some(self.widen(expr, place)?.value),
                };
                return Some(Wide { value: operand(left)?.binary(op, operand(right)?), exact });
            }
            BinaryOp::Shl if constant? < 30 => {
                return Some(Wide {
                    value: self.widen(left, place)?.value * power()?,
                    exact: false,
                });
            }
            BinaryOp::Shr if constant? < 30 => self.affine(left, place)?.0.floor_div(power()?),
            BinaryOp::Rem if constant.is_none() => self.wrapped(left, right, place)?,
            BinaryOp::Rem
                if constant? >= LONG_PERIOD
                    && let Some(value) = self.wrapped(left, right, place) =>
            {
                value
            }
            BinaryOp::Div | BinaryOp::Rem => {
                let divisor = Expr::long(constant?);
                self.affine(left, place)?.0.binary(op, divisor)
            }
            BinaryOp::BitAnd if (constant? + 1).count_ones() == 1 => {
                let (value, modulus) = (self.affine(left, place)?.0, Expr::long(constant? + 1));
                value.clone() - value.floor_div(modulus.clone()) * modulus
            }
            BinaryOp::Min | BinaryOp::Max | BinaryOp::FloorDiv => {
                self.affine(left, place)?.0.binary(op, self.affine(right, place)?.0)
            }
            _ => return None,
        };
        Some(Wide { value, exact: true })
    }

    /// A pointer that walks through an inner loop has the stride `Max(0, n)`. That is taken for `n`,
    /// which is assumed not to be negative.
    fn unclamped(&mut self, stride: &Expr, place: &Place) -> Expr {
        let mut stride = stride.clone();
        stride.replace(&mut |part| {
            let ExprKind::Binary(BinaryOp::Max, one, other) = &part.kind else { return None };
            let (floor, size) = one.as_int().zip(Some(other)).or(other.as_int().zip(Some(one)))?;
            (part.ty == Type::I64 && self.is_invariant(size)).then_some(())?;
            let too_small = self.affine(size, place)?.1.below(&Term::constant(floor));
            self.assumed.violations.push(place.nest.hide(&too_small.and(&place.nest.domain)));
            Some((**size).clone())
        });
        stride
    }

    fn assume_in_range(&mut self, value: &Expr, scalar: Scalar, place: &Place) -> Option<()> {
        let value = self.linearize(&Poly::of(value));
        let (least, greatest) = scalar.range();
        let bound = |bound: i128| Term::constant(bound.clamp(-1 << 62, 1 << 62) as i64);
        let Some(affine) = term(&value) else {
            let plain = |(monomial, c): (&Vec<Expr>, i64)| {
                c.unsigned_abs() < 1 << 24 && monomial.iter().all(|atom| atom.as_var().is_some())
            };
            (scalar.bytes() >= 4 && value.terms().all(plain)).then_some(())?;
            let (counters, domain) = (place.nest.counters(), place.nest.domain.clone());
            self.assumed.range_checks.push(RangeCheck { value, scalar, counters, domain });
            return Some(());
        };
        let mut outside = affine.below(&bound(least));
        // Affine terms of limited parameters stay far below 2^62.
        match scalar {
            Scalar::I64 => return Some(()),
            Scalar::U64 => {}
            _ => outside = outside.or(&bound(greatest).below(&affine)),
        }
        if outside.and(&place.nest.domain).meets(&self.model.known) {
            // Narrow integers are meant to wrap.
            (scalar.bytes() >= 4).then_some(())?;
            self.assumed.violations.push(place.nest.hide(&outside.and(&place.nest.domain)));
        }
        Some(())
    }

    /// Names each product of parameters, which makes it affine, and each quotient, which keeps
    /// strides out of the sets.
    pub(super) fn linearize(&mut self, poly: &Poly) -> Poly {
        let named = poly.terms().map(|(monomial, coefficient)| {
            let fixed = monomial.vars_read().into_iter().all(|var| self.is_parameter(var));
            let divides = |it: &Expr| {
                matches!(
                    it.kind,
                    ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::FloorDiv, ..)
                )
            };
            if !fixed || (monomial.len() < 2 && !monomial.iter().any(divides)) {
                return (monomial.clone(), coefficient);
            }
            let product = Poly::term(monomial.clone(), 1).to_saturating_expr();
            let known =
                self.model.parameters.iter().find(|it| it.value == product).map(|it| it.var);
            let var =
                known.unwrap_or_else(|| self.add_parameter("derived", product, Scalar::I64, None));
            if let (None, Some(value)) = (known, term(&Poly::term(monomial.clone(), 1))) {
                self.model.quotients = self.model.quotients.and(&Term::var(var).equals(&value));
            }
            (vec![Expr::index(var)], coefficient)
        });
        named.collect()
    }

    fn is_parameter(&self, var: parac_ir::VarId) -> bool {
        self.model.parameters.iter().any(|parameter| parameter.var == var)
    }

    pub(super) fn is_invariant(&self, expr: &Expr) -> bool {
        !expr.any_expr(|part| match &part.kind {
            ExprKind::Var(var) => self.assigned.contains(var),
            ExprKind::Call(Callee::Math(math), _) => math.errno == Errno::MaySet,
            ExprKind::Load(_) | ExprKind::Call(..) => true,
            _ => false,
        })
    }

    /// The variable that holds an invariant integer or pointer from the start of the region.
    pub(super) fn parameter(&mut self, expr: &Expr, place: &Place) -> Option<Expr> {
        self.is_invariant(expr).then_some(())?;
        // An error exit may be all that keeps the program from a load. Only the outermost bounds
        // come before every exit.
        let certain = place.certain && (!self.may_leave || place.nest.levels.is_empty());
        let needed = place.nest.hide(&place.nest.domain).simplified();
        if let Some(&at) = self.parameter_of.get(expr) {
            self.need_parameter(at, &needed, certain);
            return Some(self.model.symbols.read(self.model.parameters[at].var));
        }
        let loads = expr.any_expr(|part| matches!(part.kind, ExprKind::StableLoad(_)));
        let may_trap = expr.any_expr(|part| match &part.kind {
            _ if part.ty.scalar.is_float() => self.options.exact_float_flags,
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) => {
                let least = match &by.kind {
                    ExprKind::Binary(BinaryOp::Max, _, least) => least,
                    _ => by,
                };
                least.as_int().is_none_or(|it| it <= 0)
            }
            _ => false,
        });
        let may_fault = loads || may_trap;
        // A load can be probed, if its address is at hand.
        let probed = matches!(expr.kind, ExprKind::StableLoad(_)) && !may_trap;
        (certain || !may_fault || probed).then_some(())?;
        let (mut value, first_load) = (expr.clone(), self.pending.len());
        value.replace(&mut |part| {
            matches!(part.kind, ExprKind::StableLoad(_)).then(|| self.value(part, place))
        });
        self.pending[first_load..].iter_mut().for_each(|it| it.is_for_parameter = true);
        let ty = if expr.ty == Type::PTR { Type::PTR } else { Type::I64 };
        let name = self.name_of(expr);
        let var =
            self.add_parameter(&name, value.cast(ty), expr.ty.scalar, may_fault.then_some(needed));
        self.model.parameters.last_mut()?.doubtful = may_fault && !certain;
        self.parameter_of.insert(expr.clone(), self.model.parameters.len() - 1);
        Some(self.model.symbols.read(var))
    }

    /// Computes a parameter for one more use, or fails the guard where that is not safe.
    fn need_parameter(&mut self, at: usize, needed: &Set, certain: bool) {
        let (earlier, rest) = self.model.parameters.split_at_mut(at);
        let certain = certain || rest[0].doubtful;
        let Some(when) = rest[0].when.as_mut().filter(|when| !needed.implies(when)) else { return };
        let ready = |dim: &Dim| earlier.iter().any(|it| Dim::Var(it.var) == *dim);
        if certain && needed.dims().iter().all(ready) {
            *when = when.or(needed).simplified();
        } else {
            self.model.violations.push(needed.minus(when));
        }
    }

    fn add_parameter(
        &mut self,
        name: &str,
        value: Expr,
        from: Scalar,
        when: Option<Set>,
    ) -> parac_ir::VarId {
        let var = self.model.symbols.temporary(name, value.ty);
        let mut limits = None;
        if from != Scalar::Ptr {
            let limit = i128::from(PARAMETER_LIMIT);
            let (least, greatest) = from.range();
            let (least, greatest) = (least.max(-limit) as i64, greatest.min(limit) as i64);
            let range =
                Term::var(var).within(&Term::constant(least), &Term::constant(greatest + 1));
            self.model.known = self.model.known.and(&range);
            limits = (from.bytes() == 8).then_some((least, greatest));
        }
        self.model.parameters.push(Parameter { var, value, when, doubtful: false, limits });
        var
    }
}
