//! For `PARAC_STATS`: the time and the traffic so far at each `parac_quiet`, which ends a phase.

use super::manager::Tally;
use super::shift::nanoseconds;
use crate::protocol::spin::Spin;
use crate::stats::{self, Quotient};
use alloc::vec::Vec;
use core::fmt::{self, Write};

const MOST_LISTED: usize = 256;

static QUIETS: Spin<Vec<(u64, Tally)>> = Spin::new(Vec::new());

pub fn note(tally: Tally) {
    if stats::are_wanted() {
        let mut quiets = QUIETS.lock();
        if quiets.len() < MOST_LISTED {
            quiets.push((nanoseconds(), tally));
        }
    }
}

/// A member of a JSON object and a comma, unless there was no quiet. Times count from the first.
pub fn write(out: &mut dyn Write) -> fmt::Result {
    let quiets = QUIETS.lock();
    let Some(&(first, _)) = quiets.first() else { return Ok(()) };
    for (index, (time, Tally { batches, bytes, .. })) in quiets.iter().enumerate() {
        let seconds = Quotient::<9>(time.saturating_sub(first), 1_000_000_000);
        out.write_str(if index == 0 { "\"quiets\": [" } else { ", " })?;
        write!(out, "{{\"seconds\": {seconds}, \"messages\": {batches}, \"bytes\": {bytes}}}")?;
    }
    out.write_str("], ")
}
