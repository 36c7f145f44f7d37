//! Places in memory that a body only gathers values into, as it would into a [`Reduction`].

use crate::model::{ArrayId, Model, StmtId};
use crate::product::hold;
use crate::reduction::Reduction;
use parac_ir::{
    BinaryOp, Block, Callee, Expr, ExprKind, Stmt, StmtKind, Symbols, Type, VarId, Walk,
};

pub struct Gathering {
    pub address: Expr,
    /// Its variable stands for the place.
    pub reduction: Reduction,
}

impl Gathering {
    /// Makes the body gather in a new variable instead, if it does nothing else with the place.
    pub fn hold(body: &mut Block, address: &Expr, ty: Type, symbols: &mut Symbols) -> Option<Self> {
        let (var, mut held) = (symbols.temporary("gathered", ty), body.clone());
        hold(&mut held, address, &symbols.read(var));
        let reduction = Reduction::of(var, &held).or_else(|| Reduction::of_norm(var, &held))?;
        *body = held;
        Some(Self { address: address.clone(), reduction })
    }
}

impl Model {
    /// Lets the statements that update a scratch array of one subscript do so in any order, if
    /// that is exact, and gives them.
    pub fn gather_freely(&mut self, array: ArrayId) -> Option<Vec<StmtId>> {
        let mut updaters = self.users(array);
        updaters.retain(|&id| self[id].nest.levels.len() > 1);
        let (updates, others): (Vec<_>, Vec<_>) = (self.accesses_to(array).cloned())
            .partition(|it| it.statement.is_some_and(|id| updaters.contains(&id)));
        let (address, ty) = (updates.first()?.address.clone(), Type::of(updates[0].scalar));
        let [start] = others.iter().filter(|it| it.is_write()).collect::<Vec<_>>()[..] else {
            return None;
        };
        let start = start.statement.filter(|&id| id < updaters[0] && start.certain)?;
        updates.iter().all(|it| it.address == address).then_some(())?;

        let mut all: Block = updaters.iter().flat_map(|&id| self[id].body.clone()).collect();
        let Gathering { reduction, .. } =
            Gathering::hold(&mut all, &address, ty, &mut self.symbols)?;

        if ty.scalar.is_float() {
            is_positive_start(&self[start].body).then_some(())?;
            (!reduction.zero_is_doubtful || takes_only_greater(&all, reduction.var))
                .then_some(())?;
        }
        if reduction.is_inexact() {
            let testers = others.iter().filter(|it| !it.is_write()).map(|it| it.statement);
            let widen = |id: Option<StmtId>| {
                Some((id?, with_margin(&self[id?].body, self.failed?, &address)?))
            };
            for (id, body) in testers.map(widen).collect::<Option<Vec<_>>>()? {
                self.statements[id.0].body = body;
            }
        }
        let reduction = reduction.never_nan();
        for &id in &updaters {
            let body = &mut self.statements[id.0].body;
            hold(body, &address, &self.symbols.read(reduction.var));
            put_back(body, &reduction, &address);
        }
        self.gathered.push(array);
        Some(updaters)
    }
}

/// A body that tests assumptions about a norm, made to fail wherever the norm's exact value could.
/// None if it does anything else.
fn with_margin(body: &[Stmt], flag: VarId, address: &Expr) -> Option<Block> {
    let (norm, float) = (address.clone().load(Type::F64), |it| Expr::float(Type::F64, it));
    let finite = float(f64::MAX).below(norm.clone()).select(float(f64::MAX), norm.clone());
    let ends = [-1.0, 1.0].map(|side| finite.clone() * float(1.0 + side * Reduction::NORM_ERROR));
    let mut body = body.to_vec();
    for at in 0..body.len() {
        let ([.., stmt], rest) = body.split_at_mut(at + 1) else { unreachable!("a statement") };
        let StmtKind::Assign(var, value) = &mut stmt.kind else { return None };
        match &value.kind {
            _ if !value.any_expr(|it| *it == norm) => {}
            ExprKind::Binary(BinaryOp::BitOr, old, fails)
                if *var == flag && is_monotonic(fails, &norm) =>
            {
                *value = ends.iter().fold((**old).clone(), |all, end| {
                    let mut fails = (**fails).clone();
                    fails.replace(&mut |it| (*it == norm).then(|| end.clone()));
                    all.binary(BinaryOp::BitOr, fails)
                });
            }
            _ if is_monotonic(value, &norm)
                && rest
                    .vars_assigned()
                    .iter()
                    .all(|it| *it == flag || it != var && !value.reads(*it)) =>
            {
                rest.substitute(*var, value);
            }
            _ => return None,
        }
    }
    Some(body)
}

/// A place that starts at `0.0` or above, and takes in no `-0.0`, has no two zeros to choose from.
fn is_positive_start(start: &[Stmt]) -> bool {
    let [Stmt { kind: StmtKind::Store { value, .. }, .. }] = start else { return false };
    matches!(value.kind, ExprKind::Float(bits) if bits <= f64::INFINITY.to_bits())
}

/// Whether a test only rises, or only falls, as a part of it that is never negative grows.
fn is_monotonic(expr: &Expr, part: &Expr) -> bool {
    use BinaryOp::{And, Div, Ge, Gt, Le, Lt, Mul, Or};
    let has_part = |it: &&Expr| it.any_expr(|it| it == part);
    let [inner] = expr.operands().into_iter().filter(has_part).collect::<Vec<_>>()[..] else {
        return expr == part;
    };
    let keeps_order = match &expr.kind {
        ExprKind::Cast(_) => expr.ty.scalar.is_float() || inner.ty == Type::BOOL,
        ExprKind::Unary(..) => inner.ty == Type::BOOL,
        ExprKind::Binary(Mul | Div, ..) => expr.ty.scalar.is_float() && !divides_by(expr, inner),
        ExprKind::Binary(op, ..) => matches!(op, Lt | Le | Gt | Ge | And | Or),
        ExprKind::Call(Callee::Math(math), _) => math.family == "sqrt",
        _ => false,
    };
    keeps_order && is_monotonic(inner, part)
}

fn divides_by(expr: &Expr, part: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Binary(BinaryOp::Div, _, by) if **by == *part)
}

fn takes_only_greater(updates: &[Stmt], var: VarId) -> bool {
    let is_strict = |value: &Expr| match &value.kind {
        ExprKind::Select { condition, .. } => matches!(
            &condition.kind,
            ExprKind::Binary(BinaryOp::Gt, _, old) | ExprKind::Binary(BinaryOp::Lt, old, _) if old.as_var() == Some(var)
        ),
        _ => false,
    };
    !updates.any_stmt(
        |it| matches!(&it.kind, StmtKind::Assign(to, value) if *to == var && !is_strict(value)),
    )
}

/// The updates go to memory again, in the form that has lanes and cannot overflow in another order.
fn put_back(block: &mut Block, reduction: &Reduction, address: &Expr) {
    for stmt in block {
        match &stmt.kind {
            StmtKind::Assign(var, value) if *var == reduction.var => {
                let mut value = reduction.reordered(value);
                value.substitute(*var, &address.clone().load(value.ty));
                stmt.kind = StmtKind::Store { address: address.clone(), value };
            }
            _ => stmt.blocks_mut().into_iter().for_each(|it| put_back(it, reduction, address)),
        }
    }
}
