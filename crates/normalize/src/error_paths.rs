//! Leaves to the guard the branches that the screen has cut off.
//!
//! ```text
//! if i >= n: fail()      =>    if i >= n: assume false      =>    assume !(i >= n)
//! ```
//!
//! If the branch would ever be taken, the original code runs, with none of its loops rewritten.
//! So a branch that does not end the loop, such as a report of progress, is assumed away only
//! where that can lose nothing.

use crate::address::constant_place;
use crate::draft::Draft;
use crate::effects::always_computes;
use crate::variation::Variation;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Obstacle, Span, Stmt, StmtKind, Walk};
use std::collections::BTreeMap;

/// The side of a branch that was cut off.
pub struct Cut {
    pub obstacle: Obstacle,
    /// Whether the loop never goes on after it.
    pub is_final: bool,
}

/// By the span of the branch.
pub type Cuts = BTreeMap<Span, Cut>;

/// What stands for the side that was cut off.
pub fn marker(span: Span) -> Stmt {
    Stmt { span, kind: StmtKind::Assume(Expr::truth(false)) }
}

/// Fails with the obstacle of a branch that no guard can rule out.
pub fn assume_untaken(draft: &mut Draft, cuts: &Cuts) -> Result<(), Obstacle> {
    let variation = Variation::of(&draft.body);
    let guard_may_fault = guard_may_fault(&draft.body, &variation);
    Assuming { cuts, variation, guard_may_fault }.block(&mut draft.body, Nesting::Outer)
}

/// The guard computes the invariants before it tests any assumption, and an error path may be all
/// that keeps the program from one: `if (!p) return; use(p->n)`. The bounds of the outermost loop
/// come before any error.
fn guard_may_fault(body: &[Stmt], variation: &Variation) -> bool {
    let first = body.iter().find(|stmt| stmt.any_stmt(Stmt::is_loop));
    let bounds = first.filter(|it| matches!(it.kind, StmtKind::For(_))).map(Stmt::exprs);
    let is_early = |part: &Expr| bounds.iter().flatten().any(|it| always_computes(it, part));
    body.any_expr(|part| {
        let may_fault = match &part.kind {
            ExprKind::StableLoad(address) => constant_place(address).is_none(),
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
                part.ty.scalar.is_integer() && divisor.as_int().is_none_or(|it| it <= 0)
            }
            _ => false,
        };
        may_fault && variation.is_invariant(part) && !is_early(part)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    Outer,
    Innermost,
}

struct Assuming<'a> {
    cuts: &'a Cuts,
    variation: Variation,
    guard_may_fault: bool,
}

impl Assuming<'_> {
    fn cut_at(&self, stmt: &Stmt) -> Option<&Cut> {
        self.cuts.get(&stmt.span).filter(|_| *stmt == marker(stmt.span))
    }

    /// `around` is the kind of the nearest loop around the block.
    fn block(&self, block: &mut Block, around: Nesting) -> Result<(), Obstacle> {
        for stmt in block {
            if let Some(cut) = self.cut_at(stmt) {
                return Err(cut.obstacle.clone());
            }
            if let StmtKind::If { condition, then, otherwise } = &stmt.kind
                && let ([only], []) = (&then[..], &otherwise[..])
                && let Some(cut) = self.cut_at(only)
                && !self.guard_may_fault
                && self.variation.is_decidable(condition)
                && (cut.is_final
                    || around == Nesting::Innermost && self.variation.is_invariant(condition))
            {
                stmt.kind = StmtKind::Assume(!condition.clone());
            }
            let inside = match stmt.is_loop() {
                true if stmt.blocks().iter().any(|it| it.any_stmt(Stmt::is_loop)) => Nesting::Outer,
                true => Nesting::Innermost,
                false => around,
            };
            stmt.blocks_mut().into_iter().try_for_each(|it| self.block(it, inside))?;
        }
        Ok(())
    }
}
