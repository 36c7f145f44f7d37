//! What the bodies of irregular loops do. Each feature is a few statements that fit in any loop.

use crate::builder::{BEST, Builder, CARRY, SUM, TEMP, counters};
use crate::nest::Expr::{Alpha, Constant};
use crate::nest::Operator::{Add, Divide, Or, Subtract};
use crate::nest::Size::{M, N, P};
use crate::nest::*;

/// It is given the counters of the loops around it, outermost first.
pub type Feature = fn(&mut Builder, &[Counter]) -> Vec<Stmt>;

pub const FEATURES: [Feature; 9] = [
    Builder::calls,
    Builder::branches,
    Builder::indirection,
    Builder::scratch_work,
    Builder::reduce,
    Builder::draw,
    Builder::output,
    Builder::search,
    Builder::check,
];

impl Builder {
    /// One or two loops around a feature, and perhaps a second one.
    pub fn irregular(&mut self, feature: Feature) -> Vec<Stmt> {
        let scope = &counters([N, M])[..self.pick(&[1, 1, 2])];
        let mut parts = vec![feature(self, scope)];
        if self.chance(30) {
            parts.push(self.pick(&FEATURES)(self, scope));
        }
        self.rng.shuffle(&mut parts);
        self.over_all(scope, parts.concat())
    }

    pub fn calls(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        use Callee::*;
        let mut body = self.compute(scope);
        for _ in 0..self.rng.u32(1..=2) {
            let callee = self.pick(&[Clamped, Spread, Halved, Buffered, Stale, Recursive, Chosen]);
            let call = Expr::Call(callee, TEMP.get().into(), self.input(scope).into());
            let function = self.pick(&[Math::Root, Math::Logarithm, Math::Exponential]);
            let math = Expr::Math(function, (TEMP.get() + Constant(self.rng.u32(..6))).into());
            body.push(TEMP.set(self.pick(&[call.clone(), call, math])));
        }
        body.push(self.result(scope).set(TEMP.get()));
        body
    }

    pub fn branches(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let mut body = self.compute(scope);
        let (test, out) = (self.test(scope), self.result(scope));
        body.push(match (self.rng.u32(..5), self.inner(scope)) {
            (0, _) => test.then(vec![Stmt::Do(Action::Continue)]),
            (1, _) => Stmt::If(test, self.compute(scope), vec![CARRY.set(self.input(scope))]),
            (2, Some((k, inside))) => {
                let jump = Stmt::Do(self.pick(&[Action::Break, Action::Continue]));
                let turn = vec![
                    self.test(&inside).then(vec![jump]),
                    TEMP.update(Add, self.input(&inside)),
                ];
                self.over(k, turn)
            }
            _ => {
                self.growth = Growth::Unbounded;
                let mut turn = vec![TEMP.set(TEMP.get() * TEMP.get() + self.input(scope) + Alpha)];
                if self.chance(30) {
                    turn.push(test.then(vec![Stmt::Do(Action::Break)]));
                }
                Stmt::Within(Frame::While, turn)
            }
        });
        body.push(out.set(TEMP.get()));
        body
    }

    pub fn indirection(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let row = self.pick(scope);
        let (mut body, operator) = (self.compute(scope), self.pick(&[None, Some(Add)]));
        match (self.rng.u32(..6), self.inner(scope)) {
            (0, Some((k, _))) => {
                let term = self.operand(&[k]).get() * self.scattered(k).get();
                body.push(self.over_part(k, Part::Sparse(row), vec![TEMP.update(Add, term)]));
                body.push(self.result(scope).set(TEMP.get()));
            }
            (1, Some((k, _))) => {
                let (own, scattered) = (self.array(1).at(&[k]), self.scattered(k));
                let update = self.pick(&[own, scattered]).update(Add, TEMP.get());
                body.push(self.over_part(k, Part::Sparse(row), vec![update]));
            }
            (5, Some((k, _))) => {
                let key = self.array_of(2, Contents::Few).at(&[row, k]).get();
                let term = self.array(1).index(&[Subscript::Slot]).get();
                body.push(self.over(k, vec![Stmt::Use(Sink::Slot, key), TEMP.update(Add, term)]));
                body.push(self.result(scope).set(TEMP.get()));
            }
            (4, Some((k, inside))) => {
                let rows = self.array(2);
                let [to, from] =
                    [self.order(), self.order()].map(|it| [row + 0, Subscript::Indirect(k, it)]);
                let term = CARRY.get() * Alpha + self.value(&inside);
                let mix = vec![CARRY.set(rows.index(&from).get()), rows.index(&to).set(term)];
                self.growth = Growth::Unbounded;
                body.push(self.over(k, mix));
            }
            (2, _) => body.push(self.result(scope).set(TEMP.get() * self.scattered(row).get())),
            _ => body.push(Stmt::Assign(self.scattered(row), operator, TEMP.get())),
        }
        body
    }

    /// Fills an array, perhaps not all of it, may change some, and reads it back in another order.
    pub fn scratch_work(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let Some((k, inside)) = self.inner(scope) else { return self.calls(scope) };
        let scratch = self.scratch();
        let mut fill = scratch.at(&[k]).set(self.value(&inside));
        if self.chance(15) {
            fill = self.test(&inside).then(vec![fill]);
        }
        let other = self.subscript(k);
        let read = scratch.index(&[self.pick(&[other, Subscript::Reversed(k)])]).get();
        let each = self.result(&inside).set(read.clone());
        let reading = self.pick(&[each, TEMP.update(Add, read)]);
        let place = scratch.index(&[self.subscript(k)]);
        let change = place.update(Add, self.input(&inside));
        let change = self.test(&inside).then(vec![change]);
        let mut body = vec![
            self.over(k, vec![fill]),
            TEMP.set(Constant(0)),
            self.over(k, vec![reading]),
            self.result(scope).set(TEMP.get()),
        ];
        if self.chance(35) {
            body.insert(1, self.over(k, vec![change]));
        }
        if self.arrays[scratch.0].storage == Storage::Local && self.chance(40) {
            return vec![Stmt::Within(Frame::Allocation(scratch), body)];
        }
        body
    }

    pub fn reduce(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let mut body = self.compute(scope);
        let operator = self.pick(&[Add, Add, Subtract, Or]);
        match (self.rng.u32(..8), self.inner(scope)) {
            (0, _) if self.element.is_integer() => body.push(SUM.update(Divide, TEMP.get())),
            (1, _) => {
                body.push(BEST.set(self.pick(&[Expr::min, Expr::max])(BEST.get(), TEMP.get())))
            }
            (2 | 3, _) => {
                let relation = self.pick(&[Relation::Less, Relation::AtMost, Relation::Greater]);
                let note = Stmt::Do(Action::Note(Variable::Found, self.pick(scope)));
                let better = Condition::Compare(relation, TEMP.get().into(), BEST.get().into());
                body.push(better.then(vec![BEST.set(TEMP.get()), note]));
            }
            (4, _) => {
                let (bin, weight) = (self.array(1).index(&[Subscript::Slot]), self.input(scope));
                let weight = self.pick(&[weight, Constant(3)]);
                body.extend([Stmt::Use(Sink::Slot, TEMP.get()), bin.update(operator, weight)]);
            }
            (5, Some((k, _))) => {
                let own = self.pick(scope);
                let (k, force) = (Counter { size: own.size, ..k }, self.array(1));
                let pair = vec![
                    TEMP.set(self.value(&[own, k])),
                    force.at(&[own]).update(Add, TEMP.get()),
                    force.at(&[k]).update(Subtract, TEMP.get()),
                ];
                body = vec![self.over_part(k, Part::Above(own), pair)];
            }
            _ => {
                body.push(SUM.update(operator, TEMP.get()));
                if self.chance(25) {
                    body.push(self.result(scope).set(SUM.get()));
                }
            }
        }
        body
    }

    pub fn draw(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let draw = Stmt::Do(self.pick(&[Action::Draw, Action::Draw, Action::DrawFromLibrary]));
        let mut body = vec![draw.clone(), CARRY.set(TEMP.get())];
        body.extend(self.compute(scope));
        if self.chance(20) {
            body.push(self.test(scope).then(vec![draw]));
        }
        let out = self.result(scope);
        body.push(self.pick(&[out, SUM]).update(Add, TEMP.get() - CARRY.get()));
        body
    }

    pub fn output(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let (mut body, print) = (self.compute(scope), Sink::Print(self.pick(scope)));
        let each = Stmt::Use(self.pick(&[print, Sink::Append]), TEMP.get());
        let some = self.test(scope).then(vec![each.clone()]);
        body.push(self.pick(&[each, some]));
        body
    }

    pub fn search(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let mut body = self.compute(scope);
        let note = Stmt::Do(Action::Note(Variable::Found, self.pick(scope)));
        let leave = Stmt::Do(self.pick(&[Action::Break, Action::Break, Action::Leave]));
        body.push(self.rare(scope).then(vec![note, leave]));
        // Looking ahead must not store.
        if self.chance(30) {
            body.push(self.result(scope).set(TEMP.get()));
        }
        body
    }

    pub fn check(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        let (mut body, at) = (self.compute(scope), self.pick(scope));
        let failure = vec![Stmt::Use(Sink::Failure(at), TEMP.get())];
        let never = Expr::Math(Math::Magnitude, TEMP.get().into()).below(Constant(0));
        body.push(match self.rng.u32(..4) {
            0 => Stmt::Use(Sink::Assertion(at), TEMP.get()),
            1 => never.then(failure),
            _ => self.rare(scope).then(failure),
        });
        body.push(self.result(scope).update(Add, TEMP.get()));
        body
    }

    /// Sets `temp` from inputs alone, with or without a loop.
    fn compute(&mut self, scope: &[Counter]) -> Vec<Stmt> {
        match self.inner(scope) {
            Some((k, inside)) if self.chance(50) => {
                let term = TEMP.update(Add, self.value(&inside));
                vec![TEMP.set(Constant(0)), self.over(k, vec![term])]
            }
            _ => vec![TEMP.set(self.value(scope))],
        }
    }

    /// A counter that is not in use, and the scope of a loop over it.
    fn inner(&self, scope: &[Counter]) -> Option<(Counter, Vec<Counter>)> {
        let is_free = |free: &Counter| scope.iter().all(|used| used.name != free.name);
        let counter = counters([P; 4]).into_iter().find(is_free)?;
        Some((counter, [scope, &[counter]].concat()))
    }

    fn value(&mut self, scope: &[Counter]) -> Expr {
        let (a, b) = (self.input(scope), self.input(scope));
        match self.rng.u32(..5) {
            0 => a * Alpha + b,
            1 => a.min(b),
            2 => a - b + Expr::Residue(self.pick(scope)),
            _ => a * b,
        }
    }

    fn input(&mut self, scope: &[Counter]) -> Expr {
        let any = [self.pick(scope)];
        let counters = self.pick(&[innermost(scope), &any]);
        if self.chance(20) {
            return self.array_of(counters.len(), Contents::Few).at(counters).get();
        }
        self.operand(counters).get()
    }

    fn result(&mut self, scope: &[Counter]) -> Place {
        self.operand(innermost(scope))
    }

    fn scattered(&mut self, counter: Counter) -> Place {
        self.array(1).index(&[Subscript::Indirect(counter, self.order())])
    }

    fn test(&mut self, scope: &[Counter]) -> Condition {
        let (left, right) = (self.input(scope), self.input(scope));
        let multiple = Condition::Multiple(self.pick(scope), 3);
        self.pick(&[TEMP.get().below(right.clone()), left.below(right), multiple])
    }

    /// A test that only late iterations can pass.
    fn rare(&mut self, scope: &[Counter]) -> Condition {
        let late = Condition::Past(self.pick(scope), self.pick(&[14, 40, 62, 120]));
        Condition::Both(self.test(scope).into(), late.into())
    }
}

fn innermost(scope: &[Counter]) -> &[Counter] {
    &scope[scope.len().saturating_sub(2)..]
}
