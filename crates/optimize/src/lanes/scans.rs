//! Lanes along an integer recurrence, by a guess that is then checked.
//!
//! The body is tried on a very high and a very low value of the element before, which shows each
//! lane's bound and gain. Doubling composes those steps into a guess at all the lanes. The body
//! then runs on the guess, one lane later. If it gives the guess again, every lane is right, by
//! induction from the first. Otherwise, as with values that are far out, the scalar loop goes on.

use super::{Lanes, Mask};
use crate::lowering::Lowering;
use parac_analysis::scan::{Bound, Scan};
use parac_analysis::varying::{Varying, fits_lanes};
use parac_ir::{BinaryOp, Block, Expr, ExprKind, For, Iterations, Loop, Scalar, Stmt, StmtKind};
use parac_ir::{Type, VarId, Walk, Width};

/// After a wrong guess, this many vectors' worth of iterations run one by one.
const PAUSE: i64 = 8;

impl Lowering<'_> {
    pub(super) fn scan_loops(&mut self, source: &For, width: Width) -> Option<Block> {
        let scan = Scan::of(&source.body, source.counter).filter(|_| source.step == 1)?;
        let ty = scan.value.ty;
        let [before, result] = ["before", "result"].map(|it| self.symbols.temporary(it, ty));
        let mut trial =
            [scan.steps.clone(), vec![Stmt::assign(result, scan.value.clone())]].concat();
        let mut body = source.body.clone();
        for block in [&mut trial, &mut body] {
            block.replace(&mut |it| scan.previous.contains(it).then(|| Expr::var(before, ty)));
        }
        let all = [&trial[..], &body].concat();
        let varying = Varying::new(&all, source.counter, 1, [before].into());
        fits_lanes(&all, &varying, self.options).then_some(())?;
        let widest = varying.widest(&all);
        let lanes = width.bytes() / widest;
        (lanes >= 4).then_some(())?;

        let [at, stop] = ["at", "stop"].map(|it| self.counter(it));
        let last = self.symbols.temporary("last", ty.with_lanes(lanes as u8));
        let mut form = Lanes::new(&mut self.symbols, varying, widest, lanes, 1);
        let mut step = Vec::new();
        let mut guessing = Guessing { form: &mut form, trial, before, result, out: &mut step };
        let guess = guessing.guess(scan.bound, last);
        let again = guessing.run(shifted(Expr::var(last, guess.ty), guess.clone(), 1));
        let is_wrong = again.binary(BinaryOp::Ne, guess.clone()).any();
        step.push(Stmt::when(is_wrong, vec![StmtKind::Break.into()]));
        step.extend(form.block(&body, &Mask::Full));
        let (counter, to) = (Expr::index(source.counter), source.to.clone());
        step.extend([Stmt::assign(last, guess), Stmt::assign(at, counter + Expr::long(lanes))]);

        let mut stored = scan.address.load(ty);
        stored.substitute(source.counter, &(Expr::index(at) - Expr::long(1)));
        let end = to.clone() - Expr::long(lanes - 1);
        let round = vec![
            Stmt::counted(
                source.counter,
                Expr::index(at),
                Expr::index(stop),
                1,
                source.body.clone(),
            ),
            Stmt::assign(at, Expr::index(stop)),
            Stmt::assign(last, stored.splat(lanes as u8)),
            Stmt::counted(source.counter, Expr::index(stop), end, lanes, step),
            Stmt::assign(stop, (Expr::index(at) + Expr::long(PAUSE * lanes)).least(to.clone())),
        ];
        // The first iteration is scalar, since the program may not read the element before it.
        let first = [(at, source.from.clone()), (stop, Expr::index(at) + Expr::long(1))];
        let rounds = Loop {
            init: first.map(|(var, value)| Stmt::assign(var, value)).into(),
            head: Vec::new(),
            condition: Expr::index(at).below(to),
            body: round,
            step: Vec::new(),
            iterations: Iterations::InOrder,
            test_at: None,
        };
        Some([form.zeros(), vec![StmtKind::Loop(rounds.into()).into()]].concat())
    }
}

struct Guessing<'f, 'a> {
    form: &'f mut Lanes<'a>,
    /// Sets `result` from `before`.
    trial: Block,
    before: VarId,
    result: VarId,
    out: &'f mut Block,
}

impl Guessing<'_, '_> {
    fn run(&mut self, before: Expr) -> Expr {
        let [input, output] = [self.before, self.result].map(|it| self.form.vectors_of(it)[0]);
        self.out.push(Stmt::assign(input, before));
        self.out.extend(self.form.block(&self.trial, &Mask::Full));
        let result = self.form.symbols.read(output);
        self.bind(result)
    }

    fn bind(&mut self, value: Expr) -> Expr {
        self.form.bind(self.out, "guess", value)
    }

    /// `last` holds the element before in its last lane.
    fn guess(&mut self, bound: Bound, last: VarId) -> Expr {
        let last = self.form.symbols.read(last);
        let (ty, lanes) = (last.ty, self.form.lanes);
        let signed = Type { scalar: Scalar::signed(ty.scalar.bytes()), ..ty };
        let all = |ty: Type, value| Expr::int(ty.with_lanes(1), value).splat(lanes);
        // A vector's worth of these gains must not overflow.
        let high = 1 << (8 * ty.scalar.bytes() - 7);
        let low = if ty.scalar.is_signed() { -high } else { 0 };
        let (passes, stopped, op, far) = match bound {
            Bound::None => (0, None, BinaryOp::Lt, 0),
            Bound::Above => (low, Some(high), BinaryOp::Lt, high),
            Bound::Below => (high, Some(low), BinaryOp::Gt, -high),
        };
        let tighter = |a: Expr, b: Expr| a.clone().binary(op, b.clone()).select(a, b);
        let passed = self.run(all(ty, passes)).cast(signed);
        let mut gain = self.bind(wrapping_sum(passed, all(signed, -passes)));
        let mut limit = stopped.map(|it| self.run(all(ty, it)).cast(signed));
        for distance in (0..lanes.ilog2()).map(|it| 1 << it) {
            limit = limit.map(|own| {
                let earlier = shifted(all(signed, far), own.clone(), distance);
                let earlier = self.bind(wrapping_sum(earlier, gain.clone()));
                self.bind(tighter(own, earlier))
            });
            gain = self.bind(wrapping_sum(shifted(all(signed, 0), gain.clone(), distance), gain));
        }
        let picks = vec![lanes - 1; lanes.into()];
        let start = Expr::new(ty, ExprKind::Shuffle(last.clone().into(), last.into(), picks));
        let free = self.bind(wrapping_sum(start.cast(signed), gain));
        self.bind(limit.map_or(free.clone(), |limit| tighter(limit, free)).cast(ty))
    }
}

fn wrapping_sum(a: Expr, b: Expr) -> Expr {
    let (ty, bits) = (a.ty, Type { scalar: Scalar::unsigned(a.ty.scalar.bytes()), ..a.ty });
    (a.cast(bits) + b.cast(bits)).cast(ty)
}

/// A vector moved up by some lanes, with the last lanes of another coming in.
fn shifted(below: Expr, vector: Expr, distance: u8) -> Expr {
    let (ty, first) = (vector.ty, vector.ty.lanes - distance);
    Expr::new(
        ty,
        ExprKind::Shuffle(below.into(), vector.into(), (first..first + ty.lanes).collect()),
    )
}
