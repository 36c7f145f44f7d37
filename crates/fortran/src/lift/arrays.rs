//! Arrays as a pointer, lower bounds, extents and strides.
//!
//! ```text
//! a(i, j)     =>     a[(i - 1L) + (j - 1L) * a_extent1]
//! ```

use super::interface::Setting;
use super::{Value, Writer, c_type};
use crate::Lifting;
use crate::names::constants::integer_text;
use crate::names::{Attribute, Scalar, Upper, Variable};
use crate::syntax::expr::{Argument, Expr, joined};
use std::rc::Rc;

pub const INDEX: Scalar = Scalar::Integer(8);

/// How the arrays that need not be contiguous are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Each is a box within a contiguous array.
    Dense,
    Strided,
}

#[derive(Clone)]
pub struct Side {
    pub lower: String,
    /// The last of an assumed-size array has none.
    pub extent: Option<String>,
    /// In elements.
    pub stride: String,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: Scalar,
    pub sides: Vec<Side>,
    pub is_contiguous: bool,
    /// Whether Fortran lets it share memory with another.
    pub is_pointer: bool,
    pub is_allocatable: bool,
    /// The nest's inputs that describe it.
    pub inputs: Vec<String>,
    /// The C in the entry for its bytes, where that is known.
    pub bytes: Option<String>,
}

pub struct Touch {
    pub array: Rc<Array>,
    /// None stands for any.
    pub subscripts: Option<Vec<String>>,
    pub is_write: bool,
}

/// The elements along one dimension of a section.
pub struct Run {
    from: String,
    step: String,
    pub count: String,
}

impl Array {
    pub fn element(&self, subscripts: &[String]) -> String {
        let terms = self.sides.iter().zip(subscripts).map(|(side, at)| match &side.stride[..] {
            "1" => format!("({at} - {})", side.lower),
            stride => format!("({at} - {}) * {stride}", side.lower),
        });
        format!("{}[{}]", self.name, joined(terms, " + "))
    }

    /// The sides of a contiguous array with these lower bounds and extents.
    pub fn packed(bounds: impl IntoIterator<Item = (String, Option<String>)>) -> Vec<Side> {
        let mut stride = "1".to_owned();
        let side = |(lower, extent): (String, Option<String>)| {
            let next = times(&stride, extent.as_deref().unwrap_or("1"));
            Side { lower, extent, stride: std::mem::replace(&mut stride, next) }
        };
        bounds.into_iter().map(side).collect()
    }
}

fn times(left: &str, right: &str) -> String {
    if left == "1" { right.into() } else { format!("{left} * {right}") }
}

impl Writer<'_, '_> {
    /// Has the call site describe one of its arrays.
    pub fn outer_array(&mut self, text: &str, path: &[Rc<Variable>], ty: Scalar) -> Array {
        let (variable, scope) = (&path[path.len() - 1], &self.procedure.scope);
        let (interface, layout) = (&mut self.nest.interface, self.nest.layout);
        let (first_input, rank) = (interface.inputs.len(), variable.dimensions.len());
        let address = |moved: usize| {
            let step = |at| if at == moved { " + 1" } else { "" };
            format!(
                "loc({text}({}))",
                joined((1..=rank).map(|at| format!("lbound({text}, {at}, 8){}", step(at))), ", ")
            )
        };
        let start = interface.fill(address(0), INDEX, Setting::AmongIntrinsics);
        let pointer = format!("{} *", c_type(ty));
        let name = interface.input(text, pointer.clone(), format!("({pointer}){start}"));
        let mut bytes = Some(ty.bytes().to_string());
        let mut bounds = Vec::new();
        for (at, dimension) in (1..).zip(&variable.dimensions) {
            // Gives the C in the nest, and in the entry.
            let mut number = |known: Option<i64>, inquiry| match known {
                Some(value) => (integer_text(INDEX, value), integer_text(INDEX, value)),
                None => {
                    let slot = interface.fill(
                        format!("{inquiry}({text}, {at}, 8)"),
                        INDEX,
                        Setting::AmongIntrinsics,
                    );
                    (
                        interface.input(
                            &format!("{name}_{inquiry}{at}"),
                            "long".into(),
                            slot.clone(),
                        ),
                        slot,
                    )
                }
            };
            let literal = |it: &Expr| {
                scope
                    .integer(it)
                    .filter(|_| it.mentions().iter().all(|it| it.parse::<i64>().is_ok()))
            };
            let lower = dimension.lower.as_ref().and_then(literal);
            let extent = match &dimension.upper {
                Upper::Given(upper) => {
                    Some(literal(upper).zip(lower).map(|(upper, lower)| (upper - lower + 1).max(0)))
                }
                Upper::OfTheActual => Some(None),
                Upper::Unknown => None,
            };
            let (lower, extent) = (number(lower, "lbound").0, extent.map(|it| number(it, "size")));
            bytes = bytes.zip(extent.as_ref()).map(|(all, it)| times(&all, &it.1));
            bounds.push((lower, extent.map(|it| it.0)));
        }
        let mut sides = Array::packed(bounds);
        let (mut below, mut pitches) = (ty.bytes().to_string(), "1".to_owned());
        for (at, side) in (1..).zip(&mut sides).filter(|_| !variable.is_contiguous()) {
            let next = interface.fill(address(at), INDEX, Setting::AmongIntrinsics);
            let step = format!("({next} - {start})");
            if layout == Layout::Dense && at == 1 {
                interface.layout_tests.push(format!("{step} == {below}"));
                continue;
            }
            let own = interface.input(
                &format!("{name}_stride{at}"),
                "long".into(),
                format!("{step} / {below}"),
            );
            interface.layout_tests.push(format!("{step} % {below} == 0"));
            side.stride = times(&pitches, &own);
            if layout == Layout::Dense {
                interface.layout_tests.push(format!("{step} > 0"));
                (below, pitches) = (step, side.stride.clone());
            }
        }
        let is = |attribute| path.iter().any(|it| it.is(attribute));
        let is_pointer = is(Attribute::Pointer) || is(Attribute::Dummy) && is(Attribute::Target);
        interface.may_alias |= is_pointer || is(Attribute::Dummy) || is(Attribute::Shared);
        let inputs = interface.inputs[first_input..].iter().map(|it| it.name.clone()).collect();
        let (is_contiguous, is_allocatable) =
            (variable.is_contiguous(), variable.is(Attribute::Allocatable));
        Array { name, ty, sides, is_contiguous, is_pointer, is_allocatable, inputs, bytes }
    }

    pub fn index(&mut self, expr: &Expr) -> Lifting<String> {
        let lanes = std::mem::take(&mut self.lanes);
        let value = self.value(expr)?;
        self.lanes = lanes;
        matches!(value.ty, Scalar::Integer(_))
            .then_some(value.text)
            .ok_or(format!("the real subscript `{expr}`"))
    }

    /// For each dimension, its one subscript or its run.
    pub fn section(
        &mut self,
        array: &Array,
        arguments: Option<&[Argument]>,
    ) -> Lifting<Vec<Result<String, Run>>> {
        let whole = vec![Argument::Range([None, None, None]); array.sides.len()];
        let arguments = arguments.unwrap_or(&whole);
        let mut section = Vec::new();
        for (side, argument) in array.sides.iter().zip(arguments) {
            section.push(match argument {
                Argument::Range(parts) => {
                    let [from, to, step] =
                        parts.each_ref().map(|it| it.as_ref().map(|it| self.index(it)).transpose());
                    let last =
                        side.extent.as_ref().map(|it| format!("({} + {it} - 1)", side.lower));
                    let (from, step) =
                        (from?.unwrap_or(side.lower.clone()), step?.unwrap_or("1".into()));
                    let to = to?.or(last).ok_or("an array of unknown size")?;
                    let count = format!("((long){to} - {from} + {step})");
                    let count = if step == "1" { count } else { format!("({count} / {step})") };
                    Err(Run { from, step, count })
                }
                Argument::Value(at) | Argument::Named(_, at) => Ok(self.index(at)?),
            });
        }
        Ok(section)
    }

    /// The subscripts of an element, or of that of a section at which the lanes are.
    pub fn subscripts(
        &mut self,
        array: &Array,
        arguments: Option<&[Argument]>,
    ) -> Lifting<Vec<String>> {
        let section = self.section(array, arguments)?;
        let rank = section.iter().filter(|it| it.is_err()).count();
        if rank != 0 && rank != self.lanes.len() {
            return Err(format!("a section of `{}` as a whole", array.name));
        }
        let mut lanes = self.lanes.iter();
        let mut at = |Run { from, step, .. }| {
            format!("({from} + {})", times(&step, lanes.next().expect("as many")))
        };
        Ok(section.into_iter().map(|it| it.unwrap_or_else(&mut at)).collect())
    }

    pub fn load(&mut self, array: Rc<Array>, arguments: Option<&[Argument]>) -> Lifting<Value> {
        let subscripts = self.subscripts(&array, arguments)?;
        let value = Value { text: array.element(&subscripts), ty: array.ty, varies: true };
        self.touched.push(Touch { array, subscripts: Some(subscripts), is_write: false });
        Ok(value)
    }
}
