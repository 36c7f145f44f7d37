//! The tables that threads gather into copies of. No statement touches one, but the merge writes
//! it after them all, so the guard must keep it apart from everything else.

use super::statements::{Builder, Place};
use crate::poly::Poly;
use crate::tally::Tally;
use parac_ir::{AccessKind, Expr, For, Type};

impl Builder<'_> {
    pub(super) fn add_tally(&mut self, tally: &Tally, outside: &Place) {
        let place = Place { line: tally.span.line, ..outside.perhaps() };
        let counter = self.model.symbols.temporary("entry", Type::I64);
        self.assigned.insert(counter);
        let to = tally.entries.clone();
        let sweep = For { counter, from: Expr::long(0), to, step: 1, body: Vec::new() };
        let Some(([_, entries], inside)) = self.counted(&sweep, tally.span, &place) else {
            return self.give_up("a table whose size parac cannot compute ahead", &place);
        };
        let entry = tally.table.clone().element(Expr::index(counter), Expr::long(tally.ty.bytes()));
        let first = self.pending.len();
        let address = self.access(&entry, tally.ty, AccessKind::Write, &inside);
        self.pending[first..].iter_mut().for_each(|it| it.access.statement = None);
        let table = Poly::of_address(&address).0.clone();
        self.model.tallies.push(Tally { table, entries, ..tally.clone() });
    }
}
