//! Which rank runs what? Divides the instances of a plan into shares, and finds what each touches.
//!
//! ```text
//! for i in 0..n:                       share low..high runs the plan for low <= i < high
//!   b[i] = a[i - 1] + a[i]      =>       reads a[low - 1 .. high], overwrites b[low .. high]
//! ```
//!
//! A share is a subset of the instances in the plan's own order, so it keeps its tiles and lanes.

mod division;
mod footprint;
mod margins;
mod portable;
pub mod statements;
mod traffic;

pub use division::Division;
pub use footprint::Footprint;

use parac_analysis::band::Row;
use parac_analysis::cost;
use parac_analysis::model::StmtId;
use parac_ir::Interval;
use parac_ir::spread::Hindrance;
use parac_rules::{Plan, Schedule};

/// Some consecutive parts of a plan.
pub struct Stage<'a> {
    pub parts: Vec<&'a Plan>,
    /// None if they have no loop.
    pub division: Option<Result<Division<'a>, Hindrance>>,
}

impl Stage<'_> {
    pub fn statements(&self) -> Vec<StmtId> {
        statements_of(&self.parts)
    }
}

fn statements_of(parts: &[&Plan]) -> Vec<StmtId> {
    let mut statements: Vec<_> = parts.iter().flat_map(|it| it.statements()).collect();
    statements.sort();
    statements
}

/// The whole plan, in its order. Neighbouring parts are one stage if one division suits them all.
pub fn stages(schedule: &Schedule) -> Vec<Stage<'_>> {
    let has_loops = |part: &Plan| {
        part.statements().iter().any(|&id| !schedule.model[id].nest.levels.is_empty())
    };
    let parts = match &schedule.plan {
        Plan::Sequence(parts) => parts.iter().collect(),
        whole => vec![whole],
    };
    let stage = |parts: &[_]| Stage {
        parts: Vec::from(parts),
        division: has_loops(parts[0]).then(|| Division::of(schedule, parts)),
    };
    let mut stages = Vec::new();
    for run in parts.chunk_by(|a, b| has_loops(a) == has_loops(b)) {
        match stage(run) {
            Stage { division: Some(Err(_)), .. } if run.len() > 1 => {
                stages.extend(run.chunks(1).map(stage));
            }
            together => stages.push(together),
        }
    }
    stages
}

/// Whether the parts' heaviest statement takes longer than its values take to reach the host.
pub fn has_heavy_terms(schedule: &Schedule, parts: &[&Plan]) -> bool {
    const CYCLES_TO_MOVE: f64 = 16.0;
    let (model, statements) = (&schedule.model, statements_of(parts));
    let instances = |id: StmtId| cost::instances(&model[id].nest.levels);
    let terms = statements.iter().map(|&id| instances(id)).fold(f64::MAX, f64::min);
    let main = division::heaviest(model, &statements);
    instances(main) * cost::statement_cycles(&model[main]) >= CYCLES_TO_MOVE * terms
}

/// For each part of a chunk of a loop, how ranks share it. None unless they share the heaviest.
pub fn within_chunk<'a>(
    schedule: &'a Schedule,
    parts: &[Plan],
    row: &Row,
    chunk: Interval,
) -> Option<Vec<Option<Division<'a>>>> {
    let main = division::heaviest(&schedule.model, &statements_of(&Vec::from_iter(parts)));
    let divisions: Vec<_> =
        parts.iter().map(|it| Division::of_chunk(schedule, it, row, chunk)).collect();
    divisions.iter().flatten().any(|it| it.statements.contains(&main)).then_some(divisions)
}
