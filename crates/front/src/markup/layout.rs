//! The members and elements of variables' types.

use super::Reader;
use crate::clang::{ClangType, Shape};
use crate::ctype::Field;
use parac_ir::layout::{Layout, Member, Parts};

impl<'t> Reader<'_, 't> {
    pub(super) fn layout(&mut self, ty: ClangType<'t>) -> Layout {
        let parts = match ty.shape() {
            Shape::Scalar(scalar) => Parts::Scalar(scalar),
            Shape::Pointer(target) => Parts::Pointer(self.layout(target).into()),
            Shape::FixedArray(element, _)
            | Shape::VariableArray(element)
            | Shape::IncompleteArray(element) => Parts::Array(self.layout(element).into()),
            Shape::Record if ty.size().is_some() => Parts::Record(self.record_of(ty)),
            _ => return Layout { bytes: None, parts: Parts::Unknown },
        };
        Layout { bytes: ty.size(), parts }
    }

    /// It is listed before its members are read, since they may point to it.
    fn record_of(&mut self, ty: ClangType<'t>) -> usize {
        let namesakes = self.records.entry(ty.spelling()).or_default();
        if let Some(known) = namesakes.iter().find(|it| it.0.is_same_record(ty)) {
            return known.1;
        }
        let at = self.markup.records.len();
        namesakes.push((ty, at));
        self.markup.records.push(Vec::new());
        for Field { declaration, offset, .. } in Field::all(ty) {
            if !declaration.is_bit_field() {
                let is_anonymous = declaration.ty().is_anonymous_record();
                let name = if is_anonymous { String::new() } else { declaration.name() };
                let layout = self.layout(declaration.ty());
                self.markup.records[at].push(Member { name, offset, layout });
            }
        }
        at
    }
}
