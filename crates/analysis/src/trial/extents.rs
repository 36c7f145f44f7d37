//! Arrays that neither types nor origins keep apart, and whose extents the rehearsal finds.
//!
//! ```text
//! for j in 0..count:                    touch x[first], x[first + count - 1]
//!   if x[first + j] < 1:        =>      touch f[first], f[first + count - 1]
//!     f[first + j] += 1
//! ```
//!
//! An extent may be too wide, so branches and inner loops are left out where they can be.

use super::cells::{Cells, Touch, Way, own_touches};
use crate::model::{ArrayId, Root, before_reads};
use crate::poly::Poly;
use parac_ir::{
    AccessKind, BinaryOp, Block, Expr, ExprKind, Options, Stmt, StmtKind, Type, VarId, Walk,
};
use std::collections::BTreeMap;

/// Two arrays that must share no byte, by the pointers that their addresses start from.
#[derive(Clone)]
pub struct Rivals {
    pub arrays: [ArrayId; 2],
    pub bases: [Expr; 2],
}

/// The least and the greatest constant to add to each base and offset.
type Spans = BTreeMap<(Expr, Poly), (i64, i64)>;

struct Measuring<'a> {
    rivals: &'a [Rivals],
    options: &'a Options,
}

impl Rivals {
    /// Offsets from this stand for the values that are taken to fit in an `int`.
    pub fn narrowed() -> Expr {
        Expr::zero(Type::PTR)
    }

    pub(super) fn all(cells: &Cells, in_order: &[ArrayId]) -> Vec<Self> {
        let (model, mut found) = (cells.model, Vec::new());
        let base = |array: ArrayId| {
            let Root::Base(base, _) = &model[array].root else { return None };
            let mut accesses = model.accesses_to(array);
            accesses
                .all(|it| it.statement == Some(cells.statement) && it.bytes > 1)
                .then(|| base.clone())
        };
        for one in model.array_ids() {
            for other in model.array_ids().take(one.0) {
                let arrays = [one, other];
                if arrays.iter().any(|&it| model.is_written(it))
                    && arrays.iter().any(|&it| model.is_unbounded(it))
                    && !arrays.iter().all(|it| in_order.contains(it))
                    && model.may_overlap(one, other)
                    && let [Some(first), Some(second)] = arrays.map(base)
                    && first != second
                {
                    found.push(Self { arrays, bases: [first, second] });
                }
            }
        }
        found
    }
}

/// The body with a `Touch` for at least the ends of all that it touches of the rivals.
pub(super) fn with_touches(body: &[Stmt], rivals: &[Rivals], options: &Options) -> Block {
    Measuring { rivals, options }.block(body)
}

fn touch(start: Expr, end: Expr) -> Stmt {
    StmtKind::Touch { start, end, access: AccessKind::Read }.into()
}

/// Whether a value can be computed anywhere, where the program does not.
fn is_plain(value: &Expr) -> bool {
    !value.any_expr(|it| {
        matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_) | ExprKind::Call(..))
            || matches!(it.kind, ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..))
            || it.ty.scalar.is_float()
    })
}

fn include(spans: &mut Spans, base: &Expr, offset: Poly, (least, greatest): (i64, i64)) {
    let shift = offset.constant_part();
    let (least, greatest) = (least.saturating_add(shift), greatest.saturating_add(shift));
    let span =
        spans.entry((base.clone(), &offset - &Poly::constant(shift))).or_insert((least, greatest));
    *span = (span.0.min(least), span.1.max(greatest));
}

impl Measuring<'_> {
    fn block(&self, block: &[Stmt]) -> Block {
        let mut touching = Block::new();
        for stmt in block {
            let mut stmt = stmt.clone();
            if let Some(spans) = self.spans(std::slice::from_ref(&stmt)) {
                touching.extend(spans.into_iter().map(|((base, offset), (least, greatest))| {
                    let at =
                        |shift| base.clone().offset((&offset + &Poly::constant(shift)).to_expr());
                    touch(at(least), at(greatest))
                }));
            } else {
                let exactly = |(address, bytes): (&Expr, i64)| {
                    touch(address.clone(), address.clone().offset(Expr::long(bytes)))
                };
                let read = |part: &Expr| self.loaded(part).map(exactly);
                let mut own: Block =
                    stmt.exprs().into_iter().flat_map(|it| before_reads(it, &read)).collect();
                own.extend(self.stored(&stmt).map(exactly));
                stmt.blocks_mut().into_iter().for_each(|inner| *inner = self.block(inner));
                match &mut stmt.kind {
                    StmtKind::Loop(it) => it.head.extend(own),
                    _ => touching.extend(own),
                }
            }
            touching.push(stmt);
        }
        touching
    }

    fn is_measured(&self, address: &Expr) -> bool {
        self.rivals.iter().any(|it| it.bases.contains(Poly::of_address(address).0))
    }

    fn loaded<'e>(&self, part: &'e Expr) -> Option<(&'e Expr, i64)> {
        let [Touch { address, way: Way::Load(ty) }] = own_touches(part)[..] else { return None };
        self.is_measured(address).then_some((address, ty.bytes()))
    }

    fn stored<'e>(&self, stmt: &'e Stmt) -> Option<(&'e Expr, i64)> {
        let StmtKind::Store { address, value } = &stmt.kind else { return None };
        self.is_measured(address).then_some((address, value.ty.bytes()))
    }

    /// What a block may touch, by the values that variables have at its start.
    fn spans(&self, block: &[Stmt]) -> Option<Spans> {
        let mut spans = Spans::new();
        for stmt in block.iter().rev() {
            let assigned = stmt.vars_assigned();
            let lasts =
                |spans: &Spans| spans.keys().all(|it| !assigned.iter().any(|&var| it.1.reads(var)));
            match &stmt.kind {
                StmtKind::Assign(var, value) => {
                    spans = self.at_values(spans, *var, std::slice::from_ref(value))?
                }
                _ => lasts(&spans).then_some(())?,
            }
            let mut own = Spans::new();
            for inner in stmt.blocks() {
                self.spans(inner)?
                    .into_iter()
                    .for_each(|((base, offset), span)| include(&mut own, &base, offset, span));
            }
            if let StmtKind::For(it) = &stmt.kind {
                own.keys().all(|(_, offset)| offset.slope(it.counter).is_some()).then_some(())?;
                own = self.at_values(
                    own,
                    it.counter,
                    &[it.from.clone(), it.to.clone() - Expr::long(1)],
                )?;
            }
            let mut accesses = Vec::from_iter(self.stored(stmt));
            for value in stmt.exprs() {
                value.each_expr(&mut |part| accesses.extend(self.loaded(part)));
            }
            for (address, bytes) in accesses {
                let (base, offset) = Poly::of_address(address);
                self.add(&mut own, base, &offset.to_expr(), (0, bytes))?;
            }
            (!stmt.is_loop() || lasts(&own)).then_some(())?;
            own.into_iter()
                .for_each(|((base, offset), span)| include(&mut spans, &base, offset, span));
        }
        Some(spans)
    }

    fn at_values(&self, spans: Spans, var: VarId, values: &[Expr]) -> Option<Spans> {
        let mut all = Spans::new();
        for ((base, offset), span) in spans {
            for value in values {
                let mut offset = offset.to_expr();
                offset.substitute(var, value);
                self.add(&mut all, &base, &offset, span)?;
            }
        }
        Some(all)
    }

    fn add(&self, spans: &mut Spans, base: &Expr, offset: &Expr, span: (i64, i64)) -> Option<()> {
        is_plain(offset).then_some(())?;
        let offset = self.exact(offset, spans);
        include(spans, base, offset, span);
        Some(())
    }

    /// An integer's value wherever the program computes it, if what it narrows does fit.
    fn exact(&self, value: &Expr, spans: &mut Spans) -> Poly {
        let is_exact = value.ty == Type::I64 || value.ty == Type::I32 && !self.options.signed_wraps;
        match &value.kind {
            ExprKind::Cast(inner) if (inner.ty, value.ty) == (Type::I32, Type::I64) => {
                self.exact(inner, spans)
            }
            ExprKind::Cast(inner) if (inner.ty, value.ty) == (Type::I64, Type::I32) => {
                let wide = self.exact(inner, spans);
                include(spans, &Rivals::narrowed(), wide.clone(), (0, 0));
                wide
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), left, right)
                if is_exact =>
            {
                let [left, right] = [left, right].map(|it| self.exact(it, spans).to_expr());
                Poly::of(&left.binary(*op, right))
            }
            _ => Poly::of(&value.clone().cast(Type::I64)),
        }
    }
}
