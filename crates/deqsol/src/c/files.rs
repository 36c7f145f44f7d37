//! `WRITE` and `READ`. The library of formats asks for a field, or hands it over, a slab at a time.

use super::Writer;
use super::arrays::Fact;
use super::text::quote;
use crate::expr::Variable;
use crate::program::{Quoted, Write};

impl<'a> Writer<'a> {
    pub(super) fn write_file(&mut self, Write { values, path, slice }: &'a Write) {
        let (mut arrays, mut titles) = (Vec::new(), Vec::new());
        for Quoted { value, span } in values {
            let (array, title) = (self.array_of(value), self.excerpt(*span));
            self.need(Fact::Values(array));
            self.check_array(array, &title);
            arrays.push(self.arrays[array].name.clone());
            titles.push(quote(&title));
        }
        if !self.series.contains(&&path[..]) {
            self.series.push(path);
        }
        let series = self.series.iter().position(|it| it == path).unwrap_or_default();
        self.emit(format!(
            "write_fields({}, {}, written[{series}]++, {}, (layer *[]){{ {} }}, (const char *[]){{ {} }}, {}, {});",
            self.line(),
            quote(path),
            values.len(),
            arrays.join(", "),
            titles.join(", "),
            slice.0,
            slice.1
        ));
    }

    pub(super) fn read_file(&mut self, field: usize, path: &[u8]) {
        let (title, array) =
            (quote(self.program.fields[field].name.as_bytes()), self.arrays[field].name.clone());
        self.emit(format!("read_field({}, {}, {array}, {title});", self.line(), quote(path)));
        self.change(Variable::Field(field));
        if self.has_constant_values(field) {
            self.impose(field, &array);
        }
        self.check(Variable::Field(field));
    }
}
