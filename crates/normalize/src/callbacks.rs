//! Calls through a pointer that some functions are given and only hand on, as a recursive quadrature
//! does its integrand. The caller tests the pointer once.
//!
//! ```text
//! y = refine(f, a, b)      =>      assume f == &gauss || f == &lorentz
//!                                  y = refine(f, a, b)
//! ```

use crate::targets::{self, MOST_TARGETS};
use parac_ir::{Callee, Candidate, Expr, ExprKind, Function, Unit, Walk};
use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub struct Callbacks {
    /// The positions of the first function's parameters from which the pointers come.
    pub parameters: BTreeSet<usize>,
    pub targets: Vec<Candidate>,
}

impl Callbacks {
    /// None if a pointer may come from elsewhere. `functions` are the first and all that it calls by
    /// name, and `is_fit` chooses among the user's targets.
    pub fn of(unit: &Unit, functions: &[&Function], is_fit: &dyn Fn(&str) -> bool) -> Option<Self> {
        let (mut found, mut open) = (Self::default(), Vec::new());
        for (at, function) in functions.iter().enumerate() {
            for (all, call) in calls_to(function, Callee::THROUGH_POINTER) {
                let (pointer, arguments) = all.split_last()?;
                let own =
                    targets::own(unit, arguments, call.ty).into_iter().filter(|it| is_fit(it));
                let math =
                    targets::in_libm(unit, arguments, call.ty).into_iter().map(Candidate::Math);
                let targets = own.map(|it| Candidate::Own(it.into())).chain(math);
                let targets = Vec::from_iter(targets.take(MOST_TARGETS));
                (!targets.is_empty() && (open.is_empty() || targets == found.targets))
                    .then_some(())?;
                found.targets = targets;
                open.push((at, pointer.as_var()?));
            }
        }
        let mut seen = BTreeSet::new();
        while let Some((at, var)) = open.pop() {
            if !seen.insert((at, var)) {
                continue;
            }
            let Function { name, parameters, body, .. } = functions[at];
            (!body.vars_assigned().contains(&var)).then_some(())?;
            let position = parameters.iter().position(|it| *it == var)?;
            found.parameters.extend((at == 0).then_some(position));
            for (caller, function) in functions.iter().enumerate() {
                for (arguments, _) in calls_to(function, name) {
                    open.push((caller, arguments.get(position)?.as_var()?));
                }
            }
        }
        Some(found)
    }

    pub fn own_targets(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().filter_map(|it| match it {
            Candidate::Own(name) => Some(&name[..]),
            Candidate::Math(_) => None,
        })
    }
}

fn calls_to<'a>(function: &'a Function, callee: &str) -> Vec<(&'a [Expr], &'a Expr)> {
    let mut calls = Vec::new();
    function.body.each_expr(&mut |expr| match &expr.kind {
        ExprKind::Call(Callee::Function(name), all) if name == callee => {
            calls.push((&all[..], expr))
        }
        _ => {}
    });
    calls
}
