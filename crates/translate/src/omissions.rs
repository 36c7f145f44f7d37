//! A comment at each place that `parac cc` runs on threads, and a translation does not.
//!
//! ```c
//! /* Not marked: `parac cc` makes goals of these calls, and chooses at run time which. */
//! sort(a, lo, mid);
//! ```

use crate::{Edit, Place, Program, Verdict, comment};
use parac_ir::{Rule, Site, Stmt, Walk};
use std::collections::BTreeMap;

const RECURSION: &str = "`parac cc` makes goals of these calls, and chooses at run time which. A mark \
    would make one of every call";
const IN_TURN: &str = "`parac cc` splits these iterations into parts, and overlaps them in turn";
const REWRITTEN: &str = "`parac cc` must rewrite this before it can run it on threads";

/// `sites` are the verdicts of `parac cc`.
pub fn comments(program: &Program, places: &[Place], sites: &[Site]) -> Vec<Edit> {
    let (source, own_file) = (&program.source, program.file());
    let mut reasons = BTreeMap::new();
    let places = places.iter().filter(|it| it.file == own_file);
    for place in places.clone() {
        if let Verdict::Skipped(reason) = &place.verdict {
            reasons.insert(place.line, &reason[..]);
        }
    }
    let is_settled = |it: &&Place| !matches!(it.verdict, Verdict::Serial(_));
    let mut taken =
        Vec::from_iter(places.clone().filter(is_settled).map(|it| it.line..=it.last_line));
    let threaded = sites.iter().filter(|it| it.file == own_file && it.verdict.is_parallel());
    for site in threaded.filter(|it| !matches!(it.verdict, parac_ir::Verdict::Scheduled(_))) {
        let Some(function) =
            program.input.unit.functions.iter().find(|it| it.name == site.function)
        else {
            continue;
        };
        let mut last_line = None;
        function.body.each_stmt(&mut |it: &Stmt| {
            last_line = last_line
                .or((it.is_loop() && it.span.line == site.line).then_some(it.span.last_line));
        });
        let lines = site.line..=last_line.unwrap_or(site.line);
        if taken.iter().any(|it| it.start() <= lines.end() && lines.start() <= it.end()) {
            continue;
        }
        let rules = site.verdict.rules();
        let (reason, lines) = match () {
            () if last_line.is_none() => (RECURSION, site.line..=site.line + 1),
            () if rules.contains(&Rule::InTurn) => (IN_TURN, lines),
            () => (REWRITTEN, lines),
        };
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
