//! Relates indexes that run through a table side by side, by what the code before the loop gave them.
//!
//! ```text
//! columns = width - 1;  up = 1;  at = width + 1      assume up == 1;  assume at == columns + 2
//! for j:                                       =>    up = 1;  at = columns + 2
//!   for i in 0..columns: t[at++] = t[up++]           for j: ..
//!   at++; up++
//! ```
//!
//! The relations are guesses, which the guard tests.

use crate::draft::Draft;
use parac_analysis::liveness::{Live, live_before};
use parac_analysis::poly::{Poly, nominal};
use parac_ir::{Block, Expr, ExprKind, Function, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeMap;

/// The draft holds one loop of the function.
pub fn relate(draft: &mut Draft, function: &Function) {
    let [source @ Stmt { kind: StmtKind::Loop(outer), .. }] = &draft.body[..] else { return };
    let trip = [&outer.body[..], &outer.step].concat();
    let (inner, own): (Block, Block) =
        trip.iter().cloned().partition(|it| it.any_stmt(Stmt::is_loop));
    let (subscripts, bounds) = subscripts_and_bounds(source);
    let running = &(&inner.vars_assigned() & &own.vars_assigned()) & &subscripts;
    let running = &running & &live_before(&trip, &Live::new());
    if running.is_empty() {
        return;
    }
    let mut values =
        Values { known: BTreeMap::new(), unknowns: function.symbols.vars.len() as u32 };
    values.run_up_to(&function.body, source);
    let (inputs, assigned) = (draft.live_in(), source.vars_assigned());
    let fixed = &(&subscripts | &bounds) - &assigned;
    let mut related = Vec::from_iter(fixed.iter().chain(&running).copied());
    related.retain(|var| inputs.contains(var) && draft.symbols[*var].ty.scalar.is_integer());

    let (mut spellings, mut start) = (BTreeMap::new(), Block::new());
    for var in related {
        let (value, current) = (values.of(var), draft.symbols.read(var));
        let offset = value.constant_part();
        let mut spelled = value.to_expr();
        if spelled.vars_read().iter().all(|it| spellings.contains_key(it)) && value.degree() <= 1 {
            spelled.replace(&mut |part| spellings.get(&part.as_var()?).cloned());
            let spelled = spelled.cast(current.ty);
            start.extend([
                StmtKind::Assume(current.equals(spelled.clone())).into(),
                Stmt::assign(var, spelled),
            ]);
        } else if let Some(unknown) = (&value - &Poly::constant(offset)).to_expr().as_var() {
            let copy = draft.symbols.temporary("start", current.ty);
            start.push(Stmt::assign(copy, current));
            spellings
                .insert(unknown, draft.symbols.read(copy).cast(Type::I64) - Expr::long(offset));
        }
    }
    let span = draft.span;
    draft.body.splice(..0, start.into_iter().map(|it| it.at(span)));
}

fn subscripts_and_bounds(source: &Stmt) -> (Live, Live) {
    let (mut subscripts, mut bounds) = (Live::new(), Live::new());
    source.each_expr(&mut |expr| {
        if let ExprKind::Element { index, .. } = &expr.kind {
            subscripts.extend(index.vars_read());
        }
    });
    source.each_stmt(&mut |stmt| {
        if let StmtKind::Loop(it) = &stmt.kind {
            bounds.extend(it.condition.vars_read());
        }
    });
    (subscripts, bounds)
}

/// Integers in terms of parameters and of made-up variables for what is not followed.
struct Values {
    known: BTreeMap<VarId, Poly>,
    unknowns: u32,
}

impl Values {
    fn of(&self, var: VarId) -> Poly {
        self.known.get(&var).cloned().unwrap_or_else(|| Poly::var(var))
    }

    fn forget(&mut self, vars: Live) {
        for var in vars {
            self.known.insert(var, Poly::var(VarId(self.unknowns)));
            self.unknowns += 1;
        }
    }

    fn run_up_to(&mut self, block: &[Stmt], goal: &Stmt) {
        let holds_goal = |stmt: &Stmt| stmt.is_loop() && stmt.span == goal.span;
        for stmt in block {
            if holds_goal(stmt) {
                return;
            } else if let Some(inner) = stmt.blocks().into_iter().find(|it| it.any_stmt(holds_goal))
            {
                self.forget(if stmt.is_loop() { stmt.vars_assigned() } else { Live::new() });
                return self.run_up_to(inner, goal);
            } else if let StmtKind::Assign(var, value) = &stmt.kind
                && let Some(value) = self.linear(value)
            {
                self.known.insert(*var, value);
            } else {
                self.forget(stmt.vars_assigned());
            }
        }
    }

    fn linear(&self, value: &Expr) -> Option<Poly> {
        value.ty.scalar.is_integer().then_some(())?;
        nominal(value).terms().try_fold(Poly::default(), |sum, (monomial, factor)| {
            let term = match &monomial[..] {
                [] => Poly::constant(1),
                [Expr { kind: ExprKind::Cast(inner), .. }] if inner.ty.scalar.is_integer() => {
                    self.of(inner.as_var()?)
                }
                [atom] => self.of(atom.as_var()?),
                _ => return None,
            };
            Some(&sum + &term.times(factor))
        })
    }
}
