//! Complex numbers under Fortran's rules, which recover nothing from a NaN and divide as Smith did.

use super::variables::spelled;
use super::{Value, Writer, c_type};
use crate::Lifting;
use crate::names::{Scalar, Type};
use crate::syntax::expr::{Expr, Part};

/// Of `p + qi` and `r + si`, with the parts of the result in `x` and `y`.
const PRODUCT: &str = "x = p * r - q * s; y = p * s + q * r;";
const QUOTIENT: &str = "if ((r < 0 ? -r : r) < (s < 0 ? -s : s)) \
    { t = r / s; u = r * t + s; x = p * t + q; y = q * t - p; } \
    else { t = s / r; u = s * t + r; x = q * t + p; y = q - p * t; } x /= u; y /= u;";

pub fn pair(real: &str, imaginary: &str, kind: i64) -> String {
    format!("__builtin_complex(({0}){real}, ({0}){imaginary})", c_type(Scalar::Real(kind)))
}

pub fn conjugate(of: &Value) -> Value {
    Value { text: format!("(~{})", of.text), ..of.clone() }
}

#[derive(Clone, Copy)]
pub enum Half {
    Real,
    Imaginary,
}

impl Half {
    pub(super) fn of(self, number: &Value) -> Value {
        let operator = match self {
            Self::Real => "__real__",
            Self::Imaginary => "__imag__",
        };
        let (text, ty) = (format!("({operator} {})", number.text), Scalar::Real(number.ty.kind()));
        Value { text, ty, varies: number.varies }
    }
}

impl Writer<'_, '_> {
    /// The one number of which a path names `%re` or `%im`.
    pub fn complex_part<'p>(&self, parts: &'p [Part]) -> Option<(&'p [Part], Half)> {
        let (last, number) = parts.split_last().filter(|it| !it.1.is_empty())?;
        let half = match &last.name[..] {
            "re" => Half::Real,
            "im" => Half::Imaginary,
            _ => return None,
        };
        let is_complex =
            matches!(self.scope.follow(number)?.last()?.ty, Type::Scalar(Scalar::Complex(_)));
        (is_complex && self.scope.rank(number) == Some(0)).then_some((number, half))
    }

    /// Assigns one half of an array's element.
    pub fn store_part(&mut self, number: &[Part], half: Half, value: &Expr) -> Lifting<String> {
        if number.iter().all(|it| it.arguments.is_none()) {
            return Err(format!("an assignment to a part of `{}`", spelled(number)));
        }
        let (value, old) = (self.value(value)?, self.value(&Expr::Path(number.into()))?);
        let (new, kind) = (value.assigned_to(&half.of(&old))?, old.ty.kind());
        let both = match half {
            Half::Real => pair(&new, &Half::Imaginary.of(&old).text, kind),
            Half::Imaginary => pair(&Half::Real.of(&old).text, &new, kind),
        };
        Ok(format!("{} = {both};", self.target(number, value.varies)?.text))
    }

    /// `*` or `/`.
    pub fn complex_operation(&mut self, operator: &str, ty: Scalar, operands: &[Value]) -> Value {
        let (name, steps) =
            if operator == "*" { ("product", PRODUCT) } else { ("quotient", QUOTIENT) };
        let body = format!(
            "{} p = __real__ a, q = __imag__ a, r = __real__ b, s = __imag__ b, t, u, x, y; {steps} return {};",
            c_type(Scalar::Real(ty.kind())),
            pair("x", "y", ty.kind())
        );
        let typed = Vec::from_iter(operands.iter().map(|it| (it, ty)));
        self.helper(name, ty, &body, &typed)
    }
}
