//! How many rounds of a time loop one stretch takes.
//!
//! An event that depends on the data, such as convergence, shows only afterwards, and the stretch
//! is then undone. So stretches start late and grow slowly, which keeps what is lost to a small
//! share of what has been done.

use crate::guard::require;
use crate::lowering::Lowering;
use parac_ir::{Expr, MachineFact, Region, Stmt, Walk};
use parac_rules::{Pace, Plan};

/// The rounds that must pass without an event before parac bets on more.
const PATIENCE: i64 = 32;
const FORCED_PATIENCE: i64 = 2;
/// Fewer rounds than this gain nothing from tiles. Nor do fewer than threads, which each take some.
const FEWEST: i64 = 4;
/// Enough to make up for a copy of the arrays.
const MOST_AT_STAKE: i64 = 128;
const MOST_FORESEEN: i64 = 1 << 16;
/// A round of fewer cycles has its data in the second cache anyway.
const LEAST_ROUND: i64 = 400_000;
/// About how much of its grids a stencil passes in a cycle of scalar code.
const BYTES_A_CYCLE: i64 = 4;

impl Lowering<'_> {
    /// Has a stretch choose its own number of rounds. Any other region stays as it is.
    pub fn pace(&self, region: &mut Region, plan: &Plan) {
        let Some(stretch) = &mut region.stretch else { return };
        let (long, rounds) = (Expr::long, stretch.rounds);
        let fewest = match self.options.may_reassociate {
            // The loops inside may sum in another order, so the machine must not decide who runs.
            true => long(PATIENCE),
            false => long(FEWEST).greatest(Expr::machine(MachineFact::Threads)),
        };
        let mut most = long(MOST_FORESEEN);
        if self.model.failed.is_some() {
            stretch.patience = if self.options.force { FORCED_PATIENCE } else { PATIENCE };
            let won = Expr::index(rounds) - long(stretch.patience);
            most = fewest.clone() + (long(4) * won).least(long(MOST_AT_STAKE));
        }
        if !self.options.force {
            // Two, since a loop that swaps its buffers has been unrolled.
            let cycles = self.serial_cycles().floor_div(long(2));
            let mut test = long(LEAST_ROUND).at_most(cycles.clone());
            let is_recurrence =
                plan.any(&|it| matches!(it, Plan::Loop { pace: Pace::Lockstep, .. }));
            if self.model.failed.is_some() && !is_recurrence && !self.options.may_reassociate {
                // Rounds that are parallel by themselves lose only where they wait for memory.
                let second =
                    Expr::machine(MachineFact::Level2) * Expr::machine(MachineFact::Threads);
                let cached = Expr::machine(MachineFact::Level3).greatest(second);
                test = test.and(cached.below(cycles * long(BYTES_A_CYCLE)));
            }
            let mut test = self.at_call_site(test);
            test.substitute(rounds, &long(2));
            region.worthwhile = test;
        }
        let needed = stretch.foresight.vars_read().into_iter();
        let needed = needed.filter(|it| !stretch.foresight.vars_assigned().contains(it));
        region.inputs.extend(needed.filter(|it| !region.inputs.contains(it)).collect::<Vec<_>>());
        let enough = require(fewest.at_most(Expr::index(rounds)));
        let first = [vec![Stmt::assign(rounds, most)], stretch.foresight.clone(), vec![enough]];
        region.body.splice(..0, first.concat());
    }
}
