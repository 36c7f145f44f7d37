//! How the user's code reaches a region, and how values go in and out.
//!
//! The call site passes what only it can name. The entry, which is inlined there, adds what the end
//! of the file can name, and tests whether the region is worthwhile. The region's function is never
//! inlined, so the user's function is compiled much as it would be without parac.

use crate::code::{declare, list, parameter_list};
use crate::function::{Appendix, Function, Role};
use crate::guard::STATE;
use crate::look_ahead;
use crate::prelude::scalar_type;
use crate::scope::{Mentions, Scope, Value, is_local};
use crate::statics::Listed;
use crate::target::Target;
use parac_ir::{Expr, ObjectId, Origin, Region, Storage, Stretch, Type, VarId, Walk};
use std::collections::BTreeSet;

/// What the user's text needs in order to call a region.
pub struct Call {
    pub prototype: String,
    /// Goes before the region's original text. For a stretch, it goes before the loop's body, and
    /// the loop between `before_stretched` and `after_original`.
    pub before_original: String,
    /// For a search: what goes before the condition of its loop.
    pub before_test: Option<String>,
    pub after_original: String,
}

const AFTER_ORIGINAL: &str = " } }";

pub fn before_stretched() -> String {
    format!("{{ long {} = 0; {{ ", Stretch::CALM)
}

/// Where a value that goes into a region comes from.
enum Source {
    /// This expression, in the region's place.
    CallSite(String),
    /// The address of this name, at the end of the file.
    FileScope(String),
    Listed(Listed),
    Memory(Expr),
}

struct Interface<'a> {
    region: &'a Region,
    /// Addresses come first, since other values may be loaded from them.
    inputs: Vec<(Value, Source)>,
    /// The outputs that the call site assigns.
    results: BTreeSet<VarId>,
}

pub fn emit(appendix: &mut Appendix, region: &Region, target: Target) -> Call {
    let interface = Interface::of(region);
    let (entry, function) = (appendix.new_name("entry"), appendix.new_name("region"));
    interface.define_region(appendix, target, &function);
    let prototype = interface.prototype(target, &entry);
    interface.define_entry(appendix, target, &prototype, &function);
    let attempt = |on_success: &str| interface.attempt(&entry, on_success);
    let before_test = region.search_test().map(|_| look_ahead::before_test(attempt));
    if region.precedence().is_some() {
        // Statements may declare names for the rest of their block, so no braces go around them.
        let before_original = format!("goto {entry}_try; {entry}_original: ; ");
        let after_original =
            format!(" if (0) {{ {entry}_try: {{ {} else goto {entry}_original; }} }}", attempt(""));
        return Call { before_original, before_test, after_original, prototype };
    }
    let before_original = match &region.stretch {
        None if before_test.is_some() => look_ahead::BEFORE_LOOP.into(),
        None => format!("{{ {} else {{ ", attempt("")),
        Some(Stretch { patience, .. }) => {
            let (attempt, calm, leaves) = (attempt(""), Stretch::CALM, "0; })) ; else ");
            format!(
                " if (++{calm} > {patience} && __extension__ ({{ {attempt} else {calm} = 0; {leaves}"
            )
        }
    };
    Call { before_original, before_test, after_original: AFTER_ORIGINAL.into(), prototype }
}

impl<'a> Interface<'a> {
    fn of(region: &'a Region) -> Self {
        let mut objects = BTreeSet::new();
        for value in Mentions::of(&region.body[..]).and(&region.worthwhile).values() {
            if let Value::Address(object) = value {
                objects.insert(object);
            }
        }
        for &var in region.inputs.iter().chain(&region.outputs) {
            if let Origin::Promoted { object, .. } = region.symbols[var].origin {
                objects.insert(object);
            }
        }
        let addresses = objects.into_iter().filter(|&object| !is_local(region, object));
        let addresses = addresses.map(|it| (Value::Address(it), object_source(region, it)));
        let mut vars = Vec::from_iter(region.inputs.iter().copied().collect::<BTreeSet<_>>());
        vars.sort_by_key(|&var| is_field(region, var));
        let vars =
            vars.into_iter().filter_map(|it| Some((Value::Var(it), var_source(region, it)?)));
        let is_declared = |var: &VarId| region.symbols[*var].origin == Origin::Declared;
        let results = region.outputs.iter().copied().filter(is_declared).collect();
        Self { region, inputs: addresses.chain(vars).collect(), results }
    }

    fn type_of(&self, value: Value) -> &'static str {
        scalar_type(value.ty(self.region).scalar)
    }

    fn declare(&self, value: Value) -> String {
        declare(self.type_of(value), &value.name(self.region))
    }

    fn result_name(&self, var: VarId) -> String {
        Value::Var(var).name(self.region) + "_out"
    }

    fn result_parameters(&self) -> impl Iterator<Item = String> {
        let pointer =
            |&var| declare(self.type_of(Value::Var(var)), &format!("*{}", self.result_name(var)));
        self.results.iter().map(pointer)
    }

    fn call_site_inputs(&self) -> impl Iterator<Item = (Value, &String)> {
        self.inputs.iter().filter_map(|(value, source)| match source {
            Source::CallSite(text) => Some((*value, text)),
            _ => None,
        })
    }

    fn prototype(&self, target: Target, entry: &str) -> String {
        // An input that matters only when no iteration runs may be uninitialized, and clang would
        // take passing it for proof that the call is never reached.
        let leniently = if target.is_gcc() { "" } else { "__attribute__((__maybe_undef__)) " };
        let inputs =
            self.call_site_inputs().map(|(it, _)| format!("{leniently}{}", self.declare(it)));
        let parameters: Vec<_> = inputs.chain(self.result_parameters()).collect();
        format!("static __inline__ int {entry}({})", parameter_list(&parameters))
    }

    /// Declarations, and then an `if` that calls the region and lacks only its `else`.
    fn attempt(&self, entry: &str, on_success: &str) -> String {
        let (mut declarations, mut assignments) = (String::new(), String::new());
        let mut arguments: Vec<_> = self.call_site_inputs().map(|(_, text)| text.clone()).collect();
        for &var in &self.results {
            let (result, name) = (self.result_name(var), &self.region.symbols[var].name);
            declarations += &format!("{}; ", declare(self.type_of(Value::Var(var)), &result));
            assignments += &format!("{name} = (__typeof__({name})){result}; ");
            arguments.push(format!("&{result}"));
        }
        let arguments = list(arguments);
        format!("{declarations}if ({entry}({arguments})) {{ {assignments}{on_success}}}")
    }

    fn input_values(&self) -> impl Iterator<Item = Value> {
        self.inputs.iter().map(|(value, _)| *value)
    }

    fn define_entry(&self, appendix: &mut Appendix, target: Target, prototype: &str, callee: &str) {
        let (region, scope) = (self.region, Scope::new(self.input_values().collect(), &[]));
        let mut entry = Function::new(appendix, region, (Role::Entry, target), scope, region.span);
        let mut blocks = 0;
        for (value, source) in &self.inputs {
            let initial = match source {
                Source::CallSite(_) => continue,
                Source::FileScope(name) => format!("(char *)&{name}"),
                Source::Listed(it) => {
                    let address = it.address(&mut entry.appendix.prelude);
                    // C89 takes the next declarations only in a new block.
                    entry.line(format!("if (!{address}) return 0; {{"));
                    blocks += 1;
                    address.to_string()
                }
                Source::Memory(load) => entry.expr(load).to_string(),
            };
            entry.line(format!("{} = {initial};", self.declare(*value)));
        }
        let inputs = self.input_values().map(|value| value.name(region));
        let arguments = list(inputs.chain(self.results.iter().map(|&var| self.result_name(var))));
        let worthwhile = entry.expr(&region.worthwhile);
        entry.line(format!("if (!({worthwhile})) return 0;"));
        entry.decline_folded_calls();
        entry.line(format!("return {callee}({arguments});"));
        (0..blocks).for_each(|_| entry.line("}"));
        entry.finish(prototype);
    }

    fn define_region(&self, appendix: &mut Appendix, target: Target, name: &str) {
        let region = self.region;
        let inputs: BTreeSet<_> = self.input_values().collect();
        let all = region.outputs.iter().map(|&var| Value::Var(var)).chain(self.input_values());
        let all: BTreeSet<_> = all.collect();
        let scope = Scope::new(all.clone(), &region.body);
        let mut function =
            Function::new(appendix, region, (Role::Region, target), scope, region.span);
        function.declarations.push(format!("struct __parac_region {STATE}[1];"));
        for &output in all.difference(&inputs) {
            function.declarations.push(format!("{} = 0;", self.declare(output)));
        }
        function.line("__asm__ __volatile__(\"\" ::: \"memory\");");
        function.line(format!("if (!__parac_enter_3({STATE})) return 0;"));
        function.block(&region.body);
        for &var in &region.outputs {
            let place = match promoted_address(region, var) {
                Some(address) => function.place(&address, region.symbols[var].ty).to_string(),
                None if self.results.contains(&var) => format!("*{}", self.result_name(var)),
                None => continue,
            };
            // A loop that makes no trip may have been given read-only memory.
            let name = Value::Var(var).name(region);
            function.line(match is_field(region, var) {
                true => format!("if ({place} != {name}) {place} = {name};"),
                false => format!("{place} = {name};"),
            });
        }
        function.line(format!("return __parac_leave_3({STATE}, 1);"));
        let inputs = self.input_values().map(|value| self.declare(value));
        let parameters: Vec<_> = inputs.chain(self.result_parameters()).collect();
        function.finish(&format!(
            "{} int {name}({})",
            target.outlined(),
            parameter_list(&parameters)
        ));
    }
}

fn object_source(region: &Region, object: ObjectId) -> Source {
    let object = &region.symbols[object];
    match object.storage {
        Storage::File | Storage::Literal => Source::FileScope(object.name.clone()),
        _ => Listed::of(object)
            .map_or_else(|| Source::CallSite(format!("(char *)&{}", object.name)), Source::Listed),
    }
}

fn var_source(region: &Region, id: VarId) -> Option<Source> {
    let var = &region.symbols[id];
    Some(match &var.origin {
        Origin::Declared if var.ty == Type::PTR => {
            Source::CallSite(format!("(char *){}", var.name))
        }
        Origin::Declared => Source::CallSite(var.name.clone()),
        Origin::TripsAhead { .. } => Source::CallSite(look_ahead::AHEAD.into()),
        Origin::Extent(text) => Source::CallSite(format!("({text})")),
        Origin::Promoted { .. } => Source::Memory(promoted_address(region, id)?.load(var.ty)),
        // The guard fails if it cannot be read. A probe is dear, so it waits for `worthwhile`.
        Origin::Field { .. } => {
            let address = promoted_address(region, id)?;
            let end = address.clone().offset(Expr::long(var.ty.bytes()));
            let mut is_there = address.clone().readable_up_to(end);
            if !region.worthwhile.vars_read().into_iter().any(|it| is_field(region, it)) {
                is_there = region.worthwhile.clone().and(is_there);
            }
            Source::Memory(is_there.select(address.load(var.ty), Expr::zero(var.ty)))
        }
        Origin::Temporary => panic!("the temporary `{}` is an input of a region", var.name),
    })
}

fn is_field(region: &Region, var: VarId) -> bool {
    matches!(region.symbols[var].origin, Origin::Field { .. })
}

/// Where a promoted variable lives outside the region, if it does.
fn promoted_address(region: &Region, var: VarId) -> Option<Expr> {
    match region.symbols[var].origin {
        Origin::Promoted { object, offset } if !is_local(region, object) => {
            Some(Expr::address(object).offset(Expr::long(offset)))
        }
        Origin::Field { pointer, offset } => {
            Some(region.symbols.read(pointer).offset(Expr::long(offset)))
        }
        _ => None,
    }
}
