//! The C program around the nests: it fills their arrays, calls them and prints hashes.

use crate::kernel::{Kernel, brackets};
use crate::layout::Layout;
use crate::nest::*;

/// A whole program, which prints one line for each call of each nest.
pub fn program(nests: &[Nest]) -> String {
    let mut text = String::from(include_str!("prelude.c"));
    let mut main = String::new();
    for nest in nests {
        let kernel = Kernel { nest, layouts: nest.layouts() };
        text += &format!("\n{}{}\n{}", kernel.declarations(), kernel.function(), kernel.caller());
        for [n, m, p, steps] in &nest.calls {
            let (name, seed) = (nest.name(), nest.seed);
            main += &format!("    run(\"{name}\", call{seed}, {n}, {m}, {p}, {steps});\n");
        }
    }
    format!("{text}\nint main(void)\n{{\n{main}    return 0;\n}}\n")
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

impl Kernel<'_> {
    fn declarations(&self) -> String {
        let (element, seed) = (self.nest.element.name(), self.nest.seed);
        let mut text = String::new();
        if self.layouts.iter().any(|layout| layout.array.storage == Storage::Field) {
            let size = self.nest.counter_type.name();
            text += &format!("struct grid{seed} {{ {size} rows, columns; {element} *data; }};\n");
        }
        for layout in self.layouts.iter().filter(|l| l.array.storage == Storage::Global) {
            let dimensions = brackets(&self.dimensions(layout));
            text += &format!("static {element} {}{dimensions};\n", self.array_name(layout));
        }
        text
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
        Some(self.dimensions(self.layouts.iter().find(|layout| layout.id == id)?).join(" * "))
    }

    fn caller(&self) -> String {
        let mut caller = Caller::default();
        caller.arguments.extend(SIZE_NAMES.map(String::from));
        caller.arguments.push(self.expression(&Expr::Constant(7)));
        for layout in self.layouts.iter().filter(|l| l.array.storage != Storage::Local) {
            self.provide_memory(layout, &mut caller);
            self.pass(layout, &mut caller);
        }
        let call = vec![format!("{}({});", self.nest.name(), caller.arguments.join(", "))];
        let lines = [caller.allocate, caller.prepare, call, caller.hash, caller.free].concat();
        let (seed, body) = (self.nest.seed, lines.join("\n    "));
        format!("void call{seed}(long n, long m, long p, long steps)\n{{\n    {body}\n}}\n")
    }

    fn provide_memory(&self, layout: &Layout, caller: &mut Caller) {
        let (element, name) = (self.nest.element.name(), self.array_name(layout));
        let mut count = self.dimensions(layout).join(" * ");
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
            caller
                .allocate
                .push(format!("{element} *{name} = malloc(({count}) * sizeof *{name});"));
            caller.free.push(format!("free({name});"));
        }
        caller.allocate.push(format!("fill_{element}({name}, {count});"));
        caller.hash.push(format!("mix_{element}({name}, {count});"));
    }

    fn pass(&self, layout: &Layout, caller: &mut Caller) {
        let (element, name) = (self.nest.element.name(), self.array_name(layout));
        let dimensions = self.dimensions(layout);
        let (rows, columns) =
            (&dimensions[dimensions.len().saturating_sub(2)], &dimensions[dimensions.len() - 1]);
        let mut row = format!("({element} *){name} + i * {columns}");
        match layout.array.storage {
            Storage::Global | Storage::Local => {}
            Storage::Flat => caller.arguments.push(name),
            Storage::Vla | Storage::PointerToArray => {
                caller.arguments.push(format!("(void *){name}"))
            }
            Storage::Field => {
                let seed = self.nest.seed;
                caller
                    .arguments
                    .push(format!("&(struct grid{seed}){{ {rows}, {columns}, {name} }}"));
            }
            Storage::Rows => {
                let table = format!("rows_{element}({name}, {rows}, {columns})");
                caller.prepare.push(format!("{element} **{name}_rows = {table};"));
                caller.arguments.push(format!("{name}_rows"));
                caller.free.push(format!("free({name}_rows);"));
                row = format!("{name}_rows[i]");
            }
        }
        if layout.array.contents == Contents::HeavyDiagonal {
            let each = format!("for (long i = 0; i < {rows} && i < {columns}; i++)");
            caller.prepare.push(format!("{each} ({row})[i] += 60;"));
        }
    }
}
