//! How does it run fast? Turns a plan into IR: the guard, tiles and tasks, packed and
//! register-tiled products, and loops with vector lanes.

mod bounds;
mod guard;
mod halos;
mod hoist;
mod kernel;
mod lanes;
mod lowering;
mod packing;
mod points;
mod reaches;
mod reductions;
mod registers;
mod scratch;
mod shares;
mod split;
mod statements;
mod stretch;
mod table;
mod tallies;
mod tile_sizes;
mod tiles;
mod time_loops;
mod trial;
mod verdicts;
mod work;

pub use bounds::Range;
pub use guard::Contenders;
pub use statements::{lower_statements, may_pay};
pub use time_loops::mark_time_loops;

use lowering::Lowering;
use parac_ir::{Obstacle, Options, Region, Span, Stmt, StmtKind, Verdict};
use parac_rules::Schedule;

/// A share of the serial time.
const MODEST: f64 = 0.25;

pub struct Optimized {
    pub region: Region,
    /// What became of each loop in it.
    pub loops: Vec<(Span, Verdict)>,
    /// Whether it gains so little, or on such a guess, that its inner loops need regions too.
    pub is_modest: bool,
}

pub fn optimize(
    region: &Region,
    schedule: &Schedule,
    options: &Options,
) -> Result<Optimized, Obstacle> {
    let mut lowering = Lowering::new(&schedule.model, options);
    let worthwhile = lowering.worthwhile(region, &schedule.plan)?;
    let mut body = lowering.unless_given_up();
    body.extend(lowering.guard(region)?);
    let layout = lowering.lay_out_scratch(&schedule.plan);
    body.extend(layout.clone());
    body.extend(lowering.lay_out_tallies());
    let work = lowering.work(region, schedule, &layout)?;
    let worthwhile = lowering.or_worth_spreading(worthwhile, schedule, &work)?;
    let mut work = lowering.with_slots(work);
    let (before, after) = lowering.speculation(region, &mut work)?;
    let mut work = [work, after, lowering.merge_tallies()].concat();
    if let Some(record) = lowering.errno_record {
        work = vec![Stmt::from(StmtKind::KeepErrno { record, body: work })];
    }
    body.extend(
        [lowering.probes(), lowering.fill_hints(), lowering.reserve_arena(), before, work].concat(),
    );
    body.extend(lowering.results());
    hoist::stable_loads(&mut body, &mut lowering.symbols);
    let loops = verdicts::of_loops(schedule, &lowering.techniques);
    let symbols = lowering.symbols.clone();
    let mut region = Region { symbols, worthwhile, body, ..region.clone() };
    lowering.pace(&mut region, &schedule.plan);
    let is_modest = schedule.cost > MODEST && !schedule.keeps_order()
        || region.search_test().is_some()
        || lowering.given_up.is_some();
    Ok(Optimized { region, loops, is_modest })
}
