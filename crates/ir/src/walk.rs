//! Traversals. Each node lists its parts once, and everything else is built on those lists.

use crate::{Block, Expr, ExprKind, Stmt, StmtKind, VarId};
use std::collections::BTreeSet;

macro_rules! parts {
    ($operands:ident, $each_operand:ident, $exprs:ident, $blocks:ident $(, $mut:tt)?) => {
        impl Expr {
            pub fn $operands(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                let mut all = Vec::new();
                self.$each_operand(|operand| all.push(operand));
                all
            }

            fn $each_operand<'a>(&'a $($mut)? self, mut visit: impl FnMut(&'a $($mut)? Expr)) {
                match &$($mut)? self.kind {
                    ExprKind::Int(_)
                    | ExprKind::Float(_)
                    | ExprKind::Var(_)
                    | ExprKind::Address(_)
                    | ExprKind::Machine(_) => {}
                    ExprKind::Load(a)
                    | ExprKind::StableLoad(a)
                    | ExprKind::Unary(_, a)
                    | ExprKind::Cast(a)
                    | ExprKind::Splat(a)
                    | ExprKind::Lane(a, _) => visit(a),
                    ExprKind::Binary(_, a, b)
                    | ExprKind::Shuffle(a, b, _)
                    | ExprKind::MaskedLoad(a, b)
                    | ExprKind::Readable(a, b) => [a, b].into_iter().for_each(|it| visit(it)),
                    ExprKind::Element { base, index, stride } => {
                        [base, index, stride].into_iter().for_each(|it| visit(it));
                    }
                    ExprKind::Select { condition, then, otherwise } => {
                        [condition, then, otherwise].into_iter().for_each(|it| visit(it));
                    }
                    ExprKind::Call(_, list) | ExprKind::Lanes(list) => {
                        list.into_iter().for_each(visit);
                    }
                }
            }
        }

        impl Stmt {
            /// The statement's own expressions, without those of the statements inside it.
            pub fn $exprs(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                match &$($mut)? self.kind {
                    StmtKind::Assign(_, a)
                    | StmtKind::Evaluate(a)
                    | StmtKind::If { condition: a, .. }
                    | StmtKind::Switch { value: a, .. }
                    | StmtKind::Return(Some(a))
                    | StmtKind::Parallel { processors: a, .. }
                    | StmtKind::Processor { number: a, .. }
                    | StmtKind::Assume(a)
                    | StmtKind::Require(a)
                    | StmtKind::Reserve { bytes: a, .. }
                    | StmtKind::RequireDisjoint { count: a, .. } => vec![a],
                    StmtKind::Store { address: a, value: b }
                    | StmtKind::WillFill { start: a, end: b }
                    | StmtKind::Allocate { array: a, bytes: b }
                    | StmtKind::Touch { start: a, end: b, .. } => vec![a, b],
                    StmtKind::Lock { places, .. } => places.into_iter().collect(),
                    StmtKind::MaskedStore { address, value, mask } => vec![address, value, mask],
                    StmtKind::Loop(it) => vec![&$($mut)? it.condition],
                    StmtKind::For(it) => vec![&$($mut)? it.from, &$($mut)? it.to],
                    StmtKind::Tasks(it) => vec![&$($mut)? it.count, &$($mut)? it.threads],
                    StmtKind::Wavefront(it) => {
                        vec![&$($mut)? it.rows, &$($mut)? it.columns, &$($mut)? it.threads]
                    }
                    StmtKind::Split(it) => {
                        let [rows, columns] = &$($mut)? it.least;
                        vec![rows, columns, &$($mut)? it.regular]
                    }
                    StmtKind::Spread(it) => {
                        (&$($mut)? it.bounds).into_iter().chain([&$($mut)? it.cycles]).collect()
                    }
                    StmtKind::Reach(it) => {
                        let run = [&$($mut)? it.start, &$($mut)? it.bytes];
                        run.into_iter().chain(&$($mut)? it.repeats).collect()
                    }
                    StmtKind::Break
                    | StmtKind::Continue
                    | StmtKind::Return(None)
                    | StmtKind::Goto
                    | StmtKind::Label
                    | StmtKind::Opaque(_)
                    | StmtKind::KeepErrno { .. }
                    | StmtKind::ByWidth(_) => Vec::new(),
                }
            }

            pub fn $blocks(&$($mut)? self) -> Vec<&$($mut)? Block> {
                match &$($mut)? self.kind {
                    StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
                    StmtKind::Loop(it) => vec![
                        &$($mut)? it.init,
                        &$($mut)? it.head,
                        &$($mut)? it.body,
                        &$($mut)? it.step,
                    ],
                    StmtKind::For(it) => vec![&$($mut)? it.body],
                    StmtKind::Switch { body, .. }
                    | StmtKind::Parallel { body, .. }
                    | StmtKind::Processor { body, .. }
                    | StmtKind::Lock { body, .. }
                    | StmtKind::RequireDisjoint { body, .. }
                    | StmtKind::KeepErrno { body, .. } => vec![body],
                    StmtKind::Tasks(it) => vec![&$($mut)? it.body],
                    StmtKind::Wavefront(it) => vec![&$($mut)? it.body],
                    StmtKind::Split(it) => vec![&$($mut)? it.on_regular, &$($mut)? it.on_rest],
                    StmtKind::Spread(it) => {
                        vec![&$($mut)? it.footprint, &$($mut)? it.body, &$($mut)? it.merge]
                    }
                    StmtKind::ByWidth(forms) => forms.into_iter().map(|(_, body)| body).collect(),
                    _ => Vec::new(),
                }
            }
        }
    };
}

parts!(operands, each_operand, exprs, blocks);
parts!(operands_mut, each_operand_mut, exprs_mut, blocks_mut, mut);

impl Stmt {
    /// The variables that the statement itself sets.
    pub fn defines(&self) -> Vec<VarId> {
        match &self.kind {
            StmtKind::Assign(var, _)
            | StmtKind::Reserve { base: var, .. }
            | StmtKind::KeepErrno { record: var, .. } => vec![*var],
            StmtKind::For(it) => vec![it.counter],
            StmtKind::Tasks(it) => vec![it.index, it.worker],
            StmtKind::Wavefront(it) => vec![it.row, it.column, it.worker],
            StmtKind::Opaque(it) => it.mentions.clone(),
            _ => Vec::new(),
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, StmtKind::Loop(_) | StmtKind::For(_))
    }
}

/// What can be asked of an expression, a statement and a block alike.
pub trait Walk {
    /// Visits every statement, outer ones first.
    fn each_stmt<'a>(&'a self, visit: &mut dyn FnMut(&'a Stmt));

    /// Visits every expression and subexpression, outer ones first.
    fn each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr));

    /// Replaces each outermost expression for which `replacement` gives one.
    fn replace(&mut self, replacement: &mut dyn FnMut(&Expr) -> Option<Expr>);

    fn any_stmt(&self, mut test: impl FnMut(&Stmt) -> bool) -> bool {
        let mut found = false;
        self.each_stmt(&mut |stmt| found = found || test(stmt));
        found
    }

    fn any_expr(&self, mut test: impl FnMut(&Expr) -> bool) -> bool {
        let mut found = false;
        self.each_expr(&mut |expr| found = found || test(expr));
        found
    }

    fn reads(&self, var: VarId) -> bool {
        self.any_expr(|expr| expr.as_var() == Some(var))
    }

    fn vars_read(&self) -> BTreeSet<VarId> {
        let mut vars = BTreeSet::new();
        self.each_expr(&mut |expr| vars.extend(expr.as_var()));
        self.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Opaque(opaque) => vars.extend(&opaque.mentions),
            StmtKind::Split(split) => vars.extend(split.sides.iter().flat_map(|s| [s.low, s.high])),
            _ => {}
        });
        vars
    }

    fn vars_assigned(&self) -> BTreeSet<VarId> {
        let mut vars = BTreeSet::new();
        self.each_stmt(&mut |stmt| vars.extend(stmt.defines()));
        vars
    }

    fn substitute(&mut self, var: VarId, value: &Expr) {
        self.replace(&mut |expr| (expr.as_var() == Some(var)).then(|| value.clone()));
    }
}

impl Walk for Expr {
    fn each_stmt<'a>(&'a self, _: &mut dyn FnMut(&'a Stmt)) {}

    fn each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.each_operand(|operand| operand.each_expr(visit));
    }

    fn replace(&mut self, replacement: &mut dyn FnMut(&Expr) -> Option<Expr>) {
        match replacement(self) {
            Some(new) => *self = new,
            None => self.each_operand_mut(|it| it.replace(replacement)),
        }
    }
}

impl Walk for Stmt {
    fn each_stmt<'a>(&'a self, visit: &mut dyn FnMut(&'a Stmt)) {
        visit(self);
        self.blocks().into_iter().for_each(|block| block.each_stmt(visit));
    }

    fn each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        self.each_stmt(&mut |stmt| stmt.exprs().into_iter().for_each(|it| it.each_expr(visit)));
    }

    fn replace(&mut self, replacement: &mut dyn FnMut(&Expr) -> Option<Expr>) {
        self.exprs_mut().into_iter().for_each(|expr| expr.replace(replacement));
        self.blocks_mut().into_iter().for_each(|block| block.replace(replacement));
    }
}

impl<T: Walk> Walk for [T] {
    fn each_stmt<'a>(&'a self, visit: &mut dyn FnMut(&'a Stmt)) {
        self.iter().for_each(|item| item.each_stmt(visit));
    }

    fn each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        self.iter().for_each(|item| item.each_expr(visit));
    }

    fn replace(&mut self, replacement: &mut dyn FnMut(&Expr) -> Option<Expr>) {
        self.iter_mut().for_each(|item| item.replace(replacement));
    }
}
