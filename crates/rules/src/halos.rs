//! Threads for a row that is updated in place from elements that its loop has yet to reach.

use crate::groups::Group;
use crate::planner::Planner;
use crate::{Halos, Pace, Plan};
use parac_analysis::poly::Poly;

impl Planner<'_> {
    /// `points` is the group's plan on one thread.
    pub fn with_halos(&self, group: &Group, points: Plan) -> Plan {
        match self.reach(group, &points) {
            Some((written, ahead)) => Plan::Halos(Halos { written, ahead, body: points }.into()),
            None => points,
        }
    }

    fn reach(&self, group: &Group, points: &Plan) -> Option<(usize, Vec<Poly>)> {
        let (model, &[id]) = (group.model, &group.statements[..]) else { return None };
        // Lanes along a row that is not parallel mean that it only reads ahead.
        let Plan::Loop { row, pace: Pace::Lanes, .. } = points else { return None };
        let &[counter] = &group.free_counters(id)[..] else { return None };
        let is_plain = model[id].nest.levels.len() == 1 && model[id].nest.levels[0].step == 1;
        (is_plain && model[id].nest.domain.is_convex() && !self.in_task).then_some(())?;
        (row.0[&id] == Poly::var(counter) && !group.is_parallel(row)).then_some(())?;

        let is_store = |at: &usize| {
            model.accesses[*at].statement == Some(id) && model.accesses[*at].is_write()
        };
        let written = (0..model.accesses.len()).find(is_store)?;
        let write = &model.accesses[written];
        let (base, offset) = Poly::of_address(&write.address);
        let step = offset.slope(counter)?.as_constant().filter(|it| it.abs() == write.bytes)?;
        let own = model.accesses_by(id).filter(|it| it.array == write.array);
        // Only what the program surely touches can be copied.
        own.clone().any(|it| it.certain && it.address == write.address).then_some(())?;
        let ahead = own.map(|it| {
            let (own_base, own_offset) = Poly::of_address(&it.address);
            let bytes = (&own_offset - &offset).times(step.signum());
            (own_base == base
                && it.subscripts.is_some()
                && it.bytes == write.bytes
                && !bytes.reads(counter))
            .then_some(bytes)
        });
        Some((written, ahead.collect::<Option<_>>()?))
    }
}
