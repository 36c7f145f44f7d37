//! The intrinsics that tell of their first argument's type or shape, and do not read it.

use super::arrays::INDEX;
use super::{Binding, Value, Writer};
use crate::Lifting;
use crate::names::constants::{argument, integer_text};
use crate::names::{Attribute, Scalar, Type};
use crate::syntax::expr::{Argument, Expr};

pub fn is_inquiry(name: &str) -> bool {
    ["size", "lbound", "ubound", "huge", "tiny", "epsilon"].contains(&name)
}

pub fn huge(ty: Scalar) -> Option<String> {
    limit("huge", ty)
}

fn limit(name: &str, ty: Scalar) -> Option<String> {
    let at = ["huge", "tiny", "epsilon"].iter().position(|it| *it == name)?;
    match ty {
        Scalar::Integer(bytes) => Some(integer_text(ty, i64::MAX >> (64 - 8 * bytes))),
        Scalar::Real(4) => Some(format!("{:e}f", [f32::MAX, f32::MIN_POSITIVE, f32::EPSILON][at])),
        Scalar::Real(_) => Some(format!("{:e}", [f64::MAX, f64::MIN_POSITIVE, f64::EPSILON][at])),
        _ => None,
    }
}

pub fn is_status(name: &str) -> bool {
    ["allocated", "associated", "present"].contains(&name)
}

impl Writer<'_, '_> {
    /// Whether a variable exists, which no nest changes.
    pub fn status(&mut self, whole: &Expr, arguments: &[Argument]) -> Option<Value> {
        let [Argument::Value(of)] = arguments else { return None };
        let name = of.as_name().filter(|_| self.sees_call_site)?;
        // Of an optional one, only `PRESENT` may be asked before the branch that the user wrote.
        let is_safe = !self.scope.variable(name)?.is(Attribute::Optional)
            || self.as_intrinsic(whole)?.0 == "present";
        let ty = Scalar::Logical(self.scope.kinds.integer);
        is_safe.then(|| self.computed_at_call_site(whole, ty))
    }

    pub fn inquiry(
        &mut self,
        whole: &Expr,
        name: &str,
        arguments: &[Argument],
    ) -> Lifting<Option<Value>> {
        let Some(of) = arguments.first().and_then(Argument::value) else { return Ok(None) };
        if name != "size" && !name.ends_with("bound") {
            let declared = if let Expr::Path(parts) = of { self.scope.follow(parts) } else { None };
            let ty = match declared.as_ref().and_then(|it| it.last()).map(|it| &it.ty) {
                Some(Type::Scalar(ty)) => Some(*ty),
                _ => self.scope.constant(of).map(|it| it.0),
            };
            return Ok(ty.and_then(|ty| Some(Value { text: limit(name, ty)?, ty, varies: false })));
        }
        let (ty, dimension) =
            (Scalar::Integer(self.scope.kinds.integer), argument(arguments, 1, "dim"));
        if arguments.len() > 1 + dimension.iter().len() || name != "size" && dimension.is_none() {
            return Ok(None);
        }
        if self.is_settled(whole) {
            return self.hoisted(whole, ty).map(Some);
        }
        let Some(at) = dimension
            .map_or(Some(None), |it| self.scope.integer(it).map(|it| Some(it as usize - 1)))
        else {
            return Ok(None);
        };
        // Nothing computes the argument, so nothing would notice a call that changes a shape.
        if !matches!(of, Expr::Path(parts) if self.scope.rank(parts).is_some()) {
            return Ok(None);
        }
        let counts = self.counts(of)?;
        let sizes = Vec::from_iter(counts.iter().map(|it| format!("({0} > 0 ? {0} : 0)", it.in_c)));
        let Some(size) = at
            .map_or(Some(sizes.join(" * ")), |at| sizes.get(at).cloned())
            .filter(|it| !it.is_empty())
        else {
            return Ok(None);
        };
        let text = match (name, at, of.as_name().and_then(|it| self.inner.get(it))) {
            ("size", ..) => format!("({size})"),
            ("lbound", Some(at), Some(Binding::Array(it))) => {
                format!("({size} ? {} : 1)", it.sides[at].lower)
            }
            (_, Some(at), Some(Binding::Array(it))) => {
                format!("({size} ? {} + {size} - 1 : 0)", it.sides[at].lower)
            }
            _ => return Ok(None),
        };
        Ok(Some(Value { text: Value { text, ty: INDEX, varies: false }.to(ty), ty, varies: false }))
    }
}
