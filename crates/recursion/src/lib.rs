//! Which recursive calls may become goals? This crate proves it and gives a plan, or a reason. It
//! writes no code.
//!
//! | Rule | Applies to |
//! |---|---|
//! | `divided` | Calls that write disjoint parts of arrays, if need be behind a `fence`. They may add to `sums` and counters. |
//! | `rehearsed` | Calls that write nothing, or only what `counter`, `trail` or `restored` can copy |
//!
//! `selects` is a pass of its own, over the functions that these rules have taken.

mod accomplices;
mod addresses;
mod calls;
mod counter;
mod divided;
mod division;
mod fence;
mod footprint;
mod invariants;
mod pairs;
mod parts;
mod portions;
mod ranges;
mod reason;
mod rehearsed;
mod restored;
mod results;
mod runs;
mod selects;
mod straight;
mod sums;
mod tail;
mod trail;

use footprint::{Footprints, Root};
use parac_ir::goals::{Carried, Recursion, Strategy};
use parac_ir::{Expr, ExprKind, Function, Options, Origin, Passing, StmtKind, Storage, Type};
use parac_ir::{Unit, VarId, Walk};

pub use calls::{Cycle, recursive_lines};
pub use portions::portions;
pub use reason::Reason;
pub use selects::selections;

/// The operations that isl may spend on one claim.
const ISL_QUOTA: u64 = 6_000_000;

/// A function that calls itself, and what is known about it.
struct Subject<'a> {
    unit: &'a Unit,
    cycle: &'a Cycle<'a>,
    function: &'a Function,
    options: &'a Options,
    footprints: Footprints<'a>,
}

/// The plan for a function whose source spawns its calls.
pub fn spawned(function: &Function) -> Result<Recursion, Reason> {
    if let Some(what) = &function.untouchable {
        return Err(Reason::Uncopyable(what.clone()));
    }
    let is_static =
        |it: &&parac_ir::Object| it.storage == Storage::Static && !it.name.starts_with("__");
    if let Some(object) = function.symbols.objects.iter().find(is_static) {
        return Err(Reason::Uncopyable(format!("the static variable `{}`", object.name)));
    }
    let passing =
        function.passing.as_ref().filter(|_| function.inlinable).ok_or(Reason::Signature)?;
    let parameters = function.parameters.iter().zip(passing).filter_map(|(&var, passing)| {
        Some((
            parameter_name(function, var),
            match passing {
                Passing::Result => return None,
                Passing::Record(spelling) => Carried::Named(spelling.clone()),
                _ => Carried::Scalar(function.symbols[var].ty.scalar),
            },
        ))
    });
    let parameters: Vec<_> = parameters.collect();
    if parameters.is_empty() || parameters.iter().any(|it| it.0.is_empty()) {
        return Err(Reason::Signature);
    }
    let gives_value = |it: &Expr| calls::arguments(function, it).is_some() && it.ty != Type::VOID;
    Ok(Recursion {
        function: function.name.clone(),
        parameters,
        returns_value: calls::gives_struct(function)
            || function.body.any_stmt(|it| matches!(it.kind, StmtKind::Return(Some(_))))
            || function.body.any_expr(gives_value),
        strategy: Strategy::Spawned,
        private: Vec::new(),
        cycle: vec![function.name.clone()],
        callees: Vec::new(),
        accomplices: Vec::new(),
        ascending: Vec::new(),
        extents: Vec::new(),
        fence: None,
    })
}

/// A plan for each function of a cycle in plain C.
pub fn found(unit: &Unit, cycle: &Cycle, options: &Options) -> Result<Vec<Recursion>, Reason> {
    if cycle.members.iter().all(|it| cycle.most_on_a_path(it) < 2) {
        return Err(Reason::Chain);
    }
    cycle.members.iter().map(|function| member(unit, cycle, function, options)).collect()
}

fn member(
    unit: &Unit,
    cycle: &Cycle,
    function: &Function,
    options: &Options,
) -> Result<Recursion, Reason> {
    if cycle.sites(function).iter().any(|it| function.keeps_serial(it.stmt.span)) {
        return Err(Reason::KeptSerial);
    }
    let (mut plan, footprints) = (spawned(function)?, Footprints::of(unit, function)?);
    let reached = footprints.all.iter().map(|it| it.function.name.clone());
    (plan.cycle, plan.callees) = reached.partition(|it| cycle.named(it).is_some());
    let subject = Subject { unit, cycle, function, options, footprints };
    if options.exact_float_flags {
        return Err(Reason::FloatFlags);
    }
    let plan = rehearsed::plan(&subject, plan.clone()).or_else(|reason| match reason {
        Reason::SharedWrite { .. } if cycle.members.len() == 1 => {
            divided::plan(&subject, plan).map_err(|it| it.unwrap_or(reason))
        }
        reason => Err(reason),
    })?;
    // The guard names these where the parameters are in scope.
    let is_hidden = |root: &Root| matches!(root, Root::Global(name, _) | Root::Held(name) if plan.parameters.iter().any(|it| it.0 == *name));
    let writes = plan.extents.iter().any(|it| it.access == parac_ir::AccessKind::Write);
    if writes && subject.footprints.touched().any(|it| is_hidden(it.0)) {
        return Err(Reason::Uncopyable("a parameter that hides a global of its callees".into()));
    }
    Ok(plan)
}

impl Subject<'_> {
    /// The positions of the integer parameters.
    fn integers(&self) -> Vec<usize> {
        let Function { parameters, symbols, .. } = self.function;
        (0..parameters.len()).filter(|&at| symbols[parameters[at]].ty.scalar.is_integer()).collect()
    }

    fn parameter_name(&self, position: usize) -> String {
        parameter_name(self.function, self.function.parameters[position])
    }
}

/// One that has an address arrives in a temporary, which the body stores first.
fn parameter_name(function: &Function, var: VarId) -> String {
    let mut name = String::new();
    if function.symbols[var].origin == Origin::Declared {
        name.clone_from(&function.symbols[var].name);
    } else if let Some(store) = function.body.iter().find(|it| it.reads(var)) {
        store.each_expr(&mut |it| {
            if let ExprKind::Address(object) = it.kind {
                name.clone_from(&function.symbols[object].name);
            }
        });
    }
    name
}
