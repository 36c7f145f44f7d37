//! The kinds of nest that numerical programs are made of.

use crate::builder::{Builder, TIME, counters};
use crate::nest::Expr::{Alpha, Constant};
use crate::nest::Operator::{Add, Divide, Multiply, Subtract};
use crate::nest::Size::{M, N, P};
use crate::nest::*;

const SUM: Place = Place::Scalar(Scalar::Sum);
const TEMP: Place = Place::Scalar(Scalar::Temp);
const CARRY: Place = Place::Scalar(Scalar::Carry);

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

    /// In-place updates: elimination, Cholesky, triangular solves and shortest paths.
    pub fn factorization(&mut self) -> Vec<Stmt> {
        let [i, j, k] = counters([N, N, N]);
        let a = self.heavy_matrix();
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
                vec![self.over(k, vec![rows])]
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
                vec![self.over(i, vec![lower, diagonal])]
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
                let detour = at(i, k).get() * at(i, k).get() + at(k, j).get();
                self.over_all(&[k, i, j], vec![at(i, j).set(at(i, j).get().min(detour))])
            }
        }
    }

    /// Sweeps over one to three dimensions in a time loop: in place, back and forth, or copied back.
    pub fn stencil(&mut self) -> Vec<Stmt> {
        let (rank, radius) = (self.pick(&[1, 2, 2, 2, 3]), self.pick(&[1, 1, 1, 2]));
        let axes = counters([N, M, P]).map(|axis| Counter { low: radius, high: radius, ..axis });
        let axes = &axes[..rank];
        let (a, b) = (self.array(rank), self.array(rank));
        let mut step = match self.rng.u32(..3) {
            0 => self.sweep(axes, a, a),
            1 => [self.sweep(axes, a, b), self.sweep(axes, b, a)].concat(),
            _ => {
                let copy = self.over_all(axes, vec![a.at(axes).set(b.at(axes).get())]);
                [self.sweep(axes, a, b), copy].concat()
            }
        };
        if self.chance(25) {
            let source = self.operand(&[TIME]).get();
            step.insert(0, a.index(&vec![Subscript::Fixed(0); rank]).set(source));
        }
        vec![self.over(TIME, step)]
    }

    fn sweep(&mut self, axes: &[Counter], from: ArrayId, to: ArrayId) -> Vec<Stmt> {
        let neighbours = self.rng.u32(2..=4);
        let mut sum = from.at(axes).get();
        for _ in 0..neighbours {
            let shift =
                |&axis: &Counter| axis + self.rng.i32(-(axis.low as i32)..=axis.high as i32);
            sum = sum + from.index(&axes.iter().map(shift).collect::<Vec<_>>()).get();
        }
        self.over_all(axes, vec![to.at(axes).set(sum * Constant(10 / (neighbours + 1)))])
    }

    /// Each element depends on earlier ones, along one axis or both.
    pub fn recurrence(&mut self) -> Vec<Stmt> {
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
        self.over_all(&order, vec![out.set(value)])
    }

    /// Products of one matrix with vectors, by rows and by columns.
    pub fn matrix_vector(&mut self) -> Vec<Stmt> {
        let [i, j] = counters([N, self.pick(&[M, M, N])]);
        let part = if j.size == N { self.part(i) } else { Part::All };
        let (entry, x) = (self.operand(&[i, j]).get(), self.operand(&[j]).get());
        let (y, z) = (self.array(1).at(&[i]), self.array(1).at(&[j]));
        let scatter = z.update(Add, entry.clone() * y.get());
        let mut row = self.reduction(&y, i, |this, total| {
            vec![this.over_part(j, part, vec![total.update(Add, entry * x)])]
        });
        match self.rng.u32(..3) {
            0 => row.push(self.over_part(j, part, vec![scatter])),
            1 => return [vec![self.over(i, row)], self.over_all(&[j, i], vec![scatter])].concat(),
            _ => {}
        }
        vec![self.over(i, row)]
    }
}
