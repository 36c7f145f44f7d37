//! Which recursive calls may become goals? This crate proves it and gives a plan, or a reason. It
//! writes no code.
//!
//! | Rule | Applies to |
//! |---|---|
//! | `divided` | Calls that write disjoint parts of arrays |
//! | `rehearsed` | Calls that write nothing, or only what `counter`, `trail` or `restored` can copy |

mod addresses;
mod calls;
mod counter;
mod divided;
mod footprint;
mod invariants;
mod ranges;
mod reason;
mod rehearsed;
mod restored;
mod results;
mod runs;
mod trail;

use footprint::{Footprints, Root};
use parac_ir::goals::{Carried, Recursion, Strategy};
use parac_ir::{
    Expr, ExprKind, Function, Options, Origin, Passing, Storage, Type, Unit, VarId, Walk,
};

pub use calls::recursive_lines;
pub use reason::Reason;

/// The operations that isl may spend on one claim.
const ISL_QUOTA: u64 = 6_000_000;

/// A function that calls itself, and what is known about it.
struct Subject<'a> {
    unit: &'a Unit,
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
        returns_value: passing.first() == Some(&Passing::Result)
            || function.body.any_expr(gives_value),
        strategy: Strategy::Spawned,
        private: Vec::new(),
        accomplices: Vec::new(),
        ascending: Vec::new(),
        extents: Vec::new(),
    })
}

/// The plan for a function of plain C that calls itself.
pub fn found(unit: &Unit, function: &Function, options: &Options) -> Result<Recursion, Reason> {
    if calls::most_on_a_path(function) < 2 {
        return Err(Reason::Chain);
    }
    if calls::sites(function).iter().any(|it| function.keeps_serial(it.0.span)) {
        return Err(Reason::KeptSerial);
    }
    let plan = spawned(function)?;
    let subject = Subject { unit, function, options, footprints: Footprints::of(unit, function)? };
    if options.exact_float_flags {
        return Err(Reason::FloatFlags);
    }
    let plan = rehearsed::plan(&subject, plan.clone()).or_else(|reason| match reason {
        Reason::SharedWrite { .. } => {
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
    if writes && let Some(name) = subject.late_global() {
        return Err(Reason::Uncopyable(format!(
            "a callee whose `{name}` may be declared after it"
        )));
    }
    Ok(plan)
}

impl Subject<'_> {
    /// A global that the guard needs, and that no function has named by then.
    fn late_global(&self) -> Option<&str> {
        let start = self.function.span.start;
        let early = self.unit.functions.iter().filter(|it| it.span.start <= start);
        let objects = early.flat_map(|it| &it.symbols.objects);
        let known: Vec<_> = objects.filter(|it| it.storage == Storage::File).collect();
        self.footprints.touched().find_map(|(root, _)| match root {
            Root::Global(name, _) if known.iter().all(|it| it.name != *name) => Some(&name[..]),
            _ => None,
        })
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
