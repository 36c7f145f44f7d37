//! What the guard finds out about an array by computing its subscripts ahead of the region: its
//! extent, and perhaps that the iterations of a loop each keep to a part of their own.

use super::slices::{ends_suffice, slice};
use super::{Access, ArrayId, Level, Model, Nest, Root, StmtId};
use crate::cost;
use parac_ir::{
    BinaryOp, Block, Expr, ExprKind, Options, Origin, Region, Stmt, StmtKind, VarId, Walk,
};
use parac_isl::{Dim, Term};

/// Inspections run on one thread, so they may take only this share of the region's serial time.
const LARGEST_SHARE: f64 = 0.125;
/// The cycles that noting one `Touch` takes.
const NOTING: f64 = 1.0;

#[derive(Clone)]
pub struct Inspection {
    pub array: ArrayId,
    /// The counter of the loop whose iterations are assumed to touch ranges that do not overlap.
    pub apart_by: Option<VarId>,
    pub slices: Vec<Slice>,
}

/// Code that runs a `Touch` wherever one statement would touch the array.
#[derive(Clone)]
pub struct Slice {
    /// Those of the statement's loops that make a difference to it.
    pub nest: Nest,
    pub body: Block,
}

impl Model {
    pub fn inspection(&self, array: ArrayId) -> Option<&Inspection> {
        self.inspections.iter().find(|it| it.array == array)
    }

    /// Has the guard find an array's extent, if that is safe and cheap.
    pub(super) fn inspect(&mut self, array: ArrayId, region: &Region, options: &Options) -> bool {
        let Some(slices) = self.slices(array, region) else { return false };
        let all = self.inspections.iter().flat_map(|it| &it.slices).chain(&slices);
        let spent: f64 = all.map(|it| it.cycles(options)).sum();
        let work = self.statements.iter();
        let work: f64 =
            work.map(|it| cost::instances(&it.nest.levels) * cost::statement_cycles(it)).sum();
        let pays = options.force || spent <= LARGEST_SHARE * work;
        if pays {
            self.inspections.push(Inspection { array, apart_by: None, slices });
        }
        pays
    }

    /// Assumes of each array that is written at unknown places that the iterations of a loop keep
    /// apart in it. Each access then counts as one to the element that the counter names.
    pub(super) fn assume_scatters_apart(&mut self, region: &Region, options: &Options) {
        for array in self.array_ids() {
            let scatters = |it: &Access| it.is_write() && it.subscripts.is_none();
            if !self.accesses_to(array).any(scatters) || !self.inspect(array, region, options) {
                continue;
            }
            let inspection = self.inspections.last_mut().expect("just added");
            let mut outermost =
                inspection.slices.iter().map(|it| it.nest.counters().first().copied());
            let first = outermost.next().flatten();
            let Some(counter) = first.filter(|_| outermost.all(|it| it == first)) else {
                self.inspections.pop();
                continue;
            };
            inspection.apart_by = Some(counter);
            for access in self.accesses.iter_mut().filter(|it| it.array == array) {
                let own = Term::dim(Dim::Free(0)).equals(&Term::var(counter));
                (access.subscripts, access.touches) = (None, access.nest.domain.and(&own));
            }
        }
    }

    fn slices(&self, array: ArrayId, region: &Region) -> Option<Vec<Slice>> {
        let is_flat = matches!(self[array].root, Root::Base(..));
        let in_statements = self.accesses_to(array).all(|it| it.statement.is_some());
        (is_flat && in_statements && !self.may_leave).then_some(())?;
        let of = |id: StmtId| {
            let accesses: Vec<_> = self.accesses_by(id).filter(|it| it.array == array).collect();
            // What a callee reads counts as a byte at an unknown place, which no slice can find.
            if !accesses.iter().all(|it| super::portions::can_be_sliced(&self[id].body, it)) {
                return None;
            }
            let (body, Nest { levels, domain }) =
                (slice(&self[id].body, &accesses), &self[id].nest);
            let (levels, unused): (Vec<Level>, _) =
                levels.iter().partition(|it| body.reads(it.counter));
            let domain = Nest { levels: unused, domain: domain.clone() }.hide(domain);
            self.can_run_ahead(id, &body, region)
                .then_some(Slice { nest: Nest { levels, domain }, body })
        };
        self.users(array).into_iter().map(of).collect()
    }

    /// Whether a slice reads only what the region does not write, and cannot fault. The guard may
    /// learn only afterwards that another array overlaps what it has read, so values that are not
    /// known to last must not lead it to further loads.
    fn can_run_ahead(&self, id: StmtId, slice: &[Stmt], region: &Region) -> bool {
        let mut loads = Vec::new();
        slice.each_expr(&mut |expr| {
            if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &expr.kind {
                let is_own = |it: &&Access| it.statement.is_none_or(|it| it == id);
                loads.push(self.accesses.iter().filter(is_own).find(|it| it.address == **address));
            }
        });
        let Some(loads) = loads.into_iter().collect::<Option<Vec<_>>>() else { return false };
        let is_foreign = |it: &&Access| self.is_written(it.array) || self.is_scratch(it.array);
        let has_effects = slice.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))
            || self.reductions.iter().any(|it| slice.reads(it.var));
        if has_effects || loads.iter().any(is_foreign) {
            return false;
        }
        let lasts = |load: &&Access| {
            let misses = |write: &Access| {
                self.is_scratch(write.array)
                    || self.cannot_hold(load.array, write.scalar)
                    || self[write.array]
                        .targets
                        .as_ref()
                        .is_some_and(|it| self.lies_outside(load.array, it))
            };
            let may_hold = |&var: &VarId| match self.symbols[var].origin {
                Origin::Promoted { object, .. } => !region
                    .targets
                    .get(&Expr::address(object))
                    .is_some_and(|it| self.lies_outside(load.array, it)),
                Origin::Field { .. } => !self.cannot_hold(load.array, self.symbols[var].ty.scalar),
                _ => false,
            };
            self.accesses.iter().filter(|it| it.is_write()).all(misses)
                && !region.outputs.iter().any(may_hold)
        };
        let divides =
            |it: &Expr| matches!(it.kind, ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..));
        let is_plain = loads.iter().all(|it| it.certain && it.subscripts.is_some())
            && !slice.any_expr(divides)
            && !slice.any_stmt(Stmt::is_loop);
        is_plain || loads.iter().all(lasts)
    }
}

impl Slice {
    fn cycles(&self, options: &Options) -> f64 {
        let mut levels = &self.nest.levels[..];
        if let [outer @ .., last] = levels
            && !outer.is_empty()
            && ends_suffice(&self.body, last.counter, options)
        {
            levels = outer;
        }
        cost::instances(levels) * cycles(&self.body, options)
    }
}

fn cycles(block: &[Stmt], options: &Options) -> f64 {
    let of = |stmt: &Stmt| {
        let inner: f64 = stmt.blocks().into_iter().map(|it| cycles(it, options)).sum();
        let own = |value: &Expr| cost::scalar_cycles(&[StmtKind::Evaluate(value.clone()).into()]);
        let header: f64 = stmt.exprs().into_iter().map(own).sum();
        match &stmt.kind {
            StmtKind::Touch { start, .. } => own(start) + NOTING,
            StmtKind::For(it) if ends_suffice(&it.body, it.counter, options) => {
                header + 2.0 * inner
            }
            _ if stmt.is_loop() => header + cost::trips(stmt) * inner,
            _ => header + inner,
        }
    };
    block.iter().map(of).sum()
}
