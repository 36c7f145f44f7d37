//! The memory through which a schedule's tasks pass variables on. For ranks it also tells the runtime
//! of each task's cycles, and of the pointers that lead to its data.

use parac_distribute::statements::{Cargo, Parcel};
use parac_ir::itinerary::{Errand, Holder, Need, Tie, Usage};
use parac_ir::{Block, Expr, Stmt, StmtKind, Type, VarId};
use parac_rules::statements::{StatementSchedule, Step};
use std::collections::BTreeMap;

const SLOT_BYTES: i64 = 8;

pub(super) struct Slots {
    base: VarId,
    /// What each holds before the tasks start.
    values: Vec<Option<Expr>>,
    /// The offset for each variable and the step that gives it.
    pub passed: BTreeMap<(VarId, usize), i64>,
}

impl Slots {
    pub fn new(base: VarId) -> Self {
        Self { base, values: Vec::new(), passed: BTreeMap::new() }
    }

    pub fn address(&self, offset: i64) -> Expr {
        Expr::var(self.base, Type::PTR).offset(Expr::long(offset))
    }

    /// Reserves them, and stores the values.
    pub fn filling(&self) -> Block {
        let bytes = Expr::long((self.values.len() as i64 + 1) * SLOT_BYTES);
        let store = |(value, at): (&Option<Expr>, i64)| {
            Some(Stmt::store(self.address(at * SLOT_BYTES), value.clone()?))
        };
        let stores = self.values.iter().zip(0..).filter_map(store);
        [StmtKind::Reserve { base: self.base, bytes }.into()].into_iter().chain(stores).collect()
    }

    fn add(&mut self, value: Option<Expr>) -> i64 {
        self.values.push(value);
        (self.values.len() as i64 - 1) * SLOT_BYTES
    }

    pub fn passing(&mut self, var: VarId, giver: usize) -> i64 {
        let offset = self.passed.get(&(var, giver)).copied().unwrap_or_else(|| self.add(None));
        *self.passed.entry((var, giver)).or_insert(offset)
    }

    fn holding(&mut self, value: &Expr) -> i64 {
        let known = self.values.iter().position(|it| it.as_ref() == Some(value));
        known.map_or_else(|| self.add(Some(value.clone())), |at| at as i64 * SLOT_BYTES)
    }

    /// It must come first, since the runtime finds the cycles at the start.
    pub fn errands(
        &mut self,
        schedule: &StatementSchedule,
        cargoes: &[Result<Cargo, Tie>],
    ) -> Vec<Errand> {
        let steps = || schedule.steps.iter().zip(cargoes.iter().map(|it| it.as_ref().ok()));
        for (step, cargo) in steps() {
            let cycles = step.effort.whole.to_expr().greatest(Expr::long(1));
            self.add(Some(match cargo.is_some_and(|it| it.needs_trips) {
                true => step.effort.whole.has_no_empty_loop().select(cycles, Expr::long(0)),
                false => cycles,
            }));
        }
        let errand = |(at, (step, cargo)): (usize, (&Step, Option<&Cargo>))| Errand {
            processor: step.processor,
            needs: cargo.map(|it| self.needs(schedule, at, it)),
        };
        steps().enumerate().map(errand).collect()
    }

    fn needs(&mut self, schedule: &StatementSchedule, at: usize, cargo: &Cargo) -> Vec<Need> {
        let (step, mut needs) = (&schedule.steps[at], Vec::new());
        let taken = step.sources.iter().map(|(&var, &giver)| match schedule.symbols[var].ty {
            Type::PTR => (Usage::Follow, var, giver),
            _ => (Usage::Read, var, giver),
        });
        for (usage, var, giver) in taken.chain(step.gives.iter().map(|&it| (Usage::Write, it, at)))
        {
            let offset = self.passing(var, giver);
            let bytes = Some((offset, offset + SLOT_BYTES));
            needs.push(Need { usage, holder: Holder::Slots, path: Vec::new(), bytes });
        }
        for Parcel { usage, holder, root, path, bytes } in &cargo.parcels {
            let first = match root.as_var().and_then(|it| step.sources.get_key_value(&it)) {
                Some((&var, &giver)) => self.passing(var, giver),
                None => self.holding(root),
            };
            let path = [&[first], &path[..]].concat();
            needs.push(Need { usage: *usage, holder: *holder, path, bytes: *bytes });
        }
        needs
    }
}
