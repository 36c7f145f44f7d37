//! Leaves to the guard the branches that the screen has cut off.
//!
//! ```text
//! if i >= n: fail()      =>    if i >= n: assume false      =>    assume !(i >= n)
//! ```
//!
//! If the branch would ever be taken, the original code runs, with none of its loops rewritten.
//! So a branch that does not end the loop, such as a report of progress, is assumed away only
//! where that can lose nothing.

use crate::draft::Draft;
use crate::variation::Variation;
use parac_ir::{Block, Expr, ExprKind, Obstacle, Span, Stmt, StmtKind, Walk};
use std::collections::BTreeMap;

/// The side of a branch that was cut off.
pub struct Cut {
    pub obstacle: Obstacle,
    /// Whether the loop never goes on after it.
    pub is_final: bool,
    /// Whether it writes to the standard error stream.
    pub complains: bool,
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
    Assuming { cuts, variation }.block(&mut draft.body, Nesting::Outer)
}

#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    Outer,
    Innermost,
}

struct Assuming<'a> {
    cuts: &'a Cuts,
    variation: Variation,
}

impl Assuming<'_> {
    fn cut_at(&self, stmt: &Stmt) -> Option<&Cut> {
        self.cuts.get(&stmt.span).filter(|_| *stmt == marker(stmt.span))
    }

    fn can_assume(&self, condition: &Expr, cut: &Cut, around: Nesting) -> bool {
        // A call that never returns is an error, whereas a quiet `return` may be how a search ends.
        let is_error =
            cut.is_final && (cut.complains || !matches!(cut.obstacle, Obstacle::EarlyExit { .. }));
        let loses_nothing = around == Nesting::Innermost && self.variation.is_invariant(condition);
        is_error || self.variation.is_decidable(condition) && (cut.is_final || loses_nothing)
    }

    /// Whether a test is of a size that bounds a later loop. Going on past it could take very long.
    fn limits_work(&self, condition: &Expr, later: &[Stmt]) -> bool {
        let mut tested = condition.clone();
        tested.replace(&mut |it| {
            matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_))
                .then(|| Expr::zero(it.ty))
        });
        let mut sizes = tested.vars_read();
        sizes.retain(|&it| self.variation.is_invariant(&Expr::index(it)));
        later.any_stmt(
            |it| matches!(&it.kind, StmtKind::For(it) if !it.to.vars_read().is_disjoint(&sizes)),
        )
    }

    /// `around` is the kind of the nearest loop around the block.
    fn block(&self, block: &mut Block, around: Nesting) -> Result<(), Obstacle> {
        for at in 0..block.len() {
            let [stmt, later @ ..] = &mut block[at..] else { break };
            if let Some(cut) = self.cut_at(stmt) {
                return Err(cut.obstacle.clone());
            }
            if let StmtKind::If { condition, then, otherwise } = &stmt.kind
                && let ([only], []) = (&then[..], &otherwise[..])
                && let Some(cut) = self.cut_at(only)
                && self.can_assume(condition, cut, around)
                && (self.variation.is_decidable(condition) || !self.limits_work(condition, later))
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
