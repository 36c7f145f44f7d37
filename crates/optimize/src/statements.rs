//! Turns a schedule of statements into a region.
//!
//! ```text
//! a = f(n);              parallel_for task in 0..3, each after those that it waits for:
//! b = g(n);        =>      if task == 0:  a = f(n);  slots[0] = a
//! c = h(a, b);             if task == 1:  b = g(n);  slots[1] = b
//!                          if task == 2:  a = slots[0];  b = slots[1];  c = h(a, b);  slots[2] = c
//!                        a = slots[0];  b = slots[1];  c = slots[2]
//! ```

use parac_analysis::statements::{Callees, Library};
use parac_ir::outline::Mobility;
use parac_ir::{
    Block, Callee, Effect, Expr, ExprKind, MachineFact, Options, Passing, PureFunction,
};
use parac_ir::{Precedence, Region, Scalar, Stmt, StmtKind, Storage, Tasks, Turn, Type, UnaryOp};
use parac_ir::{Span, VarId, Walk};
use parac_rules::statements::{LEAST_SAVED, StatementSchedule};
use std::collections::{BTreeMap, BTreeSet};

const SLOT_BYTES: i64 = 8;
const FAILING: &str = "__parac_failing_3";

pub fn lower_statements(
    schedule: &StatementSchedule,
    callees: &Callees,
    options: &Options,
) -> Region {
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
    let given =
        steps.iter().enumerate().flat_map(|(at, it)| it.gives.iter().map(move |&var| (var, at)));
    let slots: BTreeMap<_, i64> = given.zip(0..).collect();
    let slot =
        |var, at| Expr::var(base, Type::PTR).offset(Expr::long(slots[&(var, at)] * SLOT_BYTES));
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
        threads: Expr::long(schedule.processors as i64),
        body: tasks.collect(),
        precedence: Some(Precedence {
            turns: schedule.by_urgency().into_iter().map(turn).collect(),
            constants: constants.map(|it| it.span.start).collect(),
            failures: failures.map(|it| it.start..it.end).collect(),
        }),
    };
    let bytes = Expr::long((slots.len() as i64 + 1) * SLOT_BYTES);
    let mut body: Block =
        vec![StmtKind::Reserve { base, bytes }.into(), StmtKind::Tasks(tasks.into()).into()];
    let last_givers: BTreeMap<_, _> = slots.keys().copied().collect();
    body.extend(last_givers.iter().map(fetch));
    Region {
        inputs: schedule.inputs().into_iter().collect(),
        outputs: schedule.outputs().into_iter().collect(),
        worthwhile: if options.force { Expr::truth(true) } else { worthwhile(schedule) },
        ..Region::of(schedule.span(), symbols, body)
    }
}

fn worthwhile(schedule: &StatementSchedule) -> Expr {
    let pairs = schedule.pairs().into_iter().map(|[a, b]| a.to_expr().least(b.to_expr()));
    let saved = pairs.fold(Expr::long(0), Expr::greatest);
    let pays =
        Expr::new(Type::BOOL, ExprKind::Unary(UnaryOp::PaysForThreads, saved.clone().into()));
    let bargains = schedule
        .bargains()
        .into_iter()
        .map(|[lost, beside]| lost.to_expr().at_most(beside.to_expr()));
    bargains
        .fold(Expr::long(LEAST_SAVED).at_most(saved), Expr::and)
        .and(pays)
        .and(Expr::long(1).below(Expr::machine(MachineFact::Threads)))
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
