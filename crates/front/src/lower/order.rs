//! Operands whose order C leaves open. Turning part of one into statements picks an order, which
//! may differ from the back end's. That is allowed only where no call could tell.

use super::Lowering;
use super::value::Value;
use crate::ctype::{Lowered, Unmodelled};
use crate::syntax::Node;
use parac_ir::{Block, Callee, Expr, ExprKind, Stmt, StmtKind, Storage, Walk, writes_nothing};

pub const OPEN_ORDER: Unmodelled =
    Unmodelled("a call whose order in its expression is unspecified");

pub struct Operand<'e> {
    pub before: Block,
    /// What is left to evaluate after those statements.
    pub rest: &'e Expr,
}

/// How some code uses the memory that other code can see.
#[derive(Clone, Copy, Default)]
struct Uses {
    loads: bool,
    stores: bool,
    calls: bool,
    writing_calls: bool,
}

impl Uses {
    fn and(self, other: Self) -> Self {
        Self {
            loads: self.loads || other.loads,
            stores: self.stores || other.stores,
            calls: self.calls || other.calls,
            writing_calls: self.writing_calls || other.writing_calls,
        }
    }

    /// A store that met an unsequenced load or store would be undefined, so only calls matter.
    fn conflicts_with(self, other: Self) -> bool {
        let disturbs = |a: Self, b: Self| {
            (a.writing_calls && (b.loads || b.stores || b.calls)) || (a.stores && b.calls)
        };
        disturbs(self, other) || disturbs(other, self)
    }
}

pub fn has_call(expr: &Expr) -> bool {
    expr.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))
}

pub fn touches_memory(expr: &Expr) -> bool {
    expr.any_expr(|it| matches!(it.kind, ExprKind::Call(..) | ExprKind::Load(_)))
}

fn base(address: &Expr) -> &Expr {
    match &address.kind {
        ExprKind::Element { base: inner, .. } => base(inner),
        _ => address,
    }
}

impl<'t> Lowering<'_, 't> {
    pub(super) fn operand_pair(
        &mut self,
        left: &Node<'t>,
        right: &Node<'t>,
    ) -> Lowered<[Value<'t>; 2]> {
        let (before_left, left) = self.apart(|it| it.value(left));
        let left = left?;
        let (before_right, right) = self.apart(|it| it.value(right));
        let right = right?;
        self.emit_unsequenced(vec![
            Operand { before: before_left, rest: &left.expr },
            Operand { before: before_right, rest: &right.expr },
        ])?;
        Ok([left, right])
    }

    /// Emits the statements of all operands, unless the order could matter.
    pub(super) fn emit_unsequenced(&mut self, operands: Vec<Operand>) -> Lowered<()> {
        if operands.iter().all(|it| it.before.is_empty()) {
            return Ok(());
        }
        let (mut all_early, mut all) = (Uses::default(), Uses::default());
        for Operand { before, rest } in operands {
            let early = self.uses(&before[..]);
            let whole = early.and(self.uses(rest));
            if early.conflicts_with(all) || whole.conflicts_with(all_early) {
                return Err(OPEN_ORDER);
            }
            (all_early, all) = (all_early.and(early), all.and(whole));
            self.block.extend(before);
        }
        Ok(())
    }

    /// Fails unless the two may be evaluated in either order.
    pub(super) fn require_independent(&self, one: &Expr, other: &Expr) -> Lowered<()> {
        if self.uses(one).conflicts_with(self.uses(other)) { Err(OPEN_ORDER) } else { Ok(()) }
    }

    pub(super) fn has_writing_call(&self, expr: &Expr) -> bool {
        self.uses(expr).writing_calls
    }

    fn uses(&self, code: &(impl Walk + ?Sized)) -> Uses {
        let is_shared = |address: &Expr| !matches!(base(address).kind, ExprKind::Address(it) if self.scratch.contains(&it));
        let mut uses = Uses::default();
        code.each_expr(&mut |expr| match &expr.kind {
            ExprKind::Load(address) => uses.loads |= is_shared(address),
            ExprKind::Call(Callee::Function(name), _) => {
                uses.calls = true;
                let only_reads = writes_nothing(name) && !self.file.user_defines(name);
                uses.writing_calls |= !only_reads && !self.progress.pure.contains(name);
            }
            ExprKind::Call(Callee::Transfer(_), _) => {
                (uses.calls, uses.writing_calls) = (true, true)
            }
            _ => {}
        });
        code.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Store { address, .. } => uses.stores |= is_shared(address),
            StmtKind::Opaque(_) => (uses.calls, uses.writing_calls) = (true, true),
            _ => {}
        });
        uses
    }

    /// Whether the lowered function writes nothing but its own objects and its result.
    pub(super) fn writes_only_its_own(&self) -> bool {
        let is_own = |address: &Expr| match base(address).kind {
            ExprKind::Address(it) => matches!(self.symbols[it].storage, Storage::Automatic { .. }),
            ExprKind::Var(var) => self.result_address == Some(var),
            _ => false,
        };
        let stores_outside =
            |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Store { address, .. } if !is_own(address));
        !self.uses(&self.block[..]).writing_calls && !self.block.any_stmt(stores_outside)
    }
}
