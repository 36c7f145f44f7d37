//! Where each call leads.

use super::{Call, Tour};
use crate::cost::USUAL_TRIPS;
use crate::graph::data::spelling;
use crate::graph::likely::Likely;
use crate::graph::{TaskKind, plain};
use crate::origins::Chain;
use crate::statements::Library;
use parac_ir::{AccessKind, BinaryOp, Callee, Expr, Function, Stmt, StmtKind, Type, Walk};

/// A function is entered again only until it has been this often, or the tour has this many steps.
const MOST_ENTRIES: usize = 256;
const MOST_STEPS: usize = 300_000;
const DEEPEST_CALL: usize = 64;
const MOST_TARGETS: usize = 8;
/// The cycles for each byte that the library copies or fills.
const TRANSFER: f64 = 1.0 / 16.0;

type Arguments<'e> = (&'e [Expr], &'e [Likely]);

impl<'a> Tour<'a> {
    pub(super) fn enter(
        &mut self,
        number: usize,
        site: Option<(Chain, &Expr)>,
        caller: usize,
        values: &[Likely],
    ) -> Likely {
        let function = &self.program.unit.functions[number];
        let mut call = Call {
            number,
            function,
            chain: self.chains.as_ref().and_then(|it| it.entered(site, function)),
            values: function.parameters.iter().copied().zip(values.iter().copied()).collect(),
            result: None,
            caller,
            draft: caller,
            drafts: Default::default(),
            elders: self.born.len(),
        };
        self.entries[number] += 1;
        self.callers.push(number);
        self.block(&mut call, &function.body);
        self.callers.pop();
        call.result.unwrap_or_default()
    }

    pub(super) fn call(
        &mut self,
        call: &Call<'a>,
        expr: &Expr,
        callee: &Callee,
        (arguments, values): Arguments,
    ) -> Likely {
        let targets = match callee {
            Callee::Function(name) if name == Callee::THROUGH_POINTER => {
                self.targets(arguments, expr.ty)
            }
            Callee::Function(name) => Vec::from_iter(self.numbers.get(&name[..]).copied()),
            _ => Vec::new(),
        };
        if targets.is_empty() {
            let result = self.library(call, expr, callee, (arguments, values));
            let is_math = matches!(callee, Callee::Math(_));
            return result.unwrap_or(Likely::derived(if is_math { values } else { &[] }));
        }
        let (times, mut result) = (self.times, Likely::default());
        self.times /= targets.len() as f64;
        for number in targets {
            let has_room = self.entries[number] < MOST_ENTRIES && self.steps < MOST_STEPS;
            let is_shallow = self.callers.len() < DEEPEST_CALL && !self.callers.contains(&number);
            if !is_shallow || !has_room && self.entries[number] > 0 {
                self.toured.unfollowed += 1;
                continue;
            }
            let task = &mut self.toured.drafts[call.draft].task;
            if matches!(task.kind, TaskKind::Statement | TaskKind::Call) {
                let name = plain(&self.program.unit.functions[number].name);
                let mut pointers = arguments.iter().filter(|it| it.ty == Type::PTR);
                let first = pointers.next().and_then(|it| spelling(it, &call.function.symbols));
                let rest = if first.is_some() && arguments.len() > 1 { "…" } else { "" };
                let first = first.unwrap_or_default();
                (task.kind, task.name) = (TaskKind::Call, format!("{name}({first}{rest})"));
            }
            result = self.enter(number, call.chain.map(|it| (it, expr)), call.draft, values);
        }
        self.times = times;
        result
    }

    /// The functions whose address is taken and whose type fits. The pointer is the last argument.
    fn targets(&self, arguments: &[Expr], result: Type) -> Vec<usize> {
        let fits = |function: &Function| {
            let parameters = function.parameters.iter().map(|it| function.symbols[*it].ty);
            let differs =
                |it: &Stmt| matches!(&it.kind, StmtKind::Return(Some(it)) if it.ty != result);
            let gives = |it: &Stmt| matches!(it.kind, StmtKind::Return(Some(_)));
            parameters.chain([Type::PTR]).eq(arguments.iter().map(|it| it.ty))
                && !function.body.any_stmt(differs)
                && (result == Type::VOID || function.body.any_stmt(gives))
        };
        let unit = self.program.unit;
        let exposed = unit.exposed.iter().filter_map(|it| self.numbers.get(&it[..]).copied());
        let fitting = Vec::from_iter(exposed.filter(|&it| fits(&unit.functions[it])));
        if fitting.len() > MOST_TARGETS { Vec::new() } else { fitting }
    }

    fn library(
        &mut self,
        call: &Call<'a>,
        expr: &Expr,
        callee: &Callee,
        (arguments, values): Arguments,
    ) -> Option<Likely> {
        let last = *values.last()?;
        if matches!(callee, Callee::Function(name) if name == "posix_memalign") {
            let pointer = self.allocate(call, expr, last);
            self.store(call, (&arguments[0], values[0]), (Type::PTR, pointer));
            return None;
        }
        match Library::called_as(callee)? {
            (_, "calloc") => {
                Some(self.allocate(call, expr, values[0].combine(BinaryOp::Mul, last, Type::I64)))
            }
            (Library::Allocate, _) | (_, "realloc") => Some(self.allocate(call, expr, last)),
            (function @ Library::Copy, _) | (function, "memset") if arguments.len() == 3 => {
                let bytes = last.number.filter(|it| *it > 0.0).unwrap_or(8.0 * USUAL_TRIPS);
                self.spend(call, bytes * TRANSFER);
                self.touch(call, (&arguments[0], values[0]), AccessKind::Write, bytes);
                if function == Library::Copy {
                    self.touch(call, (&arguments[1], values[1]), AccessKind::Read, bytes);
                }
                Some(values[0])
            }
            _ => None,
        }
    }
}
