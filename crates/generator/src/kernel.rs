//! A nest's C function, and those that it calls.

use std::collections::BTreeSet;

use crate::expression::{brackets, plus};
use crate::layout::Layout;
use crate::nest::*;

/// Keeps signed values so small that a product of four cannot overflow.
const SIGNED_MODULUS: u32 = 101;

/// Writes a nest, and gathers what its text needs declared.
pub struct Kernel<'a> {
    pub nest: &'a Nest,
    pub layouts: Vec<Layout>,
    pub index_arrays: BTreeSet<IndexArray>,
    pub callees: BTreeSet<Callee>,
    variables: BTreeSet<Variable>,
    outlined: Vec<String>,
    /// That of the function being written.
    declaration: Declaration,
}

impl<'a> Kernel<'a> {
    pub fn new(nest: &'a Nest) -> Self {
        Self {
            nest,
            layouts: nest.layouts(),
            index_arrays: BTreeSet::new(),
            callees: BTreeSet::new(),
            variables: BTreeSet::new(),
            outlined: Vec::new(),
            declaration: nest.declaration,
        }
    }

    pub fn functions(&mut self) -> String {
        let nest = self.nest;
        let body = self.function_body(&nest.body);
        let (mut file, mut before, mut after) = (String::new(), String::new(), String::new());
        for callee in &self.callees {
            file += &callee.definition(nest.element, nest.seed);
        }
        let counter = nest.counter_type.name();
        for (index, name) in COUNTER_NAMES.iter().enumerate() {
            if nest.counters().any(|counter| counter.name == index) {
                match nest.declaration {
                    Declaration::InLoop => {}
                    Declaration::AtTop => before += &format!("    {counter} {name};\n"),
                    Declaration::AtTopAndPrinted => {
                        before += &format!("    {counter} {name} = 77;\n");
                        after += &format!("    mix({name});\n");
                    }
                }
            }
        }
        for variable in self.variables.clone() {
            let (name, kind) = (self.variable(variable), variable.type_name(nest.element));
            let start = if variable.holds_element() { "alpha" } else { "0" };
            match nest.home {
                Home::Function => before += &format!("    {kind} {name} = {start};\n"),
                Home::File => {
                    file += &format!("static {kind} {name};\n");
                    before += &format!("    {name} = {start};\n");
                }
            }
            if variable == Variable::Length {
                after += &format!("    MIX(list, {name});\n");
            } else if nest.live_variables.contains(&variable) {
                after += &format!("    mix({name});\n");
            }
        }
        for layout in self.layouts.iter().filter(|l| l.array.storage == Storage::Local) {
            let (name, extent) = (layout.id.name(), layout.extents[0]);
            before += &format!("    {} {name}[{extent}];\n", layout.array.element.name());
            before += &format!("    memset({name}, 0, sizeof {name});\n");
        }
        if let Some(pointer) = nest.rotated().first().and_then(|&id| self.pointer(id)) {
            before += &format!("    const void *first = {pointer};\n");
            after += &format!("    mix(first == {pointer});\n");
        }
        if self.callees.contains(&Callee::Chosen) {
            let seed = nest.seed;
            before += &format!("    chosen{seed} = m % 3 ? plain{seed} : counted{seed};\n");
        }
        let (parameters, _): (Vec<_>, Vec<_>) = self.parameters().into_iter().unzip();
        let (name, parameters, outlined) = (nest.name(), parameters.join(", "), &self.outlined);
        format!(
            "{file}{}void {name}({parameters})\n{{\n{before}{body}{after}}}\n",
            outlined.concat()
        )
    }

    fn function_body(&mut self, body: &[Stmt]) -> String {
        let text = self.block(body, 1);
        if text.contains("goto done;") { text + "done:;\n" } else { text }
    }

    pub fn variable(&mut self, variable: Variable) -> String {
        self.variables.insert(variable);
        let name = format!("{variable:?}").to_lowercase();
        match self.nest.home {
            Home::Function => name,
            Home::File => format!("{name}{}", self.nest.seed),
        }
    }

    /// The declaration and the name of each.
    fn parameters(&self) -> Vec<(String, String)> {
        let (element, counter) = (self.nest.element.name(), self.nest.counter_type.name());
        let mut all: Vec<_> = SIZE_NAMES.map(|size| declared(counter, size)).into();
        all.extend([declared(counter, "stride"), declared(element, "alpha")]);
        for layout in &self.layouts {
            let (element, name) = (layout.array.element.name(), layout.id.name());
            let declaration = match layout.array.storage {
                Storage::Global | Storage::Local => continue,
                Storage::Vla => format!("{element} {name}{}", brackets(&layout.extents)),
                Storage::PointerToArray => {
                    format!("{element} (*{name}){}", brackets(&layout.extents[1..]))
                }
                Storage::Flat => format!("{element} *{name}"),
                Storage::Restricted => format!("{element} *restrict {name}"),
                Storage::Rows | Storage::RepeatedRows => {
                    format!("{element} {}{name}", "*".repeat(layout.array.rank))
                }
                Storage::Field | Storage::Records => format!("{} *{name}", self.struct_of(layout)),
            };
            all.push((declaration, name));
        }
        all.extend(self.index_arrays.iter().map(|array| declared("const int *", &array.name())));
        all
    }

    /// Moves the statements to a function, which gets a copy of all that is in scope.
    fn outline(&mut self, scope: &[Counter], body: &[Stmt]) -> String {
        let outer = std::mem::replace(&mut self.declaration, Declaration::InLoop);
        let body = self.function_body(body);
        self.declaration = outer;
        let (nest, mut all) = (self.nest, self.parameters());
        all.extend(scope.iter().map(|counter| declared(nest.counter_type.name(), counter.name())));
        for layout in self.layouts.iter().filter(|l| l.array.storage == Storage::Local) {
            all.push(declared(&format!("{} *", layout.array.element.name()), &layout.id.name()));
        }
        if nest.home == Home::Function {
            for variable in self.variables.clone() {
                all.push(declared(variable.type_name(nest.element), &self.variable(variable)));
            }
        }
        let (parameters, arguments): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let name = format!("part{}_of{}", self.outlined.len(), nest.seed);
        self.outlined
            .push(format!("static void {name}({})\n{{\n{body}}}\n", parameters.join(", ")));
        format!("{name}({});", arguments.join(", "))
    }

    fn block(&mut self, body: &[Stmt], depth: usize) -> String {
        let indent = "    ".repeat(depth);
        body.iter().map(|each| format!("{indent}{}\n", self.statement(each, depth))).collect()
    }

    fn braced(&mut self, body: &[Stmt], depth: usize) -> String {
        format!("{{\n{}{}}}", self.block(body, depth + 1), "    ".repeat(depth))
    }

    fn statement(&mut self, statement: &Stmt, depth: usize) -> String {
        match statement {
            Stmt::For(header, body) => {
                format!("for ({}) {}", self.header(header), self.braced(body, depth))
            }
            Stmt::If(condition, then, otherwise) => {
                let start =
                    format!("if ({}) {}", self.condition(condition), self.braced(then, depth));
                match otherwise[..] {
                    [] => start,
                    _ => start + " else " + &self.braced(otherwise, depth),
                }
            }
            Stmt::Assign(place, operator, value) => self.assignment(place, *operator, value),
            Stmt::Within(Frame::Function(scope), body) => self.outline(scope, body),
            Stmt::Within(Frame::While, body) => {
                let (temp, body) = (self.variable(Variable::Temp), self.braced(body, depth));
                format!("{{ int turns = 0; while ({temp} < 4 && turns++ < {MAX_TURNS}) {body} }}")
            }
            Stmt::Within(Frame::Allocation(id), body) => {
                let body = self.braced(body, depth);
                let Some(layout) = self.layout(*id) else { return body };
                let (element, name) = (layout.array.element.name(), id.name());
                let bytes = format!("{} * sizeof *{name}", layout.extents[0]);
                format!(
                    "{{ {element} *{name} = malloc({bytes}); memset({name}, 0, {bytes}); \
                     {body} free({name}); }}"
                )
            }
            Stmt::Use(sink, value) => self.sink(*sink, value),
            Stmt::Do(action) => self.action(action),
        }
    }

    fn header(&mut self, header: &Header) -> String {
        let (counter, step) = (header.counter, header.step);
        let (name, size) = (counter.name(), counter.size_name());
        let (start, end) = match header.part {
            Part::All => (counter.low.to_string(), plus(size, -(counter.high as i32))),
            Part::Below(outer) => ("0".into(), outer.name().into()),
            Part::UpTo(outer) => ("0".into(), plus(outer.name(), 1)),
            Part::From(outer) => (outer.name().into(), size.into()),
            Part::Above(outer) => (plus(outer.name(), 1), size.into()),
            Part::Between(first, last) => (first.name().into(), last.name().into()),
            Part::Sparse(row) => {
                let starts = self.index_array(Order::Starts, row.size, counter.size);
                (format!("{starts}[{}]", row.name()), format!("{starts}[{} + 1]", row.name()))
            }
            Part::Band(outer, width) => {
                let (outer, end) = (outer.name(), plus(outer.name(), width as i32 + 1));
                (
                    format!("({outer} > {width} ? {outer} - {width} : 0)"),
                    format!("({end} < {size} ? {end} : {size})"),
                )
            }
        };
        let declared = match self.declaration {
            Declaration::InLoop => format!("{} {name}", self.nest.counter_type.name()),
            Declaration::AtTop | Declaration::AtTopAndPrinted => name.into(),
        };
        let advance = |sign| match step {
            1 => format!("{name}{sign}{sign}"),
            _ => format!("{name} {sign}= {step}"),
        };
        match (header.direction, header.part) {
            (Direction::Up, Part::UpTo(outer)) => {
                format!("{declared} = 0; {name} <= {}; {}", outer.name(), advance('+'))
            }
            (Direction::Up, _) => format!("{declared} = {start}; {name} < {end}; {}", advance('+')),
            (Direction::Down, _) if self.nest.counter_type.is_signed() => {
                format!("{declared} = {end} - 1; {name} >= {start}; {}", advance('-'))
            }
            // A longer step could wrap around.
            (Direction::Down, _) => format!("{declared} = {end}; {name}-- > {start};"),
        }
    }

    fn assignment(&mut self, place: &Place, operator: Option<Operator>, value: &Expr) -> String {
        let (place, value) = (self.place(place), self.expression(value));
        let sign = operator.map_or("", |operator| self.sign(operator));
        match (self.nest.element.class(), self.nest.growth, operator) {
            (Class::Signed, Growth::Unbounded, None) => {
                format!("{place} = {value} % {SIGNED_MODULUS};")
            }
            (Class::Signed, Growth::Unbounded, Some(_)) => {
                format!("{place} = ({place} {sign} {value}) % {SIGNED_MODULUS};")
            }
            _ => format!("{place} {sign}= {value};"),
        }
    }

    fn sink(&mut self, sink: Sink, value: &Expr) -> String {
        let value = self.expression(value);
        // The sign of a NaN is not promised.
        let line = |at: Counter| format!(r#""%ld %a\n", (long){}, fabs({value})"#, at.name());
        match sink {
            Sink::Print(at) => format!("printf({});", line(at)),
            Sink::Failure(at) => format!("fprintf(stderr, {}); exit(3);", line(at)),
            Sink::Assertion(at) => {
                format!(
                    "assert({} < {} && !({value} < -1e300 && n < 1));",
                    at.name(),
                    at.size_name()
                )
            }
            Sink::Append => format!("list[{}++] = {value};", self.variable(Variable::Length)),
            Sink::Slot => {
                let (slot, last) = (self.variable(Variable::Slot), SLOTS - 1);
                let scaled = format!("fabs({value}) * {last}");
                format!("{slot} = {scaled} < 1e9 ? (int)({scaled}) % {SLOTS} : {last};")
            }
        }
    }

    fn action(&mut self, action: &Action) -> String {
        match action {
            Action::Break => "break;".into(),
            Action::Continue => "continue;".into(),
            Action::Leave => "goto done;".into(),
            Action::Note(variable, at) => format!("{} = {};", self.variable(*variable), at.name()),
            Action::Draw => {
                let (state, temp) = (self.variable(Variable::State), self.variable(Variable::Temp));
                format!("{state} = {state} * 1664525 + 1013904223; {temp} = {state} >> 29;")
            }
            Action::DrawFromLibrary => format!("{} = rand() % 8;", self.variable(Variable::Temp)),
            Action::Rotate(arrays) => {
                rotation(&arrays.iter().filter_map(|&id| self.pointer(id)).collect::<Vec<_>>())
            }
            Action::SwapWithPivotRow(id, row) => {
                let rows = [row.name().into(), self.variable(Variable::Pivot)];
                rotation(&rows.map(|row| format!("{}[{row}]", id.name())))
            }
            Action::Copy { along, to, from } => {
                let (to, from) = (self.place(&to.row_start()), self.place(&from.row_start()));
                format!("memmove(&{to}, &{from}, {} * sizeof {to});", along.size_name())
            }
        }
    }

    /// What to assign, to make a used array's name mean other memory.
    fn pointer(&self, id: ArrayId) -> Option<String> {
        let is_field = self.layout(id)?.array.storage == Storage::Field;
        Some(id.name() + if is_field { "->data" } else { "" })
    }
}

fn declared(kind: &str, name: &str) -> (String, String) {
    (format!("{kind} {name}"), name.into())
}

/// Each pointer takes the value of the next, and the last that of the first.
fn rotation(pointers: &[String]) -> String {
    let [first, .., last] = pointers else { return String::new() };
    let moves: String =
        pointers.windows(2).map(|two| format!("{} = {}; ", two[0], two[1])).collect();
    format!("{{ __typeof__({first}) old = {first}; {moves}{last} = old; }}")
}
