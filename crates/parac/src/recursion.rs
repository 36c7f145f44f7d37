//! The road of recursive functions: a verdict for each of their calls, and then their forms.

use std::collections::BTreeSet;

use parac_emit::recursion::{Header, lower};
use parac_front::Tokens;
use parac_ir::goals::{Place, Recursion};
use parac_ir::{Function, Obstacle, Options, Region, Site, Technique, Unit, Verdict};

use crate::containment::catch_panic;

#[derive(Default)]
pub struct Recursions {
    plans: Vec<Recursion>,
    pub sites: Vec<Site>,
}

impl Recursions {
    /// Those that parac finds among some of the functions of a text.
    pub fn found(
        text: &[u8],
        unit: &Unit,
        options: &Options,
        is_open: impl Fn(&Function) -> bool,
    ) -> Self {
        let mut found = Self::default();
        let mut outlines = None;
        for function in unit.functions.iter().filter(|it| is_open(it)) {
            let lines = parac_recursion::recursive_lines(function);
            if lines.is_empty() {
                continue;
            }
            let (tokens, outlines) = outlines.get_or_insert_with(|| {
                let tokens = Tokens::new(text);
                let outlines = tokens.definitions();
                (tokens, outlines)
            });
            // The forms are made from the text, which must show each call that the proof saw.
            let words = |name: &str| {
                let outline = outlines.iter().find(|it| tokens.next(it.name.start) == name)?;
                Some(Vec::from_iter(tokens.words(outline.body.clone())))
            };
            let is_spelled = |plan: &Recursion| {
                let own = words(&plan.function).unwrap_or_default();
                own.iter().filter(|it| **it == plan.function).count() == lines.len()
                    && [&plan.function].into_iter().chain(&plan.accomplices).all(|name| {
                        words(name).is_some_and(|it| it.windows(2).all(|it| is_plain(plan, it)))
                    })
            };
            let verdict = match catch_panic(|| parac_recursion::found(unit, function, options)) {
                Ok(Ok(plan)) if is_spelled(&plan) => {
                    found.plans.push(plan);
                    Verdict::Rewritten([Technique::Threads].into())
                }
                Ok(Ok(_)) => Verdict::Serial(Obstacle::Build(
                    "the function is not declared and called plainly".into(),
                )),
                Ok(Err(reason)) => Verdict::Serial(Obstacle::Build(reason.to_string())),
                Err(fault) => Verdict::Serial(Obstacle::Internal(fault)),
            };
            let file = &unit.files[function.span.file.0 as usize];
            let site = |line| Site {
                file: file.clone(),
                line,
                function: function.name.clone(),
                verdict: verdict.clone(),
            };
            found.sites.extend(lines.into_iter().map(site));
        }
        found
    }

    /// Adds those of these functions that call themselves, and whose source spawns.
    pub fn add_spawned(&mut self, unit: &Unit, never_waiting: &BTreeSet<String>) {
        let functions = unit.functions.iter().filter(|it| never_waiting.contains(&it.name));
        let recursive = functions.filter(|it| !parac_recursion::recursive_lines(it).is_empty());
        self.plans.extend(recursive.filter_map(|it| parac_recursion::spawned(it).ok()));
    }

    /// Drops the regions that the forms cannot hold, since a region's code is not copied with them:
    /// it would make a recursive call past the rehearsal, or use a global in place of a goal's copy.
    pub fn displace(&self, unit: &Unit, regions: &mut Vec<Region>, sites: &mut [Site]) {
        for plan in &self.plans {
            let copies_global = plan.private.iter().any(|it| matches!(it.place, Place::Global(_)));
            let is_copied =
                |it: &&Function| it.name == plan.function || plan.accomplices.contains(&it.name);
            for function in unit.functions.iter().filter(is_copied) {
                let (span, calls) = (function.span, parac_recursion::recursive_lines(function));
                let is_inside = |it: &Region| (span.start..span.end).contains(&it.span.start);
                let recurses = |it: &Region| {
                    calls.iter().any(|line| (it.span.line..=it.span.last_line).contains(line))
                };
                if !(copies_global || regions.iter().any(|it| is_inside(it) && recurses(it))) {
                    continue;
                }
                regions.retain(|it| !is_inside(it));
                let own = sites.iter_mut().filter(|it| it.function == function.name);
                for site in own.filter(|it| !matches!(it.verdict, Verdict::Serial(_))) {
                    let reason = format!("it runs inside the goals of `{}`", plan.function);
                    site.verdict = Verdict::Serial(Obstacle::Build(reason));
                }
            }
        }
    }

    /// `rewritten` is the text with its regions, if it has any.
    pub fn apply(
        &self,
        text: &[u8],
        rewritten: Option<Vec<u8>>,
        options: &Options,
    ) -> Option<Vec<u8>> {
        if self.plans.is_empty() {
            return rewritten;
        }
        let text = rewritten.as_deref().unwrap_or(text);
        let tokens = Tokens::new(text);
        let is_declared = tokens.words(0..u32::MAX).any(|it| it == "__parac_walk_3");
        let header = if is_declared { Header::Present } else { Header::Missing };
        Some(lower(text, header, &tokens.definitions(), &self.plans, options))
    }
}

/// Whether the forms edit two neighbouring words rightly: they redirect only `name(`, and would
/// take a tag for the global of its name.
fn is_plain(plan: &Recursion, pair: &[&str]) -> bool {
    let is_copied = plan.function == pair[0] || plan.accomplices.iter().any(|it| it == pair[0]);
    let is_tag = matches!(pair[0], "struct" | "union" | "enum");
    let is_global = || plan.private.iter().any(|it| it.place == Place::Global(pair[1].to_owned()));
    (!is_copied || pair[1] == "(") && !(is_tag && is_global())
}
