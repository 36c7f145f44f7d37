//! One walk through the program from each of its entries, which drafts a task for each statement.

mod calls;
mod memory;

use super::data::Data;
use super::likely::{INDIRECT, Likely, Loops, bit};
use super::{Counted, Finding, Place, Program, Task, TaskKind, place_name, plain};
use crate::cost::{self, USUAL_ROUNDS, USUAL_TRIPS};
use crate::liveness::Live;
use crate::origins::{Chain, Chains, Spot};
use crate::stepping::Stepping;
use parac_ir::outline::{Operation, SourceStatement};
use parac_ir::{
    AccessKind, BinaryOp, Expr, ExprKind, Function, Loop, Stmt, StmtKind, Type, UnaryOp, VarId,
    Walk,
};
use std::collections::{BTreeMap, BTreeSet};

/// Keeps the figures of a deep nest finite.
const MOST_TIMES: f64 = 1e24;

/// A task whose cycles and accesses are still without those of its parts.
pub(super) struct Draft {
    pub task: Task,
    pub parts: Vec<usize>,
    pub touches: BTreeMap<Touch, Amount>,
    /// The loops around it.
    pub depth: usize,
    /// For a loop, in the whole run.
    pub trips: f64,
    pub counted: Option<Counted>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Touch {
    pub datum: usize,
    pub kind: AccessKind,
    /// Those that its address varies with.
    pub loops: Loops,
    pub depth: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Amount {
    pub frequency: f64,
    pub bytes: f64,
}

#[derive(Default)]
pub(super) struct Toured {
    /// A parent comes before its parts.
    pub drafts: Vec<Draft>,
    pub data: Data,
    pub unfollowed: usize,
}

struct Tour<'a> {
    program: &'a Program<'a>,
    chains: Option<Chains<'a>>,
    numbers: BTreeMap<&'a str, usize>,
    toured: Toured,
    /// The functions being walked, and how often each function has been.
    callers: Vec<usize>,
    entries: Vec<usize>,
    steps: usize,
    /// The trips of the loops around the statement at hand, and how often it runs.
    trips: Vec<f64>,
    times: f64,
    /// The branches around it.
    branches: usize,
    stored: BTreeMap<Spot, Likely>,
    /// The data allocated so far, in order.
    born: Vec<usize>,
}

/// One call of a function.
struct Call<'a> {
    number: usize,
    function: &'a Function,
    chain: Option<Chain>,
    values: BTreeMap<VarId, Likely>,
    result: Option<Likely>,
    /// The task that made the call, and the one at hand.
    caller: usize,
    draft: usize,
    /// By where their statements start.
    drafts: BTreeMap<u32, usize>,
    /// How many data were born before the task at hand.
    elders: usize,
}

pub(super) fn tour<'a>(program: &'a Program<'a>, chains: Option<Chains<'a>>) -> Toured {
    let functions = &program.unit.functions;
    let numbers: BTreeMap<_, _> = functions.iter().map(|it| &it.name[..]).zip(0..).collect();
    let main = numbers.get("main").copied();
    let (toured, callers, steps, trips, branches, stored, born) = Default::default();
    let mut tour = Tour {
        program,
        chains,
        numbers,
        toured,
        callers,
        entries: vec![0; functions.len()],
        steps,
        trips,
        times: 1.0,
        branches,
        stored,
        born,
    };
    let mut called = BTreeSet::new();
    for function in functions {
        let callees = parac_ir::callees(&function.body[..]);
        called.extend(callees.into_iter().filter(|it| *it != function.name));
    }
    let is_entry = |at: &usize| {
        let name = &functions[*at].name;
        program.unit.exposed.contains(name) || main.is_none() && !called.contains(&name[..])
    };
    for number in main.into_iter().chain((0..functions.len()).filter(is_entry)) {
        let Function { name, span, .. } = &functions[number];
        if tour.entries[number] == 0 {
            let (line, last_line, start) = (span.line, span.last_line, span.start);
            let place = Place { function: number, line, last_line, start };
            let (name, finding) = (format!("{}()", plain(name)), Finding::default());
            let root = tour.add_draft(None, name, TaskKind::Function, place, finding);
            tour.enter(number, None, root, &[]);
        }
    }
    tour.toured
}

impl<'a> Tour<'a> {
    fn add_draft(
        &mut self,
        parent: Option<usize>,
        name: String,
        kind: TaskKind,
        place: Place,
        Finding { running, counted }: Finding,
    ) -> usize {
        let drafts = &mut self.toured.drafts;
        let number = drafts.len();
        parent.into_iter().for_each(|it| drafts[it].parts.push(number));
        let (parts, touches, is_otherwise, trips, cycles) = Default::default();
        let task =
            Task { parent, name, kind, place, running, is_otherwise, runs: self.times, cycles };
        let depth = self.trips.len();
        drafts.push(Draft { task, parts, touches, depth, trips, counted });
        number
    }

    /// Makes the innermost statement of the source around some IR the task at hand.
    fn locate(&mut self, call: &mut Call<'a>, stmt: &Stmt) {
        let (mut draft, mut is_otherwise) = (call.caller, false);
        let mut outer = self.program.outlines[call.number];
        while let Some(around) = outer {
            let after = around.parts.partition_point(|it| it.span.start <= stmt.span.start);
            outer = around.parts[..after].last().filter(|it| stmt.span.end <= it.span.end);
            is_otherwise |= after == 2 && around.operation == Operation::Keyword("if");
            let is_task = |it: &&SourceStatement| {
                !matches!(it.operation, Operation::Block | Operation::Label)
            };
            let Some(statement) = outer.filter(is_task) else { continue };
            draft = *call.drafts.entry(statement.span.start).or_insert_with(|| {
                let new = self.draft_of(call.number, statement, draft);
                self.toured.drafts[new].task.is_otherwise = is_otherwise;
                new
            });
            is_otherwise = false;
        }
        if draft != call.draft {
            (call.draft, call.elders) = (draft, self.born.len());
        }
    }

    fn draft_of(&mut self, function: usize, statement: &SourceStatement, parent: usize) -> usize {
        let parac_ir::Span { line, last_line, start, .. } = statement.span;
        let at = place_name(&self.program.unit.functions[function], line);
        let (kind, name) = match statement.operation {
            Operation::Keyword(word) if statement.is_loop() => {
                (TaskKind::Loop, format!("{word} {at}"))
            }
            Operation::Keyword(word @ ("if" | "switch")) => {
                (TaskKind::Branch, format!("{word} {at}"))
            }
            _ => (TaskKind::Statement, at),
        };
        let finding = (self.program.finding)(function, statement);
        self.add_draft(
            Some(parent),
            name,
            kind,
            Place { function, line, last_line, start },
            finding,
        )
    }

    fn block(&mut self, call: &mut Call<'a>, block: &'a [Stmt]) {
        block.iter().for_each(|stmt| self.stmt(call, stmt));
    }

    fn stmt(&mut self, call: &mut Call<'a>, stmt: &'a Stmt) {
        self.steps += 1;
        self.locate(call, stmt);
        if let StmtKind::Loop(it) = &stmt.kind {
            return self.repeat(call, stmt, it);
        }
        let values = Vec::from_iter(stmt.exprs().into_iter().map(|it| self.value(call, it)));
        match &stmt.kind {
            StmtKind::Assign(var, _) => {
                let old = call.values.get(var).copied();
                call.values.insert(*var, self.replacing(old, values[0]));
                if let Some(target) = values[0].target {
                    self.name(call, &call.function.symbols.read(*var), target);
                }
            }
            StmtKind::Store { address, value } => {
                self.store(call, (address, values[0]), (value.ty, values[1]));
            }
            StmtKind::Return(Some(_)) => {
                call.result = Some(call.result.map_or(values[0], |it| values[0].or(it)));
            }
            StmtKind::Allocate { array, .. } => {
                for datum in self.data_at(call, array, values[0]) {
                    self.toured.data.all[datum].size = values[1];
                }
            }
            _ => {}
        }
        let blocks = stmt.blocks();
        if blocks.is_empty() {
            return self.spend(call, cost::scalar_cycles(std::slice::from_ref(stmt)));
        }
        // A branch without an `else` that guards loops is most often taken.
        let is_guard = matches!(&stmt.kind, StmtKind::If { then, otherwise, .. }
            if otherwise.is_empty() && self.trips.is_empty() && then.any_stmt(Stmt::is_loop));
        let chance = match &stmt.kind {
            StmtKind::If { condition, .. } => self.chance(call, condition),
            _ => None,
        };
        let times = self.times;
        self.branches += 1;
        for (side, block) in blocks.into_iter().enumerate() {
            let share = chance.map(|it| if side == 0 { it } else { 1.0 - it });
            self.times = times * share.unwrap_or(if is_guard { 1.0 } else { 0.5 });
            self.block(call, block);
        }
        (self.times, self.branches) = (times, self.branches - 1);
    }

    /// How often a periodic test such as `step % 10 == 0` holds.
    fn chance(&mut self, call: &mut Call<'a>, test: &'a Expr) -> Option<f64> {
        match &test.kind {
            ExprKind::Unary(UnaryOp::Not, it) => Some(1.0 - self.chance(call, it)?),
            ExprKind::Cast(it) => self.chance(call, it),
            ExprKind::Binary(BinaryOp::Ne, a, b) => Some(1.0 - 1.0 / self.period(call, [a, b])?),
            ExprKind::Binary(BinaryOp::Eq, a, b) => Some(1.0 / self.period(call, [a, b])?),
            _ => Some(1.0 - 1.0 / self.period(call, [test, test])?),
        }
    }

    fn period(&mut self, call: &mut Call<'a>, sides: [&'a Expr; 2]) -> Option<f64> {
        let divisor = sides.into_iter().find_map(|it| match &it.kind {
            ExprKind::Binary(BinaryOp::Rem, _, divisor) => Some(divisor),
            _ => None,
        })?;
        let period = self.foresee(call, divisor);
        period.number.filter(|it| *it >= 2.0 && period.loops == 0)
    }

    /// A default outlasts what a branch reads from the arguments or the input.
    fn replacing(&self, old: Option<Likely>, new: Likely) -> Likely {
        old.filter(|_| self.branches > 0 && new.loops == 0).map_or(new, |old| new.or(old))
    }

    fn spend(&mut self, call: &Call, cycles: f64) {
        self.toured.drafts[call.draft].task.cycles += cycles * self.times;
    }

    fn repeat(&mut self, call: &mut Call<'a>, stmt: &'a Stmt, it: &'a Loop) {
        let (draft, level) = (call.draft, bit(self.trips.len()));
        self.block(call, &it.init);
        let trip = [&it.head, &it.body, &it.step];
        let changed: Live = trip.iter().flat_map(|block| block.vars_assigned()).collect();
        let stepping = Stepping::of(it, &changed);
        let range = stepping.as_ref().map(|stepping| {
            let from = call.values.get(&stepping.counter).copied().unwrap_or_default();
            (from, self.foresee(call, stepping.bound))
        });
        let known = stepping.as_ref().zip(range).and_then(|(stepping, (from, to))| {
            let distance = (to.number? - from.number?) * if stepping.ascends { 1.0 } else { -1.0 };
            let trips = (distance + f64::from(stepping.includes_bound)) / stepping.step as f64;
            Some((trips.ceil(), from.is_guess || to.is_guess)).filter(|it| it.0 > 0.0)
        });
        let trips = match (known, self.toured.drafts[draft].counted) {
            (Some((trips, false)), _) | (Some((trips, _)), None) => trips,
            (_, Some(counted)) => (counted.trips / counted.entries.max(1.0)).max(1.0),
            _ if it.step.is_empty() => USUAL_ROUNDS,
            _ => USUAL_TRIPS,
        };
        let stepped = stepped_in(trip);
        for var in &stepped {
            let value = call.values.entry(*var).or_default();
            (value.number, value.loops) = (None, value.loops & !INDIRECT | level);
        }
        if let Some((stepping, (from, to))) = stepping.zip(range) {
            let middle = from.number.zip(to.number).map(|(a, b)| (a + b) / 2.0);
            let counter = call.values.entry(stepping.counter).or_default();
            (counter.number, counter.is_guess) = (middle, true);
        }
        let times = self.times;
        self.times = (times * trips).min(MOST_TIMES);
        self.trips.push(trips);
        call.draft = draft;
        self.toured.drafts[draft].trips += self.times;
        self.spend(call, if cost::has_chain(stmt) { cost::CHAIN } else { 1.0 });
        self.value(call, &it.condition);
        trip.into_iter().for_each(|block| self.block(call, block));
        self.trips.pop();
        self.times = times;
        for var in &changed {
            let value = call.values.entry(*var).or_default();
            value.number.take_if(|_| stepped.contains(var));
            value.loops &= !level;
        }
    }

    /// A value, without counting what it takes.
    fn foresee(&mut self, call: &mut Call<'a>, expr: &'a Expr) -> Likely {
        let times = std::mem::take(&mut self.times);
        let calls = expr.any_expr(|it| matches!(it.kind, ExprKind::Call(..)));
        let value = if calls { Likely::default() } else { self.value(call, expr) };
        self.times = times;
        value
    }

    fn value(&mut self, call: &mut Call<'a>, expr: &'a Expr) -> Likely {
        let values = Vec::from_iter(expr.operands().into_iter().map(|it| self.value(call, it)));
        match &expr.kind {
            ExprKind::Int(value) => Likely::exactly(*value as f64),
            ExprKind::Float(bits) => Likely::exactly(f64::from_bits(*bits)),
            ExprKind::Var(var) => call.values.get(var).copied().unwrap_or_default(),
            ExprKind::Address(object) => self.object(call, expr, *object),
            ExprKind::Element { index, stride, .. } => {
                let member = index.as_int().filter(|_| stride.as_int() == Some(1));
                let offset = values[0].offset.saturating_add(member.unwrap_or(0));
                Likely { target: values[0].target, offset, ..Likely::derived(&values) }
            }
            ExprKind::Load(address) => self.load(call, expr, (address, values[0])),
            ExprKind::Cast(_) => values[0].cast(expr.ty),
            ExprKind::Binary(op, ..) => values[0].combine(*op, values[1], expr.ty),
            ExprKind::Select { .. } => values[2].or(values[1]),
            ExprKind::Call(callee, arguments) => {
                self.call(call, expr, callee, (arguments, &values))
            }
            _ => Likely::derived(&values),
        }
    }
}

/// The variables that a loop computes anew, unlike those that it swaps or gets from a call.
fn stepped_in(trip: [&Vec<Stmt>; 3]) -> Live {
    let mut stepped = Live::new();
    let mut note = |stmt: &Stmt| {
        let StmtKind::Assign(var, value) = &stmt.kind else { return };
        let is_read =
            !value.reads(*var) && value.any_expr(|it| matches!(it.kind, ExprKind::Call(..)));
        if !is_read && (value.ty != Type::PTR || value.as_var().is_none()) {
            stepped.insert(*var);
        }
    };
    trip.into_iter().for_each(|block| block.each_stmt(&mut note));
    stepped
}
