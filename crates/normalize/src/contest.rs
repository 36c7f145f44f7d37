//! Recognizes the comparison of a candidate with the best so far.

use crate::draft::{Draft, each_stmt_mut};
use crate::ranges::Range;
use parac_ir::{BinaryOp, Expr, ExprKind, Scalar, Stmt, StmtKind, VarId, Walk};

/// `candidate op best`, where the candidate does not read `best`.
#[derive(Clone)]
pub struct Contest {
    pub candidate: Expr,
    pub op: BinaryOp,
    pub best: VarId,
}

impl Contest {
    /// Reads a condition as an ordering of these two, either way round.
    pub fn of(condition: &Expr, candidate: &Expr, best: VarId) -> Option<Self> {
        let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
        let mirrored = mirror(*op)?;
        let is_number = candidate.ty.scalar.is_float() || candidate.ty.scalar.is_integer();
        (is_number && !candidate.reads(best)).then_some(())?;
        let holder = Expr::var(best, candidate.ty);
        let op = match () {
            () if stands_for(left, candidate) && stands_for(right, &holder) => *op,
            () if stands_for(left, &holder) && stands_for(right, candidate) => mirrored,
            () => return None,
        };
        Some(Self { candidate: candidate.clone(), op, best })
    }

    /// The contest whose winner a branch with no other side assigns.
    pub fn of_branch(condition: &Expr, then: &[Stmt]) -> Option<Self> {
        then.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Assign(var, value) => Self::of(condition, value, *var),
            _ => None,
        })
    }

    /// The contest for the other extreme.
    pub fn reversed(&self) -> Self {
        Self { op: mirror(self.op).expect("an ordering"), ..self.clone() }
    }

    pub fn holder(&self) -> Expr {
        Expr::var(self.best, self.candidate.ty)
    }

    pub fn holds(&self) -> Expr {
        self.candidate.clone().binary(self.op, self.holder())
    }

    /// The best so far, with the candidate counted.
    pub fn winner(&self) -> Expr {
        self.holds().select(self.candidate.clone(), self.holder())
    }

    /// A candidate that never changes the winner.
    pub fn loser(&self) -> Expr {
        let (ty, seeks_greatest) =
            (self.candidate.ty, matches!(self.op, BinaryOp::Gt | BinaryOp::Ge));
        if ty.scalar.is_float() {
            return Expr::float(ty, if seeks_greatest { f64::NEG_INFINITY } else { f64::INFINITY });
        }
        let (least, greatest) = ty.scalar.range();
        Expr::int(ty, if seeks_greatest { least } else { greatest } as i64)
    }
}

fn mirror(op: BinaryOp) -> Option<BinaryOp> {
    use BinaryOp::{Ge, Gt, Le, Lt};
    [(Lt, Gt), (Le, Ge), (Gt, Lt), (Ge, Le)].into_iter().find(|it| it.0 == op).map(|it| it.1)
}

/// Whether an operand is the value, or the value widened with no change.
fn stands_for(operand: &Expr, value: &Expr) -> bool {
    let (from, to) = (value.ty.scalar, operand.ty.scalar);
    let widens = (from, to) == (Scalar::F32, Scalar::F64)
        || from.is_integer() && to.is_integer() && Range::of(from).lies_in(Range::of(to));
    operand == value || widens && matches!(&operand.kind, ExprKind::Cast(it) if **it == *value)
}

/// Makes `if valid && x > best` two branches, so that the contest has its own.
pub fn isolate(draft: &mut Draft) {
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        if let StmtKind::If { condition, then, otherwise } = &mut stmt.kind
            && let ExprKind::Binary(BinaryOp::And, first, last) = &condition.kind
            && otherwise.is_empty()
            && Contest::of_branch(last, then).is_some()
        {
            *then = vec![Stmt::when((**last).clone(), std::mem::take(then)).at(stmt.span)];
            *condition = (**first).clone();
        }
    });
}
