//! What could carry an address, or a function's effects, past the accesses and the calls.

use super::Reader;
use super::expression::pointee;
use crate::clang::{ClangType, Cursor, Kind, Shape};
use crate::keywords::listed;
use crate::syntax::Node;
use parac_ir::Scalar;
use parac_ir::markup::{Call, Tie};
use std::collections::BTreeSet;

/// Their results have no type yet.
const ALLOCATORS: &str = "aligned_alloc alloca __builtin_alloca calloc malloc realloc";
/// They show nobody the bytes that they are given.
const BLIND: &str = "free memset realloc";
const ATOMIC_PREFIXES: [&str; 3] = ["__atomic_", "__c11_atomic_", "__sync_"];
/// A sluice's word is only ever used on the host.
const SLUICE_MEMBER: &str = "__parac_state";

/// Whether the bytes of such an object mean the same in another process, and are all of it.
pub fn is_plain(ty: ClangType) -> bool {
    is_data(ty, &|member| !matches!(member.shape(), Shape::IncompleteArray(_)))
}

/// The same for what a pointer leads to, which may end in a flexible array.
fn is_plain_target(ty: ClangType) -> bool {
    is_data(ty, &|_| true)
}

fn is_data(ty: ClangType, allows: &dyn Fn(ClangType) -> bool) -> bool {
    let is_plain_member =
        |it: Cursor| it.name() == SLUICE_MEMBER || allows(it.ty()) && is_data(it.ty(), allows);
    match ty.shape() {
        Shape::Pointer(_) | Shape::Erroneous => false,
        Shape::FixedArray(it, _) | Shape::VariableArray(it) | Shape::IncompleteArray(it) => {
            is_data(it, allows)
        }
        Shape::Record => ty.fields().into_iter().all(is_plain_member),
        Shape::Other(what) => !what.contains("atomic"),
        Shape::Scalar(_) | Shape::Function | Shape::FunctionWithoutPrototype => true,
    }
}

/// An array or a function stands for its address.
pub fn is_plain_value(value: &Node) -> bool {
    matches!(value.ty().shape(), Shape::Scalar(_) | Shape::Record | Shape::Other(_))
        && is_plain(value.ty())
}

fn is_same(one: ClangType, other: ClangType) -> bool {
    match (one.shape(), other.shape(), pointee(one).zip(pointee(other))) {
        (Shape::Record, Shape::Record, _) => one.is_same_record(other),
        (Shape::Pointer(_), Shape::Pointer(_), Some((one, other))) => {
            is_same(one, other) || is_plain(one) && is_plain(other)
        }
        (Shape::Pointer(_), ..) | (_, Shape::Pointer(_), _) => false,
        (.., targets) => targets.is_some_and(|(one, other)| is_same(one, other)),
    }
}

/// Whether it is a union with a pointer, or has one without a name.
fn overlays_pointer(ty: ClangType) -> bool {
    let mut inner = ty.fields().into_iter().map(Cursor::ty).filter(|it| it.is_anonymous_record());
    if ty.is_union() { !is_plain(ty) } else { inner.any(overlays_pointer) }
}

fn operand<'a, 't>(conversion: &'a Node<'t>) -> Option<&'a Node<'t>> {
    conversion.converted().or(conversion.children.last().filter(|_| conversion.kind == Kind::Cast))
}

fn uncast<'a, 't>(node: &'a Node<'t>) -> &'a Node<'t> {
    operand(node.bare()).map_or(node.bare(), uncast)
}

fn calls(node: &Node, names: &str) -> bool {
    let callee = node.children.first().filter(|_| node.kind == Kind::Call);
    callee.and_then(|it| it.bare().named()).is_some_and(|it| listed(names, &it.name()))
}

fn disguises(node: &Node) -> bool {
    if let (Kind::Member, [base]) = (node.kind, &node.children[..]) {
        return overlays_pointer(pointee(base.ty()).unwrap_or(base.ty()));
    }
    if calls(node, "sscanf") {
        let mut targets = node.children.iter().skip(1).filter_map(|it| pointee(it.ty()));
        return !targets.all(is_plain_target);
    }
    let Some(from) = operand(node) else { return false };
    let is_integer = |it: &Node| {
        matches!(it.ty().shape(), Shape::Scalar(it) if !matches!(it, Scalar::Void | Scalar::Bool))
            || it.ty().is_128_bit_integer()
    };
    let changes = match (pointee(from.ty()), pointee(node.ty())) {
        (Some(from), Some(to)) => {
            !(is_same(from, to) || is_plain_target(from) && is_plain_target(to))
        }
        (Some(_), None) => is_integer(node),
        (None, Some(_)) => is_integer(from),
        (None, None) => false,
    };
    changes && uncast(from).kind != Kind::Number && !calls(uncast(from), ALLOCATORS)
}

impl<'t> Reader<'_, 't> {
    pub(super) fn find_ties(&mut self, function: &Node<'t>) {
        let (mut callees, mut unseen) = (BTreeSet::new(), BTreeSet::new());
        for node in function.descendants() {
            if let (Kind::Call, [callee, arguments @ ..]) = (node.kind, &node.children[..]) {
                callees.insert(callee.bare().start);
                unseen.extend(
                    arguments.first().filter(|_| calls(node, BLIND)).map(|it| (it.start, it.end)),
                );
            }
            let named = node.named().filter(|it| it.kind() == Kind::Function);
            if named.is_some() && !callees.contains(&node.start) {
                let (name, target) = self.target_of(named);
                self.markup.function_values.push(Call { bytes: node.bytes(), name, target });
            } else if node.kind == Kind::Asm {
                self.markup.ties.push((node.start, Tie::Assembly));
            } else if !unseen.contains(&(node.start, node.end)) && disguises(node) {
                self.markup.ties.push((node.start, Tie::Disguise));
            }
        }
        for (word, bytes) in
            self.tokens.after(function.start).take_while(|it| it.1.start < function.end)
        {
            let is_attribute = || matches!(self.tokens.previous(bytes.start), "(" | ",");
            if ATOMIC_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
                self.markup.ties.push((bytes.start, Tie::Atomic));
            } else if matches!(word, "cleanup" | "__cleanup__") && is_attribute() {
                self.markup.ties.push((bytes.start, Tie::Cleanup));
            }
        }
    }
}
