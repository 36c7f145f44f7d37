//! Which variables may still be read?
//!
//! A trip round a loop can only add what the loop's top already needs, so one backward pass with
//! nothing live on the back edge gives the exact set there. No fixed point is iterated.

use parac_ir::{Stmt, StmtKind, VarId, Walk};
use std::collections::BTreeSet;

pub type Live = BTreeSet<VarId>;

/// The variables live on entry to a block. A jump out of the block sees `after`.
pub fn live_before(block: &[Stmt], after: &Live) -> Live {
    let anywhere = live_at_labels(block, after);
    let targets = Targets { on_break: after, on_continue: after, on_goto: &anywhere };
    Pass::default().block(block, after.clone(), targets)
}

/// Shows every statement once, last first, with the variables live when it has run to its end.
pub fn each_live_after<'a>(
    block: &'a [Stmt],
    after: &Live,
    visit: &mut dyn FnMut(&'a Stmt, &Live),
) {
    let anywhere = live_at_labels(block, after);
    let targets = Targets { on_break: after, on_continue: after, on_goto: &anywhere };
    Pass { visit: Some(visit), labels: None }.block(block, after.clone(), targets);
}

/// What a `Goto` may need.
fn live_at_labels(block: &[Stmt], after: &Live) -> Live {
    let mut pass = Pass::default();
    if block.any_stmt(is_label) {
        let targets = Targets { on_break: after, on_continue: after, on_goto: after };
        pass.block(block, after.clone(), targets);
    }
    &pass.labels.unwrap_or_default() | after
}

/// Whether a jump may land at the statement.
pub fn is_label(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Opaque(opaque) => opaque.jumps,
        kind => *kind == StmtKind::Label,
    }
}

/// What is live where each kind of jump lands.
#[derive(Clone, Copy)]
struct Targets<'t> {
    on_break: &'t Live,
    on_continue: &'t Live,
    on_goto: &'t Live,
}

type Visit<'v, 'a> = &'v mut dyn FnMut(&'a Stmt, &Live);

#[derive(Default)]
struct Pass<'v, 'a> {
    visit: Option<Visit<'v, 'a>>,
    /// What is live at the labels passed so far, if there were any.
    labels: Option<Live>,
}

impl<'a> Pass<'_, 'a> {
    fn block(&mut self, block: &'a [Stmt], after: Live, targets: Targets) -> Live {
        block.iter().rev().fold(after, |live, stmt| self.stmt(stmt, live, targets))
    }

    fn stmt(&mut self, stmt: &'a Stmt, mut live: Live, targets: Targets) -> Live {
        if let Some(visit) = &mut self.visit {
            visit(stmt, &live);
        }
        match &stmt.kind {
            StmtKind::If { then, otherwise, .. } => {
                let taken = self.block(then, live.clone(), targets);
                live = self.block(otherwise, live, targets);
                live.extend(taken);
            }
            StmtKind::Loop(it) => {
                let top = self.repeated(stmt, &live, targets);
                return self.block(&it.init, top, targets);
            }
            StmtKind::Switch { body, .. } => {
                let outer = self.labels.take();
                self.block(body, live.clone(), Targets { on_break: &live, ..targets });
                live.extend(self.labels.iter().flatten());
                outer.iter().for_each(|outer| self.note_label(outer));
            }
            StmtKind::Break => live.clone_from(targets.on_break),
            StmtKind::Continue => live.clone_from(targets.on_continue),
            StmtKind::Goto => live.clone_from(targets.on_goto),
            StmtKind::Return(_) => live.clear(),
            StmtKind::Label => self.note_label(&live),
            StmtKind::Opaque(opaque) => {
                live.extend(&opaque.mentions);
                if opaque.jumps {
                    let Targets { on_break, on_continue, on_goto } = targets;
                    live.extend([on_break, on_continue, on_goto].into_iter().flatten());
                    self.note_label(&live);
                }
            }
            _ if stmt.blocks().is_empty() => {
                for var in stmt.defines() {
                    live.remove(&var);
                }
            }
            _ => live = self.repeated(stmt, &live, targets),
        }
        if let StmtKind::Split(split) = &stmt.kind {
            live.extend(split.sides.iter().flat_map(|side| [side.low, side.high]));
        }
        stmt.exprs().into_iter().for_each(|expr| live.extend(expr.vars_read()));
        live
    }

    /// What is live at the top of a statement whose blocks run any number of times.
    fn repeated(&mut self, stmt: &'a Stmt, after: &Live, targets: Targets) -> Live {
        let mut silent = Pass::default();
        let top = silent.trip(stmt, &Live::new(), after, targets);
        if let Some(labels) = silent.labels {
            self.note_label(&(&labels | &top));
        }
        if self.visit.is_some() {
            self.trip(stmt, &top, after, targets);
        }
        top
    }

    fn trip(&mut self, stmt: &'a Stmt, back: &Live, after: &Live, outer: Targets) -> Live {
        let targets = Targets { on_break: after, on_continue: back, ..outer };
        if let StmtKind::Loop(it) = &stmt.kind {
            let step = self.block(&it.step, back.clone(), targets);
            let mut live =
                self.block(&it.body, step.clone(), Targets { on_continue: &step, ..targets });
            live.extend(it.condition.vars_read());
            if it.condition.as_int() != Some(1) {
                live.extend(after);
            }
            return self.block(&it.head, live, targets);
        }
        let end = back | after;
        let mut live = Live::new();
        for block in stmt.blocks() {
            live.extend(self.block(block, end.clone(), Targets { on_continue: &end, ..targets }));
        }
        for var in stmt.defines() {
            live.remove(&var);
        }
        &live | after
    }

    fn note_label(&mut self, live: &Live) {
        self.labels.get_or_insert_default().extend(live);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use parac_ir::{Block, Expr, Loop};

    fn copy(to: u32, from: u32) -> Stmt {
        Stmt::assign(VarId(to), Expr::index(VarId(from)))
    }

    fn set(var: u32) -> Stmt {
        Stmt::assign(VarId(var), Expr::long(0))
    }

    fn live(vars: &[u32]) -> Live {
        vars.iter().copied().map(VarId).collect()
    }

    fn repeat(body: Block) -> Stmt {
        let condition = Expr::index(VarId(9)).below(Expr::long(1));
        StmtKind::Loop(
            Loop {
                init: vec![],
                head: vec![],
                condition,
                body,
                step: vec![],
                iterations: parac_ir::Iterations::InOrder,
                test_at: None,
            }
            .into(),
        )
        .into()
    }

    #[test]
    fn a_loop_may_run_no_times() {
        assert_eq!(live_before(&[repeat(vec![copy(0, 1)])], &live(&[0])), live(&[0, 1, 9]));
    }

    #[test]
    fn the_next_trip_keeps_a_variable_live() {
        let block = [repeat(vec![copy(1, 0), set(2), copy(0, 2)])];
        let mut found = Live::new();
        each_live_after(&block, &Live::new(), &mut |stmt, after| {
            if *stmt == copy(0, 2) {
                found = after.clone();
            }
        });
        assert_eq!(found, live(&[0, 9]));
    }

    #[test]
    fn a_goto_needs_what_any_label_needs() {
        let block = [StmtKind::Goto.into(), set(0), StmtKind::Label.into(), copy(1, 0)];
        assert_eq!(live_before(&block, &Live::new()), live(&[0]));
    }

    #[test]
    fn a_switch_may_enter_a_loop() {
        let body = vec![set(0), repeat(vec![copy(1, 0), StmtKind::Label.into()])];
        let block = [StmtKind::Switch { value: Expr::long(0), body }.into()];
        assert_eq!(live_before(&block, &Live::new()), live(&[0, 9]));
    }

    #[test]
    fn deep_nests_are_visited_once() {
        let nest = [(0..64).fold(copy(0, 1), |inner, _| repeat(vec![inner]))];
        let mut visits = 0;
        each_live_after(&nest, &Live::new(), &mut |_, _| visits += 1);
        assert_eq!(visits, 65);
    }
}
