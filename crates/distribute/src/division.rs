//! Chooses the row along which ranks share some statements.

use crate::{margins, portable, statements_of};
use parac_analysis::band::{Row, shared_counters};
use parac_analysis::dependence::{Dependence, among};
use parac_analysis::model::{Access, ArrayId, Root, StmtId};
use parac_analysis::poly::Poly;
use parac_analysis::{Model, cost};
use parac_ir::spread::{Cut, Hindrance, Share};
use parac_ir::{Interval, Walk};
use parac_isl::{Set, Term};
use parac_rules::{Grain, Order, Plan, Schedule};
use std::collections::BTreeMap;

/// isl takes minutes to scan the time tiles of a share with more.
const MOST_IN_A_ROUND: usize = 3;

pub struct Division<'a> {
    pub(crate) model: &'a Model,
    pub statements: Vec<StmtId>,
    pub heaviest: StmtId,
    pub cut: Cut,
    pub rows: Row,
    /// None if there is one step.
    pub steps: Option<Row>,
    /// The rows that there are, if a loop around it limits them.
    pub(crate) chunk: Option<Interval>,
    /// For `Cut::Rounds`.
    sweeps: BTreeMap<StmtId, usize>,
}

struct Search<'a, 'p> {
    model: &'a Model,
    parts: &'p [&'p Plan],
    statements: Vec<StmtId>,
    heaviest: StmtId,
    dependences: Vec<Dependence>,
}

impl<'a> Division<'a> {
    pub(crate) fn of(schedule: &'a Schedule, parts: &[&Plan]) -> Result<Self, Hindrance> {
        let search = Search::new(schedule, parts)?;
        let rows = search.candidates();
        let first = |way: &dyn Fn(&Row) -> Option<Self>| rows.iter().find_map(way);
        first(&|row| search.blocks(row).or_else(|| search.rounds(row)))
            .or_else(|| search.pipeline())
            .or_else(|| first(&|row| search.chain(row)))
            .ok_or(Hindrance::Dependences)
    }

    /// For a part of a loop's chunk, if its rows are independent.
    pub(crate) fn of_chunk(
        schedule: &'a Schedule,
        part: &Plan,
        row: &Row,
        chunk: Interval,
    ) -> Option<Self> {
        let parts = [part];
        let search = Search::new(schedule, &parts).ok().filter(|it| !it.has_kernels())?;
        let row = Row(search.statements.iter().map(|id| (*id, row.0[id].clone())).collect());
        Some(Self { chunk: Some(chunk), ..search.blocks(&row)? })
    }

    /// Whether each run of the body has its own copy of an array, which no footprint then names.
    pub fn is_private(&self, array: ArrayId) -> bool {
        // The host points a chunk's arrays at their memory.
        let is_chunked = matches!(&self.model[array].root, Root::Scratch(it) if it.is_large);
        is_private(self.model, &self.statements, array) && !(is_chunked && self.chunk.is_some())
    }

    /// The instances that one run of the body has.
    pub fn body(&self, id: StmtId, share: &Share) -> Set {
        let (Cut::Rounds { inner, .. }, Some(steps)) = (&self.cut, &self.steps) else {
            return self.own(id, share);
        };
        let (round, sweep) = (steps.term(id), self.sweeps[&id]);
        let step = round.times(inner.of_sweeps.len() as i64).plus(&Term::constant(sweep as i64));
        let margin = round.times(inner.slope).plus(&Term::constant(inner.of_sweeps[sweep]));
        inside(&step, share.steps).and(&self.widened(id, share, &margin.times(-1)))
    }

    /// The instances whose results are a share's.
    pub(crate) fn own(&self, id: StmtId, share: &Share) -> Set {
        let limits = [share.rows].into_iter().chain(self.chunk);
        limits.fold(self.in_steps(id, share), |all, it| all.and(&inside(&self.rows.term(id), it)))
    }

    /// The same, and those that it repeats.
    pub(crate) fn needed(&self, id: StmtId, share: &Share) -> Set {
        let (Cut::Rounds { outer, .. }, Some(steps)) = (&self.cut, &self.steps) else {
            return self.own(id, share);
        };
        let left = Term::var(share.steps.high).minus(&steps.term(id)).minus(&Term::constant(1));
        let margin =
            left.times(outer.slope).plus(&Term::constant(outer.of_sweeps[self.sweeps[&id]]));
        self.in_steps(id, share).and(&self.widened(id, share, &margin))
    }

    /// The instances that a share runs itself whenever it reads what they wrote.
    pub(crate) fn feeding(&self, id: StmtId, share: &Share) -> Set {
        match self.cut {
            Cut::Pipeline => self.own(id, share),
            Cut::Blocks { .. } | Cut::Rounds { .. } => self.in_steps(id, share),
        }
    }

    fn in_steps(&self, id: StmtId, share: &Share) -> Set {
        self.steps.as_ref().map_or(Set::all(), |it| inside(&it.term(id), share.steps))
    }

    fn widened(&self, id: StmtId, share: &Share, margin: &Term) -> Set {
        let [low, high] = [share.rows.low, share.rows.high].map(Term::var);
        self.rows.term(id).within(&low.minus(margin), &high.plus(margin))
    }
}

pub(crate) fn heaviest(model: &Model, statements: &[StmtId]) -> StmtId {
    let work =
        |id: StmtId| cost::instances(&model[id].nest.levels) * cost::statement_cycles(&model[id]);
    *statements
        .iter()
        .max_by(|a, b| work(**a).total_cmp(&work(**b)))
        .expect("a stage has statements")
}

fn inside(value: &Term, Interval { low, high }: Interval) -> Set {
    value.within(&Term::var(low), &Term::var(high))
}

fn is_private(model: &Model, statements: &[StmtId], array: ArrayId) -> bool {
    matches!(&model[array].root, Root::Scratch(it) if !it.copies.is_empty())
        && model.users(array).iter().all(|id| statements.contains(id))
}

/// The subscript of an access that is a row plus a constant, and that constant.
pub(crate) fn follower(access: &Access, row: &Poly) -> Option<(usize, i64)> {
    let mut subscripts = access.subscripts.as_ref()?.iter().enumerate();
    subscripts.find_map(|(at, it)| Some((at, (it - row).as_constant()?)))
}

impl<'a, 'p> Search<'a, 'p> {
    fn new(schedule: &'a Schedule, parts: &'p [&'p Plan]) -> Result<Self, Hindrance> {
        let (model, statements) = (&schedule.model, statements_of(parts));
        portable::check(model, &statements)?;
        let (heaviest, dependences) =
            (heaviest(model, &statements), among(&statements, &schedule.dependences));
        Ok(Self { model, parts, statements, heaviest, dependences })
    }

    /// First the row that gives each rank whole rows of what it writes, then each depth of loops.
    fn candidates(&self) -> Vec<Row> {
        let model = self.model;
        let row = |value: &dyn Fn(StmtId) -> Option<Poly>| {
            Row(self.statements.iter().map(|&id| (id, value(id).unwrap_or_default())).collect())
        };
        let written = |id| {
            let mut writes = model.accesses_by(id).filter(|it| it.is_write());
            let write = writes.find(|it| !model.is_scratch(it.array))?;
            let subscript = write.subscripts.as_ref()?.first()?;
            let is_known = |var| model[id].nest.has(var) || !write.nest.has(var);
            let is_plain = subscript.terms().all(|(monomial, factor)| match &monomial[..] {
                [atom] => factor.abs() == 1 && atom.as_var().is_some_and(is_known),
                others => others.is_empty(),
            });
            is_plain.then(|| subscript.clone())
        };
        let mut rows = vec![row(&written)];
        rows.extend((0..model[self.heaviest].nest.levels.len()).map(|depth| {
            row(&|id| model[id].nest.levels.get(depth).map(|it| Poly::var(it.counter)))
        }));
        // The kernel needs rectangles.
        let kernels = self.parts.iter().flat_map(|it| it.kernels()).map(|it| it.statement);
        let straight: Vec<_> = kernels.chain([self.heaviest]).collect();
        rows.retain(|row| straight.iter().all(|&id| row.counter(model, id).is_some()));
        rows.dedup();
        rows
    }

    fn division(&self, cut: Cut, rows: &Row, steps: Option<Row>) -> Division<'a> {
        let Self { model, heaviest, .. } = *self;
        let (statements, sweeps) = (self.statements.clone(), BTreeMap::new());
        Division {
            model,
            statements,
            heaviest,
            cut,
            rows: rows.clone(),
            steps,
            chunk: None,
            sweeps,
        }
    }

    /// The dependences through arrays that no message carries.
    fn private(&self) -> Vec<Dependence> {
        let is_kept =
            |it: &&Dependence| is_private(self.model, &self.statements, self.array_of(it));
        self.dependences.iter().filter(is_kept).cloned().collect()
    }

    fn array_of(&self, dependence: &Dependence) -> ArrayId {
        self.model.accesses[dependence.accesses[0]].array
    }

    fn has_kernels(&self) -> bool {
        self.parts.iter().any(|it| !it.kernels().is_empty())
    }

    fn reach(&self, row: &Row) -> i64 {
        let offsets = self.statements.iter().flat_map(|id| {
            self.model.accesses_by(*id).filter_map(move |it| follower(it, &row.0[id]))
        });
        offsets.map(|(_, offset)| offset.abs()).max().unwrap_or(0)
    }

    fn blocks(&self, row: &Row) -> Option<Division<'a>> {
        row.is_parallel(self.model, &self.dependences)
            .then(|| self.division(Cut::Blocks { reach: self.reach(row) }, row, None))
    }

    fn rounds(&self, row: &Row) -> Option<Division<'a>> {
        let model = self.model;
        (self.statements.len() <= MOST_IN_A_ROUND).then_some(())?;
        let time = *shared_counters(model, &self.statements).first()?;
        // An instance that two ranks run would count twice.
        let is_repeatable = |&id: &StmtId| !model.reduces(id) && !row.0[&id].to_expr().reads(time);
        (self.statements.iter().all(is_repeatable) && !self.has_kernels()).then_some(())?;
        let nest = |id: &StmtId| model[*id].nest.levels.get(1).map(|it| it.counter);
        let nests = self.statements.chunk_by(|a, b| nest(a).is_some() && nest(a) == nest(b));
        let sweeps: BTreeMap<_, _> =
            nests.enumerate().flat_map(|(at, all)| all.iter().map(move |&id| (id, at))).collect();
        let is_in_sweep =
            |it: &Dependence| it.carrier != Some(time) && sweeps[&it.from] == sweeps[&it.to];
        self.private().iter().all(is_in_sweep).then_some(())?;
        let [inner, outer] = margins::of(model, &self.dependences, (time, row), &sweeps)?;
        let cut = Cut::Rounds { reach: self.reach(row), inner, outer };
        let steps = Row::of_counter(&self.statements, time);
        Some(Division { sweeps, ..self.division(cut, row, Some(steps)) })
    }

    /// A wavefront through time would pass all the data through every rank.
    fn pipeline(&self) -> Option<Division<'a>> {
        let [Plan::Tiles(tiles)] = self.parts else { return None };
        let [rows, steps, ..] = &tiles.axes[..] else { return None };
        let private = self.private();
        let suits = [rows, steps].iter().all(|it| {
            it.order == Order::Wavefront
                && it.grain != Grain::Time
                && it.row.is_legal(self.model, &self.dependences)
                && it.row.is_parallel(self.model, &private)
        });
        suits.then(|| self.division(Cut::Pipeline, &rows.row, Some(steps.row.clone())))
    }

    /// Only variables pass from row to row, as a floating-point sum does.
    fn chain(&self, row: &Row) -> Option<Division<'a>> {
        let is_variable = |array: ArrayId| matches!(&self.model[array].root, Root::Scratch(it) if it.copies.is_empty());
        let (variables, arrays): (Vec<_>, Vec<_>) =
            self.dependences.iter().cloned().partition(|it| is_variable(self.array_of(it)));
        (row.is_legal(self.model, &variables) && row.is_parallel(self.model, &arrays))
            .then(|| self.division(Cut::Pipeline, row, None))
    }
}
