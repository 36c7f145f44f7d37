//! `**`. gfortran has three orders for the multiplications of an integer power.
//!
//! | Exponent | `x**5` | `x**(-2)` |
//! |---|---|---|
//! | Known to its optimizer | `(x*x*x) * (x*x)` | `1 / (x*x)` |
//! | Not known | `x * ((x*x) * (x*x))` | The same |
//! | Of kind 8 | The same | `(1/x) * (1/x)` |

use super::expressions::library;
use super::{Value, Writer, c_type};
use crate::Lifting;
use crate::names::Scalar;
use crate::syntax::expr::Expr;

/// Up to here the first two agree.
const AGREED: i64 = 4;
/// For each known exponent, that of one of the two powers whose product it is.
const SPLITS: [u64; 33] = [
    0, 1, 1, 2, 2, 3, 3, 4, 4, 6, 5, 6, 6, 10, 7, 9, 8, 16, 9, 16, 10, 12, 11, 13, 12, 17, 13, 18,
    14, 24, 15, 26, 16,
];
/// Leaves `a` to the power of `b`'s magnitude in `x`.
const SQUARING: &str =
    "long n = b < 0 ? -(long)b : b; while (n) { if (n & 1) x *= a; n >>= 1; if (n) a *= a; }";

fn split(times: u64) -> String {
    let part = SPLITS[times as usize];
    if times == 1 { "a".into() } else { format!("({} * {})", split(times - part), split(part)) }
}

impl Writer<'_, '_> {
    pub fn power(&mut self, whole: &Expr, base: &Expr, exponent: &Expr) -> Lifting<Value> {
        let (base, by) = (self.value(base)?, self.value(exponent)?);
        let ty = base.ty.with(by.ty).ok_or("a defined operator")?;
        let times = self.constant(exponent).and_then(|_| self.scope.integer(exponent));
        match (ty, by.ty, times) {
            (Scalar::Integer(_) | Scalar::Real(_), _, Some(2)) => Ok(self.operation("square", ty, "a * a", &[base])),
            (Scalar::Integer(_), _, Some(times @ 1..=AGREED)) => Ok(self.operation("power", ty, &split(times as u64), &[base])),
            (Scalar::Integer(_), ..) if !self.is_settled(whole) => {
                Ok(self.squaring("if (b < 0) return a == 1 ? 1 : a != -1 ? 0 : b & 1 ? -1 : 1;", "x", ty, &base, &by))
            }
            _ if !base.varies && !by.varies => self.hoisted(whole, ty),
            (Scalar::Complex(_), _, Some(2)) => Ok(self.complex_operation("*", ty, &[base.clone(), base])),
            (Scalar::Real(_), Scalar::Integer(8), _) => Ok(self.squaring("if (b < 0) a = 1 / a;", "x", ty, &base, &by)),
            (Scalar::Real(_), Scalar::Integer(_), _) => self.integer_power(exponent, times, base, &by).ok_or(format!("the power `{whole}`, whose order of products gfortran chooses by the code around it")),
            (Scalar::Real(_), ..) => {
                if !by.varies && self.constant(exponent).is_none() {
                    // gfortran multiplies or divides instead, if it knows the exponent.
                    let known = self.hoisted(exponent, by.ty)?.text;
                    self.nest.interface.conditions.insert(format!("{known} != 2 && {known} != -1"));
                }
                self.nest.calls_libm = true;
                Ok(library("pow", ty, &[base, by]))
            }
            _ => Err(format!("the power `{whole}`")),
        }
    }

    fn integer_power(
        &mut self,
        exponent: &Expr,
        times: Option<i64>,
        base: Value,
        by: &Value,
    ) -> Option<Value> {
        let habits = self.nest.program.source.habits;
        match times {
            Some(0) => return Some(self.operation("power", base.ty, "1", &[base])),
            Some(times) => {
                let most = if habits.multiplies_powers { SPLITS.len() as i64 - 1 } else { AGREED };
                let product = (times.abs() <= most).then(|| split(times.unsigned_abs()))?;
                let body = if times < 0 { format!("1 / {product}") } else { product };
                return Some(self.operation("power", base.ty, &body, &[base]));
            }
            None if by.varies => {
                let is_loaded = by.text.contains('[');
                (is_loaded || !habits.unrolls).then_some(())?;
            }
            None => {
                let known = self.hoisted(exponent, by.ty).ok()?.text;
                self.nest
                    .interface
                    .conditions
                    .insert(format!("-{AGREED} <= {known} && {known} <= {AGREED}"));
            }
        }
        Some(self.squaring("", "b < 0 ? 1 / x : x", base.ty, &base, by))
    }

    fn squaring(
        &mut self,
        first: &str,
        result: &str,
        ty: Scalar,
        base: &Value,
        by: &Value,
    ) -> Value {
        let body = format!("{first} {} x = 1; {SQUARING} return {result};", c_type(ty));
        self.helper("power", ty, &body, &[(base, ty), (by, by.ty)])
    }
}
