//! The numeric intrinsics, as gfortran computes them.

use super::arrays::INDEX;
use super::expressions::library;
use super::variables::follow;
use super::{Binding, Value, Writer};
use crate::Lifting;
use crate::names::constants::argument;
use crate::names::{Scalar, Type};
use crate::syntax::expr::{Argument, Expr};

/// Those whose result libm may round wrongly.
const APPROXIMATE: &str =
    "exp log log10 sin cos tan asin acos atan sinh cosh tanh erf erfc atan2 hypot";
const EXACT: &str = "abs sqrt sign dim max min mod modulo aint anint iand ior ieor merge";
const CONVERSIONS: &str = "int nint floor ceiling real dble";
/// They tell of their first argument's type or shape, and do not read it.
const INQUIRIES: &str = "size lbound ubound huge tiny epsilon";
const SPECIFIC: [(&str, &str); 14] = [
    ("iabs", "abs"),
    ("isign", "sign"),
    ("idim", "dim"),
    ("max0", "max"),
    ("min0", "min"),
    ("amax1", "max"),
    ("amin1", "min"),
    ("dmax1", "max"),
    ("dmin1", "min"),
    ("ifix", "int"),
    ("idint", "int"),
    ("idnint", "nint"),
    ("float", "real"),
    ("dfloat", "dble"),
];
const OLD_NAMES: [(&str, &str); 6] = [
    ("alog", "log"),
    ("alog10", "log10"),
    ("amod", "mod"),
    ("sngl", "real"),
    ("dint", "aint"),
    ("dnint", "anint"),
];
const WITH_D: &str =
    "abs sqrt sign dim mod exp log log10 sin cos tan asin acos atan sinh cosh tanh erf erfc atan2";

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

fn generic(name: &str) -> Option<&str> {
    let renamed = SPECIFIC.iter().chain(&OLD_NAMES).find(|it| it.0 == name).map(|it| it.1);
    let name = renamed.or(name.strip_prefix('d').filter(|it| is_in(WITH_D, it))).unwrap_or(name);
    [APPROXIMATE, EXACT, CONVERSIONS, INQUIRIES].iter().any(|it| is_in(it, name)).then_some(name)
}

impl Writer<'_, '_> {
    /// None if it is not one that parac knows.
    pub fn intrinsic(
        &mut self,
        whole: &Expr,
        name: &str,
        arguments: &[Argument],
    ) -> Lifting<Option<Value>> {
        let Some(name) = generic(name) else { return Ok(None) };
        let value = match () {
            _ if is_in(INQUIRIES, name) => self.inquiry(whole, name, arguments)?,
            _ if is_in(CONVERSIONS, name) => self.conversion(name, arguments)?,
            _ => {
                let values = self.values(arguments)?;
                self.elemental(whole, name, &values)?
            }
        };
        value.map(Some).ok_or(format!("the call `{whole}`"))
    }

    pub fn is_settled_call(&mut self, name: &str, arguments: &[Argument]) -> bool {
        let scope = &self.procedure.scope;
        let Some(name) =
            generic(name).filter(|it| scope.may_be_intrinsic(name) && !it.starts_with("mod"))
        else {
            return false;
        };
        arguments.iter().enumerate().all(|(at, argument)| match argument {
            Argument::Value(Expr::Path(parts)) if at == 0 && is_in(INQUIRIES, name) => {
                let is_whole = parts.iter().all(|it| it.arguments.is_none());
                is_whole
                    && follow(scope, parts).is_some_and(|path| self.admit(parts, &path).is_ok())
            }
            Argument::Value(it) | Argument::Named(_, it) => self.is_settled(it),
            Argument::Range(_) => false,
        })
    }

    fn inquiry(
        &mut self,
        whole: &Expr,
        name: &str,
        arguments: &[Argument],
    ) -> Lifting<Option<Value>> {
        let scope = &self.procedure.scope;
        let Some(of) = arguments.first().and_then(Argument::value) else { return Ok(None) };
        let dimension = argument(arguments, 1, "dim");
        let usual = Scalar::Integer(scope.kinds.integer);
        let ty = match (name, of) {
            (_, _) if arguments.len() > 1 + dimension.iter().len() => None,
            ("size", _)
                if let Some(Binding::Array(array)) =
                    of.as_name().and_then(|it| self.inner.get(it)) =>
            {
                let at =
                    dimension.map_or((array.sides.len() == 1).then_some(1), |it| scope.integer(it));
                let extent = at.and_then(|at| array.sides.get(at as usize - 1)?.extent.clone());
                let size = |text| Value { text, ty: INDEX, varies: false }.to(usual);
                return Ok(extent.map(|it| Value {
                    text: size(format!("({it} > 0 ? {it} : 0)")),
                    ty: usual,
                    varies: false,
                }));
            }
            ("size", _) => Some(usual),
            ("lbound" | "ubound", _) => dimension.map(|_| usual),
            (_, Expr::Path(parts)) => {
                match follow(scope, parts).and_then(|mut it| it.pop()).map(|it| it.ty.clone()) {
                    Some(Type::Scalar(ty)) => Some(ty),
                    _ => None,
                }
            }
            _ => scope.constant(of).map(|it| it.0),
        };
        ty.map(|ty| self.hoisted(whole, ty)).transpose()
    }

    fn conversion(&mut self, name: &str, arguments: &[Argument]) -> Lifting<Option<Value>> {
        let scope = &self.procedure.scope;
        let Some(of) = argument(arguments, 0, "a") else { return Ok(None) };
        let (make, usual): (fn(i64) -> Scalar, _) = match name {
            "real" => (Scalar::Real, scope.kinds.real),
            "dble" => (Scalar::Real, scope.kinds.double),
            _ => (Scalar::Integer, scope.kinds.integer),
        };
        let kind = argument(arguments, 1, "kind").map_or(Some(usual), |it| scope.integer(it));
        let Some(ty) = kind.map(make).filter(|it| it.in_c().is_some()) else { return Ok(None) };
        let value = self.value(of)?;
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
                let step =
                    |best, next: &Value| self.operation(name, ty, body, &[best, next.clone()]);
                values[1..].iter().fold(values[0].clone(), step)
            }
            _ => return Ok(None),
        }))
    }
}
