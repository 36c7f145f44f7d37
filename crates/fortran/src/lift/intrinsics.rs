//! The numeric intrinsics, as gfortran computes them.

use super::arrays::INDEX;
use super::expressions::library;
use super::inquiries::{is_inquiry, is_status};
use super::reductions::is_reduction;
use super::{Value, Writer, complex};
use crate::Lifting;
use crate::names::Scalar;
use crate::names::constants::argument;
use crate::syntax::expr::{Argument, Expr};

/// Those whose result libm may round wrongly.
const APPROXIMATE: &str = "exp log log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc atan2 hypot";
const OF_COMPLEX: &str = "abs sqrt exp log sin cos";
const EXACT: &str = "abs sqrt sign dim max min mod modulo aint anint iand ior ieor not ishft btest \
    ibset ibclr shiftl shiftr isnan merge aimag conjg dprod amax0 amin0 max1 min1";
const CONVERSIONS: &str = "int nint floor ceiling real dble cmplx dcmplx";
/// Each generic name, and the specific ones that are not just it after a letter for the type.
const SPECIFIC: [(&str, &str); 17] = [
    ("abs", "iabs"),
    ("sign", "isign"),
    ("dim", "idim"),
    ("max", "max0 amax1 dmax1"),
    ("min", "min0 amin1 dmin1"),
    ("int", "ifix idint"),
    ("nint", "idnint"),
    ("real", "float sngl"),
    ("dble", "dfloat dreal"),
    ("log", "alog"),
    ("log10", "alog10"),
    ("mod", "amod"),
    ("aint", "dint"),
    ("anint", "dnint"),
    ("aimag", "dimag imag"),
    ("conjg", "dconjg"),
    ("erfc", "derfc"),
];
const WITH_D: &str =
    "abs sqrt sign dim mod exp log log10 sin cos tan asin acos atan sinh cosh tanh erf atan2";

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

fn generic(name: &str) -> Option<&str> {
    let renamed = SPECIFIC.iter().find(|it| is_in(it.1, name)).map(|it| it.0);
    let prefixes = [("d", WITH_D), ("c", OF_COMPLEX), ("z", OF_COMPLEX), ("cd", OF_COMPLEX)];
    let stripped = prefixes
        .iter()
        .find_map(|(prefix, list)| name.strip_prefix(prefix).filter(|it| is_in(list, it)));
    let name = renamed.or(stripped).unwrap_or(name);
    ([APPROXIMATE, EXACT, CONVERSIONS].iter().any(|it| is_in(it, name)) || is_inquiry(name))
        .then_some(name)
}

pub fn gives_float(name: &str, takes_float: bool) -> bool {
    generic(name).is_some_and(|it| {
        is_in("real dble cmplx dcmplx", it)
            || takes_float
                && !is_in("max1 min1", it)
                && (is_in(APPROXIMATE, it) || is_in(EXACT, it))
    })
}

/// The C for an operation on the bits `a`, of this width, and a position or distance `b`.
fn on_bits(name: &str, width: i64) -> Option<String> {
    let unsigned = format!("((unsigned long)a & -1UL >> {})", 64 - width);
    Some(match name {
        "ishft" => format!(
            "b >= {width} || b <= -{width} ? 0 : b >= 0 ? {unsigned} << b : {unsigned} >> -b"
        ),
        "shiftl" => format!("b >= {width} ? 0 : {unsigned} << b"),
        "shiftr" => format!("b >= {width} ? 0 : {unsigned} >> b"),
        "btest" => "a >> b & 1".into(),
        "ibset" => "a | 1UL << b".into(),
        "ibclr" => "a & ~(1UL << b)".into(),
        _ => return None,
    })
}

impl Writer<'_, '_> {
    /// None if it is not one that parac knows.
    pub fn intrinsic(
        &mut self,
        whole: &Expr,
        name: &str,
        arguments: &[Argument],
    ) -> Lifting<Option<Value>> {
        if is_reduction(name) {
            return self.reduction(whole, name, arguments).map(Some);
        }
        if is_status(name) {
            return self.status(whole, arguments).map(Some).ok_or(format!("the call `{whole}`"));
        }
        let Some(name) = generic(name) else { return self.moved(whole, name, arguments) };
        let value = match () {
            _ if is_inquiry(name) => self.inquiry(whole, name, arguments)?,
            _ if name.ends_with("cmplx") => self.pair(name, arguments)?,
            _ if is_in(CONVERSIONS, name) => self.conversion(name, arguments)?,
            _ if let ("merge", [both @ .., Argument::Named(keyword, mask)]) = (name, arguments)
                && keyword == "mask" =>
            {
                let values =
                    [self.perhaps(|it| it.values(both))?, vec![self.value(mask)?]].concat();
                self.elemental(whole, name, &values)?
            }
            _ => {
                let values = match name {
                    "merge" => self.perhaps(|it| it.values(arguments))?,
                    _ => self.values(arguments)?,
                };
                self.elemental(whole, name, &values)?
            }
        };
        value.map(Some).ok_or(format!("the call `{whole}`"))
    }

    pub fn is_settled_call(&mut self, name: &str, arguments: &[Argument]) -> bool {
        let scope = self.scope;
        let Some(name) =
            generic(name).filter(|it| scope.may_be_intrinsic(name) && !it.starts_with("mod"))
        else {
            return false;
        };
        arguments.iter().enumerate().all(|(at, argument)| match argument {
            Argument::Value(Expr::Path(parts)) if at == 0 && is_inquiry(name) => {
                let is_whole = parts.iter().all(|it| it.arguments.is_none())
                    && !self.inner.contains_key(&parts[0].name);
                is_whole && scope.follow(parts).is_some_and(|path| self.admit(parts, &path).is_ok())
            }
            Argument::Value(it) | Argument::Named(_, it) => self.is_settled(it),
            Argument::Range(_) => false,
        })
    }

    fn pair(&mut self, name: &str, arguments: &[Argument]) -> Lifting<Option<Value>> {
        let usual = if name == "cmplx" { self.scope.kinds.real } else { self.scope.kinds.double };
        let kind = argument(arguments, 2, "kind").map_or(Some(usual), |it| self.scope.integer(it));
        let ty = kind.map(Scalar::Complex).filter(|it| it.in_c().is_some());
        let Some((ty, first)) = ty.zip(argument(arguments, 0, "x")) else { return Ok(None) };
        let first = self.value(first)?;
        Ok(Some(match argument(arguments, 1, "y").map(|it| self.value(it)).transpose()? {
            None => Value { text: first.to(ty), ty, ..first },
            Some(second) => Value {
                text: complex::pair(&first.text, &second.text, ty.kind()),
                ty,
                varies: first.varies || second.varies,
            },
        }))
    }

    fn conversion(&mut self, name: &str, arguments: &[Argument]) -> Lifting<Option<Value>> {
        let scope = self.scope;
        let Some(of) = argument(arguments, 0, "a") else { return Ok(None) };
        let value = self.value(of)?;
        let (make, usual): (fn(i64) -> Scalar, _) = match name {
            "real" if value.ty.is_complex() => (Scalar::Real, value.ty.kind()),
            "real" => (Scalar::Real, scope.kinds.real),
            "dble" => (Scalar::Real, scope.kinds.double),
            _ => (Scalar::Integer, scope.kinds.integer),
        };
        let kind = argument(arguments, 1, "kind").map_or(Some(usual), |it| scope.integer(it));
        let Some(ty) = kind.map(make).filter(|it| it.in_c().is_some()) else { return Ok(None) };
        let rounded = |name| library(name, value.ty, std::slice::from_ref(&value));
        let value = match (name, value.ty) {
            (_, Scalar::Logical(_)) => return Ok(None),
            ("nint", _) => Value { ty: INDEX, ..rounded("lround") },
            ("floor", _) => rounded("floor"),
            ("ceiling", _) => rounded("ceil"),
            _ => value,
        };
        Ok(Some(Value { text: value.to(ty), ty, ..value }))
    }

    fn elemental(&mut self, whole: &Expr, name: &str, values: &[Value]) -> Lifting<Option<Value>> {
        let varies = values.iter().any(|it| it.varies);
        if let ("merge", [then, otherwise, test]) = (name, values) {
            let text = format!("({} ? {} : {})", test.text, then.text, otherwise.text);
            return Ok(Some(Value { text, ty: then.ty, varies }));
        }
        let Some(ty) = values.iter().map(|it| it.ty).max().and_then(|it| it.with(it)) else {
            return Ok(None);
        };
        if let [only] = values
            && ty.is_complex()
        {
            let part = Scalar::Real(ty.kind());
            let result = if name == "abs" { part } else { ty };
            return Ok(match name {
                "conjg" => Some(complex::conjugate(only)),
                "aimag" => Some(complex::Half::Imaginary.of(only)),
                _ if !is_in(OF_COMPLEX, name) => None,
                _ if varies => Some(Value { ty: result, ..library(name, ty, values) }),
                _ => Some(self.hoisted(whole, result)?),
            });
        }
        if let [bits, by] = values
            && let Some(body) = on_bits(name, 8 * bits.ty.bytes())
        {
            let ty = if name == "btest" { Scalar::Logical(4) } else { bits.ty };
            return Ok(Some(self.helper(
                name,
                ty,
                &format!("return {body};"),
                &[(bits, bits.ty), (by, by.ty)],
            )));
        }
        let kinds = self.scope.kinds;
        if is_in("amax0 amin0 max1 min1", name) {
            let ty = if name.ends_with('0') {
                Scalar::Real(kinds.real)
            } else {
                Scalar::Integer(kinds.integer)
            };
            let extreme = self.elemental(whole, &name.trim_start_matches('a')[..3], values)?;
            return Ok(extreme.map(|it| Value { text: it.to(ty), ty, varies }));
        }
        if name == "dprod" {
            let wide = Some(Scalar::Real(kinds.double)).filter(|it| it.in_c().is_some());
            return Ok(wide.map(|ty| self.operation(name, ty, "a * b", values)));
        }
        let is_real = matches!(ty, Scalar::Real(_));
        let mut own = |body| self.operation(name, ty, body, values);
        Ok(Some(match (name, values.len(), is_real) {
            ("atan2" | "hypot", 2, true) | (_, 1, true) if is_in(APPROXIMATE, name) => {
                self.nest.calls_libm |= varies;
                if varies { library(name, ty, values) } else { self.hoisted(whole, ty)? }
            }
            ("sqrt", 1, true) => library(name, ty, values),
            ("abs", 1, true) => library("fabs", ty, values),
            ("aint", 1, true) => library("trunc", ty, values),
            ("anint", 1, true) => library("round", ty, values),
            ("sign", 2, true) => library("copysign", ty, values),
            ("mod", 2, true) => library("fmod", ty, values),
            ("modulo", 2, true) => {
                let f = if ty.kind() == 4 { "f" } else { "" };
                let body = format!(
                    "__typeof__(a) r = fmod{f}(a, b); return r == 0 ? copysign{f}(0, b) : (a < 0) != (b < 0) ? r + b : r;"
                );
                self.helper(name, ty, &body, &[(&values[0], ty), (&values[1], ty)])
            }
            ("isnan", 1, true) => {
                self.helper(name, Scalar::Logical(4), "return a != a;", &[(&values[0], ty)])
            }
            ("not", 1, false) => own("~a"),
            ("abs", 1, false) => own("a < 0 ? -a : a"),
            ("sign", 2, false) => own("(a < 0) != (b < 0) ? -a : a"),
            ("mod", 2, false) => own("a % b"),
            ("modulo", 2, false) => own("a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b"),
            ("dim", 2, _) => own("a - b <= 0 ? 0 : a - b"),
            ("iand", 2, false) => own("a & b"),
            ("ior", 2, false) => own("a | b"),
            ("ieor", 2, false) => own("a ^ b"),
            ("max" | "min", 2.., _) => {
                let body = if name == "max" { "a > b ? a : b" } else { "a < b ? a : b" };
                // A NaN or a tie gives the second operand, which gfortran makes the one that stays.
                let mut values = values.to_vec();
                if values[1].varies && !values[0].varies {
                    values.swap(0, 1);
                }
                let step =
                    |best, next: &Value| self.operation(name, ty, body, &[best, next.clone()]);
                values[1..].iter().fold(values[0].clone(), step)
            }
            _ => return Ok(None),
        }))
    }
}
