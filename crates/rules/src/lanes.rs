//! Chooses the counter along which a group's heaviest statement gets vector lanes.

use crate::groups::Group;
use crate::planner::Planner;
use parac_analysis::band::Row;
use parac_analysis::model::{Level, Root, Scratch, StmtId};
use parac_analysis::varying::{Layout, Varying, fits_lanes};
use parac_analysis::{Model, cost};
use parac_ir::{StmtKind, VarId, Walk};

/// Lanes must promise at least this share of the scalar time.
const WORTH_LANES: f64 = 0.85;
/// In elements.
const LARGEST_COPY: f64 = 16384.0;

pub(crate) struct Choice {
    pub counter: VarId,
    pub placement: Placement,
    /// Whether its stores run down through memory as the counter grows.
    pub descends: bool,
    /// The size of the widest value in a lane.
    pub bytes: i64,
    cycles: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// The lanes stream through memory, inside every other loop.
    Innermost,
    /// Each lane runs its own recurrence along its own row, so those loops go inside.
    AroundRecurrences,
}

impl Planner<'_> {
    pub fn choose_lanes(&self, group: &Group) -> Option<Choice> {
        let (model, main) = (group.model, group.heaviest());
        (!group.statements.iter().any(|&id| model.has_own_arrays(id))).then_some(())?;
        // Lanes along an edge would cost more to compile than they could gain.
        (!model[main].nest.levels.iter().any(|it| it.is_thin)).then_some(())?;
        let alone = group.only(vec![main]);
        let free = alone.free_counters(main);
        let independent = |counter: VarId| {
            let others = free.iter().filter(|&&other| other != counter);
            let innermost = others
                .fold(alone.clone(), |it, &other| it.inside(&Row::of_counter(&[main], other)));
            only_reads_ahead(&innermost, &Row::of_counter(&[main], counter))
        };
        let mut scalar = cost::scalar_cycles(&model[main].body);
        let recurrence = Some(*free.last()?).filter(|&it| !independent(it));
        if recurrence.is_some() && model[main].body.any_expr(|it| it.ty.scalar.is_float()) {
            scalar = scalar.max(cost::CHAIN);
        }
        let levels = model[main].nest.levels.iter().rev().filter(|it| free.contains(&it.counter));
        let mut choices: Vec<_> =
            levels.filter_map(|level| self.price(model, main, level, recurrence)).collect();
        choices.retain(|it| self.options.force || it.cycles < WORTH_LANES * scalar);
        choices.sort_by(|a, b| a.cycles.total_cmp(&b.cycles));
        choices.into_iter().find(|it| independent(it.counter))
    }

    fn price(
        &self,
        model: &Model,
        id: StmtId,
        level: &Level,
        along: Option<VarId>,
    ) -> Option<Choice> {
        let body = &model[id].body;
        let varying = Varying::new(body, level.counter, level.step, Default::default());
        let long = level.trips.is_none_or(|trips| trips >= cost::SHORT_LOOP);
        // Rounds look independent to a statement that only gathers from the grid, but are not.
        let is_round = model
            .accesses_by(id)
            .any(|it| model.gathered.contains(&it.array) && it.address.reads(level.counter));
        let is_heavy = has_large_copies(model, id, level.counter);
        (long && !is_round && !is_heavy && fits_lanes(body, &varying, self.options))
            .then_some(())?;
        let layout = |it: &parac_analysis::model::Access| varying.layout(&it.address, it.bytes);
        let streams = model.accesses_by(id).all(|it| layout(it) != Layout::Scattered);
        Some(Choice {
            counter: level.counter,
            placement: if streams { Placement::Innermost } else { Placement::AroundRecurrences },
            descends: model
                .accesses_by(id)
                .any(|it| it.is_write() && layout(it) == Layout::Backward),
            bytes: varying.widest(body),
            cycles: cost::level_cycles(body, level, along),
        })
    }
}

/// Whether each iteration of a loop has a private array that leaves no room in the cache for those
/// of its neighbours.
fn has_large_copies(model: &Model, id: StmtId, counter: VarId) -> bool {
    model.accesses_by(id).any(|access| {
        let Root::Scratch(Scratch { copies, .. }) = &model[access.array].root else { return false };
        let mut inside = access.nest.levels.clone();
        inside.retain(|it| access.address.reads(it.counter) && !copies.contains(&it.counter));
        copies.contains(&counter) && cost::instances(&inside) > LARGEST_COPY
    })
}

/// Whether an innermost loop carries nothing but writes over what earlier iterations have read.
/// Lanes keep that order in a statement that stores once, after all its loads.
pub(crate) fn only_reads_ahead(group: &Group, row: &Row) -> bool {
    let model = group.model;
    let stores_last = |id: StmtId| {
        let Some((last, rest)) = model[id].body.split_last() else { return false };
        let store = match &last.kind {
            StmtKind::If { then, otherwise, .. } if then.len() == 1 && otherwise.is_empty() => {
                &then[0]
            }
            _ => last,
        };
        matches!(store.kind, StmtKind::Store { .. })
            && rest.iter().all(|it| matches!(it.kind, StmtKind::Assign(..)))
    };
    let mut others = group.clone();
    if let [only] = group.statements[..]
        && stores_last(only)
        && group.free_counters(only).len() == 1
    {
        others.dependences.retain(|it| model.accesses[it.accesses[0]].is_write());
    }
    others.is_parallel(row)
}
