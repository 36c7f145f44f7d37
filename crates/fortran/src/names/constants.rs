//! The values of constant expressions, as far as kinds, bounds and plain arithmetic need.

use super::{Constant, Scalar, Scope, Type};
use crate::syntax::expr::{Argument, Expr, Part};

/// Each kind of real, with its decimal precision and range.
const REALS: [(i64, i64, i64); 4] = [(4, 6, 37), (8, 15, 307), (10, 18, 4931), (16, 33, 4931)];
const INTEGERS: [(i64, i64); 5] = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)];

impl Scope {
    pub fn integer(&self, expr: &Expr) -> Option<i64> {
        match expr {
            Expr::Number(digits, _) => digits.parse().ok(),
            Expr::Grouped(it) | Expr::Unary("+", it) => self.integer(it),
            Expr::Unary("-", it) => self.integer(it)?.checked_neg(),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.integer(left)?, self.integer(right)?);
                match *operator {
                    "+" => left.checked_add(right),
                    "-" => left.checked_sub(right),
                    "*" => left.checked_mul(right),
                    "/" => left.checked_div(right),
                    "**" => left.checked_pow(right.try_into().ok()?),
                    _ => None,
                }
            }
            Expr::Path(parts) => match &parts[..] {
                [Part { name, arguments: None }] => match self.variable(name)?.value {
                    Some(Constant::Integer(value)) => Some(value),
                    _ => None,
                },
                [Part { name, arguments: Some(arguments) }] if self.may_be_intrinsic(name) => {
                    self.kind_inquiry(name, arguments)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn kind_inquiry(&self, name: &str, arguments: &[Argument]) -> Option<i64> {
        let number =
            |at, keyword| argument(arguments, at, keyword).map_or(Some(0), |it| self.integer(it));
        match name {
            "kind" => {
                let of = argument(arguments, 0, "x")?;
                match of.as_name().and_then(|it| self.variable(it)).map(|it| &it.ty) {
                    Some(Type::Scalar(ty)) => Some(ty.kind()),
                    _ => Some(self.constant(of)?.0.kind()),
                }
            }
            "selected_real_kind" => {
                let (precision, range) = (number(0, "p")?, number(1, "r")?);
                REALS.iter().find(|it| precision <= it.1 && range <= it.2).map(|it| it.0)
            }
            "selected_int_kind" => {
                let range = number(0, "r")?;
                INTEGERS.iter().find(|it| range <= it.1).map(|it| it.0)
            }
            _ => None,
        }
    }

    /// Literals and parameters under the four operations, in C. Both compilers round each step.
    pub fn constant(&self, expr: &Expr) -> Option<(Scalar, String)> {
        let (ty, text) = match expr {
            Expr::Truth(value) => {
                (Scalar::Logical(self.kinds.integer), i32::from(*value).to_string())
            }
            Expr::Number(digits, kind) => {
                let kind = kind.as_ref().map_or(Some(None), |it| self.integer(it).map(Some))?;
                match digits.parse::<i64>() {
                    Ok(value) => {
                        let ty = Scalar::Integer(kind.unwrap_or(self.kinds.integer));
                        (ty, integer_text(ty, value))
                    }
                    Err(_) if digits.contains(['.', 'e', 'd']) => {
                        let usual =
                            if digits.contains('d') { self.kinds.double } else { self.kinds.real };
                        let ty = Scalar::Real(kind.unwrap_or(usual));
                        (ty, digits.replace('d', "e") + if ty.bytes() == 4 { "f" } else { "" })
                    }
                    Err(_) => return None,
                }
            }
            Expr::Pair(parts) => {
                let (real, imaginary) = (self.constant(&parts[0])?, self.constant(&parts[1])?);
                let kind = match real.0.with(imaginary.0)? {
                    Scalar::Real(kind) => kind,
                    _ => self.kinds.real,
                };
                let part = Scalar::Real(kind).in_c()?;
                (
                    Scalar::Complex(kind),
                    format!("__builtin_complex(({part}){}, ({part}){})", real.1, imaginary.1),
                )
            }
            Expr::Path(parts) if let [Part { name, arguments: Some(arguments) }] = &parts[..] => {
                self.angle(name, arguments)?
            }
            Expr::Grouped(it) => self.constant(it)?,
            Expr::Unary(sign @ ("+" | "-"), it) => {
                self.constant(it).map(|(ty, it)| (ty, format!("({sign}{it})")))?
            }
            Expr::Binary(operator @ ("+" | "-" | "*" | "/"), left, right) => {
                let (left, right) = (self.constant(left)?, self.constant(right)?);
                (
                    left.0.with(right.0).filter(|it| !it.is_complex())?,
                    format!("({} {operator} {})", left.1, right.1),
                )
            }
            _ => {
                let variable = self.variable(expr.as_name()?)?;
                let Type::Scalar(ty) = variable.ty else { return None };
                match variable.value.as_ref()? {
                    Constant::Integer(value) => (ty, integer_text(ty, *value)),
                    Constant::Text(text) => (ty, text.clone()),
                }
            }
        };
        ty.in_c().map(|_| (ty, text))
    }

    /// The two usual ways to spell pi.
    fn angle(&self, name: &str, arguments: &[Argument]) -> Option<(Scalar, String)> {
        let ([Argument::Value(of)], true) = (arguments, self.may_be_intrinsic(name)) else {
            return None;
        };
        let (sign, of) = if let Expr::Unary("-", it) = of { (-1., &**it) } else { (1., of) };
        let Expr::Number(digits, _) = of else { return None };
        let angle = match (
            name.trim_start_matches('d'),
            sign * digits.replace('d', "e").parse::<f64>().ok()?,
        ) {
            ("atan", 1.) => std::f64::consts::FRAC_PI_4,
            ("acos", -1.) => std::f64::consts::PI,
            _ => return None,
        };
        let ty = self.constant(of)?.0;
        Some((ty, format!("(({}){angle})", ty.in_c()?)))
    }

    /// The value of a parameter of this type.
    pub(super) fn initial(&self, ty: &Type, value: &Expr) -> Option<Constant> {
        match ty {
            Type::Scalar(Scalar::Integer(_)) => self.integer(value).map(Constant::Integer),
            Type::Scalar(ty) => {
                Some(Constant::Text(format!("(({}){})", ty.in_c()?, self.constant(value)?.1)))
            }
            _ => None,
        }
    }
}

pub fn integer_text(ty: Scalar, value: i64) -> String {
    let suffix = if ty.bytes() == 8 { "L" } else { "" };
    if value < 0 { format!("({value}{suffix})") } else { format!("{value}{suffix}") }
}

/// The argument in this position, or with this keyword.
pub fn argument<'a>(arguments: &'a [Argument], at: usize, keyword: &str) -> Option<&'a Expr> {
    arguments.iter().enumerate().find_map(|(position, argument)| match argument {
        Argument::Value(value) if position == at => Some(value),
        Argument::Named(name, value) if name == keyword => Some(value),
        _ => None,
    })
}
