//! Rule (a). Statements that share no written data run at the same time.
//!
//! ```text
//! a = f(n);         a = f(n);  |  b = g(n);
//! b = g(n);    =>
//! ```
//!
//! A statement is a call, an assignment, a declaration, a branch or a whole loop, and its data
//! includes that of its callees. One that prints or draws random numbers waits for all before it.

use super::Step;
use parac_ir::Checks;

/// Sets what each step waits for, given the earlier steps that share written memory with it.
/// Each step has its own copies of variables, so only a value that is passed on ties two steps.
pub(super) fn order(steps: &mut [Step], conflicts: &[u64]) {
    for (at, &conflicts) in conflicts.iter().enumerate() {
        let (earlier, [step, ..]) = steps.split_at_mut(at) else { continue };
        let source = |var| earlier.iter().rposition(|it| it.gives.contains(var));
        step.sources = step.needs.iter().filter_map(|var| Some((*var, source(var)?))).collect();
        let all = if step.footprint.is_ordered { (1 << at) - 1 } else { 0 };
        let mut direct = step.sources.values().fold(conflicts | all, |set, it| set | 1 << it);
        let mut trusts = 0;
        for (at, it) in earlier.iter().enumerate().filter(|_| !step.is_harmless) {
            match it.checks {
                Checks::None => {}
                Checks::EndAt(_) => (trusts, direct) = (trusts | 1 << at, direct | it.waits),
                Checks::Throughout => direct |= 1 << at,
            }
        }
        let indirect = members(direct).fold(0, |set, it| set | earlier[it].after);
        (step.waits, step.after) = (direct & !indirect, direct | indirect);
        step.trusts = trusts & !step.after;
        step.shares_memory = conflicts != 0;
    }
}

/// The pairs of heavy steps that may run at the same time.
pub(super) fn pairs(steps: &[Step]) -> Vec<[usize; 2]> {
    let heavy = || (0..steps.len()).filter(|&at| steps[at].is_heavy());
    let pairs = heavy().flat_map(|second| heavy().map(move |first| [first, second]));
    pairs.filter(|&[first, second]| first < second && !steps[second].follows(first)).collect()
}

/// The steps in a set of bits.
pub(super) fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..u64::BITS as usize).filter(move |at| set >> at & 1 == 1)
}
