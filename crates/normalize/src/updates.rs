//! Writes each step of an accumulation as `v = v op e`, or as a choice between `v` and `e`.
//!
//! ```text
//! s.1 = a + s + b      =>    s = s + a
//! *p = 0                     s = s + b
//! s = s.1 - c                *p = 0
//!                            s = s - c
//! ```
//!
//! The operations keep their order, so no overflow appears that the source did not have.

use crate::contest::Contest;
use crate::draft::{Draft, each_stmt_mut, rewrite};
use crate::effects::may_set_errno;
use crate::recurrence::wraps;
use parac_analysis::liveness::{Live, each_live_after};
use parac_ir::{BinaryOp, Expr, ExprKind, Options, Origin, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeSet;

pub enum Update {
    /// On integers, with the variable on the left.
    Arithmetic(BinaryOp, Expr),
    /// The candidate is taken if the contest holds.
    Take(Contest),
    /// The candidate is taken unless it holds, which differs for a NaN.
    Keep(Contest),
}

impl Update {
    /// The updates that lead from a variable to the value, in order.
    pub fn chain(value: &Expr, var: VarId, options: &Options) -> Option<Vec<Self>> {
        match &value.kind {
            ExprKind::Select { condition, then, otherwise } => {
                Some(vec![match (then.as_var() == Some(var), otherwise.as_var() == Some(var)) {
                    (false, true) => Self::Take(Contest::of(condition, then, var)?),
                    (true, false) => Self::Keep(Contest::of(condition, otherwise, var)?),
                    _ => return None,
                }])
            }
            _ => arithmetic(value, &Expr::var(var, value.ty), options).filter(|it| !it.is_empty()),
        }
    }

    pub fn applied_to(&self, current: Expr) -> Expr {
        match self {
            Self::Arithmetic(op, term) => current.binary(*op, term.clone()),
            Self::Take(contest) => contest.winner(),
            Self::Keep(contest) => contest.holds().select(current, contest.candidate.clone()),
        }
    }

    pub fn term_mut(&mut self) -> &mut Expr {
        match self {
            Self::Arithmetic(_, term) => term,
            Self::Take(contest) | Self::Keep(contest) => &mut contest.candidate,
        }
    }
}

fn arithmetic(value: &Expr, start: &Expr, options: &Options) -> Option<Vec<Update>> {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Mul, Sub};
    let (ty, var) = (start.ty, start.as_var()?);
    let keeps_bits = value.ty.scalar.is_integer() && value.ty.bytes() >= ty.bytes();
    (keeps_bits && ty.bytes() >= Type::I32.bytes()).then_some(())?;
    let (op, left, right) = match &value.kind {
        _ if value == start => return Some(Vec::new()),
        ExprKind::Cast(operand) => return arithmetic(operand, start, options),
        ExprKind::Binary(op @ (Add | Sub | Mul | BitAnd | BitOr | BitXor), a, b) => (*op, a, b),
        _ => return None,
    };
    let (rest, term) = if op != Sub && right.reads(var) { (right, left) } else { (left, right) };
    let may_overflow = matches!(op, Add | Sub | Mul) && !wraps(ty.scalar, options);
    (!term.reads(var) && (value.ty == ty || !may_overflow)).then_some(())?;
    let mut chain = arithmetic(rest, start, options)?;
    chain.push(Update::Arithmetic(op, (**term).clone().cast(ty)));
    Some(chain)
}

pub fn spell_out(draft: &mut Draft) {
    rejoin_chains(draft);
    let Draft { options, symbols, body, .. } = draft;
    rewrite(body, &mut |stmt, out| {
        if let StmtKind::Assign(var, value) = &stmt.kind
            && let Some(mut chain) = Update::chain(value, *var, options)
            && chain.iter_mut().map(Update::term_mut).filter(|it| may_set_errno(it)).count() <= 1
        {
            let values = chain.iter().map(|update| update.applied_to(symbols.read(*var)));
            return out.extend(values.map(|value| Stmt::assign(*var, value).at(stmt.span)));
        }
        out.push(stmt);
    });
}

/// Gives one name to the variables that an accumulation passes through on its way round a loop.
fn rejoin_chains(draft: &mut Draft) {
    let mut links = cyclic_links(draft);
    while let Some((from, to)) = links.pop() {
        let is_inner = |var: VarId| draft.symbols[var].origin == Origin::Temporary;
        let (kept, dropped) = if is_inner(to) { (from, to) } else { (to, from) };
        if kept == dropped || !is_inner(dropped) || interfere(draft, [kept, dropped]) {
            continue;
        }
        let rename = |var: &mut VarId| *var = if *var == dropped { kept } else { *var };
        draft.body.substitute(dropped, &draft.symbols.read(kept));
        each_stmt_mut(&mut draft.body, &mut |stmt| {
            if let StmtKind::Assign(var, _) = &mut stmt.kind {
                rename(var);
            }
        });
        links.iter_mut().flat_map(|(from, to)| [from, to]).for_each(rename);
    }
}

/// The pairs in which the second is an update of the first, and leads back to it.
fn cyclic_links(draft: &Draft) -> Vec<(VarId, VarId)> {
    let mut links = BTreeSet::new();
    draft.body.each_stmt(&mut |stmt| {
        if let StmtKind::Assign(to, value) = &stmt.kind {
            let sources = value.vars_read().into_iter();
            let updated =
                sources.filter(|from| Update::chain(value, *from, draft.options).is_some());
            links.extend(updated.map(|from| (from, *to)));
        }
    });
    let leads_back = |&(from, to): &(VarId, VarId)| {
        let (mut seen, mut open) = (Live::new(), vec![to]);
        while let Some(var) = open.pop() {
            let onward = links.range((var, VarId(0))..=(var, VarId(u32::MAX))).map(|link| link.1);
            open.extend(onward.filter(|next| seen.insert(*next)));
        }
        seen.contains(&from)
    };
    links.iter().copied().filter(leads_back).collect()
}

/// Whether one is assigned while the other's value is needed.
fn interfere(draft: &Draft, [a, b]: [VarId; 2]) -> bool {
    let mut found = false;
    each_live_after(&draft.body, &draft.live_out, &mut |stmt, live| {
        found |= matches!(stmt.kind, StmtKind::Assign(var, _)
            if var == a && live.contains(&b) || var == b && live.contains(&a));
    });
    found
}
