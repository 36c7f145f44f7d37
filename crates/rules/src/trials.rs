//! Irregular loops whose iterations add to places that may collide, or use one scratch buffer.
//!
//! ```text
//! for i:                               thread 0:  try 0     apply 0  try 2    apply 2
//!   for j in neighbours(i):      =>    thread 1:  try 1              apply 1  try 3
//!     if near(i, j): f[j] -= ..
//! ```
//!
//! A thread *tries* a chunk of iterations: it logs each update that really happens, and uses its own
//! copy of each buffer. In its turn it applies the log and hands the buffers back, so sums keep their
//! order. An iteration that fills the log, or reads from a buffer what it has not written, runs again
//! in that turn as the source has it. If most iterations do that to a buffer, the region gives up for
//! good: the original runs, with the regions of its inner loops.

use crate::{Plan, Schedule, price};
use parac_analysis::Model;
use parac_analysis::model::View;
use parac_ir::{Options, Region};

/// A lighter iteration waits for memory or for its branches, which the price does not see.
const LEAST_CYCLES: f64 = 100.0;

pub(crate) fn on_trial(region: &Region, options: &Options) -> Option<Schedule> {
    let model = Model::new(region, &View { is_on_trial: true, ..View::default() }, options).ok()?;
    let trial = model.trial.as_ref()?;
    let part = |id| if id == trial.statement { Plan::Trial(id) } else { Plan::Statement(id) };
    let plan = Plan::sequence(model.ids().into_iter().map(part).collect());
    let cost = price::planned(&model, &plan) / price::serial(&model);
    (options.force || trial.shares(&model).serial >= LEAST_CYCLES).then_some(())?;
    Some(Schedule { model, dependences: Vec::new(), plan, cost })
}
