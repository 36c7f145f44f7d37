//! A procedure whose source is at hand becomes a C function of its own for each call.
//!
//! Scalars go in by value, and those that it assigns come back through pointers. One that it only
//! may assign is reached through its pointer, since it may be a constant that cannot be written.

use super::arrays::{Array, Side, Touch, times};
use super::statements::{RETURN, has_jumps};
use super::{Binding, Value, Writer, c_type};
use crate::Lifting;
use crate::liveness::Liveness;
use crate::names::constants::argument;
use crate::names::{Attribute, Meaning, Type, Upper, Variable};
use crate::syntax::expr::{Argument, Expr, joined};
use crate::syntax::lines::marker;
use crate::syntax::text::words;
use crate::syntax::tree::Stmt;
use std::rc::Rc;

/// Bounds the text of one nest's callees.
const MOST_BYTES: usize = 1 << 20;

enum Actual {
    Scalar(Value),
    /// The array or section, and the address of the first element that is passed.
    Array(Rc<Array>, String),
}

/// A C parameter's declaration, and its argument.
type Passed = (String, String);

fn surely_assigns(body: &[Stmt], name: &str) -> bool {
    let first = body.iter().position(|it| it.assigns() == Some(name));
    first.is_some_and(|at| !has_jumps(&body[..at]))
}

impl Writer<'_, '_> {
    /// The place of a procedure whose source is at hand.
    pub fn callee(&self, name: &str) -> Option<usize> {
        let program = self.nest.program;
        let is_external =
            || self.scope.may_be_intrinsic(name) && !(program.source.is_intrinsic)(name);
        let external = program.external(name);
        match self.scope.find(name) {
            Some(Meaning::Procedure(at)) => Some(*at),
            Some(Meaning::External) => external,
            _ => external.filter(|_| is_external()),
        }
    }

    /// A function's value, or else the text of a call that has none.
    pub fn call(&mut self, name: &str, arguments: &[Argument]) -> Lifting<Result<Value, String>> {
        let program = self.nest.program;
        let unseen = || {
            format!(
                "a call to `{name}`, which is no intrinsic that parac knows, nor a procedure whose source is at hand"
            )
        };
        let at = self.callee(name).ok_or_else(unseen)?;
        let callee = &program.procedures[at];
        let is_simple =
            !self.nest.open.contains(&at) && arguments.len() == callee.heading.dummies.len();
        let body = callee
            .body
            .as_ref()
            .filter(|it| is_simple && !it.is_empty() && self.nest.callees.len() < MOST_BYTES);
        let body = body.ok_or(format!("a call to `{name}`, which is not simple"))?;
        let mut actuals = Vec::new();
        for (position, dummy) in callee.heading.dummies.iter().enumerate() {
            let (actual, dummy) = argument(arguments, position, dummy)
                .zip(callee.scope.variable(dummy))
                .ok_or_else(unseen)?;
            actuals.push((
                actual,
                dummy,
                self.actual(actual, dummy).ok_or(format!("the argument `{actual}`"))?,
            ));
        }
        self.define(at, body, &actuals).map_err(|what| format!("a call to `{name}`, where {what}"))
    }

    fn actual(&mut self, actual: &Expr, dummy: &Variable) -> Option<Actual> {
        let plain = [Attribute::Dummy, Attribute::ByValue, Attribute::Contiguous];
        let Type::Scalar(ty) = dummy.ty else { return None };
        dummy.attributes.iter().all(|it| plain.contains(it)).then_some(())?;
        let Some(first) = dummy.dimensions.first() else {
            return self.value(actual).ok().filter(|it| it.ty == ty).map(Actual::Scalar);
        };
        let Expr::Path(parts) = actual else { return None };
        let Binding::Array(array) = self.binding(parts).ok()? else { return None };
        self.touched.push(Touch {
            array: array.clone(),
            subscripts: None,
            is_write: false,
            is_outside: false,
        });
        if array.sides.last()?.extent.is_none() && parts[parts.len() - 1].arguments.is_none() {
            return (array.ty == ty).then(|| Actual::Array(array.clone(), array.name.clone()));
        }

        let (mut subscripts, mut sides) = (Vec::new(), Vec::new());
        // Whether the elements that are passed lie side by side, and whether they would with another dimension.
        let (mut is_contiguous, mut may_go_on) = (true, true);
        let own = array.member.as_ref().map_or(array.sides.len(), |it| it.rank);
        for (at, (side, run)) in
            array.sides.iter().zip(self.section(&array, parts).ok()?).enumerate()
        {
            let is_whole = matches!(&run, Err(run) if Some(&run.count) == side.extent.as_ref());
            if let Err(run) = &run {
                (at < own).then_some(())?;
                is_contiguous &=
                    may_go_on && run.step == "1" && (side.stride == "1" || array.is_contiguous);
                let stride = times(&run.step, &side.stride);
                sides.push(Side { lower: "1".into(), extent: Some(run.count.clone()), stride });
            }
            may_go_on &= is_whole;
            subscripts.push(run.unwrap_or_else(|it| it.from));
        }
        let is_element = sides.is_empty();
        let fits = if first.upper == Upper::OfTheActual {
            !is_element
        } else {
            is_contiguous && (!is_element || array.is_contiguous)
        };
        let start = if may_go_on && array.member.is_none() {
            array.name.clone()
        } else {
            format!("&{}", array.element(&subscripts))
        };
        let section = Array { sides, is_contiguous, member: None, ..Array::clone(&array) };
        (fits && array.ty == ty).then(|| Actual::Array(section.into(), start))
    }

    fn define(
        &mut self,
        at: usize,
        body: &[Stmt],
        actuals: &[(&Expr, &Rc<Variable>, Actual)],
    ) -> Lifting<Result<Value, String>> {
        let callee = &self.nest.program.procedures[at];
        let heading = callee.heading;
        self.nest.open.push(at);
        let mut inner = self.nest.writer(callee, body);
        let mut passed = Vec::new();
        let (scalars, arrays): (Vec<_>, Vec<_>) =
            actuals.iter().partition(|it| matches!(it.2, Actual::Scalar(_)));
        for (_, dummy, actual) in scalars.iter().chain(&arrays) {
            inner.receive(dummy, actual, body, &mut passed)?;
        }
        let result = heading.result.as_ref().map(|it| inner.own_scalar(it)).transpose()?;
        inner.declare_locals(body)?;
        let has_jumped = inner.nest.certainty.has_jumped;
        inner.block(body)?;
        inner.nest.certainty.has_jumped = has_jumped;
        let Writer {
            inner: names,
            assigned,
            borrowed,
            touched,
            mut declarations,
            code,
            releases,
            ..
        } = inner;
        self.nest.open.pop();
        let is_local = |name: &&String| {
            matches!(names.get(*name), Some(Binding::Scalar(own, _)) if words(&code).any(|it| it == own))
                && !heading.dummies.contains(name)
        };
        if let Some(kept) = Liveness::of(body)
            .at_entry()
            .iter()
            .find(is_local)
            .filter(|it| heading.result.as_ref() != Some(it))
        {
            return Err(format!("`{kept}` may keep its value between calls"));
        }
        let (mut leave, mut has_results) = (releases, false);
        for (actual, dummy, _) in scalars.iter().filter(|it| !it.1.is(Attribute::ByValue)) {
            let Binding::Scalar(place, ty) = &names[&dummy.identity.1] else { continue };
            let pointed = place.strip_prefix("(*").and_then(|it| it.strip_suffix("_out)"));
            let (name, ty) = (pointed.unwrap_or(place), c_type(*ty));
            if assigned.contains(&dummy.identity.1) {
                let Expr::Path(parts) = actual else { return Err(format!("`{name}` is assigned")) };
                let address = format!("&{}", self.target(parts, true)?.text);
                passed.push((format!("{ty} *{name}_out"), address));
                leave.extend(pointed.is_none().then(|| format!("*{name}_out = {name}; ")));
                has_results = true;
            } else if pointed.is_some() {
                declarations.insert_str(0, &format!("{ty} *{name}_out = &{name}; "));
            }
        }
        let stores = touched.iter().any(|it| it.is_write && !it.array.is_local);
        if (result.is_some() || !self.lanes.is_empty()) && (has_results || stores) {
            return Err("a function has effects".into());
        }
        for input in self.nest.interface.inputs.iter().filter(|it| borrowed.contains(&it.name)) {
            passed.push((format!("{} {}", input.ty, input.name), input.name.clone()));
        }
        self.borrowed.extend(borrowed);
        self.touched.extend(touched.into_iter().filter(|it| !it.array.is_local).map(|it| Touch {
            subscripts: None,
            is_outside: false,
            ..it
        }));
        let (ty, value) = result.as_ref().map_or(("void", ""), |it| (c_type(it.ty), &it.text));
        let leave = format!("{{ {leave}return {value}; }}");
        let name = format!(
            "{}_{}{}",
            self.nest.name,
            heading.name.replace('$', "_"),
            self.nest.callees.len()
        );
        let (parameters, arguments): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let (place, code) = (marker(&body[0].place), code.replace(RETURN, &leave));
        self.nest.callees += &format!(
            "{place}static inline {ty} {name}({parameters}) {{ {declarations}\n{code}{leave} }}\n"
        );
        let text = format!("{name}({})", joined(arguments, ", "));
        let varies = |name: &str| self.nest.varying.contains(name);
        Ok(result
            .map(|it| Value { varies: varies(&it.text), text: text.clone(), ..it })
            .ok_or(text))
    }

    /// Declares a function's result.
    fn own_scalar(&mut self, name: &str) -> Lifting<Value> {
        let variable = self
            .scope
            .variable(name)
            .filter(|it| it.dimensions.is_empty() && it.attributes.len() == 1);
        let Some(&Type::Scalar(ty)) = variable.map(|it| &it.ty) else {
            return Err("the result is no plain number".into());
        };
        let text = self.variable(name, ty);
        self.inner.insert(name.into(), Binding::Scalar(text.clone(), ty));
        Ok(Value { text, ty, varies: false })
    }

    fn receive(
        &mut self,
        dummy: &Variable,
        actual: &Actual,
        body: &[Stmt],
        passed: &mut Vec<Passed>,
    ) -> Lifting<()> {
        let name = self.nest.interface.fresh(&dummy.identity.1);
        let binding = match actual {
            Actual::Scalar(value) => {
                passed.push((format!("{} {name}", c_type(value.ty)), value.text.clone()));
                let own = &dummy.identity.1;
                let is_doubtful = self.changed.contains(own)
                    && !dummy.is(Attribute::ByValue)
                    && !surely_assigns(body, own);
                let place = if is_doubtful { format!("(*{name}_out)") } else { name };
                self.nest.varying.extend(value.varies.then(|| place.clone()));
                Binding::Scalar(place, value.ty)
            }
            Actual::Array(array, start) => {
                passed.push((format!("{} *{name}", c_type(array.ty)), start.clone()));
                let sides = self.sides(&name, dummy, array, passed)?;
                let Array { is_pointer, has_initial_values, .. } = **array;
                let is_contiguous =
                    array.is_contiguous || dummy.dimensions[0].upper != Upper::OfTheActual;
                Binding::Array(
                    Array {
                        is_pointer,
                        has_initial_values,
                        is_contiguous,
                        ..Array::new(name, array.ty, sides)
                    }
                    .into(),
                )
            }
        };
        self.inner.insert(dummy.identity.1.clone(), binding);
        Ok(())
    }

    /// A dummy array's bounds, as they are when the procedure is entered.
    fn sides(
        &mut self,
        name: &str,
        dummy: &Variable,
        actual: &Array,
        passed: &mut Vec<Passed>,
    ) -> Lifting<Vec<Side>> {
        let mut sides = self.declared_sides(name, dummy)?;
        if dummy.dimensions[0].upper == Upper::OfTheActual {
            for (side, theirs) in sides.iter_mut().zip(&actual.sides) {
                let mut pass = |what, value: &String| {
                    let own = self.nest.interface.fresh(&format!("{name}_{what}"));
                    passed.push((format!("long {own}"), value.clone()));
                    own
                };
                side.extent = theirs.extent.as_ref().map(|it| pass("size", it));
                side.stride =
                    if theirs.stride == "1" { "1".into() } else { pass("stride", &theirs.stride) };
            }
        }
        Ok(sides)
    }
}
