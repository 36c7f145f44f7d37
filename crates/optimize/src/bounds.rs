//! The ranges of things, as expressions.

use crate::lowering::{Lowering, Scope};
use parac_analysis::band::Row;
use parac_analysis::model::StmtId;
use parac_ir::{BinaryOp, Expr, VarId};
use parac_isl::{Dim, Enclosure, Set, Term};

/// The values that one unknown of a set takes.
pub struct Range {
    /// Whether it takes any. If not, the bounds mean nothing.
    pub inhabited: Expr,
    pub least: Expr,
    pub greatest: Expr,
}

impl Range {
    /// Over all the values of the `hidden` unknowns.
    pub fn of(set: &Set, dim: Dim, hidden: impl Fn(Dim) -> bool) -> Self {
        let values = set.exists(|it| it != dim && hidden(it)).simplified();
        if values.is_empty() {
            return Self {
                inhabited: Expr::truth(false),
                least: Expr::long(0),
                greatest: Expr::long(-1),
            };
        }
        let (least, greatest) = values.extremes(dim);
        let inhabited = values.exists(|it| it == dim).to_expr();
        Self { inhabited, least: least.to_expr(), greatest: greatest.to_expr() }
    }

    pub fn of_counter(set: &Set, counter: VarId, hidden: &[VarId]) -> Self {
        Self::of(
            set,
            Dim::Var(counter),
            |dim| matches!(dim, Dim::Var(var) if hidden.contains(&var)),
        )
    }

    pub fn of_subscript(footprint: &Set, at: usize, first_hidden: usize) -> Self {
        let hidden = |dim| matches!(dim, Dim::Free(other) if other as usize >= first_hidden);
        Self::of(footprint, Dim::Free(at as u32), hidden)
    }

    pub fn end(&self) -> Expr {
        self.greatest.clone() + Expr::long(1)
    }

    /// From and to, which are equal if there is no value.
    pub fn half_open(&self) -> (Expr, Expr) {
        let or_zero = |bound: Expr| match bound.as_int() {
            Some(0) => bound,
            _ => self.inhabited.clone().select(bound, Expr::long(0)),
        };
        (or_zero(self.least.clone()), or_zero(self.end()))
    }

    pub fn extent(&self) -> Expr {
        self.inhabited.clone().select(self.end() - self.least.clone(), Expr::long(0))
    }
}

impl Lowering<'_> {
    /// A half-open range that holds a row's values over some statements, and lies in the tile.
    pub fn row_range(&self, row: &Row, statements: &[StmtId], scope: &Scope) -> (Expr, Expr) {
        let value = Dim::Free(0);
        let of = |&id: &StmtId| {
            self.model[id]
                .nest
                .hide(&scope.domains[id.0].and(&Term::dim(value).equals(&row.term(id))))
        };
        let all: Set = statements.iter().map(of).collect();
        let parts = all.enclosures(value);
        let far = Expr::long(BinaryOp::SATURATED);
        let inhabited = |it: &Enclosure| match parts.len() {
            1 => it.possible.clone(),
            _ => it.possible.clone().and(it.least.clone().at_most(it.greatest.clone())),
        };
        let froms = parts.iter().map(|it| inhabited(it).select(it.least.clone(), far.clone()));
        let tos = parts
            .iter()
            .map(|it| inhabited(it).select(it.greatest.clone() + Expr::long(1), -far.clone()));
        (
            froms.reduce(Expr::least).unwrap_or(far.clone()),
            tos.reduce(Expr::greatest).unwrap_or(-far.clone()),
        )
    }
}
