//! `I64` expressions as polynomials. Whatever is not a sum or a product is an atom.

use parac_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, VarId, Walk};
use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

/// A product of atoms, in order. The empty one is 1.
pub type Monomial = Vec<Expr>;

/// Coefficients wrap, as addresses do.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Poly(BTreeMap<Monomial, i64>);

/// A product that would expand to more terms than this stays an atom.
const MOST_TERMS: usize = 64;

impl Poly {
    pub fn constant(value: i64) -> Self {
        Self::term(Vec::new(), value)
    }

    pub fn var(var: VarId) -> Self {
        Self::term(vec![Expr::index(var)], 1)
    }

    pub fn term(monomial: Monomial, coefficient: i64) -> Self {
        [(monomial, coefficient)].into_iter().collect()
    }

    pub fn of(expr: &Expr) -> Self {
        let atom = || Self::term(vec![expr.clone()], 1);
        match &expr.kind {
            ExprKind::Int(value) => Self::constant(*value),
            ExprKind::Unary(UnaryOp::Neg, operand) => Self::of(operand).times(-1),
            ExprKind::Binary(BinaryOp::Add, a, b) => &Self::of(a) + &Self::of(b),
            ExprKind::Binary(BinaryOp::Sub, a, b) => &Self::of(a) - &Self::of(b),
            ExprKind::Binary(BinaryOp::Mul, a, b) => {
                let (a, b) = (Self::of(a), Self::of(b));
                if a.0.len() * b.0.len() > MOST_TERMS { atom() } else { &a * &b }
            }
            _ => atom(),
        }
    }

    /// An address as a base and a number of bytes.
    pub fn of_address(address: &Expr) -> (&Expr, Self) {
        match &address.kind {
            ExprKind::Element { base, index, stride } => {
                let (root, offset) = Self::of_address(base);
                (root, &offset + &(&Self::of(index) * &Self::of(stride)))
            }
            _ => (address, Self::default()),
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, i64)> {
        self.0.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn constant_part(&self) -> i64 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.constant_part())
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    /// The greatest common divisor of the coefficients.
    pub fn content(&self) -> i64 {
        self.0.values().copied().fold(0, gcd)
    }

    pub fn times(&self, factor: i64) -> Self {
        self.terms().map(|(monomial, c)| (monomial.clone(), c.wrapping_mul(factor))).collect()
    }

    /// Divides each coefficient, which must be a multiple.
    pub fn over(&self, divisor: i64) -> Self {
        self.terms().map(|(monomial, c)| (monomial.clone(), c / divisor)).collect()
    }

    /// A term of the highest degree.
    pub fn leading(&self) -> Option<(&Monomial, i64)> {
        self.terms().max_by_key(|(monomial, _)| monomial.len())
    }

    pub fn reads(&self, var: VarId) -> bool {
        self.0.keys().any(|monomial| monomial.reads(var))
    }

    /// By how much the value grows when `var` grows by 1, if that does not depend on `var`.
    pub fn slope(&self, var: VarId) -> Option<Self> {
        let atom = [Expr::index(var)];
        let moving = self.terms().filter(|(monomial, _)| monomial.reads(var));
        moving
            .map(|(monomial, c)| Some((without(monomial, &atom).filter(|it| !it.reads(var))?, c)))
            .collect()
    }

    /// Long division, with each digit rounded to the nearest integer.
    pub fn divide(&self, divisor: &Self) -> (Self, Self) {
        let (mut quotient, mut remainder) = (Self::default(), self.clone());
        let Some((lead, scale)) = divisor.leading() else { return (quotient, remainder) };
        // Higher terms first, since taking one away changes only lower ones.
        for degree in (0..=self.degree()).rev() {
            let digits: Self = (remainder.terms().filter(|(monomial, _)| monomial.len() == degree))
                .filter_map(|(monomial, c)| {
                    let nearest = (c as f64 / scale as f64 - 0.5).ceil() as i64;
                    Some((without(monomial, lead)?, nearest))
                })
                .collect();
            remainder = &remainder - &(&digits * divisor);
            quotient = &quotient + &digits;
        }
        (quotient, remainder)
    }

    pub fn to_expr(&self) -> Expr {
        self.spell(Expr::mul)
    }

    /// The same for guards, where no product may overflow.
    pub fn to_saturating_expr(&self) -> Expr {
        self.spell(Expr::saturating_mul)
    }

    fn spell(&self, multiply: fn(Expr, Expr) -> Expr) -> Expr {
        // Reversed, so that the constant comes last and can fold into an addressing mode.
        self.0.iter().rev().fold(Expr::long(0), |sum, (monomial, &c)| {
            sum + multiply(monomial.iter().cloned().fold(Expr::long(1), multiply), Expr::long(c))
        })
    }
}

/// What tells an address's array from others: its base, or that of the table that holds its row.
pub fn array_of(address: &Expr) -> &Expr {
    let base = Poly::of_address(address).0;
    if let ExprKind::StableLoad(entry) = &base.kind { array_of(entry) } else { base }
}

/// An integer as it would be if nothing wrapped or was rounded. It serves for guesses only.
pub fn nominal(value: &Expr) -> Poly {
    match &value.kind {
        ExprKind::Int(value) => Poly::constant(*value),
        ExprKind::Cast(inner) if inner.ty.scalar.is_integer() => nominal(inner),
        ExprKind::Unary(UnaryOp::Neg, inner) => nominal(inner).times(-1),
        ExprKind::Binary(BinaryOp::Add, a, b) => &nominal(a) + &nominal(b),
        ExprKind::Binary(BinaryOp::Sub, a, b) => &nominal(a) - &nominal(b),
        ExprKind::Binary(BinaryOp::Mul, a, b)
            if let (a, b) = (nominal(a), nominal(b))
                && a.terms().count() * b.terms().count() <= MOST_TERMS =>
        {
            &a * &b
        }
        ExprKind::Binary(BinaryOp::Div, a, b)
            if let (whole, Some(divisor @ 1..)) = (nominal(a), b.as_int())
                && whole.content() % divisor == 0 =>
        {
            whole.over(divisor)
        }
        _ => Poly::term(vec![value.clone().cast(Type::I64)], 1),
    }
}

/// The nominal bytes from the pointer that an address starts from.
pub fn nominal_offset(address: &Expr) -> Poly {
    let ExprKind::Element { base, index, stride } = &address.kind else { return Poly::default() };
    &nominal_offset(base) + &(&nominal(index) * &nominal(stride))
}

pub fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.wrapping_abs() } else { gcd(b, a.wrapping_rem(b)) }
}

/// `monomial / factor`, if it divides.
fn without(monomial: &[Expr], factor: &[Expr]) -> Option<Monomial> {
    let mut rest = monomial.to_vec();
    for atom in factor {
        rest.remove(rest.iter().position(|it| it == atom)?);
    }
    Some(rest)
}

impl FromIterator<(Monomial, i64)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Monomial, i64)>>(terms: I) -> Self {
        let mut sum = BTreeMap::new();
        for (mut monomial, coefficient) in terms {
            monomial.sort();
            let entry: &mut i64 = sum.entry(monomial).or_default();
            *entry = entry.wrapping_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }
}

impl Add for &Poly {
    type Output = Poly;
    fn add(self, other: Self) -> Poly {
        self.terms().chain(other.terms()).map(|(monomial, c)| (monomial.clone(), c)).collect()
    }
}

impl Sub for &Poly {
    type Output = Poly;
    fn sub(self, other: Self) -> Poly {
        self + &other.times(-1)
    }
}

impl Mul for &Poly {
    type Output = Poly;
    fn mul(self, other: Self) -> Poly {
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        pairs.map(|((a, c), (b, d))| ([&a[..], b].concat(), c.wrapping_mul(d))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_recovers_the_subscripts_of_a_padded_grid() {
        let [i, j, n] = [0, 1, 2].map(|id| Poly::var(VarId(id)));
        let one = Poly::constant(1);
        let width = &n + &Poly::constant(2);
        let (row, column) = (&i - &one, &j - &one);
        assert_eq!((&(&row * &width) + &column).divide(&width), (row, column));
    }

    #[test]
    fn a_slope_exists_only_for_linear_terms() {
        let [i, n] = [0, 1].map(|id| Poly::var(VarId(id)));
        assert_eq!((&(&i * &n) + &i).slope(VarId(0)), Some(&n + &Poly::constant(1)));
        assert_eq!((&i * &i).slope(VarId(0)), None);
    }
}
