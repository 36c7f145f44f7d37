//! A serial loop that only reads its arrays, as a floating-point sum or a checksum does. No thread
//! gains from it, but ranks can take it in turn, each on its own rows, so that the arrays stay there.

use crate::{Plan, Schedule};
use parac_analysis::Model;
use parac_analysis::band::{Row, shared_counters};
use parac_analysis::dependence::{assume_natural_sizes, dependences};
use parac_analysis::model::{Access, StmtId, View};
use parac_ir::{Options, Region};

pub(crate) fn schedule(region: &Region, options: &Options) -> Option<Schedule> {
    let mut model = Model::new(region, &View::default(), options).ok()?;
    let mut looped = model.ids();
    looped.retain(|&id| !model[id].nest.levels.is_empty());
    (!looped.is_empty()).then_some(())?;
    let outermost = *shared_counters(&model, &looped).first()?;
    let arrays = || model.accesses.iter().filter(|it| !model.is_scratch(it.array));
    let walks = |it: &Access| it.subscripts.iter().flatten().any(|it| it.reads(outermost));
    (arrays().any(walks) && !arrays().any(Access::is_write)).then_some(())?;
    let mut dependences = dependences(&model);
    assume_natural_sizes(&mut model, &mut dependences);
    let plan = as_written(&model, &model.ids(), 0);
    Some(Schedule { model, dependences, plan, cost: 1.0 })
}

fn as_written(model: &Model, statements: &[StmtId], depth: usize) -> Plan {
    let counter = |id: &StmtId| model[*id].nest.levels.get(depth).map(|it| it.counter);
    let nests = statements.chunk_by(|a, b| counter(a).is_some() && counter(a) == counter(b));
    let part = |nest: &[StmtId]| match counter(&nest[0]) {
        Some(it) => Plan::one_by_one(Row::of_counter(nest, it), as_written(model, nest, depth + 1)),
        None => Plan::Statement(nest[0]),
    };
    Plan::sequence(nests.map(part).collect())
}
