//! Expressions, with the operations and the order that gfortran gives them.
//!
//! gfortran computes a function of constants exactly, where libm may round otherwise, and it finds
//! constants that C would not be told of. So what does not vary is left to the call site.

use super::variables::spelled;
use super::{Binding, Value, Writer, c_type};
use crate::Lifting;
use crate::names::{Meaning, Scalar, Scope, Type};
use crate::syntax::expr::{Argument, Expr, Part, joined};

impl Writer<'_, '_> {
    pub fn value(&mut self, expr: &Expr) -> Lifting<Value> {
        if let Some(argument) = expr.as_name().and_then(|it| self.arguments.get(it)) {
            return Ok(argument.clone());
        }
        if let Some((ty, text)) = self.constant(expr) {
            return Ok(Value { text, ty, varies: false });
        }
        match expr {
            Expr::Path(_) if !self.lanes.is_empty() && expr.has_call() && self.rank(expr) == 0 => {
                self.computed_first(expr)
            }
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
                let left = self.value(left)?;
                let right = match *operator {
                    ".and." | ".or." => self.perhaps(|it| it.value(right))?,
                    _ => self.value(right)?,
                };
                let value = self.binary(operator, &left, &right).ok_or("a defined operator")?;
                let is_rounded_twice = value.ty.is_complex() && "*/".contains(operator);
                if is_rounded_twice && !value.varies {
                    self.hoisted(expr, value.ty)
                } else {
                    Ok(value)
                }
            }
            Expr::Path(parts) => self.path(expr, parts),
            _ => Err(format!("the expression `{expr}`")),
        }
    }

    pub fn constant(&self, expr: &Expr) -> Option<(Scalar, String)> {
        let is_hidden =
            |name: &String| self.arguments.contains_key(name) || self.inner.contains_key(name);
        self.scope.constant(expr).filter(|_| !expr.mentions().iter().any(is_hidden))
    }

    pub fn test(&mut self, expr: &Expr) -> Lifting<String> {
        self.value(expr).map(|it| it.text)
    }

    fn path(&mut self, expr: &Expr, parts: &[Part]) -> Lifting<Value> {
        let scope = self.scope;
        if let [Part { name, arguments: Some(arguments) }] = parts
            && scope.variable(name).is_none_or(|it| it.dimensions.is_empty())
        {
            return match scope.find(name) {
                Some(Meaning::StatementFunction { ty: Type::Scalar(ty), dummies, value }) => {
                    let names = value.mentions().into_iter().chain(dummies.iter().cloned());
                    if !names.chain([name.clone()]).all(|it| self.is_the_procedures(&it))
                        || !self.procedure.scope.own.contains_key(name)
                    {
                        return Err(format!(
                            "the statement function `{name}`, whose names may mean something else here"
                        ));
                    }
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
        if let Some((number, part)) = self.complex_part(parts) {
            return Ok(part.of(&self.value(&Expr::Path(number.into()))?));
        }
        match self.binding(parts)? {
            Binding::Scalar(text, ty) => {
                Ok(Value { varies: self.nest.varying.contains(&text), text, ty })
            }
            Binding::Array(array) => self.load(array, parts),
        }
    }

    /// Whether no construct gives the name another meaning.
    fn is_the_procedures(&self, name: &str) -> bool {
        let meaning = |scope: &Scope| scope.find(name).map(std::ptr::from_ref);
        meaning(self.scope) == meaning(&self.procedure.scope)
    }

    fn statement_function(
        &mut self,
        ty: Scalar,
        dummies: &[String],
        value: &Expr,
        arguments: &[Argument],
    ) -> Lifting<Value> {
        // gfortran would take the dummy of the function that calls it.
        let is_captured = |it: &String| self.arguments.contains_key(it) && !dummies.contains(it);
        if let Some(name) = value.mentions().into_iter().find(is_captured) {
            return Err(format!("`{name}`, which two statement functions mean differently"));
        }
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

    /// Calls a small function of `a` and `b`, so that no operand is written twice.
    pub fn operation(&mut self, name: &str, ty: Scalar, value: &str, operands: &[Value]) -> Value {
        let typed = Vec::from_iter(operands.iter().map(|it| (it, ty)));
        self.helper(name, ty, &format!("return {value};"), &typed)
    }

    /// The same with any statements, and a type for each operand.
    pub fn helper(
        &mut self,
        name: &str,
        ty: Scalar,
        body: &str,
        operands: &[(&Value, Scalar)],
    ) -> Value {
        let parameters =
            operands.iter().zip(["a", "b"]).map(|(it, name)| format!("{} {name}", c_type(it.1)));
        let (nest, rest) =
            (&mut *self.nest, format!("({}) {{ {body} }}", joined(parameters, ", ")));
        let fresh = format!("{}_{name}_{}", nest.name, nest.operations.len());
        let name = nest.operations.entry(rest.clone()).or_insert_with(|| {
            nest.callees += &format!("static inline {} {fresh}{rest}\n", c_type(ty));
            fresh
        });
        let text = format!("{name}({})", joined(operands.iter().map(|it| it.0.to(it.1)), ", "));
        Value { text, ty, varies: operands.iter().any(|it| it.0.varies) }
    }

    pub fn binary(&mut self, operator: &str, left: &Value, right: &Value) -> Option<Value> {
        match left.ty.with(right.ty) {
            Some(ty) if ty.is_complex() && "*/".contains(operator) => {
                Some(self.complex_operation(operator, ty, &[left.clone(), right.clone()]))
            }
            _ => binary(operator, left, right),
        }
    }

    /// Has the call site compute an expression.
    pub fn hoisted(&mut self, expr: &Expr, ty: Scalar) -> Lifting<Value> {
        if !self.is_settled(expr) {
            let flag = if self.nest.program.uses_ieee { ", or which may raise a flag" } else { "" };
            return Err(format!("`{expr}`, which gfortran may compute while it compiles{flag}"));
        }
        Ok(self.computed_at_call_site(expr, ty))
    }

    pub fn computed_at_call_site(&mut self, expr: &Expr, ty: Scalar) -> Value {
        let name = self.nest.interface.scalar_input(
            &format!("value{}", self.nest.interface.fills.len()),
            expr.to_string(),
            ty,
        );
        Value { text: name, ty, varies: false }
    }

    /// Whether the call site can safely compute it, and gets the value that it has in the nest.
    pub fn is_settled(&mut self, expr: &Expr) -> bool {
        let scope = self.scope;
        match expr {
            _ if !self.sees_call_site => false,
            Expr::Number(..) | Expr::Truth(_) | Expr::Pair(_) => true,
            _ if self.is_float(expr) && !self.may_compute_early() => false,
            Expr::Grouped(it) | Expr::Unary(_, it) => self.is_settled(it),
            Expr::Binary(operator, left, right) => {
                let may_trap = *operator == "/"
                    && scope.integer(right).is_none_or(|it| it <= 0)
                    && !self.is_float(expr);
                self.is_settled(left) && self.is_settled(right) && !may_trap
            }
            Expr::Path(parts) => match (&parts[..], scope.follow(parts)) {
                ([Part { name, arguments: Some(arguments) }], _) => {
                    self.is_settled_call(name, arguments)
                }
                (_, Some(path)) => {
                    let name = &parts[0].name;
                    path.iter().all(|it| it.dimensions.is_empty())
                        && !(self.changed.contains(&spelled(parts))
                            || self.inner.contains_key(name)
                            || self.arguments.contains_key(name))
                        && self.admit(parts, &path).is_ok()
                }
                _ => false,
            },
            Expr::Unknown(_) => false,
        }
    }

    /// Whether it is surely real or complex.
    fn is_float(&self, expr: &Expr) -> bool {
        let is_float = |ty: &Scalar| matches!(ty, Scalar::Real(_) | Scalar::Complex(_));
        match expr {
            Expr::Grouped(it) | Expr::Unary(_, it) => self.is_float(it),
            Expr::Binary(_, left, right) => self.is_float(left) || self.is_float(right),
            _ if let Some((name, arguments)) = self.as_intrinsic(expr) => {
                let first = arguments.first().and_then(Argument::value);
                super::intrinsics::gives_float(name, first.is_some_and(|it| self.is_float(it)))
            }
            Expr::Path(parts) => self.scope.follow(parts).is_some_and(
                |path| matches!(&path[path.len() - 1].ty, Type::Scalar(ty) if is_float(ty)),
            ),
            _ => self.scope.constant(expr).is_some_and(|it| is_float(&it.0)),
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
    let is_order = operator.starts_with(['<', '>']);
    let ty = left.ty.with(right.ty).filter(|it| !(is_order && it.is_complex()))?;
    let text = format!("({} {} {})", left.to(ty), operator.replace("/=", "!="), right.to(ty));
    Some(match ty {
        _ if !"+-*/".contains(operator) => Value { text, ty: Scalar::Logical(4), varies },
        // C computes in `int` at least.
        Scalar::Integer(1 | 2) => Value { text: format!("(({}){text})", c_type(ty)), ty, varies },
        _ => Value { text, ty, varies },
    })
}

pub(super) fn library(name: &str, ty: Scalar, operands: &[Value]) -> Value {
    let (prefix, suffix) =
        (if ty.is_complex() { "c" } else { "" }, if ty.kind() == 4 { "f" } else { "" });
    let text =
        format!("{prefix}{name}{suffix}({})", joined(operands.iter().map(|it| it.to(ty)), ", "));
    Value { text, ty, varies: operands.iter().any(|it| it.varies) }
}
