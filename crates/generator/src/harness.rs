//! The C program around the nests: it fills their arrays, calls them and prints hashes.

use std::collections::BTreeSet;

use crate::expression::brackets;
use crate::kernel::Kernel;
use crate::layout::Layout;
use crate::nest::*;

/// A whole program. It prints a line for each call of the nest that its argument names, or of all.
pub fn program(nests: &[Nest]) -> String {
    let mut text = String::from(include_str!("prelude.c"));
    let mut main = String::new();
    for nest in nests {
        let mut kernel = Kernel::new(nest);
        let functions = kernel.functions();
        text += &format!("\n{}{functions}\n{}", kernel.declarations(), kernel.caller());
        for [n, m, p, steps] in &nest.calls {
            let (name, seed) = (nest.name(), nest.seed);
            main += &format!("    run(argv[1], \"{name}\", call{seed}, {n}, {m}, {p}, {steps});\n");
        }
    }
    format!("{text}\nint main(int argc, char **argv)\n{{\n{main}    return 0;\n}}\n")
}

/// The parts of the function that calls a nest.
#[derive(Default)]
struct Caller {
    allocate: Vec<String>,
    prepare: Vec<String>,
    arguments: Vec<String>,
    hash: Vec<String>,
    free: Vec<String>,
}

impl Caller {
    fn allocate(&mut self, kind: &str, name: &str, count: &str) {
        self.allocate.push(format!("{kind} *{name} = malloc(({count}) * sizeof *{name});"));
        self.free.push(format!("free({name});"));
    }
}

impl Kernel<'_> {
    fn declarations(&self) -> String {
        let declare = |layout: &Layout| {
            let (element, size) = (layout.array.element.name(), self.nest.counter_type.name());
            let members = match layout.array.storage {
                Storage::Global => {
                    let dimensions = brackets(&self.dimensions(layout));
                    return Some(format!(
                        "static {element} {}{dimensions};\n",
                        self.array_name(layout)
                    ));
                }
                Storage::Field => format!("{size} rows, columns; {element} *data;"),
                Storage::Records => format!("{element} other, value;"),
                _ => return None,
            };
            Some(format!("{} {{ {members} }};\n", self.struct_of(layout)))
        };
        self.layouts.iter().filter_map(declare).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The extents as allocated: those of a global fit every call.
    fn dimensions(&self, layout: &Layout) -> Vec<String> {
        let extents = layout.extents.iter();
        if layout.array.storage != Storage::Global {
            return extents.map(ToString::to_string).collect();
        }
        let calls = self.nest.calls.iter();
        extents
            .map(|e| calls.clone().map(|sizes| e.at(*sizes)).fold(1, u64::max).to_string())
            .collect()
    }

    fn count(&self, id: ArrayId) -> Option<String> {
        let layout = self.layout(id)?;
        let members = if layout.array.storage == Storage::Records { " * 2" } else { "" };
        Some(self.dimensions(layout).join(" * ") + members)
    }

    fn caller(&mut self) -> String {
        let mut caller = Caller::default();
        caller.arguments.extend(SIZE_NAMES.map(String::from));
        caller.arguments.push(format!("(n + m + p) % {}", MAX_STRIDE + 1));
        caller.arguments.push(self.expression(&Expr::Constant(7)));
        for layout in self.layouts.iter().filter(|l| l.array.storage != Storage::Local) {
            self.provide_memory(layout, &mut caller);
            self.pass(layout, &mut caller);
        }
        for array in &self.index_arrays {
            let (name, length, range) = (array.name(), array.length.name(), array.range.name());
            caller.allocate("int", &name, &format!("{length} + 1"));
            let order = format!("{:?}", array.order).to_uppercase();
            caller.prepare.push(format!("fill_indexes({name}, {order}, {length}, {range});"));
            caller.arguments.push(name);
        }
        let call = format!("{}({});", self.nest.name(), caller.arguments.join(", "));
        let call = vec!["errno = 0;".into(), call, "mix(errno);".into()];
        let lines = [caller.allocate, caller.prepare, call, caller.hash, caller.free].concat();
        let (seed, body) = (self.nest.seed, lines.join("\n    "));
        format!("void call{seed}(long n, long m, long p, long steps)\n{{\n    {body}\n}}\n")
    }

    fn provide_memory(&self, layout: &Layout, caller: &mut Caller) {
        let (element, name) = (layout.array.element.name(), self.array_name(layout));
        let mut count = self.count(layout.id).expect("it has a layout");
        // Shrinking may have removed one of the two arrays.
        let overlap = self.nest.overlap.filter(|overlap| self.count(overlap.first).is_some());
        if let Some(Overlap { first, second, offset }) = overlap {
            if second == layout.id {
                let declaration = format!("{element} *{name} = {} + {offset};", first.name());
                return caller.prepare.push(declaration);
            }
            if let Some(other) = self.count(second).filter(|_| first == layout.id) {
                count = format!("{count} + {offset} + {other}");
            }
        }
        if layout.array.storage != Storage::Global {
            caller.allocate(element, &name, &count);
        }
        let value = match (layout.array.contents, layout.array.element.class()) {
            (Contents::Few, _) => "noise() % 7",
            (_, Class::Floating) => "noise() / 1048573.0 - 0.5",
            (_, Class::Signed) => "noise() % 17 - 8",
            (_, Class::Wrapping) => "noise()",
        };
        caller.allocate.push(format!("EACH({count}) (({element} *){name})[at] = {value};"));
        caller.hash.push(format!("MIX(({element} *){name}, {count});"));
    }

    fn pass(&self, layout: &Layout, caller: &mut Caller) {
        let (element, name) = (layout.array.element.name(), self.array_name(layout));
        let dimensions = self.dimensions(layout);
        let (rows, columns) =
            (&dimensions[dimensions.len().saturating_sub(2)], &dimensions[dimensions.len() - 1]);
        let mut row = format!("({element} *){name} + at * {columns}");
        match layout.array.storage {
            Storage::Global | Storage::Local => {}
            Storage::Flat | Storage::Restricted => caller.arguments.push(name),
            Storage::Vla | Storage::PointerToArray | Storage::Records => {
                caller.arguments.push(format!("(void *){name}"))
            }
            Storage::Field => {
                let kind = self.struct_of(layout);
                caller.arguments.push(format!("&({kind}){{ {rows}, {columns}, {name} }}"));
            }
            Storage::Rows | Storage::RepeatedRows => {
                let (mut kind, mut target) = (element.to_string(), name);
                for depth in (1..dimensions.len()).rev() {
                    let (table, count) =
                        (format!("{target}_rows"), dimensions[..depth].join(" * "));
                    kind += "*";
                    caller.allocate(&kind, &table, &count);
                    let length = &dimensions[depth];
                    caller.prepare.push(format!("POINT({table}, {target}, {count}, {length});"));
                    if layout.array.storage == Storage::RepeatedRows {
                        caller
                            .prepare
                            .push(format!("if ({count} > 1) {table}[{count} - 1] = *{table};"));
                    }
                    target = table;
                }
                row = format!("{target}[at]");
                caller.arguments.push(target);
            }
        }
        if layout.array.contents == Contents::HeavyDiagonal
            && layout.array.storage != Storage::Records
        {
            caller.prepare.push(format!("EACH({rows}) if (at < {columns}) ({row})[at] += 60;"));
        }
    }
}
