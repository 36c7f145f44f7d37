//! Legal schedules, one row at a time.
//!
//! A row gives each instance a number. If no dependence goes from a greater number to a lesser,
//! the row can be the next loop. A band is a list of such rows: its loops can be put in any order,
//! and cut into tiles.

use crate::dependence::Dependence;
use crate::model::{Model, StmtId, term};
use crate::poly::Poly;
use parac_ir::VarId;
use parac_isl::{Dim, Edge, Instances, Set, Term, outer_band};
use std::collections::BTreeMap;

/// For each statement, an affine function of its counters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row(pub BTreeMap<StmtId, Poly>);

impl Row {
    /// The row of a source loop.
    pub fn of_counter(group: &[StmtId], counter: VarId) -> Self {
        Self(group.iter().map(|&id| (id, Poly::var(counter))).collect())
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self(self.0.iter().filter_map(|(id, poly)| Some((*id, poly + other.0.get(id)?))).collect())
    }

    pub fn reversed(&self) -> Self {
        Self(self.0.iter().map(|(&id, poly)| (id, poly.times(-1))).collect())
    }

    pub fn term(&self, statement: StmtId) -> Term {
        term(&self.0[&statement]).expect("rows are affine")
    }

    /// The one counter of the statement that the row follows, up or down.
    pub fn counter(&self, model: &Model, statement: StmtId) -> Option<VarId> {
        let slopes = self.slopes(model, statement);
        let unit = slopes.iter().map(|slope| slope.abs()).sum::<i64>() == 1;
        let at = slopes.iter().position(|&slope| slope != 0).filter(|_| unit)?;
        Some(model[statement].nest.levels[at].counter)
    }

    fn slopes(&self, model: &Model, statement: StmtId) -> Vec<i64> {
        let slope = |counter| self.0[&statement].slope(counter).map_or(0, |it| it.constant_part());
        model[statement].nest.counters().into_iter().map(slope).collect()
    }

    /// Its values at the two ends of a dependence.
    pub fn ends(&self, model: &Model, dependence: &Dependence) -> (Term, Term) {
        let (poly, nest) = (&self.0[&dependence.to], &model[dependence.to].nest);
        let later = poly.terms().fold(Term::constant(0), |sum, (monomial, coefficient)| {
            let atom = monomial.first().and_then(|atom| atom.as_var());
            let dim = |var| if nest.has(var) { Dim::Later(var) } else { Dim::Var(var) };
            sum.plus(&atom.map_or(Term::constant(1), |var| Term::dim(dim(var))).times(coefficient))
        });
        (self.term(dependence.from), later)
    }

    /// The pairs of a dependence's statements that have one value on this row.
    pub fn ties(&self, model: &Model, dependence: &Dependence) -> Set {
        let (first, second) = self.ends(model, dependence);
        first.equals(&second)
    }

    pub fn is_legal(&self, model: &Model, dependences: &[Dependence]) -> bool {
        dependences.iter().all(|dependence| {
            let (first, second) = self.ends(model, dependence);
            !dependence.pairs.meets(&second.below(&first))
        })
    }

    pub fn is_parallel(&self, model: &Model, dependences: &[Dependence]) -> bool {
        dependences.iter().all(|dependence| {
            let (first, second) = self.ends(model, dependence);
            !dependence.pairs.meets(&first.differs(&second))
        })
    }

    /// The dependences within one iteration of this row's loop.
    pub fn leaves(&self, model: &Model, dependences: &[Dependence]) -> Vec<Dependence> {
        dependences.iter().filter_map(|it| it.restricted(&self.ties(model, it))).collect()
    }

    /// Whether the row tells apart instances of the statement that `fixed` rows do not.
    pub fn adds_to(&self, fixed: &[Row], model: &Model, statement: StmtId) -> bool {
        let mut vectors: Vec<_> = fixed.iter().map(|row| row.slopes(model, statement)).collect();
        let before = rank(vectors.clone());
        vectors.push(self.slopes(model, statement));
        rank(vectors) > before
    }
}

fn rank(mut vectors: Vec<Vec<i64>>) -> usize {
    let mut rank = 0;
    while let Some(pivot) = vectors.pop() {
        let Some(at) = pivot.iter().position(|&entry| entry != 0) else { continue };
        rank += 1;
        for vector in &mut vectors {
            let factor = vector[at];
            for (entry, along) in vector.iter_mut().zip(&pivot) {
                *entry = *entry * pivot[at] - along * factor;
            }
        }
    }
    rank
}

/// The counters of the source loops around a whole group.
pub fn shared_counters(model: &Model, group: &[StmtId]) -> Vec<VarId> {
    let mut counters = model[group[0]].nest.counters();
    counters.retain(|&counter| group.iter().all(|&id| model[id].nest.has(counter)));
    counters
}

/// Those of the `candidates` that are legal, without any that the ones before make redundant.
pub fn band_of(
    model: &Model,
    group: &[StmtId],
    dependences: &[Dependence],
    fixed: &[Row],
    candidates: impl IntoIterator<Item = Row>,
) -> Vec<Row> {
    let mut rows = fixed.to_vec();
    for row in candidates {
        if group.iter().any(|&id| row.adds_to(&rows, model, id)) && row.is_legal(model, dependences)
        {
            rows.push(row);
        }
    }
    rows.split_off(fixed.len())
}

pub fn source_rows(model: &Model, group: &[StmtId]) -> Vec<Row> {
    shared_counters(model, group).into_iter().map(|it| Row::of_counter(group, it)).collect()
}

/// Rows from isl's scheduler, which can skew, shift, and line up loops of different statements.
pub fn scheduled_rows(model: &Model, group: &[StmtId], dependences: &[Dependence]) -> Vec<Row> {
    let counters: Vec<_> = group.iter().map(|&id| model[id].nest.counters()).collect();
    let statements: Vec<_> = (group.iter().zip(&counters))
        .map(|(&id, counters)| Instances { counters, domain: &model[id].nest.domain })
        .collect();
    let at = |id| group.iter().position(|&it| it == id).expect("a dependence within the group");
    // The scheduler is much faster on the nearest rounds, and without the sizes. The caller checks
    // its rows against the rest.
    let is_size = |dim| model.parameters.iter().any(|it| Dim::Var(it.var) == dim);
    let nearest = |it: &Dependence| {
        let is_outermost =
            |counter: &VarId| counters.iter().all(|own| own.first() == Some(counter));
        let near = it.carrier.filter(is_outermost).and_then(|_| it.in_next_round(model));
        let in_time =
            counters[0].first().is_some_and(|own| is_outermost(own) && it.repeats_in(model, *own));
        let pairs = near.map_or_else(|| it.pairs.clone(), |near| near.pairs);
        if in_time && it.accesses.iter().all(|&at| model.accesses[at].is_sweep()) {
            pairs.exists(is_size)
        } else {
            pairs
        }
    };
    let pairs: Vec<_> = dependences.iter().map(nearest).collect();
    let edges: Vec<_> = (dependences.iter().zip(&pairs))
        .map(|(it, pairs)| Edge { from: at(it.from), to: at(it.to), pairs })
        .collect();
    let rows = outer_band(&statements, &edges).into_iter();
    let rows = rows.map(|row| Row(group.iter().copied().zip(row.iter().map(Poly::of)).collect()));
    rows.filter(|row| row.0.values().all(|poly| term(poly).is_some())).collect()
}
