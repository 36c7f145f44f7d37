//! Frees the trips of a loop from a variable that they share only because its last value is wanted.
//!
//! ```text
//! for i:                     =>    for i:
//!   while ..:                        set = 0; own = 0
//!     rate = ..; use(rate)           while ..:
//!                                      own = ..; set = 1; use(own)
//!                                    rate = set ? own : rate
//! ```
//!
//! The last line is a small serial part. It needs no test where each trip surely assigns the variable.

use crate::draft::{Draft, namesake, rewrite};
use crate::jumps::holds;
use crate::variation::Variation;
use parac_analysis::liveness::{Live, live_before};
use parac_ir::{Expr, Stmt, StmtKind, Type, VarId, Walk};

pub fn gather(draft: &mut Draft) {
    let variation = Variation::of(&draft.body);
    let Draft { symbols, body, live_out, .. } = draft;
    for at in 0..body.len() {
        let wanted = live_before(&body[at + 1..], live_out);
        let span = body[at].span;
        let StmtKind::For(it) = &mut body[at].kind else { continue };
        if holds(&it.body, &StmtKind::Break) {
            continue;
        }
        let carried = live_before(&it.body, &Live::new());
        for var in &(&wanted & &it.body.vars_assigned()) - &carried {
            let is_constant = |it: &Stmt| !matches!(&it.kind, StmtKind::Assign(to, value) if *to == var && !variation.is_invariant(value));
            if !is_in_doubt(&it.body, var, &variation) || !it.body.any_stmt(|it| !is_constant(it)) {
                continue;
            }
            let may_skip = live_before(&it.body, &Live::from([var])).contains(&var);
            let (own, set) = (namesake(symbols, var), symbols.temporary("set", Type::I32));
            let flag = |value| Stmt::assign(set, Expr::int(Type::I32, value));
            it.body.substitute(var, &symbols.read(own));
            rewrite(&mut it.body, &mut |mut stmt, out| {
                if let StmtKind::Assign(to, _) = &mut stmt.kind
                    && *to == var
                {
                    *to = own;
                    out.extend(may_skip.then(|| flag(1).at(stmt.span)));
                }
                out.push(stmt);
            });
            let mut last = symbols.read(own);
            if may_skip {
                let start = [flag(0), Stmt::assign(own, Expr::zero(last.ty))];
                it.body.splice(..0, start.map(|it| it.at(span)));
                last = symbols.read(set).cast(Type::BOOL).select(last, symbols.read(var));
            }
            it.body.push(Stmt::assign(var, last).at(span));
        }
    }
}

/// Whether the data decides if some assignment to the variable runs.
fn is_in_doubt(block: &[Stmt], var: VarId, variation: &Variation) -> bool {
    block.any_stmt(|stmt| {
        let is_foreseen = match &stmt.kind {
            StmtKind::If { condition, .. } => variation.is_decidable(condition),
            StmtKind::For(it) => {
                variation.is_affine(&it.from)
                    && variation.is_affine(&it.to)
                    && !holds(&it.body, &StmtKind::Break)
            }
            _ => !stmt.is_loop(),
        };
        !is_foreseen && stmt.vars_assigned().contains(&var)
    })
}
