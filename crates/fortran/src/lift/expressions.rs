//! Expressions, with the operations and the order that gfortran gives them.
//!
//! gfortran computes a function of constants exactly, where libm may round otherwise, and it finds
//! constants that C would not be told of. So what does not vary is left to the call site.

use super::variables::follow;
use super::{Binding, Value, Writer, c_type};
use crate::Lifting;
use crate::names::{Meaning, Scalar, Type};
use crate::syntax::expr::{Argument, Expr, Part};

/// Past this, the multiplications of a power depend on how gfortran optimizes the code around it.
const GREATEST_EXPONENT: i64 = 4;

impl Writer<'_, '_> {
    pub fn value(&mut self, expr: &Expr) -> Lifting<Value> {
        if let Some(argument) = expr.as_name().and_then(|it| self.arguments.get(it)) {
            return Ok(argument.clone());
        }
        if let Some((ty, text)) = self.constant(expr) {
            return Ok(Value { text, ty, varies: false });
        }
        match expr {
            Expr::Grouped(it) => self.value(it),
            Expr::Unary(operator, it) => {
                let Value { text, ty, varies } = self.value(it)?;
                let is_logical = matches!(ty, Scalar::Logical(_));
                (is_logical == (*operator == ".not.")).then_some(()).ok_or("a defined operator")?;
                Ok(Value {
                    text: format!("({}{text})", if is_logical { "!" } else { operator }),
                    ty,
                    varies,
                })
            }
            Expr::Binary("**", base, exponent) => self.power(expr, base, exponent),
            Expr::Binary(operator, left, right) => {
                binary(operator, &self.value(left)?, &self.value(right)?)
                    .ok_or("a defined operator".into())
            }
            Expr::Path(parts) => self.path(expr, parts),
            _ => Err(format!("the expression `{expr}`")),
        }
    }

    fn constant(&self, expr: &Expr) -> Option<(Scalar, String)> {
        let is_hidden =
            |name: &String| self.arguments.contains_key(name) || self.inner.contains_key(name);
        self.procedure.scope.constant(expr).filter(|_| !expr.mentions().iter().any(is_hidden))
    }

    pub fn test(&mut self, expr: &Expr) -> Lifting<String> {
        self.value(expr).map(|it| it.text)
    }

    fn path(&mut self, expr: &Expr, parts: &[Part]) -> Lifting<Value> {
        let scope = &self.procedure.scope;
        if let [Part { name, arguments: Some(arguments) }] = parts
            && scope.variable(name).is_none_or(|it| it.dimensions.is_empty())
        {
            return match scope.find(name) {
                Some(Meaning::StatementFunction { ty: Type::Scalar(ty), dummies, value })
                    if scope.own.contains_key(name) =>
                {
                    self.statement_function(*ty, dummies, value, arguments)
                }
                _ if scope.may_be_intrinsic(name)
                    && let Some(value) = self.intrinsic(expr, name, arguments)? =>
                {
                    Ok(value)
                }
                _ => self.call(name, arguments)?.map_err(|_| format!("a call to `{name}`")),
            };
        }
        match self.binding(parts)? {
            Binding::Scalar(text, ty) => {
                Ok(Value { varies: self.nest.varying.contains(&text), text, ty })
            }
            Binding::Array(array) => self.load(array, parts[parts.len() - 1].arguments.as_deref()),
        }
    }

    fn statement_function(
        &mut self,
        ty: Scalar,
        dummies: &[String],
        value: &Expr,
        arguments: &[Argument],
    ) -> Lifting<Value> {
        let values = dummies.iter().cloned().zip(self.values(arguments)?).collect();
        let outer = std::mem::replace(&mut self.arguments, values);
        let value = self.value(value)?;
        self.arguments = outer;
        Ok(Value { text: value.to(ty), ty, ..value })
    }

    pub fn values(&mut self, arguments: &[Argument]) -> Lifting<Vec<Value>> {
        arguments
            .iter()
            .map(|it| self.value(it.value().ok_or(format!("the argument `{it}`"))?))
            .collect()
    }

    fn power(&mut self, whole: &Expr, base: &Expr, exponent: &Expr) -> Lifting<Value> {
        let (base, by) = (self.value(base)?, self.value(exponent)?);
        let ty = base.ty.with(by.ty).ok_or("a defined operator")?;
        let least = if matches!(ty, Scalar::Real(_)) { -GREATEST_EXPONENT } else { 1 };
        let times = self.constant(exponent).and_then(|_| self.procedure.scope.integer(exponent));
        let times = times.filter(|it| (least..=GREATEST_EXPONENT).contains(it) && *it != 0);
        match (times, by.ty) {
            (Some(times), _) if base.varies || times == 2 => {
                let body = ["a", "a * a", "a * a * a", "(a * a) * (a * a)"]
                    [times.unsigned_abs() as usize - 1];
                let body = if times < 0 { format!("1 / ({body})") } else { body.into() };
                Ok(self.operation("power", ty, &body, &[base]))
            }
            _ if !base.varies && !by.varies => self.hoisted(whole, ty),
            (_, Scalar::Real(_)) => {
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

    /// Calls a small function of `a` and `b`, so that no operand is written twice.
    pub fn operation(&mut self, name: &str, ty: Scalar, body: &str, operands: &[Value]) -> Value {
        let name = self.nest.interface.fresh(&format!(
            "{}_{name}{}",
            self.nest.name,
            self.nest.callees.len()
        ));
        let parameters =
            ["a", "b"].map(|it| format!("{} {it}", c_type(ty)))[..operands.len()].join(", ");
        self.nest.callees +=
            &format!("static inline {} {name}({parameters}) {{ return {body}; }}\n", c_type(ty));
        call(&name, ty, operands)
    }

    /// Has the call site compute an expression.
    pub fn hoisted(&mut self, expr: &Expr, ty: Scalar) -> Lifting<Value> {
        if !self.is_settled(expr) {
            return Err(format!("`{expr}`, which gfortran may compute while it compiles"));
        }
        let name = self.nest.interface.scalar_input(
            &format!("value{}", self.nest.interface.fills.len()),
            expr.to_string(),
            ty,
        );
        Ok(Value { text: name, ty, varies: false })
    }

    /// Whether the call site can safely compute it, and gets the value that it has in the nest.
    pub fn is_settled(&mut self, expr: &Expr) -> bool {
        let scope = &self.procedure.scope;
        match expr {
            _ if !self.is_root() => false,
            Expr::Number(..) | Expr::Truth(_) => true,
            Expr::Grouped(it) | Expr::Unary(_, it) => self.is_settled(it),
            Expr::Binary(operator, left, right) => {
                let may_trap = *operator == "/"
                    && scope.integer(right).is_none_or(|it| it <= 0)
                    && !self.value(expr).is_ok_and(|it| matches!(it.ty, Scalar::Real(_)));
                self.is_settled(left) && self.is_settled(right) && !may_trap
            }
            Expr::Path(parts) => match (&parts[..], follow(scope, parts)) {
                ([Part { name, arguments: Some(arguments) }], _) => {
                    self.is_settled_call(name, arguments)
                }
                (_, Some(path)) => {
                    let name = &parts[0].name;
                    path[path.len() - 1].dimensions.is_empty()
                        && !(self.changed.contains(name)
                            || self.inner.contains_key(name)
                            || self.arguments.contains_key(name))
                        && self.admit(parts, &path).is_ok()
                }
                _ => false,
            },
            Expr::Unknown(_) => false,
        }
    }
}

fn binary(operator: &str, left: &Value, right: &Value) -> Option<Value> {
    let varies = left.varies || right.varies;
    if operator.starts_with('.') {
        [left, right].iter().all(|it| matches!(it.ty, Scalar::Logical(_))).then_some(())?;
        let (ty, left, right) = (left.ty, &left.text, &right.text);
        let text = match operator {
            ".and." => format!("({left} && {right})"),
            ".or." => format!("({left} || {right})"),
            ".eqv." => format!("(!{left} == !{right})"),
            _ => format!("(!{left} != !{right})"),
        };
        return Some(Value { text, ty, varies });
    }
    let ty = left.ty.with(right.ty)?;
    let text = format!("({} {} {})", left.to(ty), operator.replace("/=", "!="), right.to(ty));
    Some(match ty {
        _ if !"+-*/".contains(operator) => Value { text, ty: Scalar::Logical(4), varies },
        // C computes in `int` at least.
        Scalar::Integer(1 | 2) => Value { text: format!("(({}){text})", c_type(ty)), ty, varies },
        _ => Value { text, ty, varies },
    })
}

fn call(name: &str, ty: Scalar, operands: &[Value]) -> Value {
    let text =
        format!("{name}({})", Vec::from_iter(operands.iter().map(|it| it.to(ty))).join(", "));
    Value { text, ty, varies: operands.iter().any(|it| it.varies) }
}

pub(super) fn library(name: &str, ty: Scalar, operands: &[Value]) -> Value {
    call(&format!("{name}{}", if ty.bytes() == 4 { "f" } else { "" }), ty, operands)
}
