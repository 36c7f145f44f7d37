//! Complex numbers under Fortran's rules, which recover nothing from a NaN and divide as Smith did.

use super::{Value, Writer, c_type};
use crate::names::Scalar;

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

impl Writer<'_, '_> {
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
