//! What a Fortran variable is in C: a parameter of the nest, or a callee's own.

use super::{Binding, Value, Writer, c_type};
use crate::Lifting;
use crate::names::{Attribute, Meaning, Scope, Type, Variable};
use crate::syntax::expr::{Part, joined};
use std::rc::Rc;

/// The intrinsics that a call site names.
pub const CALL_SITE_NAMES: &str = "allocated associated lbound loc present size";

/// The variable or component that each part of a path names.
pub fn follow(scope: &Scope, parts: &[Part]) -> Option<Vec<Rc<Variable>>> {
    let mut path = vec![scope.variable(&parts[0].name)?.clone()];
    for (outer, part) in parts.iter().zip(&parts[1..]) {
        let Variable { ty: Type::Derived(components), dimensions, .. } = &**path.last()? else {
            return None;
        };
        (dimensions.is_empty() && outer.arguments.is_none()).then_some(())?;
        let Meaning::Variable(component) = components.get(&part.name)? else { return None };
        path.push(component.clone());
    }
    Some(path)
}

fn spelled(parts: &[Part]) -> String {
    joined(parts.iter().map(|it| &it.name), "%")
}

impl Writer<'_, '_> {
    pub fn binding(&mut self, parts: &[Part]) -> Lifting<Binding> {
        let text = spelled(parts);
        if let Some(known) = self.inner.get(&text) {
            return Ok(known.clone());
        }
        let unknown = || format!("`{text}`, which is not a plain number or an array of them");
        let path = follow(&self.procedure.scope, parts).ok_or_else(unknown)?;
        let last = &path[path.len() - 1];
        let Type::Scalar(ty) = last.ty else { return Err(unknown()) };
        if !self.is_root() && path[0].identity.0 == self.procedure.scope.name {
            let is_plain =
                path.len() == 1 && last.dimensions.is_empty() && last.attributes.is_empty();
            is_plain.then_some(()).ok_or(format!("`{text}`, which is not a plain local scalar"))?;
            let name = self.nest.interface.fresh(&text);
            self.declarations += &format!("{} {name}; ", c_type(ty));
            return Ok(self.inner.entry(text).or_insert(Binding::Scalar(name, ty)).clone());
        }
        let seen = self.nest.root.scope.variable(&parts[0].name);
        if seen.is_none_or(|it| it.identity != path[0].identity) {
            return Err(format!("`{text}`, which the loop's own procedure cannot name"));
        }
        if !self.nest.outer.contains_key(&text) {
            self.admit(parts, &path)?;
            let binding = match last.dimensions.is_empty() {
                true => {
                    Binding::Scalar(self.nest.interface.scalar_input(&text, text.clone(), ty), ty)
                }
                false => Binding::Array(self.outer_array(&text, &path, ty).into()),
            };
            self.nest.outer.insert(text.clone(), binding);
        }
        let binding = self.nest.outer[&text].clone();
        match &binding {
            Binding::Scalar(name, _) => self.borrowed.extend([name.clone()]),
            Binding::Array(array) => self.borrowed.extend(array.inputs.iter().cloned()),
        }
        Ok(binding)
    }

    /// Refuses what could change behind the nest's back, and has the call site test that the rest exists.
    pub fn admit(&mut self, parts: &[Part], path: &[Rc<Variable>]) -> Lifting<()> {
        let (text, root, last) = (spelled(parts), &path[0], &path[path.len() - 1]);
        let is_scalar = last.dimensions.is_empty();
        let scope = &self.nest.root.scope;
        let is_renamed = |other: &String| {
            let other = other.split('%').next().filter(|it| *it != parts[0].name);
            other.and_then(|it| scope.variable(it)).is_some_and(|it| it.identity == root.identity)
        };
        let may_be_element =
            last.is(Attribute::Pointer) || last.is(Attribute::Target) && last.is(Attribute::Dummy);
        if path.iter().any(|it| it.is(Attribute::Unsafe))
            || is_scalar && may_be_element
            || self.nest.outer.keys().any(is_renamed)
        {
            return Err(format!("`{text}`, which may change under another name"));
        }
        if !is_scalar && root.is(Attribute::Parameter) {
            return Err(format!("the constant array `{text}`"));
        }
        let is_guarded = !is_scalar || path.iter().any(|it| guard(it).next().is_some());
        if text.starts_with("parac_")
            || is_guarded && CALL_SITE_NAMES.split(' ').any(|it| it == parts[0].name)
        {
            return Err(format!("`{text}`, a name that parac needs"));
        }
        for (at, variable) in path.iter().enumerate() {
            for test in guard(variable).map(|it| format!("{it}({})", spelled(&parts[..=at]))) {
                if !self.nest.interface.guards.contains(&test) {
                    self.nest.interface.guards.push(test);
                }
            }
        }
        Ok(())
    }

    /// The C variable of a scalar that is about to get this value.
    pub fn scalar_target(&mut self, parts: &[Part], varies: bool) -> Lifting<Value> {
        let text = spelled(parts);
        match self.binding(parts)? {
            Binding::Scalar(name, ty)
                if parts.len() == 1 && (self.is_root() || self.inner.contains_key(&text)) =>
            {
                if varies {
                    self.nest.varying.insert(name.clone());
                }
                self.assigned.insert(text);
                Ok(Value { text: name, ty, varies })
            }
            _ => Err(format!("an assignment to `{text}`")),
        }
    }
}

fn guard(variable: &Variable) -> impl Iterator<Item = &'static str> {
    let tests = [
        (Attribute::Optional, "present"),
        (Attribute::Allocatable, "allocated"),
        (Attribute::Pointer, "associated"),
    ];
    tests.into_iter().filter(|it| variable.is(it.0)).map(|it| it.1)
}
