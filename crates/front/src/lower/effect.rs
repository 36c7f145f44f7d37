//! Assignments, and expressions that are evaluated for their effects alone.

use super::order::{self, Operand};
use super::place::{Home, Place};
use super::value::Value;
use super::{Lowering, UNUSUAL, arithmetic};
use crate::clang::Kind;
use crate::ctype::{CType, Lowered};
use crate::syntax::Node;
use parac_ir::{Block, Expr, ExprKind, Stmt, StmtKind, Type};

/// An assignment whose operands are evaluated, but whose store is still to come.
struct Assignment<'t> {
    target: Place<'t>,
    /// The operator that combines the old value with the operand, unless this is a plain `=`.
    combine: Option<&'t str>,
    operand: Value<'t>,
}

impl<'t> Assignment<'t> {
    fn new_value(&self, old: impl FnOnce() -> Lowered<Value<'t>>) -> Lowered<Value<'t>> {
        match self.combine {
            Some(operator) => arithmetic::operate(operator, old()?, self.operand.clone()),
            None => Ok(self.operand.clone()),
        }
    }
}

impl<'t> Lowering<'_, 't> {
    pub(super) fn effect_or_opaque(&mut self, node: &Node<'t>) {
        self.or_opaque(node, &[], |it| it.effect(node));
    }

    pub(super) fn effect(&mut self, node: &Node<'t>) -> Lowered<()> {
        match (node.kind, self.operator(node), &node.children[..]) {
            (Kind::Parentheses, _, [inner])
            | (Kind::Cast, _, [inner])
            | (_, "__extension__", [inner]) => self.effect(inner)?,
            (Kind::CompoundAssignment, ..) | (_, "=" | "++" | "--", _) => {
                let assignment = self.assignment(node)?;
                let new = assignment.new_value(|| assignment.target.clone().read())?;
                self.write(&assignment.target, new)?;
            }
            (_, ",", [left, right]) => {
                self.effect(left)?;
                self.effect(right)?;
            }
            (Kind::Binary, operator @ ("&&" | "||"), [left, right]) => {
                let holds = self.condition(left);
                let then = self.effects_apart(right);
                self.emit(Stmt::when(if operator == "&&" { holds } else { !holds }, then));
            }
            (Kind::Conditional, _, [condition, then, otherwise]) => {
                let condition = self.condition(condition);
                let [then, otherwise] = [then, otherwise].map(|it| self.effects_apart(it));
                self.emit(Stmt::branch(condition, then, otherwise));
            }
            (Kind::StatementExpression, _, [body]) => {
                self.require_simple(body)?;
                self.statement(body);
            }
            _ => {
                let expr = self.value(node)?.expr;
                if let Some(transfer) = self.as_transfer(node, &expr) {
                    self.emit(transfer);
                } else if let ExprKind::Call(..) = expr.kind {
                    self.emit(StmtKind::Evaluate(expr));
                } else if order::has_call(&expr) {
                    self.hold("unused", expr);
                }
            }
        }
        Ok(())
    }

    fn effects_apart(&mut self, node: &Node<'t>) -> Block {
        self.apart(|it| it.effect_or_opaque(node)).0
    }

    pub(super) fn condition(&mut self, node: &Node<'t>) -> Expr {
        self.or_opaque_value(node, Type::BOOL, |it| it.value_as(node, Type::BOOL))
    }

    /// Performs an assignment, `++` or `--` whose value is used.
    pub(super) fn assignment_value(&mut self, node: &Node<'t>) -> Lowered<Value<'t>> {
        let assignment = self.assignment(node)?;
        let target = &assignment.target;
        if node.kind == Kind::Unary && node.children[0].start == node.start {
            let Value { expr, ty } = target.clone().read()?;
            let old = Value { expr: self.hold("old", expr), ty };
            // A variable is stepped from itself, so that it reads as a counter.
            let from = if target.var().is_some() { target.clone().read()? } else { old.clone() };
            self.write(target, assignment.new_value(|| Ok(from))?)?;
            return Ok(old);
        }
        let new = assignment.new_value(|| target.clone().read())?;
        let target = match (&target.home, &target.ty) {
            (Home::Var(_), _) => target.clone(),
            (Home::Memory(at), CType::Record(_)) => {
                Place::at(self.settled(at.clone()), target.ty.clone())
            }
            (Home::Memory(at), ty) => {
                self.require_independent(at, &assignment.operand.expr)?;
                let stored = self.hold("stored", new.convert(ty.scalar()?)?);
                let stored = Value { expr: stored, ty: ty.clone() };
                self.write(target, stored.clone())?;
                return Ok(stored);
            }
        };
        self.write(&target, new)?;
        target.read()
    }

    fn assignment(&mut self, node: &Node<'t>) -> Lowered<Assignment<'t>> {
        let operator = self.operator(node);
        let combine = operator.get(..operator.len().saturating_sub(1)).filter(|it| !it.is_empty());
        let (left, right) = match &node.children[..] {
            [left] => (left, None),
            [left, right] => (left, Some(right)),
            _ => return Err(UNUSUAL),
        };
        let (before_target, target) = self.apart(|it| {
            let mut target = it.place(left)?;
            if let Home::Memory(address) = &mut target.home
                && (combine.is_some() || matches!(target.ty, CType::Record(_)))
                && order::has_call(address)
            {
                *address = it.hold("address", address.clone());
            }
            Ok(target)
        });
        let target = target?;
        let one = || Ok(Value::number(Expr::int(Type::I32, 1)));
        let (before_operand, operand) = self.apart(|it| right.map_or_else(one, |r| it.value(r)));
        let operand = operand?;
        let target_use = match (&target.home, combine) {
            (Home::Var(_), _) => Expr::truth(true),
            (Home::Memory(_), Some(_)) => target.clone().read()?.expr,
            (Home::Memory(address), None) => address.clone(),
        };
        self.emit_unsequenced(vec![
            Operand { before: before_target, rest: &target_use },
            Operand { before: before_operand, rest: &operand.expr },
        ])?;
        Ok(Assignment { target, combine, operand })
    }
}
