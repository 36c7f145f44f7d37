//! Assignments, and expressions that are evaluated for their effects alone.

use super::order::{self, Operand};
use super::place::{Home, Place};
use super::value::Value;
use super::{Lowering, UNUSUAL};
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

impl<'t> Lowering<'_, 't> {
    /// `old` is where the value that it combines with is read.
    fn new_value(&mut self, assignment: &Assignment<'t>, old: &Place<'t>) -> Lowered<Value<'t>> {
        let operand = assignment.operand.clone();
        match assignment.combine {
            Some(operator) => self.operate(operator, old.clone().read()?, operand),
            None => Ok(operand),
        }
    }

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
                let new = self.new_value(&assignment, &assignment.target)?;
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
            ty.scalar()?;
            let old = Value { expr: self.hold("old", expr), ty };
            // A variable is stepped from itself, so that it reads as a counter.
            let from = target.var().or(old.expr.as_var()).ok_or(UNUSUAL)?;
            let new =
                self.new_value(&assignment, &Place { home: Home::Var(from), ty: old.ty.clone() })?;
            self.write(target, new)?;
            return Ok(old);
        }
        let new = self.new_value(&assignment, target)?;
        let target = match (&target.home, &target.ty) {
            (Home::Var(_), _) => target.clone(),
            (Home::Memory(at), ty) if ty.travels_in_memory() => {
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
            [left, right] => (left, Some(self.unwidened(right))),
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
