//! Dependences that the text alone shows, in data of any type and through calls. The dependence
//! analysis sees neither, in a loop that cannot be lifted.
//!
//! ```text
//! call fill(work, i)                 each iteration has `fill` assign `work(1:n)`
//! call step(p(i), p(i - 1))          each iteration reads what the one before it wrote
//! ```

use super::callees;
use super::flow::{DEEPEST, Flow, Names, certain, passed, paths};
use super::sharing::{Sharing, Subject};
use crate::names::Attribute;
use crate::names::program::{Procedure, Program};
use crate::syntax::expr::{Argument, Expr, Part, joined};
use crate::syntax::text::is_name;
use crate::syntax::tree::{Control, Kind, Stmt};
use std::collections::BTreeMap;

/// Further apart, the loop may well be too short for two iterations to meet.
const FARTHEST: i64 = 2;

/// A loop's body, or a procedure that each iteration calls.
#[derive(Clone)]
struct Frame<'a> {
    program: &'a Program<'a>,
    procedure: &'a Procedure<'a>,
    depth: usize,
    /// The names whose values may differ between iterations.
    varying: Names,
    /// Those that stand for one piece of memory in all iterations, with their names in the loop.
    shared: BTreeMap<String, String>,
}

struct Access<'a> {
    parts: &'a [Part],
    line: u32,
    is_write: bool,
}

pub fn find(subject: &Subject, sharing: &Sharing) -> Option<String> {
    let Subject { program, procedure, .. } = *subject;
    let mut varying = subject.flow().doubtful;
    varying.retain(|it| is_name(it));
    varying.extend(sharing.changed().cloned());
    let shared = crate::syntax::tree::mentions(&subject.it.body)
        .into_iter()
        .filter(|name| procedure.scope.variable(name).is_some())
        .filter(|name| sharing.changed().all(|it| it != name));
    let shared = shared.map(|it| (it.clone(), it)).collect();
    let frame = Frame { program, procedure, depth: 0, varying, shared };
    frame.neighbours(subject).or_else(|| subject.certain().find_map(|it| frame.overwrite(it)))
}

impl<'a> Frame<'a> {
    fn is_steady(&self, expr: &Expr) -> bool {
        !expr.has_call() && expr.mentions().is_disjoint(&self.varying)
    }

    fn is_steady_argument(&self, argument: &Argument) -> bool {
        match argument {
            Argument::Range(parts) => parts.iter().flatten().all(|it| self.is_steady(it)),
            _ => argument.value().is_some_and(|it| self.is_steady(it)),
        }
    }

    /// The loop's name for memory that is the same in all iterations.
    fn fixed(&self, expr: &Expr) -> Option<&String> {
        let Expr::Path(parts) = expr else { return None };
        let mut subscripts = parts.iter().flat_map(|it| it.arguments.iter().flatten());
        self.shared.get(&parts[0].name).filter(|_| subscripts.all(|it| self.is_steady_argument(it)))
    }

    fn overwrite(&self, stmt: &Stmt) -> Option<String> {
        match &stmt.kind {
            Kind::Assign(left, _) => self.fixed(left).map(|name| {
                let callee = (self.depth > 0).then(|| format!(" in `{}`", self.procedure.heading.name));
                format!(
                    "`{name}` is written at line {}{}, and written there again in a later iteration; if it is scratch space, pass it to any callee and add `private({name})`",
                    stmt.place.line,
                    callee.unwrap_or_default()
                )
            }),
            Kind::Do(it) if let Control::Counted(range) = &it.control => {
                range.exprs().all(|it| self.is_steady(it)).then_some(())?;
                let mut inside = self.clone();
                inside.varying.remove(&range.counter);
                certain(&it.body).find_map(|it| inside.overwrite(it))
            }
            Kind::Call(name, arguments) if self.depth < DEEPEST => {
                let inside = self.enter(name, arguments)?;
                certain(inside.procedure.body.as_ref()?).find_map(|it| inside.overwrite(it))
            }
            _ => None,
        }
    }

    fn enter(&self, name: &str, arguments: &[Argument]) -> Option<Self> {
        let procedure =
            &self.program.procedures[callees::find(self.program, self.procedure, name)?];
        let (scope, body) = (&procedure.scope, procedure.body.as_ref()?);
        let (mut varying, mut shared) = (crate::syntax::tree::mentions(body), BTreeMap::new());
        let flow = Flow::of(self.program, procedure, body);
        let is_kept = |name: &String| !flow.written.contains(name) && !flow.doubtful.contains(name);
        varying.retain(|name| {
            let Some(variable) = scope.variable(name) else { return is_name(name) };
            // The host's variables may be private to the loop.
            let is_global = variable.is(Attribute::Shared)
                || callees::is_of_module(self.program, &variable.identity.0);
            if is_global && !variable.dimensions.is_empty() {
                shared.insert(name.clone(), name.clone());
            }
            !(variable.is(Attribute::Parameter) || is_global && is_kept(name))
        });
        for (position, argument) in arguments.iter().enumerate() {
            let (_, dummy) =
                callees::dummy(self.program, self.procedure, name, position, argument)?;
            let actual = passed(argument)?;
            if self.is_steady(actual) && is_kept(dummy) {
                varying.remove(dummy);
            }
            let is_copy = scope.variable(dummy).is_none_or(|it| it.is(Attribute::ByValue));
            let memory = self.fixed(actual).filter(|_| !is_copy);
            shared.extend(memory.map(|it| (dummy.clone(), it.clone())));
        }
        Some(Self { procedure, depth: self.depth + 1, varying, shared, ..*self })
    }

    fn neighbours(&self, subject: &Subject<'a>) -> Option<String> {
        let [range] = subject.ranges() else { return None };
        let step = range.step.as_ref().map_or(Some(1), |it| self.procedure.scope.integer(it))?;
        let all = Vec::from_iter(subject.certain().flat_map(|it| self.accesses(it)));
        let mut pairs = all.iter().flat_map(|first| all.iter().map(move |second| (first, second)));
        let (first, second) = pairs.find(|(first, second)| {
            let distance = self.distance(first.parts, second.parts, &range.counter);
            (first.is_write || second.is_write)
                && self.shared.contains_key(&first.parts[0].name)
                && (1..=FARTHEST)
                    .any(|it| step.checked_mul(it).is_some_and(|it| Some(it) == distance))
        })?;
        let name = joined(first.parts.iter().map(|it| &it.name), "%");
        let [first, second] = [first, second].map(|it| {
            format!("{} at line {}", if it.is_write { "written" } else { "read" }, it.line)
        });
        Some(format!("`{name}` is {first}, and {second} in a later iteration"))
    }

    fn accesses(&self, stmt: &'a Stmt) -> Vec<Access<'a>> {
        let access = |parts, is_write| Access { parts, line: stmt.place.line, is_write };
        match &stmt.kind {
            Kind::Assign(Expr::Path(left), right) => {
                let reads = paths(right).into_iter().map(|it| access(it, false));
                reads.chain([access(left, true)]).collect()
            }
            Kind::Call(name, arguments) => {
                let own = |(position, argument): (usize, &'a Argument)| {
                    let Expr::Path(parts) = passed(argument)? else { return None };
                    let (callee, dummy) =
                        callees::dummy(self.program, self.procedure, name, position, argument)?;
                    let variable = callee.scope.variable(dummy)?;
                    let flow = Flow::of(self.program, callee, callee.body.as_ref()?);
                    let is_write =
                        flow.surely_set.contains(dummy) && !variable.is(Attribute::ByValue);
                    let is_read = flow.exposed.contains(dummy)
                        && matches!(variable.ty, crate::names::Type::Scalar(_));
                    (variable.dimensions.is_empty() && (is_write || is_read))
                        .then(|| access(parts, is_write))
                };
                arguments.iter().enumerate().filter_map(own).collect()
            }
            _ => Vec::new(),
        }
    }

    /// How much larger the counter is when the second names what the first did.
    fn distance(&self, first: &[Part], second: &[Part], counter: &str) -> Option<i64> {
        let offset = |argument: &Argument| match argument.value()? {
            Expr::Binary(sign @ ("+" | "-"), left, right) if left.as_name() == Some(counter) => {
                self.procedure.scope.integer(right)?.checked_mul(if *sign == "+" { 1 } else { -1 })
            }
            it => (it.as_name() == Some(counter)).then_some(0),
        };
        let mut distance = None;
        for (one, other) in first.iter().zip(second) {
            let [own, others] = [one, other].map(|it| it.arguments.as_deref().unwrap_or_default());
            (one.name == other.name && own.len() == others.len()).then_some(())?;
            for (one, other) in own.iter().zip(others) {
                if one != other || !self.is_steady_argument(one) {
                    let own = offset(one)?.checked_sub(offset(other)?)?;
                    (*distance.get_or_insert(own) == own).then_some(())?;
                }
            }
        }
        distance
    }
}
