//! What was done to each source loop.

use parac_analysis::model::StmtId;
use parac_ir::spread::Distribution;
use parac_ir::{Span, Technique, Verdict, Walk};
use parac_rules::Schedule;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn of_loops(
    schedule: &Schedule,
    techniques: &BTreeMap<StmtId, BTreeSet<Technique>>,
) -> Vec<(Span, Verdict)> {
    let model = &schedule.model;
    let mut loops = BTreeMap::new();
    for id in model.ids() {
        let mut spans: Vec<_> =
            model[id].nest.levels.iter().map(|it| (it.span, Some(it.counter))).collect();
        model[id]
            .body
            .each_stmt(&mut |stmt| spans.extend(stmt.is_loop().then_some((stmt.span, None))));
        for (span, counter) in spans {
            let (_, used) = loops.entry(span).or_insert((counter, BTreeSet::new()));
            used.extend(techniques.get(&id).into_iter().flatten().cloned());
        }
    }
    let verdict = |counter: Option<_>, used: BTreeSet<_>| {
        let faster = used.iter().any(Technique::is_gain);
        let leaves =
            used.iter().any(|it| matches!(it, Technique::Ranks(Distribution::Ranks { .. })));
        match counter.and_then(|it| schedule.carried_by(it)) {
            obstacle if !faster => {
                let obstacle = obstacle.unwrap_or(parac_ir::Obstacle::TooLittleWork);
                if leaves { Verdict::InOrder(obstacle, used) } else { Verdict::Serial(obstacle) }
            }
            Some(obstacle) => Verdict::InOrder(obstacle, used),
            None => Verdict::Rewritten(used),
        }
    };
    loops.into_iter().map(|(span, (counter, used))| (span, verdict(counter, used))).collect()
}
