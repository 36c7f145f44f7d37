//! `PARAC_SIMULATE_SAMPLE`: a few rows stand for all of a loop, so that one node can predict a
//! problem of any size. The program's results are then meaningless.

use super::cost::CYCLES_PER_NANOSECOND;
use super::cuts::{Layout, Range, Share};
use crate::environment::{number, setting};

/// The cycles that a sample should take, if samples are wanted.
pub fn cycles() -> Option<i64> {
    const LONGEST: i64 = 1_000_000;
    let parse = |text: &[u8]| number(text).filter(|it| (1..=LONGEST).contains(it));
    let expected = format_args!("a number of milliseconds from 1 to {LONGEST}");
    Some(setting(c"PARAC_SIMULATE_SAMPLE", expected, parse)? * 1_000_000 * CYCLES_PER_NANOSECOND)
}

/// Part of a middle share, with the rows that it needs to have an interior.
pub fn of(layout: &Layout, cycles: i64) -> Share {
    let (code, busy) = (layout.code, layout.bounds.busy);
    let Share { steps, rows } = layout.share(layout.batches / 2, layout.ranks / 2);
    let of_a_row = (layout.bounds.cycles / layout.batches / busy.length().max(1)).max(1);
    let wanted = (cycles / of_a_row).clamp(1, (busy.length() / layout.ranks).max(1));
    let from = rows.from.clamp(busy.from, (busy.to - wanted).max(busy.from));
    code.padded(Share { steps, rows: Range { from, to: from + wanted } })
}
