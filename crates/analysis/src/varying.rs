//! Which values differ among iterations of a loop that run side by side in vector lanes.

use crate::model::term;
use crate::poly::Poly;
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, For, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::BTreeSet;

pub struct Varying {
    /// The loop's counter, and how much it grows from lane to lane.
    pub counter: VarId,
    pub step: i64,
    /// The other variables that differ among lanes.
    pub vars: BTreeSet<VarId>,
}

/// Where the lanes of an access lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Same,
    Forward,
    Backward,
    Scattered,
}

impl Varying {
    /// `vars` differ among lanes from the start.
    pub fn new(body: &[Stmt], counter: VarId, step: i64, vars: BTreeSet<VarId>) -> Self {
        let mut varying = Self { counter, step, vars };
        loop {
            let known = varying.vars.len();
            varying.spread(body, false);
            if varying.vars.len() == known {
                return varying;
            }
        }
    }

    fn spread(&mut self, block: &[Stmt], divergent: bool) {
        for stmt in block {
            let differs = stmt.exprs().into_iter().any(|expr| self.differs(expr));
            match &stmt.kind {
                StmtKind::Assign(..) if divergent || differs => self.vars.extend(stmt.defines()),
                StmtKind::For(it) if differs && !self.is_ragged(it) => {
                    self.vars.extend(stmt.defines())
                }
                _ => {}
            }
            let inside = divergent || self.diverges(stmt);
            stmt.blocks().into_iter().for_each(|block| self.spread(block, inside));
        }
    }

    pub fn differs(&self, expr: &Expr) -> bool {
        expr.any_expr(|it| {
            it.as_var().is_some_and(|var| var == self.counter || self.vars.contains(&var))
        })
    }

    /// Whether a loop's bounds differ among lanes only as the sides of a triangle do. The lanes
    /// can then share its counter, and need a mask only at its two ends.
    pub fn is_ragged(&self, it: &For) -> bool {
        let bounds = [it.from.clone(), it.to.clone()];
        let computed = bounds.any_expr(|part| match &part.kind {
            ExprKind::Var(var) => self.vars.contains(var),
            ExprKind::Load(_) | ExprKind::StableLoad(_) => self.differs(part),
            _ => false,
        });
        // Idle lanes compute the bounds too, which must neither trap nor be far from the others.
        let is_affine = |bound: &Expr| {
            let poly = Poly::of(bound);
            let moving = poly.terms().filter(|(monomial, _)| monomial.reads(self.counter));
            term(&moving.map(|(monomial, c)| (monomial.clone(), c)).collect()).is_some()
        };
        it.step == 1
            && !computed
            && !breaks(&it.body)
            && bounds.iter().any(|it| self.differs(it))
            && bounds.iter().all(is_affine)
    }

    /// Whether lanes may take different ways through a branch or loop.
    pub fn diverges(&self, stmt: &Stmt) -> bool {
        let leaves_apart = || stmt.blocks().into_iter().any(|block| self.breaks_apart(block));
        !stmt.blocks().is_empty()
            && (stmt.exprs().into_iter().any(|it| self.differs(it))
                || (stmt.is_loop() && leaves_apart()))
    }

    /// Whether some lanes may leave the block by a `Break` while others go on.
    pub fn breaks_apart(&self, block: &[Stmt]) -> bool {
        block.iter().any(|stmt| match &stmt.kind {
            StmtKind::If { condition, .. } if self.differs(condition) => {
                breaks(std::slice::from_ref(stmt))
            }
            StmtKind::If { then, otherwise, .. } => {
                self.breaks_apart(then) || self.breaks_apart(otherwise)
            }
            _ => false,
        })
    }

    /// The constant by which an `I64` grows from lane to lane.
    pub fn growth(&self, expr: &Expr) -> Option<i64> {
        (expr.ty == Type::I64).then_some(())?;
        self.poly_growth(&Poly::of(expr)).or_else(|| match &expr.kind {
            // The bounds of a skewed tile.
            ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, a, b) => {
                self.growth(a).filter(|&it| self.growth(b) == Some(it))
            }
            ExprKind::Binary(BinaryOp::Add, a, b) => self.growth(a)?.checked_add(self.growth(b)?),
            _ => None,
        })
    }

    fn poly_growth(&self, poly: &Poly) -> Option<i64> {
        let others = self.vars.iter().any(|&var| poly.reads(var));
        poly.slope(self.counter).filter(|_| !others)?.as_constant()?.checked_mul(self.step)
    }

    pub fn layout(&self, address: &Expr, bytes: i64) -> Layout {
        let (base, offset) = Poly::of_address(address);
        match self.poly_growth(&offset).filter(|_| !self.differs(base)) {
            Some(0) => Layout::Same,
            Some(step) if step == bytes => Layout::Forward,
            Some(step) if step == -bytes => Layout::Backward,
            _ => Layout::Scattered,
        }
    }

    /// The size of the widest value that the lanes hold, which decides how many fit a register.
    pub fn widest(&self, block: &[Stmt]) -> i64 {
        let mut widest = 1;
        block.each_stmt(&mut |stmt| {
            let values = match &stmt.kind {
                StmtKind::Store { value, .. } => {
                    widest = widest.max(value.ty.bytes());
                    vec![value]
                }
                StmtKind::Assign(var, value) if self.vars.contains(var) => {
                    widest = widest.max(value.ty.bytes());
                    vec![value]
                }
                StmtKind::For(it) if self.is_ragged(it) => Vec::new(),
                _ => stmt.exprs(),
            };
            widest = values.into_iter().fold(widest, |most, it| most.max(self.widest_in(it)));
        });
        widest
    }

    fn widest_in(&self, expr: &Expr) -> i64 {
        if !self.differs(expr) {
            return 1;
        }
        let held = self.vector_operands(expr).into_iter().map(|it| self.widest_in(it));
        held.fold(expr.ty.bytes(), i64::max)
    }

    /// The operands that the lanes compute as vectors, which leaves out addresses and counters.
    pub fn vector_operands<'a>(&self, expr: &'a Expr) -> Vec<&'a Expr> {
        let counts = |it: &Expr| self.growth(it).is_some();
        match &expr.kind {
            ExprKind::Load(_) | ExprKind::StableLoad(_) => Vec::new(),
            ExprKind::Cast(inner) if expr.ty.scalar.is_integer() && counts(inner) => Vec::new(),
            ExprKind::Binary(op, a, b) if op.is_comparison() && counts(a) && counts(b) => {
                Vec::new()
            }
            ExprKind::Call(Callee::StampedMath(math), all) => {
                all.iter().take(math.arguments).collect()
            }
            _ => expr.operands(),
        }
    }
}

/// Whether an address moves by one element, up or down, as a counter grows by 1.
pub fn is_contiguous(address: &Expr, bytes: i64, counter: VarId) -> bool {
    let along = Varying { counter, step: 1, vars: BTreeSet::new() };
    matches!(along.layout(address, bytes), Layout::Forward | Layout::Backward)
}

/// Whether a `Break` leaves the block.
pub fn breaks(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => breaks(then) || breaks(otherwise),
        kind => *kind == StmtKind::Break,
    })
}

/// Whether an operation has to be done one lane at a time, because no instruction does it for a
/// vector or because it could trap in an idle lane.
pub fn is_lane_by_lane(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(Callee::Math(math) | Callee::StampedMath(math), _) => {
            !["sqrt", "fabs", "abs", "floor", "ceil", "trunc"].contains(&math.family)
        }
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
            expr.ty.scalar.is_integer()
                && (expr.ty.bytes() == 8 || divisor.as_int().is_none_or(|it| it <= 0))
        }
        ExprKind::Binary(op, ..) => op.symbol().is_none(),
        ExprKind::Element { .. } | ExprKind::Call(..) => true,
        _ => false,
    }
}

/// Whether the vectorizer can run a body at all.
pub fn fits_lanes(body: &[Stmt], varying: &Varying, options: &parac_ir::Options) -> bool {
    let holds_pointer = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign(_, value) | StmtKind::Store { value, .. } => {
            value.ty == Type::PTR
                || (value.ty == Type::BOOL && matches!(stmt.kind, StmtKind::Store { .. }))
        }
        kind => *kind == StmtKind::Continue,
    };
    let pointer_value = |expr: &Expr| {
        let on_pointers = !matches!(
            expr.kind,
            ExprKind::Load(_) | ExprKind::StableLoad(_) | ExprKind::Element { .. }
        );
        let operands = varying.vector_operands(expr);
        on_pointers && varying.differs(expr) && operands.iter().any(|it| it.ty == Type::PTR)
    };
    let speculates = || {
        let chooses = |it: &Expr| {
            matches!(
                it.kind,
                ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
            )
        };
        body.any_stmt(|it| varying.diverges(it))
            || body.any_expr(|it| chooses(it) && varying.differs(it))
    };
    !(body.any_stmt(holds_pointer)
        || body.any_expr(Expr::is_pure_call)
        || body.any_expr(pointer_value)
        || (options.exact_float_flags && speculates()))
}
