//! The parts of a `spawn`, and the types in which a goal carries them.

use super::Reader;
use crate::clang::{Cursor, Kind, Shape, StorageClass};
use crate::syntax::Node;
use parac_ir::goals::{Carried, Operand, Spawn};
use parac_ir::{Diagnostic, Scalar};

fn operand(node: &Node) -> Operand {
    let ty = match node.ty().shape() {
        Shape::Scalar(scalar) => Carried::Scalar(scalar),
        Shape::Record | Shape::Other(_) => Carried::Named(node.ty().spelling()),
        _ => Carried::Scalar(Scalar::Ptr),
    };
    Operand { bytes: node.bytes(), ty }
}

fn has_address(place: &Node) -> bool {
    let is_unaddressable = |it: Cursor| match place.bare().kind {
        Kind::Member => it.is_bit_field(),
        Kind::Name => it.storage_class() == StorageClass::Register,
        _ => false,
    };
    !place.bare().cursor.referenced().is_some_and(is_unaddressable)
}

impl<'t> Reader<'_, 't> {
    /// Whether the statement covers a `spawn` of the right form.
    pub(super) fn spawn(&mut self, statement: &Node<'t>) -> bool {
        let Some(keyword) = self.masked.spawns.get(&statement.start).cloned() else { return false };
        let (processor, expression) = match (statement.kind, &statement.children[..]) {
            (Kind::While, [number, inner]) if keyword.start == statement.start => {
                (Some(number.bytes()), inner)
            }
            _ => (None, statement),
        };
        let (result, call) = match (expression.operator(self.tokens), &expression.children[..]) {
            ("=", [place, value]) if has_address(place) => (Some(operand(place)), value.bare()),
            _ => (None, expression),
        };
        let (Kind::Call, [callee, arguments @ ..]) = (call.kind, &call.children[..]) else {
            return false;
        };
        let lends_literal = arguments.iter().any(|argument| {
            matches!(argument.ty().shape(), Shape::Pointer(_))
                && argument.descendants().any(|it| it.kind == Kind::CompoundLiteral)
        });
        let stored = result.as_ref().and(expression.children.first());
        if !arguments.iter().chain(stored).all(|it| super::ties::is_plain_value(it)) {
            self.markup.spawns_with_pointers.push(keyword.start);
        }
        self.markup.spawns.push(Spawn {
            bytes: keyword.start..statement.statement_end(self.tokens),
            keyword,
            expression: expression.bytes(),
            processor,
            result,
            callee: Operand { bytes: callee.bytes(), ty: Carried::Named(callee.ty().spelling()) },
            arguments: arguments.iter().map(operand).collect(),
            literal_scope: lends_literal.then(|| self.surroundings.scope.clone()),
        });
        true
    }

    pub(super) fn malformed_spawns(&self) -> Vec<Diagnostic> {
        let read: std::collections::BTreeSet<_> =
            self.markup.spawns.iter().map(|it| it.keyword.start).collect();
        let lost = self.masked.spawns.values().filter(|it| !read.contains(&it.start));
        let fix = "write `spawn f(x);` or `spawn r = f(x);`, where `r` is declared earlier and has an address";
        lost.map(|it| Diagnostic::error(it, "`spawn` needs a call, or the assignment of one", fix))
            .collect()
    }
}
