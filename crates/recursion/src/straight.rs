//! Straight-line code as a list of accesses and the values that it leaves in variables.

use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Function, Origin, Span, Stmt, StmtKind, Storage};
use parac_ir::{Symbols, Type, Unit, VarId, Walk};
use std::collections::BTreeMap;

#[derive(Clone)]
pub enum Access {
    Load { address: Expr, into: Expr },
    Store { address: Expr, value: Expr },
}

/// All is in terms of the variables at its start, and of what it has loaded.
#[derive(Clone, Default)]
pub struct Line {
    pub accesses: Vec<Access>,
    pub values: BTreeMap<VarId, Expr>,
}

pub struct Reader<'a> {
    pub unit: &'a Unit,
    pub symbols: Symbols,
    /// Two lines load into the same variable at the same position.
    pub loaded: BTreeMap<(usize, Type), VarId>,
}

/// Whether an operation cannot trap or round, and parac can spell it in the user's function.
pub fn is_simple(expr: &Expr) -> bool {
    let is_whole = |it: &Expr| !it.ty.scalar.is_float() && it.ty != Type::BOOL;
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Var(_) | ExprKind::Address(_) => true,
        ExprKind::Element { .. } | ExprKind::Load(_) => true,
        ExprKind::Cast(inner) => is_whole(expr) && is_whole(inner),
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) => is_whole(expr),
        _ => false,
    }
}

/// Whether a variable or an object has no name before a statement of its function.
pub fn is_nameless(function: &Function, span: Span, expr: &Expr) -> bool {
    let symbols = &function.symbols;
    match expr.kind {
        ExprKind::Var(var) => {
            symbols.vars.get(var.0 as usize).is_some_and(|it| it.origin != Origin::Declared)
        }
        ExprKind::Address(object) => match symbols[object].storage {
            Storage::Automatic { declared_at } => declared_at >= span.start,
            storage => storage != Storage::File,
        },
        _ => false,
    }
}

/// Whether an address can be computed before a statement, with no load but of a global.
pub fn is_spellable(function: &Function, span: Span, address: &Expr) -> bool {
    !address.any_expr(|it| {
        !is_simple(it)
            || is_nameless(function, span, it)
            || matches!(&it.kind, ExprKind::Load(from) if !matches!(from.kind, ExprKind::Address(_)))
    })
}

/// What a value adds to a variable, in bytes for a pointer.
pub fn step(var: VarId, value: &Expr) -> Option<i64> {
    match &value.kind {
        ExprKind::Var(it) => (*it == var).then_some(0),
        ExprKind::Binary(BinaryOp::Add, old, by) => step(var, old)?.checked_add(by.as_int()?),
        ExprKind::Binary(BinaryOp::Sub, old, by) => step(var, old)?.checked_sub(by.as_int()?),
        ExprKind::Element { base, index, stride } => {
            step(var, base)?.checked_add(index.as_int()?.checked_mul(stride.as_int()?)?)
        }
        _ => None,
    }
    .filter(|it| it.unsigned_abs() < 1 << 20)
}

impl Reader<'_> {
    pub fn run(&mut self, line: &mut Line, block: &[Stmt]) -> Option<()> {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Assign(var, value) => {
                    let value = self.value(line, value)?;
                    line.values.insert(*var, value);
                }
                StmtKind::Store { address, value } => {
                    let (address, value) = (self.value(line, address)?, self.value(line, value)?);
                    line.accesses.push(Access::Store { address, value });
                }
                StmtKind::Evaluate(Expr {
                    kind: ExprKind::Call(Callee::Function(name), arguments),
                    ..
                }) => self.call(line, name, arguments)?,
                _ => return None,
            }
        }
        Some(())
    }

    /// Of a function such as `swap`, which names no object and makes no call.
    fn call(&mut self, line: &mut Line, name: &str, arguments: &[Expr]) -> Option<()> {
        let callee = self.unit.functions.iter().find(|it| it.name == name && it.inlinable)?;
        let mut known = callee.body.vars_assigned();
        known.extend(&callee.parameters);
        let is_closed = callee.body.vars_read().is_subset(&known)
            && !callee
                .body
                .any_expr(|it| matches!(it.kind, ExprKind::Address(_) | ExprKind::Call(..)));
        is_closed.then_some(())?;
        let given = arguments.iter().map(|it| self.value(line, it)).collect::<Option<Vec<_>>>()?;
        let own = callee.parameters.iter().copied().zip(given).collect();
        let callers = std::mem::replace(&mut line.values, own);
        self.run(line, &callee.body)?;
        line.values = callers;
        Some(())
    }

    fn value(&mut self, line: &mut Line, expr: &Expr) -> Option<Expr> {
        is_simple(expr).then_some(())?;
        if let Some(value) = expr.as_var().and_then(|it| line.values.get(&it)) {
            return Some(value.clone());
        }
        let mut expr = expr.clone();
        for operand in expr.operands_mut() {
            *operand = self.value(line, operand)?;
        }
        let ExprKind::Load(address) = expr.kind else { return Some(expr) };
        let var = self.loaded.entry((line.accesses.len(), expr.ty));
        let var = *var.or_insert_with(|| self.symbols.temporary("loaded", expr.ty));
        let into = Expr::var(var, expr.ty);
        line.accesses.push(Access::Load { address: *address, into: into.clone() });
        Some(into)
    }
}
