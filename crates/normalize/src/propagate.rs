//! Substitutes copies, constants, and the integers and pointers that depend only on counters and
//! invariants.
//!
//! ```text
//! row = a[i * n : 8]      =>    row = a[i * n : 8]
//! *row[j : 8] = 0.0             *a[i * n : 8][j : 8] = 0.0
//! ```

use crate::draft::Draft;
use crate::effects::size;
use crate::ranges::Ranges;
use crate::simplify::simplify;
use crate::variation::Variation;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Stmt, StmtKind, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The most nodes in a value that is substituted.
const LARGEST_VALUE: usize = 96;

pub fn values(draft: &mut Draft) {
    let variation = Variation::of(&draft.body);
    let mut pass = Propagation { variation, ranges: &draft.ranges, entered: Vec::new() };
    pass.block(&mut draft.body, &mut Known::new());
}

type Known = BTreeMap<VarId, Rc<Expr>>;

fn forget(known: &mut Known, assigned: &BTreeSet<VarId>) {
    known.retain(|var, value| {
        !assigned.contains(var) && value.as_var().is_none_or(|copied| !assigned.contains(&copied))
    });
}

struct Propagation<'a> {
    variation: Variation,
    ranges: &'a Ranges,
    /// The bounds of the `For`s around the current statement. Each pair is in order.
    entered: Vec<(Expr, Expr)>,
}

impl Propagation<'_> {
    fn block(&mut self, block: &mut Block, known: &mut Known) {
        for stmt in std::mem::take(block) {
            self.stmt(stmt, known, block);
        }
    }

    fn stmt(&mut self, mut stmt: Stmt, known: &mut Known, out: &mut Block) {
        if stmt.is_loop() {
            forget(known, &stmt.vars_assigned());
        }
        if let StmtKind::Loop(it) = &mut stmt.kind {
            let mut inside = known.clone();
            self.block(&mut it.head, &mut inside);
            self.expr(&mut it.condition, &inside);
            self.block(&mut it.body, &mut inside);
            self.block(&mut it.step, &mut inside);
            return out.push(stmt);
        }
        stmt.exprs_mut().into_iter().for_each(|expr| self.expr(expr, known));
        match &mut stmt.kind {
            StmtKind::Assign(var, value) if value.as_var() == Some(*var) => return,
            StmtKind::Assign(var, value) => {
                forget(known, &BTreeSet::from([*var]));
                if value.is_leaf() || self.is_worth_substituting(value) {
                    known.insert(*var, value.clone().into());
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                if let Some(truth) = condition.as_int() {
                    let taken = if truth == 0 { otherwise } else { then };
                    self.block(taken, known);
                    return out.append(taken);
                }
                let mut if_true = known.clone();
                self.block(then, &mut if_true);
                self.block(otherwise, known);
                *known = self.merge(condition, if_true, known);
            }
            StmtKind::For(it) => {
                self.entered.push((it.from.clone(), it.to.clone()));
                self.block(&mut it.body, &mut known.clone());
                self.entered.pop();
            }
            _ => {}
        }
        out.push(stmt);
    }

    fn is_worth_substituting(&self, value: &Expr) -> bool {
        !value.ty.scalar.is_float()
            && size(value) <= LARGEST_VALUE
            && self.variation.is_settled(value)
    }

    fn merge(&self, condition: &Expr, if_true: Known, if_false: &Known) -> Known {
        let merged = if_true.into_iter().filter_map(|(var, a)| {
            let b = if_false.get(&var)?;
            if a == *b {
                return Some((var, a));
            }
            let choice = condition.clone().select((*a).clone(), (**b).clone());
            self.is_worth_substituting(&choice).then(|| (var, choice.into()))
        });
        merged.collect()
    }

    fn expr(&self, expr: &mut Expr, known: &Known) {
        expr.replace(&mut |part| Some((**known.get(&part.as_var()?)?).clone()));
        simplify(expr, self.ranges);
        expr.replace(&mut |part| match &part.kind {
            ExprKind::Binary(BinaryOp::Max, a, b) => {
                let entered = self.entered.iter().any(|(from, to)| (from, to) == (a, b));
                entered.then(|| (**b).clone())
            }
            _ => None,
        });
    }
}
