//! The kinds of nest that numerical programs are made of.

use crate::builder::{BEST, Builder, CARRY, SUM, TEMP, TIME, counters};
use crate::nest::Expr::{Alpha, Constant};
use crate::nest::Operator::{Add, Divide, Multiply, Subtract};
use crate::nest::Size::{M, N, P};
use crate::nest::*;

impl Builder {
    /// `out[i][j]` from a sum over `k`, with a prologue and an epilogue, and perhaps a second sum.
    pub fn product(&mut self) -> Vec<Stmt> {
        let sizes = self.pick(&[[N, M, P], [N, M, P], [N, N, M], [N, M, N], [N, N, N]]);
        let [i, j, k] = counters(sizes);
        let columns = if j.size == N && self.chance(70) { self.part(i) } else { Part::All };
        let terms = if k.size == N && self.chance(60) { self.part(i) } else { Part::All };
        let (left, right, result) = (self.operand(&[i, k]), self.operand(&[k, j]), self.array(2));
        let out = result.at(&[i, j]);
        let term = match (self.rng.u32(..6), &left) {
            (0, _) => Alpha * left.get() * right.get(),
            (1, Place::Element(same, _)) => same.at(&[i, k]).get() * same.at(&[j, k]).get(),
            (2, _) => left.get() * right.get() + self.operand(&[j, k]).get() * Alpha,
            _ => left.get() * right.get(),
        };
        let operator = self.pick(&[Add, Add, Add, Subtract]);
        let row = match self.rng.u32(..4) {
            0 => {
                let prologue = self.pick(&[out.set(Constant(0)), out.update(Multiply, Alpha)]);
                let update = self.over_part(j, columns, vec![out.update(operator, term)]);
                vec![
                    self.over_part(j, columns, vec![prologue]),
                    self.over_part(k, terms, vec![update]),
                ]
            }
            1 => {
                let scratch = self.scratch().at(&[j]);
                let sum = self.over_part(k, terms, vec![scratch.update(operator, term)]);
                let compute = self.over_part(j, columns, vec![scratch.set(Constant(0)), sum]);
                vec![compute, self.over_part(j, columns, vec![out.set(scratch.get())])]
            }
            _ => {
                let cell = self.reduction(&out, j, |this, total| {
                    vec![this.over_part(k, terms, vec![total.update(operator, term)])]
                });
                vec![self.over_part(j, columns, cell)]
            }
        };
        let mut body = vec![self.over(i, row)];
        if self.chance(20) {
            let k = Counter { size: P, ..k };
            let term = out.get() * self.operand(&[j, k]).get();
            let update = self.array(2).at(&[i, k]).update(Add, term);
            body.extend(self.over_all(&[i, k, j], vec![update]));
        }
        body
    }

    /// Sums into `out`, directly or through a scalar.
    fn reduction(
        &mut self,
        out: &Place,
        column: Counter,
        sum_into: impl FnOnce(&mut Self, &Place) -> Vec<Stmt>,
    ) -> Vec<Stmt> {
        let total = self.pick(&[SUM, out.clone()]);
        let bias = self.operand(&[column]).get();
        let start = self.pick(&[Constant(0), Constant(0), bias.clone(), out.get() * Alpha]);
        let mut body = vec![total.set(start)];
        body.extend(sum_into(self, &total));
        let value = total.get();
        let clamped = value.clone().min(Constant(3));
        let result = self.pick(&[value.clone(), value.clone(), value * Alpha + bias, clamped]);
        if result != out.get() {
            body.push(out.set(result));
        }
        body
    }

    /// Four loops: a batched product, a double sum or a convolution.
    pub fn contraction(&mut self) -> Vec<Stmt> {
        let [i, j, k, l] = counters([N, M, P, self.pick(&[Size::Steps, P])]);
        let (free, summed, left, right): (&[_], &[_], _, _) = match self.rng.u32(..3) {
            0 => (&[l, i, j], &[k], self.operand(&[l, i, k]), self.operand(&[k, j])),
            1 => (&[i, j], &[k, l], self.operand(&[i, k, l]), self.operand(&[k, l, j])),
            _ => {
                let window = self.array(2).index(&[k + 0, Subscript::Sum(j, l)]);
                (&[i, j], &[k, l], self.operand(&[i, k, l]), window)
            }
        };
        let out = self.array(free.len()).at(free);
        let cell = self.reduction(&out, j, |this, total| {
            this.over_all(summed, vec![total.update(Add, left.get() * right.get())])
        });
        self.over_all(free, cell)
    }

    /// In-place updates: elimination, Cholesky, triangular solves and Gram-Schmidt.
    pub fn factorization(&mut self) -> Vec<Stmt> {
        let [i, j, k] = counters([N, N, N]);
        self.growth = Growth::Unbounded;
        let a = self.array_of(2, Contents::HeavyDiagonal);
        let at = |row, column| a.at(&[row, column]);
        let eliminate = at(i, j).update(Subtract, at(i, k).get() * at(k, j).get());
        let scale = at(i, j).update(Divide, at(j, j).get());
        match self.rng.u32(..5) {
            0 => {
                let factor = self.pick(&[TEMP, at(i, k)]);
                let update = at(i, j).update(Subtract, factor.get() * at(k, j).get());
                let rest = self.over_part(j, Part::Above(k), vec![update]);
                let row = vec![factor.set(at(i, k).get() / at(k, k).get()), rest];
                let rows = self.over_part(i, Part::Above(k), row);
                let mut step = if self.chance(50) { self.pivoting(a, [i, j, k]) } else { vec![] };
                step.push(rows);
                vec![self.over(k, step)]
            }
            1 => {
                let lower = self.over_part(k, Part::Below(j), vec![eliminate.clone()]);
                let upper = self.over_part(k, Part::Below(i), vec![eliminate]);
                let lower = self.over_part(j, Part::Below(i), vec![lower, scale]);
                let upper = self.over_part(j, Part::From(i), vec![upper]);
                vec![self.over(i, vec![lower, upper])]
            }
            2 => {
                let term =
                    |row| vec![at(i, row).update(Subtract, at(i, k).get() * at(row, k).get())];
                let sum = self.over_part(k, Part::Below(j), term(j));
                let lower = self.over_part(j, Part::Below(i), vec![sum, scale]);
                let diagonal = self.over_part(k, Part::Below(i), term(i));
                let root = at(i, i).set(Expr::Math(Math::Root, at(i, i).get().into()));
                vec![self.over(i, vec![lower, diagonal, root])]
            }
            3 => {
                let (j, x) = (Counter { size: M, ..j }, self.array(2));
                let (out, known) = (x.at(&[i, j]), self.pick(&[Part::Below(i), Part::Above(i)]));
                let term = SUM.update(Subtract, at(i, k).get() * x.at(&[k, j]).get());
                let sum = self.over_part(k, known, vec![term]);
                let cell = vec![SUM.set(out.get()), sum, out.set(SUM.get() / at(i, i).get())];
                let order = self.pick(&[[i, j], [j, i]]);
                self.over_all(&order, cell)
            }
            _ => {
                let (i, q) = (Counter { size: M, ..i }, self.array(2));
                let (total, base) = (self.pick(&[SUM, at(k, j)]), q.at(&[i, k]).get());
                let dot = self.over(i, vec![total.update(Add, base.clone() * q.at(&[i, j]).get())]);
                let projection = (base * total.get()).scaled(1);
                let remove = self.over(i, vec![q.at(&[i, j]).update(Subtract, projection)]);
                let column = vec![total.set(Constant(0)), dot, remove];
                let later = self.over_part(j, Part::Above(k), column);
                vec![self.over(k, vec![later])]
            }
        }
    }

    /// Finds the row with the largest entry in column `k`, and exchanges it with row `k`.
    fn pivoting(&mut self, a: ArrayId, [i, j, k]: [Counter; 3]) -> Vec<Stmt> {
        let size = Expr::Math(Math::Magnitude, a.at(&[i, k]).get().into());
        let note = |row| Stmt::Do(Action::Note(Variable::Pivot, row));
        let larger = BEST.get().below(size.clone()).then(vec![BEST.set(size), note(i)]);
        let search = self.over_part(i, Part::From(k), vec![larger]);
        let mut step = vec![BEST.set(Constant(0)), note(k), search];
        if self.chance(50) {
            let failure = Stmt::Use(Sink::Failure(k), BEST.get());
            step.push(BEST.get().below(Constant(0)).then(vec![failure]));
        }
        if self.chance(40) {
            self.arrays[a.0].storage = Storage::Rows;
            step.push(Stmt::Do(Action::SwapWithPivotRow(a, k)));
        } else {
            let (own, other) = (a.at(&[k, j]), a.index(&[Subscript::Pivot(N), j + 0]));
            let swap = vec![CARRY.set(own.get()), own.set(other.get()), other.set(CARRY.get())];
            step.push(self.over(j, swap));
        }
        step
    }

    /// Each element depends on earlier ones, along one axis or both.
    pub fn recurrence(&mut self) -> Vec<Stmt> {
        self.growth = Growth::Unbounded;
        let [i, j] = counters([N, M]).map(|axis| Counter { low: self.rng.u32(1..=2), ..axis });
        let (a, input) = (self.array(2), self.operand(&[i, j]).get());
        let up = a.index(&[i + -(i.low as i32), j + 0]).get();
        let left = a.index(&[i + 0, j + -(j.low as i32)]).get();
        let corner = a.index(&[i + -1, j + self.pick(&[-1, 1])]).get();
        let out = a.at(&[i, j]);
        let value = match self.rng.u32(..5) {
            0 => left * Alpha + input,
            1 => up * Alpha + input,
            2 => (up + left + corner) * Constant(3) + input,
            3 => up.min(left).min(corner + input),
            _ => {
                let filter = vec![CARRY.set(CARRY.get() * Alpha + input), out.set(CARRY.get())];
                let row = vec![CARRY.set(Constant(0)), self.over(j, filter)];
                return vec![self.over(i, row)];
            }
        };
        let order = self.pick(&[[i, j], [i, j], [j, i]]);
        let mut body = self.over_all(&order, vec![out.set(value)]);
        if self.chance(25) {
            let back = out.update(Subtract, a.index(&[i + 0, j + 1]).get() * Alpha);
            let header =
                Header { counter: j, part: Part::All, direction: Direction::Down, step: 1 };
            body.push(self.over(i, vec![Stmt::For(header, vec![back])]));
        }
        if self.chance(25) { vec![self.over(TIME, body)] } else { body }
    }

    /// Products of one matrix with vectors, by rows and by columns, and substitution.
    pub fn matrix_vector(&mut self) -> Vec<Stmt> {
        let [i, j] = counters([N, self.pick(&[M, M, N])]);
        let part = if j.size == N { self.part(i) } else { Part::All };
        let (entry, x) = (self.operand(&[i, j]).get(), self.operand(&[j]).get());
        let (y, z) = (self.array(1).at(&[i]), self.array(1).at(&[j]));
        let scatter = z.update(Add, entry.clone() * y.get());
        let mut row = self.reduction(&y, i, |this, total| {
            vec![this.over_part(j, part, vec![total.update(Add, entry * x)])]
        });
        match self.rng.u32(..4) {
            3 if j.size == N => {
                self.growth = Growth::Unbounded;
                let (x, known) = (self.array(1), self.pick(&[Part::Below(i), Part::Above(i)]));
                let term = self.operand(&[i, j]).get() * x.at(&[j]).get().scaled(1);
                row = vec![self.over_part(j, known, vec![x.at(&[i]).update(Subtract, term)])];
            }
            0 => row.push(self.over_part(j, part, vec![scatter])),
            1 => return [vec![self.over(i, row)], self.over_all(&[j, i], vec![scatter])].concat(),
            _ => {}
        }
        vec![self.over(i, row)]
    }
}
