//! Makes a counted loop of the quiet rounds of a time loop: those that neither end it nor print.
//!
//! ```text
//! for t = 0; t < n; t++:           for q in 0..rounds:       `rounds` stops short of the next
//!   change = sweep()         =>      change = sweep()        t that is n - 1 or a multiple of 100
//!   if t % 100 == 0: print           assume change >= 1e-6
//!   if change < 1e-6: break          t++
//! ```
//!
//! The stretch starts and ends at the top of the body, where the source's loop goes on.

use crate::draft::{Draft, counting};
use crate::effects::always_computes;
use crate::error_paths::marker;
use crate::jumps::holds;
use crate::variation::Variation;
use parac_ir::{Block, Expr, ExprKind, Loop, Origin, Span, Stmt, StmtKind, Stretch};
use parac_ir::{Symbols, Type, Var, VarId, Walk};

/// The rounds as a loop of the source's kind. None if the body jumps in a way that it cannot follow.
pub fn of(source: &Loop, span: Span, symbols: &mut Symbols) -> Option<(Stretch, Block)> {
    let leave = Stmt::when(!source.condition.clone(), vec![Stmt::from(StmtKind::Break).at(span)]);
    let mut body = [&source.body[..], &source.step, &source.head, &[leave.at(span)]].concat();
    let jumps = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Opaque(opaque) => opaque.jumps,
        kind => *kind == StmtKind::Goto,
    };
    (!holds(&body, &StmtKind::Continue) && !body.any_stmt(jumps)).then_some(())?;
    assume_no_break(&mut body)?;

    let rounds = given(symbols, Stretch::CALM, Type::I64);
    let round = symbols.temporary("round", Type::I64);
    let counted = counting(Expr::index(round), Expr::index(rounds), body, span);
    let stretch = Stretch { around: span, rounds, foresight: Block::new(), patience: 0 };
    Some((stretch, [vec![counted], resets(&source.body)].concat()))
}

/// The constants that a round first of all stores in named objects, as in `error = 0`. The stretch
/// may end by storing them too, and then need not find what its last round left there.
fn resets(body: &[Stmt]) -> Block {
    let is_constant = |it: &Expr| matches!(it.kind, ExprKind::Int(_) | ExprKind::Float(_));
    let is_reset = |stmt: &&Stmt| match &stmt.kind {
        StmtKind::Store { address, value } => {
            matches!(address.kind, ExprKind::Address(_)) && is_constant(value)
        }
        StmtKind::Assign(_, value) => is_constant(value),
        _ => false,
    };
    body.iter().take_while(is_reset).filter(|it| it.defines().is_empty()).cloned().collect()
}

/// An input that the stretch's own first statements set.
fn given(symbols: &mut Symbols, first_value: &str, ty: Type) -> VarId {
    symbols.add_var(Var { name: "rounds".into(), ty, origin: Origin::Extent(first_value.into()) })
}

/// None if every round leaves.
fn assume_no_break(block: &mut Block) -> Option<()> {
    for mut stmt in std::mem::take(block) {
        let span = stmt.span;
        match &mut stmt.kind {
            StmtKind::Break => return None,
            StmtKind::If { condition, then, otherwise } => {
                let (stays, side) = match (assume_no_break(then), assume_no_break(otherwise)) {
                    (None, None) => return None,
                    (None, Some(())) => (!condition.clone(), otherwise),
                    (Some(()), None) => (condition.clone(), then),
                    (Some(()), Some(())) => {
                        block.push(stmt);
                        continue;
                    }
                };
                block.push(Stmt { span, kind: StmtKind::Assume(stays) });
                block.append(side);
            }
            _ => block.push(stmt),
        }
    }
    Some(())
}

/// Takes out of the counted loop the events that its counter foretells, and assumes away the rest.
pub fn foresee(draft: &mut Draft) {
    let variation = Variation::of(&draft.body);
    let Draft { stretch: Some(stretch), body, symbols, .. } = draft else { return };
    let rounds = stretch.rounds;
    let Some(it) = body.iter_mut().find_map(|stmt| match &mut stmt.kind {
        StmtKind::For(it) if it.to.reads(rounds) => Some(it),
        _ => None,
    }) else {
        return;
    };
    let mut quiet = Vec::new();
    let mut foresight = Foresight { variation, symbols, out: &mut stretch.foresight };
    foresight.block(&mut it.body, Some(Expr::truth(true)), &mut quiet);
    if !quiet.is_empty() {
        let round = symbols.temporary("round", Type::I64);
        let mut quiet = quiet.into_iter().fold(Expr::truth(true), Expr::and);
        quiet.substitute(it.counter, &Expr::index(round));
        let stop = vec![Stmt::assign(rounds, Expr::index(round)), StmtKind::Break.into()];
        let look = vec![Stmt::when(!quiet, stop)];
        stretch.foresight.push(Stmt::counted(round, Expr::long(0), Expr::index(rounds), 1, look));
    }
}

struct Foresight<'a> {
    variation: Variation,
    symbols: &'a mut Symbols,
    out: &'a mut Block,
}

impl Foresight<'_> {
    /// `reached` is the condition under which a round runs the block, if it can be foreseen.
    fn block(&mut self, block: &mut Block, reached: Option<Expr>, quiet: &mut Vec<Expr>) {
        for mut stmt in std::mem::take(block) {
            if let StmtKind::If { condition, then, otherwise } = &stmt.kind
                && let ([only], []) = (&then[..], &otherwise[..])
                && *only == marker(only.span)
            {
                stmt.kind = StmtKind::Assume(!condition.clone());
            }
            let known = |it: &Expr| self.variation.is_settled(it) && can_load_early(it);
            match &mut stmt.kind {
                StmtKind::If { condition, then, otherwise } => {
                    let reached = reached.clone().filter(|_| known(condition));
                    self.block(then, reached.clone().map(|it| it.and(condition.clone())), quiet);
                    self.block(otherwise, reached.map(|it| it.and(!condition.clone())), quiet);
                    block.push(stmt);
                }
                StmtKind::Assume(condition) if let Some(reached) = &reached => {
                    let (foreseen, open): (Vec<_>, Vec<_>) =
                        conjuncts(condition).into_iter().partition(known);
                    let mut assumed: Vec<_> =
                        open.into_iter().reduce(Expr::and).into_iter().collect();
                    for term in foreseen {
                        quiet.push(self.with_copies((!reached.clone()).or(term), &mut assumed));
                    }
                    let span = stmt.span;
                    block.extend(
                        assumed.into_iter().map(|it| Stmt::from(StmtKind::Assume(it)).at(span)),
                    );
                }
                _ => block.push(stmt),
            }
        }
    }

    /// The loads stay in the loop too, so that the guard proves that nothing changes them.
    fn with_copies(&mut self, mut condition: Expr, assumed: &mut Vec<Expr>) -> Expr {
        condition.replace(&mut |load| {
            let ExprKind::StableLoad(address) = &load.kind else { return None };
            let (copy, end) = (given(self.symbols, "0", load.ty), Expr::long(load.ty.bytes()));
            let is_there = (**address).clone().readable_up_to((**address).clone().offset(end));
            self.out.extend([StmtKind::Require(is_there).into(), Stmt::assign(copy, load.clone())]);
            assumed.push(load.clone().equals(self.symbols.read(copy)));
            Some(self.symbols.read(copy))
        });
        condition
    }
}

/// Whether its only loads are of integers, always happen, and need no other load first.
fn can_load_early(condition: &Expr) -> bool {
    let is_load = |it: &Expr| matches!(it.kind, ExprKind::StableLoad(_));
    !condition.any_expr(|it| match &it.kind {
        ExprKind::StableLoad(address) => {
            !it.ty.scalar.is_integer()
                || address.any_expr(is_load)
                || !always_computes(condition, it)
        }
        _ => false,
    })
}

fn conjuncts(condition: &Expr) -> Vec<Expr> {
    use parac_ir::{BinaryOp, UnaryOp};
    match &condition.kind {
        ExprKind::Binary(BinaryOp::And, a, b) => [conjuncts(a), conjuncts(b)].concat(),
        ExprKind::Unary(UnaryOp::Not, inner)
            if let ExprKind::Binary(BinaryOp::Or, a, b) = &inner.kind =>
        {
            [conjuncts(&!(**a).clone()), conjuncts(&!(**b).clone())].concat()
        }
        _ => vec![condition.clone()],
    }
}
