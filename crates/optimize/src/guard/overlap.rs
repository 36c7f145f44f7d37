//! The test that no written array shares a byte with another, or a row with another row.

use super::require;
use crate::bounds::Range;
use crate::lowering::Lowering;
use parac_analysis::Model;
use parac_analysis::model::{Access, ArrayId, Root};
use parac_analysis::trial::replace_stmts;
use parac_ir::{
    AccessKind, AccessSite, Block, Expr, ExprKind, Obstacle, Origin, Region, Stmt, StmtKind,
    Technique, Type, VarId, Walk,
};
use parac_isl::{Dim, Scanned, Set, Term, scan};

/// The cycles of work that pay for testing one row.
const WORK_PER_ROW: i64 = 60;
/// Fewer bytes hold no whole huge page.
const LEAST_HINTED: i64 = 2 << 20;

/// What only a test at run time can keep apart.
pub struct Contenders {
    pub arrays: Vec<ArrayId>,
    /// The variables that hold bytes of memory while the region runs.
    pub held: Vec<VarId>,
}

impl Contenders {
    pub fn of(model: &Model, region: &Region) -> Self {
        // An input and an output may be two variables for the same bytes.
        let is_also_output = |var: &&VarId| {
            region.outputs.iter().any(|&it| model.symbols[it].origin == model.symbols[**var].origin)
        };
        let only_read = region.inputs.iter().filter(|it| !is_also_output(it));
        let mut held: Vec<_> = only_read.chain(&region.outputs).copied().collect();
        let is_field = |var: VarId| matches!(model.symbols[var].origin, Origin::Field { .. });
        held.retain(|&var| {
            is_field(var) || matches!(model.symbols[var].origin, Origin::Promoted { .. })
        });
        let reachable = |var: VarId, array: ArrayId| {
            let own = matches!(model.symbols[var].origin, Origin::Promoted { object, .. } if model.object_of(array).is_none_or(|it| it == object));
            let elsewhere = matches!(model.symbols[var].origin, Origin::Promoted { object, .. }
                if region.targets.get(&Expr::address(object)).is_some_and(|it| model.lies_outside(array, it)));
            (own || is_field(var))
                && !model.is_scratch(array)
                && !(model.is_unbounded(array)
                    && (elsewhere || model.cannot_hold(array, model.symbols[var].ty.scalar)))
                && (model.is_written(array) || region.outputs.contains(&var))
        };
        let clashes = |array: &ArrayId| {
            let written = |other| model.is_written(*array) || model.is_written(other);
            model.array_ids().any(|other| written(other) && model.may_overlap(*array, other))
                || held.iter().any(|&var| reachable(var, *array))
        };
        let arrays: Vec<_> = model.array_ids().filter(clashes).collect();
        // A field may be the same bytes as any other variable.
        if !held.iter().any(|&var| is_field(var)) {
            held.retain(|&var| arrays.iter().any(|&array| reachable(var, array)));
        }
        Self { arrays, held }
    }

    /// Fails if an array without an extent may reach a held variable, which no test can rule out.
    pub(super) fn check_extents(&self, model: &Model, region: &Region) -> Result<(), Obstacle> {
        let arrays = self.arrays.iter().filter(|&&it| model.lacks_extent(it));
        let access = arrays.flat_map(|&it| model.accesses_to(it)).min_by_key(|it| !it.is_write());
        let var = self.held.iter().max_by_key(|var| region.outputs.contains(var));
        let Some((access, var)) = access.zip(var) else { return Ok(()) };
        let kind = if region.outputs.contains(var) { AccessKind::Write } else { AccessKind::Read };
        let mut line = None;
        region.body.each_stmt(&mut |stmt| {
            let reads = kind == AccessKind::Read && stmt.exprs().iter().any(|it| it.reads(*var));
            line = line.or((reads || stmt.defines() == [*var]).then_some(stmt.span.line));
        });
        Err(Obstacle::MayOverlap {
            name: model[access.array].name.clone(),
            access: access.site,
            other: model.symbols[*var].name.clone(),
            other_access: AccessSite { kind, line: line.unwrap_or(region.span.line) },
        })
    }
}

impl Lowering<'_> {
    /// The test for arrays that are known to start allocations, but not which.
    pub fn distinct_starts(&mut self) -> Block {
        let model = self.model;
        let pairs = model
            .array_ids()
            .flat_map(|one| model.array_ids().take(one.0).map(move |it| (one, it)));
        let tests: Block = pairs
            .filter(|&(one, other)| model.is_written(one) || model.is_written(other))
            .filter_map(|(one, other)| model.starts(one, other))
            .map(|[one, other]| require(!one.clone().equals(other.clone())))
            .collect();
        if !tests.is_empty() {
            self.note(&model.ids(), Technique::OverlapGuard);
        }
        tests
    }

    pub fn overlap_test(&mut self, region: &Region) -> Block {
        let model = self.model;
        let Contenders { arrays, held } = Contenders::of(model, region);
        if arrays.is_empty() && held.is_empty() && model.inspections.is_empty() {
            return Vec::new();
        }
        self.note(&model.ids(), Technique::OverlapGuard);

        let mut body: Block = held.iter().map(|&var| self.touch_held(var, region)).collect();
        let mut probes = Vec::new();
        for array in model.array_ids().filter(|&it| model.has_doubtful_rows(it) || model.may_leave)
        {
            if let Root::Rows(table) = model[array].root {
                probes.extend(self.touch_all(table));
            }
        }
        let mut count = Expr::long((held.len() + arrays.len()) as i64);
        for &array in &arrays {
            if model.indirections(array) > 0 {
                let rows = model.rows(array, |_| true);
                let extents = (0..model.indirections(array))
                    .map(|at| Range::of_subscript(&rows, at, 0).extent());
                count = count + extents.fold(Expr::long(1), Expr::saturating_mul);
            }
            if model.inspection(array).is_none() {
                body.extend(self.touch_all(array));
            }
        }
        let mut block = Vec::new();
        let count = self.bind(&mut block, "spans", count);
        if count.as_int().is_none() && !self.options.force {
            block.push(require(
                count.clone().at_most(self.serial_cycles().floor_div(Expr::long(WORK_PER_ROW))),
            ));
        }
        block.extend(for_each_touch(&probes, &|start, end, _| {
            vec![require(start.readable_up_to(end))]
        }));
        for inspection in &model.inspections {
            let extent = self.inspect(inspection, &mut block);
            body.extend(arrays.contains(&inspection.array).then_some(extent));
        }
        if !body.is_empty() {
            block.push(StmtKind::RequireDisjoint { count, body }.into());
        }
        block
    }

    /// Names the arrays that the region writes densely, row after row.
    pub fn fill_hints(&mut self) -> Block {
        let model = self.model;
        let is_dense = |array: &ArrayId| {
            let all_placed = model.accesses_to(*array).all(|it| it.subscripts.is_some());
            let fills = |it: &Access| {
                it.is_write()
                    && it.certain
                    && it.is_sweep()
                    && !it.nest.levels.iter().any(|it| it.is_thin || it.step > 1)
            };
            matches!(model[*array].root, Root::Base(..))
                && all_placed
                && model.accesses_to(*array).any(fills)
        };
        let mut block = Vec::new();
        for array in model.array_ids().filter(is_dense).filter(|_| !self.options.moves_mappings) {
            // A narrow band of a wide matrix would turn little memory into much.
            let (used, touch) =
                (self.box_bytes(array), [self.touch(array, &[], AccessKind::Write)]);
            block.extend(for_each_touch(&touch, &|start, end, _| {
                let spanned = end.clone().cast(Type::I64) - start.clone().cast(Type::I64);
                let enough = spanned
                    .at_most(used.clone() * Expr::long(2))
                    .and(Expr::long(LEAST_HINTED).at_most(used.clone()));
                vec![Stmt::when(enough, vec![StmtKind::WillFill { start, end }.into()])]
            }));
        }
        block
    }

    /// The bytes of an object that a variable holds while the region runs.
    fn touch_held(&self, var: VarId, region: &Region) -> Stmt {
        let start = match self.symbols[var].origin {
            Origin::Promoted { object, offset } => Expr::address(object).offset(Expr::long(offset)),
            Origin::Field { pointer, offset } => {
                self.symbols.read(pointer).offset(Expr::long(offset))
            }
            _ => unreachable!("not promoted"),
        };
        let end = start.clone().offset(Expr::long(self.symbols[var].ty.bytes()));
        let access =
            if region.outputs.contains(&var) { AccessKind::Write } else { AccessKind::Read };
        StmtKind::Touch { start, end, access }.into()
    }

    pub(super) fn touch_all(&mut self, array: ArrayId) -> Block {
        let depth = self.model.indirections(array);
        if depth == 0 {
            let kind =
                if self.model.is_written(array) { AccessKind::Write } else { AccessKind::Read };
            return vec![self.touch(array, &[], kind)];
        }
        let rows = self.model.rows(array, |_| true);
        let [counters, iterators]: [Vec<_>; 2] =
            [(); 2].map(|()| (0..depth).map(|_| self.counter("row")).collect());
        let written = self.model.rows(array, Access::is_write);
        let kinds = [(AccessKind::Read, rows.minus(&written)), (AccessKind::Write, written)];
        let mut block = Vec::new();
        for (kind, rows) in kinds.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let touch = self.touch(array, &counters, kind);
            let time = counters.iter().copied().map(Term::var).collect();
            let points = Scanned {
                statement: 0,
                counters: counters.clone(),
                domain: name_row(&rows, &counters),
                time,
            };
            block.extend(crate::points::plain_loops(
                &scan(&[points], &iterators),
                &counters,
                &touch,
            ));
        }
        block
    }

    /// The bounding box of what the region touches of an array, or of the row at `row`.
    fn touch(&self, array: ArrayId, row: &[VarId], access: AccessKind) -> Stmt {
        let model = self.model;
        let base = self.base_of(array, row);
        if model.accesses_to(array).any(|it| it.subscripts.is_none()) {
            let size = model.object_of(array).and_then(|object| self.symbols[object].size);
            return match size {
                Some(size) => StmtKind::Touch {
                    end: base.clone().offset(Expr::long(size)),
                    start: base,
                    access,
                }
                .into(),
                None => require(Expr::truth(false)),
            };
        }
        let footprint = name_row(&model.accesses_to(array).map(Access::footprint).collect(), row);
        let strides = &model[array].strides;
        let unit = strides.last().expect("an array has a stride").to_expr();
        let (mut inhabited, mut start, mut end) = (Expr::truth(true), Expr::long(0), unit);
        for (at, stride) in (row.len()..).zip(strides) {
            let range = Range::of_subscript(&footprint, at, row.len());
            start = start + range.least.saturating_mul(stride.to_saturating_expr());
            end = end + range.greatest.saturating_mul(stride.to_saturating_expr());
            inhabited = range.inhabited;
        }
        // A box around accesses that never happen may reach below address 0.
        let address = |offset| {
            (base.clone().cast(Type::I64) + offset).greatest(Expr::long(0)).cast(Type::PTR)
        };
        Stmt::when(
            inhabited,
            vec![StmtKind::Touch { start: address(start), end: address(end), access }.into()],
        )
    }

    pub(crate) fn base_of(&self, array: ArrayId, row: &[VarId]) -> Expr {
        match (&self.model[array].root, row) {
            (Root::Base(base, _), _) => base.clone(),
            (Root::Rows(table), [outer @ .., last]) => {
                let entry = self
                    .base_of(*table, outer)
                    .element(Expr::index(*last), Expr::long(Type::PTR.bytes()));
                Expr::new(Type::PTR, ExprKind::StableLoad(entry.into()))
            }
            _ => unreachable!("scratch arrays overlap nothing"),
        }
    }
}

/// The same loops with other statements for each `Touch`, given its ends and whether it writes.
pub(super) fn for_each_touch(block: &[Stmt], instead: &dyn Fn(Expr, Expr, bool) -> Block) -> Block {
    replace_stmts(block, &mut |stmt| {
        let StmtKind::Touch { start, end, access } = &stmt.kind else { return None };
        Some(instead(start.clone(), end.clone(), *access == AccessKind::Write))
    })
}

pub(crate) fn name_row(set: &Set, row: &[VarId]) -> Set {
    set.rename(|dim| match dim {
        Dim::Free(at) => row.get(at as usize).map_or(dim, |&var| Dim::Var(var)),
        _ => dim,
    })
}
