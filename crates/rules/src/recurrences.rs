//! Lanes for a plane in which each point needs its neighbours both ways, as in Gauss-Seidel or an
//! alignment table.
//!
//! ```text
//!   lane 0   . . . . . x        Each lane takes a row, and lags behind the lane above by enough
//!   lane 1   . . . . x          steps that the points marked x are independent. The lanes move
//!   lane 2   . . . x            along their rows in lockstep.
//! ```
//!
//! An integer recurrence along a single row gets lanes by a scan instead.

use crate::groups::Group;
use crate::lanes::only_reads_ahead;
use crate::planner::Planner;
use crate::{Pace, Plan};
use parac_analysis::band::Row;
use parac_analysis::cost::SHORT_LOOP;
use parac_analysis::scan::Scan;
use parac_analysis::varying::{Layout, Varying, fits_lanes, is_contiguous};
use parac_ir::{StmtKind, Walk};

impl Planner<'_> {
    /// The two rows are legal, and the only ones left.
    pub fn recurrence(&self, group: &Group, [across, along]: [&Row; 2]) -> Option<Plan> {
        let (model, &[id]) = (group.model, &group.statements[..]) else { return None };
        let (body, &[outer, inner]) = (&model[id].body, &group.free_counters(id)[..]) else {
            return None;
        };
        let straight =
            body.iter().all(|it| matches!(it.kind, StmtKind::Assign(..) | StmtKind::Store { .. }));
        let mut writes =
            model.accesses_by(id).filter(|it| it.is_write() && it.address.reads(inner)).peekable();
        let writes_rows = writes.peek().is_some()
            && writes
                .all(|it| it.address.reads(outer) && is_contiguous(&it.address, it.bytes, inner));
        // A lane keeps its row in registers, so no other lane may write it, as in `a[i % 2][j]`.
        let shares_rows = group.dependences.iter().any(|it| {
            let overwrites = |&at: &usize| {
                model.accesses[at].is_write() && model.accesses[at].address.reads(inner)
            };
            it.accesses.iter().all(overwrites) && it.carrier.is_some()
        });
        let writes_rows = writes_rows && !shares_rows;
        let unit_steps = model[id].nest.levels.iter().all(|it| it.step == 1);
        let varying = Varying::new(body, outer, 1, Default::default());
        let fits =
            straight && writes_rows && unit_steps && fits_lanes(body, &varying, self.options);
        let waits = !group.is_parallel(across) && !group.inside(across).is_parallel(along);
        (fits && waits && across.counter(model, id) == Some(outer) && !model.has_own_arrays(id))
            .then_some(())?;
        let body = Plan::one_by_one(across.plus(along), Plan::Statement(id)).into();
        Some(Plan::Loop { row: across.clone(), pace: Pace::Lockstep, body })
    }

    /// Lanes along the one row that is left, where the statement is an integer recurrence.
    pub fn scan(&self, group: &Group, along: &Row) -> Option<Plan> {
        let (model, &[id]) = (group.model, &group.statements[..]) else { return None };
        let (body, &[counter]) = (&model[id].body, &group.free_counters(id)[..]) else {
            return None;
        };
        let scan = Scan::of(body, counter)?;
        let mut others = group.clone();
        others.dependences.retain(|it| {
            let [first, second] = it.accesses.map(|at| &model.accesses[at]);
            let load = second.address.clone().load(scan.value.ty);
            !(first.address == scan.address && !second.is_write() && scan.previous.contains(&load))
        });
        let is_upward = along.0[&id].slope(counter)?.as_constant() == Some(1);
        let is_long = model[id].nest.levels.iter().all(|it| {
            it.counter != counter
                || !it.is_thin && it.trips.is_none_or(|trips| trips > 4 * SHORT_LOOP)
        });
        let is_plain = !model.reduces(id) && !model.has_own_arrays(id) && model.gathered.is_empty();
        // Gathering its terms from a column would take as long as the recurrence does.
        let lanes = Varying::new(body, counter, 1, Default::default());
        let mut affine = model.accesses_by(id).filter(|it| it.subscripts.is_some());
        let streams = affine.all(|it| lanes.layout(&it.address, it.bytes) != Layout::Scattered);
        let row = Row::of_counter(&[id], counter);
        (is_upward && is_long && is_plain && streams && only_reads_ahead(&others, &row))
            .then_some(())?;
        Some(Plan::Loop { row, pace: Pace::Scan, body: Plan::Statement(id).into() })
    }
}
