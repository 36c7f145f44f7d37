//! The extents behind pointer parameters. A declared bound, as in `double a[10]`, does not limit
//! what a caller may pass, so the extent comes from the calls.

use super::blocks::writes;
use super::extent::decayed_array;
use super::is_readable;
use crate::clang::{ClangType, Cursor, Kind, Shape, Tree};
use crate::file::File;
use crate::syntax::Node;
use std::collections::{HashMap, HashSet};

/// By the offset of a parameter's declaration.
pub type Extents = HashMap<u32, i64>;

/// For the parameters to which every call passes an array by name, the largest of these.
pub fn extents<'t>(file: &File<'t>, tree: &'t Tree, functions: &[Node<'t>]) -> Extents {
    let mut calls: HashMap<_, Vec<_>> = HashMap::new();
    for node in functions.iter().flat_map(Node::descendants) {
        if let (Kind::Call, [callee, arguments @ ..]) = (node.kind, &node.children[..])
            && let Some(function) = callee.bare().named().filter(|it| it.kind() == Kind::Function)
        {
            calls.entry(function.name()).or_default().push(arguments);
        }
    }
    let mut mentions: HashMap<_, usize> = HashMap::new();
    for word in file.tokens.words(0..u32::MAX) {
        *mentions.entry(word).or_default() += 1;
    }
    for declaration in tree.root().children().iter().filter(|it| it.kind() == Kind::Function) {
        mentions.entry(file.tokens.next(declaration.location().offset())).and_modify(|it| *it -= 1);
    }

    let mut extents = Extents::new();
    let statics = functions.iter().filter(|it| !it.cursor.has_external_linkage());
    for function in statics.filter(|it| is_readable(file, it)) {
        let name = function.cursor.name();
        // Any other mention may take the function's address.
        let Some(calls) = calls.get(&name).filter(|it| mentions.get(&*name) == Some(&it.len()))
        else {
            continue;
        };
        let written: HashSet<_> =
            writes(file, function).map(|it| it.0.location().offset()).collect();
        for (position, parameter) in function.cursor.parameters().into_iter().enumerate() {
            let declaration = parameter.location().offset();
            let passed = calls.iter().map(|it| passed_extent(parameter, it.get(position)?));
            if let Some(passed) = passed.collect::<Option<Vec<_>>>()
                && !written.contains(&declaration)
            {
                extents.extend(passed.into_iter().max().map(|extent| (declaration, extent)));
            }
        }
    }
    extents
}

fn passed_extent(parameter: Cursor, argument: &Node) -> Option<i64> {
    let array = argument.bare().named().filter(|it| it.kind() == Kind::Variable)?;
    let mut decay = argument;
    while let Some(inner) = decay.converted().filter(|it| it.converted().is_some()) {
        decay = inner;
    }
    let Shape::FixedArray(element, count) = array.ty().shape() else { return None };
    decayed_array(decay)?;
    (count > 0 && element.size()? == element_of(parameter.ty())?.size()?).then_some(count)
}

fn element_of(pointer: ClangType) -> Option<ClangType> {
    match pointer.shape() {
        Shape::Pointer(element)
        | Shape::FixedArray(element, _)
        | Shape::VariableArray(element)
        | Shape::IncompleteArray(element) => Some(element),
        _ => None,
    }
}
