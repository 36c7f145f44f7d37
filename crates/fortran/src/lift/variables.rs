//! What a Fortran variable is in C: a parameter of the nest, or a callee's own.

use super::arrays::INDEX;
use super::interface::Setting;
use super::{Binding, Nest, Value, Writer};
use crate::Lifting;
use crate::names::{Attribute, Type, Variable, storage};
use crate::syntax::expr::{Part, joined};
use crate::syntax::text::words;
use crate::syntax::tree::{self, Stmt};
use std::collections::BTreeSet;
use std::rc::Rc;

/// The intrinsics that a call site names.
pub const CALL_SITE_NAMES: &str = "allocated associated lbound loc present size";

/// A variable or component of the root's that the nest names.
pub struct Admitted {
    text: String,
    storage: String,
    is_scalar: bool,
    /// Whether it is a scalar that may be part of an array's element, as `p%x` is after `p => a(7)`.
    may_be_element: bool,
    /// The unit that puts it in `COMMON`.
    common: Option<String>,
}

pub fn spelled(parts: &[Part]) -> String {
    joined(parts.iter().map(|it| &it.name), "%")
}

impl Writer<'_, '_> {
    pub fn binding(&mut self, parts: &[Part]) -> Lifting<Binding> {
        let text = spelled(parts);
        if let Some(known) = self.inner.get(&text) {
            return Ok(known.clone());
        }
        if let Some(name) = self.at_call_site(&text) {
            let scope = std::mem::replace(&mut self.scope, self.nest.scope);
            let binding = self.outer_binding(&[Part { name, arguments: None }]);
            self.scope = scope;
            return binding;
        }
        self.outer_binding(parts)
    }

    /// The call site's name for what a callee has in `COMMON`.
    fn at_call_site(&self, name: &str) -> Option<String> {
        let Nest { root, scope, .. } = &*self.nest;
        let theirs = self.scope.in_common_with(name, &root.scope).filter(|_| !self.is_root())?;
        let seen = scope.variable(&theirs.identity.1)?;
        (seen.identity == theirs.identity).then(|| theirs.identity.1.clone())
    }

    fn outer_binding(&mut self, parts: &[Part]) -> Lifting<Binding> {
        let text = spelled(parts);
        let unknown = || format!("`{text}`, which is not a plain number or an array of them");
        let path = self.scope.follow(parts).ok_or_else(unknown)?;
        let last = &path[path.len() - 1];
        let Type::Scalar(ty) = last.ty else { return Err(unknown()) };
        let is_own = !std::ptr::eq(self.scope, self.nest.scope)
            && self.scope.own.contains_key(&parts[0].name);
        let is_same = |seen: Vec<Rc<Variable>>| {
            seen[0].identity == path[0].identity && !seen.iter().any(|it| it.is(Attribute::Hidden))
        };
        if !self.nest.scope.follow(parts).is_some_and(is_same) {
            let why = if is_own {
                "is not a plain local variable"
            } else {
                "the loop's own procedure cannot name"
            };
            return Err(format!("`{text}`, which {why}"));
        }
        if !self.nest.outer.contains_key(&text) {
            self.admit(parts, &path)?;
            let binding = match path.iter().position(|it| !it.dimensions.is_empty()) {
                None => {
                    Binding::Scalar(self.nest.interface.scalar_input(&text, text.clone(), ty), ty)
                }
                Some(at) if at + 1 == path.len() => {
                    Binding::Array(self.plain_array(&text, &path, ty)?.into())
                }
                Some(at) => Binding::Array(self.component(parts, &path, at, ty)?.into()),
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
        let is_scalar = path.iter().all(|it| it.dimensions.is_empty());
        let common = root.is(Attribute::Shared).then(|| root.identity.0.clone());
        let may_be_element = is_scalar && path.iter().any(|it| it.may_overlap());
        let own = Admitted {
            text: text.clone(),
            storage: storage(path),
            is_scalar,
            may_be_element,
            common,
        };
        let mut renamed = self
            .nest
            .admitted
            .iter()
            .filter(|it| it.text != text && it.storage == own.storage)
            .peekable();
        self.nest.interface.may_alias |= renamed.peek().is_some();
        let is_declared_twice =
            |it: &Admitted| it.common.is_some() && own.common.is_some() && it.common != own.common;
        if path.iter().any(|it| it.is(Attribute::Unsafe))
            || is_scalar && last.may_overlap() && last.selector.is_none()
            || renamed.any(|it| is_scalar || it.is_scalar)
            || self.nest.admitted.iter().any(is_declared_twice)
        {
            return Err(format!("`{text}`, which may change under another name"));
        }
        self.nest.admitted.push(own);
        let is_guarded = !is_scalar || path.iter().any(|it| guard(it).next().is_some());
        if text.starts_with("parac_")
            || is_guarded && CALL_SITE_NAMES.split(' ').any(|it| it == parts[0].name)
        {
            return Err(format!("`{text}`, a name that parac needs"));
        }
        for (at, variable) in path.iter().enumerate() {
            let own = spelled(&parts[..=at]);
            guard(variable).for_each(|it| self.nest.interface.guard(format!("{it}({own})")));
            if variable.is(Attribute::Pointer)
                && variable.dimensions.is_empty()
                && at + 1 < path.len()
            {
                self.follow_pointer(own)?;
            }
        }
        Ok(())
    }

    /// Has the call site test the user's own expression, unless its intrinsics would hide a name.
    pub fn add_guard(&mut self, test: String) -> bool {
        let is_hidden = |name: &str| {
            words(CALL_SITE_NAMES).any(|it| it == name) && self.nest.scope.find(name).is_some()
        };
        let is_clear = !words(&test).any(is_hidden);
        if is_clear {
            self.nest.interface.guard(test);
        }
        is_clear
    }

    /// The nest has copies of its scalars, so the entry tests that it stores to none through an array.
    pub fn keep_scalars_apart(&mut self) {
        let stored = self.touched.iter().filter(|it| it.is_write || it.subscripts.is_none());
        let reaches = BTreeSet::from_iter(stored.filter_map(|it| it.array.reach.as_ref()));
        let Nest { admitted, interface, .. } = &mut *self.nest;
        let scalars = admitted.iter().filter(|it| it.may_be_element).map(|it| &it.text);
        for scalar in BTreeSet::from_iter(scalars) {
            let at = interface.fill(scalar.clone(), INDEX, Setting::Located);
            let apart = |[begin, end]: &[String; 2]| format!("({at} < {begin} || {at} >= {end})");
            interface.place_tests.extend(reaches.iter().copied().map(apart));
        }
    }

    /// Declares the plain variables of the scope at hand, which is a callee's or a `BLOCK`'s.
    pub fn declare_locals(&mut self, body: &[Stmt]) -> Lifting<()> {
        let scope = self.scope;
        for name in tree::mentions(body).into_iter().filter(|it| scope.own.contains_key(it)) {
            let is_plain =
                |it: &&Rc<Variable>| it.identity.0 == scope.name && it.attributes.is_empty();
            let Some(variable) = scope.variable(&name).filter(is_plain) else { continue };
            let binding = match variable.ty {
                Type::Scalar(ty) if variable.dimensions.is_empty() => {
                    Binding::Scalar(self.variable(&name, ty), ty)
                }
                Type::Scalar(ty) if !scope.keeps_locals => {
                    Binding::Array(self.local_array(variable, ty)?.into())
                }
                _ => continue,
            };
            self.inner.insert(name, binding);
        }
        Ok(())
    }

    /// The C variable of a scalar that is about to get this value.
    pub fn scalar_target(&mut self, parts: &[Part], varies: bool) -> Lifting<Value> {
        let text = spelled(parts);
        // A pointer to the whole could read it.
        let is_open_component = self.scope.variable(&text).is_some_and(|it| {
            it.selector.as_ref().is_some_and(|it| it.contains('%'))
                && (it.is(Attribute::Target) || it.may_overlap())
        });
        let has_one_name = |path: Vec<Rc<Variable>>| {
            let is_open = |it: &Rc<Variable>| {
                it.is(Attribute::Target) || it.may_overlap() || it.selector.is_some()
            };
            !path.iter().any(is_open)
        };
        match self.binding(parts)? {
            Binding::Scalar(name, ty)
                if (parts.len() == 1 || self.scope.follow(parts).is_some_and(has_one_name))
                    && !is_open_component
                    && (self.is_root() || self.inner.contains_key(&text)) =>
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
