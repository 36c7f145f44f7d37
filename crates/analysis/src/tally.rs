//! Integer tables that a region only gathers into, at computed places: histograms, and tables of
//! minima, maxima or bits. Each thread can gather into a copy of its own, and the merge is exact.
//!
//! ```text
//! if bin < n: *h[bin] += 1     =>     if bin < n:
//!                                       at = bin within 0..n ? bin : n
//!                                       *own[at] = at < n ? own[at] + 1 : spilled
//! ```
//!
//! The size of a table behind a pointer may be a guess. If an entry then lies outside it, the
//! original code runs, so the region must have changed nothing else.

use crate::poly::{Poly, array_of};
use crate::reduction::Reduction;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Region, Stmt, StmtKind, Storage, Symbols};
use parac_ir::{Span, Type, VarId, Walk};
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The program's table, and its number of entries as an `I64`.
    pub table: Expr,
    pub entries: Expr,
    /// Points at the copy of the thread that reads it. One more entry tells of a spill.
    pub own: VarId,
    pub ty: Type,
    pub reduction: Reduction,
    pub may_spill: bool,
    pub span: Span,
}

/// The region with its updates turned to the copies, if it has any such table.
pub fn private_tables(region: &Region) -> Option<(Region, Vec<Tally>)> {
    let mut scattered = BTreeSet::new();
    let computed = computed_vars(&region.body);
    region.body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::Store { address, .. } if is_computed(address, &computed) => {
            scattered.insert(Poly::of_address(address).0.clone());
        }
        _ => {}
    });
    let (mut private, mut tallies) = (region.clone(), Vec::new());
    for table in scattered {
        let mut draft = private.clone();
        let own = draft.symbols.temporary("table", Type::PTR);
        let mut turning = Turning { region, table: &table, own, tally: None };
        if turning.block(&mut draft.body, &mut draft.symbols).is_some()
            && !draft.body.any_expr(|it| *it == table)
        {
            tallies.extend(turning.tally);
            private = draft;
        }
    }
    let is_own =
        |address: &Expr| tallies.iter().any(|it| array_of(address).as_var() == Some(it.own));
    let changes_more = private.body.any_expr(Expr::is_ordered_call)
        || private
            .body
            .any_stmt(|it| matches!(&it.kind, StmtKind::Store { address, .. } if !is_own(address)));
    let is_safe = !(changes_more && tallies.iter().any(|it| it.may_spill));
    (is_safe && !tallies.is_empty()).then_some((private, tallies))
}

pub(crate) fn computed_vars(body: &[Stmt]) -> BTreeSet<VarId> {
    let mut vars = BTreeSet::new();
    body.each_stmt(&mut |it| vars.extend(if it.is_loop() { Vec::new() } else { it.defines() }));
    vars
}

pub(crate) fn is_computed(address: &Expr, computed: &BTreeSet<VarId>) -> bool {
    !address.vars_read().is_disjoint(computed)
        || address.any_expr(|it| matches!(it.kind, ExprKind::Load(_) | ExprKind::Call(..)))
}

struct Turning<'a> {
    region: &'a Region,
    table: &'a Expr,
    own: VarId,
    tally: Option<Tally>,
}

impl Turning<'_> {
    /// Fails unless all the updates of the table are of one kind.
    fn block(&mut self, block: &mut Block, symbols: &mut Symbols) -> Option<()> {
        for mut stmt in std::mem::take(block) {
            match Reduction::of_entry(&stmt).filter(|it| Poly::of_address(&it.1).0 == self.table) {
                Some((reduction, address, part)) => {
                    let update = self.update(reduction, &address, part, stmt.span, symbols)?;
                    block.extend(update);
                }
                None => {
                    stmt.blocks_mut().into_iter().try_for_each(|it| self.block(it, symbols))?;
                    block.push(stmt);
                }
            }
        }
        Some(())
    }

    fn update(
        &mut self,
        reduction: Reduction,
        address: &Expr,
        part: Expr,
        span: Span,
        symbols: &mut Symbols,
    ) -> Option<Block> {
        // The address is about to be computed once where it was twice.
        (!address.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))).then_some(())?;
        let (ty, size) = (part.ty, Expr::long(part.ty.bytes()));
        let (index, entries, may_spill) = self.place(address, ty)?;
        let (table, own) = (self.table.clone(), self.own);
        let new = Tally { table, entries, own, ty, reduction, may_spill, span };
        let tally = self.tally.get_or_insert(new.clone());
        (*tally == Tally { span: tally.span, ..new }).then_some(())?;

        let mut block = Block::new();
        let mut hold = |value: Expr| {
            if value.as_int().is_some() {
                return value;
            }
            let var = symbols.temporary("entry", value.ty);
            block.push(Stmt::assign(var, value).at(span));
            symbols.read(var)
        };
        // The guard limits the entries, and narrow indexes make for more lanes.
        let last = tally.entries.clone().cast(Type::U32);
        let at = match widened(&index) {
            _ if !may_spill => hold(index.cast(Type::U32)),
            narrow if narrow.ty.bytes() == 4 => {
                let at = hold(narrow.clone().cast(Type::U32));
                hold(at.clone().below(last.clone()).select(at, last.clone()))
            }
            _ => {
                let at = hold(index.cast(Type::U64));
                let is_inside = at.clone().below(last.clone().cast(Type::U64));
                hold(is_inside.select(at.cast(Type::U32), last.clone()))
            }
        };
        let entry = Expr::var(own, Type::PTR).element(at.clone().cast(Type::I64), size);
        let mut gathered = reduction.merge(entry.clone().load(ty), hold(part));
        if may_spill {
            gathered = at.below(last).select(gathered, !reduction.identity(ty));
        }
        block.push(Stmt::store(entry, gathered).at(span));
        Some(block)
    }

    /// The index of an entry, the number of entries, and whether that is only a guess.
    fn place(&self, address: &Expr, ty: Type) -> Option<(Expr, Expr, bool)> {
        let Region { symbols, body, span, .. } = self.region;
        if let ExprKind::Address(object) = self.table.kind {
            let is_inside = matches!(symbols[object].storage, Storage::Automatic { declared_at } if declared_at >= span.start);
            let offset = Poly::of_address(address).1;
            let size = symbols[object]
                .size
                .filter(|_| !is_inside && offset.content() % ty.bytes() == 0)?;
            return Some((offset.over(ty.bytes()).to_expr(), Expr::long(size / ty.bytes()), false));
        }
        let ExprKind::Element { base, index, stride } = &address.kind else { return None };
        let assigned = body.vars_assigned();
        let is_fixed = |it: &Expr| !is_computed(it, &assigned);
        (**base == *self.table && is_fixed(base) && stride.as_int() == Some(ty.bytes()))
            .then_some(())?;
        let (entries, may_spill) = match proven_bound(index) {
            Some(bound) => (Expr::long(bound), false),
            None => (likely_bound(widened(index), body, &is_fixed)?, true),
        };
        Some(((**index).clone(), entries, may_spill))
    }
}

/// The value that an integer is a wider copy of.
fn widened(value: &Expr) -> &Expr {
    match &value.kind {
        ExprKind::Cast(inner)
            if inner.ty.scalar.is_integer() && inner.ty.bytes() < value.ty.bytes() =>
        {
            widened(inner)
        }
        ExprKind::Cast(inner) if inner.ty == Type::U64 && value.ty == Type::I64 => widened(inner),
        _ => value,
    }
}

/// A small number that a value is below, while it is never negative.
fn proven_bound(value: &Expr) -> Option<i64> {
    let small = |it: &Expr| it.as_int().filter(|it| (1..1 << 30).contains(it));
    let value = widened(value);
    match &value.kind {
        _ if value.ty.scalar.is_unsigned() && value.ty.bytes() <= 2 => {
            Some(1 << (8 * value.ty.bytes()))
        }
        ExprKind::Binary(BinaryOp::BitAnd, _, mask) => Some(small(mask)? + 1),
        ExprKind::Binary(BinaryOp::Rem, _, by) if value.ty.scalar.is_unsigned() => small(by),
        ExprKind::Binary(BinaryOp::Div, whole, by) => {
            Some((proven_bound(whole)? - 1) / small(by)? + 1)
        }
        ExprKind::Binary(BinaryOp::Shr, whole, by) => {
            let bits = if whole.ty.scalar.is_unsigned() { 8 * whole.ty.bytes() } else { i64::MAX };
            let by = small(by).filter(|it| *it < 64)?;
            let of_type = || Some(bits - by).filter(|it| (0..30).contains(it)).map(|it| 1 << it);
            proven_bound(whole).map(|it| ((it - 1) >> by) + 1).or_else(of_type)
        }
        _ => None,
    }
}

/// What the body compares an index with, or takes it modulo.
fn likely_bound(index: &Expr, body: &[Stmt], is_fixed: &dyn Fn(&Expr) -> bool) -> Option<Expr> {
    use BinaryOp::{Ge, Gt, Le, Lt, Rem};
    let is_size = |it: &Expr| is_fixed(it) && it.as_int().is_none_or(|it| it > 1);
    let mut compared = vec![index];
    match &index.kind {
        ExprKind::Binary(Rem, _, by) if is_size(by) => return Some((**by).clone().cast(Type::I64)),
        ExprKind::Select { then, otherwise, .. } => {
            compared.extend([widened(then), widened(otherwise)])
        }
        _ => {}
    }
    let mut found = None;
    body.each_expr(&mut |test| match &test.kind {
        ExprKind::Binary(op @ (Lt | Ge | Le | Gt), value, bound)
            if compared.contains(&widened(value)) && is_size(bound) =>
        {
            let past = Expr::long(matches!(op, Le | Gt).into());
            found.get_or_insert((**bound).clone().cast(Type::I64) + past);
        }
        _ => {}
    });
    found
}
