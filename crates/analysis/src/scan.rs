//! Integer recurrences in which each element is the one before plus something, up to a bound:
//!
//! ```text
//! a[j] = min(bound(j), a[j - 1] + gain(j))        or the same with max, or with no bound
//! ```
//!
//! Alignment tables and running sums have this form, however they are spelled. Such steps compose,
//! so a vector of them can be found by doubling.

use crate::poly::Poly;
use parac_ir::{BinaryOp, Block, Expr, ExprKind, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeMap;

pub struct Scan {
    /// The address that the body stores to.
    pub address: Expr,
    /// Its loads of the element before.
    pub previous: Vec<Expr>,
    /// The statements that come before the store, which only assign, and the value stored.
    pub steps: Block,
    pub value: Expr,
    pub bound: Bound,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    None,
    Above,
    Below,
}

impl Scan {
    pub fn of(body: &[Stmt], counter: VarId) -> Option<Self> {
        let at = body.iter().position(|it| !matches!(it.kind, StmtKind::Assign(..)))?;
        let StmtKind::Store { address, value } = &body[at].kind else { return None };
        let (base, offset) = Poly::of_address(address);
        let bytes = value.ty.bytes();
        (value.ty.scalar.is_integer() && bytes >= 4).then_some(())?;
        (offset.slope(counter)?.as_constant() == Some(bytes) && !base.reads(counter))
            .then_some(())?;
        let before = (base, &offset - &Poly::constant(bytes));
        let mut previous = Vec::new();
        body.each_expr(&mut |it| {
            if matches!(&it.kind, ExprKind::Load(own) if it.ty == value.ty && Poly::of_address(own) == before) {
                previous.push(it.clone());
            }
        });
        let mut flow = Flow { previous: &previous, vars: BTreeMap::new(), ty: value.ty };
        for stmt in &body[..at] {
            let StmtKind::Assign(var, value) = &stmt.kind else { unreachable!("an assignment") };
            let carried = flow.through(value)?;
            flow.vars.insert(*var, carried);
        }
        let bound = flow.through(value)??;
        let calls =
            body[..=at].any_expr(|it| matches!(it.kind, ExprKind::Call(..)) && flow.has(it));
        let (address, value, steps) = (address.clone(), value.clone(), body[..at].to_vec());
        (!calls).then_some(Self { address, previous, steps, value, bound })
    }
}

/// Follows the element before through the body.
struct Flow<'a> {
    previous: &'a [Expr],
    /// None for a variable that does not depend on it.
    vars: BTreeMap<VarId, Option<Bound>>,
    ty: Type,
}

impl Flow<'_> {
    fn has(&self, expr: &Expr) -> bool {
        let holds = |var| self.vars.get(&var).is_some_and(Option::is_some);
        expr.any_expr(|it| self.previous.contains(it) || it.as_var().is_some_and(holds))
    }

    /// Fails if it goes through anything but sums, minima and maxima. No other value of it can
    /// then make the body load or divide anything else.
    fn through(&self, expr: &Expr) -> Option<Option<Bound>> {
        use BinaryOp::{Add, Ge, Gt, Le, Lt, Sub};
        if !self.has(expr) {
            return Some(None);
        }
        (expr.ty.scalar.is_integer() && expr.ty.bytes() >= self.ty.bytes()).then_some(())?;
        match &expr.kind {
            ExprKind::Load(_) if self.previous.contains(expr) => Some(Some(Bound::None)),
            ExprKind::Var(var) => Some(self.vars[var]),
            ExprKind::Cast(inner) => self.through(inner),
            ExprKind::Binary(Add | Sub, a, b) if !self.has(b) => self.through(a),
            ExprKind::Binary(Add, a, b) if !self.has(a) => self.through(b),
            ExprKind::Select { condition, then, otherwise } if !self.has(condition) => {
                match [self.through(then)?, self.through(otherwise)?] {
                    [Some(Bound::None), None] | [None, Some(Bound::None)] => None,
                    [a, b] => both(a, b),
                }
            }
            ExprKind::Select { condition, then, otherwise } => {
                let ExprKind::Binary(op @ (Lt | Le | Gt | Ge), left, right) = &condition.kind
                else {
                    return None;
                };
                let is_straight = (left, right) == (then, otherwise);
                (is_straight || (right, left) == (then, otherwise)).then_some(())?;
                let own =
                    if matches!(op, Lt | Le) == is_straight { Bound::Above } else { Bound::Below };
                both(both(self.through(then)?, self.through(otherwise)?)?, Some(own))
            }
            _ => None,
        }
    }
}

/// Fails if one is bounded above and the other below.
fn both(a: Option<Bound>, b: Option<Bound>) -> Option<Option<Bound>> {
    match (a, b) {
        (None | Some(Bound::None), Some(it)) | (Some(it), None | Some(Bound::None)) => {
            Some(Some(it))
        }
        _ => (a == b).then_some(a),
    }
}
