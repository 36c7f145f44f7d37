//! The part of a statement that decides where it touches one array.
//!
//! ```text
//! for k in ptr[i]..ptr[i + 1]:      =>    for k in ptr[i]..ptr[i + 1]:
//!   sum += val[k] * x[col[k]]               touch x[col[k]]
//! ```

use super::Access;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Options, Stmt, StmtKind, Type, UnaryOp};
use parac_ir::{VarId, Walk};
use std::collections::BTreeSet;

/// The body with a `Touch` for each of these accesses, and nothing that those do not need.
pub(super) fn slice(body: &[Stmt], accesses: &[&Access]) -> Block {
    Slicer { accesses, is_wanted: &|_| false, needed: BTreeSet::new() }.settle(body)
}

/// The statements that are wanted, with the assignments and the control that lead to them.
pub(crate) fn slice_around(body: &[Stmt], is_wanted: &dyn Fn(&Stmt) -> bool) -> Block {
    Slicer { accesses: &[], is_wanted, needed: BTreeSet::new() }.settle(body)
}

/// What `note` gives for the parts of an expression, under the conditions on which they are
/// evaluated, and inner ones first.
pub fn before_reads(expr: &Expr, note: &dyn Fn(&Expr) -> Option<Stmt>) -> Block {
    let notes = |part: &Expr| before_reads(part, note);
    let (condition, then, otherwise) = match &expr.kind {
        ExprKind::Select { condition, then, otherwise } => {
            (condition, notes(then), notes(otherwise))
        }
        ExprKind::Binary(BinaryOp::And, left, right) => (left, notes(right), Vec::new()),
        ExprKind::Binary(BinaryOp::Or, left, right) => (left, Vec::new(), notes(right)),
        _ => return expr.operands().into_iter().flat_map(notes).chain(note(expr)).collect(),
    };
    let mut block = notes(condition);
    if !(then.is_empty() && otherwise.is_empty()) {
        block.push(Stmt::branch((**condition).clone(), then, otherwise));
    }
    block
}

struct Slicer<'a> {
    accesses: &'a [&'a Access],
    is_wanted: &'a dyn Fn(&Stmt) -> bool,
    needed: BTreeSet<VarId>,
}

impl Slicer<'_> {
    fn settle(mut self, body: &[Stmt]) -> Block {
        loop {
            let kept = self.block(body);
            let needed = kept.vars_read();
            if needed == self.needed {
                return kept;
            }
            self.needed = needed;
        }
    }

    fn block(&self, block: &[Stmt]) -> Block {
        let read = |part: &Expr| match &part.kind {
            ExprKind::Load(address) => self.touch(address),
            _ => super::portions::touches(part, self.accesses),
        };
        let mut kept = Block::new();
        for stmt in block {
            let mut own: Block =
                stmt.exprs().into_iter().flat_map(|it| before_reads(it, &read)).collect();
            let mut copy = stmt.clone();
            copy.blocks_mut().into_iter().for_each(|inner| *inner = self.block(inner));
            match &mut copy.kind {
                StmtKind::Loop(it) => it.head.append(&mut own),
                StmtKind::Store { address, .. } => own.extend(self.touch(address)),
                _ => {}
            }
            let matters = match &copy.kind {
                _ if (self.is_wanted)(stmt) => true,
                StmtKind::Assign(var, _) => self.needed.contains(var),
                StmtKind::Break | StmtKind::Continue => true,
                _ if copy.is_loop() => copy.any_stmt(|it| {
                    matches!(it.kind, StmtKind::Assign(..) | StmtKind::Touch { .. })
                        || (self.is_wanted)(it)
                }),
                _ => copy.blocks().iter().any(|it| !it.is_empty()),
            };
            kept.extend(own.into_iter().chain(matters.then_some(copy)));
        }
        kept
    }

    fn touch(&self, address: &Expr) -> Option<Stmt> {
        let own = self.accesses.iter().filter(|it| it.address == *address);
        let Access { bytes, site, .. } = own.max_by_key(|it| it.bytes)?;
        let (start, end) = (address.clone(), address.clone().offset(Expr::long(*bytes)));
        Some(StmtKind::Touch { start, end, access: site.kind }.into())
    }
}

/// Whether the first and the last iteration of a loop around part of a slice touch its lowest and
/// its highest byte, provided that the counter fits in an `int`.
pub fn ends_suffice(body: &[Stmt], counter: VarId, options: &Options) -> bool {
    body.iter().all(|stmt| match &stmt.kind {
        StmtKind::Touch { start, .. } => is_linear(start, counter, options),
        _ => false,
    })
}

fn is_linear(expr: &Expr, counter: VarId, options: &Options) -> bool {
    let linear = |part: &Expr| is_linear(part, counter, options);
    let product =
        |a: &Expr, b: &Expr| linear(a) && linear(b) && !(a.reads(counter) && b.reads(counter));
    // Wrapping at 64 bits is that of addresses themselves.
    let is_exact = match expr.ty {
        Type::I32 => !options.signed_wraps,
        ty => ty == Type::I64 || ty == Type::U64,
    };
    match &expr.kind {
        _ if !expr.reads(counter) => true,
        ExprKind::Var(_) => true,
        ExprKind::Element { base, index, stride } => linear(base) && product(index, stride),
        _ if !is_exact => false,
        ExprKind::Cast(inner) if expr.ty == Type::I32 => inner.as_var().is_some(),
        ExprKind::Cast(inner) | ExprKind::Unary(UnaryOp::Neg, inner) => linear(inner),
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => linear(a) && linear(b),
        ExprKind::Binary(BinaryOp::Mul, a, b) => product(a, b),
        _ => false,
    }
}
