//! The search for the nests of a function that gain, and the road of each.

use crate::concurrently;
use crate::containment::{catch_panic, contain};
use crate::pipeline::Failure;
use parac_analysis::measured::Measured;
use parac_analysis::origins::Origins;
use parac_analysis::varying::breaks;
use parac_ir::{
    Function, Obstacle, Options, Region, Site, Span, Stmt, StmtKind, Unit, Verdict, Walk, Word,
};
use parac_normalize::Extractor;
use parac_optimize::Optimized;
use parac_rules::Schedule;
use std::cell::Cell;

/// The operations that isl may spend on one nest: a few seconds' worth.
pub(crate) const ISL_QUOTA: u64 = 12_000_000;

/// How many times as much it may spend on a nest that is said to be hot.
const HOT_EFFORT: u64 = 4;

/// What part of that a doubtful nest gets: one inside a nest that spent it all, or one of integers
/// alone that a link looks at again.
const DOUBTFUL_DIVISOR: u64 = 4;

/// The nests that are tried in one function. Those that are said to be hot are tried beyond it.
const FUNCTION_BUDGET: u32 = 4000;

/// How many nests one counts for, if it spends its whole quota.
const OVERRUN: u32 = 500;

const MOST_FUSED: usize = 4;

#[derive(Default)]
pub(crate) struct Found {
    pub regions: Vec<Region>,
    /// Outer loops first.
    pub sites: Vec<Site>,
}

impl Found {
    /// Leaves all its loops as they are.
    pub(crate) fn give_up(&mut self, reason: &str) {
        self.regions.clear();
        for site in self.sites.iter_mut().filter(|it| !matches!(it.verdict, Verdict::Serial(_))) {
            site.verdict = Verdict::Serial(Obstacle::Build(reason.into()));
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.regions.extend(other.regions);
        self.sites.extend(other.sites);
    }
}

/// Rewrites what it can in these functions, several at a time.
pub(crate) fn search_all<'a>(
    unit: &Unit,
    origins: &Origins,
    functions: impl Iterator<Item = &'a Function>,
    options: &Options,
) -> Result<Found, Failure> {
    let functions: Vec<_> = functions.filter(|it| it.body.any_stmt(Stmt::is_loop)).collect();
    let in_one = |it: &&Function| contain(|| Ok(search(unit, origins, it, options, &it.body)));
    let mut found = Found::default();
    for part in concurrently::map(&functions, in_one) {
        found.extend(part?);
    }
    // For what the caller prices next.
    Measured::for_nest(unit, &Word::default()).put_in_force();
    Ok(found)
}

/// Rewrites what it can in some of a function's statements.
pub(crate) fn search(
    unit: &Unit,
    origins: &Origins,
    function: &Function,
    options: &Options,
    block: &[Stmt],
) -> Found {
    let mut found = Found::default();
    if block.any_stmt(Stmt::is_loop) {
        let extractor = Extractor::new(unit, function, options);
        let Found { regions, sites } = &mut found;
        let (spent, overruns) = Default::default();
        Search { unit, origins, function, extractor, options, spent, overruns, regions, sites }
            .block(block);
    }
    found
}

pub(crate) fn site(unit: &Unit, function: &Function, source_loop: &Stmt, verdict: Verdict) -> Site {
    let file = unit.files[source_loop.span.file.0 as usize].clone();
    Site { file, line: source_loop.span.line, function: function.name.clone(), verdict }
}

type Rules = fn(&Region, &Options) -> Result<Schedule, Obstacle>;

/// The road of one region.
fn rewrite(search: &Search, mut region: Region, rules: Rules) -> Result<Optimized, Obstacle> {
    let Search { unit, origins, function, options, .. } = search;
    let word = function.loop_texts.get(&region.span).map(|it| it.word.clone()).unwrap_or_default();
    let word = Word { span: region.span, ..word };
    let quota = search.quota(&region, &word);
    Measured::for_nest(unit, &word).put_in_force();
    let may_reassociate = options.may_reassociate || word.reorders_sums;
    let options = &Options { may_reassociate, word, ..(*options).clone() };
    region.targets = origins.targets(function, &region);
    let planned = parac_isl::with_quota(quota, || {
        parac_optimize::optimize(&region, &rules(&region, options)?, options)
    });
    let optimized = planned.map_err(|failure| match failure {
        parac_isl::Failure::OverQuota => {
            search.spent.update(|it| it + OVERRUN);
            Obstacle::OverBudget
        }
        parac_isl::Failure::Refused(message) => Obstacle::Internal(format!("isl: {message}")),
    })??;
    parac_ir::verify(&optimized.region.symbols, &optimized.region.body)
        .map_err(|violation| Obstacle::Internal(violation.to_string()))?;
    Ok(optimized)
}

fn attempt<T>(step: impl FnOnce() -> Result<T, Obstacle>) -> Result<T, Obstacle> {
    catch_panic(step).unwrap_or_else(|message| Err(Obstacle::Internal(message)))
}

/// Whether a region is loops that run to their ends in silence, so that a stretch could add nothing.
fn is_uneventful(region: &Region) -> bool {
    region.body.iter().all(|stmt| match &stmt.kind {
        StmtKind::For(it) => !breaks(&it.body) && !it.body.any_expr(|it| it.is_ordered_call()),
        _ => !stmt.is_loop(),
    })
}

/// Looks for the outermost loops of a function that can be rewritten.
struct Search<'a, 'u> {
    unit: &'a Unit,
    origins: &'a Origins<'u>,
    function: &'a Function,
    extractor: Extractor<'a>,
    options: &'a Options,
    /// Of [`FUNCTION_BUDGET`].
    spent: Cell<u32>,
    /// The nests that spent their whole quota.
    overruns: Vec<Span>,
    regions: &'a mut Vec<Region>,
    sites: &'a mut Vec<Site>,
}

impl Search<'_, '_> {
    fn block(&mut self, block: &[Stmt]) {
        let mut rest = block;
        while let [stmt, after @ ..] = rest {
            if let Some(fused) = self.neighbours(rest) {
                rest = &rest[fused..];
                continue;
            }
            if !matches!(stmt.kind, StmtKind::Loop(_)) || !self.nest(stmt) {
                stmt.blocks().into_iter().for_each(|inner| self.block(inner));
            }
            rest = after;
        }
    }

    /// Rewrites as many of the first statements as become one pass, if several do.
    fn neighbours(&mut self, block: &[Stmt]) -> Option<usize> {
        let texts = &self.function.loop_texts;
        let touch = |pair: &&[Stmt]| {
            texts.contains_key(&pair[0].span)
                && texts.get(&pair[1].span).is_some_and(|it| it.previous_end == pair[0].span.end)
                && pair.iter().all(|it| {
                    it.is_loop() && self.refusal(it).is_none() && !texts[&it.span].word.has_facts()
                })
        };
        let most = block.windows(2).take(MOST_FUSED - 1).take_while(touch).count() + 1;
        let fuse = |count| {
            let region = || self.extractor.region_of(&block[..count]);
            let fused = attempt(|| rewrite(self, region()?, parac_rules::schedule_neighbours));
            Some((count, fused.ok()?))
        };
        let (count, optimized) = (2..=most).map_while(fuse).last()?;
        self.accept(&block[..count], optimized);
        Some(count)
    }

    /// Tells whether the loops inside have been dealt with too.
    fn nest(&mut self, nest: &Stmt) -> bool {
        if let Some(obstacle) = self.refusal(nest) {
            self.report(nest, Verdict::Serial(obstacle));
            return false;
        }
        self.spent.update(|it| it + 1);
        let region = attempt(|| self.extractor.region(nest));
        let has_events = !region.as_ref().is_ok_and(is_uneventful);
        let rewritten = attempt(|| rewrite(self, region?, parac_rules::schedule));
        match rewritten.or_else(|obstacle| attempt(|| self.after_init(nest, obstacle))) {
            Ok(optimized) => {
                self.accept(std::slice::from_ref(nest), optimized);
                return true;
            }
            Err(obstacle) => {
                let verdict = has_events.then(|| self.stretch(nest)).flatten();
                if matches!(obstacle, Obstacle::OverBudget) {
                    self.overruns.push(nest.span);
                }
                let serial = || Verdict::Serial(self.extractor.explain(nest, obstacle));
                self.report(nest, verdict.unwrap_or_else(serial));
            }
        }
        false
    }

    fn quota(&self, region: &Region, word: &Word) -> u64 {
        let holds_it = |it: &Span| it.start < region.span.start && region.span.end <= it.end;
        let is_doubtful = self.overruns.iter().any(holds_it)
            || self.options.is_second_look && !region.body.any_expr(|it| it.ty.scalar.is_float());
        match word.is_hot {
            true => HOT_EFFORT * ISL_QUOTA,
            false if is_doubtful && !self.options.force => ISL_QUOTA / DOUBTFUL_DIVISOR,
            false => ISL_QUOTA,
        }
    }

    /// Why a nest is not even tried.
    fn refusal(&self, nest: &Stmt) -> Option<Obstacle> {
        if self.function.keeps_serial(nest.span) {
            return Some(Obstacle::Build(Word::KEPT_SERIAL.into()));
        }
        let is_hot = self.function.loop_texts.get(&nest.span).is_some_and(|it| it.word.is_hot);
        (self.spent.get() >= FUNCTION_BUDGET && !is_hot).then_some(Obstacle::FunctionOverBudget)
    }

    /// Tries a loop without its first clause, if that may be what stood in the way.
    fn after_init(&self, nest: &Stmt, obstacle: Obstacle) -> Result<Optimized, Obstacle> {
        let (rest, at) = self.extractor.after_init(nest).ok_or(obstacle)?;
        rewrite(self, Region { after_init: Some(at), ..rest? }, parac_rules::schedule)
    }

    fn stretch(&mut self, time_loop: &Stmt) -> Option<Verdict> {
        let stretch = || self.extractor.stretch(time_loop);
        match attempt(|| rewrite(self, stretch()?, parac_rules::schedule_stretch)) {
            Ok(Optimized { region, loops, .. }) => {
                self.regions.push(region);
                loops.into_iter().find(|(span, _)| *span == time_loop.span).map(|it| it.1)
            }
            Err(fault @ Obstacle::Internal(_)) => Some(Verdict::Serial(fault)),
            Err(_) => None,
        }
    }

    fn accept(&mut self, nests: &[Stmt], Optimized { region, loops, is_modest }: Optimized) {
        nests.each_stmt(&mut |stmt| {
            if stmt.is_loop() {
                let own = loops.iter().find(|(span, _)| *span == stmt.span);
                let idle = Verdict::Serial(Obstacle::WrittenOut);
                self.report(stmt, own.map_or(idle, |(_, verdict)| verdict.clone()));
            }
        });
        self.regions.push(region);
        // The original behind the guard gets regions of its own, which need no second report.
        let reported = self.sites.len();
        match nests {
            [only] if is_modest => only.blocks().into_iter().for_each(|inner| self.block(inner)),
            [_] => {}
            _ => nests.chunks(1).for_each(|nest| self.block(nest)),
        }
        self.sites.truncate(reported);
    }

    fn report(&mut self, source_loop: &Stmt, verdict: Verdict) {
        self.sites.push(site(self.unit, self.function, source_loop, verdict));
    }
}
