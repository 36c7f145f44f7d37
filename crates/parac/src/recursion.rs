//! The road of recursive functions: a verdict for each of their calls, and then their forms.

use std::collections::BTreeSet;

use parac_emit::recursion::{Header, Outlined};
use parac_front::Tokens;
use parac_ir::goals::{Place, Recursion, Selection};
use parac_ir::{Function, Obstacle, Options, Region, Site, Technique, Unit, Verdict, Word};
use parac_recursion::Cycle;

use crate::containment::catch_panic;

#[derive(Default)]
pub struct Recursions {
    plans: Vec<Recursion>,
    selections: Vec<Selection>,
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
        for cycle in Cycle::all(unit).iter().filter(|it| it.members.iter().all(|it| is_open(it))) {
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
            let is_spelled = |(plan, function): (&Recursion, &&Function)| {
                let own = words(&plan.function).unwrap_or_default();
                let calls = own.iter().filter(|it| cycle.named(it).is_some());
                calls.count() == cycle.lines(function).len()
                    && plan.callees.iter().all(|it| words(it).is_some())
                    && [&plan.function].into_iter().chain(&plan.accomplices).all(|name| {
                        words(name).is_some_and(|it| it.windows(2).all(|it| is_plain(plan, it)))
                    })
            };
            let is_refused = |function: &&Function| {
                let pragmas = tokens.pragmas_in(function.span.start..function.span.end);
                pragmas.iter().any(|it| it.words == ["parac", "no_goals"])
            };
            let serial = |reason: &str| Verdict::Serial(Obstacle::Build(reason.to_owned()));
            let is_allowed = !cycle.members.iter().any(is_refused);
            let plans = || catch_panic(|| parac_recursion::found(unit, cycle, options));
            let verdict = match is_allowed.then(plans) {
                None => serial(Word::KEPT_SERIAL),
                Some(Ok(Ok(plans))) if plans.iter().zip(&cycle.members).all(is_spelled) => {
                    found.plans.extend(plans);
                    Verdict::Rewritten([Technique::Threads, Technique::Goals].into())
                }
                Some(Ok(Ok(_))) => serial("the function is not declared and called plainly"),
                Some(Ok(Err(reason))) => serial(&reason.to_string()),
                Some(Err(fault)) => Verdict::Serial(Obstacle::Internal(fault)),
            };
            for function in &cycle.members {
                let file = &unit.files[function.span.file.0 as usize];
                found.sites.extend(cycle.lines(function).into_iter().map(|line| Site {
                    file: file.clone(),
                    line,
                    function: function.name.clone(),
                    verdict: verdict.clone(),
                }));
            }
        }
        found.select(unit);
        found
    }

    /// Finds the selections in the planned functions and in all that they call.
    fn select(&mut self, unit: &Unit) {
        let named = |name: &str| unit.functions.iter().find(|it| it.name == name);
        let mut open = Vec::from_iter(self.plans.iter().filter_map(|it| named(&it.function)));
        let mut reached = BTreeSet::new();
        self.selections.clear();
        while let Some(function) = open.pop() {
            if function.untouchable.is_none() && reached.insert(&function.name) {
                self.selections.extend(parac_recursion::selections(unit, function));
                open.extend(parac_ir::callees(&function.body[..]).into_iter().filter_map(named));
            }
        }
    }

    /// Adds those of these functions that call themselves, and whose source spawns.
    pub fn add_spawned(&mut self, unit: &Unit, never_waiting: &BTreeSet<String>) {
        let functions = unit.functions.iter().filter(|it| never_waiting.contains(&it.name));
        let recursive = functions.filter(|it| !parac_recursion::recursive_lines(it).is_empty());
        self.plans.extend(recursive.filter_map(|it| parac_recursion::spawned(it).ok()));
        self.select(unit);
    }

    /// Drops the regions that the forms cannot hold, since a region's code is not copied with them:
    /// it would make a recursive call past the rehearsal, use a global in place of a goal's copy, or
    /// miss a checkpoint.
    pub fn displace(&self, unit: &Unit, regions: &mut Vec<Region>, sites: &mut [Site]) {
        for plan in &self.plans {
            let copies_global = plan.private.iter().any(|it| matches!(it.place, Place::Global(_)));
            let members = unit.functions.iter().filter(|it| plan.cycle.contains(&it.name));
            let cycle = Cycle { members: members.collect() };
            let is_copied =
                |it: &&Function| it.name == plan.function || plan.accomplices.contains(&it.name);
            for function in unit.functions.iter().filter(is_copied) {
                let (span, calls) = (function.span, cycle.lines(function));
                let is_inside = |it: &Region| (span.start..span.end).contains(&it.span.start);
                let recurses = |it: &Region| {
                    calls.iter().any(|line| (it.span.line..=it.span.last_line).contains(line))
                };
                let hides_call = regions.iter().any(|it| is_inside(it) && recurses(it));
                if !(copies_global || plan.fence.is_some() || hides_call) {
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
        let mut edited = rewritten.unwrap_or_else(|| text.to_vec());
        if !self.selections.is_empty() || self.plans.iter().any(|it| it.fence.is_some()) {
            edited = outlined(&edited).patched(&outlined(text), &self.plans, &self.selections);
        }
        let tokens = Tokens::new(&edited);
        let is_declared = tokens.words(0..u32::MAX).any(|it| it == "__parac_walk_3");
        let header = if is_declared { Header::Present } else { Header::Missing };
        Some(Outlined::new(&edited, tokens.definitions()).lowered(header, &self.plans, options))
    }
}

fn outlined(text: &[u8]) -> Outlined<'_> {
    Outlined::new(text, Tokens::new(text).definitions())
}

/// Whether the forms edit two neighbouring words rightly: they redirect only `name(`, and would
/// take a tag for the global of its name.
fn is_plain(plan: &Recursion, pair: &[&str]) -> bool {
    let is_copied = plan.cycle.iter().chain(&plan.accomplices).any(|it| it == pair[0]);
    let is_tag = matches!(pair[0], "struct" | "union" | "enum");
    let is_global = || plan.private.iter().any(|it| it.place == Place::Global(pair[1].to_owned()));
    (!is_copied || pair[1] == "(") && !(is_tag && is_global())
}
