//! What the runtime must know to move processes, goals and methods to other ranks. At the end of the file,
//! where every global has its size:
//!
//! ```c
//! static struct __parac_datum data[] = { { &total, sizeof total, 0, __parac_written, "\376", 1, 1 } };
//! static struct __parac_plan plan __attribute__((section("parac_plans"))) = { body, data, 1, 0, 0, 0 };
//! ```

use super::constructs::function_name;
use super::environment::Environment;
use super::writer::Writer;
use parac_ir::markup::{Construct, ConstructKind, Markup, VariableId};
use parac_ir::sharing::{Capture, Glue, Luggage, Method, Residences, Shared, Usage};

pub const GATE: &str = include_str!("gate.c");

fn datum(place: &str, Shared { usage, glue: Glue { words, period } }: &Shared) -> String {
    let usage = match usage {
        Usage::Steady => "steady",
        Usage::Read => "read",
        Usage::Written => "written",
    };
    let glue: String = words.iter().map(|word| format!("\\{word:o}")).collect();
    format!("{{ {place}, __parac_{usage}, \"{glue}\", {}, {period} }}", words.len())
}

impl<'a> Writer<'a> {
    pub fn is_for_ranks(&self) -> bool {
        self.sharing.residences.is_some()
    }

    /// The statement that goes before a store that publishes.
    pub fn gate(&self) -> &'static str {
        if self.is_for_ranks() { " __parac_pass_gate();" } else { "" }
    }

    pub fn luggage(&self, keyword: u32) -> Option<&'a Luggage> {
        self.sharing.residences.as_ref()?.travellers.get(&keyword)?.as_ref().ok()
    }

    /// Stands right after the start of a `parallel`.
    pub fn spread(&mut self, parallel: &Construct) {
        let (markup, id) = (self.markup, parallel.keyword.start);
        let Some(pinned) = self.sharing.residences.as_ref().and_then(|it| it.spread.get(&id))
        else {
            return;
        };
        let is_own = |it: &&Construct| {
            markup
                .innermost(ConstructKind::Parallel, it.keyword.start)
                .is_some_and(|it| it.keyword.start == id)
                && self.luggage(it.keyword.start).is_some()
        };
        let bodies: Vec<_> =
            markup.constructs_in(&parallel.body).iter().filter(is_own).map(function_name).collect();
        let list: String = bodies.iter().flat_map(|name| [name, ", "]).collect();
        self.put(format!(" {{ void (*const __parac_bodies[])(void *) = {{ {list}0 }}; const long __parac_pinned[] = {{ "));
        for processor in pinned {
            self.put("(");
            self.moved(processor);
            self.put("), ");
        }
        self.mark(id);
        self.put(format!(
            "0 }}; __parac_place_on_ranks_3(__parac_bodies, {}, __parac_pinned, {}); }}",
            bodies.len(),
            pinned.len()
        ));
    }

    pub fn plans(&mut self) {
        let markup = self.markup;
        self.put("\n# 1 \"<parac>\" 3\n");
        for process in &markup.constructs {
            let Some(luggage) = self.luggage(process.keyword.start) else { continue };
            let environment = Environment::of(self, process);
            let captured =
                environment.measured().map(|(id, slot, size)| match luggage.variables.get(&id) {
                    Some(shared) if environment.captures[&id] == Capture::Address => {
                        datum(&format!("0, {size}, {slot}"), shared)
                    }
                    _ => format!("{{ 0, {size}, {slot}, __parac_copied }}"),
                });
            let is_captured = |id| environment.captures.get(&id) == Some(&Capture::Address);
            let data = captured.chain(globals(markup, luggage, is_captured)).collect();
            let name = function_name(process);
            self.put(plan(&name, &name, data, "0, 0", luggage));
        }
        for spawn in &markup.spawns {
            let id = spawn.keyword.start;
            let Some(luggage) = self.luggage(id) else { continue };
            let call = format!("struct __parac_call{id}");
            let result = spawn
                .result
                .as_ref()
                .map_or("0".to_owned(), |_| format!("sizeof *(({call} *)0)->result"));
            let (name, data) = (format!("__parac_goal{id}"), globals(markup, luggage, |_| false));
            self.put(plan(&name, &name, data, &format!("sizeof({call}), {result}"), luggage));
        }
        let methods = self.sharing.residences.iter().map(|it| method_plans(markup, it));
        self.put(methods.collect::<String>());
    }
}

/// The plan without a body tells the runtime that the program has objects, whatever its methods.
pub fn method_plans(markup: &Markup, residences: &Residences) -> String {
    let Some(methods) = &residences.methods else { return String::new() };
    let of_method = |it: &Method| {
        let (name, luggage) = (&markup.routines[it.routine].name, it.luggage.as_ref().ok()?);
        let (body, data) =
            (format!("(void (*)(void *)){name}"), globals(markup, luggage, |_| false));
        Some(plan(&format!("__parac_method{}", it.routine), &body, data, "0, 0", luggage))
    };
    let empty = plan("__parac_objects", "0", Vec::new(), "0, 0", &Luggage::default());
    methods.iter().filter_map(of_method).chain([empty]).collect()
}

fn globals(
    markup: &Markup,
    luggage: &Luggage,
    is_captured: impl Fn(VariableId) -> bool,
) -> Vec<String> {
    let globals = luggage.variables.iter().filter(|it| !is_captured(*it.0));
    globals
        .map(|(&id, shared)| datum(&format!("&{0}, sizeof {0}, 0", markup[id].name), shared))
        .collect()
}

fn plan(name: &str, body: &str, data: Vec<String>, sizes: &str, luggage: &Luggage) -> String {
    let list: String = data.iter().flat_map(|datum| [datum, ", "]).collect();
    format!(
        "static struct __parac_datum {name}_data[] = {{ {list}{{ 0 }} }};\n\
         static struct __parac_plan {name}_plan __attribute__((__used__, __aligned__(8), __section__(\"parac_plans\"))) \
         = {{ {body}, {name}_data, {}, {sizes}, {} }};\n",
        data.len(),
        u8::from(luggage.is_attached)
    )
}
