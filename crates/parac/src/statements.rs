//! The road of a unit's statements, once the rules for loops have had their turn.

use crate::containment::catch_panic;
use crate::nests::Found;
use crate::proposal;
use parac_analysis::origins::Origins;
use parac_analysis::statements::{Callees, with_failures_cut};
use parac_ir::{Function, Obstacle, Options, Placement, Site, Span, Unit, Verdict};
use parac_optimize::lower_statements;
use parac_rules::statements::Survey;
use std::collections::BTreeSet;

/// The regions and sites to add to those of the loops.
pub(crate) fn schedule(unit: &Unit, origins: &Origins, options: &Options, loops: &Found) -> Found {
    catch_panic(|| search(unit, origins, options, loops)).unwrap_or_else(|message| {
        let (file, function) = (unit.files[0].clone(), unit.functions[0].name.clone());
        let verdict = Verdict::Serial(Obstacle::Internal(message));
        Found { regions: Vec::new(), sites: vec![Site { file, line: 1, function, verdict }] }
    })
}

fn search(parsed: &Unit, origins: &Origins, options: &Options, loops: &Found) -> Found {
    let threaded = loops.sites.iter().filter(|it| it.verdict.is_parallel());
    let threaded: BTreeSet<_> = threaded.map(|it| (&it.function[..], it.line)).collect();
    let has_threads =
        |function: &Function, span: Span| threaded.contains(&(&function.name[..], span.line));
    let rewritten =
        loops.regions.iter().map(|it| it.stretch.as_ref().map_or(it.span, |it| it.around));
    let (unit, rewritten) =
        (&parac_normalize::with_known_calls(parsed), &Vec::from_iter(rewritten));
    let cut = with_failures_cut(unit);
    let callees = Callees::new(&cut, options);
    let survey = Survey { unit, callees, origins, has_threads: &has_threads, rewritten };
    let mut found = Found::default();
    let mut schedules = survey.schedules();
    schedules.retain(|it| parac_optimize::may_pay(it, options));
    proposal::apply(parsed, options, loops, &mut schedules);
    for schedule in schedules {
        let (region, ties) = lower_statements(&schedule, &survey.callees, origins, options);
        found.regions.push(region);
        let steps = schedule.steps.iter().zip(ties).filter(|it| !it.0.block.is_empty());
        found.sites.extend(steps.map(|(step, tie)| {
            let Span { file, line, .. } = step.statement.span;
            let (file, function) =
                (unit.files[file.0 as usize].clone(), schedule.function.name.clone());
            let placement = schedule.placement(&unit.outlines[&function], step);
            let placement = Placement { has_ranks: options.ranks, tie, ..placement };
            Site { file, line, function, verdict: Verdict::Scheduled(placement) }
        }));
    }
    found
}
