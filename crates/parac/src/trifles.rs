//! A file with a region is compiled twice. A large one is left alone if its regions are all trifles.

use crate::nests::Found;
use parac_analysis::weight::is_trifle;
use parac_ir::{Options, Region, Stmt, Unit, Walk};

/// A file with no more statements than this compiles in a moment.
const SMALL_FILE: usize = 200;

const REASON: &str = "it does little work, and only such loops could gain in this large file; move it to a small file if it is hot";

pub(crate) fn forgo(found: &mut Found, unit: &Unit, options: &Options) {
    let mut statements = 0;
    unit.functions.iter().for_each(|it| it.body.each_stmt(&mut |_| statements += 1));
    let is_light = |region: &Region| {
        let is_it =
            |it: &Stmt| (it.span.start, it.span.end) == (region.span.start, region.span.end);
        unit.functions
            .iter()
            .any(|it| it.body.any_stmt(|it| is_it(it) && it.is_loop() && is_trifle(unit, it)))
    };
    if !options.force && statements > SMALL_FILE && found.regions.iter().all(is_light) {
        found.give_up(REASON);
    }
}
