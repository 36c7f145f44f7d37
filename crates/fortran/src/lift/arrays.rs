//! Arrays as a pointer, lower bounds, extents and strides.
//!
//! ```text
//! a(i, j)     =>     a[(i - 1L) + (j - 1L) * a_extent1]
//! ```

use super::interface::{Interface, Replica, Setting};
use super::{Value, Writer, c_type};
use crate::Lifting;
use crate::names::constants::integer_text;
use crate::names::{Attribute, Scalar, Upper, Variable, literal, storage};
use crate::syntax::expr::{Argument, Expr, Part, joined};
use crate::syntax::text::words;
use crate::syntax::tree::{Kind, Other, Scoping, Stmt};
use std::rc::Rc;

pub const INDEX: Scalar = Scalar::Integer(8);
/// The call site copies a constant array each time.
const LONGEST_CONSTANT: i64 = 4096;
/// gfortran makes a larger local array static, so it keeps its values.
const MOST_LOCAL_BYTES: i64 = 32_768;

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

/// A component of an array's elements. Its own sides come first.
#[derive(Clone)]
pub struct Member {
    /// The place of that array in the path.
    pub part: usize,
    /// The C that selects it.
    pub text: String,
    pub rank: usize,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    /// The same for all names of its memory that parac knows.
    pub storage: String,
    pub ty: Scalar,
    pub sides: Vec<Side>,
    pub member: Option<Member>,
    /// Whether gfortran may know its values.
    pub has_initial_values: bool,
    /// Whether it is a callee's or a `BLOCK`'s own.
    pub is_local: bool,
    pub is_contiguous: bool,
    /// Whether Fortran lets it share memory with another.
    pub is_pointer: bool,
    pub is_allocatable: bool,
    /// The nest's inputs that describe it.
    pub inputs: Vec<String>,
    /// The C in the entry for its bytes, where that is known.
    pub bytes: Option<String>,
    /// The same for the addresses at which it begins and ends, if it is one of the root's.
    pub reach: Option<[String; 2]>,
}

pub struct Touch {
    pub array: Rc<Array>,
    /// None stands for any.
    pub subscripts: Option<Vec<String>>,
    pub is_write: bool,
    /// Whether it comes before the loops over the lanes.
    pub is_outside: bool,
}

/// The elements along one dimension of a section.
pub struct Run {
    pub from: String,
    pub step: String,
    pub count: String,
}

impl Array {
    pub fn element(&self, subscripts: &[String]) -> String {
        let terms = self.sides.iter().zip(subscripts).map(|(side, at)| match &side.stride[..] {
            "1" => format!("({at} - {})", side.lower),
            stride => format!("({at} - {}) * {stride}", side.lower),
        });
        let terms = Vec::from_iter(terms);
        let (text, rank) = self.member.as_ref().map_or(("", 0), |it| (&it.text, it.rank));
        let inner =
            if rank == 0 { String::new() } else { format!("[{}]", terms[..rank].join(" + ")) };
        format!("{}[{}]{text}{inner}", self.name, terms[rank..].join(" + "))
    }

    /// What a path that names it says of each side.
    pub fn selection(&self, parts: &[Part]) -> Vec<Argument> {
        let of = |at: usize, rank| {
            parts[at].arguments.clone().unwrap_or(vec![Argument::Range([None, None, None]); rank])
        };
        match &self.member {
            None => of(parts.len() - 1, self.sides.len()),
            Some(it) => {
                [of(parts.len() - 1, it.rank), of(it.part, self.sides.len() - it.rank)].concat()
            }
        }
    }

    /// A contiguous one that shares no memory.
    pub fn new(name: String, ty: Scalar, sides: Vec<Side>) -> Self {
        let (member, has_initial_values, is_pointer, is_allocatable, inputs, bytes) =
            Default::default();
        Self {
            storage: name.clone(),
            name,
            ty,
            sides,
            member,
            has_initial_values,
            is_contiguous: true,
            is_local: false,
            is_pointer,
            is_allocatable,
            inputs,
            bytes,
            reach: None,
        }
    }

    pub fn fixed(bounds: &[(i64, i64)]) -> Vec<Side> {
        Self::packed(
            bounds.iter().map(|it| (integer_text(INDEX, it.0), Some(integer_text(INDEX, it.1)))),
        )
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

pub fn times(left: &str, right: &str) -> String {
    if left == "1" { right.into() } else { format!("{left} * {right}") }
}

/// A number within a record, by which the call site finds the record. In a pure procedure it
/// cannot take the address of one whose type has procedures.
pub struct Landmark {
    /// What follows the record, in Fortran.
    pub selector: String,
    /// In C.
    pub offset: String,
}

/// The C in the entry for the address of an array's first element, or of the next along a dimension.
pub fn corner(
    interface: &mut Interface,
    text: &str,
    variable: &Variable,
    moved: usize,
    landmark: Option<&Landmark>,
) -> String {
    let subscript =
        |at| format!("lbound({text}, {at}, 8){}", if at == moved { " + 1" } else { "" });
    let element =
        format!("{text}({})", joined((1..=variable.dimensions.len()).map(subscript), ", "));
    match landmark {
        None => interface.fill(element, INDEX, Setting::Located),
        Some(Landmark { selector, offset }) => {
            format!("({} - {offset})", interface.fill(element + selector, INDEX, Setting::Located))
        }
    }
}

impl Writer<'_, '_> {
    /// One of the root's, whose elements are numbers.
    pub fn plain_array(&mut self, text: &str, path: &[Rc<Variable>], ty: Scalar) -> Lifting<Array> {
        if !path[0].is(Attribute::Parameter) {
            return Ok(self.outer_array(text, path, ty, c_type(ty), None).0);
        }
        let bounds = path[path.len() - 1].constant_bounds().unwrap_or_default();
        let length = bounds.iter().map(|it| it.1).product();
        if bounds.is_empty() || !(1..=LONGEST_CONSTANT).contains(&length) {
            return Err(format!("the constant array `{text}`, which is large or of implied shape"));
        }
        let interface = &mut self.nest.interface;
        let name = format!("parac_k{}", interface.replicas.len());
        let start = interface.fill(format!("{name}(1)"), INDEX, Setting::Located);
        interface.replicas.push(Replica { name, ty, length, of: text.into() });
        let pointer = format!("{} *", c_type(ty));
        let name = interface.input(text, pointer.clone(), format!("({pointer}){start}"));
        let inputs = vec![name.clone()];
        Ok(Array {
            inputs,
            has_initial_values: true,
            ..Array::new(name, ty, Array::fixed(&bounds))
        })
    }

    /// Declares one of a callee's or a `BLOCK`'s.
    pub fn local_array(&mut self, variable: &Variable, ty: Scalar) -> Lifting<Array> {
        let name = self.nest.interface.fresh(&variable.identity.1);
        let element = c_type(ty);
        let (sides, declaration) = match variable.constant_bounds() {
            Some(bounds) => {
                let length: i64 = bounds.iter().map(|it| it.1).product();
                (length * ty.bytes() <= MOST_LOCAL_BYTES)
                    .then_some(())
                    .ok_or(format!("the large local array `{name}`"))?;
                (Array::fixed(&bounds), format!("{name}[{}]", length.max(1)))
            }
            None => {
                let sides = self.declared_sides(&name, variable)?;
                let extents = sides.iter().flat_map(|it| &it.extent);
                let length = joined(extents.map(|it| format!("({it} > 0 ? {it} : 1)")), " * ");
                // It may be far larger than the stack, so gfortran too takes it from the heap.
                self.releases += &format!("free({name}); ");
                (sides, format!("*{name} = malloc(sizeof({element}) * {length})"))
            }
        };
        self.declarations += &format!("{element} {declaration}; ");
        Ok(Array { is_local: true, ..Array::new(name, ty, sides) })
    }

    /// The bounds of a dummy or local array, as they are when its scope is entered.
    pub fn declared_sides(&mut self, name: &str, variable: &Variable) -> Lifting<Vec<Side>> {
        if let Some(bounds) = variable.constant_bounds() {
            return Ok(Array::fixed(&bounds));
        }
        let mut bounds = Vec::new();
        for dimension in &variable.dimensions {
            let lower =
                self.value(dimension.lower.as_ref().ok_or("an array is allocatable")?)?.to(INDEX);
            let extent = match &dimension.upper {
                Upper::Given(upper) => {
                    Some(format!("{} - {lower} + 1", self.value(upper)?.to(INDEX)))
                }
                _ => None,
            };
            let mut fixed = |value: String| {
                let own =
                    self.nest.interface.fresh(&format!("{name}_bound{}", self.declarations.len()));
                self.declarations += &format!("long {own} = {value}; ");
                own
            };
            bounds.push((fixed(lower), extent.map(fixed)));
        }
        self.ahead
            .is_empty()
            .then(|| Array::packed(bounds))
            .ok_or(format!("the bounds of `{name}`"))
    }

    /// Has the call site describe one of its arrays, whose elements have this C type. Also gives
    /// the C in the entry for its address.
    pub fn outer_array(
        &mut self,
        text: &str,
        path: &[Rc<Variable>],
        ty: Scalar,
        element: &str,
        landmark: Option<&Landmark>,
    ) -> (Array, String) {
        let variable = &path[path.len() - 1];
        let (interface, layout) = (&mut self.nest.interface, self.nest.layout);
        let (first_input, size) = (interface.inputs.len(), format!("(long)sizeof({element})"));
        let start = corner(interface, text, variable, 0, landmark);
        let pointer = format!("{element} *");
        let name = interface.input(text, pointer.clone(), format!("({pointer}){start}"));
        let mut bytes = Some(size.clone());
        let (mut bounds, mut extents) = (Vec::new(), Vec::new());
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
            let lower = dimension.lower.as_ref().and_then(literal);
            let extent = match &dimension.upper {
                Upper::Given(upper) => {
                    Some(literal(upper).zip(lower).map(|(upper, lower)| (upper - lower + 1).max(0)))
                }
                Upper::OfTheActual => Some(None),
                Upper::Unknown => None,
            };
            // Old programs declare a dummy or common array of any length as `a(1)`.
            let is_open_ended = (variable.is(Attribute::Dummy) || variable.is(Attribute::Shared))
                && at == variable.dimensions.len()
                && extent == Some(Some(1));
            bytes = bytes.filter(|_| !is_open_ended);
            let (lower, extent) = (number(lower, "lbound").0, extent.map(|it| number(it, "size")));
            bytes = bytes.zip(extent.as_ref()).map(|(all, it)| times(&all, &it.1));
            extents.extend(extent.as_ref().map(|it| it.1.clone()));
            bounds.push((lower, extent.map(|it| it.0)));
        }
        let mut sides = Array::packed(bounds);
        let end = if variable.is_contiguous() { bytes.as_ref() } else { Some(&size) };
        let end = end.map_or(format!("{}L", i64::MAX), |it| format!("{start} + {it}"));
        let mut reach = [start.clone(), end];
        let (mut below, mut pitches) = (size, "1".to_owned());
        for (at, side) in (1..).zip(&mut sides).filter(|_| !variable.is_contiguous()) {
            let next = corner(interface, text, variable, at, landmark);
            let step = format!("({next} - {start})");
            for (end, side) in reach.iter_mut().zip(["<", ">"]) {
                *end += &format!(" + ({step} {side} 0) * {step} * ({} - 1)", extents[at - 1]);
            }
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
        let is_pointer = path.iter().any(|it| it.may_overlap());
        interface.may_alias |= is_pointer
            || is(Attribute::Dummy)
            || is(Attribute::Shared)
            || path[0].selector.is_some();
        let inputs = interface.inputs[first_input..].iter().map(|it| it.name.clone()).collect();
        let (is_contiguous, is_allocatable) =
            (variable.is_contiguous(), variable.is(Attribute::Allocatable));
        let (storage, has_initial_values, member) =
            (storage(path), is(Attribute::Saved) && !is_allocatable && !is_pointer, None);
        (
            Array {
                name,
                storage,
                ty,
                sides,
                member,
                is_local: false,
                has_initial_values,
                is_contiguous,
                is_pointer,
                is_allocatable,
                inputs,
                bytes,
                reach: Some(reach),
            },
            start,
        )
    }

    pub fn index(&mut self, expr: &Expr) -> Lifting<String> {
        let value = self.without_lanes(expr)?;
        matches!(value.ty, Scalar::Integer(_))
            .then_some(value.text)
            .ok_or(format!("the real subscript `{expr}`"))
    }

    /// For each dimension, its one subscript or its run.
    pub fn section(&mut self, array: &Array, parts: &[Part]) -> Lifting<Vec<Result<String, Run>>> {
        let mut section = Vec::new();
        for (side, argument) in array.sides.iter().zip(&array.selection(parts)) {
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
                    let count = side
                        .extent
                        .clone()
                        .filter(|_| parts.iter().all(Option::is_none))
                        .unwrap_or(count);
                    let count = if step == "1" { count } else { format!("({count} / {step})") };
                    Err(Run { from, step, count })
                }
                Argument::Value(at) | Argument::Named(_, at) => Ok(self.index(at)?),
            });
        }
        Ok(section)
    }

    /// The subscripts of an element, or of that of a section at which the lanes are.
    pub fn subscripts(&mut self, array: &Array, parts: &[Part]) -> Lifting<Vec<String>> {
        let section = self.section(array, parts)?;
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

    /// Whether the procedure assigns to an array, so that gfortran may know an element's value.
    fn fills(&self, array: &str) -> bool {
        let mut all = self.procedure.body.iter().flatten().flat_map(Stmt::all);
        all.any(|it| match &it.kind {
            Kind::Assign(Expr::Path(to), _) => to[0].name == array,
            Kind::Other(Other { scoping: Some(Scoping::Associate(_)), mentions, .. }) => {
                mentions.contains(array)
            }
            _ => false,
        })
    }

    pub fn load(&mut self, array: Rc<Array>, parts: &[Part]) -> Lifting<Value> {
        let subscripts = self.subscripts(&array, parts)?;
        self.nest.note_subscripts(&subscripts);
        let varies = !array.has_initial_values && !self.fills(&parts[0].name)
            || self.nest.varying.contains(&array.name)
            || subscripts.iter().flat_map(|it| words(it)).any(|it| self.nest.varying.contains(it));
        let value = Value { text: array.element(&subscripts), ty: array.ty, varies };
        self.touched.push(Touch {
            array,
            subscripts: Some(subscripts),
            is_write: false,
            is_outside: false,
        });
        Ok(value)
    }
}
