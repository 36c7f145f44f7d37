//! Turns a schedule of statements into a region.
//!
//! ```text
//! a = f(n);              parallel_for task in 0..3, each after those that it waits for:
//! b = g(n);        =>      if task == 0:  a = f(n);  slots[0] = a
//! c = h(a, b);             if task == 1:  b = g(n);  slots[1] = b
//!                          if task == 2:  a = slots[0];  b = slots[1];  c = h(a, b);  slots[2] = c
//!                        a = slots[0];  b = slots[1];  c = slots[2]
//! ```

mod slots;

use parac_analysis::origins::Origins;
use parac_analysis::statements::{Callees, Library};
use parac_distribute::statements::cargoes;
use parac_ir::itinerary::{Itinerary, Tie};
use parac_ir::outline::Mobility;
use parac_ir::{
    Block, Callee, Effect, Expr, ExprKind, MachineFact, Options, Passing, PureFunction,
};
use parac_ir::{Precedence, Region, Scalar, Stmt, StmtKind, Storage, Tasks, Turn, Type, UnaryOp};
use parac_ir::{Span, VarId, Walk};
use parac_rules::statements::{LEAST_SAVED, StatementSchedule, Step};
use slots::Slots;
use std::collections::{BTreeMap, BTreeSet};

const FAILING: &str = "__parac_failing_3";

/// With what keeps each statement on the host.
pub fn lower_statements(
    schedule: &StatementSchedule,
    callees: &Callees,
    origins: &Origins,
    options: &Options,
) -> (Region, Vec<Option<Tie>>) {
    let cargoes = cargoes(schedule, origins);
    let leaves = |(step, cargo): (&Step, &Result<_, _>)| step.processor != 0 && cargo.is_ok();
    let travels = options.ranks && schedule.steps.iter().zip(&cargoes).any(leaves);
    let (steps, mut symbols) = (&schedule.steps, schedule.symbols.clone());
    // What the statements declare for the rest of their block stays there.
    for object in schedule.objects().into_iter().filter(|&it| !schedule.is_local(it)) {
        if let Storage::Automatic { declared_at } = &mut symbols[object].storage {
            *declared_at = 0;
        }
    }
    let (base, index) =
        (symbols.temporary("slots", Type::PTR), symbols.temporary("task", Type::I64));
    let worker = symbols.temporary("worker", Type::I64);
    let mut slots = Slots::new(base);
    let errands = travels.then(|| slots.errands(schedule, &cargoes));
    for (at, step) in steps.iter().enumerate() {
        step.gives.iter().for_each(|&var| _ = slots.passing(var, at));
    }
    let slot = |var, at| slots.address(slots.passed[&(var, at)]);
    let fetch =
        |(&var, &at): (&VarId, &usize)| Stmt::assign(var, slot(var, at).load(symbols[var].ty));

    let tasks = steps.iter().enumerate().map(|(at, step)| {
        let mut block: Block = step.sources.iter().map(fetch).chain(step.block.clone()).collect();
        block.extend(step.gives.iter().map(|&var| Stmt::store(slot(var, at), symbols.read(var))));
        announce_failures(&mut block, &step.footprint.failures);
        spell_calls(&mut block[..], callees);
        Stmt::when(Expr::index(index).equals(Expr::long(at as i64)), block).at(step.statement.span)
    });
    let turn = |task: usize| Turn {
        task,
        waits: steps[task].waits,
        is_on_caller: steps[task].footprint.is_ordered,
        trusts: steps[task].trusts,
        checks: steps[task].checks,
    };
    let constants =
        steps.iter().map(|it| it.statement).filter(|it| it.mobility == Mobility::WithoutConst);
    let failures = steps.iter().flat_map(|it| &it.footprint.failures);
    let tasks = Tasks {
        index,
        worker,
        count: Expr::long(steps.len() as i64),
        threads: match Expr::long(schedule.threads as i64) {
            all if travels && !options.force => has_threads(schedule).select(all, Expr::long(1)),
            all => all,
        },
        body: tasks.collect(),
        precedence: Some(Precedence {
            turns: schedule.by_urgency().into_iter().map(turn).collect(),
            constants: constants.map(|it| it.span.start).collect(),
            failures: failures.map(|it| it.start..it.end).collect(),
            itinerary: errands.map(|errands| Itinerary {
                slots: base,
                errands,
                is_forced: options.force,
            }),
        }),
    };
    let mut body = slots.filling();
    body.push(StmtKind::Tasks(tasks.into()).into());
    let last_givers: BTreeMap<_, _> = slots.passed.keys().copied().collect();
    body.extend(last_givers.iter().map(fetch));
    let worthwhile = match (options.force, travels) {
        (true, _) => Expr::truth(true),
        (false, true) => is_long(schedule),
        (false, false) => is_long(schedule).and(has_threads(schedule)),
    };
    let region = Region {
        inputs: schedule.inputs().into_iter().collect(),
        outputs: schedule.outputs().into_iter().collect(),
        worthwhile,
        ..Region::of(schedule.span(), symbols, body)
    };
    (region, cargoes.into_iter().map(Result::err).collect())
}

/// Whether any sizes make the schedule worthwhile.
pub fn may_pay(schedule: &StatementSchedule, options: &Options) -> bool {
    options.force || is_long(schedule).as_int() != Some(0)
}

fn saved_cycles(schedule: &StatementSchedule) -> Expr {
    let pairs = schedule.pairs().into_iter().map(|[a, b]| a.to_expr().least(b.to_expr()));
    pairs.fold(Expr::long(0), Expr::greatest)
}

fn has_threads(schedule: &StatementSchedule) -> Expr {
    let pays = ExprKind::Unary(UnaryOp::PaysForThreads, saved_cycles(schedule).into());
    Expr::new(Type::BOOL, pays).and(Expr::long(1).below(Expr::machine(MachineFact::Threads)))
}

fn is_long(schedule: &StatementSchedule) -> Expr {
    let bargains = schedule
        .bargains()
        .into_iter()
        .map(|[lost, beside]| lost.to_expr().at_most(beside.to_expr()));
    bargains.fold(Expr::long(LEAST_SAVED).at_most(saved_cycles(schedule)), Expr::and)
}

/// A failure in a statement's own text waits for the earlier statements, as one in a callee does.
fn announce_failures(block: &mut Block, failures: &BTreeSet<Span>) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().into_iter().for_each(|it| announce_failures(it, failures));
        let holds = |it: &Span| stmt.span.start <= it.start && it.end <= stmt.span.end;
        if matches!(stmt.kind, StmtKind::Evaluate(_)) && failures.iter().any(holds) {
            let call = ExprKind::Call(Callee::Function(FAILING.into()), Vec::new());
            block.push(Stmt::from(StmtKind::Evaluate(Expr::new(Type::VOID, call))).at(stmt.span));
        }
        block.push(stmt);
    }
}

/// Gives each call the form in which a region keeps one.
fn spell_calls<T: Walk + ?Sized>(code: &mut T, callees: &Callees) {
    code.replace(&mut |expr| {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let (name, parameters) = match callee {
            Callee::Function(name) if let Some(own) = callees.named(name) => {
                (name.clone(), own.passing.clone()?)
            }
            Callee::Function(name) if name == FAILING || Library::is_in_failures(name) => {
                (name.clone(), vec![Passing::AsItIs; arguments.len()])
            }
            _ => {
                let name = Library::called_as(callee)?.1;
                (format!("__builtin_{name}"), vec![Passing::AsItIs; arguments.len()])
            }
        };
        let (ty, returns_nothing) = match callee {
            _ if parameters.first() == Some(&Passing::Result) => (Type::of(Scalar::U8), false),
            Callee::Transfer(_) => (Type::PTR, false),
            _ if expr.ty == Type::VOID => (Type::I32, true),
            _ => (expr.ty, false),
        };
        let mut arguments = arguments.clone();
        spell_calls(&mut arguments[..], callees);
        let function = PureFunction { name, parameters, effect: Effect::None, returns_nothing };
        Some(Expr::new(ty, ExprKind::Call(Callee::Pure(function.into()), arguments)))
    });
}
