//! A nest's C function.

use crate::layout::Layout;
use crate::nest::*;

/// Keeps `int` values so small that a product of four cannot overflow.
const INT_MODULUS: u32 = 101;

pub struct Kernel<'a> {
    pub nest: &'a Nest,
    pub layouts: Vec<Layout>,
}

impl Kernel<'_> {
    pub fn function(&self) -> String {
        let nest = self.nest;
        let (element, counter) = (nest.element.name(), nest.counter_type.name());
        let mut parameters: Vec<_> = SIZE_NAMES.map(|size| format!("{counter} {size}")).into();
        parameters.push(format!("{element} alpha"));
        parameters.extend(self.layouts.iter().filter_map(|layout| self.parameter(layout)));

        let (mut before, mut after) = (String::new(), String::new());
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
        for scalar in SCALARS {
            if nest.places().contains(&&Place::Scalar(scalar)) {
                before += &format!("    {element} {} = alpha;\n", scalar.name());
                if nest.live_scalars.contains(&scalar) {
                    after += &format!("    mix({});\n", scalar.name());
                }
            }
        }
        for layout in self.layouts.iter().filter(|l| l.array.storage == Storage::Local) {
            let (name, extent) = (layout.id.name(), layout.extents[0]);
            before += &format!("    {element} {name}[{extent}];\n");
            before += &format!("    memset({name}, 0, sizeof {name});\n");
        }
        let body = self.block(&nest.body, 1);
        format!("void {}({})\n{{\n{before}{body}{after}}}\n", nest.name(), parameters.join(", "))
    }

    pub fn array_name(&self, layout: &Layout) -> String {
        match layout.array.storage {
            Storage::Global => format!("{}{}", layout.id.name(), self.nest.seed),
            _ => layout.id.name().into(),
        }
    }

    fn parameter(&self, layout: &Layout) -> Option<String> {
        let (element, name) = (self.nest.element.name(), layout.id.name());
        Some(match layout.array.storage {
            Storage::Global | Storage::Local => return None,
            Storage::Vla => format!("{element} {name}{}", brackets(&layout.extents)),
            Storage::PointerToArray => {
                format!("{element} (*{name}){}", brackets(&layout.extents[1..]))
            }
            Storage::Flat => format!("{element} *{name}"),
            Storage::Rows => format!("{element} **{name}"),
            Storage::Field => format!("const struct grid{} *{name}", self.nest.seed),
        })
    }

    fn block(&self, body: &[Stmt], depth: usize) -> String {
        let indent = "    ".repeat(depth);
        let braced = |body| format!("{{\n{}{indent}}}", self.block(body, depth + 1));
        let mut text = String::new();
        for statement in body {
            text += &indent;
            text += &match statement {
                Stmt::For(header, body) => {
                    format!("for ({}) {}", self.header(header), braced(body))
                }
                Stmt::If(condition, then, otherwise) => {
                    let start = format!("if ({}) {}", self.condition(condition), braced(then));
                    if otherwise.is_empty() { start } else { start + " else " + &braced(otherwise) }
                }
                Stmt::Assign(place, operator, value) => self.assignment(place, *operator, value),
            };
            text.push('\n');
        }
        text
    }

    fn header(&self, header: &Header) -> String {
        let (counter, step) = (header.counter, header.step);
        let (name, size) = (counter.name(), counter.size_name());
        let (start, end) = match header.part {
            Part::All => (counter.low.to_string(), plus(size, -(counter.high as i32))),
            Part::Below(outer) => ("0".into(), outer.name().into()),
            Part::UpTo(outer) => ("0".into(), plus(outer.name(), 1)),
            Part::From(outer) => (outer.name().into(), size.into()),
            Part::Above(outer) => (plus(outer.name(), 1), size.into()),
            Part::Band(outer, width) => {
                let (outer, end) = (outer.name(), plus(outer.name(), width as i32 + 1));
                (
                    format!("({outer} > {width} ? {outer} - {width} : 0)"),
                    format!("({end} < {size} ? {end} : {size})"),
                )
            }
        };
        let declared = match self.nest.declaration {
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

    fn assignment(&self, place: &Place, operator: Option<Operator>, value: &Expr) -> String {
        let (place, value) = (self.place(place), self.expression(value));
        let sign = operator.map_or("", |operator| self.sign(operator));
        match (self.nest.element, self.nest.growth, operator) {
            (Element::Int, Growth::Unbounded, None) => {
                format!("{place} = {value} % {INT_MODULUS};")
            }
            (Element::Int, Growth::Unbounded, Some(_)) => {
                format!("{place} = ({place} {sign} {value}) % {INT_MODULUS};")
            }
            _ => format!("{place} {sign}= {value};"),
        }
    }

    fn sign(&self, operator: Operator) -> &'static str {
        match operator {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide if self.nest.element.is_integer() => "^",
            Operator::Divide => "/",
        }
    }

    fn condition(&self, condition: &Condition) -> String {
        match condition {
            Condition::Before(first, offset, second) => {
                format!("{} <= {}", plus(first.name(), *offset as i32), second.name())
            }
            Condition::Differ(first, second) => format!("{} != {}", first.name(), second.name()),
            Condition::Past(counter, limit) => format!("{} > {limit}", counter.name()),
            Condition::Multiple(counter, of) => format!("{} % {of} == 0", counter.name()),
            Condition::Less(left, right) => {
                format!("{} < {}", self.expression(left), self.expression(right))
            }
        }
    }

    pub fn expression(&self, expression: &Expr) -> String {
        let element = self.nest.element;
        match expression {
            Expr::Load(place) => self.place(place),
            Expr::Constant(tenths) if element.is_integer() => tenths.div_ceil(3).to_string(),
            // Some `float` nests compute in `double`, as those written without suffixes do.
            Expr::Constant(tenths) if element == Element::Float && *tenths != 2 => {
                format!("0.{tenths}f")
            }
            Expr::Constant(tenths) => format!("0.{tenths}"),
            Expr::Alpha => "alpha".into(),
            Expr::Residue(counter) => format!("({})({} % 3)", element.name(), counter.name()),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.expression(left), self.expression(right));
                format!("({left} {} {right})", self.sign(*operator))
            }
            Expr::Select(condition, yes, no) => {
                let (yes, no) = (self.expression(yes), self.expression(no));
                format!("({} ? {yes} : {no})", self.condition(condition))
            }
        }
    }

    fn place(&self, place: &Place) -> String {
        let (id, subscripts) = match place {
            Place::Scalar(scalar) => return scalar.name().into(),
            Place::Element(id, subscripts) => (id, subscripts),
        };
        let layout = self.layouts.iter().find(|l| l.id == *id).expect("a used array has a layout");
        let name = self.array_name(layout);
        let subscripts: Vec<_> = subscripts.iter().map(|&each| subscript(each)).collect();
        let flat = |extent: &dyn Fn(usize) -> String| {
            (1..subscripts.len()).fold(subscripts[0].clone(), |outer, axis| {
                let outer = if outer.contains(' ') { format!("({outer})") } else { outer };
                format!("{outer} * {} + {}", extent(axis), subscripts[axis])
            })
        };
        match layout.array.storage {
            Storage::Flat => format!("{name}[{}]", flat(&|axis| layout.extents[axis].to_string())),
            Storage::Field => {
                let field = |axis| if axis + 1 == subscripts.len() { "columns" } else { "rows" };
                format!("{name}->data[{}]", flat(&|axis| format!("{name}->{}", field(axis))))
            }
            _ => name + &brackets(&subscripts),
        }
    }
}

fn subscript(subscript: Subscript) -> String {
    match subscript {
        Subscript::Shifted(counter, shift) => plus(counter.name(), shift),
        Subscript::Reversed(counter) => format!("{} - 1 - {}", counter.size_name(), counter.name()),
        Subscript::Sum(first, second) => format!("{} + {}", first.name(), second.name()),
        Subscript::Doubled(counter) => format!("2 * {}", counter.name()),
        Subscript::Fixed(index) => index.to_string(),
    }
}

fn plus(name: &str, offset: i32) -> String {
    match offset {
        0 => name.into(),
        1.. => format!("{name} + {offset}"),
        _ => format!("{name} - {}", -offset),
    }
}

pub fn brackets(items: &[impl ToString]) -> String {
    items.iter().map(|item| format!("[{}]", item.to_string())).collect()
}
