//! The local pointers that only ever hold what an allocator gave.

use super::arithmetic::integer_value;
use super::library::library_function;
use crate::clang::{Cursor, Kind, Shape, StorageClass};
use crate::file::File;
use crate::syntax::Node;
use parac_ir::check::Subject;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Blocks {
    /// Each pointer's number, by the offset of its declaration.
    numbers: BTreeMap<u32, usize>,
    /// By the start and end of an allocator's argument.
    sizes: BTreeMap<(u32, u32), (Kind, Subject)>,
}

impl Blocks {
    pub fn of<'t>(file: &File<'t>, body: &Node<'t>) -> Self {
        let mut blocks = Self::default();
        // OpenMP's threads would share the variables that hold the sizes.
        let pragmas = file.tokens.pragmas_in(body.bytes());
        if pragmas.iter().any(|it| it.starts_parallel_work(file.dialect)) {
            return blocks;
        }
        let (mut allocations, mut unknown) = (Vec::new(), BTreeSet::new());
        for (variable, value) in writes(file, body).filter(|it| is_local_pointer(it.0)) {
            let declaration = variable.location().offset();
            let value = value.map(without_casts);
            if let Some(size) = value.and_then(|it| size_of_allocation(file, it)) {
                allocations.push((declaration, size));
            } else if value.and_then(integer_value) != Some(0) {
                unknown.insert(declaration);
            }
        }
        for (declaration, (size, scale)) in allocations {
            if !unknown.contains(&declaration) {
                let next = blocks.count();
                let block = *blocks.numbers.entry(declaration).or_insert(next);
                let subject = Subject::Size { block, scale };
                blocks.sizes.insert((size.start, size.end), (size.kind, subject));
            }
        }
        blocks
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    pub fn number(&self, declaration: u32) -> Option<usize> {
        self.numbers.get(&declaration).copied()
    }

    /// Whether a node gives the size of a block.
    pub fn size_argument(&self, node: &Node) -> Option<Subject> {
        let (kind, subject) = self.sizes.get(&(node.start, node.end))?;
        (*kind == node.kind).then(|| subject.clone())
    }
}

/// Each variable that may change in a function, with its new value if that is in plain sight.
pub fn writes<'n, 't>(
    file: &'n File<'t>,
    body: &'n Node<'t>,
) -> impl Iterator<Item = (Cursor<'t>, Option<&'n Node<'t>>)> {
    let may_write = |it: &&Node| {
        it.converted().is_none() && !matches!(it.kind, Kind::Parentheses | Kind::Measure)
    };
    body.descendants().filter(may_write).flat_map(|node| {
        let assigned = node.children.get(1).filter(|_| node.operator(&file.tokens) == "=");
        let named = node.children.iter().filter_map(|it| without_parentheses(it).named());
        let initializer = node.initializer().filter(|_| node.kind == Kind::Variable);
        let initialized = initializer.map(|value| (node.cursor, Some(value)));
        named.map(move |variable| (variable, assigned)).chain(initialized)
    })
}

fn is_local_pointer(variable: Cursor) -> bool {
    variable.kind() == Kind::Variable
        && !variable.has_linkage()
        && variable.storage_class() != StorageClass::Static
        && matches!(variable.ty().shape(), Shape::Pointer(_))
}

/// An argument, and the constant by which to multiply it.
fn size_of_allocation<'n, 't>(file: &File, call: &'n Node<'t>) -> Option<(&'n Node<'t>, i64)> {
    let (size, scale) = match (&*library_function(file, call)?, &call.children[1..]) {
        ("malloc" | "alloca", [size]) | ("realloc" | "aligned_alloc", [_, size]) => (size, 1),
        ("calloc", [count, size]) => match integer_value(size) {
            Some(scale) => (count, scale),
            None => (size, integer_value(count)?),
        },
        _ => return None,
    };
    Some((size.bare(), scale)).filter(|it| matches!(it.0.ty().shape(), Shape::Scalar(_)))
}

fn without_parentheses<'n, 't>(node: &'n Node<'t>) -> &'n Node<'t> {
    match (node.kind, &node.children[..]) {
        (Kind::Parentheses, [inner]) => without_parentheses(inner),
        _ => node,
    }
}

fn without_casts<'n, 't>(node: &'n Node<'t>) -> &'n Node<'t> {
    let node = node.bare();
    node.children.last().filter(|_| node.kind == Kind::Cast).map_or(node, without_casts)
}
