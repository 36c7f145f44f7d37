//! What the parts of a trial cost, beside the iteration that they stand for.

use super::{Record, Trial, replace_stmts};
use crate::cost::scalar_cycles;
use crate::model::Model;
use crate::poly::nominal;
use parac_ir::{Block, Expr, ExprKind, Scalar, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// The cycles to move on to the next record, and to find its kind.
const NEXT_RECORD: f64 = 1.5;
/// The cycles to put one value into the log, and as many to take it out.
const LOGGED_VALUE: f64 = 0.5;
/// What testing each subscript of the private buffers adds.
const CHECKS: f64 = 1.15;
/// What a turn loses because another core has last had the memory that it updates.
const COLD: f64 = 1.3;

/// Each is a share of the `serial` cycles of one iteration.
pub struct Shares {
    pub serial: f64,
    pub ahead: f64,
    pub in_turn: f64,
    pub rehearsal: f64,
}

impl Trial {
    pub fn shares(&self, model: &Model) -> Shares {
        let load = [Stmt::from(StmtKind::Evaluate(Expr::zero(Type::PTR).load(Type::I32)))];
        let passing = |it: &Record| {
            let cycles = NEXT_RECORD + LOGGED_VALUE * it.values.len() as f64;
            vec![load[0].clone(); (cycles / scalar_cycles(&load)).round() as usize]
        };
        let with = |appended: &dyn Fn(&Record) -> Block| {
            let inlined = &mut |it: &Stmt| Some(appended(&self.records[self.appended(it)?]));
            cycles(&replace_stmts(&self.ahead, inlined))
        };
        let serial = cycles(&model[self.statement].body);
        let ahead = with(&passing);
        let whole = with(&|it| [passing(it), passing(it), it.body.clone()].concat());
        let checks = if self.buffers.all.is_empty() { 1.0 } else { CHECKS };
        Shares {
            serial,
            ahead: ahead * checks / serial,
            in_turn: (whole - ahead) * COLD / serial,
            rehearsal: cycles(&self.rehearsal) / serial,
        }
    }
}

/// Gives constant bounds to a loop such as `from = x - 1; for i in from..x + 2`.
fn with_known_trips(block: &[Stmt], values: &mut BTreeMap<VarId, Expr>) -> Block {
    replace_stmts(block, &mut |stmt| match &stmt.kind {
        StmtKind::Assign(var, value) => {
            values.insert(*var, value.clone());
            None
        }
        StmtKind::For(it) => {
            let mut from = it.from.clone();
            from.replace(&mut |part| values.get(&part.as_var()?).cloned());
            let trips = Expr::long((&nominal(&it.to) - &nominal(&from)).as_constant()?);
            let body = with_known_trips(&it.body, values);
            Some(vec![Stmt::counted(it.counter, Expr::long(0), trips, it.step, body)])
        }
        _ => None,
    })
}

/// Normalization copies integer arithmetic to each of its uses, but it is done only once. And it
/// spells as bytes a `memcpy` that reinterprets a value, which costs nothing.
fn cycles(block: &[Stmt]) -> f64 {
    let copies_byte = |it: &Stmt| match &it.kind {
        StmtKind::Store { value, .. } => {
            value.ty == Type::of(Scalar::U8) && matches!(value.kind, ExprKind::Load(_))
        }
        _ => false,
    };
    let block = replace_stmts(block, &mut |it| copies_byte(it).then(Vec::new));
    let (mut block, mut seen) = (with_known_trips(&block, &mut BTreeMap::new()), BTreeSet::new());
    block.replace(&mut |it| {
        let is_arithmetic = it.ty.scalar.is_integer() && !it.vars_read().is_empty();
        (is_arithmetic && !it.is_leaf() && !seen.insert(it.clone()))
            .then(|| Expr::var(*it.vars_read().first().expect("it reads one"), it.ty))
    });
    scalar_cycles(&block)
}
