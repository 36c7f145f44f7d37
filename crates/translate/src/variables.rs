//! What the iterations do with the variables that are declared around the loop.
//!
//! ```text
//! t = a[i]; b[i] = t * t;     private, or keep the last if `t` is read afterwards
//! n += a[i] > 0;              a reduction
//! sum += a[i];                carried from one iteration to the next
//! ```

use crate::Program;
use crate::place::{Candidate, Refusal};
use parac_analysis::Model;
use parac_analysis::liveness::{Live, live_before};
use parac_analysis::processes::Fate;
use parac_analysis::reduction::Reduction;
use parac_ir::clauses::{Gather, Ownership};
use parac_ir::markup::{Access, Action, Class, Lifetime, Variable, VariableId};
use parac_ir::{
    AccessKind, AccessSite, Expr, Object, ObjectId, Obstacle, Origin, Stmt, StmtKind, Storage,
    Type, VarId, Walk,
};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Variables {
    pub listed: BTreeMap<VariableId, Ownership>,
    pub carried: BTreeSet<VariableId>,
    /// Whether the counter is read after the loop.
    pub keeps_counter: bool,
    /// What must hold before the loop for the reductions to be exact, in C.
    pub conditions: Vec<String>,
}

enum Role {
    Listed(Ownership),
    /// It is only ever set to this value.
    Flag(i64),
    Carried,
    /// Its elements are the model's concern.
    Memory,
}

pub fn is_object_of(object: &Object, variable: &Variable) -> bool {
    object.name == variable.name
        && match object.storage {
            Storage::Automatic { declared_at } => declared_at == variable.declared.start,
            Storage::File => variable.lifetime == Lifetime::Global,
            Storage::Static => variable.lifetime == Lifetime::Static,
            Storage::Literal | Storage::Library | Storage::Callees { .. } => false,
        }
}

impl Variables {
    pub fn of(program: &Program, candidate: &Candidate, model: &Model) -> Result<Self, Refusal> {
        let (markup, region, counter) =
            (program.input.markup, candidate.region, candidate.counting.counter);
        let accesses = markup.accesses_in(candidate.bytes());
        let written = accesses.iter().filter(|it| program.effects.fate(it) >= Fate::Written);
        let is_inner = |id: &VariableId| candidate.bytes().contains(&markup[*id].declared.start);
        let (inner, outer): (BTreeSet<_>, BTreeSet<_>) =
            written.filter_map(Access::variable).partition(is_inner);
        let (mut variables, mut explained) = (Self::default(), Live::new());
        for id in outer {
            let name = &markup[id].name;
            if inner.iter().any(|&it| markup[it].name == *name) {
                return Err(Refusal::Skipped(format!(
                    "it writes two variables that are named `{name}`"
                )));
            }
            let uses = Uses::of(program, candidate, id);
            explained.extend(&uses.vars);
            if id == counter {
                variables.keeps_counter = uses.outlives_loop();
                continue;
            }
            match uses.role(model) {
                Role::Listed(ownership) => {
                    if matches!(ownership, Ownership::Reduce(it) if it.compares())
                        && markup[id].class != Class::Integer
                    {
                        // OpenMP does not say what becomes of a NaN, or which zero wins.
                        variables.conditions.push(format!(
                            "{name} == {name} && ({name} != 0 || !__builtin_signbit({name}))"
                        ));
                    }
                    variables.listed.insert(id, ownership);
                }
                Role::Flag(value) => {
                    variables.conditions.push(format!("{name} <= {value}"));
                    variables.listed.insert(id, Ownership::Reduce(Gather::Max));
                }
                Role::Carried => variables.carried.extend([id]),
                Role::Memory => {}
            }
        }
        let is_in_memory = |var: &&VarId| {
            matches!(region.symbols[**var].origin, Origin::Promoted { .. } | Origin::Field { .. })
        };
        if let Some(&var) = region.body.vars_assigned().difference(&explained).find(is_in_memory) {
            return Err(carried(&region.symbols[var].name, region.span.line).into());
        }
        let own = variables.listed.keys().chain(&variables.carried).chain([&counter]);
        let own: BTreeSet<_> = own.copied().collect();
        let shared = program
            .effects
            .accesses_from(candidate.bytes())
            .filter(|it| !candidate.bytes().contains(&it.name.start));
        if let Some(id) = shared
            .filter_map(Access::variable)
            .find(|it| own.contains(it) && markup[*it].lifetime != Lifetime::Automatic)
        {
            return Err(carried(&markup[id].name, region.span.line).into());
        }
        let init = markup.accesses_in(&candidate.counting.init);
        let mut starts = init
            .iter()
            .filter(|it| it.variable().is_some_and(|id| own.contains(&id) || is_inner(&id)));
        let sets_counter = |it: &Access| {
            it.variable() == Some(counter)
                && match &it.action {
                    Action::Write(assignment) => program.effects.words(&assignment.operator) == "=",
                    action => *action == Action::Initialize,
                }
        };
        let is_plain = !init.iter().any(|it| {
            it.variable().is_some_and(|id| id != counter) && matches!(it.action, Action::Write(_))
        });
        if !(starts.next().is_some_and(sets_counter) && starts.next().is_none() && is_plain) {
            return Err("its header must set the counter, and nothing else".into());
        }
        Ok(variables)
    }

    /// For a loop that takes turns anyway, where a last value or an extreme costs nothing more.
    pub fn carry_all_but_sums(&mut self) {
        let is_ordered = |it: &Ownership| {
            *it == Ownership::KeepLast || it.gather().is_some_and(Gather::compares)
        };
        self.carried.extend(self.listed.extract_if(.., |_, it| is_ordered(it)).map(|it| it.0));
        self.conditions.clear();
    }

    /// Gives each iteration a copy of an array, if only the loop uses it.
    pub fn privatize(
        &mut self,
        program: &Program,
        candidate: &Candidate,
        object: Option<ObjectId>,
    ) -> Option<()> {
        let (markup, object) = (program.input.markup, &candidate.region.symbols[object?]);
        let mut named = markup.accesses_in(candidate.bytes()).iter().filter_map(Access::variable);
        let id = named.find(|&it| is_object_of(object, &markup[it]))?;
        (object.size.is_some() && !is_used_outside(program, candidate, id)).then_some(())?;
        self.listed.insert(id, Ownership::Private);
        Some(())
    }

    /// The names that go in each clause.
    pub fn clauses<'a>(&self, program: &Program<'a>) -> BTreeMap<Ownership, Vec<&'a str>> {
        let mut clauses = BTreeMap::<_, Vec<_>>::new();
        for (&id, &ownership) in &self.listed {
            clauses.entry(ownership).or_default().push(program.input.markup[id].name.as_str());
        }
        clauses
    }
}

/// The model has a floating-point sum or product only on the user's word.
fn gather_of(reduction: &Reduction) -> Option<Gather> {
    let one = Expr::float(Type::F64, 1.0);
    let inexact = if reduction.start(one.clone()) == one { Gather::Product } else { Gather::Sum };
    reduction.gather().or(reduction.is_inexact().then_some(inexact))
}

pub fn carried(name: &str, line: u32) -> Obstacle {
    let site = |kind| AccessSite { kind, line };
    Obstacle::Dependence {
        name: name.into(),
        first: site(AccessKind::Write),
        second: site(AccessKind::Read),
        is_inexact_sum: false,
    }
}

fn is_used_outside(program: &Program, candidate: &Candidate, id: VariableId) -> bool {
    let markup = program.input.markup;
    let is_outside = |it: &Access| {
        it.variable() == Some(id)
            && it.action != Action::Initialize
            && !candidate.bytes().contains(&it.name.start)
    };
    match markup[id].lifetime {
        Lifetime::Global if program.input.unit.exported.contains(&markup[id].name) => true,
        Lifetime::Global => markup.accesses.iter().any(is_outside),
        _ => markup
            .accesses_in(&markup.routine_at(candidate.bytes().start).bytes)
            .iter()
            .any(is_outside),
    }
}

/// One variable that the loop may write.
struct Uses<'a> {
    candidate: &'a Candidate<'a>,
    variable: &'a Variable,
    /// Those of the region that stand for it or for its members.
    vars: Live,
    is_used_outside: bool,
    /// The body of the loop: the source's, unless only the normal form has it in variables.
    body: &'a [Stmt],
    is_promoted: bool,
}

impl<'a> Uses<'a> {
    fn of(program: &'a Program, candidate: &'a Candidate, id: VariableId) -> Self {
        let (variable, symbols) = (&program.input.markup[id], &candidate.region.symbols);
        let all = || (0..symbols.vars.len() as u32).map(VarId);
        let holds_part = |var: &VarId| matches!(symbols[*var].origin, Origin::Promoted { object, .. } if is_object_of(&symbols[object], variable));
        let promoted: Live = all().filter(holds_part).collect();
        let is_promoted = !promoted.is_empty();
        let is_object = symbols.objects.iter().any(|it| is_object_of(it, variable));
        let is_namesake = |var: &VarId| {
            let is_declared = |it: &parac_ir::Var| it.origin == Origin::Declared;
            symbols[*var].name == variable.name
                && (is_declared(&symbols[*var])
                    || candidate.function.symbols.vars.get(var.0 as usize).is_some_and(is_declared))
        };
        Self {
            candidate,
            variable,
            vars: if is_object { promoted } else { all().filter(is_namesake).collect() },
            is_used_outside: is_used_outside(program, candidate, id),
            body: if is_promoted { &candidate.normal.body } else { &candidate.source.body },
            is_promoted,
        }
    }

    fn among(&self, vars: &[VarId]) -> Live {
        vars.iter().copied().filter(|it| self.vars.contains(it)).collect()
    }

    fn outlives_loop(&self) -> bool {
        match self.is_promoted {
            true => self.is_used_outside,
            false => !self.among(&self.candidate.region.outputs).is_empty(),
        }
    }

    fn role(&self, model: &Model) -> Role {
        let region = self.candidate.region;
        let assigned = &self.body.vars_assigned() & &self.vars;
        if assigned.is_empty() && self.among(&region.outputs).is_empty() {
            return Role::Memory;
        }
        let is_scalar = self.variable.class.is_scalar();
        if let Some(reduction) = model.reductions.iter().find(|it| self.vars.contains(&it.var))
            && let Some(gather) = gather_of(reduction)
            && is_scalar
            && !reduction.zero_is_doubtful
            && self.among(&region.inputs).len() == 1
        {
            return Role::Listed(Ownership::Reduce(gather));
        }
        let needs_earlier = |after: &Live| !live_before(self.body, after).is_disjoint(&self.vars);
        let last = if self.is_promoted { self.among(&region.outputs) } else { assigned };
        if needs_earlier(&Live::new()) {
            Role::Carried
        } else if !self.outlives_loop() {
            Role::Listed(Ownership::Private)
        } else if is_scalar && !last.is_empty() && !needs_earlier(&last) {
            Role::Listed(Ownership::KeepLast)
        } else {
            self.only_value().map_or(Role::Carried, Role::Flag)
        }
    }

    /// The one positive integer that the body assigns, if it never reads the variable.
    fn only_value(&self) -> Option<i64> {
        let mut values = BTreeSet::new();
        self.body.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Assign(var, value) if self.vars.contains(var) => {
                values.insert(value.as_int());
            }
            _ => {}
        });
        let is_flag = !self.is_promoted
            && self.variable.class == Class::Integer
            && values.len() == 1
            && self.body.vars_read().is_disjoint(&self.vars);
        values.pop_first().flatten().filter(|&value| is_flag && value > 0)
    }
}
