//! Roughly how much of a run each source loop takes, to put the loops of a report in order.

use crate::cost::{USUAL_ROUNDS, USUAL_TRIPS, scalar_cycles};
use crate::weight::{self, Weight};
use parac_ir::{BinaryOp, Callee, ExprKind, Function, Loop, Span, Stmt, StmtKind, Walk};
use std::collections::BTreeMap;

/// Keeps the figures of a deep nest finite.
const MOST_TIMES: f64 = 1e30;

/// What some code does in one call of its function.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// Without the bodies of its callees.
    pub cycles: f64,
    /// How often it calls each function.
    pub calls: BTreeMap<String, f64>,
    pub weight: Weight,
}

/// The work of a function, and that of each of its loops, outer ones first.
pub fn of(function: &Function) -> (Work, Vec<(Span, Work)>) {
    let (mut work, mut loops) = (Work::default(), Vec::new());
    work.add_block(&function.body, 1.0, &mut loops);
    work.weight = weight::of(&function.body[..]);
    (work, loops)
}

/// The work of one run of some statements.
pub fn of_statements(block: &[&Stmt]) -> Work {
    let mut work = Work::default();
    block.iter().for_each(|it| work.add_block(std::slice::from_ref(it), 1.0, &mut Vec::new()));
    work
}

impl Work {
    fn add_block(&mut self, block: &[Stmt], times: f64, loops: &mut Vec<(Span, Self)>) {
        for stmt in block {
            let StmtKind::Loop(it) = &stmt.kind else {
                self.add_stmt(stmt, times, loops);
                continue;
            };
            let (place, mut own) = (loops.len(), Self::default());
            loops.push((stmt.span, Self::default()));
            own.add_stmt(stmt, (times * trips(it)).min(MOST_TIMES), loops);
            self.cycles += own.cycles;
            own.calls.iter().for_each(|(name, times)| self.add_calls(name, *times));
            loops[place].1 = Self { weight: weight::of(stmt), ..own };
        }
    }

    fn add_stmt(&mut self, stmt: &Stmt, times: f64, loops: &mut Vec<(Span, Self)>) {
        for expr in stmt.exprs() {
            expr.each_expr(&mut |part| {
                if let ExprKind::Call(Callee::Function(name), _) = &part.kind {
                    self.add_calls(name, times);
                }
            });
        }
        if stmt.blocks().is_empty() {
            self.cycles += times * scalar_cycles(std::slice::from_ref(stmt));
        }
        stmt.blocks().into_iter().for_each(|block| self.add_block(block, times, loops));
    }

    fn add_calls(&mut self, name: &str, times: f64) {
        *self.calls.entry(name.to_owned()).or_default() += times;
    }
}

fn trips(source_loop: &Loop) -> f64 {
    match &source_loop.condition.kind {
        ExprKind::Binary(BinaryOp::Lt | BinaryOp::Le, _, end) => {
            end.as_int().filter(|&end| end > 0).map_or(USUAL_TRIPS, |end| end as f64)
        }
        _ if source_loop.step.is_empty() => USUAL_ROUNDS,
        _ => USUAL_TRIPS,
    }
}
