//! The estimated share of a run that each function and each place of a build takes.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::times::{ESTIMATED, MEASURED, Times};
use super::{Loop, Report, Work};

/// A function, by the place of its file's report.
pub type Node<'a> = (usize, &'a str);
type Edges<'a> = BTreeMap<Node<'a>, Vec<(Node<'a>, f64)>>;

pub struct Heat<'a> {
    reports: &'a [Report],
    definers: BTreeMap<&'a str, usize>,
    /// For each function, the cycles of one call with its callees, and its calls in a run.
    cycles: BTreeMap<Node<'a>, f64>,
    frequencies: BTreeMap<Node<'a>, f64>,
    /// The functions that no other calls.
    pub roots: Vec<Node<'a>>,
    whole_run: f64,
}

pub struct Ranked<'a> {
    pub place: &'a Loop,
    pub share: f64,
    /// Where that comes from.
    pub source: &'static str,
}

pub fn hottest_first(reports: &[Report]) -> Vec<&Loop> {
    let mut places = with_shares(reports, &Times::default());
    places.sort_by(Ranked::by_share);
    places.into_iter().map(|it| it.place).collect()
}

impl Ranked<'_> {
    /// The largest first.
    pub fn by_share(&self, other: &Self) -> Ordering {
        other.share.total_cmp(&self.share)
    }
}

/// In the order of the reports.
pub fn with_shares<'a>(reports: &'a [Report], times: &Times) -> Vec<Ranked<'a>> {
    let (heat, mut ranked) = (Heat::new(reports), Vec::new());
    for (at, report) in reports.iter().enumerate() {
        ranked.extend(report.places().map(|place| {
            let (share, source) = match times.share_at(&place.file, place.line, &place.function) {
                Some(share) => (share, MEASURED),
                None => (heat.share_of((at, &place.function), &place.work), ESTIMATED),
            };
            Ranked { place, share, source }
        }));
    }
    ranked
}

impl<'a> Heat<'a> {
    pub fn new(reports: &'a [Report]) -> Self {
        let numbered = || reports.iter().enumerate();
        let definers =
            numbered().flat_map(|(at, it)| it.defines.iter().map(move |name| (&name[..], at)));
        let (cycles, frequencies, roots, whole_run) = Default::default();
        let mut heat =
            Self { reports, definers: definers.collect(), cycles, frequencies, roots, whole_run };
        let nodes =
            numbered().flat_map(|(at, it)| it.functions.keys().map(move |name| (at, &name[..])));
        let callees: Edges = nodes.map(|node| (node, heat.callees(node))).collect();
        let mut callers = Edges::new();
        for (&caller, edges) in &callees {
            for &(callee, times) in edges.iter().filter(|it| it.0 != caller) {
                callers.entry(callee).or_default().push((caller, times));
            }
        }
        let own_cycles =
            |(at, name): Node| reports[at].functions.get(name).map_or(0.0, |it| it.cycles.into());
        let from_outside = |node: Node| if callers.contains_key(&node) { 0.0 } else { 1.0 };
        for &node in callees.keys() {
            total(node, &callees, &own_cycles, &mut heat.cycles);
            total(node, &callers, &from_outside, &mut heat.frequencies);
        }
        heat.roots = callees.keys().copied().filter(|it| !callers.contains_key(it)).collect();
        heat.whole_run = heat.roots.iter().map(|it| heat.cycles[it]).sum::<f64>().max(1.0);
        heat
    }

    /// The functions of the build that one calls, and how often in one call of it.
    pub fn callees(&self, (at, name): Node) -> Vec<(Node<'a>, f64)> {
        self.reports[at].functions.get(name).map_or_else(Vec::new, |work| self.calls(at, work))
    }

    fn calls(&self, at: usize, work: &Work) -> Vec<(Node<'a>, f64)> {
        let resolved = work.calls.iter().filter_map(|(name, &times)| {
            let is_own = self.reports[at].functions.contains_key(name);
            let home = if is_own { at } else { *self.definers.get(&name[..])? };
            let (name, _) = self.reports[home].functions.get_key_value(name)?;
            Some(((home, &name[..]), f64::from(times)))
        });
        resolved.collect()
    }

    /// The cycles of some work of a file's, with its callees.
    pub fn cycles_of(&self, at: usize, work: &Work) -> f64 {
        let in_callees =
            self.calls(at, work).into_iter().map(|(it, times)| times * self.cycles[&it]);
        f64::from(work.cycles) + in_callees.sum::<f64>()
    }

    /// That of work which each call of a function does.
    fn share_of(&self, function: Node, work: &Work) -> f64 {
        let frequency = self.frequencies.get(&function).map_or(1.0, |it| it.max(1.0));
        (self.cycles_of(function.0, work) * frequency / self.whole_run).min(1.0)
    }

    pub fn share_of_calls(&self, function: Node, calls: f64) -> f64 {
        (self.cycles.get(&function).unwrap_or(&0.0) * calls / self.whole_run).min(1.0)
    }
}

/// A node's own amount, plus the weighted totals of its neighbours. A cycle counts once.
fn total<'a>(
    node: Node<'a>,
    edges: &Edges<'a>,
    own: &impl Fn(Node) -> f64,
    known: &mut BTreeMap<Node<'a>, f64>,
) -> f64 {
    if let Some(&total) = known.get(&node) {
        return total;
    }
    known.insert(node, 0.0);
    let neighbours = edges.get(&node).into_iter().flatten();
    let around = neighbours.map(|&(next, weight)| weight * total(next, edges, own, known));
    let total = own(node) + around.sum::<f64>();
    known.insert(node, total);
    total
}
