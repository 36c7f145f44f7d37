//! Where a file has no saved clusters, a schedule in which several statements work on arrays takes the
//! processors of [parac's own proposal](view.md#what-clusters-change), which keeps each beside its data.
//!
//! Rules (b) and (c) stand if the proposal would make the schedule 15% longer than they do, or pass
//! arrays between processors more often. A free thread still takes whichever statement is ready, so
//! the proposal binds only on ranks.

use super::{StatementSchedule, Step};
use crate::Rule;

const TOLERATED: f64 = 1.15;

fn handovers(steps: &[Step]) -> usize {
    let of =
        |step: &Step| step.awaited().filter(|&it| steps[it].processor != step.processor).count();
    steps.iter().filter(|it| it.shares_memory).map(of).sum()
}

impl StatementSchedule<'_> {
    /// Whether clusters could gain anything.
    pub fn has_arrays(&self) -> bool {
        self.steps.iter().filter(|it| it.is_heavy() && it.footprint.has_arrays()).count() > 1
    }

    pub fn consider(&mut self, proposal: impl Fn(&Step) -> Option<usize>) {
        let mut steps = self.steps.clone();
        let (processors, length) = super::place(&mut steps, Rule::ProposedCluster, proposal);
        if length <= TOLERATED * self.length && handovers(&steps) <= handovers(&self.steps) {
            (self.steps, self.processors, self.length) = (steps, processors, length);
            self.threads = self.threads.max(processors);
        }
    }
}
