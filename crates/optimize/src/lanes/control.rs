//! Statements in lanes: assignments, branches and loops, under masks.

use super::{Lanes, Mask};
use parac_analysis::product::always_evaluated;
use parac_analysis::varying::breaks;
use parac_ir::{
    BinaryOp, Block, Expr, ExprKind, For, Iterations, Loop, Stmt, StmtKind, Type, VarId, Walk,
};

impl Mask {
    pub(super) fn part(&self, part: usize) -> Option<&Expr> {
        match self {
            Self::Full => None,
            Self::Partial { parts, .. } => Some(&parts[part]),
        }
    }
}

pub(super) fn both(mask: Option<&Expr>, condition: Expr) -> Expr {
    mask.map_or(condition.clone(), |mask| mask.clone().binary(BinaryOp::BitAnd, condition))
}

fn any(parts: &[Expr]) -> Expr {
    parts.iter().cloned().reduce(|a, b| a.binary(BinaryOp::BitOr, b)).expect("a vector").any()
}

impl Lanes<'_> {
    pub fn block(&mut self, block: &[Stmt], mask: &Mask) -> Block {
        let known = self.safe_loads.len();
        if let Mask::Full = mask {
            // An address in terms of assigned variables may differ from one use to the next.
            let assigned = block.vars_assigned();
            let is_load =
                |it: &&Expr| matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_));
            let fixed = |it: &&Expr| {
                it.vars_read().is_disjoint(&assigned)
                    && !it.operands()[0].any_expr(|part| matches!(part.kind, ExprKind::Load(_)))
            };
            self.safe_loads
                .extend(always_evaluated(block).into_iter().filter(is_load).filter(fixed).cloned());
        }
        let mut out = Vec::new();
        for (at, stmt) in block.iter().enumerate() {
            let start = out.len();
            self.stmt(stmt, mask, &mut out);
            out[start..].iter_mut().for_each(|it| it.span = stmt.span);
            if let (true, Some(Some(running))) =
                (breaks(&block[at..=at]), self.running.last().cloned())
            {
                let left: Vec<_> = running.iter().map(|&it| self.symbols.read(it)).collect();
                let parts = self.narrow(mask, left, &mut out);
                out.extend(self.when_inhabited(&block[at + 1..], parts));
                break;
            }
        }
        self.safe_loads.truncate(known);
        out
    }

    fn stmt(&mut self, stmt: &Stmt, mask: &Mask, out: &mut Block) {
        let diverges = self.varying.diverges(stmt);
        match &stmt.kind {
            StmtKind::Assign(var, value) if self.varying.vars.contains(var) => {
                for (part, vector) in self.vectors_of(*var).into_iter().enumerate() {
                    let mut value = self.value(value, part, mask, out);
                    if let Some(mask) = mask.part(part) {
                        self.blended.insert(vector);
                        value = self.blend(mask.clone(), value, self.symbols.read(vector));
                    }
                    out.push(Stmt::assign(vector, value));
                }
            }
            StmtKind::Store { address, value } => {
                (0..self.parts).for_each(|part| self.store(address, value, part, mask, out));
            }
            StmtKind::If { condition, then, otherwise } if diverges => {
                let holds = self.conditions(condition, mask, out);
                let fails = holds.iter().map(|it| !it.clone()).collect();
                let (holds, fails) = (self.narrow(mask, holds, out), self.narrow(mask, fails, out));
                if let (Mask::Full, true) =
                    (mask, otherwise.is_empty() && guards_a_loop(condition, then))
                {
                    let (some, all) = (self.when_inhabited(then, holds), self.block(then, mask));
                    return out.push(Stmt::branch(any(&fails), some, all));
                }
                out.extend(self.when_inhabited(then, holds));
                out.extend(self.when_inhabited(otherwise, fails));
            }
            StmtKind::If { condition, then, otherwise } => {
                out.push(Stmt::branch(
                    condition.clone(),
                    self.block(then, mask),
                    self.block(otherwise, mask),
                ));
            }
            StmtKind::For(it) if self.varying.is_ragged(it) => self.ragged_loop(it, mask, out),
            StmtKind::For(it) if self.varying.vars.contains(&it.counter) => {
                let as_loop = self.uncounted(it);
                self.divergent_loop(&as_loop, mask, out);
            }
            StmtKind::For(it) if diverges => {
                let running = self.start_running(mask, out);
                let mut body = vec![Stmt::when(!any(&running), vec![StmtKind::Break.into()])];
                body.extend(
                    self.block(&it.body, &Mask::Partial { parts: running, inhabited: true }),
                );
                self.running.pop();
                out.push(Stmt::counted(it.counter, it.from.clone(), it.to.clone(), it.step, body));
            }
            StmtKind::Loop(it) if diverges => self.divergent_loop(it, mask, out),
            StmtKind::For(it)
                if let Mask::Full = mask
                    && let Some(loops) = self.by_squares(it) =>
            {
                out.extend(loops)
            }
            StmtKind::For(_) | StmtKind::Loop(_) => {
                let mut same = stmt.clone();
                self.running.push(None);
                same.blocks_mut().into_iter().for_each(|block| *block = self.block(block, mask));
                self.running.pop();
                out.push(same);
            }
            StmtKind::Break => match self.running.last() {
                Some(Some(running)) => {
                    out.extend(running.iter().enumerate().map(|(part, &var)| {
                        let leaving =
                            mask.part(part).expect("a loop that lanes leave apart has a mask");
                        Stmt::assign(var, both(Some(&self.symbols.read(var)), !leaving.clone()))
                    }))
                }
                _ => out.push(stmt.clone()),
            },
            _ => out.push(stmt.clone()),
        }
    }

    fn conditions(&mut self, condition: &Expr, mask: &Mask, out: &mut Block) -> Vec<Expr> {
        let parts = 0..self.parts;
        let part = |part| {
            let holds = self.value(condition, part, mask, out);
            self.bind(out, "holds", holds)
        };
        parts.map(part).collect()
    }

    fn narrow(&mut self, mask: &Mask, conditions: Vec<Expr>, out: &mut Block) -> Vec<Expr> {
        let parts = conditions.into_iter().enumerate();
        parts
            .map(|(part, condition)| self.bind(out, "mask", both(mask.part(part), condition)))
            .collect()
    }

    /// Runs a block under a mask, skipping it when no lane is set unless it is only arithmetic.
    fn when_inhabited(&mut self, block: &[Stmt], parts: Vec<Expr>) -> Block {
        let arithmetic = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Break);
        if block.len() <= 2 && block.iter().all(arithmetic) {
            return self.block(block, &Mask::Partial { parts, inhabited: false });
        }
        vec![Stmt::when(any(&parts), self.block(block, &Mask::Partial { parts, inhabited: true }))]
    }

    fn start_running(&mut self, mask: &Mask, out: &mut Block) -> Vec<Expr> {
        let all = !Expr::zero(self.mask_type);
        let running = self.narrow(mask, vec![all; self.parts], out);
        self.running.push(Some(running.iter().filter_map(Expr::as_var).collect()));
        running
    }

    /// The loop runs until its last lane leaves.
    fn divergent_loop(&mut self, it: &Loop, mask: &Mask, out: &mut Block) {
        out.extend(self.block(&it.init, mask));
        let running = self.start_running(mask, out);
        let maybe = Mask::Partial { parts: running.clone(), inhabited: false };
        let mut head = self.when_inhabited(&it.head, running.clone());
        let holds = self.conditions(&it.condition, &maybe, &mut head);
        for (old, holds) in running.iter().zip(holds) {
            head.extend(old.as_var().map(|var| Stmt::assign(var, both(Some(old), holds))));
        }
        let body = self.block(&it.body, &Mask::Partial { parts: running.clone(), inhabited: true });
        let step = self.when_inhabited(&it.step, running.clone());
        self.running.pop();
        out.push(
            StmtKind::Loop(
                Loop {
                    init: Vec::new(),
                    head,
                    condition: any(&running),
                    body,
                    step,
                    iterations: Iterations::InOrder,
                    test_at: None,
                }
                .into(),
            )
            .into(),
        );
    }

    fn uncounted(&mut self, it: &For) -> Loop {
        let to = self.symbols.temporary("to", Type::I64);
        self.varying.vars.insert(to);
        let counter = Expr::index(it.counter);
        Loop {
            init: vec![Stmt::assign(it.counter, it.from.clone()), Stmt::assign(to, it.to.clone())],
            head: Vec::new(),
            condition: counter.clone().below(Expr::index(to)),
            body: it.body.clone(),
            step: vec![Stmt::assign(it.counter, counter + Expr::long(it.step))],
            iterations: Iterations::InOrder,
            test_at: None,
        }
    }

    /// The lanes share the counter: a masked start, the range that all have, and a masked end.
    fn ragged_loop(&mut self, it: &For, mask: &Mask, out: &mut Block) {
        let [earliest, all_in] = self.extremes_over_lanes(&it.from, out);
        let [first_out, latest] = self.extremes_over_lanes(&it.to, out);
        let counter = Expr::index(it.counter);
        let tests = [
            (&it.from, it.from.clone().at_most(counter.clone())),
            (&it.to, counter.below(it.to.clone())),
        ];
        let inside = tests
            .into_iter()
            .filter(|it| self.varying.differs(it.0))
            .flat_map(|it| conjuncts(it.1));
        let masked = [Stmt::when(inside.fold(Expr::truth(true), Expr::and), it.body.clone())];
        let ranges = [
            (
                self.varying.differs(&it.from),
                earliest,
                all_in.clone().least(latest.clone()),
                &masked[..],
            ),
            (true, all_in.clone(), first_out.clone(), &it.body),
            (self.varying.differs(&it.to), all_in.greatest(first_out), latest, &masked),
        ];
        for (_, from, to, body) in ranges.into_iter().filter(|it| it.0) {
            self.stmt(&Stmt::counted(it.counter, from, to, 1, body.to_vec()), mask, out);
        }
    }

    fn extremes_over_lanes(&mut self, bound: &Expr, out: &mut Block) -> [Expr; 2] {
        let [least, greatest, lane]: [VarId; 3] =
            ["least", "greatest", "lane"].map(|it| self.symbols.temporary(it, Type::I64));
        let mut moved = bound.clone();
        let counter = self.varying.counter;
        moved.substitute(
            counter,
            &(Expr::index(counter) + Expr::index(lane) * Expr::long(self.varying.step)),
        );
        let widen = vec![
            Stmt::assign(least, Expr::index(least).least(moved.clone())),
            Stmt::assign(greatest, Expr::index(greatest).greatest(moved)),
        ];
        let lanes = Expr::long(self.parts as i64 * i64::from(self.lanes));
        out.extend([Stmt::assign(least, bound.clone()), Stmt::assign(greatest, bound.clone())]);
        out.extend(
            self.varying
                .differs(bound)
                .then(|| Stmt::counted(lane, Expr::long(1), lanes, 1, widen)),
        );
        [least, greatest].map(Expr::index)
    }
}

/// Whether a branch only asks if a loop has iterations, which it nearly always has in all lanes.
fn guards_a_loop(condition: &Expr, then: &[Stmt]) -> bool {
    then.iter().any(|it| matches!(&it.kind, StmtKind::For(it) if it.from.clone().below(it.to.clone()) == *condition))
}

/// `x < min(a, b)` as `x < a` and `x < b`, which are cheaper in lanes; and likewise for a maximum.
fn conjuncts(test: Expr) -> Vec<Expr> {
    let ExprKind::Binary(op, left, right) = &test.kind else { return vec![test] };
    let pairs = match (&left.kind, &right.kind) {
        (ExprKind::Binary(BinaryOp::Max, a, b), _) => [(a, right), (b, right)],
        (_, ExprKind::Binary(BinaryOp::Min, a, b)) => [(left, a), (left, b)],
        _ => return vec![test],
    };
    pairs
        .into_iter()
        .flat_map(|(left, right)| conjuncts((**left).clone().binary(*op, (**right).clone())))
        .collect()
}
