//! Rule (c). A statement that depends on two processors goes to the one with more work. The data
//! becomes common, and a sluice carries the signal from the other.
//!
//! ```text
//! a = f(n);             a = f(n);          |  b = g(n / 2);
//! b = g(n / 2);    =>   pass the sluice    |  open the sluice
//! c = h(a, b);          c = h(a, b);       |
//! ```
//!
//! A processor that has since taken other work would hold the statement up, so it does not count.

use super::{Processor, Step};

pub(super) fn choose(processors: &[Processor], step: &Step) -> Option<usize> {
    let is_awaited = |at: &usize| processors[*at].last.is_some_and(|it| step.follows(it));
    let awaited = (0..processors.len()).filter(is_awaited);
    awaited.max_by(|&a, &b| processors[a].work.total_cmp(&processors[b].work))
}
