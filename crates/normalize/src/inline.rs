//! Replaces calls by the callees' bodies.
//!
//! ```text
//! *c = ready ? dot(x, y) : 0      =>    if ready:
//!                                         ...; choice = dot
//!                                       else:
//!                                         choice = 0
//!                                       *c = choice
//! ```

use crate::address;
use crate::callee::{Prepared, Template, import_object, sole_value};
use crate::draft::{Draft, each_stmt_mut};
use crate::effects::{is_observable, is_pinned};
use crate::open_order::Order;
use crate::summary::Summary;
use parac_ir::{BinaryOp, Block, Callee, Expr, ExprKind, Obstacle, Options, Span, Stmt, StmtKind};
use parac_ir::{Candidate, Function, Object, Passing, Scalar, Storage, Symbols, Type, Walk};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The functions that have been prepared so far. The screen has ruled out recursion.
pub struct Callees {
    screened: BTreeMap<String, Function>,
    prepared: BTreeMap<String, Rc<Prepared>>,
    kept: BTreeMap<String, Summary>,
}

impl Callees {
    pub fn new(screened: BTreeMap<String, Function>, kept: BTreeMap<String, Summary>) -> Self {
        Self { screened, prepared: BTreeMap::new(), kept }
    }

    pub fn kept(&self, name: &str) -> Option<&Summary> {
        self.kept.get(name)
    }

    pub fn get(&mut self, name: &str, options: &Options) -> Option<Rc<Prepared>> {
        if !self.prepared.contains_key(name) {
            let prepared = Prepared::new(&self.screened.remove(name)?, options, self)?;
            self.prepared.insert(name.to_owned(), prepared.into());
        }
        self.prepared.get(name).cloned()
    }
}

pub fn calls(draft: &mut Draft, callees: &mut Callees) -> Result<(), Obstacle> {
    let Draft { options, span, symbols, body, .. } = draft;
    let mut inliner = Inliner { options, symbols, callees, declared_at: span.start + 1, at: *span };
    *body = inliner.block(body.clone())?;
    Ok(())
}

struct Inliner<'i> {
    options: &'i Options,
    symbols: &'i mut Symbols,
    callees: &'i mut Callees,
    declared_at: u32,
    /// The statement whose calls are being inlined.
    at: Span,
}

impl Inliner<'_> {
    fn block(&mut self, block: Block) -> Result<Block, Obstacle> {
        let mut out = Block::new();
        for mut stmt in block {
            for inner in stmt.blocks_mut() {
                *inner = self.block(std::mem::take(inner))?;
            }
            self.at = stmt.span;
            let (options, symbols, line) = (self.options, &*self.symbols, stmt.span.line);
            Order { options, symbols, callees: self.callees, line }.check(&stmt.exprs())?;
            let mut before = Block::new();
            for expr in stmt.exprs_mut() {
                self.expr(expr, &mut before)?;
            }
            match &mut stmt.kind {
                StmtKind::Loop(it) => it.head.append(&mut before),
                _ => out.append(&mut before),
            }
            match stmt.kind {
                StmtKind::Evaluate(value) if value.ty == Type::VOID => {}
                StmtKind::Evaluate(value) => {
                    let unused = self.symbols.temporary("unused", value.ty);
                    out.push(Stmt::assign(unused, value).at(stmt.span));
                }
                _ => out.push(stmt),
            }
        }
        Ok(out)
    }

    fn refusal(&self, callee: &str) -> Obstacle {
        Obstacle::Call { callee: callee.to_owned(), line: self.at.line, cause: None }
    }

    fn expr(&mut self, expr: &mut Expr, out: &mut Block) -> Result<(), Obstacle> {
        let mut sides = [Block::new(), Block::new()];
        let (condition, values) = match &mut expr.kind {
            ExprKind::Select { condition, then, otherwise } => {
                self.expr(condition, out)?;
                self.expr(then, &mut sides[0])?;
                self.expr(otherwise, &mut sides[1])?;
                ((**condition).clone(), [(**then).clone(), (**otherwise).clone()])
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.expr(left, out)?;
                self.expr(right, &mut sides[0])?;
                if sides[0].is_empty() {
                    return Ok(());
                }
                let (left, decided) = ((**left).clone(), *op == BinaryOp::Or);
                (if decided { !left } else { left }, [(**right).clone(), Expr::truth(decided)])
            }
            _ => {
                for operand in expr.operands_mut() {
                    self.expr(operand, out)?;
                }
                if let ExprKind::Call(Callee::Function(name), arguments) = &expr.kind {
                    let value = self.call(name, arguments, expr.ty, out);
                    *expr = value.ok_or_else(|| self.refusal(name))?;
                } else if let ExprKind::Call(Callee::OneOf(candidates), all) = &expr.kind {
                    let choice = self.direct_calls(candidates, all, expr.ty, out);
                    *expr = choice.ok_or_else(|| self.refusal(Callee::THROUGH_POINTER))?;
                    return self.expr(expr, out);
                }
                if is_pinned(expr) {
                    let result = self.symbols.temporary("result", expr.ty);
                    let call = std::mem::replace(expr, self.symbols.read(result));
                    out.push(Stmt::assign(result, call).at(self.at));
                }
                return Ok(());
            }
        };
        if sides.iter().all(Block::is_empty) {
            return Ok(());
        }
        if expr.ty != Type::VOID {
            let choice = self.symbols.temporary("choice", expr.ty);
            for (side, value) in sides.iter_mut().zip(values) {
                side.push(Stmt::assign(choice, value).at(self.at));
            }
            *expr = self.symbols.read(choice);
        }
        let [then, otherwise] = sides;
        out.push(Stmt::branch(condition, then, otherwise).at(self.at));
        Ok(())
    }

    /// A choice among calls by name, for a call through a pointer.
    fn direct_calls(
        &mut self,
        candidates: &[Candidate],
        all: &[Expr],
        ty: Type,
        out: &mut Block,
    ) -> Option<Expr> {
        let mut arguments = Vec::new();
        for value in all {
            let var = self.symbols.temporary("argument", value.ty);
            out.push(Stmt::assign(var, value.clone()).at(self.at));
            arguments.push(self.symbols.read(var));
        }
        let pointer = arguments.pop()?;
        let mut known = self.assume_one_of(candidates, &pointer, out)?.into_iter().rev();
        let call = |callee| Expr::new(ty, ExprKind::Call(callee, arguments.clone()));
        let last = call(known.next()?.1);
        Some(known.fold(last, |other, (it, callee)| {
            pointer.clone().equals(it).select(call(callee), other)
        }))
    }

    /// Gives the address of each candidate, and how it is called.
    fn assume_one_of(
        &mut self,
        candidates: &[Candidate],
        pointer: &Expr,
        out: &mut Block,
    ) -> Option<Vec<(Expr, Callee)>> {
        let (mut is_known, mut known) = (Expr::truth(false), Vec::new());
        for candidate in candidates.iter().rev() {
            let (name, callee) = match candidate {
                Candidate::Own(name) => (name.clone(), Callee::Function(name.clone())),
                Candidate::Math(math) => (math.name(), Callee::Math(*math)),
            };
            let function = Object::new(name, Storage::File, None);
            let function = import_object(self.symbols, &function, self.declared_at)?;
            is_known = pointer.clone().equals(Expr::address(function)).or(is_known);
            known.insert(0, (Expr::address(function), callee));
        }
        out.push(Stmt { span: self.at, kind: StmtKind::Assume(is_known) });
        Some(known)
    }

    /// A call that returns a struct is a store to it, so that no rewrite takes it for a mere value.
    fn kept_call(
        &mut self,
        mut summary: Summary,
        own: &[Expr],
        ty: Type,
        out: &mut Block,
    ) -> Option<Expr> {
        let mut arguments = as_received(own, summary.parameter_types.iter().copied())?;
        (ty == Type::VOID || !summary.function.returns_nothing).then_some(())?;
        for &at in &summary.callbacks.parameters {
            let known = self.assume_one_of(&summary.callbacks.targets, &arguments[at], out)?;
            if let [(only, _)] = &known[..] {
                arguments[at] = only.clone();
            }
        }
        for object in &summary.reads {
            arguments.push(Expr::address(import_object(self.symbols, object, self.declared_at)?));
        }
        // An array of the iteration's own needs no range, and so no guard on it.
        for (passing, argument) in summary.function.parameters.iter_mut().zip(own) {
            if let (Passing::Within(_), ExprKind::Address(object)) =
                (&*passing, &address::split(argument).0.kind)
                && matches!(self.symbols[*object].storage, Storage::Automatic { declared_at } if declared_at >= self.declared_at)
            {
                *passing = if passing.is_written() { Passing::Written } else { Passing::AsItIs };
            }
        }
        let returns_record = summary.function.parameters.first() == Some(&Passing::Result);
        let ty = if summary.function.returns_nothing { Type::I32 } else { ty };
        let call = ExprKind::Call(Callee::Pure(summary.function.into()), arguments);
        if !returns_record {
            return (ty != Type::VOID).then(|| Expr::new(ty, call));
        }
        out.push(Stmt::store(own[0].clone(), Expr::new(Type::of(Scalar::U8), call)).at(self.at));
        Some(Expr::new(Type::VOID, ExprKind::Int(0)))
    }

    /// Adds the work of the call to `out`, and gives its value.
    fn call(&mut self, name: &str, arguments: &[Expr], ty: Type, out: &mut Block) -> Option<Expr> {
        if let Some(summary) = self.callees.kept.get(name).cloned() {
            return self.kept_call(summary, arguments, ty, out);
        }
        let callee = self.callees.get(name, self.options)?;
        let Template { parameters, result, mut body } =
            callee.instantiate(self.symbols, self.declared_at)?;
        each_stmt_mut(&mut body, &mut |stmt| {
            stmt.span = if stmt.span == Span::default() { self.at } else { stmt.span };
        });
        let types = parameters.iter().map(|var| self.symbols[*var].ty);
        let arguments = &as_received(arguments, types.clone())?;
        let result_fits = ty == Type::VOID || result.is_some_and(|var| self.symbols[var].ty == ty);
        if !result_fits {
            return None;
        }
        let formula = result.filter(|_| ty != Type::VOID).and_then(|var| sole_value(&body, var));
        let mut value = formula.cloned();
        for (parameter, argument) in parameters.into_iter().zip(arguments) {
            let mut uses = 0;
            body.each_expr(&mut |expr| uses += usize::from(expr.as_var() == Some(parameter)));
            let is_cheap = uses <= 1 || argument.is_leaf();
            match &mut value {
                Some(value) if is_cheap && !is_observable(argument, self.options) => {
                    value.substitute(parameter, argument);
                }
                _ => out.push(Stmt::assign(parameter, argument.clone()).at(self.at)),
            }
        }
        if value.is_none() {
            out.extend(body);
        }
        value.or(match result {
            Some(result) if ty != Type::VOID => Some(self.symbols.read(result)),
            _ => Some(Expr::new(Type::VOID, ExprKind::Int(0))),
        })
    }
}

/// The arguments, if they have the parameters' types. Without a prototype, a null pointer is an `int`.
fn as_received(
    arguments: &[Expr],
    types: impl ExactSizeIterator<Item = Type>,
) -> Option<Vec<Expr>> {
    (arguments.len() == types.len()).then_some(())?;
    let receive = |(argument, ty): (&Expr, Type)| match argument.as_int() {
        Some(0) if ty == Type::PTR => Some(Expr::zero(ty)),
        _ => (argument.ty == ty).then(|| argument.clone()),
    };
    arguments.iter().zip(types).map(receive).collect()
}
