//! Which variables each iteration gets of its own.
//!
//! OpenMP gives a copy to each thread, and PARAC to each iteration. They agree unless a thread's
//! copy carries a value into an iteration, or leads to memory of that thread's.

use super::directive::Listing;
use super::ordered::Block;
use super::{Refusal, Shared, is_shared};
use parac_analysis::liveness::{Live, live_before};
use parac_analysis::processes::Fate;
use parac_front::{Tokens, is_identifier};
use parac_ir::layout::Parts;
use parac_ir::markup::{Access, Action, Class, Lifetime, LoopForm, Root, VariableId};
use parac_ir::{StmtKind, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Variables {
    /// As PARAC has them.
    pub clauses: String,
    /// The floating-point sums and products.
    pub in_order: BTreeSet<VariableId>,
    /// Those from outside the body of which an iteration has a copy.
    pub copied: BTreeSet<VariableId>,
}

pub(super) fn classify(shared: &Shared, blocks: &[Block]) -> Result<Variables, Refusal> {
    let (file, body) = (shared.file, &shared.source.body);
    let is_variable = |name: &str| file.markup.variables.iter().any(|it| it.name == name);
    let tested = shared.clauses.conditions.iter().flat_map(|it| {
        Vec::from_iter(Tokens::new(it.as_bytes()).words(0..u32::MAX).filter(|it| is_identifier(it)))
    });
    if let Some(name) =
        tested.chain(shared.clauses.listed.iter().map(|it| &it.0[..])).find(|it| !is_variable(it))
    {
        return Err(format!("its pragma names `{name}`, which is not a variable"));
    }
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for access in file.markup.accesses_in(body) {
        let outside =
            access.variable().filter(|&it| !body.contains(&file.markup[it].declared.start));
        if let Some(id) = outside.filter(|&it| it != shared.counter) {
            uses.entry(id).or_default().push(access);
        }
    }
    let mut variables = Variables { copied: [shared.counter].into(), ..Variables::default() };
    for (id, uses) in uses {
        variables.add(shared, id, &uses, blocks)?;
    }
    if !shared.clauses.conditions.is_empty() {
        variables.clauses += &format!(" only_if (({}))", shared.clauses.conditions.join(") && ("));
    }
    Ok(variables)
}

impl Variables {
    fn add(
        &mut self,
        shared: &Shared,
        id: VariableId,
        uses: &[&Access],
        blocks: &[Block],
    ) -> Result<(), Refusal> {
        let (file, variable) = (shared.file, &shared.file.markup[id]);
        let name = &variable.name;
        let listings = shared.clauses.listed.iter().filter(|it| it.0 == *name).map(|it| it.1);
        let listings: Vec<_> = listings.collect();
        let gather = listings.iter().find_map(|it| match it {
            Listing::Reduction(gather) => Some(*gather),
            _ => None,
        });
        let changes = |it: &&Access| file.effects.fate(it) >= Fate::Written;
        let is_own = !listings.is_empty()
            || shared.is_collapsed_counter(id)
            || variable.lifetime == Lifetime::Automatic
                && shared.team.contains(&variable.declared.start);
        if let Some(gather) = gather {
            if matches!(variable.class, Class::Float | Class::Double) && !gather.compares() {
                self.in_order.insert(id);
            } else {
                self.clauses += &format!(" reduce({}: {name})", gather.symbol());
                self.copied.insert(id);
            }
        } else if !is_own {
            let is_ordered =
                |it: &&&Access| blocks.iter().any(|block| block.bytes.contains(&it.name.start));
            let race = uses.iter().filter(|it| !is_ordered(it)).find(|it| file.effects.writes(it));
            if let Some(write) = race.filter(|_| variable.class.is_scalar()) {
                let line = file.line(write.name.start);
                return Err(format!("line {line} writes `{name}`, which no clause makes private"));
            }
        } else if uses.iter().any(changes) {
            let starts_set = listings.contains(&Listing::First) || shared.is_prepared(id);
            let is_kept = listings.contains(&Listing::Last);
            if starts_set && (!shared.is_set_first(id) || shared.is_read_elsewhere(id)) {
                return Err(format!("`{name}` may carry a value out of an iteration"));
            }
            self.clauses += &format!(" {}({name})", if is_kept { "keep_last" } else { "private" });
            self.copied.insert(id);
        } else if shared.is_prepared(id) && shared.may_lead_to_own_memory(id) {
            return Err(format!("each thread sets up its own `{name}`; do that inside the loop"));
        }
        Ok(())
    }
}

impl Shared<'_> {
    fn is_collapsed_counter(&self, id: VariableId) -> bool {
        let inner = self.file.loops_in(&self.source.body).enumerate();
        let mut taken =
            inner.filter(|(at, it)| *at < self.clauses.collapsed || is_shared(self.file, it));
        taken.any(|(_, it)| matches!(&it.form, LoopForm::Counting(it) if it.counter == id))
    }

    /// Whether each thread may give it a value outside the loops that the threads share.
    fn is_prepared(&self, id: VariableId) -> bool {
        let file = self.file;
        let loops = file.loops_in(&self.team).filter(|it| is_shared(file, it));
        let loops: Vec<_> = loops.chain([self.source]).collect();
        file.markup.accesses_in(&self.team).iter().any(|access| {
            access.variable() == Some(id)
                && file.effects.fate(access) >= Fate::Written
                && !loops.iter().any(|it| it.bytes.contains(&access.name.start))
        })
    }

    /// Whether a thread may look at what its iterations have left in it.
    fn is_read_elsewhere(&self, id: VariableId) -> bool {
        let accesses = self.file.markup.accesses_in(&self.team).iter();
        let mut own = accesses
            .filter(|it| it.variable() == Some(id) && !self.source.bytes.contains(&it.name.start));
        own.any(|it| match &it.action {
            Action::Write(assignment) => self.file.effects.words(&assignment.operator) != "=",
            action => !matches!(action, Action::Initialize | Action::Inspect),
        })
    }

    fn may_lead_to_own_memory(&self, id: VariableId) -> bool {
        let file = self.file;
        match &file.markup[id].layout.parts {
            Parts::Scalar(_) => false,
            Parts::Array(it) if matches!(it.parts, Parts::Scalar(_)) => false,
            Parts::Pointer(it) if matches!(it.parts, Parts::Scalar(_)) => {
                let accesses = file.markup.accesses_in(&self.source.body).iter();
                accesses
                    .filter(|it| it.root == Root::Behind(Some(id)))
                    .any(|it| it.action != Action::Read)
            }
            _ => true,
        }
    }

    /// Whether an iteration surely sets it before any use.
    fn is_set_first(&self, id: VariableId) -> bool {
        let (markup, start) = (self.file.markup, self.source.bytes.start);
        let name = &markup.routine_at(start).name;
        self.file.unit.functions.iter().filter(|it| it.name == *name).any(|function| {
            let is_it = |var: VarId| function.symbols[var].name == markup[id].name;
            function.body.any_stmt(|stmt| match &stmt.kind {
                StmtKind::Loop(it) if stmt.span.start == start => {
                    it.body.vars_assigned().into_iter().any(is_it)
                        && !live_before(&it.body, &Live::new()).into_iter().any(is_it)
                }
                _ => false,
            })
        })
    }
}
