//! Statements whose bodies become functions of their own.
//!
//! ```c
//! struct context { long n; };
//! static void task(void *shared, long worker, long index) { long n = ((struct context *)shared)->n; … }
//! …
//!     context.n = n;
//!     __parac_tasks_3(count, threads, task, &context);
//! ```

use crate::code::{Lines, declare, list};
use crate::function::{Function, Role};
use crate::guard::STATE;
use crate::scope::{Mentions, Scope, Value, each_own_stmt, is_local};
use crate::target::Target;
use parac_ir::{
    Block, Checks, Expr, MachineFact, Split, Stmt, StmtKind, Tasks, Turn, VarId, Wavefront, Width,
};
use std::collections::BTreeSet;

pub const SHARED: &str = "__parac_shared";
const BOX: &str = "__parac_box";

/// A struct with the values that outlined functions take from the function around them.
pub struct Context {
    /// Of both the struct and its one instance.
    pub name: String,
    pub values: BTreeSet<Value>,
}

impl Context {
    /// A field, as the outlined function sees it.
    pub fn field(&self, name: &str) -> String {
        format!("((struct {} *){SHARED})->{name}", self.name)
    }
}

impl<'file> Function<'_, 'file> {
    pub fn tasks(&mut self, it: &Tasks) {
        let (function, captured) = self.parallel_body("task", &[it.worker, it.index], &it.body);
        let context = &captured.name;
        let sizes = list(self.exprs([&it.count, &it.threads]));
        let Some(precedence) = &it.precedence else {
            return self.line(format!("__parac_tasks_3({sizes}, {function}, &{context});"));
        };
        let name = self.appendix.new_name("turns");
        let turn = |&Turn { task, waits, is_on_caller, trusts, checks }: &Turn| {
            let last_check = match checks {
                Checks::None => 0,
                Checks::EndAt(offset) => offset,
                Checks::Throughout => u32::MAX,
            };
            format!(
                "{{ {task}, {waits}UL, {}, {trusts}UL, {last_check}U }}",
                u8::from(is_on_caller)
            )
        };
        let turns = list(precedence.turns.iter().map(turn));
        self.declarations
            .push(format!("static const struct __parac_turn {name}[] = {{ {turns} }};"));
        let on_threads = format!("__parac_statements_3({name}, {sizes}, {function}, &{context});");
        if let Some(itinerary) = &precedence.itinerary {
            let head = self.itinerary((itinerary, &it.threads), [&name, &function], &captured);
            self.line(head + " {");
            if !itinerary.is_forced {
                // On one thread the original is faster, since the back end knows more of its pointers.
                self.require(&Expr::long(1).below(it.threads.clone()));
            }
            return self.line(on_threads + " }");
        }
        self.line(on_threads);
    }

    pub fn wavefront(&mut self, it: &Wavefront) {
        let (function, Context { name: context, .. }) =
            self.parallel_body("cell", &[it.worker, it.row, it.column], &it.body);
        let sizes = list(self.exprs([&it.rows, &it.columns, &it.threads]));
        self.line(match it.free_columns {
            0 => format!("__parac_wavefront_3({sizes}, {function}, &{context});"),
            free => format!("__parac_turns_3({free}UL, {sizes}, {function}, &{context});"),
        });
    }

    /// The name of the function, and its context.
    fn parallel_body(
        &mut self,
        stem: &str,
        parameters: &[VarId],
        body: &[Stmt],
    ) -> (String, Context) {
        let region = self.region;
        let mut values = self.scope.shared_with(&Mentions::of(body));
        // Bodies that run at the same time each have their own local objects.
        values.retain(|value| match value {
            Value::Var(var) => !parameters.contains(var),
            Value::Address(object) => !is_local(region, *object),
        });
        let context = self.capture(values);
        let name = self.appendix.new_name(stem);
        let mut function = self.outlined((Role::Callback, self.target), &context, parameters, body);
        function.block(body);
        let parameters = list(parameters.iter().map(|&var| function.declaration(Value::Var(var))));
        let head =
            format!("{} void {name}(void *{SHARED}, {parameters})", function.target.outlined());
        function.finish(&head);
        (name, context)
    }

    pub fn split(&mut self, it: &Split) {
        let ends: Vec<_> = it.sides.iter().flat_map(|side| [side.low, side.high]).collect();
        let parts = Mentions::of(&it.regular).and(&it.on_regular[..]).and(&it.on_rest[..]);
        let mut values = self.scope.shared_with(&parts);
        values.retain(|value| !ends.iter().any(|&end| *value == Value::Var(end)));
        let context = self.capture(values);
        let callbacks = list([
            self.on_box("is_regular", &context, &ends, &[], Some(&it.regular)),
            self.on_box("regular", &context, &ends, &it.on_regular, None),
            self.on_box("rest", &context, &ends, &it.on_rest, None),
        ]);
        let whole = list(ends.iter().map(|&end| self.var(end)));
        let (least, context) = (list(self.exprs(&it.least)), context.name);
        self.line(format!(
            "__parac_split_3((long[]){{ {whole} }}, {least}, {callbacks}, &{context});"
        ));
    }

    fn on_box(
        &mut self,
        stem: &str,
        context: &Context,
        ends: &[VarId],
        body: &[Stmt],
        result: Option<&Expr>,
    ) -> String {
        let name = self.appendix.new_name(stem);
        let mut function = self.outlined((Role::Callback, self.target), context, ends, body);
        // One variable may be the end of two sides.
        let mut declared = BTreeSet::new();
        for (at, &end) in ends.iter().enumerate().filter(|(_, end)| declared.insert(**end)) {
            let end = function.declaration(Value::Var(end));
            function.declarations.push(format!("{end} = {BOX}[{at}];"));
        }
        function.block(body);
        if let Some(result) = result {
            let result = function.expr(result);
            function.line(format!("return {result};"));
        }
        let (attributes, ty) =
            (function.target.outlined(), if result.is_some() { "int" } else { "void" });
        function.finish(&format!("{attributes} {ty} {name}(void *{SHARED}, const long *{BOX})"));
        name
    }

    /// A form works on the variables around it, so what it assigns to them is copied back.
    pub fn by_width(&mut self, forms: &[(Width, Block)]) {
        let mut forms: Vec<_> = forms.iter().collect();
        forms.sort_by_key(|(width, _)| *width);
        let usable_anywhere = forms.iter().filter(|(width, _)| *width <= self.target.width).count();
        let mentions = forms.iter().fold(Mentions::default(), |all, (_, body)| all.and(&body[..]));
        let Some(((_, fallback), wider)) = forms[usable_anywhere.saturating_sub(1)..].split_first()
        else {
            return;
        };
        let context = self.capture(self.scope.shared_with(&mentions));
        let mut changed = BTreeSet::new();
        let mut call = self.form(self.target, &context, fallback, &mut changed);
        for (width, body) in wider {
            let form =
                self.form(Target { width: *width, ..self.target }, &context, body, &mut changed);
            let machine = self.expr(&Expr::machine(MachineFact::VectorBytes));
            call = format!("{machine} >= {} ? {form} : {call}", width.bytes());
        }
        if self.role == Role::Callback {
            self.line(format!("({call})(&{}, 0);", context.name));
        } else {
            self.fail_if(format!("!({call})(&{}, {STATE})", context.name));
        }
        for value in changed {
            let value = self.value(value);
            self.line(format!("{value} = {}.{value};", context.name));
        }
    }

    fn form(
        &mut self,
        target: Target,
        context: &Context,
        body: &[Stmt],
        changed: &mut BTreeSet<Value>,
    ) -> String {
        let role = if self.role == Role::Callback { Role::Callback } else { Role::Form };
        let name = self.appendix.new_name(&format!("width{}_form", target.width.bytes()));
        let mut assigned = BTreeSet::new();
        each_own_stmt(body, &mut |stmt| {
            if let StmtKind::Assign(var, _) | StmtKind::Reserve { base: var, .. } = stmt.kind {
                assigned.insert(Value::Var(var));
            }
        });
        let mut function = self.outlined((role, target), context, &[], body);
        function.block(body);
        for &value in assigned.intersection(&context.values) {
            changed.insert(value);
            let value = function.value(value).to_string();
            function.line(format!("{} = {value};", context.field(&value)));
        }
        function.line("return 1;");
        let parameters = format!("void *{SHARED}, struct __parac_region *{STATE}");
        function.finish(&format!("{} int {name}({parameters})", target.outlined()));
        name
    }

    /// Defines a context, and fills it in.
    pub fn capture(&mut self, values: BTreeSet<Value>) -> Context {
        let name = self.appendix.new_name("context");
        self.declarations.push(format!("struct {name} {name};"));
        let mut fields = Lines::default();
        for &value in &values {
            let ty = self.appendix.prelude.memory_type(value.ty(self.region));
            let value = self.value(value).to_string();
            fields.push(declare(&ty, &value) + ";");
            self.lines.push(format!("{name}.{value} = {value};"));
        }
        self.appendix.definitions += &format!("\nstruct {name} {{\n{fields}}};\n");
        Context { name, values }
    }

    /// Begins a function with copies of the context. The caller declares its `parameters`.
    pub fn outlined(
        &mut self,
        kind: (Role, Target),
        context: &Context,
        parameters: &[VarId],
        body: &[Stmt],
    ) -> Function<'_, 'file> {
        let incoming =
            context.values.iter().copied().chain(parameters.iter().map(|&it| Value::Var(it)));
        let scope = Scope::new(incoming.collect(), body);
        let mut function = Function::new(self.appendix, self.region, kind, scope, self.span);
        for &value in &context.values {
            let (copy, field) =
                (function.declaration(value), context.field(&value.name(self.region)));
            function.declarations.push(format!("{copy} = {field};"));
        }
        function
    }
}
