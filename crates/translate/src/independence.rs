//! The proof that the iterations of a loop, as the user wrote it, may run at the same time.

use crate::place::{Candidate, Refusal};
use crate::turns::Carrier;
use crate::variables::Variables;
use crate::{Program, tables};
use parac_analysis::Model;
use parac_analysis::dependence::{Dependence, assume_natural_sizes, dependences};
use parac_analysis::model::{StmtId, View, privatize_arrays};
use parac_ir::clauses::Ownership;
use parac_ir::markup::{Access, CallTarget, Lifetime, starting_in};
use parac_ir::{Obstacle, VarId};
use std::collections::BTreeSet;

pub struct Independence {
    /// The proof holds where its assumptions do.
    pub model: Model,
    pub variables: Variables,
    /// What the parts that take turns must keep in order.
    pub carriers: Vec<Carrier>,
}

/// Which parts of the body may keep their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The last statements, for variables.
    Tail,
    Turns,
}

pub fn prove(
    program: &Program,
    candidate: &Candidate,
    order: Order,
) -> Result<Independence, Refusal> {
    let (region, counter) = (candidate.region, candidate.normal.counter);
    // The normal form may have made a bound or an assumption of a jump, but the text still has it.
    let body = &candidate.marked.body;
    let mut jumps = starting_in(&program.input.markup.jumps, body, |it| it.word.start).iter();
    if jumps.any(|it| !body.contains(&it.to) || !body.contains(&it.from)) {
        return Err("a `break`, `return` or `goto` leaves it".into());
    }
    let view = View { reorders_sums: candidate.options.word.reorders_sums, ..View::default() };
    let mut model = Model::new(region, &view, candidate.options)?;
    let is_inside = |id: StmtId| model[id].nest.counters().first() == Some(&counter);
    let mut accesses = model.accesses.iter().filter(|it| !model.is_scratch(it.array));
    if !model.ids().into_iter().any(is_inside)
        || !accesses.all(|it| it.statement.is_none_or(is_inside))
    {
        return Err(Obstacle::NotCounted.into());
    }
    let mut variables = Variables::of(program, candidate, &model)?;
    let mut carried = carried_in_memory(&model, counter);
    assume_natural_sizes(&mut model, &mut carried);
    let mut carriers = Vec::new();
    if order == Order::Turns {
        variables.carry_all_but_sums();
        let arrays = Carrier::of_arrays(program, candidate, &model, &carried);
        let arrays = arrays.ok_or_else(|| carried[0].obstacle(&model))?;
        carriers.extend(variables.carried.iter().copied().map(Carrier::Variable).chain(arrays));
        carried.clear();
    }
    let array_of = |it: &Dependence| model.accesses[it.accesses[0]].array;
    for array in BTreeSet::from_iter(carried.iter().map(array_of)) {
        if let Some(table) =
            tables::of(program, candidate, &model, array).filter(|_| variables.carried.is_empty())
        {
            variables.listed.insert(table, Ownership::Table);
            carried.retain(|it| array_of(it) != array);
        }
    }
    if let Some(first) = carried.first() {
        let are_scratch =
            privatize_arrays(&model).is_some_and(|it| carried_in_memory(&it, counter).is_empty());
        are_scratch.then_some(()).ok_or(first.obstacle(&model))?;
        for dependence in &carried {
            let object = model.object_of(array_of(dependence));
            variables.privatize(program, candidate, object).ok_or(
                "its iterations share a scratch array that is used outside it; declare the array in its body",
            )?;
        }
    }
    if model.failed.is_some() {
        return Err(
            "it may end the program, which only the first iteration that fails may do".into()
        );
    }
    if let Some(inspection) = model.inspections.first() {
        let name = &model[inspection.array].name;
        return Err(Refusal::Skipped(format!(
            "only a pass over its subscripts could show that `{name}` overlaps no other array; make the function `static`, or its parameters `restrict`"
        )));
    }
    refuse_other_storage(program, candidate)?;
    Ok(Independence { model, variables, carriers })
}

/// The model's scratch arrays stand for variables, which are judged by their names.
fn carried_in_memory(model: &Model, counter: VarId) -> Vec<Dependence> {
    let mut all = dependences(model);
    all.retain(|it| {
        it.carrier == Some(counter) && !model.is_scratch(model.accesses[it.accesses[0]].array)
    });
    all
}

/// The model has the caller's variable, but the text would name another on each thread or copy.
fn refuse_other_storage(program: &Program, candidate: &Candidate) -> Result<(), Refusal> {
    let markup = program.input.markup;
    if program.effects.calls_from(candidate.bytes()).any(|it| it.target == CallTarget::Unseen) {
        return Err("it calls through a pointer, or a function of another file".into());
    }
    for variable in program.effects.accesses_from(candidate.bytes()).filter_map(Access::variable) {
        let variable = &markup[variable];
        let is_threadprivate = || {
            program.tokens.pragmas.iter().any(|it| {
                it.words.starts_with(&["omp", "threadprivate"])
                    && it.words.contains(&variable.name.as_str())
            })
        };
        let fault = if variable.is_thread_local || program.input.obeys_openmp && is_threadprivate()
        {
            "is thread-local"
        } else if variable.lifetime == Lifetime::Static
            && candidate.bytes().contains(&variable.declared.start)
        {
            "is declared `static` inside it"
        } else {
            continue;
        };
        return Err(Refusal::Skipped(format!("`{}` {fault}", variable.name)));
    }
    Ok(())
}
