//! How many elements lie behind the base of a subscript.

use super::arithmetic::integer_value;
use super::blocks::Blocks;
use super::parameters::Extents;
use crate::clang::{Kind, Shape};
use crate::syntax::Node;
use crate::tokens::Tokens;
use parac_ir::check::{Extent, Reach};

/// The pointer variables whose extent is known.
#[derive(Clone, Copy)]
pub struct Pointers<'a> {
    pub blocks: &'a Blocks,
    pub parameters: &'a Extents,
}

pub fn of(tokens: &Tokens, pointers: Pointers, base: &Node) -> Option<Extent> {
    let Some(array) = decayed_array(base) else {
        let variable = base.bare().named()?;
        let declaration = variable.location().offset();
        return match pointers.blocks.number(declaration) {
            Some(block) => Some(Extent::Block { block, pointer: variable.name() }),
            None => pointers.parameters.get(&declaration).copied().map(Extent::Fixed),
        };
    };
    match array.ty().shape() {
        // Before C99, a flexible member was declared with one element or none.
        Shape::FixedArray(_, 0) => None,
        Shape::FixedArray(_, 1) if array.kind == Kind::Member => None,
        Shape::FixedArray(_, count) => Some(Extent::Fixed(count)),
        Shape::VariableArray(_) => same_type(tokens, array).map(Extent::OfType),
        _ => None,
    }
}

/// Whether the index is a constant that needs no check.
pub fn plainly_holds(extent: &Extent, reach: Reach, index: &Node) -> bool {
    match (extent, reach, integer_value(index)) {
        (_, Reach::End, Some(0)) => true,
        (Extent::Fixed(count), Reach::End, Some(value)) => (0..=*count).contains(&value),
        (Extent::Fixed(count), _, Some(value)) => (0..*count).contains(&value),
        _ => false,
    }
}

pub fn is_array(node: &Node) -> bool {
    matches!(
        node.ty().shape(),
        Shape::FixedArray(..) | Shape::VariableArray(_) | Shape::IncompleteArray(_)
    )
}

/// The array whose first element a pointer value is the address of. A parameter that is declared
/// as an array has that type to libclang, but keeps it when it is read.
pub fn decayed_array<'n, 't>(pointer: &'n Node<'t>) -> Option<&'n Node<'t>> {
    let array = pointer.bare();
    let is_parameter = array.named().is_some_and(|it| it.kind() == Kind::Parameter);
    (matches!(pointer.ty().shape(), Shape::Pointer(_)) && is_array(array) && !is_parameter)
        .then_some(array)
}

/// An expression of an array's type, which `sizeof` can evaluate without an effect or a fault.
fn same_type(tokens: &Tokens, array: &Node) -> Option<String> {
    let pointer = match (array.kind, &array.children[..]) {
        (Kind::Name, _) => return Some(array.cursor.name()),
        (Kind::Subscript, [base, _]) if !matches!(base.ty().shape(), Shape::Scalar(_)) => base,
        (Kind::Unary, [pointer]) if array.operator(tokens) == "*" => pointer,
        _ => return None,
    };
    let outer = decayed_array(pointer).or(Some(pointer.bare()).filter(|it| it.kind == Kind::Name));
    Some(same_type(tokens, outer?)? + "[0]")
}
