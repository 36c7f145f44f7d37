//! Makes the graph of a tour's drafts: corrects them by the profile, slices parallel loops, leaves
//! out what does nothing, and adds the edges of control.

use super::likely::{INDIRECT, Loops, bit};
use super::tour::{Amount, Draft, Touch, Toured};
use super::{Access, Control, ControlKind, Counted, Datum, Graph, Place, Running, Task, TaskKind};
use std::collections::BTreeMap;

/// Only this many statements have parts, the heaviest first.
const MOST_OPENED: usize = 1500;
/// The tasks that slices may add to those of one loop, and to all.
const MOST_COPIES: usize = 2000;
const ALL_COPIES: usize = 10_000;
/// A smaller array gets no blocks.
const SMALLEST_SPLIT: f64 = 1024.0;

/// A draft with all its parts.
#[derive(Clone, Copy, Default)]
struct Whole {
    cycles: f64,
    drafts: usize,
    /// Whether it has a loop or an access.
    matters: bool,
    /// The loops that the address of a large array follows.
    splitting: Loops,
}

/// The share of a parallel loop that is being copied.
#[derive(Clone, Copy)]
struct Slice {
    number: usize,
    level: Loops,
}

/// The tasks without parts by which control enters and leaves one.
#[derive(Clone, Default)]
struct Ends {
    entries: Vec<usize>,
    exits: Vec<usize>,
}

struct Assembly<'a> {
    drafts: &'a [Draft],
    wholes: Vec<Whole>,
    least_opened: f64,
    copies: usize,
    blocks: usize,
    found: Vec<Datum>,
    /// The nodes of those that are accessed, and of their first blocks.
    nodes: BTreeMap<usize, usize>,
    first_blocks: BTreeMap<usize, usize>,
    graph: Graph,
}

pub(super) fn assemble(Toured { mut drafts, data, unfollowed }: Toured, blocks: usize) -> Graph {
    // A macro's `do … while (0)` is no loop.
    let idle = drafts.iter_mut().filter(|it| it.task.kind == TaskKind::Loop && it.trips == 0.0);
    idle.for_each(|it| it.task.kind = TaskKind::Statement);
    calibrate(&mut drafts);
    let is_profiled = drafts.iter().any(|it| it.counted.is_some());
    let found = data.all.into_iter().map(|it| Datum { bytes: it.bytes(is_profiled), ..it.datum });
    let found = Vec::from_iter(found);
    let wholes = wholes(&drafts, &found);
    let mut containers =
        Vec::from_iter(wholes.iter().filter(|it| it.drafts > 1).map(|it| it.cycles));
    containers.sort_by(|a, b| b.total_cmp(a));
    let least_opened = containers.get(MOST_OPENED).copied().unwrap_or(-1.0);
    let (nodes, first_blocks, copies) = Default::default();
    let graph = Graph { unfollowed, ..Graph::default() };
    let drafts = &drafts[..];
    let mut assembly = Assembly {
        drafts,
        wholes,
        least_opened,
        copies,
        blocks,
        found,
        nodes,
        first_blocks,
        graph,
    };
    for root in (0..drafts.len()).filter(|&it| drafts[it].task.parent.is_none()) {
        if root == 0 || assembly.wholes[root].matters {
            assembly.add(root, None, None);
        }
    }
    assembly.graph
}

/// Scales each loop that a profile counted, with all that it runs, to the trips that it had.
fn calibrate(drafts: &mut [Draft]) {
    let statement = |it: &Draft| (it.task.place.function, it.task.place.start);
    let mut estimated = BTreeMap::<_, Counted>::new();
    for draft in &*drafts {
        let sum = estimated.entry(statement(draft)).or_default();
        (sum.entries, sum.trips) = (sum.entries + draft.task.runs, sum.trips + draft.trips);
    }
    let mut factors: Vec<f64> = Vec::new();
    for draft in drafts {
        let outer = draft.task.parent.map_or(1.0, |it| factors[it]);
        let counted = draft.counted.filter(|_| draft.trips > 0.0);
        let estimate = estimated[&statement(draft)];
        let factor = counted.map_or(outer, |it| it.trips / estimate.trips);
        factors.push(factor);
        draft.task.runs *= counted.map_or(outer, |it| it.entries / estimate.entries);
        draft.task.cycles *= factor;
        draft.touches.retain(|_, amount| {
            (amount.frequency, amount.bytes) = (amount.frequency * factor, amount.bytes * factor);
            factor > 0.0
        });
    }
}

fn wholes(drafts: &[Draft], data: &[Datum]) -> Vec<Whole> {
    let mut wholes = vec![Whole::default(); drafts.len()];
    for (at, draft) in drafts.iter().enumerate().rev() {
        let splitting = draft.touches.keys().map(|it| it.splitting(data));
        let mut whole = Whole {
            cycles: draft.task.cycles,
            drafts: 1,
            matters: draft.task.kind == TaskKind::Loop || !draft.touches.is_empty(),
            splitting: splitting.fold(0, |all, it| all | it),
        };
        for part in draft.parts.iter().map(|&it| wholes[it]) {
            whole.cycles += part.cycles;
            whole.drafts += part.drafts;
            whole.matters |= part.matters;
            whole.splitting |= part.splitting;
        }
        wholes[at] = whole;
    }
    wholes
}

impl Touch {
    fn splitting(&self, data: &[Datum]) -> Loops {
        let is_regular = self.loops & INDIRECT == 0;
        if is_regular && data[self.datum].bytes >= SMALLEST_SPLIT { self.loops } else { 0 }
    }
}

impl Assembly<'_> {
    fn share(&self, slice: Option<Slice>) -> f64 {
        slice.map_or(1.0, |_| 1.0 / self.blocks as f64)
    }

    fn push(&mut self, task: Task) -> usize {
        self.graph.tasks.push(task);
        self.graph.tasks.len() - 1
    }

    fn add(&mut self, at: usize, parent: Option<usize>, slice: Option<Slice>) -> Ends {
        let (draft, whole) = (&self.drafts[at], self.wholes[at]);
        let runs = draft.task.runs * self.share(slice);
        let task = self.push(Task { parent, runs, ..draft.task.clone() });
        let (level, copies) = (bit(draft.depth), whole.drafts * self.blocks);
        let is_split = draft.task.running == Running::OnThreads && whole.splitting & level != 0;
        let has_room = copies <= MOST_COPIES && self.copies + copies <= ALL_COPIES;
        if !is_split || !has_room || slice.is_some() || self.blocks < 2 {
            return self.fill(at, task, slice);
        }
        self.copies += copies;
        let mut ends = Ends::default();
        self.graph.tasks[task].cycles = whole.cycles;
        for number in 0..self.blocks {
            let kind = TaskKind::Slice(number);
            let own = self.push(Task { parent: Some(task), kind, ..draft.task.clone() });
            let Ends { entries, exits } = self.fill(at, own, Some(Slice { number, level }));
            ends.entries.extend(entries);
            ends.exits.extend(exits);
        }
        ends
    }

    /// Gives a task the parts of its draft, or if it is to have none, all their accesses.
    fn fill(&mut self, at: usize, task: usize, slice: Option<Slice>) -> Ends {
        let (drafts, whole) = (self.drafts, self.wholes[at]);
        let draft = &drafts[at];
        let is_kept = |it: &usize| self.wholes[*it].matters || drafts[*it].depth > 0;
        let parts = Vec::from_iter(draft.parts.iter().copied().filter(is_kept));
        self.graph.tasks[task].cycles = whole.cycles * self.share(slice);
        if parts.is_empty() || !whole.matters || whole.cycles <= self.least_opened {
            let (mut all, mut next) = (vec![at], 0);
            while let Some(&it) = all.get(next) {
                all.extend(&drafts[it].parts);
                next += 1;
            }
            self.add_accesses(task, &all, slice);
            return Ends { entries: vec![task], exits: vec![task] };
        }
        let kind = draft.task.kind;
        let decides = matches!(kind, TaskKind::Loop | TaskKind::Branch);
        let head = (decides || !draft.touches.is_empty()).then(|| {
            let (whole, cycles) = (self.graph.tasks[task].clone(), draft.task.cycles);
            let (cycles, running) = (cycles * self.share(slice), Running::InOrder);
            let name = format!("head of {}", whole.name);
            let (parent, kind) = (Some(task), TaskKind::Head);
            let place = Place { last_line: whole.place.line, ..whole.place };
            let head = self.push(Task { parent, name, kind, place, running, cycles, ..whole });
            self.add_accesses(head, &[at], slice);
            head
        });
        let head = Vec::from_iter(head);
        let (mut entries, mut sides) = (head.clone(), [head.clone(), head.clone()]);
        for part in parts {
            let ends = self.add(part, Some(task), slice);
            let side = &mut sides[usize::from(drafts[part].task.is_otherwise && decides)];
            self.connect(side, &ends.entries, ControlKind::Flow);
            if decides {
                self.connect(&head, &ends.entries, ControlKind::Dependence);
            }
            *side = ends.exits;
            if entries.is_empty() {
                entries = ends.entries;
            }
        }
        let exits = match (kind, sides) {
            (TaskKind::Loop, [last, _]) => {
                self.connect(&last, &head, ControlKind::Flow);
                head
            }
            (TaskKind::Branch, sides) => sides.concat(),
            (_, [last, _]) => last,
        };
        Ends { entries, exits }
    }

    /// Two loops in slices are joined slice by slice.
    fn connect(&mut self, from: &[usize], to: &[usize], kind: ControlKind) {
        if !from.is_empty() {
            let edge = |at| Control { from: from[at % from.len()], to: to[at % to.len()], kind };
            self.graph.controls.extend((0..from.len().max(to.len())).map(edge));
        }
    }

    fn add_accesses(&mut self, task: usize, drafts: &[usize], slice: Option<Slice>) {
        let mut sums = BTreeMap::<_, (Amount, usize)>::new();
        for (touch, amount) in drafts.iter().flat_map(|&it| &self.drafts[it].touches) {
            let block = slice.filter(|it| touch.splitting(&self.found) & it.level != 0);
            let key = (touch.datum, block.map(|it| it.number), touch.kind);
            let (sum, depth) = sums.entry(key).or_default();
            sum.frequency += amount.frequency * self.share(slice);
            sum.bytes += amount.bytes * self.share(slice);
            *depth = touch.depth.max(*depth);
        }
        for ((datum, block, kind), (Amount { frequency, bytes }, depth)) in sums {
            let datum = self.node(datum, block);
            self.graph.accesses.push(Access { task, datum, kind, frequency, bytes, depth });
        }
    }

    fn node(&mut self, datum: usize, block: Option<usize>) -> usize {
        let (data, whole) = (&mut self.graph.data, &self.found[datum]);
        let array = *self.nodes.entry(datum).or_insert_with(|| {
            data.push(whole.clone());
            data.len() - 1
        });
        let Some(block) = block else { return array };
        let first = self.first_blocks.entry(datum).or_insert_with(|| {
            let bytes = whole.bytes / self.blocks as f64;
            let part = |number| Datum { block_of: Some((array, number)), bytes, ..whole.clone() };
            data.extend((0..self.blocks).map(part));
            data.len() - self.blocks
        });
        *first + block
    }
}
