//! Rule (b). An independent statement goes to the processor with the least work so far.
//!
//! There are up to 32 processors, whatever the machine has. At run time the rule holds again: the
//! thread that is free first takes the next statement, and the longest are taken first.

use super::Processor;

pub(super) const MOST_PROCESSORS: usize = 32;

pub(super) fn choose(processors: &mut Vec<Processor>) -> usize {
    if processors.len() < MOST_PROCESSORS {
        processors.push(Processor::default());
    }
    let work = |at: &usize| (processors[*at].last.is_some(), processors[*at].work);
    let by_work =
        |a: &usize, b: &usize| work(a).0.cmp(&work(b).0).then(work(a).1.total_cmp(&work(b).1));
    (0..processors.len()).min_by(by_work).expect("there is a processor")
}
