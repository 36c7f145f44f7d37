//! Pairs of instances that touch the same element, one of them to write it.

use crate::members;
use crate::model::{Access, Model, StmtId, lexicographic_cases};
use parac_ir::{Obstacle, Type, VarId, Walk};
use parac_isl::{Dim, Set, Term};
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Dependence {
    pub from: StmtId,
    pub to: StmtId,
    /// The two accesses, as indexes into the model's.
    pub accesses: [usize; 2],
    /// The loop in whose different iterations the instances lie, if there is one.
    pub carrier: Option<VarId>,
    /// The instance that runs second has `Dim::Later` counters.
    pub pairs: Set,
}

/// For accesses a and b to one array:
///
/// ```text
/// { (x, y) : exists e: a touches e at x, b touches e at y, and x runs before y }
/// ```
pub fn dependences(model: &Model) -> Vec<Dependence> {
    let mut found = Vec::new();
    for array in model.array_ids().filter(|&array| model.is_written(array)) {
        let users: Vec<_> = (model.accesses.iter().enumerate())
            .filter(|(_, access)| access.array == array)
            .filter_map(|(at, access)| Some((at, access.statement?, by_instance(model, access)?)))
            .collect();
        for (first, from, touches) in &users {
            for (second, to, later) in &users {
                let accesses = [*first, *second];
                let pair = accesses.map(|at| &model.accesses[at]);
                if !pair.iter().any(|it| it.is_write()) || members::are_apart(model, pair) {
                    continue;
                }
                let (from, to) = (*from, *to);
                let both = touches.and(&model[to].nest.later(later));
                let same = both.exists(|dim| matches!(dim, Dim::Free(_)));
                if same.is_empty() {
                    continue;
                }
                let shared = model[from].nest.shared_with(&model[to].nest);
                let (carried, equal) = lexicographic_cases(&shared);
                let cases = shared
                    .into_iter()
                    .map(Some)
                    .zip(carried)
                    .chain((from < to).then_some((None, equal)));
                for (carrier, order) in cases {
                    let pairs = same.and(&order);
                    let is_distinct = |it| {
                        accesses.iter().all(|&at| model.is_said_distinct(&model.accesses[at], it))
                    };
                    if !carrier.is_some_and(is_distinct) && pairs.meets(&model.quotients) {
                        found.push(Dependence {
                            from,
                            to,
                            accesses,
                            carrier,
                            pairs: pairs.simplified(),
                        });
                    }
                }
            }
        }
    }
    found
}

/// Takes out the dependences that need some parameter to be negative, such as a weight or an
/// offset, and leaves it to the guard that they do not occur.
pub fn assume_natural_sizes(model: &mut Model, dependences: &mut Vec<Dependence>) {
    let numbers = model.parameters.iter().filter(|it| it.value.ty != Type::PTR);
    let natural =
        numbers.fold(Set::all(), |all, it| all.and(&Term::constant(0).at_most(&Term::var(it.var))));
    for odd in dependences.extract_if(.., |it| !it.pairs.meets(&natural)) {
        let sizes =
            model[odd.from].nest.hide(&odd.pairs.exists(|dim| matches!(dim, Dim::Later(_))));
        model.violations.push(sizes);
    }
}

/// Whether two accesses of a statement in one loop may touch an element in different iterations.
pub(crate) fn may_collide(model: &Model, accesses: [&Access; 2]) -> bool {
    let (Some(id), [Some(first), Some(second)]) =
        (accesses[0].statement, accesses.map(|it| by_instance(model, it)))
    else {
        return true;
    };
    let (nest, counter) = (&model[id].nest, model[id].nest.levels[0].counter);
    let apart = Term::var(counter).differs(&Term::dim(Dim::Later(counter)));
    !accesses.iter().all(|it| model.is_said_distinct(it, counter))
        && !members::are_apart(model, accesses)
        && (accesses.iter().any(|it| it.subscripts.is_none())
            || first.and(&nest.later(&second)).and(&apart).meets(&model.quotients))
}

/// What each instance of the access's statement touches, over all of its own loops.
fn by_instance(model: &Model, access: &Access) -> Option<Set> {
    let outer = &model[access.statement?].nest;
    let inner = |dim| matches!(dim, Dim::Var(var) if access.nest.has(var) && !outer.has(var));
    Some(access.touches.exists(inner))
}

impl Dependence {
    pub fn obstacle(&self, model: &Model) -> Obstacle {
        let [first, second] = self.accesses.map(|at| &model.accesses[at]);
        let name = model[first.array].name.clone();
        Obstacle::Dependence { name, first: first.site, second: second.site, is_inexact_sum: false }
    }

    /// Its part between neighbouring rounds, if its loop returns to the same elements. All its
    /// distances are then sums of those.
    pub fn in_next_round(&self, model: &Model) -> Option<Self> {
        let counter = self.carrier.filter(|&it| self.repeats_in(model, it))?;
        let next = Term::var(counter).plus(&Term::constant(1));
        self.restricted(&Term::dim(Dim::Later(counter)).equals(&next))
    }

    /// Whether each round of a loop touches the same elements.
    pub fn repeats_in(&self, model: &Model, counter: VarId) -> bool {
        self.accesses.iter().all(|&at| !model.accesses[at].address.reads(counter))
    }

    /// The part of it that lies in a set, if any does.
    pub fn restricted(&self, set: &Set) -> Option<Self> {
        let pairs = self.pairs.and(set);
        (!pairs.is_empty()).then_some(Self { pairs, ..*self })
    }
}

/// The dependences that begin and end in a group.
pub fn among(group: &[StmtId], dependences: &[Dependence]) -> Vec<Dependence> {
    let inside = |it: &&Dependence| group.contains(&it.from) && group.contains(&it.to);
    dependences.iter().filter(inside).cloned().collect()
}

/// The strongly connected components, in an order that respects the edges and else the text.
pub fn components(group: &[StmtId], edges: &BTreeSet<(StmtId, StmtId)>) -> Vec<Vec<StmtId>> {
    let reach = |start: StmtId| {
        let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
        while let Some(at) = open.pop() {
            let out = edges.range((at, StmtId(0))..=(at, StmtId(usize::MAX)));
            open.extend(out.map(|edge| edge.1).filter(|&next| seen.insert(next)));
        }
        seen
    };
    let mut left: Vec<_> = group.iter().map(|&id| (id, reach(id))).collect();
    let mut ordered = Vec::new();
    loop {
        let is_source = |(id, after): &&(StmtId, BTreeSet<StmtId>)| {
            left.iter().all(|(other, reached)| !reached.contains(id) || after.contains(other))
        };
        let Some(&(source, _)) = left.iter().find(is_source) else { return ordered };
        let component = left.extract_if(.., |(_, reached)| reached.contains(&source));
        ordered.push(component.map(|(id, _)| id).collect());
    }
}
