//! Lanes for a plane in which each point needs its neighbours both ways, as in Gauss-Seidel or an
//! alignment table.
//!
//! ```text
//!   lane 0   . . . . . x        Each lane takes a row, and lags behind the lane above by enough
//!   lane 1   . . . . x          steps that the points marked x are independent. The lanes move
//!   lane 2   . . . x            along their rows in lockstep.
//! ```

use crate::groups::Group;
use crate::planner::Planner;
use crate::{Pace, Plan};
use parac_analysis::band::Row;
use parac_analysis::varying::{Varying, fits_lanes, is_contiguous};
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
}
