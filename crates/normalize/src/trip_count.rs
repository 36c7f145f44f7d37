//! The bounds of a `For` that makes the same trips as a loop's test, and what they rely on.
//!
//! A counter moves by a constant. If neither it nor any value that the test computes from it wraps
//! before the test fails, then the test is an inequality on whole numbers, and is solved as one.

use crate::address;
use crate::effects::may_trap;
use crate::ranges::{Range, Ranges};
use crate::recurrence::{Step, split_offset, wraps};
use crate::variation::Variation;
use parac_ir::BinaryOp::{self, Add, And, Eq, Ge, Gt, Le, Lt, Ne, Or, Rem, Sub};
use parac_ir::{Expr, ExprKind, Options, Scalar, Type, UnaryOp, VarId, Walk};

/// More trips than any loop finishes.
const ENDLESS: i64 = 1 << 62;

/// `moving op bound`, where only the left side reads the counter.
pub struct Test {
    moving: Expr,
    op: BinaryOp,
    bound: Expr,
}

impl Test {
    /// The comparisons that must all hold, in the order of their evaluation.
    pub fn all_of(condition: &Expr, var: VarId) -> Option<Vec<Self>> {
        let both = |a: &Expr, b: &Expr| {
            Some(Self::all_of(a, var)?.into_iter().chain(Self::all_of(b, var)?).collect())
        };
        let one = |a: &Expr, op, b: &Expr| Self::new(a, op, b, var).map(|test| vec![test]);
        match &condition.kind {
            ExprKind::Binary(And, a, b) => both(a, b),
            ExprKind::Binary(op, a, b) => one(a, *op, b),
            ExprKind::Cast(value) => one(value, Ne, &Expr::zero(value.ty)),
            ExprKind::Unary(UnaryOp::Not, inner) => match &inner.kind {
                ExprKind::Binary(Or, a, b) => both(&!(**a).clone(), &!(**b).clone()),
                ExprKind::Binary(op, a, b) => {
                    let opposites = [(Lt, Ge), (Le, Gt), (Gt, Le), (Ge, Lt), (Eq, Ne)];
                    one(a, opposites.iter().find(|pair| pair.0 == *op)?.1, b)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn new(left: &Expr, op: BinaryOp, right: &Expr, var: VarId) -> Option<Self> {
        let (moving, op, bound) = match (left.reads(var), right.reads(var)) {
            (true, false) => (left, op, right),
            (false, true) => (right, mirrored(op), left),
            _ => return None,
        };
        let is_exact = moving.ty.scalar.is_integer() || moving.ty == Type::PTR;
        is_exact.then(|| Self { moving: moving.clone(), op, bound: bound.clone() })
    }
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        Lt => Gt,
        Le => Ge,
        Gt => Lt,
        Ge => Le,
        other => other,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Plus,
    Minus,
}

impl Sign {
    pub fn of(self, value: Expr) -> Expr {
        if self == Self::Plus { value } else { -value }
    }

    pub fn of_range(self, range: Range) -> Range {
        if self == Self::Plus { range } else { range.negated() }
    }
}

/// Whether anything but one comparison can end the loop.
#[derive(Clone, Copy, PartialEq)]
pub enum Exits {
    One,
    Several,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    BeforeTrip,
    AfterTrip,
}

pub struct Count {
    pub from: Expr,
    pub to: Expr,
    pub step: i64,
    /// The user's variable is the `For`'s counter with this sign. With none, that counts trips.
    pub sign: Option<Sign>,
    pub assumptions: Vec<Expr>,
}

impl Count {
    fn of_trips(trips: Expr) -> Self {
        Self { from: Expr::long(0), to: trips, step: 1, sign: None, assumptions: Vec::new() }
    }
}

/// The user's variable that a loop tests.
pub struct Counter<'a> {
    pub var: VarId,
    pub start: Expr,
    pub step: Step,
    pub exits: Exits,
    pub timing: Timing,
    pub options: &'a Options,
    pub variation: &'a Variation,
    pub ranges: &'a Ranges,
}

impl Counter<'_> {
    pub fn count(&self, tests: &[Test]) -> Option<Count> {
        let mut count = self.count_one(&tests[0])?;
        for test in &tests[1..] {
            let mut next = self.count_one(test)?;
            let is_risky = may_trap(&test.bound) || may_trap(&test.moving);
            if (&next.from, next.sign) != (&count.from, count.sign)
                || is_risky && !next.assumptions.is_empty()
            {
                return None;
            }
            let both = count.to.clone().least(next.to);
            let is_reached = count.from.clone().below(count.to.clone());
            count.to = if is_risky { is_reached.select(both, count.to) } else { both };
            count.assumptions.append(&mut next.assumptions);
        }
        if self.timing == Timing::AfterTrip {
            count.to = count.from.clone().greatest(count.to) + Expr::long(count.step);
        }
        Some(count)
    }

    fn count_one(&self, test: &Test) -> Option<Count> {
        if self.step.constant().is_none() {
            return self.by_variable_step(test);
        }
        let step =
            self.step.constant().filter(|step| (1..1 << 31).contains(&step.unsigned_abs()))?;
        let (sign, op) =
            if step > 0 { (Sign::Plus, test.op) } else { (Sign::Minus, mirrored(test.op)) };
        let solver = || Solver {
            counter: self,
            test,
            sign,
            op,
            step: step.abs(),
            may_wrap: false,
            assumptions: Vec::new(),
        };
        match self.step {
            Step::Pointer(_) => solver().by_distance(),
            Step::Integer(_) => solver()
                .down_through_zero()
                .or_else(|| solver().by_values())
                .or_else(|| solver().by_difference()),
        }
    }

    /// `for (i = start; i < n; i += stride)`, where all three are fixed throughout the region.
    fn by_variable_step(&self, test: &Test) -> Option<Count> {
        let Step::Integer(increment) = &self.step else { return None };
        let [(Add, amount)] = &increment.terms[..] else { return None };
        let parts = [&self.start, &test.bound, amount];
        let is_fixed = |it: &Expr| self.variation.is_invariant(it) && !may_trap(it);
        let inclusion = [Lt, Le].iter().position(|it| *it == test.op)? as i64;
        if test.moving.as_var().is_none()
            || self.timing == Timing::AfterTrip
            || !parts.iter().all(|it| it.ty == increment.ty && is_fixed(it))
        {
            return None;
        }
        let [start, bound, step] = parts.map(|it| it.clone().cast(Type::I64));
        let (low, high) = wide_range(increment.ty.scalar);
        let (low, high) = (Expr::long(low.max(-ENDLESS / 4)), Expr::long(high.min(ENDLESS / 4)));
        let within =
            |it: &Expr| low.clone().at_most(it.clone()).and(it.clone().at_most(high.clone()));
        let mut assumptions = vec![
            within(&start),
            within(&bound),
            within(&step),
            Expr::long(0).below(step.clone()),
            within(&(bound.clone() + step.clone())),
        ];
        assumptions.retain(|it| it.as_int() != Some(1));
        // The guard computes the quotient before it tests the assumptions.
        let step = step.greatest(Expr::long(1));
        let distance = bound - start + step.clone() + Expr::long(inclusion - 1);
        Some(Count { assumptions, ..Count::of_trips(distance.binary(BinaryOp::Div, step)) })
    }

    fn wraps(&self) -> bool {
        matches!(&self.step, Step::Integer(step) if step.wraps)
    }
}

struct Solver<'a> {
    counter: &'a Counter<'a>,
    test: &'a Test,
    sign: Sign,
    /// The comparison and the step, as they would be if the counter went up.
    op: BinaryOp,
    step: i64,
    /// Whether the test holds a value that could wrap without making the program invalid.
    may_wrap: bool,
    assumptions: Vec<Expr>,
}

impl Solver<'_> {
    /// 1 if the test holds at the bound itself, and 0 if it holds only short of it.
    fn inclusion(&self) -> Option<i64> {
        match self.op {
            Lt | Ne => Some(0),
            Le => Some(1),
            _ => None,
        }
    }

    fn is_plain(&self) -> bool {
        self.test.moving.as_var().is_some()
    }

    /// `p < end`. A valid program stays within one object, so nothing is assumed.
    fn by_distance(self) -> Option<Count> {
        let Counter { var, start, exits, .. } = self.counter;
        let (root, subscripts) = address::split(&self.test.moving);
        let mut parts = subscripts.iter().flat_map(|it| [&it.index, &it.stride]);
        if root.as_var() != Some(*var) || parts.any(|it| it.reads(*var)) || *exits != Exits::One {
            return None;
        }
        let mut first = self.test.moving.clone();
        first.substitute(*var, start);
        let (first, bound) = (first.cast(Type::I64), self.test.bound.clone().cast(Type::I64));
        let bytes = if self.sign == Sign::Plus { bound - first } else { first - bound };
        let rounded = bytes + Expr::long(self.step - 1 + self.inclusion()?);
        let division =
            ExprKind::Binary(BinaryOp::FloorDiv, rounded.into(), Expr::long(self.step).into());
        Some(Count::of_trips(Expr::new(Type::I64, division)))
    }

    /// `for (size_t i = n - 1; i < n; i--)`, which ends by wrapping.
    fn down_through_zero(mut self) -> Option<Count> {
        let (Test { op, bound, .. }, start) = (self.test, &self.counter.start);
        if !self.is_plain()
            || !bound.ty.scalar.is_unsigned()
            || (self.sign, self.step, self.counter.timing) != (Sign::Minus, 1, Timing::BeforeTrip)
        {
            return None;
        }
        let first = match op {
            Lt if *start == bound.clone() - Expr::int(bound.ty, 1) => {
                self.wide(bound)? - Expr::long(1)
            }
            Lt | Ne if *op == Lt || *bound == Expr::int(bound.ty, -1) => {
                let first = self.wide(start)?;
                let end = match op {
                    Lt => self.wide(bound)?,
                    _ => Expr::long(wide_range(bound.ty.scalar).1),
                };
                self.assume_ordered(first.clone(), end - Expr::long(1))?;
                first
            }
            _ => return None,
        };
        let (sign, assumptions) = (Some(Sign::Minus), self.assumptions);
        Some(Count { from: -first, to: Expr::long(1), step: 1, sign, assumptions })
    }

    /// The `For` runs through the user's own values.
    fn by_values(mut self) -> Option<Count> {
        let Counter { start, exits, .. } = self.counter;
        let bound = &self.test.bound;
        let starts_low = start.as_int().is_some_and(|value| (0..1 << 32).contains(&value));
        let limit = self.wide(bound).or_else(|| {
            let is_simple = (self.sign, self.op, self.step) == (Sign::Plus, Lt, 1);
            (bound.ty == Type::U64 && starts_low && is_simple)
                .then(|| at_most_endless(bound.clone()))
        })?;
        let (_, limit) = self.solve(&self.test.moving, limit)?;
        let from = self.sign.of(self.wide(start)?);
        let to = self.sign.of(limit) + Expr::long(self.inclusion()?);
        // With nothing else to end it, a loop that misses its bound overflows.
        if self.op == Ne && (self.may_wrap || *exits == Exits::Several) {
            self.assume_ordered(from.clone(), to.clone())?;
            if self.step > 1 {
                let left_over = (to.clone() - from.clone()).binary(Rem, Expr::long(self.step));
                self.assume_ordered(left_over, Expr::long(0))?;
            }
        }
        let Self { step, sign, assumptions, .. } = self;
        Some(Count { from, to, step, sign: Some(sign), assumptions })
    }

    /// Given the limit on a value computed from the counter, finds that value in the first test
    /// and the limit on the counter.
    fn solve(&mut self, value: &Expr, limit: Expr) -> Option<(Expr, Expr)> {
        let Counter { var, start, exits, options, .. } = self.counter;
        let scalar = value.ty.scalar;
        let (first, counter_limit, may_wrap) = match &value.kind {
            ExprKind::Var(_) => {
                self.may_wrap |= self.counter.wraps();
                // A `Break` may end a loop whose bound is too large to add one to.
                if self.counter.wraps() || *exits == Exits::Several && scalar == Scalar::I64 {
                    self.assume_room(scalar, &limit)?;
                }
                return Some((self.wide(start)?, limit));
            }
            ExprKind::Cast(operand) if scalar.is_integer() && operand.ty.scalar.is_integer() => {
                let (first, counter_limit) = self.solve(operand, limit.clone())?;
                (first, counter_limit, !Range::of(operand.ty.scalar).lies_in(Range::of(scalar)))
            }
            _ => {
                let (operand, op, amount) = split_offset(value, |it| !it.reads(*var))?;
                let (amount, inverse) = (self.wide(amount)?, if op == Add { Sub } else { Add });
                let inner_limit = limit.clone().binary(inverse, amount.clone());
                let may_wrap = wraps(scalar, options);
                if may_wrap {
                    self.assume_no_overflow(&inner_limit)?;
                }
                let (first, counter_limit) = self.solve(operand, inner_limit)?;
                let first = first.binary(op, amount);
                if may_wrap {
                    self.assume_no_overflow(&first)?;
                }
                (first, counter_limit, may_wrap)
            }
        };
        if may_wrap {
            let (low, high) = wide_range(scalar);
            self.may_wrap = true;
            self.assume_ordered(Expr::long(low), first.clone())?;
            self.assume_ordered(first.clone(), Expr::long(high))?;
            self.assume_room(scalar, &limit)?;
        }
        Some((first, counter_limit))
    }

    fn assume_no_overflow(&mut self, sum: &Expr) -> Option<()> {
        if !self.counter.ranges.of_bound(sum).lies_in(Range::of(Scalar::I64)) {
            for term in sum.operands() {
                self.assume_ordered(Expr::long(1 - ENDLESS), term.clone())?;
                self.assume_ordered(term.clone(), Expr::long(ENDLESS - 1))?;
            }
        }
        Some(())
    }

    /// The value that fails the test must fit the type.
    fn assume_room(&mut self, scalar: Scalar, limit: &Expr) -> Option<()> {
        let (low, high) = wide_range(scalar);
        let overshoot = if self.op == Ne { 0 } else { self.step - 1 + self.inclusion()? };
        match self.sign {
            Sign::Plus => self.assume_ordered(limit.clone(), Expr::long(high - overshoot)),
            Sign::Minus => self.assume_ordered(Expr::long(low + overshoot), limit.clone()),
        }
    }

    /// Fails if no guard could test `low <= high`, or it could never hold.
    fn assume_ordered(&mut self, low: Expr, high: Expr) -> Option<()> {
        let Counter { variation, ranges, .. } = self.counter;
        let (below, above) = (ranges.of_bound(&low), ranges.of_bound(&high));
        if below.high <= above.low {
            return Some(());
        }
        if below.low > above.high || !variation.is_affine(&low) || !variation.is_affine(&high) {
            return None;
        }
        let assumption = low.at_most(high);
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
        Some(())
    }

    /// The value as an `I64`, if that and the sums in a bound are exact or are guarded.
    fn wide(&self, value: &Expr) -> Option<Expr> {
        let Counter { variation, ranges, .. } = self.counter;
        let small = Range { low: (-ENDLESS).into(), high: ENDLESS.into() };
        let is_guarded = value.as_int().is_none() && variation.is_affine(value);
        let is_used_as_is = value.ty == Type::I64 && self.is_plain() && self.sign == Sign::Plus;
        (ranges.of(value).lies_in(small) || is_guarded || is_used_as_is)
            .then(|| value.clone().cast(Type::I64))
    }

    /// The number of unit steps from the start to the bound, exact for any values of the type.
    fn by_difference(self) -> Option<Count> {
        let (start, bound) = (self.counter.start.clone(), self.test.bound.clone());
        let inclusion = self.inclusion()?;
        if !self.is_plain() || self.step != 1 || inclusion == 1 && self.counter.wraps() {
            return None;
        }
        let unsigned = Type::of(Scalar::unsigned(start.ty.bytes()));
        let runs = start.clone().binary(self.test.op, bound.clone());
        let (start, bound) = (start.cast(Type::U64), bound.cast(Type::U64));
        let difference = if self.sign == Sign::Plus { bound - start } else { start - bound };
        let trips = at_most_endless(difference.cast(unsigned).cast(Type::U64));
        Some(Count::of_trips(runs.select(trips + Expr::long(inclusion), Expr::long(0))))
    }
}

/// The values of the type that an `I64` can hold and negate.
fn wide_range(scalar: Scalar) -> (i64, i64) {
    let (low, high) = scalar.range();
    (low.max(-i128::from(i64::MAX)) as i64, high.min(i64::MAX.into()) as i64)
}

/// A `U64` as an `I64` that stops a loop no sooner.
fn at_most_endless(count: Expr) -> Expr {
    let endless = Expr::int(Type::U64, ENDLESS);
    count.clone().below(endless.clone()).select(count, endless).cast(Type::I64)
}
