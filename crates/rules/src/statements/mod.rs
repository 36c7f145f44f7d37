//! APARAC's rules for the statements of a block: which run at the same time, and on which processor.

mod independent;
mod least_work;
mod most_work;
mod proposed_cluster;
mod saved_cluster;
mod survey;

pub use survey::Survey;

use crate::Rule;
use parac_analysis::liveness::Live;
use parac_analysis::statements::{Cycles, Effort, Footprint};
use parac_ir::outline::SourceStatement;
use parac_ir::{Block, Checks, ExprKind, Function, ObjectId, Span, Storage, Symbols, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// Fewer cycles than this do not pay for waking a thread and waiting for it.
pub const LEAST_SAVED: i64 = 100_000;
/// The pairs of statements that the test at run time looks at.
const MOST_PAIRS: usize = 6;

/// Consecutive statements of one block.
pub struct StatementSchedule<'a> {
    pub function: &'a Function,
    /// The function's, and the objects of its callees.
    pub symbols: Symbols,
    pub steps: Vec<Step<'a>>,
    pub processors: usize,
    /// Those that it can keep busy.
    pub threads: usize,
    /// The usual cycles until its last processor ends.
    length: f64,
}

/// One statement of a schedule. A set of steps is the bits of a word.
#[derive(Clone)]
pub struct Step<'a> {
    pub statement: &'a SourceStatement,
    pub block: Block,
    pub footprint: Footprint,
    pub effort: Effort,
    /// The variables whose values it takes, and those that it leaves for later.
    pub needs: Live,
    pub gives: Live,
    /// For those that it takes from an earlier step, that step.
    pub sources: BTreeMap<VarId, usize>,
    /// Whether it shares written memory with an earlier step.
    pub shares_memory: bool,
    /// The steps that it waits for, and all that have ended by then.
    pub waits: u64,
    after: u64,
    pub checks: Checks,
    /// Whether it may start while an earlier step can still end the program.
    is_harmless: bool,
    /// The steps that must be past their checks before it starts.
    pub trusts: u64,
    pub processor: usize,
    /// The rule that chose the processor.
    pub rule: Rule,
}

#[derive(Default)]
struct Processor {
    /// The cycles until its last step ends.
    work: f64,
    last: Option<usize>,
}

impl<'a> Step<'a> {
    fn new(
        statement: &'a SourceStatement,
        block: Block,
        footprint: Footprint,
        effort: Effort,
    ) -> Self {
        let (needs, gives, sources, shares_memory, waits, after, processor) = Default::default();
        let rule = Rule::LeastWork;
        Self {
            statement,
            block,
            footprint,
            effort,
            needs,
            gives,
            sources,
            shares_memory,
            waits,
            after,
            checks: Checks::None,
            is_harmless: false,
            trusts: 0,
            processor,
            rule,
        }
    }

    pub fn is_heavy(&self) -> bool {
        self.effort.whole.usual() >= LEAST_SAVED as f64
    }

    /// Whether it starts only when an earlier step has ended.
    pub fn follows(&self, earlier: usize) -> bool {
        self.after >> earlier & 1 == 1
    }

    pub fn awaited(&self) -> impl Iterator<Item = usize> + use<> {
        independent::members(self.waits)
    }
}

/// Gives the number of processors, and the cycles until the last one ends. `source` is the rule for
/// the steps that have a cluster.
fn place(
    steps: &mut [Step],
    source: Rule,
    cluster: impl Fn(&Step) -> Option<usize>,
) -> (usize, f64) {
    let (mut processors, mut ends) = (Vec::<Processor>::new(), Vec::<f64>::new());
    for (at, step) in steps.iter_mut().enumerate() {
        let chosen = cluster(step).map(|it| saved_cluster::choose(&mut processors, it));
        let (number, rule) = match (chosen, most_work::choose(&processors, step)) {
            (Some(number), _) => (number, source),
            (None, Some(number)) => (number, Rule::MostWork),
            (None, None) => (least_work::choose(&mut processors), Rule::LeastWork),
        };
        let last = processors[number].last.filter(|&it| !step.follows(it));
        if let Some(last) = last.filter(|_| rule != Rule::ProposedCluster) {
            step.waits |= 1 << last;
        }
        let start = step.awaited().map(|it| ends[it]).fold(processors[number].work, f64::max);
        ends.push(start + step.effort.whole.usual());
        (step.processor, step.rule) = (number, rule);
        processors[number] = Processor { work: ends[at], last: Some(at) };
    }
    (processors.len(), ends.into_iter().fold(0.0, f64::max))
}

impl<'a> StatementSchedule<'a> {
    fn new(function: &'a Function, symbols: Symbols, mut steps: Vec<Step<'a>>) -> Self {
        let (processors, length) = place(&mut steps, Rule::SavedCluster, |it| it.statement.cluster);
        Self { function, symbols, steps, processors, threads: processors, length }
    }

    pub fn span(&self) -> Span {
        let last = self.steps[self.steps.len() - 1].statement.span;
        Span { last_line: last.last_line, end: last.end, ..self.steps[0].statement.span }
    }

    /// The variables whose values on entry matter.
    pub fn inputs(&self) -> Live {
        let mut inputs = Live::new();
        for step in &self.steps {
            inputs.extend(step.needs.iter().filter(|it| !step.sources.contains_key(it)));
        }
        let bargains = self.bargains();
        let tested = self.pairs().into_iter().flatten().chain(bargains.iter().flatten());
        inputs.extend(tested.flat_map(Cycles::terms).flat_map(|it| it.1.vars_read()));
        inputs
    }

    /// The variables that a step passes on, to another or to the code after them.
    pub fn outputs(&self) -> Live {
        self.steps.iter().flat_map(|it| &it.gives).copied().collect()
    }

    /// Those that the statements name themselves.
    pub fn objects(&self) -> BTreeSet<ObjectId> {
        let mut objects = BTreeSet::new();
        for step in &self.steps {
            step.block.each_expr(&mut |expr| {
                if let ExprKind::Address(object) = expr.kind {
                    objects.insert(object);
                }
            });
        }
        objects
    }

    /// Whether an object ends with the statement that declares it.
    pub fn is_local(&self, object: ObjectId) -> bool {
        let Storage::Automatic { declared_at } = self.symbols[object].storage else { return false };
        let (span, mut introduced) =
            (self.span(), self.steps.iter().flat_map(|it| it.statement.introduces()));
        (span.start..span.end).contains(&declared_at) && introduced.all(|it| it.at != declared_at)
    }

    /// The cycles of pairs of statements that run at the same time. The schedule pays if both of
    /// any pair reach [`LEAST_SAVED`], and [`Self::bargains`] hold.
    pub fn pairs(&self) -> Vec<[&Cycles; 2]> {
        let pairs = independent::pairs(&self.steps).into_iter();
        let mut pairs = Vec::from_iter(pairs.map(|it| it.map(|at| &self.steps[at].effort.whole)));
        let saved = |[a, b]: &[&Cycles; 2]| a.usual().min(b.usual());
        pairs.sort_by(|a, b| saved(b).total_cmp(&saved(a)));
        pairs.truncate(MOST_PAIRS);
        pairs
    }

    /// For each step whose callees have threads of their own, the cycles of those loops, and the
    /// serial cycles that run beside it. It loses its threads, so the first must not be more.
    pub fn bargains(&self) -> Vec<[Cycles; 2]> {
        let numbered = || self.steps.iter().enumerate();
        let bargain = |(at, step): (usize, &Step)| {
            let mut beside = Cycles::default();
            let is_beside =
                |it: &(usize, &Step)| it.0 != at && !it.1.follows(at) && !step.follows(it.0);
            numbered().filter(is_beside).for_each(|it| beside.add(&it.1.effort.serial));
            [step.effort.threaded.clone(), beside]
        };
        numbered().filter(|it| it.1.effort.threaded.usual() > 0.0).map(bargain).collect()
    }

    /// The steps, with those first that have the most work left after their start.
    pub fn by_urgency(&self) -> Vec<usize> {
        let mut left = vec![0.0_f64; self.steps.len()];
        for (at, step) in self.steps.iter().enumerate().rev() {
            left[at] += step.effort.whole.usual();
            step.awaited().for_each(|it| left[it] = left[it].max(left[at]));
        }
        let mut order = Vec::from_iter(0..left.len());
        order.sort_by(|&a, &b| left[b].total_cmp(&left[a]));
        order
    }

    /// What became of a step, ranks apart.
    pub fn placement(&self, outline: &SourceStatement, step: &Step) -> parac_ir::Placement {
        let awaited = step.awaited().map(|it| &self.steps[it]);
        let sluices = awaited.filter(|it| it.processor != step.processor);
        parac_ir::Placement {
            statement: outline.number_of(step.statement),
            processor: step.processor,
            processors: self.processors,
            rule: step.rule,
            sluices: sluices.map(|it| it.statement.span.line).collect(),
            is_first: step.statement.span == self.steps[0].statement.span,
            has_ranks: false,
            tie: None,
        }
    }
}
