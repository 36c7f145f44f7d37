//! A comment at each place that `parac cc` runs on threads, and a translation does not.
//!
//! ```c
//! /* Not marked: `parac cc` must rewrite this before it can run it on threads. */
//! for (i = 1; i < n; i++)
//! ```

use crate::{Edit, Kind, Place, Program, Verdict, comment};
use parac_ir::{Rule, Stmt, Walk};
use std::collections::BTreeMap;

const IN_TURN: &str = "`parac cc` must rewrite these iterations to overlap them in turn";
const REWRITTEN: &str = "`parac cc` must rewrite this before it can run it on threads";

pub fn comments(program: &Program, places: &[Place]) -> Vec<Edit> {
    let (source, own_file) = (&program.source, program.file());
    let mut reasons = BTreeMap::new();
    let places = places.iter().filter(|it| it.file == own_file);
    for place in places.clone() {
        if let Verdict::Skipped(reason) = &place.verdict {
            reasons.insert(place.line, &reason[..]);
        }
    }
    let is_settled =
        |it: &&Place| it.kind != Kind::Recursion && !matches!(it.verdict, Verdict::Serial(_));
    let mut taken =
        Vec::from_iter(places.clone().filter(is_settled).map(|it| it.line..=it.last_line));
    let threaded =
        program.input.sites.iter().filter(|it| it.file == own_file && it.verdict.is_parallel());
    for site in threaded.filter(|it| !matches!(it.verdict, parac_ir::Verdict::Scheduled(_))) {
        let Some(function) =
            program.input.unit.functions.iter().find(|it| it.name == site.function)
        else {
            continue;
        };
        let mut span = None;
        function.body.each_stmt(&mut |it: &Stmt| {
            span = span.or((it.is_loop() && it.span.line == site.line).then_some(it.span));
        });
        let Some(span) = span else { continue };
        let lines = site.line..=span.last_line;
        let mut callees = program.effects.calls_from(&(span.start..span.end));
        if taken.iter().any(|it| it.start() <= lines.end() && lines.start() <= it.end())
            || callees
                .any(|call| places.clone().any(|it| it.is_marked() && it.function == call.name))
        {
            continue;
        }
        let reason = if site.verdict.rules().contains(&Rule::InTurn) { IN_TURN } else { REWRITTEN };
        reasons.insert(site.line, reason);
        taken.push(lines);
    }
    let edit = |(line, reason): (u32, &str)| {
        let at = source.tokens_in(source.line(line)).first()?.bytes.start;
        let mut edits = places.clone().flat_map(Place::edits);
        let is_free = source.starts_line(at) && !edits.any(|it| it.bytes.contains(&at));
        let indentation = source.indentation(at);
        let text = comment::of(&format!("Not marked: {reason}."), &indentation) + "\n";
        is_free.then(|| Edit::insert(at, text.replace('\n', &format!("\n{indentation}"))))
    };
    reasons.into_iter().filter(|_| program.has_true_lines()).filter_map(edit).collect()
}
