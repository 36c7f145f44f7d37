//! Writes a schedule of statements in OpenMP.
//!
//! ```c
//! a = f(n);             #pragma omp parallel if (n >= 900)
//! b = g(n);       =>    #pragma omp single
//!                       {
//!                           #pragma omp task
//!                           a = f(n);
//!                           …
//! ```

use super::{Marking, Writer, refuse_races};
use crate::place::Refusal;
use crate::{Edit, Program};
use parac_ir::{Origin, Walk};
use parac_rules::statements::{StatementSchedule, Step};
use std::collections::BTreeSet;

pub(super) fn edits(
    program: &Program,
    schedule: &StatementSchedule,
    &Marking { layout, comment, test, failures }: &Marking,
) -> Result<Vec<Edit>, Refusal> {
    let (steps, done) = (&schedule.steps, program.fresh("done"));
    refuse_races(schedule, &schedule.outputs())?;
    let mut writer = Writer::new(&program.source, layout, comment, |_| "");
    let clause = if test.is_empty() { String::new() } else { format!(" if ({test})") };
    if let Some(failures) = failures {
        // A loop starts its statements in order, so the earliest one that has not ended never waits.
        let own = steps.iter().map(|it| own_copies(schedule, it)).collect::<Result<Vec<_>, _>>()?;
        let own = Vec::from_iter(BTreeSet::from_iter(own.concat())).join(", ");
        let own = if own.is_empty() { own } else { format!(" firstprivate({own})") };
        let turn = program.fresh("turn");
        let block = [
            format!("#pragma omp parallel for schedule(monotonic: dynamic){own}{clause}"),
            format!("for (int {turn} = 1; {turn} <= {}; {turn}++) {{", steps.len()),
        ];
        writer.line("{");
        failures.write(&mut writer, &block, |at| format!("if ({turn} == {}) {{", at + 1));
        writer.line("}");
        return Ok(vec![writer.finish()]);
    }
    writer.line(&format!("#pragma omp parallel{clause}"));
    writer.line("#pragma omp single");
    writer.line("{");
    let has_waits = steps.iter().any(|it| it.waits != 0);
    if has_waits {
        writer.line(&format!("char {done}[{}];", steps.len()));
    }
    for (at, step) in steps.iter().enumerate() {
        let mut pragma = "#pragma omp task".to_owned();
        let own = own_copies(schedule, step)?;
        if !own.is_empty() {
            pragma += &format!(" firstprivate({})", own.join(", "));
        }
        pragma.extend(step.awaited().map(|it| format!(" depend(in: {done}[{it}])")));
        let is_awaited = steps.iter().any(|it| it.awaited().any(|it| it == at));
        pragma.extend(is_awaited.then(|| format!(" depend(out: {done}[{at}])")));
        if layout.pieces[at].work.is_some() || is_awaited {
            writer.line(&pragma);
        }
        writer.statement(at);
        if layout.pieces[at].work.is_none() && is_awaited {
            writer.line(";");
        }
    }
    if has_waits {
        writer.line("#pragma omp taskwait");
    }
    writer.line("}");
    Ok(vec![writer.finish()])
}

/// The variables from outside that a statement changes for itself alone.
fn own_copies<'s>(schedule: &'s StatementSchedule, step: &Step) -> Result<Vec<&'s str>, Refusal> {
    let vars = &step.block.vars_assigned() - &schedule.outputs();
    let vars =
        vars.into_iter().map(|it| &schedule.symbols[it]).filter(|it| it.origin == Origin::Declared);
    let mut names: Vec<_> = vars.map(|it| it.name.as_str()).collect();
    let nested = step.statement.all().filter(|_| step.statement.introduces().is_empty());
    let nested: Vec<_> = nested.flat_map(|it| &it.declares).map(|it| it.name.as_str()).collect();
    let count = |all: &[&str], name: &str| all.iter().filter(|it| **it == name).count();
    if nested.iter().any(|name| count(&names, name) > count(&nested, name)) {
        return Err("a declaration among the statements hides a name".into());
    }
    names.retain(|it| !nested.contains(it));
    Ok(names)
}
