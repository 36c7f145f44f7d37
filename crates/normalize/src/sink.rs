//! Moves an accumulation out of a branch on data, which then only chooses its term.
//!
//! ```text
//! if c:               =>    term = 0
//!   *p = x                  if c:
//!   s = s + x                 *p = x
//!                             term = x
//!                           s = s + term
//! ```

use crate::draft::{Draft, rewrite};
use crate::jumps::holds;
use crate::updates::Update;
use crate::variation::Variation;
use parac_ir::{BinaryOp, Block, Expr, Options, Stmt, StmtKind, VarId, Walk};

/// Tells whether it moved any.
pub fn accumulations(draft: &mut Draft) -> bool {
    let Draft { options, symbols, body, .. } = draft;
    let variation = Variation::of(body);
    let mut changed = false;
    rewrite(body, &mut |mut stmt, out| {
        let mut after = Block::new();
        if let StmtKind::If { condition, .. } = &stmt.kind
            && !variation.is_decidable(condition)
            && !holds(std::slice::from_ref(&stmt), &StmtKind::Break)
        {
            let children = stmt.blocks().into_iter().flatten();
            let others = children.flat_map(|child| {
                let mut mentioned = &child.vars_read() | &child.vars_assigned();
                mentioned.retain(|var| movable(child, options).is_none_or(|it| it.var != *var));
                mentioned
            });
            let pinned = &others.collect() | &condition.vars_read();
            for child in stmt.blocks_mut().into_iter().flatten() {
                let Some(Movable { var, mut update, neutral }) =
                    movable(child, options).filter(|it| !pinned.contains(&it.var))
                else {
                    continue;
                };
                let term = symbols.temporary("term", neutral.ty);
                out.push(Stmt::assign(term, neutral).at(child.span));
                let value = std::mem::replace(update.term_mut(), symbols.read(term));
                child.kind = StmtKind::Assign(term, value);
                after.push(Stmt::assign(var, update.applied_to(symbols.read(var))).at(child.span));
                changed = true;
            }
        }
        out.push(stmt);
        out.append(&mut after);
    });
    changed
}

struct Movable {
    var: VarId,
    update: Update,
    /// The term with which the update changes nothing.
    neutral: Expr,
}

fn movable(stmt: &Stmt, options: &Options) -> Option<Movable> {
    let StmtKind::Assign(var, value) = &stmt.kind else { return None };
    let [update] = Update::chain(value, *var, options)?.try_into().ok()?;
    let is_float = value.ty.scalar.is_float();
    let neutral = match &update {
        Update::Arithmetic(BinaryOp::Mul, _) => Expr::int(value.ty, 1),
        Update::Arithmetic(BinaryOp::BitAnd, _) => Expr::int(value.ty, -1),
        Update::Arithmetic(..) => Expr::zero(value.ty),
        Update::Take(contest) if !(is_float && options.exact_float_flags) => contest.loser(),
        Update::Keep(contest) if !is_float => contest.reversed().loser(),
        Update::Take(_) | Update::Keep(_) => return None,
    };
    Some(Movable { var: *var, update, neutral })
}
