//! An array of derived type is an array of structs, laid out as gfortran does. The entry tests that.
//!
//! ```text
//! p(i)%v(k)     =>     p[(i - 1L)].v_[(k - 1L)]
//! ```

use super::arrays::{Array, INDEX, Landmark, Member, corner};
use super::variables::spelled;
use super::{Writer, c_type};
use crate::Lifting;
use crate::names::{Attribute, Meaning, Scalar, Type, Variable, storage};
use crate::syntax::expr::{Part, joined};
use std::rc::Rc;

/// The words of an array's descriptor, and those for each dimension.
const DESCRIPTOR: (usize, usize) = (5, 3);

#[derive(Clone)]
pub struct Record {
    array: Array,
    /// The name of its C type.
    ty: String,
    /// The C in the entry for its address.
    start: String,
}

fn is_indirect(it: &Variable) -> bool {
    it.is(Attribute::Pointer) || it.is(Attribute::Allocatable)
}

fn c_struct(ty: &Type) -> Option<String> {
    let Type::Derived(components) = ty else { return None };
    let mut components = Vec::from_iter(components.values().filter_map(Meaning::variable));
    components.sort_by_key(|it| it.position);
    let declaration = |it: &Rc<Variable>| {
        let (name, rank) = (&it.identity.1, it.dimensions.len());
        if is_indirect(it) {
            let words = if rank == 0 { 1 } else { DESCRIPTOR.0 + DESCRIPTOR.1 * rank };
            return Some(format!("long {name}_[{words}];"));
        }
        let length: i64 = it.constant_bounds()?.iter().map(|it| it.1).product();
        let sides = if rank == 0 { String::new() } else { format!("[{length}]") };
        Some(match &it.ty {
            Type::Scalar(ty) => format!("{} {name}_{sides};", c_type(*ty)),
            Type::Text(letters) => format!("char {name}_[{}];", length * letters),
            ty => format!("{} {name}_{sides};", c_struct(ty)?),
        })
    };
    let members: Option<Vec<_>> = components.into_iter().map(declaration).collect();
    Some(format!("struct {{ {} }}", members?.join(" ")))
}

impl Writer<'_, '_> {
    /// A component of the array that is at this place in the path.
    pub fn component(
        &mut self,
        parts: &[Part],
        path: &[Rc<Variable>],
        at: usize,
        ty: Scalar,
    ) -> Lifting<Array> {
        let odd = || format!("`{}`, whose place in memory parac cannot tell", spelled(parts));
        let (last, between) = path[at + 1..].split_last().ok_or_else(odd)?;
        let is_plain = between.iter().all(|it| it.dimensions.is_empty() && !is_indirect(it))
            && !is_indirect(last)
            && !path[0].is(Attribute::Parameter);
        let bounds = last.constant_bounds().filter(|_| is_plain).ok_or_else(odd)?;
        let member = joined(path[at + 1..].iter().map(|it| format!(".{}_", it.identity.1)), "");
        let mut selector = format!("%{}", spelled(&parts[at + 1..]));
        if !bounds.is_empty() {
            selector += &format!("({})", joined(bounds.iter().map(|it| it.0), ", "));
        }
        let landmark = |record: &str| Landmark {
            selector: selector.clone(),
            offset: format!("(long)&(({record} *)0)[0]{member}"),
        };
        let Record { array, ty: record, start } =
            self.record(&parts[..=at], &path[..=at], landmark).ok_or_else(odd)?;
        let (interface, text) = (&mut self.nest.interface, spelled(&parts[..=at]));
        let found = corner(interface, &text, &path[at], 0, Some(&landmark(&record)));
        interface.place_tests.push(format!("{found} == {start}"));
        let member = Some(Member { part: at, text: member, rank: bounds.len() });
        let sides = [Array::fixed(&bounds), array.sides.clone()].concat();
        let (storage, is_contiguous, is_allocatable) = (storage(path), false, false);
        Ok(Array { ty, sides, member, storage, is_contiguous, is_allocatable, ..array })
    }

    fn record(
        &mut self,
        parts: &[Part],
        path: &[Rc<Variable>],
        landmark: impl Fn(&str) -> Landmark,
    ) -> Option<Record> {
        let (text, last) = (spelled(parts), path.last()?);
        if !self.nest.records.contains_key(&text) {
            let ty = format!("{}_type{}", self.nest.name, self.nest.records.len());
            self.nest.callees += &format!("typedef {} {ty};\n", c_struct(&last.ty)?);
            let landmark = landmark(&ty);
            let (array, start) = self.outer_array(&text, path, INDEX, &ty, Some(&landmark));
            let interface = &mut self.nest.interface;
            let second = corner(interface, &text, last, 1, Some(&landmark));
            interface.place_tests.extend(
                last.is_contiguous().then(|| format!("{second} - {start} == sizeof({ty})")),
            );
            self.nest.records.insert(text.clone(), Record { array, ty, start });
        }
        self.nest.records.get(&text).cloned()
    }
}
