//! The variables that a `parallel_for` lists, and its `in_order` and `in_turn` blocks.
//!
//! ```c
//! reduce(+: n)         =>    int n = 0; …the chunk…; hold(); in[0].integer += n; drop();
//! in_order { s += w; } =>    { union slot out[] = { &s, w }; defer(log, block, out, 2); }
//! in_turn { x = f(x); } =>   { take_turn(loop, 0, i); x = f(x); end_turn(loop, 0, i); }
//! ```

use super::environment::{Environment, member};
use super::writer::Writer;
use parac_ir::clauses::{Gather, Ownership, TABLE_WINDOW};
use parac_ir::markup::{Bytes, Construct, ConstructKind, VariableId};
use parac_ir::sharing::Capture;

/// What a chunk's copy starts from, given the member of its slot.
pub fn initial_value(ownership: Ownership, slot: usize, member: &str) -> String {
    match ownership {
        Ownership::Private | Ownership::KeepLast | Ownership::Table => String::new(),
        Ownership::Reduce(Gather::Sum | Gather::Xor | Gather::Or) => " = 0".into(),
        Ownership::Reduce(Gather::Product) => " = 1".into(),
        Ownership::Reduce(_) => {
            format!(" = __parac_peek(__parac_run, __parac_in + {slot}).{member}")
        }
    }
}

fn far_update(VariableId(id): VariableId) -> String {
    let held = format!("__parac_near{id}[{TABLE_WINDOW}]");
    format!("if (__parac_far{id}) *__parac_far{id} += {held}; {held} = 0;")
}

impl<'a> Writer<'a> {
    /// Each variable whose value leaves the loop: its name, slot, member, and that member's type.
    fn results(&self, environment: &Environment) -> Vec<(Ownership, String, String, &'static str)> {
        let results =
            environment.captures.iter().enumerate().filter_map(|(at, (&id, &capture))| {
                let Capture::Listed(ownership) = capture else { return None };
                let (member, ty) = member(self.markup[id].class, capture);
                (ownership != Ownership::Private)
                    .then(|| (ownership, self.name(id), format!("[{at}].{member}"), ty))
            });
        results.collect()
    }

    /// At the end of a chunk.
    pub fn hand_over_results(&mut self, environment: &Environment) {
        for (ownership, name, slot, ty) in self.results(environment) {
            let (whole, store) =
                (format!("__parac_in{slot}"), format!("__parac_in{slot} = ({ty})"));
            let update = match ownership {
                Ownership::Reduce(gather) if gather.compares() => {
                    let better = if gather == Gather::Max { '>' } else { '<' };
                    format!(
                        "if ({name} {better} (__typeof__({name})){whole} || {whole} != {whole}) {store}{name};"
                    )
                }
                // Without a sign, no order of the chunks can overflow.
                Ownership::Reduce(gather) => {
                    format!(
                        "{store}((unsigned long){whole} {} (unsigned long){name});",
                        gather.symbol()
                    )
                }
                _ => format!("if (__parac_last == __parac_run->count) {store}{name};"),
            };
            self.put(format!(" __parac_hold(__parac_run); {update} __parac_drop(__parac_run);"));
        }
    }

    /// A chunk sums the first elements of a table by itself, and one other at a time.
    pub fn declare_tables(&mut self, construct: &Construct) {
        for table in construct.clauses.tables() {
            let (name, id) = (self.name(table), table.0);
            self.put(format!(
                " __typeof__({name}[0]) __parac_near{id}[{TABLE_WINDOW} + 1] = {{ 0 }}, *__parac_far{id} = 0;"
            ));
        }
    }

    pub fn table_element(&mut self, table: VariableId, place: &Bytes) {
        if self.inside.is_none_or(|it| it.clauses.tables().all(|own| own != table)) {
            return self.copy(place.clone());
        }
        let (name, id) = (self.name(table), table.0);
        self.put("(*({ __auto_type __parac_at = &");
        self.copy(place.clone());
        self.put(format!(
            "; unsigned long __parac_k = __parac_at - {name}; if (__parac_k >= {TABLE_WINDOW}) \
             {{ __parac_hold(__parac_run); {} __parac_drop(__parac_run); \
             __parac_far{id} = __parac_at; __parac_k = {TABLE_WINDOW}; }} __parac_near{id} + __parac_k; }}))",
            far_update(table)
        ));
    }

    pub fn hand_over_tables(&mut self, construct: &Construct) {
        for table in construct.clauses.tables() {
            let (name, near) =
                (self.name(table), format!("__parac_near{}[__parac_index]", table.0));
            self.put(format!(
                " __parac_hold(__parac_run); {} for (__parac_index = 0; __parac_index < {TABLE_WINDOW}; __parac_index++) \
                 if ({near}) {name}[__parac_index] += {near}; __parac_drop(__parac_run);",
                far_update(table)
            ));
        }
    }

    /// After the loop.
    pub fn take_results(&mut self, environment: &Environment) {
        for (_, name, slot, _) in self.results(environment) {
            self.put(format!(" {name} = __parac_out{slot};"));
        }
    }

    pub fn defers(&self, construct: &Construct) -> bool {
        let inside = self.markup.constructs_in(&construct.body);
        inside.iter().any(|it| it.kind == ConstructKind::InOrder)
    }

    /// A loop's own `in_turn` blocks.
    pub fn turns(&self, construct: &Construct) -> impl Iterator<Item = &'a Construct> + use<'a> {
        let (markup, start) = (self.markup, construct.keyword.start);
        markup.constructs_in(&construct.body).iter().filter(move |it| {
            let around = markup.around(it.keyword.start).next();
            it.kind == ConstructKind::InTurn && around.is_some_and(|it| it.keyword.start == start)
        })
    }

    pub fn in_turn(&mut self, block: &Construct) {
        let around = self.inside.expect("an `in_turn` outside a `parallel_for` was refused");
        let number = self.turns(around).take_while(|it| it.keyword != block.keyword).count();
        self.put(format!("{{ __parac_take_turn(__parac_run, {number}, __parac_index);"));
        self.moved(&block.bytes);
        self.put(format!(" __parac_end_turn(__parac_run, {number}, __parac_index); }}"));
    }

    pub fn in_order(&mut self, construct: &'a Construct, function: &str) {
        self.put("{");
        self.fill(&Environment::of(self, construct));
        self.put(format!(
            " __parac_defer(__parac_log, {function}, __parac_out, sizeof __parac_out / sizeof *__parac_out, "
        ));
        self.place_arguments(construct.keyword.start);
        self.put("; }");
    }
}
