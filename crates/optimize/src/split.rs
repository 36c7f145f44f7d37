//! The test that tells a tile's regular boxes from the rest.

use crate::lowering::{Lowering, Scope};
use parac_ir::{Block, Expr, Stmt, StmtKind};
use parac_isl::{Dim, Set, Term};
use parac_rules::Split;

/// The side of a box that is not halved again.
const LEAST_SIDE: i64 = 16;
const FORCED_LEAST_SIDE: i64 = 6;

impl Lowering<'_> {
    pub fn split(&mut self, split: &Split, scope: &Scope) -> Block {
        let statements = split.rest.statements();
        let mut block = Vec::new();
        // The box lies in the tile, so the tile's own bounds need not be tested again.
        let mut inside = Scope { domains: scope.untiled.clone(), ..scope.clone() };
        let sides = split.sides.each_ref().map(|row| {
            let (side, (from, to)) = (self.interval(), self.row_range(row, &statements, scope));
            block.extend([Stmt::assign(side.low, from), Stmt::assign(side.high, to)]);
            side
        });
        for (row, side) in split.sides.iter().zip(sides) {
            inside = inside.within(row, side);
        }

        // exists x, y in the box: (x, y) is a hazard
        let model = self.model;
        let mut irregular: Vec<Set> = Vec::new();
        for hazard in &split.hazards {
            let later = model[hazard.to].nest.later(&inside.domains[hazard.to.0]);
            let both = hazard.pairs.and(&inside.domains[hazard.from.0]).and(&later);
            irregular.push(
                model[hazard.from].nest.hide(&both.exists(|dim| matches!(dim, Dim::Later(_)))),
            );
        }
        // exists x in the box that is a hole, and y in the box that is an instance
        for (id, holes) in &split.holes {
            let in_box = split.sides.iter().zip(sides).fold(holes.clone(), |set, (row, side)| {
                set.and(&row.term(*id).within(&Term::var(side.low), &Term::var(side.high)))
            });
            irregular.push(
                model[*id].nest.hide(&in_box).and(&model[*id].nest.hide(&inside.domains[id.0])),
            );
        }
        let irregular: Set = irregular.into_iter().collect();

        let least = Expr::long(if self.options.force { FORCED_LEAST_SIDE } else { LEAST_SIDE });
        let split = parac_ir::Split {
            sides,
            least: [least.clone(), least],
            regular: !irregular.to_expr(),
            on_regular: self.plan(&split.regular, &inside),
            on_rest: self.plan(&split.rest, &inside),
        };
        block.push(StmtKind::Split(split.into()).into());
        block
    }
}
