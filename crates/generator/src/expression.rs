//! The C text of a nest's expressions.

use crate::kernel::Kernel;
use crate::layout::Layout;
use crate::nest::*;

/// An `int` of so many bits can still be added to a narrow element.
const SAFE_BITS: u32 = 30;

impl Kernel<'_> {
    pub fn expression(&mut self, expression: &Expr) -> String {
        let element = self.nest.element;
        match expression {
            Expr::Load(place) if self.type_of(place).class() != element.class() => {
                format!("({}){}", element.name(), self.place(place))
            }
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
                let overflows =
                    element.class() == Class::Wrapping && self.bits(expression) > SAFE_BITS;
                let widen = if overflows { "1u * " } else { "" };
                let (left, right) = (self.expression(left), self.expression(right));
                format!("({widen}{left} {} {right})", self.sign(*operator))
            }
            Expr::Select(condition, yes, no) => {
                let (yes, no) = (self.expression(yes), self.expression(no));
                format!("({} ? {yes} : {no})", self.condition(condition))
            }
            Expr::Call(callee, left, right) => {
                self.callees.insert(*callee);
                let (left, right) = (self.expression(left), self.expression(right));
                format!("{}({left}, {right})", callee.name(self.nest.seed))
            }
            Expr::Math(function, argument) => {
                let argument = self.expression(argument);
                let suffix = if element == Element::Float { "f" } else { "" };
                match function {
                    Math::Magnitude if element.is_integer() => format!("abs((short){argument})"),
                    _ if element.is_integer() => format!("(int)sqrt((unsigned char){argument})"),
                    Math::Magnitude => format!("fabs{suffix}({argument})"),
                    Math::Root => format!("sqrt{suffix}({argument})"),
                    Math::Logarithm => format!("log{suffix}({argument})"),
                    // Now and then it underflows.
                    Math::Exponential => format!("exp{suffix}(-900 * fabs({argument}))"),
                }
            }
        }
    }

    /// A bound on the bits of a value whose type is `int` by promotion.
    fn bits(&self, expression: &Expr) -> u32 {
        match expression {
            Expr::Load(place) => self.type_of(place).promoted_bits().unwrap_or(0),
            Expr::Call(..) => self.nest.element.promoted_bits().unwrap_or(0),
            Expr::Math(..) => i16::BITS,
            Expr::Constant(_) | Expr::Alpha | Expr::Residue(_) => 2,
            Expr::Binary(Operator::Multiply, left, right) => self.bits(left) + self.bits(right),
            Expr::Binary(_, left, right) => self.bits(left).max(self.bits(right)) + 1,
            Expr::Select(_, yes, no) => self.bits(yes).max(self.bits(no)),
        }
    }

    fn type_of(&self, place: &Place) -> Element {
        match place {
            Place::Scalar(_) => self.nest.element,
            Place::Element(id, _) => self.nest.arrays[id.0].element,
        }
    }

    pub fn sign(&self, operator: Operator) -> &'static str {
        match (operator, self.nest.element.is_integer()) {
            (Operator::Add, _) | (Operator::Or, false) => "+",
            (Operator::Subtract, _) => "-",
            (Operator::Multiply, _) | (Operator::Scale, false) => "*",
            (Operator::Divide, false) => "/",
            (Operator::Divide, true) => "^",
            (Operator::Or, true) => "|",
            (Operator::Scale, true) => ">>",
        }
    }

    pub fn condition(&mut self, condition: &Condition) -> String {
        match condition {
            Condition::Before(first, offset, second) => {
                format!("{} <= {}", plus(first.name(), *offset as i32), second.name())
            }
            Condition::Differ(first, second) => format!("{} != {}", first.name(), second.name()),
            Condition::Past(counter, limit) => format!("{} > {limit}", counter.name()),
            Condition::Multiple(counter, of) => format!("{} % {of} == 0", counter.name()),
            Condition::Inside(counter) => {
                let (name, size) = (counter.name(), counter.size_name());
                format!("{name} >= {} && {} < {size}", counter.low, plus(name, counter.high as i32))
            }
            Condition::Compare(relation, left, right) => {
                let sign = match relation {
                    Relation::Less => "<",
                    Relation::AtMost => "<=",
                    Relation::Equal => "==",
                    Relation::Greater => ">",
                };
                format!("{} {sign} {}", self.expression(left), self.expression(right))
            }
            Condition::Both(left, right) => {
                format!("{} && {}", self.condition(left), self.condition(right))
            }
        }
    }

    pub fn place(&mut self, place: &Place) -> String {
        let (id, subscripts) = match place {
            Place::Scalar(variable) => return self.variable(*variable),
            Place::Element(id, subscripts) => (id, subscripts),
        };
        let subscripts: Vec<_> = subscripts.iter().map(|&each| self.subscript(each)).collect();
        let layout = self.layout(*id).expect("a used array has a layout");
        let name = self.array_name(layout);
        let flat = |extent: &dyn Fn(usize) -> String| {
            (1..subscripts.len()).fold(subscripts[0].clone(), |outer, axis| {
                let outer = if outer.contains(' ') { format!("({outer})") } else { outer };
                format!("{outer} * {} + {}", extent(axis), subscripts[axis])
            })
        };
        let offset = flat(&|axis| layout.extents[axis].to_string());
        match layout.array.storage {
            Storage::Flat | Storage::Restricted => format!("{name}[{offset}]"),
            Storage::Records => format!("{name}[{offset}].value"),
            Storage::Field => {
                let field = |axis| if axis + 1 == subscripts.len() { "columns" } else { "rows" };
                format!("{name}->data[{}]", flat(&|axis| format!("{name}->{}", field(axis))))
            }
            _ => name + &brackets(&subscripts),
        }
    }

    fn subscript(&mut self, subscript: Subscript) -> String {
        match subscript {
            Subscript::Shifted(counter, shift) => plus(counter.name(), shift),
            Subscript::Neighbour(counter, shift, edge) => {
                let (at, size) = (counter.name(), counter.size_name());
                match (edge, shift > 0) {
                    (Edge::Clamp, true) => format!("({at} + 1 < {size} ? {at} + 1 : {size} - 1)"),
                    (Edge::Clamp, false) => format!("({at} > 0 ? {at} - 1 : 0)"),
                    (Edge::Remainder, true) => format!("({at} + 1) % {size}"),
                    (Edge::Remainder, false) => format!("({at} + {size} - 1) % {size}"),
                    (Edge::Wrap, true) => format!("({at} == {size} - 1 ? 0 : {at} + 1)"),
                    (Edge::Wrap, false) => format!("({at} == 0 ? {size} - 1 : {at} - 1)"),
                }
            }
            Subscript::Reversed(at) => format!("{} - 1 - {}", at.size_name(), at.name()),
            Subscript::Sum(first, second) => format!("{} + {}", first.name(), second.name()),
            Subscript::Doubled(counter) => format!("2 * {}", counter.name()),
            Subscript::Strided(counter) => format!("{} * stride", counter.name()),
            Subscript::Parity(at, offset) => format!("({}) % 2", plus(at.name(), offset as i32)),
            Subscript::Indirect(at, order) => {
                format!("{}[{}]", self.index_array(order, at.size, at.size), at.name())
            }
            Subscript::Fixed(index) => index.to_string(),
            Subscript::Last(size, back) => plus(size.name(), -1 - back as i32),
            Subscript::Pivot(_) => self.variable(Variable::Pivot),
            Subscript::Slot => self.variable(Variable::Slot),
        }
    }

    pub fn index_array(&mut self, order: Order, length: Size, range: Size) -> String {
        let array = IndexArray { order, length, range };
        self.index_arrays.insert(array);
        array.name()
    }

    pub fn layout(&self, id: ArrayId) -> Option<&Layout> {
        self.layouts.iter().find(|layout| layout.id == id)
    }

    pub fn array_name(&self, layout: &Layout) -> String {
        match layout.array.storage {
            Storage::Global => format!("{}{}", layout.id.name(), self.nest.seed),
            _ => layout.id.name(),
        }
    }

    /// Arrays that exchange their pointers must have one type.
    pub fn struct_of(&self, layout: &Layout) -> String {
        let Array { storage, element, .. } = layout.array;
        format!("struct {storage:?}_{element:?}{}", self.nest.seed).to_lowercase()
    }
}

pub fn plus(name: &str, offset: i32) -> String {
    match offset {
        0 => name.into(),
        1.. => format!("{name} + {offset}"),
        _ => format!("{name} - {}", -offset),
    }
}

pub fn brackets(items: &[impl ToString]) -> String {
    items.iter().map(|item| format!("[{}]", item.to_string())).collect()
}
