//! Whether a statement may start before an earlier one is past its checks.
//!
//! ```text
//! check(n);  b = orbit(0.3, n);          may: it cannot fault, and leaves no trace
//! check(n);  b = orbit(0.3, 100 / n);    may not
//! ```
//!
//! The serial program might never have run it, so nothing is known of its inputs. Each access must
//! lie within a named object, and each store must go where no message or exit handler can look.

use super::{Callees, may_enter};
use crate::poly::array_of;
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Function, Loop, ObjectId, Span, Stmt, StmtKind};
use parac_ir::{Storage, TransferKind, Type, VarId, Walk};
use std::collections::BTreeMap;

/// The least and the greatest.
type Range = (i128, i128);

#[derive(Clone, Copy)]
enum Value {
    Unknown,
    Integer(Range),
    Pointer { offsets: Range, size: i128, is_writable: bool },
}

struct Judge<'j, 'a> {
    callees: &'j Callees<'a>,
    span: Span,
    callers: Vec<&'a Function>,
    values: BTreeMap<VarId, Value>,
}

/// `block` is what the statement with this span became.
pub fn is_harmless<'a>(
    callees: &Callees<'a>,
    (function, span): (&'a Function, Span),
    block: &[Stmt],
) -> bool {
    callees.start_walk();
    Judge { callees, span, callers: vec![function], values: BTreeMap::new() }.block(block).is_some()
}

impl Value {
    fn range(self) -> Option<Range> {
        match self {
            Self::Integer(range) => Some(range),
            _ => None,
        }
    }

    fn of_type(range: Option<Range>, ty: Type) -> Self {
        let fits = |it: &Range| ty.scalar.range().0 <= it.0 && it.1 <= ty.scalar.range().1;
        range.filter(|it| ty.scalar.is_integer() && fits(it)).map_or(Self::Unknown, Self::Integer)
    }

    fn read(self, bytes: i128) -> Option<()> {
        let Self::Pointer { offsets, size, .. } = self else { return None };
        (0 <= offsets.0 && offsets.1 + bytes <= size).then_some(())
    }

    fn write(self, bytes: i128) -> Option<()> {
        self.read(bytes).filter(|()| matches!(self, Self::Pointer { is_writable: true, .. }))
    }
}

fn combined(op: BinaryOp, a: Range, b: Range) -> Option<Range> {
    match op {
        BinaryOp::Add => Some((a.0 + b.0, a.1 + b.1)),
        BinaryOp::Sub => Some((a.0 - b.1, a.1 - b.0)),
        BinaryOp::Mul if a.0 >= 0 && b.0 >= 0 => a.0.checked_mul(b.0).zip(a.1.checked_mul(b.1)),
        _ => None,
    }
}

impl Judge<'_, '_> {
    fn block(&mut self, block: &[Stmt]) -> Option<()> {
        block.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn forget(&mut self, code: &(impl Walk + ?Sized)) {
        let changed = code.vars_assigned();
        self.values.retain(|var, _| !changed.contains(var));
    }

    fn stmt(&mut self, stmt: &Stmt) -> Option<()> {
        self.callees.step()?;
        if let StmtKind::Loop(it) = &stmt.kind {
            return self.repeat(it);
        }
        let values: Vec<_> =
            stmt.exprs().into_iter().map(|it| self.value(it)).collect::<Option<_>>()?;
        match &stmt.kind {
            StmtKind::Assign(var, _) => _ = self.values.insert(*var, values[0]),
            StmtKind::Store { value, .. } => values[0].write(value.ty.bytes().into())?,
            StmtKind::If { then, otherwise, .. } => {
                for side in [then, otherwise] {
                    self.block(side)?;
                    self.forget(&side[..]);
                }
            }
            StmtKind::Evaluate(_) | StmtKind::Assume(_) | StmtKind::Return(_) => {}
            StmtKind::Break | StmtKind::Continue => {}
            _ => return None,
        }
        Some(())
    }

    fn repeat(&mut self, it: &Loop) -> Option<()> {
        self.block(&it.init)?;
        let (parts, on_entry) = ([&it.head[..], &it.body, &it.step], self.values.clone());
        parts.into_iter().for_each(|part| self.forget(part));
        let at_top = self.values.clone();
        self.block(&it.head)?;
        self.value(&it.condition)?;
        let counter = self.counter(it, &on_entry);
        self.values.extend(counter);
        self.block(&it.body)?;
        self.values.clone_from(&at_top);
        self.block(&it.step)?;
        self.values = at_top;
        Some(())
    }

    /// What the body sees of a variable that only the step raises, by 1, while it is below a bound.
    fn counter(&mut self, it: &Loop, on_entry: &BTreeMap<VarId, Value>) -> Option<(VarId, Value)> {
        let ExprKind::Binary(BinaryOp::Lt, count, bound) = &it.condition.kind else { return None };
        let var = count.as_var()?;
        let step = StmtKind::Assign(var, (**count).clone() + Expr::int(count.ty, 1));
        let is_counter = matches!(&it.step[..], [only] if only.kind == step)
            && [&it.head, &it.body].iter().all(|it| !it.vars_assigned().contains(&var));
        let (first, end) = (on_entry.get(&var)?.range()?, self.value(bound)?.range()?);
        is_counter.then_some((var, Value::Integer((first.0, first.0.max(end.1 - 1)))))
    }

    /// None if computing it may do harm.
    fn value(&mut self, expr: &Expr) -> Option<Value> {
        let operands = expr.operands().into_iter().map(|it| self.value(it));
        let values: Vec<_> = operands.collect::<Option<_>>()?;
        let range = |at: usize| values[at].range();
        let integer = |range| Some(Value::of_type(range, expr.ty));
        match &expr.kind {
            ExprKind::Int(value) => integer(Some(((*value).into(), (*value).into()))),
            ExprKind::Var(var) => Some(self.values.get(var).copied().unwrap_or(Value::Unknown)),
            ExprKind::Cast(_) => integer(range(0)),
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) if expr.ty.scalar.is_integer() => {
                range(1).filter(|it| it.0 > 0).map(|_| Value::Unknown)
            }
            ExprKind::Binary(op, ..) => {
                integer(range(0).zip(range(1)).and_then(|(a, b)| combined(*op, a, b)))
            }
            ExprKind::Address(object) => Some(self.address(*object)),
            ExprKind::Element { .. } => {
                let by = range(1).zip(range(2)).and_then(|(a, b)| combined(BinaryOp::Mul, a, b));
                Some(match (values[0], Value::of_type(by, Type::I64)) {
                    (Value::Pointer { offsets, size, is_writable }, Value::Integer(by)) => {
                        let offsets = (offsets.0 + by.0, offsets.1 + by.1);
                        Value::Pointer { offsets, size, is_writable }
                    }
                    _ => Value::Unknown,
                })
            }
            ExprKind::Load(_) => values[0].read(expr.ty.bytes().into()).map(|()| Value::Unknown),
            ExprKind::Call(callee, _) => self.call(callee, &values).map(|()| Value::Unknown),
            _ => Some(Value::Unknown),
        }
    }

    fn call(&mut self, callee: &Callee, values: &[Value]) -> Option<()> {
        match callee {
            Callee::Math(_) => Some(()),
            Callee::Transfer(transfer) => {
                let bytes = values[2].range()?.1;
                values[0].write(bytes)?;
                if transfer.kind == TransferKind::Fill { Some(()) } else { values[1].read(bytes) }
            }
            Callee::Function(name) => {
                let callee = self.callees.named(name).filter(|it| may_enter(it, &self.callers))?;
                let own = callee.parameters.iter().copied().zip(values.iter().copied()).collect();
                let outer = std::mem::replace(&mut self.values, own);
                self.callers.push(callee);
                self.block(&callee.body)?;
                self.callers.pop();
                self.values = outer;
                Some(())
            }
            _ => None,
        }
    }

    fn address(&self, id: ObjectId) -> Value {
        let object = &self.callers[self.callers.len() - 1].symbols[id];
        let is_writable = matches!(object.storage, Storage::Automatic { .. })
            && (self.callers.len() > 1 || self.is_out_of_reach(id));
        let pointer =
            |size: i64| Value::Pointer { offsets: (0, 0), size: size.into(), is_writable };
        object.size.map_or(Value::Unknown, pointer)
    }

    /// Whether no statement that may have run before this one hands out the object's address.
    fn is_out_of_reach(&self, object: ObjectId) -> bool {
        let (function, span) = (self.callers[0], self.span);
        let holds = |outer: Span, inner: Span| (outer.start..outer.end).contains(&inner.start);
        let repeats = function.body.any_stmt(|it| {
            it.kind == StmtKind::Goto || it.is_loop() && it.span != span && holds(it.span, span)
        });
        let names = |it: &Expr| usize::from(it.kind == ExprKind::Address(object));
        let hands_out = |stmt: &Stmt| {
            let (mut mentions, mut accesses) = (0, 0);
            if let StmtKind::Store { address, .. } = &stmt.kind {
                accesses += names(array_of(address));
            }
            for expr in stmt.exprs() {
                expr.each_expr(&mut |it| {
                    mentions += names(it);
                    if let ExprKind::Load(address) = &it.kind {
                        accesses += names(array_of(address));
                    }
                });
            }
            mentions > accesses
        };
        let may_precede =
            |it: &Stmt| it.span.start < span.start || repeats && !holds(span, it.span);
        !self.callees.unit.exposed.contains(&function.symbols[object].name)
            && !function.body.any_stmt(|it| may_precede(it) && hands_out(it))
    }
}
