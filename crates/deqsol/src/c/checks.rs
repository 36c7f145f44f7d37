//! The checks that keep a NaN, or an unstable scheme's noise, from passing for a result.
//!
//! A loop's fields are checked after each batch of steps. A batch that fails is run again from
//! copies, a step at a time, so that the error can name the step.

use std::collections::{BTreeMap, BTreeSet};

use super::Writer;
use super::text::quote;
use crate::error::Span;
use crate::expr::{Expr, Variable};
use crate::program::{Action, Assignment, Statement};

/// A field that a loop advances.
pub struct Watched {
    field: usize,
    span: Span,
    /// The variable with its size before the loop.
    before: String,
}

/// The name of a variable's copy.
pub fn kept(name: &str) -> String {
    format!("{name}kept")
}

impl Writer<'_> {
    /// In a loop, all but the results of reductions wait for the end of the batch.
    pub(super) fn check_at_once(&mut self, all: &[Assignment]) {
        for Assignment { target, value } in all.iter().filter(|it| may_fail(it)) {
            let reduces =
                value.parts().any(|it| matches!(it, Expr::Apply(it, _) if it.collapses()));
            if self.steps.is_empty() || (reduces && matches!(target, Variable::Scalar(_))) {
                self.check(*target);
            }
        }
    }

    /// In the order of the source, so that the cause is named before what follows from it.
    pub(super) fn check_batch(&mut self, body: &[Statement]) {
        let mut assigned = BTreeMap::new();
        gather_assigned(body, &mut assigned);
        let mut assigned = Vec::from_iter(assigned);
        assigned.sort_by_key(|it| it.1.start);
        for (variable, span) in assigned {
            self.span = span;
            self.check(variable);
        }
    }

    pub(super) fn check(&mut self, variable: Variable) {
        match variable {
            Variable::Field(it) => self.check_array(it, self.program.fields[it].name.as_bytes()),
            Variable::Scalar(it) => {
                self.check_number(&self.scalar_name(it), self.program.scalars[it].as_bytes())
            }
            Variable::Step(_) => {}
        }
    }

    pub(super) fn check_array(&mut self, array: usize, title: &[u8]) {
        let (line, name) = (self.line(), &self.arrays[array].name);
        self.emit(format!("check_field({line}, {}, {name});", quote(title)));
    }

    pub(super) fn check_number(&mut self, value: &str, title: &[u8]) {
        let (line, title) = (self.line(), quote(title));
        self.emit(format!("if (!(fabs({value}) <= LARGEST))\nnot_finite({line}, {title});"));
    }

    pub(super) fn keep_for_turning_back(&mut self, changed: &BTreeSet<Variable>) {
        for variable in changed {
            match *variable {
                Variable::Field(it) => {
                    let name = &self.arrays[it].name;
                    self.emit(format!("keep_field({name}, &{});", kept(name)));
                }
                Variable::Scalar(it) => {
                    let name = self.scalar_name(it);
                    self.emit(format!("{name} = keep_number({name}, &{});", kept(&name)));
                }
                Variable::Step(_) => {}
            }
        }
    }

    /// Only an outermost loop is watched, since an overflow inside it says more.
    pub(super) fn watch_stability(&mut self, body: &[Statement]) -> Vec<Watched> {
        let advanced = if self.steps.is_empty() { advanced_fields(body) } else { BTreeMap::new() };
        let watch = |(field, span): (usize, Span)| {
            let before = self.unique("size");
            self.emit(format!("const double {before} = largest({});", self.arrays[field].name));
            Watched { field, span, before }
        };
        advanced.into_iter().map(watch).collect()
    }

    pub(super) fn check_stability(&mut self, watched: Vec<Watched>, loop_name: &str) {
        for Watched { field, span, before } in watched {
            self.span = span;
            let (title, array) = (&self.program.fields[field].name, &self.arrays[field].name);
            let (line, title) = (self.line(), quote(title.as_bytes()));
            self.emit(format!("check_stable({line}, {title}, {array}, {before}, &{loop_name});"));
        }
    }
}

/// A constant or a copy is as finite as it ever was.
fn may_fail(assignment: &Assignment) -> bool {
    !matches!(assignment.value, Expr::Variable(_)) && assignment.value.number().is_none()
}

/// What a loop's body computes outside its inner loops, and where it last does.
fn gather_assigned(block: &[Statement], assigned: &mut BTreeMap<Variable, Span>) {
    for Statement { action, span } in block {
        match action {
            Action::Assign(all) => {
                assigned.extend(all.iter().filter(|it| may_fail(it)).map(|it| (it.target, *span)))
            }
            Action::Branch { then, otherwise, .. } => {
                gather_assigned(then, assigned);
                gather_assigned(otherwise, assigned);
            }
            _ => {}
        }
    }
}

/// In a body with differences, the fields that are computed from themselves or from their copies.
/// Others, such as a residual, may be all noise in a sound scheme.
fn advanced_fields(body: &[Statement]) -> BTreeMap<usize, Span> {
    let mut all = Vec::new();
    for Statement { action, span } in body.iter().flat_map(Statement::all) {
        let Action::Assign(assignments) = action else { continue };
        all.extend(assignments.iter().filter_map(|it| match it.target {
            Variable::Field(field) => Some((field, &it.value, *span)),
            _ => None,
        }));
    }
    let has_differences = all.iter().any(|it| it.1.differences().next().is_some());
    let is_advanced = |&&(field, value, _): &&(usize, &Expr, Span)| {
        let copies = all.iter().filter(|it| it.1.as_field() == Some(field)).map(|it| it.0);
        has_differences && copies.chain([field]).any(|it| value.mentions(it))
    };
    all.iter().filter(is_advanced).map(|it| (it.0, it.2)).collect()
}
