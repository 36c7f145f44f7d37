//! `parac_balance`.
//!
//! Objects are joined into a tree, those that call each other most first. Each whole tree goes to one
//! manager if it fits there. If not, it is cut at its weakest joint, and so on, and its pieces fill one
//! manager after another. What fits where it is stays there, and nothing moves unless the busiest
//! manager or the calls between managers gain by it.

use super::manager::Finding;
use super::manager::id::{Id, Map, Number};
use super::manager::wire::{Deed, Letter, Question};
use super::operations::Client;
use crate::protocol::identity::Site;
use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

/// In percent of an even share: how full a manager is made, and how full rather than cut a tree.
const FULL: u64 = 103;
const CROWDED: u64 = 125;
/// A figure must fall below this percentage to count as a gain.
const GAIN: u64 = 95;

/// An object, or two trees that are joined.
struct Tree {
    load: u64,
    /// Where most of it is.
    manager: Number,
    content: Content,
    /// A tree that holds it, or itself.
    within: usize,
}

#[derive(Clone, Copy)]
enum Content {
    Object(Id),
    /// The heavier comes first.
    Pair(usize, usize),
}

type Joint = (u64, usize, usize);

#[derive(Default)]
struct Forest {
    trees: Vec<Tree>,
    /// By the two objects, the lower first.
    calls: Map<(Id, Id), u64>,
}

pub fn balance(site: Site) {
    let (client, mut forest) = (Client::outside_methods("parac_balance", site), Forest::default());
    client.await_quiet();
    for manager in client.all_managers() {
        let answer = client.ask(manager, Question::Survey);
        // SAFETY: that was the question.
        unsafe { Finding::all_in(&answer) }.for_each(|finding| forest.add(manager, finding));
    }
    for (id, manager) in forest.moves(client.layout.managers()) {
        client.order(client.letter(Deed::Move, id, manager.into()).with(Letter::OPTIONAL));
    }
    client.await_quiet();
    client.conclude();
}

impl Forest {
    fn add(&mut self, manager: Number, finding: Finding) {
        match finding {
            Finding::Load { id, load } => {
                let (content, within) = (Content::Object(id), self.trees.len());
                self.trees.push(Tree { load, manager, content, within });
            }
            Finding::Calls { from, to, count } => {
                *self.calls.entry((from.min(to), from.max(to))).or_default() += count;
            }
        }
    }

    fn root(&mut self, mut tree: usize) -> usize {
        while self.trees[tree].within != tree {
            self.trees[tree].within = self.trees[self.trees[tree].within].within;
            tree = self.trees[tree].within;
        }
        tree
    }

    /// The calls between two objects, and their trees.
    fn joints(&mut self) -> Vec<Joint> {
        let leaf = |(index, tree): (usize, &Tree)| match tree.content {
            Content::Object(id) => Some((id, index)),
            Content::Pair(..) => None,
        };
        let leaves: Map<Id, usize> = self.trees.iter().enumerate().filter_map(leaf).collect();
        let joint = |((one, other), count)| Some((count, *leaves.get(&one)?, *leaves.get(&other)?));
        self.calls.drain().filter_map(joint).collect()
    }

    fn join(&mut self, mut joints: BinaryHeap<Joint>) {
        while let Some((_, one, other)) = joints.pop() {
            let (one, other, within) = (self.root(one), self.root(other), self.trees.len());
            if one != other {
                let is_heavier = self.trees[one].load >= self.trees[other].load;
                let (heavy, light) = if is_heavier { (one, other) } else { (other, one) };
                let load = self.trees[heavy].load + self.trees[light].load;
                let (manager, content) = (self.trees[heavy].manager, Content::Pair(heavy, light));
                (self.trees[heavy].within, self.trees[light].within) = (within, within);
                self.trees.push(Tree { load, manager, content, within });
            }
        }
    }

    fn moves(mut self, managers: u32) -> Vec<(Id, Number)> {
        let (joints, old) =
            (self.joints(), self.trees.iter().map(|it| it.manager).collect::<Vec<_>>());
        self.join(joints.clone().into());
        let new = self.place(old.len(), managers);
        let costs = |places: &[Number]| {
            let mut loads = vec![0; managers as usize];
            places.iter().zip(&self.trees).for_each(|(&at, it)| loads[usize::from(at)] += it.load);
            let crossing = joints.iter().filter(|it| places[it.1] != places[it.2]);
            [loads.into_iter().max().unwrap_or(0), crossing.map(|it| it.0).sum()]
        };
        let gains =
            costs(&new).into_iter().zip(costs(&old)).any(|(new, old)| new * 100 < old * GAIN);
        let change = |(tree, to): (&Tree, Number)| match tree.content {
            Content::Object(id) if gains && tree.manager != to => Some((id, to)),
            _ => None,
        };
        self.trees.iter().zip(new).filter_map(change).collect()
    }

    /// A manager for each object. Those are the first trees.
    fn place(&self, objects: usize, managers: u32) -> Vec<Number> {
        let mut loads = Loads::new(self.trees[..objects].iter().map(|it| it.load).sum(), managers);
        let roots = self.trees.iter().enumerate().filter(|(index, it)| it.within == *index);
        let mut roots: BinaryHeap<_> = roots.map(|(index, it)| (it.load, Reverse(index))).collect();
        let mut places = vec![0; objects];
        while let Some((_, Reverse(root))) = roots.pop() {
            let (mut pieces, mut filling) = (vec![root], None);
            while let Some(piece) = pieces.pop() {
                let tree = &self.trees[piece];
                match (loads.room_for(tree, filling, piece == root), tree.content) {
                    (None, Content::Pair(heavy, light)) => pieces.extend([light, heavy]),
                    (room, _) => {
                        let manager = room.unwrap_or_else(|| loads.lightest_for(tree));
                        loads.add(manager, tree.load);
                        self.put(piece, manager, &mut places);
                        filling = Some(manager);
                    }
                }
            }
        }
        places
    }

    fn put(&self, tree: usize, manager: Number, places: &mut [Number]) {
        let mut rest = vec![tree];
        while let Some(tree) = rest.pop() {
            match self.trees[tree].content {
                Content::Pair(heavy, light) => rest.extend([light, heavy]),
                Content::Object(_) => places[tree] = manager,
            }
        }
    }
}

/// What each manager has been given so far.
struct Loads {
    share: u64,
    given: Vec<u64>,
    /// An entry is stale if its manager has been given more since.
    by_load: BinaryHeap<Reverse<(u64, Number)>>,
}

impl Loads {
    fn new(total: u64, managers: u32) -> Self {
        let by_load = (0..managers).map(|it| Reverse((0, it as Number))).collect();
        Self { share: total.div_ceil(managers.into()), given: vec![0; managers as usize], by_load }
    }

    fn of(&self, manager: Number) -> u64 {
        self.given[usize::from(manager)]
    }

    fn add(&mut self, manager: Number, load: u64) {
        self.given[usize::from(manager)] += load;
    }

    fn lightest_for(&mut self, tree: &Tree) -> Number {
        loop {
            let Reverse((load, manager)) = *self.by_load.peek().unwrap();
            if load == self.of(manager) {
                return if self.of(tree.manager) == load { tree.manager } else { manager };
            }
            self.by_load.pop();
            self.by_load.push(Reverse((self.of(manager), manager)));
        }
    }

    fn room_for(&mut self, tree: &Tree, filling: Option<Number>, is_whole: bool) -> Option<Number> {
        let lightest = self.lightest_for(tree);
        let fits = |manager, percent| (self.of(manager) + tree.load) * 100 <= self.share * percent;
        // A piece may crowd a manager only when the others are in use, so that a large tree is cut evenly.
        let limit = if is_whole || self.of(lightest) > 0 { CROWDED } else { FULL };
        let mut nearby = filling.into_iter().chain([tree.manager]);
        nearby.find(|&it| fits(it, FULL)).or(fits(lightest, limit).then_some(lightest))
    }
}
