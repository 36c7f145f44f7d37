//! Puts the loops of a build in the order of their estimated share of a run.

use std::collections::BTreeMap;

use super::{Loop, Report, Work};

/// A function, by the place of its file's report.
type Node<'a> = (usize, &'a str);
type Edges<'a> = BTreeMap<Node<'a>, Vec<(Node<'a>, f64)>>;

pub fn hottest_first(reports: &[Report]) -> Vec<&Loop> {
    let numbered = || reports.iter().enumerate();
    let definers: BTreeMap<_, _> =
        numbered().flat_map(|(at, it)| it.defines.iter().map(move |name| (name, at))).collect();
    let calls = |at: usize, work| {
        let work: &Work = work;
        let resolved = work.calls.iter().filter_map(|(name, &times)| {
            let is_own = reports[at].functions.contains_key(name);
            let home = if is_own { at } else { *definers.get(name)? };
            Some(((home, name.as_str()), f64::from(times)))
        });
        resolved.collect::<Vec<_>>()
    };
    let (mut callees, mut callers) = (Edges::new(), Edges::new());
    for (at, report) in numbered() {
        for (name, work) in &report.functions {
            for (callee, times) in calls(at, work) {
                callees.entry((at, name)).or_default().push((callee, times));
                callers.entry(callee).or_default().push(((at, name), times));
            }
        }
    }
    let own_cycles =
        |(at, name): Node| reports[at].functions.get(name).map_or(0.0, |it| it.cycles.into());
    let from_outside = |node: Node| if callers.contains_key(&node) { 0.0 } else { 1.0 };
    let (mut cycles, mut frequencies, mut loops) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for (at, it) in numbered().flat_map(|(at, it)| it.loops.iter().map(move |it| (at, it))) {
        let in_callees = calls(at, &it.work).into_iter();
        let in_callees = in_callees
            .map(|(callee, times)| times * total(callee, &callees, &own_cycles, &mut cycles));
        let per_call = f64::from(it.work.cycles) + in_callees.sum::<f64>();
        let frequency = total((at, &it.function), &callers, &from_outside, &mut frequencies);
        loops.push((per_call * frequency.max(1.0), it));
    }
    loops.sort_by(|a, b| b.0.total_cmp(&a.0));
    loops.into_iter().map(|it| it.1).collect()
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
