//! The clusters that `parac view` would propose for a file, for a build that has no saved ones.

use crate::nests::Found;
use parac_analysis::graph::{Counted, Finding, Graph, Program, Running};
use parac_ir::outline::SourceStatement;
use parac_ir::{Options, Unit};
use parac_rules::statements::StatementSchedule;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const USUAL_COUNT: usize = 4;

pub(crate) fn apply(
    unit: &Unit,
    options: &Options,
    loops: &Found,
    schedules: &mut [StatementSchedule],
) {
    let is_saved = || unit.outlines.values().flat_map(|it| it.all()).any(|it| it.cluster.is_some());
    if !schedules.iter().any(StatementSchedule::has_arrays) || is_saved() {
        return;
    }
    let graph = graph(unit, options, loops, schedules);
    // Of the tasks of one statement, the first counts, as it does when they are saved.
    let tasks = graph.tasks.iter().zip(parac_view::proposal(&graph, USUAL_COUNT)).rev();
    let clusters = BTreeMap::from_iter(tasks.map(|(task, cluster)| (task.place.start, cluster)));
    for schedule in schedules.iter_mut().filter(|it| it.has_arrays()) {
        schedule.consider(|step| clusters.get(&step.statement.span.start).copied());
    }
}

fn graph(unit: &Unit, options: &Options, loops: &Found, schedules: &[StatementSchedule]) -> Graph {
    let threaded = loops.sites.iter().filter(|it| it.verdict.is_parallel());
    let threaded = BTreeSet::from_iter(threaded.map(|it| (&it.file[..], it.line)));
    let steps = schedules.iter().flat_map(|it| &it.steps).filter(|it| !it.block.is_empty());
    let line = |it: &SourceStatement| (&unit.files[it.span.file.0 as usize][..], it.span.line);
    let scheduled = BTreeSet::from_iter(steps.map(|it| it.statement.span.start));
    let finding = |_, statement: &SourceStatement| Finding {
        running: Running::of(
            statement,
            (statement.span.start, &scheduled),
            (line(statement), &threaded),
        ),
        counted: statement.counted.map(Counted::from),
    };
    let outlines = Vec::from_iter(unit.functions.iter().map(|it| unit.outlines.get(&it.name)));
    let options = &Options { whole_program: true, ..options.clone() };
    Graph::of(&Program { unit, options, outlines: &outlines, finding: &finding }, USUAL_COUNT)
}
