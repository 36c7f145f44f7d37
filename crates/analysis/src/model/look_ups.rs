//! A region that goes on past a failed assertion makes reads that the program never does. Those at
//! computed places are kept within their tables, where a declaration gives the size.
//!
//! ```text
//! assert(k < 256); y = table[k]      =>      failed |= k >= 256; y = table[Min(k, 255)]
//! ```

use super::addresses::steps;
use super::{Access, ArrayId, Model};
use parac_ir::{Expr, ExprKind, Type, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// For each address, the size of the object that it leads into.
struct Sizes(BTreeMap<Expr, i64>);

/// Returns the arrays in which no read can go astray any more.
pub(super) fn confine(model: &mut Model) -> BTreeSet<ArrayId> {
    if !model.may_leave || model.trial.is_some() {
        return BTreeSet::new();
    }
    let size_of = |array| model.symbols[model.object_of(array)?].size;
    let is_look_up = |it: &&Access| it.subscripts.is_none();
    let is_table = |&array: &ArrayId| {
        let fits = |it: &Access| it.statement.is_some() && size_of(array) >= Some(it.bytes);
        !model.is_written(array) && model.accesses_to(array).filter(is_look_up).all(fits)
    };
    let tables: BTreeSet<_> = model.array_ids().filter(is_table).collect();
    let look_ups = tables.iter().flat_map(|&it| model.accesses_to(it)).filter(is_look_up);
    let sizes =
        Sizes(look_ups.filter_map(|it| Some((it.address.clone(), size_of(it.array)?))).collect());
    for statement in &mut model.statements {
        statement.body.replace(&mut |it| sizes.load(it));
    }
    for Access { address, bytes, .. } in &mut model.accesses {
        match sizes.address(address, *bytes) {
            Some(confined) => *address = confined,
            None => address.replace(&mut |it| sizes.load(it)),
        }
    }
    tables
}

impl Sizes {
    fn load(&self, load: &Expr) -> Option<Expr> {
        let ExprKind::Load(address) = &load.kind else { return None };
        Some(self.address(address, load.ty.bytes())?.load(load.ty))
    }

    fn address(&self, address: &Expr, bytes: i64) -> Option<Expr> {
        let last = Expr::long(self.0.get(address)? - bytes);
        let (table, steps) = steps(address);
        // Bad data may wrap around.
        let wide = |it: &Expr| it.clone().cast(Type::U64);
        let terms = steps.iter().map(|(index, stride)| wide(index) * wide(stride));
        let mut offset = terms.fold(Expr::zero(Type::U64), |sum, term| sum + term);
        offset.replace(&mut |it| self.load(it));
        Some(table.clone().offset(offset.cast(Type::I64).greatest(Expr::long(0)).least(last)))
    }
}
