//! The serial pass before a trial. It leaves for the original code if an error exit is due, or if
//! two rivals overlap.

use super::{Turns, stopping};
use crate::guard::{require, widen};
use crate::lowering::Lowering;
use parac_analysis::poly::Poly;
use parac_analysis::trial::{Rivals, replace_stmts};
use parac_ir::{Block, Expr, Stmt, StmtKind, Technique, Type};
use std::collections::BTreeMap;

/// Beyond any offset.
const FAR: i64 = 1 << 60;

impl Lowering<'_> {
    pub(super) fn rehearse(&mut self, turns: &Turns, from: &Expr, to: &Expr) -> Block {
        let Turns { trial, copies, stopped, .. } = turns;
        if trial.rehearsal.is_empty() {
            return Block::new();
        }
        let bases = trial.rivals.iter().flat_map(|it| it.bases.clone()).chain([Rivals::narrowed()]);
        let extents: BTreeMap<_, _> = bases.map(|it| (it, self.interval())).collect();
        let measuring = replace_stmts(&trial.rehearsal, &mut |stmt| {
            let StmtKind::Touch { start, end, .. } = &stmt.kind else { return None };
            let (base, start, end) = (Poly::of_address(start).0, offset(start), offset(end));
            Some(widen(extents[base], start, end))
        });
        let tested = copies.tested(&measuring, &mut self.symbols);
        let body = [copies.begin_chunk(), copies.begin_iteration(), self.instance(turns, tested)];

        let mut block = vec![
            turns.room.enter(self.symbols.read(self.arena), Expr::long(0)),
            Stmt::assign(*stopped, Expr::truth(false)),
        ];
        for extent in extents.values() {
            block.push(Stmt::assign(extent.low, Expr::long(FAR)));
            block.push(Stmt::assign(extent.high, Expr::long(-FAR)));
        }
        block.push(turns.over(from.clone(), to.clone(), stopping(&body.concat(), *stopped)));
        let ends = |base: &Expr| {
            [extents[base].low, extents[base].high]
                .map(|it| base.clone().cast(Type::I64) + Expr::index(it))
        };
        let [least, greatest] = ends(&Rivals::narrowed());
        let fits = Expr::long(i32::MIN.into())
            .at_most(least)
            .and(greatest.at_most(Expr::long(i32::MAX.into())));
        block.push(require((!self.symbols.read(*stopped)).and(fits)));
        for Rivals { bases, .. } in &trial.rivals {
            let [[start, end], [other_start, other_end]] = bases.each_ref().map(ends);
            block.push(require(end.at_most(other_start).or(other_end.at_most(start))));
            self.note(&[trial.statement], Technique::OverlapGuard);
        }
        block
    }
}

fn offset(address: &Expr) -> Expr {
    Poly::of_address(address).1.to_expr()
}
