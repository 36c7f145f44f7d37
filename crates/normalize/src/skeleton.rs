//! What is left of a large function when only its accesses matter, so that a proof of their range
//! stays short. It may touch more than the function does, but never less.
//!
//! ```text
//! for j in 1..n:                             for j in 1..n:
//!   if row[j] > t: row[j] = t; count++  =>     load(row[j]);  row[j] = 0
//!   t = row[j] * count                       j = anything
//! ```

use crate::draft::rewrite;
use parac_analysis::liveness::{Live, each_live_after};
use parac_analysis::poly::nominal;
use parac_ir::{
    BinaryOp, Block, Callee, Expr, ExprKind, Function, Portion, Span, Stmt, StmtKind, Type, Walk,
};
use std::collections::BTreeMap;

pub fn of(function: &Function) -> Function {
    let mut followed = Followed(Live::new());
    let mut read = Live::from_iter(function.parameters.iter().copied());
    loop {
        read.retain(|&it| !function.symbols[it].ty.scalar.is_float());
        followed.0.extend(read);
        let mut body = followed.block(&function.body);
        read = body.vars_read();
        if read
            .iter()
            .all(|it| followed.0.contains(it) || function.symbols[*it].ty.scalar.is_float())
        {
            forget_counters(&mut body, function);
            return Function { body, ..function.clone() };
        }
    }
}

/// How many elements a function may touch, going by the greatest constant that ends a loop.
pub fn likely_lengths(function: &Function) -> Vec<i64> {
    let mut bounds = Vec::new();
    function.body.each_stmt(&mut |stmt| {
        if let StmtKind::Loop(it) = &stmt.kind {
            bounds.extend(
                it.condition.operands().into_iter().filter_map(|it| nominal(it).as_constant()),
            );
        }
    });
    let greatest = bounds.into_iter().max().filter(|it| (1..Portion::LARGEST).contains(it));
    greatest
        .map(|it| vec![it, it + 1, it * it])
        .into_iter()
        .flatten()
        .filter(|&it| it <= Portion::LARGEST)
        .collect()
}

/// The function with one more parameter, which does nothing unless that has this value.
pub fn with_length(function: &Function, length: i64) -> Function {
    let mut longer = function.clone();
    let parameter = longer.symbols.temporary("length", Type::I64);
    let differs = !Expr::index(parameter).equals(Expr::long(length));
    longer.parameters.push(parameter);
    longer.body.insert(0, Stmt::when(differs, vec![StmtKind::Return(None).into()]));
    longer
}

/// The proof knows nothing of floating-point numbers.
fn anything(ty: Type) -> Expr {
    Expr::new(ty, ExprKind::Cast(Expr::zero(Type::F64).into()))
}

fn is_access(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(callee, _) => !matches!(callee, Callee::Math(_)),
        kind => matches!(kind, ExprKind::Load(_)),
    }
}

fn only_touches(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Evaluate(_) | StmtKind::Store { .. })
}

/// The variables whose assignments stay. In the end, they are all that the rest reads.
struct Followed(Live);

impl Followed {
    fn decides(&self, condition: &Expr) -> bool {
        match &condition.kind {
            ExprKind::Var(var) => self.0.contains(var),
            _ => !is_access(condition) && condition.operands().iter().any(|it| self.decides(it)),
        }
    }

    fn accesses(&self, expr: &Expr, out: &mut Vec<StmtKind>) {
        let is_lazy = matches!(
            expr.kind,
            ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
        );
        if is_access(expr)
            || is_lazy && self.decides(expr.operands()[0]) && expr.any_expr(is_access)
        {
            out.push(StmtKind::Evaluate(expr.clone()));
        } else {
            expr.operands().into_iter().for_each(|it| self.accesses(it, out));
        }
    }

    fn block(&self, block: &[Stmt]) -> Block {
        let mut kept = Block::new();
        for stmt in block {
            for kind in self.stmt(stmt) {
                let new = Stmt { span: stmt.span, kind };
                if !kept
                    .iter()
                    .rev()
                    .take_while(|it| only_touches(it))
                    .any(|it| it.kind == new.kind)
                {
                    kept.push(new);
                }
            }
        }
        kept
    }

    fn stmt(&self, stmt: &Stmt) -> Vec<StmtKind> {
        let mut out = Vec::new();
        match &stmt.kind {
            StmtKind::Assign(var, value) if !self.0.contains(var) => self.accesses(value, &mut out),
            StmtKind::Evaluate(value) => self.accesses(value, &mut out),
            StmtKind::Return(Some(value)) => {
                self.accesses(value, &mut out);
                out.push(StmtKind::Return(None));
            }
            StmtKind::Store { address, value } => {
                self.accesses(value, &mut out);
                out.push(StmtKind::Store { address: address.clone(), value: Expr::zero(value.ty) });
            }
            StmtKind::If { condition, then, otherwise } if !self.decides(condition) => {
                self.accesses(condition, &mut out);
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                if then.iter().chain(&otherwise).all(only_touches) {
                    out.extend(then.into_iter().chain(otherwise).map(|it| it.kind));
                } else {
                    out.push(StmtKind::If { condition: anything(Type::BOOL), then, otherwise });
                }
            }
            _ => {
                let mut whole = stmt.clone();
                whole.blocks_mut().into_iter().for_each(|it| *it = self.block(it));
                out.push(whole.kind);
            }
        }
        out
    }
}

/// Where each loop has ended would otherwise be one more case in all that follows it.
fn forget_counters(body: &mut Block, function: &Function) {
    let mut needed = BTreeMap::<Span, Live>::new();
    each_live_after(body, &Live::new(), &mut |stmt, live| {
        if stmt.is_loop() {
            needed.entry(stmt.span).or_default().extend(live);
        }
    });
    rewrite(body, &mut |stmt, out| {
        let live = needed.get(&stmt.span).filter(|_| stmt.is_loop());
        let dead = live.map(|it| &stmt.vars_assigned() - it).unwrap_or_default();
        out.push(stmt);
        let integers = dead.into_iter().filter(|&it| function.symbols[it].ty.scalar.is_integer());
        out.extend(integers.map(|it| Stmt::assign(it, anything(function.symbols[it].ty))));
    });
}
